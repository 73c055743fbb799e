"""What every view shares. Views change it through its methods, and redraw from its signals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from foldlens.base.arrays import Floats, Indices
from foldlens.classify.answer import CATH, Answer
from foldlens.classify.models import BUILT_IN
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.session import Decision
from foldlens_app.gui.inspect.model.documents import ChainWork, Document, Verdict

_SIZEABLE = 50  # residues


@dataclass(frozen=True)
class Contacts:
    """The definition of the contact network."""

    heavy_atoms: bool = False
    cutoff: float = 7.0


class Inspection(QObject):
    documents_changed = Signal()
    chain_changed = Signal()
    """Another chain is shown, or none. `domains_changed` follows."""
    domains_changed = Signal()
    """The decision or the reference."""
    draft_changed = Signal()
    """`partition`, also in the middle of a drag."""
    edited = Signal()
    """The user changed something that a session holds."""
    domain_chosen = Signal()
    selection_changed = Signal()
    hover_changed = Signal()
    verdicts_changed = Signal()
    models_changed = Signal()
    focus_requested = Signal(int)
    described = Signal(str)
    """What is under the pointer."""
    told = Signal(str)
    """A passing remark, for the status bar."""
    warned = Signal(str)
    """A problem, which stays in view."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.documents: list[Document] = []
        self.document: Document | None = None
        self.work: ChainWork | None = None
        self.domain = UNASSIGNED
        """The domain whose classes are shown."""
        self.selection: Indices = np.empty(0, dtype=np.intp)
        self.hover: tuple[int, ...] = ()
        """No row, one, or the pair under the pointer in a map."""
        self.models = [BUILT_IN]
        self.source = (BUILT_IN, CATH)
        """The model and the scheme whose answers are shown."""
        self.contacts = Contacts()
        self._draft: Partition | None = None
        self._anchor = 0
        self._awaited: int | None = None

    @property
    def decision(self) -> Decision | None:
        return self.work.decision if self.work else None

    @property
    def partition(self) -> Partition:
        """What the views draw: a draft that is being tried out, or else the settled domains."""
        return self.settled if self._draft is None else self._draft

    @property
    def settled(self) -> Partition:
        """Until the chain is split, every row is unassigned."""
        if self.decision is not None:
            return self.decision.split.partition
        return Partition(np.full(len(self.work.chain) if self.work else 0, UNASSIGNED))

    @property
    def domain_rows(self) -> Indices:
        """Those of the chosen domain, if there is one."""
        return self.selection[:0] if self.domain == UNASSIGNED else self.settled.rows(self.domain)

    @property
    def residue_confidence(self) -> Floats | None:
        return self.decision.split.residue_confidence if self.decision else None

    @property
    def modified(self) -> bool:
        return any(document.modified for document in self.documents)

    def verdict(self, model: str, rows: Indices) -> Verdict | None:
        """None until the model has looked at the domain with these rows."""
        return self.work.verdicts.get((model, rows.tobytes())) if self.work else None

    def answer(self, rows: Indices) -> Answer | None:
        model, scheme = self.source
        verdict = self.verdict(model, rows)
        answers = verdict if isinstance(verdict, tuple) else ()
        first = answers[0] if answers else None
        return next((each for each in answers if each.scheme == scheme), first)

    def show_answers_of(self, model: str, scheme: str) -> None:
        self.source = (model, scheme)
        self.verdicts_changed.emit()

    def forget_verdicts(self, model: str) -> None:
        """A model file can be trained anew under the same name."""
        for work in (work for each in self.documents for work in each.works.values()):
            work.verdicts = {key: each for key, each in work.verdicts.items() if key[0] != model}

    def add(self, document: Document) -> None:
        self.documents.append(document)
        self.documents_changed.emit()

    def remove(self, document: Document) -> None:
        self.documents.remove(document)
        self.documents_changed.emit()
        if document is self.document:
            self.show(self.documents[-1] if self.documents else None)
        self.edited.emit()

    def show(self, document: Document | None, key: str | None = None) -> None:
        if document is not None and key is not None:
            document.shown_key = key
        work = document.works[document.shown_key] if document else None
        if work is self.work:
            return
        self.document, self.work, self._draft = document, work, None
        self.selection, self.hover, self._anchor = self.selection[:0], (), 0
        self.domain, self._awaited = _first_sizeable(self.settled), None
        self.chain_changed.emit()
        self.announce_domains()
        self.selection_changed.emit()
        self.hover_changed.emit()

    def decide(self, name: str, decision: Decision) -> None:
        """Take a step that can be undone."""
        assert self.work is not None
        followed = self.domain_rows
        self.work.history.push(name, decision)
        self._settle(followed)

    def step(self, *, back: bool) -> None:
        """Undo or redo."""
        if self.work is not None:
            followed = self.domain_rows
            (self.work.history.undo if back else self.work.history.redo)()
            self._settle(followed)

    def compare_with(self, reference: Partition | None) -> None:
        assert self.work is not None
        self.work.reference = reference
        self.announce_domains()
        self.edited.emit()

    def announce_domains(self) -> None:
        self.domains_changed.emit()
        self.draft_changed.emit()
        self.domain_chosen.emit()

    def preview(self, draft: Partition | None) -> None:
        if draft is not self._draft:
            self._draft = draft
            self.draft_changed.emit()

    def choose(self, domain: int) -> None:
        if domain not in (self.domain, UNASSIGNED):
            self.domain = domain
            self.domain_chosen.emit()

    def choose_once_split(self, domain: int) -> None:
        """Choose a domain now or, if the parser is still at work, when it has answered."""
        if self.decision is None:
            self._awaited = domain
        elif domain < self.settled.count:
            self.choose(domain)

    def select(self, rows: ArrayLike) -> None:
        self.selection = np.unique(np.asarray(rows, dtype=np.intp))
        self.selection_changed.emit()

    def pick(self, row: int, *, extend: bool = False, toggle: bool = False) -> None:
        """A click on a residue in any view. A negative row is a click on nothing."""
        if row < 0:
            if not (extend or toggle):
                self.select([])
        elif extend and len(self.selection):
            first, last = sorted((self._anchor, row))
            self.select(np.arange(first, last + 1))
        else:
            self._anchor = row
            self.select(np.setxor1d(self.selection, [row]) if toggle else [row])
            self.choose(int(self.settled.domain_of[row]))

    def point_at(self, *rows: int) -> None:
        if rows != self.hover:
            self.hover = rows
            self.hover_changed.emit()

    def _settle(self, followed: Indices) -> None:
        """Domains are renumbered by an edit: stay with the one that has most of the same rows."""
        self._draft = None
        heirs = self.settled.domain_of[followed]
        shares = np.bincount(heirs[heirs != UNASSIGNED])
        self.domain = int(shares.argmax()) if len(shares) else _first_sizeable(self.settled)
        if self._awaited is not None and self._awaited < self.settled.count:
            self.domain = self._awaited
        self._awaited = None
        self.announce_domains()
        self.edited.emit()


def _first_sizeable(partition: Partition) -> int:
    """A stray helix at the start of a chain makes a poor first answer."""
    sizes = np.bincount(partition.domain_of[partition.domain_of != UNASSIGNED])
    return int(np.argmax(sizes >= _SIZEABLE)) if len(sizes) else UNASSIGNED
