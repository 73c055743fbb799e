"""What counts as new: a well-folded, confidently predicted domain that matches no known fold."""

import numpy as np

from foldlens.analysis.chain import Domain
from foldlens.base.arrays import Floats, Mask, square_distances
from foldlens.classify.schemes import scheme_named
from foldlens.structure.confidence import CONFIDENT_PLDDT

MIN_RESIDUES = 40
MIN_PACKING = 4.0
"""Nine in ten CATH domains have more. A lone helix has less, as have most hairpins of two."""
KNOWN_SCORE = 0.5
"""A hit this good is nearly always of the same superfamily, whatever the call."""

_REACH = 10  # Å
_LOCAL = 6  # residues along the chain, which a helix alone brings within reach


def packing(ca: Floats) -> float:
    """How many residues from elsewhere in the chain lie near each one, on average."""
    centred = (ca - ca.mean(axis=0)).astype(np.float32)
    near = np.triu(square_distances(centred, centred) < _REACH**2, _LOCAL + 1)
    return round(2 * np.count_nonzero(near) / len(ca), 2)


def has_fold(domain: Domain) -> bool:
    """Whether its call says more than which secondary structures it has."""
    lead = domain.lead
    scheme = lead and scheme_named(lead.scheme)
    return bool(lead and lead.call and scheme and scheme.reaches_fold(lead.call.code))


def is_well_folded(residues: Floats, packings: Floats, plddts: Floats) -> Mask:
    """An experimental structure's pLDDT is NaN, and no bar."""
    return (residues >= MIN_RESIDUES) & (packings >= MIN_PACKING) & ~(plddts < CONFIDENT_PLDDT)
