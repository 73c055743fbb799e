"""Pairing the residues of two C-alpha traces, in order, for the highest TM-score.

Fragments of like shape propose many motions. Each is improved by pairing the residues that it
brings together and fitting again. The many are tried on a few residues, and only the best on all.
"""

from typing import NamedTuple

import numpy as np

from foldlens.base.arrays import Floats, Indices, square_distances
from foldlens.search.alignment_loops import UNPAIRED, climb, pair_up, scratch


class _Round(NamedTuple):
    motions: int
    row_stride: int
    column_stride: int
    slack: float
    """Å added to the score's distance scale, so that a rough motion still pairs residues."""
    gap: float
    """Keeps runs of pairs together, where free gaps would scatter them for a little more score."""
    repeats: int


# Chosen on pairs from the corpus's train split: see tests/benchmarks/superposition.py.
_SCREENING = (_Round(132, 6, 2, 1.5, 0.0, 2), _Round(32, 4, 2, 1.0, 0.2, 1))
_REFINING = (
    _Round(12, 2, 1, 0.5, 0.4, 2),
    _Round(4, 1, 1, 0.0, 0.4, 2),
    _Round(1, 1, 1, 0.0, 0.15, 2),
)
_SMALL, _WIDER = 120, 2  # small traces are cheap, and have many motions that score alike
_FEWEST_ROWS = 16  # that a stride may leave
_FRAGMENTS = (12, 24, 48)  # residues
_PLACES, _MATCHES = 11, 4  # for each size: fragments of the short trace, and matches of each
_FRAGMENT_POINTS = 6  # a fragment's shape is the distances between these
_NEAR, _FAR = np.triu_indices(_FRAGMENT_POINTS, 1)
_SAME = 2.0  # Å between motions that count as one
_PARTS, _PART = np.array([(n, i) for n in (1, 2, 4, 8) for i in range(n)]).T[..., None]


def align_traces(short: Floats, long: Floats, scale: float, seeds: Floats) -> Indices:
    """Pairs of a row of `short` and one of `long`. Both traces are centred.

    `scale` is the distance at which a pair scores a half. `seeds` are more motions to try.
    """
    motions = _proposals(short, long)
    for each in _SCREENING:
        motions, _ = _improve(short, long, motions, scale, each)
    motions = np.concatenate([seeds, motions])
    for each in _REFINING:
        motions, partners = _improve(short, long, motions, scale, each)
    paired = np.flatnonzero(partners != UNPAIRED)
    if not len(paired):  # nothing like a protein, though any one pair still fits
        return np.zeros((1, 2), np.intp)
    return np.column_stack([paired, partners[paired]])


def _improve(
    short: Floats, long: Floats, motions: Floats, scale: float, plan: _Round
) -> tuple[Floats, Indices]:
    """The first few motions, improved and ranked, and the partners that the best one gives."""
    row_stride = max(1, min(plan.row_stride, len(short) // _FEWEST_ROWS))
    column_stride = min(plan.column_stride, row_stride)
    rows, columns = short[::row_stride].copy(), long[::column_stride].copy()
    by_axis, step = columns.T.astype(np.float32, order="C"), row_stride // column_stride
    count = plan.motions * (_WIDER if len(short) * len(long) <= _SMALL**2 else 1)
    if len(motions) > count:
        motions = _distinct(motions[: 3 * count], short)[:count]
    tables, scores = scratch(len(rows), len(columns), step), np.empty(len(motions))
    partners = np.empty((len(motions), len(rows)), np.intp)
    scale += plan.slack
    for _ in range(plan.repeats):
        pair_up(rows, by_axis, motions, scale, plan.gap, step, *tables, partners)
        climb(rows, columns, partners, motions, scale, 1, scores)
    order = np.argsort(-scores, kind="stable")
    return motions[order], partners[order[0]]


def least_squares(moving: Floats, fixed: Floats, partners: Indices) -> Floats:
    """A motion for each row of `partners`, which gives each moving point's fixed point."""
    motions = np.zeros((len(partners), 4, 3))
    climb(moving, fixed, partners, motions, np.inf, 1, np.empty(len(partners)))
    return motions


def best_motion(moving: Floats, fixed: Floats, scale: float) -> tuple[Floats, float]:
    """The highest score of paired points, climbed to from fits of all of them and of stretches."""
    rows = np.arange(len(moving))
    inside = rows * _PARTS // len(rows) == _PART
    motions = least_squares(moving, fixed, np.where(inside, rows, UNPAIRED))
    partners, scores = np.tile(rows, (len(motions), 1)), np.empty(len(motions))
    climb(moving, fixed, partners, motions, scale, 3, scores)
    best = motions[[scores.argmax()]]
    climb(moving, fixed, partners, best, scale, 20, scores)
    return best[0], float(scores[0])


def _proposals(short: Floats, long: Floats) -> Floats:
    """Motions that lay a fragment of `short` on one of like shape in `long`."""
    both = np.vstack([short, long]).T.astype(np.float32, order="C")
    proposed = []
    for size in sorted({min(size, len(short)) for size in _FRAGMENTS}):
        offsets = np.arange(_FRAGMENT_POINTS) * (size - 1) // (_FRAGMENT_POINTS - 1)
        places = min(_PLACES, len(short) - size + 1)
        ours = np.arange(places) * (len(short) - size) // max(places - 1, 1)
        starts = np.concatenate([ours, np.arange(len(short), both.shape[1] - size + 1)])
        points = both.take(offsets[:, None] + starts, axis=1)
        shapes = np.sqrt(np.square(points[:, _NEAR] - points[:, _FAR]).sum(axis=0)).T
        unlike = square_distances(shapes[: len(ours)], shapes[len(ours) :])
        # Prefer a local best to the same match shifted by a residue.
        slopes = unlike[:, 1:] - unlike[:, :-1]
        unlike[:, 1:] += 1e6 * (slopes > 0)
        unlike[:, :-1] += 1e6 * (slopes < 0)
        theirs = np.argsort(unlike, axis=1)[:, :_MATCHES]
        partners = np.full((theirs.size, len(short)), UNPAIRED)
        rows = ours.repeat(theirs.shape[1])[:, None] + offsets
        partners[np.arange(theirs.size)[:, None], rows] = theirs.reshape(-1, 1) + offsets
        proposed.append(partners)
    return least_squares(short, long, np.concatenate(proposed))


def _distinct(motions: Floats, points: Floats) -> Floats:
    """The motions that do not repeat an earlier one."""
    # So scaled, motions lie about as far apart as the places to which they take centred points.
    spread = np.sqrt(np.vdot(points, points) / points.size)
    scaled = motions.reshape(len(motions), -1) * np.repeat([spread, 1], [9, 3])
    alike = square_distances(scaled, scaled) < _SAME**2
    distinct: Floats = motions[alike.argmax(axis=0) == np.arange(len(motions))]
    return distinct
