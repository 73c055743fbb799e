"""One input of a batch, and how it is read."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from foldlens.base.files import read_file
from foldlens.base.output import protect
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.inputs.archives import Member, read_member
from foldlens.structure.chain import StoredDomains
from foldlens.structure.companions import companion_names
from foldlens.structure.confidence import BColumn
from foldlens.structure.fetch import fetch
from foldlens.structure.pae import read_json
from foldlens.structure.prediction import PaeChoice, choose_pae
from foldlens.structure.reading import Structure, parse_structure, read_structure

type Preloaded = Mapping[Member, bytes]


@dataclass(frozen=True, slots=True)
class Reading:
    """The user's word on what a file leaves open."""

    model: int = 0
    """Of an ensemble, counted from 0."""
    b_column: BColumn | None = None
    pae: PaeChoice = True


_AS_FOUND = Reading()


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
    reading: Reading = _AS_FOUND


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
    how = item.reading
    if not item.members:
        # Messages name a file as the user did, wherever that leads to the same file.
        local = item.file if full_path(item.file) == item.path else item.path
        path = fetch(item.identifier, progress) if item.identifier else local
        return read_structure(path, how.model, how.b_column, how.pae, progress=progress)
    model, *others = item.members
    named = {PurePosixPath(member.name).name: member for member in others}

    def content(member: Member, label: str) -> bytes:
        return (preloaded or {}).get(member) or read_member(member, label)

    beside, pae = choose_pae(
        how.pae, lambda name: content(named[name], name) if name in named else None
    )
    data = content(model, item.file)
    return parse_structure(data, item.file, beside, how.model, how.b_column, pae, progress=progress)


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
    """The files on disk that an item's result depends on: its own, then any that go with it."""
    paths = [item.members[0].archive] if item.members else [item.path] if item.path else []
    if item.path and "\0" not in item.path:
        # One process does this for all workers, and pathlib would be several times slower.
        folder, name = os.path.split(item.path)
        names = companion_names(name, lambda: (each.name for each in Path(folder).glob("*")))
        paths += (each for name in names if os.access(each := folder + os.sep + name, os.F_OK))
    if not isinstance(item.reading.pae, bool):
        paths.append(str(item.reading.pae))
    return list(map(Path, paths))


def protect_items(path: Path, items: Sequence[Item]) -> None:
    """Refuse to write over a structure, an archive or a PAE file in use."""
    if not path.is_file():
        return
    protect(path, {item.members[0].archive if item.members else item.path for item in items} - {""})
    if _may_hold_pae(path):  # x.json beside x.pdb may just as well be an earlier run's output
        protect(path, (each for item in items for each in local_files(item)))


def _may_hold_pae(path: Path) -> bool:
    if ".json" not in path.suffixes:
        return bool({".npz", ".npy"}.intersection(path.suffixes))
    try:
        return read_json(read_file(path), path.name) is not None
    except FoldlensError:
        return True
