"""The fitted model of how likely two domains are to be relatives, and how rare a score is."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.search.encoder import Encoding
from foldlens.search.entries import BYTE_SCALE, Entries
from foldlens.search.matching import Matches, match
from foldlens_resources import ROOT

CARD = ROOT / "models" / "search" / "card.json"


@dataclass(frozen=True)
class Likeness:
    weights: list[float]
    """Of a match's measures, then the embeddings' cosine, then 1: log odds of one superfamily."""
    unaligned: list[float]
    """Slope and intercept: the log odds to expect from the cosine alone."""
    scores: list[float]
    log_chances: list[float]
    """For each of `scores`, log10 of the share of pairs from different folds that reach it."""

    @classmethod
    def load(cls, card: Path) -> Likeness:
        return cls(**json.loads(card.read_text(encoding="utf-8"))["model"])

    def odds(self, measures: Floats, cosines: Floats) -> Floats:
        terms = np.column_stack([measures, cosines, np.ones(len(cosines))])
        return np.asarray((terms * self.weights).sum(axis=1))

    def expected_odds(self, cosines: Floats) -> Floats:
        return self.unaligned[0] * cosines.astype(np.float64) + self.unaligned[1]

    def chances(self, scores: Floats) -> Floats:
        return np.asarray(10 ** np.interp(scores, self.scores, self.log_chances))


@cache
def shipped_likeness() -> Likeness:
    return Likeness.load(CARD)


def cosines(first: np.ndarray, second: np.ndarray) -> Floats:
    """Between stored embeddings. Their products are whole numbers, and so exact in any order."""
    products: Floats = first.astype(np.float32) @ second.astype(np.float32).T
    products *= 1 / BYTE_SCALE**2
    return products


def match_any(library: Entries, query: Encoding, entries: Indices) -> tuple[Matches, Indices]:
    """Matches with entries in any order, and the row of each entry among them."""
    order = np.argsort(-library.lengths[entries], kind="stable")
    return match(library, query, entries[order]), np.argsort(order)
