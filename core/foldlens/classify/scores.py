"""How good predictions are, and whether one method beats another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.tables import format_table

RELIABILITY_BINS = 10


@dataclass(frozen=True, eq=False)
class Confusion:
    labels: tuple[str, ...]
    counts: Indices
    """A row for each true class, and a column for each predicted one."""

    @property
    def accuracy(self) -> float:
        """NaN if nothing was counted, as is `mcc`."""
        return float(np.trace(self.counts) / (self.counts.sum() or np.nan))

    @property
    def mcc(self) -> float:
        """Matthews' correlation for any number of classes: 0 where it is undefined."""
        shares = self.counts / max(1, int(self.counts.sum()))
        true, predicted = shares.sum(axis=1), shares.sum(axis=0)
        if min(np.count_nonzero(true), np.count_nonzero(predicted)) < 2:
            return 0.0 if self.counts.any() else np.nan
        spread = np.sqrt((1 - true @ true) * (1 - predicted @ predicted))
        return float((np.trace(shares) - true @ predicted) / spread)

    @property
    def precision(self) -> Floats:
        """NaN for a class that is never predicted."""
        return _shares(np.diag(self.counts), self.counts.sum(axis=0))

    @property
    def recall(self) -> Floats:
        return _shares(np.diag(self.counts), self.counts.sum(axis=1))


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each sample, what a model that never saw it made of it."""

    labels: tuple[str, ...]
    truth: Indices
    probabilities: Floats

    @cached_property
    def predicted(self) -> Indices:
        return np.asarray(self.probabilities.argmax(axis=1))

    @cached_property
    def confusion(self) -> Confusion:
        count = len(self.labels)
        cells = np.bincount(self.truth * count + self.predicted, minlength=count**2)
        return Confusion(self.labels, cells.reshape(count, count))

    def take(self, rows: Mask | Indices) -> Predictions:
        return Predictions(self.labels, self.truth[rows], self.probabilities[rows])

    def reliability(self) -> tuple[Floats, Floats, Indices]:
        """For each tenth of top probability in use: its mean, the share right, and the count."""
        top = self.probabilities.max(axis=1)
        tenths = np.minimum((top * RELIABILITY_BINS).astype(np.intp), RELIABILITY_BINS - 1)
        _, bins, counts = np.unique(tenths, return_inverse=True, return_counts=True)
        right = np.bincount(bins, self.predicted == self.truth)
        return np.bincount(bins, top) / counts, right / counts, counts


def confusion_table(confusion: Confusion) -> str:
    """As tab-separated text."""
    rows = zip(confusion.labels, confusion.counts.tolist(), strict=True)
    return format_table(["true", *confusion.labels], ([label, *row] for label, row in rows))


def superiority(scores: Floats) -> Floats:
    """For methods (rows) scored on the same sets (columns), the q-value of row i beating row j.

    One-sided Wilcoxon signed-rank tests, corrected together by Benjamini and Hochberg's method.
    """
    from scipy.stats import false_discovery_control, wilcoxon

    values = np.ones((len(scores), len(scores)))
    pairs = ~np.eye(len(scores), dtype=bool)
    for first, second in np.argwhere(pairs):
        gains = np.round(scores[first] - scores[second], 12)
        gains = gains[gains != 0]
        if len(gains):
            # Given tied ranks in a small sample, the default would try every permutation.
            way = "exact" if len(gains) <= 50 else "asymptotic"
            values[first, second] = wilcoxon(gains, alternative="greater", method=way).pvalue
    if pairs.any():
        values[pairs] = false_discovery_control(values[pairs])
    return values


def _shares(parts: Indices, wholes: Indices) -> Floats:
    return np.asarray(parts / np.where(wholes > 0, wholes, np.nan))
