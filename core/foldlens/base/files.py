"""Reading within a size limit, and writing without ever leaving half a file."""

import errno
import gzip
import io
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from foldlens.errors import FoldlensError

MAX_FILE_BYTES = 500_000_000
_CHUNK_BYTES = 16_000_000
_GZIP_MAGIC = b"\x1f\x8b"


def check_size(size: int, name: str, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse content of more than `limit` bytes."""
    if size > limit:
        raise FoldlensError(f"{name} is over the limit of {limit // 10**6} MB, unpacked.")


def read_file(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        with Path(path).open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            check_size(size, str(path), limit)
            data = stream.read(size or limit + 1)  # a pipe has no size
    except OSError as error:
        raise FoldlensError(f"{path} cannot be read: {os_reason(error)}.") from error
    except ValueError as error:
        raise FoldlensError(f"{str(path)!r} is not a possible name for a file.") from error
    return unpack(data, str(path), limit)


def unpack(data: bytes, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """The data itself or, if it is gzipped, what it holds."""
    check_size(len(data), name, limit)
    if not data.startswith(_GZIP_MAGIC):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            head = stream.read(min(_CHUNK_BYTES, limit))
            # Measure the rest before keeping it, so that a refusal costs no memory.
            while stream.read(_CHUNK_BYTES):
                check_size(stream.tell(), name, limit)
            return head if stream.tell() == len(head) else gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise FoldlensError(f"{name} is a truncated or damaged gzip file.") from error


@contextmanager
def atomic_writer(path: str | Path) -> Iterator[IO[bytes]]:
    """A stream whose content replaces `path` only once all of it is on disk."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    draft = target.with_name(f".foldlens-{os.urandom(6).hex()}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
            with Path(path).open("wb") as stream:
                yield stream
            return
        if target.exists() and not os.access(target, os.W_OK):  # a rename would not ask
            raise PermissionError(errno.EACCES, "it is read-only")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            if draft.exists():
                draft.unlink()
    except OSError as error:
        raise FoldlensError(f"{path} cannot be written: {os_reason(error)}.") from error


def write_file(path: str | Path, content: bytes | str) -> None:
    """Write a whole file atomically. Text is written as UTF-8."""
    with atomic_writer(path) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


def make_folder(path: Path) -> None:
    """Make a folder and those above it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FoldlensError(f"{path} cannot be written: {os_reason(error)}.") from error


def same_file(first: str | Path, second: str | Path) -> bool:
    """Whether two paths lead to one existing file."""
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def protect(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over any of `inputs`."""
    if os.path.lexists(output) and any(same_file(output, each) for each in inputs):
        raise FoldlensError(f"{output} is an input, so it is not replaced: choose another name.")


def os_reason(error: OSError) -> str:
    """The system's words for a failure, as a clause."""
    return (error.strerror or str(error)).lower()
