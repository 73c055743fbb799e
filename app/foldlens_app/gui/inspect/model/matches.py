"""The chosen domain's hits, and the one hit or second structure that is on show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from foldlens.analysis.comparison import Comparison
from foldlens.analysis.hit_coordinates import HitCoordinates
from foldlens.analysis.pairing import ChainDomain
from foldlens.base.arrays import Floats, Indices
from foldlens.export.palette import UNASSIGNED_COLOUR, domain_colours
from foldlens.search.rigid import moved
from foldlens.search.superposition import Superposition
from foldlens.structure.chain import Chain
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.colouring import ColourBy
from foldlens_app.gui.inspect.model.hits import Hit, HitSource
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.overlay import NO_PARTNER, Match, Overlay

_AXIS_REACH = 25.0  # Å on each side of the hinge


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known so far of the chosen hit."""

    hit: Hit
    domain: Chain
    sites: Indices
    """The domain's."""
    pairs: Indices | None = None
    """By the library's own alignment."""
    sequence: str = ""
    found: HitCoordinates | None = None
    fit: Superposition | None = None
    problem: str = ""
    """Why there are no coordinates."""
    superposed: bool = False

    @property
    def alignment(self) -> tuple[Indices, str] | None:
        """The pairs on show, and the hit's sequence."""
        if self.superposed and self.found and self.fit:
            return self.fit.pairs, self.found.domain.sequence
        return None if self.pairs is None else (self.pairs, self.sequence)


class Matches(QObject):
    hits_changed = Signal()
    changed = Signal()
    """`evidence` or `comparison`."""

    def __init__(self, state: Inspection) -> None:
        super().__init__(state)
        self._state = state
        self.hits: Sequence[Hit] = ()
        self.source: HitSource | None = None
        self.has_more = False
        self.evidence: Evidence | None = None
        self.comparison: Comparison | None = None
        self.target_name = ""
        self._spotlit = False

    def list_hits(self, hits: Sequence[Hit], source: HitSource | None, has_more: bool) -> None:
        self.hits, self.source, self.has_more = hits, source, has_more
        self.hits_changed.emit()

    def show_evidence(self, evidence: Evidence) -> None:
        self.evidence, self.comparison = evidence, None
        match = overlay = None
        if evidence.alignment is not None:
            pairs, sequence = evidence.alignment
            partners = np.full(len(sequence), NO_PARTNER)
            partners[pairs[:, 1]] = evidence.sites[pairs[:, 0]]
            match = Match(evidence.hit.name, sequence, partners)
            if evidence.superposed and evidence.found and evidence.fit:
                chains = [evidence.found.domain]
                overlay = self._overlay(match.name, chains, evidence.fit.motion, partners)
        if overlay is not None:
            self._show(overlay.match, overlay, evidence.sites, ColourBy.DEVIATION)
        else:
            self._show(match, None, match.sites if match else None)
        self.changed.emit()

    def show_comparison(self, comparison: Comparison, name: str) -> None:
        self.evidence, self.comparison, self.target_name = None, comparison, name
        chains = list(dict.fromkeys(each.target for each in comparison.chains))
        partners = {chain: np.full(len(chain), NO_PARTNER) for chain in chains}
        for each in comparison.chains:
            partners[each.target][each.rows[:, 1]] = self._start(each.query) + each.rows[:, 0]
        joined = np.concatenate(list(partners.values()))
        hues = {chain: np.full(len(chain), UNASSIGNED_COLOUR) for chain in chains}
        axes = []
        for pair in comparison.pairs:
            hues[pair.target.chain][pair.target.rows] = self.colour_of(pair.query)
            if (movement := comparison.movement(pair)).has_axis:
                middle, reach = movement.hinge.point, _AXIS_REACH * movement.hinge.direction
                axes.append((middle - reach, middle + reach, self.colour_of(pair.query)))
        colours = tuple(np.concatenate(list(hues.values())).tolist())
        overlay = self._overlay(name, chains, comparison.motion, joined, colours)
        lit = np.concatenate([self._start(x) + np.arange(len(x)) for x in comparison.queries])
        is_part = len(comparison.queries) < len(comparison.query.chains)
        self._show(overlay.match, replace(overlay, axes=tuple(axes)), lit if is_part else None)
        self.changed.emit()

    def clear(self) -> None:
        if self.evidence or self.comparison:
            self.evidence = self.comparison = None
            self._show(None, None, None)
            self.changed.emit()

    def colour_of(self, domain: ChainDomain) -> str:
        """As on the screen; or as it would be, if the comparison splits the chain another way."""
        state = self._state
        assert state.document is not None
        work = state.document.works[domain.chain.key]
        if work.partition == domain.partition:
            return state.domain_map.palettes[work][domain.number]
        own = domain_colours([work.chain], [domain.partition], state.appearance.palette)
        return own[0][domain.number]

    def _start(self, chain: Chain) -> int:
        assert self._state.document is not None
        return self._state.document.works[chain.key].sites.start

    def _overlay(
        self,
        name: str,
        chains: Sequence[Chain],
        motion: Floats,
        partners: Indices,
        colours: tuple[str, ...] = (),
    ) -> Overlay:
        assert self._state.document is not None
        ca = moved(np.concatenate([each.ca for each in chains]), motion)
        chain = Chain.from_trace(ca, "".join(each.sequence for each in chains))
        residues = tuple(
            f"{each.key} " * (len(chains) > 1) + wording.residue_name(each, row)
            for each in chains
            for row in range(len(each))
        )
        distances = np.linalg.norm(self._state.document.ca[partners] - ca, axis=1)
        deviations = np.where(partners == NO_PARTNER, np.nan, distances)
        return Overlay(Match(name, chain.sequence, partners, residues, deviations, colours), chain)

    def _show(
        self, match: Match | None, overlay: Overlay | None, lit: Indices | None, colouring: str = ""
    ) -> None:
        """A focus that the user chose is left alone, unless the match needs its own."""
        if match is not None and self._state.match is None:
            self._state.leave_interface()
        self._state.show_match(match, overlay, colouring)
        if lit is not None or self._spotlit:
            self._state.spotlight(lit)
        self._spotlit = lit is not None
