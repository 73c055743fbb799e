"""Stratified folds that keep groups whole."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.network.compiled import compiled


def assign_folds(classes: Indices, groups: Indices, count: int, seed: int = 0) -> Indices:
    """The fold of each sample. With fewer groups than `count`, there are that many folds.

    Largest first, each group goes where its classes are scarcest. scikit-learn's
    StratifiedGroupKFold does much the same, but takes seconds, and the inner folds need it often.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    members = classes[np.argsort(groups, kind="stable")]
    weights = 1 / np.maximum(1, np.bincount(classes)) ** 2.0
    starts = np.append(0, np.cumsum(sizes))
    return _deal(order, starts, members, weights, count)[groups]


@compiled
def _deal(
    order: Indices, starts: Indices, members: Indices, weights: Floats, count: int
) -> Indices:
    held, sizes = np.zeros((count, len(weights))), np.zeros(count)
    fold_of = np.zeros(len(order), np.intp)
    for group in order:
        best, lowest = 0, np.inf
        for fold in range(count):
            crowding = 0.0
            for at in range(starts[group], starts[group + 1]):
                crowding += held[fold, members[at]] * weights[members[at]]
            if crowding < lowest or (crowding == lowest and sizes[fold] < sizes[best]):
                best, lowest = fold, crowding
        fold_of[group] = best
        for at in range(starts[group], starts[group + 1]):
            held[best, members[at]] += 1
            sizes[best] += 1
    return fold_of
