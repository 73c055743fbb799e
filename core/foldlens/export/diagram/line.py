"""One line of the diagram: its boxes, and where their names and numbers find room."""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched, groupby, pairwise
from typing import NamedTuple

import numpy as np

from foldlens.export.diagram.svg import INK, QUIET, Canvas, spread, text_width, wrapped
from foldlens.export.palette import (
    PLDDT_BANDS,
    ink_on,
)

WIDTH, MARGIN = 760, 16
"""In px, so that at a page's width of 18 cm the smallest type is 6.5 pt."""
RIGHT = MARGIN + WIDTH
NUMBER, STRIP = 10, 6
"""The size of the smallest type, and the height of the pLDDT strip."""

_NAME, _BOX, _LINK_STEP, _PAD = 12, 28, 5, 5
_NUMBER_SHIFT, _NAME_SHIFT = 8, 110  # px that a label may stand aside from its place


class Box(NamedTuple):
    """One segment. Places count residues from the chain's start, those with no coordinates too."""

    start: int
    stop: int
    first: str
    last: str
    domain: int


@dataclass(frozen=True)
class Protein:
    """All that is drawn of a chain, so that chains which would look alike compare equal."""

    molecule: str
    whole: Box
    boxes: tuple[Box, ...]
    names: tuple[str, ...]
    colours: tuple[str, ...]
    missing: tuple[tuple[int, int], ...]
    bands: tuple[tuple[int, int, int], ...]


class _Number(NamedTuple):
    text: str
    edge: float
    is_start: bool
    left: float = 0


class Line:
    """A stretch of a protein across the page."""

    def __init__(self, protein: Protein, start: int, stop: int, scale: float) -> None:
        self._protein, self._start, self._stop, self._scale = protein, start, stop, scale
        self.boxes = [box for box in protein.boxes if box.start < stop and box.stop > start]

    @property
    def has_room_for_numbers(self) -> bool:
        rows = self.numbers(staggered=False)
        return rows is not None and all(_astray(each) <= _NUMBER_SHIFT for each in rows[1])

    def numbers(self, staggered: bool) -> tuple[list[_Number], list[_Number]] | None:
        """Those above the boxes and those below. Staggered, each segment's first is above."""
        boxes = (self._protein.whole, *self.boxes)
        ends = {(x.start, True): x.first for x in boxes if self._start <= x.start}
        ends |= {(x.stop, False): x.last for x in boxes if x.stop <= self._stop}
        rows: tuple[list[_Number], list[_Number]] = ([], [])
        for (place, is_start), text in sorted(ends.items()):
            number = _Number(text.replace("-", "−"), self._x(place), is_start)
            rows[not (staggered and is_start)].append(number)
        for row in rows:
            widths = [text_width(each.text, NUMBER) + _PAD for each in row]
            wanted = [x.edge - (0 if x.is_start else w) for x, w in zip(row, widths, strict=True)]
            if (lefts := spread(wanted, widths, 2, RIGHT + MARGIN - 2)) is None:
                return None
            row[:] = [each._replace(left=left) for each, left in zip(row, lefts, strict=True)]
        return rows

    def draw(self, canvas: Canvas, top: float, staggered: bool) -> float:
        """Gives the line's lower edge."""
        above, below = self.numbers(staggered) or ([], [])
        inside = {box: self._name_inside(box) for box in self.boxes}
        named = {box.domain for box, lines in inside.items() if lines}
        outside = self._groups([box for box in self.boxes if box.domain not in named])
        links = self._links()
        link_room = _LINK_STEP * (1 + max(level for *_, level in links)) + 3 if links else 0
        y = self._draw_callouts(canvas, top, outside, link_room)
        has_callouts = y > top
        y += link_room
        for centres, first, last, colour, level in links:
            bar = y - 3 - _LINK_STEP * (level + 1)
            canvas.line([(first, bar), (last, bar)], colour, 1.5)
            for x in centres:
                canvas.line([(x, bar - 0.75), (x, y)], colour, 1.5)
        if above:
            y += NUMBER + 7
            _draw_numbers(canvas, above, y, -1)
        self._draw_chain(canvas, y + _BOX / 2)
        for box in self.boxes:
            self._draw_box(canvas, y, box, inside[box], tagged=box.domain not in named)
        y += _BOX
        _draw_numbers(canvas, below, y, 1)
        y += NUMBER + 7
        for start, stop, level in self._protein.bands:
            if (width := self._x(stop) - self._x(start)) > 0:
                canvas.box(self._x(start), y, width, STRIP, PLDDT_BANDS[level][0])
        y += STRIP * bool(self._protein.bands)
        return y if has_callouts else self._draw_legend(canvas, y, outside)

    def _x(self, place: float) -> float:
        return MARGIN + (min(max(place, self._start), self._stop) - self._start) * self._scale

    def _centre(self, box: Box) -> float:
        return (self._x(box.start) + self._x(box.stop)) / 2

    def _room(self, box: Box) -> float:
        return self._x(box.stop) - self._x(box.start) - 3

    @cached_property
    def _tag_prefix(self) -> str:
        """D1, D2… unless that leaves most of a protein's boxes blank, and then 1, 2…"""
        widths = [(x.stop - x.start) * self._scale - 3 for x in self._protein.boxes]
        longest = text_width(f"D{len(self._protein.names)}", NUMBER)
        return "D" if np.median(widths) >= 1.3 * longest else ""

    def _name_inside(self, box: Box) -> list[str]:
        """The domain's name in one line or two, or nothing if it does not fit whole."""
        name, room = self._protein.names[box.domain], self._room(box)
        if text_width(name, _NAME) <= room:
            return [name]
        lines = wrapped(name, NUMBER, room)
        fits = len(lines) <= 2 and all(text_width(each, NUMBER) <= room for each in lines)
        return lines if fits and " ".join(lines) == name else []

    def _groups(self, boxes: list[Box]) -> list[list[Box]]:
        """Each domain's widest box, with neighbours of the same name together."""
        widest = {box.domain: box for box in sorted(boxes, key=self._room)}
        domains = {box.domain for box in boxes}
        in_order = [x for x in self.boxes if x.domain not in domains or widest[x.domain] == x]
        runs = groupby(in_order, lambda x: x.domain in domains and self._protein.names[x.domain])
        return [list(run) for name, run in runs if name]

    def _links(self) -> list[tuple[list[float], float, float, str, int]]:
        """A bracket over each discontinuous domain, above any that it spans."""
        segments: dict[int, list[Box]] = {}
        for box in self._protein.boxes:
            segments.setdefault(box.domain, []).append(box)
        links: list[tuple[list[float], float, float, str, int]] = []
        for own in sorted(segments.values(), key=lambda x: x[-1].stop - x[0].start):
            if len(own) > 1 and own[0].start < self._stop and own[-1].stop > self._start:
                first, last = self._centre(own[0]), self._centre(own[-1])
                level = max((x[4] + 1 for x in links if x[1] <= last and first <= x[2]), default=0)
                centres = [self._centre(box) for box in own if box in self.boxes]
                links.append((centres, first, last, self._protein.colours[own[0].domain], level))
        return links

    def _draw_callouts(
        self, canvas: Canvas, top: float, groups: list[list[Box]], drop: float
    ) -> float:
        """Names above their boxes, if all have room near them. Gives the lower edge."""
        names = [self._protein.names[group[0].domain] for group in groups]
        names = [f"{a} ×{len(b)}" if len(b) > 1 else a for a, b in zip(names, groups, strict=True)]
        centres = np.array([(self._x(x[0].start) + self._x(x[-1].stop)) / 2 for x in groups])
        for room in (WIDTH, 130, 90) if groups else ():
            texts = [wrapped(name, _NAME, max(room, _longest_word(name))) for name in names]
            widths = np.array([max(text_width(x, _NAME) for x in each) + 10 for each in texts])
            lefts = spread((centres - widths / 2).tolist(), widths.tolist(), 0, RIGHT + MARGIN)
            if lefts is None or max(map(len, texts)) > 3:
                continue
            places = lefts + widths / 2
            if np.abs(places - centres).max() <= (_NAME_SHIFT if room < WIDTH else _NAME_SHIFT / 2):
                break
        else:
            return top
        y = top + (_NAME + 3) * max(map(len, texts))
        knee = y + 8 + min(10, float(np.abs(places - centres).max()) / 5)
        for lines, x, centre, group in zip(texts, places, centres, groups, strict=True):
            for at, text in enumerate(lines, start=1 - len(lines)):
                canvas.text(x, y - 3 + at * (_NAME + 3), text, _NAME, "middle")
            if len(group) == 1:
                canvas.line([(x, y + 1), (centre, knee), (centre, knee + drop + 4)])
                continue
            left, right = self._x(group[0].start), self._x(group[-1].stop)
            canvas.line([(x, y + 1), (centre, knee - 1)])
            canvas.line([(left, knee + 2), (left, knee - 1), (right, knee - 1), (right, knee + 2)])
        return knee + 4

    def _draw_chain(self, canvas: Canvas, y: float) -> None:
        edges = [0, *(place for gap in self._protein.missing for place in gap), self._stop]
        for at, (start, stop) in enumerate(pairwise(edges)):
            if self._x(stop) > self._x(start):
                points = [(self._x(start), y), (self._x(stop), y)]
                canvas.line(points, QUIET, 2, dotted=bool(at % 2))

    def _draw_box(self, canvas: Canvas, y: float, box: Box, lines: list[str], tagged: bool) -> None:
        colour, left = self._protein.colours[box.domain], self._x(box.start)
        canvas.box(left, y, self._x(box.stop) - left, _BOX, colour, outline=True)
        for start, stop in self._protein.missing:
            if box.start < start < box.stop and self._x(stop) > self._x(start):
                points = [(self._x(start), y + _BOX - 2), (self._x(stop), y + _BOX - 2)]
                canvas.line(points, ink_on(colour), 2, dotted=True)
        if tagged:
            tag = f"{self._tag_prefix}{box.domain + 1}"
            lines = [tag] if text_width(tag, NUMBER) <= self._room(box) else []
        name = self._protein.names[box.domain]
        is_large = name != f"D{box.domain + 1}" and text_width(name, _NAME) <= self._room(box)
        size = _NAME if is_large else NUMBER
        for at, text in enumerate(lines):
            baseline = y + _BOX / 2 + 0.35 * size + (at - (len(lines) - 1) / 2) * (size + 2)
            canvas.text(self._centre(box), baseline, text, size, "middle", ink_on(colour))

    def _draw_legend(self, canvas: Canvas, y: float, groups: list[list[Box]]) -> float:
        """The names that have room neither in their boxes nor above them, by domain number."""
        entries = []
        for group in sorted(groups, key=lambda each: each[0].domain):
            first, last = (group[at].domain for at in (0, -1))
            numbers = ", ".join(f"D{box.domain + 1}" for box in group)
            if len(group) > 2 and [box.domain for box in group] == list(range(first, last + 1)):
                numbers = f"D{first + 1}–D{last + 1}"
            name = self._protein.names[first]
            text = name if name == numbers else f"{numbers}: {name}"
            entries.append((group, wrapped(text, NUMBER, WIDTH / 2 - 20)))
        widest = max((text_width(x, NUMBER) for _, lines in entries for x in lines), default=0)
        columns = int(WIDTH // (widest + 20))
        for row in batched(entries, columns, strict=False):
            for column, (group, lines) in enumerate(row):
                x = MARGIN + column * WIDTH / columns
                for at, box in enumerate(group):
                    colour = self._protein.colours[box.domain]
                    canvas.box(x + 10 * at / len(group), y + 6, 10 / len(group), 10, colour)
                for at, text in enumerate(lines, start=1):
                    canvas.text(x + 14, y + at * (NUMBER + 5), text, NUMBER)
            y += (NUMBER + 5) * max(len(lines) for _, lines in row)
        return y + 4 * bool(entries)


def _longest_word(name: str) -> float:
    return min(WIDTH, max(text_width(word, _NAME) for word in name.split()))


def _astray(number: _Number) -> float:
    """How far a number stands from the edge that it belongs to."""
    width = text_width(number.text, NUMBER) + _PAD
    return abs(number.left + (0 if number.is_start else width) - number.edge)


def _draw_numbers(canvas: Canvas, numbers: list[_Number], edge: float, side: int) -> None:
    """`side` is 1 below the boxes, and -1 above."""
    for each in numbers:
        width = text_width(each.text, NUMBER)
        x = each.left + _PAD / 2 + (0 if each.is_start else width)
        baseline = edge + (NUMBER + 3 if side > 0 else -5)
        canvas.text(x, baseline, each.text, NUMBER, "start" if each.is_start else "end", INK)
        if _astray(each) > width / 2:
            nearest = min(max(each.edge, each.left + 4), each.left + width - 1)
            canvas.line([(each.edge, edge), (nearest, edge + 4 * side)], QUIET, 0.5)
