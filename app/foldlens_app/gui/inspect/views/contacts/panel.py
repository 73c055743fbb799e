"""The contact views, and the definition of a contact that they share."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFrame, QTabWidget, QWidget

from foldlens.network.contacts import MAX_CUTOFF
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import PlainLabel, column, plain_tooltip, row
from foldlens_app.gui.inspect.controllers.contacts import ContactFinding
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images
from foldlens_app.gui.inspect.views.contacts.contact_map import ContactMap
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.contacts.measure_tables import InterfaceTable, ResidueTable
from foldlens_app.gui.inspect.views.contacts.network_view import NetworkView
from foldlens_app.gui.inspect.views.legend import Legend

_LEAST_CUTOFF = 3.0


class ContactPanel(QFrame):
    def __init__(self, inspection: Inspection, finding: ContactFinding) -> None:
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
        self.interfaces, self.residues = (
            InterfaceTable(inspection),
            ResidueTable(inspection, finding),
        )
        self.tabs = QTabWidget(usesScrollButtons=False, documentMode=True)
        self.tabs.addTab(maps, "Map")
        self.tabs.addTab(self.drawing, "Network")
        self.tabs.addTab(self.interfaces, "Interfaces")
        self.tabs.addTab(self.residues, "Residues")
        self.summary = PlainLabel(role="muted", squeeze=True)
        self.atoms = QComboBox()
        self.atoms.setToolTip("Which atoms must be near for two residues to be in contact")
        self.atoms.addItems(["Cα atoms", "Heavy atoms"])
        self.cutoff = QDoubleSpinBox(suffix=" Å", decimals=1, singleStep=0.5)
        self.cutoff.setKeyboardTracking(False)
        self.cutoff.setRange(_LEAST_CUTOFF, MAX_CUTOFF)
        self.cutoff.setValue(inspection.contacts.cutoff)
        self.cutoff.setToolTip("This changes the views and GraphML, not the domains or classes")
        self.atoms.currentIndexChanged.connect(self._define)
        self.cutoff.valueChanged.connect(self._define)
        self.cutoff.editingFinished.connect(self.cutoff.clearFocus)
        definition = row(self.atoms, self.cutoff, self.summary)
        definition.setStretch(2, 1)
        self.setLayout(column(self.tabs, definition, margin=5, spacing=3))
        inspection.structure_changed.connect(self._offer_kinds)
        inspection.contacts_changed.connect(self._summarise)
        theme.changed.connect(self._show_kind)

    def _define(self) -> None:
        self._finding.define(self.atoms.currentIndex() == 1, self.cutoff.value())

    def _show_kind(self) -> None:
        kind = MapKind(self.kinds.currentText() or MapKind.CONTACTS)
        self.map.show_kind(kind)
        self._key.explain(map_images.key(kind, theme.colours().text))

    def _offer_kinds(self) -> None:
        document, before = self._state.document, self.kinds.currentText()
        has_pae = document is not None and document.structure.pae is not None
        self.kinds.clear()
        self.kinds.addItems([kind for kind in MapKind if has_pae or kind is not MapKind.PAE])
        self.kinds.setCurrentText(before)

    def _summarise(self) -> None:
        network, failure = self._state.contacts.network, self._state.contacts.failure
        self.summary.setText(f"{len(network.edges):,} links" if network else failure)
        self.summary.setToolTip(
            plain_tooltip(
                f"{network.size:,} nodes, density {network.density:.1%}" if network else failure
            )
        )
