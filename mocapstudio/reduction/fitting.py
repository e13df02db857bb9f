"""The fewest keys for one track, given everything above it in the skeleton.

Keys are laid from left to right, each span as long as will fit. A span from value v₀ to v₁ is

    (1 − u) v₀ + u v₁ + u (1 − u)² a + u² (1 − u) b

with the bends a and b at zero for linear keys, where a rotation takes slerp's weights. Values and bends come
from least squares, reweighted toward the worst samples (Lawson's method), and a span fits when its true error
in the world is within bounds on every sample.
"""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.maths.compiled import compiled, inlined, inner
from mocapstudio.reduction.placing import ROTATION, SCALE

_REWEIGHTINGS = 4
_HOPELESS = 0.6  # a weighted mean of squared errors above this seldom leads to a fit
_SHORT_SPAN = 5  # frames; longer spans are fitted to whole frames alone, and only checked between them
_PRECISION = 16  # a span's length is found to one part in this
_RETREATS = 3  # earlier places tried for a key, to let the span after it reach further
_RETREAT_STEP = 8  # each by one part in this of the span before
_WIDEST_ARC_COSINE = math.cos(math.radians(170) / 2)  # nearer to half a turn, players may go either way
_FIXED = 1e28  # the weight that holds a value still


class Problem(NamedTuple):
    """One track's constraints, sample by sample. Values are padded to four columns."""

    slot: int
    before: Floats  # (samples, 3, 4): the world transform, as reduced, that this track's transform follows
    truth: Floats  # (samples, 3, 4): the source's world transform just after it
    source: Floats  # (samples, 4)
    balls: Floats  # (samples or 1, balls, 4): centre and radius of what the track carries
    strictness: Floats  # (balls,): one over how far each may be off
    twist_strictness: float  # one over how far the world orientation may be off, as a chord
    norm_factor: float
    room: Floats  # (samples,): multiplies all of those distances
    sines: Floats  # (samples,): of half the angle that a local rotation may be off


class _Fit(NamedTuple):
    cubic: bool
    spherical: bool
    slerps: bool
    target: Floats  # (samples, 4): the best value at each sample
    floors: Floats  # (samples,): the target's own squared error
    next_pins: Ints  # (frames,): the first pinned frame at or after each
    values: Floats
    errors: Floats
    weights: Floats
    ends: Ints  # the frames of the two or three keys under trial
    system: Floats  # (7, 11): their normal equations; the last four columns become v₀ a b v₁ a b v₂


def squared_errors(problem: Problem, values: Floats) -> Floats:
    """For values `(samples, 4)`, the square of each sample's worst ratio of error to bound."""
    errors = np.empty(len(problem.room))
    if values.shape != problem.source.shape:
        raise ValueError("there must be one value for each sample")
    _measure(problem, np.require(values, np.float64, ["C", "W"]), 0, len(errors) - 1, 1, errors)
    return errors


def fits_throughout(problem: Problem, value: Floats) -> bool:
    """Whether one value is within bounds on every sample. Most are not, which a few samples show."""
    last = len(problem.room) - 1
    values, errors = np.tile(value, (last + 1, 1)), np.empty(last + 1)
    return all(_measure(problem, values, 0, last, stride, errors) <= 1 for stride in (last // 16 + 1, 1))


def fit_keys(problem: Problem, target: Floats, next_pins: Ints, cubic: bool) -> tuple[Ints, Floats, Floats]:
    """Key frames, values `(keys, 4)` and bends `(keys - 1, 2, 4)`, for two frames or more.

    Where even a span of one frame is out of bounds it is kept all the same, for the caller to find.
    """
    samples, spherical = len(target), problem.slot == ROTATION
    if samples != 2 * len(next_pins) - 1 or samples < 3:
        raise ValueError("a track needs two frames, and one target for each sample")
    floors = np.minimum(squared_errors(problem, target), 0.98)
    scratch = np.empty((samples, 4)), np.empty(samples), np.empty(samples), np.zeros(3, np.int64)
    fit = _Fit(
        cubic, spherical, spherical and not cubic, target, floors, next_pins, *scratch, np.empty((7, 11))
    )
    frames, rows = np.zeros(len(next_pins), np.int64), np.zeros((3 * len(next_pins), 4))
    keys = _lay_keys(problem, fit, frames, rows)
    table = rows[: 3 * keys].reshape(keys, 3, 4)
    return frames[:keys].copy(), table[:, 0].copy(), table[:-1, 1:].copy()


@compiled
def _measure(problem: Problem, values: Floats, first: int, last: int, stride: int, errors: Floats) -> float:
    """Fills in the squared errors of some samples, and returns the worst."""
    slot, before, truth, source, balls, strictness, twist_strictness, norm_factor, room, sines = problem
    worst = 0.0
    for sample in range(first, last + 1, stride):
        i = np.uint64(sample)  # unsigned, so that indexing need not allow for counting from the end
        x, y, z, w = values[i, 0], values[i, 1], values[i, 2], values[i, 3]
        m00 = m11 = m22 = 1.0
        m01 = m02 = m10 = m12 = m20 = m21 = tx = ty = tz = turned = 0.0
        if slot == ROTATION:
            s = 2 / (x * x + y * y + z * z + w * w)
            m00, m01, m02 = 1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)
            m10, m11, m12 = s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)
            m20, m21, m22 = s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)
            cosine = x * source[i, 0] + y * source[i, 1] + z * source[i, 2] + w * source[i, 3]
            # A curve that passes near zero spins wildly between samples once it is normalised.
            turned = (1 - cosine * cosine * s / 2) / (sines[i] * sines[i]) if s < 8 else 1e6
        elif slot == SCALE:
            m00, m11, m22 = x, y, z
        else:
            tx, ty, tz = x, y, z
        local = (m00, m01, m02, m10, m11, m12, m20, m21, m22, tx, ty, tz)
        d00, d01, d02, dx = _row_apart(before, truth, i, 0, local)
        d10, d11, d12, dy = _row_apart(before, truth, i, 1, local)
        d20, d21, d22, dz = _row_apart(before, truth, i, 2, local)
        squares = d00 * d00 + d01 * d01 + d02 * d02 + d10 * d10 + d11 * d11 + d12 * d12
        stretch = math.sqrt(norm_factor * (squares + d20 * d20 + d21 * d21 + d22 * d22))
        ratio, at = stretch * twist_strictness, i if len(balls) > 1 else np.uint64(0)
        for ball in range(len(strictness)):
            px, py, pz = balls[at, ball, 0], balls[at, ball, 1], balls[at, ball, 2]
            ex = d00 * px + d01 * py + d02 * pz + dx
            ey = d10 * px + d11 * py + d12 * pz + dy
            ez = d20 * px + d21 * py + d22 * pz + dz
            off = (math.sqrt(ex * ex + ey * ey + ez * ez) + balls[at, ball, 3] * stretch) * strictness[ball]
            ratio = off if off > ratio else ratio
        error = ratio * ratio / (room[i] * room[i])
        error = error if error > turned else turned
        errors[i] = error if error < 1e12 and stretch == stretch else 1e12
        worst = errors[i] if errors[i] > worst else worst
    return worst


@inlined
def _row_apart(
    before: Floats, truth: Floats, i: np.uint64, row: int, m: tuple[float, ...]
) -> tuple[float, float, float, float]:
    a, b, c = before[i, row, 0], before[i, row, 1], before[i, row, 2]
    return (
        a * m[0] + b * m[3] + c * m[6] - truth[i, row, 0],
        a * m[1] + b * m[4] + c * m[7] - truth[i, row, 1],
        a * m[2] + b * m[5] + c * m[8] - truth[i, row, 2],
        a * m[9] + b * m[10] + c * m[11] + before[i, row, 3] - truth[i, row, 3],
    )


@inner
def _arc_weight(u: float, arc: float) -> float:
    """sin(u × arc) / arc, for arcs up to a right angle."""
    x = u * u * arc * arc
    tail = 1 / 362880 - x * (1 / 39916800 - x * (1 / 6227020800))
    return u * (1 - x * (1 / 6 - x * (1 / 120 - x * (1 / 5040 - x * tail))))


@inner
def _play(fit: _Fit, span: int, first: int, stride: int) -> bool:
    """Fills in the values along a span. False if slerp might go the other way round."""
    table, values, row = fit.system, fit.values, 3 * span
    begin, end = 2 * fit.ends[span], 2 * fit.ends[span + 1]
    cosine, step = 0.0, 1 / (end - begin)
    for c in range(7, 11):
        cosine += table[row, c] * table[row + 3, c]
    arc = math.acos(cosine) if fit.slerps and 0 <= cosine < 1 else 0.0
    for sample in range(first, end + 1, stride):
        u = (sample - begin) * step
        left, right = (_arc_weight(1 - u, arc), _arc_weight(u, arc)) if fit.slerps else (1 - u, u)
        early, late = u * (1 - u) * (1 - u), u * u * (1 - u)
        for c in range(4):
            straight = left * table[row, 7 + c] + right * table[row + 3, 7 + c]
            values[np.uint64(sample), c] = (
                straight + early * table[row + 1, 7 + c] + late * table[row + 2, 7 + c]
            )
    return not fit.slerps or cosine > _WIDEST_ARC_COSINE


@inner
def _add_span(fit: _Fit, span: int, stride: int) -> None:
    """Adds a span's samples to the upper triangle of the normal equations."""
    system, target, row = fit.system, fit.target, 3 * span
    begin, end = 2 * fit.ends[span], 2 * fit.ends[span + 1]
    cosine, step = 0.0, 1 / (end - begin)
    for c in range(4):
        cosine += target[begin, c] * target[end, c]
    arc = math.acos(cosine) if fit.slerps and 0 <= cosine < 1 else 0.0
    scale, bend = 1 / _arc_weight(1.0, arc), 1.0 if fit.cubic else 0.0
    g00 = g01 = g02 = g03 = g11 = g12 = g13 = g22 = g23 = g33 = 0.0
    for sample in range(begin + stride * span, end + 1, stride):
        i, u = np.uint64(sample), (sample - begin) * step
        b0, b3 = (_arc_weight(1 - u, arc) * scale, _arc_weight(u, arc) * scale) if fit.slerps else (1 - u, u)
        b1, b2 = bend * u * (1 - u) * (1 - u), bend * u * u * (1 - u)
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
            if not _play(fit, span, 2 * ends[span], stride):
                return False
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
                rows[3 * key + 1, c] = rows[3 * key + 2, c] = 4 * sag if fit.cubic else 0.0
        key, guess = key + 1, reached - placed
    return key + 1
