"""The features to tick, in families."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from foldlens.base.text import one_line
from foldlens.features.definitions import DEFINITIONS, Needs
from foldlens.features.precomputed import TABLE, FeatureTable
from foldlens.features.registry import CONCATENATE
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.table import Index
from foldlens_app.gui.common.widgets import plain_tooltip

USUAL = ("GIT+OrderedGraphlet-3-4", "OrderedGraphlet-3-4", "GIT")
USUAL_FOR_GRAPHS = ("OrderedGraphlet-3-4", "Graphlet-3-5", "Existing-all")
_FAMILIES = {
    "Backbone shape": ("GIT", "Embedding"),
    "Shape with contacts": (USUAL[0], CONCATENATE),
    "Contacts among a few residues": (
        USUAL[1],
        *(each.name for each in DEFINITIONS if each.needs is Needs.NETWORK),
    ),
    "Distances": tuple(each.name for each in DEFINITIONS if each.needs is Needs.SIDE_CHAINS),
    "Sequence": ("AAComposition", "DAAComposition"),
}
_SUMMARIES = {each.name: each.summary for each in DEFINITIONS} | {
    USUAL[0]: "Winding and contacts (the paper’s best)",
    CONCATENATE: "Winding, contacts and amino acid pairs",
}
_STATES = Qt.CheckState.Unchecked, Qt.CheckState.Checked


class _NameBelow(QStyledItemDelegate):
    """Draws the paper's name, which is an item's UserRole, under its description."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.data(Qt.ItemDataRole.UserRole):
            option.displayAlignment = Qt.AlignmentFlag.AlignTop

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if name := index.data(Qt.ItemDataRole.UserRole):
            self.initStyleOption(option, index)
            style, text = option.widget.style(), QStyle.SubElement.SE_ItemViewItemText
            room: QRect = style.subElementRect(text, option, option.widget)
            painter.setPen(QColor(theme.colours().muted))
            painter.drawText(room.adjusted(3, 0, 0, -2), Qt.AlignmentFlag.AlignBottom, name)


class FeatureList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table: FeatureTable | None = None
        self._items: dict[str, QListWidgetItem] = {}
        self.setAccessibleName("Features")
        self.setMinimumHeight(110)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(_NameBelow(self))
        self._add(TABLE, "")
        slanted = self.font()
        slanted.setItalic(True)
        for family, names in _FAMILIES.items():
            heading = QListWidgetItem(family, self)
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            heading.setFont(slanted)
            heading.setSizeHint(QSize(0, self.fontMetrics().height() + 5))
            for name in dict.fromkeys(names):
                self._add(name, _SUMMARIES[name])
        self.offer(None)

    @property
    def ticked(self) -> tuple[str, ...]:
        """The usual ones first, so that the first result is likely the best."""
        names = (name for name, item in self._items.items() if item.checkState() == _STATES[1])
        return tuple(sorted(names, key=lambda name: name != USUAL[0]))

    def tick(self, *names: str) -> None:
        """Tick these and no others."""
        for name, item in self._items.items():
            item.setCheckState(_STATES[name in names])

    def offer(self, table: FeatureTable | None) -> None:
        """A user's own values go at the top, ticked."""
        self.table, item = table, self._items[TABLE]
        item.setHidden(table is None)
        item.setCheckState(_STATES[0])
        if table is not None:
            item.setText(f"Your values in {one_line(table.path.name)}")
            item.setCheckState(_STATES[1])
            self.scrollToTop()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click anywhere on a row ticks it."""
        item = self.itemAt(event.position().toPoint())
        before = item and item.checkState()
        super().mouseReleaseEvent(event)
        if item and item.flags() & Qt.ItemFlag.ItemIsUserCheckable and item.checkState() == before:
            item.setCheckState(_STATES[before == _STATES[0]])

    def _add(self, name: str, summary: str) -> None:
        item = self._items[name] = QListWidgetItem(summary, self)
        item.setData(Qt.ItemDataRole.UserRole, name)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
        item.setSizeHint(QSize(0, 2 * self.fontMetrics().height() + 3))
        item.setToolTip(plain_tooltip(f"{summary}: {name}"))
        item.setCheckState(_STATES[0])
