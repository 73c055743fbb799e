"""Giving two structures the same domains, where the parser has split them differently."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.copies import counterparts
from foldlens.analysis.pairing import DomainPair
from foldlens.base.arrays import Indices
from foldlens.domains.methods import METHODS
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.transfer import carry, pairs_by_structure
from foldlens.search.encoder import is_stand_in
from foldlens.search.sequence_alignment import align_sequences, identity
from foldlens.structure.chain import Chain

_SAME_PROTEIN = 0.9  # sequence identity
_SAME_SPLIT = 0.85  # the share of residues on which two splits agree
_SMALLEST_DOMAIN = 30  # residues

type Splits = dict[Chain, Partition]
"""The functions here change these in place, and give the chains whose domains were taken."""


class SameResidues:
    """The rows of two chains that are one residue of one protein; none for different proteins."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Indices] = {}

    def __call__(self, query: Chain, target: Chain) -> Indices:
        sequences = query.sequence, target.sequence
        if sequences not in self._known:
            self._known[sequences] = self._find(query, target)
        return self._known[sequences]

    def _find(self, query: Chain, target: Chain) -> Indices:
        nothing = np.empty((0, 2), np.intp)
        words = (query.sequence[row : row + 8] for row in range(0, len(query), 4))
        if is_stand_in(query.sequence) or not any(word in target.sequence for word in words):
            return nothing
        if numbered := counterparts(query, target):  # surer than letters, beside a missing loop
            return np.column_stack(numbered)
        pairs = align_sequences(query.sequence, target.sequence)
        covers = 2 * len(pairs) >= min(len(query), len(target))
        alike = identity(query.sequence, target.sequence, pairs) >= _SAME_PROTEIN
        return pairs if covers and alike else nothing


def share_within_protein(
    queries: Sequence[ChainAnalysis],
    targets: Sequence[ChainAnalysis],
    ours: Splits,
    theirs: Splits,
    same: SameResidues,
) -> list[Chain]:
    """Where the parser splits two forms of a protein differently, give both the finer split.

    A closed form often passes for one domain, which would hide the very hinge that is sought.
    Domains that a user chose are never changed, and go before the parser's.
    """
    givers: dict[Chain, Chain] = {}
    agreeing = set()  # a capsid's copies would ask the same question thousands of times
    for query, target in product(queries, targets):
        first, second = ours[query.chain], theirs[target.chain]
        if (case := (query.chain.sequence, target.chain.sequence, first, second)) in agreeing:
            continue
        rows = same(query.chain, target.chain)
        shared = first.domain_of[rows[:, 0]], second.domain_of[rows[:, 1]]
        if not len(rows) or _agree(*shared):
            agreeing.add(case)
            continue
        counts = [len(set(each.tolist()) - {UNASSIGNED}) for each in shared]
        if (_is_chosen(query), counts[0]) < (_is_chosen(target), counts[1]):
            if not _is_chosen(query) and query.chain not in givers:
                ours[query.chain] = _adopted(second, first, rows[:, ::-1])
                givers[query.chain] = target.chain
        elif not _is_chosen(target) and target.chain not in givers:
            theirs[target.chain] = _adopted(first, second, rows)
            givers[target.chain] = query.chain
    return list(givers.values())


def share_between_relatives(
    queries: Sequence[ChainAnalysis],
    targets: Sequence[ChainAnalysis],
    ours: Splits,
    theirs: Splits,
    pairs: Sequence[DomainPair],
) -> list[Chain]:
    """The same for different proteins, where part of one domain may answer to another domain."""
    givers = []
    sides = (
        (ours, theirs, targets, [(x.query, x.target, x) for x in pairs]),
        (theirs, ours, queries, [(x.target, x.query, x) for x in pairs]),
    )
    for given, taken, analyses, links in sides:
        free = {each.chain for each in analyses if not _is_chosen(each)}
        for small, large, pair in links:
            partition = small.partition
            paired = sum(each.chain is small.chain for each, _, _ in links)
            is_finer = partition.count >= max(large.partition.count, 2) or paired < partition.count
            has_room = len(large.rows) - len(pair.rows) >= _SMALLEST_DOMAIN
            is_untouched = given[small.chain] is partition and taken[large.chain] is large.partition
            if large.chain in free and has_room and is_finer and is_untouched:
                free.remove(large.chain)
                rows = pairs_by_structure(partition, small.chain, large.chain)
                if len(np.unique(partition.domain_of[rows[:, 0]])) >= max(paired, 2):
                    taken[large.chain] = _adopted(partition, large.partition, rows)
                    givers.append(small.chain)
    return givers


def _is_chosen(analysis: ChainAnalysis) -> bool:
    return analysis.method not in METHODS or analysis.chain.stored is not None


def _agree(first: Indices, second: Indices) -> bool:
    both = (first != UNASSIGNED) & (second != UNASSIGNED)
    table = np.zeros((first.max() + 2, second.max() + 2))
    np.add.at(table, (first[both], second[both]), 1)
    agreeing = min(table.max(axis=0).sum(), table.max(axis=1).sum())
    counts = {np.count_nonzero(table.sum(axis=axis) >= _SMALLEST_DOMAIN // 2) for axis in (0, 1)}
    return len(counts) == 1 and bool(agreeing >= _SAME_SPLIT * both.sum())


def _adopted(given: Partition, own: Partition, pairs: Indices) -> Partition:
    """The given domains where the chains overlap, and a chain's own beyond that."""
    domain_of = carry(given, pairs, len(own))
    beyond = (domain_of == UNASSIGNED) & ~np.isin(np.arange(len(own)), pairs[:, 1])
    for number in range(own.count):
        if beyond[rows := own.rows(number)].mean() > 0.5:
            domain_of[rows[beyond[rows]]] = given.count + number
    return given.rearranged(domain_of)
