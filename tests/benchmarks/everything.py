"""Time what users do, through the command line, the API and the window, at five sizes.

    python tests/benchmarks/everything.py [--chainsaw PYTHON] [--only cli|api|window]

Prints Markdown. Commands and the API get CPU time. The window's is wall time, so leave the machine
idle for it. Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from chainsaw import time_chainsaw
from window import time_window

FOLDLENS = (sys.executable, Path(__file__).resolve().parents[2] / "main.py")
SIZES = (100, 400, 3_000, 10_000)
CHAINSAW_SIZES = 2  # it needs minutes and many gigabytes beyond these
FORMATS = ("pdb", "cif", "fasta", "json", "pml", "svg", "graphml", "html")
COMMANDS = (
    "domains",
    "domains -k 2",
    "domains --method nml-dip",
    "classify",
    "search",
    "interfaces",
    "constructs",
    "export -o out.cif",
    "export -o out.html",
    "features --feature OrderedGraphlet-3-4(6A)",
)


def run(*command, folder):
    """A whole process: its output, and its CPU milliseconds and peak megabytes as a cell."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return (
        output,
        f"{1000 * (usage.ru_utime + usage.ru_stime):,.0f} ({usage.ru_maxrss / 1000:.0f} MB)",
    )


def time_api(path):
    """The second call of each, once libraries and models are loaded."""
    import foldlens
    from foldlens.analysis.chain import splitter_for

    analysis = foldlens.analyse(path)
    splitter = splitter_for(analysis.structure.chains[0])
    # Answers are remembered for a chain, so each call gets new ones.
    fresh = [foldlens.read(path) for _ in range(2)]
    operations = {
        "read": lambda: foldlens.read(path),
        "split and classify": lambda: foldlens.analyse(fresh.pop()),
        "another k": lambda: splitter.split(next(counts)),
        **{f"export {each}": partial(analysis.export, f"api.{each}") for each in FORMATS},
    }
    counts, figures = iter([2, 3]), {}
    for name, operation in operations.items():
        try:
            operation()
        except foldlens.FoldlensError:  # the PDB format cannot hold the assembly
            continue
        start = time.process_time()
        operation()
        figures[name] = f"{1000 * (time.process_time() - start):,.1f}"
    return figures


def print_table(title, inputs, columns):
    print(f"\n| {title} | {' | '.join(inputs)} |\n|---|{'--:|' * len(inputs)}")
    for name in columns[0]:
        print(
            f"| {name} | {' | '.join(str(each.get(name, '–')) for each in columns)} |", flush=True
        )


def benchmark(folder, only, chainsaw):
    from foldlens_resources import ROOT

    inputs = json.loads(run(sys.executable, __file__, "--make", folder, folder=folder)[0])
    paths = list(inputs.values())
    command = partial(run, *FOLDLENS, folder=folder)
    if only in (None, "cli"):
        table = ROOT / "examples" / "enzymes" / "enzymes.tsv"
        once = {
            "`--help`": command("--help")[1],
            "`classify`, 400 residues": command("classify", paths[1])[1],
            "`train`, the 48-chain example": command("train", table, "-o", "m.flmodel")[1],
            "`evaluate`, the same": command("evaluate", table)[1],
        }
        print_table("First runs, empty caches", ["ms (peak)"], [once])
        columns = [
            {f"`{each}`": command(*each.split(), path)[1] for each in COMMANDS} for path in paths
        ]
        print_table("Command line, ms (peak)", inputs, columns)
    if only in (None, "api"):
        runs = [run(sys.executable, __file__, "--api", path, folder=folder) for path in paths]
        columns = [json.loads(out) | {"peak": cell.partition("(")[2][:-1]} for out, cell in runs]
        if chainsaw:
            seconds = time_chainsaw(chainsaw, paths[:CHAINSAW_SIZES])
            for column, each in zip(columns, seconds, strict=False):
                column["Chainsaw: read and split"] = f"{1000 * each:,.0f}"
        print_table("API, ms", inputs, columns)
    if only in (None, "window"):
        print_table("Window, ms", inputs, [time_window(path) for path in paths])


def make_inputs(folder):
    from made_up import write_assembly, write_chain

    inputs = {f"{size:,}": write_chain(folder / f"{size}.pdb", size) for size in SIZES}
    inputs["60 chains"] = write_assembly(folder / "assembly.cif", 12)
    return {name: str(path) for name, path in inputs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chainsaw", metavar="PYTHON", help="of an environment that has Chainsaw")
    parser.add_argument("--only", choices=["cli", "api", "window"])
    # These run as children, since a process's peak memory starts from its parent's.
    parser.add_argument("--api", help=argparse.SUPPRESS)
    parser.add_argument("--make", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.api or args.make:
        print(json.dumps(time_api(args.api) if args.api else make_inputs(args.make)))
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_CACHE_HOME": folder, "NUMBA_CACHE_DIR": folder}
        benchmark(folder, args.only, args.chainsaw)


if __name__ == "__main__":
    main()
