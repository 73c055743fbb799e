"""One-vs-rest logistic regression for every class, inner fold and C at once.

Nested cross-validation asks for 510 fits of each class. They share one matrix, so here they share
its products too. The objective is scikit-learn's, C · log-loss + ½‖weights‖², and so is the result.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.progress import Progress, no_progress

type Real = NDArray[np.floating[Any]]

_ROUGH, _FINE = 3e-2, 1e-6
"""How far from the optimum a fit may stop, roughly in standard errors of its weights."""
_MAX_STEPS = 2000
_CELLS_AT_ONCE = 400_000


class Regression:
    """Weights come with a row for each class, whose last entry is the intercept."""

    def __init__(self, values: Floats, classes: Indices, count: int) -> None:
        # Along the principal axes the problem is nearly separable, and the penalty is the same.
        self._centre = values.mean(axis=0)
        centred = values - self._centre
        if len(values) < values.shape[1]:
            spread, mixes = np.linalg.eigh(centred @ centred.T)
            kept = spread > 1e-9 * max(1, spread[-1])
            self._axes = centred.T @ (mixes[:, kept] / np.sqrt(spread[kept]))
        else:
            self._axes = np.linalg.eigh(centred.T @ centred)[1]
        self._design = np.column_stack([centred @ self._axes, np.ones(len(values))])
        self._signs = np.where(classes == np.arange(count)[:, None], 1, -1).astype(np.int8)

    def path(self, subsets: Mask, grid: Floats, progress: Progress = no_progress) -> Floats:
        """Rough weights for each C of a geometric grid and each subset of the rows."""
        design = self._design.astype(np.float32)
        shape = len(subsets), len(self._signs), design.shape[1]
        found = np.zeros((len(grid), *shape), np.float32)
        for step, c in enumerate(grid):
            start = found[step - 1] if step < 2 else 2 * found[step - 1] - found[step - 2]
            found[step] = self._solve(design, subsets, float(c), start, _ROUGH, progress)
        return self._unrotated(found)

    def exact(self, c: float, progress: Progress = no_progress) -> Floats:
        """The weights for all rows."""
        found: Real = np.zeros((1, len(self._signs), self._design.shape[1]))
        everything = np.ones((1, len(self._design)), dtype=bool)
        for precision, tolerance in (("float32", _ROUGH), ("float64", _FINE)):
            design, start = np.asarray(self._design, precision), np.asarray(found, precision)
            found = self._solve(design, everything, c, start, tolerance, progress)
        return self._unrotated(found[0])

    def _unrotated(self, found: Real) -> Floats:
        slopes = found[..., :-1] @ self._axes.T
        intercepts = found[..., -1] - slopes @ self._centre
        return np.concatenate([slopes, intercepts[..., None]], axis=-1)

    def _solve(
        self, design: Real, subsets: Mask, c: float, start: Real, tolerance: float, tick: Progress
    ) -> Real:
        found = start.copy()
        block = max(1, _CELLS_AT_ONCE // subsets.size)
        for first in range(0, len(self._signs), block):
            some = slice(first, first + block)
            signs = (self._signs[some] * subsets[:, None]).reshape(-1, len(design))
            weights = found[:, some].reshape(len(signs), -1)
            _descend(design, signs.astype(design.dtype), c, weights, tolerance, tick)
            found[:, some] = weights.reshape(len(subsets), -1, design.shape[1])
        return found


def _descend(
    design: Real, signs: Real, c: float, weights: Real, tolerance: float, tick: Progress
) -> None:
    """Preconditioned conjugate gradients, in place, for each row of `signs` (0 skips a sample)."""
    used, squares = np.abs(signs), design**2
    penalty = np.append(np.full(design.shape[1] - 1, 1 / c), 0).astype(design.dtype)
    half_scores = (weights / 2) @ design.T
    fitted = np.tanh(half_scores) * used  # 2p − 1
    rows = np.arange(len(weights))
    current, direction = weights.copy(), np.zeros_like(weights)
    last_gradient, last_size = np.zeros_like(weights), np.full(len(weights), np.inf, design.dtype)
    for step in range(_MAX_STEPS):
        tick(0, 1)
        gradient = (fitted - signs) @ design / 2 + penalty * current
        curvature = used - fitted * fitted  # 4p(1 − p)
        if step in (0, 2, 5, 10):
            scale = 1 / (curvature @ squares / 4 + penalty + 1e-3)
        size = np.vecdot(gradient, scale * gradient)
        going = size > tolerance**2
        if going.mean() < 0.7:  # set the finished problems aside
            weights[rows] = current
            if not going.any():
                return
            state = rows, signs, used, half_scores, fitted, curvature, scale, current
            rows, signs, used, half_scores, fitted, curvature, scale, current = (
                each[going] for each in state
            )
            gradient, direction, size = gradient[going], direction[going], size[going]
            last_gradient, last_size = last_gradient[going], last_size[going]
        carry = np.maximum(0, (size - np.vecdot(last_gradient, scale * gradient)) / last_size)
        carry[carry * np.vecdot(direction, gradient) > size / 2] = 0  # it would lead uphill
        direction = carry[:, None] * direction - scale * gradient
        last_gradient, last_size = gradient, size + 1e-30
        change = (direction / 2) @ design.T
        slope = np.vecdot(gradient, direction)
        stiffness = np.vecdot(direction, penalty * direction)
        length = -slope / (np.vecdot(curvature * change, change) + stiffness + 1e-30)
        offset = slope - np.vecdot(fitted, change)
        for _ in range(30):  # a Newton step along the direction, shortened where it overshoots
            moved = half_scores + length[:, None] * change
            fitted = np.tanh(moved) * used
            new_slope = offset + np.vecdot(fitted, change) + length * stiffness
            beyond = (new_slope > -slope / 2) & (size > tolerance**2)
            if not beyond.any():
                break
            length[beyond] *= np.maximum(0.1, slope[beyond] / (slope - new_slope)[beyond])
        half_scores = moved
        current += length[:, None] * direction
    weights[rows] = current
