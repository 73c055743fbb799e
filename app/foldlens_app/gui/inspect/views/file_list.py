"""The open files and their chains, and how the shown file was read."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHeaderView,
    QMenu,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
)

from foldlens.structure.confidence import BColumn
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import RIGHT, resized
from foldlens_app.gui.common.widgets import PlainLabel, action, column, plain_tooltip
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection

_B_MEANINGS = {BColumn.B_FACTOR: "B-factor", BColumn.PLDDT: "pLDDT", BColumn.NOTHING: "neither"}


class FileList(QFrame):
    reading_requested = Signal(int, str)
    """A model, counted from 0, and a BColumn."""
    close_requested = Signal()

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state = inspection
        self._places: dict[QTreeWidgetItem, tuple[Document, str | None]] = {}
        self.tree = tree = QTreeWidget(columnCount=2)
        tree.setHeaderHidden(True)
        tree.setIndentation(8)
        tree.setAccessibleName("Files and chains")
        tree.setRootIsDecorated(False)
        tree.setItemsExpandable(False)
        tree.setUniformRowHeights(True)
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tree.customContextMenuRequested.connect(self._pop_up)
        tree.currentItemChanged.connect(self._choose)
        self._menu = QMenu(self)
        action(self._menu, "Close This File", self.close_requested.emit)
        self.model = QSpinBox(prefix="Model ", minimum=1)
        self.model.setKeyboardTracking(False)
        self.model.setToolTip("Which member of the ensemble is shown and analysed")
        self.model.valueChanged.connect(self._ask_to_reread)
        self.b_column = QComboBox()
        self.b_column.setAccessibleName("B column")
        self.b_column.setToolTip(
            "Predictors write pLDDT where crystallographers write B. Foldlens guesses which this "
            "file has, and pLDDT helps it to leave out disordered parts."
        )
        for meaning, text in _B_MEANINGS.items():
            self.b_column.addItem(text, meaning.value)
        self.b_column.activated.connect(self._ask_to_reread)
        self._pae = PlainLabel(role="note", wrap=True, squeeze=True)
        b_label = PlainLabel("B column read as", "muted")
        details = column(self.model, b_label, self.b_column, self._pae, margin=3, spacing=4)
        self.setLayout(column(tree, details, margin=5))
        inspection.documents_changed.connect(self._fill)
        inspection.chain_changed.connect(self.follow_chain)
        inspection.edited.connect(self._mark_edits)
        theme.changed.connect(self._fill)

    def follow_chain(self) -> None:
        document = self._state.document
        if document is None:
            return
        structure = document.structure
        for item, place in self._places.items():
            if place == (document, document.shown_key):
                self.tree.setCurrentItem(item)
        self.model.blockSignals(True)
        self.model.setMaximum(count := structure.model_count)
        self.model.setSuffix(f" of {count}")
        self.model.setValue(structure.model + 1)
        self.model.setVisible(count > 1)
        self.model.blockSignals(False)
        self.b_column.setCurrentIndex(self.b_column.findData(structure.b_column.value))
        self._pae.setText("Its PAE file was found.")
        self._pae.setToolTip(plain_tooltip("\n".join(structure.companions)))
        self._pae.setVisible(structure.chains[0].pae is not None)

    def _fill(self) -> None:
        self.tree.blockSignals(True)
        self._places = {}
        self.tree.clear()
        for document in self._state.documents:
            top = QTreeWidgetItem(self.tree, [" ".join(document.name.splitlines())])
            top.setFont(0, resized(self.font(), 1, bold=True))
            top.setToolTip(
                0, plain_tooltip(f"{document.structure.path}\n{document.structure.title}")
            )
            top.setFirstColumnSpanned(True)
            self._places[top] = (document, None)
            for key, work in document.works.items():
                item = QTreeWidgetItem(top, ["", f"{len(work.chain)} aa"])
                item.setTextAlignment(1, RIGHT)
                item.setForeground(1, QColor(theme.colours().muted))
                self._places[item] = (document, key)
            top.setExpanded(True)
        self._mark_edits()
        self.follow_chain()
        self.tree.blockSignals(False)

    def _mark_edits(self) -> None:
        for item, (document, key) in self._places.items():
            if key is not None:
                work = document.works[key]
                name = f"Chain {key}" if len(key) == 1 else key or "Unnamed"
                item.setText(0, name + (" •" if work.modified else ""))
                item.setToolTip(0, "Has unsaved edits" if work.modified else "")

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item in self._places:
            self._state.show(*self._places[item])

    def _ask_to_reread(self) -> None:
        self.reading_requested.emit(self.model.value() - 1, self.b_column.currentData())

    def _pop_up(self, place: QPoint) -> None:
        if self.tree.itemAt(place):
            self._menu.popup(self.tree.viewport().mapToGlobal(place))
