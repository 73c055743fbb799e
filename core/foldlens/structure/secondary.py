"""Helices and strands from C-alphas alone, so that traces and full models get the same answer."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from foldlens.base.arrays import Floats, Mask
from foldlens.structure.chain import Chain

HELIX, STRAND, COIL = "H", "E", "C"
NAMES = {HELIX: "helix", STRAND: "strand", COIL: "loop"}

# Å, between C-alphas that many rows apart in one turn of an α-helix
_HELIX_SPANS = {2: (5.0, 6.1), 3: (4.6, 6.1), 4: (5.2, 7.0)}
_EXTENDED_SPAN = 5.9  # Å between a strand residue's two neighbours, at least
_PAIRED = 5.5  # Å between residues that face each other across a sheet, at most
_NEXT_PAIRED = 6.0  # Å, for the pairs on either side of those


def secondary_structure(chain: Chain) -> NDArray[np.str_]:
    """HELIX, STRAND or COIL for each row."""
    kinds = np.full(len(chain), COIL)
    kinds[_strands(chain)] = STRAND
    kinds[_helices(chain)] = HELIX
    lone = (kinds != np.append(kinds[1:], COIL)) & (kinds != np.append(COIL, kinds[:-1]))
    kinds[lone] = COIL
    return kinds


def _spans(chain: Chain, step: int) -> Floats:
    """From each row to the one `step` on, or NaN across a break or the end."""
    spans = np.full(len(chain), np.nan)
    piece = np.append(0, np.cumsum(~chain.bonded))
    lengths = np.linalg.norm(chain.ca[step:] - chain.ca[:-step], axis=1)
    spans[:-step] = np.where(piece[step:] == piece[:-step], lengths, np.nan)
    return spans


def _helices(chain: Chain) -> Mask:
    """As in DSSP, a helix takes two turns that start at successive rows."""
    turn = np.ones(len(chain), dtype=bool)
    for step, (least, most) in _HELIX_SPANS.items():
        spans = _spans(chain, step)
        turn &= (spans >= least) & (spans <= most)
    starts = np.flatnonzero(turn[:-1] & turn[1:])
    helix = np.zeros(len(chain), dtype=bool)
    helix[starts[:, None] + np.arange(1, 5)] = True
    return helix


def _strands(chain: Chain) -> Mask:
    """Extended residues that lie beside others, with their neighbours side by side too."""
    rows = np.flatnonzero(_spans(chain, 2) >= _EXTENDED_SPAN) + 1
    first, second = rows[KDTree(chain.ca[rows]).query_pairs(_PAIRED, output_type="ndarray")].T
    apart = second - first > 2
    first, second = first[apart], second[apart]
    strand = np.zeros(len(chain), dtype=bool)
    for direction in (1, -1):
        ladder = np.ones(len(first), dtype=bool)
        for side in (1, -1):
            across = chain.ca[first + side] - chain.ca[second + side * direction]
            ladder &= np.linalg.norm(across, axis=1) <= _NEXT_PAIRED
        strand[first[ladder]] = strand[second[ladder]] = True
    # The test above needs both neighbours, so it misses a strand's last residue at either end.
    beside = np.append(strand[1:], False) | np.append(False, strand[:-1])
    for paired in (first, second):
        strand[paired] |= beside[paired]
    strand[1:-1] |= strand[:-2] & strand[2:]  # a bulge
    return strand
