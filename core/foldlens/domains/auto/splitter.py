"""The learned parser: set disorder aside, ask the network, and search for the best partition."""

from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.auto.grouping import SMALLEST_DOMAIN
from foldlens.domains.auto.networks import DOMAINS, FOLDER, ORDER
from foldlens.domains.auto.order import chance_of_order, ordered_rows
from foldlens.domains.auto.parse import Parse
from foldlens.domains.auto.tidying import (
    SMALLEST_PIECE,
    can_stand_alone,
    is_folded,
    touching_parts,
)
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

ALTERNATIVES = 4
# The networks' expected IoU, and the mean IoU that such splits reach on val.
CALIBRATION = ((0.0, 0.4, 0.55, 0.71, 0.89, 1.0), (0.0, 0.42, 0.66, 0.79, 0.925, 1.0))


class AutoSplitter:
    """Splits one chain by the networks alone. They run once, and every k reuses their output.

    ``weights`` is the folder that holds them.
    """

    def __init__(self, chain: Chain, weights: Path = FOLDER) -> None:
        self._chain = chain
        self._weights = weights
        self.order = chance_of_order(chain.ca, chain.plddt, weights / ORDER)
        """For each residue, the probability that it lies in a domain."""
        self._ordered = ordered_rows(self.order, SMALLEST_DOMAIN)
        self._parses: dict[int, Parse] = {}

    def split(self, k: int | None = None) -> Split:
        """The best split, with exactly k domains if k is given."""
        if k is None:
            return self._automatic()
        if k < 1:
            raise FoldlensError("The number of domains must be at least 1.")
        if k > max(len(self._chain) // SMALLEST_DOMAIN, 1):
            raise FoldlensError(
                f"With {len(self._chain)} residues, {self._chain.description} is too short for "
                f"{k} domains: each needs {SMALLEST_DOMAIN} residues."
            )
        parse = self._parse(k)
        return self._finish(parse, parse.with_count(k), forced=True)

    def alternatives(self) -> list[Split]:
        """The automatic split and its closest rivals, in order of expected IoU."""
        if self.parse is None:
            return [self._automatic()]
        splits = (self._finish(self.parse, labels) for labels in self.parse.ranked(ALTERNATIVES))
        return list({split.partition: split for split in splits}.values())

    @property
    def parse(self) -> Parse | None:
        """The domain network's reading of the ordered residues, if there are any."""
        return self._parse(1) if len(self._ordered) else None

    def _automatic(self) -> Split:
        return self._finish(self.parse, self.parse.best) if self.parse else self._nothing()

    def _nothing(self) -> Split:
        sureness = 1 - self.order.astype(np.float64)
        nothing = Partition.unassigned(len(self._chain))
        return Split(nothing, float(sureness.mean()), sureness)

    def _parse(self, k: int) -> Parse:
        """A parse of the ordered residues or, if they are too few for k domains, of them all."""
        enough = len(self._ordered) >= k * SMALLEST_DOMAIN
        rows = self._ordered if enough else np.arange(len(self._chain))
        if len(rows) not in self._parses:
            self._parses[len(rows)] = Parse(self._chain, rows, self._weights / DOMAINS)
        return self._parses[len(rows)]

    def _finish(self, parse: Parse, labels: Indices, forced: bool = False) -> Split:
        domains, membership = parse.residues(labels)
        order = self.order[parse.rows]
        domain_of = np.full(len(self._chain), UNASSIGNED)
        for domain in range(domains.max() + 1):
            for rows in self._sound_parts(parse.rows[domains == domain], forced):
                domain_of[rows] = rows[0]
        if domain_of.max() == UNASSIGNED:
            return self._nothing()
        sureness = 1 - self.order.astype(np.float64)
        kept = domain_of[parse.rows] != UNASSIGNED
        sureness[parse.rows[kept]] = (order * membership)[kept]
        expected = parse.merit(labels) * _expected_overlap(order, self.order)
        return Split(Partition(domain_of), calibrated(expected), sureness)

    def _sound_parts(self, rows: Indices, forced: bool) -> list[Indices]:
        """The domains in what the network takes for one. A forced one only loses distant scraps."""
        ca = self._chain.ca
        largest, *others = touching_parts(rows, ca)
        if forced and len(largest) < SMALLEST_DOMAIN:
            return [rows]
        if forced:
            kept = [largest, *(part for part in others if len(part) >= SMALLEST_PIECE)]
            return [np.sort(np.concatenate(kept))]
        parts = [part for part in others if can_stand_alone(part, ca)]
        # In a crystal, a lone helix is there because it packs on other chains. CATH counts it.
        return [largest, *parts] if self._chain.plddt is None or is_folded(largest, ca) else parts


def calibrated(expected: float) -> float:
    """The IoU that splits reach when the networks expect this."""
    return float(np.interp(expected, *CALIBRATION))


def _expected_overlap(assigned: Floats, everywhere: Floats) -> float:
    """The IoU that the assigned residues can expect with those truly in domains."""
    shared = float(assigned.sum())
    return min(shared / (len(assigned) + float(everywhere.sum()) - shared), 1.0)
