"""Undoing a sort by insertion code.

PyMOL saves residues in the order of their labels. That scrambles IMGT's 112B, 112A, 112, and a
propeptide that is numbered 1P, 2P… before the mature chain's 1, 2….
"""

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.structure.chain import bonded_to_next


def bonded_order(ca: Floats, numbers: Indices, coded: Mask, new_chain: Mask) -> Indices:
    """The rows, reordered only where that mends breaks among residues with insertion codes.

    `new_chain` says, for each row but the first, whether it starts another chain.
    """
    order, broken = np.arange(len(ca)), np.pad(~bonded_to_next(ca) & ~new_chain, 1)
    number = np.append(0, np.cumsum((np.diff(numbers) != 0) | new_chain))
    involved = np.isin(number, number[coded])
    edges = np.flatnonzero((involved[1:] != involved[:-1]) | new_chain) + 1
    for rows in np.split(order.copy(), edges):
        start, stop = rows[0], rows[-1] + 1
        if not involved[start] or not broken[start : stop + 1].any():
            continue
        for group in np.split(rows, np.flatnonzero(np.diff(number[rows])) + 1):
            _try(order, group, group[::-1], ca)
        for last in (coded[rows], ~coded[rows]):
            _try(order, rows, rows[np.argsort(last, kind="stable")], ca)
    return order


def _try(order: Indices, places: Indices, other: Indices, ca: Floats) -> None:
    """Put these rows in those places, if more of them are then bonded."""
    around, before = slice(max(places[0] - 1, 0), places[-1] + 2), order[places]
    bonds = bonded_to_next(ca[order[around]]).sum()
    order[places] = other
    if bonded_to_next(ca[order[around]]).sum() <= bonds:
        order[places] = before
