"""From the results of a batch to a library, or to more of one."""

import hashlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.files import stamp_if_there
from foldlens.base.output import writing
from foldlens.base.progress import Progress, no_progress
from foldlens.batch.domain_inputs import TabledItem, encodable_domains
from foldlens.batch.work import ItemResult, Remarked, Settings
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item, local_files
from foldlens.inputs.overwriting import WouldOverwrite, check_output
from foldlens.search.library import (
    FORMAT,
    DomainRecord,
    Library,
    in_order,
    open_library,
    save_library,
)
from foldlens.structure.reading import Structure

type Runner = Callable[[list[Item], Settings], Iterable[tuple[Item, ItemResult]]]
"""Runs the engine as its caller likes: with a progress bar, a journal, a cluster."""

_DOMAINS_IN_MEMORY = 20_000
_FROM_TABLE = "table:"  # sorts after any other recipe, and so wins


@dataclass(frozen=True)
class IndexReport:
    domains: int
    """In the library now."""
    added: int
    removed: int
    unchanged_inputs: int


@dataclass(frozen=True)
class EncodingJob:
    """Gives the arrays of a library of one item's domains."""

    recipe: str

    def __call__(
        self, item: Item, structure: Structure, analyses: Sequence[ChainAnalysis]
    ) -> Remarked:
        problems: list[str] = []
        origin = provenance(item, self.recipe)
        library = Library.of(
            (record._replace(**origin), domain)
            for record, domain in encodable_domains(item, analyses, problems)
        )
        return Remarked(dict(library.arrays), problems)


def provenance(item: Item, recipe: str = "") -> dict[str, Any]:
    """The fields of a record by which a library knows an item again."""
    source = item.identifier.upper()
    if item.members:
        source = f"{os.path.realpath(item.members[0].archive)}/{item.members[0].name}"
    elif item.path:
        source = os.path.realpath(item.path)
    rows = item.rows if isinstance(item, TabledItem) else ()
    return {
        "source": source,
        "stamp": _digest([stamp_if_there(path) for path in local_files(item)]),
        "recipe": (_FROM_TABLE if rows else "")
        + _digest((recipe, item.chain, item.k, item.reading, rows)),
    }


def index_items(
    path: Path,
    items: Sequence[Item],
    libraries: Sequence[Path],
    settings: Settings,
    run: Runner,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> IndexReport:
    """Write a library, or extend the one that is there. Until the end, that stays as it was."""
    check_library_output(path, items, overwrite)
    given = [open_library(each, progress) for each in libraries]
    job, held = EncodingJob(recipe_of(settings)), defaultdict(set)
    before = _existing(path, progress)
    for record in before.records():
        held[record.source].add((record.stamp, record.recipe))
    distinct, wanted = _distinct(items, job.recipe)
    changed = [item for item, source in distinct if not source or held[source] != wanted[source]]
    parts, analysed = _encode(changed, replace(settings, job=job), run, path.parent)

    parts = [_existing(path, progress), *given, *parts]  # another run may have added to it
    records = [record for part in parts for record in part.records()]
    old = len(parts[0])
    kept = _newest(records, old, analysed)
    if not kept and not FORMAT.holds(path):
        raise FoldlensError(f"No domain was found, so {path} is not written.")
    save_library(path, parts, np.array(kept, np.intp))
    added = sum(entry >= old for entry in kept)
    return IndexReport(len(kept), added, old + added - len(kept), len(distinct) - len(changed))


def library_of(
    items: Sequence[Item], libraries: Sequence[Path], settings: Settings, run: Runner
) -> Library:
    """All the domains of some items and libraries, each once, in a library's order."""
    parts, job = [open_library(each) for each in libraries], EncodingJob(recipe_of(settings))
    if len(parts) == 1 and not items:
        return parts[0]
    distinct = [item for item, _ in _distinct(items, job.recipe)[0]]
    old = sum(map(len, parts))
    new, analysed = _encode(distinct, replace(settings, job=job), run, None)
    records = [record for part in (*parts, *new) for record in part.records()]
    return Library.joined([*parts, *new], np.array(_newest(records, old, analysed), np.intp))


def save_as_library(path: Path, library: Library) -> int:
    """Write some domains as `index` would have, and give their number."""
    kept = _newest(list(library.records()), 0, {})
    save_library(path, [library], np.array(kept, np.intp))
    return len(kept)


def recipe_of(settings: Settings) -> str:
    """The options that decide what an item's domains are."""
    options = vars(replace(settings, models=(), job=None)).items()
    return ascii(sorted((name, value) for name, value in options if value))


def check_library_output(path: Path, items: Sequence[Item], overwrite: bool = False) -> None:
    if path.exists() and not path.is_file():
        raise FoldlensError(f"{path} is not a file: a library needs the name of one.")
    if path.exists() and path.stat().st_size and not FORMAT.holds(path):
        check_output(path, {file for item in items for file in local_files(item)}, overwrite)
        if not overwrite:
            raise WouldOverwrite(
                f"{path} is not a library, so it is not replaced: choose another name, or use "
                "--overwrite."
            )


def _existing(path: Path, progress: Progress) -> Library:
    return open_library(path, progress) if FORMAT.holds(path) else Library.joined([])


def _distinct(
    items: Sequence[Item], recipe: str
) -> tuple[list[tuple[Item, str]], dict[str, set[tuple[str, str]]]]:
    """Each item once, with its source; and by source, the stamps and recipes that they have."""
    chosen: dict[object, tuple[Item, str]] = {}
    wanted = defaultdict(set)
    for item in items:
        source, stamp, own_recipe = provenance(item, recipe).values()
        wanted[source].add((stamp, own_recipe))
        key = (source, own_recipe) if source else item
        if key not in chosen or item.file < chosen[key][0].file:
            chosen[key] = item, source
    return list(chosen.values()), wanted


def _encode(
    items: list[Item], settings: Settings, run: Runner, folder: Path | None
) -> tuple[list[Library], dict[str, tuple[str, set[str]]]]:
    """The domains, and for each source that could be read, its stamp and its chains' keys."""
    parts: list[Library] = []
    waiting: list[Library] = []
    analysed: dict[str, tuple[str, set[str]]] = {}
    count = 0
    for item, result in run(items, settings) if items else ():
        if result.data is not None:
            waiting.append(Library(result.data))
            source, stamp, _ = provenance(item).values()
            keys = analysed.setdefault(source, (stamp, set()))[1]
            keys.update(chain["chain_key"] for chain in result.chains)
            count += len(waiting[-1])
        if count >= _DOMAINS_IN_MEMORY:
            parts.append(_set_aside(waiting, folder))
            waiting, count = [], 0
    return [*parts, Library.joined(waiting)], analysed


def _set_aside(parts: list[Library], folder: Path | None) -> Library:
    """Move domains from memory to a file, which lasts without a name while it is mapped."""
    with (
        writing("A temporary file"),
        tempfile.TemporaryDirectory(prefix=".foldlens-", dir=folder) as scratch,
    ):
        save_library(path := Path(scratch, "part"), parts)
        return open_library(path)


def _newest(
    records: Sequence[DomainRecord], old: int, analysed: dict[str, tuple[str, set[str]]]
) -> list[int]:
    """The records to keep, in order. Each chain's come from one reading of it, a new one if any."""

    def is_outdated(record: DomainRecord) -> bool:
        stamp, chains = analysed.get(record.source, (record.stamp, set()))
        return stamp != record.stamp or record.chain_key in chains

    def reading(entry: int) -> tuple[bool, str, str]:
        return entry >= old, records[entry].recipe, records[entry].stamp

    entries = [at for at, each in enumerate(records) if at >= old or not is_outdated(each)]
    best: dict[tuple[str, str], tuple[bool, str, str]] = {}
    for entry in entries:
        chain = records[entry].source, records[entry].chain_key
        best[chain] = max(best.get(chain, reading(entry)), reading(entry))
    kept: dict[tuple[str, str, str], int] = {}
    for entry in (entries[at] for at in in_order(records[each] for each in entries)):
        record = records[entry]
        if best[record.source, record.chain_key] == reading(entry):
            kept.setdefault((record.source, record.chain_key, record.chopping), entry)
    return list(kept.values())


def _digest(subject: object) -> str:
    return hashlib.blake2b(ascii(subject).encode(), digest_size=6).hexdigest()
