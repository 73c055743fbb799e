"""One domain's hits in a library, built-in or a user's, named and superposed."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from foldlens.base.array_file import release
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.search.encoder import shipped_encoder
from foldlens.search.entries import Entries
from foldlens.search.library import DomainRecord
from foldlens.search.ranking import best_entries
from foldlens.search.superposition import Superposition, superpose
from foldlens.structure.chain import Chain

DEFAULT_TOP = 10


class Targets(Protocol):
    @property
    def entries(self) -> Entries: ...

    def record(self, entry: int) -> DomainRecord: ...

    def domain(self, entry: int) -> Chain | None:
        """Its C-alphas, if they are at hand."""


@dataclass(frozen=True, eq=False)
class SearchHit:
    target: DomainRecord
    entry: int
    """Its place in the library."""
    score: float
    """From 0 to 1."""
    chance: float
    """How often a domain of another fold scores as high."""
    evalue: float
    """How many such domains to expect in a library of this size."""
    coverage: float
    identity: float
    """This and the coverage are those of the superposition, if there is one."""
    superposition: Superposition | None


def find_hits(
    domain: Chain,
    targets: Targets,
    top: int = DEFAULT_TOP,
    *,
    max_evalue: float = np.inf,
    superposed: bool = True,
    progress: Progress = no_progress,
) -> list[SearchHit]:
    """The best hits, best first. Superposing changes neither their scores nor their order."""
    if top < 1:
        raise FoldlensError("The number of hits must be 1 or more.")
    query = shipped_encoder().encode(domain.ca, domain.sequence)
    found, hits = best_entries(targets.entries, query, top, max_evalue, progress), []
    for done, each in enumerate(found):
        progress(done, len(found))
        target = targets.domain(each.entry) if superposed else None
        laid = target and superpose(domain.ca, target.ca, domain.sequence, target.sequence)
        shares = (laid.coverage, laid.identity) if laid else (each.coverage, each.identity)
        scores = each.score, each.chance, each.evalue
        hits.append(
            SearchHit(targets.record(each.entry), each.entry, *scores, *shares, laid or None)
        )
    release(targets.entries.embeddings)
    return hits
