"""The table of constructs: its columns, its bars and its keys."""

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
)

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import RIGHT, fill_rounded

NAME, RANGE, LENGTH, MASS, PI = range(5)
_HEADINGS = {
    "Construct": "Double-click a name to change it",
    "Residues": "The bar shows where it lies among its chain’s constructs",
    "Length": "Residues, with loops that have no coordinates",
    "kDa": "Its mass, with no tag",
    "pI": "Its isoelectric point",
}
_BAR = 3  # pixels


class _Extent(QStyledItemDelegate):
    """Draws a bar under each range, so that overlaps and a series can be seen at a glance."""

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        (start, stop), cell = index.data(Qt.ItemDataRole.UserRole), QRectF(option.rect)
        line = QRectF(cell.left() + 4, cell.bottom() - _BAR - 1, cell.width() - 10, _BAR)
        part = line.adjusted(start * line.width(), 0, (stop - 1) * line.width(), 0)
        fill_rounded(painter, line, theme.colours().line)
        fill_rounded(painter, part, theme.colours().accent)

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return super().sizeHint(option, index) + QSize(12, 2 * _BAR)


class ConstructTable(QTreeWidget):
    pressed_key = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAccessibleName("Constructs")
        self.setHeaderLabels(list(_HEADINGS))
        self.header().setStretchLastSection(False)
        for at, tip in enumerate(_HEADINGS.values()):
            self.headerItem().setToolTip(at, tip)
            self.header().setSectionResizeMode(at, QHeaderView.ResizeMode.ResizeToContents)
        for at in (LENGTH, MASS, PI):
            self.headerItem().setTextAlignment(at, RIGHT)
        self.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.setItemDelegateForColumn(RANGE, _Extent(self))
        for at in (MASS, PI):  # with room between them, or 34.6 and 6.3 read as one number
            self.header().setSectionResizeMode(at, QHeaderView.ResizeMode.Fixed)
            self.header().resizeSection(at, self.fontMetrics().horizontalAdvance("000.0") + 10)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(4 * self.fontMetrics().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if name := _key_name(event):
            self.pressed_key.emit(name)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        """Here these keys are about constructs, and must not reach the domains' actions."""
        if isinstance(event, QKeyEvent) and event.type() == event.Type.ShortcutOverride:
            event.setAccepted(bool(_key_name(event)))
            if event.isAccepted():
                return True
        return super().event(event)


def _key_name(event: QKeyEvent) -> str:
    keys = {Qt.Key.Key_Delete: "remove", Qt.Key.Key_Backspace: "remove", Qt.Key.Key_F2: "rename"}
    copies = event.matches(QKeySequence.StandardKey.Copy)
    return "copy" if copies else next((keys[x] for x in keys if x == event.key()), "")
