"""Ranking methods over clips, with paired bootstrap intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats

RESAMPLES = 10_000
_DRAWS_AT_ONCE = 500_000
_PERCENTILES = (2.5, 97.5)
_TIE = 1e-9  # relative: methods that differ only by rounding error are level

Interval = tuple[float, float]


class Standing(NamedTuple):
    """A method's place. The intervals are of 95%, and None where there is one clip."""

    method: str
    mean: float
    interval: Interval | None
    behind: float  # its mean less the best method's
    behind_interval: Interval | None
    step_interval: Interval | None  # of its mean less that of the method just above it
    wins: int  # the clips on which no method is better

    @property
    def is_behind(self) -> bool:
        """Whether the distance to the best is more than noise."""
        return self.behind_interval is not None and self.behind_interval[0] > 0


def rank(methods: Sequence[str], values: Floats, weights: Floats, seed: int) -> list[list[Standing]]:
    """The best first, at each spacing and then over them all. `values` are `(clips, spacings, methods)`.

    `weights` `(clips, spacings)` pool the clips. Each resample draws clips, and every method and spacing
    gets the same draw, so that a clip which is hard for all cancels out of their differences.
    """
    weighted = values * weights[..., None]
    means = weighted.sum(axis=0) / weights.sum(axis=0)[:, None]
    samples = _resampled_means(weighted, weights, seed) if len(values) > 1 else None
    by_spacing = [
        _standings(methods, values[:, s], means[s], None if samples is None else samples[:, s])
        for s in range(values.shape[1])
    ]
    overall = None if samples is None else samples.mean(axis=1)
    return [*by_spacing, _standings(methods, values.mean(axis=1), means.mean(axis=0), overall)]


def _resampled_means(weighted: Floats, weights: Floats, seed: int) -> Floats:
    clips, rng, parts = len(weights), np.random.default_rng(seed), []
    step = max(_DRAWS_AT_ONCE // clips, 1)
    for done in range(0, RESAMPLES, step):
        drawn = rng.integers(clips, size=(min(step, RESAMPLES - done), clips))
        counts = np.bincount((drawn + clips * np.arange(len(drawn))[:, None]).ravel(), minlength=drawn.size)
        times = counts.reshape(drawn.shape).astype(np.float64)
        # Not a matrix product, whose last digits can depend on the number of threads.
        totals = np.einsum("rc,cs->rs", times, weights)
        parts.append(np.einsum("rc,csm->rsm", times, weighted) / totals[..., None])
    return np.concatenate(parts)


def _standings(
    methods: Sequence[str], values: Floats, means: Floats, samples: Floats | None
) -> list[Standing]:
    order = sorted(range(len(methods)), key=lambda m: float(f"{means[m]:.9g}"))
    wins = (values <= values.min(axis=1, keepdims=True) * (1 + _TIE)).sum(axis=0)

    def less(numbers: Floats, m: int, other: int) -> Floats:
        difference = numbers[..., m] - numbers[..., other]
        return np.where(np.abs(difference) <= _TIE * numbers[..., m], 0.0, difference)

    def interval(m: int, other: int | None = None) -> Interval | None:
        if samples is None or m == other:
            return None
        low, high = np.percentile(samples[:, m] if other is None else less(samples, m, other), _PERCENTILES)
        return float(low), float(high)

    best = order[0]
    return [
        Standing(
            methods[m],
            float(means[m]),
            interval(m),
            float(less(means, m, best)),
            interval(m, best),
            interval(m, above),
            int(wins[m]),
        )
        for m, above in zip(order, [best, *order], strict=False)
    ]
