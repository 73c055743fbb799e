"""Background work: a request goes in, and progress and a result or an error come out."""

import importlib
import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QDeadlineTimer, QObject, Qt, QThread, QTimer, Signal

from foldlens.errors import Cancelled, FoldlensError

_log = logging.getLogger(__name__)
_importing = threading.Lock()
_STACK_BYTES = 16 * 2**20  # numba's compiler recurses deeply, and macOS gives a thread 512 KB
_REST_MS, _MOST_TURNS_GIVEN = 8, 5
_left_running: list[QThread] = []


def preload(module: str) -> None:
    """Import a slow module, as work for a job. Two such imports at once could trip each other."""
    with _importing:
        importlib.import_module(module)


def wait_for_stragglers(milliseconds: int) -> bool:
    """Whether the threads that jobs left behind have stopped. If not, a normal exit would abort."""
    deadline = QDeadlineTimer(milliseconds)
    _left_running[:] = [thread for thread in _left_running if not thread.wait(deadline)]
    return not _left_running


class Soon(QTimer):
    """A view's redrawing, put off for a moment so that many changes cost one.

    It also gives way if another has just run, or a job has just reported: Qt fires all the timers
    that are due before it looks at input, and their work would add up to one long stall.
    """

    stirs = 0
    """Counts the redrawings and the reports."""
    _held_until = 0.0

    def __init__(self, parent: QObject, milliseconds: int, redraw: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True)
        self._delay, self._redraw = milliseconds, redraw
        self._turns = self._seen = 0
        self.timeout.connect(self._run)

    @staticmethod
    def hold(seconds: float) -> None:
        """Leave the processor to an answer that the user is waiting for. 0 lets go."""
        Soon._held_until = time.monotonic() + seconds

    def ask(self) -> None:
        if not self.isActive():
            self._turns, self._seen = _MOST_TURNS_GIVEN, Soon.stirs
            self.start(self._delay)

    def _run(self) -> None:
        if time.monotonic() < Soon._held_until:
            self.start(_REST_MS)
        elif self._turns and self._seen != Soon.stirs:
            self._turns, self._seen = self._turns - 1, Soon.stirs
            self.start(_REST_MS)
        else:
            self._redraw()
            Soon.stirs += 1


class Reporter:
    """What work is handed: a Progress callback, which can also send results as they come."""

    def __init__(self, thread: _Worker) -> None:
        self._thread = thread

    def __call__(self, done: int, total: int) -> None:
        self.check()
        self._thread.posted.emit(self._thread, "progressed", (done, total))

    def send(self, item: object) -> None:
        """Deliver a partial result through the job's `received` signal."""
        self.check()
        self._thread.posted.emit(self._thread, "received", (item,))

    def check(self) -> None:
        """Raise Cancelled if the result is no longer wanted."""
        if self._thread.isInterruptionRequested():
            raise Cancelled


class _Worker(QThread):
    posted = Signal(object, str, object)

    def __init__(self, work: Callable[[Reporter], Any], then: Callable[[Any], None] | None) -> None:
        super().__init__()
        self.work, self.then = work, then
        self.setStackSize(_STACK_BYTES)

    def run(self) -> None:
        try:
            outcome = "finished", (self.work(Reporter(self)),)
        except Cancelled:
            outcome = "cancelled", ()  # type: ignore[assignment]
        except FoldlensError as error:
            outcome = "failed", (str(error),)
        except MemoryError:
            outcome = "failed", ("There is not enough memory for this.",)
        except Exception as error:
            _log.exception("Background work failed")
            outcome = "failed", (f"Foldlens hit an internal error: {error!r}.",)
        self.posted.emit(self, *outcome)


class Job(QObject):
    """One line of background work. A newer request supersedes the one before it.

    Signals arrive in the window's thread, and only ever for the newest request. A superseded
    request stops at its next progress report, so for a moment two may run side by side.
    """

    progressed = Signal(int, int)
    received = Signal(object)
    finished = Signal(object)
    failed = Signal(str)
    cancelled = Signal()
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._newest: _Worker | None = None
        self._threads: set[_Worker] = set()

    @property
    def busy(self) -> bool:
        return self._newest is not None

    def start[T](
        self, work: Callable[[Reporter], T], then: Callable[[T], None] | None = None
    ) -> None:
        """Run `work` in a thread. Its result goes to `then`, and to `finished`."""
        was_busy = self._abandon()
        thread = self._newest = _Worker(work, then)
        self._threads.add(thread)
        thread.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        thread.start()
        if not was_busy:
            self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Drop the request in hand, at once: its thread winds down unseen."""
        if self._abandon():
            self.busy_changed.emit(False)
            self.cancelled.emit()

    def shutdown(self, *, wait: bool = True) -> None:
        """Stop for good. Work that writes nothing need not be waited for: it may take minutes."""
        self._abandon()
        for thread in self._threads:
            if wait:
                thread.wait()
            else:
                _left_running.append(thread)
        self._threads.clear()

    def _abandon(self) -> bool:
        thread, self._newest = self._newest, None
        if thread is not None:
            thread.requestInterruption()
        return thread is not None

    def _deliver(self, thread: _Worker, signal: str, arguments: tuple[Any, ...]) -> None:
        wanted, emit = thread is self._newest, partial(getattr(self, signal).emit, *arguments)
        if signal in ("progressed", "received"):
            if wanted:
                emit()
                Soon.stirs += signal == "received"
            return
        thread.wait()
        self._threads.discard(thread)
        if not wanted:
            return
        self._newest = None
        self.busy_changed.emit(False)
        if signal == "finished" and thread.then is not None:
            thread.then(*arguments)
        emit()
        Soon.stirs += 1
