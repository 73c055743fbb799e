"""Listing a domain's hits, aligning the chosen one, and superposing it."""

from dataclasses import replace

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from foldlens.analysis.hit_coordinates import NotAtHand
from foldlens.classify.models import BUILT_IN
from foldlens.errors import FoldlensError
from foldlens.search.superposition import superpose, warm_up
from foldlens.structure.chain import Chain
from foldlens_app.gui.common.jobs import Job, Reporter, preload
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.inspect.model.hits import Hit, HitSource, Search, as_hit, builtin_source
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.matches import Evidence, Matches

_FIRST, _MORE, _MOST = 10, 25, 300


class HitFinding(QObject):
    """The hits are those of the answer on show, unless `use` names another source."""

    def __init__(self, state: Inspection, matches: Matches, host: QWidget) -> None:
        super().__init__(state)
        self._state, self._matches, self._host = state, matches, host
        self._library: HitSource | None = None
        self._subject: object = None
        self._listed: object = None
        self.listing, self.aligning, self.downloading, self.warming = (Job(self) for _ in range(4))
        self._is_warm = False
        self._wanted = False
        """Whether the hit is to be superposed as soon as it can be."""
        self.aligning.received.connect(matches.show_evidence)
        for job in (self.listing, self.aligning, self.downloading):
            job.failed.connect(state.warn)
        for signal in (state.domain_chosen, state.verdicts_changed):
            signal.connect(self._follow)
        matches.changed.connect(self._drop_if_closed)

    def use(self, library: HitSource | None) -> None:
        self._library = library
        self._follow()

    def more(self) -> None:
        if self._matches.source is not None:
            self._find(self._matches.source, len(self._matches.hits) + _MORE)

    def choose(self, hit: Hit, *, superposed: bool = False) -> None:
        """Once one hit is superposed, so is the next, if that needs no download."""
        state, before = self._state, self._matches.evidence
        if hit.locate is None:
            return
        superposed |= hit.align is None or (before is not None and before.superposed)
        evidence = Evidence(hit, self._domain(), state.sites_of(state.domain_rows))
        folder = settings.structure_folder

        def work(report: Reporter) -> Evidence:
            aligned = evidence
            if hit.align is not None:
                pairs, sequence = hit.align(evidence.domain)
                aligned = replace(evidence, pairs=pairs, sequence=sequence)
                if not superposed:  # a large entry takes a while to read
                    report.send(aligned)
            return _located(aligned, Search(aligned.sequence, folder, False, report))

        self.downloading.cancel()
        self._wanted = superposed
        self.aligning.start(work, self._take)

    def superpose(self) -> None:
        """Lay the chosen hit on the domain, downloading it if need be; or take it off again."""
        evidence, folder = self._matches.evidence, settings.structure_folder
        if evidence is None:
            return
        self._wanted = not evidence.superposed
        if evidence.fit is not None:
            self._take(evidence)
        elif evidence.problem:
            self.downloading.start(
                lambda report: _located(evidence, Search(evidence.sequence, folder, True, report)),
                self._take,
            )

    def choose_folder(self) -> None:
        title = "A folder of structures, such as a copy of the PDB"
        start = settings.structure_folder or settings.last_folder
        if folder := QFileDialog.getExistingDirectory(self._host, title, start):
            settings.structure_folder = folder
            self._state.tell(f"Hits’ coordinates will be looked for in {folder}.")
            if self._matches.evidence is not None:
                self.choose(self._matches.evidence.hit, superposed=True)

    def _take(self, evidence: Evidence) -> None:
        superposed = self._wanted and evidence.fit is not None
        self._matches.show_evidence(replace(evidence, superposed=superposed))

    def _domain(self) -> Chain:
        assert self._state.work is not None
        return self._state.work.chain.take(self._state.domain_rows)

    def _follow(self) -> None:
        state, rows = self._state, self._state.domain_rows
        subject = (state.work, rows.tobytes(), self._library or state.source)
        if subject != self._subject:
            self._subject = subject
            self.aligning.cancel()
            if self._matches.evidence is not None:
                self._matches.clear()
        answer = None if self._library else state.answer(rows)
        neighbours = answer.neighbours if answer else ()
        if (subject, neighbours) == self._listed:
            return
        self._listed = subject, neighbours
        self.listing.cancel()
        is_builtin = answer is not None and neighbours and state.source[0] == BUILT_IN
        source = builtin_source(state.source[1]) if is_builtin else None
        hits = [as_hit(each, state.source[1] if is_builtin else "") for each in neighbours]
        self._matches.list_hits(hits, source, has_more=source is not None)
        if self._library is not None and len(rows):
            self._find(self._library, _FIRST)
        if hits and not self._is_warm:  # now that the first answer is on the screen
            self._is_warm = True
            self.warming.start(_warm_up)

    def _find(self, source: HitSource, most: int) -> None:
        domain = self._domain()
        self.listing.start(
            lambda report: source.find(domain, most),
            lambda hits: self._matches.list_hits(hits, source, most <= len(hits) < _MOST),
        )

    def _drop_if_closed(self) -> None:
        if self._matches.evidence is None:
            self.aligning.cancel()
            self.downloading.cancel()


def _warm_up(report: Reporter) -> None:
    preload("foldlens.search.trace_alignment")
    warm_up()


def _located(evidence: Evidence, search: Search) -> Evidence:
    assert evidence.hit.locate is not None
    try:
        found = evidence.hit.locate(search)
    except FoldlensError as error:
        if evidence.pairs is None:
            raise
        hint = "" if isinstance(error, NotAtHand) else " The alignment does not need it."
        return replace(evidence, problem=f"{error}{hint}")
    ours, theirs = evidence.domain, found.domain
    seed = evidence.pairs if len(theirs) == len(evidence.sequence) else None
    fit = superpose(ours.ca, theirs.ca, ours.sequence, theirs.sequence, seed)
    return replace(evidence, found=found, fit=fit, problem="")
