"""The tables of a CIF file, with the long ones left as text until they are asked for.

gemmi makes a string of every value, and holds the interpreter until it is done. So it gets the
short tables only, and NumPy cuts the long ones into columns, a chunk at a time.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from gemmi import cif
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, Texts
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError

MAX_VALUE_LENGTH = 80
_LONG_TABLE = 2_000  # bytes
_CHUNK = 1 << 20
_OUR_OWN = "_foldlens"  # stays in the header, as our REMARK lines do
_LOOP = re.compile(rb"\nloop_\s+((?:_\S+\s+)+)")
_NEXT_ITEM = re.compile(rb"\n[ \t]*+(?:_|loop_|data_|save_|stop_)", re.IGNORECASE)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype="<u8")


class _NotPlain(Exception):
    """The values are not simply words between spaces, or do not fill whole rows."""


def read_document(text: bytes) -> cif.Document:
    """Parse mmCIF text."""
    try:
        return cif.read_string(text.decode(errors="replace"))
    except (ValueError, RuntimeError) as error:
        detail = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error).splitlines()[0])
        raise FoldlensError(f"it is truncated or damaged mmCIF ({detail})") from error


class CifTables:
    """One block of a file: the first with atoms, if it has several."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._long: dict[str, re.Match[bytes]] = {}
        self._ends: dict[str, int] = {}
        self.header = b"".join(self._short_parts())
        """The text without its long tables."""
        try:
            document = read_document(self.header)
        except FoldlensError:
            document = cif.Document()
        if len(document) != 1:  # a fault is reported by its line in the whole text
            document, self.header, self._long = read_document(text), text, {}
        if not len(document):
            raise FoldlensError("it holds no data")
        self._short = next(
            (b for b in document if b.find_values("_atom_site.Cartn_x")), document[0]
        )

    def __reduce__(self) -> tuple[type["CifTables"], tuple[bytes]]:
        return CifTables, (self._text,)

    def has(self, category: str) -> bool:
        return category in self._long or category in self._short.get_mmcif_category_names()

    def block(self, *categories: str) -> cif.Block:
        """The short tables, and these long ones too."""
        wanted = [each for each in categories if each in self._long]
        if not wanted:
            return self._short
        loops = (self._text[self._long[each].start() : self._ends[each]] for each in wanted)
        try:
            return read_document(b"".join([self.header, *loops]))[0]
        except FoldlensError:
            read_document(self._text)  # for the same fault, with its own line number
            raise

    def rows(self, category: str, *tags: str) -> list[list[str]]:
        """Unquoted, with nulls blank. There are none unless the table has all of these tags."""
        table = self.block(category).find(category, list(tags))
        return [list(map(cif.as_string, row)) for row in table]

    def columns(
        self, category: str, tags: Sequence[str], progress: Progress = no_progress
    ) -> dict[str, Texts]:
        """Those of these columns that the table has: unquoted, with `?` and `.` as written."""
        if category in self._long:
            try:
                return self._cut_columns(category, tags, progress)
            except _NotPlain:
                pass
        block, found = self.block(category), {}
        for tag in tags:
            if values := list(block.find_values(category + tag)):
                texts = {
                    each: each if cif.is_null(each) else cif.as_string(each) for each in {*values}
                }
                _check_length(tag, max(map(len, texts.values())))
                found[tag] = np.array([texts[each].encode() for each in values], dtype=np.bytes_)
        return found

    def _short_parts(self) -> Iterator[bytes]:
        text, kept, at = self._text, 0, 0
        while loop := _LOOP.search(text, at):
            at = _end_of_values(text, loop.end())
            category = loop[1].partition(b".")[0].decode(errors="replace").lower() + "."
            is_long = at - loop.end() > _LONG_TABLE and not category.startswith(_OUR_OWN)
            # A text field might hold anything, even what looks like the table's end.
            if is_long and text.find(b";", loop.end(), at) < 0 and category not in self._long:
                self._long[category], self._ends[category] = loop, at
                yield text[kept : loop.start()]
                kept = at
        yield text[kept:]

    def _cut_columns(
        self, category: str, tags: Sequence[str], progress: Progress
    ) -> dict[str, Texts]:
        loop, end = self._long[category], self._ends[category]
        listed = loop[1].decode(errors="replace").lower().split()
        places = {t: listed.index(key) for t in tags if (key := category + t.lower()) in listed}
        parts: dict[str, list[Texts]] = {tag: [] for tag in places}
        at = loop.end()
        while at < end:
            progress(at, len(self._text))
            stop = end if end - at <= _CHUNK else self._text.rfind(b"\n", at, at + _CHUNK)
            data, starts, sizes = _words(self._text[at:stop] if stop > at else b"")
            whole = len(starts) - len(starts) % len(listed)
            if not whole or (stop == end and whole < len(starts)):
                raise _NotPlain
            for tag, place in places.items():
                own = slice(place, whole, len(listed))
                parts[tag].append(_column(tag, data, starts[own], sizes[own]))
            at = stop if whole == len(starts) else at + int(starts[whole])
        return {tag: np.concatenate(parts.pop(tag)) for tag in places}


def _end_of_values(text: bytes, start: int) -> int:
    """Where a table stops, before any comments. Whatever can follow it has an underscore."""
    end, at = len(text), start
    while (underscore := text.find(b"_", at)) >= 0:
        at = underscore + _CHUNK
        if found := _NEXT_ITEM.search(text, max(start - 1, underscore - 200), at + 200):
            end = found.start()
            break
    while (line := text.rfind(b"\n", start, end)) >= 0 and text[line:end].lstrip()[:1] in b"#":
        end = line
    return end


def _words(chunk: bytes) -> tuple[NDArray[np.uint8], Indices, Indices]:
    """The chunk with room to read past its end, and the start and size of each value in it."""
    padded = np.frombuffer(b"".join([b" ", chunk, bytes(MAX_VALUE_LENGTH + 8)]), np.uint8)
    in_word, data = padded > ord(" "), padded[1:]
    edges = np.flatnonzero(in_word[1:] != in_word[:-1])
    starts, sizes = edges[::2], edges[1::2] - edges[::2]
    if b"#" in chunk and (data[starts] == ord("#")).any():
        raise _NotPlain
    for quote in b"'\"":
        if quote in chunk:
            quoted = np.flatnonzero(data[starts] == quote)
            if ((data[starts[quoted] + sizes[quoted] - 1] != quote) | (sizes[quoted] < 2)).any():
                raise _NotPlain
    return data, starts, sizes


def _column(tag: str, data: NDArray[np.uint8], starts: Indices, sizes: Indices) -> Texts:
    """Fetches each value as one or more integers, which is far quicker than byte by byte."""
    first = data[starts]
    if (width := int(sizes.max())) == 1:
        return first.view("S1")
    if (quoted := (first == ord('"')) | (first == ord("'"))).any():
        starts, sizes = starts + quoted, sizes - 2 * quoted
        width = max(1, int(sizes.max()))
    _check_length(tag, width)
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    if width <= 8:
        size = 1 << (width - 1).bit_length()
        values = (eights[starts] & _FIRST_BYTES[sizes]).astype(f"<u{size}")
    else:
        steps = np.arange(0, width, 8)
        size = 8 * len(steps)
        values = eights[starts[:, None] + steps] & _FIRST_BYTES[(sizes[:, None] - steps).clip(0, 8)]
    return np.asarray(values.view(f"S{size}").ravel())


def _check_length(tag: str, length: int) -> None:
    if length > MAX_VALUE_LENGTH:
        raise FoldlensError(f"its {tag} is over the limit of {MAX_VALUE_LENGTH} characters")
