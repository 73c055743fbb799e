"""Two structures, domain by domain: what matches, how closely, and how far each has turned."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from foldlens.analysis.chain import WHOLE, ChainAnalysis
from foldlens.analysis.common_domains import (
    SameResidues,
    Splits,
    share_between_relatives,
    share_within_protein,
)
from foldlens.analysis.pairing import ChainDomain, DomainPair, pair_domains
from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.domains.partition import Partition
from foldlens.errors import FoldlensError
from foldlens.search import rigid
from foldlens.search.superposition import MAX_RESIDUES, superpose, superpose_pairs, within_reach
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure

LEAST_HINGE = 5.0
"""Degrees. The axis of a smaller turn is mostly noise."""

_MOSTLY = 0.85
_CLOSE = 5.0  # Å
_CLEAR_GAIN = 1.08  # for which it is worth changing a structure's own domains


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
    same = SameResidues()
    givers = share_within_protein(queries, targets, ours, theirs, same)
    pairs, closest = pair_domains(_others(ours, []), _others(theirs, []), progress)
    finer = dict(ours), dict(theirs)
    if more := share_between_relatives(queries, targets, *finer, pairs):
        again, _ = pair_domains(_others(finer[0], []), _others(finer[1], []), progress)
        if _matched(again) > _CLEAR_GAIN * _matched(pairs):
            (ours, theirs), pairs, givers = finer, again, givers + more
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
    notes = tuple(_note(query if x in ours else target, x) for x in dict.fromkeys(givers))
    return Comparison(query, target, ours, theirs, tuple(pairs), chains, whole, reference, notes)


def _others(splits: Splits, taken: Sequence[ChainDomain]) -> list[ChainDomain]:
    used = {(each.chain, each.number) for each in taken}
    return [
        ChainDomain(chain, partition, number)
        for chain, partition in splits.items()
        for number in range(partition.count)
        if (chain, number) not in used
    ]


def _note(structure: Structure, chain: Chain) -> str:
    part = f" {chain.key}" * (len(structure.chains) > 1)
    return f"The chains are split differently, so both take the domains of {structure.stem}{part}."


def _matched(pairs: Sequence[DomainPair]) -> int:
    return sum(int(np.count_nonzero(each.fit.deviations < _CLOSE)) for each in pairs)


def _in_register(pair: DomainPair, same: Indices) -> DomainPair:
    """In one protein a residue pairs with itself, though a slip may score a little higher."""
    ours, theirs = pair.query, pair.target
    rows = same[np.isin(same[:, 0], ours.rows) & np.isin(same[:, 1], theirs.rows)]
    if len(rows) < _MOSTLY * len(pair.rows) or np.array_equal(rows, pair.rows):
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


def _chain_pair(
    query: Chain, target: Chain, pairs: Sequence[DomainPair], whole: DomainPair, same: SameResidues
) -> ChainPair:
    """One protein's residues pair with themselves, however far they have moved."""
    if len(rows := same(query, target)):
        return ChainPair(query, target, rows)
    own = [each for each in pairs if (each.query.chain, each.target.chain) == (query, target)]
    rows = np.vstack([each.rows for each in own or [whole]])
    rows = rows[np.argsort(rows[:, 0])]
    if own and (whole.query.chain, whole.target.chain) == (query, target):
        # Linkers, and what the two sides put in different domains, wherever the order allows.
        extra = whole.rows[whole.fit.deviations < _CLOSE]
        free = ~np.isin(extra[:, 0], rows[:, 0]) & ~np.isin(extra[:, 1], rows[:, 1])
        at, bounds = np.searchsorted(rows[:, 0], extra[:, 0]), np.r_[-1, rows[:, 1], len(target)]
        fits = free & (bounds[at] < extra[:, 1]) & (extra[:, 1] < bounds[at + 1])
        rows = np.insert(rows, at[fits], extra[fits], axis=0)
    return ChainPair(query, target, rows)
