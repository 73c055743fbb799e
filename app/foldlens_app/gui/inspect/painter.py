"""The colours that the 3D view and the network drawing share."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from foldlens.domains.transfer import in_terms_of
from foldlens.export.palette import UNASSIGNED_COLOUR
from foldlens.structure.confidence import BColumn
from foldlens_app.gui.inspect.controllers.contacts import Networks
from foldlens_app.gui.inspect.model import colouring
from foldlens_app.gui.inspect.model.colouring import MEASURES, Colouring, Scheme
from foldlens_app.gui.inspect.model.inspection import Inspection


class Painter(QObject):
    changed = Signal()

    def __init__(self, inspection: Inspection, networks: Networks) -> None:
        super().__init__(inspection)
        self._inspection, self._networks = inspection, networks
        self._wanted = Scheme.DOMAIN
        inspection.draft_changed.connect(self.changed)
        networks.changed.connect(self._follow_network)
        networks.measured.connect(self._follow_network)

    @property
    def scheme(self) -> Scheme:
        """The user's choice, or DOMAIN while this chain has nothing to show for that."""
        return self._wanted if self.offers(self._wanted) else Scheme.DOMAIN

    def use(self, scheme: Scheme) -> None:
        self._wanted = scheme
        self.changed.emit()

    def offers(self, scheme: Scheme) -> bool:
        state = self._inspection
        if state.work is None or state.document is None:
            return scheme is Scheme.DOMAIN
        if scheme in MEASURES:
            return not self._networks.failure
        return {
            Scheme.CONFIDENCE: state.residue_confidence is not None,
            Scheme.PLDDT: state.work.chain.plddt is not None,
            Scheme.B_FACTOR: state.document.structure.b_column is BColumn.B_FACTOR,
            Scheme.DIFFERENCE: state.work.reference is not None,
        }.get(scheme, True)

    def colouring(self) -> Colouring:
        state, scheme = self._inspection, self.scheme
        work, partition = state.work, state.partition
        if work is None or scheme is Scheme.DOMAIN:
            return colouring.by_domain(partition)
        if scheme is Scheme.CONFIDENCE and state.residue_confidence is not None:
            return colouring.by_value(state.residue_confidence, scheme, (0, 1))
        if scheme is Scheme.PLDDT and work.chain.plddt is not None:
            return colouring.by_plddt(work.chain.plddt)
        if scheme is Scheme.B_FACTOR:
            return colouring.by_value(work.chain.b_factors, "B-factor, Å²")
        if scheme is Scheme.SECONDARY:
            return colouring.by_secondary(work.secondary)
        if scheme is Scheme.DIFFERENCE and work.reference is not None:
            differs = in_terms_of(work.reference, partition) != partition.domain_of
            return colouring.by_difference(differs)
        if scheme in self._networks.measures:
            return colouring.by_value(self._networks.measures[scheme], scheme)
        self._networks.measure()
        blank = np.zeros(len(partition), dtype=np.intp)
        return Colouring((UNASSIGNED_COLOUR,), blank, f"Measuring {scheme.lower()}…")

    def _follow_network(self) -> None:
        if self._wanted in MEASURES:
            self.changed.emit()
