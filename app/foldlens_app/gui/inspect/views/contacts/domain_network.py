"""The network with one node a domain, and a link for each interface."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from foldlens.analysis.interfaces import Packing
from foldlens.base.arrays import Floats
from foldlens.base.text import counted
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import draw_tag, resized
from foldlens_app.gui.common.widgets import plain_tooltip
from foldlens_app.gui.inspect.controllers.interfaces import InterfaceFinding
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.interfaces import DomainNetwork
from foldlens_app.gui.inspect.views.contacts.interfaces import (
    node_in_words,
    packing_in_words,
    why_empty,
)
from foldlens_app.gui.inspect.views.contacts.residue_plot import ResiduePlot

_PICK_RADIUS = 5  # pixels
_MOST_TAGS = 60
_MOST_SMOOTH = 300  # links
_LONGEST_TAG = 18
_DOUBTFUL = (Packing.UNSURE, Packing.OVERLAPPING)


class _Drawing(QGraphicsItem):
    """Paints in pixels, so that zooming spreads the nodes and leaves their size alone."""

    def __init__(self, view: "DomainNetworkView") -> None:
        super().__init__()
        self._view = view

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 1e5, 1e5)

    def paint(self, painter: QPainter, *_: object) -> None:
        self._view.draw(painter)


class DomainNetworkView(ResiduePlot):
    def __init__(self, inspection: Inspection, finding: InterfaceFinding) -> None:
        super().__init__(inspection)
        self._finding = finding
        self._shown: DomainNetwork | None = None
        self._tags: dict[int, QRectF] = {}
        self.setAccessibleName("Network of domains")
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.view.setAspectLocked(False)
        self._drawing = _Drawing(self)
        self.scene().addItem(self._drawing)
        self.view.sigTransformChanged.connect(lambda: self._drawing.update())
        for signal in (inspection.changed, theme.changed):
            signal.connect(self._draw)

    def _redraw(self) -> None:
        self._draw()  # which is cheap, and must not show the file before this one

    def show_all(self) -> None:
        self.view.setRange(QRectF(0, 0, 1, 1), padding=0)

    def rows_at(self, point: QPointF) -> tuple[int, ...]:
        return ()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        (node, link), network, text = self._under(event.position()), self._shown, ""
        if network and node is not None:
            text = node_in_words(network.nodes[node])
        elif network and link is not None:
            found = network.interfaces[link]
            text = f"{network.name(link)}: {counted(found.contacts, 'contact')}. "
            text += packing_in_words(found)
        self.setToolTip(plain_tooltip(text))

    def click(self, event: QMouseEvent) -> None:
        node, link = self._under(event.position())
        if self._shown and node is not None:
            self.state.choose(self._shown.nodes[node].domain, self._shown.nodes[node].work)
        elif link is not None:
            self._finding.show(link)
        else:
            self.state.select([])

    def places(self) -> Floats:
        """Of the nodes, in pixels. The margins keep the outermost labels whole."""
        assert self._shown is not None
        points, (across, down) = self._shown.points, self.view.viewRange()
        metrics, size = self.fontMetrics(), np.array([self.width(), self.height()])
        longest = max((node.name[:_LONGEST_TAG] for node in self._shown.nodes), key=len)
        margin = np.array([metrics.horizontalAdvance(longest) / 2 + 10, metrics.height()]) / size
        low, high = np.array([across, down]).T
        shares = (margin + points * (1 - 2 * margin) - low) / (high - low)
        return np.asarray(np.column_stack([shares[:, 0], 1 - shares[:, 1]]) * size)

    def draw(self, painter: QPainter) -> None:
        network, colours = self._shown, theme.colours()
        painter.setFont(resized(self.font(), 0.85, bold=bool(network and network.nodes)))
        if network is None or not network.nodes:
            painter.setPen(colours.muted)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect(), flags, why_empty(self.state))
            return
        places = self.places()
        seen = ((places >= 0) & (places <= (self.width(), self.height()))).all(axis=1)
        self._draw_links(painter, network, places, np.flatnonzero(seen))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_nodes(painter, network, places, np.flatnonzero(seen).tolist())

    def _draw_links(
        self, painter: QPainter, network: DomainNetwork, places: Floats, seen: np.ndarray
    ) -> None:
        colours, chosen = theme.colours(), network.link_of(self.state.selection)
        links = np.flatnonzero(np.isin(network.links, seen).any(axis=1))
        crowded = len(links) > _MOST_SMOOTH
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not crowded)
        painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DotLine))
        painter.drawLines([QLineF(*ends.ravel()) for ends in places[network.backbone]])
        scale = min(0.6, 3 / np.sqrt(1 + len(seen)))
        for link in links[::-1].tolist():
            found = network.interfaces[link]
            width = 1 if crowded and link != chosen else np.clip(scale * found.contacts**0.5, 1, 7)
            ink = colours.warning if found.packing in _DOUBTFUL else colours.muted
            pen = QPen(QColor(colours.selection if link == chosen else ink), width)
            pen.setStyle(Qt.PenStyle.DashLine if found.packing in _DOUBTFUL else pen.style())
            painter.setPen(pen)
            painter.drawLine(QLineF(*places[network.links[link]].ravel()))

    def _draw_nodes(
        self, painter: QPainter, network: DomainNetwork, places: Floats, seen: list[int]
    ) -> None:
        """A node has a label if that covers no other node or label, and is otherwise a dot."""
        colours, metrics, self._tags = theme.colours(), painter.fontMetrics(), {}
        for index in seen:
            node, centre = network.nodes[index], QPointF(*places[index])
            is_chosen = (node.work, node.domain) == (self.state.work, self.state.domain)
            rim = colours.text if is_chosen else colours.surface
            text = node.name[:_LONGEST_TAG]
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 12, metrics.height() + 2)
            box.moveCenter(centre)
            if (
                len(seen) <= _MOST_TAGS
                and not any(box.intersects(each) for each in self._tags.values())
                and sum(box.contains(*places[each]) for each in seen) == 1
            ):
                self._tags[index] = draw_tag(painter, centre, text, node.colour, rim)
            else:
                painter.setPen(QPen(QColor(rim), 1.5))
                painter.setBrush(QColor(node.colour))
                radius = float(np.clip(50 / np.sqrt(len(seen)), 3, 6))
                painter.drawEllipse(centre, radius, radius)

    def _under(self, point: QPointF) -> tuple[int | None, int | None]:
        """The node at a pixel, or else the link."""
        if self._shown is None or not self._shown.nodes:
            return None, None
        for node, box in self._tags.items():
            if box.contains(point):
                return node, None
        places = self.places() - (point.x(), point.y())
        misses = np.linalg.norm(places, axis=1)
        if misses.min() <= _PICK_RADIUS + 2:
            return int(misses.argmin()), None
        starts, stops = places[self._shown.links].transpose(1, 0, 2)
        spans = stops - starts
        along = np.clip(-(starts * spans).sum(axis=1) / ((spans**2).sum(axis=1) + 1e-9), 0, 1)
        misses = np.linalg.norm(starts + along[:, None] * spans, axis=1)
        return None, int(misses.argmin()) if misses.min(initial=np.inf) <= _PICK_RADIUS else None

    def _draw(self) -> None:
        if not self.isVisible():
            self._shown = None  # or a closed file would stay in memory
            return
        self._finding.find()
        if (network := self.state.contacts.domain_network) is not self._shown:
            self._shown, self._tags = network, {}
            self.show_all()
        self._drawing.update()
