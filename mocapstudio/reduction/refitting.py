"""One step in fitting a stretch: least squares for its coefficients, and Gauss-Newton for its keys' times."""

import math

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.compiled import inlined, inner
from mocapstudio.maths.series import product, quaternion_at
from mocapstudio.reduction.spans import Goal, Stretch, mirrored, samples_fitted, shape_span, span_term

_PINNED = 1e9  # the weight that holds a value still
# Chosen by the keys kept on real clips, which change little over a wide range of each.
_DAMPING = 1.1
_LONGEST_STEP = 0.4  # of the way to the next key


@inlined
def _gather(goal: Goal, stretch: Stretch, span: int, is_last: bool) -> None:
    """Fills in a span's `grams`."""
    times, pieces, grams = stretch.times, stretch.pieces, stretch.grams
    target, weights = goal.target, stretch.weights
    begin, step = times[span], 1 / (times[span + 1] - times[span])
    first, stride = samples_fitted(times, span)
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
def refit(goal: Goal, stretch: Stretch, count: int, free: tuple[int, int], moving: tuple[int, int]) -> None:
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
            shifts[key, 0, 3] = -late * (mirrored(times, count, key + 2)[1] - times[key]) / 3
            shifts[key, 1, 0] = early * (times[key] - mirrored(times, count, key - 2)[1]) / 3
            shifts[key, 1, 1] = shifts[key, 2, 0] = -early * late / 3
        else:
            shifts[key, 1, 1] = 1.0
    for span in range(max(free[0] - reach, 0), min(free[1] + reach - 1, count - 1)):
        shape_span(stretch, goal.degree, count, span)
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
def normalise_keys(goal: Goal, stretch: Stretch, count: int, free: tuple[int, int]) -> None:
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
def move_keys(goal: Goal, stretch: Stretch, known: int, moving: tuple[int, int]) -> bool:
    """One Gauss-Newton step, in whole frames, from what `refit` left. False if no key moves."""
    times, system, jumps, degree = stretch.times, stretch.system, stretch.jumps, goal.degree
    size = moving[1] - moving[0]
    right = known + size
    for row in range(size):
        key, at = moving[0] + row, known + row
        p, q = span_term(stretch, goal.degree, key - 1, degree), span_term(stretch, goal.degree, key, degree)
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
