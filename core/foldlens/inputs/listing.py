"""From files, folders, archives, identifiers and lists of those to the items of a batch."""

# pathlib is several times slower, and would respell the paths that users give.
# ruff: noqa: PTH110, PTH112, PTH113, PTH118, PTH208

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from foldlens.base.files import os_reason
from foldlens.base.progress import Progress, no_progress
from foldlens.base.text import UniqueNames, file_word
from foldlens.errors import FoldlensError
from foldlens.inputs.archives import (
    ARCHIVE_ENDINGS,
    Member,
    Peek,
    Unreadable,
    is_archive,
    list_members,
)
from foldlens.inputs.items import Item, companion_names, full_path
from foldlens.structure.companions import file_stem
from foldlens.structure.fetch import is_identifier

_STRUCTURE_NAME = re.compile(r"\.(pdb\d*|ent|cif|mmcif|bcif)(\.txt)?(\.gz)?$", re.IGNORECASE)
_OTHER_NAME = re.compile(
    r"\.(json|np[yz]|pkl|txt|[ct]sv|md|rst|log|out|html?|xml|py|sh|pml|cxc|a3m|fasta|png|svg|pdf)"
    r"(\.gz)?$",
    re.IGNORECASE,
)
_STRUCTURE_START = re.compile(
    rb"^(?:ATOM  |HETATM).{24}[ \d-]{3}\d\.\d|\AHEADER    |^_atom_site\.|\Adata_\S+\s+[#_]",
    re.MULTILINE,
)
_ALPHAFOLD_CIF = re.compile(r"((?:^|/)AF-[^/]+-model_v\d+)\.cif(\.gz)?$")
_PEEK_BYTES = 1 << 16


@dataclass(frozen=True)
class Given:
    """A path or an identifier, with a chain and a k of its own if it has them."""

    text: str
    chain: str | None = None
    k: int | None = None
    problem: str = ""


def find_items(requests: Iterable[Given | str], progress: Progress = no_progress) -> list[Item]:
    """Everything to analyse, in an order that depends on nothing but the requests.

    What cannot be read becomes an item too, so that it is reported in its place.
    """
    items: list[Item] = []
    for given in requests:
        request = Given(given) if isinstance(given, str) else given
        before = len(items)
        for item in _expand(request):
            progress(len(items), 0)
            if item is not None:
                items.append(replace(item, chain=request.chain, k=request.k))
        if len(items) == before:
            items.append(Item(request.text, problem=f"{request.text} holds no structure files."))
    give_names(items)
    return items


def is_structure_file(path: str) -> bool:
    """Whether a file that was found, not named, is worth reading. SCOPe's have no extension."""

    def peek(size: int) -> bytes:
        with Path(path).open("rb") as stream:
            return stream.read(size)

    return _looks_like_structure(path, peek)


def _looks_like_structure(name: str, peek: Peek) -> bool:
    if _STRUCTURE_NAME.search(name):
        return True
    if _OTHER_NAME.search(name):
        return False
    try:
        start = peek(_PEEK_BYTES)
        if start.startswith(b"\x1f\x8b"):
            start = zlib.decompressobj(wbits=31).decompress(start, _PEEK_BYTES)
    except (OSError, zlib.error):
        return False
    return _STRUCTURE_START.search(start) is not None


def _expand(request: Given) -> Iterator[Item | None]:
    """None stands for a file passed over, so that a long search can be cancelled."""
    text = request.text
    if request.problem:
        yield Item(text, problem=request.problem)
    elif os.path.isdir(text):
        yield from _in_folder(text, frozenset())
    elif is_identifier(text) and not os.path.lexists(text):
        yield Item(text, identifier=text)
    elif is_archive(text):
        yield from _in_archive(text)
    else:
        yield Item(text, full_path(text))


def _in_folder(folder: str, above: frozenset[str]) -> Iterator[Item | None]:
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
            yield from _in_folder(path, above | {real})
        elif os.path.exists(path) and not os.path.isfile(path):  # reading a pipe might never end
            yield None
        elif is_archive(name):
            yield from _in_archive(path)
        elif is_structure_file(path):
            yield Item(path, full_path(path))
        else:
            yield None


def _in_archive(path: str) -> Iterator[Item | None]:
    models: list[Member] = []
    others: dict[str, Member] = {}
    failure = None
    try:
        for member, peek in list_members(full_path(path), path):
            name = member.name.rpartition("/")[2]
            if not name.startswith(".") and _looks_like_structure(name, peek):
                models.append(member)
            else:
                others[member.name] = member
            yield None
    except FoldlensError as error:
        failure = Item(path, problem=str(error))
        if not isinstance(error, Unreadable):  # over the limit: refused whole, and so quickly
            models.clear()
    names = {member.name for member in models}
    for member in models:
        # AlphaFold DB's proteomes hold each model twice, and the PDB copy is quicker to read.
        twin = _ALPHAFOLD_CIF.sub(r"\1.pdb\2", member.name)
        if twin == member.name or twin not in names:
            folder, slash, name = member.name.rpartition("/")
            beside = (folder + slash + each for each in companion_names(name) if others)
            members = (member, *(others[each] for each in beside if each in others))
            yield Item(f"{path}/{member.name.removeprefix('./')}", members=members)
    if failure:
        yield failure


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
        ending = next(each for each in ARCHIVE_ENDINGS if archive.lower().endswith(each))
        parts = [*Path(archive[: -len(ending)]).parts, *re.split(r"[/\\]", inside)]
    else:
        parts = list(Path(item.path).parts) or [item.identifier]
    return [
        *(part for part in parts[:-1] if part not in ("", ".", "..", "/")),
        file_stem(parts[-1]),
    ]
