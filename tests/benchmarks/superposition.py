"""Structural alignment beside TM-align (Debian's `tm-align`), and what a hit's score means.

    python tests/benchmarks/superposition.py alignment|scores CORPUS [--split test] [--count 1000]

Each pair of CATH domains goes to both programs in turn. Times are CPU time, and TM-align's is its
whole process, less that of one that aligns nothing.
"""

import argparse
import random
import re
import resource
import subprocess
import tempfile
import time
from collections import defaultdict
from csv import DictReader
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.domains.chopping import parse_chopping
from foldlens.export.comparison import aligned_fasta
from foldlens.search.superposition import superpose, warm_up
from foldlens.structure.reading import read_structure

KINDS = ("superfamily", "topology", "superfamily", "topology", "unrelated")


def representatives(corpus, split):
    """The first domain of each sequence group."""
    with (corpus / "cath.tsv").open() as stream:
        rows = [row for row in DictReader(stream, delimiter="\t") if row["split"] == split]
    return list({row["group"]: row for row in reversed(rows)}.values())


def choose_pairs(corpus, split, count):
    """A class is drawn first, so that the huge ones do not dominate."""
    rows = representatives(corpus, split)
    classes = {"superfamily": defaultdict(list), "topology": defaultdict(list)}
    for row in rows:
        row["superfamily"], row["topology"] = row["label"], row["label"].rpartition(".")[0]
        for level, members in classes.items():
            members[row[level]].append(row)
    pools = {level: list(members.values()) for level, members in classes.items()}
    pools["unrelated"] = [rows]
    chance, pairs = random.Random(0), {}
    for kind in islice(cycle(KINDS), count):
        weights = [(len(pool) - 1) ** 0.5 for pool in pools[kind]]
        while True:
            first, second = chance.sample(chance.choices(pools[kind], weights)[0], 2)
            shared = [level for level in classes if first[level] == second[level]]
            key = frozenset((first["id"], second["id"]))
            if [*shared, "unrelated"][0] == kind and key not in pairs:
                pairs[key] = (kind, first, second)
                break
    return list(pairs.values())


def domain(corpus, row):
    chain = read_structure(corpus / row["file"], literal=True).chain(row["chain"])
    return chain.take(parse_chopping(row["chopping"], chain).rows(0))


def tm_align(*traces, pairs=None):
    """Its two TM-scores, aligned length and RMSD, and its seconds. It keeps any pairs given."""
    with tempfile.TemporaryDirectory() as folder:
        given = []
        if pairs is not None:
            records = aligned_fasta("ab", ["A" * len(ca) for ca in traces], pairs)
            Path(folder, "pairs").write_text("".join(records))
            given = ["-I", "pairs"]
        for name, ca in zip("ab", traces, strict=True):
            lines = (
                f"ATOM  {i:5}  CA  ALA A{i:4}    {x:8.3f}{y:8.3f}{z:8.3f}\n"
                for i, (x, y, z) in enumerate(ca, 1)
            )
            Path(folder, name).write_text("".join(lines))
        clocks = [sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]
        for command in (["TMalign", "-v"], ["TMalign", "a", "b", *given]):
            output = subprocess.check_output(command, cwd=folder, text=True)
            clocks.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    scores = re.findall(r"TM-score= ([\d.]+)", output)
    fit = re.search(r"Aligned length= *(\d+), RMSD= *([\d.]+)", output).groups()
    return [*map(float, [*scores, *fit]), np.diff(clocks, 2)[0]]


def ours(query, target):
    start = time.process_time()
    found = superpose(query, target, "A" * len(query), "A" * len(target))
    seconds = time.process_time() - start
    return [found.tm_score, found.target_tm_score, len(found.pairs), found.rmsd, seconds]


def rescored(query, target):
    """How far TM-align's score for our alignment is from ours."""
    found = superpose(query, target, "A" * len(query), "A" * len(target))
    return abs(tm_align(query, target, pairs=found.pairs)[0] - found.tm_score)


def report(kinds, theirs, found):
    print("| Pairs | Count | TM-align | Foldlens | Within 0.05 | Lower | Higher |", end=" ")
    print("TM-align, ms | Foldlens, ms | Speed |")
    groups = {kind: kinds == kind for kind in KINDS}
    for name, chosen in (groups | {"related": kinds != "unrelated", "all": kinds != ""}).items():
        a, b = theirs[chosen], found[chosen]
        change = b[:, 0] - a[:, 0]
        print(
            f"| {name} | {len(a)} | {a[:, 0].mean():.4f} | {b[:, 0].mean():.4f} "
            f"| {(abs(change) <= 0.05).mean():.1%} | {(change < -0.05).sum()} "
            f"| {(change > 0.05).sum()} | {1000 * a[:, 4].mean():.1f} "
            f"| {1000 * b[:, 4].mean():.1f} | {a[:, 4].sum() / b[:, 4].sum():.1f}× |"
        )
    for column, name in enumerate(("By the target's length", "Aligned", "RMSD"), 1):
        print(f"{name}: {theirs[:, column].mean():.3f} and {found[:, column].mean():.3f}")


def alignment(corpus, split, count):
    pairs = choose_pairs(corpus, split, count)
    traces = [[domain(corpus, row).ca for row in rows] for _, *rows in pairs]
    warm_up()
    theirs, found = np.array([(tm_align(*each), ours(*each)) for each in traces]).swapaxes(0, 1)
    report(np.array([kind for kind, *_ in pairs]), theirs, found)
    higher = np.flatnonzero(found[:, 0] > theirs[:, 0] + 0.05)
    error = max((rescored(*traces[i]) for i in higher), default=0)
    print(f"Given our {len(higher)} higher alignments, TM-align scores them within {error:.4f}")
    # Read backwards, a pair has the same best score, so any change is the search's own noise.
    related = np.flatnonzero([kind != "unrelated" for kind, *_ in pairs])
    backwards = np.array([tm_align(*(ca[::-1] for ca in traces[i]))[0] for i in related])
    steady = np.mean(abs(backwards - theirs[related, 0]) <= 0.05)
    print(f"TM-align is within 0.05 of itself on {steady:.1%} of related pairs, read backwards")


def scores(corpus, split, count):
    """The listed CATH neighbours of domains whose own sequence group is hidden."""
    classifier, rows, hits = builtin_classifier(), representatives(corpus, split), []
    for row in random.Random(0).sample(rows, min(count, len(rows))):
        hidden, label = classifier.library.groups == int(row["group"]), row["label"].split(".")
        for hit in classifier.classify(domain(corpus, row), hidden)[0].neighbours:
            code = hit.code.split(".")
            hits.append((hit.score, code == label, code[:3] == label[:3]))
    score, superfamily, fold = np.array(hits).T
    print("| Score | Hits | Same superfamily | Same topology |")
    for low, high in pairwise((0, 0.2, 0.3, 0.5, np.inf)):
        at = (low <= score) & (score < high)
        shares = f"{superfamily[at].mean():.2f} | {fold[at].mean():.2f}"
        print(f"| {low} to {high} | {at.sum()} | {shares} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("alignment", "scores"))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=1000)
    options = parser.parse_args()
    with threadpool_limits(1):
        globals()[options.what](options.corpus, options.split, options.count)


if __name__ == "__main__":
    main()
