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
from foldlens.session import Compared, Decision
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
    def of(cls, document: Document, key: str | None) -> _Side:
        works = document.works.values() if key is None else [document.works[key]]
        return cls(document.structure, tuple(works))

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
        """Both sides' decisions, as of the last run."""
        self.job = Job(self)
        self.job.failed.connect(state.warn)
        self.job.failed.connect(self._give_up)
        self.job.cancelled.connect(self._give_up)
        state.structure_changed.connect(self._leave)
        state.domains_changed.connect(self._follow_edits)
        state.documents_changed.connect(self._follow_edits)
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
        if (shown := self._state.work) is not None:
            keys = (shown.chain.key, work.chain.key) if work else ()
            self._state.compare(Compared(document.structure, keys))
            self._sides = None
            self._follow_edits()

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
            self._show(comparison.on(pair))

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

    def _follow_edits(self) -> None:
        document, comparison = self._state.document, self._matches.comparison
        if document is None or (wanted := document.compared) is None:
            if self._sides is not None:  # the other file was closed
                self._leave()
            return
        other = next(each for each in self._state.documents if each.structure is wanted.target)
        ours, theirs = wanted.keys or (None, None)
        first, second = sides = _Side.of(document, ours), _Side.of(other, theirs)
        before, after = first.decisions(), second.decisions()
        if (sides, before + after) == (self._sides, self._compared):
            if comparison is not None and not self.job.busy:  # the colours may have changed
                self._show(comparison)
            return
        self._sides, self._compared = sides, before + after

        def work(report: Reporter) -> Comparison:
            queries, targets = first.analyses(before, report), second.analyses(after, report)
            found = compare_structures(first.structure, queries, second.structure, targets, report)
            return found.on(_held_still(found, wanted, document))

        self.job.start(work, self._show)

    def _show(self, comparison: Comparison) -> None:
        document, domain = self._state.document, comparison.reference.query
        assert document and document.compared and self._sides
        on = document.works[domain.chain.key].sites.start + int(domain.rows[len(domain.rows) // 2])
        whole = comparison.reference is comparison.whole and bool(comparison.pairs)
        self._state.compare(replace(document.compared, on=on, whole=whole))
        self._matches.show_comparison(comparison, self._sides[1].name)

    def _leave(self) -> None:
        """The file keeps its comparison, which comes back with it."""
        self._sides = None
        self.job.cancel()
        self._matches.clear()

    def _give_up(self) -> None:
        """What is on show may be out of date."""
        if self._sides is not None:
            self._sides = None
            self._state.compare(None)
            if self._matches.comparison is not None:
                self._matches.clear()

    def _drop_if_closed(self) -> None:
        if self._matches.comparison is None and self._sides is not None:
            self._give_up()
            self.job.cancel()


def _held_still(found: Comparison, wanted: Compared, document: Document) -> DomainPair:
    """After an edit, that is the pair that has the middle of the one before."""
    if wanted.whole:
        return found.whole
    for pair in found.pairs:
        if wanted.on in document.works[pair.query.chain.key].sites.start + pair.query.rows:
            return pair
    return found.reference
