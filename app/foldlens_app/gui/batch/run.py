"""A batch in the window: its inputs, its table, and the jobs that change them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from foldlens.analysis.chain import ChainAnalysis
from foldlens.batch.saved import SavedBatch, place_of
from foldlens.batch.table import BatchTable, NewRows
from foldlens.batch.table_rows import domains_in, record_of, stored_from_text
from foldlens.batch.work import Settings
from foldlens.inputs.items import Item, full_path
from foldlens.inputs.listing import Given
from foldlens.structure.chain import StoredDomains
from foldlens_app.gui.batch import work
from foldlens_app.gui.common.jobs import Job, Reporter

_ChainOfItem = tuple[int, str]


class BatchRun(QObject):
    began = Signal()
    """The table was emptied, or another batch was opened."""
    changed = Signal()
    advanced = Signal(int)
    """So many inputs are finished, though the rows of some may still be held back."""
    noted = Signal(str)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.items: list[Item] = []
        self.done, self.settings, self.table = 0, Settings(), BatchTable()
        self.unsearched: list[Given] = []
        self._saved, self._reopened = self.table, 0
        self._edits: dict[_ChainOfItem, StoredDomains] = {}
        self._opened: dict[str, int] = {}
        self.finding, self.analysing, self.editing = self.jobs = Job(self), Job(self), Job(self)
        self.analysing.received.connect(self._receive)
        self.editing.failed.connect(self._drop_edits)
        for job in (self.finding, self.analysing):
            job.failed.connect(self._fail)
        for job in self.jobs:
            job.busy_changed.connect(self.changed)

    @property
    def is_unsaved(self) -> bool:
        return self.table is not self._saved and len(self.table) > 0

    @property
    def has_unsaved_edits(self) -> bool:
        return self.is_unsaved and any(item.domains for item in self.items)

    def snapshot(self) -> SavedBatch:
        return SavedBatch(list(self.items), self.done, self.settings, self.table)

    def mark_saved(self, table: BatchTable) -> None:
        self._saved = table
        self.changed.emit()

    def restore(self, batch: SavedBatch) -> None:
        self.stop()
        self.items, self._opened, self._saved = list(batch.items), {}, batch.table
        self._begin(batch.settings, batch.table, batch.done)
        self._reopened = batch.done

    def clear(self) -> None:
        self.restore(SavedBatch([], 0, self.settings, BatchTable()))

    def start_over(self, settings: Settings) -> None:
        """Edited chains keep their domains."""
        self.analysing.cancel()
        self._begin(settings, BatchTable(), 0)
        if self.items:
            self.analyse()

    def add(self, given: Sequence[Given]) -> None:
        self.unsearched += given
        self.finding.start(partial(work.find_more, self.items, list(self.unsearched)), self._found)

    def analyse(self) -> None:
        self.analysing.start(partial(work.analyse, self.items, self.done, self.settings))
        self.advanced.emit(self.done)

    def stop(self) -> None:
        self.unsearched = []
        self.finding.cancel()
        self.analysing.cancel()
        self.changed.emit()

    def item_to_open(self, number: int) -> Item:
        """Rows from a saved batch bring their domains, as today's parser might find others."""
        item = self.items[number]
        return (
            replace(item, domains=domains_in(self.table, number))
            if number < self._reopened
            else item
        )

    def note_opened(self, path: str, number: int) -> None:
        """A structure of this path is the item at this place."""
        self._opened[path] = number

    def take_edit(self, path: str, analysis: ChainAnalysis) -> None:
        """Bring a chain's rows in line with its domains in Inspect, if it has rows."""
        place, key, stored = full_path(path), analysis.chain.key, record_of(analysis)
        same_file = (at for at, item in enumerate(self.items) if place_of(item) == place)
        for number in [self._opened[path]] if path in self._opened else same_file:
            rows = self.table.rows_of_chain(number, key)
            if len(rows) and self.table.cell(rows[0], "chain_residues") == len(analysis.chain):
                shown = stored_from_text(self.table.cell(rows[0], "stored"))
                if _differ(stored, self._edits.get((number, key), shown)):
                    self._edits[number, key] = stored
                    self._apply_edits()

    def _begin(self, settings: Settings, table: BatchTable, done: int) -> None:
        self._edits, self._reopened = {}, 0
        self.editing.cancel()
        self.settings, self.table, self.done = settings, table, done
        self.began.emit()
        self.changed.emit()

    def _found(self, items: list[Item]) -> None:
        for number, known in enumerate(self.items):  # it may have been edited meanwhile
            if known.domains:
                items[number] = replace(items[number], domains=known.domains)
        self.items, self.unsearched = items, []
        self.analyse()

    def _receive(self, delivery: work.Delivery) -> None:
        self.done += delivery.items
        if delivery.items:
            self.table = self.table.with_rows(delivery.rows)
            self.changed.emit()
        self.advanced.emit(self.done + delivery.ahead)
        for note in delivery.notes:
            self.noted.emit(note)

    def _fail(self, sentence: str) -> None:
        self.unsearched = []
        self.changed.emit()
        self.failed.emit(sentence)

    def _apply_edits(self) -> None:
        """One at a time, since a newer request would supersede the one before it."""
        (number, key), stored = next(iter(self._edits.items()))
        item, settings = _with_domains(self.items[number], key, stored), self.settings

        def classify(report: Reporter) -> NewRows:
            return work.rows_after_edit(number, item, key, settings)

        def replace_rows(new: NewRows) -> None:
            rows = self.table.rows_of_chain(number, key)
            self.items = self.items.copy()  # a thread may be reading the old list
            self.items[number] = _with_domains(self.items[number], key, stored)
            self.table = self.table.with_rows(new, int(rows[0]), int(rows[-1]) + 1)
            del self._edits[number, key]
            if self._edits:
                self._apply_edits()
            self.changed.emit()

        self.editing.start(classify, replace_rows)

    def _drop_edits(self, sentence: str) -> None:
        del self._edits[next(iter(self._edits))]
        self.noted.emit(sentence)
        if self._edits:
            self._apply_edits()


def _with_domains(item: Item, key: str, stored: StoredDomains) -> Item:
    return replace(item, domains=tuple((dict(item.domains) | {key: stored}).items()))


def _differ(one: StoredDomains, other: StoredDomains) -> bool:
    return replace(one, method=other.method, confidence=other.confidence) != other
