"""Recognising C-alpha traces that no protein could have."""

import gemmi
import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.structure.chain import BONDED_CA_DISTANCE

_USUAL_STEP = (3.3, 4.4)  # Å
_LEAP = 20.0  # Å: shorter than any simulation box
# Renumbering hides missing loops, so a leap proves nothing until no missing loop could span it.
_IMPOSSIBLE_LEAP = 100.0
_MOST_LEAPS_COMPARED = 500
_MOST_STRAYS = 3
_WRAPPED = "it is broken across a periodic box; make the molecule whole first"


def find_problem(ca: Floats, numbers: Indices, cell: tuple[float, ...] | None) -> str | None:
    """Why this trace is impossible, as a clause, or None if it is not."""
    steps = np.diff(ca, axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
    coincident = np.count_nonzero(np.diff(np.sort(ca @ [1.0, np.pi, np.e**3])) == 0)
    if coincident > max(2, len(ca) // 50) or coincident == len(steps):
        return f"{coincident + 1} of its C-alphas have coincident coordinates"
    successive = np.diff(numbers) == 1
    usual = np.sort(lengths[successive] if successive.any() else lengths)
    step = usual[(len(usual) - 1) // 2]
    if not _USUAL_STEP[0] <= step <= _USUAL_STEP[1]:
        return f"its successive C-alphas lie {step:.2f} Å apart, not 3.8 Å"
    leaping = successive & (lengths > _LEAP)
    # Deposited models have the odd lone residue in a symmetry mate's place, which does no harm.
    strays = np.flatnonzero(leaping[:-1] & leaping[1:])
    if len(strays) <= _MOST_STRAYS:
        leaping[strays] = leaping[strays + 1] = False
    leaps = steps[leaping][:_MOST_LEAPS_COMPARED]
    if not len(leaps):
        return None
    if _closed_by_cell(leaps, cell) or _leap_back_and_forth(leaps):
        return _WRAPPED
    if (longest := lengths[leaping].max()) > _IMPOSSIBLE_LEAP:
        return f"two successive residues lie {longest:.0f} Å apart"
    return None


def _closed_by_cell(leaps: Floats, cell: tuple[float, ...] | None) -> bool:
    """Whether some leap is an ordinary step plus a lattice translation."""
    if cell is None or min(cell[:3]) < _LEAP or not all(30 < angle < 150 for angle in cell[3:]):
        return False
    box = gemmi.UnitCell(*cell)
    fractions = leaps @ np.array(box.frac.mat.tolist()).T
    remainders = (fractions - np.round(fractions)) @ np.array(box.orth.mat.tolist()).T
    return bool((np.linalg.norm(remainders, axis=1) <= BONDED_CA_DISTANCE).any())


def _leap_back_and_forth(leaps: Floats) -> bool:
    """With no cell to go by: a wrapped chain crosses the box and returns by the same vector."""
    misses = np.linalg.norm(leaps[:, None] + leaps[None], axis=2)
    returned = (misses <= 2 * BONDED_CA_DISTANCE).any(axis=1)
    return bool(returned.mean() > 0.5 and (len(leaps) > 3 or np.abs(leaps).max() > 2 * _LEAP))
