"""The open files, and how the shown file was read."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox, QFrame, QSpinBox, QTreeWidget, QTreeWidgetItem

from foldlens.structure.confidence import BColumn
from foldlens_app.gui.common.actions import Actions
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, column, plain_tooltip, row
from foldlens_app.gui.inspect.controllers.opening import Opening
from foldlens_app.gui.inspect.model.inspection import Inspection

_B_MEANINGS = {BColumn.B_FACTOR: "B-factor", BColumn.PLDDT: "pLDDT", BColumn.NOTHING: "neither"}
_MOST_ROWS = 3.5


class FileList(QFrame):
    def __init__(self, inspection: Inspection, actions: Actions, opening: Opening) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._opening, self._menu = inspection, opening, actions.menu("close")
        self.tree = tree = QTreeWidget()
        tree.setHeaderHidden(True)
        tree.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        tree.setAccessibleName("Open files")
        tree.setRootIsDecorated(False)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tree.customContextMenuRequested.connect(self._pop_up)
        tree.currentItemChanged.connect(self._choose)
        self.model = QSpinBox(prefix="Model ", minimum=1)
        self.model.setKeyboardTracking(False)
        self.model.setToolTip("Which member of the ensemble is shown and analysed")
        self.model.valueChanged.connect(self._reread)
        self.b_column = QComboBox()
        self.b_column.setAccessibleName("B column")
        self.b_column.setToolTip(
            "Predictors write pLDDT where crystallographers write B. Foldlens works out which this "
            "file has, and pLDDT helps it to leave out disordered parts."
        )
        for meaning, text in _B_MEANINGS.items():
            self.b_column.addItem(text, meaning.value)
        self.b_column.activated.connect(self._reread)
        self.assembly = actions.button("assembly", "Assembly", "flat")
        self.pae = actions.button("pae", "PAE", "flat")
        self.fragments = actions.button("fragments", "Fragments", "flat")
        offer = actions["fragments"]
        offer.changed.connect(lambda: self.fragments.setVisible(offer.isEnabled()))
        for seldom_needed in (self.fragments, self.assembly, self.model):
            seldom_needed.hide()
        details = row(
            PlainLabel(" B column", "muted"),
            self.b_column,
            self.pae,
            STRETCH,
            self.model,
            self.assembly,
            self.fragments,
        )
        self.setLayout(column(tree, details, margin=5, spacing=3))
        for signal in (
            inspection.documents_changed,
            inspection.structure_changed,
            inspection.edited,
        ):
            signal.connect(self._fill)
        opening.rereading.failed.connect(self._fill)

    def _fill(self) -> None:
        state, tree = self._state, self.tree
        tree.blockSignals(True)
        while tree.topLevelItemCount() > len(state.documents):
            tree.takeTopLevelItem(0)
        for index, document in enumerate(state.documents):
            item = tree.topLevelItem(index) or QTreeWidgetItem(tree)
            item.setText(0, " ".join(document.name.splitlines()) + " •" * document.modified)
            about = [document.structure.path, document.structure.title]
            about += ["• marks unsaved edits"] * document.modified
            item.setToolTip(0, plain_tooltip("\n".join(filter(None, about))))
            if document is state.document:
                tree.setCurrentItem(item)
        tree.blockSignals(False)
        if state.document is None:
            return
        tree.setFixedHeight(
            round(min(len(state.documents), _MOST_ROWS) * tree.sizeHintForRow(0)) + 2
        )
        structure = state.document.structure
        self.model.blockSignals(True)
        self.model.setMaximum(count := state.document.model_count)
        self.model.setSuffix(f" of {count}")
        self.model.setValue(structure.model + 1)
        self.model.setVisible(count > 1)
        self.model.blockSignals(False)
        self.b_column.setCurrentIndex(self.b_column.findData(structure.b_column.value))
        self.assembly.setVisible(bool(state.document.assemblies))
        self.pae.setText("no PAE" if structure.pae is None else "with PAE")
        self.pae.setVisible(structure.pae is not None or state.document.plddt is not None)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self._state.show(self._state.documents[self.tree.indexOfTopLevelItem(item)])

    def _reread(self) -> None:
        self._opening.reread(self.model.value() - 1, self.b_column.currentData())

    def _pop_up(self, place: QPoint) -> None:
        if self.tree.itemAt(place):
            self._menu.popup(self.tree.viewport().mapToGlobal(place))
