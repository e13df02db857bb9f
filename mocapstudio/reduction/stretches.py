"""Fitting a short stretch of a spline to a track: the values of a few keys, and where those keys lie.

The spline is a B-spline of degree 1 or 3 with one coefficient for each key. Its knots are mirrored at both
ends, so that a cubic starts and ends at rest, as Blender's automatic handles make it. Times are in samples.

Coefficients come from least squares, reweighted toward the worst samples (Lawson's method). Between fits the
keys take a Gauss-Newton step in time. A stretch fits when its true error is within bounds on every sample.
"""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats, Ints
from mocapstudio.maths.compiled import inlined, inner
from mocapstudio.maths.series import product, quaternion_at
from mocapstudio.reduction.track_errors import Problem, squared_error

GUARD_KEYS = 4  # on either side of the free keys of a cubic, which shape the spans that those reach
_SHORT_SPAN = 8  # samples; longer spans are fitted to whole frames alone, and only checked between them
_PINNED = 1e9  # the weight that holds a value still
_UNFIT = 1e6  # the error of a span that players would not agree on
_WIDEST_CUBIC_COSINE = 0.1  # between neighbouring keys; importers flip a key's sign where it is negative
_WIDEST_LINEAR_COSINE = math.cos(math.radians(90) / 2)
_MOST_DRIFT = 0.15  # of the room, that one track's slerp and nlerp may each take by parting
# The next four were chosen by the keys kept on real clips, which change little over a wide range of each.
_HOPELESS = 0.85  # a weighted mean of squared errors above this seldom leads to a fit
_WEIGHT_KEPT = 1.0  # by a sample with no error, against one more for a sample at its bound
_DAMPING = 1.1
_LONGEST_STEP = 0.4  # of the way to the next key


class Goal(NamedTuple):
    """What is fitted, sample by sample."""

    degree: int
    spherical: bool
    target: Floats  # (samples, 4): the best value
    floors: Floats  # the target's own squared error
    importance: Floats  # the weight that a fit starts with
    levers: Floats  # the part of the room that a turn of one radian takes, with nothing below undoing it
    metric: Floats  # (3, 3): from a small change of value to about the error that it makes
    pinned: Bools


class Stretch(NamedTuple):
    """Keys under trial, and scratch space."""

    times: Ints
    coefficients: Floats
    pieces: Floats  # (spans, 4, 4): each of a span's B-splines, in powers of the part of the span passed
    owners: Ints  # (spans, 4): the keys that those belong to
    shifts: Floats  # (keys, 3, 4): how the three spans around a key change as it moves, in their B-splines
    jumps: Floats  # (keys, 3): which way they change
    grams: Floats  # (spans, 4, 8): the products of the B-splines with each other and with the residual
    system: Floats
    errors: Floats
    weights: Floats


def new_stretch(samples: int, free_keys: int) -> Stretch:
    keys, unknowns = free_keys + 2 * GUARD_KEYS + 2, 2 * free_keys
    return Stretch(
        times=np.zeros(keys, np.int64),
        coefficients=np.zeros((keys, 4)),
        pieces=np.zeros((keys, 4, 4)),
        owners=np.zeros((keys, 4), np.int64),
        shifts=np.zeros((keys, 3, 4)),
        jumps=np.zeros((keys, 3)),
        grams=np.zeros((keys, 4, 8)),
        system=np.zeros((unknowns, unknowns + 4)),
        errors=np.zeros(samples),
        weights=np.zeros(samples),
    )


@inlined
def _mirrored(times: Ints, count: int, key: int) -> tuple[int, int]:
    """The key that stands for one beyond the ends, and its time there."""
    origin, sign = 0, 1
    while not 0 <= key < count:
        end = 0 if key < 0 else count - 1
        key, origin, sign = 2 * end - key, origin + 2 * sign * times[end], -sign
    return key, origin + sign * times[key]


@inlined
def _shape_span(stretch: Stretch, degree: int, count: int, span: int) -> None:
    """Fills in a span's `owners`, and a cubic's `pieces`."""
    times, pieces, owners = stretch.times, stretch.pieces, stretch.owners
    owners[span, 0], before = _mirrored(times, count, span - 1)
    owners[span, 1], owners[span, 2] = span, span + 1
    owners[span, 3], after = _mirrored(times, count, span + 2)
    if degree == 1:
        return
    a, b = times[span] - _mirrored(times, count, span - 2)[1], times[span] - before
    h = float(times[span + 1] - times[span])
    c, d = after - times[span + 1], _mirrored(times, count, span + 3)[1] - times[span + 1]
    # The values and slopes that the B-splines have at the span's two ends.
    first, late = h * h / ((a + h) * (b + h)), b * b / ((b + h) * (b + h + c))
    last, early = h * h / ((d + h) * (c + h)), c * c / ((c + h) * (b + h + c))
    rising, falling = 3 * late * h / b, -3 * early * h / c
    ends = (
        (first, -3 * first, 0.0, 0.0),
        (1 - first - late, 3 * first - rising, early, falling),
        (late, rising, 1 - last - early, -3 * last - falling),
        (0.0, 0.0, last, 3 * last),
    )
    for spline in range(4):
        v0, m0, v1, m1 = ends[spline]
        pieces[span, spline, 0], pieces[span, spline, 1] = v0, m0
        pieces[span, spline, 2] = 3 * (v1 - v0) - 2 * m0 - m1
        pieces[span, spline, 3] = 2 * (v0 - v1) + m0 + m1


@inlined
def _term(stretch: Stretch, degree: int, span: int, power: int) -> tuple[float, float, float, float]:
    """One term of a span's polynomial."""
    x = y = z = w = 0.0
    values = stretch.coefficients
    if degree == 3:
        for spline in range(4):
            part, key = stretch.pieces[span, spline, power], np.uint64(stretch.owners[span, spline])
            x, y = x + part * values[key, 0], y + part * values[key, 1]
            z, w = z + part * values[key, 2], w + part * values[key, 3]
    elif power < 2:
        x, y, z, w = values[span, 0], values[span, 1], values[span, 2], values[span, 3]
        if power:
            key = np.uint64(span + 1)
            return values[key, 0] - x, values[key, 1] - y, values[key, 2] - z, values[key, 3] - w
    return x, y, z, w


@inlined
def _samples_fitted(times: Ints, span: int) -> tuple[int, int]:
    """The first and the stride."""
    is_short = times[span + 1] - times[span] <= _SHORT_SPAN
    return (times[span], 1) if is_short else (times[span] + (times[span] & 1), 2)


@inlined
def _gather(goal: Goal, stretch: Stretch, span: int, is_last: bool) -> None:
    """Fills in a span's `grams`."""
    times, pieces, grams = stretch.times, stretch.pieces, stretch.grams
    target, weights = goal.target, stretch.weights
    begin, step = times[span], 1 / (times[span + 1] - times[span])
    first, stride = _samples_fitted(times, span)
    values = stretch.coefficients
    x, y, z, w = quaternion_at(values, span)  # taken off, for precision
    m0 = m1 = m2 = m3 = m4 = m5 = m6 = 0.0
    x0 = x1 = x2 = x3 = y0 = y1 = y2 = y3 = z0 = z1 = z2 = z3 = w0 = w1 = w2 = w3 = 0.0
    for sample in range(first, times[span + 1] + is_last, stride):
        i, u = np.uint64(sample), (sample - begin) * step
        a, b, c, d = target[i, 0] - x, target[i, 1] - y, target[i, 2] - z, target[i, 3] - w
        k0 = _PINNED if goal.pinned[i] else weights[i]
        k1 = k0 * u
        k2 = k1 * u
        m0, m1, m2 = m0 + k0, m1 + k1, m2 + k2
        x0, y0, z0, w0 = x0 + k0 * a, y0 + k0 * b, z0 + k0 * c, w0 + k0 * d
        x1, y1, z1, w1 = x1 + k1 * a, y1 + k1 * b, z1 + k1 * c, w1 + k1 * d
        if goal.degree == 3:
            k3 = k2 * u
            m3, m4, m5, m6 = m3 + k3, m4 + k3 * u, m5 + k3 * u * u, m6 + k3 * u * u * u
            x2, y2, z2, w2 = x2 + k2 * a, y2 + k2 * b, z2 + k2 * c, w2 + k2 * d
            x3, y3, z3, w3 = x3 + k3 * a, y3 + k3 * b, z3 + k3 * c, w3 + k3 * d
    if goal.degree == 1:
        grams[span, 1, 1], grams[span, 2, 2] = m0 - 2 * m1 + m2, m2
        grams[span, 1, 2] = grams[span, 2, 1] = m1 - m2
        for axis, (low, high) in enumerate(((x0, x1), (y0, y1), (z0, z1), (w0, w1))):
            rise = values[span + 1, axis] - values[span, axis]
            grams[span, 1, 4 + axis] = low - high - (m1 - m2) * rise
            grams[span, 2, 4 + axis] = high - m2 * rise
        return
    for row in range(4):
        p0, p1 = pieces[span, row, 0], pieces[span, row, 1]
        p2, p3 = pieces[span, row, 2], pieces[span, row, 3]
        g0, g1 = p0 * m0 + p1 * m1 + p2 * m2 + p3 * m3, p0 * m1 + p1 * m2 + p2 * m3 + p3 * m4
        g2, g3 = p0 * m2 + p1 * m3 + p2 * m4 + p3 * m5, p0 * m3 + p1 * m4 + p2 * m5 + p3 * m6
        a, b = p0 * x0 + p1 * x1 + p2 * x2 + p3 * x3, p0 * y0 + p1 * y1 + p2 * y2 + p3 * y3
        c, d = p0 * z0 + p1 * z1 + p2 * z2 + p3 * z3, p0 * w0 + p1 * w1 + p2 * w2 + p3 * w3
        for other in range(4):
            gram = g0 * pieces[span, other, 0] + g1 * pieces[span, other, 1]
            key = np.uint64(stretch.owners[span, other])
            grams[span, row, other] = gram = gram + g2 * pieces[span, other, 2] + g3 * pieces[span, other, 3]
            a, b = a - gram * (values[key, 0] - x), b - gram * (values[key, 1] - y)
            c, d = c - gram * (values[key, 2] - z), d - gram * (values[key, 3] - w)
        grams[span, row, 4], grams[span, row, 5], grams[span, row, 6], grams[span, row, 7] = a, b, c, d


@inner
def _eliminate(system: Floats, pivots: int, size: int, width: int) -> None:
    """Gaussian elimination of the first unknowns, from the upper triangle of a symmetric system."""
    one = np.uint64(1)
    for row in range(np.uint64(pivots)):
        system[row, row] = 1 / (system[row, row] * (1 + 1e-13) + 1e-9)
        for below in range(row + one, np.uint64(size)):
            if system[row, below]:
                factor = system[row, below] * system[row, row]
                for column in range(below, np.uint64(width)):
                    system[below, column] -= factor * system[row, column]


@inlined
def _substitute(system: Floats, size: int, column: int) -> None:
    for row in range(size - 1, -1, -1):
        total = system[row, column]
        for below in range(row + 1, size):
            total -= system[row, below] * system[below, column]
        system[row, column] = total * system[row, row]


@inner
def _refit(goal: Goal, stretch: Stretch, count: int, free: tuple[int, int], moving: tuple[int, int]) -> None:
    """Solves for the `free` coefficients. What is left of the system is that of the `moving` keys' times."""
    times, owners, grams = stretch.times, stretch.owners, stretch.grams
    shifts, system = stretch.shifts, stretch.system
    known, reach = free[1] - free[0], (goal.degree + 1) // 2
    size = known + moving[1] - moving[0]
    for row in range(size):
        for column in range(row, size + 4):
            system[row, column] = 0.0
    # By Marsden's identity, these differ from (t − the key's time)₊ to the degree less one only by a spline.
    for key in range(moving[0], moving[1]):
        early, late = times[key] - times[key - 1], times[key + 1] - times[key]
        if goal.degree == 3:
            shifts[key, 0, 3] = -late * (_mirrored(times, count, key + 2)[1] - times[key]) / 3
            shifts[key, 1, 0] = early * (times[key] - _mirrored(times, count, key - 2)[1]) / 3
            shifts[key, 1, 1] = shifts[key, 2, 0] = -early * late / 3
        else:
            shifts[key, 1, 1] = 1.0
    for span in range(max(free[0] - reach, 0), min(free[1] + reach - 1, count - 1)):
        _shape_span(stretch, goal.degree, count, span)
        _gather(goal, stretch, span, span == count - 2)
        for spline in range(2 - reach, 2 + reach):
            row = owners[span, spline] - free[0]
            if 0 <= row < known:
                for other in range(2 - reach, 2 + reach):
                    column = owners[span, other] - free[0]
                    if row <= column < known:
                        system[row, column] += grams[span, spline, other]
                for c in range(4):
                    system[row, size + c] += grams[span, spline, 4 + c]
        near = min(span + reach, moving[1])
        for key in range(max(span + 1 - reach, moving[0]), near):
            at, side = known + key - moving[0], span + 1 - key
            s0, s1, s3 = shifts[key, side, 0], shifts[key, side, 1], shifts[key, side, 3]
            for column in range(8):
                product = (
                    s0 * grams[span, 0, column] + s1 * grams[span, 1, column] + s3 * grams[span, 3, column]
                )
                if column >= 4:
                    system[at, size + column - 4] += product
                    continue
                row = owners[span, column] - free[0]
                if 0 <= row < known:
                    system[row, at] += product
                for other in range(key, near):
                    system[at, at + other - key] += product * shifts[other, span + 1 - other, column]
    _eliminate(system, known, size, size + 4)
    for c in range(4):
        _substitute(system, known, size + c)
        for row in range(known):
            stretch.coefficients[free[0] + row, c] += system[row, size + c]


@inner
def _normalise_keys(goal: Goal, stretch: Stretch, count: int, free: tuple[int, int]) -> None:
    """Changes the `free` coefficients so that the spline has unit length at their keys."""
    pieces, table, values = stretch.pieces, stretch.grams, stretch.coefficients  # the grams serve as scratch
    if goal.degree == 1:
        for key in range(free[0], free[1]):
            x, y, z, w = quaternion_at(values, key)
            unit = 1 / math.sqrt(x * x + y * y + z * z + w * w + 1e-300)
            for c in range(4):
                values[key, c] *= unit
        return
    for key in range(free[0], free[1]):
        span = min(key, count - 2)
        before = own = after = x = y = z = w = 0.0
        for spline in range(4):
            part, owner = pieces[span, spline, 0], stretch.owners[span, spline]
            if key > span:
                part += pieces[span, spline, 1] + pieces[span, spline, 2] + pieces[span, spline, 3]
            before, after = before + part * (owner == key - 1), after + part * (owner == key + 1)
            own += part * (owner == key)
            x, y = x + part * values[owner, 0], y + part * values[owner, 1]
            z, w = z + part * values[owner, 2], w + part * values[owner, 3]
        lack, previous = 1 / math.sqrt(x * x + y * y + z * z + w * w + 1e-300) - 1, max(key - 1, free[0])
        before = before if key > free[0] else 0.0
        pivot = own - before * table[previous, 0, 4]
        table[key, 0, 4] = after / pivot
        for c, value in enumerate((x, y, z, w)):
            table[key, 0, c] = (lack * value - before * table[previous, 0, c]) / pivot
    for key in range(free[1] - 1, free[0] - 1, -1):
        for c in range(4):
            if key + 1 < free[1]:
                table[key, 0, c] -= table[key, 0, 4] * table[key + 1, 0, c]
            values[key, c] += table[key, 0, c]


@inlined
def _felt(goal: Goal, sample: int, a: float, b: float, c: float, d: float) -> tuple[float, float, float]:
    """A small change of value, as the error that it makes."""
    if goal.spherical:  # in the joint's own frame
        x, y, z, w = quaternion_at(goal.target, sample)
        a, b, c, _ = product((-x, -y, -z, w), (a, b, c, d))
    m = goal.metric
    return (
        m[0, 0] * a + m[0, 1] * b + m[0, 2] * c,
        m[1, 0] * a + m[1, 1] * b + m[1, 2] * c,
        m[2, 0] * a + m[2, 1] * b + m[2, 2] * c,
    )


@inner
def _move_keys(goal: Goal, stretch: Stretch, known: int, moving: tuple[int, int]) -> bool:
    """One Gauss-Newton step, in whole frames, from what `_refit` left. False if no key moves."""
    times, system, jumps, degree = stretch.times, stretch.system, stretch.jumps, goal.degree
    size = moving[1] - moving[0]
    right = known + size
    for row in range(size):
        key, at = moving[0] + row, known + row
        p, q = _term(stretch, goal.degree, key - 1, degree), _term(stretch, goal.degree, key, degree)
        early, late = 1 / (times[key] - times[key - 1]), 1 / (times[key + 1] - times[key])
        if degree == 3:
            early, late = 3 * early * early * early, 3 * late * late * late
        if goal.pinned[times[key]]:
            early = late = 0.0
        a, b = early * p[0] - late * q[0], early * p[1] - late * q[1]
        x, y, z = _felt(goal, times[key], a, b, early * p[2] - late * q[2], early * p[3] - late * q[3])
        jumps[row, 0], jumps[row, 1], jumps[row, 2] = x, y, z
        a, b, c, d = system[at, right], system[at, right + 1], system[at, right + 2], system[at, right + 3]
        a, b, c = _felt(goal, times[key], a, b, c, d)
        system[row, size] = x * a + y * b + z * c
    for row in range(size):
        for other in range(row, size):
            along = (
                jumps[row, 0] * jumps[other, 0]
                + jumps[row, 1] * jumps[other, 1]
                + jumps[row, 2] * jumps[other, 2]
            )
            system[row, other] = system[known + row, known + other] * along
        system[row, row] = abs(system[row, row]) * _DAMPING
    _eliminate(system, size, size, size + 1)
    _substitute(system, size, size)
    moved = False
    for row in range(size):
        key, step = moving[0] + row, system[row, size]
        gap = times[key + 1] - times[key] if step > 0 else times[key] - times[key - 1]
        if abs(step) > 1 and gap > 2:
            times[key] += 2 * int(min(abs(step), _LONGEST_STEP * gap) / 2 + 0.5) * (1 if step > 0 else -1)
            moved = True
    return moved


@inner
def play_span(problem: Problem, goal: Goal, stretch: Stretch, span: int, first: int, stride: int) -> float:
    """Fills in the squared errors from sample `first` to the span's end, and returns the worst."""
    begin, end, errors = stretch.times[span], stretch.times[span + 1], stretch.errors
    a, b = _term(stretch, goal.degree, span, 0), _term(stretch, goal.degree, span, 1)
    c, d = _term(stretch, goal.degree, span, 2), _term(stretch, goal.degree, span, 3)
    cosine = worst = 0.0
    for axis in range(4):
        cosine += a[axis] * (a[axis] + b[axis] + c[axis] + d[axis])
    widest = _WIDEST_CUBIC_COSINE if goal.degree == 3 else _WIDEST_LINEAR_COSINE
    least = (
        _UNFIT if goal.spherical and end - begin > (1 if goal.degree == 3 else 2) and cosine < widest else 0.0
    )
    arc = math.acos(min(cosine, 1.0)) if goal.spherical and goal.degree == 1 and cosine > 0 else 0.0
    # Slerp and nlerp take the same arc at different paces. The curve that is fitted goes halfway between.
    step, lead, parting = 1 / (end - begin), arc * arc / 12, arc * arc * arc * (1 + 0.2 * arc * arc) / 6
    for sample in range(first, end + 1, stride):
        i, u = np.uint64(sample), (sample - begin) * step
        sway = u * (1 - u) * (1 - 2 * u)
        v = u + lead * sway
        x, y = a[0] + v * (b[0] + v * (c[0] + v * d[0])), a[1] + v * (b[1] + v * (c[1] + v * d[1]))
        z, w = a[2] + v * (b[2] + v * (c[2] + v * d[2])), a[3] + v * (b[3] + v * (c[3] + v * d[3]))
        error = squared_error(problem, i, x, y, z, w)
        if arc:
            drift = parting * abs(sway) * goal.levers[i]
            error = max(error * (1 + drift * (2 + 4 * drift)), drift * drift * (1 / _MOST_DRIFT**2))
        errors[i] = error = max(error, least * u * (1 - u))
        worst = max(worst, error)
    return worst


@inner
def fit_stretch(
    problem: Problem,
    goal: Goal,
    stretch: Stretch,
    count: int,
    free: tuple[int, int],
    rounds: int,
    limit: float,
) -> bool:
    """Whether the keys from `free[0]` up to `free[1]` can keep their spans' errors within `limit`."""
    times, errors, weights, floors = stretch.times, stretch.errors, stretch.weights, goal.floors
    reach = (goal.degree + 1) // 2
    spans = range(max(free[0] - reach, 0), min(free[1] + reach - 1, count - 1))
    moving = free[0] + reach - 1 if free[0] else 1, free[1] - reach + 1 if free[1] < count else count - 1
    begin, end = times[spans.start], times[spans.stop]
    for sample in range(begin, end + 1):
        weights[np.uint64(sample)] = goal.importance[np.uint64(sample)]
    for round_ in range(rounds):
        moving = moving[0], max(moving[1], moving[0]) if round_ < rounds - 3 else moving[0]
        _refit(goal, stretch, count, free, moving)
        if goal.spherical:
            _normalise_keys(goal, stretch, count, free)
        worst = total = spent = 0.0
        for span in spans:
            first, stride = _samples_fitted(times, span)
            worst = max(worst, play_span(problem, goal, stretch, span, first, stride))
            for sample in range(first, times[span + 1] + (span == count - 2), stride):
                i = np.uint64(sample)
                used = min(max((errors[i] - floors[i]) / (1 - floors[i]), 0.0), 4.0)
                total, spent = total + weights[i], spent + weights[i] * used
                weights[i] *= _WEIGHT_KEPT + used
        if worst <= limit:
            for span in spans:
                worst = max(worst, play_span(problem, goal, stretch, span, times[span] | 1, 2))
            return worst <= limit
        if spent > _HOPELESS * total or round_ == rounds - 1:
            break
        _move_keys(goal, stretch, free[1] - free[0], moving)
    return False
