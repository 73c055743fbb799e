"""Lists of paths or identifiers, each perhaps with a chain and a k."""

import os
import re
from dataclasses import replace
from pathlib import Path

from foldlens.base.files import read_file
from foldlens.base.tables import MAX_TABLE_BYTES, NoHeader, locate, read_table
from foldlens.errors import FoldlensError
from foldlens.inputs.listing import Given
from foldlens.structure.fetch import is_identifier
from foldlens.structure.formats import is_structure_file

_LIST_ENDINGS = (".txt", ".tsv", ".csv", ".xlsx", ".list")
_SUBJECTS = ("file", "id", "path")


def is_list(path: str) -> bool:
    """Whether a path that could be anything is a list of inputs."""
    named_so = path.lower().endswith(_LIST_ENDINGS) and Path(path).is_file()
    return named_so and not is_structure_file(path)


def read_list(path: str | Path) -> list[Given]:
    """A table with a `file` or `id` column and perhaps `chain` and `k`, or else bare lines.

    Relative paths start from the list's own folder.
    """
    path = Path(path)
    requests = _from_table(path)
    if requests is None:
        try:
            text = read_file(path, MAX_TABLE_BYTES).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise FoldlensError(f"{path} has no header row with a column file or id.") from error
        requests = parse_lines(text, path.parent, str(path))
    if not requests:
        raise FoldlensError(f"{path} lists no structures.")
    return requests


def parse_lines(text: str, folder: Path, name: str) -> list[Given]:
    """Lines of `PATH-OR-ID [CHAIN [K]]`, or of several identifiers. `#` starts a comment line."""
    requests: list[Given] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line.strip(",;") and not line.startswith("#"):
            cells = _cells(line, folder)
            if not requests and cells[0].lower() in _SUBJECTS:  # a header, pasted with its columns
                continue
            rows = [[each] for each in cells] if all(map(is_identifier, cells)) else [cells]
            requests += [_request(row, folder, f"{name}, line {number}") for row in rows]
    return requests


def _from_table(path: Path) -> list[Given] | None:
    for subject in _SUBJECTS:
        try:
            table = read_table(path, [subject])
        except NoHeader:
            continue
        return [
            replace(
                _request(
                    [row[subject] or row["id"], row["chain"], row["k"]],
                    path.parent,
                    f"{path}, row {row.line}",
                ),
                chopping=row["chopping"],
                label=row["label"],
            )
            for row in table.rows
        ]
    return None


def _cells(line: str, folder: Path) -> list[str]:
    """Split a line, unless that would cut up the name of a file that exists."""
    if _exists(folder, line):
        return [line]
    if mark := next((each for each in "\t,;" if each in line), None):
        return [cell.strip().strip('"') for cell in line.rstrip(mark).split(mark)]
    for extras in (1, 2):
        if _exists(folder, (cells := line.rsplit(maxsplit=extras))[0]):
            return cells
    return line.split() if is_identifier(line.split()[0]) else [line]


def _exists(folder: Path, text: str) -> bool:
    return os.path.exists(locate(folder, text))  # noqa: PTH110 - Path's raises on a long line


def _request(cells: list[str], folder: Path, where: str) -> Given:
    text, chain, k, *rest = [*cells, "", ""]
    if not text or any(rest) or "\0" in text:
        return Given(text or where, problem=f"{where}, is not a path or ID, a chain and a k.")
    if not re.fullmatch(r"(0*[1-9]\d{,5}(\.0)?|auto)?", k, re.IGNORECASE):
        return Given(text, problem=f"{where}: k must be a whole number from 1 up, not {k}.")
    if _exists(folder, text) or not is_identifier(text):
        text = str(locate(folder, text))
    return Given(text, chain or None, int(float(k)) if k[:1].isdigit() else None)
