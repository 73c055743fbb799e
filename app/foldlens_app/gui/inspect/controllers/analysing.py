"""Splitting and classifying every chain of the structure on show, in the background."""

import operator
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from foldlens.analysis.chain import ChainAnalysis, classify_split, first_answer, splitter_for
from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress
from foldlens.classify.answer import Answer
from foldlens.classify.models import BUILT_IN, load_classifier
from foldlens.domains import edits
from foldlens.domains.methods import DEFAULT_METHOD
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.session import Decision
from foldlens_app.gui.common.jobs import Job, Reporter, Soon
from foldlens_app.gui.inspect.model.documents import ChainWork, Document, Verdicts
from foldlens_app.gui.inspect.model.inspection import Inspection

_FIRST_PAUSE, _LONGEST_PAUSE = 0.3, 3.0  # seconds between deliveries
_MOST_EARLY = 3
_HEAD_START = 0.12  # seconds, at most, that the 3D view and the maps wait for those
_CANCELLED = "The search for domains was cancelled. Press Auto to run it."


@dataclass(frozen=True)
class _SplitOrder:
    name: str
    find: Callable[[], Decision]
    basis: Decision | None
    """The chain's edited decision when this was asked for. A newer one makes it stale."""
    k: int | None = None


class Analysing(QObject):
    orders_changed = Signal()
    """`is_splitting`, `k` or `method`."""
    chain_edited = Signal(object, object)
    """A Structure and a ChainAnalysis, once a step or its undoing has been classified."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._state = inspection
        self.opening, self.splitting = Job(self), Job(self)
        self.classifying, self.comparing = Job(self), Job(self)
        self._orders: dict[ChainWork, _SplitOrder] = {}
        """Each chain's newest, which outlasts a move to another chain. The first is running."""
        self._running: _SplitOrder | None = None
        self._waiting: list[Callable[[], object]] = []
        self._methods: dict[ChainWork, str] = {}
        self._first_wanted: object = None
        for job in (self.opening, self.classifying):
            job.received.connect(operator.call)
        self.opening.cancelled.connect(lambda: self._give_up_opening(_CANCELLED))
        self.opening.failed.connect(self._give_up_opening)
        self.splitting.failed.connect(self._skip)
        self.splitting.cancelled.connect(self._drop_orders)
        self.classifying.failed.connect(inspection.warn)
        self.comparing.failed.connect(inspection.warn)
        inspection.structure_changed.connect(self._start_structure)
        inspection.chain_changed.connect(self.comparing.cancel)
        inspection.domains_changed.connect(self._follow_domains)
        inspection.models_changed.connect(self._classify_anew)

    @property
    def has_order(self) -> bool:
        """Whether a split that the user asked for, of the shown chain, is on its way."""
        return self._state.work in self._orders

    @property
    def is_splitting(self) -> bool:
        """Whether the shown chain's domains are on their way."""
        work = self._state.work
        return work is not None and (work in self._orders or not (work.decision or work.failure))

    @property
    def k(self) -> int:
        """The number of domains, or the number on its way, so that quick clicks add up."""
        order = self._orders.get(self._state.work) if self._state.work else None
        return (order and order.k) or self._state.settled.count

    @property
    def method(self) -> str:
        """The parser that last split the shown chain."""
        work = self._state.work
        return self._methods.get(work, DEFAULT_METHOD) if work else DEFAULT_METHOD

    def split(self, k: int | None, method: str | None = None) -> None:
        """Ask a parser for k domains, or for as many as it finds."""
        if self._state.work is not None:
            self._split(self._state.work, k, method or self.method)

    def halve(self) -> None:
        """Let the parser cut the chosen domain in two, and leave the others as they are."""
        work, domain, method = self._state.work, self._state.domain, self.method
        if work is None:
            return
        partition = work.partition

        def find() -> Decision:
            try:
                halves = splitter_for(work.chain.take(partition.rows(domain)), method).split(2)
            except FoldlensError as error:
                raise FoldlensError(
                    f"{partition.name(domain)} cannot be split in two by its structure. Select a "
                    "residue and cut there instead."
                ) from error
            return Decision.by_hand(edits.subdivide(partition, domain, halves.partition))

        self._order(work, _SplitOrder("Split Domain", find, work.edits.decision))

    def undo(self) -> None:
        """A split that is still on its way is the latest step, and the edit before it stays."""
        if self._state.work in self._orders:
            del self._orders[self._state.work]
            self._next()
        else:
            self._state.step(back=True)

    def after_splits(self, then: Callable[[], object]) -> None:
        """Call this once every split that the user has asked for is in the model."""
        self._waiting.append(then)
        self._next()

    def find_alternatives(self) -> None:
        work, method = self._state.work, self.method
        if work is None or method in work.alternatives or self.comparing.busy:
            return

        def find(report: Reporter) -> list[Split]:
            with work.splitter(method) as splitter:
                return splitter.alternatives()

        self.comparing.start(find, lambda found: self._state.take_alternatives(work, method, found))

    def choose_alternative(self, split: Split) -> None:
        if work := self._state.work:
            decision = Decision(split, self.method, split.partition.count or None)
            self._take("Choose Alternative", decision, work)

    def _split(self, work: ChainWork, k: int | None, method: str) -> None:
        def find() -> Decision:
            with work.splitter(method) as splitter:
                return Decision(splitter.split(k), method, k)

        name = "Automatic Split" if k is None else f"Split into {k}"
        self._order(work, _SplitOrder(name, find, work.edits.decision, k))

    def _order(self, work: ChainWork, order: _SplitOrder) -> None:
        self._orders[work] = order
        self._next()

    def _next(self) -> None:
        self._orders = {
            work: order
            for work, order in self._orders.items()
            if order.basis is work.edits.decision and self._state.document_of(work)
        }
        self.orders_changed.emit()
        if not self._orders:
            waiting, self._waiting, self._running = self._waiting, [], None
            self.splitting.cancel()
            for then in waiting:
                then()
            return
        work, order = next(iter(self._orders.items()))

        def take(decision: Decision) -> None:
            del self._orders[work]
            self._take(order.name, decision, work)
            self._next()

        if order is not self._running:
            self._running = order
            self.splitting.start(lambda report: order.find(), take)

    def _take(self, name: str, decision: Decision, work: ChainWork) -> None:
        if decision.is_parsed:
            decision = decision.renamed(
                edits.inherit_titles(decision.split.partition, work.partition)
            )
        if work.decision is None and work.failure and decision.k is None:
            self._state.take_first({work: decision})
        elif work.outdated or not work.decision or _summary(work.decision) != _summary(decision):
            self._state.decide(name, decision, work)

    def _skip(self, sentence: str) -> None:
        del self._orders[next(iter(self._orders))]
        self._state.warn(sentence)
        self._next()

    def _drop_orders(self) -> None:
        self._orders, self._waiting, self._running = {}, [], None
        self.orders_changed.emit()

    def _start_structure(self) -> None:
        document = self._state.document
        self._methods = {w: m for w, m in self._methods.items() if self._state.document_of(w)}
        for work in document.works.values() if document else ():
            if work.outdated and work.decision:
                self._split(work, work.decision.k, work.decision.method)
        works = [work for work in self._works() if work.awaits_first]
        if document and works:
            found = ((work, _first(document, work)) for work in works)
            self.opening.start(
                lambda report: _send(found, len(works), report, self._state.take_first)
            )
        else:
            self.opening.cancel()

    def _give_up_opening(self, sentence: str) -> None:
        if failures := {work: sentence for work in self._works() if work.awaits_first}:
            self._state.take_first(failures)

    def _follow_domains(self) -> None:
        work = self._state.work
        if work and work.decision and work.decision.is_parsed:
            self._methods[work] = work.decision.method
        if not self.opening.busy and any(each.awaits_first for each in self._works()):
            self._start_structure()  # undo has gone back to before a session's domains
        if not self.classifying.busy or (work and self._unclassified([work])):
            self._classify()
        self._next()

    def _works(self) -> list[ChainWork]:
        """The shown chain first."""
        works = self._state.document.works.values() if self._state.document else ()
        return sorted(works, key=lambda work: work is not self._state.work)

    def _unclassified(self, works: list[ChainWork]) -> list[tuple[ChainWork, str, Decision]]:
        return [
            (work, model, work.decision)
            for work in works
            for model in self._state.models
            if work.decision is not None
            if model not in work.verdicts or work.verdicts[model].decision is not work.decision
        ]

    def _classify_anew(self) -> None:
        self._first_wanted = None
        self._classify()

    def _classify(self) -> None:
        """Core remembers each domain's answers, so an edit costs only those that it touched."""
        works, document = self._works(), self._state.document
        wanted = self._unclassified(works[:1]) or self._unclassified(works[1:])
        if document is None or not wanted:
            self.classifying.cancel()
            return

        if self.classifying.busy and wanted[0] == self._first_wanted:
            return  # other chains' news must not start the shown chain's work over and over
        self._first_wanted = wanted[0]
        shown, edited = works[0], self._edited_domains(works[0])
        Soon.hold(_HEAD_START if edited else 0)

        def take_early(answers: dict[bytes, Answer]) -> None:
            Soon.hold(0)
            self._state.take_early(shown, answers)

        def classify(report: Reporter) -> None:
            if edited:
                chain = document.splits.twin_of(shown.chain) or shown.chain
                early = {rows.tobytes(): first_answer(chain, rows) for rows in edited}
                report.send(partial(take_early, early))
            progress = report if len(wanted) == 1 else lambda done, total: report.check()
            found = (
                (
                    (work, model),
                    Verdicts(decision, _classified(document, work, model, decision, progress)),
                )
                for work, model, decision in wanted
            )
            _send(found, len(wanted), report, self._take_verdicts)

        self.classifying.start(classify, lambda _: self._classify())

    def _edited_domains(self, work: ChainWork) -> list[Indices]:
        """Those few that an edit has changed. Their probabilities need not wait for the rest."""
        if BUILT_IN not in work.verdicts:
            return []
        domains = map(work.partition.rows, range(work.partition.count))
        new = [rows for rows in domains if work.verdict(BUILT_IN, rows) is None]
        return new if len(new) <= _MOST_EARLY and not work.chain.problem else []

    def _take_verdicts(self, found: dict[tuple[ChainWork, str], Verdicts]) -> None:
        self._state.take_verdicts(found)
        for (work, model), verdicts in found.items():
            document = self._state.document_of(work)
            stepped = document and document.history.has_changed(work.chain.key)
            if document and stepped and model == BUILT_IN and not isinstance(verdicts.found, str):
                self.chain_edited.emit(document.structure, verdicts.found)


def _send[K, V](
    results: Iterable[tuple[K, V]], total: int, report: Reporter, take: Callable[[dict[K, V]], None]
) -> None:
    """The first at once, and the rest in ever larger batches: each delivery redraws every view."""
    batch, due, pause = {}, 0.0, _FIRST_PAUSE
    for done, (key, value) in enumerate(results, 1):
        batch[key] = value
        report.check()
        if time.monotonic() > due or done == total:
            report(done, total)
            report.send(partial(take, batch))
            batch, due, pause = {}, time.monotonic() + pause, min(2 * pause, _LONGEST_PAUSE)


def _classified(
    document: Document, work: ChainWork, model: str, decision: Decision, progress: Progress
) -> ChainAnalysis | str:
    try:
        classifiers, twin = [load_classifier(model)], document.splits.twin_of(work.chain)
        return classify_split(
            work.chain, decision.split, decision.method, classifiers, progress, twin
        )
    except FoldlensError as error:
        return str(error)


def _first(document: Document, work: ChainWork) -> Decision | str:
    try:
        split, method = document.splits.of(work.chain)
    except FoldlensError as error:
        return str(error)
    return Decision(split, method, (work.chain.stored and split.partition.count) or None)


def _summary(decision: Decision) -> tuple[object, ...]:
    return decision.split.partition, decision.method, decision.k
