"""A view of some rows of a batch. Its model sorts arrays: Qt's proxy would call Python per cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QRect, Qt, Signal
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
from foldlens.batch.table import SCHEME_CALLS, BatchTable
from foldlens.structure.formats import file_stem
from foldlens_app.gui.batch.beads import draw_beads
from foldlens_app.gui.batch.columns import ARCHITECTURE, BLANK, NO_CALL, OWN_MODEL, Column
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import CENTRE, LEFT
from foldlens_app.gui.common.table import Index, OrderedModel, Role, RowTable
from foldlens_app.gui.common.widgets import plain_tooltip

_DISPLAY, _TOOLTIP = Role.DisplayRole, Role.ToolTipRole
_ALIGNMENT, _FOREGROUND = Role.TextAlignmentRole, Role.ForegroundRole
_ROLES = {int(each) for each in (_DISPLAY, _TOOLTIP, _ALIGNMENT, _FOREGROUND)}
_FEWEST_BEADS = 30  # letters
_TIGHTEST = 0.75  # of a stretching column's width, below which the table scrolls instead


class _Rows(OrderedModel):
    columns: Sequence[Column]
    order: Indices

    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self.columns, self.table = columns, BatchTable()
        self.order = np.empty(0, np.intp)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        alignment = CENTRE if column.is_number else LEFT
        return {_DISPLAY: column.title, _TOOLTIP: column.tip, _ALIGNMENT: alignment}.get(role)  # type: ignore[call-overload]

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in _ROLES:
            return None
        column, row = self.columns[index.column()], int(self.order[index.row()])
        if role == _ALIGNMENT:
            return CENTRE if column.is_number else LEFT
        text = column.text(self.table, row)
        if role == _FOREGROUND:
            return QColor(theme.colours().muted) if text in (NO_CALL, BLANK) else None
        if role == _TOOLTIP:
            names = self.table.names.get(text, ()) if column.field in SCHEME_CALLS else ()
            return plain_tooltip("\n".join([text or self.table.cell(row, "problem") or "", *names]))
        return text


class _Cells(QStyledItemDelegate):
    """Draws beads, writes a problem across its row, and trims a path to its stem to fit it."""

    def __init__(self, view: QTableView, model: _Rows) -> None:
        super().__init__(view)
        self._view, self._model = view, model

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        column = self._model.columns[index.column()]
        if column.field == "file":
            folder, slash, name = option.text.rpartition("/")
            stem, width = file_stem(name), option.fontMetrics.horizontalAdvance
            fitting = (
                x
                for x in (option.text, folder + slash + stem)
                if width(x + "  ") <= option.rect.width()
            )
            option.text = next(fitting, "…/" * len(slash) + stem)
        elif column is OWN_MODEL:  # labels of one family differ at their ends
            option.textElideMode = Qt.TextElideMode.ElideMiddle
        elif column is ARCHITECTURE and self._cell(index, column.field):
            option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        view, column = self._view, self._model.columns[index.column()]
        if index.column() and (problem := self._cell(index, "problem")):
            across = QRect(option.rect)
            across.setLeft(view.columnViewportPosition(0) + view.columnWidth(0) + 4)
            across.setRight(view.viewport().width() - 4)
            elide = Qt.TextElideMode.ElideRight
            painter.save()
            painter.setClipRect(option.rect)
            painter.setPen(theme.colours().warning)
            painter.drawText(
                across, LEFT, view.fontMetrics().elidedText(problem, elide, across.width())
            )
            painter.restore()
        elif column is ARCHITECTURE and (architecture := self._cell(index, column.field)):
            draw_beads(painter, option.rect, architecture)

    def _cell(self, index: Index, field: str) -> Any:
        return self._model.table.cell(int(self._model.order[index.row()]), field)


class RowsView(RowTable):
    """A *row* is one of the batch's table, wherever sorting has put it."""

    picked = Signal()
    """The user moved to another row."""

    def __init__(self, name: str, columns: Sequence[Column]) -> None:
        self._model = _Rows(columns)
        super().__init__(name, self._model)
        self._given = self._model.order
        self._arranging = False
        self.setItemDelegate(_Cells(self, self._model))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # or columns jump
        self.setAlternatingRowColors(True)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(lambda: self.fill(self.table, self._given))
        self.selectionModel().currentRowChanged.connect(self._announce)

    @property
    def table(self) -> BatchTable:
        return self._model.table

    @property
    def rows(self) -> Indices:
        """In the order shown."""
        return self._model.order

    @property
    def columns(self) -> list[Column]:
        """Those on show."""
        return [each for at, each in enumerate(self._model.columns) if not self.isColumnHidden(at)]

    def fill(self, table: BatchTable, rows: Indices) -> None:
        """Show rows in this order, unless the user has sorted. The current one stays so."""
        model, header, self._given = self._model, self.horizontalHeader(), rows
        if (section := header.sortIndicatorSection()) >= 0:
            keys = model.columns[section].sort_keys(table, rows)
            rising = header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
            rows = rows[np.argsort(keys if rising else -keys, kind="stable")]  # blanks come last
        held = None if self.item is None else _same_row(model.table, self.item, table)
        self._arranging = True
        model.beginResetModel()
        model.table, model.order = table, rows
        model.endResetModel()
        hidden = [not each.is_shown(table) for each in model.columns]
        if hidden != [self.isColumnHidden(at) for at in range(len(hidden))]:
            for at, is_hidden in enumerate(hidden):
                self.setColumnHidden(at, is_hidden)
            self._share_width()
        if held is not None:
            self.setAutoScroll(False)
            self.choose(held)
            self.setAutoScroll(True)
        self._arranging = False

    def choose(self, row: int) -> bool:
        """Make a row the current one, if it is on show."""
        places = np.flatnonzero(self.rows == row)
        if len(places):
            self.setCurrentIndex(self._model.index(int(places[0]), 0))
        return bool(len(places))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.item
        if event.matches(QKeySequence.StandardKey.Copy) and row is not None:
            cells = [column.text(self.table, row) for column in self.columns]
            problem = self.table.cell(row, "problem")
            QApplication.clipboard().setText(format_row([cells[0], problem] if problem else cells))
        else:
            super().keyPressEvent(event)

    def _announce(self) -> None:
        if not self._arranging:
            self.picked.emit()

    def _share_width(self) -> None:
        """Numbers get what they need, and names share the rest."""
        letter, columns = self.fontMetrics().horizontalAdvance("0"), self.columns
        fixed = sum(each.letters for each in columns if not each.stretches) * letter
        share = (self.viewport().width() - fixed) / sum(x.letters for x in columns if x.stretches)
        share = max(share, _TIGHTEST * letter)
        widths = {x: int(x.letters * (share if x.stretches else letter)) for x in columns}
        if ARCHITECTURE in widths:  # beads shrink to fit, so they need never scroll out of sight
            spare = self.viewport().width() - sum(widths.values())
            widths[ARCHITECTURE] = max(widths[ARCHITECTURE] + spare, _FEWEST_BEADS * letter)
        for each, width in widths.items():
            self.setColumnWidth(self._model.columns.index(each), width)


def _same_row(before: BatchTable, row: int, after: BatchTable) -> int | None:
    """An edit moves the rows below it."""
    if after.vocabularies is not before.vocabularies:
        return None
    same = (after["item"] == before["item"][row]) & (after["problem"] == before["problem"][row])
    rows = np.flatnonzero(same & (after["chain"] == before["chain"][row]))
    place = int(before.cell(row, "place") or 0)
    return int(rows[min(place, len(rows) - 1)]) if len(rows) else None
