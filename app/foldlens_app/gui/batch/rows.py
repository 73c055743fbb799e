"""The rows of the Batch table, and what is counted and sorted in them. No Qt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.tables import format_row
from foldlens.base.text import one_line
from foldlens.batch.work import ItemResult
from foldlens.export import reports
from foldlens.inputs.items import Item

MOST_DOMAINS = 8
"""Chains with more are counted with these."""


class ResultRow(NamedTuple):
    """A domain, a chain with no domain, or a problem. It is flat, as there may be 100,000."""

    number: int
    """Its item's place in the batch."""
    item: Item
    file: str
    words: str
    """What the filter searches, in lower case."""
    problem: str = ""
    chain: str = ""
    domain: str = ""
    place: int = 0
    """The domain's place in its chain."""
    domains: int | None = None
    residues: int | None = None
    chopping: str = ""
    first: int | None = None
    """The number of the domain's first residue."""
    confidence: float | None = None
    codes: tuple[str, ...] = ("", "", "")
    """The calls of CATH, of SCOPe and of the user's model."""
    probabilities: tuple[float | None, ...] = (None, None, None)
    domain_line: str = ""
    chain_line: str = ""
    """This and `domain_line` are as the command line writes them."""


ClassNames = dict[tuple[int, str], str]
"""By a scheme's place in `ResultRow.codes`, and a code."""


def describe_class(names: ClassNames, scheme: int, code: str) -> str:
    """A code with its name. Many superfamilies have none, and borrow their parent's."""
    parent = names.get((scheme, code.rpartition(".")[0]), "") if code else ""
    return one_line(f"{code}  {names.get((scheme, code)) or (parent and f'in {parent}')}").strip()


def make_rows(
    number: int, item: Item, outcome: ItemResult, models: int, names: ClassNames
) -> list[ResultRow]:
    """An item's rows. The names of their classes are added to `names`."""
    name = Path(item.file).name or item.file
    file = one_line(str(PurePosixPath(item.name).parent / name))
    rows = []
    for report in outcome.chains:
        chain = ResultRow(
            number,
            item,
            file,
            file.lower(),
            chain=one_line(report["chain_key"]),
            domains=len(report["domains"]),
            confidence=report["confidence"],
            chain_line=format_row(reports.domains_row(report)),
        )
        if not report["domains"]:
            rows.append(chain._replace(residues=report["residues"]))
        lines = map(format_row, reports.classify_rows(report, models))
        for place, (domain, line) in enumerate(zip(report["domains"], lines, strict=True)):
            answers = reports.answers_in_order(domain, 1)
            words = [file, domain["domain"]]
            for scheme, answer in enumerate(answers):
                for code, title in answer.get("lineage", {}).items():
                    names[scheme, code] = title
                    words += [code, title]
            calls = [answer.get("call") for answer in answers]
            rows.append(
                chain._replace(
                    words=" ".join(words).lower() + " ",
                    domain=one_line(domain["domain"]),
                    place=place,
                    residues=domain["residues"],
                    chopping=domain["chopping"],
                    first=int(re.findall(r"-?\d+", domain["chopping"])[0]),
                    codes=tuple(call["code"] if call else "" for call in calls),
                    probabilities=tuple(call["probability"] if call else None for call in calls),
                    domain_line=line,
                )
            )
    problems = [
        one_line(each.removeprefix(f"{item.file}: ").replace(item.file, name))
        for each in outcome.problems
    ]
    return rows + [
        ResultRow(number, item, file, f"{file} {each}".lower(), each) for each in problems
    ]


@dataclass(frozen=True)
class ClassLevel:
    """A way to group domains by their call."""

    title: str
    scheme: int
    depth: int | None
    """None for a user's labels, which are taken whole."""

    def group(self, code: str) -> str:
        """The class at this level, or "" for a call that stops above it."""
        if self.depth is None:
            return code
        parts = code.split(".")
        return ".".join(parts[: self.depth]) if len(parts) >= self.depth else ""


DEEPEST = 4
LEVELS = tuple(
    ClassLevel(f"{name} {level}", scheme, depth)
    for scheme, (name, levels) in enumerate(
        [
            ("CATH", ["class", "architecture", "topology", "superfamily"]),
            ("SCOPe", ["class", "fold", "superfamily", "family"]),
        ]
    )
    for depth, level in enumerate(levels, start=1)
)
OWN_LEVEL = ClassLevel("Your model's classes", 2, None)


@dataclass(frozen=True)
class Filter:
    text: str = ""
    problems_only: bool = False
    domains: int | None = None
    group: tuple[ClassLevel, str] | None = None

    def apply(self, rows: Sequence[ResultRow], start: int = 0) -> Indices:
        """The places of the rows that pass, from `start` on."""
        kept: Sequence[int] = range(start, len(rows))
        for word in self.text.lower().split():
            if re.fullmatch(r"[a-z\d](\.\d+)+", word):  # a class: 3.40.50 is not 3.40.500
                word = f" {word} "
            kept = [at for at in kept if word in rows[at].words]
        if self.problems_only:
            kept = [at for at in kept if rows[at].problem]
        if self.domains is not None:
            wanted = set(range(self.domains, 9_999 if self.domains == MOST_DOMAINS else 0))
            wanted.add(self.domains)
            kept = [at for at in kept if rows[at].domains in wanted]
        if self.group is not None:
            level, group = self.group
            codes = {rows[at].codes[level.scheme] for at in kept}
            codes = {code for code in codes if level.group(code) == group}
            kept = [at for at in kept if rows[at].domain and rows[at].codes[level.scheme] in codes]
        return np.array(kept, dtype=np.intp)


def one_for_each_chain(rows: Sequence[ResultRow]) -> list[ResultRow]:
    return list({(row.number, row.chain): row for row in rows if not row.problem}.values())


def count_domains(rows: Sequence[ResultRow]) -> list[int]:
    """How many chains have 0, 1, 2… domains."""
    domains = [row.domains for row in one_for_each_chain(rows)]
    counts = np.minimum(np.array(domains, dtype=np.intp), MOST_DOMAINS)
    return [int(count) for count in np.bincount(counts, minlength=MOST_DOMAINS + 1)]


def count_classes(rows: Sequence[ResultRow], level: ClassLevel) -> Counter[str]:
    counts = Counter[str]()
    for code, count in Counter([row.codes[level.scheme] for row in rows if row.domain]).items():
        counts[level.group(code)] += count
    return counts


def sort_keys(values: Sequence[Any]) -> Floats:
    """A number for each value, in the order that people expect, and NaN for a blank."""
    if not (values and isinstance(values[0], str)):
        return np.array(values, dtype=np.float64)
    texts = dict.fromkeys(values)  # unlike a set it keeps files in order, which is quick to sort
    # 3.9 goes before 3.40, except among so many names that the table would stall for it.
    ordered = sorted(texts, key=_numbers_padded if len(texts) < 5_000 else str.lower)
    ranks = dict(zip(ordered, range(len(ordered)), strict=True)) | {"": np.nan}
    return np.fromiter(map(ranks.__getitem__, values), np.float64, len(values))


def _numbers_padded(text: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), text.lower())
