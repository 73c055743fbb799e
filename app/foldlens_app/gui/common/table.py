"""A sortable table whose content is given as columns."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from typing import Any, cast

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from foldlens.base.arrays import Indices
from foldlens.base.text import natural_key, one_line
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import plain_tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_WIDEST = 280
_ROWS_MEASURED = 30


@dataclass(frozen=True)
class Column:
    title: str
    values: Sequence[Any]
    """Text, or anything else that sorts. None is a blank."""
    show: Callable[[Any], str] = str
    tip: str = ""
    bar: float = 0
    """The value that fills the cell with a bar, if there are to be bars."""
    stretch: bool = False
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    icon: Callable[[int], QIcon | QPixmap] | None = None
    """For an item. A column with icons is laid out as text, whatever it sorts by."""

    @property
    def is_text(self) -> bool:
        return bool(self.icon) or not len(self.values) or isinstance(self.values[0], str)

    def text(self, item: int) -> str:
        value = self.values[item]
        return "" if value is None else one_line(self.show(value))


class OrderedModel(QAbstractTableModel):
    columns: Sized = ()
    order: Sequence[int] | Indices = ()
    """The item that each row shows."""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)


class _Model(OrderedModel):
    columns: Sequence[Column] = ()
    order: Sequence[int] = ()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Role.ToolTipRole:
            return plain_tooltip(column.tip)
        return column.title if role == Role.DisplayRole else self._alignment(section, role)

    def data(self, index: Index, role: int = 0) -> Any:
        column, item = self.columns[index.column()], self.order[index.row()]
        if role == Role.ToolTipRole and column.is_text:
            return plain_tooltip(column.text(item))
        if role == Role.DecorationRole and column.icon:
            return column.icon(item)
        if role == Role.UserRole and column.bar:
            return (column.values[item] or 0) / column.bar
        return (
            column.text(item) if role == Role.DisplayRole else self._alignment(index.column(), role)
        )

    def _alignment(self, section: int, role: int) -> Qt.AlignmentFlag | None:
        if role != Role.TextAlignmentRole:
            return None
        side = Qt.AlignmentFlag.AlignRight
        if self.columns[section].is_text:
            side = Qt.AlignmentFlag.AlignLeft
        elif any(after.is_text for after in self.columns[section + 1 : section + 2]):
            side = Qt.AlignmentFlag.AlignHCenter  # or the two would run together
        return side | Qt.AlignmentFlag.AlignVCenter


class _Cells(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = cast(_Model, index.model()).columns[index.column()].elide

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if share := index.data(Role.UserRole):
            colour, bar = QColor(theme.colours().accent), option.rect.adjusted(2, 3, -2, -3)
            colour.setAlpha(60)
            bar.setWidth(max(1, round(bar.width() * share)))
            painter.fillRect(bar, colour)


class RowTable(QTableView):
    """What every sortable table shares: one row is chosen, and Enter or a double-click opens it."""

    opened = Signal(int)
    """An item."""

    def __init__(self, name: str, model: OrderedModel) -> None:
        super().__init__()
        self._ordered = model
        model.setParent(self)
        self.setModel(model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setHighlightSections(False)
        self.unsort()
        self.horizontalHeader().setSortIndicatorShown(True)
        self.doubleClicked.connect(self._open)

    @property
    def item(self) -> int | None:
        index = self.currentIndex()
        return int(self._ordered.order[index.row()]) if index.isValid() else None

    def unsort(self) -> None:
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open()
        else:
            super().keyPressEvent(event)

    def _open(self) -> None:
        if self.item is not None:
            self.opened.emit(self.item)


class Table(RowTable):
    """An item is an index into the columns' values, wherever sorting has put its row."""

    chosen = Signal(int)

    def __init__(self, name: str) -> None:
        self._model = _Model()
        super().__init__(name, self._model)
        self.setItemDelegate(_Cells(self))
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(_ROWS_MEASURED)
        header.sortIndicatorChanged.connect(self._resort)
        self.selectionModel().selectionChanged.connect(self._announce)

    def fill(self, *columns: Column) -> None:
        """The user's sorting holds for as long as that column keeps its title."""
        header, before = self.horizontalHeader(), self._model.columns
        at = header.sortIndicatorSection()
        if not (0 <= at < min(len(columns), len(before)) and columns[at].title == before[at].title):
            self.unsort()
        self._arrange(columns)
        for section, column in enumerate(columns):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.Interactive)
            wanted = max(self.sizeHintForColumn(section) + 12, header.sectionSizeHint(section))
            header.resizeSection(section, min(_WIDEST, max(wanted, 80 * bool(column.bar))))
            if column.stretch:
                header.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)

    def choose(self, item: int) -> None:
        self.setCurrentIndex(self._model.index(self._model.order.index(item), 0))

    def _arrange(self, columns: Sequence[Column]) -> None:
        header = self.horizontalHeader()
        order = list(range(len(columns[0].values) if columns else 0))
        if 0 <= header.sortIndicatorSection() < len(columns):
            values = columns[header.sortIndicatorSection()].values
            keys = [natural_key(each) if isinstance(each, str) else each for each in values]
            falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            order.sort(key=lambda item: (keys[item] is not None, keys[item]), reverse=falling)
        self._model.beginResetModel()
        self._model.columns, self._model.order = columns, order
        self._model.endResetModel()

    def _resort(self, section: int) -> None:
        if section >= 0:
            item = self.item
            self._arrange(self._model.columns)
            if item is not None:
                self.blockSignals(True)
                self.choose(item)
                self.blockSignals(False)

    def _announce(self) -> None:
        # Taking the keyboard's focus makes the first row current, which is no choice of the user's.
        if self.item is not None and self.selectionModel().hasSelection():
            self.chosen.emit(self.item)
