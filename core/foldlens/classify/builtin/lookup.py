"""What the library makes of some residues, before it is put into words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.classify.schemes import SCHEMES
from foldlens.search.matching import Matches


@dataclass(frozen=True, eq=False)
class Odds:
    """The judge's probabilities, as [schemes, DEPTH, entries]."""

    classes: Indices
    probabilities: Floats

    @cached_property
    def superfamily(self) -> list[float]:
        """For each scheme, the probability of its likeliest superfamily."""
        return self._likeliest(0)

    @cached_property
    def fold(self) -> list[float]:
        return self._likeliest(1)

    def leader(self, scheme: int, level: int) -> int:
        """The number of the likeliest class."""
        return int(self.classes[scheme, level, self.probabilities[scheme, level].argmax()])

    def _likeliest(self, above: int) -> list[float]:
        tops = self.probabilities.max(axis=2).tolist()
        return [top[scheme.superfamily - above] for top, scheme in zip(tops, SCHEMES, strict=True)]


@dataclass(frozen=True, eq=False)
class Lookup:
    entries: Indices
    """The shortlist."""
    aligned: Matches
    nearness: float
    """The cosine of the nearest embedding."""
    odds: Odds
    """For a long solenoid, that of its repeats."""
    labelled: Mask
    """[schemes, entries]: whether the scheme itself classified the entry."""
    solenoid: bool = False

    def best_hit(self, scheme: int) -> int:
        """The row of the best-aligned entry that the scheme cut."""
        return int(np.argmax(self.aligned.scores + self.labelled[scheme]))
