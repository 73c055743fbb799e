"""Fit NML-DIP's two SVMs, and measure its three accuracies.

    python -m foldlens.training.nml_dip CHAINS.tsv [--output FOLDER]

The table has file, chain, chopping, domains, group, split and benchmark_2.
"""

import argparse
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import confusion_matrix

from foldlens.base.output import write_file
from foldlens.base.svm import fit_machine
from foldlens.base.tables import Row, Table, read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.nml_dip import (
    MODEL_FOLDER,
    MULTI_COUNTS,
    Clusterings,
    NmlDipModel,
    Svm,
    predict_count,
)
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import score
from foldlens.structure.reading import read_structure

CHAINS_OF_EACH_COUNT = {1: 1500, 2: 500, 3: 500, 4: 500}


@dataclass(frozen=True)
class Example:
    clusterings: Clusterings
    reference: Partition


def fit_svm(features: ArrayLike, labels: ArrayLike) -> Svm:
    """An RBF SVM on scaled features. Weights make up for a class with too few chains."""
    values = np.asarray(features, dtype=np.float64)
    mean, scale, gamma = values.mean(axis=0), values.std(axis=0), 1 / values.shape[1]
    classes, numbers = np.unique(labels, return_inverse=True)
    machine = fit_machine((values - mean) / scale, numbers, gamma, class_weight="balanced")
    return Svm({**machine, "classes": classes, "mean": mean, "scale": scale})


def training_rows(table: Table) -> list[Row]:
    """The paper's numbers of chains, one to a group, and none from a Benchmark_2 chain's group."""
    taken = {row["group"] for row in table.rows if row["benchmark_2"] == "1"}
    rows = [row for row in table.rows if row["split"] == "train"]
    random.Random(0).shuffle(rows)
    chosen = []
    for count, wanted in CHAINS_OF_EACH_COUNT.items():
        of_count = {row["group"]: row for row in rows if int(row["domains"]) == count}
        chosen += [row for group, row in of_count.items() if group not in taken][:wanted]
    return chosen


def load(table: Table, rows: Sequence[Row]) -> list[Example]:
    chains = [read_structure(table.locate(row["file"])).chain(row["chain"]) for row in rows]
    return [
        Example(Clusterings(chain), parse_chopping(row["chopping"], chain))
        for chain, row in zip(chains, rows, strict=True)
    ]


def fit(examples: Sequence[Example]) -> NmlDipModel:
    multi = [each for each in examples if each.reference.count > 1]
    is_multi = fit_svm(
        [each.clusterings.is_multi_features() for each in examples],
        [int(each.reference.count > 1) for each in examples],
    )
    count = fit_svm(
        [each.clusterings.count_features() for each in multi],
        [each.reference.count for each in multi],
    )
    scores = [
        score(
            each.reference,
            each.clusterings.partition(predict_count(each.clusterings, is_multi, count)),
        )
        for each in examples
    ]
    mean_iou = [
        np.mean([each.iou for each in scores if each.predicted_count == k])
        for k in CHAINS_OF_EACH_COUNT
    ]
    return NmlDipModel(is_multi, count, np.array(mean_iou))


def measure(model: NmlDipModel, examples: Sequence[Example]) -> dict[str, Any]:
    """Each step on its own, as in the paper, and then all three together."""

    def share(outcomes: Sequence[bool]) -> dict[str, float]:
        return {"right": sum(outcomes), "of": len(outcomes)}

    def drawn_right(each: Example, k: int) -> bool:
        return score(each.reference, each.clusterings.partition(k)).paper_rule

    counts = [predict_count(each.clusterings, model.is_multi, model.count) for each in examples]
    pairs = list(zip(examples, counts, strict=True))
    multi = [each for each in examples if each.reference.count in MULTI_COUNTS]
    counted = [
        each
        for each in multi
        if model.count.predict(each.clusterings.count_features()) == each.reference.count
    ]
    return {
        "single or multi": share([(k > 1) == (each.reference.count > 1) for each, k in pairs]),
        "number of domains": {"right": len(counted), "of": len(multi)},
        "boundaries, where the number is right": share(
            [drawn_right(each, each.reference.count) for each in counted]
        ),
        "boundaries, given the number": share(
            [drawn_right(each, each.reference.count) for each in multi]
        ),
        "all steps": share([drawn_right(each, k) for each, k in pairs]),
        "counts": confusion_matrix(
            [min(each.reference.count, 4) for each in examples], counts, labels=[1, 2, 3, 4]
        ).tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--output", type=Path, default=MODEL_FOLDER)
    args = parser.parse_args()
    table = read_table(args.table, ["file", "chain", "chopping", "domains", "group", "split"])
    rows = training_rows(table)
    model = fit(load(table, rows))
    held_out = {
        "val and test": [row for row in table.rows if row["split"] != "train"],
        "Benchmark_2": [row for row in table.rows if row["benchmark_2"] == "1"],
    }
    figures = {name: measure(model, load(table, each)) for name, each in held_out.items() if each}
    counts = {name: each.pop("counts") for name, each in figures.items()}
    card = {
        "format_version": 1,
        "name": "NML-DIP",
        "recipe": "python -m foldlens.training.nml_dip CHAINS.tsv",
        "training_chains_by_domains": {
            k: sum(int(row["domains"]) == k for row in rows) for k in CHAINS_OF_EACH_COUNT
        },
        "credit": "Coordinates: the wwPDB's depositors (CC0). Domains: the CATH team (CC BY 4.0).",
        "figures": figures,
        "confusion": {
            f"Number of domains ({name})": {"labels": ["1", "2", "3", "4+"], "counts": each}
            for name, each in counts.items()
        },
    }
    model.save(args.output)
    write_file(args.output / "card.json", json.dumps(card, indent=1) + "\n")
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
