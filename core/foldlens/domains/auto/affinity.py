"""Run the domain network: how likely each residue is to share a domain with each block."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldlens.base.arrays import Floats, Indices, shares, sigmoid, square_distances
from foldlens.base.onnx import network
from foldlens.domains.auto.networks import BLOCK
from foldlens.domains.auto.pairs import Pairs, SparsePairs, nearby
from foldlens.domains.auto.windows import nearness, windows

LONGEST_WHOLE = 160  # blocks; the cost grows as the cube, and training saw few longer chains
OUT_OF_REACH = 30.0  # Å; blocks further apart have a nearness below 0.0001
APART = -8.0  # the logit of pairs that no window holds
FAINTEST = 0.001  # a lower chance that two blocks share a domain is taken for none
TOLERATED_PAE = 10.0  # Å


class Affinity(NamedTuple):
    """Evidence about one chain. Residue ``i`` is in block ``i // BLOCK``."""

    together: Pairs  # [blocks, blocks], the chance of sharing a domain
    nearness: Pairs  # [blocks, blocks], 1 when touching and 0 when far apart
    boundary: Floats  # [residues], logits that a new segment starts here
    suitability: Callable[[Indices], Floats]  # for blocks' labels, [residues, labels] chances


def block_sizes(residues: int) -> Floats:
    return np.bincount(np.arange(residues) // BLOCK).astype(np.float32)


def block_means(values: Floats) -> Floats:
    """Average the rows of a [residues, columns] array over each block."""
    whole = len(values) // BLOCK * BLOCK
    means: Floats = values[:whole].reshape(-1, BLOCK, values.shape[1]).mean(1)
    return means if whole == len(values) else np.vstack([means, values[whole:].mean(0)])


def measure(ca: Floats, weights: Path, pae: Callable[[Indices], Floats] | None = None) -> Affinity:
    """Read a chain whole or, if it is long, through overlapping windows in space.

    `pae` gives the predicted error among some of the residues.
    """

    def read(rows: Indices) -> tuple[Floats, Floats]:
        together, boundary = logits(ca[rows], weights)
        return together - _doubt(pae(rows)) if pae else together, boundary

    centres, sizes = block_means(ca - ca.mean(0)), block_sizes(len(ca))
    if len(centres) > LONGEST_WHOLE:
        return _through_windows(centres, sizes, read)
    together, boundary = read(np.arange(len(ca)))
    blocks = block_means(chances := sigmoid(together))
    near = nearness(square_distances(centres, centres))
    return Affinity(
        (blocks + blocks.T) / 2, near, boundary, lambda labels: chances @ shares(labels, sizes)
    )


def logits(ca: Floats, weights: Path) -> tuple[Floats, Floats]:
    """The network's own answer: [residues, blocks] for sharing a domain, and for a boundary."""
    rows = slice(len(ca))
    size = -(-len(ca) // BLOCK) * BLOCK
    inputs = {"ca": np.zeros((1, size, 3), np.float32), "present": np.zeros((1, size), np.float32)}
    inputs["ca"][0, rows] = ca - ca.mean(0)
    inputs["present"][0, rows] = 1
    together, boundary, *_ = network(weights).run(None, inputs)
    return together[0, rows], boundary[0, rows]


def _doubt(pae: Floats) -> Floats:
    """Logits that pull apart what the predictor could not place together.

    Only apart: two domains that pack firmly also have a low predicted error.
    """
    error = block_means(np.minimum(pae, pae.T).astype(np.float32)).T
    doubt: Floats = np.clip((error - TOLERATED_PAE) / 2, 0, 8)
    return doubt


def _through_windows(
    centres: Floats, sizes: Floats, read: Callable[[Indices], tuple[Floats, Floats]]
) -> Affinity:
    """The mean of the windows' readings, by their trust, for only the pairs that some hold."""
    count, residues, near = len(sizes), int(sizes.sum()), _sparse_nearness(centres)
    boundary, boundary_weight = np.zeros((count, BLOCK), np.float32), np.full(count, 1e-4)
    keys, trusts, readings = [], [], []
    for blocks, trust in windows(centres, near @ np.ones(count)):
        rows = (blocks[:, None] * BLOCK + np.arange(BLOCK)).ravel()
        together, starts = read(rows[rows < residues])
        filled = np.minimum(np.arange(len(rows)), len(starts) - 1)  # the last block may be short
        together, starts = together[filled], starts[filled]
        boundary[blocks] += starts.reshape(-1, BLOCK) * trust[:, None] ** 2
        boundary_weight[blocks] += trust**2
        keys.append((blocks[:, None] * count + blocks).ravel())
        trusts.append(np.outer(trust, trust).ravel())
        readings.append(together.reshape(len(blocks), BLOCK, -1).swapaxes(0, 1).reshape(BLOCK, -1))
    pairs, pair_of = np.unique(np.concatenate(keys), return_inverse=True)
    trust = np.concatenate(trusts)
    sums = [np.bincount(pair_of, each * trust) + APART * 1e-4 for each in np.hstack(readings)]
    chances = sigmoid((sums / (np.bincount(pair_of, trust) + 1e-4)).astype(np.float32))
    first, second = np.divmod(pairs, count)
    means = chances.mean(0)
    means = (means + means[np.argsort(second, kind="stable")]) / 2
    kept = means > FAINTEST
    first, second, chances = first[kept], second[kept], chances[:, kept]
    return Affinity(
        SparsePairs(count, first, second, means[kept]),
        near,
        (boundary / boundary_weight[:, None]).ravel()[:residues],
        partial(_sparse_suitability, first, second, chances, sizes),
    )


def _sparse_suitability(
    first: Indices, second: Indices, chances: Floats, sizes: Floats, labels: Indices
) -> Floats:
    domains = int(labels.max()) + 1
    share = (sizes / np.bincount(labels, sizes)[labels])[second]
    cells = first * domains + labels[second]
    suitability = np.empty((len(sizes), BLOCK, domains), np.float32)
    for place, each in enumerate(chances):
        sums = np.bincount(cells, each * share, len(sizes) * domains)
        suitability[:, place] = sums.reshape(-1, domains)
    return suitability.reshape(-1, domains)[: int(sizes.sum())]


def _sparse_nearness(centres: Floats) -> SparsePairs:
    found = []
    for run, others, squares in nearby(centres, OUT_OF_REACH):
        rows, columns = np.nonzero(squares < OUT_OF_REACH**2)
        found.append((rows + run.start, others[columns], nearness(squares[rows, columns])))
    return SparsePairs(len(centres), *map(np.concatenate, zip(*found, strict=True)))
