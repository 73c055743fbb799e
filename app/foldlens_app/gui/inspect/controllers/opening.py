"""Opening files, sessions and identifiers, one after another, and reading a file another way."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from foldlens import session
from foldlens.analysis.chain import split_chain
from foldlens.analysis.copies import on_copy
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.inputs.items import read_item
from foldlens.inputs.listing import item_at
from foldlens.session import Appearance, ChainEdits, Decision, SavedStructure
from foldlens.structure.confidence import BColumn
from foldlens.structure.fetch import coverage_note, fetch, is_identifier
from foldlens.structure.prediction import PaeChoice
from foldlens.structure.reading import Structure, read_structure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection

_MOST_RECENT = 10


@dataclass(frozen=True)
class _Reading:
    doing: str
    read: Callable[[Reporter], list[Document]]
    then: Callable[[], object] | None


class Opening(QObject):
    recent_changed = Signal()
    session_opened = Signal(Path)
    """Its files are all that is open."""
    began = Signal(str)
    """What is being done, such as `Fetching 1ABC`."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._state = inspection
        self._waiting: deque[_Reading] = deque()
        self._held = True
        self.reading, self.rereading = Job(self), Job(self)
        self.reading.received.connect(inspection.warn)
        self.reading.failed.connect(self._skip)
        self.reading.cancelled.connect(self._waiting.clear)
        self.rereading.failed.connect(inspection.warn)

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
                lambda report: [_fetched(text, report)],
                lambda: self.remember(text),
            )
        elif path.suffix.lower() == session.SUFFIX:
            self._open_session(path)
        else:
            self._queue(
                f"Reading {path.name}",
                lambda report: [Document(read_structure(text, progress=report))],
                lambda: self.remember(str(path.absolute())),
            )

    def restore(
        self,
        doing: str,
        load: Callable[[Reporter], list[SavedStructure]],
        then: Callable[[], object],
        *,
        saved: bool,
    ) -> None:
        self._queue(
            doing, lambda report: [Document.restore(e, saved=saved) for e in load(report)], then
        )

    def open_labelled(self, path: str, key: str, chopping: str) -> None:
        """A domain from a table of labels."""

        def read(report: Reporter) -> list[Document]:
            structure = read_item(item_at(path), progress=report)
            chain = structure.chain(key or None)
            domain = parse_chopping(chopping, chain) if chopping else Partition.whole(len(chain))
            return [_opened_at(structure, chain.key, Decision.by_hand(domain))]

        self._queue(f"Reading {Path(path).name}", read, None)

    def open_result(self, structure: Structure, key: str, k: int, method: str, domain: int) -> None:
        """A chain from a batch, split as the batch split it, with one domain chosen."""

        def read(report: Reporter) -> list[Document]:
            chain, decision = structure.chain(key or None), None
            if k or method or chain.stored:
                decision = Decision(*split_chain(chain, k or None, method or None), k or None)
            return [_opened_at(structure, chain.key, decision)]

        self._queue("Opening", read, lambda: self._state.choose_once_split(domain))

    def open_assembly(self, name: str) -> None:
        """It opens beside the file, and each chain starts from the edits to its original."""
        if (document := self._state.document) is None:
            return
        filed = document.snapshot(edited_only=True)

        def build(report: Reporter) -> list[Document]:
            built = filed.structure.assembly(name, report)
            chains = {}
            for key, edits in filed.chains.items():
                original = filed.structure.chain(key)
                for chain in built.chains:
                    if edits.decision and original.name in (
                        chain.name,
                        chain.name.rpartition("-")[0],
                    ):
                        carried = on_copy(edits.decision.split.partition, original, chain)
                        chains[chain.key] = ChainEdits(
                            Decision.by_hand(carried) if carried else None
                        )
            look = Appearance(palette=filed.appearance.palette)
            stored = SavedStructure(built, built.chains[0].key, chains, look)
            return [Document.restore(stored, saved=True)]

        self._queue(f"Building assembly {name}", build, None)

    def reread(
        self, model: int | None = None, b_column: str = "", pae: PaeChoice | None = None
    ) -> None:
        """Another model of the shown file, or another reading of its B column or its PAE."""
        document = self._state.document
        if document is None:
            return
        before = document.structure
        meaning = BColumn(b_column or before.b_column)
        if model in (None, before.model) and meaning is before.b_column and pae is None:
            self.rereading.cancel()
            return

        def take(other: Document) -> None:
            if document not in self._state.documents:
                return
            if pae and other.structure.pae is None:  # the reading before it stays
                refusals = [each.rpartition(", so ")[0] for each in other.structure.refusals]
                self._state.warn(f"{next(iter(refusals), 'No PAE came with this model')}.")
            elif document.has_same_residues(other):
                self._state.adopt(document, other)
            else:  # the edits would not fit it, so it opens beside them
                self._state.add(other)
                self._state.show(other)

        self.rereading.start(lambda report: Document(before.reread(model, meaning, pae)), take)

    def remember(self, text: str) -> None:
        settings.recent = tuple(dict.fromkeys((text, *settings.recent)))[:_MOST_RECENT]
        self.recent_changed.emit()

    def forget_recent(self) -> None:
        settings.recent = ()
        self.recent_changed.emit()

    def _open_session(self, path: Path) -> None:
        entries: list[SavedStructure] = []

        def load(report: Reporter) -> list[SavedStructure]:
            entries.extend(session.load_session(path, report))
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
        self._waiting.append(_Reading(doing, read, then))
        self._next()

    def _next(self) -> None:
        if self._waiting and not self.reading.busy and not self._held:
            request = self._waiting.popleft()
            self.began.emit(request.doing)
            self.reading.start(request.read, lambda documents: self._take(request, documents))

    def _skip(self, sentence: str) -> None:
        self._state.warn(sentence)
        self._next()

    def _take(self, request: _Reading, documents: list[Document]) -> None:
        if documents:
            self._state.add_all(documents)
        for document in documents:
            for sentence in document.structure.refusals * (document in self._state.documents):
                self._state.warn(sentence)
        if request.then is not None:
            request.then()
        self._next()


def _fetched(identifier: str, report: Reporter) -> Document:
    document = Document(read_structure(fetch(identifier, report), progress=report))
    if note := coverage_note(identifier):
        report.send(note)
    return document


def _opened_at(structure: Structure, key: str, decision: Decision | None) -> Document:
    return Document.restore(SavedStructure(structure, key, {key: ChainEdits(decision)}), saved=True)
