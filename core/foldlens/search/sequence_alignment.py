"""Pairing residues by sequence, and writing any pairing as two gapped sequences."""

import numpy as np

from foldlens.base.arrays import Indices
from foldlens.errors import FoldlensError
from foldlens.search.encoder import is_stand_in

GAP = -1
MAX_ALIGNMENT_CELLS = 150_000_000
# Karlin and Altschul's statistics for BLOSUM62 with gaps of 11 + 1 a residue, as BLAST has them.
_LAMBDA, _K = 0.267, 0.041
_MAX_CHANCE_MATCHES = 0.01


def align_sequences(first: str, second: str) -> Indices:
    """`[aligned, 2]`: the best local alignment, or no pair if chance would do as well."""
    nothing = np.empty((0, 2), np.intp)
    if is_stand_in(first) or is_stand_in(second):
        return nothing
    if first == second:
        return np.column_stack([np.arange(len(first))] * 2)
    cells = len(first) * len(second)
    if cells > MAX_ALIGNMENT_CELLS:
        raise FoldlensError(
            f"The two chains are too long to align: their lengths multiply to more than "
            f"{MAX_ALIGNMENT_CELLS:,}."
        )
    from Bio.Align import PairwiseAligner

    alignments = PairwiseAligner(scoring="blastp", mode="local").align(first, second)
    if _K * cells * np.exp(-_LAMBDA * alignments.score) > _MAX_CHANCE_MATCHES:
        return nothing
    columns: Indices = alignments[0].indices.T
    return columns.compress((columns != GAP).all(axis=1), axis=0)


def identity(first: str, second: str, pairs: Indices) -> float:
    """The share of the pairs that are the same known amino acid."""
    return sum(first[a] == second[b] != "X" for a, b in pairs.tolist()) / max(len(pairs), 1)


def with_gaps(pairs: Indices, lengths: tuple[int, int]) -> Indices:
    """`[columns, 2]`: rising pairs, with every other row of both sequences set against a GAP."""
    columns: list[tuple[int, int]] = []
    first = second = 0
    for a, b in [*pairs.tolist(), lengths]:
        columns += [(row, GAP) for row in range(first, a)]
        columns += [(GAP, row) for row in range(second, b)]
        columns.append((a, b))
        first, second = a + 1, b + 1
    return np.array(columns[:-1], np.intp).reshape(-1, 2)
