"""A main window off screen, with empty settings, for the scripts that draw the manual."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from foldlens_app.gui import startup
from foldlens_app.gui.common import jobs

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"
WINDOW_SIZE = (1366, 800)


@contextmanager
def staged_window():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ |= {f"XDG_{kind}_HOME": home for kind in ("CACHE", "CONFIG", "STATE")}
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        from foldlens_app.gui.window import MainWindow

        startup.prepare_process()
        startup.prepare_application(QApplication([]))
        window = MainWindow()
        window.resize(*WINDOW_SIZE)
        window.show()
        yield window
        for workspace in window.workspaces:
            workspace.shutdown()
        jobs.wait_for_stragglers(60_000)


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def shoot(widget, name):
    pause(500)
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    image.save(str(IMAGES / name), quality=0)
