"""The `.flbatch` file: a batch's inputs, rows, edits and domains, mapped when it is reopened."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from foldlens.base.array_file import ArrayFormat
from foldlens.base.progress import Progress, no_progress
from foldlens.base.tables import format_row
from foldlens.batch.table import NUMBERS, TEXTS, BatchTable, Vocabulary
from foldlens.batch.table_rows import headers, stored_as_text, stored_from_text
from foldlens.batch.work import Settings
from foldlens.inputs.items import Item
from foldlens.inputs.listing import item_at
from foldlens.search.library import array_pieces, encoder_name, stored_library

SUFFIX = ".flbatch"
FORMAT = ArrayFormat("batch", 1)


@dataclass(frozen=True, eq=False)
class SavedBatch:
    items: Sequence[Item]
    """With their edits. Those of archives must be `located` before they are read."""
    done: int
    """How many of the items have their rows."""
    settings: Settings
    table: BatchTable


def is_saved_batch(path: str | Path) -> bool:
    return str(path).lower().endswith(SUFFIX) or FORMAT.holds(path)


def save_batch(path: str | Path, batch: SavedBatch) -> None:
    table = batch.table
    facts = {
        "items": [
            [
                *(item.file, place_of(item), item.identifier, item.chain, item.k, item.problem),
                *(item.name, {key: stored_as_text(stored) for key, stored in item.domains}),
            ]
            for item in batch.items
        ],
        "done": batch.done,
        "method": batch.settings.method,
        "models": batch.settings.models,
        "headers": headers(batch.settings),
        "names": table.names,
        "texts": {name: table.vocabularies[name].texts[1:] for name in TEXTS},
        "encoder": encoder_name(),
    }
    columns = {f"column {name}": [table[name]] for name in (*TEXTS, *NUMBERS)}
    FORMAT.write(path, facts, {**columns, **array_pieces(table.shapes)})


def open_batch(path: str | Path, progress: Progress = no_progress) -> SavedBatch:
    facts, arrays = FORMAT.read(path)
    with FORMAT.parsing(path):
        items = [
            Item(
                *(file, place, (), identifier, chain, k, problem, name),
                domains=tuple((key, stored_from_text(text)) for key, text in edits.items()),
            )
            for file, place, identifier, chain, k, problem, name, edits in facts["items"]
        ]
        settings = Settings(method=facts["method"], models=tuple(facts["models"]))
        texts = facts["texts"]
        for name, header in headers(settings).items():
            texts[name] = _under(header, facts["headers"][name], texts[name])
        table = BatchTable(
            {name: arrays[f"column {name}"] for name in (*TEXTS, *NUMBERS)},
            {name: Vocabulary(texts[name]) for name in TEXTS},
            facts["names"],
            (stored_library(arrays, facts["encoder"], progress),),
        )
        limits = {name: len(texts[name]) + 1 for name in TEXTS}
        limits |= {"item": len(items), "entry": table.entry_count}
        if any(len(column) != len(table) for column in table.columns.values()) or any(
            np.any((table[name] < 0) | (table[name] >= limit)) for name, limit in limits.items()
        ):
            raise ValueError("a column does not fit")
        return SavedBatch(items, int(facts["done"]), settings, table)


def place_of(item: Item) -> str:
    """Its full path, which may lead into an archive."""
    return f"{item.members[0].archive}/{item.members[0].name}" if item.members else item.path


def located(item: Item) -> Item:
    """A reopened item, with its place in its archive as that is now."""
    if not item.path or os.path.lexists(item.path):
        return item
    found = item_at(item.path)
    return replace(item, path=found.path, members=found.members, problem=found.problem)


def _under(header: list[str], written: list[str], lines: list[str]) -> list[str]:
    """Lines that another release wrote, with today's columns."""
    if header == written:
        return lines
    rows = (dict(zip(written, cells, strict=True)) for cells in csv.reader(lines, delimiter="\t"))
    return [format_row(row.get(column) for column in header) for row in rows]
