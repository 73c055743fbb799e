"""Flat drawings of a contact network, and of a network of domains."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import cdist

from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.network.contacts import Network

_PACKED = 0.7  # of a core residue's degree
_PIVOTS = 60
_MOST_RELAXED = 900
_RELAXING_STEPS = 30


def network_layout(
    network: Network,
    projected: Floats,
    chain_starts: ArrayLike = (),
    progress: Progress = no_progress,
) -> Floats:
    """Points in a plane that lie as far apart as their paths are long, turned like `projected`.

    Pivot MDS (Brandes and Pich, 2006), then stress majorisation if the network is small.
    """
    size = network.size
    if size < 4:
        return np.asarray(projected)
    backbone = np.column_stack([np.arange(size - 1), np.arange(1, size)])  # keeps it in one piece
    between_chains = np.isin(backbone[:, 1], chain_starts)
    joined = np.concatenate([network.edges, backbone[~between_chains]])
    pieces = connected_components(_graph(joined, size), directed=False)[1]
    bridges = backbone[between_chains & (np.diff(pieces) != 0)]
    first, second = np.divmod(np.unique(np.concatenate([joined, bridges]) @ (size, 1)), size)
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


def domain_layout(links: Indices, projected: Floats) -> Floats:
    """Points in the unit square, linked ones near each other, with the long axis across."""
    size = len(projected)
    if size < 2:
        return np.full((size, 2), 0.5)
    points: Floats = projected + np.random.default_rng(0).normal(0, 0.5, (size, 2))
    if size <= _MOST_RELAXED:
        paths = shortest_path(_graph(links, size), directed=False, unweighted=True)
        paths[np.isinf(paths)] = max(4, 0.6 * paths[np.isfinite(paths)].max())
        for _ in range(1 + _MOST_RELAXED // (10 * size)):
            points = _relax(points, paths, no_progress)
    points -= points.mean(axis=0)
    axes = np.linalg.svd(points, full_matrices=False)[2]
    points = points @ axes.T
    points *= np.where(points[0] * (1, -1) > 0, -1, 1)  # the first domain lies at the upper left
    spans = np.ptp(points, axis=0)
    # A string of domains would be a line too short for its labels, and may zigzag instead.
    if spans[1] < 0.2 * spans[0]:
        points[:, 1], spans[1] = np.argsort(np.argsort(points[:, 0])) % 2 * (size > 3), 2
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray((points - centre) / spans + 0.5)


def _graph(edges: Indices, size: int) -> csr_array:
    return coo_array((np.ones(len(edges)), edges.T), shape=(size, size)).tocsr()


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
