"""What the networks see of a C-alpha trace: distances only, so never its frame or its numbering.

Traces are float32 [chains, residues, 3] and ``present`` [chains, residues] is 0 on padding.
"""

import torch
from torch import Tensor
from torch.nn import functional

LONGEST_BOND = 5.0  # Å between consecutive C-alphas; anything longer is a chain break
LOCAL_FEATURES = 6
DIFFUSION_SCALES = 5


def shift(values: Tensor, step: int) -> Tensor:
    """Each residue's neighbour ``step`` places on, or zeros past the ends."""
    return functional.pad(values, (0, 0, -step, step))


def length(vectors: Tensor) -> Tensor:
    return ((vectors * vectors).sum(-1, keepdim=True) + 1e-4).sqrt()


def backbone(ca: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Local shape [chains, residues, LOCAL_FEATURES] and a guess at each side chain's centre."""
    here = present[..., None]
    forward = shift(ca, 1) - ca
    to_next = torch.sigmoid(4 * (LONGEST_BOND - length(forward))) * here * shift(here, 1)
    forward = forward * to_next
    backward = shift(forward, -1)
    bend = backward - forward
    inside = to_next * shift(to_next, -1)
    side_chain = ca + 2.0 * inside * bend / (length(bend) + 0.5)
    two_bonds = backward + forward
    three_bonds = two_bonds + shift(forward, 1)
    four_bonds = three_bonds + shift(forward, -2)
    spans = [length(two_bonds) / 2 - 3, length(three_bonds) / 2 - 4, length(four_bonds) / 3 - 3]
    shape = [span * inside for span in spans]
    return torch.cat([here, here - to_next, here - inside, *shape], -1), side_chain


def by_place(values: Tensor, block: int) -> Tensor:
    """Residues reordered: the first of every block, then the second of every block..."""
    return torch.unflatten(values, 1, (-1, block)).transpose(1, 2).flatten(1, 2)


def soft_contacts(points: Tensor, present: Tensor, radius: float, block: int) -> Tensor:
    """[chains, residues, residues `by_place`], from 1 to 0 around ``radius``; 0 for padding.

    In that order, cutting the map into patches moves whole rows and not single values.
    """
    # One product gives radius² - distance² for all pairs, with no N × N × 3 array.
    half = radius**2 / 2 - (points * points).sum(-1, keepdim=True) - 1e5 * (1 - present[..., None])
    ones = torch.ones_like(half)
    left = torch.cat([2 * points, half, ones], -1) / (1.4 * radius)
    right = by_place(torch.cat([points, ones, half], -1), block)
    return torch.sigmoid((left @ right.transpose(1, 2)).clamp(min=-15.0))


def square_and_likeness(matrix: Tensor, floor: float) -> tuple[Tensor, Tensor]:
    """A symmetric matrix's square, and the cosines of its rows. ``floor`` guards empty rows."""
    scale = ((matrix * matrix).sum(-1, keepdim=True) + floor).rsqrt()
    square = matrix @ matrix
    return square, square * (scale @ scale.transpose(1, 2))


def diffusion(weights: Tensor) -> list[Tensor]:
    """How alike two nodes' random walks are after 1, 2, 4 ... steps on a weighted graph."""
    scale = (weights.sum(-1, keepdim=True) + 1e-3).rsqrt()
    walk = weights * (scale @ scale.transpose(1, 2))
    likeness = []
    for _ in range(DIFFUSION_SCALES):
        walk, alike = square_and_likeness(walk, 1e-6)
        likeness.append(alike)
    return likeness


def block_layout(ca: Tensor, present: Tensor, size: int) -> list[Tensor]:
    """Distance, relative direction and order of every pair of blocks of ``size`` residues."""
    points = torch.unflatten(ca, 1, (-1, size))
    weight = torch.unflatten(present, 1, (-1, size))[..., None]
    centre = (points * weight).sum(2) / (weight.sum(2) + 1e-6)
    slope = torch.linspace(-1, 1, size)[:, None]
    axis = ((points - centre[:, :, None]) * weight * slope).sum(2)
    axis = axis / (length(axis) + 3)
    square = (centre * centre).sum(-1, keepdim=True)
    distance_square = (square + square.transpose(1, 2) - 2 * centre @ centre.transpose(1, 2)).abs()
    near = 1 / (1 + distance_square / 144)
    alignment = axis @ axis.transpose(1, 2)
    index = torch.ones_like(square).cumsum(1)
    gap = index - index.transpose(1, 2)
    return [
        2 * near,
        2 / (1 + distance_square / 900) - 1,
        3 * alignment * near,
        3 * alignment * alignment * near,
        2 / (1 + gap * gap),
        2 / (1 + gap * gap / 100) - 1,
        gap.clamp(-1, 1) / 2,
    ]
