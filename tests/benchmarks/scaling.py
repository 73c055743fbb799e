"""How CPU time and memory grow with a chain's length, its copies and a collection's size. Linux.

python tests/benchmarks/scaling.py predicted CORPUS [CHAINSAW_PYTHON]
python tests/benchmarks/scaling.py long CORPUS
python tests/benchmarks/scaling.py copies
python tests/benchmarks/scaling.py collections CORPUS
"""

import gzip
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import NormalDist

import numpy as np
from chainsaw import time_chainsaw
from threadpoolctl import threadpool_limits

import foldlens
from foldlens.analysis.chain import split_chain
from foldlens.base.tables import read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.scoring import score
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import read_structure

PASSES = 3
MODELS = 60
# Models in AlphaFold DB's fourth release; then a log-normal stand-in for their lengths, as its
# median, its sigma and the longest model.
COLLECTIONS = {
    "The human proteome": (23_391, 460, 0.8, 2_700),
    "AlphaFold DB": (214_683_829, 270, 0.7, 1_280),
}


def once(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def seconds(work):
    """The least of a few passes, since other load on the machine only ever adds."""
    return min(once(work) for _ in range(PASSES))


def command(*arguments):
    """A whole process's CPU seconds and peak megabytes."""
    start = "from foldlens_app.cli.main import main; exit(main())"
    runs = []
    for _ in range(PASSES):
        with subprocess.Popen(
            [sys.executable, "-c", start, *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, arguments
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def elsewhere(work, *arguments):
    """A child's peak memory starts from its parent's, so large inputs are made in another one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def all_atom_chains(corpus, count):
    table = read_table(Path(corpus) / "chains.tsv", ("file", "residues", "atoms", "split"))
    rows = [row for row in table.rows if row["split"] != "train" and row["atoms"] == "heavy"]
    rows = [row for row in rows if 300 <= int(row["residues"]) <= 600]
    return [table.locate(row["file"]) for row in rows[:: len(rows) // count][:count]]


def analysing_models(corpus, lengths):
    """Seconds a model and their mean length, for the AlphaFold models nearest to these lengths."""
    table = read_table(Path(corpus) / "predicted.tsv", ("file", "residues"))
    unused, files = {table.locate(row["file"]): int(row["residues"]) for row in table.rows}, []
    for length in lengths:
        files.append(min(unused, key=lambda file, at=length: abs(unused[file] - at)))
        del unused[files[-1]]
    # Answers are remembered for a chain, so each pass gets new ones.
    passes = [[read_structure(f, b_column=BColumn.PLDDT) for f in files] for _ in range(PASSES)]
    length = np.mean([len(each.chain()) for each in passes[0]])
    return seconds(lambda: list(map(foldlens.analyse, passes.pop()))) / len(files), length


def predicted(corpus, chainsaw=None):
    """The corpus's models have only C-alphas, so crystal chains stand in where atoms matter."""
    files = all_atom_chains(corpus, 12)
    lengths = [len(read_structure(file).chain()) for file in files]
    reading = seconds(lambda: list(map(read_structure, files))) / len(files)
    ours = {
        "Models": reading + analysing_models(corpus, 3 * lengths)[0],
        "Crystal chains": seconds(lambda: list(map(foldlens.analyse, files))) / len(files),
    }
    theirs = np.mean(time_chainsaw(chainsaw, files)) if chainsaw else np.nan
    print(f"Chainsaw: {1e3 * theirs:,.0f} ms a chain. Our reading: {1e3 * reading:.1f} ms")
    for name, each in ours.items():
        print(f"{name}, read, split and classified: {1e3 * each:.1f} ms ({theirs / each:.0f}×)")


def side_by_side(corpus, residues, skipped=0):
    """Real multi-domain chains as one, and its true domains. All ordered is the worst case."""
    table = read_table(Path(corpus) / "chains.tsv", ("file", "domains", "chopping", "split"))
    rows = [row for row in table.rows if row["split"] == "val" and int(row["domains"]) > 1]
    ca, truth = np.zeros((0, 3)), np.zeros(0, int)
    for row in rows[skipped:] + rows:
        chain = read_structure(table.locate(row["file"])).chain()
        part, domains = (
            chain.ca - chain.ca.mean(0),
            parse_chopping(row["chopping"], chain).domain_of,
        )
        part[:, 0] += ca[:, 0].max(initial=0) - part[:, 0].min()
        domains = np.where(domains == UNASSIGNED, UNASSIGNED, domains + truth.max(initial=-1) + 1)
        ca, truth = np.vstack([ca, part]), np.append(truth, domains)
        if len(ca) >= residues:
            return ca[:residues], truth[:residues]
    raise SystemExit("The corpus has too few chains.")


def split_all(traces):
    return [split_chain(Chain.from_trace(ca))[0].partition for ca, _ in traces]


def split_alone(corpus, residues):
    """A process's peak megabytes, and the IoU that it reaches."""
    trace = side_by_side(corpus, residues)
    with threadpool_limits(1):
        iou = score(Partition(trace[1]), *split_all([trace])).iou
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024, iou


def long(corpus):
    """The lengths take turns, so that a change in the machine's load falls on all alike."""
    chains = {
        residues: [side_by_side(corpus, residues, 5 * copy) for copy in range(copies)]
        for residues, copies in ((1_900, 10), (19_000, 1), (40_000, 1))
    }
    times = [[once(split_all, each) / len(each) for each in chains.values()] for _ in range(PASSES)]
    for residues, each in zip(chains, least := np.min(times, axis=0), strict=True):
        peak, iou = elsewhere(split_alone, corpus, residues)
        print(f"{residues:,}: {each:.2f} s ({each / least[0]:.1f}×), {peak:.0f} MB, IoU {iou:.3f}")


def write_copies(*arguments):
    import made_up

    return made_up.write_copies(*arguments)


def copies():
    with tempfile.TemporaryDirectory() as folder:
        for verb, residues, counts in (("classify", 500, (1, 120)), ("export", 150, (100, 1000))):
            paths = [elsewhere(write_copies, Path(folder, f"{n}.cif"), n, residues) for n in counts]
            runs = [(verb,)] if verb == "classify" else [("classify",), (verb, "--per-domain")]
            for arguments in runs:
                output = ("-o", Path(folder, "out.cif")) if "export" in arguments else ()
                (few, _), (many, peak) = (command(*arguments, path, *output) for path in paths)
                print(
                    f"{' '.join(arguments)}, {counts[1]:,} of {residues} against {counts[0]}: "
                    f"{many:.2f} s and {few:.2f} s ({many / few:.1f}×), {peak:.0f} MB"
                )


def collections(corpus):
    """Real models of the stand-in's lengths are analysed. Reading is timed on all-atom files."""
    with tempfile.TemporaryDirectory() as folder:
        packed = [Path(folder, f"{file.name}.gz") for file in all_atom_chains(corpus, 12)]
        for file, copy in zip(all_atom_chains(corpus, 12), packed, strict=True):
            copy.write_bytes(gzip.compress(file.read_bytes()))
        residues = sum(len(read_structure(file).chain()) for file in packed)
        reading = seconds(lambda: [read_structure(file) for file in packed]) / residues
    ranks = np.array([NormalDist().inv_cdf((rank + 0.5) / MODELS) for rank in range(MODELS)])
    for name, (count, median, sigma, longest) in COLLECTIONS.items():
        lengths = np.minimum(median * np.exp(sigma * ranks), longest)
        analysing, length = analysing_models(corpus, lengths)
        each = analysing + reading * length
        print(
            f"{name}, {length:.0f} residues on average: {1e3 * each:.1f} ms a model, "
            f"{reading * length / each:.0%} of it reading; {count * each / 3600:,.2f} core-hours"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        benchmarks = {each.__name__: each for each in (predicted, long, copies, collections)}
        benchmarks[sys.argv[1]](*sys.argv[2:])
