"""A 3D view that needs no WebGL: a depth-sorted tube through the C-alphas."""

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
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.drawing import draw_tag, held_keys
from foldlens_app.gui.common.scene import HIDDEN, NOTHING, THIN, Look, Scene

_TUBE_WIDTH = 1.3  # Å
_PICK_RADIUS = 12  # pixels
_CLICK_SLACK = 4  # pixels
_DEPTH_LAYERS = 24
_MOST_SMOOTH = 2_500  # residues: wide, smooth lines are slow
_MOST_LINES = 6_000
_MARGIN = 6  # Å


class TubeViewer(QWidget):
    """It needs a subject, a paint, a look and a frame."""

    pointed = Signal(int)
    clicked = Signal(int, bool, bool)
    """A pick, and whether Shift and Ctrl are held."""
    double_clicked = Signal(int)
    menu_requested = Signal(int)
    camera_moved = Signal(list)
    tag_moved = Signal(int, list)
    """A tag's index, and its new shift."""
    drawn = Signal()
    unavailable = Signal()
    is_up_to_date = True
    draws_cartoons = False

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self._scene = Scene(tags=[], rods=[])
        self._turn, self._centre, self._reach = Rotation.identity(), np.zeros(3), 1.0
        self._follows_frame = True
        self._pressed_at = self._last_at = QPointF()
        self._tag_boxes: list[QRectF] = []
        self._held_tag: int | None = None

    def update_scene(self, changes: Scene) -> None:
        self._scene.update(changes)
        if (frame := changes.get("frame")) and (subject := self._scene.get("subject")):
            camera = frame["camera"] or subject["quaternion"]
            self._follows_frame = not camera[4:]
            if frame["turn"]:
                self._turn = Rotation.from_quat(camera[:4])
            if camera[4:]:
                self._centre, self._reach = np.array(camera[4:7]), camera[7]
        self.update()
        self.drawn.emit()

    def picture(
        self, width: int, look: Look, sites: Indices | None, then: Callable[[QImage], None]
    ) -> None:
        """Fitted to these sites, or else as it is on the screen."""
        camera, scale = (self._centre, self._reach), width / self.width()
        if sites is not None:
            self._fit(sites)
        image = QImage(width, round(self.height() * scale), QImage.Format.Format_ARGB32)
        image.fill("transparent" if look["clear"] else look["background"])
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            self._draw(painter, look)
        self._centre, self._reach = camera
        self.update()
        then(image)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, subject = self._scene["look"], self._scene.get("subject")
        if subject and self._follows_frame and (frame := self._scene.get("frame")):
            self._fit(frame["sites"])
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), look["background"])
            self._draw(painter, look)
            if subject and (hover := self._scene.get("hover")):
                painter.setPen(QPen(QColor(look["selection"]), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for x, y, _ in self._project(subject["ca"][hover["sites"]]).tolist():
                    painter.drawEllipse(QPointF(x, y), 7, 7)
                painter.setPen(look["text"])
                painter.drawText(QRectF(self.rect()).adjusted(8, 6, 0, 0), hover["text"])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last_at = event.position()
        under = (at for at, box in enumerate(self._tag_boxes) if box.contains(event.position()))
        self._held_tag = max(under, default=None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._last_at = event.position() - self._last_at, event.position()
        if not event.buttons():
            self.pointed.emit(self._site_at(event.position()))
            return
        moved = self._turn.inv().apply([step.x(), -step.y(), 0]) / self._scale
        if self._held_tag is not None and self._held_tag < len(self._scene["tags"]):
            tag = self._scene["tags"][self._held_tag]
            tag["shift"] = (tag["shift"] + moved).tolist()
            self.tag_moved.emit(self._held_tag, tag["shift"])
            self.update()
            return
        if event.buttons() & Qt.MouseButton.MiddleButton or held_keys(event)[1]:
            self._centre = self._centre - moved
        else:
            self._turn = Rotation.from_rotvec([step.y() / 100, step.x() / 100, 0]) * self._turn
        self._report_camera()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        still = (event.position() - self._pressed_at).manhattanLength() <= _CLICK_SLACK
        if still and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._site_at(event.position()), *held_keys(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = QPointF(-_PICK_RADIUS, -_PICK_RADIUS)
        self.double_clicked.emit(self._site_at(event.position()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(self._site_at(QPointF(event.pos())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._reach = float(np.clip(self._reach * 0.999 ** event.angleDelta().y(), 3, 1e4))
        self._report_camera()

    @property
    def _scale(self) -> float:
        return self.height() / (2 * self._reach)

    def _report_camera(self) -> None:
        self._follows_frame = False
        self.camera_moved.emit(np.r_[self._turn.as_quat(), self._centre, self._reach].tolist())
        self.update()

    def _fit(self, sites: Indices) -> None:
        if subject := self._scene.get("subject"):
            tags = [np.add(tag["anchor"], tag["shift"]) for tag in self._scene["tags"]]
            turned = self._turn.apply(np.vstack([subject["ca"][sites], *tags]))
            low, high = turned.min(axis=0), turned.max(axis=0)
            across, down, _ = (high - low) / 2 + _MARGIN
            self._centre = self._turn.inv().apply((low + high) / 2)
            self._reach = float(max(down, across * self.height() / self.width()))

    def _project(self, xyz: Floats) -> Floats:
        """Pixels across and down, and nearness."""
        turned = (xyz - self._centre) @ self._turn.as_matrix().T * self._scale
        return np.asarray(turned * [1, -1, 1] + [self.width() / 2, self.height() / 2, 0])

    def _site_at(self, point: QPointF) -> int:
        if not (subject := self._scene.get("subject")):
            return NOTHING
        x, y, nearness = self._project(subject["ca"]).T
        misses = np.hypot(x - point.x(), y - point.y())
        near = (misses <= _PICK_RADIUS) & (self._scene["paint"]["shape"] != HIDDEN)
        return (
            int(np.where(near, nearness - 8 * misses, -np.inf).argmax()) if near.any() else NOTHING
        )

    def _draw(self, painter: QPainter, look: Look) -> None:
        subject, paint = self._scene.get("subject"), self._scene.get("paint")
        if not subject or not paint:
            return
        points, edges = self._project(subject["ca"]), self._scene.get("edges")
        shown = paint["shape"] != HIDDEN
        # A large assembly is drawn through every few residues.
        stride = 1 + int(shown.sum()) // _MOST_LINES
        breaks = np.append(0, np.cumsum(~(subject["bonded"] & shown[1:] & shown[:-1])))
        links = np.arange(0, len(points) - stride, stride)[:, None] + np.array([0, stride])
        links = links[breaks[links[:, 0]] == breaks[links[:, 1]]]
        smooth = len(links) <= _MOST_SMOOTH or painter.device() is not self
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
        if edges:
            pale = blend(look["text"], look["background"], 0.3)
            _draw_lines(painter, points, edges["inside"], QPen(pale))
        width = max(1.0, _TUBE_WIDTH * self._scale * (0.5 if edges else 1)) if smooth else 1.0
        order = np.argsort(points[links, 2].mean(axis=1))
        layers = np.array_split(links[order], _DEPTH_LAYERS if smooth else 4)
        for depth, layer in enumerate(layers):
            clearness = min(1.0, 0.45 + 0.9 * depth / len(layers))
            styles = 2 * paint["index"][layer[:, 0]] + (paint["shape"][layer[:, 0]] == THIN)
            for style in np.unique(styles).tolist():
                colour = QColor(blend(paint["palette"][style // 2], look["background"], clearness))
                pen = QPen(colour, width / (1 + style % 2), c=Qt.PenCapStyle.RoundCap)
                _draw_lines(painter, points, layer[styles == style], pen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if edges:
            _draw_lines(painter, points, edges["between"], QPen(look["text"]))
        for rod in self._scene["rods"]:
            ends = self._project(np.array([rod["start"], rod["end"]]))
            _draw_lines(painter, ends, np.array([[0, 1]]), QPen(QColor(rod["colour"]), 3))
        self._tag_boxes = []
        for tag in self._scene["tags"]:
            ends = self._project(np.array([tag["anchor"], np.add(tag["anchor"], tag["shift"])]))
            _draw_lines(painter, ends, np.array([[0, 1]]), QPen(look["text"]))
            centre = QPointF(*ends[1, :2].tolist())
            box = draw_tag(painter, centre, tag["text"], tag["colour"], look["background"])
            self._tag_boxes.append(box)


def _draw_lines(painter: QPainter, points: Floats, pairs: Indices, pen: QPen) -> None:
    painter.setPen(pen)
    ends = points[pairs[:: 1 + len(pairs) // _MOST_LINES], :2].reshape(-1, 4)
    painter.drawLines([QLineF(*each) for each in ends.tolist()])
