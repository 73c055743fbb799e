"""Which samples are relatives, and stratified folds that keep them together."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.features.samples import Sample
from foldlens.network.compiled import compiled
from foldlens.search.encoder import is_stand_in

IDENTITY = 0.8
"""Of the shorter sequence, with each gapped position counted against it."""
SHORTEST_PROTEIN = 20
"""A shorter peptide is found in unrelated proteins, and bound to them."""
_WORD = 4
_SHARED_WORDS = 0.15  # at 80% identity, at least a fifth of the words survive substitutions


def find_groups(
    samples: Sequence[Sample], given: Sequence[str], progress: Progress = no_progress
) -> Indices:
    """A number for each sample. One with no given group joins those that are near-identical."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(range(len(samples)))
    first_of: dict[object, int] = {}
    sequences = ["" if is_stand_in(each.sequence) else each.sequence for each in samples]
    for index, (sample, group) in enumerate(zip(samples, given, strict=True)):
        same = ("group", group) if group else sequences[index] or sample.identity
        groups.merge(index, first_of.setdefault(same, index))
    if not all(given):
        _join_similar(groups, sequences, [not group for group in given], progress)
    return np.unique([groups[index] for index in range(len(samples))], return_inverse=True)[1]


def near_identical(first: str, second: str) -> bool:
    shorter = min(len(first), len(second))
    return first == second or (
        shorter >= SHORTEST_PROTEIN and bool(_aligner().score(first, second) >= IDENTITY * shorter)
    )


def _join_similar(
    groups: Any, sequences: list[str], ungrouped: list[bool], progress: Progress
) -> None:
    """Align only the pairs that share enough short words."""
    words: list[set[str]] = []
    holders = defaultdict(list)
    for index, sequence in enumerate(sequences):
        progress(0, len(sequences))
        words.append({sequence[at : at + _WORD] for at in range(len(sequence) - _WORD + 1)})
        for word in words[-1]:
            holders[word].append(index)
    postings = {word: np.array(indices) for word, indices in holders.items() if indices[1:]}
    sizes, loose = np.array([len(each) for each in words]), np.array(ungrouped)
    for index in np.flatnonzero(loose).tolist():
        progress(index, len(sequences))
        lists = [postings[word] for word in words[index] if word in postings]
        shared = np.bincount(np.concatenate([[index], *lists]), minlength=len(words))
        likely = shared > _SHARED_WORDS * np.minimum(sizes, sizes[index])
        likely[index:] &= ~loose[index:]  # their own turn will come
        for other in np.flatnonzero(likely).tolist():
            pair = sequences[index], sequences[other]
            if not groups.connected(index, other) and near_identical(*pair):
                groups.merge(index, other)


@cache
def _aligner() -> Any:
    from Bio.Align import PairwiseAligner

    return PairwiseAligner(
        match_score=1, mismatch_score=0, internal_gap_score=-1, end_gap_score=0, wildcard="X"
    )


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
