"""Ranking methods over clips, with paired bootstrap intervals, and tests against a baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.comparison.significance import DRAWS_AT_ONCE, RESAMPLES, holm, sign_flip_p_values
from mocapstudio.maths.arrays import Floats

_TAILS = np.array([0.025, 0.975])
_TIE = 1e-9  # relative: methods that differ only by rounding error are level

Interval = tuple[float, float]


class Standing(NamedTuple):
    """A method's place. Intervals are of 95%. They and the p-values are None with one unit to resample."""

    method: str
    mean: float
    interval: Interval | None
    behind: float  # its mean minus the best method's
    behind_interval: Interval | None
    step_interval: Interval | None  # of its mean minus that of the method just above it
    wins: int  # the clips on which no method is better
    # These are None without a baseline, and for the baseline itself.
    difference: float | None = None  # its mean minus the baseline's
    difference_interval: Interval | None = None
    p_value: float | None = None
    p_holm: float | None = None  # corrected for all the methods that are set against the baseline

    @property
    def is_behind(self) -> bool:
        """Whether the distance to the best is more than noise."""
        return self.behind_interval is not None and self.behind_interval[0] > 0


def rank(
    methods: Sequence[str],
    values: Floats,
    weights: Floats,
    seed: int,
    baseline: str | None = None,
    groups: Sequence[str] | None = None,
) -> list[list[Standing]]:
    """The best first, at each spacing and then over them all. `values` are `(clips, spacings, methods)`.

    `weights` `(clips, spacings)` pool the clips. The units that are resampled and tested are the clips, or
    the `groups` that they belong to, each with all its clips. Every method and spacing gets the same draw,
    so that a clip which is hard for all cancels out of their differences.
    """
    units = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]

    def by_unit(numbers: Floats) -> Floats:
        sums = np.zeros((units.max() + 1, *numbers.shape[1:]))
        np.add.at(sums, units, numbers)
        return sums

    weighted, totals = values * weights[..., None], weights.sum(axis=0)[:, None]
    means, samples, p_values = _with_overall(weighted.sum(axis=0) / totals), None, None
    base = None if baseline is None else list(methods).index(baseline)
    if units.any():
        samples = _with_overall(_resampled_means(by_unit(weighted), by_unit(weights), seed))
        if base is not None:
            shares = _with_overall(
                by_unit(_minus(values, values[..., base, None]) * weights[..., None] / totals)
            )
            p_values = sign_flip_p_values(shares.reshape(len(shares), -1), seed).reshape(means.shape)
    values = _with_overall(values)
    return [
        _standings(
            methods,
            values[:, s],
            means[s],
            None if samples is None else samples[:, s].T.copy(),
            base,
            None if p_values is None else p_values[s],
        )
        for s in range(len(means))
    ]


def _with_overall(numbers: Floats) -> Floats:
    """`(..., spacings, methods)`, with the mean over the spacings as one more."""
    return np.concatenate([numbers, numbers.mean(axis=-2, keepdims=True)], axis=-2)


def _minus(numbers: Floats, others: Floats) -> Floats:
    difference = numbers - others
    return np.where(np.abs(difference) <= _TIE * numbers, 0.0, difference)


def _resampled_means(weighted: Floats, weights: Floats, seed: int) -> Floats:
    units, rng, parts = len(weights), np.random.default_rng(seed), []
    step = max(DRAWS_AT_ONCE // units, 1)
    for done in range(0, RESAMPLES, step):
        drawn = rng.integers(units, size=(min(step, RESAMPLES - done), units))
        counts = np.bincount((drawn + units * np.arange(len(drawn))[:, None]).ravel(), minlength=drawn.size)
        times = counts.reshape(drawn.shape).astype(np.float64)
        # Not a matrix product, whose last digits can depend on the number of threads.
        totals = np.einsum("rc,cs->rs", times, weights)
        parts.append(np.einsum("rc,csm->rsm", times, weighted) / totals[..., None])
    return np.concatenate(parts)


def _standings(
    methods: Sequence[str],
    values: Floats,
    means: Floats,
    samples: Floats | None,
    base: int | None,
    p_values: Floats | None,
) -> list[Standing]:
    order = sorted(range(len(methods)), key=lambda m: float(f"{means[m]:.9g}"))
    wins = (values <= values.min(axis=1, keepdims=True) * (1 + _TIE)).sum(axis=0)
    tested = [] if base is None else [m for m in order if m != base]
    tests = {}
    if p_values is not None:
        pairs = zip(p_values[tested].tolist(), holm(p_values[tested]).tolist(), strict=True)
        tests = dict(zip(tested, pairs, strict=True))

    places = np.arange(float(RESAMPLES))

    def interval(m: int, other: int | None = None) -> Interval | None:
        if samples is None or m == other:
            return None
        drawn = samples[m] if other is None else _minus(samples[m], samples[other])
        # Several times as fast as `np.percentile`, which tells with hundreds of groups.
        low, high = np.interp(_TAILS * (len(drawn) - 1), places, np.sort(drawn))
        return float(low), float(high)

    best = order[0]
    return [
        Standing(
            methods[m],
            float(means[m]),
            interval(m),
            float(_minus(means[m], means[best])),
            interval(m, best),
            interval(m, above),
            int(wins[m]),
            float(_minus(means[m], means[base])) if m in tested else None,
            interval(m, base) if m in tested else None,
            *tests.get(m, (None, None)),
        )
        for m, above in zip(order, [best, *order], strict=False)
    ]
