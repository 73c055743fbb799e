"""The default parser: the networks' first pass, recut where the library knows better."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from foldlens.analysis.guide import Guide
from foldlens.analysis.recuts import Recut, halving, mergers, peeling, rescues, unlumping
from foldlens.base.arrays import Indices, groups_of
from foldlens.domains.auto.splitter import ALTERNATIVES, calibrated
from foldlens.domains.auto.tidying import regular_share
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split

SURE = 0.8  # the networks' expected IoU, above which an experimental domain is not looked up
IRREGULAR = 0.2  # a lower share of helix and strand is no shape that the networks learned from
# Each recut costs look-ups, so the automatic split tries only those that may well win.
WORTH_PEELING, WORTH_RECUTTING = 0.85, 0.7  # qualities
UNDOUBTED = 0.9  # the networks' expected IoU, above which their weakest cut is not tried
LEAST_LINK = 0.15  # their chance that two domains are one
MARGIN = 0.015  # of its residues, which a recut must gain
LEAST_QUALITY, RESCUED_QUALITY = 0.3, 0.5  # of what a peeling leaves; of what was set aside
MERGERS_TRIED = 2
TRIED_FOR_K = 3  # recuts, for each step to a forced k
MOST_STEPS_TO_K = 8


class GuidedSplitter:
    """The automatic split, a forced k and the alternatives are all judged by `Guide.quality`.

    The networks learned less from predictions, so each domain of one is looked up. Those of an
    experimental chain are only where the networks leave doubt.
    """

    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._first = guide.parser.split()
        self._best: Split | None = None

    def split(self, k: int | None = None) -> Split:
        """The best split, with exactly k domains if k is given."""
        best = self._best = self._best or self._recut()
        if k is None or (k == best.partition.count and k):
            return best
        unguided = self._guide.parser.split(k)
        rivals = [unguided.partition.domain_of, *self._steps_to(k, best.partition)]
        if k == 1 or not best.partition.count:  # all that is ordered, however it lies
            rivals = rivals[:1]
        return max(map(self._rival, rivals), key=lambda split: split.confidence or 0)

    def alternatives(self) -> list[Split]:
        """The automatic split and its closest rivals, in order of expected IoU."""
        best, guide = self.split(), self._guide
        domain_of = best.partition.domain_of
        recuts = [
            recut
            for rows in sorted(_domains(domain_of), key=self._quality)[: 2 * ALTERNATIVES]
            for recut in self._recuts(rows, domain_of)
            if recut.gain(guide) > -recut.size / 2
        ]
        rivals = [recut.applied(domain_of) for recut in recuts]
        rivals += [each.partition.domain_of for each in guide.parser.alternatives()]
        splits = {each.partition: each for each in map(self._rival, rivals) if each.partition.count}
        splits.pop(best.partition, None)
        ranked = sorted(splits.values(), key=lambda split: -(split.confidence or 0))
        return [best, *ranked[: ALTERNATIVES - 1]]

    def _recut(self) -> Split:
        """Make each doubtful domain's best recut, and look again at what that leaves."""
        guide, domain_of = self._guide, self._first.partition.domain_of
        pending = [rows for rows in _domains(domain_of) if self._is_doubtful(rows)]
        if not pending and guide.chain.plddt is None:
            return self._first
        for rescue in list(rescues(guide, domain_of)):
            if guide.quality(rescue.new[0]) >= RESCUED_QUALITY:
                domain_of = rescue.applied(domain_of)
                pending += rescue.new
        while pending:
            rows = pending.pop()
            if not np.array_equal(np.flatnonzero(domain_of == domain_of[rows[0]]), rows):
                continue  # a neighbour's recut has taken it
            recuts = self._recuts(rows, domain_of, promising_only=True)
            best = max(recuts, key=self._merit, default=None)
            if best is not None and self._merit(best) > 0:
                domain_of = best.applied(domain_of)
                pending += [each for each in best.new if self._is_doubtful(each)]
        # The chooser learned from TED, which often leaves two known modules as one.
        pending = [] if guide.chain.plddt is None else _domains(domain_of)
        while pending:
            if recut := unlumping(guide, pending.pop()):
                domain_of = recut.applied(domain_of)
                pending += recut.new
        return self._judged(domain_of)

    def _merit(self, recut: Recut) -> float:
        return recut.gain(self._guide) - MARGIN * recut.size

    def _is_doubtful(self, rows: Indices) -> bool:
        guide = self._guide
        return guide.can_look_up(rows) and (
            guide.chain.plddt is not None
            or guide.overlap(rows) < SURE
            or regular_share(guide.chain.ca[rows]) < IRREGULAR
        )

    def _recuts(
        self, rows: Indices, domain_of: Indices, promising_only: bool = False
    ) -> Iterator[Recut]:
        guide, parse = self._guide, self._guide.parser.parse
        if not guide.can_look_up(rows):
            return
        quality = guide.quality(rows) if promising_only else 0
        if quality < WORTH_PEELING and (peeled := peeling(guide, rows)):
            core, *rest = peeled.new
            yield Recut([rows], [core, *(r for r in rest if guide.quality(r) >= LEAST_QUALITY)])
        if parse is None:
            return
        weak = quality < WORTH_RECUTTING
        if weak and (not promising_only or guide.overlap(rows) < UNDOUBTED):
            yield from filter(None, [halving(guide, rows)])
            yield Recut([rows], [])
        for merger in islice(mergers(guide, rows, domain_of), MERGERS_TRIED):
            nameless = not guide.knows(rows) and not guide.knows(merger.old[1])
            if nameless or (weak and (not promising_only or parse.link(*merger.old) >= LEAST_LINK)):
                yield merger

    def _steps_to(self, k: int, partition: Partition) -> list[Indices]:
        """Exactly k domains by the best merger or cut at each step, if there always is one."""
        guide, domain_of = self._guide, partition.domain_of
        if abs(k - partition.count) > MOST_STEPS_TO_K:
            return []
        while len(domains := _domains(domain_of)) != k:
            domains.sort(key=self._quality)
            if len(domains) > k:
                found = (next(mergers(guide, rows, domain_of), None) for rows in domains)
            else:
                found = (halving(guide, rows) for rows in domains)
            recuts = list(islice(filter(None, found), TRIED_FOR_K))
            if not recuts:
                return []
            domain_of = max(recuts, key=lambda recut: recut.gain(guide)).applied(domain_of)
        return [domain_of]

    def _quality(self, rows: Indices) -> float:
        """A first-pass domain that left no doubt keeps the networks' own word."""
        if self._is_first(rows) and not self._is_doubtful(rows):
            return calibrated(self._guide.overlap(rows))
        return self._guide.quality(rows)

    def _is_first(self, rows: Indices) -> bool:
        first = self._first.partition
        domain = first.domain_of[rows[0]]
        return domain != UNASSIGNED and np.array_equal(first.rows(domain), rows)

    def _rival(self, domain_of: Indices) -> Split:
        """One that lost to the automatic split, or was never tried, is not trusted above it."""
        split, best = self._judged(domain_of), self.split()
        if not best.partition.count:
            return split
        return replace(split, confidence=min(split.confidence or 0, best.confidence or 0))

    def _judged(self, domain_of: Indices) -> Split:
        """With the IoU to expect, and each residue's chance of being where it belongs."""
        first, domains = self._first, _domains(domain_of)
        if not domains:
            return first
        order = self._guide.parser.order
        sureness, expected = 1 - order.astype(np.float64), 0.0
        for rows in domains:
            quality = self._quality(rows)
            expected += quality * len(rows)
            sureness[rows] = quality * order[rows]
            if self._is_first(rows) and first.residue_confidence is not None:
                sureness[rows] = np.minimum(first.residue_confidence[rows], np.sqrt(quality))
        truly_assigned = max(float(order.sum()), 0.9 * sum(map(len, domains)))
        return Split(Partition(domain_of), min(expected / truly_assigned, 1.0), sureness)


def _domains(domain_of: Indices) -> list[Indices]:
    return [rows for rows in groups_of(domain_of) if domain_of[rows[0]] != UNASSIGNED]
