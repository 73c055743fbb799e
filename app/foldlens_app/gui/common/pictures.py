"""Saving a plot, or any widget that paints itself, as SVG or PNG."""

import re
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from PySide6.QtCore import QBuffer, QPoint, QRectF
from PySide6.QtGui import QFontInfo, QImage, QPaintDevice, QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsView, QWidget

from foldlens.base.output import write_file
from foldlens.errors import FoldlensError
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.widgets import ask_save_path, show_error

_PNG_SCALE = 4
_LONGEST_SIDE = 6000  # pixels


class Sheet(QWidget):
    """A picture that is laid out for paper, and never shown."""

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)


@runtime_checkable
class Printable(Protocol):
    def for_print(self) -> QWidget:
        """The same content at a size of its own, without the selection."""


def ask_to_save_plot(widget: QWidget, name: str) -> None:
    """Ask for a file, suggesting `name`.svg, and save the widget there."""
    filters = "SVG drawing (*.svg);;PNG image (*.png)"
    if path := ask_save_path(widget, "Save picture", f"{name}.svg", filters):
        try:
            save_plot(widget, path)
        except FoldlensError as error:
            show_error(widget, str(error))


def save_plot(widget: QWidget, path: Path) -> None:
    """Save what a widget shows. The suffix decides the format."""
    if isinstance(widget, Printable):
        with theme.on_paper():
            _save(widget.for_print(), path)
    else:
        _save(widget, path)


def _save(widget: QWidget, path: Path) -> None:
    if path.suffix.lower() == ".png":
        scale = max(1, min(_PNG_SCALE, _LONGEST_SIDE // max(widget.width(), widget.height())))
        image = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        _paint(widget, image)
        write_file(path, png_bytes(image))
    elif path.suffix.lower() == ".svg":
        buffer, drawing = QBuffer(), QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setSize(widget.size())
        drawing.setViewBox(widget.rect())
        drawing.setResolution(widget.logicalDpiX())
        drawing.setTitle(path.stem)
        drawing.setDescription("Drawn by Foldlens")
        _paint(widget, drawing)
        # Qt names fonts by aliases such as "Sans Serif", which other programs do not know.
        family = f'font-family="{QFontInfo(widget.font()).family()}, sans-serif"'.encode()
        write_file(path, re.sub(rb'font-family="[^"]*"', family, buffer.data().data()))
    else:
        raise FoldlensError(f"{path.name} must end in .svg or .png.")


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _paint(widget: QWidget, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(widget.rect(), theme.colours().surface)
        if isinstance(widget, QGraphicsView):
            _paint_view(widget, painter)
        else:
            widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


def _paint_view(view: QGraphicsView, painter: QPainter) -> None:
    """pyqtgraph's items draw from cached pixmaps unless they are told of an export."""
    items: list[Any] = [item for item in view.items() if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    scale = painter.device().devicePixelRatioF()
    _widen_lines(view, scale)
    QGraphicsView.render(view, painter, QRectF(view.rect()), view.viewport().rect())
    _widen_lines(view, 1 / scale)
    for item in items:
        item.setExportMode(False)


def _widen_lines(view: QGraphicsView, factor: float) -> None:
    """Plots give line widths in pixels, so an enlarged picture would have hairlines."""
    item: Any
    for item in view.items():
        is_path = isinstance(item, QGraphicsPathItem)
        pen = item.pen() if is_path else getattr(item, "opts", {}).get("pen")
        if isinstance(pen, QPen) and pen.isCosmetic():
            pen.setWidthF(pen.widthF() * factor)
            if is_path:
                item.setPen(pen)
