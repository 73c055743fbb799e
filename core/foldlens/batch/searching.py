"""Searching as the job of a batch, and the tables of `search` and `cluster`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.targets import open_targets
from foldlens.batch.domain_inputs import encodable_domains
from foldlens.batch.work import Remarked
from foldlens.inputs.items import Item
from foldlens.search.clustering import Clusters
from foldlens.search.hits import DEFAULT_TOP, SearchHit, find_hits
from foldlens.search.library import DomainRecord, Library
from foldlens.structure.reading import Structure

_QUERY_COLUMNS = ("file", "chain", "domain", "chopping")
SEARCH_COLUMNS = (
    *_QUERY_COLUMNS,
    *("target", "target_chain", "target_chopping", "score", "coverage", "identity"),
    *("tm_score", "rmsd", "chance", "evalue", "target_domain", "target_label", "chain_key"),
)
CLUSTER_COLUMNS = (
    *_QUERY_COLUMNS,
    *("cluster", "representative", "representative_chain", "representative_chopping"),
    *("size", "label", "chain_key"),
)


@dataclass(frozen=True)
class SearchJob:
    """Gives rows under SEARCH_COLUMNS."""

    library: str | None
    """A full path, or None for the built-in library."""
    top: int = DEFAULT_TOP
    max_evalue: float = math.inf
    superposed: bool = True
    structures: str | None = None
    """A folder that holds the built-in library's structures."""
    stamp: object = None
    """Of the library's file, so that no result is resumed against another."""

    def __call__(
        self, item: Item, structure: Structure, analyses: Sequence[ChainAnalysis]
    ) -> Remarked:
        targets, problems = open_targets(self.library, self.structures), list[str]()
        rows = [
            _hit_row(query, hit)
            for query, domain in encodable_domains(item, analyses, problems)
            for hit in find_hits(
                domain, targets, self.top, max_evalue=self.max_evalue, superposed=self.superposed
            )
        ]
        return Remarked(rows, problems)


def cluster_rows(library: Library, clusters: Clusters) -> Iterator[list[object]]:
    """Under CLUSTER_COLUMNS: the largest cluster first, each led by its representative."""
    is_member = clusters.representatives[clusters.numbers] != np.arange(len(library))
    sizes = clusters.sizes.tolist()
    for entry in np.lexsort((is_member, clusters.numbers)).tolist():
        own, number = library.record(entry), int(clusters.numbers[entry])
        if not is_member[entry]:
            leader = own.file, own.chain, own.chopping
        yield [*own[:4], number + 1, *leader, sizes[number], own.label, own.chain_key]


def _hit_row(query: DomainRecord, hit: SearchHit) -> list[object]:
    target, laid = hit.target, hit.superposition
    return [
        *query[:4],
        *(target.file, target.chain, target.chopping),
        *(f"{hit.score:.4f}", f"{hit.coverage:.3f}", f"{hit.identity:.3f}"),
        *((f"{laid.tm_score:.3f}", f"{laid.rmsd:.2f}") if laid else ("", "")),
        *(f"{hit.chance:.1e}", f"{hit.evalue:.2g}", target.domain, target.label, query.chain_key),
    ]
