"""Reading files within a size limit."""

import gzip
import io
import os
import zlib
from pathlib import Path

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


def os_reason(error: OSError) -> str:
    """The system's words for a failure, as a clause."""
    return (error.strerror or str(error)).lower()
