"""The domains that touch, within a chain and across chains."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.structure import analyse_structure
from foldlens.base.arrays import Indices, groups_of
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.network.contacts import TOUCHING, Network, chain_starts, touching
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure

COLUMNS = (
    *("file", "chain_a", "domain_a", "chain_b", "domain_b", "contacts", "residues_a", "residues_b"),
    *("pae", "packing", "count_a", "count_b", "chain_key_a", "chain_key_b"),
)
UNSURE_PAE = 10.0
"""Å."""
NEIGHBOURS = 4
"""Residues this near in a chain touch whatever the fold, so they make no interface."""
FEWEST_LOOSE = 5
"""Residues outside a chain's domains make an interface only if this many touch."""
_CLASH = 2.0  # Å
_MOST_CLASHES = 0.1


class Packing(StrEnum):
    """How far an interface can be believed."""

    OBSERVED = ""
    CONFIDENT = "confident"
    UNSURE = "unsure"
    PREDICTED = "predicted"
    """With no PAE to say how surely."""
    OVERLAPPING = "overlapping"


@dataclass(frozen=True, eq=False)
class Side:
    """One of an interface's two domains, and those of its residues that touch the other."""

    chain: Chain
    domain: int
    """UNASSIGNED for residues in no domain, such as a bound peptide's."""
    name: str
    rows: Indices = field(repr=False)

    @property
    def residues(self) -> str:
        """As one domain of a chopping, such as `33-35_37_52A`."""
        steps = np.diff(self.rows)
        joined = (steps == 1) & self.chain.bonded[self.rows[:-1]]
        runs = np.split(self.rows, np.flatnonzero(~joined) + 1)
        label = self.chain.label
        return "_".join(
            f"{label(run[0])}-{label(run[-1])}" if len(run) > 1 else label(run[0]) for run in runs
        )


@dataclass(frozen=True, eq=False)
class Interface:
    a: Side
    b: Side
    contacts: int
    """Pairs of residues."""
    strength: float
    """Contacts between the two, per 100 inside them."""
    pae: float | None
    """Å: the mean from each side's touching residues to the other's."""
    packing: Packing

    def row(self, file: str) -> list[object]:
        """The cells under COLUMNS."""
        a, b = self.a, self.b
        return [
            *(file, a.chain.name, a.name, b.chain.name, b.name),
            *(self.contacts, a.residues, b.residues),
            *("" if self.pae is None else f"{self.pae:.1f}", self.packing.value),
            *(len(a.rows), len(b.rows), a.chain.key, b.chain.key),
        ]


def analysed_interfaces(
    structure: Structure, analyses: Sequence[ChainAnalysis], cutoff: float = TOUCHING
) -> list[Interface]:
    """Those that involve the analysed chains. Their partners are split in the usual way."""
    chosen = {each.chain.key for each in analyses}
    partners = [chain for chain in structure.chains if chain.key not in chosen]
    splits = [
        *analyses,
        *(analyse_structure(structure, chains=partners).chains if partners else ()),
    ]
    found = {each.chain.key: each.split.partition for each in splits}
    partitions = [
        found.get(chain.key) or Partition.unassigned(len(chain)) for chain in structure.chains
    ]
    every = find_interfaces(structure, partitions, touching(structure.chains, cutoff))
    return [each for each in every if {each.a.chain.key, each.b.chain.key} & chosen]


def find_interfaces(
    structure: Structure, partitions: Sequence[Partition], network: Network
) -> list[Interface]:
    """In the order of chains and domains. `network` is `touching(structure.chains)`."""
    chains, starts = structure.chains, chain_starts(structure.chains)
    # A chain's parts are its domains and, last, its residues in no domain.
    parts = [(at, d) for at, p in enumerate(partitions) for d in (*range(p.count), UNASSIGNED)]
    firsts = np.cumsum([0, *(each.count + 1 for each in partitions)])
    part_of = np.concatenate(
        [each.domain_of % (each.count + 1) + firsts[at] for at, each in enumerate(partitions)]
    )
    chain_of, domain_of = np.array(parts).T
    ends = part_of[network.edges]
    within = ends[:, 0] == ends[:, 1]
    inside = np.bincount(ends[within, 0], minlength=len(parts))
    assert network.distances is not None
    edges, ends, distances = network.edges[~within], ends[~within], network.distances[~within]
    numbers = np.concatenate([chain.numbers for chain in chains])
    along = np.maximum(np.diff(edges), np.abs(np.diff(numbers[edges])))[:, 0]
    kept = chain_of[ends[:, 0]] != chain_of[ends[:, 1]]
    kept |= (along > NEIGHBOURS) & (domain_of[ends] != UNASSIGNED).all(axis=1)
    edges = np.where((ends[:, 0] > ends[:, 1])[:, None], edges[:, ::-1], edges)[kept]
    codes, distances = part_of[edges] @ (len(parts), 1), distances[kept]

    def side(rows: Indices) -> Side:
        at, domain = parts[part_of[rows[0]]]
        name = "" if domain == UNASSIGNED else partitions[at].name(domain)
        return Side(chains[at], domain, name, rows - starts[at])

    has_domains = {chain: each.count > 0 for chain, each in zip(chains, partitions, strict=True)}
    predicted, found = is_prediction(structure), []
    for group in groups_of(codes):
        ours, theirs = (np.unique(each) for each in edges[group].T)
        a, b = side(ours), side(theirs)
        if any(
            each.domain == UNASSIGNED and has_domains[each.chain] and len(each.rows) < FEWEST_LOOSE
            for each in (a, b)
        ):
            continue
        pae = None
        if (matrix := structure.pae) is not None:
            pae = float((matrix[np.ix_(ours, theirs)] + matrix[np.ix_(theirs, ours)].T).mean() / 2)
        strength = 100 * len(group) / max(1, inside[part_of[edges[group[0]]]].sum())
        clashes = np.count_nonzero(distances[group] < _CLASH)
        overlaps = clashes > max(2, _MOST_CLASHES * len(group))
        packing = Packing.OVERLAPPING if overlaps else _packing(pae, predicted)
        found.append(Interface(a, b, len(group), float(strength), pae, packing))
    return found


def is_prediction(structure: Structure) -> bool:
    source = structure.source
    has_confidence = structure.pae is not None or structure.chains[0].plddt is not None
    return has_confidence or (source.predicted and not source.experimental)


def _packing(pae: float | None, predicted: bool) -> Packing:
    if pae is None:
        return Packing.PREDICTED if predicted else Packing.OBSERVED
    return Packing.UNSURE if round(pae, 1) > UNSURE_PAE else Packing.CONFIDENT
