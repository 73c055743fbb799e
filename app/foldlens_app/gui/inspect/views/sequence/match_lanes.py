"""The lanes of a hit or a second structure: its aligned residues, and how far each lies off."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.drawing import CENTRE, RIGHT, draw_text, resized
from foldlens_app.gui.inspect.model.colouring import by_deviation
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.overlay import NO_PARTNER
from foldlens_app.gui.inspect.views.sequence.scale import TrackScale

if TYPE_CHECKING:
    from foldlens_app.gui.inspect.views.sequence.lanes import Lane

ALIGNED, DEVIATION = "Aligned", "Deviation"


def match_lanes(state: Inspection) -> list[str]:
    if state.match is None:
        return []
    return [ALIGNED] if state.match.deviations is None else [ALIGNED, DEVIATION]


def draw_aligned(
    painter: QPainter, state: Inspection, scale: TrackScale, lane: Lane, letters: bool
) -> None:
    """Identical residues are darker. A wedge marks residues that have no place on this track."""
    assert state.match is not None and state.work is not None
    match, colours, ours = state.match, theme.colours(), state.work.chain.sequence
    partners, visible = match.rows_at(state.work.sites), scale.visible()
    rows = np.flatnonzero(partners != NO_PARTNER)
    inserted = rows[1:][np.diff(partners[rows]) > 1]
    rows = rows[(rows >= visible.start) & (rows < visible.stop)]
    rows = rows[:: max(1, int(1 / scale.step))]
    hues = match.colours or (colours.accent,) * len(match.sequence)
    shades = {
        hue: [QColor(blend(hue, colours.surface, share)) for share in (0.2, 0.55)]
        for hue in set(hues)
    }
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(colours.text)
    for row, x in zip(rows.tolist(), scale.edges(rows).tolist(), strict=True):
        letter = match.sequence[partners[row]]
        box = lane.box(round(x), max(round(x + scale.step), round(x) + 1), 2)
        painter.fillRect(box, shades[hues[partners[row]]][letter == ours[row] != "X"])
        if letters:
            painter.drawText(box.adjusted(-2, -2, 2, 2), CENTRE, letter)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.muted))
    for x in scale.edges(inserted).tolist():
        corners = [(x - 3, lane.top - 1), (x + 3, lane.top - 1), (x, lane.top + 4)]
        painter.drawPolygon(QPolygonF([QPointF(*each) for each in corners]))


def draw_deviations(painter: QPainter, state: Inspection, scale: TrackScale, lane: Lane) -> None:
    """A bar for each residue or, where they are narrower than a pixel, for the worst of a few."""
    assert state.match is not None and state.work is not None
    match, visible, colours = state.match, scale.visible(), theme.colours()
    rows = np.arange(visible.start, visible.stop, stride := max(1, int(1 / scale.step)))
    if not len(rows):
        return
    values = np.fmax.reduceat(match.deviations_at(state.work.sites)[: visible.stop], rows)
    rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
    shades = by_deviation(values, match)
    heights = np.clip(values / match.most_deviation, 0.05, 1) * lane.height
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillRect(QRectF(scale.left, lane.top, scale.width, 1), colours.raised)
    for x, height, shade in zip(scale.edges(rows), heights, shades.index, strict=True):
        box = QRectF(x, lane.bottom - height, stride * scale.step, height)
        painter.fillRect(box, shades.palette[shade])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = painter.font()
    painter.setFont(resized(font, 0.85))
    top, metrics = f"{match.most_deviation} Å", painter.fontMetrics()
    width = metrics.horizontalAdvance(top) + 4
    corner = QRectF(scale.left + scale.width - width, lane.top, width, metrics.height())
    painter.fillRect(corner, colours.surface)
    draw_text(painter, corner, top, colours.text, RIGHT)
    painter.setFont(font)
