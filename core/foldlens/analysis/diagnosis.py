"""The built-in answers for a chain's domains, each in the light of its neighbours.

SCOPe answers for its own units, and a domain that matches nothing is told why.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from foldlens.analysis.finding import Finding
from foldlens.analysis.guide import Guide
from foldlens.analysis.recuts import Recut, halving, mergers, peeling
from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Status
from foldlens.classify.builtin.classifier import MIN_RESIDUES, TRUSTED
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.partition import Partition
from foldlens.structure.confidence import CONFIDENT_PLDDT

LEAST_SHARE = 0.35  # of each domain, that one hit must cover to make them one
COVERED = 0.75  # a domain and its hit, each aligned this far, suggest no other cut
CERTAIN = 0.97  # the networks' expected IoU, above which a domain is not two
USUAL = 0.78  # of its superfamily's usual size, below which a known domain may be a part
LARGEST_UNIT = 4  # domains
NEIGHBOURS_TRIED = 2
_OWN = 0  # the scheme whose cuts the parser makes


def diagnose(guide: Guide, partition: Partition, progress: Progress = no_progress) -> list[Finding]:
    """For each domain, an answer for each scheme, and the recut that would make it match."""
    answers, fixes = [], []
    for domain in range(partition.count):
        progress(domain, partition.count)
        own = list(guide.answers(rows := partition.rows(domain)))
        status, recut = _fault(guide, rows, partition.domain_of)
        if recut is not None or own[_OWN].status is Status.NO_MATCH:
            own[_OWN] = replace(own[_OWN], status=status)
        answers.append(own)
        fixes.append(partition.rearranged(recut.applied(partition.domain_of)) if recut else None)
    for scheme in range(_OWN + 1, len(guide.classifier.schemes)):
        for members, rows in _units(guide, partition, scheme):
            for domain in members:
                others = tuple(partition.name(each) for each in members if each != domain)
                answers[domain][scheme] = replace(guide.answers(rows)[scheme], together_with=others)
    return [Finding(tuple(own), fix) for own, fix in zip(answers, fixes, strict=True)]


def _is_one_known(guide: Guide, parts: list[Indices], scheme: int) -> bool:
    """Whether the parts together are a known domain, whose best hit runs through each of them."""
    rows = np.sort(np.concatenate(parts))
    if not guide.knows(rows, scheme):
        return False
    lookup = guide.lookup(rows)
    aligned = rows[lookup.aligned.pairs(lookup.best_hit(scheme))[:, 0]]
    return all(np.isin(part, aligned).mean() >= LEAST_SHARE for part in parts)


def _units(guide: Guide, partition: Partition, scheme: int) -> list[tuple[list[int], Indices]]:
    """The sets of touching domains that a scheme keeps whole, each with its rows."""
    unit_of = partition.domain_of.copy()
    for domain in sorted(range(partition.count), key=lambda each: -len(partition.rows(each))):
        rows = np.flatnonzero(unit_of == domain)
        if len(rows) and guide.can_look_up(rows) and _may_be_part(guide, rows, scheme):
            unit_of[_grown(guide, rows, unit_of, scheme)] = domain
    units = (np.flatnonzero(unit_of == unit) for unit in np.unique(unit_of[unit_of >= 0]))
    members = ((np.unique(partition.domain_of[rows]).tolist(), rows) for rows in units)
    return [(domains, rows) for domains, rows in members if len(domains) > 1]


def _may_be_part(guide: Guide, rows: Indices, scheme: int) -> bool:
    if not guide.can_look_up(rows):
        return len(rows) < MIN_RESIDUES
    lookup = guide.lookup(rows)
    number = lookup.odds.leader(scheme, SCHEMES[scheme].superfamily)
    usual_size = np.exp(guide.classifier.library.sizes[number, 0])
    covers_hit = lookup.aligned.entry_coverage[lookup.best_hit(scheme)] >= COVERED
    return not (covers_hit and len(rows) >= USUAL * usual_size and guide.knows(rows, scheme))


def _grown(guide: Guide, rows: Indices, unit_of: Indices, scheme: int) -> Indices:
    """The rows, with those of the neighbours that make a known unit with them."""
    best, parts, unit_of = rows, [rows], unit_of.copy()
    while len(parts) < LARGEST_UNIT:
        found = islice(mergers(guide, rows, unit_of), NEIGHBOURS_TRIED)
        tried = [each for each in found if _may_be_part(guide, each.old[1], scheme)]
        if not tried:
            break
        merger = max(tried, key=lambda each: _best_score(guide, each.new[0], scheme))
        if _best_score(guide, merger.new[0], scheme) <= _best_score(guide, rows, scheme):
            break
        rows, unit_of = merger.new[0], merger.applied(unit_of)
        parts.append(merger.old[1])
        best = rows if _is_one_known(guide, parts, scheme) else best
    return best


def _best_score(guide: Guide, rows: Indices, scheme: int) -> float:
    lookup = guide.lookup(rows)
    return float(lookup.aligned.scores[lookup.best_hit(scheme)])


def _fault(guide: Guide, rows: Indices, domain_of: Indices) -> tuple[Status, Recut | None]:
    """Why a domain has no superfamily, with the recut that gives it one."""
    if not guide.can_look_up(rows) or guide.knows(rows, _OWN):
        return Status.NO_MATCH, None
    for merger in islice(mergers(guide, rows, domain_of), NEIGHBOURS_TRIED):
        if _completes(guide, merger):
            return Status.HALF_A_DOMAIN, merger
    if cut := _cut_in_two(guide, rows):
        return Status.TWO_DOMAINS, cut
    plddt = guide.chain.plddt
    poor = plddt is not None and plddt[rows].mean() < CONFIDENT_PLDDT
    return Status.POORLY_PREDICTED if poor else Status.NO_MATCH, None


def _completes(guide: Guide, merger: Recut) -> bool:
    """Whether a domain and a neighbour make a known one, and a better one than the neighbour is."""
    other = merger.old[1]
    if not (_may_be_part(guide, other, _OWN) and _is_one_known(guide, [*merger.old], _OWN)):
        return False
    alone = _best_score(guide, other, _OWN) if guide.knows(other) else 0
    return _best_score(guide, merger.new[0], _OWN) > alone


def _cut_in_two(guide: Guide, rows: Indices) -> Recut | None:
    """A cut that makes a part known or, where the whole has a known fold, both parts."""
    lookup = guide.lookup(rows)
    has_fold = guide.knows_fold(rows)
    one_elsewhere = max(lookup.odds.superfamily) >= TRUSTED
    covered = lookup.aligned.coverage[lookup.best_hit(_OWN)] >= COVERED
    if (has_fold and lookup.solenoid) or (covered and not one_elsewhere):
        return None
    enough = all if has_fold else any
    cut = halving(guide, rows) if guide.overlap(rows) < CERTAIN else None
    if cut and enough(guide.knows(half, _OWN) for half in cut.new):
        return cut
    cut = peeling(guide, rows)
    parts = () if cut is None or len(cut.new) < 2 else cut.new if has_fold else cut.new[:1]
    return cut if parts and all(guide.knows(part, _OWN) for part in parts) else None
