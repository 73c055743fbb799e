"""The list of domains: choose one, rename it, see its call."""

from PySide6.QtCore import QModelIndex, QPoint, QSize, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from foldlens.base.text import counted, percent
from foldlens.export.palette import domain_colour
from foldlens_app.gui.common.drawing import RIGHT, swatch
from foldlens_app.gui.common.widgets import plain_tooltip
from foldlens_app.gui.inspect import wording
from foldlens_app.gui.inspect.controllers.editing import Editor
from foldlens_app.gui.inspect.model.inspection import Inspection

NAME, RESIDUES, CALL, PROBABILITY = range(4)
_FEWEST_ROWS, _MOST_ROWS = 2, 6
_WIDEST_NAME = 110  # pixels


class DomainTable(QTreeWidget):
    menu_requested = Signal(QPoint)

    def __init__(self, inspection: Inspection, editor: Editor) -> None:
        super().__init__()
        self._state, self._editor = inspection, editor
        self.setHeaderLabels(["Domain", "Residues", "", ""])
        self.setAccessibleName("Domains")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setIconSize(QSize(16, 16))
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(RESIDUES, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(CALL, self.fontMetrics().horizontalAdvance("3.40.50.1000") + 10)
        self.setColumnWidth(PROBABILITY, self.fontMetrics().horizontalAdvance(">99%") + 10)
        self.currentItemChanged.connect(self._choose)
        self.doubleClicked.connect(self._double_click)
        self.itemChanged.connect(self._rename)
        self.customContextMenuRequested.connect(self._ask_for_menu)
        editor.rename_requested.connect(self._start_renaming)
        inspection.draft_changed.connect(self._fill)
        inspection.verdicts_changed.connect(self._fill_calls)
        inspection.domain_chosen.connect(self._follow_choice)

    def _items(self) -> list[QTreeWidgetItem]:
        items = (self.topLevelItem(index) for index in range(self.topLevelItemCount()))
        return [item for item in items if item is not None]

    def _fill(self) -> None:
        work, partition = self._state.work, self._state.partition
        self.blockSignals(True)
        while self.topLevelItemCount() > partition.count:
            self.takeTopLevelItem(partition.count)
        for domain in range(self.topLevelItemCount(), partition.count):
            item = QTreeWidgetItem(self)
            item.setIcon(NAME, swatch(domain_colour(domain)))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setTextAlignment(PROBABILITY, RIGHT)
            item.setToolTip(NAME, "Double-click to rename")
        for domain, item in enumerate(self._items()):
            assert work is not None
            spans = wording.ranges(work.chain, partition.segments(domain))
            size = counted(len(partition.rows(domain)), "residue")
            item.setText(NAME, partition.name(domain))
            item.setText(RESIDUES, spans)
            item.setToolTip(RESIDUES, plain_tooltip(f"{size}: {spans}"))
        self.blockSignals(False)
        self.resizeColumnToContents(NAME)
        self.setColumnWidth(NAME, min(self.columnWidth(NAME) + 4, _WIDEST_NAME))
        rows = min(max(partition.count, _FEWEST_ROWS), _MOST_ROWS + 0.5)
        row_height = max(self.sizeHintForRow(0), self.fontMetrics().height() + 6)
        self.setFixedHeight(self.header().sizeHint().height() + round(rows * row_height) + 2)
        self._fill_calls()

    def _fill_calls(self) -> None:
        state, (model, scheme) = self._state, self._state.source
        self.headerItem().setText(CALL, scheme)
        self.blockSignals(True)
        for domain, item in enumerate(self._items()):
            rows = state.partition.rows(domain)
            answer = state.answer(rows)
            call = answer.call if answer else None
            waiting = state.verdict(model, rows) is None
            item.setText(CALL, "…" if waiting else call.code if call else "no call")
            item.setText(PROBABILITY, percent(call.probability) if call else "")
            item.setToolTip(CALL, plain_tooltip(wording.class_name(call) if call else ""))
        self.blockSignals(False)

    def _follow_choice(self) -> None:
        if item := self.topLevelItem(self._state.domain):
            self.setCurrentItem(item)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self._state.choose(self.indexOfTopLevelItem(item))

    def _double_click(self, index: QModelIndex) -> None:
        if index.column() == NAME:
            self._start_renaming()
        else:
            self._state.focus_requested.emit(index.row())

    def _start_renaming(self) -> None:
        if item := self.topLevelItem(self._state.domain):
            self.setColumnWidth(NAME, _WIDEST_NAME)
            self.editItem(item, NAME)

    def _rename(self, item: QTreeWidgetItem) -> None:
        self._editor.rename(self.indexOfTopLevelItem(item), item.text(NAME))

    def _ask_for_menu(self, place: QPoint) -> None:
        self.menu_requested.emit(self.viewport().mapToGlobal(place))
