"""Changes to a labelled trace that leave its domains true, and made-up chains of many domains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

SMALLEST_CHAIN = 30
DOCKING_POSES = 24


class Example(NamedTuple):
    """C-alphas with a domain number for each, negative where there is none."""

    ca: NDArray[np.float32]
    domain_of: NDArray[np.int64]

    def take(self, rows: NDArray[np.int64] | NDArray[np.bool_] | slice) -> Example:
        return Example(self.ca[rows], self.domain_of[rows])


def vary(
    example: Example, reorder: bool, random: np.random.Generator, lose_loops: float = 0.5
) -> Example:
    """The same domains as another crystal, construct or homologue might show them.

    With ``reorder``, the chain is also often reversed or opened elsewhere.
    """
    changes = (
        (_drop_domains, 0.2),
        (_permute, 0.3 * reorder),
        (_trim_ends, 0.4),
        (_lose_loops, lose_loops),
    )
    for change, chance in changes:
        if random.random() < chance:
            changed = change(example, random)
            if (changed.domain_of >= 0).sum() >= SMALLEST_CHAIN:
                example = changed
    if random.random() < 0.4 * reorder:
        example = example.take(slice(None, None, -1))
    return Example(_warp(example.ca, random), example.domain_of)


def _drop_domains(example: Example, random: np.random.Generator) -> Example:
    """Keep a run of consecutive domains."""
    domains = np.unique(example.domain_of[example.domain_of >= 0])
    if len(domains) < 2:
        return example
    kept = random.integers(1 if len(domains) == 2 else 2, len(domains))
    first = random.integers(len(domains) - kept + 1)
    return example.take(np.isin(example.domain_of, domains[first : first + kept]))


def _permute(example: Example, random: np.random.Generator) -> Example:
    """Open the chain somewhere else, if its ends are close enough to be joined."""
    if np.linalg.norm(example.ca[0] - example.ca[-1]) > 14:
        return example
    rows = np.arange(len(example.ca))
    return example.take(np.roll(rows, random.integers(len(rows))))


def _trim_ends(example: Example, random: np.random.Generator) -> Example:
    size = len(example.ca)
    start, stop = random.integers(min(size // 12, 15) + 1, size=2)
    return example.take(slice(start, size - stop))


def _lose_loops(example: Example, random: np.random.Generator) -> Example:
    """Delete a few short stretches far from the centre, as disorder does in a crystal."""
    size = len(example.ca)
    keep = np.ones(size, bool)
    for _ in range(1 + random.integers(1 + size // 120)):
        rows = random.integers(size, size=3)
        row = rows[np.linalg.norm(example.ca[rows] - example.ca.mean(0), axis=1).argmax()]
        reach = (
            random.integers(1, 7)
            if random.random() < 0.8
            else random.integers(min(size // 12, 15) + 1)
        )
        keep[max(row - reach, 0) : row + reach] = False
    return example.take(keep)


def _warp(ca: NDArray[np.float32], random: np.random.Generator) -> NDArray[np.float32]:
    """Stretch and bend space, let stretches of chain drift, and jitter each residue."""
    ca = ca - ca.mean(0)
    strength = 1.4 * random.random()
    stretch = ca @ random.normal(0, 0.035, (3, 3))
    waves = np.sin(ca @ random.normal(0, 0.07, (3, 4)) + random.uniform(0, 7, 4))
    order = np.arange(len(ca))[:, None]
    drift = np.sin(order * random.uniform(0.03, 0.3, 6) + random.uniform(0, 7, 6))
    moves = stretch + waves @ random.normal(0, 0.8, (4, 3)) + drift @ random.normal(0, 0.35, (6, 3))
    jitter = random.normal(0, 0.4 * random.random() ** 2, ca.shape)
    return np.asarray(ca + strength * moves + jitter, np.float32)


def fuse(host: Example, guest: Example, random: np.random.Generator) -> Example:
    """Pack ``guest`` against ``host``, after its last residue or, if its ends meet, in a loop."""
    tree = KDTree(host.ca)
    site = len(host.ca) - 1
    if np.linalg.norm(guest.ca[0] - guest.ca[-1]) < 15 and random.random() < 0.6:
        rows = random.integers(len(host.ca), size=12)
        site = rows[tree.query_ball_point(host.ca[rows], 12, return_length=True).argmin()]
    turns = Rotation.random(DOCKING_POSES, rng=random).as_matrix()
    poses = (guest.ca - guest.ca[0]) @ turns + host.ca[site] + 3.8 * turns[:, :1]
    outward = poses.mean(1, keepdims=True) - host.ca.mean(0)
    outward /= np.linalg.norm(outward, axis=2, keepdims=True)
    # Back away until some pose fits; the gap reads as a disordered linker.
    while True:
        gaps = tree.query(poses[:, 2::2], distance_upper_bound=9)[0]
        fits = (gaps < 3.8).sum(1) <= 1
        if fits.any():
            break
        poses += 3 * outward
    pose = poses[np.where(fits, (gaps < 9).sum(1), -1).argmax()]
    renumbered = np.where(guest.domain_of < 0, -1, guest.domain_of + host.domain_of.max() + 1)
    return Example(
        np.insert(host.ca, np.full(len(pose), site + 1), pose, axis=0),
        np.insert(host.domain_of, np.full(len(pose), site + 1), renumbered),
    )
