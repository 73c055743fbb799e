"""What the network sees of a C-alpha trace: unchanged by rotation, changed by mirroring.

Vectors are stored component first, `[3, domains, residues]`, so every step is a plain array pass.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices

BLOCK = 4  # residues to a token, and to a stored descriptor
NEIGHBOURS = 12
AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
UNKNOWN = len(AMINO_ACIDS)
LOCAL_FEATURES, EDGE_FEATURES, PAIR_FEATURES = 32, 16, 20
DISTANCE_FEATURE = 15  # of the pair features

_LOCAL_OFFSETS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_SHELLS = np.array([5, 8, 11, 15, 21], np.float32)[:, None, None, None]
_FAR = np.float32(1e6)
_LETTER_CODES = np.full(256, UNKNOWN, np.int64)
_LETTER_CODES[list(AMINO_ACIDS.encode())] = np.arange(UNKNOWN)


def letter_codes(sequence: str) -> Indices:
    """Number each amino acid; any other letter is UNKNOWN."""
    return _LETTER_CODES[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)]


def network_inputs(
    traces: Sequence[Floats], letters: Sequence[Indices], multiple: int = BLOCK
) -> dict[str, NDArray[Any]]:
    """Describe a batch of traces, padded to a common length that `multiple` divides."""
    lengths = np.array([len(trace) for trace in traces])
    size = -(-max(lengths.max(), NEIGHBOURS + 1) // multiple) * multiple
    points = np.empty((3, len(traces), size), np.float32)
    codes = np.full((len(traces), size), UNKNOWN)
    for index, trace in enumerate(traces):
        centred = (trace - trace.mean(axis=0)).T
        points[:, index, : len(trace)] = centred
        points[:, index, len(trace) :] = centred[:, -1:]
        codes[index, : len(trace)] = letters[index]
    present = np.arange(size) < lengths[:, None]
    frames = _residue_frames(points)
    edges, edge_weights = _edge_features(points, frames, present)
    return {
        "letters": codes,
        "local": _local_features(points, frames),
        "edges": edges,
        "edge_weights": edge_weights,
        "pairs": _pair_features(points, present[:, ::BLOCK]),
        "present": present[:, ::BLOCK].astype(np.float32),
    }


def _shifted(values: Floats, offsets: int | Indices) -> Floats:
    """Values `offsets` further along the chain; the ends repeat."""
    rows = np.add.outer(offsets, np.arange(values.shape[-1]))
    return values.take(rows, axis=-1, mode="clip")


def _dot(a: Floats, b: Floats) -> Floats:
    product: Floats = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    return product


def _cross(a: Floats, b: Floats) -> Floats:
    return np.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])


def _unit(vectors: Floats, softness: float = 0.01) -> Floats:
    """Normalise, letting a vector too short to have a direction fade to zero."""
    unit: Floats = vectors / np.sqrt(_dot(vectors, vectors) + softness)
    return unit


def _residue_frames(points: Floats) -> Floats:
    """Three axes a residue: along the chain, towards the side chain, and their cross product."""
    back, forth = _unit(points - _shifted(points, -1)), _unit(_shifted(points, 1) - points)
    along, outward = _unit(back + forth), _unit(back - forth)
    return np.stack([along, outward, _cross(along, outward)])


def _local_features(points: Floats, frames: Floats) -> Floats:
    """Direction and distance to the four residues on either side: `[domains, residues, 32]`."""
    steps = _shifted(points, _LOCAL_OFFSETS) - points[:, :, None]
    reach = np.abs(_LOCAL_OFFSETS).astype(np.float32)[:, None]
    distance = np.sqrt(_dot(steps, steps) + 0.01)
    directions = [_dot(axis[:, :, None], steps) / distance * 2 for axis in frames]
    stretch = np.minimum(distance / reach, 5) - 2.8
    return np.concatenate([*directions, stretch], axis=1).transpose(0, 2, 1).copy()


def _nearest(sites: Floats, present: NDArray[np.bool_]) -> tuple[Indices, Floats]:
    """Rows of, and squared distances to, the closest residues three or more along the chain."""
    rows = np.arange(sites.shape[-1])
    norms = _dot(sites, sites)
    squared = sites.transpose(1, 2, 0) @ (-2 * sites.transpose(1, 0, 2))
    squared += np.where(present, norms, _FAR)[:, None]
    for offset in range(-2, 3):
        squared[:, rows, np.clip(rows + offset, 0, rows[-1])] = _FAR
    nearest = np.argpartition(squared, NEIGHBOURS, axis=-1)[..., :NEIGHBOURS]
    return nearest, np.take_along_axis(squared, nearest, axis=-1) + norms[..., None]


def _edge_features(
    points: Floats, frames: Floats, present: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Each residue's neighbours in its own frame, `[16, domains, residues, 12]`, and weights."""
    domains, size = present.shape
    nearest, squared = _nearest(points + 1.5 * frames[1], present)
    span = _shifted(points, 2) - _shifted(points, -2)
    extension = np.minimum(np.sqrt(_dot(span, span)), 15)[None] / 3 - 3
    table = np.concatenate([points, _unit(span), frames[1], extension]).reshape(10, -1)
    other = table.take(nearest + size * np.arange(domains)[:, None, None], axis=1)
    axes = np.repeat(frames[..., None], NEIGHBOURS, axis=-1)
    steps = other[:3] - points[..., None]
    distance = np.sqrt(_dot(steps, steps) + 0.01)
    offset = (nearest - np.arange(size)[:, None]).astype(np.float32)
    features = [
        *(
            _dot(axis, vector)
            for vector in (steps / distance, other[3:6], other[6:9])
            for axis in axes
        ),
        _dot(steps, other[6:9]) / distance,
        other[9] / 2,
        np.minimum(distance, 16) / 3 - 2.5,
        np.minimum(squared, 200) / 40 - 1.2,
        np.sign(offset) / 2,
        np.log1p(np.abs(offset)) / 1.5 - 2,
        4 * offset / (offset * offset + 4),
    ]
    return np.stack(features), np.reciprocal(1 + (squared / 64) ** 2)


def _pair_features(points: Floats, present: NDArray[np.bool_]) -> Floats:
    """How each block lies relative to each other block: `[20, domains, blocks, blocks]`."""
    domains, blocks = present.shape
    smooth = _shifted(points, np.arange(BLOCK)).mean(axis=2)
    centres = smooth[..., ::BLOCK]
    along = _unit(_shifted(smooth, 2) - _shifted(smooth, -2))[..., ::BLOCK]
    steps = centres[:, :, None] - centres[..., None]
    distance = np.sqrt(_dot(steps, steps) + 0.01)
    towards = steps / distance
    inward: Floats = (towards * (present[:, None] / (1 + (distance / 14) ** 4))).sum(axis=-1)
    inward = _unit(inward - _dot(inward, along) * along, softness=0.5)
    axes = (along, inward, _cross(along, inward))
    bearings = [_dot(axis[..., None], towards) for axis in axes]
    offset = np.arange(blocks, dtype=np.float32) - np.arange(blocks, dtype=np.float32)[:, None]
    order = (np.sign(offset) / 2, np.log1p(np.abs(offset)) - 2, 2 * offset / (offset**2 + 1))
    features = [
        *bearings,
        *(bearing.transpose(0, 2, 1) for bearing in bearings),
        *(_dot(axis[..., None], axis[:, :, None]) for axis in axes),
        _dot(_cross(along[..., None], along[:, :, None]), towards),
        *(2 / (1 + ((distance - _SHELLS) / (_SHELLS / 4)) ** 2)),
        np.minimum(distance, 60) / 12 - 1.5,
        np.log(distance + 2) - 3,
        *(np.broadcast_to(part, (domains, blocks, blocks)) for part in order),
    ]
    return np.stack(features)
