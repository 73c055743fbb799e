"""Rigid motions: applying them, joining them, and describing one as a screw.

A motion is a `[4, 3]` array: three rows that rotate row vectors, then the translation.
"""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats


def moved(points: Floats, motions: Floats) -> Floats:
    return points @ motions[..., :3, :] + motions[..., 3:, :]


def deviations(moving: Floats, fixed: Floats, motion: Floats) -> Floats:
    """The distance between paired points, after the motion."""
    distances: Floats = np.linalg.norm(moved(moving, motion) - fixed, axis=-1)
    return distances


def inverse(motion: Floats) -> Floats:
    return np.vstack([motion[:3].T, -motion[3] @ motion[:3].T])


def followed_by(first: Floats, second: Floats) -> Floats:
    return np.vstack([first[:3] @ second[:3], moved(first[3:], second)])


def widest_view(points: Floats) -> Floats:
    """The rotation that lays the longest axis along x, with the first points on the left."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1].copy()
    axes[:2] *= np.where(axes[:2] @ centred[: len(points) // 2].sum(axis=0) > 0, -1, 1)[:, None]
    axes[2] = np.cross(axes[0], axes[1])  # a mirror image would have left-handed helices
    return np.asarray(axes)


@dataclass(frozen=True, eq=False)
class Screw:
    """Any rigid motion is a turn about one axis and a slide along it."""

    angle: float
    """Degrees, from 0 to 180, right-handed about `direction`."""
    direction: Floats
    point: Floats
    """On the axis."""
    slide: float
    """Å along `direction`."""


def screw(motion: Floats, near: Floats) -> Screw:
    """The motion's axis, through its point that is nearest to `near`."""
    rotation, shift = motion[:3].T, moved(near[None], motion)[0] - near
    direction = np.linalg.eigh(rotation + rotation.T)[1][:, -1]
    skew = rotation - rotation.T
    sine = direction @ [skew[2, 1], skew[0, 2], skew[1, 0]] / 2
    direction = direction * np.copysign(1, sine)
    angle = np.arctan2(abs(sine), (np.trace(rotation) - 1) / 2)
    slide = float(shift @ direction)
    across = shift - slide * direction
    # The axis is the apex of the isosceles triangle that stands on the step across it.
    point = near + (across + np.cross(direction, across) / max(np.tan(angle / 2), 1e-9)) / 2
    return Screw(float(np.degrees(angle)), direction, point, slide)
