"""One input of a batch, and how it is read."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from foldlens.base.files import read_file
from foldlens.base.output import protect, same_file
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.inputs.archives import Member, read_member
from foldlens.structure.chain import StoredDomains
from foldlens.structure.companions import companion_names
from foldlens.structure.fetch import fetch
from foldlens.structure.pae import read_json
from foldlens.structure.reading import Structure, parse_structure, read_structure

Preloaded = Mapping[Member, bytes]


@dataclass(frozen=True, slots=True)
class Item:
    """A file, a member of an archive or an identifier. With none of them, it is only a problem."""

    file: str
    """As it was given or found."""
    path: str = ""
    """In full, since a cluster's workers start in other folders."""
    members: tuple[Member, ...] = ()
    """The model, then the PAE and pLDDT files beside it."""
    identifier: str = ""
    chain: str | None = None
    k: int | None = None
    problem: str = ""
    name: str = ""
    """Where its exports go within a folder, less the extension. No two items share one."""
    only: frozenset[tuple[str, int]] | None = None
    """The domains that get files of their own, by chain key and place, if not all do."""
    domains: tuple[tuple[str, StoredDomains], ...] = ()
    """By chain key. They count as if the file recorded them."""


def full_path(path: str) -> str:
    return str(Path(path).absolute())


def read_item(
    item: Item, preloaded: Preloaded | None = None, progress: Progress = no_progress
) -> Structure:
    """An item's structure, with its PAE."""
    structure = _read(item, preloaded, progress)
    if not (given := dict(item.domains)):
        return structure
    chains = (replace(each, stored=given.get(each.key, each.stored)) for each in structure.chains)
    return replace(structure, chains=tuple(chains))


def _read(item: Item, preloaded: Preloaded | None, progress: Progress) -> Structure:
    if item.problem:
        raise FoldlensError(item.problem)
    if item.identifier:
        return read_structure(fetch(item.identifier, progress))
    if not item.members:
        # Messages name a file as the user did, wherever that leads to the same file.
        here = full_path(item.file) == item.path
        return read_structure(item.file if here else item.path)
    model, *others = item.members
    beside = {PurePosixPath(member.name).name: member for member in others}

    def content(member: Member, label: str) -> bytes:
        return (preloaded or {}).get(member) or read_member(member, label)

    return parse_structure(
        content(model, item.file),
        item.file,
        lambda name: content(beside[name], name) if name in beside else None,
    )


class Preloader:
    """Unpacks compressed tars once for all workers, who would each have to start from the top."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._companions: dict[str, set[Member]] = {}
        for member in (each for item in items for each in item.members[1:] if each.sequential):
            self._companions.setdefault(member.archive, set()).add(member)
        self._spooled: dict[Member, tuple[int, int]] = {}
        self._spool: IO[bytes] | None = None

    def load(self, item: Item) -> Preloaded:
        """What cannot be loaded is left for the worker to try, and to report."""
        loaded = {}
        if item.members and item.members[0].sequential:
            with suppress(FoldlensError, OSError):
                model, *others = item.members
                self._spool_companions(model.archive)
                loaded[model] = read_member(model, item.file)
                for member in others:
                    if self._spool and member in self._spooled:
                        start, size = self._spooled[member]
                        self._spool.seek(start)
                        loaded[member] = self._spool.read(size)
        return loaded

    def close(self) -> None:
        if self._spool is not None:
            self._spool.close()

    def _spool_companions(self, archive: str) -> None:
        """A PAE file may lie anywhere in the tar, so all are set aside in a pass of their own."""
        for member in sorted(self._companions.pop(archive, ()), key=lambda each: each.offset):
            if self._spool is None:
                self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - until close()
            with suppress(FoldlensError):
                data = read_member(member, member.name)
                self._spooled[member] = self._spool.seek(0, os.SEEK_END), self._spool.write(data)


def local_files(item: Item) -> list[Path]:
    """The files on disk that an item's result depends on, some of which may not exist."""
    if item.members:
        return [Path(item.members[0].archive)]
    if not item.path:
        return []
    path = Path(item.path)
    names = companion_names(path.name, lambda: (each.name for each in path.parent.glob("*")))
    return [path, *map(path.with_name, names)]


def protect_items(path: Path, items: Sequence[Item]) -> None:
    """Refuse to write over a structure, an archive or a PAE file in use."""
    if not path.is_file():
        return
    protect(path, {item.members[0].archive if item.members else item.path for item in items} - {""})
    if path.name.endswith((".json", ".json.gz", ".npz")):
        companions = (each for item in items for each in local_files(item)[1:])
        # x.json beside x.pdb may just as well be an earlier run's output.
        protect(path, (e for e in companions if same_file(path, e) and _may_hold_pae(path)))


def _may_hold_pae(path: Path) -> bool:
    try:
        return path.suffix == ".npz" or read_json(read_file(path), path.name) is not None
    except FoldlensError:
        return True
