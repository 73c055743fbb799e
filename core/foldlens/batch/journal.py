"""Finished results, kept on disk as they arrive so that a killed run can go on."""

import base64
import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from foldlens import __version__
from foldlens.base.output import writing
from foldlens.batch.work import ItemResult, Settings
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item, local_files
from foldlens_resources import ROOT

_HEADING = b"foldlens journal 1\n"
_ARRAY = "__array__"


class Journal:
    """A line for each finished item: a checksum, a key, its exports' stamp and the result.

    The key stands for the settings, the models, and the input's size and time, so a result is
    found again only while it still holds. Failures are not kept, so they are tried again. Lines
    are only ever added, which makes it safe for two runs to share a journal.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self._path, self._exports = path, settings.export is not None
        self._places: dict[bytes, int] = {}
        models = [*map(Path, settings.models), *sorted((ROOT / "models").rglob("*"))]
        self._settings = _digest((__version__, settings), models)
        with writing(self._path):
            self._stream = path.open("a+b")
            self._stream.seek(0)
            first = self._stream.readline(len(_HEADING))
            if first not in (b"", _HEADING):
                self._stream.close()
                raise FoldlensError(f"{path} is in the way of this run's journal: move it.")
            if first:
                self._index()
            else:
                self._append(_HEADING)

    def key(self, item: Item) -> bytes:
        """Stands for an item as it is now."""
        return _digest((self._settings, item), local_files(item))

    def recall(self, item: Item) -> int | None:
        """Where its result is kept, if that still holds and its exports are as it left them."""
        place = self._places.get(self.key(item)) if self._places else None
        if place is not None and self._exports:
            _, written, entry = self._line(place)
            paths = json.loads(entry)["written"]
            if not paths or written != _digest(None, map(Path, paths)):
                return None
        return place

    def read(self, place: int) -> ItemResult:
        return ItemResult(**json.loads(self._line(place)[2], object_hook=_array_from_json))

    def add(self, results: Iterable[tuple[bytes, ItemResult]]) -> None:
        entries = [
            b"%s %s %s\n" % (key, _digest(None, map(Path, result.written)), _as_json(result))
            for key, result in results
            if not result.problems
        ]
        with writing(self._path):
            self._append(b"".join(b"%08x %s" % (zlib.crc32(each), each) for each in entries))

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._stream.close()

    def _line(self, place: int) -> list[bytes]:
        self._stream.seek(place)
        return self._stream.readline().split(b" ", 3)[1:]

    def _append(self, data: bytes) -> None:
        self._stream.seek(0, os.SEEK_END)
        self._stream.write(data)
        self._stream.flush()

    def _index(self) -> None:
        place, line = self._stream.tell(), b"\n"
        for line in self._stream:
            check, _, entry = line.partition(b" ")
            if check == b"%08x" % zlib.crc32(entry):
                self._places[entry.partition(b" ")[0]] = place
            place += len(line)
        if not line.endswith(b"\n"):  # a kill interrupted it
            self._append(b"\n")


@contextmanager
def journal_beside(output: Path) -> Iterator[Path]:
    """Where the run that writes a file keeps its journal, which goes once the run is complete."""
    yield (path := output.with_name(f"{output.name}.resume"))
    with suppress(OSError):
        path.unlink()


def _as_json(result: ItemResult) -> bytes:
    return json.dumps(vars(result), default=_array_as_json).encode()


def _array_as_json(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return {_ARRAY: [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}


def _array_from_json(fields: dict[str, Any]) -> Any:
    if _ARRAY not in fields:
        return fields
    dtype, shape, text = fields[_ARRAY]
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()


def _digest(subject: object, files: Iterable[Path]) -> bytes:
    stamps = []
    for path in files:
        with suppress(OSError, ValueError):
            status = path.stat()
            stamps.append((path.name, status.st_size, status.st_mtime_ns))
    return hashlib.blake2b(ascii((subject, stamps)).encode(), digest_size=12).hexdigest().encode()
