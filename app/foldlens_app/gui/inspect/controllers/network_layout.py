"""A flat drawing of a contact network."""

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from foldlens.base.arrays import Floats
from foldlens.base.progress import Progress, no_progress
from foldlens.network.contacts import Network

_PACKED = 0.7  # of a core residue's degree
_PIVOTS = 60
_MOST_RELAXED = 900
_RELAXING_STEPS = 30


def network_layout(network: Network, projected: Floats, progress: Progress = no_progress) -> Floats:
    """Points in a plane that lie as far apart as their paths are long, turned like `projected`.

    Pivot MDS (Brandes and Pich, 2006), then stress majorisation if the network is small.
    """
    size = network.size
    if size < 4:
        return np.asarray(projected)
    backbone = np.column_stack([np.arange(size - 1), np.arange(1, size)])  # keeps it in one piece
    first, second = np.unique(np.concatenate([network.edges, backbone]), axis=0).T
    # Long links in packed cores and short ones in loose tails leave most of the room to domains.
    degrees = np.bincount(np.concatenate([first, second]))
    packed = _PACKED * np.percentile(degrees, 75)
    lengths = np.minimum(degrees[first] * degrees[second] / packed**2, 1) ** 1.5
    graph = coo_array((lengths, (first, second)), shape=(size, size)).tocsr()
    pivots = np.linspace(0, size - 1, size if size <= _MOST_RELAXED else _PIVOTS).astype(int)
    batches = np.array_split(pivots, 1 + len(pivots) * len(first) // 200_000)
    paths = np.concatenate([shortest_path(graph, "D", False, indices=each) for each in batches])
    squares = paths[:: 1 + len(paths) // (_PIVOTS + 1)].T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    vectors, strengths, _ = np.linalg.svd(squares, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(strengths[:2])
    if len(paths) == size:
        points = _relax(points, paths, progress)
    points -= points.mean(axis=0)
    points /= np.percentile(np.linalg.norm(points[first] - points[second], axis=1), 75) or 1
    return np.asarray(points @ orthogonal_procrustes(points, projected)[0])


def _relax(points: Floats, paths: Floats, progress: Progress) -> Floats:
    weights = np.divide(1, paths**2, out=np.zeros_like(paths), where=paths > 0)
    pulls, totals = weights * paths, weights.sum(axis=1, keepdims=True)
    points = points * paths.sum() / cdist(points, points).sum()
    # Residues with the same neighbours start on one spot, and need a nudge to part.
    points += np.random.default_rng(0).normal(0, 0.05, points.shape)
    for step in range(_RELAXING_STEPS):
        progress(step, _RELAXING_STEPS)
        pushes = pulls / np.maximum(cdist(points, points), 1e-9)
        points = ((weights - pushes) @ points + pushes.sum(axis=1)[:, None] * points) / totals
    return np.asarray(points)
