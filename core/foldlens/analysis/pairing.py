"""Which domain of one structure answers to which of another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.progress import Progress
from foldlens.domains.chopping import format_domain
from foldlens.domains.partition import Partition
from foldlens.search import encoder
from foldlens.search.superposition import MIN_RESIDUES, SAME_FOLD, Superposition, superpose
from foldlens.structure.chain import Chain

_ALIKE = 0.4  # TM-score by both lengths, which unrelated domains seldom reach
_FRAGMENT = 0.2  # by the longer's length, where the shorter is of the same fold
_ALL_AGAINST_ALL, _SHORTLIST = 100, 4  # pairs of distinct domains; candidates for each beyond that
_NEAR = 15.0  # Å between centres


@dataclass(frozen=True, eq=False)
class ChainDomain:
    """One domain of a split chain."""

    chain: Chain
    partition: Partition
    number: int

    @property
    def name(self) -> str:
        return self.partition.name(self.number)

    @property
    def chopping(self) -> str:
        return format_domain(self.partition, self.chain, self.number)

    @cached_property
    def rows(self) -> Indices:
        return self.partition.rows(self.number)

    @cached_property
    def ca(self) -> Floats:
        return self.chain.ca[self.rows]

    @cached_property
    def sequence(self) -> str:
        return "".join(self.chain.sequence[row] for row in self.rows.tolist())


@dataclass(frozen=True, eq=False)
class DomainPair:
    query: ChainDomain
    target: ChainDomain
    fit: Superposition

    @cached_property
    def rows(self) -> Indices:
        """The fit's pairs, as rows of the two chains."""
        ours, theirs = self.fit.pairs.T
        return np.column_stack([self.query.rows[ours], self.target.rows[theirs]])


def pair_domains(
    queries: Sequence[ChainDomain], targets: Sequence[ChainDomain], progress: Progress
) -> tuple[list[DomainPair], DomainPair | None]:
    """The pairs, in the queries' order; and the closest of all, which may not count as one.

    Structure decides. Between repeats and copies, sequence does, then staying in one pair of
    chains, then position.
    """
    queries, targets = (
        [x for x in each if len(x.rows) >= MIN_RESIDUES] for each in (queries, targets)
    )
    if not queries or not targets:
        return [], None
    # Copies of a domain score alike, so only the first is tried.
    (ours, our_firsts), (theirs, their_firsts) = _distinct(queries), _distinct(targets)
    tried: dict[tuple[int, int], DomainPair] = {}

    def pair(i: int, j: int) -> DomainPair:
        if (i, j) not in tried:
            a, b = queries[i], targets[j]
            tried[i, j] = DomainPair(a, b, superpose(a.ca, b.ca, a.sequence, b.sequence))
        return tried[i, j]

    wanted = _shortlist([queries[i] for i in our_firsts], [targets[j] for j in their_firsts])
    gains = np.zeros(wanted.shape)
    for done, (i, j) in enumerate(cells := np.argwhere(wanted)):
        progress(done, len(cells))
        gains[i, j] = _gain(pair(our_firsts[i], their_firsts[j]))
    closest = max(tried.values(), key=lambda each: each.fit.tm_score + each.fit.target_tm_score)
    gains = gains[np.ix_(ours, theirs)]
    if not (allowed := gains > 0).any():
        return [], closest

    for (i, a), (j, b) in product(enumerate(queries), enumerate(targets)):
        gains[i, j] += 0.001 * ((a.chain.key == b.chain.key) + (a.number == b.number))
    sizes = np.minimum.outer(*([len(x.rows) for x in each] for each in (queries, targets)))
    anchor = pair(*divmod(int(np.argmax(allowed * gains**2 * sizes)), len(targets)))
    centres = [np.array([x.ca.mean(axis=0) for x in each]) for each in (queries, targets)]
    apart = np.linalg.norm(centres[0][:, None] - anchor.fit.apply(centres[1]), axis=2)
    gains = allowed * (gains + 0.1 / (1 + (apart / _NEAR) ** 2))
    gains += allowed * 0.2 * _in_paired_chains(gains, queries, targets)
    chosen = sorted(_greedy(gains))
    for done, cell in enumerate(chosen):
        progress(done, len(chosen))
        pair(*cell)
    return [tried[cell] for cell in chosen], closest


def _distinct(domains: Sequence[ChainDomain]) -> tuple[list[int], list[int]]:
    """Each domain's kind, and the first domain of each kind. A stand-in sequence tells nothing."""
    kinds: dict[object, int] = {}
    numbers = [
        kinds.setdefault(each if encoder.is_stand_in(each.sequence) else each.sequence, len(kinds))
        for each in domains
    ]
    return numbers, [numbers.index(kind) for kind in range(len(kinds))]


def _shortlist(queries: Sequence[ChainDomain], targets: Sequence[ChainDomain]) -> Mask:
    """The pairs worth superposing: all, or in large complexes those that the encoder favours."""
    if len(queries) * len(targets) <= _ALL_AGAINST_ALL:
        return np.ones((len(queries), len(targets)), bool)

    def embedding(domain: ChainDomain) -> Floats:
        rows = np.resize(domain.rows, np.clip(len(domain.rows), 4, encoder.MAX_RESIDUES))
        return encoder.embedding(domain.chain.take(rows))

    ours, theirs = (np.array([embedding(x) for x in each]) for each in (queries, targets))
    ranks = [np.argsort(np.argsort(-ours @ theirs.T, axis), axis) for axis in (0, 1)]
    return np.asarray(np.minimum(*ranks) < _SHORTLIST)


def _gain(pair: DomainPair) -> float:
    """Zero for domains that do not match."""
    fit = pair.fit
    low, high = sorted((fit.tm_score, fit.target_tm_score))
    same = 0.0 if encoder.is_stand_in(pair.query.sequence) else fit.identity
    shorter = min(len(pair.query.rows), len(pair.target.rows))
    # A tiny or refolded domain scores low even against itself, but its sequence vouches for it.
    vouched = same * len(fit.pairs) >= max(0.4 * shorter, 10)
    matches = low >= _ALIKE or (high >= SAME_FOLD and low >= _FRAGMENT) or vouched
    return matches * (low + high + same) / 2


def _in_paired_chains(
    gains: Floats, queries: Sequence[ChainDomain], targets: Sequence[ChainDomain]
) -> Mask:
    """Whether two domains lie in chains that, all in all, are each other's match."""
    ours, theirs = (
        np.cumsum([i == 0 or x.chain is not each[i - 1].chain for i, x in enumerate(each)]) - 1
        for each in (queries, targets)
    )
    best = np.maximum.reduceat(gains, np.unique(theirs, return_index=True)[1], axis=1)
    totals = np.add.reduceat(best, np.unique(ours, return_index=True)[1], axis=0)
    paired = np.zeros(totals.shape, bool)
    paired[tuple(np.transpose(_greedy(totals)))] = True
    return np.asarray(paired[np.ix_(ours, theirs)])


def _greedy(gains: Floats) -> list[tuple[int, int]]:
    """Cells with a gain, the best first, no two in one row or column."""
    left, cells = gains.copy(), []
    while left.max() > 0:
        cells.append(cell := divmod(int(left.argmax()), left.shape[1]))
        left[cell[0]] = left[:, cell[1]] = 0
    return cells
