"""Bézier curves and B-splines whose control points are (time, value) pairs.

Time is a cubic of the curve's parameter just as the value is. Its control times increase, so it never turns
back, and each time has one value however unevenly the points lie. Values are `(points, ...)`.
"""

from dataclasses import dataclass

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled

_LINE = np.array([[3, 0], [2, 1], [1, 2], [0, 3]]) / 3
_BSPLINE = np.array([[1, 4, 1, 0], [0, 4, 2, 0], [0, 2, 4, 0], [0, 1, 4, 1]]) / 6


@dataclass(frozen=True, eq=False)
class Cubics:
    """Cubic Bézier segments, end to end. Called with times; flat before the first and after the last."""

    times: Floats  # (segments, 4)
    values: Floats  # (segments, 4, ...)

    def __call__(self, at: Floats) -> Floats:
        segment = np.maximum(np.searchsorted(self.times[:, 0], at, side="right") - 1, 0)
        u = np.empty(len(at))
        _parameters(frozen(self.times[segment]), frozen(at), u)
        v = 1 - u
        weights = np.stack([v**3, 3 * u * v * v, 3 * u * u * v, u**3], axis=1)
        return np.einsum("sp,sp...->s...", weights, self.values[segment])


def bezier(times: Floats, values: Floats) -> Cubics:
    """Each four points make a segment, sharing their ends. One or two left over are joined by lines."""
    last = len(times) - 1
    fours = np.arange(0, last - 2, 3)[:, None] + np.arange(4)
    pairs = np.arange(3 * len(fours), last)[:, None] + np.arange(2) if last else np.zeros((1, 2), int)
    return Cubics(*(np.concatenate([a[fours], _blend(_LINE, a[pairs])]) for a in (times, values)))


def bspline(times: Floats, values: Floats) -> Cubics:
    """The uniform cubic B-spline, carried to its first and last points by counting each three times."""
    fours = np.clip(np.arange(-2, len(times) - 1)[:, None] + np.arange(4), 0, len(times) - 1)
    return Cubics(*(_blend(_BSPLINE, a[fours]) for a in (times, values)))


def _blend(weights: Floats, points: Floats) -> Floats:
    # Working from the first point keeps a run of equal points exactly equal.
    return points[:, :1] + np.einsum("qp,sp...->sq...", weights, points - points[:, :1])


@compiled
def _parameters(times: Floats, at: Floats, out: Floats) -> None:
    """Where each segment reaches its time: Newton's method, kept within a shrinking bracket."""
    for i in range(len(at)):
        b, c, d = times[i, 1] - times[i, 0], times[i, 2] - times[i, 0], times[i, 3] - times[i, 0]
        goal = at[i] - times[i, 0]
        if goal <= 0 or goal >= d:
            out[i] = 0.0 if goal <= 0 else 1.0
            continue
        low, high, u = 0.0, 1.0, goal / d
        for _ in range(80):
            v = 1 - u
            miss = 3 * u * v * (v * b + u * c) + u * u * u * d - goal
            if abs(miss) <= 1e-15 * d:
                break
            if miss < 0:
                low = u
            else:
                high = u
            u -= miss / (3 * (v * v * b + 2 * u * v * (c - b) + u * u * (d - c)))
            if not low < u < high:
                u = (low + high) / 2
        out[i] = u
