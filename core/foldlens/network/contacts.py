"""Contact networks: residues are the nodes, and those near each other are joined."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

MAX_CUTOFF = 20.0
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
    if not 0 < cutoff <= MAX_CUTOFF:
        raise FoldlensError(f"A cutoff must be above 0 and at most {MAX_CUTOFF:g} Å.")
    if chain.problem:
        raise FoldlensError(f"No network can be built for {chain.description}: {chain.problem}.")
    if contact is Contact.C_ALPHA:
        xyz, rows = chain.ca, np.arange(len(chain))
    elif chain.has_side_chains:
        xyz, rows = chain.atoms.xyz, chain.atoms.rows
    else:
        raise FoldlensError(
            f"Heavy-atom contacts need side chains, and {chain.description} has none."
        )
    first, second = KDTree(xyz).query_pairs(cutoff + _ROUNDING, output_type="ndarray").T
    apart = rows[first] != rows[second]
    first, second = first[apart], second[apart]
    offsets = xyz.take(first, axis=0) - xyz.take(second, axis=0)
    codes, edge_of = np.unique(rows[first] * len(chain) + rows[second], return_inverse=True)
    squares = np.full(len(codes), np.inf)
    np.minimum.at(squares, edge_of, np.einsum("ij,ij->i", offsets, offsets))
    return Network(len(chain), np.column_stack(np.divmod(codes, len(chain))), np.sqrt(squares))
