"""Bar charts of the rows on show. A click on a bar filters by it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QWidget

from foldlens.base.arrays import Mask
from foldlens.batch.table import BatchTable
from foldlens_app.gui.batch.columns import OWN_MODEL
from foldlens_app.gui.batch.figures import BarSheet
from foldlens_app.gui.batch.grouping import (
    LEVELS,
    MOST_DOMAINS,
    OWN_LEVEL,
    UNCALLED,
    ClassLevel,
    count_domains,
)
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.pictures import ask_to_save_plot
from foldlens_app.gui.common.plots import Plot
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, row

_LINES_PER_BAR = 2.1


class _Bars(Plot):
    picked = Signal(int)

    def __init__(self, upright: bool) -> None:
        super().__init__()
        self._upright = upright
        self.counts: Sequence[int] = ()
        self.labels: Sequence[str] = ()
        self.title = "Domains per chain"
        self.hideAxis("left")
        self.showAxis("bottom", upright)
        self.getAxis("bottom").setStyle(tickLength=0)
        self.invertY(not upright)
        self.setMouseEnabled(False, False)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click a bar to show only its rows")
        self.scene().sigMouseClicked.connect(self._pick)

    def show_columns(self, labels: Sequence[str], counts: Sequence[int]) -> None:
        self._draw(labels, counts, x=range(len(counts)), height=counts, width=0.7)
        for place, count in enumerate(counts):
            if count:
                self._write(
                    f"{count:,}" if count < 10_000 else f"{count / 1e3:.0f}k",
                    place,
                    count,
                    (0.5, 0.9),
                )
        self.getAxis("bottom").setTicks([list(enumerate(labels))])
        self.setRange(
            xRange=(-0.6, len(counts) - 0.4), yRange=(0, 1.2 * max(*counts, 1)), padding=0
        )

    def show_rows(self, labels: Sequence[str], counts: Sequence[int]) -> None:
        places = [place + 0.74 for place in range(len(counts))]
        self._draw(labels, counts, x0=0, y=places, width=counts, height=0.26)
        most, metrics = max(counts, default=1), self.fontMetrics()
        room = self.width() - metrics.horizontalAdvance(f"{most:,}") - 24
        for place, (label, count) in enumerate(zip(labels, counts, strict=True)):
            label = metrics.elidedText(label, Qt.TextElideMode.ElideRight, room)
            self._write(label, 0, place + 0.34, (0, 0.5))
            self._write(f"{count:,}", most, place + 0.34, (1, 0.5))
        self.setRange(xRange=(0, most), yRange=(0, self.room_for_rows()), padding=0)

    def room_for_rows(self) -> int:
        return max(2, int(self.height() / (_LINES_PER_BAR * self.fontMetrics().height())))

    def for_print(self) -> BarSheet:
        bars = zip(self.labels, self.counts, self._colours(), strict=True)
        return BarSheet(self.title, "Chains" if self._upright else "Domains", [*bars])

    def _colours(self) -> list[str]:
        colours = theme.colours()
        return [colours.muted if label == UNCALLED else colours.accent for label in self.labels]

    def _draw(self, labels: Sequence[str], counts: Sequence[int], **shape: Any) -> None:
        self.labels, self.counts = labels, counts
        self.clear()
        if counts:
            self.addItem(pg.BarGraphItem(brushes=self._colours(), pen=pg.mkPen(None), **shape))

    def _write(self, text: str, x: float, y: float, anchor: tuple[float, float]) -> None:
        label = pg.TextItem(text, theme.colours().text, anchor=anchor)
        label.textItem.document().setDocumentMargin(2 if self._upright else 0)
        label.setPos(x, y)
        self.addItem(label, ignoreBounds=True)

    def _pick(self, click: Any) -> None:
        point = self.getViewBox().mapSceneToView(click.scenePos())
        place = round(point.x()) if self._upright else int(point.y())
        if 0 <= place < len(self.counts) and self.counts[place]:
            self.picked.emit(place)


class Summary(QWidget):
    domains_picked = Signal(int)
    class_picked = Signal(object, str)
    """A ClassLevel, and a class at that level."""

    def __init__(self) -> None:
        super().__init__()
        self._table, self._rows = BatchTable(), np.empty(0, bool)
        self._groups: list[str] = []
        self.domains, self.classes = _Bars(upright=True), _Bars(upright=False)
        self.level = QComboBox()
        self.level.setToolTip("The level at which domains are counted")
        self.level.addItems([level.title for level in LEVELS])
        self.level.setCurrentIndex(1)
        self.level.currentIndexChanged.connect(self.refresh)
        self.domains.picked.connect(self.domains_picked)
        self.classes.picked.connect(self._pick_class)
        theme.changed.connect(self.refresh)
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self.refresh)
        layout = column(margin=8, spacing=12)
        for title, plot, name, share in (
            (PlainLabel(self.domains.title, "heading"), self.domains, "domain-counts", 1),
            (self.level, self.classes, "classes", 2),
        ):
            save = button(
                "Save…", partial(ask_to_save_plot, plot, name), "Save as SVG or PNG", "flat"
            )
            layout.addLayout(column(row(title, STRETCH, save), plot), share)
        self.setLayout(layout)
        self.setMinimumWidth(240)

    def show_rows(self, table: BatchTable, rows: Mask) -> None:
        self._table, self._rows = table, rows
        if not OWN_MODEL.is_shown(table):
            self.level.removeItem(len(LEVELS))
        elif self.level.count() == len(LEVELS):
            self.level.addItem(OWN_LEVEL.title)
        self._soon.start()  # so that the table is drawn first

    def refresh(self) -> None:
        table, level = self._table, self._level()
        labels = [*map(str, range(MOST_DOMAINS)), f"{MOST_DOMAINS}+"]
        self.domains.show_columns(labels, count_domains(table, self._rows))
        counts = level.count(table, self._rows)
        uncalled = {"": counts.pop("")} if "" in counts else {}
        shown = dict(counts.most_common(self.classes.room_for_rows() - len(uncalled))) | uncalled
        self._groups, self.classes.title = list(shown), level.title
        labels = [level.describe(table, group) for group in shown]
        self.classes.show_rows(labels, list(shown.values()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._soon.start()

    def _level(self) -> ClassLevel:
        return (*LEVELS, OWN_LEVEL)[self.level.currentIndex()]

    def _pick_class(self, place: int) -> None:
        level, group = self._level(), self._groups[place]
        self.class_picked.emit(level, group)
        if group and level.has_deeper:  # go on to the classes within it
            self.level.setCurrentIndex(self.level.currentIndex() + 1)
