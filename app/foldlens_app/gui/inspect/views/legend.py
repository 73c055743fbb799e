"""The key to a colouring."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QFontMetrics, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import draw_text, fill_rounded
from foldlens_app.gui.common.widgets import plain_tooltip
from foldlens_app.gui.inspect.model.colouring import Colouring

_RAMP_WIDTH = 90
_SWATCH = 10
_SPACING = 11
_MOST_IN_TOOLTIP = 30


class Legend(QWidget):
    """On the screen it has one line. In a picture it takes as many as it needs."""

    def __init__(self) -> None:
        super().__init__()
        self.colouring: Colouring | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def explain(self, colouring: Colouring) -> None:
        before, self.colouring = self.colouring, colouring
        if before and _shown(before) == _shown(colouring):
            return
        self.setToolTip(
            plain_tooltip("\n".join(text for _, text in colouring.key[:_MOST_IN_TOOLTIP]))
        )
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 6)

    def heightForWidth(self, width: int) -> int:
        return round(max((box.bottom() for box in self._boxes(width)), default=0))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter, self.width() - 12, theme.colours().muted, one_line=True)

    def draw(self, painter: QPainter, width: int, ink: str, *, one_line: bool = False) -> None:
        if (colouring := self.colouring) is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        (head, *boxes), metrics = self._boxes(width), painter.fontMetrics()
        draw_text(painter, head, self._heading(), ink)
        if colouring.ends:
            left = head.left() + metrics.horizontalAdvance(self._heading()) + 5
            bar = QRectF(left, head.center().y() - _SWATCH / 2, _RAMP_WIDTH, _SWATCH)
            gradient = QLinearGradient(bar.topLeft(), bar.topRight())
            for step, colour in enumerate(stops := colouring.palette[:-1]):
                gradient.setColorAt(step / (len(stops) - 1), colour)
            painter.fillRect(bar, gradient)
            draw_text(painter, head.adjusted(bar.right() + 1, 0, 0, 0), colouring.ends[1], ink)
        for (colour, text), box, before in zip(colouring.key, boxes, [head, *boxes], strict=False):
            if one_line and box.top():
                draw_text(painter, QRectF(before.right() - 6, 0, 20, box.height()), "…", ink)
                return
            top = box.center().y() - _SWATCH / 2
            fill_rounded(painter, QRectF(box.left(), top, _SWATCH, _SWATCH), colour, 2.5)
            draw_text(painter, box.adjusted(_SWATCH + 4, 0, 0, 0), text, ink)

    def _heading(self) -> str:
        assert self.colouring is not None
        return f"{self.colouring.title}   {(self.colouring.ends or [''])[0]}".strip()

    def _boxes(self, width: int) -> list[QRectF]:
        """For the heading with any scale, and then for each entry."""
        if (colouring := self.colouring) is None:
            return []
        measure, height = QFontMetrics(self.font()).horizontalAdvance, self.sizeHint().height()
        head = measure(self._heading()) + _SPACING if self._heading() else 0
        head += _RAMP_WIDTH + 10 + measure(colouring.ends[1]) if colouring.ends else 0
        boxes = [QRectF(4, 0, head, height)]
        for _, text in colouring.key:
            wide, last = min(width - 4, _SWATCH + 4 + measure(text) + _SPACING), boxes[-1]
            corner = (
                (last.right(), last.top()) if last.right() + wide <= width else (4, last.bottom())
            )
            boxes.append(QRectF(corner[0], corner[1], wide, height))
        return boxes


def _shown(colouring: Colouring) -> tuple[object, ...]:
    return colouring.title, colouring.key, colouring.ends, colouring.palette
