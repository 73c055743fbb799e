"""Answers about a batch that are worked out in the background."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from foldlens.base.progress import Progress
from foldlens.batch.exploring import ByEntry
from foldlens.batch.table import BatchTable
from foldlens_app.gui.common.jobs import Job, Reporter

_REPORT_SECONDS = 0.25


def _sparing(report: Reporter) -> Progress:
    """Each report repaints the window, which would leave the work little time."""
    due = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal due
        report.check()
        if time.monotonic() > due:
            due = time.monotonic() + _REPORT_SECONDS
            report(done, total)

    return progress


class Derived(QObject):
    """An answer about a table, worked out in the background and kept until the table changes."""

    changed = Signal()

    def __init__(
        self, parent: QObject, title: str, work: Callable[[BatchTable, Progress], ByEntry]
    ):
        super().__init__(parent)
        self.title, self.work, self.job = title, work, Job(self)
        self.value: ByEntry | None = None
        self._asked: BatchTable | None = None
        self._answered: BatchTable | None = None

    def want(self, table: BatchTable, growing: bool = False) -> None:
        """A growing table is asked about once, and again when it has come to rest."""
        if table is self._asked or (growing and self._asked is not None):
            return
        self._asked, work = table, self.work
        self.job.start(lambda report: work(table, _sparing(report)), self._take)

    def retry(self) -> None:
        """Let the next `want` start again, if the user stopped the last."""
        if not self.job.busy:
            self._asked = self._answered

    def forget(self) -> None:
        self.job.cancel()
        self.value = self._asked = self._answered = None

    def _take(self, value: ByEntry) -> None:
        self.value, self._answered = value, self._asked
        self.changed.emit()
