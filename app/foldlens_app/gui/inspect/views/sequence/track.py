"""The sequence track: select residues, drag boundaries, zoom."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QScrollBar, QWidget

from foldlens.base.text import counted
from foldlens.domains import edits
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.session import Decision
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.drawing import draw_tag, held_keys
from foldlens_app.gui.common.widgets import PlainLabel, button, column, row
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.sequence.lanes import DOMAINS, REFERENCE, TrackPainter, lay_out
from foldlens_app.gui.inspect.views.sequence.scale import TrackScale

_GRIP = 6  # pixels on each side of a boundary
_ZOOM_STEP = 1.8
_ARROWS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class SequenceTrack(QWidget):
    menu_requested = Signal(QPoint)
    scrolled = Signal()

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._state = inspection
        self.scale: TrackScale | None = None
        self.lanes = lay_out(inspection, self.fontMetrics().height())
        self._dragged: tuple[Partition, int] | None = None
        """The partition before the drag, and the boundary in hand."""
        self._target = 0
        self._selecting = False
        self._remark: tuple[float, str] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Sequence track")
        inspection.chain_changed.connect(self._load)
        inspection.domains_changed.connect(self._lay_out)
        inspection.overlay_changed.connect(self._lay_out)
        inspection.selection_changed.connect(self._reveal_selection)
        for signal in (
            inspection.draft_changed,
            inspection.domain_chosen,
            inspection.hover_changed,
            inspection.verdicts_changed,
            inspection.overlay_changed,
        ):
            signal.connect(self.update)

    def zoom(self, factor: float, x: float | None = None) -> None:
        """About x, or else about the selection, or else the middle."""
        if self.scale is not None:
            selection = self._state.selected_rows
            if x is None and len(selection):
                x = float(self.scale.edges(selection[len(selection) // 2]))
            self.scale.zoom(factor, self.width() / 2 if x is None else x)
            self._moved()

    def scroll_to(self, slot: float) -> None:
        if self.scale is not None:
            self.scale.scroll_to(slot)
            self._moved()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale is None:
            return
        with QPainter(self) as painter:
            TrackPainter(painter, self._state, self.scale, self.lanes).draw()
            if self._remark:
                x, text = self._remark
                half = painter.fontMetrics().horizontalAdvance(text) / 2 + 8
                x = min(max(x, self.scale.left + half), self.width() - half - 8)
                centre = QPointF(x, painter.fontMetrics().height() / 2 + 2)
                draw_tag(painter, centre, text, theme.colours().text, theme.colours().surface)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_width()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.scale is None:
            return
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()) or held_keys(event)[0]:
            self.scroll_to(self.scale.start - (turn.x() + turn.y()) / self.scale.step)
        else:
            self.zoom(1.0025 ** turn.y(), event.position().x())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self.scale is None or event.button() != Qt.MouseButton.LeftButton:
            return
        row = self.scale.row_at(point.x())
        if (boundary := self._boundary_at(point)) is not None:
            self._dragged, self._target = (self._state.partition, boundary), boundary
        elif point.x() < self.scale.left:
            self._state.select([])
        elif self._in_domain_lane(point) and self._state.partition.domain_of[row] != UNASSIGNED:
            self._state.select([])
            self._state.choose(int(self._state.partition.domain_of[row]))
        else:
            extend, toggle = held_keys(event)
            self._selecting = not toggle
            self._pick(row, extend=extend, toggle=toggle)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        scale, work, x = self.scale, self._state.work, event.position().x()
        if scale is None or work is None:
            return
        boundary = self._boundary_at(event.position())
        if self._dragged is not None:
            boundary = self._drag_to(int(np.abs(scale.boundary_places() - x).argmin()))
        elif self._selecting:
            self._pick(scale.row_at(x), extend=True)
        gap, rows = scale.gap_at(x), []
        if boundary is not None:
            cut = wording.element_cut(work, boundary)
            text = wording.boundary_name(work.chain, boundary) + (f", in a {cut}" if cut else "")
            rows = [min(boundary, len(work.chain) - 1)]
        elif gap is not None:
            text = wording.gap_details(gap)
        else:
            text, rows = wording.residue_name(work.chain, scale.row_at(x)), [scale.row_at(x)]
            if self._state.match is not None:
                text += self._state.match.partner_of(work.sites.start + rows[0])
        self._remark = (x, text) if x >= scale.left - _GRIP else None
        self._state.point_at(*self._state.sites_of(rows if self._remark else []).tolist())
        shapes = Qt.CursorShape
        self.setCursor(shapes.ArrowCursor if boundary is None else shapes.SplitHCursor)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged, self._selecting = self._dragged, None, False
        if dragged is not None and self._target != dragged[1]:
            moved = edits.move_boundary(*dragged, self._target)
            sides = moved.domain_of[max(0, self._target - 1) : self._target + 1].tolist()
            self._state.decide("Move Boundary", Decision.by_hand(moved))
            if self._state.domain not in sides:
                self._state.choose(next((each for each in sides if each >= 0), UNASSIGNED))
        elif dragged is not None:
            self._state.preview(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.scale is not None and self._in_domain_lane(event.position()):
            domain = self._state.partition.domain_of[self.scale.row_at(event.position().x())]
            self._state.focus_on_domain(domain != UNASSIGNED)

    def leaveEvent(self, event: QEvent) -> None:
        self._remark = None
        self._state.point_at()
        self.update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.scale is not None and self._dragged is None:
            row = self.scale.row_at(event.pos().x())
            if event.reason() == event.Reason.Mouse and row not in self._state.selected_rows:
                self._pick(row)
            self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrows walk the selection, Shift grows it, and Ctrl nudges the nearest boundary."""
        state, step = self._state, _ARROWS.get(Qt.Key(event.key()))
        if step is None or state.work is None:
            super().keyPressEvent(event)
            return
        extend, nudge = held_keys(event)
        here = int(rows[-1 if step > 0 else 0]) if len(rows := state.selected_rows) else -step
        row = min(max(here + step, 0), len(state.work.chain) - 1)
        if nudge and len(places := edits.boundaries(state.partition)):
            nearest = int(places[np.abs(places - here - 0.25).argmin()])
            moved = edits.move_boundary(state.partition, nearest, nearest + step)
            if moved != state.partition:
                state.decide("Move Boundary", Decision.by_hand(moved))
                state.select(state.sites_of([min(nearest + step, len(moved) - 1)]))
        elif extend:
            state.select(np.append(state.selection, state.sites_of(row)))
        else:
            self._pick(row)

    def _pick(self, row: int, *, extend: bool = False, toggle: bool = False) -> None:
        self._state.pick(int(self._state.sites_of(row)), extend=extend, toggle=toggle)

    def _drag_to(self, target: int) -> int:
        assert self._dragged is not None
        lowest, highest = edits.boundary_reach(*self._dragged)
        target = min(max(target, lowest), highest)
        if target != self._target:
            self._target = target
            self._state.preview(edits.move_boundary(*self._dragged, target))
        return target

    def _in_domain_lane(self, point: QPointF) -> bool:
        return self.lanes[DOMAINS].top - 2 <= point.y() <= self.lanes[DOMAINS].bottom + 2

    def _boundary_at(self, point: QPointF) -> int | None:
        found = edits.boundaries(self._state.partition)
        if self.scale is None or not len(found) or not self._in_domain_lane(point):
            return None
        misses = np.abs(self.scale.boundary_places()[found] - point.x())
        return int(found[misses.argmin()]) if misses.min() <= _GRIP else None

    def _load(self) -> None:
        work = self._state.work
        self.scale = TrackScale(len(work.chain), work.gaps) if work else None
        self._remark, self._selecting = None, False
        self._fit_width()

    def _lay_out(self) -> None:
        if self._dragged and self._dragged[0] is not self._state.settled:
            self._dragged = None  # it began from a partition that is no longer the current one
        self.lanes = lay_out(self._state, self.fontMetrics().height())
        self.setFixedHeight(round(max(lane.bottom for lane in self.lanes.values())) + 2)

    def _fit_width(self) -> None:
        if self.scale is not None:
            self.scale.left = self.fontMetrics().horizontalAdvance(REFERENCE) + 10
            self.scale.width = max(1, self.width() - self.scale.left - 8)
        self._moved()

    def _reveal_selection(self) -> None:
        scale, rows = self.scale, self._state.selected_rows
        if scale is not None and len(rows) == 1 and rows[0] not in scale.visible()[1:-1]:
            self.scroll_to(scale.slots[rows[0]] - scale.span / 2)
        self.update()

    def _moved(self) -> None:
        self.scrolled.emit()
        self.update()


class SequencePanel(QFrame):
    """The track with its zoom buttons and scroll bar."""

    def __init__(self, inspection: Inspection, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state = inspection
        self.track = track = SequenceTrack(inspection)
        self._bar = QScrollBar(Qt.Orientation.Horizontal)
        self._bar.valueChanged.connect(track.scroll_to)
        self._hint = PlainLabel(role="muted", squeeze=True)
        actions.add(
            "view",
            Action(
                "zoom_in", "Zoom In on Sequence", lambda: track.zoom(_ZOOM_STEP), "Ctrl++ Ctrl+="
            ),
            Action(
                "zoom_out", "Zoom Out of Sequence", lambda: track.zoom(1 / _ZOOM_STEP), "Ctrl+-"
            ),
        )
        tools = row(
            self._hint,
            actions.button("zoom_out", "−", "flat"),
            actions.button("zoom_in", "+", "flat"),
            button("Fit", lambda: track.zoom(1e-9), "Show the whole chain", "flat"),
            spacing=0,
        )
        tools.insertWidget(1, self._bar, 1)
        tools.setStretch(0, 2)
        self._layout = column(track, tools, margin=5, spacing=0)
        self.setLayout(self._layout)
        track.scrolled.connect(self._follow_scale)
        inspection.selection_changed.connect(self._describe)
        inspection.domains_changed.connect(self._describe)

    def add_below(self, widget: QWidget) -> None:
        """Straight under the track's last lane."""
        self._layout.insertWidget(1, widget)

    def _describe(self) -> None:
        state = self._state
        text = state.work and wording.selection_details(
            state.work, state.partition, state.selected_rows
        )
        if elsewhere := len(state.selection) - len(state.selected_rows):
            text = (
                f"{text}, and {elsewhere}" if text else f"Selected {counted(elsewhere, 'residue')}"
            )
            text += " in other chains"
        hint = "Drag a handle to move a boundary. Drag above it to select. Scroll to zoom."
        self._hint.setText(f" {text or hint}")

    def _follow_scale(self) -> None:
        if scale := self.track.scale:
            self._bar.blockSignals(True)
            self._bar.setRange(0, round(scale.total - scale.span))
            self._bar.setPageStep(round(scale.span))
            self._bar.setValue(round(scale.start))
            self._bar.blockSignals(False)
            self._bar.setVisible(self._bar.maximum() > 0)
