"""Window tests draw off screen, keep their settings to themselves, and leave no thread behind."""

import gc
import os

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings

from foldlens_app.gui import startup
from foldlens_app.gui.common import jobs, theme

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ.pop("DISPLAY", None)  # or WebGL would depend on that screen's drivers
startup.prepare_process()


@pytest.fixture(scope="session")
def dressed_application(qapp):
    theme.apply("Light")
    return qapp


@pytest.fixture(autouse=True)
def tidy_window_test(dressed_application, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    QSettings().clear()
    threads = []
    start = jobs._Worker.start

    def record(thread):
        threads.append(thread)
        start(thread)

    monkeypatch.setattr(jobs._Worker, "start", record)
    gc.disable()  # as in the application: a worker must never collect a widget
    yield
    leftover = [thread for thread in threads if thread.isRunning()]
    for thread in leftover:
        thread.requestInterruption()
        thread.wait()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
    assert not leftover, "a job's thread outlived its test: call shutdown()"
