"""Tables in, as spreadsheets save them, and tables out, safe to open in one."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from foldlens.base.files import check_size, read_file
from foldlens.errors import FoldlensError

MAX_TABLE_BYTES = 200_000_000
TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")
_DELIMITERS = "\t,;"
_HEADER_SEARCH_ROWS = 30
# What a spreadsheet would run. A chopping such as -3-18 is harmless, and stays as it is.
_FORMULA = re.compile(r"\s*(?:[=+@]|-(?![\d.]+(?:[A-Za-z]?[-_,]+\d+)*[A-Za-z]?$).)", re.DOTALL)


class NoHeader(FoldlensError):
    """No row of the table names the required columns."""


@dataclass(frozen=True)
class Row:
    """A table's row. Every cell is text, and an absent one is empty."""

    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    """In lower case."""
    rows: tuple[Row, ...]

    def locate(self, file: str) -> Path:
        """The file that a cell names: a relative path starts from the table's folder."""
        return locate(self.path.parent, file)


def locate(folder: Path, file: str) -> Path:
    """The file that a path typed on any system names, starting from a folder."""
    return folder / os.path.expanduser(file.replace("\\", "/"))  # noqa: PTH111 - Path's can raise


def read_table(path: str | Path, required: Sequence[str]) -> Table:
    """Read a text or .xlsx table. Its header is the first row with all the required columns."""
    path = Path(path)
    data = read_file(path, MAX_TABLE_BYTES)
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            grids: Iterable[Iterator[Sequence[object]]] = _sheets(data, path)
        else:
            text = data.decode("utf-8-sig")
            grids = (
                csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True)
                for mark in _DELIMITERS
            )
        for grid in grids:
            if table := _below_header(grid, path, required):
                return table
    except UnicodeDecodeError as error:
        raise FoldlensError(f"{path} is not UTF-8 text: save it as CSV UTF-8 or .xlsx.") from error
    except csv.Error as error:
        raise FoldlensError(f"{path} is not a readable table: {error}.") from error
    raise NoHeader(f"{path} has no header row with the columns {', '.join(required)}.")


def format_row(cells: Iterable[object]) -> str:
    """One line of tab-separated text, in which no cell can act as a formula."""
    line = io.StringIO()
    texts = ("" if cell is None else re.sub(r"[\t\r\n]", " ", str(cell)) for cell in cells)
    csv.writer(line, delimiter="\t", lineterminator="\n").writerow(
        f"'{text}" if _FORMULA.match(text) and not _is_number(text) else text for text in texts
    )
    return line.getvalue()


def format_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A header and its rows as tab-separated text."""
    return format_row(columns) + "".join(map(format_row, rows))


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-[\d.]+e[-+]?\d+|-inf", text) is not None


def _sheets(data: bytes, path: Path) -> list[Iterator[Sequence[object]]]:
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        check_size(sum(member.file_size for member in members), str(path), MAX_TABLE_BYTES)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        return [iter(list(sheet.values)) for sheet in book.worksheets]
    except FoldlensError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise FoldlensError(f"{path} is not a readable .xlsx workbook.") from error


def _below_header(
    grid: Iterator[Sequence[object]], path: Path, required: Sequence[str]
) -> Table | None:
    lines = enumerate(grid, start=1)
    for line, cells in lines:
        columns = [_text(cell).lower() for cell in cells]
        if set(required) <= set(columns):
            break
        if line == _HEADER_SEARCH_ROWS:
            return None
    else:
        return None
    named = [column for column in columns if column]
    if len(set(named)) < len(named):
        repeated = next(column for column in named if named.count(column) > 1)
        raise FoldlensError(f"{path} has two columns named {repeated}.")
    rows = (_row(line, cells, columns, path) for line, cells in lines if any(map(_text, cells)))
    return Table(path, tuple(named), tuple(row for row in rows if row is not None))


def _row(line: int, cells: Sequence[object], columns: list[str], path: Path) -> Row | None:
    texts = [_text(cell) for cell in cells]
    if [text.lower() for text in texts] == columns:  # two tables pasted one below the other
        return None
    if any(texts[len(columns) :]):
        raise FoldlensError(
            f"{path}, row {line}, has more cells than the header: put quotes around a cell "
            "that holds a comma."
        )
    for column, cell in zip(columns, cells, strict=False):
        if column in {"file", "id", "label", "chopping"} and _was_converted(cell, column):
            raise FoldlensError(
                f"{path}, row {line}: the spreadsheet turned the {column} into the number or "
                f"date {cell}. Format the column as text and type it again."
            )
    return Row(line, {column: text for column, text in zip(columns, texts, strict=False) if column})


def _was_converted(cell: object, column: str) -> bool:
    """Whether a workbook lost what was typed: 1.10 became 1.1, or 1e10 ten billion."""
    if cell is None or isinstance(cell, str):
        return False
    return not (isinstance(cell, int) and column == "label")


def _text(cell: object) -> str:
    text = "" if cell is None else str(cell).strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text
