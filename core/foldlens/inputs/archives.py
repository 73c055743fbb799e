"""Tars, zips and Foldcomp databases, read in place. No member is unpacked under its name."""

import io
import os
import tarfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, cast

from foldlens.base.files import (
    MAX_FILE_BYTES,
    PACKED_ENDINGS,
    UNPACKING_ERRORS,
    Stamp,
    check_size,
    file_stamp,
    open_unpacked,
)
from foldlens.errors import FoldlensError
from foldlens.structure.formats import FOLDCOMP_MAGIC, Peek

ARCHIVE_ENDINGS = (
    *(f".tar{each}" for each in PACKED_ENDINGS),
    ".tar",
    ".tgz",
    ".tbz2",
    ".txz",
    ".tzst",
    ".zip",
)
MAX_EXPANSION = 50
"""How many times its own size a large archive may unpack to. Structures reach about 10."""

_DAMAGE: tuple[type[Exception], ...] = (
    *UNPACKING_ERRORS,
    *(ValueError, KeyError, RuntimeError, tarfile.TarError, zipfile.BadZipFile),
)


_reading_in_order = threading.Lock()


@dataclass(frozen=True, slots=True)
class Member:
    archive: str
    name: str
    offset: int
    """Of its content, once the archive is unpacked. In a zip, its place in the directory."""
    size: int
    stamp: Stamp = field(repr=False)
    """Of the archive as it was listed. In any other, the offset would lead to another protein."""
    sequential: bool = False
    """It can be reached only by unpacking all that comes before it."""


class Unreadable(FoldlensError):
    """An archive cannot be read from some point on."""


def is_archive(path: str) -> bool:
    return path.lower().endswith(ARCHIVE_ENDINGS) or _is_database(path)


def list_members(archive: str, label: str) -> Iterator[tuple[Member, Peek]]:
    """An archive's files, in order. Each can be peeked at until the next is given."""
    with _reading(label):
        stamp = file_stamp(archive)
        limit = max(MAX_FILE_BYTES, MAX_EXPANSION * stamp[0])
        if _is_database(archive):
            yield from _database_members(archive, stamp)
        else:
            members = _zip_members if _is_zip(archive) else _tar_members
            yield from members(archive, stamp, label, limit)


def read_member(member: Member, label: str) -> bytes:
    """The last compressed tar stays open, so that reading it in order unpacks it only once."""
    check_size(member.size, label)
    with _reading(label):
        try:
            data = _content(member)
        finally:
            if file_stamp(member.archive) != member.stamp:
                raise FoldlensError(
                    f"{label} cannot be read: the archive has changed since it was listed."
                )
        if len(data) < member.size:
            raise EOFError
        return data


def _content(member: Member) -> bytes:
    if _is_zip(member.archive):
        zipped = _kept_zip(member.archive, member.stamp)
        with zipped.open(zipped.infolist()[member.offset]) as stream:
            return stream.read(member.size)
    if member.sequential:
        with _reading_in_order:
            return _part(_kept_tar(member.archive, member.stamp)[0], member.offset, member.size)
    with Path(member.archive).open("rb") as stream:
        return _part(stream, member.offset, member.size)


def _part(stream: IO[bytes], offset: int, size: int) -> bytes:
    stream.seek(offset)
    return stream.read(size)


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        reason = "the archive is truncated, damaged or encrypted"
        if isinstance(error, OSError) and error.strerror:
            reason = error.strerror.lower()
        raise Unreadable(f"{label} cannot be read: {reason}.") from error


def _is_zip(archive: str) -> bool:
    return archive.lower().endswith(".zip")


@lru_cache(maxsize=1)
def _kept_zip(archive: str, stamp: Stamp) -> zipfile.ZipFile:
    """Kept open, since its directory may take longer to read than a member."""
    return zipfile.ZipFile(archive)


@lru_cache(maxsize=1)
def _kept_tar(archive: str, stamp: Stamp) -> tuple[IO[bytes], ExitStack]:
    """The stack holds the file open for as long as the cache holds the stream."""
    stack = ExitStack()
    return stack.enter_context(open_unpacked(archive)), stack


def _zip_members(
    archive: str, stamp: Stamp, label: str, limit: int
) -> Iterator[tuple[Member, Peek]]:
    with zipfile.ZipFile(archive) as zipped:

        def peek(info: zipfile.ZipInfo, size: int) -> bytes:
            with _reading(label), zipped.open(info) as stream:
                return stream.read(size)

        check_size(sum(info.file_size for info in zipped.infolist()), label, limit)
        for place, info in enumerate(zipped.infolist()):
            if not info.is_dir():
                member = Member(archive, info.filename, place, info.file_size, stamp)
                yield member, partial(peek, info)


def _tar_members(
    archive: str, stamp: Stamp, label: str, limit: int
) -> Iterator[tuple[Member, Peek]]:
    def peek(member: Member, size: int) -> bytes:
        with _reading(label):
            return _part(stream, member.offset, min(size, member.size))

    with (
        open_unpacked(archive) as stream,
        tarfile.TarFile(fileobj=cast(IO[bytes], _Bounded(stream, label, limit))) as tar,
    ):
        sequential = not isinstance(getattr(stream, "raw", None), io.FileIO)
        for entry in tar:
            # Tar stores a second name for one file as a hard link to the first.
            held = tar.getmember(entry.linkname) if entry.islnk() else entry
            if held.isreg():
                check_size(held.offset_data + held.size, label, limit)
                member = Member(archive, entry.name, held.offset_data, held.size, stamp, sequential)
                yield member, partial(peek, member)


def _is_database(path: str) -> bool:
    """MMseqs2 and Foldseek keep other things in the same layout, so the content decides."""
    if not os.path.isfile(f"{path}.index"):  # noqa: PTH113 - Path's raises on a long name
        return False
    try:
        with Path(path).open("rb") as stream:
            return stream.read(len(FOLDCOMP_MAGIC)) == FOLDCOMP_MAGIC
    except OSError:
        return False


def _database_members(database: str, stamp: Stamp) -> Iterator[tuple[Member, Peek]]:
    """A line of the index has a key, an offset and a size. One of the lookup names a key."""
    with Path(f"{database}.index").open("rb") as index:
        places = {key: (int(offset), int(size)) for key, offset, size in map(bytes.split, index)}
    names = {}
    if (lookup := Path(f"{database}.lookup")).is_file():
        with lookup.open("rb") as lines:  # a subset's index may come with the whole lookup
            rows = (line.rstrip().split(b"\t") for line in lines)
            names = {key: name for key, name, *_ in rows if key in places}
    for key, (offset, size) in places.items():
        name = os.fsdecode(names.get(key, key)).removesuffix(".fcz")
        member = Member(database, f"{name}.fcz", offset, size, stamp)
        yield member, lambda size: FOLDCOMP_MAGIC


class _Bounded:
    """A stream that refuses to follow a tar's headers past the limit."""

    def __init__(self, stream: IO[bytes], label: str, limit: int) -> None:
        self._stream, self._label, self._limit = stream, label, limit
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        check_size(size, self._label)
        check_size(self.tell() + size, self._label, self._limit)
        return self._stream.read(size)

    def seek(self, position: int) -> int:
        check_size(position, self._label, self._limit)
        return self._stream.seek(position)
