"""Piecewise curves through keys at uneven, increasing times.

Values are `(keys, ...)`; results are `(samples, ...)`. Every curve is flat before its first key and after
its last, and returns a key's value exactly at that key's time.
"""

import math

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled


def locate(times: Floats, at: Floats) -> tuple[Ints, Floats]:
    """For each time in `at`, the key before it and how far it is toward the next, from 0 to 1."""
    if len(times) == 1:
        return frozen_ints(np.zeros(len(at))), frozen(np.zeros(len(at)))
    span = np.clip(np.searchsorted(times, at, side="right") - 1, 0, len(times) - 2)
    fraction = np.clip((at - times[span]) / (times[span + 1] - times[span]), 0.0, 1.0)
    return frozen_ints(span), frozen(fraction)


def _rows(times: Floats, values: Floats) -> Floats:
    if len(values) != len(times) or not len(times):
        raise ValueError("a curve needs one value for each of its times, and at least one")
    return frozen(values).reshape(len(times), -1)


def held(times: Floats, values: Floats, at: Floats) -> Floats:
    """Each key's value, until the next key."""
    return values[np.maximum(np.searchsorted(times, at, side="right") - 1, 0)]


def linear(times: Floats, values: Floats, at: Floats) -> Floats:
    rows = _rows(times, values)
    out = np.empty((len(at), rows.shape[1]))
    _linear(rows, *locate(times, at), out)
    return out.reshape(len(at), *values.shape[1:])


@compiled
def _linear(values: Floats, span: Ints, fraction: Floats, out: Floats) -> None:
    for i in range(len(out)):
        a, b, u = span[i], min(span[i] + 1, len(values) - 1), fraction[i]
        if u == 1.0:
            a, u = b, 0.0
        for c in range(out.shape[1]):
            out[i, c] = values[a, c] + u * (values[b, c] - values[a, c])


def hermite(times: Floats, values: Floats, arriving: Floats, leaving: Floats, at: Floats) -> Floats:
    """The cubic with these slopes, per unit of time, on either side of each key."""
    if not values.shape == arriving.shape == leaving.shape:
        raise ValueError("values and slopes disagree in shape")
    rows = _rows(times, values)
    out = np.empty((len(at), rows.shape[1]))
    _hermite(frozen(times), rows, _rows(times, arriving), _rows(times, leaving), *locate(times, at), out)
    return out.reshape(len(at), *values.shape[1:])


@compiled
def _hermite(
    times: Floats,
    values: Floats,
    arriving: Floats,
    leaving: Floats,
    span: Ints,
    fraction: Floats,
    out: Floats,
) -> None:
    for i in range(len(out)):
        a, b, u = span[i], min(span[i] + 1, len(values) - 1), fraction[i]
        if u == 1.0:
            a, u = b, 0.0
        gap = times[b] - times[a]
        blend, from_a, into_b = u * u * (3 - 2 * u), gap * u * (1 - u) ** 2, gap * u * u * (u - 1)
        for c in range(out.shape[1]):
            step = blend * (values[b, c] - values[a, c])
            out[i, c] = values[a, c] + step + from_a * leaving[a, c] + into_b * arriving[b, c]


def cardinal_slopes(times: Floats, values: Floats, tension: float) -> Floats:
    """(1 − tension) × the slope from the key before to the key after; one-sided at the ends."""
    if len(times) == 1:
        return np.zeros_like(values)
    keys = np.arange(len(times))
    before, after = np.maximum(keys - 1, 0), np.minimum(keys + 1, len(times) - 1)
    rows = _rows(times, values)
    slopes = (1 - tension) * (rows[after] - rows[before]) / (times[after] - times[before])[:, None]
    return slopes.reshape(values.shape)


def parabolic_slopes(times: Floats, values: Floats) -> Floats:
    """The slope of the parabola through each key and its neighbours; one-sided at the ends."""
    if len(times) == 1:
        return np.zeros_like(values)
    gaps = np.diff(times).reshape(-1, *[1] * (values.ndim - 1))
    means = np.diff(values, axis=0) / gaps
    inner = (gaps[:-1] * means[1:] + gaps[1:] * means[:-1]) / (gaps[:-1] + gaps[1:])
    return np.concatenate([means[:1], inner, means[-1:]])


def natural_slopes(times: Floats, values: Floats, clamped: bool = False) -> Floats:
    """The slopes of the spline with continuous curvature. Its ends have none, or if `clamped`, no slope."""
    rows = _rows(times, values)
    slopes = np.zeros(rows.shape)
    if len(times) > 1:
        _solve_natural(frozen(times), rows, clamped, slopes)
    return slopes.reshape(values.shape)


@compiled
def _solve_natural(times: Floats, values: Floats, clamped: bool, slopes: Floats) -> None:
    """The Thomas algorithm. Importing SciPy's solver would take longer than a whole comparison."""
    last = len(times) - 1
    upper = np.zeros(len(times))
    for key in range(int(clamped), last + 1 - int(clamped)):
        before, after = max(key - 1, 0), min(key + 1, last)
        left = 1 / (times[key] - times[before]) if key > 0 else 0.0
        right = 1 / (times[after] - times[key]) if key < last else 0.0
        pivot = 2 * (left + right) - left * upper[before]
        upper[key] = right / pivot
        for c in range(values.shape[1]):
            rise_in, rise_out = values[key, c] - values[before, c], values[after, c] - values[key, c]
            load = 3 * (rise_in * left * left + rise_out * right * right)
            slopes[key, c] = (load - left * slopes[before, c]) / pivot
    for key in range(last - 1, -1, -1):
        for c in range(values.shape[1]):
            slopes[key, c] -= upper[key] * slopes[key + 1, c]


def rotation_steps(rotations: Floats) -> Floats:
    """The short turn from each key to the next, as a rotation vector in the first one's frame."""
    return quaternions.to_rotation_vectors(
        quaternions.multiply(quaternions.conjugate(rotations[:-1]), rotations[1:])
    )


def slerp(times: Floats, rotations: Floats, at: Floats) -> Floats:
    """Short-arc spherical interpolation of unit quaternions `(keys, ..., 4)`."""
    keys = _rows(times, rotations).reshape(len(times), -1, 4)
    out = np.empty((len(at), keys.shape[1], 4))
    _slerp(keys, *locate(times, at), out)
    return out.reshape(len(at), *rotations.shape[1:])


@compiled
def _slerp(keys: Floats, span: Ints, fraction: Floats, out: Floats) -> None:
    tracks = keys.shape[1]
    # Within a span, q(u) = cos(u × arc) × start + sin(u × arc) × across, with `across` ⟂ `start`.
    arc, across = np.empty(tracks), np.empty((tracks, 4))
    prepared = -1
    for i in range(len(out)):
        a, b, u = span[i], min(span[i] + 1, len(keys) - 1), fraction[i]
        if u == 1.0:
            a, u = b, 0.0
        if a != prepared:
            prepared, b = a, min(a + 1, len(keys) - 1)
            for t in range(tracks):
                cosine = sine = 0.0
                for c in range(4):
                    cosine += keys[a, t, c] * keys[b, t, c]
                for c in range(4):
                    across[t, c] = keys[b, t, c] - cosine * keys[a, t, c]
                    sine += across[t, c] ** 2
                sine = math.sqrt(sine)
                arc[t] = math.atan2(sine, abs(cosine))
                scale = 0.0 if sine == 0 else -1 / sine if cosine < 0 else 1 / sine
                for c in range(4):
                    across[t, c] *= scale
        for t in range(tracks):
            cosine, sine = math.cos(u * arc[t]), math.sin(u * arc[t])
            for c in range(4):
                out[i, t, c] = cosine * keys[a, t, c] + sine * across[t, c]
