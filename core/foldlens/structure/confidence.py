"""Telling pLDDT from crystallographic B, which share a column and run opposite ways."""

import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from foldlens.base.arrays import Floats, Indices, square_distances
from foldlens.structure.chain import Chain
from foldlens.structure.records import Source

PREDICTORS = re.compile(
    r"alphafold|colabfold|esmfold|openfold|omegafold|rosettafold|boltz\b|chai-1|(?<!NOT )plddt"
    r"|protenix|alphalink|uni-fold|swiss-model",
    re.IGNORECASE,
)
CONFIDENT_PLDDT = 70
"""From here up, AlphaFold's authors expect the backbone to be right."""
NOT_PLDDT = "THE B COLUMN IS NOT PLDDT"
"""What an exported file says near its top once its B column has been rewritten."""

_NEIGHBOURHOOD = 12.0  # Å
_MOST_SAMPLED = 200
_CORE_NEIGHBOURS = 25
# A logistic regression on `Profile.measures`; tests/benchmarks/b_column.py fits it.
_WEIGHTS, _INTERCEPT = (8.2, -1.5, 12.5, -4.4), -6.6
_HINT = 4.0
"""The log-odds that a header, a note or a PAE file is worth: clear values outweigh it."""


class BColumn(StrEnum):
    """What a file's B column is taken for."""

    B_FACTOR = "B-factor"
    PLDDT = "pLDDT"
    NOTHING = "nothing"


def is_experimental(method: str) -> bool:
    """Whether a header's method, in capitals, is a measurement and not a model."""
    return bool(method) and not re.search("THEORETICAL|PREDICT", method)


def guess_b_column(
    source: Source, chains: Sequence[Chain], has_pae: bool, noted_plddt: bool
) -> BColumn:
    """Weigh the values, and what the file says of itself. Its name is no evidence."""
    values = np.concatenate([chain.b_factors for chain in chains])
    if values.min() == values.max():
        return BColumn.NOTHING
    if source.experimental or values.min() < 0 or values.max() > 100:
        return BColumn.B_FACTOR
    predicted = source.predicted or has_pae or noted_plddt
    chain = max(chains, key=lambda each: (np.ptp(each.b_factors) > 0, len(each)))
    profile = Profile(chain.ca, on_plddt_scale(chain.b_factors, values))
    if _is_homology_score(source, chain, profile, predicted):
        return BColumn.NOTHING
    denied = NOT_PLDDT.encode() in source.header
    if values.max() <= 1:  # too small for a B-factor, so pLDDT unless it marks or measures error
        is_mask = bool(np.isin(values, (0, 1)).all())
        runs_backwards = profile.trend < -0.3 and profile.log_odds() + _HINT * predicted < 0
        return BColumn.NOTHING if is_mask or runs_backwards or denied else BColumn.PLDDT
    # Other programs rewrite the column and leave the header, or our own notes, as they were.
    in_crystal = source.cell is not None and min(source.cell[:3]) > 1
    hint = -1 if denied else 1 if predicted else -int(in_crystal)
    if profile.log_odds() + _HINT * hint <= 0:
        return BColumn.B_FACTOR
    # pLDDT is a mean over bins, and stays below 100. ModelAngelo's score is cut off there.
    return BColumn.NOTHING if not predicted and np.mean(values == 100) > 0.1 else BColumn.PLDDT


def on_plddt_scale(values: Floats, column: Floats | None = None) -> Floats:
    """From 0 to 100, whether the predictor wrote that or fractions of 1 in its whole `column`."""
    top = (values if column is None else column).max()
    return np.clip(values * 100 if top <= 1 else values, 0, 100)


class Profile:
    """How a chain's values, from 0 to 100, lie on its fold."""

    def __init__(self, ca: Floats, values: Floats) -> None:
        stride = 1 + len(ca) // _MOST_SAMPLED
        ca = (ca - ca.mean(axis=0)).astype(np.float32)
        near = square_distances(ca[::stride], ca) < _NEIGHBOURHOOD**2
        self.burial = np.bitwise_count(np.packbits(near, axis=1)).sum(axis=1, dtype=np.intp)
        self.values, self.sampled = values, values[::stride]
        self.trend = float(np.mean(_standardised(self.burial) * _standardised(self.sampled)))
        """The correlation with burial: buried residues are predicted best, but move least."""

    def measures(self) -> tuple[float, float, float, float]:
        """pLDDT is high, with a tail of low values, and is low only where nothing is folded."""
        standard = _standardised(self.values)
        skew = np.tanh(np.mean(standard * standard * standard))
        return self.trend, skew, float(np.median(self.values)) / 100, self.burial.mean() / 30

    def log_odds(self) -> float:
        """Of pLDDT against B-factors."""
        return float(np.dot(_WEIGHTS, self.measures())) + _INTERCEPT


def _is_homology_score(source: Source, chain: Chain, profile: Profile, predicted: bool) -> bool:
    """SWISS-MODEL's QMEANDisCo rises with burial as pLDDT does, but is low in a sound core too."""
    named = b"SWISS-MODEL" in source.header
    if named and not re.search(b"AlphaFold|AFDB", source.header):
        return True
    if (predicted and not named) or chain.b_factors.max() > 1 or not _is_by_residue(chain):
        return False
    core = profile.burial >= _CORE_NEIGHBOURS
    return bool(core.mean() >= 0.2 and np.median(profile.sampled[core]) < 80)


def _is_by_residue(chain: Chain) -> bool:
    """Whether a residue's atoms share one value, which they do not in ESMFold's fractions."""
    if (origin := chain.origin) is None:
        return True
    first, last = map(origin.records.b_factors, (origin.run_starts, origin.run_stops - 1))
    return bool(np.mean(first == last) > 0.9)


def _standardised(values: Floats | Indices) -> Floats:
    centred = values - values.mean()
    spread = np.sqrt(centred @ centred / len(values)) if np.ptp(values) else np.inf
    return np.asarray(centred / spread)
