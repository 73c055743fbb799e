"""Recognising C-alpha traces that no protein could have."""

import gemmi
import numpy as np

from foldlens.base.arrays import Floats, Indices, square_distances
from foldlens.structure.chain import BONDED_CA_DISTANCE

_USUAL_STEP = (3.0, 4.4)  # Å. Unrefined cryo-EM models come as low as 3.15.
_LEAP = 20.0  # Å: shorter than any simulation box
# Renumbering hides missing loops, so a leap proves nothing until no missing loop could span it.
_IMPOSSIBLE_LEAP = 100.0
_MOST_LEAPS_COMPARED = 500
_MOST_STRAYS = 3
WRAPPED = "it is broken across a periodic box; make the molecule whole first"
OVERLAID = "it lies on top of itself, as when two copies of a protein are overlaid in one chain"
_SAME_PLACE, _MOST_OVERLAID = 2.5, 0.25  # Å between C-alphas, and the share of a chain that may be
_SAMPLED = 50
_FRAGMENT = 20  # residues: too few for a domain, and so not worth an alarm


def find_problem(ca: Floats, numbers: Indices, cell: tuple[float, ...] | None) -> str | None:
    """Why this trace is impossible, as a clause, or None if it is not."""
    if len(ca) < _FRAGMENT:
        return None
    steps = np.diff(ca, axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
    if _is_overlaid(ca, lengths):
        return OVERLAID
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
        return WRAPPED
    if (longest := lengths[leaping].max()) > _IMPOSSIBLE_LEAP:
        return f"two successive residues lie {longest:.0f} Å apart"
    return None


def _is_overlaid(ca: Floats, lengths: Floats) -> bool:
    """Whether much of the trace lies on top of a part of it that is beyond a break."""
    piece = np.append(0, np.cumsum(lengths > BONDED_CA_DISTANCE))
    if not piece[-1] or np.median(lengths) < _SAME_PLACE:
        return False
    sample, centred = slice(None, None, 1 + len(ca) // _SAMPLED), ca - ca.mean(axis=0)
    near = square_distances(centred[sample], centred) < _SAME_PLACE**2
    return bool((near & (piece[sample, None] != piece)).any(axis=1).mean() > _MOST_OVERLAID)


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
