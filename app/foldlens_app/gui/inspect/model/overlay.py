"""A second molecule: aligned with the structure on show and, given coordinates, laid over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.structure.chain import Chain

NO_PARTNER = -1
_SCALES = (5, 10, 20, 40)  # Å


@dataclass(frozen=True, eq=False)
class Match:
    """What the sequence track shows of it."""

    name: str
    sequence: str
    partners: Indices
    """For each of its rows, the site that it is aligned with, or NO_PARTNER."""
    residues: tuple[str, ...] = ()
    """The name of each row, if more is known than its letter."""
    deviations: Floats | None = None
    """Å by row, once it is superposed. NaN for a row with no partner."""
    colours: tuple[str, ...] = ()
    """By row, if it has domains of its own: the colour of the domain that each is paired with."""

    @property
    def sites(self) -> Indices:
        return self.partners.compress(self.partners != NO_PARTNER)

    @cached_property
    def most_deviation(self) -> int:
        """The top of the colour scale, which a domain's swing must not run off."""
        assert self.deviations is not None
        usual = np.nanpercentile(self.deviations, 90)
        return next((each for each in _SCALES if usual <= each), _SCALES[-1])

    def rows_at(self, sites: slice) -> Indices:
        """Its row for each of a run of sites, or NO_PARTNER."""
        rows = np.full(sites.stop - sites.start, NO_PARTNER)
        inside = (sites.start <= self.partners) & (self.partners < sites.stop)
        rows[self.partners[inside] - sites.start] = np.flatnonzero(inside)
        return rows

    def deviations_at(self, sites: slice) -> Floats:
        assert self.deviations is not None
        return np.append(self.deviations, np.nan)[self.rows_at(sites)]

    def residue(self, row: int) -> str:
        return f"{self.name} {(self.residues or self.sequence)[row]}"

    def partner_of(self, site: int) -> str:
        """To follow the name of a residue. Empty if it has no partner."""
        row = int(self.rows_at(slice(site, site + 1))[0])
        if row == NO_PARTNER:
            return ""
        distance = "" if self.deviations is None else f", {self.deviations[row]:.1f} Å"
        return f" ↔ {self.residue(row)}{distance}"


@dataclass(frozen=True, eq=False)
class Overlay:
    """What the 3D view shows of it."""

    match: Match
    chain: Chain
    """Its C-alphas, already moved. Several chains lie end to end."""
    axes: tuple[tuple[Floats, Floats, str], ...] = ()
    """Hinges: the two ends, and a colour."""

    @property
    def name(self) -> str:
        return self.match.name

    @property
    def partners(self) -> Indices:
        return self.match.partners

    @property
    def ca(self) -> Floats:
        return self.chain.ca
