"""A user's own table of feature values, such as SVMfold's."""

import os
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.tables import Row, Table, read_table
from foldlens.errors import FoldlensError
from foldlens.features.samples import Sample

TABLE = "Table"
_LARGEST = 1e100  # whose square is still finite
_NOT_VALUES = {"id", "file", "chain", "chopping", "label", "group", "split"}


class FeatureTable:
    """Rows are told apart by `file`, `chain` and `chopping`. Other columns hold numbers."""

    name = TABLE

    def __init__(self, path: str | Path) -> None:
        table = read_table(path, ["file"])
        self.path = table.path
        self.columns = tuple(column for column in table.columns if column not in _NOT_VALUES)
        if not self.columns:
            raise FoldlensError(f"{path} has no columns of values.")
        self._values: dict[tuple[str, str, str], Floats] = {}
        for row in table.rows:
            key = os.path.realpath(table.locate(row["file"])), row["chain"], row["chopping"]
            if key in self._values:
                raise FoldlensError(f"{path}, row {row.line}, repeats {row['file']}.")
            self._values[key] = self._numbers(table, row)

    def find(self, sample: Sample) -> Floats | None:
        path = os.path.realpath(sample.path)
        keys = ((path, chain, sample.chopping) for chain in (sample.chain, ""))
        return next((self._values[key] for key in keys if key in self._values), None)

    def objection(self, sample: Sample) -> str | None:
        if self.find(sample) is None:
            return f"{self.path.name} has no row with this file, chain and chopping."
        return None

    def _numbers(self, table: Table, row: Row) -> Floats:
        values = np.full(len(self.columns), np.nan)
        for index, column in enumerate(self.columns):
            try:
                values[index] = float(row[column].replace(",", "."))
            except ValueError:
                break
        if len(bad := np.flatnonzero(~(np.abs(values) < _LARGEST))):
            column = self.columns[bad[0]]
            raise FoldlensError(
                f'{table.path}, row {row.line}: {column} is "{row[column]}", which is no number.'
            )
        return values
