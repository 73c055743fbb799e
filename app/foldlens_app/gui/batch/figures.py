"""Batch's map and its charts, laid out for paper with every name whole."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from foldlens.base.arrays import Floats
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import RIGHT, draw_text
from foldlens_app.gui.common.pictures import Sheet

_SIDE, _BAR, _MARGIN, _LINE = 460, 240, 14, 22  # pixels


class MapSheet(Sheet):
    def __init__(self, dots: Sequence[tuple[str, Floats]], key: Sequence[tuple[str, str]]) -> None:
        """Each colour's places, the lowest layer first, and what some of the colours stand for."""
        super().__init__()
        self._dots, self.key = dots, key
        widest = max((self.fontMetrics().horizontalAdvance(name) for _, name in key), default=0)
        self.resize(_SIDE + widest + 5 * _MARGIN, _SIDE + 2 * _MARGIN)

    def draw(self, painter: QPainter) -> None:
        every = np.concatenate([places for _, places in self._dots])
        if not len(every):
            return
        middle = (every.min(axis=0) + every.max(axis=0)) / 2
        scale = np.array([_SIDE, -_SIDE]) / (np.ptp(every, axis=0).max() or 1)
        radius = float(np.clip(80 / np.sqrt(len(every)), 1.5, 4))
        painter.setPen(Qt.PenStyle.NoPen)
        for colour, places in self._dots:
            painter.setBrush(QColor(colour))
            for x, y in ((places - middle) * scale + _SIDE / 2 + _MARGIN).tolist():
                painter.drawEllipse(QPointF(x, y), radius, radius)
        for line, (colour, name) in enumerate(self.key):
            box = QRectF(_SIDE + 4 * _MARGIN, _MARGIN + line * _LINE, self.width(), _LINE)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(box.left() - 10, box.center().y()), 4, 4)
            draw_text(painter, box, name, theme.colours().text)


class BarSheet(Sheet):
    def __init__(self, title: str, unit: str, bars: Sequence[tuple[str, int, str]]) -> None:
        """A bar has a name, a count and a colour."""
        super().__init__()
        self._title, self._unit, self._bars = title, unit, bars
        names = [title, *(name for name, _, _ in bars)]
        self._left = max(map(self.fontMetrics().horizontalAdvance, names)) + 2 * _MARGIN
        self.resize(self._left + _BAR + 5 * _MARGIN, (len(bars) + 1) * _LINE + 2 * _MARGIN)

    def draw(self, painter: QPainter) -> None:
        colours, most = theme.colours(), max([1, *(count for _, count, _ in self._bars)])
        names = QRectF(0, _MARGIN, self._left - 8, _LINE)
        draw_text(painter, names, self._title, colours.muted, RIGHT)
        draw_text(painter, QRectF(self._left, _MARGIN, _BAR, _LINE), self._unit, colours.muted)
        for name, count, colour in self._bars:
            names.translate(0, _LINE)
            bar = QRectF(self._left, names.top() + 4, _BAR * count / most, _LINE - 8)
            painter.fillRect(bar, colour)
            draw_text(painter, names, name, colours.text, RIGHT)
            after = QRectF(bar.right() + 5, names.top(), 5 * _MARGIN, _LINE)
            draw_text(painter, after, f"{count:,}", colours.text)
