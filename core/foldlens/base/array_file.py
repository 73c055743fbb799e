"""Named arrays in one file that is mapped, not loaded: the container of libraries and batches.

The first line is `foldlens KIND VERSION`. The arrays follow, each at a multiple of 64 bytes, then
a JSON index of them, then that index's length in 8 bytes, little-endian.
"""

import json
import math
import mmap
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.base.files import os_reason
from foldlens.base.output import atomic_writer
from foldlens.errors import FoldlensError

_ALIGNMENT = 64
_LENGTH_BYTES = 8
_LARGE_BYTES = 500_000_000


@dataclass(frozen=True)
class ArrayFormat:
    kind: str
    version: int

    def holds(self, path: str | Path) -> bool:
        """Whether a file is of this kind, whatever its name and version."""
        start = f"foldlens {self.kind} ".encode()
        try:
            if not Path(path).is_file():
                return False
            with Path(path).open("rb") as stream:
                return stream.read(len(start)) == start
        except OSError, ValueError:
            return False

    def write(
        self, path: str | Path, facts: Any, arrays: Mapping[str, Iterable[np.ndarray]]
    ) -> None:
        """Each array comes in one or more pieces, so that it need never be in memory whole."""
        index = {}
        with atomic_writer(path) as stream:
            size = stream.write(f"foldlens {self.kind} {self.version}\n".encode())
            for name, pieces in arrays.items():
                size += stream.write(bytes(-size % _ALIGNMENT))
                start, rows = size, 0
                for piece in pieces:
                    size += stream.write(
                        np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
                    )
                    rows += len(piece)
                index[name] = [piece.dtype.str, [rows, *piece.shape[1:]], start]
            text = json.dumps({"facts": facts, "arrays": index}).encode()
            stream.write(text + len(text).to_bytes(_LENGTH_BYTES, "little"))

    def read(self, path: str | Path) -> tuple[Any, dict[str, np.ndarray]]:
        """The facts, and read-only arrays that stay valid even if the file is replaced."""
        try:
            with Path(path).open("rb") as stream:
                if not self.holds(path):
                    raise FoldlensError(f"{path} is not a Foldlens {self.kind}.")
                data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise FoldlensError(f"{path} cannot be read: {os_reason(error)}.") from error
        with self.parsing(path):
            if int(data.readline().split()[-1]) > self.version:
                raise FoldlensError(f"{path} was written by a newer Foldlens: upgrade to open it.")
            length = int.from_bytes(data[-_LENGTH_BYTES:], "little")
            if length > len(data):
                raise ValueError("no index")
            index = json.loads(data[-_LENGTH_BYTES - length : -_LENGTH_BYTES])
            return index["facts"], {
                name: np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
                for name, (dtype, shape, start) in index["arrays"].items()
            }

    @contextmanager
    def parsing(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Whatever a file's content fails to be, within this, is reported as damage."""
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise FoldlensError(f"{path} is a truncated or damaged {self.kind}.") from error


def release(array: np.ndarray) -> None:
    """Stop a large file's pages from counting as our memory. They stay in the system's cache."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, mmap.mmap) and len(owner) > _LARGE_BYTES and hasattr(owner, "madvise"):
        owner.madvise(mmap.MADV_DONTNEED)
