"""The network in numbers: between domains, and for each residue."""

import numpy as np
from PySide6.QtGui import QShowEvent

from foldlens.base.arrays import Indices
from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.inspect.controllers.contacts import ContactFinding
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.colouring import MEASURES
from foldlens_app.gui.inspect.model.inspection import Inspection

_MEASURES = (
    ("Deg.", "{:.0f}", "Degree: the number of contacts"),
    ("Betw.", "{:.3f}", "Betweenness: the share of shortest paths that pass through it"),
    ("Close.", "{:.3f}", "Closeness: one over the mean number of steps to the others"),
)
_STRENGTH = "Interaction strength: contacts between the two, per 100 inside them"


class ResidueTable(Table):
    def __init__(self, inspection: Inspection, finding: ContactFinding) -> None:
        super().__init__("Residues")
        self._state, self._finding = inspection, finding
        self.chosen.connect(lambda site: inspection.pick(site) if self.hasFocus() else None)
        inspection.contacts_changed.connect(self._fill)
        inspection.selection_changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        document, found = self._state.document, self._state.contacts.measures
        if self.isVisible():
            self._finding.measure()
        if not (document and found and self.isVisible()):
            self.fill()
            return
        sites = range(len(document.ca))
        self.fill(
            Column("Residue", sites, lambda site: wording.site_name(document, site), stretch=True),
            *(
                Column(title, found[measure].tolist(), form.format, tip)
                for measure, (title, form, tip) in zip(MEASURES, _MEASURES, strict=True)
            ),
        )

    def _follow_selection(self) -> None:
        if len(self._state.selection) == 1 and self.model().rowCount():
            self.choose(int(self._state.selection[0]))
        else:
            self.clearSelection()


class InterfaceTable(Table):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Interfaces")
        self._state = inspection
        self.setToolTip("Click a pair to select the residues of its interface")
        self._pairs: Indices = np.empty((0, 2), dtype=np.intp)
        self.chosen.connect(self._select_interface)
        inspection.contacts_changed.connect(self._fill)
        inspection.domains_changed.connect(self._fill)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        network, domains = self._state.contacts.network, self._state.domain_map
        if network is None or not self.isVisible():
            self.fill()
            return
        ends = np.sort(domains.domain_of[network.edges[domains.crossings(network.edges)]], axis=1)
        self._pairs, counts = np.unique(ends, axis=0, return_counts=True)
        names = [" – ".join(map(domains.name, pair)) for pair in self._pairs.tolist()]
        strengths = network.interaction_strengths(domains.domain_of)[tuple(self._pairs.T)]
        self.fill(
            Column("Domains", names, tip="Pairs that touch", stretch=True),
            Column("Contacts", counts.tolist(), tip="The number of contacts between the two"),
            Column("Strength", strengths.tolist(), "{:.1f}".format, _STRENGTH),
        )

    def _select_interface(self, item: int) -> None:
        if network := self._state.contacts.network:
            ends = np.sort(self._state.domain_map.domain_of[network.edges], axis=1)
            self._state.select(network.edges[(ends == self._pairs[item]).all(axis=1)].ravel())
