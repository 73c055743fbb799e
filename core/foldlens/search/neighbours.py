"""Near neighbours among many embeddings, in time that grows about as their number does.

Up to a block's size every pair is compared. More than that are cut into blocks of similar
embeddings, and cut again along other lines, so that neighbours parted once meet another time.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.search.likeness import cosines

type Embeddings = NDArray[np.int8]

_LEADER_BLOCK, _NEIGHBOUR_BLOCK = 1024, 16_384
_CUTS = 4
_SAMPLE = 512
_ROWS = 256  # compared at a time


def leaders(
    embeddings: Embeddings, least_cosine: float, progress: Progress = no_progress
) -> Indices:
    """For each embedding, the one that stands for its group of near copies."""
    leader, left = np.arange(len(embeddings)), np.arange(len(embeddings))
    for cut in range(_CUTS if len(left) > _LEADER_BLOCK else 1):
        for block in _blocks(embeddings, left, _LEADER_BLOCK, np.random.default_rng(cut)):
            progress(0, 0)
            near = cosines(embeddings[block], embeddings[block]) >= least_cosine
            sizes, free = np.count_nonzero(near, axis=1), np.ones(len(block), bool)
            for row in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)].tolist():
                if free[row]:
                    leader[block[near[row] & free]] = block[row]
                    free &= ~near[row]
        leader = leader[leader]
        left = left[leader[left] == left]
    return leader


def nearest_others(embeddings: Embeddings, count: int, progress: Progress = no_progress) -> Indices:
    """[embeddings, count]: each one's nearest others, nearest first."""
    total = len(embeddings)
    count, found, likeness = min(count, total - 1), [], []
    for cut in range(_CUTS if total > _NEIGHBOUR_BLOCK else 1):
        found.append(np.empty((total, count), np.intp))
        likeness.append(np.empty((total, count), np.float32))
        random = np.random.default_rng(cut)
        for block in _blocks(embeddings, np.arange(total), _NEIGHBOUR_BLOCK, random):
            others = embeddings[block]
            for start in range(0, len(block), _ROWS):
                progress(0, 0)
                rows = block[start : start + _ROWS]
                near, own = cosines(embeddings[rows], others), np.arange(len(rows))
                near[own, start + own] = -np.inf
                for place in range(count):
                    best = near.argmax(axis=1)
                    found[-1][rows, place], likeness[-1][rows, place] = block[best], near[own, best]
                    near[own, best] = -np.inf
    candidates = np.hstack(found)
    candidates = np.take_along_axis(candidates, np.lexsort((candidates, -np.hstack(likeness))), 1)
    repeats = np.diff(candidates, prepend=-1) == 0
    return np.take_along_axis(candidates, np.argsort(repeats, kind="stable")[:, :count], 1)


def _blocks(
    embeddings: Embeddings, members: Indices, size: int, random: np.random.Generator
) -> Iterator[Indices]:
    """Halve the members, along a direction in which they vary much, until each part is small."""
    if len(members) <= size:
        yield members
        return
    sample = embeddings[random.choice(members, _SAMPLE)].astype(float)
    sample -= sample.mean(axis=0)
    direction = sample.T @ (sample @ (sample.T @ random.normal(size=_SAMPLE)))
    direction = np.rint(127 * direction / (np.abs(direction).max() or 1))
    parts = np.array_split(members, 1 + len(members) // 4096)
    along = np.concatenate([cosines(embeddings.take(part, axis=0), direction) for part in parts])
    for half in np.array_split(members[np.argsort(along, kind="stable")], 2):
        yield from _blocks(embeddings, half, size, random)
