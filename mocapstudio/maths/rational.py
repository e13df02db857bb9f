"""The rational quaternion spline of Johnstone and Williams (1999), with pole avoidance.

Keys are lifted from the unit sphere into R⁴, joined there by a natural cubic spline, and mapped back by a
rational map. The lift is singular at one point of the sphere, the pole, so the keys are first turned to
keep clear of it.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.series import product, quaternion_at

# The lift is unstable within 30° of the pole, measured on the sphere.
_CLEARANCE_COSINE = math.cos(math.radians(30))
# A piece of a split track is fitted through this many more keys on each side, so that pieces meet smoothly.
_OVERLAP = 4


@dataclass(frozen=True)
class _Piece:
    """Some tracks' splines, in force from time `begin` to `end`."""

    tracks: Ints
    begin: float
    end: float
    times: Floats
    poles: Floats
    lifted: Floats
    slopes: Floats


class RationalSpline:
    """Built from times `(keys,)` and unit quaternions `(keys, tracks, 4)`, then called with times."""

    def __init__(self, times: Floats, rotations: Floats) -> None:
        self._times, self._keys = times, quaternions.sign_aligned(rotations)
        self._pieces: list[_Piece] = []
        pending = [(np.arange(rotations.shape[1]), 0, len(times) - 1)]
        while pending:
            tracks, first, last = pending.pop()
            crowded = self._fit(tracks, first, last)
            if len(crowded):
                middle = (first + last) // 2
                pending += [(crowded, first, middle), (crowded, middle, last)]

    def _fit(self, tracks: Ints, first: int, last: int) -> Ints:
        """Fit the tracks that have a clear pole from key `first` to key `last`; return the others."""
        used = slice(max(first - _OVERLAP, 0), last + _OVERLAP + 1)
        keys = self._keys[used, tracks]
        poles, clear = _choose_poles(keys)
        if last - first <= 1:  # nothing left to split; so few keys cannot crowd the whole sphere
            clear[:] = True
        if clear.any():
            turned = quaternions.multiply(quaternions.conjugate(poles[clear]), keys[:, clear])
            turned[..., 3] = 1 - turned[..., 3]
            lifted = quaternions.normalised(turned)
            begin = self._times[first] if first else -np.inf
            end = self._times[last] if last < len(self._times) - 1 else np.inf
            slopes = splines.natural_slopes(self._times[used], lifted)
            self._pieces.append(
                _Piece(tracks[clear], begin, end, self._times[used], frozen(poles[clear]), lifted, slopes)
            )
        return tracks[~clear]

    def __call__(self, at: Floats) -> Floats:
        out = np.empty((len(at), *self._keys.shape[1:]))
        for piece in self._pieces:
            rows = np.flatnonzero((at >= piece.begin) & (at < piece.end))
            if len(rows):
                points = splines.hermite(piece.times, piece.lifted, piece.slopes, piece.slopes, at[rows])
                _map_back(points, piece.poles, rows, piece.tracks, out)
        return out


def _choose_poles(keys: Floats) -> tuple[Floats, np.ndarray]:
    """Each track's pole, and whether its path keeps the clearance from it."""
    # The arcs between keys must stay clear too, so their midpoints are checked with the keys.
    path = np.concatenate([keys, quaternions.normalised(keys[1:] + keys[:-1])])
    poles = quaternions.normalised(-keys.mean(axis=0))
    nearness = quaternions.dot(path, poles).max(axis=0)
    for track in np.flatnonzero(nearness > _CLEARANCE_COSINE):
        points = path[:, track]
        # A spin stays near one great circle, and the axes of least variance are farthest from it.
        principal = np.linalg.eigh(points.T @ points)[1].T
        candidates = np.concatenate([principal, -principal, _spread_points()])
        scores = np.array([(points @ group.T).max(axis=0) for group in candidates.reshape(-1, 8, 4)]).ravel()
        poles[track], nearness[track] = candidates[scores.argmin()], scores.min()
    return poles, nearness <= _CLEARANCE_COSINE


@functools.cache
def _spread_points() -> Floats:
    """256 points spread evenly over the unit sphere in R⁴, on a super-Fibonacci spiral."""
    step = np.arange(256) + 0.5
    inner, outer = np.sqrt(step / 256), np.sqrt(1 - step / 256)
    alpha, beta = 2 * np.pi * step / math.sqrt(2), 2 * np.pi * step / 1.533751168755204
    return np.stack(
        [inner * np.sin(alpha), inner * np.cos(alpha), outer * np.sin(beta), outer * np.cos(beta)], axis=1
    )


@compiled
def _map_back(points: Floats, poles: Floats, rows: Ints, tracks: Ints, out: Floats) -> None:
    """Apply the rational map to each point, then undo the turn that moved its track's pole."""
    for i in range(len(rows)):
        for t in range(len(tracks)):
            p1, p2, p3, p4 = points[i, t, 0], points[i, t, 1], points[i, t, 2], points[i, t, 3]
            scale = 2 * p4 / (p1 * p1 + p2 * p2 + p3 * p3 + p4 * p4)
            mapped = p1 * scale, p2 * scale, p3 * scale, 1 - p4 * scale
            x, y, z, w = product(quaternion_at(poles, t), mapped)
            row, track = rows[i], tracks[t]
            out[row, track, 0], out[row, track, 1], out[row, track, 2], out[row, track, 3] = x, y, z, w
