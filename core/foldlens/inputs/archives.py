"""Tar and zip archives, read in place. Nothing is unpacked under a member's own name."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, cast

from foldlens.base.files import MAX_FILE_BYTES, check_size
from foldlens.errors import FoldlensError

ARCHIVE_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
MAX_EXPANSION = 50
"""How many times its own size a large archive may unpack to. Structures reach about 10."""

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, KeyError, RuntimeError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)

Peek = Callable[[int], bytes]
"""Gives up to that many of a file's first bytes."""


@dataclass(frozen=True, slots=True)
class Member:
    archive: str
    name: str
    offset: int
    """In a tar, of its content once unpacked. In a zip, its place in the directory."""
    size: int
    sequential: bool = False
    """It can be reached only by unpacking all that comes before it."""


class Unreadable(FoldlensError):
    """An archive cannot be read from some point on."""


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_ENDINGS)


def list_members(archive: str, label: str) -> Iterator[tuple[Member, Peek]]:
    """An archive's files, in order. Each can be peeked at until the next is given."""
    with _reading(label):
        limit = max(MAX_FILE_BYTES, MAX_EXPANSION * Path(archive).stat().st_size)
        yield from (_zip_members if _is_zip(archive) else _tar_members)(archive, label, limit)


class MemberReader:
    """Reads members, keeping one archive open, so that reading in order unpacks it only once."""

    def __init__(self) -> None:
        self._archive = ""
        self._stream: IO[bytes] | None = None

    def read(self, member: Member, label: str) -> bytes:
        check_size(member.size, label)
        with _reading(label):
            if _is_zip(member.archive):
                zipped = _open_zip(member.archive, Path(member.archive).stat().st_mtime_ns)
                with zipped.open(zipped.infolist()[member.offset]) as stream:
                    return stream.read(member.size)
            if self._stream is None or self._archive != member.archive:
                self.close()
                self._stream, self._archive = _open_tar(member.archive)[0], member.archive
            self._stream.seek(member.offset)
            data = self._stream.read(member.size)
            if len(data) < member.size:
                raise EOFError
            return data

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
        self._stream = None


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
def _open_zip(archive: str, modified: int) -> zipfile.ZipFile:
    """Kept open, since its directory may take longer to read than a member."""
    return zipfile.ZipFile(archive)


def _open_tar(archive: str) -> tuple[IO[bytes], bool]:
    """The tar as a plain stream, and whether that is being unpacked as it is read."""
    with Path(archive).open("rb") as stream:
        start = stream.read(5)
    for magic, opener in _DECOMPRESSORS.items():
        if start.startswith(magic):
            return opener(archive), True
    return Path(archive).open("rb"), False


def _zip_members(archive: str, label: str, limit: int) -> Iterator[tuple[Member, Peek]]:
    with zipfile.ZipFile(archive) as zipped:

        def peek(info: zipfile.ZipInfo, size: int) -> bytes:
            with _reading(label), zipped.open(info) as stream:
                return stream.read(size)

        check_size(sum(info.file_size for info in zipped.infolist()), label, limit)
        for place, info in enumerate(zipped.infolist()):
            if not info.is_dir():
                yield Member(archive, info.filename, place, info.file_size), partial(peek, info)


def _tar_members(archive: str, label: str, limit: int) -> Iterator[tuple[Member, Peek]]:
    stream, sequential = _open_tar(archive)

    def peek(member: Member, size: int) -> bytes:
        with _reading(label):
            stream.seek(member.offset)
            return stream.read(min(size, member.size))

    with stream, tarfile.TarFile(fileobj=cast(IO[bytes], _Bounded(stream, label, limit))) as tar:
        for entry in tar:
            # Tar stores a second name for one file as a hard link to the first.
            held = tar.getmember(entry.linkname) if entry.islnk() else entry
            if held.isreg():
                check_size(held.offset_data + held.size, label, limit)
                member = Member(archive, entry.name, held.offset_data, held.size, sequential)
                yield member, partial(peek, member)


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
