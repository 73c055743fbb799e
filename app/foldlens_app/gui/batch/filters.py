"""Which rows of a batch pass what was typed and clicked. No Qt."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from foldlens.base.arrays import Mask
from foldlens.batch.table import CALLS, BatchTable
from foldlens_app.gui.batch.columns import NAME, OWN_MODEL, Column

QUANTITIES = {"length": "residues", "plddt": "plddt", "probability": "probability"}
_OF_PROTEINS = {"length": "chain_residues", "plddt": "chain_plddt"}
_NUMBER = r"\d[\d,]*(?:\.\d*)?%?|\.\d+%?"
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TERM = re.compile(
    rf"\b(?P<quantity>length|plddt|prob(?:ability|\.)?)\s*(?:(?P<sign>[<>]=?)\s*(?P<bound>{_NUMBER})"
    rf"|[:=]?\s*(?P<low>{_NUMBER})(?:\s*(?:-|\.\.|to)\s*(?P<high>{_NUMBER}))?)"
    r'|(?P<has>has:\s*)?(?:"(?P<phrase>[^"]*)"?|(?P<word>\S+))',
    re.IGNORECASE,
)
_AS_TYPED = str.maketrans({"≥": ">=", "≤": "<=", "–": "-", "“": '"', "”": '"'})
_CLASS_CODE = re.compile(r"[a-z\d](\.\d+)+")
_MOST_TOGETHER = 4  # has: terms that are checked for needing different domains

_LINEAGE = Column("", "", 0, "lineage")
_PROBLEM = Column("", "", 0, "problem")
_NAMING = (NAME, _LINEAGE, OWN_MODEL)
_lowered: WeakKeyDictionary[BatchTable, dict[Column, tuple[list[str], np.ndarray]]]
_lowered = WeakKeyDictionary()


@dataclass(frozen=True)
class Range:
    quantity: str
    tests: tuple[tuple[str, float], ...]
    """Each is a sign and a bound."""

    def passes(self, table: BatchTable, by_protein: bool) -> Mask:
        values = table[(QUANTITIES | _OF_PROTEINS if by_protein else QUANTITIES)[self.quantity]]
        shown = values * 100 if self.quantity == "probability" else np.rint(values)
        passed = (_COMPARISONS[sign](np.round(shown, 1), bound) for sign, bound in self.tests)
        return np.asarray(reduce(operator.and_, passed))


@dataclass(frozen=True)
class Typed:
    """The filter's text: words and quoted phrases, ranges, and `has:` with a domain's name."""

    words: tuple[str, ...] = ()
    ranges: tuple[Range, ...] = ()
    has: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Typed:
        words, ranges, has = list[str](), [], list[str]()
        for term in _TERM.finditer(text.translate(_AS_TYPED)):
            if term["quantity"]:
                ranges.append(_range(term))
            elif (word := (term["phrase"] or term["word"] or "").strip()) and word != "has:":
                (has if term["has"] else words).append(word)
        return cls(tuple(words), tuple(ranges), tuple(has))

    def __str__(self) -> str:
        def quoted(word: str) -> str:
            return f'"{word}"' if " " in word else word

        ranges = (
            f"{each.quantity}{sign}{bound:g}{'%' * (each.quantity == 'probability')}"
            for each in self.ranges
            for sign, bound in each.tests
        )
        has = (f"has:{quoted(each)}" for each in self.has)
        return " ".join([*map(quoted, self.words), *ranges, *has])

    def passes(self, table: BatchTable, columns: Sequence[Column], by_protein: bool) -> Mask:
        """By protein, a chain passes whole, and each term may be met by another of its domains."""
        searched = {*(each for each in columns if each.is_shown(table)), *_NAMING, _PROBLEM}
        masks = [_matching(table, searched, word) for word in self.words]
        masks += [each.passes(table, by_protein) for each in self.ranges]
        if by_protein:
            masks = [whole_chains(table, each) for each in masks]
        wanted = [_matching(table, _NAMING, each) for each in self.has]
        for count in range(1, _MOST_TOGETHER + 1):  # two terms need two domains
            for some in combinations(wanted, count):
                masks.append(_per_chain(table, reduce(operator.or_, some)) >= count)
        return np.asarray(reduce(operator.and_, masks, np.ones(len(table), bool)))


@dataclass(frozen=True)
class Chip:
    """A filter that was set by a click, and is shown as a button that removes it."""

    caption: str
    passes: Callable[[BatchTable], Mask]


def whole_chains(table: BatchTable, rows: Mask) -> Mask:
    return _per_chain(table, rows) > 0


def _per_chain(table: BatchTable, rows: Mask) -> np.ndarray:
    """For each row, how many of its chain's are among these."""
    return np.asarray(np.bincount(table.chain_of, rows)[table.chain_of])


def _matching(table: BatchTable, columns: set[Column] | Sequence[Column], word: str) -> Mask:
    word, found = word.lower(), np.zeros(len(table), bool)
    is_code = _CLASS_CODE.fullmatch(word) is not None  # 3.40.50 is not 3.40.500
    for field in CALLS if is_code else ():
        found |= table.where(field, lambda code: f"{code.lower()}.".startswith(f"{word}."))
    known = _lowered.setdefault(table, {})
    for column in (each for each in columns if each.field in table.columns):
        if column.is_number and not word.lstrip("<>")[:1].isdigit():
            continue
        if column not in known:
            texts, which = column.distinct(table)
            known[column] = [text.lower() for text in texts], which
        texts, which = known[column]
        if column.is_number:
            found |= np.array([word in (text, text.replace(",", "")) for text in texts], bool)[
                which
            ]
        elif not (is_code and column.field in (*CALLS, "hit")):
            found |= np.array([word in text for text in texts], bool)[which]
    return found


def _range(term: re.Match[str]) -> Range:
    quantity = next(each for each in QUANTITIES if each[:4] == term["quantity"][:4].lower())

    def value(text: str) -> float:
        number = float(re.sub(r"^0,", "0.", text).replace(",", "").rstrip("%"))
        is_share = quantity != "length" and number <= 1 and not text.endswith("%")
        return round(100 * number, 3) if is_share else number

    if term["sign"]:
        return Range(quantity, ((term["sign"], value(term["bound"])),))
    low, high = sorted([value(term["low"]), value(term["high"] or term["low"])])
    return Range(quantity, ((">=", low), ("<=", high)))
