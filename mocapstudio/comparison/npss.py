"""Normalised power spectrum similarity, as the LaFAN1 benchmark computes it: from the FFT's real part."""

from functools import lru_cache

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled

_SILENT = 1e-24  # a total power below this is rounding error, whose spectrum means nothing
_LONGEST_BY_MATRIX = 128  # frames; up to here a product beats the FFT


@lru_cache(maxsize=_LONGEST_BY_MATRIX)
def _cosines(length: int) -> Floats:
    return frozen(np.cos(2 * np.pi / length * (np.arange(length // 2 + 1)[:, None] * np.arange(length))))


def real_spectra(windows: Floats) -> Floats:
    """Of `(windows, frames, components)`, the bins up to half the length. The rest mirror them."""
    if (length := windows.shape[1]) <= _LONGEST_BY_MATRIX:
        return frozen(_cosines(length) @ windows)
    return frozen(np.fft.rfft(windows, axis=1).real)


def weighted_distance(true: Floats, made: Floats, length: int) -> tuple[float, float]:
    """The L1 distances of cumulative spectra, summed with the true power as weight; and that weight."""
    if true.shape != made.shape or true.shape[1] != length // 2 + 1:
        raise ValueError("the spectra disagree in shape")
    return _weighted_distance(true, made, length, np.zeros((4, true.shape[2])))


@compiled
def _weighted_distance(true: Floats, made: Floats, length: int, work: Floats) -> tuple[float, float]:
    true_share, made_share, lead, distance = work[0], work[1], work[2], work[3]
    total = weight = 0.0
    for window in range(len(true)):
        for c in range(true.shape[2]):
            true_share[c] = made_share[c] = lead[c] = distance[c] = 0.0
        for k in range(length):
            a, b = true[window, min(k, length - k)], made[window, min(k, length - k)]
            for c in range(len(a)):
                true_share[c] += a[c] * a[c]
                made_share[c] += b[c] * b[c]
        for c in range(true.shape[2]):
            true_share[c] = 1 / true_share[c] if true_share[c] > _SILENT else 0.0
            made_share[c] = 1 / made_share[c] if made_share[c] > _SILENT else 0.0
        for k in range(length):
            a, b = true[window, min(k, length - k)], made[window, min(k, length - k)]
            for c in range(len(a)):
                lead[c] += a[c] * a[c] * true_share[c] - b[c] * b[c] * made_share[c]
                distance[c] += abs(lead[c])
        for c in range(true.shape[2]):
            power = 1 / true_share[c] if true_share[c] > 0 else 0.0
            total, weight = total + power * distance[c], weight + power
    return total, weight
