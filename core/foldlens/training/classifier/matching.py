"""Compiled alignments for training: the path that the descriptors choose, and the true one."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.network.compiled import compiled
from foldlens.search.descriptor_alignment import GAP_EXTEND, GAP_OPEN, MATCH_BIAS, UNITS
from foldlens.search.geometry import BLOCK


@compiled
def best_path(cosines: Floats, path: Indices) -> float:
    """`alignment.align` for one `[blocks, windows]` pair, without its cost a call.

    Writes each block's window to `path`, which is preset to -1.
    """
    blocks, windows = cosines.shape
    columns = -(-windows // BLOCK)
    ending = np.zeros((blocks + 1, windows + BLOCK), np.float32)  # best that ends in this cell
    earlier = np.zeros((blocks + 1, columns + 1), np.float32)  # best so far, less the extension
    source = np.zeros((blocks + 1, columns + 1), np.int64)  # and the cell where that ended
    best, cell, width = 0.0, 0, windows + BLOCK
    for row in range(blocks):
        for column in range(columns):
            leap = max(earlier[row, column] - GAP_OPEN, 0.0)
            top, origin = earlier[row, column + 1] - GAP_EXTEND, source[row, column + 1]
            if earlier[row + 1, column] - GAP_EXTEND > top:
                top, origin = earlier[row + 1, column] - GAP_EXTEND, source[row + 1, column]
            for window in range(BLOCK * column, min(BLOCK * column + BLOCK, windows)):
                score = max(leap, ending[row, window]) + UNITS * cosines[row, window] - MATCH_BIAS
                ending[row + 1, window + BLOCK] = score
                if score > top:
                    top, origin = score, row * width + window
            earlier[row + 1, column + 1], source[row + 1, column + 1] = top, origin
            if top > best:
                best, cell = top, origin
    while best > 0:
        row, window = divmod(cell, width)
        path[row] = window
        leap = earlier[row, window // BLOCK] - GAP_OPEN
        if max(leap, ending[row, window]) <= 0:
            break
        cell = source[row, window // BLOCK] if leap > ending[row, window] else cell - width - BLOCK
    return best / UNITS


@compiled
def _superposed(moving: Floats, fixed: Floats, match: Indices, scale: float) -> Floats:
    """`moving` fitted onto its matches in `fixed`, with ever less weight on outliers."""
    rows = np.nonzero(match >= 0)[0]
    source, target = moving[rows], fixed[match[rows]]
    weights = np.ones(len(rows), np.float32)
    moved = moving
    for softening in (4.0, 2.0, 1.0, 1.0):
        weights /= weights.sum()
        source_centre, target_centre = weights @ source, weights @ target
        spread = ((source - source_centre) * weights.reshape(-1, 1)).T @ (target - target_centre)
        left, _, right = np.linalg.svd(spread)
        right[2] *= np.sign(np.linalg.det(left @ right))
        moved = (moving - source_centre) @ (left @ right) + target_centre
        squared = ((moved[rows] - target) ** 2).sum(axis=1)
        weights = (1 / (1 + squared / (softening * scale)) ** 2).astype(np.float32)
    return moved


@compiled
def _closest_in_order(moved: Floats, fixed: Floats, scale: float) -> Indices:
    """The order-preserving matching of superposed traces with the largest TM-score sum."""
    x, y, z = fixed[:, 0].copy(), fixed[:, 1].copy(), fixed[:, 2].copy()
    inverse, one, gap = np.float32(1 / scale), np.float32(1), np.float32(0.5)
    ending = np.zeros((len(moved) + 1, len(fixed) + 1), np.float32)
    earlier = np.zeros_like(ending)
    for i in range(len(moved)):
        a, b, c = moved[i]
        for j in range(len(fixed)):
            squared = (a - x[j]) ** 2 + (b - y[j]) ** 2 + (c - z[j]) ** 2
            before = max(ending[i, j], earlier[i, j] - gap, np.float32(0))
            ending[i + 1, j + 1] = before + one / (one + squared * inverse)
        running = np.float32(0)
        for j in range(1, len(fixed) + 1):
            running = max(running, max(earlier[i, j], ending[i + 1, j]))
            earlier[i + 1, j] = running
    match = np.full(len(moved), -1)
    i, j, in_gap = len(moved), len(fixed), True
    while i > 0 and j > 0:
        if not in_gap or ending[i, j] >= earlier[i, j]:
            i, j = i - 1, j - 1
            match[i] = j
            in_gap = ending[i, j] < earlier[i, j] - gap
        elif earlier[i - 1, j] >= earlier[i, j - 1]:
            i -= 1
        else:
            j -= 1
    return match


@compiled
def structural_match(target: Floats, query: Floats, path: Indices) -> tuple[Indices, Floats, float]:
    """Refine a block path by superposition.

    Returns each target residue's query residue (or -1), their squared distance, and the
    TM-score over the shorter trace.
    """
    match = np.full(len(target), -1)
    for row in range(len(target) // BLOCK * BLOCK):
        if path[row // BLOCK] >= 0:
            match[row] = path[row // BLOCK] + row % BLOCK
    if (match >= 0).sum() < 2 * BLOCK:
        return match, np.full(len(target), 1e6, np.float32), 0.0
    shorter = min(len(target), len(query))
    scale = max(1.24 * max(shorter - 15, 1) ** (1 / 3) - 1.8, 2.5) ** 2
    moved = target
    for _ in range(2):
        moved = _superposed(target, query, match, scale)
        match = _closest_in_order(moved, query, scale)
    squared = ((moved - query[match]) ** 2).sum(axis=1)
    squared[match < 0] = 1e6
    return match, squared, (1 / (1 + squared / scale)).sum() / shorter
