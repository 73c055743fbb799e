"""The network with one node a domain, and a link for each interface."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from foldlens.analysis.interfaces import Packing
from foldlens.base.arrays import Floats
from foldlens.base.text import counted, one_line
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import CENTRE, draw_tag, draw_text, fill_rounded, resized
from foldlens_app.gui.common.pictures import Sheet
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
_LONGEST_TAG, _LONGEST_CAPTION = 18, 40
_PRINTED = QSize(520, 380)
_KEY_HEIGHT = 28
_DOUBTFUL = (Packing.UNSURE, Packing.OVERLAPPING)


class _Drawing(QGraphicsItem):
    """Paints in pixels, so that zooming spreads the nodes and leaves their size alone."""

    def __init__(self, view: DomainNetworkView) -> None:
        super().__init__()
        self._view = view

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 1e5, 1e5)

    def paint(self, painter: QPainter, *_: object) -> None:
        self._view.draw(painter)


class _Figure(Sheet):
    """The whole network, and larger the more nodes it has."""

    def __init__(self, view: DomainNetworkView, network: DomainNetwork | None) -> None:
        super().__init__()
        self._view, self._network = view, network
        nodes = len(network.nodes) if network else 0
        self.resize(_PRINTED * float(np.clip(np.sqrt(nodes / 10), 1, 3)))

    def draw(self, painter: QPainter) -> None:
        width, height, ink = self.width(), self.height(), theme.colours().muted
        self._view.draw(painter, QSize(width, height - _KEY_HEIGHT // 2))
        painter.setFont(resized(self.font(), 0.85))
        left, y = 12, height - _KEY_HEIGHT // 2
        for style, thickness, colour, text in self._key():
            painter.setPen(QPen(QColor(colour), thickness, style))
            painter.drawLine(left, y, left + 22, y)
            room = painter.fontMetrics().horizontalAdvance(text) + 18
            draw_text(painter, QRectF(left + 28, y - 10, room, 20), text, ink)
            left += 28 + room

    def _key(self) -> list[tuple[Qt.PenStyle, int, str, str]]:
        network, colours, styles = self._network, theme.colours(), Qt.PenStyle
        key = [(styles.SolidLine, 3, colours.muted, "interface, wider with more contacts")]
        key += [(styles.DotLine, 1, colours.muted, "chain")] * bool(
            network and len(network.backbone)
        )
        if network and any(each.packing in _DOUBTFUL for each in network.interfaces):
            key.append((styles.DashLine, 2, colours.warning, "unsure"))
        return key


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

    def for_print(self) -> Sheet:
        return _Figure(self, self._shown)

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

    def places(self, paper: QSize | None = None) -> Floats:
        """Of the nodes, in pixels. The margins keep the outermost labels whole."""
        assert self._shown is not None
        points, metrics = self._shown.points, self.fontMetrics()
        size = np.array((paper or self.size()).toTuple())
        longest = max((node.name[:_LONGEST_TAG] for node in self._shown.nodes), key=len)
        lines = 2.1 if self._shown.names_molecules else 1
        margin = np.array([metrics.horizontalAdvance(longest) / 2 + 10, lines * metrics.height()])
        margin = (margin + 25 * bool(paper)) / size
        low, high = np.array([(0, 1), (0, 1)] if paper else self.view.viewRange()).T
        shares = (margin + points * (1 - 2 * margin) - low) / (high - low)
        return np.asarray(np.column_stack([shares[:, 0], 1 - shares[:, 1]]) * size)

    def draw(self, painter: QPainter, paper: QSize | None = None) -> None:
        """On paper, nothing is marked as chosen."""
        network, colours, size = self._shown, theme.colours(), paper or self.size()
        painter.setFont(resized(self.font(), 0.85, bold=bool(network and network.nodes)))
        if network is None or not network.nodes:
            painter.setPen(colours.muted)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect(), flags, why_empty(self.state))
            return
        places = self.places(paper)
        seen = np.flatnonzero(((places >= 0) & (places <= size.toTuple())).all(axis=1))
        chosen = None if paper else network.link_of(self.state.selection)
        self._draw_links(painter, network, places, seen, chosen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        tags = self._draw_nodes(painter, network, places, seen.tolist(), on_paper=bool(paper))
        if network.names_molecules:
            painter.setFont(resized(self.font(), 0.85))
            _draw_molecules(painter, network, places[seen], tags, size.width())
        self._tags = self._tags if paper else tags

    def _draw_links(
        self,
        painter: QPainter,
        network: DomainNetwork,
        places: Floats,
        seen: np.ndarray,
        chosen: int | None,
    ) -> None:
        colours = theme.colours()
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
        self,
        painter: QPainter,
        network: DomainNetwork,
        places: Floats,
        seen: list[int],
        on_paper: bool,
    ) -> dict[int, QRectF]:
        """A node has a label if that covers no other node or label, and is otherwise a dot."""
        colours, metrics = theme.colours(), painter.fontMetrics()
        tags: dict[int, QRectF] = {}
        for index in seen:
            node, centre = network.nodes[index], QPointF(*places[index])
            is_chosen = (node.work, node.domain) == (self.state.work, self.state.domain)
            rim = colours.text if is_chosen and not on_paper else colours.surface
            text = node.name[:_LONGEST_TAG]
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 12, metrics.height() + 2)
            box.moveCenter(centre)
            if (
                (on_paper or len(seen) <= _MOST_TAGS)
                and not any(box.intersects(each) for each in tags.values())
                and sum(box.contains(*places[each]) for each in seen) == 1
            ):
                tags[index] = draw_tag(painter, centre, text, node.colour, rim)
            else:
                painter.setPen(QPen(QColor(rim), 1.5))
                painter.setBrush(QColor(node.colour))
                radius = float(np.clip(50 / np.sqrt(len(seen)), 3, 6))
                painter.drawEllipse(centre, radius, radius)
        return tags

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


def _draw_molecules(
    painter: QPainter, network: DomainNetwork, places: Floats, tags: dict[int, QRectF], width: int
) -> None:
    """Name each chain's molecule beside one of its nodes, wherever that covers nothing."""
    colours, metrics = theme.colours(), painter.fontMetrics()
    taken, named = list(tags.values()), set()
    for index, tag in tags.items():
        node = network.nodes[index]
        text = one_line(node.molecule)
        if node.work in named or not 0 < len(text) <= _LONGEST_CAPTION:
            continue
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height())
        box.moveLeft(np.clip(tag.center().x() - box.width() / 2, 0, width - box.width()))
        sides = [tag.bottom() + 2, tag.top() - 2 - box.height()]
        for top in sides if tag.center().y() >= places[:, 1].mean() else sides[::-1]:
            box.moveTop(top)
            if not any(map(box.intersects, taken)) and not any(box.contains(*x) for x in places):
                fill_rounded(painter, box, colours.surface)
                draw_text(painter, box, text, colours.text, CENTRE)
                taken.append(box)
                named.add(node.work)
                break
