"""Shoemake's SQUAD, with controls that keep the angular velocity continuous on uneven keys."""

import math

import numpy as np

from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled, inner
from mocapstudio.maths.series import Quaternion


class Squad:
    """Built from times `(keys,)` and unit quaternions `(keys, tracks, 4)`, then called with times."""

    def __init__(self, times: Floats, rotations: Floats) -> None:
        keys = quaternions.sign_aligned(rotations)
        steps, gaps = splines.rotation_steps(keys), np.diff(times)[:, None, None]
        leaving, arriving, turned = np.zeros((3, *keys.shape[:-1], 3))
        turned[1:] = np.cumsum(steps, axis=0)
        rates = splines.parabolic_slopes(times, turned)
        leaving[:-1] = (gaps * rates[:-1] - steps) / 2
        arriving[1:] = (steps - gaps * rates[1:]) / 2
        self._times, self._keys = times, frozen(keys)
        self._leaving, self._arriving = (
            frozen(quaternions.multiply(keys, quaternions.from_rotation_vectors(turn)))
            for turn in (leaving, arriving)
        )

    def __call__(self, at: Floats) -> Floats:
        out = np.empty((len(at), *self._keys.shape[1:]))
        _squad(self._keys, self._leaving, self._arriving, *splines.locate(self._times, at), out)
        return out


@inner
def _along_arc(a: Quaternion, b: Quaternion, u: float) -> Quaternion:
    """Slerp with no change of sign: taking the shorter arc partway through a span would make a jump."""
    below_one = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] - 1
    v = 1 - u
    if below_one > -0.005:
        # sin(uθ) / sin θ as a series in cos θ − 1. Each term is under a 400th of the one before.
        from_a = from_b = 1.0
        for n in range(5, 0, -1):
            factor = below_one * (1 / (n * (2 * n + 1)))
            from_a = 1 + from_a * (v * v - n * n) * factor
            from_b = 1 + from_b * (u * u - n * n) * factor
        from_a, from_b = v * from_a, u * from_b
    else:
        arc = math.acos(max(below_one + 1, -1 + 1e-12))
        from_a, from_b = math.sin(v * arc) / math.sin(arc), math.sin(u * arc) / math.sin(arc)
    return (
        from_a * a[0] + from_b * b[0],
        from_a * a[1] + from_b * b[1],
        from_a * a[2] + from_b * b[2],
        from_a * a[3] + from_b * b[3],
    )


@compiled
def _squad(
    keys: Floats, leaving: Floats, arriving: Floats, span: Ints, fraction: Floats, out: Floats
) -> None:
    for i in range(len(out)):
        a, b, u = span[i], min(span[i] + 1, len(keys) - 1), fraction[i]
        for t in range(keys.shape[1]):
            chord = _along_arc(
                (keys[a, t, 0], keys[a, t, 1], keys[a, t, 2], keys[a, t, 3]),
                (keys[b, t, 0], keys[b, t, 1], keys[b, t, 2], keys[b, t, 3]),
                u,
            )
            controls = _along_arc(
                (leaving[a, t, 0], leaving[a, t, 1], leaving[a, t, 2], leaving[a, t, 3]),
                (arriving[b, t, 0], arriving[b, t, 1], arriving[b, t, 2], arriving[b, t, 3]),
                u,
            )
            x, y, z, w = _along_arc(chord, controls, 2 * u * (1 - u))
            out[i, t, 0], out[i, t, 1], out[i, t, 2], out[i, t, 3] = x, y, z, w
