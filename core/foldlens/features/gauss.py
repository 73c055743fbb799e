"""Gauss integrals of the C-alpha trace (Røgen and Fain), the numbers behind the GIT feature."""

import json
from functools import cache

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.network.compiled import compiled
from foldlens_resources import ROOT

SCALING_FILE = ROOT / "models" / "netpclass" / "git-scaling.json"
_SMOOTHING = np.array([1, 2.4, 2.1, 2.4, 1]) / 8.9
_BEFORE_A, _AFTER_A, _BEFORE_B, _AFTER_B = (-1, 0), (1, 0), (0, -1), (0, 1)
_SECOND = (("12", "34"), ("13", "24"), ("14", "23"))
_THIRD = """
    (12)(34)(56) (12)(35)(46) (12)(36)(45) (13)(24)(56) (13)(25)(46) (13)(26)(45) (14)(23)(56)
    (14)(25)(36) (14)(26)(35) (15)(23)(46) (15)(24)(36) (15)(26)(34) (16)(23)(45) (16)(24)(35)
    (16)(25)(34)
"""
NAMES = (
    "residues",
    "length",
    "I(12)",
    "I|12|",
    *(
        f"I{first}{second}"
        for one, two in _SECOND
        for second in (f"({two})", f"|{two}|")
        for first in (f"({one})", f"|{one}|")
    ),
    *(f"I{pairing}" for pairing in _THIRD.split()),
)
"""Bars mark a factor that is taken without its sign."""


def scaled_integrals(ca: Floats) -> Floats:
    """Each integral over its usual size for so many residues, with its tails drawn in."""
    factors, exponents = _scaling()
    values = gauss_integrals(ca)
    scaled = np.arcsinh(values / (factors * len(ca) ** exponents))
    scaled[0] = np.log(len(ca))
    return np.asarray(scaled)


def gauss_integrals(ca: Floats) -> Floats:
    """The values of NAMES, unscaled."""
    curve = smooth(ca)
    length = np.linalg.norm(np.diff(curve, axis=0), axis=1).sum()
    writhe = writhe_matrix(curve)
    both = writhe, np.abs(writhe)
    signed, unsigned = map(_Chords, both)
    second_order = [
        np.vdot(first, second) if second.ndim == 2 else first.sum(axis=0) @ second
        for region in ("rr", "mr", "mm")
        for second in (getattr(signed, region), getattr(unsigned, region))
        for first in both
    ]
    del unsigned
    return np.array([len(ca), length, *map(np.sum, both), *second_order, *signed.third_order()])


def smooth(ca: Floats) -> Floats:
    """A running mean, which leaves two points at each end where they are."""
    curve = np.array(ca, dtype=np.float64, order="C")
    if len(ca) >= len(_SMOOTHING):
        curve[2:-2] = np.lib.stride_tricks.sliding_window_view(ca, 5, axis=0) @ _SMOOTHING
    return curve


@compiled
def writhe_matrix(curve: Floats) -> Floats:
    """Above the diagonal, how often each two segments cross, averaged over all views."""
    size = len(curve) - 1
    writhe = np.zeros((size, size))
    rays = np.zeros((2, size + 1, 3))  # unit vectors from a segment's two ends to later points
    for start in range(size, -1, -1):
        near, far = rays[start % 2], rays[1 - start % 2]
        for point in range(start + 1, size + 1):
            x = curve[point, 0] - curve[start, 0]
            y = curve[point, 1] - curve[start, 1]
            z = curve[point, 2] - curve[start, 2]
            scale = 1 / max(np.sqrt(x * x + y * y + z * z), 1e-12)
            near[point, 0], near[point, 1], near[point, 2] = x * scale, y * scale, z * scale
        for other in range(start + 2, size):
            a = near[other, 0], near[other, 1], near[other, 2]
            b = near[other + 1, 0], near[other + 1, 1], near[other + 1, 2]
            c = far[other + 1, 0], far[other + 1, 1], far[other + 1, 2]
            d = far[other, 0], far[other, 1], far[other, 2]
            turn = _half_solid_angle(a, b, c) * _half_solid_angle(a, c, d)
            writhe[start, other] = -np.arctan2(turn.imag, turn.real) / np.pi
    return writhe


@compiled
def _half_solid_angle(p: tuple[float, ...], q: tuple[float, ...], r: tuple[float, ...]) -> complex:
    """As the argument of a complex number, so that two add up with one arctangent."""
    volume = (
        p[0] * (q[1] * r[2] - q[2] * r[1])
        + p[1] * (q[2] * r[0] - q[0] * r[2])
        + p[2] * (q[0] * r[1] - q[1] * r[0])
    )
    cosines = 1.0
    for axis in range(3):
        cosines += p[axis] * q[axis] + q[axis] * r[axis] + r[axis] * p[axis]
    return complex(cosines, volume)


class _Chords:
    """Partial sums of a writhe matrix, whose entry (a, b) is a chord from segment a to b.

    Two segments a < b cut the rest into a left, a middle and a right part. `lm[a, b]` sums the
    chords from the left part to the middle one, and so on. `ll` depends on a alone, `rr` on b.
    `to_right` sums the chords from a to the right part, `from_left` those from the left part to b.
    """

    def __init__(self, writhe: Floats) -> None:
        self.writhe = writhe
        self.to_right = _sums(writhe, _AFTER_B)
        self.from_middle = _sums(writhe, _AFTER_A)
        self.mr = _sums(self.to_right, _AFTER_A)
        self.mm = _sums(self.from_middle, _BEFORE_B)
        self.rr = writhe.sum() - np.cumsum(writhe.sum(axis=1))

    def third_order(self) -> list[float]:
        """With three matrix products, where the direct sums run over six indices."""
        w, to_right, from_middle = self.writhe, self.to_right, self.from_middle
        rr, mr, mm = self.rr[None, :], self.mr, self.mm
        from_left, to_middle = _sums(w, _BEFORE_A), _sums(w, _BEFORE_B)
        ll = (np.cumsum(w.sum(axis=0)) - w.sum(axis=0))[:, None]
        lm, lr = _sums(from_left, _BEFORE_B), _sums(from_left, _AFTER_B)
        # Each joins a chord to another that crosses its start, crosses its end, or spans it.
        entered, exited, spanned = from_left.T @ w, w @ to_right.T, w.T @ lr
        return [
            _total(w, ll, rr),
            _total(w, ll, mr),
            _total(w, ll, mm),
            _total(w, lm, rr),
            _total(entered, mr),
            _total(entered, mm),
            _total(w, mm, rr),
            _total(w, lm, mr) - _total(entered, mr) - _total(entered, to_right),
            _total(to_right, lm, from_middle) - _total(exited.T, lm) - _total(exited.T, from_left),
            _total(exited, mm),
            _total(from_left, mr, to_middle) - _total(entered.T, mr) - _total(entered.T, to_right),
            _total(from_left, to_right, mm),
            _total(spanned, from_middle),
            _total(lr, from_middle, to_middle) - _total(spanned, from_middle) - _total(spanned, w),
            _total(w, lr, mm),
        ]


def _total(*factors: Floats) -> float:
    return float(np.einsum(",".join(["ab"] * len(factors)) + "->", *factors))


@compiled
def _sums(values: Floats, direction: tuple[int, int]) -> Floats:
    """For each entry above the diagonal, the sum of those that lie in one direction from it."""
    size, (down, right) = len(values), direction
    sums = np.zeros((size, size))
    for row in range(size):
        a = size - 1 - row if down > 0 else row
        for column in range(a + 1, size):
            b = size + a - column if right > 0 else column
            if a + down >= 0 and b + right < size:
                sums[a, b] = sums[a + down, b + right] + values[a + down, b + right]
    return sums


@cache
def _scaling() -> tuple[Floats, Floats]:
    fitted = json.loads(SCALING_FILE.read_bytes())["scaling"]
    factors, exponents = np.array([fitted[name] for name in NAMES]).T
    return factors, exponents
