"""The contact map with its domain blocks, or the same square as distances or PAE."""

import math
from collections import defaultdict
from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from foldlens.base.text import one_line
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import resized
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.contacts.residue_plot import ResiduePlot
from foldlens_app.gui.inspect.views.sequence.scale import round_step

_MOST_CELLS = 700  # along each side
_EXPORTED_PIXELS = 1400
_PRINTED_CONTACTS = 350  # cells along each side: finer ones would vanish on paper
_TICK_SPACING = 42  # pixels
_MOST_BANDS = 4
_MOST_RULED = 24  # chains
_LONGEST_KEY = 5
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
        self._outlined: object = None
        self._selected.setZValue(2)
        self._cross.setZValue(2)
        for item in (self.cells, self._selected, self._cross):
            self.view.addItem(item, ignoreBounds=True)
        small = resized(self.font(), 0.85)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=small, tickLength=3, hideOverlappingLabels=False)
        self.getAxis("bottom").setHeight(self.fontMetrics().height() + 3)
        self.cells.exporting.connect(self._draw)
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

    def _draw(self, for_export: bool = False) -> None:
        document, network, colours = (
            self.state.document,
            self.state.contacts.network,
            theme.colours(),
        )
        if not self.isVisible():
            return
        self._outline()
        self.cells.clear()
        if document is None:
            return
        (left, right), (top, bottom) = self.view.viewRange()
        per_pixel = (right - left) / max(1, self.view.width())
        # A contact that is one pixel wide is too faint to read.
        least = 1.2 if self.kind is MapKind.CONTACTS else 1 / self.devicePixelRatioF()
        in_view = min(self._size, right - left)
        on_screen = max(least * per_pixel, in_view / _MOST_CELLS)
        in_print = in_view / (
            _PRINTED_CONTACTS if self.kind is MapKind.CONTACTS else _EXPORTED_PIXELS
        )
        step = math.ceil(in_print if for_export else on_screen)
        down, across = (
            range(max(0, int(low) // step * step), min(self._size, math.ceil(high)), step)
            for low, high in ((top, bottom), (left, right))
        )
        self._keep_square()
        self._number_axes(document, {"left": down, "bottom": across}, per_pixel)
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

    def _number_axes(self, document: Document, sides: dict[str, range], per_pixel: float) -> None:
        ticks = {side: _ticks(document, rows, per_pixel) for side, rows in sides.items()}
        for side, own in ticks.items():
            self.getAxis(side).setTicks([own])
        # Not the ticks' own width, which would change the scale that they were chosen for.
        chains = document.structure.chains
        widest = str(max(chain.numbers.max() for chain in chains))
        if len(chains) > 1:
            widest = f"{max((chain.key for chain in chains), key=len)[:_LONGEST_KEY]} {widest}"
        self.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance(widest) + 6)

    def _outline(self) -> None:
        """Blocks of one colour share a path, since an assembly has hundreds."""
        domains, document, colours = self.state.domain_map, self.state.document, theme.colours()
        if self._outlined == (domains, self.kind, colours):
            return
        self._outlined = (domains, self.kind, colours)
        paths: dict[str, QPainterPath] = defaultdict(QPainterPath)
        ruled = document is not None and len(document.works) <= _MOST_RULED
        for edge in document.starts[1:-1].tolist() if document and ruled else ():
            paths[""].addPolygon([QPointF(edge, 0), QPointF(edge, self._size)])
            paths[""].addPolygon([QPointF(0, edge), QPointF(self._size, edge)])
        for number, (work, domain) in enumerate(domains.members):
            segments = np.add(domains.partitions[work].segments(domain), work.sites.start).tolist()
            few = len(segments) <= _MOST_SEGMENTS
            pairs = product(segments, repeat=2) if few else zip(segments, segments, strict=True)
            for (left, right), (top, bottom) in pairs:
                paths[domains.colours[number]].addRect(
                    left, top, right - left + 1, bottom - top + 1
                )
        for item in self._outlines:
            self.view.removeItem(item)
        self._outlines = [QGraphicsPathItem(path) for path in paths.values()]
        plain = self.kind is MapKind.CONTACTS
        rule = QColor(colours.muted if plain else "#000000")
        rule.setAlpha(round(200 / max(1, len(domains.partitions) / 3) ** 0.7))
        for colour, item in zip(paths, self._outlines, strict=True):
            item.setPen(pg.mkPen(colour or rule, width=1 if plain or not colour else 1.6))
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


def _ticks(document: Document, sites: range, per_pixel: float) -> list[tuple[float, str]]:
    """Round author numbers where the chains in view have room for them, and else their names."""
    spans = {
        work: range(max(sites.start, work.sites.start), min(sites.stop, work.sites.stop))
        for work in document.works.values()
    }
    spans = {work: span for work, span in spans.items() if span}
    is_complex, least = len(document.works) > 1, _TICK_SPACING * per_pixel
    numbered = len(spans) == 1 or max(map(len, spans.values()), default=0) > 3 * least
    least *= (1.4 if is_complex else 1) if numbered else 0.6
    ticks: list[tuple[float, str]] = []
    for work, span in spans.items():
        key = one_line(work.chain.key)[:_LONGEST_KEY] if is_complex else ""
        wanted = [((span.start + span.stop) / 2, key)]
        if numbered:
            numbers = work.chain.numbers[span.start - work.sites.start :][: len(span)]
            rows = np.flatnonzero(numbers % round_step(0.7 * least) == 0).tolist()
            wanted = [(span[row] + 0.5, f"{key} {numbers[row]}".strip()) for row in rows] or wanted
        for place, text in wanted:
            room = least * (0.65 if numbered else 0.3 + 0.2 * len(text))
            if not ticks or place - ticks[-1][0] > room:
                ticks.append((place, text))
    return ticks
