"""The domains that `index`, `search` and `cluster` are given: in files, tables or libraries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from foldlens.analysis.chain import MANUAL, ChainAnalysis
from foldlens.base.progress import Progress, no_progress
from foldlens.domains.chopping import format_domain, parse_chopping
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item
from foldlens.inputs.listing import Given, find_items
from foldlens.inputs.lists import is_list, read_list
from foldlens.search.library import FORMAT, LENGTH_LIMITS, SUFFIX, DomainRecord, can_encode
from foldlens.structure.chain import Chain, StoredDomains

_NO_DOMAINS = StoredDomains("", (), MANUAL, None)


@dataclass(frozen=True, slots=True)
class TabledItem(Item):
    """A chain about which a table says more."""

    rows: tuple[tuple[str, str], ...] = ()
    """Each row's chopping and label. With no chopping, it speaks of the domains that are found."""


def is_library(path: str) -> bool:
    return path.lower().endswith(SUFFIX) or FORMAT.holds(path)


def gather_inputs(
    paths: Sequence[str], lists: Sequence[str] = (), progress: Progress = no_progress
) -> tuple[list[Item], list[Path]]:
    """The items to analyse, and the libraries among the paths."""
    libraries = [path for path in paths if is_library(path)]
    tables = [path for path in paths if path not in libraries and is_list(path)]
    apart = {*libraries, *tables}
    plain = [Given(path) for path in paths if path not in apart]
    tabled: dict[Given, list[tuple[str, str]]] = {}
    for given in (each for table in (*tables, *lists) for each in read_list(table)):
        if given.chopping or given.label:
            bare = replace(given, chopping="", label="")
            tabled.setdefault(bare, []).append((given.chopping, given.label))
        else:
            plain.append(given)
    items = find_items(plain, progress)
    for given, rows in tabled.items():
        items += (_with_rows(item, rows) for item in find_items([given], progress))
    return items, [Path(path) for path in libraries]


def domains_of(
    item: Item, analyses: Sequence[ChainAnalysis]
) -> Iterator[tuple[DomainRecord, Chain]]:
    """An item's domains: those of its table's rows, or else those that were found."""
    rows = item.rows if isinstance(item, TabledItem) else (("", ""),)
    for analysis in (each for each in analyses if not each.chain.problem):
        chain, count, seen = analysis.chain, 0, set()
        for text, label in rows:
            try:
                partition = parse_chopping(text, chain) if text else analysis.split.partition
            except FoldlensError as error:
                raise FoldlensError(f"{item.file}: {error}") from error
            for domain in range(partition.count):
                chopping, kept = format_domain(partition, chain, domain), partition.rows(domain)
                if chopping not in seen:
                    seen.add(chopping)
                    count += 1
                    name = partition.titles[domain] or f"D{count}"
                    record = DomainRecord(item.file, chain.name, name, chopping, chain.key, label)
                    yield record, chain.take(kept)


def encodable_domains(
    item: Item, analyses: Sequence[ChainAnalysis], problems: list[str]
) -> Iterator[tuple[DomainRecord, Chain]]:
    """Each of the others adds a sentence to `problems`."""
    for record, domain in domains_of(item, analyses):
        if can_encode(len(domain)):
            yield record, domain
        else:
            problems.append(
                f"{item.file}: {record.domain} of {domain.description} is left out, since "
                f"{LENGTH_LIMITS} can be compared, not {len(domain):,}."
            )


def _with_rows(item: Item, rows: list[tuple[str, str]]) -> TabledItem:
    if all(chopping for chopping, _ in rows):  # so the parser need not run
        item = replace(item, domains=((item.chain or "A", _NO_DOMAINS),))
    return TabledItem(
        **{each.name: getattr(item, each.name) for each in fields(item)}, rows=tuple(rows)
    )
