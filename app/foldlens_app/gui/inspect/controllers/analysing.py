"""Splitting and classifying the shown chain, in the background."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from foldlens.analysis.chain import classify_rows, stored_split
from foldlens.classify.answer import Classifier
from foldlens.classify.models import load_classifier
from foldlens.domains import edits
from foldlens.domains.methods import DEFAULT_METHOD, make_splitter
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.session import Decision
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.inspect.model.documents import ChainWork, Verdict
from foldlens_app.gui.inspect.model.inspection import Inspection


class Classifiers:
    """Each model, loaded once, for use from any thread."""

    def __init__(self) -> None:
        self._loaded: dict[str, Classifier] = {}
        self._lock = threading.Lock()

    def get(self, model: str) -> Classifier:
        with self._lock:
            if model not in self._loaded:
                self._loaded[model] = load_classifier(model)
            return self._loaded[model]

    def forget(self, model: str) -> None:
        self._loaded.pop(model, None)


class Analyst(QObject):
    alternatives_changed = Signal()

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._inspection = inspection
        self.classifiers = Classifiers()
        self.method = DEFAULT_METHOD
        self.alternatives: list[Split] | None = None
        """None until they have been asked for and found."""
        self.splitting, self.classifying, self.comparing = Job(self), Job(self), Job(self)
        self.splitting.failed.connect(self._give_up)
        self.splitting.cancelled.connect(self._note_cancelled)
        self.classifying.received.connect(self._keep_verdict)
        self.classifying.failed.connect(inspection.warned)
        self.comparing.failed.connect(inspection.warned)
        inspection.chain_changed.connect(self._start_chain)
        inspection.domains_changed.connect(self._follow_decision)
        inspection.models_changed.connect(self.classify)
        self._basis: Decision | None = None
        self._asked_k: int | None = None

    @property
    def k(self) -> int:
        """The number of domains, or the number on its way, so that quick clicks add up."""
        return (self.splitting.busy and self._asked_k) or self._inspection.settled.count

    def split(self, k: int | None, method: str | None = None) -> None:
        """Ask a parser for k domains, or for as many as it finds."""
        chosen = method or self.method

        def parse(work: ChainWork, report: Reporter) -> Decision:
            with work.splitter(chosen) as splitter:
                report.check()
                return Decision(splitter.split(k), chosen, k)

        self._run("Automatic Split" if k is None else f"Split into {k}", parse)
        self._asked_k = k

    def undo(self) -> None:
        """A split that is still on its way is the latest step, and the edit before it stays."""
        work = self._inspection.work
        if self.splitting.busy and work is not None and not work.outdated:
            self.splitting.cancel()
        else:
            self._inspection.step(back=True)

    def choose_alternative(self, split: Split) -> None:
        decision = Decision(split, self.method, split.partition.count or None)
        self._inspection.decide("Choose Alternative", self._with_titles(decision))

    def halve(self, domain: int) -> None:
        """Let the parser cut one domain in two, and leave the others as they are."""
        partition, method = self._inspection.settled, self.method

        def parse(work: ChainWork, report: Reporter) -> Decision:
            rows = partition.rows(domain)
            try:
                halves = make_splitter(work.chain.take(rows), method).split(2).partition
            except FoldlensError as error:
                raise FoldlensError(
                    f"{partition.name(domain)} cannot be split in two by its structure. Select a "
                    "residue and cut there instead."
                ) from error
            return Decision.by_hand(edits.subdivide(partition, domain, halves))

        self._run("Split Domain", parse)

    def find_alternatives(self) -> None:
        work, method = self._inspection.work, self.method
        if work is None or self.alternatives is not None or self.comparing.busy:
            return

        def find(report: Reporter) -> list[Split]:
            with work.splitter(method) as splitter:
                return splitter.alternatives()

        self.comparing.start(find, self._offer)

    def classify(self) -> None:
        """Classify whichever domains have not been seen before, the chosen one first."""
        state, work = self._inspection, self._inspection.work
        partition = state.settled
        order = sorted(range(partition.count), key=lambda domain: domain != state.domain)
        wanted = [
            (model, partition.rows(domain))
            for domain in order
            for model in state.models
            if state.verdict(model, partition.rows(domain)) is None
        ]
        if work is None or not wanted:
            self.classifying.cancel()
            return

        def classify(report: Reporter) -> None:
            for done, (model, rows) in enumerate(wanted):
                report(done, len(wanted))
                verdict: Verdict
                try:
                    verdict = classify_rows(work.chain, rows, [self.classifiers.get(model)])
                except FoldlensError as error:
                    verdict = str(error)
                report.send((work, (model, rows.tobytes()), verdict))

        self.classifying.start(classify)

    def _start_chain(self) -> None:
        work = self._inspection.work
        self._basis = self._inspection.decision
        self._drop_requests()
        self._offer(None)
        self.method = DEFAULT_METHOD
        if work is None:
            return
        if work.decision is None:
            self._run("Open", _first_decision, opening=True)
        elif work.outdated:
            self.split(work.decision.k, work.decision.method)

    def _follow_decision(self) -> None:
        decision = self._inspection.decision
        if decision is not self._basis:  # a split still under way would replace this newer step
            self._basis = decision
            self._drop_requests()
        if decision is not None and decision.is_parsed and decision.method != self.method:
            self.method = decision.method
            self._offer(None)
        self.classify()

    def _drop_requests(self) -> None:
        self.splitting.cancelled.disconnect(self._note_cancelled)
        self.splitting.cancel()
        self.splitting.cancelled.connect(self._note_cancelled)

    def _run(
        self, name: str, find: Callable[[ChainWork, Reporter], Decision], *, opening: bool = False
    ) -> None:
        work = self._inspection.work
        if work is None:
            return

        def take(decision: Decision) -> None:
            decision, before = self._with_titles(decision), work.decision
            if opening:
                work.saved = decision
            if work.outdated or before is None or _summary(before) != _summary(decision):
                work.outdated = False
                self._inspection.decide(name, decision)
            else:
                self._inspection.announce_domains()

        work.failure, self._asked_k = "", None
        self.splitting.start(lambda report: find(work, report), take)

    def _with_titles(self, decision: Decision) -> Decision:
        if not decision.is_parsed or self._inspection.decision is None:
            return decision
        named = edits.inherit_titles(decision.split.partition, self._inspection.settled)
        return decision.renamed(named)

    def _give_up(self, sentence: str) -> None:
        work = self._inspection.work
        if work is not None and work.decision is None:
            work.failure = sentence
        else:
            self._inspection.warned.emit(sentence)
        self._inspection.announce_domains()

    def _note_cancelled(self) -> None:
        work = self._inspection.work
        if work is not None and work.decision is None:
            work.failure = "The search for domains was cancelled. Press Auto to run it."
        self._inspection.announce_domains()  # the controls go back to what is shown

    def _offer(self, alternatives: list[Split] | None) -> None:
        self.comparing.cancel()
        self.alternatives = alternatives
        self.alternatives_changed.emit()

    def _keep_verdict(self, found: tuple[ChainWork, tuple[str, bytes], Verdict]) -> None:
        work, key, verdict = found
        work.verdicts[key] = verdict
        self._inspection.verdicts_changed.emit()


def _first_decision(work: ChainWork, report: Reporter) -> Decision:
    if stored := stored_split(work.chain):
        split, method = stored
        return Decision(split, method, split.partition.count or None)
    with work.splitter(DEFAULT_METHOD) as splitter:
        return Decision(splitter.split(), DEFAULT_METHOD)


def _summary(decision: Decision) -> tuple[object, ...]:
    return decision.split.partition, decision.method, decision.k
