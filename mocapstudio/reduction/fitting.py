"""The fewest cubic keys with free tangents for one track, given everything above it in the skeleton.

Keys are laid from left to right, each span as long as will fit. A span from value v₀ to v₁ is

    (1 − u) v₀ + u v₁ + u (1 − u)² a + u² (1 − u) b

Values and the bends a and b come from least squares, reweighted toward the worst samples (Lawson's method),
and a span fits when its true error in the world is within bounds on every sample.
"""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.maths.compiled import compiled, inner
from mocapstudio.reduction.placing import ROTATION
from mocapstudio.reduction.track_errors import Problem, squared_error, squared_errors

_REWEIGHTINGS = 4
_HOPELESS = 0.6  # a weighted mean of squared errors above this seldom leads to a fit
_SHORT_SPAN = 5  # frames; longer spans are fitted to whole frames alone, and only checked between them
_PRECISION = 16  # a span's length is found to one part in this
_RETREATS = 3  # earlier places tried for a key, to let the span after it reach further
_RETREAT_STEP = 8  # each by one part in this of the span before
_FIXED = 1e28  # the weight that holds a value still


class _Fit(NamedTuple):
    spherical: bool
    target: Floats  # (samples, 4): the best value at each sample
    floors: Floats  # (samples,): the target's own squared error
    next_pins: Ints  # (frames,): the first pinned frame at or after each
    values: Floats
    errors: Floats
    weights: Floats
    ends: Ints  # the frames of the two or three keys under trial
    system: Floats  # (7, 11): their normal equations; the last four columns become v₀ a b v₁ a b v₂


def fit_keys(problem: Problem, target: Floats, next_pins: Ints) -> tuple[Ints, Floats, Floats]:
    """Key frames, values `(keys, 4)` and bends `(keys - 1, 2, 4)`, for two frames or more.

    Where even a span of one frame is out of bounds it is kept all the same, for the caller to find.
    """
    samples, spherical = len(target), problem.slot == ROTATION
    if samples != 2 * len(next_pins) - 1 or samples < 3:
        raise ValueError("a track needs two frames, and one target for each sample")
    floors = np.minimum(squared_errors(problem, target), 0.98)
    scratch = np.empty((samples, 4)), np.empty(samples), np.empty(samples), np.zeros(3, np.int64)
    fit = _Fit(spherical, target, floors, next_pins, *scratch, np.empty((7, 11)))
    frames, rows = np.zeros(len(next_pins), np.int64), np.zeros((3 * len(next_pins), 4))
    keys = _lay_keys(problem, fit, frames, rows)
    table = rows[: 3 * keys].reshape(keys, 3, 4)
    return frames[:keys].copy(), table[:, 0].copy(), table[:-1, 1:].copy()


@inner
def _measure(problem: Problem, values: Floats, first: int, last: int, stride: int, errors: Floats) -> float:
    """Fills in the squared errors of some samples, and returns the worst."""
    worst = 0.0
    for sample in range(first, last + 1, stride):
        i = np.uint64(sample)
        errors[i] = squared_error(problem, i, values[i, 0], values[i, 1], values[i, 2], values[i, 3])
        worst = errors[i] if errors[i] > worst else worst
    return worst


@inner
def _play(fit: _Fit, span: int, first: int, stride: int) -> None:
    """Fills in the values along a span."""
    table, values, row = fit.system, fit.values, 3 * span
    begin, end = 2 * fit.ends[span], 2 * fit.ends[span + 1]
    step = 1 / (end - begin)
    for sample in range(first, end + 1, stride):
        u = (sample - begin) * step
        early, late = u * (1 - u) * (1 - u), u * u * (1 - u)
        for c in range(4):
            straight = (1 - u) * table[row, 7 + c] + u * table[row + 3, 7 + c]
            values[np.uint64(sample), c] = (
                straight + early * table[row + 1, 7 + c] + late * table[row + 2, 7 + c]
            )


@inner
def _add_span(fit: _Fit, span: int, stride: int) -> None:
    """Adds a span's samples to the upper triangle of the normal equations."""
    system, target, row = fit.system, fit.target, 3 * span
    begin, end = 2 * fit.ends[span], 2 * fit.ends[span + 1]
    step = 1 / (end - begin)
    g00 = g01 = g02 = g03 = g11 = g12 = g13 = g22 = g23 = g33 = 0.0
    for sample in range(begin + stride * span, end + 1, stride):
        i, u = np.uint64(sample), (sample - begin) * step
        b0, b1, b2, b3 = 1 - u, u * (1 - u) * (1 - u), u * u * (1 - u), u
        weight = fit.weights[i] / (1 - fit.floors[i])
        w0, w1, w2, w3 = weight * b0, weight * b1, weight * b2, weight * b3
        g00, g01, g02, g03 = g00 + w0 * b0, g01 + w0 * b1, g02 + w0 * b2, g03 + w0 * b3
        g11, g12, g13 = g11 + w1 * b1, g12 + w1 * b2, g13 + w1 * b3
        g22, g23, g33 = g22 + w2 * b2, g23 + w2 * b3, g33 + w3 * b3
        for c in range(4):
            value = target[i, c]
            system[row, 7 + c] += w0 * value
            system[row + 1, 7 + c] += w1 * value
            system[row + 2, 7 + c] += w2 * value
            system[row + 3, 7 + c] += w3 * value
    # A span of one frame has two bends and one midpoint: of the curves through it, take the straightest.
    ridge = 1e-7 * (g11 + g22) + 1e-30
    system[row, row] += g00
    system[row, row + 1], system[row, row + 2], system[row, row + 3] = g01, g02, g03
    system[row + 1, row + 1], system[row + 1, row + 2], system[row + 1, row + 3] = g11 + ridge, g12, g13
    system[row + 2, row + 2], system[row + 2, row + 3], system[row + 3, row + 3] = g22 + ridge, g23, g33


@inner
def _solve(fit: _Fit, spans: int, rows: Floats, held: int) -> None:
    """Solves the banded equations. The first value is `rows[held]` if `held` is not negative."""
    system, size = fit.system, 3 * spans + 1
    for key in range(spans + 1):
        frame, row, is_held = fit.ends[key], 3 * key, key == 0 and held >= 0
        if is_held or fit.next_pins[frame] == frame:
            system[row, row] = _FIXED
            for c in range(4):
                system[row, 7 + c] = _FIXED * (rows[held, c] if is_held else fit.target[2 * frame, c])
    for row in range(size):
        stop = row // 3 * 3 + 4 if row + 1 < size else size
        system[row, row] = 1 / system[row, row]
        for below in range(row + 1, stop):
            factor = system[row, below] * system[row, row]
            for column in range(below, 11):
                system[below, column] -= factor * system[row, column]
    for row in range(size - 1, -1, -1):
        for c in range(7, 11):
            total = system[row, c]
            for below in range(row + 1, size):
                total -= system[row, below] * system[below, c]
            system[row, c] = total * system[row, row]
    if fit.spherical:
        for row in range(0, size, 3):
            x, y, z, w = system[row, 7], system[row, 8], system[row, 9], system[row, 10]
            scale = 1 / math.sqrt(x * x + y * y + z * z + w * w)
            for c in range(7, 11):
                system[row, c] *= scale


@inner
def _attempt(problem: Problem, fit: _Fit, spans: int, rows: Floats, held: int) -> bool:
    """Whether the spans between `fit.ends` can be made to fit."""
    ends, weights, errors, floors = fit.ends, fit.weights, fit.errors, fit.floors
    first, last = 2 * ends[0], 2 * ends[spans]
    stride = 2 if ends[1] - ends[0] > _SHORT_SPAN and ends[spans] - ends[spans - 1] > _SHORT_SPAN else 1
    for sample in range(first, last + 1):
        weights[sample] = 0.25 if sample & 1 else 1.0
    for _ in range(_REWEIGHTINGS):
        for row in range(7):
            for column in range(11):
                fit.system[row, column] = 0.0
        for span in range(spans):
            _add_span(fit, span, stride)
        _solve(fit, spans, rows, held)
        for span in range(spans):
            _play(fit, span, 2 * ends[span], stride)
        # A held value was accepted with the span before.
        begin = first + stride if held >= 0 else first
        if _measure(problem, fit.values, begin, last, stride, errors) <= 1:
            if stride == 1:
                return True
            for span in range(spans):
                _play(fit, span, 2 * ends[span] + 1, stride)
            return _measure(problem, fit.values, first + 1, last, stride, errors) <= 1
        total = spent = 0.0
        for sample in range(begin, last + 1, stride):
            i = np.uint64(sample)
            used = (errors[i] - floors[i]) / (1 - floors[i])
            total, spent = total + weights[i], spent + weights[i] * used
            weights[i] *= 0.2 + (used if used > 0 else 0.0) if used < 3 else 3.2
        if spent > _HOPELESS * total:
            return False
    return False


@compiled
def _lay_keys(problem: Problem, fit: _Fit, frames: Ints, rows: Floats) -> int:
    """Fills in key frames and their rows of value, bend and bend. Returns the number of keys."""
    ends, final = fit.ends, len(frames) - 1
    key, guess = int(frames[0]), 8  # not a literal 0, for which Numba would compile the callees again
    while frames[key] < final:
        limit = fit.next_pins[frames[key] + 1]
        limit = final if limit > final else limit
        placed = reached = frames[key]
        behind = placed - frames[key - 1] if key else 0
        # First a span from the last key as it stands; then that key refitted, in place and further back.
        for retreat in range(-1, _RETREATS + 1 if key else 0):
            middle = placed - (retreat * (behind // _RETREAT_STEP + 1) if retreat > 0 else 0)
            if retreat > 0 and (middle <= placed - behind or fit.next_pins[placed] == placed):
                break
            spans = 1 + (retreat >= 0)
            base = key + 1 - spans
            ends[0], ends[1] = frames[base], middle
            step, failed = guess if retreat < 0 else (reached - placed) // _PRECISION + 1, limit + 1
            while failed - reached > (1 if failed > limit else (reached - placed) // _PRECISION + 1):
                end = (reached + failed) // 2
                if failed > limit:
                    end = reached + step if reached + step < limit else limit
                ends[spans] = end
                if _attempt(problem, fit, spans, rows, 3 * base if base else -1):
                    step = (end - placed) // 3 + 1 if retreat < 0 else 2 * step
                    reached = frames[key + 1] = end
                    frames[key] = middle
                    for row in range(3 * spans + 1):
                        for c in range(4):
                            rows[3 * base + row, c] = fit.system[row, 7 + c]
                else:
                    failed = end
        if reached == placed:
            reached = frames[key + 1] = placed + 1
            for c in range(4):
                if not key:
                    rows[0, c] = fit.target[0, c]
                rows[3 * key + 3, c] = fit.target[2 * reached, c]
                sag = fit.target[2 * placed + 1, c] - (rows[3 * key, c] + rows[3 * key + 3, c]) / 2
                rows[3 * key + 1, c] = rows[3 * key + 2, c] = 4 * sag
        key, guess = key + 1, reached - placed
    return key + 1
