"""The domain diagram: each chain a line and each domain a named box, all to one scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from foldlens.analysis.chain import ChainAnalysis, Domain
from foldlens.base.text import counted, one_line
from foldlens.classify.answer import Status
from foldlens.export.diagram.line import MARGIN, NUMBER, RIGHT, STRIP, WIDTH, Box, Line, Protein
from foldlens.export.diagram.svg import QUIET, Canvas, text_width, wrapped
from foldlens.export.palette import (
    DOMAIN_COLOURS,
    PLDDT_BANDS,
    analysis_colours,
    plddt_bands,
)
from foldlens.structure.gaps import find_gaps
from foldlens.structure.reading import Structure

type Results = Sequence[tuple[Structure, Sequence[ChainAnalysis]]]

_HEADING = 13
_MOST_SCALE = 4.0  # px a residue
_LEAST_BOX = 26  # px for all but the smallest domains, even if the chain must then take more lines
_LEAST_LINE = 100  # px for the last of several
_CROWD = 4  # boxes in a protein, fewer of which always have room for their numbers


def domain_diagram(results: Results, plddt: bool = False, by_name: bool | None = None) -> str:
    """As SVG. Chains of one structure that would look alike are drawn once.

    `by_name` gives domains of one name one colour, as several structures get by default.
    """
    rows = list(_rows(results, plddt, len(results) > 1 if by_name is None else by_name))
    proteins = [protein for _, protein in rows]
    scale, canvas, y = _scale(proteins), Canvas(), float(MARGIN)
    lines = [[Line(each, *span, scale) for span in _line_spans(each, scale)] for each in proteins]
    # One way of numbering serves the whole figure.
    staggered = not all(line.has_room_for_numbers for own in lines for line in own)
    for (heading, _), own in zip(rows, lines, strict=True):
        for text in wrapped(heading, _HEADING, WIDTH, bold=True):
            canvas.text(MARGIN, y + _HEADING, text, _HEADING, bold=True)
            y += _HEADING + 4
        for line in own:
            y = line.draw(canvas, y + 6, staggered) + 4
        y += 12
    y = _draw_key(canvas, y, proteins, scale)
    title = "Domains of " + ", ".join(structure.stem for structure, _ in results)
    return canvas.svg(RIGHT + MARGIN, y + MARGIN, title)


def _rows(results: Results, plddt: bool, by_name: bool) -> Iterator[tuple[str, Protein]]:
    shared: dict[str, str] = {}
    stems = [structure.stem for structure, _ in results]
    for structure, analyses in results:
        alike: dict[Protein, list[str]] = {}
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


def _protein(analysis: ChainAnalysis, colours: tuple[str, ...], plddt: bool) -> Protein:
    chain, partition = analysis.chain, analysis.split.partition
    skipped = np.zeros(len(chain), dtype=np.intp)
    for gap in find_gaps(chain):
        if 0 <= gap.after < len(chain) - 1:
            skipped[gap.after + 1] = gap.missing
    places = (np.arange(len(chain)) + np.cumsum(skipped)).tolist()

    def box(first: int, last: int, domain: int) -> Box:
        return Box(places[first], places[last] + 1, chain.label(first), chain.label(last), domain)

    boxes = (
        box(*ends, each) for each in range(partition.count) for ends in partition.segments(each)
    )
    bands = []
    if plddt and chain.plddt is not None:
        levels = plddt_bands(chain.plddt).tolist()
        for (level, _), run in groupby(range(len(chain)), lambda x: (levels[x], places[x] - x)):
            rows = list(run)
            bands.append((places[rows[0]], places[rows[-1]] + 1, level))
    return Protein(
        molecule=chain.molecule,
        whole=box(0, len(chain) - 1, -1),
        boxes=tuple(sorted(boxes)),
        names=tuple(map(_name, partition.titles, analysis.domains, strict=True)),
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


def _scale(proteins: Sequence[Protein]) -> float:
    """In px a residue."""
    longest = max((each.whole.stop for each in proteins), default=1)
    scale = WIDTH / longest
    crowded = (each.boxes for each in proteins if len(each.boxes) >= _CROWD)
    usual = (float(np.median([box.stop - box.start for box in boxes])) for boxes in crowded)
    needed = _LEAST_BOX / min(usual, default=np.inf)
    scale = min(max(needed, scale), _MOST_SCALE)
    # Slightly smaller boxes are better than a second line.
    nearly = (each.whole.stop for each in proteins if each.whole.stop * scale <= 1.25 * WIDTH)
    return min(scale, WIDTH / max(nearly, default=1))


def _line_spans(protein: Protein, scale: float) -> Iterator[tuple[int, int]]:
    """A line ends between boxes if it can, and before its numbers run out of room."""
    start, end = 0, protein.whole.stop
    while start < end:
        stop = min(end, start + int(WIDTH / scale + 1e-6))
        if stop < end:
            stop = min(stop, end - int(_LEAST_LINE / scale))
        halved = (x.start for x in protein.boxes if (start + stop) / 2 < x.start < stop < x.stop)
        stop = next(halved, stop)
        while (line := Line(protein, start, stop, scale)).numbers(True) is None:
            stop = line.boxes[-1].start
        yield start, stop
        start = stop


def _draw_key(canvas: Canvas, y: float, proteins: Sequence[Protein], scale: float) -> float:
    """The scale bar, and what the dots and the pLDDT strip mean."""
    steps = (step * 10**power for power in range(1, 7) for step in (1, 2, 5))
    residues = next(each for each in steps if each * scale >= 36)
    x, y = MARGIN + residues * scale, y + NUMBER

    def caption(x: float, text: str) -> float:
        canvas.text(x + 4, y, text, NUMBER, colour=QUIET)
        return x + 8 + text_width(text, NUMBER)

    canvas.line([(MARGIN, y - 7), (MARGIN, y - 3), (x, y - 3), (x, y - 7)], width=1)
    x = caption(x, counted(residues, "residue")) + 12
    if any(each.missing for each in proteins):
        canvas.line([(x, y - 3.5), (x + 18, y - 3.5)], QUIET, 2, dotted=True)
        x = caption(x + 18, "not modelled") + 12
    if any(each.bands for each in proteins):
        x = caption(x, "pLDDT")
        for colour, text in PLDDT_BANDS:
            canvas.box(x, y - 7, 14, STRIP, colour)
            x = caption(x + 14, text)
    return y
