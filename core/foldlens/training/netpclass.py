"""Train the shipped NETPCLASS model, and measure it on the test split.

    python -m foldlens.training.netpclass CORPUS

It learns from the train and val domains that have side chains, at most three of each group.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.base.output import write_file
from foldlens.base.tables import read_table
from foldlens.classify import paper
from foldlens.classify.dataset import Dataset, load_dataset
from foldlens.classify.evaluation import evaluate, make_plan
from foldlens.classify.hierarchy import MIN_CLASS_SIZE, ancestor, in_natural_order
from foldlens.classify.learners import Method
from foldlens.classify.scores import Confusion
from foldlens.classify.trained import SUFFIX, Model, confusion_entry
from foldlens.features.extraction import extract
from foldlens.features.registry import BEST_SINGLE, parse_feature

PER_GROUP = 3
FEATURE = parse_feature(BEST_SINGLE)


def first_of_groups(dataset: Dataset, *, test: bool, count: int) -> Dataset:
    seen: Counter[str] = Counter()
    entries = []
    for entry in dataset.entries:
        seen[entry.group] += 1
        if entry.is_test == test and seen[entry.group] <= count:
            entries.append(entry)
    return Dataset(dataset.path, tuple(entries))


def train(dataset: Dataset) -> Model:
    """Every domain has a class, so the model goes without "none of these", as in version 1."""
    plan = make_plan(dataset)
    model = Model.of(evaluate(plan, plan.matrices([FEATURE])[0], Method()))
    return replace(model, card={**model.card, "version": 1}, novelty=None)


def train_all(dataset: Dataset) -> dict[str, Model]:
    models = {paper.TOP: train(dataset.at_level(1).with_classes_of(MIN_CLASS_SIZE))}
    for code in models[paper.TOP].labels:
        members = dataset.at_level(2).within(code)
        counts = members.class_counts
        pooled = tuple(
            entry if counts[entry.label] >= MIN_CLASS_SIZE else replace(entry, label=paper.OTHER)
            for entry in members.entries
        )
        members = replace(members, entries=pooled).with_classes_of(MIN_CLASS_SIZE)
        if len(members.class_counts) > 1:
            models[code] = train(members)
    return models


def measure(classifier: paper.PaperClassifier, test: Dataset) -> dict[str, Any]:
    answers = [classifier.answer(row) for row in extract(test.samples, [FEATURE])[0].values]
    tables = {}
    for level, title in enumerate(("CATH class", "CATH architecture")):
        true = [ancestor(entry.label, level + 1) for entry in test.entries]
        found = [answer.levels[level].classes[0].code for answer in answers]
        labels = in_natural_order(true + found)
        counts = np.zeros((len(labels), len(labels)), dtype=np.intp)
        np.add.at(counts, ([*map(labels.index, true)], [*map(labels.index, found)]), 1)
        tables[title] = Confusion(tuple(labels), counts)
    calls = [
        entry.label.startswith(f"{answer.call.code}.")
        for entry, answer in zip(test.entries, answers, strict=True)
        if answer.call
    ]
    return {
        "figures": {
            "test_domains": len(answers),
            "accuracy": {title: round(each.accuracy, 4) for title, each in tables.items()},
            "mcc": {title: round(each.mcc, 4) for title, each in tables.items()},
            "calls": len(calls),
            "calls_right": sum(calls),
        },
        "confusion": {
            f"{title} (test)": confusion_entry(each)
            | {"names": [classifier.names.get(label, "") for label in each.labels]}
            for title, each in tables.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    dataset = load_dataset(corpus / "cath.tsv").usable_for([FEATURE])
    training = first_of_groups(dataset, test=False, count=PER_GROUP)
    models = train_all(training)
    named = read_table(corpus / "cath-names.tsv", ["label", "name"]).rows
    names = {row["label"]: row["name"] for row in named if row["label"].count(".") < 2}
    classifier = paper.PaperClassifier(models, names)
    card = {
        "format_version": 1,
        "name": "NETPCLASS",
        "description": "Ordered graphlets at 6 Å with logistic regression, tested on one domain "
        "from each group of the test split that has side chains.",
        "recipe": "python -m foldlens.training.netpclass CORPUS",
        "training_domains": len(training.entries),
        "credit": "Coordinates: the wwPDB's depositors (CC0). Labels and names: the CATH team "
        "(CC BY 4.0). Method: Newaz et al., Royal Society Open Science, 2020.",
        **measure(classifier, first_of_groups(dataset, test=True, count=1)),
        "names": names,
    }
    for key, model in models.items():
        model.save(paper.FOLDER / f"{key}{SUFFIX}")
    write_file(paper.FOLDER / "card.json", json.dumps(card, ensure_ascii=False) + "\n")
    print(json.dumps(card["figures"]))


if __name__ == "__main__":
    main()
