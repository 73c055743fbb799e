"""The domain diagram: each chain a line and each domain a named box, all to one scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from foldlens.analysis.chain import ChainAnalysis, Domain
from foldlens.base.text import counted, one_line
from foldlens.classify.answer import Status
from foldlens.export.palette import (
    DOMAIN_COLOURS,
    PLDDT_BANDS,
    analysis_colours,
    ink_on,
    plddt_bands,
)
from foldlens.export.svg import INK, QUIET, Canvas, spread, text_width, wrapped
from foldlens.structure.gaps import find_gaps
from foldlens.structure.reading import Structure

Results = Sequence[tuple[Structure, Sequence[ChainAnalysis]]]

_WIDTH, _MARGIN = 760, 16
"""In px, so that at a page's width of 18 cm the smallest type is 6.5 pt."""
_RIGHT = _MARGIN + _WIDTH
_HEADING, _NAME, _NUMBER = 13, 12, 10
_BOX, _STRIP, _LINK_STEP, _PAD = 28, 6, 5, 5
_MOST_SCALE = 4.0  # px a residue
_LEAST_BOX = 26  # px for all but the smallest domains, even if the chain must then take more lines
_CROWD = 4  # boxes in a protein, fewer of which always have room for their numbers
_NUMBER_SHIFT, _NAME_SHIFT = 8, 110  # px that a label may stand aside from its place


class _Box(NamedTuple):
    """One segment. Places count residues from the chain's start, those with no coordinates too."""

    start: int
    stop: int
    first: str
    last: str
    domain: int


@dataclass(frozen=True)
class _Protein:
    """All that is drawn of a chain, so that chains which would look alike compare equal."""

    molecule: str
    whole: _Box
    boxes: tuple[_Box, ...]
    names: tuple[str, ...]
    colours: tuple[str, ...]
    missing: tuple[tuple[int, int], ...]
    bands: tuple[tuple[int, int, int], ...]


def domain_diagram(results: Results, plddt: bool = False, by_name: bool | None = None) -> str:
    """As SVG. Chains of one structure that would look alike are drawn once.

    `by_name` gives domains of one name one colour, as several structures get by default.
    """
    rows = list(_rows(results, plddt, len(results) > 1 if by_name is None else by_name))
    proteins = [protein for _, protein in rows]
    scale, canvas, y = _scale(proteins), Canvas(), float(_MARGIN)
    lines = [[_Line(each, *span, scale) for span in _line_spans(each, scale)] for each in proteins]
    # One way of numbering serves the whole figure.
    staggered = not all(line.has_room_for_numbers for own in lines for line in own)
    for (heading, _), own in zip(rows, lines, strict=True):
        for text in wrapped(heading, _HEADING, _WIDTH, bold=True):
            canvas.text(_MARGIN, y + _HEADING, text, _HEADING, bold=True)
            y += _HEADING + 4
        for line in own:
            y = line.draw(canvas, y + 6, staggered) + 4
        y += 12
    y = _draw_key(canvas, y, proteins, scale)
    title = "Domains of " + ", ".join(structure.stem for structure, _ in results)
    return canvas.svg(_RIGHT + _MARGIN, y + _MARGIN, title)


def _rows(results: Results, plddt: bool, by_name: bool) -> Iterator[tuple[str, _Protein]]:
    shared: dict[str, str] = {}
    stems = [structure.stem for structure, _ in results]
    for structure, analyses in results:
        alike: dict[_Protein, list[str]] = {}
        for analysis, colours in zip(analyses, analysis_colours(analyses), strict=True):
            protein = _protein(analysis, colours, plddt)
            if by_name:
                # A domain that only has a number is like no other protein's.
                kinds = [
                    f"{structure.path} {protein.molecule} {x}" if x == f"D{at + 1}" else x
                    for at, x in enumerate(protein.names)
                ]
                for kind in kinds:
                    shared.setdefault(kind, DOMAIN_COLOURS[len(shared) % len(DOMAIN_COLOURS)])
                own = zip(analysis.split.partition.colours, kinds, strict=True)
                protein = replace(protein, colours=tuple(a or shared[b] for a, b in own))
            alike.setdefault(protein, []).append(analysis.chain.key)
        file = structure.stem if stems.count(structure.stem) == 1 else structure.path
        for protein, keys in alike.items():
            chains = f"chain {keys[0]}" if len(keys) == 1 else f"chains {', '.join(keys)}"
            if len(keys) > 8:
                chains = f"chain {keys[0]} and {len(keys) - 1:,} copies"
            source = f"{file}, {chains}" if len(structure.chains) > 1 else file
            yield (f"{protein.molecule} ({source})" if protein.molecule else source), protein


def _protein(analysis: ChainAnalysis, colours: tuple[str, ...], plddt: bool) -> _Protein:
    chain, partition = analysis.chain, analysis.split.partition
    skipped = np.zeros(len(chain), dtype=np.intp)
    for gap in find_gaps(chain):
        if 0 <= gap.after < len(chain) - 1:
            skipped[gap.after + 1] = gap.missing
    places = (np.arange(len(chain)) + np.cumsum(skipped)).tolist()

    def box(first: int, last: int, domain: int) -> _Box:
        return _Box(places[first], places[last] + 1, chain.label(first), chain.label(last), domain)

    boxes = (
        box(*ends, each) for each in range(partition.count) for ends in partition.segments(each)
    )
    bands = []
    if plddt and chain.plddt is not None:
        levels = plddt_bands(chain.plddt).tolist()
        for (level, _), run in groupby(range(len(chain)), lambda x: (levels[x], places[x] - x)):
            rows = list(run)
            bands.append((places[rows[0]], places[rows[-1]] + 1, level))
    return _Protein(
        molecule=chain.molecule,
        whole=box(0, len(chain) - 1, -1),
        boxes=tuple(sorted(boxes)),
        names=tuple(map(_name, partition.titles, analysis.domains)),
        colours=colours,
        missing=tuple(
            (places[x] - skipped[x], places[x]) for x in np.flatnonzero(skipped).tolist()
        ),
        bands=tuple(bands),
    )


def _name(title: str, domain: Domain) -> str:
    """A call that stops short of a fold, such as "Mainly beta", names no domain in a figure."""
    has_fold = domain.lead is not None and domain.lead.status is Status.CALLED
    return " ".join(one_line(title or domain.familiar * has_fold).split()) or domain.name


def _scale(proteins: Sequence[_Protein]) -> float:
    """In px a residue."""
    longest = max((each.whole.stop for each in proteins), default=1)
    scale = _WIDTH / longest
    crowded = (each.boxes for each in proteins if len(each.boxes) >= _CROWD)
    usual = (float(np.median([box.stop - box.start for box in boxes])) for boxes in crowded)
    needed = _LEAST_BOX / min(usual, default=np.inf)
    return min(needed if needed > 1.25 * scale else scale, _MOST_SCALE)


def _line_spans(protein: _Protein, scale: float) -> Iterator[tuple[int, int]]:
    """A line ends between boxes if it can, and before its numbers run out of room."""
    start, end = 0, protein.whole.stop
    while start < end:
        stop = min(end, start + int(_WIDTH / scale + 1e-6))
        halved = (x.start for x in protein.boxes if (start + stop) / 2 < x.start < stop < x.stop)
        stop = next(halved, stop)
        while (line := _Line(protein, start, stop, scale)).numbers(True) is None:
            stop = line.boxes[-1].start
        yield start, stop
        start = stop


class _Number(NamedTuple):
    text: str
    edge: float
    is_start: bool
    left: float = 0


class _Line:
    """A stretch of a protein across the page."""

    def __init__(self, protein: _Protein, start: int, stop: int, scale: float) -> None:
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
            widths = [text_width(each.text, _NUMBER) + _PAD for each in row]
            wanted = [x.edge - (0 if x.is_start else w) for x, w in zip(row, widths, strict=True)]
            if (lefts := spread(wanted, widths, 2, _RIGHT + _MARGIN - 2)) is None:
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
            y += _NUMBER + 7
            _draw_numbers(canvas, above, y, -1)
        self._draw_chain(canvas, y + _BOX / 2)
        for box in self.boxes:
            self._draw_box(canvas, y, box, inside[box], tagged=box.domain not in named)
        y += _BOX
        _draw_numbers(canvas, below, y, 1)
        y += _NUMBER + 7
        for start, stop, level in self._protein.bands:
            if (width := self._x(stop) - self._x(start)) > 0:
                canvas.box(self._x(start), y, width, _STRIP, PLDDT_BANDS[level][0])
        y += _STRIP * bool(self._protein.bands)
        return y if has_callouts else self._draw_legend(canvas, y, outside)

    def _x(self, place: float) -> float:
        return _MARGIN + (min(max(place, self._start), self._stop) - self._start) * self._scale

    def _centre(self, box: _Box) -> float:
        return (self._x(box.start) + self._x(box.stop)) / 2

    def _room(self, box: _Box) -> float:
        return self._x(box.stop) - self._x(box.start) - 3

    @cached_property
    def _tag_prefix(self) -> str:
        """D1, D2… unless that leaves most of a protein's boxes blank, and then 1, 2…"""
        widths = [(x.stop - x.start) * self._scale - 3 for x in self._protein.boxes]
        longest = text_width(f"D{len(self._protein.names)}", _NUMBER)
        return "D" if np.median(widths) >= 1.3 * longest else ""

    def _name_inside(self, box: _Box) -> list[str]:
        """The domain's name in one line or two, or nothing if it does not fit whole."""
        name, room = self._protein.names[box.domain], self._room(box)
        if text_width(name, _NAME) <= room:
            return [name]
        lines = wrapped(name, _NUMBER, room)
        fits = len(lines) <= 2 and all(text_width(each, _NUMBER) <= room for each in lines)
        return lines if fits and " ".join(lines) == name else []

    def _groups(self, boxes: list[_Box]) -> list[list[_Box]]:
        """Each domain's widest box, with neighbours of the same name together."""
        widest = {box.domain: box for box in sorted(boxes, key=self._room)}
        domains = {box.domain for box in boxes}
        in_order = [x for x in self.boxes if x.domain not in domains or widest[x.domain] == x]
        runs = groupby(in_order, lambda x: x.domain in domains and self._protein.names[x.domain])
        return [list(run) for name, run in runs if name]

    def _links(self) -> list[tuple[list[float], float, float, str, int]]:
        """A bracket over each discontinuous domain, above any that it spans."""
        segments: dict[int, list[_Box]] = {}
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
        self, canvas: Canvas, top: float, groups: list[list[_Box]], drop: float
    ) -> float:
        """Names above their boxes, if all have room near them. Gives the lower edge."""
        names = [self._protein.names[group[0].domain] for group in groups]
        names = [f"{a} ×{len(b)}" if len(b) > 1 else a for a, b in zip(names, groups, strict=True)]
        centres = np.array([(self._x(x[0].start) + self._x(x[-1].stop)) / 2 for x in groups])
        for room in (_WIDTH, 130, 90) if groups else ():
            texts = [wrapped(name, _NAME, max(room, _longest_word(name))) for name in names]
            widths = np.array([max(text_width(x, _NAME) for x in each) + 10 for each in texts])
            lefts = spread((centres - widths / 2).tolist(), widths.tolist(), 0, _RIGHT + _MARGIN)
            if lefts is None or max(map(len, texts)) > 3:
                continue
            places = lefts + widths / 2
            if np.abs(places - centres).max() <= (
                _NAME_SHIFT if room < _WIDTH else _NAME_SHIFT / 2
            ):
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

    def _draw_box(
        self, canvas: Canvas, y: float, box: _Box, lines: list[str], tagged: bool
    ) -> None:
        colour, left = self._protein.colours[box.domain], self._x(box.start)
        canvas.box(left, y, self._x(box.stop) - left, _BOX, colour, outline=True)
        for start, stop in self._protein.missing:
            if box.start < start < box.stop and self._x(stop) > self._x(start):
                points = [(self._x(start), y + _BOX - 2), (self._x(stop), y + _BOX - 2)]
                canvas.line(points, ink_on(colour), 2, dotted=True)
        if tagged:
            tag = f"{self._tag_prefix}{box.domain + 1}"
            lines = [tag] if text_width(tag, _NUMBER) <= self._room(box) else []
        name = self._protein.names[box.domain]
        is_large = name != f"D{box.domain + 1}" and text_width(name, _NAME) <= self._room(box)
        size = _NAME if is_large else _NUMBER
        for at, text in enumerate(lines):
            baseline = y + _BOX / 2 + 0.35 * size + (at - (len(lines) - 1) / 2) * (size + 2)
            canvas.text(self._centre(box), baseline, text, size, "middle", ink_on(colour))

    def _draw_legend(self, canvas: Canvas, y: float, groups: list[list[_Box]]) -> float:
        """The names that have room neither in their boxes nor above them, by domain number."""
        entries = []
        for group in sorted(groups, key=lambda each: each[0].domain):
            first, last = (group[at].domain for at in (0, -1))
            numbers = ", ".join(f"D{box.domain + 1}" for box in group)
            if len(group) > 2 and [box.domain for box in group] == list(range(first, last + 1)):
                numbers = f"D{first + 1}–D{last + 1}"
            name = self._protein.names[first]
            text = name if name == numbers else f"{numbers}: {name}"
            entries.append((group, wrapped(text, _NUMBER, _WIDTH / 2 - 20)))
        widest = max((text_width(x, _NUMBER) for _, lines in entries for x in lines), default=0)
        columns = int(_WIDTH // (widest + 20))
        for start in range(0, len(entries), columns):
            row = entries[start : start + columns]
            for column, (group, lines) in enumerate(row):
                x = _MARGIN + column * _WIDTH / columns
                for at, box in enumerate(group):
                    colour = self._protein.colours[box.domain]
                    canvas.box(x + 10 * at / len(group), y + 6, 10 / len(group), 10, colour)
                for at, text in enumerate(lines, start=1):
                    canvas.text(x + 14, y + at * (_NUMBER + 5), text, _NUMBER)
            y += (_NUMBER + 5) * max(len(lines) for _, lines in row)
        return y + 4 * bool(entries)


def _longest_word(name: str) -> float:
    return min(_WIDTH, max(text_width(word, _NAME) for word in name.split()))


def _astray(number: _Number) -> float:
    """How far a number stands from the edge that it belongs to."""
    width = text_width(number.text, _NUMBER) + _PAD
    return abs(number.left + (0 if number.is_start else width) - number.edge)


def _draw_numbers(canvas: Canvas, numbers: list[_Number], edge: float, side: int) -> None:
    """`side` is 1 below the boxes, and -1 above."""
    for each in numbers:
        width = text_width(each.text, _NUMBER)
        x = each.left + _PAD / 2 + (0 if each.is_start else width)
        baseline = edge + (_NUMBER + 3 if side > 0 else -5)
        canvas.text(x, baseline, each.text, _NUMBER, "start" if each.is_start else "end", INK)
        if _astray(each) > width / 2:
            nearest = min(max(each.edge, each.left + 4), each.left + width - 1)
            canvas.line([(each.edge, edge), (nearest, edge + 4 * side)], QUIET, 0.5)


def _draw_key(canvas: Canvas, y: float, proteins: Sequence[_Protein], scale: float) -> float:
    """The scale bar, and what the dots and the pLDDT strip mean."""
    steps = (step * 10**power for power in range(1, 7) for step in (1, 2, 5))
    residues = next(each for each in steps if each * scale >= 36)
    x, y = _MARGIN + residues * scale, y + _NUMBER

    def caption(x: float, text: str) -> float:
        canvas.text(x + 4, y, text, _NUMBER, colour=QUIET)
        return x + 8 + text_width(text, _NUMBER)

    canvas.line([(_MARGIN, y - 7), (_MARGIN, y - 3), (x, y - 3), (x, y - 7)], width=1)
    x = caption(x, counted(residues, "residue")) + 12
    if any(each.missing for each in proteins):
        canvas.line([(x, y - 3.5), (x + 18, y - 3.5)], QUIET, 2, dotted=True)
        x = caption(x + 18, "not modelled") + 12
    if any(each.bands for each in proteins):
        x = caption(x, "pLDDT")
        for colour, text in PLDDT_BANDS:
            canvas.box(x, y - 7, 14, _STRIP, colour)
            x = caption(x + 14, text)
    return y
