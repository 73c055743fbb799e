"""The chosen domain's hits, each with its score, coverage and identity."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import RIGHT, draw_text, fill_rounded, resized
from foldlens_app.gui.common.table import Index
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, plain_tooltip, row
from foldlens_app.gui.inspect.controllers.hits import HitFinding
from foldlens_app.gui.inspect.model.hits import Hit
from foldlens_app.gui.inspect.model.matches import Matches


class _Line(QStyledItemDelegate):
    def __init__(self, view: _Lines) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._view.line_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        hit, colours, font = self._view.hits[index.row()], theme.colours(), self._view.font()
        box = QRectF(option.rect)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            fill_rounded(painter, box, colours.chosen)
        elif option.state & QStyle.StateFlag.State_MouseOver and hit.locate:
            fill_rounded(painter, box, colours.raised)
        upper = box.adjusted(4, 2, -4, -box.height() / 2)
        lower = upper.translated(0, upper.height())
        score, metrics = f"{hit.score:.2f}", self._view.fontMetrics()
        names = upper.adjusted(0, 0, -metrics.horizontalAdvance(score) - 8, 0)
        painter.setFont(font)
        draw_text(painter, upper, score, colours.text, RIGHT)
        draw_text(painter, names, hit.name, colours.accent if hit.locate else colours.text)
        names.setLeft(min(names.right(), names.left() + metrics.horizontalAdvance(hit.name) + 8))
        draw_text(painter, names, hit.description, colours.text)
        painter.setFont(resized(font, 0.88))
        draw_text(painter, lower, shares(hit.coverage, hit.identity), colours.muted)
        draw_text(painter, lower, hit.code, colours.muted, RIGHT)
        painter.restore()


class _Lines(QListWidget):
    """As tall as its lines, since the page around it scrolls."""

    def __init__(self) -> None:
        super().__init__()
        self.hits: list[Hit] = []
        self.setItemDelegate(_Line(self))
        self.setMouseTracking(True)
        self.setStyleSheet("QListView { border: none; background: transparent; }")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Hits")

    @property
    def line_height(self) -> int:
        return 2 * self.fontMetrics().height() + 5

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        page = self.parentWidget()
        while page is not None and not isinstance(page, QScrollArea):
            page = page.parentWidget()
        if page is not None and (inside := page.widget()) and (item := self.currentItem()):
            middle = self.mapTo(inside, self.visualItemRect(item).center())
            page.ensureVisible(middle.x(), middle.y(), 0, self.line_height)


class HitList(QWidget):
    def __init__(self, matches: Matches, finding: HitFinding) -> None:
        super().__init__()
        self._matches, self._finding = matches, finding
        self.lines = _Lines()
        self.lines.itemSelectionChanged.connect(self._choose)
        self.lines.itemDoubleClicked.connect(lambda: self._choose(superposed=True))
        self.meaning = PlainLabel(role="note", wrap=True, squeeze=True)
        self.more = button("More Hits", finding.more, "Best first, however many are alike", "link")
        self.title = PlainLabel(
            "Nearest known domains: click one to check it", "note", squeeze=True
        )
        heading = row(self.title, PlainLabel("score ", "note"))
        heading.setStretch(0, 1)
        self.setLayout(
            column(heading, self.lines, row(self.more, STRETCH), self.meaning, spacing=2)
        )
        matches.hits_changed.connect(self._fill)
        matches.changed.connect(self._mark)
        self._fill()

    def _fill(self) -> None:
        matches, lines = self._matches, self.lines
        meaning = matches.source.meaning if matches.source else ""
        lines.blockSignals(True)
        lines.clear()
        lines.hits = list(matches.hits)
        for hit in lines.hits:
            spoken = f"{hit.name} {hit.description} {hit.score:.2f}"
            item = QListWidgetItem(f"{spoken}, {shares(hit.coverage, hit.identity)}", lines)
            item.setToolTip(plain_tooltip(f"{hit.tip or hit.description}\n\n{meaning}".strip()))
        lines.blockSignals(False)
        lines.setFixedHeight(len(lines.hits) * lines.line_height + 2)
        self.meaning.setText(meaning)
        self.more.setVisible(matches.has_more)
        self.setVisible(bool(lines.hits))
        self._mark()

    def _mark(self) -> None:
        evidence, names = self._matches.evidence, [each.name for each in self.lines.hits]
        chosen, current = evidence and evidence.hit.name, self.lines.currentRow()
        self.lines.blockSignals(True)
        if chosen not in names:
            self.lines.clearSelection()
        elif current < 0 or names[current] != chosen:
            self.lines.setCurrentRow(names.index(chosen))
        self.lines.blockSignals(False)

    def _choose(self, superposed: bool = False) -> None:
        if self.lines.selectedItems():
            self._finding.choose(self.lines.hits[self.lines.currentRow()], superposed=superposed)


def shares(coverage: float, identity: float) -> str:
    return f"covers {coverage:.0%} · {identity:.0%} identical"
