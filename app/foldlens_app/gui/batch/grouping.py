"""Counting a batch's rows by class and by architecture. No Qt."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Indices, Mask
from foldlens.batch.table import CALLS, BatchTable
from foldlens.classify.schemes import SCHEMES

MOST_DOMAINS = 8
"""Chains with more are counted with these."""
UNCALLED = "No confident class at this level"


@dataclass(frozen=True)
class ClassLevel:
    """A way to group domains by their call."""

    title: str
    field: str
    depth: int | None
    """None for a user's labels, which are taken whole."""
    has_deeper: bool = False

    def group(self, code: str) -> str:
        """The class at this level, or "" for a call that stops above it."""
        if self.depth is None:
            return code
        parts = code.split(".")
        return ".".join(parts[: self.depth]) if len(parts) >= self.depth else ""

    def count(self, table: BatchTable, rows: Mask) -> Counter[str]:
        counts, codes = Counter[str](), table.vocabularies[self.field].texts
        for code, count in zip(codes, np.bincount(table[self.field][rows]).tolist(), strict=False):
            if code is not None and count:
                counts[self.group(code)] += count
        return counts

    def describe(self, table: BatchTable, group: str) -> str:
        familiar = table.names.get(group, [""])[0] if self.depth else ""
        return f"{familiar}  {group}".strip() or UNCALLED


LEVELS = tuple(
    ClassLevel(f"{scheme.name} {level.lower()}", scheme.key, depth, depth < len(scheme.levels))
    for scheme in SCHEMES
    for depth, level in enumerate(scheme.levels, start=1)
)
OWN_LEVEL = ClassLevel("Your model's classes", CALLS[-1], None)


def first_rows(table: BatchTable, rows: Mask) -> Indices:
    """The first row of each chain that has one of these. Problems are no chains."""
    starts = table.chain_starts[np.bincount(table.chain_of, rows) > 0]
    return np.asarray(starts[table["problem"][starts] == 0])


def count_domains(table: BatchTable, rows: Mask) -> list[int]:
    """How many chains have 0, 1, 2… domains."""
    counts = np.minimum(table["domains"][first_rows(table, rows)], MOST_DOMAINS).astype(np.intp)
    return [int(count) for count in np.bincount(counts, minlength=MOST_DOMAINS + 1)]


def one_of_each(table: BatchTable, field: str, rows: Indices) -> tuple[BatchTable, Indices]:
    """The first row with each value, commonest first, and a table with their `members` counted."""
    _, firsts, counts = np.unique(table[field][rows], return_index=True, return_counts=True)
    members = np.full(len(table), np.nan)
    members[rows[firsts]] = counts
    return table.with_columns(members=members), rows[firsts][np.lexsort((firsts, -counts))]
