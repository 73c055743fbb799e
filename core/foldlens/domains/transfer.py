"""Carrying a split to another chain, and lining up two splits of one chain."""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

MAX_ALIGNMENT_CELLS = 150_000_000
# Karlin and Altschul's statistics for BLOSUM62 with gaps of 11 + 1 a residue, as BLAST has them.
_LAMBDA, _K = 0.267, 0.041
_MAX_CHANCE_MATCHES = 0.01
_LONGEST_OVERHANG = 15  # residues past the alignment's end that still follow their neighbour


@dataclass(frozen=True)
class Transfer:
    partition: Partition
    aligned: int
    """The number of residues paired."""
    identity: float
    """The share of those that are the same amino acid."""


def transfer(partition: Partition, source: Chain, target: Chain) -> Transfer:
    """Give each residue of `target` the domain of its counterpart in `source`.

    An insertion inside a domain joins it. One between two domains is left unassigned.
    """
    if source.sequence == target.sequence:
        return Transfer(partition, len(target), 1.0)
    ours, theirs = _aligned_rows(source, target)
    rows, domains = np.arange(len(target)), partition.domain_of[ours]
    before = domains[np.maximum(np.searchsorted(theirs, rows, side="right") - 1, 0)]
    after = domains[np.minimum(np.searchsorted(theirs, rows), len(theirs) - 1)]
    domain_of = np.where(before == after, before, UNASSIGNED)
    for overhang in (domain_of[: theirs[0]], domain_of[theirs[-1] + 1 :]):
        if len(overhang) > _LONGEST_OVERHANG:
            overhang[:] = UNASSIGNED
    same = sum(source.sequence[a] == target.sequence[b] for a, b in zip(ours, theirs, strict=True))
    carried = partition.rearranged(domain_of)
    return Transfer(carried, len(ours), same / len(ours))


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


def _aligned_rows(source: Chain, target: Chain) -> tuple[Indices, Indices]:
    from Bio.Align import PairwiseAligner

    cells = len(source) * len(target)
    if cells > MAX_ALIGNMENT_CELLS:
        raise FoldlensError(
            f"The two chains are too long to align: their lengths multiply to more than "
            f"{MAX_ALIGNMENT_CELLS:,}."
        )
    aligner = PairwiseAligner(scoring="blastp", mode="local")
    alignments = aligner.align(source.sequence, target.sequence)
    if _K * cells * np.exp(-_LAMBDA * alignments.score) > _MAX_CHANCE_MATCHES:
        raise FoldlensError(
            "The two sequences are no more alike than chance, so nothing is copied."
        )
    pairs = alignments[0].indices
    ours, theirs = pairs[:, (pairs >= 0).all(axis=0)]
    return ours, theirs
