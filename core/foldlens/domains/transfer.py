"""Carrying a split to another chain, and lining up two splits of one chain."""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Indices, run_edges
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.errors import FoldlensError
from foldlens.search.sequence_alignment import align_sequences, identity
from foldlens.search.superposition import MAX_RESIDUES, MIN_RESIDUES, SAME_FOLD, superpose
from foldlens.structure.chain import Chain

_LONGEST_OVERHANG = 15  # residues past the alignment's end that still follow their neighbour
_SURE_IDENTITY = 0.4  # below this, sequences may align only in part, or out of register
_WEAKEST_MATCH = 0.4  # TM-score, of a domain beside one that is of the same fold
_CLOSE, _SHORTEST_RUN = 5.0, 4  # Å and residues: what is left of a match once strays are dropped


@dataclass(frozen=True)
class Transfer:
    partition: Partition
    aligned: int
    """The number of residues paired."""
    identity: float
    """The share of those that are the same amino acid."""
    by_structure: bool = False


def transfer(partition: Partition, source: Chain, target: Chain) -> Transfer:
    """Give each residue of `target` the domain of its counterpart in `source`.

    Counterparts are found by sequence or, where the sequences are too remote, by structure.
    """
    sequences = source.sequence, target.sequence
    pairs, by_structure = align_sequences(*sequences), False
    if identity(*sequences, pairs) < _SURE_IDENTITY or 2 * len(pairs) < min(map(len, sequences)):
        shapes = pairs_by_structure(partition, source, target)
        reached = [set(partition.domain_of[each[:, 0]]) - {UNASSIGNED} for each in (shapes, pairs)]
        if len(shapes) and len(reached[0]) >= len(reached[1]):
            pairs, by_structure = shapes, True
    if not len(pairs):
        raise FoldlensError(
            "The two chains are no more alike than chance, in sequence or in shape, so nothing is "
            "copied."
        )
    carried = partition.rearranged(carry(partition, pairs, len(target)))
    return Transfer(carried, len(pairs), identity(*sequences, pairs), by_structure)


def carry(partition: Partition, pairs: Indices, length: int) -> Indices:
    """The domain of each row of another chain, given pairs of a row of ours and one of its own.

    An insertion inside a domain joins it. One between two domains is left unassigned.
    """
    ours, theirs = pairs[np.argsort(pairs[:, 1])].T
    rows, domains = np.arange(length), partition.domain_of[ours]
    before = domains[np.maximum(np.searchsorted(theirs, rows, side="right") - 1, 0)]
    after = domains[np.minimum(np.searchsorted(theirs, rows), len(theirs) - 1)]
    domain_of = np.where(before == after, before, UNASSIGNED)
    for overhang in (domain_of[: theirs[0]], domain_of[theirs[-1] + 1 :]):
        if len(overhang) > _LONGEST_OVERHANG:
            overhang[:] = UNASSIGNED
    return domain_of


def pairs_by_structure(partition: Partition, source: Chain, target: Chain) -> Indices:
    """Each domain is sought on its own, the largest first, since they may have turned."""
    found, scores = [np.empty((0, 2), np.intp)], [0.0]
    if not all(MIN_RESIDUES <= len(each) <= MAX_RESIDUES for each in (source, target)):
        return found[0]
    overall = superpose(source.ca, target.ca, source.sequence, target.sequence).pairs
    free = np.ones(len(target), bool)

    def match(rows: Indices, others: Indices) -> tuple[float, Indices]:
        if min(len(rows), len(others)) < MIN_RESIDUES:
            return 0.0, found[0]
        fit = superpose(source.ca[rows], target.ca[others], "X" * len(rows), "X" * len(others))
        close = fit.pairs[fit.deviations <= _CLOSE]
        runs = np.diff(run_edges((close - np.arange(len(close))[:, None]).sum(axis=1)))
        ours, theirs = close[np.repeat(runs, runs) >= _SHORTEST_RUN].T
        return fit.tm_score, np.column_stack([rows[ours], others[theirs]])

    for rows in sorted(map(partition.rows, range(partition.count)), key=len, reverse=True):
        # Where the whole chains put it comes first: any of several repeats would match.
        there = overall[np.isin(overall[:, 0], rows), 1]
        nearby = np.abs(np.arange(len(target))[:, None] - there).min(axis=1, initial=99) <= 10
        score, pairs = match(rows, np.flatnonzero(free & nearby))
        anywhere, others = match(rows, np.flatnonzero(free))
        if anywhere > score + (0.15 if score >= SAME_FOLD else 0.03):
            score, pairs = anywhere, others
        if score >= _WEAKEST_MATCH and len(pairs):
            found.append(pairs)
            scores.append(score)
            free[pairs[:, 1]] = False
    return np.vstack(found) if max(scores) >= SAME_FOLD else found[0]


def in_terms_of(reference: Partition, partition: Partition) -> Indices:
    """The reference's domain for each row, numbered as its best match in `partition` is.

    Domains with no match get numbers from `partition.count` up. The two disagree wherever the
    result differs from `partition.domain_of`.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    table = np.zeros((reference.count + 1, partition.count + 1))
    np.add.at(table, (reference.domain_of, partition.domain_of), 1)  # UNASSIGNED counts last
    theirs, ours = linear_sum_assignment(table[:-1, :-1], maximize=True)
    numbers = np.append(partition.count + np.arange(reference.count), UNASSIGNED)
    overlapping = table[theirs, ours] > 0
    numbers[theirs[overlapping]] = ours[overlapping]
    return numbers[reference.domain_of]
