"""The Batch table. Its model sorts and filters arrays: Qt's proxy would call Python per cell."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from foldlens.base.arrays import Indices
from foldlens.base.tables import format_row
from foldlens.base.text import percent
from foldlens_app.gui.batch.rows import ClassNames, Filter, ResultRow, describe_class, sort_keys
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import plain_tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_ALIGNMENT, _FOREGROUND = Qt.ItemDataRole.TextAlignmentRole, Qt.ItemDataRole.ForegroundRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter
_NO_CALL = "no confident class"


@dataclass(frozen=True)
class Column:
    title: str
    tip: str
    letters: int
    """Its width."""
    value: Callable[[ResultRow], Any]
    """What it is sorted by."""
    number: Callable[[Any], str] | None = None
    """Writes the value, if that is a number."""
    scheme: int | None = None


def _call_columns(title: str, scheme: int) -> tuple[Column, Column]:
    tip = "The deepest class that can be trusted"
    return (
        Column(title, tip, 26, lambda row: row.codes[scheme], scheme=scheme),
        Column(
            "Prob.", "How likely that class is", 8, lambda row: row.probabilities[scheme], percent
        ),
    )


COLUMNS = (
    Column("File", "Double-click a row to open it in Inspect", 23, attrgetter("file")),
    Column("Chain", "The author's name for the chain", 7, attrgetter("chain")),
    Column("Domain", "Sorts by the number of domains in the chain", 10, attrgetter("domains")),
    Column("Range", "In the file's own numbering", 13, attrgetter("first")),
    Column("Length", "Residues in the domain", 8, attrgetter("residues"), "{:,}".format),
    Column(
        "Confidence", "In the chain's split into domains", 11, attrgetter("confidence"), percent
    ),
    *_call_columns("CATH", 0),
    *_call_columns("SCOPe", 1),
    *_call_columns("Your model", 2),
)
_FILE, _DOMAIN, _RANGE, _OWN_MODEL = 0, 2, 3, 10


class RowsModel(QAbstractTableModel):
    """Rows arrive at the bottom, and take their places at the next `arrange`."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[ResultRow] = []
        self.names: ClassNames = {}
        self.filter = Filter()
        self._shown: Indices = np.empty(0, dtype=np.intp)
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def row_at(self, position: int) -> ResultRow:
        return self.rows[int(self._shown[position])]

    def shown(self) -> list[ResultRow]:
        return list(map(self.rows.__getitem__, self._shown.tolist()))

    def clear(self) -> None:
        self.beginResetModel()
        self.rows, self.names, self._shown = [], {}, self._shown[:0]
        self.endResetModel()

    def extend(self, rows: list[ResultRow], names: ClassNames) -> None:
        self.names.update(names)
        self.rows += rows
        passing = self.filter.apply(self.rows, len(self.rows) - len(rows))
        if len(passing):
            self.beginInsertRows(_ROOT, len(self._shown), len(self._shown) + len(passing) - 1)
            self._shown = np.concatenate([self._shown, passing])
            self.endInsertRows()

    def set_filter(self, chosen: Filter) -> None:
        self.beginResetModel()
        self.filter = chosen
        self._shown = self._sorted(chosen.apply(self.rows))
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = (column, order)
        self.arrange()

    def arrange(self) -> None:
        """Put the rows in order, keeping hold of the one that is selected."""
        before, after = self._shown, self._sorted(np.sort(self._shown))
        if np.array_equal(before, after):
            return
        self.layoutAboutToBeChanged.emit()
        self._shown, position = after, np.empty(len(self.rows), dtype=np.intp)
        position[after] = np.arange(len(after))
        held = self.persistentIndexList()
        moved = [self.index(int(position[before[each.row()]]), each.column()) for each in held]
        self.changePersistentIndexList(held, moved)
        self.layoutChanged.emit()

    def _sorted(self, places: Indices) -> Indices:
        column, order = self._sorting
        if column < 0:
            return places
        rows = map(self.rows.__getitem__, places.tolist())
        keys = sort_keys(list(map(COLUMNS[column].value, rows)))
        rising = order == Qt.SortOrder.AscendingOrder
        return places[np.argsort(keys if rising else -keys, kind="stable")]  # blanks come last

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._shown)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = COLUMNS[section]
        alignment = _CENTRE if column.number else _LEFT
        return {_DISPLAY: column.title, _TOOLTIP: column.tip, _ALIGNMENT: alignment}.get(role)  # type: ignore[call-overload]

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT, _FOREGROUND, _TOOLTIP):
            return None
        place = index.column()
        if role == _ALIGNMENT:
            return _CENTRE if COLUMNS[place].number else _LEFT
        row = self.row_at(index.row())
        text = self.text(row, place)
        if role == _FOREGROUND:
            return QColor(theme.colours().muted) if text == _NO_CALL else None
        if role == _TOOLTIP:
            return plain_tooltip(row.item.file if place == _FILE else row.problem or text)
        return text

    def in_full(self, row: ResultRow) -> str:
        """What the columns may have had to cut short."""
        calls = [
            f"{column.title}: {self.text(row, place)}"
            for place, column in enumerate(COLUMNS)
            if column.scheme is not None and row.codes[column.scheme]
        ]
        return "   ·   ".join(filter(None, [row.file, row.problem, row.chopping, *calls]))

    def text(self, row: ResultRow, place: int) -> str:
        column = COLUMNS[place]
        value = column.value(row)
        if value is None or (column.scheme is not None and not row.domain):
            return ""
        if place == _RANGE:
            return row.chopping
        if place == _DOMAIN:
            return f"{row.domain} of {value}" if value else "none"
        if column.scheme is not None:
            return describe_class(self.names, column.scheme, value) or _NO_CALL
        return (column.number or str)(value)


class _Cells(QStyledItemDelegate):
    """Writes a problem across its row, and drops a file's folders before it cuts its name."""

    def __init__(self, view: "ResultsTable") -> None:
        super().__init__(view)
        self._view = view

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        needed = option.fontMetrics.horizontalAdvance(option.text + "  ")
        if index.column() == _FILE and "/" in option.text and needed > option.rect.width():
            option.text = f"…/{option.text.rpartition('/')[2]}"
        elif index.column() == _OWN_MODEL:  # labels of one family differ at their ends
            option.textElideMode = Qt.TextElideMode.ElideMiddle

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, is_file = self._view, index.column() == _FILE
        super().paint(painter, option, index)
        if not is_file and (problem := view.results.row_at(index.row()).problem):
            across = QRect(option.rect)
            across.setLeft(view.columnViewportPosition(_FILE + 1) + 4)
            across.setRight(view.viewport().width() - 4)
            text = view.fontMetrics().elidedText(
                problem, Qt.TextElideMode.ElideRight, across.width()
            )
            painter.save()
            painter.setClipRect(option.rect)
            painter.setPen(theme.colours().warning)
            painter.drawText(across, _LEFT, text)
            painter.restore()


class ResultsTable(QTableView):
    chosen = Signal(object)
    """A row was double-clicked, or Enter was pressed on it."""

    def __init__(self, results: RowsModel) -> None:
        super().__init__()
        self.results = results
        self.setModel(results)
        self.setItemDelegate(_Cells(self))
        self.setAccessibleName("Results")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # or columns jump
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self.show_own_model(False)
        self.doubleClicked.connect(self._choose)

    def show_own_model(self, shown: bool) -> None:
        for place in range(_OWN_MODEL, len(COLUMNS)):
            self.setColumnHidden(place, not shown)
        self._share_width()

    def current_row(self) -> ResultRow | None:
        index = self.currentIndex()
        return self.results.row_at(index.row()) if index.isValid() else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.current_row()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        elif event.matches(QKeySequence.StandardKey.Copy) and row:
            line = row.domain_line or row.chain_line or format_row([row.problem])
            QApplication.clipboard().setText(line)
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        if row := self.current_row():
            self.chosen.emit(row)

    def _share_width(self) -> None:
        """Numbers get what they need, and names share the rest."""
        letter = self.fontMetrics().horizontalAdvance("0")
        visible = {at: each for at, each in enumerate(COLUMNS) if not self.isColumnHidden(at)}
        names = {at for at, each in visible.items() if each.letters > 11}
        fixed = sum(each.letters for at, each in visible.items() if at not in names) * letter
        share = (self.viewport().width() - fixed) / sum(visible[at].letters for at in names)
        for at, each in visible.items():
            self.setColumnWidth(
                at, int(each.letters * (max(share, letter / 2) if at in names else letter))
            )
