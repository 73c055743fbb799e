"""Other ways to cut a domain, as the parser and the library's best hit suggest them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldlens.analysis.guide import Guide
from foldlens.base.arrays import Indices, segments_of
from foldlens.domains.auto.grouping import SMALLEST_DOMAIN
from foldlens.domains.auto.tidying import can_stand_alone, touching_parts
from foldlens.domains.partition import UNASSIGNED

LARGEST_MERGER = 800  # residues; few known domains are longer, and reading one is slow
FEWEST_CONTACTS = 6  # between domains that might be one
MOST_KEPT = 0.88  # of a domain; a hit that covers more suggests no other cut
LONGEST_LOOP = 35  # residues that a hit lacks; more may be another domain
LONGEST_OVERHANG = 12  # residues of a hit, past the alignment's end
FAINT_ORDER = 0.08
NAME_WORTH = 0.1
SCRAP, SCRAP_PRICE = 45, 0.12  # residues, in a prediction; a lower quality is not worth keeping


@dataclass(frozen=True, eq=False)
class Recut:
    """Some domains, and those that would take their place."""

    old: Sequence[Indices]
    new: Sequence[Indices]

    def gain(self, guide: Guide) -> float:
        """In residues. Worth is a sum over domains, so no series of gains leads in a circle."""
        new, old = (sum(_worth(guide, rows) for rows in side) for side in (self.new, self.old))
        return new - old

    @property
    def size(self) -> int:
        return max(sum(map(len, self.old)), sum(map(len, self.new)))

    def applied(self, domain_of: Indices) -> Indices:
        """The largest new domain keeps the first old one's number, and so its name and colour."""
        result, numbers = domain_of.copy(), [int(domain_of[rows[0]]) for rows in self.old[:1]]
        numbers += range(domain_of.max() + 1, domain_of.max() + 1 + len(self.new))
        for rows in self.old:
            result[rows] = UNASSIGNED
        for rows, number in zip(sorted(self.new, key=len, reverse=True), numbers, strict=False):
            result[rows] = number
        return result


def _worth(guide: Guide, rows: Indices) -> float:
    """The residues expected to be right, with a little for a name, less a price for a scrap."""
    is_scrap = guide.chain.plddt is not None and len(rows) < SCRAP
    return len(rows) * (
        guide.quality(rows) + NAME_WORTH * guide.knows(rows) - SCRAP_PRICE * is_scrap
    )


def halving(guide: Guide, rows: Indices) -> Recut | None:
    """At the place that the domain network finds weakest."""
    halves = guide.parser.parse and guide.parser.parse.halves(rows)
    if not halves or any(len(touching_parts(half, guide.chain.ca)) > 1 for half in halves):
        return None
    return Recut([rows], halves)


def peeling(guide: Guide, rows: Indices) -> Recut | None:
    """What the best hit covers becomes a domain. The rest is another, or else unassigned."""
    lookup, ca = guide.lookup(rows), guide.chain.ca
    hit = lookup.best_hit(0)
    ours, theirs = lookup.aligned.pairs(hit).T
    if len(ours) < SMALLEST_DOMAIN * 0.8:
        return None
    length = int(guide.classifier.library.entries.lengths[lookup.entries[hit]])
    before, after = np.minimum([theirs[0], length - 1 - theirs[-1]], LONGEST_OVERHANG)
    covered = np.zeros(len(rows), bool)
    covered[max(ours[0] - before, 0) : ours[-1] + after + 1] = True
    for gap in np.flatnonzero(np.diff(ours) - np.diff(theirs) > LONGEST_LOOP):
        covered[ours[gap] + 3 : ours[gap + 1] - 2] = False
    segment = np.cumsum(np.diff(rows, prepend=rows[0]) > 1)
    aligned = np.bincount(segment[ours], minlength=segment[-1] + 1)
    covered &= (aligned >= np.minimum(8, np.bincount(segment) / 2))[segment]
    if covered.sum() < SMALLEST_DOMAIN:
        return None
    core = touching_parts(rows[covered], ca)[0]
    loses_a_segment = len(segments_of(core)) <= segment[-1]
    if len(core) < SMALLEST_DOMAIN or (len(core) > MOST_KEPT * len(rows) and not loses_a_segment):
        return None
    runs = [run for run in segments_of(np.setdiff1d(rows, core)) if len(run) > LONGEST_OVERHANG]
    rest = touching_parts(np.concatenate(runs), ca) if runs else []
    return Recut([rows], [core, *(part for part in rest if can_stand_alone(part, ca))])


def unlumping(guide: Guide, rows: Indices) -> Recut | None:
    """For a domain with no superfamily, a cut that gives one part a superfamily and all a fold."""
    if not guide.can_look_up(rows) or guide.knows(rows) or guide.lookup(rows).solenoid:
        return None
    for cut in (halving, peeling):
        parts = recut.new if (recut := cut(guide, rows)) else ()
        if len(parts) > 1 and all(map(guide.knows_fold, parts)) and any(map(guide.knows, parts)):
            return recut
    return None


def mergers(guide: Guide, rows: Indices, domain_of: Indices) -> Iterator[Recut]:
    """With each domain that it touches, the closest first."""
    for other, contacts in guide.touching(rows, domain_of):
        theirs = np.flatnonzero(domain_of == other)
        if contacts >= FEWEST_CONTACTS and len(rows) + len(theirs) <= LARGEST_MERGER:
            yield Recut([rows, theirs], [np.union1d(rows, theirs)])


def rescues(guide: Guide, domain_of: Indices) -> Iterator[Recut]:
    """Folded stretches of a prediction that were set aside, such as a module of modest pLDDT."""
    if guide.chain.plddt is not None:
        hopeful = np.flatnonzero((domain_of == UNASSIGNED) & (guide.parser.order > FAINT_ORDER))
        for run in segments_of(hopeful):
            if len(run) <= LARGEST_MERGER and can_stand_alone(run, guide.chain.ca):
                yield Recut([], [run])
