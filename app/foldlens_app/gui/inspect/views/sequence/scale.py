"""Where residues lie along the sequence track, with room left for those that are missing."""

import math

import numpy as np
from numpy.typing import ArrayLike

from foldlens.base.arrays import Floats
from foldlens.structure.gaps import Gap

_WIDEST_GAP = 40  # slots: a fusion's numbering can jump by a thousand
_WIDEST_RESIDUE = 22  # pixels


class TrackScale:
    """A *slot* is a place for one residue. Slots from `start` to `start + span` fill `width`."""

    def __init__(self, length: int, gaps: list[Gap]) -> None:
        self.gaps = gaps
        self._room = np.zeros(length + 1, dtype=np.intp)
        """The empty slots before each row, and after the last."""
        for gap in gaps:
            self._room[gap.after + 1] = min(gap.missing, _WIDEST_GAP)
        self.slots = np.arange(length) + np.cumsum(self._room[:-1])
        self.total = length + int(self._room.sum())
        self.start, self.span = 0.0, float(self.total)
        self.left, self.width = 0.0, 1.0

    @property
    def step(self) -> float:
        """Pixels for each residue."""
        return self.width / self.span

    def edges(self, rows: ArrayLike) -> Floats:
        """The left edge of each row."""
        return np.asarray(self.left + (self.slots[np.asarray(rows)] - self.start) * self.step)

    def extent(self, first: int, last: int) -> tuple[float, float]:
        """The left edge of one row and the right edge of another."""
        step = self.step
        origin = self.left - self.start * step
        return origin + self.slots.item(first) * step, origin + (self.slots.item(last) + 1) * step

    def gap_extent(self, gap: Gap) -> tuple[float, float]:
        width = float(self._room[gap.after + 1] * self.step)
        left = self.extent(gap.after, gap.after)[1] if gap.after >= 0 else self.edges(0) - width
        return float(left), float(left + width)

    def boundary_places(self) -> Floats:
        """For each boundary, from before the first row to after the last. Mid-way in a gap."""
        lefts = self.edges(np.arange(len(self.slots)))
        rights = lefts + self.step
        return np.asarray((np.append(lefts, rights[-1]) + np.append(lefts[0], rights)) / 2)

    def visible(self) -> range:
        first, stop = np.searchsorted(self.slots, [self.start - 1, self.start + self.span])
        return range(int(first), int(stop))

    def slot_at(self, x: float) -> float:
        return self.start + (x - self.left) / self.step

    def row_at(self, x: float) -> int:
        """The row at this place, or the last one before it."""
        return max(0, int(np.searchsorted(self.slots, self.slot_at(x), side="right")) - 1)

    def gap_at(self, x: float) -> Gap | None:
        extents = zip(self.gaps, map(self.gap_extent, self.gaps), strict=True)
        return next((gap for gap, (left, right) in extents if left <= x < right), None)

    def zoom(self, factor: float, x: float) -> None:
        """The slot at x stays there."""
        fixed = self.slot_at(x)
        self.span = min(max(self.span / factor, self.width / _WIDEST_RESIDUE), self.total)
        self.scroll_to(fixed - (x - self.left) / self.step)

    def scroll_to(self, start: float) -> None:
        self.start = min(max(start, 0), self.total - self.span)


def round_step(least: float) -> int:
    """The smallest of 1, 2, 5, 10, 20… that is at least this."""
    power = 10 ** math.floor(math.log10(max(least, 1)))
    return next(int(power * each) for each in (1, 2, 5, 10) if power * each >= least)
