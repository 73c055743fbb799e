"""Chains that are copies of one molecule, and the split that they share."""

from collections.abc import Sequence

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split
from foldlens.structure.chain import Chain

_LEAST_OVERLAP = 0.8  # of the longer chain: copies in a crystal lack different loops and ends
_LEAST_IDENTITY = 0.98
_WORD = 8  # residues that tell how two numberings are shifted
_MOST_RMSD = 3.0  # Å, within one domain. Domains may turn on their hinges as they like.
_CORE = 0.85  # of a domain: its ends and loops may move too
_TWIN_RMSD = 0.3  # Å


def first_copies(chains: Sequence[Chain]) -> list[int]:
    """For each chain, the index of the first that is the same molecule, which may be its own."""
    by_sequence: dict[str, int] = {}
    firsts: list[int] = []
    for index, chain in enumerate(chains):
        if chain.sequence not in by_sequence:
            same = (first for first in firsts if counterparts(chains[first], chain) is not None)
            by_sequence[chain.sequence] = next(same, index)
            firsts += [index] * (by_sequence[chain.sequence] == index)
    return [by_sequence[chain.sequence] for chain in chains]


def counterparts(source: Chain, target: Chain) -> tuple[Indices, Indices] | None:
    """The rows of each that are the same residue, or None if they are different molecules."""
    if source.sequence == target.sequence:
        return np.arange(len(source)), np.arange(len(target))
    least = _LEAST_OVERLAP * max(len(source), len(target))
    if min(len(source), len(target)) < least:
        return None
    starts = range(0, len(source) - _WORD + 1, max(1, len(source) // 6))
    places = ((row, target.sequence.find(source.sequence[row : row + _WORD])) for row in starts)
    for shift in dict.fromkeys(target.numbers[b] - source.numbers[a] for a, b in places if b >= 0):
        _, ours, theirs = np.intersect1d(_keys(source, shift), _keys(target), return_indices=True)
        same = (_letters(source)[ours] == _letters(target)[theirs]).sum()
        if len(ours) >= least and same >= _LEAST_IDENTITY * len(ours):
            order = np.argsort(theirs)
            return ours[order], theirs[order]
    return None


def shared_split(split: Split, source: Chain, target: Chain) -> Split | None:
    """A chain's split on a copy of it, or None where one of its domains has another shape."""
    pairs = None if target.problem else counterparts(source, target)
    if pairs is None:
        return None
    ours, theirs = pairs
    domains = split.partition.domain_of[ours]
    parts = [domains == each for each in range(split.partition.count)] or [domains == UNASSIGNED]
    if not all(_same_shape(source.ca[ours[part]], target.ca[theirs[part]]) for part in parts):
        return None
    if source.sequence == target.sequence:
        return split
    nearest = _nearest_rows(ours, theirs, len(target))
    per_residue = None if split.residue_confidence is None else split.residue_confidence[nearest]
    partition = split.partition.rearranged(split.partition.domain_of[nearest])
    return Split(partition, split.confidence, per_residue)


def is_twin(source: Chain, target: Chain) -> bool:
    """The same residues, in a shape that differs by no more than the error of coordinates."""
    return source.sequence == target.sequence and _rmsd(source.ca, target.ca) <= _TWIN_RMSD


def on_copy(partition: Partition, source: Chain, target: Chain) -> Partition | None:
    """The same domains on a copy. A residue that `source` lacks follows its nearest neighbour."""
    if source.sequence == target.sequence:
        return partition
    pairs = counterparts(source, target)
    return pairs and partition.rearranged(partition.domain_of[_nearest_rows(*pairs, len(target))])


def _nearest_rows(ours: Indices, theirs: Indices, length: int) -> Indices:
    return ours[np.rint(np.interp(np.arange(length), theirs, np.arange(len(ours)))).astype(np.intp)]


def _keys(chain: Chain, shift: int = 0) -> Indices:
    codes = chain.insertion_codes.astype("U1").view(np.uint32)
    return np.asarray((chain.numbers + shift) * 256 + codes % 256, dtype=np.intp)


def _letters(chain: Chain) -> np.ndarray:
    return np.frombuffer(chain.sequence.encode(), np.uint8)


def _same_shape(first: Floats, second: Floats) -> bool:
    if len(first) < 3 or (rmsd := _rmsd(first, second)) > 3 * _MOST_RMSD:
        return False
    if rmsd <= _MOST_RMSD:
        return True
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    left, _, right = np.linalg.svd(first.T @ second)
    misses = np.linalg.norm(first @ left @ right - second, axis=1)
    core = misses <= np.quantile(misses, _CORE)
    return _rmsd(first[core], second[core]) <= _CORE * _MOST_RMSD


def _rmsd(first: Floats, second: Floats) -> float:
    """After the best rotation (Kabsch, 1976)."""
    if len(first) < 3:
        return np.inf
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    covariance = first.T @ second
    strengths = np.linalg.svd(covariance, compute_uv=False)
    strengths[-1] *= np.sign(np.linalg.det(covariance))
    squares = (first**2).sum() + (second**2).sum() - 2 * strengths.sum()
    return float(np.sqrt(max(squares, 0) / len(first)))
