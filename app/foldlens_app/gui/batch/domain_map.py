"""A map of the batch's domains, on which like lies near like."""

import html
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QToolTip, QWidget

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.text import counted
from foldlens.batch.table import BatchTable
from foldlens.export.palette import DOMAIN_COLOURS, UNASSIGNED_COLOUR
from foldlens_app.gui.batch.columns import NAME
from foldlens_app.gui.batch.figures import MapSheet
from foldlens_app.gui.batch.grouping import LEVELS, ClassLevel
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.pictures import ask_to_save_plot
from foldlens_app.gui.common.plots import Plot
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    button,
    column,
    plain_tooltip,
    row,
)

_NAMED = 10  # groups in the legend
_OTHER, _HIDDEN = len(DOMAIN_COLOURS), len(DOMAIN_COLOURS) + 1
_CELLS = 130  # across: each gets one dot at most, so a proteome draws as quickly as a folder
_PRINTED_CELLS = 230
_REACH = 9  # pixels
_WAIT = "This is worked out in the background."
_HINT = "Click a dot for its row, and drag a box to list what is in it. Scroll to zoom."


class _Canvas(pg.ViewBox):  # type: ignore[misc]
    """A plain drag draws a box. With Shift, or the middle button, it pans."""

    boxed = Signal(QRectF)

    def mouseDragEvent(self, event: Any, axis: Any = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.boxed.emit(QRectF(*corners).normalized())


class DomainMap(QWidget):
    picked = Signal(int)
    opened = Signal(int)
    boxed = Signal(object)
    """The entries in a box."""
    recoloured = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._table, self._passing = BatchTable(), np.empty(0, bool)
        self._points, self._shades = np.empty((0, 2)), np.empty(0, np.intp)
        self._framed: object = None
        self._key: list[tuple[str, str]] = []
        self.canvas = _Canvas(lockAspect=True, enableMenu=False)
        self.plot = Plot(viewBox=self.canvas)
        self.plot.setAccessibleName("Map of domains")
        for side in ("left", "bottom"):
            self.plot.hideAxis(side)
        self._dots = [pg.ScatterPlotItem(pen=None) for _ in range(_HIDDEN + 1)]
        self._ring = pg.ScatterPlotItem(size=15, brush=None)
        for item in (*reversed(self._dots), self._ring):
            self.plot.addItem(item, ignoreBounds=True)
        self._legend = pg.LabelItem("", justify="left")
        self.plot.getPlotItem().layout.addItem(self._legend, 4, 1)
        self.colouring = QComboBox()
        self.colouring.setToolTip("What the colours stand for")
        self.colouring.addItems([*(level.title for level in LEVELS), "Cluster"])
        self.colouring.setCurrentIndex(2)
        self.colouring.currentIndexChanged.connect(self.recoloured)
        whole = button("Fit", self._frame, "Show the whole map", "flat")
        save = button("Save…", partial(ask_to_save_plot, self, "map"), "As SVG or PNG", "flat")
        hint = self._hint = PlainLabel(_HINT, "muted", wrap=True)
        self.setLayout(column(row(self.colouring, STRETCH, whole, save), self.plot, hint, margin=8))
        self._soon = QTimer(self, singleShot=True, interval=60)
        self._soon.timeout.connect(self._draw)
        self.canvas.sigRangeChanged.connect(lambda: self._soon.start())
        self.canvas.boxed.connect(self._box)
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        theme.changed.connect(self.recoloured)

    @property
    def by_cluster(self) -> bool:
        return self.colouring.currentIndex() == len(LEVELS)

    def show_rows(self, table: BatchTable, passing: Mask, layout: object) -> None:
        """The table has the columns x and y once there is a layout. Other rows are drawn pale."""
        self._table, self._passing = table, passing
        nowhere = np.full(len(table), np.nan)
        self._points = np.column_stack([table.columns.get(axis, nowhere) for axis in "xy"])
        level = None if self.by_cluster else LEVELS[self.colouring.currentIndex()]
        shades, names = _class_shades(table, passing, level) if level else _cluster_shades(table)
        self._shades = np.where(passing, shades, _HIDDEN)
        self._write_legend(names if layout is not None else [])
        self._hint.setText(_WAIT if layout is None or not names else _HINT)
        if layout is not self._framed:
            self._framed = layout
            self._frame()
        self._soon.start()

    def mark(self, rows: Indices) -> None:
        points = self._points[rows[rows < len(self._points)]]
        points = points[np.isfinite(points[:, 0])]
        self._ring.setData(*points.T, pen=pg.mkPen(theme.colours().selection, width=2))

    def for_print(self) -> MapSheet:
        """The whole map, whatever the zoom."""
        dots = self._layers(np.flatnonzero(np.isfinite(self._points[:, 0])), _PRINTED_CELLS)
        return MapSheet(dots[::-1], self._key)

    def _frame(self) -> None:
        if np.isfinite(self._points).any():
            low, high = np.nanmin(self._points, axis=0) - 1, np.nanmax(self._points, axis=0) + 1
            self.canvas.setRange(QRectF(QPointF(*low), QPointF(*high)), padding=0.03)

    def _draw(self) -> None:
        rows = self._within(self.canvas.viewRect())
        for dots, (colour, places) in zip(self._dots, self._layers(rows, _CELLS), strict=True):
            dots.setData(*places.T)
            dots.setBrush(colour)
            dots.setSize(7 if len(rows) < 500 else 5 if len(rows) < 5000 else 4)

    def _layers(self, rows: Indices, across: int) -> list[tuple[str, Floats]]:
        """Each shade's colour and places. In a crowd, each cell of a grid gets one dot."""
        if len(rows) > 3000:
            rows = rows[np.argsort(self._shades[rows] == _HIDDEN, kind="stable")]
            places = self._points[rows] - self._points[rows].min(axis=0)
            cells = (places * across / (places.max() or 1)).astype(np.intp)
            rows = rows[np.unique(cells @ [1, across + 1], return_index=True)[1]]
        colours = (*DOMAIN_COLOURS, UNASSIGNED_COLOUR, theme.colours().line)
        return [(x, self._points[rows[self._shades[rows] == at]]) for at, x in enumerate(colours)]

    def _write_legend(self, names: list[str]) -> None:
        metrics, cells = self.fontMetrics(), []
        self._key = [
            *zip([*DOMAIN_COLOURS[: len(names) - 1], UNASSIGNED_COLOUR], names, strict=False)
        ]
        for colour, name in self._key:
            text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, self.width() // 2 - 40)
            cells.append(f"<td><font color='{colour}'>●</font> {html.escape(text)}&nbsp;</td>")
        lines = "".join(f"<tr>{''.join(cells[at : at + 2])}</tr>" for at in range(0, len(cells), 2))
        self._legend.setText(f"<table>{lines}</table>", color=theme.colours().text, size="9pt")

    def _within(self, box: QRectF) -> Indices:
        x, y = self._points.T
        across = (x >= box.left()) & (x <= box.right())
        return np.flatnonzero(across & (y >= box.top()) & (y <= box.bottom()))

    def _row_at(self, place: QPointF) -> int | None:
        point, reach = self.canvas.mapSceneToView(place), _REACH * self.canvas.viewPixelSize()[0]
        rows = self._within(QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach))
        rows = rows[self._passing[rows]] if self._passing[rows].any() else rows
        misses = np.hypot(*(self._points[rows] - point.toTuple()).T)
        return int(rows[misses.argmin()]) if len(rows) else None

    def _click(self, click: Any) -> None:
        if (found := self._row_at(click.scenePos())) is not None:
            (self.opened if click.double() else self.picked).emit(found)

    def _hover(self, place: QPointF) -> None:
        text, table = "", self._table
        if (found := self._row_at(place)) is not None:
            where = f"{table.cell(found, 'file')}  {table.cell(found, 'chopping')}"
            text = plain_tooltip(f"{NAME.text(table, found)}\n{where}")
        QToolTip.showText(self.plot.mapToGlobal(self.plot.mapFromScene(place)), text, self.plot)

    def _box(self, box: QRectF) -> None:
        if len(rows := self._within(box)):
            self.boxed.emit(self._table.entries[rows])


def _class_shades(table: BatchTable, passing: Mask, level: ClassLevel) -> tuple[Indices, list[str]]:
    counts = level.count(table, passing)
    groups = [group for group, _ in counts.most_common() if group][: _NAMED - 1]
    shades = {group: shade for shade, group in enumerate(groups)}
    codes = table.vocabularies[level.field].texts
    by_code = np.array([shades.get(level.group(code or ""), _OTHER) for code in codes])
    names = [level.describe(table, group) for group in groups]
    return by_code[table[level.field]], [*names, "Others, or no confident class"]


def _cluster_shades(table: BatchTable) -> tuple[Indices, list[str]]:
    """The largest few have colours to themselves. The rest share those that are left."""
    if "family" not in table.columns:
        return np.full(len(table), _OTHER), []
    numbers = np.nan_to_num(table["family"], nan=-1).astype(np.intp)
    sizes = np.bincount(numbers[numbers >= 0], minlength=1)
    names = []
    for number in np.flatnonzero(sizes[: _NAMED - 1] > 1).tolist():
        members = np.flatnonzero(numbers == number)
        typical = members[table["name"][members] == np.bincount(table["name"][members]).argmax()]
        names.append(f"{counted(len(members), 'domain')}: {NAME.text(table, int(typical[0]))}")
    shades = np.where(numbers < _NAMED, numbers, _NAMED + numbers % (_OTHER - _NAMED))
    shades[(numbers < 0) | (sizes[numbers] < 2)] = _OTHER
    return shades, [*names, "In no cluster"]
