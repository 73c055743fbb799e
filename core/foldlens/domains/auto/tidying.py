"""What no domain may be, whatever the networks say: a piece far from the rest, or a lone helix."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.auto.pairs import close_pairs

FARTHEST_SEGMENT = 12.0  # Å from the rest of its domain
SMALLEST_PIECE = 25  # residues that can stand as a domain once they are parted from one
_FOLD_REACH, _FOLD_SEPARATION = 9.0, 8  # Å and residues: no two in one helix or strand are so
_LEAST_FOLDING = 0.12  # such pairs for each residue


def touching_parts(rows: Indices, ca: Floats) -> list[Indices]:
    """The sets of segments that lie within reach of each other, the largest first."""
    segment = np.cumsum(np.diff(rows, prepend=rows[0]) > 1)
    if not segment[-1]:
        return [rows]
    first, second = close_pairs(ca[rows], FARTHEST_SEGMENT)
    linked = np.zeros((segment[-1] + 1,) * 2, bool)
    linked[segment[first], segment[second]] = True
    for _ in range(len(linked).bit_length()):
        linked = linked @ linked
    part_of = linked.argmax(axis=1)[segment]
    return sorted((rows[part_of == part] for part in np.unique(part_of)), key=len, reverse=True)


def is_folded(rows: Indices, ca: Floats) -> bool:
    """Whether the chain comes back on itself here, as a lone helix or a tail does not."""
    first, second = close_pairs(ca[rows], _FOLD_REACH)
    return bool(
        np.sum(rows[second] - rows[first] >= _FOLD_SEPARATION) >= _LEAST_FOLDING * len(rows)
    )


def can_stand_alone(rows: Indices, ca: Floats) -> bool:
    return len(rows) >= SMALLEST_PIECE and is_folded(rows, ca)


def regular_share(ca: Floats) -> float:
    """The share of a trace that keeps to a helix or a strand for six residues."""
    spans = np.linalg.norm(ca[3:] - ca[:-3], axis=1)
    kinds = np.array([(spans > 4.5) & (spans < 6.3), spans > 9])
    return float(np.sum(kinds[:, 2:] & kinds[:, 1:-1] & kinds[:, :-2]) / max(len(spans) - 2, 1))
