"""Measures of a network and of its nodes, defined as networkx defines them."""

import math
from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.network.compiled import adjacency, compiled
from foldlens.network.contacts import Network

SUMMARY_NAMES = (
    "average_degree",
    "average_distance",
    "maximum_distance",
    "average_closeness",
    "average_clustering",
    "intra_hub_connectivity",
    "assortativity",
)
_STEPS_BETWEEN_REPORTS = 2_000_000


@dataclass(frozen=True, eq=False)
class Centralities:
    """One value for each node. Betweenness and closeness run from 0 to 1."""

    degree: Indices
    betweenness: Floats
    closeness: Floats


@dataclass(frozen=True, eq=False)
class Paths:
    """For each node, its shortest paths to the other nodes that it can reach."""

    reached: Indices
    total_length: Indices
    longest: Indices
    passing: Floats
    """The shortest paths that pass through the node, counted in both directions."""

    @property
    def connected(self) -> bool:
        return bool((self.reached == len(self.reached) - 1).all())

    @property
    def diameter(self) -> int:
        return int(self.longest.max(initial=0))

    @property
    def closeness(self) -> Floats:
        """Scaled by the share of nodes reached, so that a small island does not look central."""
        others = max(1, len(self.reached) - 1)
        return np.asarray(self.reached**2 / (others * np.maximum(1, self.total_length)))


def degrees(network: Network) -> Indices:
    """The number of contacts of each node."""
    return np.bincount(network.edges.ravel(), minlength=network.size)


def centralities(network: Network, progress: Progress = no_progress) -> Centralities:
    """Degree, betweenness and closeness."""
    paths = shortest_paths(network, progress, count_passing=True)
    pairs = max(1, (network.size - 1) * (network.size - 2))
    return Centralities(degrees(network), paths.passing / pairs, paths.closeness)


def shortest_paths(
    network: Network, progress: Progress = no_progress, *, count_passing: bool = False
) -> Paths:
    """Search outwards from every node."""
    starts, neighbours, _ = adjacency(network)
    totals = np.zeros((3, network.size), dtype=np.intp)
    passing = np.zeros(network.size)
    block = max(1, _STEPS_BETWEEN_REPORTS // (len(neighbours) + network.size + 1))
    for first in range(0, network.size, block):
        progress(first, network.size)
        last = min(network.size, first + block)
        _search(starts, neighbours, first, last, count_passing, totals, passing)
    return Paths(totals[0], totals[1], totals[2], passing)


def summary(network: Network, progress: Progress = no_progress) -> Floats:
    """The values of SUMMARY_NAMES. Distances are between the pairs that a path joins."""
    paths, degree = shortest_paths(network, progress), degrees(network)
    hubs = degree >= degree.mean() + degree.std()
    hub_pairs = math.comb(int(hubs.sum()), 2)
    return np.array(
        [
            degree.mean(),
            paths.total_length.sum() / max(1, int(paths.reached.sum())),
            paths.diameter,
            paths.closeness.mean(),
            _clustering(*adjacency(network)[:2]).mean(),
            hubs[network.edges].all(axis=1).sum() / max(1, hub_pairs),
            _assortativity(degree[network.edges]),
        ]
    )


@compiled
def _clustering(starts: Indices, neighbours: Indices) -> Floats:
    """For each node, the share of pairs of its neighbours that are joined."""
    degree = starts[1:] - starts[:-1]
    closed, next_to = np.zeros(len(degree)), np.full(len(degree), -1)
    for node in range(len(degree)):
        for at in range(starts[node], starts[node + 1]):
            next_to[neighbours[at]] = node
        for other in neighbours[starts[node] : starts[node + 1]]:
            if (degree[other], other) < (degree[node], node):  # never walk a hub's list for a leaf
                for third in neighbours[starts[other] : starts[other + 1]]:
                    closed[node] += next_to[third] == node
                    closed[other] += next_to[third] == node
    for node in range(len(degree)):
        closed[node] /= max(1, degree[node] * (degree[node] - 1))
    return closed


def _assortativity(end_degrees: Indices) -> float:
    """The correlation between the degrees at an edge's two ends, or 0 where all are equal."""
    if not end_degrees.size or not np.ptp(end_degrees):
        return 0.0
    centred = end_degrees - end_degrees.mean()
    return float(centred.prod(axis=1).mean() / end_degrees.var())


@compiled
def _search(
    starts: Indices,
    neighbours: Indices,
    first: int,
    last: int,
    count_passing: bool,
    totals: Indices,
    passing: Floats,
) -> None:
    """Brandes' algorithm, for the sources from `first` up to `last`."""
    size = len(starts) - 1
    queue, distance = np.empty(size, np.intp), np.empty(size, np.intp)
    routes, share = np.empty(size), np.empty(size)
    # The edges that lie on shortest paths, nearest first.
    tails, heads = np.empty(len(neighbours), np.intp), np.empty(len(neighbours), np.intp)
    for source in range(first, last):
        for node in range(size):
            distance[node], routes[node], share[node] = -1, 0.0, 0.0
        queue[0], distance[source], routes[source] = source, 0, 1.0
        visited, queued, steps = 0, 1, 0
        while visited < queued:
            node = queue[visited]
            visited += 1
            further = distance[node] + 1
            totals[1, source] += distance[node]
            for at in range(starts[node], starts[node + 1]):
                other = neighbours[at]
                if distance[other] < 0:
                    distance[other], queue[queued] = further, other
                    queued += 1
                tails[steps], heads[steps] = node, other
                steps += distance[other] == further
        totals[0, source], totals[2, source] = queued - 1, distance[queue[queued - 1]]
        if count_passing:
            for step in range(steps):
                routes[heads[step]] += routes[tails[step]]
            for step in range(steps - 1, -1, -1):
                tail, head = tails[step], heads[step]
                share[tail] += routes[tail] / routes[head] * (1 + share[head])
            share[source] = 0
            for node in range(size):
                passing[node] += share[node]
