"""The columns of Batch's tables: what each shows, and how it sorts. No Qt."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.text import natural_key, one_line, percent
from foldlens.batch.table import BatchTable
from foldlens.batch.table_rows import beads
from foldlens.classify.schemes import SCHEMES, Scheme

NO_CALL, BLANK = "no confident class", "–"
_NATURALLY_SORTED = 5000  # texts; among more, putting 3.9 before 3.40 would stall the table


@dataclass(frozen=True)
class Column:
    title: str
    tip: str
    letters: int
    """Its width."""
    field: str
    show: Callable[..., str] = one_line
    """Writes the field's value, which is not blank, and then that of `second`."""
    _: KW_ONLY
    second: str = ""
    sorted_by: str = ""
    stretches: bool = False
    is_number: bool = False
    optional: bool = False
    """Hidden while it has nothing to show but blanks, or `unremarkable`."""
    unremarkable: str | None = None

    def text(self, table: BatchTable, row: int) -> str:
        value = table.cell(row, self.field) if self.field in table.columns else None
        if value is None:
            return ""
        return self.show(value, table.cell(row, self.second)) if self.second else self.show(value)

    def distinct(self, table: BatchTable) -> tuple[list[str], Indices]:
        """Its different texts, and which of them each row has."""
        values = table[self.field]
        if self.field in table.vocabularies and not self.second:
            texts = table.vocabularies[self.field].texts
            return ["" if each is None else self.show(each) for each in texts], values
        keys = np.nan_to_num(values, nan=-1)
        if self.second:
            keys = keys + np.nan_to_num(table[self.second]) * (keys.max(initial=0) + 2)
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        return [self.text(table, row) for row in firsts.tolist()], inverse

    def is_shown(self, table: BatchTable) -> bool:
        if not self.optional or self.field not in table.columns:
            return not self.optional
        if self.field in table.vocabularies:
            return any(
                each != self.unremarkable for each in table.vocabularies[self.field].texts[1:3]
            )
        return not np.isnan(table[self.field]).all()

    def sort_keys(self, table: BatchTable, rows: Indices) -> Floats:
        """A number for each row, in the order that people expect, and NaN for a blank."""
        field = self.sorted_by or self.field
        if field not in table.vocabularies:
            return np.asarray(table[field][rows] if field in table.columns else 0 * rows, float)
        texts = [each or "" for each in table.vocabularies[field].texts]
        keys = list(map(natural_key if len(texts) < _NATURALLY_SORTED else str.lower, texts))
        ranks = np.empty(len(texts))
        ranks[sorted(range(len(texts)), key=keys.__getitem__)] = np.arange(len(texts))
        ranks[[not each for each in texts]] = np.nan
        return np.asarray(ranks[table[field][rows]])


def describe_architecture(architecture: str) -> str:
    runs = (name + f" ×{count}" * (count > 1) for name, count in beads(architecture))
    return " + ".join(runs) or "no domain"


def _number(title: str, tip: str, letters: int, field: str, show: Any, **more: Any) -> Column:
    return Column(title, tip, letters, field, show, is_number=True, **more)


def _whole(value: float) -> str:
    return f"{value:,.0f}"


def _code(scheme: Scheme) -> Column:
    tip = f"The deepest {scheme.name} class that can be trusted. Click a row for its name"
    return Column(scheme.name, tip, scheme.code_width, scheme.key, lambda code: code or BLANK)


FILE = Column("File", "Double-click a row to open it in Inspect", 21, "file", stretches=True)
_PROTEIN = Column(
    "Protein", "Its name in the file", 16, "protein", stretches=True, optional=True, unremarkable=""
)
_CHAIN = Column(
    "Chain", "The author's name for the chain", 6, "chain", optional=True, unremarkable="A"
)
_DOMAIN = Column(
    "Domain",
    "Sorts by the number of domains in the chain",
    10,
    "domains",
    lambda count, name: f"{name} of {count:.0f}" if count else "none",
    second="domain",
)
_RANGE = Column("Range", "In the file's own numbering", 11, "chopping", sorted_by="first")
_LENGTH = _number("Length", "Residues in the domain", 7, "residues", _whole)
_PLDDT = _number("pLDDT", "The domain's mean", 7, "plddt", _whole, optional=True)
NAME = Column(
    "Name",
    "What biologists call its class",
    24,
    "name",
    lambda name: name or NO_CALL,
    stretches=True,
)
_HIT = Column("Best hit", "The most similar known domain", 16, "hit", stretches=True)
_SCORE = _number(
    "Score", "Of that hit, from 0 to 1 for the same shape", 6, "score", "{:.2f}".format
)
OWN_MODEL = Column(
    "Your model",
    "The class that your model calls",
    18,
    "own",
    lambda label: label or NO_CALL,
    stretches=True,
    optional=True,
)
ARCHITECTURE = Column(
    "Architecture",
    "Its domains in order. A question mark is one with no known fold",
    70,
    "architecture",
    describe_architecture,
    stretches=True,
)
_PROTEIN_LENGTH = _number("Length", "Residues in the chain", 7, "chain_residues", _whole)
_DOMAIN_COUNT = _number("Domains", "How many the chain has", 9, "domains", _whole)

DOMAIN_COLUMNS = (
    FILE,
    _number(
        "Likeness",
        "To the domain that you asked about, from 0 to 1",
        9,
        "likeness",
        "{:.2f}".format,
        optional=True,
    ),
    _number(
        "E-value",
        "How many unrelated domains of this batch would be as alike by chance",
        9,
        "evalue",
        "{:.1g}".format,
        optional=True,
    ),
    _CHAIN,
    _DOMAIN,
    _RANGE,
    _LENGTH,
    _PLDDT,
    NAME,
    _number("Prob.", "How likely that name is", 6, "probability", percent),
    Column("Why no call", "Why it has no fold, or how it seems miscut", 12, "status"),
    OWN_MODEL,
    _number(
        "Its prob.",
        "How likely your model's class is",
        9,
        "own_probability",
        percent,
        optional=True,
    ),
    *map(_code, SCHEMES),
    _HIT,
    _SCORE,
    _PROTEIN,
)
PROTEIN_COLUMNS = (
    FILE,
    replace(_PROTEIN, letters=22),
    _CHAIN,
    _PROTEIN_LENGTH,
    _number("pLDDT", "The chain's mean", 7, "chain_plddt", _whole, optional=True),
    _DOMAIN_COUNT,
    _number("Cut conf.", "The confidence in the split into domains", 9, "confidence", percent),
    ARCHITECTURE,
)
ARCHITECTURE_COLUMNS = (
    _number("Proteins", "Double-click a row to list them", 9, "members", _whole),
    _DOMAIN_COUNT,
    ARCHITECTURE,
    replace(FILE, title="For example", tip="The first of them"),
)
_CLUSTER = _number("Cluster", "Numbered from the largest", 8, "cluster", _whole)
MEMBER_COLUMNS = (FILE, _PROTEIN, _CHAIN, _DOMAIN, _RANGE, _LENGTH, _PLDDT, _HIT, _SCORE)
CLUSTER_COLUMNS = (
    _CLUSTER,
    _number("Domains", "How many the cluster has", 9, "members", _whole),
    replace(FILE, title="Representative", tip="The most typical member. Double-click to open it"),
    *MEMBER_COLUMNS[1:],
)
NEW_COLUMNS = (_CLUSTER, *MEMBER_COLUMNS)


def in_full(table: BatchTable, row: int, by_domain: bool) -> str:
    """What the columns may have had to cut short."""
    parts = [table.cell(row, field) for field in ("file", "protein", "problem")]
    if not by_domain:
        return "   ·   ".join(filter(None, [*parts, ARCHITECTURE.text(table, row)]))
    parts.append(table.cell(row, "chopping"))
    for scheme in SCHEMES:
        if code := table.cell(row, scheme.key):
            familiar, official = table.names.get(code, ["", ""])
            also = f" ({official})" if official not in ("", familiar) else ""
            chance = table.cell(row, f"{scheme.key}_probability")
            also += "" if chance is None else f", {percent(chance)}"
            parts.append(f"{scheme.name} {code} {familiar}{also}")
    parts += [table.cell(row, "own"), table.cell(row, "status")]
    if hit := table.cell(row, "hit"):
        parts.append(f"Best hit: {hit}, {_SCORE.text(table, row)}")
    return "   ·   ".join(filter(None, parts))
