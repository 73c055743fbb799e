"""The 3D view for a screen with no WebGL: a depth-sorted tube through the C-alphas."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget
from scipy.spatial.transform import Rotation

from foldlens.base.arrays import Floats, Indices
from foldlens_app.gui.common.drawing import draw_tag, held_keys
from foldlens_app.gui.inspect.model.colouring import blend
from foldlens_app.gui.inspect.views.structure.scene_parts import OWN_CHAIN, Look, Scene

_TUBE_WIDTH = 1.3  # Å
_PICK_RADIUS = 12  # pixels
_CLICK_SLACK = 4  # pixels
_DEPTH_LAYERS = 40
_MOST_LINES = 12_000


class TubeViewer(QWidget):
    """Has the methods and signals of WebViewer."""

    pointed = Signal(int, int)
    clicked = Signal(int, int, bool, bool)
    double_clicked = Signal(int, int)
    menu_requested = Signal(int, int)
    drawn = Signal()
    unavailable = Signal()
    is_up_to_date = True

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self._scene = Scene()
        self._turn = Rotation.identity()
        self._centre, self._radius = np.zeros(3), 1.0
        self._pressed_at = self._last_at = QPointF()

    def update_scene(self, changes: Scene) -> None:
        self._scene.update(changes)
        if (frame := changes.get("frame")) and (subject := self._scene.get("subject")):
            points = subject["ca"][frame["rows"]]
            self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
            self._radius = float(np.linalg.norm(points - self._centre, axis=1).max()) + 3
            if frame["turn"]:
                self._turn = Rotation.from_quat(subject["quaternion"])
        self.update()
        self.drawn.emit()

    def picture(self, width: int, look: Look, then: Callable[[QImage], None]) -> None:
        scale = width / self.width()
        image = QImage(width, round(self.height() * scale), QImage.Format.Format_ARGB32)
        image.fill("transparent" if look["clear"] else look["background"])
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            self._draw(painter, look)
        then(image)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, subject = self._scene["look"], self._scene.get("subject")
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), look["background"])
            self._draw(painter, look)
            if subject and (hover := self._scene.get("hover")):
                painter.setPen(QPen(QColor(look["selection"]), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for x, y, _ in self._project(subject["ca"][hover["rows"]]).tolist():
                    painter.drawEllipse(QPointF(x, y), 7, 7)
                painter.setPen(look["text"])
                painter.drawText(QRectF(self.rect()).adjusted(8, 6, 0, 0), hover["text"])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last_at = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._last_at = event.position() - self._last_at, event.position()
        if not event.buttons():
            self.pointed.emit(OWN_CHAIN, self._row_at(event.position()))
        elif event.buttons() & Qt.MouseButton.MiddleButton or held_keys(event)[1]:
            self._centre -= self._turn.inv().apply([step.x(), -step.y(), 0]) / self._scale
        else:
            self._turn = Rotation.from_rotvec([step.y() / 100, step.x() / 100, 0]) * self._turn
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        still = (event.position() - self._pressed_at).manhattanLength() <= _CLICK_SLACK
        if still and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(OWN_CHAIN, self._row_at(event.position()), *held_keys(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = QPointF(-_PICK_RADIUS, -_PICK_RADIUS)
        self.double_clicked.emit(OWN_CHAIN, self._row_at(event.position()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(OWN_CHAIN, self._row_at(QPointF(event.pos())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._radius = float(np.clip(self._radius * 0.999 ** event.angleDelta().y(), 3, 1e4))
        self.update()

    @property
    def _scale(self) -> float:
        return min(self.width(), self.height()) / (2 * self._radius)

    def _project(self, xyz: Floats) -> Floats:
        """Pixels across and down, and nearness."""
        turned = (xyz - self._centre) @ self._turn.as_matrix().T * self._scale
        return np.asarray(turned * [1, -1, 1] + [self.width() / 2, self.height() / 2, 0])

    def _row_at(self, point: QPointF) -> int:
        if not (subject := self._scene.get("subject")):
            return -1
        x, y, _ = self._project(subject["ca"]).T
        misses = np.hypot(x - point.x(), y - point.y())
        return int(misses.argmin()) if misses.min() <= _PICK_RADIUS else -1

    def _draw(self, painter: QPainter, look: Look) -> None:
        subject, paint = self._scene.get("subject"), self._scene.get("paint")
        if not subject or not paint:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        points, room = self._project(subject["ca"]), _MOST_LINES
        around = self._scene.get("surroundings")
        for other in around["chains"] if around else ():
            if (room := room - len(other["ca"])) > 0:
                ends = self._project(other["ca"])
                _draw_lines(painter, ends, _links(other["bonded"]), QPen(look["context"]))
        edges = self._scene.get("edges")
        if edges:
            _draw_lines(
                painter, points, edges["inside"], QPen(blend(look["text"], look["background"], 0.3))
            )
        width = max(1.0, _TUBE_WIDTH * self._scale * (0.5 if edges else 1))
        links = _links(subject["bonded"])
        nearness = points[links, 2].mean(axis=1)
        layers = np.array_split(links[np.argsort(nearness)], _DEPTH_LAYERS)
        for depth, layer in enumerate(layers):
            shades = paint["index"][layer[:, 0]]
            for shade in np.unique(shades).tolist():
                clearness = min(1.0, 0.45 + 0.9 * depth / _DEPTH_LAYERS)
                colour = QColor(blend(paint["palette"][shade], look["background"], clearness))
                pen = QPen(colour, width, c=Qt.PenCapStyle.RoundCap)
                _draw_lines(painter, points, layer[shades == shade], pen)
        if edges:
            _draw_lines(painter, points, edges["between"], QPen(look["text"]))
        for tag in self._scene.get("tags", ()):
            x, y, _ = self._project(np.array(tag["position"])).tolist()
            draw_tag(painter, QPointF(x, y), tag["text"], tag["colour"], look["background"])


def _links(bonded: np.ndarray) -> Indices:
    return np.flatnonzero(bonded)[:, None] + np.arange(2)


def _draw_lines(painter: QPainter, points: Floats, pairs: Indices, pen: QPen) -> None:
    painter.setPen(pen)
    ends = points[pairs[:: 1 + len(pairs) // _MOST_LINES], :2].reshape(-1, 4)
    painter.drawLines([QLineF(*each) for each in ends.tolist()])
