"""Which of the library's entries a measurement or a lesson may not use."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from foldlens.base.arrays import Indices, Mask
from foldlens.classify.builtin.classifier import MIN_RESIDUES, BuiltinClassifier
from foldlens.search.encoder import MAX_RESIDUES
from foldlens.search.matching import match
from foldlens.structure.chain import Chain
from foldlens.training.classifier.corpus import FIRST_PREDICTED_GROUP, source_of

RELATED = 0.3  # identity; groups are made at 0.35, by an alignment that finds a little more
COVERED = 0.5
ALIGNED = 25


class Hiding:
    """Crystals and predictions are grouped apart, so aligning finds relatives across them."""

    def __init__(self, classifier: BuiltinClassifier) -> None:
        self._classifier, self._groups = classifier, classifier.library.groups
        self.predicted: Mask = self._groups >= FIRST_PREDICTED_GROUP
        self._by_chain = defaultdict(list)
        for entry, group in enumerate(self._groups.tolist()):
            self._by_chain[classifier.library.place(entry)[:2]].append(group)

    def of_crystal(self, file: str, chain: str) -> Mask:
        """The groups of all of a chain's domains."""
        return np.isin(self._groups, self._by_chain[source_of(file), chain])

    def of_model(self, group: int) -> Mask:
        found: Mask = self._groups == FIRST_PREDICTED_GROUP + group
        return found

    def relatives(self, chain: Chain, domains: Iterable[Indices], among: Mask) -> Mask:
        """The groups of those entries whose sequence is like one of the domains'."""
        entries, candidates, groups = self._classifier.library.entries, np.flatnonzero(among), []
        for rows in domains:
            if len(candidates) and MIN_RESIDUES <= len(rows) <= MAX_RESIDUES:
                domain = chain.take(rows)
                query = self._classifier.encoder.encode(domain.ca, domain.sequence)
                cosines = (entries.directions @ query.embedding)[candidates]
                near = candidates[np.argsort(-cosines)[:ALIGNED]]
                near = near[np.argsort(-entries.lengths[near], kind="stable")]
                found = match(entries, query, near)
                related = (found.identity >= RELATED) & (found.coverage >= COVERED)
                groups += self._groups[near[related]].tolist()
        return np.isin(self._groups, groups)
