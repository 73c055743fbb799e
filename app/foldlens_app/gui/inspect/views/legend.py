"""The key to a colouring."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import draw_text, fill_rounded
from foldlens_app.gui.inspect.model.colouring import Colouring

_RAMP_WIDTH = 90
_SWATCH = 10


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.colouring: Colouring | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def explain(self, colouring: Colouring | None) -> None:
        self.colouring = colouring
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter, QRectF(self.rect()), theme.colours().muted)

    def draw(self, painter: QPainter, box: QRectF, ink: str) -> None:
        if self.colouring is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        colouring, rest = self.colouring, box.adjusted(4, 0, 0, 0)
        top = rest.center().y() - _SWATCH / 2

        def write(text: str, gap: int) -> None:
            draw_text(painter, rest, text, ink)
            rest.setLeft(rest.left() + painter.fontMetrics().horizontalAdvance(text) + gap)

        if colouring.title:
            write(colouring.title, 10)
        if colouring.ends:
            write(colouring.ends[0], 5)
            bar = QRectF(rest.left(), top, min(_RAMP_WIDTH, rest.width() - 35), _SWATCH)
            gradient = QLinearGradient(bar.topLeft(), bar.topRight())
            for step, colour in enumerate(colouring.palette):
                gradient.setColorAt(step / (len(colouring.palette) - 1), colour)
            painter.fillRect(bar, gradient)
            rest.setLeft(bar.right() + 5)
            write(colouring.ends[1], 11)
        for colour, text in colouring.key:
            if rest.width() < 4 * _SWATCH:
                write("…", 0)
                return
            fill_rounded(painter, QRectF(rest.left(), top, _SWATCH, _SWATCH), colour, 2.5)
            rest.setLeft(rest.left() + _SWATCH + 4)
            write(text, 11)
