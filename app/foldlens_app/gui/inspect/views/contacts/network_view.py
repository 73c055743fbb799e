"""The contact network as nodes and links."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QTimer
from PySide6.QtGui import QColor, QPainter, QPen

from foldlens.base.arrays import Floats, Indices
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.pictures import Sheet
from foldlens_app.gui.inspect.controllers.contacts import ContactFinding
from foldlens_app.gui.inspect.model.colouring import colouring
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts.residue_plot import ResiduePlot
from foldlens_app.gui.inspect.views.legend import Legend

_PICK_RADIUS = 9  # pixels
_HEAD_START_MS = 250
_MOST_LINKS = 8_000
_MOST_NODES = 2_500
_PRINTED, _MARGIN = 600, 14  # pixels


class _Figure(Sheet):
    """The whole network, above the key to its colours."""

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state, self._key = state, Legend()
        self._key.explain(colouring(state))
        points = np.zeros((1, 2)) if state.contacts.points is None else state.contacts.points
        self._scale = _PRINTED / max(1, *np.ptp(points, axis=0))
        self._places = (points - (points[:, 0].min(), points[:, 1].max())) * (1, -1) * self._scale
        self._key_top = round(self._places[:, 1].max()) + _MARGIN
        height = self._key_top + self._key.heightForWidth(_PRINTED)
        self._places[:, 0] += (_PRINTED - self._places[:, 0].max()) / 2
        self.resize(_PRINTED + 2 * _MARGIN, height + 2 * _MARGIN)

    def draw(self, painter: QPainter) -> None:
        state, colours, shades = self._state, theme.colours(), self._key.colouring
        if (network := state.contacts.network) is None or state.contacts.points is None:
            return
        assert shades is not None
        painter.translate(_MARGIN, _MARGIN)
        for edges, colour in _links(state, network.edges):
            painter.setPen(QPen(QColor(colour), 0.7))
            painter.drawLines([QLineF(*ends.ravel()) for ends in self._places[edges]])
        radius = float(np.clip(0.15 * self._scale, 2, 5.5))
        painter.setPen(QPen(QColor(colours.surface), 0.4))
        for site in range(0, len(self._places), 1 + len(self._places) // _MOST_NODES):
            painter.setBrush(QColor(shades.palette[shades.index[site]]))
            painter.drawEllipse(QPointF(*self._places[site]), radius, radius)
        painter.translate(0, self._key_top)
        self._key.draw(painter, _PRINTED, colours.text)


class NetworkView(ResiduePlot):
    """A very large network is thinned out evenly: at that size its marks would overlap anyway."""

    def __init__(self, inspection: Inspection, finding: ContactFinding) -> None:
        super().__init__(inspection)
        self._finding = finding
        self.setAccessibleName("Contact network")
        self.hideAxis("left")
        self.hideAxis("bottom")
        self._inside, self._between = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.nodes, self._ring = pg.ScatterPlotItem(pen=None), pg.ScatterPlotItem(brush=None)
        for item in (self._inside, self._between, self.nodes, self._ring):
            self.view.addItem(item, ignoreBounds=True)
        # The layout would compete with the classes and the cartoon, which matter more.
        self._later = QTimer(self, singleShot=True, interval=_HEAD_START_MS)
        self._later.timeout.connect(self._lay_out)
        self.view.sigRangeChangedManually.connect(self._note_zoom)
        self._points: Floats | None = None
        inspection.contacts_changed.connect(self._follow_points)
        inspection.hover_changed.connect(self._mark_hover)
        for signal in (inspection.changed, theme.changed):
            signal.connect(self._redraw)

    def show_all(self) -> None:
        self._whole = True
        if (points := self.state.contacts.points) is not None:
            low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
            self.view.setRange(QRectF(*low, *(high - low)), padding=0.02)
        self._redraw()

    def for_print(self) -> Sheet:
        return _Figure(self.state)

    def rows_at(self, point: QPointF) -> tuple[int, ...]:
        if (points := self.state.contacts.points) is None:
            return ()
        misses = np.linalg.norm(points - [point.x(), point.y()], axis=1)
        near = misses.min() <= _PICK_RADIUS * self.view.viewPixelSize()[0]
        return (int(misses.argmin()),) if near else ()

    def _follow_points(self) -> None:
        if self.state.contacts.points is not self._points:
            self._points = self.state.contacts.points
            self.show_all()

    def _lay_out(self) -> None:
        if self.isVisible():
            self._finding.draw()

    def _note_zoom(self) -> None:
        self._whole = False
        self._redraw()

    def _draw(self) -> None:
        network, points, colours = (
            self.state.contacts.network,
            self.state.contacts.points,
            theme.colours(),
        )
        if network is None or points is None:
            for item in (self._inside, self._between, self.nodes):
                item.setData([], [])
            if self.isVisible():
                self._later.start()
            return
        if not self.isVisible():
            return
        (left, right), (low, high) = self.view.viewRange()
        x, y = points.T
        seen = (left <= x) & (x <= right) & (low <= y) & (y <= high)
        edges = network.edges[seen[network.edges].any(axis=1)]
        curves = (self._inside, self._between)
        for curve, (links, colour) in zip(curves, _links(self.state, edges), strict=True):
            curve.setData(*points[links].reshape(-1, 2).T, connect="pairs", pen=pg.mkPen(colour))
        shades = colouring(self.state)
        brushes = np.array([pg.mkBrush(each) for each in (*shades.palette, colours.selection)])
        index = shades.index.copy()
        index[self.state.selection] = len(shades.palette)
        rows = np.flatnonzero(seen)[:: 1 + seen.sum() // _MOST_NODES]
        rows = np.append(rows, self.state.selection[:: 1 + len(self.state.selection) // 100])
        size = round(np.clip(0.3 / self.view.viewPixelSize()[0], 3.5, 11) * 2) / 2
        self.nodes.setData(pos=points[rows], brush=brushes[index[rows]], size=size)

    def _mark_hover(self) -> None:
        points = self.state.contacts.points
        if points is not None and self.isVisible():
            pen = pg.mkPen(theme.colours().selection, width=2)
            self._ring.setData(pos=points[list(self.state.hover)], pen=pen, size=12)


def _links(state: Inspection, edges: Indices) -> list[tuple[Indices, str]]:
    """Those inside domains and those between them, each with its colour."""
    between, colours = state.domain_map.crossings(edges), theme.colours()
    inks = (blend(colours.muted, colours.surface, 0.35), colours.text)
    kinds = zip((edges[~between], edges[between]), inks, strict=True)
    return [(each[:: 1 + len(each) // _MOST_LINKS], ink) for each, ink in kinds]
