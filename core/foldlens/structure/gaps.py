"""The residues that a chain has no coordinates for, within it and at its ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, Mask
from foldlens.structure.chain import CA_STEP, Chain

_UNKNOWN = ord("X")
_STRAINED_STEP = 5.2  # Å. Poor models stretch a bond to 5; skipping one residue spans 5.4 or more.
_OFFSET = 500  # a jump in numbering this long marks a fusion partner, and counts no residues
_FLANK, _MOST_MUTATED = 8, 0.25  # the residues beside a gap that vouch for the listed sequence
_OFF_NUMBERING = 0.75  # the cost, in matched residues, to place a stretch against its numbers


@dataclass(frozen=True)
class Gap:
    after: int
    """A row, or -1 for the chain's start."""
    missing: int
    letters: str = ""
    """Their sequence, where the file gives it."""
    exact: bool = True
    """If not, nothing counts them, and `missing` is the fewest that could span the gap."""

    @property
    def sequence(self) -> str:
        """Their letters, or an X for each."""
        return self.letters or "X" * self.missing


def find_gaps(chain: Chain) -> list[Gap]:
    """In order. The full sequence has the say where it fits, then numbering, then distance."""
    spans = np.linalg.norm(np.diff(chain.ca, axis=0), axis=1)
    skipped = np.maximum(np.diff(chain.numbers) - 1, 0)
    counted = np.where(chain.bonded | (skipped >= _OFFSET), 0, skipped)
    rows = np.flatnonzero(~chain.bonded | (skipped > 0)).tolist()
    listed = _listed_gaps(chain, rows, counted[rows].tolist())

    def inner(row: int) -> Gap:
        letters, broken = listed.get(row), spans[row] > _STRAINED_STEP
        # A sequence that was written from the coordinates closes up even a plain break.
        if letters or (letters == "" and not broken):
            return Gap(row, len(letters), letters)
        if counted[row] or not broken:
            return Gap(row, int(counted[row]))
        return Gap(row, int(np.ceil(spans[row] / CA_STEP)) - 1, exact=False)

    def end(row: int) -> Gap:
        return Gap(row, len(listed.get(row, "")), listed.get(row, ""))

    return [gap for gap in (end(-1), *map(inner, rows), end(len(chain) - 1)) if gap.missing]


def stretch_sequence(chain: Chain, first: int, last: int, gaps: Sequence[Gap]) -> str:
    """The real protein from one row to another, both included: `gaps` are the whole chain's."""
    inside = {gap.after: gap.sequence for gap in gaps if first <= gap.after < last}
    return "".join(chain.sequence[row] + inside.get(row, "") for row in range(first, last + 1))


def _listed_gaps(chain: Chain, cuts: list[int], counted: list[int]) -> dict[int, str]:
    """What the full sequence has after each of these rows and at both ends, where it fits."""
    full, size = chain.full_sequence, len(chain)
    if not full:
        return {}
    if full == chain.sequence:
        return dict.fromkeys([-1, *cuts, size - 1], "")
    own = np.frombuffer(chain.sequence.encode(), np.uint8)
    # A stale list may lack either end of the chain, which then hangs over into the padding.
    padded = np.pad(np.frombuffer(full.encode(), np.uint8), size)
    places = _places(own, padded, [0, *(row + 1 for row in cuts), size], counted)
    fits = _agree(own, padded[places])
    places -= size

    def vouches(rows: slice) -> bool:
        return not len(fits[rows]) or float(fits[rows].mean()) >= 1 - _MOST_MUTATED

    ends = [0, *(places + 1).tolist()]
    starts = [*places.tolist(), len(full)]
    return {
        row - 1: full[ends[row] : starts[row]]
        for row in [0, *(row + 1 for row in cuts), size]
        if vouches(slice(max(0, row - _FLANK), row))
        and vouches(slice(row, row + _FLANK))
        and 0 <= ends[row] <= starts[row] <= len(full)
    }


def _agree(own: NDArray[np.uint8], listed: NDArray[np.uint8]) -> Mask:
    return np.asarray((listed == own) | (listed == _UNKNOWN) | ((own == _UNKNOWN) & (listed > 0)))


def _places(
    own: NDArray[np.uint8], listed: NDArray[np.uint8], edges: list[int], counted: list[int]
) -> Indices:
    """Each row's place in `listed`, moving each stretch between `edges` as a whole.

    A short stretch fits in many places, so unlike an aligner this lets the numbering decide.
    """
    shifts = np.arange(len(listed) - len(own) + 1, dtype=np.int32)
    fit = {letter: _agree(np.array(letter), listed) for letter in set(own.tolist())}
    best, origins = np.zeros(len(shifts)), []
    for (start, stop), gap in zip(pairwise(edges), [0, *counted], strict=True):
        if start:
            highest = np.maximum.accumulate(best)
            anywhere = np.maximum.accumulate(np.where(best == highest, shifts, 0))
            by_number = np.concatenate([np.full(gap, -np.inf), best])[: len(shifts)]
            origins.append(np.where(by_number >= highest - _OFF_NUMBERING, shifts - gap, anywhere))
            best = np.maximum(by_number, highest - _OFF_NUMBERING)
        for row in range(start, stop):
            best += fit[own[row]][row : row + len(shifts)]
    chosen = [int(best.argmax())]
    for origin in reversed(origins):
        chosen.append(int(origin[chosen[-1]]))
    return np.asarray(np.arange(len(own)) + np.repeat(chosen[::-1], np.diff(edges)))
