"""Saving a batch, as itself or as a library, and opening it again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from foldlens.base.text import counted
from foldlens.batch import saved
from foldlens.batch.indexing import save_as_library
from foldlens.inputs.items import protect_items
from foldlens.search import library
from foldlens_app.gui.batch.run import BatchRun
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_open_path, ask_save_path, choose, show_error

_BATCHES = f"Batches (*{saved.SUFFIX})"


class SaveMenu(QMenu):
    reported = Signal(str)
    library_saved = Signal(str)

    def __init__(self, parent: QWidget, run: BatchRun) -> None:
        super().__init__(parent)
        self._owner, self._run, self._name = parent, run, "batch"
        self.job = Job(self)
        self.job.failed.connect(partial(show_error, parent))
        self.setToolTipsVisible(True)
        batch = self.addAction("Save the batch…", lambda: self.save())
        batch.setToolTip("Its rows and your edits, to reopen at once")
        searchable = self.addAction("Save as a library…", self._save_library)
        searchable.setToolTip("All its domains, for other structures to be searched against")

    def may_discard(self, retry: Callable[[], object]) -> bool:
        """If the user saves first, the answer is no, and `retry` is called once that is done."""
        if not self._run.is_unsaved:
            return True
        edits = ", with its edits," * self._run.has_unsaved_edits
        answer = choose(self._owner, f"The Batch table{edits} is not saved.", "Save…", "Discard")
        if answer == "Save…":
            self.save(retry)
        return answer == "Discard"

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        path = ask_save_path(self._owner, "Save the batch", self._name + saved.SUFFIX, _BATCHES)
        batch = self._run.snapshot()

        def write(path: Path, report: Reporter) -> Path:
            protect_items(path, batch.items)
            saved.save_batch(path, batch)
            return path

        def done(path: Path) -> None:
            self._name = path.stem
            self._run.mark_saved(batch.table)
            self.reported.emit(f"Saved the batch as {path}.")
            then()

        if path:
            self.job.start(partial(write, path), done)

    def ask_to_open(self) -> None:
        if path := ask_open_path(self._owner, "Open a batch", f"{_BATCHES};;All files (*)"):
            self.open_batch(path)

    def open_batch(self, path: Path) -> None:
        def take(batch: saved.SavedBatch) -> None:
            if self.may_discard(partial(self.open_batch, path)):
                self._name = path.stem
                self._run.restore(batch)
                self.reported.emit(f"Opened {path}.")

        self.job.start(partial(saved.open_batch, path), take)

    def _save_library(self) -> None:
        filters = f"Libraries (*{library.SUFFIX})"
        path = ask_save_path(self._owner, "Save as a library", self._name + library.SUFFIX, filters)
        batch = self._run.snapshot()

        def write(path: Path, report: Reporter) -> int:
            protect_items(path, batch.items)
            return save_as_library(path, batch.table.library)

        def done(count: int) -> None:
            self.reported.emit(f"Saved {counted(count, 'domain')} as the library {path}.")
            self.library_saved.emit(str(path))

        if path:
            self.job.start(partial(write, path), done)
