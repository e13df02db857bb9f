"""Curves through rotation vectors, re-parameterised so as to stay clear of the singular shell at 2π.

A rotation has two vectors inside that shell, v and v × (1 − 2π / ‖v‖). As Grassia (1998) advises, a curve
changes from one to the other on passing π. It does so at a key, so that each span lies in one chart.
"""

import math

import numpy as np

from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled, inlined

_SWEEPS = 40  # each at least halves the error


class ExpmapCurve:
    """Straight or cubic, through unit quaternions `(keys, tracks, 4)`.

    The cubic is the natural one for a track that keeps to one chart, and as smooth across a change of chart.
    """

    def __init__(self, times: Floats, rotations: Floats, is_cubic: bool) -> None:
        if len(times) == 1:
            times, rotations = np.append(times, times + 1), rotations.repeat(2, axis=0)
        aligned = quaternions.sign_aligned(rotations)
        # The chart in which the span's middle is within π of no rotation, and so its ends within 3π / 2.
        signs = np.where(aligned[:-1, :, 3:] + aligned[1:, :, 3:] < 0, -1.0, 1.0)
        starts, ends = _logarithms(signs * aligned[:-1]), _logarithms(signs * aligned[1:])
        # Every inner key stands twice, once for each of its spans.
        self._times, self._vectors, self._slopes = times.repeat(2)[1:-1], _interleaved(starts, ends), None
        if is_cubic:
            leaving = splines.natural_slopes(times, np.cumsum(np.concatenate([starts[:1], ends - starts]), 0))
            arriving, changes = leaving.copy(), np.zeros(rotations.shape[:2], np.bool_)
            changes[1:-1] = signs[1:, :, 0] != signs[:-1, :, 0]
            if len(tracks := np.flatnonzero(changes.any(axis=0))):
                spans = frozen(np.diff(times)), frozen(starts), frozen(ends)
                _join_charts(*spans, tracks, changes, arriving, leaving)
            self._slopes = _interleaved(leaving[:-1], arriving[1:])

    def __call__(self, at: Floats) -> Floats:
        if self._slopes is None:
            return quaternions.from_rotation_vectors(splines.linear(self._times, self._vectors, at))
        vectors = splines.hermite(self._times, self._vectors, self._slopes, self._slopes, at)
        return quaternions.from_rotation_vectors(vectors)


def _logarithms(q: Floats) -> Floats:
    """Rotation vectors that keep the quaternions' signs, with angles up to 2π."""
    sine = np.sqrt(quaternions.dot(q[..., :3], q[..., :3]))
    return q[..., :3] * (2 * np.arctan2(sine, q[..., 3]) / np.where(sine > 0, sine, 1.0))[..., None]


def _interleaved(starts: Floats, ends: Floats) -> Floats:
    return np.stack([starts, ends], axis=1).reshape(-1, *starts.shape[1:])


@inlined
def _carry(at: Floats, rate: Floats, out: Floats) -> None:
    """A rate of change of the vector `at`, as it is in the other chart."""
    square = at[0] ** 2 + at[1] ** 2 + at[2] ** 2
    along = (at[0] * rate[0] + at[1] * rate[1] + at[2] * rate[2]) / square
    for i in range(3):
        out[i] = along * at[i] + (rate[i] - along * at[i]) * (1 - 2 * math.pi / math.sqrt(square))


@compiled
def _join_charts(
    gaps: Floats,
    starts: Floats,
    ends: Floats,
    tracks: Ints,
    changes: Bools,
    arriving: Floats,
    leaving: Floats,
) -> None:
    """Gauss-Seidel sweeps toward the slopes at which each key's two spans have one acceleration."""
    last, behind = len(gaps), np.empty(3)
    for track in tracks:
        for _ in range(_SWEEPS):
            for key in range(last + 1):
                left, right = 1 / gaps[key - 1] if key else 0.0, 1 / gaps[key] if key < last else 0.0
                before, after = max(key - 1, 0), min(key, last - 1)
                for i in range(3):
                    rise = ends[before, track, i] - starts[before, track, i]
                    behind[i] = left * (3 * left * rise - leaving[before, track, i])
                if changes[key, track]:
                    # A straight line in one chart bends in the other.
                    at, rate = ends[before, track], arriving[key, track]
                    square = at[0] ** 2 + at[1] ** 2 + at[2] ** 2
                    along = (at[0] * rate[0] + at[1] * rate[1] + at[2] * rate[2]) / square
                    speed = rate[0] ** 2 + rate[1] ** 2 + rate[2] ** 2
                    # Wild keys may have no solution, so the bend is bounded; their speed is still continuous.
                    bend = math.pi / square**1.5 * min(1.0, (2 * (left + right)) ** 2 / (speed + 1e-300))
                    _carry(at, behind, behind)
                    for i in range(3):
                        across = rate[i] - along * at[i]
                        behind[i] -= bend * (
                            2 * along * square * across + (speed - along**2 * square) * at[i]
                        )
                for i in range(3):
                    rise = ends[after, track, i] - starts[after, track, i]
                    ahead = right * (3 * right * rise - arriving[after + 1, track, i])
                    leaving[key, track, i] = arriving[key, track, i] = (behind[i] + ahead) / (
                        2 * (left + right)
                    )
                if changes[key, track]:
                    _carry(starts[key, track], leaving[key, track], arriving[key, track])
