"""The column of contact views, and the definition of a contact that they share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSplitter, QTabBar, QTabWidget

from foldlens.network.contacts import MAX_CUTOFF
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import PlainLabel, card, column, row
from foldlens_app.gui.inspect.controllers.contacts import Networks
from foldlens_app.gui.inspect.model.inspection import Contacts, Inspection
from foldlens_app.gui.inspect.painter import Painter
from foldlens_app.gui.inspect.views.contacts import map_images
from foldlens_app.gui.inspect.views.contacts.contact_map import ContactMap
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.contacts.measure_tables import InterfaceTable, ResidueTable
from foldlens_app.gui.inspect.views.contacts.network_view import NetworkView
from foldlens_app.gui.inspect.views.legend import Legend

_KINDS = list(MapKind)
_LEAST_CUTOFF = 3.0


class ContactPanel(QSplitter):
    def __init__(self, inspection: Inspection, networks: Networks, painter: Painter) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._state, self._networks = inspection, networks
        self.map, self._key = ContactMap(inspection, networks), Legend()
        self.kinds = QTabBar(expanding=False, usesScrollButtons=False)
        for kind in _KINDS:
            self.kinds.addTab(kind)
        self.kinds.setTabToolTip(
            _KINDS.index(MapKind.PAE),
            "Predicted aligned error, for a prediction that has its PAE file beside it",
        )
        self.kinds.currentChanged.connect(self._show_kind)
        self.addWidget(card(column(self.kinds, self.map, self._key, margin=5, spacing=2)))

        self.drawing = NetworkView(inspection, networks, painter)
        self.interfaces = InterfaceTable(inspection, networks)
        self.residues = ResidueTable(inspection, networks)
        self.tabs = QTabWidget(usesScrollButtons=False, documentMode=True)
        self.tabs.addTab(self.drawing, "Network")
        self.tabs.addTab(self.interfaces, "Interfaces")
        self.tabs.addTab(self.residues, "Residues")
        self.summary = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.summary.setToolTip("Density is the share of all pairs of residues that are in contact")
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
        definition = row(self.atoms, PlainLabel("within", "muted"), self.cutoff)
        definition.setStretch(0, 1)
        self.addWidget(card(column(self.tabs, self.summary, definition, margin=5, spacing=4)))
        self.setSizes([1000, 1000])
        inspection.chain_changed.connect(self._follow_chain)
        networks.changed.connect(self._summarise)
        theme.changed.connect(self._show_kind)
        self._show_kind()

    def _define(self) -> None:
        self._networks.define(Contacts(self.atoms.currentIndex() == 1, self.cutoff.value()))

    def _show_kind(self) -> None:
        kind = _KINDS[self.kinds.currentIndex()]
        self.map.show_kind(kind)
        self._key.explain(map_images.key(kind, theme.colours().text))

    def _follow_chain(self) -> None:
        work, tab = self._state.work, _KINDS.index(MapKind.PAE)
        has_pae = work is not None and work.chain.pae is not None
        if not has_pae and self.kinds.currentIndex() == tab:
            self.kinds.setCurrentIndex(0)
        self.kinds.setTabEnabled(tab, has_pae)

    def _summarise(self) -> None:
        if network := self._networks.network:
            self.summary.setText(
                f"{network.size:,} nodes · {len(network.edges):,} links · "
                f"density {network.density:.1%}"
            )
        else:
            self.summary.setText(self._networks.failure or " ")
