"""What a process must settle before it shows a window."""

import ctypes
import gc
import os
import sys

from PySide6.QtCore import (
    QCoreApplication,
    QLoggingCategory,
    QMessageLogContext,
    Qt,
    QTimer,
    QtMsgType,
    qInstallMessageHandler,
)
from PySide6.QtGui import QIcon, QOffscreenSurface, QOpenGLContext
from PySide6.QtQuick import QQuickWindow
from PySide6.QtWidgets import QApplication

from foldlens import __version__
from foldlens_resources import ROOT

_CHROMIUM_FLAGS = "QTWEBENGINE_CHROMIUM_FLAGS"
# The first lets WebGL run on a software rasteriser where there is no GPU; without the second the
# widget then stays blank.
_WEBGL_ANYWHERE = "--ignore-gpu-blocklist --disable-gpu-compositing --log-level=3"
# Qt builds Chromium without its reporting, but not without every service that can call out. The
# page is local, so the last flag leaves it no host to find at all.
_OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-domain-reliability "
    '--no-pings --no-proxy-server --host-resolver-rules="MAP * ~NOTFOUND"'
)
_NO_SCREEN = (
    "foldlens: The window cannot open, as there is no display to show it on, or Qt cannot use it. "
    "The commands in `foldlens --help` need none."
)
_COLLECT_EVERY_MS = 1000
_MANY_MODULES = 30
_modules_frozen = 0


def prepare_process() -> None:
    """Call before the QApplication exists."""
    os.environ[_CHROMIUM_FLAGS] = (
        f"{_WEBGL_ANYWHERE} {_OFFLINE} {os.environ.get(_CHROMIUM_FLAGS, '')}"
    )
    if sys.platform == "linux" and os.geteuid() == 0:
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # Chromium will not start as root otherwise
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    QCoreApplication.setOrganizationName("foldlens")
    QCoreApplication.setApplicationName("foldlens")
    QCoreApplication.setApplicationVersion(__version__)
    # The window's thread waits this long for the interpreter on every return from Qt.
    sys.setswitchinterval(0.0002)


def connect_to_screen() -> QApplication:
    """Qt aborts if it cannot, and no exception can pass through it, so this exits by itself."""
    remarks: list[str] = []

    def hear(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
        if kind is QtMsgType.QtFatalMsg:
            # Qt blames a missing libxcb-cursor whatever the cause, so that counts only as a hint.
            has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
            hints = [f"Qt said: {each}" for each in remarks if has_display]
            os.write(2, "\n".join([_NO_SCREEN, *hints, ""]).encode())
            os._exit(1)
        remarks.append(text)

    qInstallMessageHandler(hear)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    return application


def prepare_application(application: QApplication) -> None:
    """Call once the QApplication exists."""
    application.setWindowIcon(QIcon(str(ROOT / "icons" / "foldlens.svg")))
    application.setDesktopFileName("foldlens")
    # Qt's and Chromium's notes on graphics drivers alarm users. QT_LOGGING_RULES brings them back.
    QLoggingCategory.setFilterRules(
        "default.warning=false\ndefault.info=false\nqt.webengine*=false"
    )
    if application.platformName() in ("xcb", "wayland"):
        _suit_the_screen()
    # A collection that starts in a worker would destroy widgets there, which crashes Qt.
    gc.disable()
    timer = QTimer(application, interval=_COLLECT_EVERY_MS)
    timer.timeout.connect(_collect_garbage)
    timer.start()


def _suit_the_screen() -> None:
    """Remote desktops often lack GLX, or all of OpenGL."""
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    if not context.create() or not context.makeCurrent(surface):
        QQuickWindow.setSceneGraphBackend("software")  # or the whole window would be black
        return
    # Where Qt has had to use EGL, Chromium must too: it would abort on finding no GLX.
    if ctypes.CDLL("libEGL.so.1").eglGetCurrentContext():
        os.environ[_CHROMIUM_FLAGS] += " --use-angle=gl-egl"
    context.doneCurrent()


def _collect_garbage() -> None:
    global _modules_frozen
    if len(sys.modules) > _modules_frozen + _MANY_MODULES:
        _modules_frozen = len(sys.modules)
        gc.freeze()  # modules stay for good, and searching them for garbage stalls the window
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, limit) in enumerate(counts) if count > limit]
    if due:
        gc.collect(due[-1])
