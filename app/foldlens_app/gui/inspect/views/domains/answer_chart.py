"""One answer as bars: the classes at each level."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import (
    QFontMetrics,
    QHelpEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from foldlens.base.text import percent
from foldlens.classify.answer import Answer, Level
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.drawing import RIGHT, draw_text, fill_rounded, resized
from foldlens_app.gui.common.widgets import column, plain_tooltip
from foldlens_app.gui.inspect.model.answer_wording import class_name

_LEAST_SHOWN = 0.02
_MOST_CLASSES = 3
_MOST_CLASSES_OF_ONE_LEVEL = 8


@dataclass(frozen=True)
class Line:
    """A heading, or a bar, which has a probability."""

    text: str
    code: str = ""
    figure: str = ""
    probability: float | None = None
    trusted: bool = False
    tip: str = ""

    @property
    def is_heading(self) -> bool:
        return self.probability is None


class AnswerChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._colour = ""

    def show_answer(self, answer: Answer | None, colour: str) -> None:
        self.lines, self._colour = _lines(answer) if answer else [], colour
        boxes = self.boxes()
        self.setFixedHeight(round(boxes[-1].bottom()) + 2 if boxes else 0)
        spoken = (f"{line.code} {line.text} {line.figure}".strip() for line in self.lines)
        self.setAccessibleDescription("; ".join(spoken))
        self.update()

    def for_print(self) -> QWidget:
        """Wide enough for every name."""
        page, chart = QWidget(), AnswerChart()
        chart.lines, chart._colour = self.lines, self._colour
        measure = QFontMetrics(resized(self.font(), 1, bold=True)).horizontalAdvance
        widths = [measure(f"{line.text}    {line.code}    >99%") + 30 for line in self.lines]
        chart.setFixedSize(max([*widths, 360]), self.height())
        page.setLayout(column(chart, margin=10))
        page.resize(page.sizeHint())
        return page

    def boxes(self) -> list[QRectF]:
        boxes: list[QRectF] = []
        top, height = 0.0, self.fontMetrics().height()
        for line in self.lines:
            above, padding = (3, 0) if line.is_heading else (1, 4)
            boxes.append(QRectF(0, top + above, self.width(), height + padding))
            top = boxes[-1].bottom()
        return boxes

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, metrics = theme.colours(), self.fontMetrics()
        small = resized(self.font(), 0.88)
        figure_width = metrics.horizontalAdvance(">99%") + 10
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for line, box in zip(self.lines, self.boxes(), strict=True):
                words = box.adjusted(0, 0, -figure_width, 0)
                if line.is_heading:
                    painter.setFont(small)
                    draw_text(painter, box, line.text, colours.muted)
                    continue
                self._draw_bar(painter, words, line)
                words.adjust(6, 0, -3, 0)
                painter.setFont(resized(self.font(), 1, bold=line.trusted))
                draw_text(painter, box, line.figure, colours.text, RIGHT)
                code = line.code if line.text != line.code else ""
                taken = QFontMetrics(small).horizontalAdvance(code) + 6
                ink = colours.text if line.code else colours.muted
                draw_text(painter, words.adjusted(0, 0, -taken, 0), line.text, ink)
                painter.setFont(small)
                draw_text(painter, words, code, colours.muted, RIGHT)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            line = self._line_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tooltip(line.tip if line else ""), self)
            return True
        return super().event(event)

    def _draw_bar(self, painter: QPainter, trough: QRectF, line: Line) -> None:
        colours = theme.colours()
        fill_rounded(painter, trough, blend(colours.raised, colours.surface, 0.7))
        bar = QRectF(trough)
        bar.setWidth(trough.width() * (line.probability or 0))
        hue = self._colour if line.code else colours.muted
        fill_rounded(painter, bar, blend(hue, colours.surface, 0.4 if line.trusted else 0.25))

    def _line_at(self, point: QPointF) -> Line | None:
        pairs = zip(self.lines, self.boxes(), strict=True)
        return next((line for line, box in pairs if box.contains(point)), None)


def _lines(answer: Answer) -> list[Line]:
    lines = []
    most = _MOST_CLASSES if len(answer.levels) > 1 else _MOST_CLASSES_OF_ONE_LEVEL
    other = "something else, or new" if len(answer.levels) > 1 else "none of these"
    called = answer.call.code if answer.call else None
    for level in answer.levels:
        lines += [Line(level.name.capitalize()), *_bars(level, most, called, other)]
    return lines


def _bars(level: Level, most: int, called: str | None, other: str) -> list[Line]:
    bars = [
        Line(
            class_name(each),
            each.code,
            percent(each.probability),
            each.probability,
            trusted=called is not None and f"{called}.".startswith(f"{each.code}."),
            tip=f"{each.familiar}\n{each.code}  {each.name}".strip(),
        )
        for rank, each in enumerate(level.classes[:most])
        if rank == 0 or each.probability >= _LEAST_SHOWN
    ]
    if level.unknown >= _LEAST_SHOWN:
        tip = "The chance that it is in none of the classes that are known to resemble it"
        figure = percent(level.unknown)
        bars.append(Line(other, "", figure, level.unknown, tip=tip))
    return sorted(bars, key=lambda bar: -(bar.probability or 0))
