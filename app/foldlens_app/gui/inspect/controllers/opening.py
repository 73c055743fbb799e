"""Opening files, sessions and identifiers, one after another, and reading a file another way."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from foldlens import session
from foldlens.analysis.chain import analyse_chain
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.session import Decision, Entry
from foldlens.structure.confidence import BColumn
from foldlens.structure.fetch import fetch, is_identifier
from foldlens.structure.reading import Structure, read_structure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection

_RECENT = "inspect/recent"
_MOST_RECENT = 10


@dataclass(frozen=True)
class _Request:
    doing: str
    read: Callable[[Reporter], list[Document]]
    then: Callable[[], object] | None


class Opener(QObject):
    recent_changed = Signal()
    session_opened = Signal(Path)
    """Its files are all that is open."""
    began = Signal(str)
    """What is being done, such as `Fetching 1ABC`."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._state = inspection
        self._waiting: deque[_Request] = deque()
        self._held = True
        self.reading, self.rereading = Job(self), Job(self)
        self.reading.failed.connect(self._skip)
        self.reading.cancelled.connect(self._waiting.clear)
        self.rereading.failed.connect(inspection.warned)

    @property
    def has_requests(self) -> bool:
        return bool(self._waiting) or self.reading.busy

    def release(self) -> None:
        """Requests wait until the views exist."""
        self._held = False
        self._next()

    def open(self, text: str) -> None:
        """A structure's path, a session's, or a PDB or UniProt identifier."""
        path = Path(text)
        if is_identifier(text) and not path.is_file():
            self._queue(
                f"Fetching {text}",
                lambda report: [Document(read_structure(fetch(text, report)))],
                lambda: self.remember(text),
            )
        elif path.suffix.lower() == session.SUFFIX:
            self._open_session(path)
        else:
            self._queue(
                f"Reading {path.name}",
                lambda report: [Document(read_structure(text))],
                lambda: self.remember(str(path.absolute())),
            )

    def restore(
        self,
        doing: str,
        load: Callable[[], list[Entry]],
        then: Callable[[], object],
        *,
        saved: bool,
    ) -> None:
        self._queue(doing, lambda report: [Document.restore(e, saved=saved) for e in load()], then)

    def open_labelled(self, path: str, key: str, chopping: str) -> None:
        """A domain from a table of labels."""

        def read(report: Reporter) -> list[Document]:
            structure = read_structure(path)
            chain = structure.chain(key or None)
            domain = parse_chopping(chopping, chain) if chopping else Partition.whole(len(chain))
            entry = Entry(structure, chain.key, {chain.key: Decision.by_hand(domain)}, {})
            return [Document.restore(entry, saved=True)]

        self._queue(f"Reading {Path(path).name}", read, None)

    def open_result(self, structure: Structure, key: str, k: int, method: str, domain: int) -> None:
        """A chain from a batch, split as the batch split it, with one domain chosen."""

        def read(report: Reporter) -> list[Document]:
            chain, decisions = structure.chain(key or None), {}
            if k or method:
                found = analyse_chain(chain, k=k or None, method=method or None)
                decisions[chain.key] = Decision(found.split, found.method, k or None)
            return [Document.restore(Entry(structure, chain.key, decisions, {}), saved=True)]

        self._queue("Opening", read, lambda: self._state.choose_once_split(domain))

    def reread(self, model: int, b_column: str) -> None:
        """Another model of the shown file, or another meaning for its B column."""
        document = self._state.document
        if document is None:
            return
        before = document.structure
        if (model, b_column) == (before.model, before.b_column):
            self.rereading.cancel()
            return

        def take(structure: Structure) -> None:
            if document not in self._state.documents:
                return
            if document.has_same_residues(structure):
                document.adopt(structure)
                self._state.show(document)
                self._state.edited.emit()
            else:  # the edits would not fit it, so it opens beside them
                self._state.add(other := Document(structure))
                self._state.show(other)

        self.rereading.start(lambda report: before.reread(model, BColumn(b_column)), take)

    def remember(self, text: str) -> None:
        listed = [text, *(each for each in recent() if each != text)]
        QSettings().setValue(_RECENT, listed[:_MOST_RECENT])
        self.recent_changed.emit()

    def forget_recent(self) -> None:
        QSettings().remove(_RECENT)
        self.recent_changed.emit()

    def _open_session(self, path: Path) -> None:
        entries: list[Entry] = []

        def load() -> list[Entry]:
            entries.extend(session.load_session(path))
            return entries

        def note() -> None:
            self.remember(str(path.absolute()))
            if len(self._state.documents) == len(entries):
                self.session_opened.emit(path.absolute())

        self.restore(f"Opening {path.name}", load, note, saved=True)

    def _queue(
        self,
        doing: str,
        read: Callable[[Reporter], list[Document]],
        then: Callable[[], object] | None,
    ) -> None:
        self._waiting.append(_Request(doing, read, then))
        self._next()

    def _next(self) -> None:
        if self._waiting and not self.reading.busy and not self._held:
            request = self._waiting.popleft()
            self.began.emit(request.doing)
            self.reading.start(request.read, lambda documents: self._take(request, documents))

    def _skip(self, sentence: str) -> None:
        self._state.warned.emit(sentence)
        self._next()

    def _take(self, request: _Request, documents: list[Document]) -> None:
        unmatched = list(self._state.documents)
        for document in documents:
            twin = next((each for each in unmatched if each.covers(document)), None)
            if twin is None:
                self._state.add(document)
                for sentence in document.structure.refusals:
                    self._state.warned.emit(sentence)
            else:
                unmatched.remove(twin)
            if document is documents[0]:
                self._state.show(twin or document, document.shown_key)
        if request.then is not None:
            request.then()
        self._next()


def recent() -> list[str]:
    listed = QSettings().value(_RECENT, [], list)
    return [str(each) for each in listed] if isinstance(listed, list) else []
