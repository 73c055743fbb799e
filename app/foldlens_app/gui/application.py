"""Starting the window."""

import os
import signal
import sys
from functools import partial
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from foldlens_app.gui import startup
from foldlens_app.gui.common import jobs
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.window import MainWindow

# Mesa and Qt read these once, as the process starts, so a retry in software is a restart.
_SOFTWARE_GL = {"LIBGL_ALWAYS_SOFTWARE": "1", "QT_OPENGL": "software"}
_RESTART = 75
_GRACE_MS = 300


def run(structures: list[str]) -> int:
    """Show the window with these files, sessions or identifiers open, until it is closed."""
    startup.prepare_process()
    application = startup.connect_to_screen()
    startup.prepare_application(application)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the recovery copy keeps any edits
    window = MainWindow()
    window.inspect.webgl_missing.connect(lambda: _retry_in_software(window))
    sys.excepthook = partial(_report, window)
    window.show()
    window.open(structures)
    QTimer.singleShot(0, window.inspect.start)
    status = application.exec()
    settings.flush()
    if status == _RESTART:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | _SOFTWARE_GL)
    if not jobs.wait_for_stragglers(_GRACE_MS):
        os._exit(status)  # all is saved, and a long split cannot be interrupted
    return status


def _report(
    window: MainWindow, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """Qt carries on after an error in a slot, and most users have no terminal to see it in."""
    sys.__excepthook__(kind, error, trace)
    window.inspect.state.tell(f"Foldlens hit an internal error: {error!r}.")


def _retry_in_software(window: MainWindow) -> None:
    """Once only, and only while a restart loses nothing. Otherwise the simple view stays."""
    tried = _SOFTWARE_GL.items() <= os.environ.items()
    if not tried and window.is_untouched and window.close():
        QApplication.exit(_RESTART)
