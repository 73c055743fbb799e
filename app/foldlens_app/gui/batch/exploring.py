"""Questions that take a while to answer about a batch: what is new, alike, or near what."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from foldlens.analysis.novelty import KNOWN_SCORE, is_well_folded
from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress
from foldlens.batch.table import BatchTable
from foldlens.classify.answer import Status
from foldlens.search.clustering import cluster
from foldlens.search.layout import map_positions
from foldlens.search.library import Library
from foldlens.search.likeness import shipped_likeness
from foldlens.search.ranking import NEIGHBOURHOOD, rank
from foldlens_app.gui.batch.filters import where_text
from foldlens_app.gui.common.jobs import Job, Reporter

SIMILAR_CHANCE = 1e-3
"""Find similar lists what only this share of unrelated domains would match, and the best few."""
_FEW = 6
_REPORT_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class ByEntry:
    """Values for some domains. They still hold after rows are added or edited."""

    entries: Indices
    values: dict[str, Floats]

    def columns(self, table: BatchTable) -> dict[str, Floats]:
        return {name: table.by_row(self.entries, each) for name, each in self.values.items()}


def new_clusters(table: BatchTable, progress: Progress) -> ByEntry:
    unmatched = where_text(table, "status", lambda status: status == Status.NO_MATCH)
    is_new = unmatched & is_well_folded(table["residues"], table["packing"], table["plddt"])
    entries = np.sort(table.entries[is_new & ~(table["score"] >= KNOWN_SCORE)])
    clusters = cluster(Library.joined(table.shapes, entries), progress=progress)
    leaders = entries[clusters.representatives][clusters.numbers]
    return ByEntry(entries, {"cluster": clusters.numbers + 1.0, "leader": leaders.astype(float)})


def all_clusters(table: BatchTable, progress: Progress) -> ByEntry:
    clusters = cluster(table.library, progress=progress)
    return ByEntry(table.live_entries, {"family": clusters.numbers.astype(float)})


def places_on_map(table: BatchTable, progress: Progress) -> ByEntry:
    embeddings = (
        Library.joined(()).entries.embeddings,
        *(x.entries.embeddings for x in table.shapes),
    )
    x, y = map_positions(np.concatenate(embeddings)[table.live_entries], progress).T
    return ByEntry(table.live_entries, {"x": x, "y": y})


def similar_to(entry: int, table: BatchTable, progress: Progress) -> ByEntry:
    library, query = table.library, Library.joined(table.shapes, np.array([entry])).encoding(0)
    wanted = NEIGHBOURHOOD
    while True:
        progress(0, 0)
        ranking = rank(library.entries, query, wanted)
        scores = np.clip(ranking.scores, 0, 1)
        chances = shipped_likeness().chances(scores)
        count = max(_FEW, int(np.count_nonzero(chances <= SIMILAR_CHANCE)))
        if count < wanted / 2 or wanted >= len(library):
            break
        wanted *= 4
    values = {"likeness": scores[:count], "evalue": chances[:count] * len(library)}
    return ByEntry(table.live_entries[ranking.entries[:count]], values)


def _sparing(report: Reporter) -> Progress:
    """Each report repaints the window, which would leave the work little time."""
    due = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal due
        report.check()
        if time.monotonic() > due:
            due = time.monotonic() + _REPORT_SECONDS
            report(done, total)

    return progress


class Derived(QObject):
    """An answer about a table, worked out in the background and kept until the table changes."""

    changed = Signal()

    def __init__(
        self, parent: QObject, title: str, work: Callable[[BatchTable, Progress], ByEntry]
    ):
        super().__init__(parent)
        self.title, self.work, self.job = title, work, Job(self)
        self.value: ByEntry | None = None
        self._asked: BatchTable | None = None
        self._answered: BatchTable | None = None

    def want(self, table: BatchTable, growing: bool = False) -> None:
        """A growing table is asked about once, and again when it has come to rest."""
        if table is self._asked or (growing and self._asked is not None):
            return
        self._asked, work = table, self.work
        self.job.start(lambda report: work(table, _sparing(report)), self._take)

    def retry(self) -> None:
        """Let the next `want` start again, if the user stopped the last."""
        if not self.job.busy:
            self._asked = self._answered

    def forget(self) -> None:
        self.job.cancel()
        self.value = self._asked = self._answered = None

    def _take(self, value: ByEntry) -> None:
        self.value, self._answered = value, self._asked
        self.changed.emit()
