"""Array types, and the small array steps that several packages share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Texts = NDArray[np.bytes_]


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 0.5 * logits
    np.tanh(chances, out=chances)
    chances += 1
    chances *= 0.5
    return chances


def run_edges(values: NDArray[np.generic]) -> Indices:
    """Where each run of equal values starts, and then the length."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.concatenate(([0], changes, [len(values)]))


def segments_of(rows: Indices) -> list[Indices]:
    """The stretches of successive numbers among rising rows."""
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)


def groups_of(labels: NDArray[np.integer]) -> list[Indices]:
    """The places of each label, from the lowest label up."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, run_edges(labels[order])[1:-1]) if len(order) else []


def square_distances(points: Floats, others: Floats) -> Floats:
    """All pairs, by one matrix product. Centre the points first, or float32 loses the answer."""
    squares: Floats = points @ (-2 * others.T)
    squares += (points * points).sum(1)[:, None]
    squares += (others * others).sum(1)
    return squares


def shares(labels: Indices, weights: Floats) -> Floats:
    """[items, labels]: multiplying by it takes the weighted mean over each label's items."""
    members = np.zeros((len(labels), labels.max() + 1), np.float32)
    members[np.arange(len(labels)), labels] = weights / np.bincount(labels, weights)[labels]
    return members


def overlap(first: Indices, second: Indices) -> float:
    """The intersection over union of two sets of rows."""
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return shared / (len(first) + len(second) - shared)


def joined[Value: np.generic](parts: Sequence[NDArray[Value]]) -> NDArray[Value]:
    """End to end. A lone part is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
