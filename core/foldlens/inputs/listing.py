"""From files, folders, archives, identifiers and lists of those to the items of a batch."""

# pathlib is several times slower, and would respell the paths that users give.
# ruff: noqa: PTH110, PTH112, PTH113, PTH118, PTH120, PTH208

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from foldlens.base.files import Stamp, file_stamp, os_reason, read_file, unpack
from foldlens.base.progress import Progress, no_progress
from foldlens.base.text import UniqueNames, file_word
from foldlens.errors import FoldlensError
from foldlens.inputs.archives import (
    ARCHIVE_ENDINGS,
    Member,
    Unreadable,
    is_archive,
    list_members,
    read_member,
)
from foldlens.inputs.items import Item, full_path
from foldlens.structure.companions import companion_names, is_pairwise_table
from foldlens.structure.fetch import is_identifier
from foldlens.structure.formats import file_stem, is_structure_file, looks_like_structure

_ALPHAFOLD_CIF = re.compile(r"((?:^|/)AF-[^/]+-model_v\d+)\.cif(\.\w+)?$")

type Wanted = Callable[[str], bool]


@dataclass(frozen=True)
class Given:
    """A path or an identifier, with a chain and a k of its own if it has them."""

    text: str
    chain: str | None = None
    k: int | None = None
    problem: str = ""
    chopping: str = ""
    label: str = ""
    """This and the chopping come from a table, and are for libraries."""


def find_items(
    given: Iterable[Given | str],
    progress: Progress = no_progress,
    also: Wanted = lambda name: False,
) -> list[Item]:
    """Everything to analyse, in an order that depends on nothing but what is given.

    What cannot be read becomes an item too, so that it is reported in its place. `also` picks
    files other than structures, such as graphs, from folders and archives.
    """
    items: list[Item] = []
    for each in given:
        named = Given(each) if isinstance(each, str) else each
        before = len(items)
        for item in _expand(named, also):
            progress(len(items), 0)
            if item is not None:
                items.append(replace(item, chain=named.chain, k=named.k))
        if len(items) == before:
            items.append(Item(named.text, problem=f"{named.text} holds no structure files."))
    give_names(items)
    return items


def item_at(path: str) -> Item:
    """One file, or one member of an archive, named as in `proteome.tar/member.pdb.gz`."""
    archive = "" if os.path.lexists(path) else _enclosing_archive(path)
    if not archive:
        return Item(path, full_path(path))
    try:
        members = _members_by_name(full_path(archive), file_stamp(archive), archive)
    except FoldlensError as error:
        return Item(path, problem=str(error))
    name = _plain(path[len(archive) + 1 :].replace(os.sep, "/"))
    if name not in members:
        return Item(path, problem=f"{archive} holds no file {name}.")
    return Item(path, members=_with_companions(members[name], members))


def read_content(path: str) -> bytes:
    """The unpacked content of what `item_at` finds."""
    item = item_at(path)
    if item.problem:
        raise FoldlensError(item.problem)
    return unpack(read_member(item.members[0], path), path) if item.members else read_file(path)


def _expand(given: Given, also: Wanted) -> Iterator[Item | None]:
    """None stands for a file passed over, so that a long search can be cancelled."""
    text = given.text
    if given.problem:
        yield Item(text, problem=given.problem)
    elif os.path.isdir(text):
        yield from _in_folder(text, frozenset(), also)
    elif is_identifier(text) and not os.path.lexists(text):
        yield Item(text, identifier=text)
    elif is_archive(text):
        yield from _in_archive(text, also)
    else:
        yield item_at(text)


def _in_folder(folder: str, above: frozenset[str], also: Wanted) -> Iterator[Item | None]:
    if (real := os.path.realpath(folder)) in above:  # a link back up the tree
        return
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        yield Item(folder, problem=f"{folder} cannot be read: {os_reason(error)}.")
        return
    for name in names:
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            yield from _in_folder(path, above | {real}, also)
        elif os.path.exists(path) and not os.path.isfile(path):  # reading a pipe might never end
            yield None
        elif is_archive(path):
            yield from _in_archive(path, also)
        elif also(name) or (is_structure_file(path) and not is_pairwise_table(name)):
            yield Item(path, full_path(path))
        else:
            yield None


def _in_archive(path: str, also: Wanted) -> Iterator[Item | None]:
    models: list[Member] = []
    members: dict[str, Member] = {}
    nested = []
    try:
        for member, peek in list_members(full_path(path), path):
            members[_plain(member.name)] = member
            name = member.name.rpartition("/")[2]
            if name.startswith(".") or is_pairwise_table(name):
                pass
            elif also(name) or looks_like_structure(name, peek):
                models.append(member)
            elif name.lower().endswith(ARCHIVE_ENDINGS):
                nested.append(member)
            yield None
    except FoldlensError as error:
        failure = [Item(path, problem=str(error))]
        if not isinstance(error, Unreadable):  # over the limit: refused whole, and so quickly
            models, nested = [], []
    else:
        failure = []
    used: set[Member] = set()
    for member in models:
        # AlphaFold DB's proteomes hold each model twice, and the PDB copy is quicker to read.
        twin = _ALPHAFOLD_CIF.sub(r"\1.pdb\2", name := _plain(member.name))
        if twin == name or twin not in members:
            together = _with_companions(member, members if len(members) > len(models) else {})
            used.update(together[1:])
            yield Item(f"{path}/{name}", members=together)
    for file in (f"{path}/{_plain(member.name)}" for member in nested if member not in used):
        yield Item(file, problem=f"{file} is an archive within an archive: unpack the outer one.")
    yield from failure


def _plain(name: str) -> str:
    return name.removeprefix("./")


def _with_companions(model: Member, members: Mapping[str, Member]) -> tuple[Member, ...]:
    folder, slash, name = _plain(model.name).rpartition("/")
    prefix = folder + slash

    def siblings() -> list[str]:
        return [each.removeprefix(prefix) for each in members if each.startswith(prefix)]

    beside = (prefix + each for each in companion_names(name, siblings)) if members else ()
    return model, *(members[each] for each in beside if each in members)


def _enclosing_archive(path: str) -> str:
    while path != (path := os.path.dirname(path)):
        if os.path.lexists(path):
            return path if os.path.isfile(path) and is_archive(path) else ""
    return ""


@lru_cache(maxsize=4)
def _members_by_name(archive: str, stamp: Stamp, label: str) -> dict[str, Member]:
    return {_plain(member.name): member for member, _ in list_members(archive, label)}


def give_names(items: list[Item]) -> None:
    """Name exports after the inputs' places below the folder that holds them all."""
    places = [_place(item) for item in items]
    levels = zip(*{tuple(place[:-1]) for place in places if len(place) > 1}, strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    names = UniqueNames()
    for index, (item, place) in enumerate(zip(items, places, strict=True)):
        *folders, stem = place[shared:] if len(place) > 1 else place
        stem += f"-{item.chain}" if item.chain else ""
        name = names.claim("/".join(file_word(part) or "_" for part in (*folders, stem)))
        items[index] = replace(item, name=name)


def _place(item: Item) -> Sequence[str]:
    if item.members:
        archive, inside = item.members[0].archive, item.members[0].name
        ending = next((each for each in ARCHIVE_ENDINGS if archive.lower().endswith(each)), "")
        parts = [*Path(archive[: len(archive) - len(ending)]).parts, *re.split(r"[/\\]", inside)]
    else:
        parts = list(Path(item.path).parts) or [item.identifier]
    return [
        *(part for part in parts[:-1] if part not in ("", ".", "..", "/")),
        file_stem(parts[-1]),
    ]
