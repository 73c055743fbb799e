"""Things that are no known domain, and must not get a confident superfamily."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.training.classifier.corpus import Domain

Piece = tuple[Floats, str]
STEP = 3.8  # Å


def _walk(bends: np.ndarray, twists: np.ndarray) -> Floats:
    """A trace with these angles, in degrees, between and around its successive steps."""
    frame, steps = np.eye(3), []
    for bend, twist in np.radians([bends, twists]).T:
        c, s, u, v = np.cos(bend), np.sin(bend), np.cos(twist), np.sin(twist)
        frame = frame @ np.array([[c, -s, 0], [u * s, u * c, -v], [v * s, v * c, u]])
        steps.append(STEP * frame[:, 0])
    return np.cumsum(steps, axis=0).astype(np.float32)


def _borrowed_sequence(domain: Domain, length: int, rng: np.random.Generator) -> str:
    if rng.random() < 0.3:
        return "A" * length
    return "".join(rng.choice(list(domain.chain_sequence), length))


def helix(domain: Domain, rng: np.random.Generator) -> Piece:
    length, noise = int(rng.integers(16, 90)), rng.uniform(0, 4)
    trace = _walk(rng.normal(89, noise / 2, length), rng.normal(50, noise, length))
    return trace, _borrowed_sequence(domain, length, rng)


def coil(domain: Domain, rng: np.random.Generator) -> Piece:
    length = int(rng.integers(20, 250))
    twists = rng.normal(200, rng.uniform(40, 200), length)
    return _walk(rng.uniform(35, 95, length), twists), _borrowed_sequence(domain, length, rng)


def half(domain: Domain, rng: np.random.Generator) -> Piece:
    return domain.piece(np.array_split(domain.rows, 2)[rng.integers(2)])


def mirror(domain: Domain, rng: np.random.Generator) -> Piece:
    trace, sequence = domain.piece(domain.rows)
    return -trace, sequence


DECOYS: dict[str, Callable[[Domain, np.random.Generator], Piece]] = {
    "helix": helix,
    "coil": coil,
    "half": half,
    "mirror": mirror,
}


def neighbouring_pairs(domains: Sequence[Domain]) -> list[tuple[Domain, Domain]]:
    """Domains of the same schemes that follow each other in a chain.

    Neither is more than twice the other: a domain with a small extra part is still that domain.
    """
    runs: dict[tuple[str, ...], list[Domain]] = {}
    for domain in sorted(domains, key=lambda domain: domain.rows[0]):
        runs.setdefault((*domain.source, *domain.labels), []).append(domain)
    pairs = (pair for run in runs.values() for pair in pairwise(run))
    return [(a, b) for a, b in pairs if 0.5 <= len(a.rows) / len(b.rows) <= 2]


def joined(first: Domain, second: Domain) -> Piece:
    return first.piece(np.union1d(first.rows, second.rows))
