"""The contact views, and the definition of a contact that they share."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFrame, QTabWidget, QWidget

from foldlens.network.contacts import MAX_CUTOFF
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, column, plain_tooltip, row
from foldlens_app.gui.inspect.controllers.contacts import ContactFinding
from foldlens_app.gui.inspect.controllers.interfaces import InterfaceFinding
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images
from foldlens_app.gui.inspect.views.contacts.contact_map import ContactMap
from foldlens_app.gui.inspect.views.contacts.domain_network import DomainNetworkView
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.contacts.network_view import NetworkView
from foldlens_app.gui.inspect.views.contacts.residue_table import ResidueTable
from foldlens_app.gui.inspect.views.legend import Legend

_LEAST_CUTOFF = 3.0
_MOST_READABLE = 700  # residues, in a drawing with a node for each
_LINKS = (
    "A link is an interface, and is wider the more contacts it has. It is dashed where a "
    "prediction is unsure. Dots follow the chain. Click a link to see it in 3D."
)


class ContactPanel(QFrame):
    def __init__(
        self, inspection: Inspection, finding: ContactFinding, interfaces: InterfaceFinding
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._finding = inspection, finding
        self.map, self._key, self.kinds = ContactMap(inspection), Legend(), QComboBox()
        self.kinds.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.kinds.setToolTip("PAE is offered for a prediction that has its PAE file beside it")
        self.kinds.currentIndexChanged.connect(self._show_kind)
        maps = QWidget()
        maps.setLayout(column(self.map, row(self.kinds, self._key), spacing=2))
        self.drawing = NetworkView(inspection, finding)
        self.domain_drawing = DomainNetworkView(inspection, interfaces)
        self.nodes, self._links = (
            QComboBox(),
            PlainLabel("Links are interfaces", "muted", squeeze=True),
        )
        self.nodes.setAccessibleName("Nodes")
        self.nodes.addItems(["One node a residue", "One node a domain"])
        self.nodes.currentIndexChanged.connect(self._arrange)
        self._links.setToolTip(_LINKS)
        self.networks = QWidget()
        choice = row(self.nodes, self._links, STRETCH)
        choice.setStretch(1, 100)
        self.networks.setLayout(
            both := column(self.drawing, self.domain_drawing, choice, spacing=2)
        )
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        self.residues = ResidueTable(inspection, finding)
        self.tabs = QTabWidget(usesScrollButtons=False, documentMode=True)
        self.tabs.addTab(maps, "Map")
        self.tabs.addTab(self.networks, "Network")
        self.tabs.addTab(self.residues, "Residues")
        self.summary = PlainLabel(role="muted", squeeze=True)
        self.atoms = QComboBox()
        self.atoms.setToolTip("Which atoms must be near for two residues to be in contact")
        self.atoms.addItems(["Cα atoms", "Heavy atoms"])
        self.cutoff = QDoubleSpinBox(suffix=" Å", decimals=1, singleStep=0.5)
        self.cutoff.setKeyboardTracking(False)
        self.cutoff.setRange(_LEAST_CUTOFF, MAX_CUTOFF)
        self.cutoff.setValue(inspection.contacts.cutoff)
        self.cutoff.setToolTip("This changes these views and GraphML, not domains or interfaces")
        self.atoms.currentIndexChanged.connect(self._define)
        self.cutoff.valueChanged.connect(self._define)
        self.cutoff.editingFinished.connect(self.cutoff.clearFocus)
        definition = row(self.atoms, self.cutoff, self.summary)
        definition.setStretch(2, 1)
        self._definition = QWidget()
        self._definition.setLayout(definition)
        self.setLayout(column(self.tabs, self._definition, margin=5, spacing=3))
        self.tabs.currentChanged.connect(self._arrange)
        self._arrange()
        inspection.structure_changed.connect(self._offer_kinds)
        inspection.contacts_changed.connect(self._summarise)
        theme.changed.connect(self._show_kind)

    def _define(self) -> None:
        self._finding.define(self.atoms.currentIndex() == 1, self.cutoff.value())

    def _arrange(self) -> None:
        by_domain = self.nodes.currentIndex() == 1
        self.drawing.setHidden(by_domain)
        self.domain_drawing.setVisible(by_domain)
        self._links.setVisible(by_domain)
        on_map = self.kinds.currentText() == MapKind.CONTACTS
        self._definition.setVisible((on_map, not by_domain, True)[self.tabs.currentIndex()])

    def _show_kind(self) -> None:
        kind = MapKind(self.kinds.currentText() or MapKind.CONTACTS)
        self.map.show_kind(kind)
        self._arrange()
        self._key.explain(map_images.key(kind, theme.colours().text))

    def _offer_kinds(self) -> None:
        document, before = self._state.document, self.kinds.currentText()
        has_pae = document is not None and document.structure.pae is not None
        self.kinds.clear()
        self.kinds.addItems([kind for kind in MapKind if has_pae or kind is not MapKind.PAE])
        self.kinds.setCurrentText(before)
        if document is not None:
            large = len(document.works) > 1 or len(document.ca) > _MOST_READABLE
            self.nodes.setCurrentIndex(int(large))

    def _summarise(self) -> None:
        network, failure = self._state.contacts.network, self._state.contacts.failure
        self.summary.setText(f"{len(network.edges):,} links" if network else failure)
        self.summary.setToolTip(
            plain_tooltip(
                f"{network.size:,} nodes, density {network.density:.1%}" if network else failure
            )
        )
