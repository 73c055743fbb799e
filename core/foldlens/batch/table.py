"""A batch's results as columns, so that 100,000 rows are filtered, sorted and saved at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldlens.base.arrays import Indices, Mask
from foldlens.classify.schemes import SCHEMES
from foldlens.search.library import Library
from foldlens.structure.chain import Chain

type Cells = dict[str, Any]
"""A row: a domain, a chain with no domain, or a problem. What does not apply to it is left out."""

SCHEME_CALLS = tuple(scheme.key for scheme in SCHEMES)
CALLS = (*SCHEME_CALLS, "own")
"""The columns of class codes. An empty code is an answer with no call."""
TEXTS = (
    *("file", "problem"),
    # Of the chain.
    *("protein", "chain", "architecture", "stored", "chain_line"),
    # Of the domain.
    *("domain", "chopping", "name", "lineage", "status", "hit", "domain_line"),
    *CALLS,
)
NUMBERS = (
    "item",
    # Of the chain.
    *("chain_residues", "chain_plddt", "domains", "confidence"),
    # Of the domain.
    *("place", "first", "residues", "plddt", "packing", "probability", "score", "entry"),
    *(f"{call}_probability" for call in CALLS),
)
type ClassNames = dict[str, list[str]]
"""The familiar and the official name of CATH's and SCOPe's classes, by code."""


class Vocabulary:
    """The different texts of a column, each with a number. It only grows. Number 0 is for none."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts: list[str | None] = [None, *texts]

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {text: number for number, text in enumerate(self.texts)}

    def number(self, text: str | None) -> int:
        number = self._numbers.setdefault(text, len(self.texts))
        if number == len(self.texts):
            self.texts.append(text)
        return number


@dataclass(frozen=True, eq=False)
class NewRows:
    rows: list[Cells] = field(default_factory=list)
    names: ClassNames = field(default_factory=dict)
    shapes: list[Library] = field(default_factory=list)
    """The rows' entries count through these."""

    def add(self, other: NewRows) -> None:
        before = sum(map(len, self.shapes))
        for row in other.rows:
            self.rows.append(row | {"entry": row["entry"] + before} if "entry" in row else row)
        self.names.update(other.names)
        self.shapes.extend(other.shapes)


@dataclass(frozen=True, eq=False)
class BatchTable:
    """A change gives a new table, so a thread can go on with the one it was handed.

    A chain's rows lie together, in order. A domain's `entry` stays the same in every later table.
    """

    columns: Mapping[str, np.ndarray] = field(
        default_factory=lambda: (
            {name: np.empty(0, np.int32) for name in TEXTS}
            | {name: np.empty(0) for name in NUMBERS}
        )
    )
    """A text is its number in the column's vocabulary. A blank number is NaN."""
    vocabularies: Mapping[str, Vocabulary] = field(
        default_factory=lambda: {name: Vocabulary() for name in TEXTS}
    )
    names: ClassNames = field(default_factory=dict)
    shapes: tuple[Library, ...] = ()

    def __len__(self) -> int:
        return len(self.columns["item"])

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def cell(self, row: int, column: str) -> Any:
        """A text, a number or None."""
        value = self.columns[column][row].item()
        if column in self.vocabularies:
            return self.vocabularies[column].texts[value]
        return None if value != value else value

    def texts(self, column: str, rows: Indices) -> list[Any]:
        return list(map(self.vocabularies[column].texts.__getitem__, self[column][rows].tolist()))

    def where(self, column: str, test: Callable[[str], object]) -> Mask:
        """The rows whose text passes. Each different text is tested once."""
        passed = [each is not None and bool(test(each)) for each in self.vocabularies[column].texts]
        return np.asarray(np.array(passed)[self[column]])

    def with_rows(self, new: NewRows, start: int | None = None, stop: int = 0) -> BatchTable:
        """With more rows at the end, or in place of those from `start` up to `stop`."""
        start, stop = (len(self), len(self)) if start is None else (start, stop)
        added = {name: np.array([row.get(name) for row in new.rows], float) for name in NUMBERS}
        added["entry"] += self.entry_count
        for name, words in self.vocabularies.items():
            added[name] = np.array([words.number(row.get(name)) for row in new.rows], np.int32)
        columns = {
            name: np.concatenate([self[name][:start], values, self[name][stop:]])
            for name, values in added.items()
        }
        shapes = (*self.shapes, *filter(None, new.shapes))
        return BatchTable(columns, self.vocabularies, self.names | new.names, shapes)

    def with_columns(self, **columns: np.ndarray) -> BatchTable:
        return replace(self, columns={**self.columns, **columns})

    def rows_of_chain(self, item: int, key: str) -> Indices:
        rows = np.flatnonzero(self["item"] == item)
        return np.compress([chain == key for chain in self.texts("chain", rows)], rows)

    @cached_property
    def chain_starts(self) -> Indices:
        """The first row of each chain, and each problem's row."""
        return np.flatnonzero(~(self["place"] > 0))

    @cached_property
    def chain_of(self) -> Indices:
        """For each row, its place in `chain_starts`."""
        return np.asarray(np.cumsum(~(self["place"] > 0)) - 1)

    @property
    def entry_count(self) -> int:
        return sum(map(len, self.shapes))

    @cached_property
    def entries(self) -> Indices:
        """Each row's, or -1."""
        return np.array(np.nan_to_num(self["entry"], nan=-1), np.intp)

    @cached_property
    def live_entries(self) -> Indices:
        """Those that no edit has replaced, rising."""
        return np.sort(self.entries[self.entries >= 0])

    @cached_property
    def library(self) -> Library:
        """Of `live_entries`."""
        return Library.joined(self.shapes, self.live_entries)

    def domain(self, entry: int) -> Chain:
        return Library.joined(self.shapes, np.array([entry])).domain(0)

    def by_row(self, entries: Indices, values: Sequence[float] | np.ndarray) -> np.ndarray:
        """A column with values for the rows of some entries, and NaN for the rest."""
        spread = np.full(self.entry_count + 1, np.nan)
        spread[entries] = values
        return np.asarray(spread[self.entries])
