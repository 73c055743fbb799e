"""The weighted network: the distance between the nearest heavy atoms of every two residues."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.network.compiled import compiled
from foldlens.structure.chain import Chain


def nearest_atom_distances(chain: Chain) -> Floats:
    """A symmetric matrix in Å, with zeros on its diagonal."""
    if not chain.has_side_chains:
        raise FoldlensError(
            f"Heavy-atom distances need side chains, and {chain.description} has none."
        )
    starts = np.searchsorted(chain.atoms.rows, np.arange(len(chain) + 1))
    return _nearest(np.ascontiguousarray(chain.atoms.xyz.T), starts)


@compiled
def _nearest(xyz: Floats, starts: Indices) -> Floats:
    size = len(starts) - 1
    distances, squares = np.zeros((size, size)), np.empty(xyz.shape[1])
    x, y, z = xyz[0], xyz[1], xyz[2]
    for row in range(size):
        for other in range(starts[row]):
            squares[other] = np.inf
        for atom in range(starts[row], starts[row + 1]):
            own_x, own_y, own_z = x[atom], y[atom], z[atom]
            for other in range(starts[row]):
                square = (x[other] - own_x) ** 2 + (y[other] - own_y) ** 2 + (z[other] - own_z) ** 2
                squares[other] = min(squares[other], square)
        for earlier in range(row):
            least = np.inf
            for other in range(starts[earlier], starts[earlier + 1]):
                least = min(least, squares[other])
            distances[row, earlier] = distances[earlier, row] = np.sqrt(least)
    return distances
