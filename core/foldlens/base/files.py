"""Reading files within a size limit."""

import io
import lzma
import os
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import isal_zlib, xopen, zlib_ng

from foldlens.errors import FoldlensError

MAX_FILE_BYTES = 500_000_000
PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zst")
UNPACKING_ERRORS: tuple[type[Exception], ...] = (
    *(OSError, EOFError, lzma.LZMAError, ZstdError),
    *(each.error for each in (zlib, isal_zlib, zlib_ng) if each),
)
_CHUNK_BYTES = 16_000_000

type Stamp = tuple[int, int, int]


def check_size(size: int, name: str, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse content of more than `limit` bytes."""
    if size > limit:
        raise FoldlensError(f"{name} is over the limit of {limit // 10**6} MB, unpacked.")


def read_file(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content, unpacked if it is compressed."""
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
    """The data itself or, if it is compressed, what it holds."""
    check_size(len(data), name, limit)
    packed = io.BytesIO(data)
    try:
        with unpacking(packed) as stream:
            if stream is packed:
                return data
            head = stream.read(_CHUNK_BYTES)
            size = len(head)
            # Measure the rest before keeping it, so that a refusal costs no memory.
            while size <= limit and (more := len(stream.read(_CHUNK_BYTES))):
                size += more
        check_size(size, name, limit)
        if size == len(head):
            return head
        with unpacking(io.BytesIO(data)) as stream:
            return stream.read(size)
    except UNPACKING_ERRORS as error:
        raise FoldlensError(f"{name} is a truncated or damaged compressed file.") from error


def unpacking(stream: BinaryIO) -> BinaryIO:
    """A stream of what `stream` holds, or `stream` itself if that is not compressed.

    The content decides, unless the stream has a `name` with one of PACKED_ENDINGS.
    """
    return xopen(stream, "rb", threads=0)


@contextmanager
def open_unpacked(path: str | Path) -> Iterator[BinaryIO]:
    """A file as a stream, unpacked as it is read. Reading may raise UNPACKING_ERRORS."""
    raw = io.FileIO(path)
    raw.name = ""  # browsers unpack a download and leave its .gz
    with io.BufferedReader(raw) as file, unpacking(file) as stream:
        yield stream


def file_stamp(path: str | Path) -> Stamp:
    """A copy can keep a file's size and modification time, but not its time of last change."""
    status = Path(path).stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp_if_there(path: str | Path) -> Stamp | tuple[()]:
    try:
        return file_stamp(path)
    except OSError, ValueError:
        return ()


def os_reason(error: OSError) -> str:
    """The system's words for a failure, as a clause."""
    return (error.strerror or str(error)).lower()
