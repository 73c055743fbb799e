"""The contact map with its domain blocks, or the same square as distances or PAE."""

import math
from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import resized
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.contacts.residue_plot import ResiduePlot
from foldlens_app.gui.inspect.views.sequence.scale import round_step

_MOST_CELLS = 700  # along each side
_EXPORTED_PIXELS = 1400
_TICK_SPACING = 42  # pixels
_MOST_SEGMENTS = 12  # of a domain whose every block is outlined


class _Cells(pg.ImageItem):  # type: ignore[misc]
    exporting = Signal(bool)

    def setExportMode(self, export: bool, opts: object = None) -> None:
        self.exporting.emit(export)


class ContactMap(ResiduePlot):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self.kind = MapKind.CONTACTS
        self.setAccessibleName("Contact map")
        self.view.invertY(True)
        self.cells, self._selected, self._cross = _Cells(), QGraphicsPathItem(), QGraphicsPathItem()
        self._outlines: list[QGraphicsPathItem] = []
        self._selected.setZValue(2)
        self._cross.setZValue(2)
        for item in (self.cells, self._selected, self._cross):
            self.view.addItem(item, ignoreBounds=True)
        small = resized(self.font(), 0.85)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=small, tickLength=3, hideOverlappingLabels=False)
        self.getAxis("bottom").setHeight(self.fontMetrics().height() + 3)
        self._whole = True
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw)
        self.cells.exporting.connect(self._draw)
        self.view.sigRangeChanged.connect(self._redraw)
        self.view.sigRangeChangedManually.connect(self._note_zoom)
        self.view.sigResized.connect(self._keep_whole)
        self.view.sigResized.connect(self._redraw)
        inspection.structure_changed.connect(self.show_all)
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

    def rows_at(self, point: QPointF) -> tuple[int, ...]:
        rows = (math.floor(point.y()), math.floor(point.x()))
        inside = all(0 <= row < self._size for row in rows)
        return tuple(dict.fromkeys(rows)) if inside else ()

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

    def _keep_whole(self) -> None:
        if self._whole:
            self.show_all()

    def _redraw(self) -> None:
        self._soon.start()

    def _draw(self, for_export: bool = False) -> None:
        document, network, colours = (
            self.state.document,
            self.state.contacts.network,
            theme.colours(),
        )
        self._outline_domains()
        self.cells.clear()
        if document is None:
            return
        (left, right), (top, bottom) = self.view.viewRange()
        per_pixel = (right - left) / max(1, self.view.width())
        # A contact that is one pixel wide is too faint to read.
        least = 1.2 if self.kind is MapKind.CONTACTS else 1 / self.devicePixelRatioF()
        in_view = min(self._size, right - left)
        on_screen = max(least * per_pixel, in_view / _MOST_CELLS)
        step = math.ceil(in_view / _EXPORTED_PIXELS if for_export else on_screen)
        down, across = (
            range(max(0, int(low) // step * step), min(self._size, math.ceil(high)), step)
            for low, high in ((top, bottom), (left, right))
        )
        self._keep_square()
        self._number_axis("left", down, per_pixel)
        self._number_axis("bottom", across, per_pixel)
        if not down or not across:
            return
        if self.kind is not MapKind.CONTACTS:
            pixels = map_images.value_pixels(document, self.kind, down, across)
        elif network is not None:
            pixels = map_images.contact_pixels(
                network, self.state.domain_map, down, across, colours.text, colours.surface
            )
        else:
            return
        if for_export:  # programs that show SVG would blur a small image
            times = math.ceil(_EXPORTED_PIXELS / max(pixels.shape))
            pixels = pixels.repeat(times, 0).repeat(times, 1)
        place = QRectF(across.start, down.start, len(across) * step, len(down) * step)
        self.cells.setImage(pixels, autoLevels=False, levels=None, rect=place)

    def _number_axis(self, side: str, rows: range, per_pixel: float) -> None:
        """Ticks at round author numbers, wherever in the chain those fall."""
        assert self.state.document is not None
        numbers = np.concatenate([chain.numbers for chain in self.state.document.structure.chains])
        least = _TICK_SPACING * per_pixel
        round_rows = np.flatnonzero(numbers[rows.start : rows.stop] % round_step(0.7 * least) == 0)
        ticks: list[tuple[float, str]] = []
        for row in (round_rows + rows.start).tolist():
            if not ticks or row - ticks[-1][0] > 0.65 * least:
                ticks.append((row + 0.5, str(numbers[row])))
        self.getAxis(side).setTicks([ticks])
        widest = self.fontMetrics().horizontalAdvance(f"{np.abs(numbers).max()}")
        self.getAxis("left").setWidth(widest + 8)

    def _outline_domains(self) -> None:
        domains = self.state.domain_map
        while len(self._outlines) < domains.count:
            self._outlines.append(QGraphicsPathItem())
            self._outlines[-1].setZValue(1)
            self.view.addItem(self._outlines[-1], ignoreBounds=True)
        for domain, outline in enumerate(self._outlines):
            path = QPainterPath()
            segments = wording.runs(domains.sites(domain)) if domain < domains.count else []
            few = len(segments) <= _MOST_SEGMENTS
            pairs = product(segments, repeat=2) if few else zip(segments, segments, strict=True)
            for (left, right), (top, bottom) in pairs:
                path.addRect(left, top, right - left + 1, bottom - top + 1)
            outline.setPath(path)
            width = 1 if self.kind is MapKind.CONTACTS else 1.6
            outline.setPen(pg.mkPen(domains.colours[min(domain, domains.count)], width=width))

    def _mark_selection(self) -> None:
        path, size = QPainterPath(), self._size
        path.setFillRule(Qt.FillRule.WindingFill)
        for first, last in wording.runs(self.state.selection):
            path.addRect(first, 0, last - first + 1, size)
            path.addRect(0, first, size, last - first + 1)
        wash = QColor(theme.colours().selection)
        wash.setAlpha(35)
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
