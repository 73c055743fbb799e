"""The network in numbers: between domains, and for each residue."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from foldlens.base.arrays import Floats, Indices
from foldlens.export.palette import domain_colour
from foldlens_app.gui.common.drawing import LEFT, RIGHT, resized, swatch
from foldlens_app.gui.inspect import wording
from foldlens_app.gui.inspect.controllers.contacts import Networks
from foldlens_app.gui.inspect.model.colouring import MEASURES
from foldlens_app.gui.inspect.model.inspection import Inspection

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()


class _Figures(QAbstractTableModel):
    """A sortable table of one column of names and some of numbers. Subclasses give the names."""

    headers: tuple[tuple[str, str, str], ...]
    """For each column, its title, its tooltip and its number format."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self.state = inspection
        self.order: Indices = np.empty(0, dtype=np.intp)
        self._columns: list[Floats] = []
        self._sorting = (0, Qt.SortOrder.AscendingOrder)

    def name(self, item: int) -> str:
        raise NotImplementedError

    def domain(self, item: int) -> int:
        raise NotImplementedError

    def fill(self, columns: list[Floats]) -> None:
        self._columns = columns
        self.sort(*self._sorting)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = (column, order)
        count = len(self._columns[0]) if self._columns else 0
        keys = self._columns[column - 1] if column > 0 and count else np.arange(count)
        self.order = np.argsort(keys if order == order.AscendingOrder else -keys, kind="stable")
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, tip, _ = self.headers[section]
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        return title if role == Role.DisplayRole else tip if role == Role.ToolTipRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        item, column = int(self.order[index.row()]), index.column()
        if role == Role.DisplayRole and column:
            return format(self._columns[column - 1][item], self.headers[column][2])
        if role == Role.DisplayRole:
            return self.name(item)
        if role == Role.DecorationRole and not column:
            return swatch(domain_colour(self.domain(item)))
        return RIGHT if role == Role.TextAlignmentRole and column else None


class _Residues(_Figures):
    headers = (
        ("Residue", "", ""),
        ("Deg.", "Degree: the number of contacts", ".0f"),
        ("Betw.", "Betweenness: the share of shortest paths that pass through it", ".3f"),
        ("Close.", "Closeness: one over the mean number of steps to the others", ".3f"),
    )

    def name(self, item: int) -> str:
        return wording.residue_name(self.state.work.chain, item) if self.state.work else ""

    def domain(self, item: int) -> int:
        return int(self.state.partition.domain_of[item])


class _Interfaces(_Figures):
    headers = (
        ("Domains", "Pairs that touch", ""),
        ("Contacts", "The number of contacts between the two", ".0f"),
        ("Strength", "Interaction strength: contacts between the two, per 100 inside them", ".1f"),
    )
    pairs: tuple[tuple[int, str], ...] = ()

    def name(self, item: int) -> str:
        return self.pairs[item][1]

    def domain(self, item: int) -> int:
        return self.pairs[item][0]


class _FigureTable(QTableView):
    def __init__(self, figures: _Figures, networks: Networks) -> None:
        super().__init__()
        self.figures, self._state, self._networks = figures, figures.state, networks
        self.setModel(figures)
        self.setFont(resized(self.font(), 0.92))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(30)
        header.setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance(figures.headers[2][0]) + 22
        )
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)


class ResidueTable(_FigureTable):
    def __init__(self, inspection: Inspection, networks: Networks) -> None:
        super().__init__(_Residues(inspection), networks)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.selectionModel().currentRowChanged.connect(self._pick)
        networks.changed.connect(self._fill)
        networks.measured.connect(self._fill)
        inspection.selection_changed.connect(self._follow_selection)
        inspection.draft_changed.connect(self.viewport().update)

    def showEvent(self, event: QShowEvent) -> None:
        self._networks.measure()

    def _fill(self) -> None:
        found = self._networks.measures
        self.figures.fill([found[measure] for measure in MEASURES] if found else [])
        if self.isVisible():
            self._networks.measure()

    def _pick(self, current: QModelIndex) -> None:
        if current.isValid() and self.hasFocus():
            self._state.pick(int(self.figures.order[current.row()]))

    def _follow_selection(self) -> None:
        if len(self._state.selection) == 1 and len(self.figures.order):
            self.selectRow(int(np.argmax(self.figures.order == self._state.selection[0])))
        else:
            self.clearSelection()


class InterfaceTable(_FigureTable):
    def __init__(self, inspection: Inspection, networks: Networks) -> None:
        self._interfaces = _Interfaces(inspection)
        super().__init__(self._interfaces, networks)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setToolTip("Click a pair to select the residues of its interface")
        self._pairs: Indices = np.empty((0, 2), dtype=np.intp)
        self.clicked.connect(self._select_interface)
        networks.changed.connect(self._fill)
        inspection.domains_changed.connect(self._fill)

    def _fill(self) -> None:
        network, partition = self._networks.network, self._state.partition
        if network is None:
            self.figures.fill([])
            return
        ends = np.sort(partition.domain_of[network.edges], axis=1)
        ends = ends[(ends[:, 0] >= 0) & (ends[:, 0] != ends[:, 1])]
        self._pairs, counts = np.unique(ends, axis=0, return_counts=True)
        self._interfaces.pairs = tuple(
            (first, f"{partition.name(first)} – {partition.name(second)}")
            for first, second in self._pairs.tolist()
        )
        strengths = network.interaction_strengths(partition.domain_of)[tuple(self._pairs.T)]
        self.figures.fill([counts.astype(float), strengths])

    def _select_interface(self, index: QModelIndex) -> None:
        if network := self._networks.network:
            ends = np.sort(self._state.partition.domain_of[network.edges], axis=1)
            pair = self._pairs[self.figures.order[index.row()]]
            self._state.select(network.edges[(ends == pair).all(axis=1)].ravel())
