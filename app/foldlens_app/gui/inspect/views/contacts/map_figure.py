"""The map as a figure: framed, with numbered axes, the domains along two edges, and its key."""

import math
from dataclasses import replace

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QImage, QPainter, QPen, QTransform

from foldlens.export.palette import ink_on
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import CENTRE, RIGHT, draw_text
from foldlens_app.gui.common.pictures import Sheet
from foldlens_app.gui.inspect.model.colouring import by_domain
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images, map_marks
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.legend import Legend

_SIDE, _MARGIN, _STRIP, _TICK = 460, 10, 18, 4  # pixels
_PIXELS = 1400  # programs that show SVG would blur a smaller image
_CONTACT_CELLS = 350  # along each side: finer ones would vanish on paper
_MOST_IN_KEY = 30


class MapFigure(Sheet):
    def __init__(self, state: Inspection, kind: MapKind, down: range, across: range) -> None:
        super().__init__()
        assert state.document is not None
        self._state, self._kind, self._down, self._across = state, kind, down, across
        scale = _SIDE / max(len(down), len(across))
        self._ticks = [map_marks.ticks(state.document, x, 1 / scale) for x in (down, across)]
        metrics = QFontMetrics(self.font())
        widest = max((metrics.horizontalAdvance(text) for _, text in self._ticks[0]), default=0)
        left, line = _MARGIN + metrics.height() + widest + 3 * _TICK, metrics.height()
        self._frame = QRectF(left, _MARGIN + _STRIP, len(across) * scale, len(down) * scale)
        self._place = QTransform(
            scale, 0, 0, scale, left - across.start * scale, self._frame.top() - down.start * scale
        )
        key, domains = map_images.key(kind, theme.colours().text), by_domain(state.domain_map).key
        named = [each for each in domains if each[0] in state.domain_map.colours[:-1]]
        self._key = Legend()
        self._key.explain(
            replace(key, key=(*key.key, *named)) if len(named) <= _MOST_IN_KEY else key
        )
        self._key_top = self._frame.bottom() + 2 * line + 5 * _TICK
        height = self._key_top + self._key.heightForWidth(_SIDE) + _MARGIN
        self.resize(left + _SIDE + _STRIP + _MARGIN, round(height))

    def draw(self, painter: QPainter) -> None:
        ink = theme.colours().text
        painter.save()
        painter.setClipRect(self._frame)
        self._draw_cells(painter)
        self._draw_outlines(painter)
        painter.restore()
        painter.setPen(ink)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(self._frame)
        self._draw_axes(painter, ink)
        self._draw_domains(painter)
        painter.translate(self._frame.left() - _TICK, self._key_top)
        self._key.draw(painter, _SIDE, ink)

    def _draw_cells(self, painter: QPainter) -> None:
        cells = _CONTACT_CELLS if self._kind is MapKind.CONTACTS else _PIXELS
        step = math.ceil(max(len(self._down), len(self._across)) / cells)
        down, across = self._down[::step], self._across[::step]
        if (pixels := map_images.pixels(self._state, self._kind, down, across)) is None:
            return
        times = math.ceil(_PIXELS / max(pixels.shape))
        pixels = pixels.repeat(times, 0).repeat(times, 1)
        (height, width, _), data = pixels.shape, pixels.tobytes()
        image = QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888)
        painter.drawImage(self._frame, image)

    def _draw_outlines(self, painter: QPainter) -> None:
        """Cut to the frame here, since not every program honours a clip in SVG."""
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen, path in map_marks.outlines(self._state, self._kind):
            painter.setPen(QPen(pen.color(), pen.widthF()))
            for polygon in self._place.map(path).toSubpathPolygons():
                box = polygon.boundingRect().adjusted(0, 0, 0.01, 0.01) & self._frame
                if not box.isEmpty():
                    painter.drawRect(box)

    def _draw_axes(self, painter: QPainter, ink: str) -> None:
        frame, line = self._frame, painter.fontMetrics().height()
        for place, text in self._ticks[0]:
            y = self._place.map(QPointF(0, place)).y()
            painter.drawLine(QLineF(frame.left() - _TICK, y, frame.left(), y))
            draw_text(
                painter, QRectF(0, y - line, frame.left() - 2 * _TICK, 2 * line), text, ink, RIGHT
            )
        for place, text in self._ticks[1]:
            x, y = self._place.map(QPointF(place, 0)).x(), frame.bottom() + _TICK
            painter.drawLine(QLineF(x, frame.bottom(), x, y))
            draw_text(painter, QRectF(x - 60, y + 2, 120, line), text, ink, CENTRE)
        # A row of PAE is the residue that the prediction was aligned on.
        is_pae = self._kind is MapKind.PAE
        down, across = ("Aligned residue", "Scored residue") if is_pae else ("Residue", "Residue")
        title = QRectF(-_SIDE / 2, 0, _SIDE, line)
        below = title.translated(frame.center().x(), frame.bottom() + line + 3 * _TICK)
        draw_text(painter, below, across, ink, CENTRE)
        painter.save()
        painter.translate(_MARGIN, frame.center().y())
        painter.rotate(-90)
        draw_text(painter, title, down, ink, CENTRE)
        painter.restore()

    def _draw_domains(self, painter: QPainter) -> None:
        domains, frame, thick = self._state.domain_map, self._frame, _STRIP - 3
        top = QRectF(frame.left(), frame.top() - _STRIP, frame.width(), thick)
        side = QRectF(frame.right() + 3, frame.top(), thick, frame.height())
        for number, colour in enumerate(domains.colours[:-1]):
            for first, last in map_marks.segments(domains, number):
                size = last + 1 - first
                block = self._place.mapRect(QRectF(first, first, size, size))
                above = QRectF(block.left(), top.top(), block.width(), thick) & top
                beside = QRectF(side.left(), block.top(), thick, block.height()) & side
                for box in (above, beside):
                    painter.fillRect(box, colour)
                name = domains.name(number)
                if painter.fontMetrics().horizontalAdvance(name) + 4 <= above.width():
                    draw_text(painter, above, name, ink_on(colour), CENTRE)
