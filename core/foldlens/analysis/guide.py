"""All the evidence about the ways to cut one chain: the parser's networks and the library."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask, segments_of, sigmoid
from foldlens.classify.answer import Answer
from foldlens.classify.builtin.classifier import (
    MIN_RESIDUES,
    TRUSTED,
    BuiltinClassifier,
    builtin_classifier,
)
from foldlens.classify.builtin.lookup import Lookup
from foldlens.domains.auto.networks import CHOOSER, FOLDER
from foldlens.domains.auto.pairs import close_pairs
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens.domains.auto.tidying import regular_share
from foldlens.search.encoder import MAX_RESIDUES
from foldlens.structure.chain import Chain

TOUCHING = 9.0  # Å between C-alphas
SAME_COVERAGE, SAME_IDENTITY, SAME_QUALITY = 0.88, 0.5, 0.85
_KEPT_GUIDES = 64
_KEPT_LOOKUPS = 4000  # for a chain: a long session of edits must not grow without end


class Guide:
    """Nothing is computed until it is wanted, and nothing twice. Threads may share one.

    Training and testing give other `weights`, and hide the entries that would give answers away.
    """

    def __init__(
        self,
        chain: Chain,
        weights: Path = FOLDER,
        classifier: BuiltinClassifier | None = None,
        hidden: Mask | None = None,
    ) -> None:
        self.chain, self._weights, self._classifier = chain, weights, classifier
        self._bare, self._hidden = replace(chain, pae=None), hidden
        self._lookups: dict[bytes, Lookup] = {}
        self._answers: dict[bytes, tuple[Answer, ...]] = {}
        self._qualities: dict[bytes, float] = {}
        self._parser: AutoSplitter | None = None
        self._contacts: tuple[Indices, Indices] | None = None

    @property
    def classifier(self) -> BuiltinClassifier:
        return self._classifier or builtin_classifier()

    @property
    def parser(self) -> AutoSplitter:
        self._parser = self._parser or AutoSplitter(self.chain, self._weights)
        return self._parser

    @staticmethod
    def can_look_up(rows: Indices) -> bool:
        return MIN_RESIDUES <= len(rows) <= MAX_RESIDUES

    def lookup(self, rows: Indices) -> Lookup:
        if (found := self._lookups.get(key := rows.tobytes())) is None:
            if len(self._lookups) >= _KEPT_LOOKUPS:
                self._lookups.clear()
                self._answers.clear()
            found = self._lookups[key] = self.classifier.look_up(
                self._bare.take(rows), self._hidden
            )
        return found

    def knows(self, rows: Indices, scheme: int = 0) -> bool:
        """Whether a scheme calls their superfamily."""
        return self.can_look_up(rows) and self.lookup(rows).odds.superfamily[scheme] >= TRUSTED

    def knows_fold(self, rows: Indices) -> bool:
        """Whether CATH calls at least their topology."""
        return self.can_look_up(rows) and self.lookup(rows).odds.fold[0] >= TRUSTED

    def answers(self, rows: Indices) -> tuple[Answer, ...]:
        """For each scheme, with no regard to the chain's other domains."""
        if not self.can_look_up(rows):
            return self.classifier.classify(self._bare.take(rows))
        if (found := self._answers.get(key := rows.tobytes())) is None:
            found = self._answers[key] = self.classifier.answers(self.lookup(rows))
        return found

    def overlap(self, rows: Indices) -> float:
        """The IoU with their true domain that the networks alone expect of some rows."""
        return self.parser.parse.overlap(rows) if self.parser.parse else 0.0

    def quality(self, rows: Indices) -> float:
        """The same from all the evidence, for each of the rows. It is 0 for a second piece of a
        true domain, so a partition's sum over residues is its expected score.
        """
        if not self.can_look_up(rows):
            return self.overlap(rows) / 2
        if (key := rows.tobytes()) not in self._qualities:
            quality = _chooser(self._weights).quality(self.measures(rows))
            self._qualities[key] = max(quality, SAME_QUALITY * self._is_in_library(rows))
        return self._qualities[key]

    def _is_in_library(self, rows: Indices) -> bool:
        """Whether a close relative was cut just so, which outweighs the networks' doubt."""
        lookup = self.lookup(rows)
        aligned, hit = lookup.aligned, lookup.best_hit(0)
        coverage = min(aligned.coverage[hit], aligned.entry_coverage[hit])
        return bool(coverage >= SAME_COVERAGE and aligned.identity[hit] >= SAME_IDENTITY)

    def measures(self, rows: Indices) -> Floats:
        """What the chooser reads."""
        lookup, plddt = self.lookup(rows), self.chain.plddt
        odds, aligned, hit = lookup.odds, lookup.aligned, lookup.best_hit(0)
        chances = np.array([*odds.superfamily, odds.fold[0], self.overlap(rows)])
        size_of_hit = self.classifier.library.entries.lengths[lookup.entries[hit]]
        measures = [
            *chances,
            *np.log((chances + 0.01) / (1.01 - chances)),
            lookup.nearness,
            aligned.scores[hit],
            aligned.coverage[hit],
            aligned.entry_coverage[hit],
            np.log(size_of_hit / len(rows)),
            np.log(len(rows)),
            np.log(len(segments_of(rows))),
            regular_share(self.chain.ca[rows]),
            self.parser.order[rows].mean(),
            *((0, 0) if plddt is None else (1, plddt[rows].mean() / 100 - 0.85)),
        ]
        return np.array(measures, np.float32)

    def touching(self, rows: Indices, domain_of: Indices) -> list[tuple[int, int]]:
        """The other domains that some rows touch, each with its contacts, the most first."""
        if self._contacts is None:
            first, second = close_pairs(self.chain.ca, TOUCHING)
            self._contacts = np.searchsorted(first, np.arange(len(self.chain) + 1)), second
        starts, partners = self._contacts
        near = [partners[starts[run[0]] : starts[run[-1] + 1]] for run in segments_of(rows)]
        domains, counts = np.unique(domain_of[np.concatenate(near)], return_counts=True)
        pairs = zip(domains.tolist(), counts.tolist(), strict=True)
        others = (pair for pair in pairs if pair[0] >= 0 and pair[0] != domain_of[rows[0]])
        return sorted(others, key=lambda pair: -pair[1])


class Chooser:
    """A few small networks, whose mean is a domain's quality."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as arrays:
            self._arrays = dict(arrays)

    def quality(self, measures: Floats) -> float:
        weights = self._arrays
        hidden = np.tanh(measures @ weights["inner"] + weights["inner_bias"])
        logits = (hidden * weights["outer"]).sum(axis=1) + weights["direct"] @ measures
        return float(sigmoid(logits + weights["bias"]).mean())


@cache
def _chooser(weights: Path) -> Chooser:
    return Chooser(weights / CHOOSER)


_guides: WeakKeyDictionary[Chain, Guide] = WeakKeyDictionary()
_lock = Lock()


def guide_for(chain: Chain) -> Guide:
    """The chain's one guide, so that splitting, classifying and each edit share their work."""
    with _lock:
        # A guide holds a copy, or it would keep its own key alive.
        guide = _guides.pop(chain, None) or Guide(replace(chain, origin=None))
        _guides[chain] = guide
        if len(_guides) > _KEPT_GUIDES:
            del _guides[next(iter(_guides))]
        return guide
