"""Counts of small connected induced subgraphs, in the order of the NETPCLASS authors' programs."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations, permutations

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.network.compiled import adjacency, compiled
from foldlens.network.contacts import Network

type Edges = tuple[tuple[int, int], ...]

MAX_WORK = 1e11
"""The sum over nodes of degree ** (graphlet size − 1). At this limit a count takes a minute."""
_WORK_BETWEEN_REPORTS = 1e8
_CODES = 1024


def _shapes(text: str) -> tuple[Edges, ...]:
    return tuple(
        tuple((int(pair[0]) - 1, int(pair[1]) - 1) for pair in shape.split("."))
        for shape in text.split()
    )


ORDERED = _shapes("""
    12.23 13.23 12.13 12.13.23
    12.23.34 12.24.34 13.23.24 13.24.34 14.23.24 14.23.34 12.13.34 12.14.34 13.14.23 12.13.24
    13.14.24 12.14.23 12.13.14 12.23.24 13.23.34 14.24.34 12.14.23.34 13.14.23.24 12.13.24.34
    12.23.24.34 13.23.24.34 14.23.24.34 12.13.14.34 13.14.23.34 13.14.24.34 12.13.14.24
    12.14.23.24 12.14.24.34 12.13.14.23 12.13.23.24 12.13.23.34 12.13.14.23.24 12.13.14.23.34
    12.13.14.24.34 12.13.23.24.34 12.14.23.24.34 13.14.23.24.34 12.13.14.23.24.34
""")
"""The edges of each ordered graphlet, whose nodes are numbered along the sequence."""

PLAIN = _shapes("""
    12.13 12.13.23
    12.14.23 14.24.34 12.14.23.34 14.23.24.34 12.13.14.23.34 12.13.14.23.24.34
    12.15.23.34 15.24.34.45 15.25.35.45 12.13.15.23.34 15.23.24.34.45 15.25.34.35.45
    12.15.23.34.45 12.24.25.34.35 12.23.24.25.34.35 12.15.25.34.35.45 12.24.25.34.35.45
    13.14.15.23.24.25 12.14.15.23.34.45 14.15.24.25.34.35.45 15.23.24.25.34.35.45
    12.15.23.24.25.34.45 13.14.15.23.24.25.35 12.14.15.24.25.34.35.45 12.14.15.23.25.34.35.45
    12.14.15.23.24.25.34.35.45 12.13.14.15.23.24.25.34.35.45
""")


def up_to(shapes: Iterable[Edges], size: int) -> tuple[Edges, ...]:
    """The graphlets of at most `size` nodes."""
    return tuple(shape for shape in shapes if _nodes(shape) <= size)


def plain_counts(network: Network, size: int = 5, progress: Progress = no_progress) -> Floats:
    """How often each graphlet of 3 to `size` nodes occurs."""
    return _count(network, size, False, np.ones(len(network.edges)), progress)


def ordered_counts(network: Network, size: int = 4, progress: Progress = no_progress) -> Floats:
    """How often each ordered graphlet of 3 to `size` nodes occurs."""
    return _count(network, size, True, np.ones(len(network.edges)), progress)


def weighted_ordered_counts(network: Network, progress: Progress = no_progress) -> Floats:
    """Ordered counts in which an occurrence adds the product of 1 / distance over its edges."""
    if network.distances is None or not (network.distances > 0).all():
        raise FoldlensError("Weighted graphlets need a distance above 0 for every edge.")
    return _count(network, 4, True, 1 / network.distances, progress)


def _count(
    network: Network, size: int, ordered: bool, weights: Floats, progress: Progress
) -> Floats:
    if not 3 <= size <= 5 - ordered:
        raise ValueError(f"There are no such graphlets of {size} nodes.")
    starts, neighbours, edge_of = adjacency(network)
    work = np.cumsum(np.diff(starts).astype(np.float64) ** (size - 1))
    if work.max(initial=0) > MAX_WORK:
        raise FoldlensError(
            f"The network is too dense to count graphlets of {size} nodes within the limit of "
            "about a minute: use a smaller cutoff or smaller graphlets."
        )
    tally, weights = np.zeros(_CODES), weights[edge_of]
    firsts = np.unique(work // _WORK_BETWEEN_REPORTS, return_index=True)[1].tolist()
    for first, last in zip(firsts, [*firsts[1:], network.size], strict=False):
        progress(first, network.size)
        _enumerate(starts, neighbours, weights, first, last, size, ordered, tally)
    shapes = ORDERED if ordered else PLAIN
    counts = np.bincount(_graphlet_of_code(ordered), tally, len(shapes) + 1)
    return np.asarray(counts[: len(up_to(shapes, size))], dtype=np.float64)


def _nodes(shape: Edges) -> int:
    return max(second for _, second in shape) + 1


@cache
def _graphlet_of_code(ordered: bool) -> Indices:
    """Reads the codes of `_enumerate`. Those of no graphlet go to one more index at the end."""
    shapes = ORDERED if ordered else PLAIN
    table = np.full(_CODES, len(shapes))
    for index, shape in enumerate(shapes):
        for found in permutations(range(_nodes(shape))):
            if ordered and found[0] != 0:
                continue
            code = 0
            for early, late in combinations(range(len(found)), 2):
                pair = min(found[early], found[late]), max(found[early], found[late])
                code |= (pair in shape) << (late * (late - 1) // 2 + early)
                if ordered and early:
                    code |= (found[late] > found[early]) << (3 + late + early)
            if code >> ((len(found) - 1) * (len(found) - 2) // 2) & (2 ** (len(found) - 1) - 1):
                table[code] = index
    return table


@compiled
def _enumerate(
    starts: Indices,
    neighbours: Indices,
    weights: Floats,
    first: int,
    last: int,
    size: int,
    ordered: bool,
    tally: Floats,
) -> None:
    """Wernicke's ESU search, which meets each connected subgraph once, from its lowest node.

    A subgraph's code has a bit for each pair of its members, in the order found, that is joined.
    For ordered graphlets, bits 6 to 8 say how the members after the first lie in the sequence.
    """
    count = len(starts) - 1
    touches = np.zeros(count, np.intp)  # a bit for each member that a node is joined to
    link = np.ones((4, count))  # the weight of that edge
    candidates = np.empty(count, np.intp)
    members, codes = np.zeros(5, np.intp), np.zeros(5, np.intp)
    turn, stop, products = np.zeros(5, np.intp), np.zeros(5, np.intp), np.ones(5)
    for root in range(first, last):
        members[0], turn[0], stop[0] = root, 0, 0
        depth, entering = 0, True
        while depth >= 0:
            member = members[depth]
            if entering:
                for at in range(starts[member], starts[member + 1]):
                    other = neighbours[at]
                    if other > root and touches[other] == 0:
                        candidates[stop[depth]] = other
                        stop[depth] += 1
                    touches[other] |= 1 << depth
                    link[depth, other] = weights[at]
            entering = False
            shift, base = depth * (depth + 1) // 2, codes[depth]
            if depth == size - 2 and not ordered:  # nearly all of the work, so kept bare
                for at in range(turn[depth], stop[depth]):
                    tally[base | touches[candidates[at]] << shift] += 1
                turn[depth] = stop[depth]
            while turn[depth] < stop[depth] and not entering:
                node = candidates[turn[depth]]
                turn[depth] += 1
                code, product = base | touches[node] << shift, 1.0
                if ordered:
                    product = products[depth] * link[0, node] * link[1, node] * link[2, node]
                    for early in range(1, depth + 1):
                        code |= (node > members[early]) << (4 + depth + early)
                tally[code] += product
                if depth < size - 2:
                    depth += 1
                    members[depth], codes[depth], products[depth] = node, code, product
                    turn[depth], stop[depth] = turn[depth - 1], stop[depth - 1]
                    entering = True
            if not entering:
                for at in range(starts[member], starts[member + 1]):
                    touches[neighbours[at]] &= ~(1 << depth)
                    link[depth, neighbours[at]] = 1.0
                depth -= 1
