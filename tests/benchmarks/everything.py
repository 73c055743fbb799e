"""Time what users do, through the command line, the API and the window, at five sizes.

    python tests/benchmarks/everything.py [--chainsaw PYTHON] [--only cli|api|window]

Prints Markdown. Times are wall-clock, so leave the machine idle. Linux.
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

FOLDLENS = Path(sys.executable).with_name("foldlens")
SIZES = (100, 400, 3_000, 10_000)
CHAINSAW_SIZES = 2  # it needs minutes and many gigabytes beyond these
FORMATS = ("pdb", "cif", "fasta", "json", "pml", "graphml", "html")
COMMANDS = (
    "domains",
    "domains -k 2",
    "domains --method nml-dip",
    "classify",
    "export -o out.cif",
    "export -o out.html",
    "features --feature OrderedGraphlet-3-4(6A)",
)


def run(*command, folder):
    """A whole process: its output, and its milliseconds and peak megabytes as a table's cell."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return output, f"{1000 * (time.perf_counter() - start):,.0f} ({usage.ru_maxrss / 1000:.0f} MB)"


def time_api(path):
    """The second call of each, once libraries and models are loaded."""
    import foldlens
    from foldlens.analysis.chain import analyse_chain, classify_split
    from foldlens.classify.models import load_classifier
    from foldlens.domains.methods import make_splitter

    structure, analysis = foldlens.read(path), foldlens.analyse(path)
    splitters = [make_splitter(chain) for chain in structure.chains]
    operations = {
        "read": lambda: foldlens.read(path),
        "split": lambda: [analyse_chain(chain) for chain in structure.chains],
        "another k": lambda: [splitter.split(next(counts)) for splitter in splitters[:1]],
        "classify": lambda: [
            classify_split(each.chain, each.split, each.method, [load_classifier()])
            for each in analysis.chains.values()
        ],
        "`analyse`, whole": lambda: foldlens.analyse(path),
        **{f"export {each}": partial(analysis.export, f"api.{each}") for each in FORMATS},
    }
    counts, figures = iter([2, 3]), {}
    for name, operation in operations.items():
        try:
            operation()
        except foldlens.FoldlensError:  # the PDB format cannot hold the assembly
            continue
        start = time.perf_counter()
        operation()
        figures[name] = f"{1000 * (time.perf_counter() - start):,.1f}"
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
    command = partial(run, FOLDLENS, folder=folder)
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
