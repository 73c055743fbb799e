"""Telling pLDDT from crystallographic B, which share a column and run opposite ways."""

import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.structure.chain import Chain
from foldlens.structure.records import Source

PREDICTORS = re.compile(
    r"alphafold|colabfold|esmfold|openfold|omegafold|rosettafold|boltz\b|chai-1|plddt",
    re.IGNORECASE,
)
_PREDICTORS_FILE_NAME = re.compile(r"^AF-|relaxed_(rank|model)_|^ranked_\d")
NOT_PLDDT = "THE B COLUMN IS NOT PLDDT"
"""What an exported file says near its top once its B column has been rewritten."""

_NEIGHBOURHOOD = 12.0  # Å
_MOST_SAMPLED = 400


class BColumn(StrEnum):
    """What a file's B column is taken for."""

    B_FACTOR = "B-factor"
    PLDDT = "pLDDT"
    NOTHING = "nothing"


def is_experimental(method: str) -> bool:
    """Whether a header's method, in capitals, is a measurement and not a model."""
    return bool(method) and not re.search("THEORETICAL|PREDICT", method)


def guess_b_column(source: Source, chains: Sequence[Chain], name: str, has_pae: bool) -> BColumn:
    """Go by the header and the file's name, and failing those by the values themselves."""
    values = np.concatenate([chain.b_factors for chain in chains])
    if values.min() == values.max():
        return BColumn.NOTHING
    if source.experimental or values.min() < 0 or values.max() > 100:
        return BColumn.B_FACTOR
    if NOT_PLDDT.encode() in source.text:
        return BColumn.B_FACTOR
    longest = max(chains, key=len)
    typical = float(np.median(on_plddt_scale(values)))
    if source.predicted or has_pae or _PREDICTORS_FILE_NAME.search(name):
        # Other programs convert pLDDT to B and leave the header as it was.
        converted = typical < 45 and _rise_with_burial(longest) < -0.3
        return BColumn.B_FACTOR if converted else BColumn.PLDDT
    in_crystal = source.cell is not None and min(source.cell[:3]) > 1
    if in_crystal or on_plddt_scale(values).max() < 70:
        return BColumn.B_FACTOR
    # Buried residues are predicted best, but move least. A short chain needs a clearer trend.
    needed = max(0.2, 3 / np.sqrt(len(longest)))
    return BColumn.PLDDT if _rise_with_burial(longest) > needed else BColumn.B_FACTOR


def on_plddt_scale(values: Floats) -> Floats:
    """From 0 to 100, whether the predictor wrote that or fractions of 1."""
    return np.clip(values * 100 if values.max() <= 1 else values, 0, 100)


def _rise_with_burial(chain: Chain) -> float:
    """The correlation of the B column with the number of neighbours."""
    stride = 1 + len(chain) // _MOST_SAMPLED
    ca = chain.ca - chain.ca.mean(axis=0)
    squares = (ca**2).sum(axis=1)
    distances = squares[::stride, None] + squares - 2 * ca[::stride] @ ca.T
    burial, values = (distances < _NEIGHBOURHOOD**2).sum(axis=1), chain.b_factors[::stride]
    if np.ptp(burial) == 0 or np.ptp(values) == 0:
        return 0.0
    return float(np.corrcoef(burial, values)[0, 1])
