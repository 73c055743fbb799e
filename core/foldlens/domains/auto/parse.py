"""The domain network's reading of some of a chain's residues, and the partitions it supports."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.auto import affinity
from foldlens.domains.auto.boundaries import segment
from foldlens.domains.auto.grouping import RELUCTANCE, SMALLEST_DOMAIN, Grouping
from foldlens.domains.auto.networks import BLOCK
from foldlens.structure.chain import Chain

FAINT_DOUBT = 0.01  # enough to be offered as an alternative
GAP_BONUS = 12.0  # logits: a boundary near a linker belongs at the linker


class Parse:
    """Labellings here give each block a domain; `residues` carries one over to the residues."""

    def __init__(self, chain: Chain, rows: Indices, weights: str) -> None:
        self.rows = rows
        pae = chain.pae
        errors = None if pae is None else lambda some: pae[np.ix_(rows[some], rows[some])]
        evidence = affinity.measure(chain.ca[rows], weights, errors)
        self._suitability = evidence.suitability
        self._boundary = evidence.boundary + GAP_BONUS * (np.diff(rows, prepend=0) > 1)
        sizes = affinity.block_sizes(len(rows))
        self._grouping = Grouping(evidence.together, sizes, evidence.nearness)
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
