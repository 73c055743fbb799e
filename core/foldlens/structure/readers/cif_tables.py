"""The tables of a CIF file, with the long ones left as text until they are asked for.

gemmi makes a string of every value, and holds the interpreter until it is done. So it gets the
short tables only, and NumPy cuts the long ones into columns, a chunk at a time.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from gemmi import cif

from foldlens.base.arrays import Indices, Texts
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError

MAX_VALUE_LENGTH = 80
_LONG_TABLE = 2_000  # bytes
_CHUNK, _ROWS = 1 << 20, 100_000
_OUR_OWN = "_foldlens"  # stays in the header, as our REMARK lines do
_LOOP = re.compile(rb"\nloop_\s+((?:_\S+\s+)+)")
_NEXT_ITEM = re.compile(rb"\n[ \t]*+(?:_|loop_|data_|save_|stop_)", re.IGNORECASE)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype="<u8")

type _Cut = tuple[dict[str, Texts], int]
"""The columns of a chunk's whole rows, and how many bytes those take up."""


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
        with_atoms = [block for block in document if block.find_values("_atom_site.Cartn_x")]
        self._short = (with_atoms or document)[0]
        self.unread_blocks = len(with_atoms[1:])
        """How many later blocks have atoms too."""

    def __reduce__(self) -> tuple[type[CifTables], tuple[bytes]]:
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

    def span(self, category: str) -> slice | None:
        """Where a long table lies in the text, from the line end before it to its last value."""
        loop = self._long.get(category)
        return loop and slice(loop.start(), self._ends[category])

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
        whole: dict[str, Texts] = {}
        at, rows = loop.end(), 0
        while at < end:
            progress(at, len(self._text))
            stop = (
                end if end - at <= _CHUNK else max(at, self._text.rfind(b"\n", at, at + _CHUNK) + 1)
            )
            columns, used = _cut_aligned(self._text, at, stop, len(listed), places) or _cut_words(
                self._text[at:stop], len(listed), places
            )
            if stop == end and at + used < end:
                raise _NotPlain
            at, start = at + used, rows
            for tag, values in columns.items():
                _check_length(tag, values.itemsize)
                rows = start + len(values)
                expected = rows + (end - at) * len(values) // used * 5 // 4
                whole[tag] = _put(values, whole.get(tag), start, expected)
        return {tag: values[:rows] for tag, values in whole.items()}


def _put(values: Texts, column: Texts | None, start: int, expected: int) -> Texts:
    """Add to a column, with room to spare: joining its parts at the end would double the memory."""
    if column is None:
        if expected == len(values):
            return values
        column = values[:0]
    if start + len(values) > len(column) or values.itemsize > column.itemsize:
        larger = np.zeros(max(expected, len(column)), np.result_type(values, column))
        for at in range(0, start, _ROWS):  # changing the width holds the interpreter
            larger[:start][at : at + _ROWS] = column[:start][at : at + _ROWS]
        column = larger
    column[start : start + len(values)] = values
    return column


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


def _cut_aligned(
    text: bytes, at: int, stop: int, width: int, places: dict[str, int]
) -> _Cut | None:
    """The quick way, for a row to a line and values under each other, as the archives write."""
    length = text.find(b"\n", at, stop) + 1 - at
    if length <= 0 or any(text.find(sign, at, stop) >= 0 for sign in (b"#", b"'", b'"')):
        return None
    rows, rest = divmod(stop + 1 - at, length)  # the table's last line end lies beyond `stop`
    if rest > 1 or at + rows * length > len(text):
        return None
    grid = np.ndarray((rows, length), np.uint8, text, at)
    filled = np.append(False, grid.max(axis=0) > ord(" "))
    edges = np.flatnonzero(filled[1:] != filled[:-1])
    if len(edges) != 2 * width or filled[-1] or grid[:, edges[::2]].min() <= ord(" "):
        return None
    spans = edges.reshape(-1, 2).tolist()

    def column(start: int, end: int) -> Texts:
        size = end - start
        values = grid[:, start:end].view(f"S{size}")[:, 0].astype(f"S{_rounded_up(size)}")
        letters = values.view(np.uint8)
        letters *= letters > ord(" ")
        return values

    return {tag: column(*spans[place]) for tag, place in places.items()}, stop - at


def _cut_words(chunk: bytes, width: int, places: dict[str, int]) -> _Cut:
    """The general way, in which a row may run over several lines and out of the chunk."""
    padded = np.frombuffer(b"".join([b" ", chunk, bytes(MAX_VALUE_LENGTH + 8)]), np.uint8)
    in_word, data = padded > ord(" "), padded[1:]
    edges = np.flatnonzero(in_word[1:] != in_word[:-1])
    whole = len(edges) // (2 * width) * (2 * width)
    used = len(chunk) if whole == len(edges) else int(edges[whole])
    starts, sizes = edges[:whole:2], edges[1:whole:2] - edges[:whole:2]
    if not whole or (b"#" in chunk and (data[edges[::2]] == ord("#")).any()):
        raise _NotPlain
    if b"'" in chunk or b'"' in chunk:
        first = data[starts]
        quoted = np.flatnonzero((first == ord("'")) | (first == ord('"')))
        closed = (data[starts[quoted] + sizes[quoted] - 1] == first[quoted]) & (sizes[quoted] > 1)
        if not closed.all():
            raise _NotPlain
        starts[quoted] += 1
        sizes[quoted] -= 2
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))

    def column(tag: str, starts: Indices, sizes: Indices) -> Texts:
        """Fetches each value as integers, which is far quicker than byte by byte."""
        if (longest := max(1, int(sizes.max()))) <= 8:
            size = _rounded_up(longest)
            values = (eights[starts] & _FIRST_BYTES[sizes]).astype(f"<u{size}")
            return np.asarray(values.view(f"S{size}"))
        _check_length(tag, longest)
        steps = np.arange(0, longest, 8)
        values = eights[starts[:, None] + steps] & _FIRST_BYTES[(sizes[:, None] - steps).clip(0, 8)]
        return np.asarray(values.view(f"S{8 * len(steps)}")[:, 0].astype(f"S{longest}"))

    return {tag: column(tag, starts[a::width], sizes[a::width]) for tag, a in places.items()}, used


def _rounded_up(size: int) -> int:
    """To the size of an integer, if there is one as long, for quick comparison."""
    return size if size > 8 else 1 << (size - 1).bit_length()


def _check_length(tag: str, length: int) -> None:
    if length > MAX_VALUE_LENGTH:
        raise FoldlensError(f"its {tag} is over the limit of {MAX_VALUE_LENGTH} characters")
