"""The 3D view proper: 3Dmol.js on a local page."""

import base64
import json
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QObject, Qt, QUrl, Signal, Slot
from PySide6.QtGui import QColor, QImage
from PySide6.QtWebChannel import QWebChannel
from PySide6.QtWebEngineWidgets import QWebEngineView

from foldlens.export.viewer_text import PARSER_OPTIONS, chain_text
from foldlens.structure.chain import Chain
from foldlens_app.gui.inspect.views.structure.scene_parts import Look, Scene
from foldlens_resources import ROOT

_MOST_RELOADS = 2


class _Bridge(QObject):
    """All that the page can reach."""

    heard = Signal(str, list)

    @Slot(str, str)
    def tell(self, event: str, arguments: str) -> None:
        self.heard.emit(event, json.loads(arguments))


class WebViewer(QWebEngineView):
    pointed = Signal(int, int)
    """What is under the pointer, and its row, which is negative for nothing."""
    clicked = Signal(int, int, bool, bool)
    """The same, then whether Shift and Ctrl are held."""
    double_clicked = Signal(int, int)
    menu_requested = Signal(int, int)
    drawn = Signal()
    """Everything that was sent is on the screen."""
    unavailable = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.has_started = False
        self._scene = Scene()
        self._ready, self._reloads, self._sent, self._shown = False, 0, 0, 0
        self._take_picture: Callable[[QImage], None] | None = None
        self._bridge = _Bridge(self)
        self._bridge.heard.connect(self._hear)
        channel = QWebChannel(self)
        channel.registerObject("bridge", self._bridge)
        self.page().setWebChannel(channel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAcceptDrops(False)  # or the page would navigate to a dropped file
        self.renderProcessTerminated.connect(self._recover, Qt.ConnectionType.QueuedConnection)
        self._load_page()

    @property
    def is_up_to_date(self) -> bool:
        return self._ready and self._shown == self._sent

    def update_scene(self, changes: Scene) -> None:
        self._scene.update(changes)
        if "look" in changes:
            self.page().setBackgroundColor(QColor(changes["look"]["background"]))
        if self._ready:
            self._sent += 1
            self._call("update", changes, self._sent)

    def picture(self, width: int, look: Look, then: Callable[[QImage], None]) -> None:
        """Draw the view afresh, this many pixels wide."""
        if self._ready:
            self._take_picture = then
            self._call("picture", width, look)
        else:
            then(QImage())

    def _load_page(self) -> None:
        self.load(QUrl.fromLocalFile(ROOT / "viewer" / "viewer.html"))

    def _call(self, function: str, *arguments: object) -> None:
        """JSON is the only way in, so no text of the user's is ever read as script."""
        listed = json.dumps(arguments, default=_packed)
        self.page().runJavaScript(f"foldlens.{function}(...unpack({listed}))")

    def _hear(self, event: str, arguments: list[Any]) -> None:
        if event == "ready":
            self._ready = self.has_started = True
            self._call("start", PARSER_OPTIONS, _sample())
            self.update_scene(cast(Scene, dict(self._scene)))
        elif event == "drawn":
            self._shown = arguments[0]
            if self.is_up_to_date:
                self.drawn.emit()
        elif event == "picture":
            self._hand_over(QImage.fromData(base64.b64decode(arguments[0].partition(",")[2])))
        else:
            getattr(self, event).emit(*arguments)

    def _hand_over(self, image: QImage) -> None:
        then, self._take_picture = self._take_picture, None
        if then is not None:
            then(image)

    def _recover(self) -> None:
        self._ready = False
        self._reloads += 1
        self._hand_over(QImage())
        if self._reloads > _MOST_RELOADS:
            self.unavailable.emit()
        else:
            self._load_page()


def _sample() -> str:
    """A helix."""
    turns = np.radians(100) * np.arange(40)
    ca = np.column_stack([2.3 * np.cos(turns), 2.3 * np.sin(turns), 0.86 * turns])
    return chain_text(Chain.from_trace(ca), "H" * len(ca))


def _packed(array: np.ndarray) -> dict[str, str]:
    """Arrays travel as bytes: writing out a large one in digits would stall the window."""
    return {"float32": base64.b64encode(array.astype("<f4").tobytes()).decode()}
