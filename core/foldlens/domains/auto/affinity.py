"""Run the domain network: how likely each residue is to share a domain with each block."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foldlens.base.arrays import Floats, Indices, square_distances
from foldlens.base.onnx import network
from foldlens.domains.auto.networks import BLOCK, FOLDER

LONGEST_WHOLE = 160  # blocks; the cost grows as the cube, and training saw few longer chains
WINDOW = 120  # blocks
CONTACT_REACH = 7.0  # Å; the fall-off of nearness between the centres of blocks
LEAK = 0.01  # chance that a walk over the blocks ends at each step
COVERED = 0.85
APART = -8.0  # the logit of pairs that no window holds
TOLERATED_PAE = 10.0  # Å


class Affinity(NamedTuple):
    """Evidence about one chain. Residue ``i`` is in block ``i // BLOCK``."""

    together: Floats  # [residues, blocks], logits
    boundary: Floats  # [residues], logits that a new segment starts here
    nearness: Floats  # [blocks, blocks], 1 when touching and 0 when far apart


def block_sizes(residues: int) -> Floats:
    return np.bincount(np.arange(residues) // BLOCK).astype(np.float32)


def block_means(values: Floats) -> Floats:
    """Average the rows of a [residues, columns] array over each block."""
    whole = len(values) // BLOCK * BLOCK
    means: Floats = values[:whole].reshape(-1, BLOCK, values.shape[1]).mean(1)
    return means if whole == len(values) else np.vstack([means, values[whole:].mean(0)])


def measure(ca: Floats, weights: str) -> Affinity:
    """Read a chain whole or, if it is long, through overlapping windows in space."""
    centres = block_means(ca - ca.mean(0))
    nearness = np.exp(square_distances(centres, centres) / (-2 * CONTACT_REACH**2))
    nearness = np.maximum(nearness, 1e-6).astype(np.float32)
    if len(centres) <= LONGEST_WHOLE:
        return Affinity(*_run(ca, weights), nearness)

    together = np.full((len(ca), len(centres)), APART * 1e-4, np.float32)
    weight = np.full((len(centres), len(centres)), 1e-4, np.float32)
    boundary = np.zeros(len(ca), np.float32)
    block_of = np.arange(len(ca)) // BLOCK
    for blocks, trust in _windows(nearness):
        rows = np.flatnonzero(np.isin(block_of, blocks))
        pair_trust = np.outer(trust, trust)
        local = np.arange(len(rows)) // BLOCK
        window_together, window_boundary = _run(ca[rows], weights)
        together[np.ix_(rows, blocks)] += window_together * pair_trust[local]
        boundary[rows] += window_boundary * trust[local] ** 2
        weight[np.ix_(blocks, blocks)] += pair_trust
    for place in range(BLOCK):
        together[place::BLOCK] /= weight[block_of[place::BLOCK]]
    return Affinity(together, boundary / weight.diagonal()[block_of], nearness)


def with_pae(affinity: Affinity, pae: Floats) -> Affinity:
    """Pull apart what the predictor could not place together.

    Only apart: two domains that pack firmly also have a low predicted error.
    """
    error = block_means(np.minimum(pae, pae.T).astype(np.float32)).T
    doubt = np.clip((error - TOLERATED_PAE) / 2, 0, 8)
    return affinity._replace(together=affinity.together - doubt)


def _run(ca: Floats, weights: str) -> tuple[Floats, Floats]:
    rows = slice(len(ca))
    size = -(-len(ca) // BLOCK) * BLOCK
    inputs = {"ca": np.zeros((1, size, 3), np.float32), "present": np.zeros((1, size), np.float32)}
    inputs["ca"][0, rows] = ca - ca.mean(0)
    inputs["present"][0, rows] = 1
    together, boundary, *_ = network(FOLDER / weights).run(None, inputs)
    return together[0, rows], boundary[0, rows]


def _windows(nearness: Floats) -> Iterator[tuple[Indices, Floats]]:
    """Sets of blocks, and how far to trust each block's reading, until all are well inside one.

    A window is what a random walk from its seed visits most. A walk fills a domain before it
    finds the way out, so windows tend to end at weak links.
    """
    degree = nearness.sum(1, dtype=np.float64)
    visits = np.linalg.inv(np.diag(degree * (1 + LEAK)) - nearness)
    stays = visits * degree * LEAK
    covered = np.zeros(len(nearness))
    while covered.min() < COVERED:
        order = np.argsort(-visits[covered.argmin()], kind="stable")
        blocks = np.sort(order[:WINDOW])
        inside = stays[np.ix_(blocks, blocks)].sum(1)
        inside /= inside.max()
        yield blocks, inside**6
        covered[blocks] = np.maximum(covered[blocks], inside)
        covered[order[: WINDOW // 4]] = 1
