"""Time reading, and count the errors made in parting molecules.

python tests/benchmarks/reading.py speed FILE...    CPU time, beside gemmi's reader
python tests/benchmarks/reading.py stall FILE       the longest that another thread waits (Linux)
python tests/benchmarks/reading.py molecules CORPUS [--split test]
"""

import argparse
import csv
import statistics
import threading
import time
from collections import defaultdict
from functools import partial
from itertools import permutations
from pathlib import Path

import gemmi
import numpy as np
from scipy.spatial import KDTree

from foldlens.structure.chain import Chain
from foldlens.structure.molecules import part_molecules
from foldlens.structure.reading import read_structure

CONTACT, CLASH = 8.0, 2.5


def milliseconds(work):
    def once():
        start = time.process_time()
        work()
        return 1000 * (time.process_time() - start)

    return statistics.median(once() for _ in range(51))


def speed(files):
    for file in files:
        ours, theirs = (
            milliseconds(partial(a, file)) for a in (read_structure, gemmi.read_structure)
        )
        print(f"{Path(file).name}: {ours:.1f} ms; gemmi {theirs:.1f} ms")


def stall(work):
    """In the worker's own CPU time, so that a busy machine adds little."""
    worker, seen = threading.Thread(target=work), [0.0]
    worker.start()
    clock = time.pthread_getcpuclockid(worker.ident)
    while worker.is_alive():
        seen.append(time.clock_gettime(clock))
        time.sleep(0.001)
    print(f"{seen[-1]:.1f} s of CPU; the longest wait was {1000 * np.diff(seen).max():.0f} ms")


def cuts(*chains):
    """Where these, under one name and numbered straight on, are parted."""
    ca, sequence = np.vstack([a.ca for a in chains]), "".join(a.sequence for a in chains)
    parts = part_molecules(Chain.from_trace(ca, sequence), lambda row: False)
    return np.cumsum([len(part) for part in parts[:-1]]).tolist()


def molecules(corpus, split):
    splits = {}
    for table in ("scope", "cath", "chains"):
        with (corpus / f"{table}.tsv").open() as rows:
            splits |= {row["file"]: row["split"] for row in csv.DictReader(rows, delimiter="\t")}
    files = sorted(file for file in splits if splits[file] == split)
    chains = {file: read_structure(corpus / file, literal=True).chain() for file in files}
    broken = [chain for chain in chains.values() if not chain.bonded.all()]
    print(f"{len(chains)} chains, {len(broken)} with a break")
    print(
        "parted as deposited:", sum(len(part_molecules(a, lambda row: False)) > 1 for a in broken)
    )
    print("parted once renumbered:", sum(bool(cuts(chain)) for chain in broken))
    entries = defaultdict(list)
    for file, chain in chains.items():
        entries[Path(file).name[:4]].append(chain)
    found = defaultdict(list)
    for first, second in (pair for entry in entries.values() for pair in permutations(entry, 2)):
        tree = KDTree(first.ca)
        near, clashing = (
            tree.query_ball_point(second.ca, a, return_length=True) for a in (CONTACT, CLASH)
        )
        if near.sum() < 10 or clashing.any():
            continue
        found["two chains"].append(len(first) in cuts(first, second))
        start = int(np.convolve(near, np.ones(12), "valid").argmax())
        if (peptide := second.take(range(start, start + 12))).bonded.all():
            found["a chain and a peptide"].append(len(first) in cuts(first, peptide))
    for kind, parted in found.items():
        print(f"{kind}, joined: {sum(parted)} of {len(parted)} parted")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "stall", "molecules"])
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        speed(arguments.paths)
    elif arguments.what == "stall":
        stall(partial(read_structure, arguments.paths[0]))
    else:
        molecules(Path(arguments.paths[0]), arguments.split)
