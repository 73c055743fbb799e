"""A confusion matrix as a picture, whose labels stay in place while its cells scroll."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from foldlens.base.text import one_line
from foldlens.classify.scores import Confusion
from foldlens.export.palette import DOMAIN_COLOURS, ink_on
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import plain_tooltip

Align = Qt.AlignmentFlag

READABLE_CELL, _LARGEST_CELL = 28, 96
_LONGEST_LABEL, _GAP = 170, 6
_SLANT = 40
_MISTAKE_COLOUR = DOMAIN_COLOURS[5]
_STEPS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


@dataclass(frozen=True)
class _Layout:
    window: QRectF
    """Where cells show."""
    cell: float
    slanted: bool


class MatrixView(QAbstractScrollArea):
    """Right answers are blue and mistakes orange. Rows are true classes."""

    cell_chosen = Signal(int, int)
    cell_opened = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.confusion = Confusion((), np.zeros((0, 0), dtype=np.intp))
        self.names: list[str] = []
        self.normalised = self.overview = False
        self.cell: tuple[int, int] | None = None
        self._label_width = 0
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Confusion matrix")
        self.setMinimumSize(260, 220)
        theme.changed.connect(self.refresh)

    def show_matrix(self, confusion: Confusion, names: list[str]) -> None:
        """`names` are for tooltips."""
        self.confusion, self.names, self.cell = confusion, names, None
        measure = self.fontMetrics().horizontalAdvance
        widths = (measure(one_line(label)) + 2 for label in confusion.labels)
        self._label_width = min(_LONGEST_LABEL, max(widths, default=0))
        self.refresh()

    def refresh(self) -> None:
        layout = self._layout(self.viewport().size())
        whole = layout.cell * len(self.confusion.labels)
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        for bar, room in zip(bars, (layout.window.width(), layout.window.height()), strict=True):
            bar.setRange(0, max(0, round(whole - room)))
            bar.setPageStep(round(room))
            bar.setSingleStep(READABLE_CELL)
        self.viewport().update()

    def whole_size(self) -> QSize:
        """With room for every cell, for a saved picture."""
        count = len(self.confusion.labels)
        cell = min(_LARGEST_CELL, max(READABLE_CELL, 400 // count), 3000 // count)
        left, top, right = self._margins(self._label_width + _GAP > cell)
        return QSize(left + cell * count + right + 1, top + cell * count + _GAP + 1)

    def cell_rect(self, true: int, predicted: int) -> QRectF:
        return self._rect(self._layout(self.viewport().size()), true, predicted)

    def describe(self, true: int, predicted: int) -> str:
        counts, names = self.confusion.counts, self.names
        count, total = counts[true, predicted], counts[true].sum()
        return (
            f"True: {names[true]}\nPredicted: {names[predicted]}\n"
            f"{count:,} of {total:,} ({count / max(1, total):.0%})"
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            cell = self._cell_at(QPointF(event.pos()))
            QToolTip.showText(
                event.globalPos(), plain_tooltip(self.describe(*cell) if cell else "")
            )
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._choose(self._cell_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self._choose(cell)
            self.cell_opened.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(Qt.Key(event.key()))
        if step is None or not self.confusion.labels:
            super().keyPressEvent(event)
            return
        moved = np.add(self.cell, step) if self.cell else np.zeros(2, dtype=int)
        true, predicted = moved.clip(0, len(self.confusion.labels) - 1).tolist()
        self._choose((true, predicted))
        window, rect = self._layout(self.viewport().size()).window, self.cell_rect(true, predicted)
        across = min(0, rect.left() - window.left()) + max(0, rect.right() - window.right())
        down = min(0, rect.top() - window.top()) + max(0, rect.bottom() - window.bottom())
        for bar, shift in ((self.horizontalScrollBar(), across), (self.verticalScrollBar(), down)):
            bar.setValue(bar.value() + round(shift))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), theme.colours().surface)
            if self.confusion.labels:
                layout = self._layout(self.viewport().size())
                rows = self._visible(
                    self.verticalScrollBar().value(), layout.window.height(), layout
                )
                across = self.horizontalScrollBar().value()
                columns = self._visible(across, layout.window.width(), layout)
                self._paint_labels(painter, layout, rows, columns)
                self._paint_cells(painter, layout, rows, columns)

    def _choose(self, cell: tuple[int, int] | None) -> None:
        self.cell = cell
        self.viewport().update()
        self.cell_chosen.emit(*(cell or (-1, -1)))

    def _margins(self, slanted: bool) -> tuple[int, int, int]:
        line, slant = self.fontMetrics().height(), math.radians(_SLANT)
        rise = round(self._label_width * math.sin(slant)) if slanted else 0
        overhang = round(self._label_width * math.cos(slant)) if slanted else 0
        return line + self._label_width + 3 * _GAP, 2 * line + rise + 2 * _GAP, overhang + _GAP

    def _layout(self, size: QSize) -> _Layout:
        count = max(1, len(self.confusion.labels))
        for slanted in (False, True):
            left, top, right = self._margins(slanted)
            width, height = max(1, size.width() - left - right), max(1, size.height() - top - _GAP)
            cell = min(_LARGEST_CELL, width / count, height / count)
            cell = cell if self.overview else max(READABLE_CELL, math.floor(cell))
            if self._label_width + _GAP <= cell:
                break
        across, down = min(width, cell * count), min(height, cell * count)
        window = QRectF(left + (width - across) // 2, top + (height - down) // 2, across, down)
        return _Layout(window, cell, slanted)

    def _rect(self, layout: _Layout, true: int, predicted: int) -> QRectF:
        left = layout.window.left() + predicted * layout.cell - self.horizontalScrollBar().value()
        top = layout.window.top() + true * layout.cell - self.verticalScrollBar().value()
        return QRectF(left, top, layout.cell, layout.cell)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        layout = self._layout(self.viewport().size())
        offset = (point - self._rect(layout, 0, 0).topLeft()) / layout.cell
        cell = int(offset.y()), int(offset.x())
        inside = layout.window.contains(point) and max(cell) < len(self.confusion.labels)
        return cell if inside else None

    def _visible(self, scrolled: int, room: float, layout: _Layout) -> range:
        stop = math.ceil((scrolled + room) / layout.cell)
        return range(int(scrolled / layout.cell), min(len(self.confusion.labels), stop))

    def _paint_labels(
        self, painter: QPainter, layout: _Layout, rows: range, columns: range
    ) -> None:
        colours, window, line = theme.colours(), layout.window, self.fontMetrics().height()
        left, top, _ = self._margins(layout.slanted)
        painter.setPen(colours.muted)
        title = QRectF(window.left() - 50, window.top() - top + _GAP, window.width() + 100, line)
        painter.drawText(title, Align.AlignCenter, "Predicted class")
        painter.save()
        painter.translate(window.left() - left + _GAP, window.center().y())
        painter.rotate(-90)
        painter.drawText(QRect(-100, 0, 200, line), Align.AlignCenter, "True class")
        painter.restore()
        for side, indices in enumerate((rows, columns)):
            # In an overview there is room for every few labels only.
            for index in indices[:: math.ceil(line * (1 + side / 2) / layout.cell)]:
                label = one_line(self.confusion.labels[index])
                label = self.fontMetrics().elidedText(
                    label, Qt.TextElideMode.ElideMiddle, self._label_width
                )
                chosen = self.cell is not None and self.cell[side] == index
                painter.setPen(colours.accent if chosen else colours.text)
                centre, width = self._rect(layout, index, index).center(), self._label_width
                if side == 0 and window.top() <= centre.y() <= window.bottom():
                    box = QRectF(window.left() - _GAP - width, centre.y() - line / 2, width, line)
                    painter.drawText(box, Align.AlignRight, label)
                elif side == 1 and window.left() <= centre.x() <= window.right():
                    painter.save()
                    painter.translate(centre.x(), window.top() - line / 2 - 2)
                    painter.rotate(-_SLANT * layout.slanted)
                    box = QRectF(0 if layout.slanted else -width / 2, -line / 2, width, line)
                    painter.drawText(
                        box, Align.AlignLeft if layout.slanted else Align.AlignHCenter, label
                    )
                    painter.restore()

    def _paint_cells(self, painter: QPainter, layout: _Layout, rows: range, columns: range) -> None:
        colours, counts = theme.colours(), self.confusion.counts
        totals = counts.sum(axis=1, keepdims=True) if self.normalised else counts.max()
        shares = counts / np.maximum(1, totals)
        painter.setClipRect(layout.window)
        painter.fillRect(layout.window, colours.window)
        roomy = layout.cell >= READABLE_CELL
        if roomy:
            painter.setPen(colours.surface)
            for row in rows:
                painter.drawRect(
                    self._rect(layout, row, 0).united(self._rect(layout, row, columns[-1]))
                )
            for column in columns:
                painter.drawRect(
                    self._rect(layout, 0, column).united(self._rect(layout, rows[-1], column))
                )
        font = painter.font()
        font.setPixelSize(round(min(17, 7 + layout.cell / 7)))
        painter.setFont(font)
        in_view = counts[rows.start : rows.stop, columns.start : columns.stop]
        for row, column in (np.argwhere(in_view) + np.array([rows.start, columns.start])).tolist():
            strength = 0.15 + 0.85 * math.sqrt(shares[row, column])
            colour = _mix(colours.accent if row == column else _MISTAKE_COLOUR, strength)
            rect = self._rect(layout, row, column)
            painter.fillRect(rect.adjusted(roomy, roomy, 0, 0), colour)
            if roomy:
                painter.setPen(ink_on(colour.name()))
                painter.drawText(rect, Align.AlignCenter, self._number(row, column, shares, layout))
        if self.cell is not None:
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.drawRect(self._rect(layout, *self.cell).adjusted(1, 1, -1, -1))

    def _number(self, row: int, column: int, shares: np.ndarray, layout: _Layout) -> str:
        count, wide = self.confusion.counts[row, column], layout.cell > 1.4 * READABLE_CELL
        if self.normalised:
            return f"{round(100 * shares[row, column]) or '<1'}{'%' * wide}"
        return str(count) if wide or count < 10_000 else f"{count // 1000}k"


def _mix(colour: str, strength: float) -> QColor:
    """Part of the way from the colour of an empty cell to this one."""
    empty, full = (np.array(QColor(each).getRgbF()) for each in (theme.colours().window, colour))
    return QColor.fromRgbF(*(empty + strength * (full - empty)))
