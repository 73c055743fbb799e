"""Local alignment of one query against a whole shortlist at once.

A target is a row of four-residue blocks; the query offers a window at every residue, and four
consecutive windows make a column. A match follows the one a block earlier in both domains, or
any match in an earlier row and column at the price of a gap.

Row r of every target is filled by the same few array passes. Scores are integers whose low bits
name the cell that they end in, so a maximum carries its own traceback pointer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices
from foldlens.search.geometry import BLOCK

UNITS = 100  # a match scores its cosine in these units, less MATCH_BIAS
MATCH_BIAS, GAP_OPEN, GAP_EXTEND = 25, 25, 4  # extension is by the row or column skipped
UNMATCHED = -1


@dataclass(frozen=True)
class Alignments:
    """The best local alignment with each target."""

    scores: Floats  # in cosines
    paths: Indices  # [targets, blocks]: each block's query window, or UNMATCHED


def packed_order(counts: Indices) -> tuple[Indices, Indices]:
    """Block and target numbers in the order `align` wants: all first blocks, all second, ..."""
    blocks, targets = np.nonzero(np.arange(counts[0])[:, None] < counts)
    return blocks, targets


def _by_phase(windows: Floats, columns: int) -> Floats:
    """`[window of its column, descriptor, column]`, in UNITS; column 0 is left empty."""
    padded = np.zeros((columns * BLOCK, windows.shape[1]), np.float32)
    padded[BLOCK : BLOCK + len(windows)] = UNITS * windows
    return padded.reshape(columns, BLOCK, -1).transpose(1, 2, 0).copy()


def align(windows: Floats, blocks: Floats, counts: Indices) -> Alignments:
    """Align a query's windows with targets of `counts` blocks, longest first, in `packed_order`."""
    rows, targets, columns = int(counts[0]), len(counts), 1 - (-len(windows) // BLOCK)
    bits = (rows * columns * BLOCK).bit_length()
    ceiling = UNITS * min(rows, columns) + GAP_EXTEND * (rows + columns + 2) + UNITS
    kind: Any = np.int32 if (2 * ceiling) << bits < 2**31 else np.int64
    step = GAP_EXTEND << bits

    # Each cell is credited with the cost of extending a gap up to it. Extension is then free, and
    # the best place to leave from is a running maximum.
    ramp = np.tile(step * np.arange(columns, dtype=kind), targets)
    offsets = np.arange(columns * BLOCK, dtype=kind).reshape(columns, BLOCK).T.copy()
    offsets += 2 * step - (MATCH_BIAS << bits)
    offsets[:, 0] = -ceiling << bits  # keeps neighbouring targets apart
    offsets, query = np.tile(offsets, targets), _by_phase(windows, columns)

    reached = (np.arange(rows)[:, None] < counts).sum(axis=1)
    starts = np.cumsum(reached) - reached
    origins = np.empty((BLOCK, columns * len(blocks)), kind)
    origins[:, columns * starts] = 0  # the one cell of each row that has none before it
    earlier, best = np.full_like(ramp, -ceiling << bits), np.zeros_like(ramp)
    above = earlier[None]
    # A row is made only when its turn comes, so that it stays in the processor's cache.
    for row, (start, count) in enumerate(zip(starts.tolist(), reached.tolist(), strict=True)):
        size = columns * count
        cosines = (blocks[start : start + count] @ query).reshape(BLOCK, size)
        cells = np.rint(cosines, out=cosines).astype(kind)
        cells <<= bits
        cells += offsets[:, :size]
        origin = origins[:, columns * start : columns * start + size]
        leap = np.maximum(ramp[1:size] + (row - 2) * step, earlier[: size - 1] - (GAP_OPEN << bits))
        np.maximum(leap, above[:, : size - 1], out=origin[:, 1:])
        cells += origin & (-1 << bits)
        cells += columns * BLOCK * row
        top = np.maximum.reduce(cells)
        running = np.maximum.accumulate(top.reshape(-1, columns), axis=1).reshape(-1)
        np.maximum(earlier[:size], running, out=earlier[:size])
        np.maximum(best[:size], top - row * step, out=best[:size])
        above = cells

    ends = (best - ramp).reshape(targets, columns).max(axis=1)
    scores = ends >> bits
    last = np.where(scores > 0, ends - (scores << bits), 0)
    return Alignments(
        (scores / UNITS).astype(np.float32),
        _trace(origins, (1 << bits) - 1, last, columns * starts, columns),
    )


def _trace(
    origins: NDArray[Any], mask: int, last: NDArray[Any], starts: Indices, columns: int
) -> Indices:
    """Follow every target's pointers from its last cell to cell 0, which points at itself."""
    places = starts[:, None, None] + np.arange(columns)[:, None]
    places = (places + origins.shape[1] * np.arange(BLOCK)).reshape(-1)
    lanes = columns * np.arange(len(last))
    trail = [last]
    while np.count_nonzero(trail[-1]):
        trail.append(origins.take(places.take(trail[-1]) + lanes) & mask)
    visited = np.array(trail)
    steps, targets = np.nonzero(visited)
    blocks, windows = np.divmod(visited[steps, targets], columns * BLOCK)
    paths = np.full((len(last), len(starts)), UNMATCHED)
    paths[targets, blocks] = windows - BLOCK
    return paths
