"""From domains made of whole blocks to domains made of residues."""

import numpy as np

from foldlens.base.arrays import Floats, Indices, run_edges

SWITCH_COST = 3.5  # a new segment must put this many residues right, in expectation
BOUNDARY_WEIGHT = 0.5  # residues that one logit of the boundary output is worth


def segment(suitability: Floats, boundary: Floats) -> Indices:
    """A domain for each residue, given [residues, domains] chances and logits for boundaries."""
    edges = run_edges(suitability.argmax(1))
    path = best_path(np.add.reduceat(suitability, edges[:-1]))
    kept = run_edges(path)
    domains, edges = path[kept[:-1]], edges[kept]
    for index in range(1, len(domains)):
        start, stop = edges[index - 1], edges[index + 1]
        gain = suitability[start:stop, domains[index - 1]] - suitability[start:stop, domains[index]]
        worth = gain[:-1].cumsum() + BOUNDARY_WEIGHT * boundary[start + 1 : stop]
        edges[index] = start + 1 + worth.argmax()
    return np.repeat(domains, np.diff(edges))


def best_path(gains: Floats) -> Indices:
    """Viterbi: a column for each row, for the most gain less SWITCH_COST for each change."""
    totals = gains.copy()
    for row in range(1, len(totals)):
        totals[row] += np.maximum(totals[row - 1], totals[row - 1].max() - SWITCH_COST)
    path: Indices = totals.argmax(1)
    for row in reversed(range(len(totals) - 1)):
        if totals[row, path[row + 1]] >= totals[row, path[row]] - SWITCH_COST:
            path[row] = path[row + 1]
    return path
