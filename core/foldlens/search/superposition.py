"""One structure laid on another, with the measures that TM-align made standard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.search import rigid
from foldlens.search.sequence_alignment import identity

MIN_RESIDUES, MAX_RESIDUES = 3, 5000
SAME_FOLD = 0.5
"""The TM-score above which two domains usually share a fold."""


@dataclass(frozen=True, eq=False)
class Superposition:
    """The target laid on the query, which stays where it is."""

    pairs: Indices
    """`[aligned, 2]`: a row of the query and its row in the target. Both rise."""
    motion: Floats
    """Of the target, as `search.rigid` writes motions."""
    deviations: Floats
    """Å between the C-alphas of each pair, after that motion."""
    tm_score: float
    """By the query's length. The motion is the one that makes this highest."""
    target_tm_score: float
    """By the target's length, at its own best motion."""
    rmsd: float
    """Å over the pairs, at their least-squares fit."""
    coverage: float
    """The share of the query's residues that are paired."""
    identity: float
    """The share of the pairs that are the same known amino acid."""

    @property
    def rotation(self) -> Floats:
        """A target point `x` goes to `rotation @ x + translation`."""
        return self.motion[:3].T

    @property
    def translation(self) -> Floats:
        translation: Floats = self.motion[3]
        return translation

    def apply(self, points: Floats) -> Floats:
        """Points `[n, 3]` of the target, in the query's frame."""
        return rigid.moved(points, self.motion)


def distance_scale(residues: int) -> float:
    """The TM-score's d0: the distance in Å at which a pair scores a half."""
    return max(1.24 * float(np.cbrt(residues - 15)) - 1.8, 0.5)


def superpose(
    query_ca: ArrayLike,
    target_ca: ArrayLike,
    query_sequence: str,
    target_sequence: str,
    seed: Indices | None = None,
) -> Superposition:
    """Align two traces by shape alone. The sequences only give the identity.

    `seed` holds pairs of a query and a target row, from any rough alignment, to start from as well.
    """
    from foldlens.search.trace_alignment import align_traces, best_motion  # numba is slow to load

    query, target = _checked(query_ca, query_sequence), _checked(target_ca, target_sequence)
    order = slice(None, None, 1 if len(query) <= len(target) else -1)
    short, long = (each - each.mean(axis=0) for each in (query, target)[order])
    scale = _search_scale(len(short))
    seeds: Floats = np.empty((0, 4, 3))
    if seed is not None and len(seed) >= MIN_RESIDUES:
        rows, columns = np.asarray(seed).T[order]
        seeds = best_motion(short[rows], long[columns], scale)[0][None]
    pairs = align_traces(short, long, scale, seeds)
    pairs = within_reach(short, long, pairs)[:, order]
    return superpose_pairs(query, target, query_sequence, target_sequence, pairs)


def within_reach(first: Floats, second: Floats, pairs: Indices) -> Indices:
    """The pairs that a superposition brings near enough to count as aligned."""
    from foldlens.search.trace_alignment import best_motion

    shorter = min(len(first), len(second))
    moving, fixed = first[pairs[:, 0]].astype(float), second[pairs[:, 1]].astype(float)
    motion, _ = best_motion(moving, fixed, _search_scale(shorter))
    distances = rigid.deviations(moving, fixed, motion)
    reach = 1.5 * shorter**0.3 + 3.5  # as in TM-align, so that RMSDs can stand beside its own
    return pairs.compress(distances <= max(reach, distances.min()), axis=0)


def superpose_pairs(
    query_ca: Floats, target_ca: Floats, query_sequence: str, target_sequence: str, pairs: Indices
) -> Superposition:
    """Fit and measure an alignment that is already made."""
    from foldlens.search.trace_alignment import best_motion, least_squares

    fixed, moving = query_ca[pairs[:, 0]].astype(float), target_ca[pairs[:, 1]].astype(float)
    motion, score = best_motion(moving, fixed, distance_scale(len(query_ca)))
    _, target_score = best_motion(moving, fixed, distance_scale(len(target_ca)))
    least = least_squares(moving, fixed, np.arange(len(pairs))[None])[0]
    return Superposition(
        pairs=pairs,
        motion=motion,
        deviations=rigid.deviations(moving, fixed, motion),
        tm_score=score / len(query_ca),
        target_tm_score=target_score / len(target_ca),
        rmsd=float(np.sqrt(np.mean(rigid.deviations(moving, fixed, least) ** 2))),
        coverage=len(pairs) / len(query_ca),
        identity=identity(query_sequence, target_sequence, pairs),
    )


def warm_up() -> None:
    """Load the compiled loops, or compile them if they are not on disk yet."""
    corners = 4 * np.eye(3)
    superpose(corners, corners, "XXX", "XXX")


def _search_scale(residues: int) -> float:
    return distance_scale(residues) + 0.8


def _checked(ca: ArrayLike, sequence: str) -> Floats:
    trace = np.array(ca, dtype=np.float64, order="C")
    if trace.shape != (len(sequence), 3) or not np.isfinite(trace).all():
        raise FoldlensError("A trace needs three finite coordinates for each residue.")
    if not MIN_RESIDUES <= len(trace) <= MAX_RESIDUES:
        raise FoldlensError(
            f"Superposition takes {MIN_RESIDUES} to {MAX_RESIDUES:,} residues, not {len(trace):,}."
        )
    return trace
