"""Working out the contact network, its drawing and its measures, in the background."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject

from foldlens.base.arrays import Floats
from foldlens.network.contacts import Contact, complex_network
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.inspect.controllers.network_layout import network_layout
from foldlens_app.gui.inspect.model.colouring import MEASURES, ColourBy
from foldlens_app.gui.inspect.model.inspection import Inspection


class ContactFinding(QObject):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._state = inspection
        self.building, self.drawing, self.measuring = Job(self), Job(self), Job(self)
        self.building.failed.connect(lambda sentence: self._take(failure=sentence))
        self.drawing.failed.connect(inspection.warn)
        self.measuring.failed.connect(inspection.warn)
        inspection.structure_changed.connect(self._build)
        inspection.appearance_changed.connect(self._serve_colouring)

    def define(self, heavy_atoms: bool, cutoff: float) -> None:
        before = self._state.contacts
        unknown = replace(before, network=None, failure="", points=None, measures={})
        self._state.set_contacts(replace(unknown, heavy_atoms=heavy_atoms, cutoff=cutoff))
        self._build()

    def draw(self) -> None:
        document, network = self._state.document, self._state.contacts.network
        if document and network and self._state.contacts.points is None and not self.drawing.busy:
            flat = (document.ca - document.ca.mean(axis=0)) @ document.first_view[:2].T
            self.drawing.start(
                lambda report: network_layout(network, flat, document.starts[1:-1], report),
                lambda points: self._take(points=points),
            )

    def measure(self) -> None:
        """Shortest paths are dear, so they wait until a view asks for them."""
        network = self._state.contacts.network
        if network is None or self._state.contacts.measures or self.measuring.busy:
            return

        def find(report: Reporter) -> dict[str, Floats]:
            from foldlens.network.measures import centralities  # numba is slow to import

            found = centralities(network, report)
            return {
                ColourBy.DEGREE: found.degree.astype(float),
                ColourBy.BETWEENNESS: found.betweenness,
                ColourBy.CLOSENESS: found.closeness,
            }

        self.measuring.start(find, lambda found: self._take(measures=found))

    def _build(self) -> None:
        document, contacts = self._state.document, self._state.contacts
        for job in (self.building, self.drawing, self.measuring):
            job.cancel()
        if document is None:
            return
        contact = Contact.HEAVY_ATOM if contacts.heavy_atoms else Contact.C_ALPHA
        chains = document.structure.chains
        self.building.start(
            lambda report: complex_network(chains, contact, contacts.cutoff),
            lambda network: self._take(network=network),
        )

    def _take(self, **found: Any) -> None:
        self._state.set_contacts(replace(self._state.contacts, **found))
        self._serve_colouring()

    def _serve_colouring(self) -> None:
        if self._state.appearance.colouring in MEASURES:
            self.measure()
