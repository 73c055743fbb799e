"""The status bar's progress: what is running, how far it is, and Cancel."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import PlainLabel, button, row

_PATIENCE_MS = 250  # quicker work would only make the bar flicker


class Activity(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[Job, str] = {}
        """The first that is busy is the one shown."""
        self._label = PlainLabel()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(130, 6)
        self.cancel = button("Cancel", self._cancel, role="link")
        self.setLayout(row(self._label, self._bar, self.cancel))
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self._progress = (0, 0)
        self._soon = QTimer(self, interval=_PATIENCE_MS)
        self._soon.timeout.connect(self._reveal)
        self.hide()

    @property
    def running(self) -> Job | None:
        return next((job for job in self.jobs if job.busy), None)

    def watch(self, jobs: dict[Job, str]) -> None:
        self.jobs |= jobs
        for job in jobs:
            job.busy_changed.connect(self._refresh)
            job.progressed.connect(partial(self._advance, job))

    def _refresh(self) -> None:
        if (job := self.running) is None:
            self._soon.stop()
            self.hide()
            return
        self._label.setText(f"{self.jobs[job]}…")
        self._progress = (0, 0)
        if not self._soon.isActive():
            self._soon.start()

    def _reveal(self) -> None:
        """On a timer, as a progress bar repaints the window whenever it is set."""
        self._bar.setRange(0, self._progress[1])
        self._bar.setValue(self._progress[0])
        self.setVisible(self.running is not None)

    def _advance(self, job: Job, done: int, total: int) -> None:
        if job is self.running and done:
            self._progress = (done, total)

    def _cancel(self) -> None:
        if job := self.running:
            job.cancel()
