"""The learned parser: set disorder aside, ask the network, and search for the best partition."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.auto.grouping import SMALLEST_DOMAIN
from foldlens.domains.auto.networks import DOMAINS
from foldlens.domains.auto.order import chance_of_order, ordered_rows
from foldlens.domains.auto.parse import Parse
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

ALTERNATIVES = 4
# The networks' expected IoU, and the mean IoU that such splits reach on val.
CALIBRATION = ((0.0, 0.4, 0.55, 0.71, 0.89, 1.0), (0.0, 0.42, 0.66, 0.79, 0.925, 1.0))


class AutoSplitter:
    """Splits one chain. The networks run once; every k after the first reuses their output.

    ``weights`` names the domain network's file, among the shipped ones or by an absolute path.
    """

    def __init__(self, chain: Chain, weights: str = DOMAINS) -> None:
        self._chain = chain
        self._weights = weights
        self._order = chance_of_order(chain.ca, chain.plddt)
        self._ordered = ordered_rows(self._order, SMALLEST_DOMAIN)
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
        return self._finish(parse, parse.with_count(k))

    def alternatives(self) -> list[Split]:
        """The automatic split and its closest rivals, in order of expected IoU."""
        if not len(self._ordered):
            return [self._automatic()]
        parse = self._parse(1)
        splits = (self._finish(parse, labels) for labels in parse.ranked(ALTERNATIVES))
        return list({split.partition: split for split in splits}.values())

    def _automatic(self) -> Split:
        if not len(self._ordered):
            sureness = 1 - self._order.astype(np.float64)
            nothing = Partition(np.full(len(self._chain), UNASSIGNED))
            return Split(nothing, float(sureness.mean()), sureness)
        parse = self._parse(1)
        return self._finish(parse, parse.best)

    def _parse(self, k: int) -> Parse:
        """A parse of the ordered residues or, if they are too few for k domains, of them all."""
        enough = len(self._ordered) >= k * SMALLEST_DOMAIN
        rows = self._ordered if enough else np.arange(len(self._chain))
        if len(rows) not in self._parses:
            self._parses[len(rows)] = Parse(self._chain, rows, self._weights)
        return self._parses[len(rows)]

    def _finish(self, parse: Parse, labels: Indices) -> Split:
        domains, membership = parse.residues(labels)
        order = self._order[parse.rows]
        domain_of = np.full(len(self._chain), UNASSIGNED)
        domain_of[parse.rows] = domains
        sureness = 1 - self._order.astype(np.float64)
        sureness[parse.rows] = order * membership
        expected = parse.merit(labels) * _expected_overlap(order, self._order)
        return Split(Partition(domain_of), float(np.interp(expected, *CALIBRATION)), sureness)


def _expected_overlap(assigned: Floats, everywhere: Floats) -> float:
    """The IoU that the assigned residues can expect with those truly in domains."""
    shared = float(assigned.sum())
    return min(shared / (len(assigned) + float(everywhere.sum()) - shared), 1.0)
