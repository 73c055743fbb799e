"""Keeping work safe: session files, and a recovery copy that outlives a crash."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QLockFile, QObject
from PySide6.QtWidgets import QWidget

from foldlens import session
from foldlens.errors import FoldlensError
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_save_path, choose
from foldlens_app.gui.inspect.controllers.opening import Opening
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection

_SAVE, _DISCARD = "Save Session", "Discard Edits"


class Sessions(QObject):
    """Each running window locks a recovery folder. One that is unlocked was left by a crash."""

    def __init__(self, inspection: Inspection, opening: Opening, host: QWidget) -> None:
        super().__init__(host)
        self._state, self._opening, self._host = inspection, opening, host
        self.path: Path | None = None
        self.saving, self.copying = Job(self), Job(self)
        self.saving.failed.connect(inspection.warn)
        self.copying.failed.connect(self._warn_once)
        self._root = user_state_path("foldlens") / "recovery"
        self._folder: Path | None = None
        self._locks: dict[Path, QLockFile] = {}
        self._inherited: list[Path] = []
        """Crashed windows' folders, which go once this window's own copy has their edits."""
        self._writing = threading.Lock()
        self._warned = False
        self._members: list[Document] = []
        """The documents that the session file holds."""
        inspection.edited.connect(self._copy)
        inspection.documents_changed.connect(self._check_path)
        opening.session_opened.connect(self._follow_session)

    def recover(self) -> None:
        """Reopen the unsaved edits of windows that did not close."""
        for manifest in sorted(self._root.glob(f"*/{session.MANIFEST}")):
            if self._lock(folder := manifest.parent):
                self._opening.restore(
                    "Recovering edits",
                    partial(_load_or_set_aside, folder),
                    partial(self._inherit, folder),
                    saved=False,
                )

    def save(self, *, ask: bool = False, then: Callable[[], object] | None = None) -> None:
        documents = list(self._state.documents)
        if not documents:
            return
        path = None if ask else self.path
        name = self.path.name if self.path else documents[0].structure.stem + session.SUFFIX
        filters = f"Foldlens session (*{session.SUFFIX})"
        if not (path := path or ask_save_path(self._host, "Save session", name, filters)):
            return
        if path.suffix.lower() != session.SUFFIX:
            self._state.warn(f"A session’s name must end in {session.SUFFIX}.")
            return
        entries = [
            replace(each.snapshot(), is_shown=each is self._state.document) for each in documents
        ]

        def write(report: Reporter) -> None:
            with self._writing:
                report.check()
                session.save_session(path, entries)

        def note(_: None) -> None:
            for document, entry in zip(documents, entries, strict=True):
                self._state.mark_saved(document, entry.chains)
            self.path, self._members = path, documents
            self._opening.remember(str(path))
            self._state.tell(f"Saved {path}")
            if then is not None:
                then()

        self.saving.start(write, note)

    def may_discard(self, documents: list[Document], retry: Callable[[], object]) -> bool:
        """If the user saves first, the answer is no, and `retry` is called once that is done."""
        names = [document.name for document in documents if document.modified]
        if not names:
            return True
        question = f"Your edits to {', '.join(names)} are not saved."
        answer = choose(self._host, question, _SAVE, _DISCARD)
        if answer == _SAVE:
            self.save(then=retry)
        return answer == _DISCARD

    def shutdown(self) -> None:
        self.saving.shutdown()
        self.copying.shutdown()
        for lock in self._locks.values():
            lock.unlock()
        self._remove([*self._inherited, *filter(None, [self._folder])])

    def _follow_session(self, path: Path) -> None:
        """Save goes back to this session, whose files are all that is open."""
        self.path, self._members = path, list(self._state.documents)

    def _check_path(self) -> None:
        """Once one of a session's files is closed, saving over it would lose that file's edits."""
        if any(member not in self._state.documents for member in self._members):
            self.path, self._members = None, []

    def _inherit(self, folder: Path) -> None:
        self._inherited.append(folder)
        self._state.warn("Foldlens did not close properly. Your unsaved edits are restored.")
        self._copy()

    def _copy(self) -> None:
        entries = [
            each.snapshot(edited_only=True) for each in self._state.documents if each.modified
        ]
        if not entries and self._folder is None:
            return
        try:
            folder, inherited = self._own_folder(), list(self._inherited)
        except OSError as error:
            self._warn_once(f"{self._root} cannot be written: {error.strerror}.")
            return

        def write(report: Reporter) -> None:
            with self._writing:
                report.check()
                if entries:
                    session.save_recovery(folder, entries)
                else:
                    (folder / session.MANIFEST).unlink(missing_ok=True)

        self.copying.start(write, lambda _: self._remove(inherited))

    def _own_folder(self) -> Path:
        if self._folder is None:
            self._root.mkdir(parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(dir=self._root))
            self._lock(self._folder)
        return self._folder

    def _lock(self, folder: Path) -> bool:
        lock = QLockFile(str(folder / "lock"))
        lock.setStaleLockTime(0)  # stale only once its process is gone, however old it is
        if taken := lock.tryLock(0):
            self._locks[folder] = lock
        return taken

    def _remove(self, folders: list[Path]) -> None:
        for folder in folders:
            if lock := self._locks.pop(folder, None):
                lock.unlock()
            shutil.rmtree(folder, ignore_errors=True)
        self._inherited = [each for each in self._inherited if each not in folders]

    def _warn_once(self, sentence: str) -> None:
        if not self._warned:
            self._warned = True
            self._state.warn(f"{sentence} Edits would not survive a crash: save often.")


def _load_or_set_aside(folder: Path, report: Reporter) -> list[session.SavedStructure]:
    """A damaged copy is kept, but is not complained of at every launch."""
    try:
        return session.load_recovery(folder)
    except FoldlensError:
        (folder / session.MANIFEST).replace(folder / "damaged.json")
        raise
