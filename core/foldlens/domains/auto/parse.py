"""The domain network's reading of some of a chain's residues, and the partitions it supports."""

from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.auto import affinity
from foldlens.domains.auto.boundaries import segment
from foldlens.domains.auto.grouping import RELUCTANCE, SMALLEST_DOMAIN, Grouping
from foldlens.domains.auto.networks import BLOCK
from foldlens.structure.chain import Chain

FAINT_DOUBT = 0.01  # enough to be offered as an alternative
GAP_BONUS = 12.0  # logits: a boundary near a linker belongs at the linker
INSISTENCE = 0.25  # keeps a cut that the network does not believe in from withering


class Parse:
    """Labellings here give each block a domain; `residues` carries one over to the residues."""

    def __init__(self, chain: Chain, rows: Indices, weights: Path) -> None:
        self.rows = rows
        pae = chain.pae
        errors = None if pae is None else lambda some: pae[np.ix_(rows[some], rows[some])]
        evidence = affinity.measure(chain.ca[rows], weights, errors)
        self._suitability = evidence.suitability
        self._boundary = evidence.boundary + GAP_BONUS * (np.diff(rows, prepend=0) > 1)
        self._sizes = affinity.block_sizes(len(rows))
        self._grouping = Grouping(evidence.together, self._sizes, evidence.nearness)
        self.best = self._grouping.best()
        self._by_count = {int(self.best.max()) + 1: self.best}

    def merit(self, labels: Indices) -> float:
        """The expected IoU with the true domains."""
        return self._grouping.merit(labels)

    def with_count(self, k: int) -> Indices:
        """Exactly k domains, by merging or splitting from the best labelling."""
        natural = int(self.best.max()) + 1
        step, move = (1, self._grouping.finer) if k > natural else (-1, self._grouping.coarser)
        for count in range(natural, k, step):
            if count + step not in self._by_count:
                self._by_count[count + step] = move(self._by_count[count])
        return self._by_count[k]

    def ranked(self, most: int) -> list[Indices]:
        """The best labelling, then the best of those that are a merge or a split away."""
        rivals = {
            rival.tobytes(): rival
            for domain in range(self.best.max() + 1)
            for rival in self._grouping.neighbours(self.best, domain, FAINT_DOUBT)
        }
        return [self.best, *sorted(rivals.values(), key=self.merit, reverse=True)[: most - 1]]

    def residues(self, labels: Indices) -> tuple[Indices, Floats]:
        """Each residue's domain, and the chance that it belongs there and nowhere else."""
        residues = np.arange(len(self.rows))
        by_block = labels[residues // BLOCK]
        suitability = self._suitability(labels)
        domains = by_block
        if labels.max():
            favoured = suitability.copy()
            favoured[residues, by_block] += RELUCTANCE
            refined = segment(favoured, self._boundary)
            # A domain that the network does not believe in would wither; k must hold.
            if np.bincount(refined, minlength=labels.max() + 1).min() >= SMALLEST_DOMAIN // 2:
                domains = refined
        return domains, suitability[residues, domains] / np.maximum(suitability.sum(1), 1)

    def overlap(self, rows: Indices) -> float:
        """The IoU that some rows of the chain can expect with their true domain."""
        members = self._blocks(rows)
        size = float(self._sizes[members].sum())
        return self._grouping.overlap(members) / size if size else 0.0

    def link(self, rows: Indices, others: Indices) -> float:
        """The chance that one of `rows` and one of `others` share a domain."""
        ours, theirs = self._blocks(rows), self._blocks(others)
        return float(self._grouping.pull(ours)[theirs].mean()) if len(ours) * len(theirs) else 0.0

    def halves(self, rows: Indices) -> tuple[Indices, Indices] | None:
        """Some rows of the chain, cut at their weakest place."""
        members = self._blocks(rows)
        if len(members) * BLOCK < 2 * SMALLEST_DOMAIN:
            return None
        leaving = self._grouping.weakest_cut(members)[1]
        sides = np.setdiff1d(members, leaving), np.sort(leaving)
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        blocks = places // BLOCK
        suits = [self._grouping.pull(s)[blocks] + INSISTENCE * np.isin(blocks, s) for s in sides]
        second = segment(np.column_stack(suits), self._boundary[places]) == 1
        if min(second.sum(), (~second).sum()) < SMALLEST_DOMAIN:
            return None
        return rows[~second], rows[second]

    def _blocks(self, rows: Indices) -> Indices:
        """The blocks of which these rows of the chain are at least half."""
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        held = np.bincount(places[self.rows[places] == rows] // BLOCK, minlength=len(self._sizes))
        return np.flatnonzero(2 * held >= self._sizes)
