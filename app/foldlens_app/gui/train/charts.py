"""The plots of a comparison: reliability, the feature space, and accuracy against time."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from foldlens.base.arrays import Floats
from foldlens.base.text import one_line
from foldlens.classify.evaluation import Run
from foldlens.classify.scores import Predictions
from foldlens.export.palette import DOMAIN_COLOURS, UNASSIGNED_COLOUR
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.plots import Plot

_PERCENTS = [[(tenth / 10, f"{10 * tenth}%") for tenth in range(0, 11, 2)]]
_LONGEST_NAME, _LEGEND_ROW = 24, 20


class _Chart(Plot):
    def __init__(self, across: str, up: str) -> None:
        super().__init__()
        self._titles = {"bottom": across, "left": up}
        self.setMouseEnabled(False, False)
        self.getPlotItem().layout.setContentsMargins(8, 12, 16, 8)
        for side in self._titles:
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setStyle(maxTickLevel=1)

    def _wipe(self) -> None:
        self.getPlotItem().clear()
        for side, title in self._titles.items():
            self.setLabel(side, title, color=theme.colours().muted)

    def _note(self, text: str, x: float, y: float, anchor: tuple[float, float]) -> None:
        note = pg.TextItem(text, theme.colours().muted, anchor=anchor)
        note.setPos(x, y)
        self.addItem(note, ignoreBounds=True)


class ReliabilityChart(_Chart):
    def __init__(self) -> None:
        super().__init__("Probability given to the predicted class", "Share that was right")
        for side in ("left", "bottom"):
            self.getAxis(side).setTicks(_PERCENTS)
        self.setRange(xRange=(0, 1.02), yRange=(0, 1.06))

    def draw(self, predictions: Predictions) -> None:
        colours = theme.colours()
        self._wipe()
        claimed, right, counts = predictions.reliability()
        self.plot([0, 1], [0, 1], pen=pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine))
        sizes = 6 + 14 * np.sqrt(counts / counts.max())
        self.plot(claimed, right, pen=pg.mkPen(colours.accent, width=1.5))
        self.addItem(pg.ScatterPlotItem(claimed, right, size=sizes, brush=colours.accent, pen=None))
        for x, y, count in zip(claimed, right, counts, strict=True):
            self._note(f"{count:,}", x, y, (0.5, 1.3))
        self._note("Too modest", 0.02, 1, (0, 0))
        self._note("Too sure", 1, 0.02, (1, 1))


class FeatureMap(_Chart):
    points_chosen = Signal(list)

    def __init__(self) -> None:
        super().__init__("First principal component", "Second principal component")
        self._legend = pg.LegendItem(verSpacing=-4)
        self.getPlotItem().layout.addItem(self._legend, 2, 3, Qt.AlignmentFlag.AlignTop)

    def draw(self, places: Floats, predictions: Predictions) -> None:
        """The largest classes get the colours. A cross is a structure that was misclassified."""
        colours, truth = theme.colours(), predictions.truth
        self._wipe()
        self._legend.clear()
        self._legend.setLabelTextColor(colours.text)
        largest = np.argsort(-np.bincount(truth), kind="stable")[: len(DOMAIN_COLOURS)]
        groups = [("Other classes", UNASSIGNED_COLOUR, ~np.isin(truth, largest))]
        for index, colour in zip(sorted(largest), DOMAIN_COLOURS, strict=False):
            groups.append((one_line(predictions.labels[index]), colour, truth == index))
        wrong, size = truth != predictions.predicted, 10 if len(truth) < 500 else 6
        for name, colour, members in groups:
            if members.any():
                brush = QColor(colour)
                brush.setAlpha(210)
                for symbol, rows in (("o", members & ~wrong), ("x", members & wrong)):
                    self._add_points(places, np.flatnonzero(rows), symbol, size, brush)
                self._explain(name, "o", colour)
        self._explain("Misclassified", "x", colours.muted)
        self._legend.setMaximumHeight(_LEGEND_ROW * len(self._legend.items) + 16)
        self.getPlotItem().layout.setColumnFixedWidth(3, self._legend.layout.preferredWidth())
        self.autoRange()

    def _add_points(self, places: Floats, rows: Any, symbol: str, size: int, brush: QColor) -> None:
        size += 2 * (symbol == "x")
        points = pg.ScatterPlotItem(pos=places[rows], data=rows, symbol=symbol, size=size)
        points.setBrush(brush)
        points.setPen(None)
        points.sigClicked.connect(self._announce)
        self.addItem(points)

    def _explain(self, name: str, symbol: str, colour: str) -> None:
        short = name if len(name) <= _LONGEST_NAME else f"{name[:11]}…{name[-12:]}"
        sample = pg.ScatterPlotItem(symbol=symbol, size=10, brush=colour, pen=None)
        self._legend.addItem(sample, html.escape(short))

    def _announce(self, _: object, points: Any) -> None:
        self.points_chosen.emit([int(point.data()) for point in points])


class TimeChart(_Chart):
    run_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Seconds for features and cross-validation", "Accuracy, %")

    def draw(self, runs: Mapping[int, Run], chosen: int) -> None:
        """Points carry their runs' numbers."""
        colours = theme.colours()
        self._wipe()
        runs = {number: run for number, run in runs.items() if len(run.scored.truth)}
        if not runs:
            return
        seconds = np.array([run.feature_seconds + run.learning_seconds for run in runs.values()])
        accuracy = 100 * np.array([run.scored.confusion.accuracy for run in runs.values()])
        spread = 100 * np.nan_to_num([run.spreads[0] for run in runs.values()])
        top, bottom = np.minimum(spread, 100 - accuracy), np.minimum(spread, accuracy)
        self.addItem(
            pg.ErrorBarItem(x=seconds, y=accuracy, top=top, bottom=bottom, pen=colours.muted)
        )
        brushes = [colours.accent if number == chosen else colours.muted for number in runs]
        points = pg.ScatterPlotItem(
            seconds, accuracy, data=[*runs], size=12, brush=brushes, pen=None
        )
        points.sigClicked.connect(self._announce)
        self.addItem(points)
        for number, x, y in zip(runs, seconds, accuracy, strict=True):
            self._note(f"#{number}", x, y, (-0.1, 0.9))
        lowest = max(0, (accuracy - bottom).min() - 3)
        self.setRange(xRange=(0, 1.1 * seconds.max()), yRange=(lowest, (accuracy + top).max() + 1))

    def _announce(self, _: object, points: Any) -> None:
        self.run_chosen.emit(int(points[0].data()))
