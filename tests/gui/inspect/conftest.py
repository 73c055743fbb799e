"""A real main window, and a stand-in user who answers its dialogs."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from foldlens_app.gui.common import jobs
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.inspect.views.sequence.lanes import DOMAINS
from foldlens_app.gui.inspect.views.structure import panel as structure_view
from foldlens_app.gui.window import MainWindow

PATIENCE_MS = 60_000


class User:
    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, MainWindow()
        self.inspect = self.window.inspect
        self.state, self.actions = self.inspect.state, self.inspect.commands
        self.questions = []
        self._answers = []
        self._watch = QTimer(interval=10, timeout=self._answer_dialog)
        self._watch.start()
        self.window.resize(1366, 740)
        self.window.show()
        self.inspect.start()
        self.wait()
        self.panels = self.inspect.panels

    @property
    def chopping(self):
        return self.panels.domains.chopping.text()

    @property
    def notices(self):
        return self.inspect.notices.sentences

    def wait(self):
        self.qtbot.waitUntil(lambda: not (self.inspect.busy or self._answers), timeout=PATIENCE_MS)

    def open(self, *paths):
        self.window.open([str(path) for path in paths])
        self.wait()

    def click(self, widget, place=None, keys=Qt.KeyboardModifier.NoModifier):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, keys, place or widget.rect().center())
        self.wait()

    def trigger(self, name):
        self.actions[name].trigger()
        self.wait()

    def press(self, keys):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.panels.sequence.track.setFocus()
        QTest.keySequence(self.panels.sequence.track, keys)
        self.wait()

    def type_into(self, field, text):
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def pick_from(self, menu, start):
        menu.aboutToShow.emit()
        self.qtbot.waitUntil(lambda: not self.inspect.busy, timeout=PATIENCE_MS)
        menu.aboutToShow.emit()
        next(each for each in menu.actions() if each.text().startswith(start)).trigger()
        self.wait()

    def drag(self, start, end, lane=DOMAINS):
        """Along the track: between boundaries in the domain lane, and between rows in others."""
        track = self.panels.sequence.track
        scale, y = track.scale, round(track.lanes[lane].top + 6)
        places = scale.boundary_places()[[start, end]] + (0 if lane == DOMAINS else scale.step / 2)
        first, last = (QPoint(round(x), y) for x in places)
        QTest.mousePress(track, Qt.MouseButton.LeftButton, pos=first)
        QTest.mouseMove(track, last)
        QTest.mouseRelease(track, Qt.MouseButton.LeftButton, pos=last)
        self.wait()

    def will_answer(self, *answers):
        """For the coming dialogs in turn: a path, a button's text, or a function of the dialog."""
        self._answers += answers

    def pixels(self, widget):
        image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        flat = np.frombuffer(image.constBits(), np.uint8).copy()
        return flat.reshape(image.height(), image.width(), 4)[..., :3].astype(float)

    def count_pixels(self, widget, colour):
        """Pixels of this hue, in light or shade."""
        pixels, wanted = self.pixels(widget), np.array(list(bytes.fromhex(colour[1:])), float)
        pixels, wanted = pixels - pixels.mean(axis=2, keepdims=True), wanted - wanted.mean()
        strength = np.linalg.norm(pixels, axis=2)
        alike = pixels @ wanted > 0.995 * strength * np.linalg.norm(wanted)
        return int((alike & (strength > 30)).sum())

    def leave(self):
        self._watch.stop()
        self.window.hide()
        for workspace in self.window.workspaces:
            workspace.shutdown()
        jobs.wait_for_stragglers(PATIENCE_MS)
        self.window.deleteLater()

    def _answer_dialog(self):
        dialog = QApplication.activeModalWidget()
        owner = dialog
        while owner is not None and owner is not self.window:
            owner = owner.parentWidget()
        if owner is None:  # there is no dialog, or it is another user's to answer
            return
        if isinstance(dialog, QMessageBox):
            self.questions.append(dialog.text())
        answer = self._answers.pop(0) if self._answers else None
        if answer is None:
            dialog.reject()
        elif callable(answer):
            answer(dialog)
            dialog.accept()
        elif isinstance(dialog, QFileDialog):
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
            dialog.accept()
        else:
            next(each for each in dialog.buttons() if each.text() == answer).click()


@pytest.fixture
def launch(qtbot, monkeypatch):
    """Software WebGL is slow, so only tests of the cartoon itself ask for it."""
    users = []

    def start(webgl=False):
        with monkeypatch.context() as patch:
            if not webgl:
                patch.setattr(structure_view, "WebViewer", TubeViewer)
            users.append(User(qtbot))
        return users[-1]

    yield start
    for each in users:
        each.leave()


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def munc(user, examples):
    """A user with Munc18 open, split by hand so that no test depends on the parser's weights."""
    user.open(examples / "2XHE.pdb.gz")
    user.type_into(user.panels.domains.chopping, "0-134, 135-239_457-616, 240-456")
    return user
