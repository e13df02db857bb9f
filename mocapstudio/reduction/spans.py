"""A short stretch of a spline under trial, and the polynomials of its spans.

The spline is a B-spline of degree 1 or 3 with one coefficient for each key. Its knots are mirrored at both
ends, so that a cubic starts and ends at rest, as Blender's automatic handles make it. Times are in samples.
"""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats, Ints
from mocapstudio.maths.compiled import inlined

GUARD_KEYS = 4  # on either side of the free keys of a cubic, which shape the spans that those reach
_SHORT_SPAN = 8  # samples; longer spans are fitted to whole frames alone, and only checked between them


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
def mirrored(times: Ints, count: int, key: int) -> tuple[int, int]:
    """The key that stands for one beyond the ends, and its time there."""
    origin, sign = 0, 1
    while not 0 <= key < count:
        end = 0 if key < 0 else count - 1
        key, origin, sign = 2 * end - key, origin + 2 * sign * times[end], -sign
    return key, origin + sign * times[key]


@inlined
def shape_span(stretch: Stretch, degree: int, count: int, span: int) -> None:
    """Fills in a span's `owners`, and a cubic's `pieces`."""
    times, pieces, owners = stretch.times, stretch.pieces, stretch.owners
    owners[span, 0], before = mirrored(times, count, span - 1)
    owners[span, 1], owners[span, 2] = span, span + 1
    owners[span, 3], after = mirrored(times, count, span + 2)
    if degree == 1:
        return
    a, b = times[span] - mirrored(times, count, span - 2)[1], times[span] - before
    h = float(times[span + 1] - times[span])
    c, d = after - times[span + 1], mirrored(times, count, span + 3)[1] - times[span + 1]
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
def span_term(stretch: Stretch, degree: int, span: int, power: int) -> tuple[float, float, float, float]:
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
def samples_fitted(times: Ints, span: int) -> tuple[int, int]:
    """The first and the stride."""
    is_short = times[span + 1] - times[span] <= _SHORT_SPAN
    return (times[span], 1) if is_short else (times[span] + (times[span] & 1), 2)
