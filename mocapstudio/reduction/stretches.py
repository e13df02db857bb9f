"""Fitting a short stretch of a spline to a track, until its true error is within bounds on every sample.

Each round is reweighted toward the worst samples (Lawson's method), and between rounds the keys move in time.
"""

import math

import numpy as np

from mocapstudio.maths.compiled import inner
from mocapstudio.reduction.refitting import move_keys, normalise_keys, refit
from mocapstudio.reduction.spans import Goal, Stretch, samples_fitted, span_term
from mocapstudio.reduction.track_errors import Problem, squared_error

_UNFIT = 1e6  # the error of a span that players would not agree on
_WIDEST_CUBIC_COSINE = 0.1  # between neighbouring keys; importers flip a key's sign where it is negative
_WIDEST_LINEAR_COSINE = math.cos(math.radians(90) / 2)
_MOST_DRIFT = 0.15  # of the room, that one track's slerp and nlerp may each take by parting
# Chosen by the keys kept on real clips, which change little over a wide range of each.
_HOPELESS = 0.85  # a weighted mean of squared errors above this seldom leads to a fit
_WEIGHT_KEPT = 1.0  # by a sample with no error, against one more for a sample at its bound


@inner
def play_span(problem: Problem, goal: Goal, stretch: Stretch, span: int, first: int, stride: int) -> float:
    """Fills in the squared errors from sample `first` to the span's end, and returns the worst."""
    begin, end, errors = stretch.times[span], stretch.times[span + 1], stretch.errors
    a, b = span_term(stretch, goal.degree, span, 0), span_term(stretch, goal.degree, span, 1)
    c, d = span_term(stretch, goal.degree, span, 2), span_term(stretch, goal.degree, span, 3)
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
        refit(goal, stretch, count, free, moving)
        if goal.spherical:
            normalise_keys(goal, stretch, count, free)
        worst = total = spent = 0.0
        for span in spans:
            first, stride = samples_fitted(times, span)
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
        move_keys(goal, stretch, free[1] - free[0], moving)
    return False
