"""Scalar helpers that kernels in any file may call. Unlike libm's sines, a loop over these vectorises."""

import math

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.compiled import inlined

Quaternion = tuple[float, float, float, float]

_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, -1, -1))
_COSINE_SERIES = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))


@inlined
def _polynomial(terms: tuple[float, ...], x: float) -> float:
    """Nine terms, highest first. In pairs, so that the multiplications need not wait for each other."""
    a, b, c, d, e, f, g, h, last = terms
    square = x * x
    high, low = (a * x + b) * square + (c * x + d), (e * x + f) * square + (g * x + h)
    return (high * (square * square) + low) * x + last


@inlined
def sine_and_cosine(x: float) -> tuple[float, float]:
    """To the last place or two, for `x` within ±π/4."""
    return x * _polynomial(_SINE_SERIES, x * x), _polynomial(_COSINE_SERIES, x * x)


@inlined
def half_angle(degrees: float) -> tuple[float, float]:
    """The sine and cosine of half of any angle, up to a shared sign."""
    half_turns = np.rint(degrees * (1 / 180))
    rest = degrees - 180.0 * half_turns
    # This matters only past 1e17°, where a float no longer resolves one turn.
    rest = 0.0 if abs(rest) > 90.1 else rest
    sine, cosine = sine_and_cosine(rest * (math.pi / 360.0))
    odd = np.floor(half_turns * 0.5) != half_turns * 0.5
    return (cosine if odd else sine), (-sine if odd else cosine)


@inlined
def product(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation that applies `b`, then `a`. Outside a kernel, the four parts may be arrays."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


@inlined
def quaternion_at(table: Floats, row: int) -> Quaternion:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3]


@inlined
def turned(q: Quaternion, axis: tuple[float, float, float], s: float, c: float) -> Quaternion:
    """`q` times the turn about a unit `axis` whose half angle has this sine and cosine."""
    return product(q, (axis[0] * s, axis[1] * s, axis[2] * s, c))
