"""The test protocol: which domains are asked about, and how answers are counted."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from foldlens.base.tables import Row, read_table
from foldlens.classify.builtin.library import DEPTH
from foldlens.training.classifier.corpus import COLUMNS, TABLE_STEMS

BINS = 10


def prefixes(label: str) -> list[str]:
    """A full code's class at every level."""
    parts = label.split(".")
    return [".".join(parts[: level + 1]) for level in range(DEPTH)]


def protocol(corpus: Path, scheme: str) -> tuple[list[Row], set[str]]:
    """The first test domain of each group, and every class that the other splits hold."""
    rows = read_table(corpus / f"{TABLE_STEMS[scheme]}.tsv", COLUMNS).rows
    first: dict[str, Row] = {}
    for row in rows:
        if row["split"] == "test":
            first.setdefault(row["group"], row)
    known = {code for row in rows if row["split"] != "test" for code in prefixes(row["label"])}
    return list(first.values()), known


def accuracies(
    labels: Iterable[str], guesses: Iterable[Sequence[str]], known: set[str]
) -> list[tuple[int, float]]:
    """At each level, the number of queries whose true class is known, and the share named right."""
    truths, named = np.array([prefixes(label) for label in labels]), np.array(list(guesses))
    counted = np.isin(truths, list(known))
    right = (truths == named) & counted
    counts = counted.sum(axis=0)
    return list(
        zip(counts.tolist(), (right.sum(axis=0) / np.maximum(counts, 1)).tolist(), strict=True)
    )


def calibration_error(probabilities: Sequence[float], right: Sequence[bool]) -> float:
    """The expected calibration error over ten bins of equal width."""
    stated = np.asarray(probabilities)
    bins = np.minimum(stated * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, stated - right)).sum() / len(stated))


def foldseek_accuracies(corpus: Path, scheme: str) -> list[tuple[int, float]]:
    """`accuracies` for the label of Foldseek's top hit, as peers-classes.tsv records it."""
    peers = read_table(corpus / "peers-classes.tsv", ("id", "foldseek_label")).rows
    hits = {row["id"]: row["foldseek_label"] for row in peers}
    queries, known = protocol(corpus, scheme)
    guesses = (prefixes(hits[row["id"]]) for row in queries)
    return accuracies((row["label"] for row in queries), guesses, known)
