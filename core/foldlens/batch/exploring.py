"""Questions that take a while to answer about a batch: what is new, alike, or near what."""

from dataclasses import dataclass

import numpy as np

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

SIMILAR_CHANCE = 1e-3
"""Find similar lists what only this share of unrelated domains would match, and the best few."""
_FEW = 6


@dataclass(frozen=True, eq=False)
class ByEntry:
    """Values for some domains. They still hold after rows are added or edited."""

    entries: Indices
    values: dict[str, Floats]

    def columns(self, table: BatchTable) -> dict[str, Floats]:
        return {name: table.by_row(self.entries, each) for name, each in self.values.items()}


def new_clusters(table: BatchTable, progress: Progress) -> ByEntry:
    unmatched = table.where("status", lambda status: status == Status.NO_MATCH)
    is_new = unmatched & is_well_folded(table["residues"], table["packing"], table["plddt"])
    entries = np.sort(table.entries[is_new & ~(table["score"] >= KNOWN_SCORE)])
    clusters = cluster(Library.joined(table.shapes, entries), progress=progress)
    leaders = entries[clusters.representatives][clusters.numbers]
    return ByEntry(entries, {"cluster": clusters.numbers + 1.0, "leader": leaders.astype(float)})


def all_clusters(table: BatchTable, progress: Progress) -> ByEntry:
    clusters = cluster(table.library, progress=progress)
    return ByEntry(table.live_entries, {"family": clusters.numbers.astype(float)})


def places_on_map(table: BatchTable, progress: Progress, before: ByEntry | None = None) -> ByEntry:
    embeddings = (
        Library.joined(()).entries.embeddings,
        *(x.entries.embeddings for x in table.shapes),
    )
    every = np.concatenate(embeddings)
    known = np.full((len(every), 2), np.nan)
    if before is not None:
        known[before.entries] = np.column_stack([before.values["x"], before.values["y"]])
    x, y = map_positions(every[table.live_entries], progress, known[table.live_entries]).T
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
