"""The shown chain's contact network, its drawing and its measures, worked out in the background."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.network.contacts import Contact, Network, contact_network
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.inspect.geometry import network_layout
from foldlens_app.gui.inspect.model.colouring import Scheme
from foldlens_app.gui.inspect.model.inspection import Contacts, Inspection


class Networks(QObject):
    changed = Signal()
    drawn = Signal()
    measured = Signal()

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._inspection = inspection
        self.network: Network | None = None
        self.points: Floats | None = None
        self.measures: dict[Scheme, Floats] = {}
        self.failure = ""
        self.building, self.drawing, self.measuring = Job(self), Job(self), Job(self)
        self.building.failed.connect(self._give_up)
        self.drawing.failed.connect(inspection.warned)
        self.measuring.failed.connect(inspection.warned)
        inspection.chain_changed.connect(self._build)

    def define(self, contacts: Contacts) -> None:
        self._inspection.contacts = contacts
        self._build()

    def draw(self) -> None:
        work, network = self._inspection.work, self.network
        if work and network and self.points is None and not self.drawing.busy:
            self.drawing.start(
                lambda report: network_layout(network, work.chain, report), self._take_points
            )

    def measure(self) -> None:
        """Shortest paths are dear, so they wait until a view asks for them."""
        network = self.network
        if network is None or self.measures or self.measuring.busy:
            return

        def find(report: Reporter) -> dict[Scheme, Floats]:
            from foldlens.network.measures import centralities  # numba is slow to import

            found = centralities(network, report)
            return {
                Scheme.DEGREE: found.degree.astype(float),
                Scheme.BETWEENNESS: found.betweenness,
                Scheme.CLOSENESS: found.closeness,
            }

        self.measuring.start(find, self._take_measures)

    def _build(self) -> None:
        work, contacts = self._inspection.work, self._inspection.contacts
        self.network, self.points, self.measures, self.failure = None, None, {}, ""
        for job in (self.building, self.drawing, self.measuring):
            job.cancel()
        if work is not None:
            contact = Contact.HEAVY_ATOM if contacts.heavy_atoms else Contact.C_ALPHA
            self.building.start(
                lambda report: contact_network(work.chain, contact, contacts.cutoff), self._take
            )
        self.changed.emit()

    def _take(self, network: Network) -> None:
        self.network = network
        self.changed.emit()

    def _take_points(self, points: Floats) -> None:
        self.points = points
        self.drawn.emit()

    def _take_measures(self, found: dict[Scheme, Floats]) -> None:
        self.measures = found
        self.measured.emit()

    def _give_up(self, sentence: str) -> None:
        self.failure = sentence
        self.changed.emit()


def crosses_domains(edges: Indices, partition: Partition) -> Mask:
    """Which contacts join two different domains."""
    first, second = partition.domain_of[edges].T
    return np.asarray((first != second) & (first != UNASSIGNED) & (second != UNASSIGNED))
