"""How often the B column is misread when only C-alphas and their values are left.

    python tests/benchmarks/b_column.py CORPUS FOLDER… [--fit]

The folders hold experimental structures. With --fit, it prints the weights of
structure/confidence.py, from those folders and the corpus's training models.
"""

import argparse
import csv
import re
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from foldlens.errors import FoldlensError
from foldlens.export.atoms import plddt_to_b
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import parse_structure, read_structure

sys.path.insert(0, str(Path(__file__).parents[1]))
from builders import trace_bytes

SHORTEST = 15


def predicted_cases(corpus, split):
    with (corpus / "predicted.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["split"] == split]
    for row in rows:
        chain = read_structure(corpus / row["file"]).chain()
        ca, plddt = chain.ca, chain.b_factors
        yield "whole model", True, ca, plddt
        yield "whole model, 0-1", True, ca, plddt / 100
        yield "whole model, converted to B", False, ca, plddt_to_b(plddt)
        for domain in filter(None, row["ecod"].split(",")[:2]):
            ranges = [range(int(a), int(b) + 1) for a, b in re.findall(r"(\d+)-(\d+)", domain)]
            kept = np.isin(chain.numbers, np.concatenate(ranges))
            yield "one domain", True, ca[kept], plddt[kept]
            kept &= plddt >= 70
            yield "one domain, trimmed", True, ca[kept], plddt[kept]
            yield "search model, converted to B", False, ca[kept], plddt_to_b(plddt[kept])


def experimental_cases(folders):
    random, seen = np.random.default_rng(0), set()
    for path in sorted(each for folder in folders for each in folder.glob("*")):
        with suppress(FoldlensError):
            structure = read_structure(path)
            if structure.source.predicted and not structure.source.experimental:
                continue
            for chain in structure.chains:
                ca, b = chain.ca, chain.b_factors
                if b.tobytes() in seen or not np.ptp(b):
                    continue
                seen.add(b.tobytes())
                yield "experimental chain", False, ca, b
                for _ in range(3):
                    top, size = random.uniform(70, 100), random.integers(30, 90)
                    high = np.interp(b, (b.min(), b.max()), (random.uniform(25, top - 15), top))
                    yield "the same, moved into pLDDT's range", False, ca, high
                    start = random.integers(max(1, len(b) - size))
                    piece = slice(start, start + size)
                    yield "30-90 of its residues", False, ca[piece], b[piece]


def fit(cases):
    from sklearn.linear_model import LogisticRegression

    from foldlens.structure.confidence import Profile

    cases = [each for each in cases if each[3].min() >= 0 and 1 < each[3].max() <= 100]
    measures = [Profile(ca, values).measures() for _, _, ca, values in cases]
    weights = [1 if is_plddt or "search" in kind else 3 for kind, is_plddt, _, _ in cases]
    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(measures, [each[1] for each in cases], weights)
    print(model.coef_[0].round(1), model.intercept_.round(1))


def report(cases):
    tried, wrong = Counter(), Counter()
    for kind, is_plddt, ca, values in cases:
        with suppress(FoldlensError):
            read = parse_structure(trace_bytes(ca, values), "x.pdb").b_column
            tried[kind] += 1
            wrong[kind] += (read is BColumn.PLDDT) != is_plddt
    for kind, count in tried.items():
        print(f"{kind:40} {wrong[kind]:4} of {count} misread")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    made = [
        *predicted_cases(args.corpus, "train" if args.fit else "test"),
        *experimental_cases(args.folders),
    ]
    (fit if args.fit else report)([c for c in made if len(c[3]) >= SHORTEST and np.ptp(c[3])])
