"""Bits of drawing that several views share."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QInputEvent, QPainter, QPixmap

from foldlens.export.palette import ink_on

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


def resized(font: QFont, factor: float, *, bold: bool = False) -> QFont:
    made = QFont(font)
    made.setPointSizeF(font.pointSizeF() * factor)
    made.setBold(bold)
    return made


def fill_rounded(painter: QPainter, box: QRectF, colour: str | QColor, radius: float = 3) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


def draw_text(
    painter: QPainter, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = LEFT
) -> None:
    """One line, cut short with an ellipsis if it does not fit."""
    painter.setPen(colour)
    line = " ".join(text.splitlines())
    fitted = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, align, fitted)


def draw_tag(painter: QPainter, centre: QPointF, text: str, colour: str, rim: str) -> QRectF:
    metrics = painter.fontMetrics()
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 4)
    box.moveCenter(centre)
    fill_rounded(painter, box.adjusted(-1.5, -1.5, 1.5, 1.5), rim, box.height() / 2 + 1.5)
    fill_rounded(painter, box, colour, box.height() / 2)
    draw_text(painter, box, text, ink_on(colour), CENTRE)
    return box


@lru_cache(maxsize=256)
def swatch(colour: str) -> QIcon:
    """A domain's colour, for a menu or a table."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        fill_rounded(painter, QRectF(6, 6, 36, 36), colour, 9)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint it
    return icon


def held_keys(event: QInputEvent) -> tuple[bool, bool]:
    """Whether Shift is held, and whether Ctrl is."""
    held = event.modifiers()
    return (
        bool(held & Qt.KeyboardModifier.ShiftModifier),
        bool(held & Qt.KeyboardModifier.ControlModifier),
    )
