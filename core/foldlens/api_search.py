"""The Python API for libraries: building, searching and clustering them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from foldlens.analysis.chain import WHOLE
from foldlens.analysis.targets import open_targets
from foldlens.api import Analysis, analyse
from foldlens.base.progress import Progress, no_progress
from foldlens.base.threads import one_blas_thread
from foldlens.batch.domain_inputs import encodable_domains, gather_inputs
from foldlens.batch.engine import Workers, run_batch
from foldlens.batch.indexing import IndexReport, Runner, index_items, library_of
from foldlens.batch.journal import journal_beside
from foldlens.batch.work import ItemResult, Settings
from foldlens.inputs.items import Item
from foldlens.search.clustering import DEFAULT_THRESHOLD, check_threshold, cluster
from foldlens.search.hits import DEFAULT_TOP, SearchHit, find_hits
from foldlens.search.library import DomainRecord

type Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True, eq=False)
class SearchResult:
    query: DomainRecord
    hits: list[SearchHit]
    """Best first."""


@dataclass(frozen=True)
class DomainCluster:
    representative: DomainRecord
    members: list[DomainRecord]
    """The representative is one of them."""


@one_blas_thread
def build_library(
    paths: Paths,
    library: str | Path,
    *,
    whole: bool = False,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> IndexReport:
    """Write a library of the domains in files, folders, archives and tables, or extend one."""
    path, settings = Path(library), Settings(method=WHOLE if whole else None)
    inputs = gather_inputs(_texts(paths))
    with journal_beside(path) as journal:
        run = _runner(jobs, journal, progress)
        return index_items(path, *inputs, settings, run, overwrite, progress)


@one_blas_thread
def find_similar(
    source: object,
    library: str | Path | None = None,
    *,
    top: int = DEFAULT_TOP,
    max_evalue: float = float("inf"),
    whole: bool = False,
    superpose: bool = True,
    structures: str | Path | None = None,
    progress: Progress = no_progress,
) -> list[SearchResult]:
    """Search a library, by default the built-in one, with each domain of a structure.

    `source` is what `analyse` takes, or what it gave.
    """
    targets, problems = open_targets(library, structures), list[str]()
    if whole or not isinstance(source, Analysis):
        structure = source.structure if isinstance(source, Analysis) else source
        source = analyse(structure, method=WHOLE if whole else None, model=None, progress=progress)
    item, analyses = Item(source.structure.path), list(source.chains.values())
    results = [
        SearchResult(
            query,
            find_hits(
                domain, targets, top, max_evalue=max_evalue, superposed=superpose, progress=progress
            ),
        )
        for query, domain in encodable_domains(item, analyses, problems)
    ]
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return results


@one_blas_thread
def cluster_domains(
    paths: Paths,
    *,
    whole: bool = False,
    threshold: float = DEFAULT_THRESHOLD,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> list[DomainCluster]:
    """Cluster the domains of structures and libraries. The largest cluster comes first."""
    check_threshold(threshold)
    settings = Settings(method=WHOLE if whole else None)
    library = library_of(*gather_inputs(_texts(paths)), settings, _runner(jobs, None, progress))
    found, records = cluster(library, threshold, progress), list(library.records())
    clusters = [DomainCluster(records[entry], []) for entry in found.representatives.tolist()]
    for record, number in zip(records, found.numbers.tolist(), strict=True):
        clusters[number].members.append(record)
    return clusters


def _texts(paths: Paths) -> list[str]:
    return [fspath(each) for each in ([paths] if isinstance(paths, str | PathLike) else paths)]


def _runner(jobs: int | None, journal: Path | None, progress: Progress) -> Runner:
    def run(items: list[Item], settings: Settings) -> Iterator[tuple[Item, ItemResult]]:
        results = run_batch(items, settings, Workers(jobs), journal=journal, progress=progress)
        with closing(results):
            for item, result in results:
                for problem in result.problems:
                    warnings.warn(problem, stacklevel=2)
                yield item, result

    return run
