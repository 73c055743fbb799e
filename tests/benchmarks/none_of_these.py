"""What users' models say of classes that they never learned.

    python tests/benchmarks/none_of_these.py CORPUS

Each model learns eight CATH classes, drawn from the 32 largest, from up to 30 train groups of each.
It is then asked about the first domain of every test group.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from foldlens.base.tables import format_table, read_table
from foldlens.classify.dataset import load_dataset
from foldlens.classify.evaluation import evaluate, make_plan
from foldlens.classify.hierarchy import ancestor
from foldlens.classify.learners import Method
from foldlens.classify.trained import CALL_PROBABILITY, Model
from foldlens.features.extraction import extract
from foldlens.features.registry import parse_feature

FEATURES = [parse_feature(name) for name in ("GIT+OrderedGraphlet-3-4(C-alpha)", "Embedding")]
MODELS, CLASSES, LARGEST, MEMBERS = 5, 8, 32, 30


def dataset(table, rows, level):
    cells = (
        (table.locate(row["file"]), row["chopping"], ancestor(row["label"], level), row["group"])
        for row in rows
    )
    with TemporaryDirectory() as folder:
        path = Path(folder, "labels.tsv")
        path.write_text(format_table(["file", "chopping", "label", "group"], cells))
        return load_dataset(path)


def main(corpus):
    table = read_table(corpus.absolute() / "cath.tsv", ["file"])
    firsts = list({row["group"]: row for row in reversed(table.rows)}.values())
    train, test = ([row for row in firsts if row["split"] == each] for each in ("train", "test"))
    asked = dataset(table, test, 4)
    matrices = extract(asked.samples, FEATURES)
    for level, title in ((3, "Topologies"), (4, "Superfamilies")):
        truth = np.array([ancestor(entry.label, level) for entry in asked.entries])
        largest = Counter(ancestor(row["label"], level) for row in train).most_common(LARGEST)
        counts = {feature.name: Counter() for feature in FEATURES}
        for seed in range(MODELS):
            chosen = np.random.default_rng(seed).permutation([code for code, _ in largest])[
                :CLASSES
            ]
            members = ([r for r in train if ancestor(r["label"], level) == c] for c in chosen)
            plan = make_plan(dataset(table, [r for m in members for r in m[:MEMBERS]], level), 3)
            known = np.isin(truth, chosen)
            for matrix, queries in zip(plan.matrices(FEATURES), matrices, strict=True):
                model = Model.of(evaluate(plan, matrix, Method()))
                chances = model.predictor.probabilities(queries.values)
                right = np.array(model.labels)[chances.argmax(axis=1)] == truth
                kept = 1 - np.array([model.novelty.chance(row) for row in matrices[1].values])
                count = counts[matrix.feature.name]
                count.update(members=known.sum(), strangers=(~known).sum())
                for way, top in (("without", chances.max(1)), ("with", chances.max(1) * kept)):
                    count[f"members right, {way}"] += (right & (top >= CALL_PROBABILITY)).sum()
                    count[f"strangers called, {way}"] += (~known & (top >= CALL_PROBABILITY)).sum()
                    count[f"strangers at 90%, {way}"] += (~known & (top >= 0.9)).sum()
        for name, count in counts.items():
            print(f"{title}, {name}: {count['members']} members, {count['strangers']} strangers")
            for key in sorted(key for key in count if " " in key):
                print(f"  {key}: {count[key] / count[key.split()[0]]:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
