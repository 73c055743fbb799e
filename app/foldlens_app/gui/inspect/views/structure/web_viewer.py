"""The 3D view proper: 3Dmol.js on a local page."""

import base64
import json
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, QUrl, Signal, Slot
from PySide6.QtGui import QColor, QImage
from PySide6.QtWebChannel import QWebChannel
from PySide6.QtWebEngineCore import QWebEngineSettings
from PySide6.QtWebEngineWidgets import QWebEngineView

from foldlens.base.arrays import Indices
from foldlens.export.viewer_text import PARSER_OPTIONS, chain_text
from foldlens.structure.chain import Chain
from foldlens_app.gui.common.scene import Look, Scene
from foldlens_resources import ROOT

_MOST_RELOADS = 2
_PIECE = 400_000  # characters: more at once would stall the window
_VALUES = 75_000  # a multiple of 3, so that the parts join with no padding between them


class _Bridge(QObject):
    """All that the page can reach."""

    heard = Signal(str, list)

    @Slot(str, str)
    def tell(self, event: str, arguments: str) -> None:
        self.heard.emit(event, json.loads(arguments))


class WebViewer(QWebEngineView):
    """Has the methods and signals of TubeViewer."""

    pointed = Signal(int)
    clicked = Signal(int, bool, bool)
    double_clicked = Signal(int)
    menu_requested = Signal(int)
    camera_moved = Signal(list)
    tag_moved = Signal(int, list)
    drawn = Signal()
    """Everything that was sent is on the screen."""
    unavailable = Signal()
    draws_cartoons = True

    def __init__(self) -> None:
        super().__init__()
        self.has_started = False
        self._scene, self._texts = Scene(), dict[str, str]()
        self._ready, self._reloads, self._sent, self._shown = False, 0, 0, 0
        self._take_picture: Callable[[QImage], None] | None = None
        self._outbox: deque[Iterator[str]] = deque()
        self._post = QTimer(self, singleShot=True, interval=1)
        self._post.timeout.connect(self._send_piece)
        self._bridge = _Bridge(self)
        self._bridge.heard.connect(self._hear)
        channel = QWebChannel(self)
        channel.registerObject("bridge", self._bridge)
        self.page().setWebChannel(channel)
        allowed = QWebEngineSettings.WebAttribute
        for each in (allowed.LocalContentCanAccessRemoteUrls, allowed.DnsPrefetchEnabled):
            self.settings().setAttribute(each, False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAcceptDrops(False)  # or the page would navigate to a dropped file
        self.renderProcessTerminated.connect(self._recover, Qt.ConnectionType.QueuedConnection)
        self._load_page()

    @property
    def is_up_to_date(self) -> bool:
        return self._ready and self._shown == self._sent

    def update_scene(self, changes: Scene) -> None:
        self._scene.update(changes)
        self._texts |= changes.get("texts", {})
        if "subject" in changes:
            names = (
                {name for name, _, _ in changes["subject"]["chains"]} if changes["subject"] else ()
            )
            self._texts = {name: text for name, text in self._texts.items() if name in names}
        if "look" in changes:
            self.page().setBackgroundColor(QColor(changes["look"]["background"]))
        if self._ready:
            self._sent += 1
            self._call("update", changes, self._sent)

    def picture(
        self, width: int, look: Look, sites: Indices | None, then: Callable[[QImage], None]
    ) -> None:
        if self._ready:
            self._take_picture = then
            self._call("picture", width, look, sites)
        else:
            then(QImage())

    def _load_page(self) -> None:
        self.load(QUrl.fromLocalFile(ROOT / "viewer" / "viewer.html"))

    def _call(self, function: str, *arguments: object) -> None:
        """JSON is the only way in, so no text of the user's is ever read as script."""
        self._outbox.append(_pieces([function, *arguments]))
        if not self._post.isActive():
            self._send_piece()

    def _send_piece(self) -> None:
        piece = next(self._outbox[0])
        self.page().runJavaScript(f"receive({json.dumps(piece)})")
        if piece.endswith("\n"):
            self._outbox.popleft()
        if self._outbox:
            self._post.start()

    def _hear(self, event: str, arguments: list[Any]) -> None:
        if event == "ready":
            self._ready = self.has_started = True
            self._call("start", PARSER_OPTIONS, _sample())
            self.update_scene(cast(Scene, {**self._scene, "texts": dict(self._texts)}))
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
        self._outbox.clear()
        self._post.stop()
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


def _pieces(message: list[object]) -> Iterator[str]:
    """Its arrays are packed only as their turn comes. The last piece ends in a newline."""
    text = ""
    for part in json.JSONEncoder(default=_packed).iterencode(message):
        text += part
        whole = len(text) - len(text) % _PIECE
        yield from (text[at : at + _PIECE] for at in range(0, whole, _PIECE))
        text = text[whole:]
    yield text + "\n"


def _packed(value: np.ndarray | Callable[[], str]) -> object:
    """Arrays travel as bytes, a part at a time: a large one at once would stall the window."""
    if callable(value):
        return value()
    flat = value.reshape(-1)
    parts = (flat[at : at + _VALUES] for at in range(0, len(flat), _VALUES))
    return {"float32": [partial(_base64, part) for part in parts]}


def _base64(values: np.ndarray) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()
