"""P-values for paired differences, and their correction for the number of comparisons."""

import numpy as np

from mocapstudio.maths.arrays import Floats

LEVEL = 0.05
RESAMPLES = 10_000
MOST_EXACT = 30  # units: each half of them then has 32,768 sums
DRAWS_AT_ONCE = 500_000
_ROUNDING = 1e-12


def sign_flip_p_values(shares: Floats, seed: int) -> Floats:
    """Fisher's two-sided permutation test that each column of `(units, columns)` sums to zero but for chance.

    If two methods are alike, each unit's share of their difference is as likely to have the other sign.
    """
    units = len(shares)
    as_large = np.abs(shares.sum(axis=0)) - _ROUNDING * np.abs(shares).sum(axis=0)
    if units <= MOST_EXACT:
        return np.array([_exact(column, least) for column, least in zip(shares.T, as_large, strict=True)])
    rng, step, hits = np.random.default_rng(seed), max(DRAWS_AT_ONCE // units, 1), np.zeros(shares.shape[1])
    for done in range(0, RESAMPLES, step):
        signs = 2.0 * rng.integers(2, size=(min(step, RESAMPLES - done), units)) - 1
        hits += (np.abs(np.einsum("ru,uc->rc", signs, shares)) >= as_large).sum(axis=0)
    return (hits + 1) / (RESAMPLES + 1)  # the signs that were seen count as one draw


def _exact(shares: Floats, as_large: float) -> float:
    """Every pattern of signs is a sum from one half of the units plus a sum from the other."""
    if as_large <= 0:
        return 1.0
    first, second = _signed_sums(shares[::2]), _signed_sums(shares[1::2])
    far_below = np.searchsorted(second, -as_large - first, side="right").sum()
    return 2 * int(far_below) / (len(first) * len(second))


def _signed_sums(shares: Floats) -> Floats:
    sums = np.zeros(1)
    for share in shares:
        sums = np.concatenate([sums - share, sums + share])
    return np.sort(sums)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction, which bounds the chance of any false finding among them."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


def lowest_p_value(units: int, comparisons: int) -> float:
    """Once corrected, when every unit favours the same method."""
    return min(comparisons * (2.0 ** (1 - units) if units <= MOST_EXACT else 1 / (RESAMPLES + 1)), 1.0)
