"""Two structures, domain by domain: what matches, how closely, and how far each has turned."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np

from foldlens.analysis.chain import WHOLE, ChainAnalysis
from foldlens.analysis.copies import counterparts
from foldlens.analysis.pairing import ChainDomain, DomainPair, pair_domains
from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.domains.methods import METHODS
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.transfer import carry
from foldlens.errors import FoldlensError
from foldlens.search import rigid
from foldlens.search.encoder import is_stand_in
from foldlens.search.sequence_alignment import align_sequences, identity
from foldlens.search.superposition import MAX_RESIDUES, superpose, superpose_pairs, within_reach
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure

LEAST_HINGE = 5.0
"""Degrees. The axis of a smaller turn is mostly noise."""

_SAME_PROTEIN = 0.9  # sequence identity
_SAME_SPLIT = 0.85  # the share of residues on which two splits agree

Splits = dict[Chain, Partition]


@dataclass(frozen=True, eq=False)
class Movement:
    """From a domain of the query to its partner, once the structures are superposed."""

    hinge: rigid.Screw
    """In the query's frame."""
    shift: float
    """Å that the domain's centre moves."""

    @property
    def rotation(self) -> float:
        """Degrees."""
        return self.hinge.angle

    @property
    def has_axis(self) -> bool:
        return self.rotation >= LEAST_HINGE


@dataclass(frozen=True, eq=False)
class ChainPair:
    """The residues of two chains that answer to each other."""

    query: Chain
    target: Chain
    rows: Indices
    """`[residues, 2]`, in the query's order."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """The target's domains paired with the query's, and the target laid on the query."""

    query: Structure = field(repr=False)
    target: Structure = field(repr=False)
    queries: Splits = field(repr=False)
    targets: Splits = field(repr=False)
    pairs: tuple[DomainPair, ...]
    chains: tuple[ChainPair, ...] = field(repr=False)
    whole: DomainPair
    """The chains of the largest pair, or else the closest chains, each taken as one piece."""
    reference: DomainPair
    """What is superposed: one of `pairs`, or `whole`."""
    notes: tuple[str, ...] = ()

    @property
    def motion(self) -> Floats:
        """What lays the target on the query."""
        return self.reference.fit.motion

    @property
    def unpaired(self) -> list[ChainDomain]:
        return _others(self.queries, [each.query for each in self.pairs])

    @property
    def target_unpaired(self) -> list[ChainDomain]:
        return _others(self.targets, [each.target for each in self.pairs])

    def on(self, reference: DomainPair | str) -> Self:
        """Superposed on another pair: `whole`, or a query's domain such as `D2` or `B:D2`."""
        if isinstance(reference, str):
            reference = self._named(reference)
        return replace(self, reference=reference)

    def movement(self, pair: DomainPair) -> Movement:
        """How a domain has moved, relative to the reference."""
        motion = rigid.followed_by(rigid.inverse(pair.fit.motion), self.motion)
        centre = pair.query.ca.mean(axis=0, keepdims=True)
        shift = float(rigid.deviations(centre, centre, motion)[0])
        return Movement(rigid.screw(motion, centre[0]), shift)

    def deviations(self, chains: ChainPair) -> Floats:
        """Å between the C-alphas of `chains.rows`, as superposed."""
        ours, theirs = chains.rows.T
        return rigid.deviations(chains.target.ca[theirs], chains.query.ca[ours], self.motion)

    def _named(self, name: str) -> DomainPair:
        if name.lower() == WHOLE:
            return self.whole
        for pair in self.pairs:
            own = (pair.query.name, f"D{pair.query.number + 1}")
            if name in own or name in (f"{pair.query.chain.key}:{each}" for each in own):
                return pair
        names = [f"{each.query.chain.key}:{each.query.name}" for each in self.pairs]
        raise FoldlensError(
            f"There is no paired domain {name} to superpose on: choose from "
            f"{', '.join([*names, WHOLE])}."
        )


def compare_structures(
    query: Structure,
    queries: Sequence[ChainAnalysis],
    target: Structure,
    targets: Sequence[ChainAnalysis],
    progress: Progress = no_progress,
) -> Comparison:
    """Pair the domains of some chains with those of others, and superpose the largest pair.

    Chains that are taken whole always give a pair, however unlike they are.
    """
    queries, targets = ([x for x in each if not x.chain.problem] for each in (queries, targets))
    ours, theirs = ({x.chain: x.split.partition for x in each} for each in (queries, targets))
    if not ours or not theirs:
        raise FoldlensError(f"{(target if ours else query).path} has no chain to compare.")
    same = _SameResidues()
    notes = _share_splits(queries, targets, ours, theirs, same)
    pairs, closest = pair_domains(_others(ours, []), _others(theirs, []), progress)
    if not all(each.method == WHOLE for each in (*queries, *targets)):
        pairs = [_in_register(each, same(each.query.chain, each.target.chain)) for each in pairs]
    elif closest and not pairs:
        pairs = [closest]
    largest = max(pairs, key=lambda each: each.fit.tm_score * len(each.query.rows), default=None)
    if nearest := largest or closest:
        whole = _whole(nearest.query.chain, nearest.target.chain, nearest)
    else:
        whole = _whole(max(ours, key=len), max(theirs, key=len), None)
    linked = dict.fromkeys((each.query.chain, each.target.chain) for each in (*pairs, whole))
    chains = tuple(_chain_pair(*each, pairs, whole, same) for each in linked)
    reference = largest or whole
    return Comparison(query, target, ours, theirs, tuple(pairs), chains, whole, reference, notes)


def _others(splits: Splits, taken: Sequence[ChainDomain]) -> list[ChainDomain]:
    used = {(each.chain, each.number) for each in taken}
    return [
        ChainDomain(chain, partition, number)
        for chain, partition in splits.items()
        for number in range(partition.count)
        if (chain, number) not in used
    ]


def _in_register(pair: DomainPair, same: Indices) -> DomainPair:
    """In one protein a residue pairs with itself, though a slip may score a little higher."""
    ours, theirs = pair.query, pair.target
    rows = same[np.isin(same[:, 0], ours.rows) & np.isin(same[:, 1], theirs.rows)]
    if len(rows) < _SAME_SPLIT * len(pair.rows) or np.array_equal(rows, pair.rows):
        return pair
    own = [np.searchsorted(ours.rows, rows[:, 0]), np.searchsorted(theirs.rows, rows[:, 1])]
    pairs = within_reach(ours.ca, theirs.ca, np.column_stack(own))
    fit = superpose_pairs(ours.ca, theirs.ca, ours.sequence, theirs.sequence, pairs)
    return DomainPair(ours, theirs, fit)


def _whole(query: Chain, target: Chain, seed: DomainPair | None) -> DomainPair:
    ours, theirs = (ChainDomain(each, Partition.whole(len(each)), 0) for each in (query, target))
    if seed and (len(seed.query.rows), len(seed.target.rows)) == (len(query), len(target)):
        return DomainPair(ours, theirs, seed.fit)
    both = query.ca, target.ca, query.sequence, target.sequence
    if seed and max(len(query), len(target)) > MAX_RESIDUES:  # its domains can still be compared
        return DomainPair(ours, theirs, superpose_pairs(*both, seed.rows))
    fit = superpose(*both, seed.rows if seed else None)
    return DomainPair(ours, theirs, fit)


class _SameResidues:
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


def _share_splits(
    queries: Sequence[ChainAnalysis],
    targets: Sequence[ChainAnalysis],
    ours: Splits,
    theirs: Splits,
    same: _SameResidues,
) -> tuple[str, ...]:
    """Where the parser splits two forms of a protein differently, give both the finer split.

    A closed form often passes for one domain, which would hide the very hinge that is sought.
    Domains that a user chose are never changed, and go before the parser's.
    """
    notes: dict[Chain, str] = {}
    for query, target in product(queries, targets):
        rows = same(query.chain, target.chain)
        first, second = ours[query.chain], theirs[target.chain]
        shared = first.domain_of[rows[:, 0]], second.domain_of[rows[:, 1]]
        if not len(rows) or _agree(*shared):
            continue
        counts = [len(set(each.tolist()) - {UNASSIGNED}) for each in shared]
        if (_is_chosen(query), counts[0]) < (_is_chosen(target), counts[1]):
            if not _is_chosen(query) and query.chain not in notes:
                ours[query.chain] = _adopted(second, first, rows[:, ::-1])
                notes[query.chain] = _note(query.chain, "second")
        elif not _is_chosen(target) and target.chain not in notes:
            theirs[target.chain] = _adopted(first, second, rows)
            notes[target.chain] = _note(target.chain, "first")
    return tuple(dict.fromkeys(notes.values()))


def _note(chain: Chain, giver: str) -> str:
    protein = f"chain {chain.key}" if chain.key else "this protein"
    return f"The two structures split {protein} differently, so both take the {giver}'s domains."


def _is_chosen(analysis: ChainAnalysis) -> bool:
    return analysis.method not in METHODS or analysis.chain.stored is not None


def _agree(first: Indices, second: Indices) -> bool:
    both = (first != UNASSIGNED) & (second != UNASSIGNED)
    table = np.zeros((first.max() + 2, second.max() + 2))
    np.add.at(table, (first[both], second[both]), 1)
    agreeing = min(table.max(axis=0).sum(), table.max(axis=1).sum())
    counts = {np.count_nonzero(table.sum(axis=axis) > 20) for axis in (0, 1)}
    return len(counts) == 1 and bool(agreeing >= _SAME_SPLIT * both.sum())


def _adopted(given: Partition, own: Partition, pairs: Indices) -> Partition:
    """The given domains where the chains overlap, and a chain's own beyond that."""
    domain_of = carry(given, pairs, len(own))
    beyond = (domain_of == UNASSIGNED) & ~np.isin(np.arange(len(own)), pairs[:, 1])
    for number in range(own.count):
        if beyond[rows := own.rows(number)].mean() > 0.5:
            domain_of[rows[beyond[rows]]] = given.count + number
    return given.rearranged(domain_of)


def _chain_pair(
    query: Chain, target: Chain, pairs: Sequence[DomainPair], whole: DomainPair, same: _SameResidues
) -> ChainPair:
    """One protein's residues pair with themselves, however far they have moved."""
    if len(rows := same(query, target)):
        return ChainPair(query, target, rows)
    own = [each for each in pairs if (each.query.chain, each.target.chain) == (query, target)]
    rows = np.vstack([each.rows for each in own or [whole]])
    return ChainPair(query, target, rows[np.argsort(rows[:, 0])])
