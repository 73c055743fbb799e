"""The compiled loops of structural alignment.

They are scalar loops over arrays that the caller makes, which is what numba compiles fastest.
`partners` gives each point of `rows` its point in `columns`, or UNPAIRED.
"""

import math

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices
from foldlens.network.compiled import compiled

type _Scores = NDArray[np.int32]

UNPAIRED = -1
_UNITS = 16384  # a perfect pair's score: a running maximum of integers is the faster


def scratch(rows: int, columns: int, step: int) -> tuple[_Scores, _Scores, _Scores]:
    """Tables for the best scores that end in each cell, and in or before it; and one row.

    The row goes between them: written straight to a table, the loop would not be vectorised.
    """
    shape = (rows + 1, columns + step)
    return np.full(shape, -_UNITS, np.int32), np.zeros(shape, np.int32), np.empty(columns, np.int32)


@compiled
def pair_up(
    rows: Floats,
    columns: NDArray[np.float32],
    motions: Floats,
    scale: float,
    gap: float,
    step: int,
    ending: _Scores,
    best: _Scores,
    line: _Scores,
    partners: Indices,
) -> None:
    """For each motion of `rows`, the pairs in order with the highest score.

    `columns` is `[3, points]`. A pair pays `gap` unless it continues a run, in which each row's
    column is `step` past the last. The rest is from `scratch`.
    """
    height, width = rows.shape[0], columns.shape[1]
    square, cost = np.float32(scale * scale), np.int32(gap * _UNITS)
    top = np.float32(scale * scale * _UNITS)
    one, ahead = np.uint64(1), np.uint64(step)  # unsigned indices need no check for wrapping
    for lane in range(motions.shape[0]):
        m = motions[lane]
        for i in range(height):
            a, b, c = rows[i, 0], rows[i, 1], rows[i, 2]
            x = np.float32(a * m[0, 0] + b * m[1, 0] + c * m[2, 0] + m[3, 0])
            y = np.float32(a * m[0, 1] + b * m[1, 1] + c * m[2, 1] + m[3, 1])
            z = np.float32(a * m[0, 2] + b * m[1, 2] + c * m[2, 2] + m[3, 2])
            for j in range(np.uint64(width)):
                u, v, w = columns[0, j] - x, columns[1, j] - y, columns[2, j] - z
                run, leap = ending[i, j], np.int32(best[i, j + ahead - one] - cost)
                score = np.int32(top / (square + u * u + v * v + w * w))
                line[j] = score + (run if run > leap else leap)
            high = np.int32(0)
            for j in range(np.uint64(width)):
                here, above = line[j], best[i, j + ahead]
                ending[i + 1, j + ahead] = here
                here = here if here > above else above
                high = here if here > high else high
                best[i + 1, j + ahead] = high

        column, running = width + step - 1, False
        for i in range(height, 0, -1):
            partners[lane, i - 1] = UNPAIRED
            if not running:
                if best[i, column] == best[i - 1, column]:
                    continue
                while best[i, column] == best[i, column - 1]:
                    column -= 1
            partners[lane, i - 1] = column - step
            run = ending[i - 1, column - step]
            running = run >= best[i - 1, column - 1] - cost
            column -= step if running else 1


@compiled
def climb(
    rows: Floats,
    columns: Floats,
    partners: Indices,
    motions: Floats,
    scale: float,
    steps: int,
    scores: Floats,
) -> None:
    """Raise each motion's score on its pairs, by least squares that favour the close pairs.

    No step can lower the score. With an infinite scale, one step is the plain least-squares fit.
    """
    sharpness = 1 / (scale * scale)
    for lane in range(motions.shape[0]):
        m = motions[lane]
        for step in range(steps + 1):
            score, total = 0.0, 1e-300
            sa = sb = sc = sx = sy = sz = ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
            for i in range(rows.shape[0]):
                j = partners[lane, i]
                if j == UNPAIRED:
                    continue
                a, b, c = rows[i, 0], rows[i, 1], rows[i, 2]
                x, y, z = columns[j, 0], columns[j, 1], columns[j, 2]
                u = a * m[0, 0] + b * m[1, 0] + c * m[2, 0] + m[3, 0] - x
                v = a * m[0, 1] + b * m[1, 1] + c * m[2, 1] + m[3, 1] - y
                w = a * m[0, 2] + b * m[1, 2] + c * m[2, 2] + m[3, 2] - z
                weight = 1 / (1 + (u * u + v * v + w * w) * sharpness)
                score += weight
                weight *= weight
                total += weight
                a, b, c = a * weight, b * weight, c * weight
                sa, sb, sc = sa + a, sb + b, sc + c
                sx, sy, sz = sx + x * weight, sy + y * weight, sz + z * weight
                ax, ay, az = ax + a * x, ay + a * y, az + a * z
                bx, by, bz = bx + b * x, by + b * y, bz + b * z
                cx, cy, cz = cx + c * x, cy + c * y, cz + c * z
            settled = step > 0 and score < scores[lane] + 1e-5
            scores[lane] = score
            if step == steps or settled:
                break
            sx, sy, sz = sx / total, sy / total, sz / total
            ax, ay, az = ax - sa * sx, ay - sa * sy, az - sa * sz
            bx, by, bz = bx - sb * sx, by - sb * sy, bz - sb * sz
            cx, cy, cz = cx - sc * sx, cy - sc * sy, cz - sc * sz

            # The rotation's quaternion is the leading eigenvector of Horn's matrix. Shifted to be
            # positive and squared again and again, the matrix tends to that vector's outer square.
            norm = ax * ax + ay * ay + az * az + bx * bx + by * by + bz * bz
            shift = math.sqrt(3 * (norm + cx * cx + cy * cy + cz * cz)) + 1e-12
            ww, xx = shift + ax + by + cz, shift + ax - by - cz
            yy, zz = shift - ax + by - cz, shift - ax - by + cz
            wx, wy, wz, xy, xz, yz = bz - cy, cx - az, ay - bx, ay + bx, cx + az, bz + cy
            for _ in range(40):
                k = 1 / (ww + xx + yy + zz)
                k *= k
                ww, xx, yy, zz, wx, wy, wz, xy, xz, yz = (
                    k * (ww * ww + wx * wx + wy * wy + wz * wz),
                    k * (wx * wx + xx * xx + xy * xy + xz * xz),
                    k * (wy * wy + xy * xy + yy * yy + yz * yz),
                    k * (wz * wz + xz * xz + yz * yz + zz * zz),
                    k * (wx * (ww + xx) + wy * xy + wz * xz),
                    k * (wy * (ww + yy) + wx * xy + wz * yz),
                    k * (wz * (ww + zz) + wx * xz + wy * yz),
                    k * (xy * (xx + yy) + wx * wy + xz * yz),
                    k * (xz * (xx + zz) + wx * wz + xy * yz),
                    k * (yz * (yy + zz) + wy * wz + xy * xz),
                )
                if ww + xx + yy + zz > 1 - 1e-9:
                    break
            if ww > 0.24:
                w, x, y, z = ww, wx, wy, wz
            elif xx > 0.24:
                w, x, y, z = wx, xx, xy, xz
            elif yy > 0.24:
                w, x, y, z = wy, xy, yy, yz
            else:
                w, x, y, z = wz, xz, yz, zz
            k = 2 / (w * w + x * x + y * y + z * z)
            m[0, 0], m[0, 1], m[0, 2] = (
                1 - k * (y * y + z * z),
                k * (x * y + w * z),
                k * (x * z - w * y),
            )
            m[1, 0], m[1, 1], m[1, 2] = (
                k * (x * y - w * z),
                1 - k * (x * x + z * z),
                k * (y * z + w * x),
            )
            m[2, 0], m[2, 1], m[2, 2] = (
                k * (x * z + w * y),
                k * (y * z - w * x),
                1 - k * (x * x + y * y),
            )
            m[3, 0] = sx - (sa * m[0, 0] + sb * m[1, 0] + sc * m[2, 0]) / total
            m[3, 1] = sy - (sa * m[0, 1] + sb * m[1, 1] + sc * m[2, 1]) / total
            m[3, 2] = sz - (sa * m[0, 2] + sb * m[1, 2] + sc * m[2, 2]) / total
