"""Drawing the sequence track's lanes."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from foldlens.base.arrays import Indices
from foldlens.domains.edits import boundaries
from foldlens.domains.partition import UNASSIGNED
from foldlens.domains.transfer import in_terms_of
from foldlens.export.palette import ink_on
from foldlens.structure.confidence import BColumn
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.drawing import CENTRE, RIGHT, draw_text, fill_rounded, resized
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import class_name, words_for
from foldlens_app.gui.inspect.model.colouring import DIFFERENCE_COLOUR, by_plddt
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.sequence.match_lanes import (
    ALIGNED,
    DEVIATION,
    draw_aligned,
    draw_deviations,
    match_lanes,
)
from foldlens_app.gui.inspect.views.sequence.scale import TrackScale, round_step

NUMBERS, SEQUENCE, SECONDARY = "", "Sequence", "Structure"
PLDDT, B_FACTOR, DOMAINS, REFERENCE = "pLDDT", "B-factor", "Domains", "Reference"

_LINES_HIGH = {NUMBERS: 1.1, SEQUENCE: 1.0, SECONDARY: 1.0, DOMAINS: 1.7, REFERENCE: 1.3}
_PROFILE_LINES_HIGH = 1.4
_LANE_SPACING = 3
_NARROWEST_LETTER = 8  # pixels
_NARROWEST_CALL = 100  # pixels
_TICK_SPACING = 55  # pixels


@dataclass(frozen=True)
class Lane:
    top: float
    height: float

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def box(self, left: float, right: float, inset: float = 0) -> QRectF:
        return QRectF(left, self.top + inset, right - left, self.height - 2 * inset)


def lay_out(state: Inspection, line_height: int) -> dict[str, Lane]:
    names = [NUMBERS, SEQUENCE, SECONDARY]
    if state.work and state.work.chain.plddt is not None:
        names.append(PLDDT)
    elif state.document and state.document.structure.b_column is BColumn.B_FACTOR:
        names.append(B_FACTOR)
    names += [DOMAINS, REFERENCE] if state.work and state.work.reference else [DOMAINS]
    names += match_lanes(state)
    lanes, top = {}, 0.0
    for name in names:
        lanes[name] = Lane(top, round(line_height * _LINES_HIGH.get(name, _PROFILE_LINES_HIGH)))
        top = lanes[name].bottom + _LANE_SPACING
    return lanes


class TrackPainter:
    def __init__(
        self, painter: QPainter, state: Inspection, scale: TrackScale, lanes: dict[str, Lane]
    ) -> None:
        assert state.work is not None
        self._painter, self._state, self._scale, self._lanes = painter, state, scale, lanes
        self._work, self._chain, self._colours = state.work, state.work.chain, theme.colours()
        self._rows = scale.visible()
        self._right = scale.left + scale.width
        self._bottom = max(lane.bottom for lane in lanes.values())

    def draw(self) -> None:
        painter = self._painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(resized(painter.font(), 0.9))
        for name, lane in self._lanes.items():
            draw_text(painter, lane.box(0, self._scale.left - 9), name, self._colours.muted, RIGHT)
        if len(self._state.domain_map.partitions) > 1:
            corner = self._lanes[NUMBERS].box(0, self._scale.left - 9)
            draw_text(painter, corner, wording.chain_name(self._chain), self._colours.text, RIGHT)
        painter.setClipRect(
            QRectF(self._scale.left - 4, 0, self._scale.width + 8, 2 * self._bottom)
        )
        self._numbers()
        self._gaps()
        self._letters()
        self._secondary()
        self._profile()
        self._domains()
        self._reference()
        self._match()
        self._selection()

    def _runs(self, values: np.ndarray, narrowest: float = 0) -> list[tuple[int, int]]:
        """The visible stretches of one value that no gap interrupts, of at least so many pixels."""
        joined = (values[1:] == values[:-1]) & (np.diff(self._scale.slots) == 1)
        firsts = np.append(0, np.flatnonzero(~joined) + 1)
        lasts = np.append(firsts[1:], len(values)) - 1
        seen = (lasts >= self._rows.start) & (firsts < self._rows.stop)
        seen &= (lasts - firsts + 1) * self._scale.step >= narrowest
        return list(zip(firsts[seen].tolist(), lasts[seen].tolist(), strict=True))

    def _numbers(self) -> None:
        lane, step = self._lanes[NUMBERS], self._scale.step
        every = round_step(_TICK_SPACING / step)
        rows = np.arange(self._rows.start, self._rows.stop)
        rows = rows[(self._chain.numbers[rows] % every == 0) | (rows == 0)]
        free_from = -np.inf
        for row, x in zip(
            rows.tolist(), (self._scale.edges(rows) + step / 2).tolist(), strict=True
        ):
            label = self._chain.label(row)
            width = self._painter.fontMetrics().horizontalAdvance(label) + 2
            left = min(max(x - width / 2, self._scale.left - 3), self._right + 3 - width)
            if left >= free_from:
                box = QRectF(left, lane.top, width, lane.height - 3)
                draw_text(self._painter, box, label, self._colours.muted, CENTRE)
                self._painter.drawLine(QLineF(x, lane.bottom - 3, x, lane.bottom))
                free_from = left + width + 8

    def _gaps(self) -> None:
        lane, painter, step = self._lanes[SECONDARY], self._painter, self._scale.step
        middle = lane.top + lane.height / 2
        for gap in self._scale.gaps:
            left, right = self._scale.gap_extent(gap)
            if right <= self._scale.left or left >= self._right:
                continue
            painter.setPen(QPen(QColor(self._colours.muted), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(left, middle, right, middle))
            seen = self._lanes[SEQUENCE].box(max(left, self._scale.left), min(right, self._right))
            label = f"{gap.missing} missing"
            if step >= _NARROWEST_LETTER and len(gap.letters) == round((right - left) / step):
                for index, letter in enumerate(gap.letters.lower()):
                    self._letter(letter, left + index * step)
            elif painter.fontMetrics().horizontalAdvance(label) + 4 < seen.width():
                draw_text(painter, seen, label, self._colours.muted, CENTRE)

    def _letters(self) -> None:
        lane = self._lanes[SEQUENCE]
        if self._scale.step < _NARROWEST_LETTER:
            for first, last in self._runs(np.zeros(len(self._chain))):
                box = lane.box(*self._scale.extent(first, last), lane.height / 2 - 2)
                fill_rounded(self._painter, box, self._colours.line, 2)
            return
        self._painter.setPen(self._colours.text)
        for row, x in zip(self._rows, self._scale.edges(self._rows).tolist(), strict=True):
            self._letter(self._chain.sequence[row], x)

    def _letter(self, letter: str, x: float) -> None:
        box = self._lanes[SEQUENCE].box(x - 2, x + self._scale.step + 2)
        self._painter.drawText(box, CENTRE, letter)

    def _secondary(self) -> None:
        lane, painter, kinds = self._lanes[SECONDARY], self._painter, self._work.secondary
        middle, reach = lane.top + lane.height / 2, lane.height / 2 - 1
        ink = QColor(blend(self._colours.text, self._colours.surface, 0.62))
        painter.setPen(QPen(ink, 1))
        for first, last in self._runs(np.zeros(len(kinds))):
            left, right = self._scale.extent(first, last)
            painter.drawLine(QLineF(left, middle, right, middle))
        painter.setPen(Qt.PenStyle.NoPen)
        for first, last in self._runs(kinds, 1):
            if kinds[first] == "C":
                continue
            left, right = self._scale.extent(first, last)
            if kinds[first] == "H":
                pale = blend(self._colours.text, self._colours.surface, 0.33)
                fill_rounded(
                    painter, lane.box(left, right, 2), pale, min(reach, (right - left) / 2)
                )
            else:
                neck = max(left, right - reach * 1.2)
                half = [(left, 0.45), (neck, 0.45), (neck, 1), (right, 0)]
                outline = half + [(x, -y) for x, y in reversed(half)]
                painter.setBrush(ink)
                painter.drawPolygon(QPolygonF([QPointF(x, middle + y * reach) for x, y in outline]))

    def _profile(self) -> None:
        """One bar for each residue or, where they are narrower than that, for every two pixels."""
        lane, chain = self._lanes.get(PLDDT) or self._lanes.get(B_FACTOR), self._chain
        if lane is None or not self._rows:
            return
        stride = max(1, int(2 / self._scale.step))
        rows = np.arange(self._rows.start, self._rows.stop, stride)
        values = chain.b_factors if chain.plddt is None else chain.plddt
        sizes = np.diff(rows, append=self._rows.stop)
        means = np.add.reduceat(values[: self._rows.stop], rows) / sizes
        if chain.plddt is None:
            shares = means / max(float(values.max()), 1e-9)
            colours = [blend(self._colours.muted, self._colours.surface, 0.45)] * len(rows)
        else:
            shares, bands = means / 100, by_plddt(means)
            colours = [bands.palette[index] for index in bands.index.tolist()]
        heights = np.maximum(shares, 0.04) * lane.height
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        lefts = self._scale.edges(rows)
        widths = np.ceil(lefts + sizes * self._scale.step) - np.floor(lefts)  # leaves no hairline
        boxes = np.column_stack([np.floor(lefts), lane.bottom - heights, widths, heights]).tolist()
        inks = {colour: QColor(colour) for colour in set(colours)}
        for box, colour in zip(boxes, colours, strict=True):
            self._painter.fillRect(QRectF(*box), inks[colour])
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _blocks(self, lane: Lane, domain_of: Indices, inset: float) -> list[tuple[int, QRectF]]:
        """Draw each segment, gaps and all, and give its domain and visible part."""
        firsts = np.flatnonzero(np.diff(domain_of, prepend=UNASSIGNED - 1))
        drawn = []
        for first, stop in zip(
            firsts.tolist(), [*firsts[1:].tolist(), len(domain_of)], strict=True
        ):
            domain, (left, right) = int(domain_of[first]), self._scale.extent(first, stop - 1)
            if domain != UNASSIGNED and right > self._scale.left and left < self._right:
                box = lane.box(max(left, self._scale.left - 9), min(right, self._right + 9), inset)
                hues = self._state.colours
                fill_rounded(self._painter, box, hues[min(domain, len(hues) - 1)])
                drawn.append((domain, box))
        return drawn

    def _domains(self) -> None:
        lane, painter, partition = self._lanes[DOMAINS], self._painter, self._state.partition
        trough = lane.box(self._scale.left, self._right, lane.height / 2 - 2)
        fill_rounded(painter, trough, self._colours.line, 2)
        plain = painter.font()
        for domain, box in self._blocks(lane, partition.domain_of, 2):
            painter.setFont(resized(plain, 1, bold=domain == self._state.domain))
            ink = ink_on(self._state.colours[domain])
            if box.width() > 28:
                caption = self._caption(domain, box.width())
                draw_text(painter, box.adjusted(4, 0, -4, 0), caption, ink, CENTRE)
        painter.setFont(plain)
        places = self._scale.boundary_places()
        for boundary in boundaries(partition).tolist():
            if self._scale.left - 1 <= (x := float(places[boundary])) <= self._right + 1:
                painter.setPen(QPen(QColor(self._colours.muted), 1))
                painter.setBrush(QColor(self._colours.surface))
                painter.drawRoundedRect(lane.box(x - 2.5, x + 2.5), 2.5, 2.5)
                if wording.element_cut(self._work, boundary):
                    self._warn_at(x)

    def _caption(self, domain: int, room: float) -> str:
        """Its name and, where there is room, what it is."""
        partition = self._state.partition
        words = words_for(self._state, partition.rows(domain))
        if words is None or words.call is None or room < _NARROWEST_CALL:
            return partition.name(domain)
        return f"{partition.name(domain)} · {class_name(words.call)}"

    def _warn_at(self, x: float) -> None:
        y = self._lanes[SECONDARY].bottom
        self._painter.setPen(QPen(QColor(self._colours.surface), 1))
        self._painter.setBrush(QColor(DIFFERENCE_COLOUR))
        corners = [QPointF(x, y - 6), QPointF(x + 5, y + 3), QPointF(x - 5, y + 3)]
        self._painter.drawPolygon(QPolygonF(corners))

    def _reference(self) -> None:
        if self._work.reference is None:
            return
        lane, partition = self._lanes[REFERENCE], self._state.partition
        theirs = in_terms_of(self._work.reference, partition)
        self._blocks(Lane(lane.top + 5, lane.height - 5), theirs, 1)
        for first, last in wording.runs(np.flatnonzero(theirs != partition.domain_of)):
            box = Lane(lane.top - 1, 4).box(*self._scale.extent(first, last))
            self._painter.fillRect(box, DIFFERENCE_COLOUR)

    def _match(self) -> None:
        canvas = self._painter, self._state, self._scale
        if ALIGNED in self._lanes and self._state.match:
            draw_aligned(*canvas, self._lanes[ALIGNED], self._scale.step >= _NARROWEST_LETTER)
        if DEVIATION in self._lanes and self._state.overlay:
            draw_deviations(*canvas, self._lanes[DEVIATION])

    def _selection(self) -> None:
        top = self._lanes[SEQUENCE].top
        band, wash = Lane(top, self._lanes[DOMAINS].top - top), QColor(self._colours.selection)
        wash.setAlpha(38)
        for first, last in wording.runs(self._state.selected_rows):
            left, right = self._scale.extent(first, last)
            self._painter.fillRect(band.box(left, max(right, left + 2)), wash)
            edge = Lane(top - 2, 2).box(left, max(right, left + 2))
            self._painter.fillRect(edge, self._colours.selection)
        for row in self._state.hovered_rows.tolist():
            x = sum(self._scale.extent(row, row)) / 2
            self._painter.setPen(QPen(QColor(self._colours.selection), 1))
            self._painter.drawLine(QLineF(x, top - 3, x, self._bottom))
