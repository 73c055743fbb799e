"""A protein's architecture, drawn as named beads on a string."""

import zlib

from PySide6.QtCore import QLineF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from foldlens.batch.table_rows import UNNAMED, beads
from foldlens.export.palette import DOMAIN_COLOURS, UNASSIGNED_COLOUR
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend

_GAP, _PADDING, _NARROWEST = 7, 7, 10  # pixels


def colour_of(name: str) -> str:
    """The same in every row and every batch."""
    if name == UNNAMED:
        return UNASSIGNED_COLOUR
    return DOMAIN_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(DOMAIN_COLOURS)]


def draw_beads(painter: QPainter, cell: QRect, architecture: str) -> None:
    runs, metrics, colours = beads(architecture), painter.fontMetrics(), theme.colours()
    room = QRectF(cell).adjusted(4, 2.5, -4, -2.5)
    counts = [f" ×{count}" * (count > 1) for _, count in runs]
    wanted = [
        metrics.horizontalAdvance(name + count) + 2 * _PADDING + 1
        for (name, _), count in zip(runs, counts, strict=True)
    ]
    widths = _fitted(wanted, room.width() - _GAP * (len(runs) + 1))
    painter.save()
    painter.setClipRect(cell)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colours.muted), 1.5))
    left, middle = room.left() + _GAP, room.center().y()
    painter.drawLine(QLineF(room.left(), middle, left + sum(widths) + _GAP * len(runs), middle))
    for (name, _), count, width in zip(runs, counts, widths, strict=True):
        bead, colour = QRectF(left, room.top(), width, room.height()), colour_of(name)
        painter.setPen(QPen(QColor(colour), 1.2))
        painter.setBrush(QColor(blend(colour, colours.surface, 0.35)))
        painter.drawRoundedRect(bead, min(width, bead.height()) / 2, bead.height() / 2)
        spare = int(width) - 2 * _PADDING - metrics.horizontalAdvance(count)
        text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, max(spare, 0)) + count
        painter.setPen(colours.text)
        painter.drawText(bead, Qt.AlignmentFlag.AlignCenter, text.strip())
        left += width + _GAP
    painter.restore()


def _fitted(wanted: list[int], room: float) -> list[float]:
    """Long names give way first."""
    for done, width in enumerate(sorted(wanted)):
        if (share := room / (len(wanted) - done)) < width:
            return [min(each, max(share, _NARROWEST)) for each in wanted]
        room -= width
    return list(wanted)
