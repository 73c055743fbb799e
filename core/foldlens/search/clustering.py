"""Clusters of domains that are likely to share a superfamily.

Near copies are grouped by their embeddings alone. One domain of each group is aligned with its
nearest others, and the groups are then joined by average linkage.
"""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.search.entries import BYTE_SCALE
from foldlens.search.library import Library
from foldlens.search.likeness import Likeness, cosines, match_any, shipped_likeness
from foldlens.search.neighbours import Embeddings, leaders, nearest_others

DEFAULT_THRESHOLD = 0.3
NEIGHBOURS = 16
_NEAR_COPY, _COPY = 0.87, 0.99  # cosines
_NEAR_COPY_MARGIN = 2  # log odds above the threshold, at which an alignment could hardly object
_ROWS = 16_384  # handled at a time


@dataclass(frozen=True, eq=False)
class Clusters:
    numbers: Indices
    """For each domain, its cluster: 0 is the largest."""
    representatives: Indices
    """For each cluster, the domain nearest to its centre."""

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.numbers, minlength=len(self.representatives))


def check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise FoldlensError(f"The threshold is a probability between 0 and 1, not {threshold:g}.")


def cluster(
    library: Library, threshold: float = DEFAULT_THRESHOLD, progress: Progress = no_progress
) -> Clusters:
    """Clusters join while the probability that they share a superfamily is above `threshold`."""
    check_threshold(threshold)
    if not len(library):
        return Clusters(np.empty(0, np.intp), np.empty(0, np.intp))
    likeness, least_odds = shipped_likeness(), np.log(threshold / (1 - threshold))
    order = content_order(library.entries.embeddings)
    embeddings = library.entries.embeddings.take(order, axis=0)
    slope, intercept = likeness.unaligned
    near_copy = np.clip((least_odds + _NEAR_COPY_MARGIN - intercept) / slope, _NEAR_COPY, _COPY)
    heads, groups = np.unique(leaders(embeddings, near_copy, progress), return_inverse=True)

    others = nearest_others(embeddings[heads], NEIGHBOURS, progress)
    surprises = _surprises(library, order[heads], others, likeness, progress)
    pairs = np.column_stack([np.indices(others.shape)[0].ravel(), others.ravel()])
    joined = _link(embeddings[heads], pairs, surprises.ravel(), likeness, least_odds, progress)

    _, numbers, sizes = np.unique(joined[groups], return_inverse=True, return_counts=True)
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))[numbers]
    return Clusters(numbers[np.argsort(order)], order[_central(embeddings, numbers)])


def content_order(embeddings: Embeddings) -> Indices:
    """An order that depends only on the domains themselves, and looks random."""
    weights = np.random.default_rng(0).integers(1 << 63, size=embeddings.shape[1] // 8, dtype="u8")
    words = np.ascontiguousarray(embeddings).view("<u8")
    return np.argsort(words @ (weights | 1), kind="stable")


def _surprises(
    library: Library, entries: Indices, others: Indices, likeness: Likeness, progress: Progress
) -> Floats:
    """By how much each alignment raises the log odds that the embeddings alone would give."""
    surprises, embeddings = np.zeros(others.shape), library.entries.embeddings
    for row, entry in enumerate(entries.tolist() if others.size else ()):
        progress(row, len(entries))
        targets = entries[others[row]]
        matches, rows = match_any(library.entries, library.encoding(entry), targets)
        near = cosines(embeddings[targets], embeddings[entry])
        surprises[row] = likeness.odds(matches.measures[rows], near) - likeness.expected_odds(near)
    return surprises


def _link(
    embeddings: Embeddings,
    pairs: Indices,
    surprises: Floats,
    likeness: Likeness,
    least_odds: float,
    progress: Progress,
) -> Indices:
    """Average linkage over aligned pairs. Each round joins all clusters that are each other's best.

    The mean cosine between two clusters is the dot product of their means, so pairs that were
    never aligned count too.
    """
    count = len(embeddings)
    labels, sizes = np.arange(count), np.ones(count, np.float32)
    sums, alignments = embeddings.astype(np.float32), np.ones(len(pairs))
    while len(pairs):
        progress(count, count)
        keys, merged = np.unique(pairs.min(axis=1) * count + pairs.max(axis=1), return_inverse=True)
        pairs = np.column_stack(np.divmod(keys, count))
        surprises, alignments = (
            np.bincount(merged, x).astype(float) for x in (surprises, alignments)
        )
        near = _dots(sums, sums, *pairs.T) / sizes[pairs].prod(axis=1) / BYTE_SCALE**2
        odds = likeness.expected_odds(near) + surprises / alignments

        ranks = np.argsort(np.argsort(-odds, kind="stable"))
        best, able = np.full(count, len(pairs)), odds > least_odds
        np.minimum.at(best, pairs[able].ravel(), np.repeat(ranks[able], 2))
        kept, gone = pairs[(best[pairs] == ranks[:, None]).all(axis=1)].T
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        renamed = np.arange(count)
        renamed[gone] = kept
        is_open = (best[pairs] < len(pairs)).all(axis=1)  # a cluster with no able pair is finished
        labels, pairs = renamed[labels], renamed[pairs]
        is_open &= pairs[:, 0] != pairs[:, 1]
        pairs, surprises, alignments = pairs[is_open], surprises[is_open], alignments[is_open]
    return labels


def _central(embeddings: Embeddings, numbers: Indices) -> Indices:
    sums = np.column_stack([np.bincount(numbers, values) for values in embeddings.T])
    nearness = _dots(embeddings, sums, np.arange(len(numbers)), numbers)
    order = np.lexsort((-nearness, numbers))
    return order[np.searchsorted(numbers[order], np.arange(len(sums)))]


def _dots(first: np.ndarray, second: np.ndarray, rows: Indices, other_rows: Indices) -> Floats:
    parts = [slice(start, start + _ROWS) for start in range(0, len(rows), _ROWS)]
    return np.concatenate(
        [
            np.einsum("ij,ij->i", first[rows[at]], second[other_rows[at]], dtype=float)
            for at in parts
        ]
    )
