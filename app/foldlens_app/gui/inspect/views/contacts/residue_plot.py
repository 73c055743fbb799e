"""What the contact map and the network drawings have in common."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from foldlens_app.gui.common.drawing import held_keys
from foldlens_app.gui.common.jobs import Soon
from foldlens_app.gui.common.plots import Plot
from foldlens_app.gui.inspect.model.inspection import Inspection

_CLICK_SLACK = 4  # pixels
_REDRAW_MS = 60  # so that other views are painted first


class ResiduePlot(Plot):
    """Drag to pan, scroll to zoom, double-click to see it all. Hover and clicks are shared."""

    def __init__(self, inspection: Inspection, **options: object) -> None:
        super().__init__(**options)
        self.state = inspection
        self.view = self.getPlotItem().getViewBox()
        self.view.setAspectLocked(True)
        self.view.disableAutoRange()
        self._pressed_at: QPointF | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(120, 90)
        self._whole = False
        """All of it is in view, and stays so as the panel is resized."""
        self._soon = Soon(self, _REDRAW_MS, self._draw)
        self.view.sigResized.connect(self._keep_whole)

    def rows_at(self, point: QPointF) -> tuple[int, ...]:
        """The residues at a point in the plot's own coordinates."""
        raise NotImplementedError

    def show_all(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        left = event.button() == Qt.MouseButton.LeftButton
        self._pressed_at = event.position() if left else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.state.point_at(*(() if event.buttons() else self._rows_under(event)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed_at, self._pressed_at = self._pressed_at, None
        if (
            pressed_at is not None
            and (event.position() - pressed_at).manhattanLength() <= _CLICK_SLACK
        ):
            self.click(event)

    def click(self, event: QMouseEvent) -> None:
        rows, (extend, toggle) = self._rows_under(event), held_keys(event)
        self.state.pick(rows[0] if rows else -1, extend=extend, toggle=toggle)
        if len(rows) > 1:
            self.state.select([*self.state.selection, *rows])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.state.point_at()

    def _draw(self) -> None:
        raise NotImplementedError

    def _redraw(self) -> None:
        self._soon.ask()

    def _keep_whole(self) -> None:
        if self._whole:
            self.show_all()

    def _rows_under(self, event: QMouseEvent) -> tuple[int, ...]:
        place = self.mapToScene(event.position().toPoint())
        inside = self.view.sceneBoundingRect().contains(place)
        return self.rows_at(self.view.mapSceneToView(place)) if inside else ()
