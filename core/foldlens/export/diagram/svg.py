"""Plain SVG, whose text stays text in every editor, and the means to keep that text apart."""

import unicodedata
from collections.abc import Sequence
from html import escape

import numpy as np

from foldlens.base.text import one_line

INK = "#1D2329"
QUIET = "#5C6670"

_FONTS = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', sans-serif"
# No font can be measured without a screen. These are the wider of Arial and DejaVu Sans, in ems.
_WIDTHS = {
    letter: width
    for width, letters in {
        0.28: "'ijl",
        0.32: " ,.I·",
        0.40: "/:;\\f|()-[]t",
        0.56: '!r"*J`?L_csz–',
        0.64: "kvxy$0123456789FTabdeghnopqu{}",
        0.72: "EKPSYABVXZαβ",
        0.80: "CHNRU&DGOQ",
        0.84: "#+<=>^w~×",
    }.items()
    for letter in letters
}
_WIDEST = 1.1
_BOLDER = 1.2


def text_width(text: str, size: float, bold: bool = False) -> float:
    """At least the room that this text takes."""
    letters = unicodedata.normalize("NFD", text) if not text.isascii() else text
    ems = sum(_WIDTHS.get(each, _WIDEST) for each in letters if not unicodedata.combining(each))
    return ems * size * (_BOLDER if bold else 1)


def wrapped(text: str, size: float, room: float, bold: bool = False) -> list[str]:
    """Lines that fit, broken between words unless one word alone is too long."""
    lines = [""]
    for word in one_line(text).split():
        if text_width(longer := f"{lines[-1]} {word}".lstrip(), size, bold) <= room:
            lines[-1] = longer
            continue
        lines += [""] * bool(lines[-1])
        for letter in word:
            lines += [""] * (bool(lines[-1]) and text_width(lines[-1] + letter, size, bold) > room)
            lines[-1] += letter
    return lines


def spread(
    wanted: Sequence[float], widths: Sequence[float], low: float, high: float
) -> list[float] | None:
    """Left edges in this order, as near as can be to those wanted, or None if there is no room."""
    before = np.cumsum([0, *widths])
    if before[-1] > high - low:
        return None
    # Less the widths before it, no edge may be less than the last: pool those that are.
    pools: list[tuple[float, int]] = []
    for total in (np.array(wanted) - before[:-1]).tolist():
        count = 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier, more = pools.pop()
            total, count = total + earlier, count + more
        pools.append((total, count))
    edges = np.array([total / count for total, count in pools for _ in range(count)])
    return [float(each) for each in np.clip(edges, low, high - before[-1]) + before[:-1]]


class Canvas:
    def __init__(self) -> None:
        self._parts: list[str] = []

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, outline: bool = False
    ) -> None:
        edge = f' rx="3" stroke="{INK}" stroke-width="0.75"' if outline else ""
        size = f'width="{width:.2f}" height="{height:.2f}"'
        self._parts.append(f'<rect x="{x:.2f}" y="{y:.2f}" {size} fill="{escape(fill)}"{edge}/>')

    def line(
        self,
        points: Sequence[tuple[float, float]],
        colour: str = QUIET,
        width: float = 0.75,
        dotted: bool = False,
    ) -> None:
        path = " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
        dots = ' stroke-dasharray="2 2"' if dotted else ""
        stroke = f'stroke="{escape(colour)}" stroke-width="{width}"{dots}'
        self._parts.append(f'<polyline points="{path}" fill="none" {stroke}/>')

    def text(
        self,
        x: float,
        baseline: float,
        text: str,
        size: float,
        anchor: str = "start",
        colour: str = INK,
        bold: bool = False,
    ) -> None:
        style = f'font-size="{size}" text-anchor="{anchor}" fill="{colour}"'
        style += ' font-weight="bold"' * bold
        self._parts.append(
            f'<text x="{x:.2f}" y="{baseline:.2f}" {style}>{escape(one_line(text))}</text>'
        )

    def svg(self, width: float, height: float, title: str) -> str:
        size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
        start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{_FONTS}">'
        return "\n".join(
            [start, f"<title>{escape(one_line(title))}</title>", *self._parts, "</svg>\n"]
        )
