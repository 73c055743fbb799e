"""What is drawn over a map and along it: the outlines of domains and chains, and the ticks."""

from collections import defaultdict
from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainterPath, QPen

from foldlens.base.text import one_line
from foldlens_app.gui.common import theme
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts.map_images import MapKind
from foldlens_app.gui.inspect.views.sequence.scale import round_step

LONGEST_KEY = 5
_TICK_SPACING = 42  # pixels
_MOST_RULED = 24  # chains
_MOST_SEGMENTS = 12  # of a domain whose every block is outlined


def segments(domains: DomainMap, number: int) -> list[tuple[int, int]]:
    """The first and last site of each."""
    work, domain = domains.members[number]
    start = work.sites.start
    return [(start + a, start + b) for a, b in domains.partitions[work].segments(domain)]


def outlines(state: Inspection, kind: MapKind) -> list[tuple[QPen, QPainterPath]]:
    """In sites. Blocks of one colour share a path, since an assembly has hundreds."""
    domains, document = state.domain_map, state.document
    paths: dict[str, QPainterPath] = defaultdict(QPainterPath)
    if document is not None and len(document.works) <= _MOST_RULED:
        for edge in document.starts[1:-1].tolist():
            paths[""].addPolygon([QPointF(edge, 0), QPointF(edge, len(document.ca))])
            paths[""].addPolygon([QPointF(0, edge), QPointF(len(document.ca), edge)])
    for number in range(domains.count):
        own = segments(domains, number)
        pairs = product(own, repeat=2) if len(own) <= _MOST_SEGMENTS else zip(own, own, strict=True)
        for (left, right), (top, bottom) in pairs:
            paths[domains.colours[number]].addRect(left, top, right - left + 1, bottom - top + 1)
    plain = kind is MapKind.CONTACTS
    rule = QColor(theme.colours().muted if plain else "#000000")
    rule.setAlpha(round(200 / max(1, len(domains.partitions) / 3) ** 0.7))
    return [
        (pg.mkPen(colour or rule, width=1 if plain or not colour else 1.6), path)
        for colour, path in paths.items()
    ]


def ticks(document: Document, sites: range, per_pixel: float) -> list[tuple[float, str]]:
    """Round author numbers where the chains in view have room for them, and else their names."""
    spans = {
        work: range(max(sites.start, work.sites.start), min(sites.stop, work.sites.stop))
        for work in document.works.values()
    }
    spans = {work: span for work, span in spans.items() if span}
    is_complex, least = len(document.works) > 1, _TICK_SPACING * per_pixel
    numbered = len(spans) == 1 or max(map(len, spans.values()), default=0) > 3 * least
    least *= (1.4 if is_complex else 1) if numbered else 0.6
    found: list[tuple[float, str]] = []
    for work, span in spans.items():
        key = one_line(work.chain.key)[:LONGEST_KEY] if is_complex else ""
        wanted = [((span.start + span.stop) / 2, key)]
        if numbered:
            numbers = work.chain.numbers[span.start - work.sites.start :][: len(span)]
            rows = np.flatnonzero(numbers % round_step(0.7 * least) == 0).tolist()
            wanted = [(span[row] + 0.5, f"{key} {numbers[row]}".strip()) for row in rows] or wanted
        for place, text in wanted:
            room = least * (0.65 if numbered else 0.3 + 0.2 * len(text))
            if not found or place - found[-1][0] > room:
                found.append((place, text))
    return found
