"""Other plausible splits of a chain, each drawn as a bar with its differences marked."""

from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget, QWidgetAction

from foldlens.base.arrays import run_edges
from foldlens.base.text import counted, percent
from foldlens.domains.chopping import format_chopping
from foldlens.domains.partition import UNASSIGNED
from foldlens.domains.split import Split
from foldlens.domains.transfer import in_terms_of
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import RIGHT, draw_text, fill_rounded
from foldlens_app.gui.common.widgets import plain_tooltip
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection

_WIDTH, _MARGIN, _BAR_HEIGHT = 360, 8, 12


class AlternativesMenu(QMenu):
    def __init__(self, inspection: Inspection, analysing: Analysing, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._analysing = inspection, analysing
        self.aboutToShow.connect(self._fill)
        self.aboutToHide.connect(partial(inspection.preview, None))
        inspection.chain_changed.connect(self.hide)  # a file may open behind it
        inspection.alternatives_changed.connect(self._refill)

    def _refill(self) -> None:
        if self.isVisible():
            self.popup(self.pos())  # which keeps it on the screen

    def _fill(self) -> None:
        self._analysing.find_alternatives()
        self.clear()
        work = self._state.work
        if work is None or (splits := work.alternatives.get(self._analysing.method)) is None:
            self.addAction("Looking…").setEnabled(False)
            return
        for split in splits:
            item = QWidgetAction(self)
            item.setText(format_chopping(split.partition, work.chain))
            item.setDefaultWidget(_Bar(self._state, split, item))
            item.triggered.connect(
                lambda _=False, split=split: self._analysing.choose_alternative(split)
            )
            item.hovered.connect(partial(self._state.preview, split.partition))
            self.addAction(item)


class _Bar(QWidget):
    """A dark rule lies under the residues that would move to another domain."""

    def __init__(self, state: Inspection, split: Split, item: QWidgetAction) -> None:
        super().__init__()
        self._split, self._item = split, item
        assert state.work is not None
        self._domain_of = split.partition.domain_of
        self._differs = in_terms_of(split.partition, state.settled) != state.settled.domain_of
        self._colours = DomainMap(state.document, {state.work: split.partition}).palettes[
            state.work
        ]
        self.setMouseTracking(True)
        self.setAccessibleName(item.text())
        self.setToolTip(plain_tooltip(item.text().replace(",", ", ")))
        item.hovered.connect(self._light_up)

    def sizeHint(self) -> QSize:
        return QSize(_WIDTH, self.fontMetrics().height() + _BAR_HEIGHT + 18)

    def enterEvent(self, event: QEvent) -> None:
        if isinstance(menu := self.parent(), QMenu):
            menu.setActiveAction(self._item)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, split, menu = theme.colours(), self._split, self.parent()
        words = QRectF(_MARGIN, 3, self.width() - 2 * _MARGIN, self.fontMetrics().height())
        step, top, moved = (
            words.width() / len(self._differs),
            words.bottom() + 3,
            self._differs.sum(),
        )
        change = f"{counted(int(moved), 'residue')} moved" if moved else "as now"

        def stretch(first: int, stop: int, down: float, height: float) -> QRectF:
            return QRectF(_MARGIN + first * step, down, max((stop - first) * step - 1, 2), height)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if isinstance(menu, QMenu) and menu.activeAction() is self._item:
                fill_rounded(painter, QRectF(self.rect()), colours.chosen, 4)
            draw_text(
                painter,
                words,
                f"{counted(split.partition.count, 'domain')}, {change}",
                colours.text,
            )
            if split.confidence is not None:
                draw_text(painter, words, percent(split.confidence), colours.muted, RIGHT)
            painter.fillRect(stretch(0, len(self._differs), top + 5, 2), colours.line)
            for first, stop in _runs(self._domain_of):
                if (domain := self._domain_of[first]) != UNASSIGNED:
                    colour = self._colours[domain]
                    fill_rounded(painter, stretch(first, stop, top, _BAR_HEIGHT), colour, 2)
            for first, stop in _runs(self._differs):
                if self._differs[first]:
                    painter.fillRect(stretch(first, stop, top + _BAR_HEIGHT + 2, 3), colours.text)

    def _light_up(self) -> None:
        if isinstance(menu := self.parent(), QMenu):
            menu.update()


def _runs(values: np.ndarray) -> list[tuple[int, int]]:
    edges = run_edges(values).tolist()
    return list(pairwise(edges))
