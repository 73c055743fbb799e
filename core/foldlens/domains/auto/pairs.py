"""Values for pairs of blocks in a long chain, where most pairs have none."""

from collections.abc import Iterator

import numpy as np

from foldlens.base.arrays import Floats, Indices, square_distances

_PAIRS_AT_ONCE = 100_000
_FEWEST_ROWS = 64


class SparsePairs:
    """A square matrix whose rows come out dense. SciPy's takes longer to import than to use."""

    def __init__(self, size: int, rows: Indices, columns: Indices, values: Floats) -> None:
        """The pairs must be in order of row."""
        self._rows, self._columns, self._values = rows, columns, values
        self._starts = np.searchsorted(rows, np.arange(size + 1))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, rows: Indices) -> Floats:
        starts, counts = self._starts[rows], self._starts[rows + 1] - self._starts[rows]
        places = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
        dense = np.zeros((len(rows), len(self)), np.float32)
        dense[np.repeat(np.arange(len(rows)), counts), self._columns[places]] = self._values[places]
        return dense

    def __matmul__(self, weights: Floats) -> Floats:
        sums = np.bincount(self._rows, self._values * weights[self._columns], len(self))
        return np.asarray(sums, np.float64)


Pairs = Floats | SparsePairs


def nearby(points: Floats, reach: float) -> Iterator[tuple[slice, Indices, Floats]]:
    """Runs of a chain's points, with all that may be within reach, and the square distances."""
    step = max(_PAIRS_AT_ONCE // len(points), _FEWEST_ROWS)
    axes = np.ascontiguousarray(points.T)
    for start in range(0, len(points), step):
        run = axes[:, start : start + step]
        low, high = run.min(1, keepdims=True) - reach, run.max(1, keepdims=True) + reach
        others = np.flatnonzero(((axes >= low) & (axes <= high)).all(0))
        # Far from the origin, float32 would lose the distances.
        centre = (low + high).T / 2 if step == _FEWEST_ROWS else 0
        squares = square_distances(run.T - centre, points[others] - centre)
        yield slice(start, start + step), others, squares


def close_pairs(points: Floats, reach: float) -> tuple[Indices, Indices]:
    """Every two points within reach, both ways round and each with itself, sorted by the first."""
    firsts, seconds = [], []
    for run, others, squares in nearby((points - points.mean(0)).astype(np.float32), reach):
        rows, columns = np.divmod(np.flatnonzero(squares <= reach**2), len(others))
        firsts.append(rows + run.start)
        seconds.append(others[columns])
    return np.concatenate(firsts), np.concatenate(seconds)
