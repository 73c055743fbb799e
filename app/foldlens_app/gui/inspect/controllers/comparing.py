"""Comparing the structure on show with another, and keeping that up to date with edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.comparison import Comparison, compare_structures
from foldlens.analysis.pairing import DomainPair
from foldlens.analysis.structure import analyse_structure
from foldlens.base.progress import Progress
from foldlens.domains.partition import Partition
from foldlens.session import Decision
from foldlens.structure.reading import Structure, read_structure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import action, ask_open_path, plain_caption
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.documents import ChainWork, Document
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.matches import Matches

_MOST_CHAINS = 40  # of one file, in the menu


@dataclass(frozen=True)
class _Side:
    structure: Structure
    works: tuple[ChainWork, ...]

    @classmethod
    def of(cls, document: Document, work: ChainWork | None = None) -> _Side:
        return cls(document.structure, (work,) if work else tuple(document.works.values()))

    @property
    def name(self) -> str:
        is_part = len(self.works) < len(self.structure.chains)
        return self.structure.stem + f" {self.works[0].chain.key}" * is_part

    def decisions(self) -> list[Decision | None]:
        return [work.decision for work in self.works]

    def analyses(
        self, decisions: Sequence[Decision | None], progress: Progress
    ) -> list[ChainAnalysis]:
        """A chain that has not been on show yet is split here, as opening would split it."""
        chains = [work.chain for work in self.works]
        pairs = zip(chains, decisions, strict=True)
        decided = {chain.key: (each.split, each.method) for chain, each in pairs if each}
        found = analyse_structure(self.structure, chains=chains, decided=decided, progress=progress)
        return found.chains


class Comparing(QObject):
    def __init__(self, state: Inspection, matches: Matches, host: QWidget) -> None:
        super().__init__(state)
        self._state, self._matches, self._host = state, matches, host
        self._sides: tuple[_Side, _Side] | None = None
        self._compared: list[Decision | None] = []
        self.job = Job(self)
        self.job.failed.connect(state.warn)
        self.job.failed.connect(self._give_up)
        self.job.cancelled.connect(self._give_up)
        state.structure_changed.connect(self._leave)
        state.domains_changed.connect(self._follow_edits)
        matches.changed.connect(self._drop_if_closed)

    def list_targets(self, menu: QMenu) -> None:
        """Each other file as a whole; then any one chain, to set against the chain on show."""
        state, shown = self._state, self._state.work
        if state.document is None or shown is None:
            return
        for document in state.documents:
            if document is not state.document:
                action(menu, plain_caption(document.name), partial(self.compare, document))
        action(menu, "A File…", self.browse)
        for document in state.documents:
            works = [each for each in document.works.values() if each is not shown]
            if works and len(document.works) + len(state.document.works) > 2:
                menu.addSeparator()
                heading = (
                    f"{wording.chain_name(shown.chain)} alone, with a chain of {document.name}"
                )
                action(menu, plain_caption(heading), lambda: None).setEnabled(False)
                for work in works[:_MOST_CHAINS]:
                    title = plain_caption(wording.chain_title(work.chain))
                    action(menu, title, partial(self.compare, document, work))

    def compare(self, document: Document, work: ChainWork | None = None) -> None:
        """With a whole file, or the chain on show with one chain."""
        state = self._state
        if state.document is not None:
            self._sides = _Side.of(state.document, work and state.work), _Side.of(document, work)
            self._run(None)

    def browse(self) -> None:
        """The file opens beside the others, so that its domains can be corrected too."""
        if (path := ask_open_path(self._host, "Compare with", "All files (*)")) is None:
            return

        def take(read: Document) -> None:
            document = next((each for each in self._state.documents if each.covers(read)), read)
            if document is read:
                self._state.add(document)
            self.compare(document)

        self.job.start(lambda report: Document(read_structure(path, progress=report)), take)

    def superpose_on(self, pair: DomainPair) -> None:
        if (comparison := self._matches.comparison) is not None:
            self._matches.show_comparison(comparison.on(pair), self._matches.target_name)

    def borrowed_splits(self) -> dict[ChainWork, Partition]:
        """The chains on show that the comparison gives the other structure's domains."""
        if self._sides is None or (comparison := self._matches.comparison) is None:
            return {}
        used = ((work, comparison.queries.get(work.chain)) for work in self._sides[0].works)
        return {
            work: each for work, each in used if each and work.decision and each != work.partition
        }

    def adopt_splits(self) -> None:
        changes = {
            work: replace(work.edits, decision=Decision.by_hand(partition))
            for work, partition in self.borrowed_splits().items()
        }
        self._state.apply("Copy Domains", changes)

    def _run(self, before: Comparison | None) -> None:
        assert self._sides is not None
        first, second = self._sides
        ours, theirs = first.decisions(), second.decisions()
        self._compared = ours

        def work(report: Reporter) -> Comparison:
            queries, targets = first.analyses(ours, report), second.analyses(theirs, report)
            found = compare_structures(first.structure, queries, second.structure, targets, report)
            return found.on(_heir(before, found)) if before else found

        self.job.start(work, lambda found: self._matches.show_comparison(found, second.name))

    def _follow_edits(self) -> None:
        document = self._state.document
        if not (self._sides and document and document.structure is self._sides[0].structure):
            return
        comparison, now = self._matches.comparison, self._sides[0].decisions()
        if any(a is not b for a, b in zip(now, self._compared, strict=True)):
            self._run(comparison)
        elif comparison is not None and not self.job.busy:  # the colours may have changed
            self._matches.show_comparison(comparison, self._matches.target_name)

    def _leave(self) -> None:
        self._sides = None
        self.job.cancel()
        self._matches.clear()

    def _give_up(self) -> None:
        """What is on show may be out of date."""
        self._sides = None
        if self._matches.comparison is not None:
            self._matches.clear()

    def _drop_if_closed(self) -> None:
        if self._matches.comparison is None and self._sides is not None:
            self._sides = None
            self.job.cancel()


def _heir(before: Comparison, after: Comparison) -> DomainPair:
    """After an edit, the pair that has the middle of the domain that was superposed."""
    if before.reference is before.whole:
        return after.whole if before.pairs else after.reference
    domain = before.reference.query
    middle = domain.rows[len(domain.rows) // 2]
    heirs = (x for x in after.pairs if x.query.chain is domain.chain and middle in x.query.rows)
    return next(heirs, after.reference)
