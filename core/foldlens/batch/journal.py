"""Finished results, kept on disk as they arrive so that a killed run can go on."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foldlens import __version__
from foldlens.base.files import os_reason
from foldlens.batch.work import ItemResult, Settings
from foldlens.errors import FoldlensError
from foldlens.inputs.items import Item, local_files
from foldlens_resources import ROOT

_HEADING = b"foldlens journal 1\n"


class Journal:
    """A line for each finished item: a checksum, a key and the outcome as JSON.

    The key stands for the settings, the models, and the input's size and time, so a result is
    found again only while it still holds. Failures are not kept, so they are tried again. Lines
    are only ever added, which makes it safe for two runs to share a journal.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self._path = path
        self._places: dict[bytes, int] = {}
        models = [*map(Path, settings.models), *sorted((ROOT / "models").rglob("*"))]
        self._settings = _digest((__version__, settings), models)
        with self._writing():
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
        """Where its result is kept, if that still holds and its exports still exist."""
        place = self._places.get(self.key(item)) if self._places else None
        if place is None or not all(map(os.path.exists, self.read(place).written)):
            return None
        return place

    def read(self, place: int) -> ItemResult:
        self._stream.seek(place)
        return ItemResult(**json.loads(self._stream.readline().split(b" ", 2)[2]))

    def add(self, results: Iterable[tuple[bytes, ItemResult]]) -> None:
        entries = [
            b"%s %s\n" % (key, json.dumps(vars(outcome)).encode())
            for key, outcome in results
            if not outcome.problems
        ]
        with self._writing():
            self._append(b"".join(b"%08x %s" % (zlib.crc32(each), each) for each in entries))

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._stream.close()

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
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FoldlensError(f"{self._path} cannot be written: {os_reason(error)}.") from error


def _digest(subject: object, files: Iterable[Path]) -> bytes:
    stamps = []
    for path in files:
        with suppress(OSError, ValueError):
            status = path.stat()
            stamps.append((path.name, status.st_size, status.st_mtime_ns))
    return hashlib.blake2b(ascii((subject, stamps)).encode(), digest_size=12).hexdigest().encode()
