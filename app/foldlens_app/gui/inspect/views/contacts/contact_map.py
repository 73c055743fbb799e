"""The contact map with its domain blocks, or the same square as distances or PAE."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import resized
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images, map_marks
from foldlens_app.gui.inspect.views.contacts.map_figure import MapFigure
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.contacts.residue_plot import ResiduePlot

_MOST_CELLS = 700  # along each side
_MOST_BANDS = 4


class ContactMap(ResiduePlot):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self.kind = MapKind.CONTACTS
        self.setAccessibleName("Contact map")
        self.view.invertY(True)
        self.cells = pg.ImageItem()
        self._selected, self._cross = QGraphicsPathItem(), QGraphicsPathItem()
        self._outlines: list[QGraphicsPathItem] = []
        self._outlined: object = None
        self._selected.setZValue(2)
        self._cross.setZValue(2)
        for item in (self.cells, self._selected, self._cross):
            self.view.addItem(item, ignoreBounds=True)
        small = resized(self.font(), 0.85)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=small, tickLength=3, hideOverlappingLabels=False)
        self.getAxis("bottom").setHeight(self.fontMetrics().height() + 3)
        self.view.sigRangeChanged.connect(self._redraw)
        self.view.sigRangeChangedManually.connect(self._note_zoom)
        self.view.sigResized.connect(self._redraw)
        inspection.structure_changed.connect(self._start_afresh)
        inspection.selection_changed.connect(self._mark_selection)
        inspection.hover_changed.connect(self._mark_hover)
        for signal in (inspection.draft_changed, inspection.contacts_changed, theme.changed):
            signal.connect(self._redraw)

    @property
    def _size(self) -> int:
        return len(self.state.document.ca) if self.state.document else 0

    def show_kind(self, kind: MapKind) -> None:
        self.kind = kind
        self._redraw()

    def show_all(self) -> None:
        size = max(1, self._size)
        self._whole = True
        self.view.setRange(QRectF(0, 0, size, size), padding=0.01)
        self._redraw()

    def for_print(self) -> MapFigure:
        whole, (down, across) = range(self._size), self._in_view()
        is_part = bool(down and across) and not self._whole
        return MapFigure(self.state, self.kind, *((down, across) if is_part else (whole, whole)))

    def rows_at(self, point: QPointF) -> tuple[int, ...]:
        rows = (math.floor(point.y()), math.floor(point.x()))
        inside = all(0 <= row < self._size for row in rows)
        return tuple(dict.fromkeys(rows)) if inside else ()

    def _start_afresh(self) -> None:
        self._outlined = None
        map_images.painted.cache_clear()
        self.show_all()

    def _note_zoom(self) -> None:
        shown = self.view.viewRect()
        self._whole = False
        if min(shown.width(), shown.height()) > 1.05 * self._size:
            self.show_all()

    def _keep_square(self) -> None:
        """Centre a square, so that the axes lie along the map's edges."""
        width = self.width() - self.getAxis("left").width()
        spare = (width - self.height() + self.getAxis("bottom").height()) / 2
        across, down = max(spare, 1), max(-spare, 1)
        self.getPlotItem().layout.setContentsMargins(across, down + 4, across + 4, down)

    def _in_view(self, step: int = 1) -> tuple[range, range]:
        """The sites down the map, and those across it."""
        across, down = (
            range(max(0, int(low) // step * step), min(self._size, math.ceil(high)), step)
            for low, high in self.view.viewRange()
        )
        return down, across

    def _draw(self) -> None:
        if not self.isVisible():
            return
        self._outline()
        self.cells.clear()
        if (document := self.state.document) is None:
            return
        width = self.view.viewRect().width()
        per_pixel = width / max(1, self.view.width())
        # A contact that is one pixel wide is too faint to read.
        least = 1.2 if self.kind is MapKind.CONTACTS else 1 / self.devicePixelRatioF()
        step = math.ceil(max(least * per_pixel, min(self._size, width) / _MOST_CELLS))
        down, across = self._in_view(step)
        self._keep_square()
        self._number_axes(document, {"left": down, "bottom": across}, per_pixel)
        if (pixels := map_images.pixels(self.state, self.kind, down, across)) is not None:
            place = QRectF(across.start, down.start, len(across) * step, len(down) * step)
            self.cells.setImage(pixels, autoLevels=False, levels=None, rect=place)

    def _number_axes(self, document: Document, sides: dict[str, range], per_pixel: float) -> None:
        for side, rows in sides.items():
            self.getAxis(side).setTicks([map_marks.ticks(document, rows, per_pixel)])
        # Not the ticks' own width, which would change the scale that they were chosen for.
        chains = document.structure.chains
        widest = str(max(chain.numbers.max() for chain in chains))
        if len(chains) > 1:
            key = max((chain.key for chain in chains), key=len)
            widest = f"{key[: map_marks.LONGEST_KEY]} {widest}"
        self.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance(widest) + 6)

    def _outline(self) -> None:
        wanted = (self.state.domain_map, self.kind, theme.colours())
        if self._outlined == wanted:
            return
        while self._outlines:
            self.view.removeItem(self._outlines.pop())
        self._outlined = wanted
        for pen, path in map_marks.outlines(self.state, self.kind):
            self._outlines.append(item := QGraphicsPathItem(path))
            item.setPen(pen)
            item.setZValue(1)
            self.view.addItem(item, ignoreBounds=True)

    def _mark_selection(self) -> None:
        path, size = QPainterPath(), self._size
        path.setFillRule(Qt.FillRule.WindingFill)
        runs = wording.runs(self.state.selection)
        scattered = len(runs) > _MOST_BANDS  # as bands, they would hide the map
        reach = size / 30 if scattered else size
        for first, last in runs:
            path.addRect(first, 0, last - first + 1, reach)
            path.addRect(0, first, reach, last - first + 1)
        wash = QColor(theme.colours().selection)
        wash.setAlpha(255 if scattered else 35)
        self._selected.setPen(pg.mkPen(wash))
        self._selected.setBrush(wash)
        self._selected.setPath(path)

    def _mark_hover(self) -> None:
        path, size = QPainterPath(), self._size
        if rows := self.state.hover:
            path.moveTo(0, rows[0] + 0.5)
            path.lineTo(size, rows[0] + 0.5)
            path.moveTo(rows[-1] + 0.5, 0)
            path.lineTo(rows[-1] + 0.5, size)
        self._cross.setPen(pg.mkPen(theme.colours().selection))
        self._cross.setPath(path)
