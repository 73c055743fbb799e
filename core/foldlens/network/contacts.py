"""Contact networks: residues are the nodes, and those near each other are joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

MAX_CUTOFF = 20.0
MAX_ATOM_PAIRS = 30_000_000
TOUCHING = 4.5
"""Å between heavy atoms."""
SIDE_CHAINS_REACH = 3.5
"""Å that are added to the cutoff between C-alphas, in place of side chains."""
_SAMPLED_ATOMS = 100
_ROUNDING = 1e-9  # a distance that equals the cutoff on paper is a contact


class Contact(StrEnum):
    """Which atoms must lie within the cutoff."""

    C_ALPHA = "C-alpha"
    HEAVY_ATOM = "any heavy atom"


@dataclass(frozen=True, eq=False)
class Network:
    """An undirected graph whose nodes are in sequence order."""

    size: int
    edges: Indices
    """Sorted pairs of rows, the lower first."""
    distances: Floats | None = None
    """For each edge, the distance between its residues' nearest atoms."""

    @property
    def density(self) -> float:
        """The share of all pairs that are joined."""
        return len(self.edges) / max(1, self.size * (self.size - 1) // 2)

    def interaction_strengths(self, group_of: ArrayLike) -> Floats:
        """100·Nxy / (Nx + Ny) for each pair of groups. Rows in a negative group are left out."""
        groups = np.asarray(group_of)
        count = int(groups.max(initial=-1)) + 1
        ends = groups[self.edges]
        first, second = ends[(ends >= 0).all(axis=1)].T
        contacts = np.bincount(first * count + second, minlength=count**2).reshape(count, count)
        inside = np.diag(contacts)
        strengths = 100 * (contacts + contacts.T) / np.maximum(1, inside[:, None] + inside)
        np.fill_diagonal(strengths, 0)
        return np.asarray(strengths)


def contact_network(chain: Chain, contact: Contact = Contact.C_ALPHA, cutoff: float = 7) -> Network:
    """Join residues that lie within `cutoff` Å of each other, inclusive."""
    return complex_network([chain], contact, cutoff)


def complex_network(
    chains: Sequence[Chain], contact: Contact = Contact.C_ALPHA, cutoff: float = 7
) -> Network:
    """The same over the rows of several chains in order. An impossible chain has no contacts."""
    check_cutoff(cutoff)
    sound = [chain for chain in chains if not chain.problem]
    if not sound:
        first = chains[0]
        raise FoldlensError(f"No network can be built for {first.description}: {first.problem}.")
    if contact is Contact.HEAVY_ATOM:
        for chain in sound:
            if not chain.has_side_chains:
                raise FoldlensError(
                    f"Heavy-atom contacts need side chains, and {chain.description} has none."
                )
    return _network(chains, sound, contact, cutoff)


def touching(chains: Sequence[Chain], cutoff: float = TOUCHING) -> Network:
    """The residues that touch: by heavy atoms, or by C-alphas where a chain has no side chains."""
    check_cutoff(cutoff)
    sound = [chain for chain in chains if not chain.problem]
    whole = [chain for chain in sound if chain.has_side_chains]
    by_atom = _network(chains, whole, Contact.HEAVY_ATOM, cutoff)
    if len(whole) == len(sound):
        return by_atom
    by_trace = _network(chains, sound, Contact.C_ALPHA, cutoff + SIDE_CHAINS_REACH)
    is_whole = np.repeat([chain in whole for chain in chains], [len(chain) for chain in chains])
    kept = ~is_whole[by_trace.edges].all(axis=1)
    assert by_atom.distances is not None and by_trace.distances is not None
    edges = np.concatenate([by_atom.edges, by_trace.edges[kept]])
    order = np.lexsort(edges.T[::-1])
    distances = np.concatenate([by_atom.distances, by_trace.distances[kept]])
    return Network(by_atom.size, edges[order], distances[order])


def check_cutoff(cutoff: float) -> None:
    if not 0 < cutoff <= MAX_CUTOFF:
        raise FoldlensError(f"A cutoff must be above 0 and at most {MAX_CUTOFF:g} Å.")


def chain_starts(chains: Sequence[Chain]) -> Indices:
    """Where each chain's rows begin among those of all chains, and last their number."""
    return np.cumsum([0, *map(len, chains)])


def _network(
    chains: Sequence[Chain], joined: Sequence[Chain], contact: Contact, cutoff: float
) -> Network:
    starts = chain_starts(chains)
    size, start_of = int(starts[-1]), dict(zip(chains, starts, strict=False))
    if not joined:
        return Network(size, np.empty((0, 2), dtype=np.intp), np.empty(0))
    if contact is Contact.C_ALPHA:
        xyz = np.concatenate([chain.ca for chain in joined])
        rows = np.concatenate([np.arange(len(chain)) + start_of[chain] for chain in joined])
    else:
        xyz = np.concatenate([chain.atoms.xyz for chain in joined])
        rows = np.concatenate([chain.atoms.rows + start_of[chain] for chain in joined])
    tree = KDTree(xyz, balanced_tree=False)
    if len(joined) > 1 and _expected_pairs(tree, cutoff) > MAX_ATOM_PAIRS:
        raise FoldlensError(
            f"Over {MAX_ATOM_PAIRS:,} pairs of atoms lie within {cutoff:g} Å of each other: "
            "choose a shorter cutoff, or fewer chains."
        )
    first, second = tree.query_pairs(cutoff + _ROUNDING, output_type="ndarray").T
    apart = rows[first] != rows[second]
    first, second = first[apart], second[apart]
    offsets = xyz.take(first, axis=0) - xyz.take(second, axis=0)
    codes, edge_of = np.unique(rows[first] * size + rows[second], return_inverse=True)
    squares = np.full(len(codes), np.inf)
    np.minimum.at(squares, edge_of, np.einsum("ij,ij->i", offsets, offsets))
    return Network(size, np.column_stack(np.divmod(codes, size)), np.sqrt(squares))


def _expected_pairs(tree: KDTree, cutoff: float) -> float:
    sample = tree.data[:: 1 + tree.n // _SAMPLED_ATOMS]
    return float(tree.query_ball_point(sample, cutoff, return_length=True).mean() * tree.n / 2)
