"""The zero-lag Butterworth filter of biomechanics, along the first axis. NaN is a gap, and stays one."""

import contextlib
import math
from collections.abc import Iterator
from numbers import Real
from typing import Literal

import numpy as np

from mocapstudio.maths.arrays import Floats, runs_of
from mocapstudio.problems import UsageError, quoted

Cutoff = float | Literal["auto"]  # Hz

_PADDING = 9  # samples that SciPy reflects at each end, for a filter of this order
_LOWEST = 1e-5  # of the rate: below it the filter's coefficients lose their precision
_NOISE_BAND = 0.3, 0.8  # of half the rate: where a residual is taken to hold noise alone
_CUTOFFS_TRIED = 80
_BLOCK = 2048  # samples to a spectrum, so that the time is linear in the length


def parse_cutoff(given: str | float) -> Cutoff:
    """From 6, '6', '6Hz' or 'auto'."""
    hertz = float(given) if isinstance(given, Real) and not isinstance(given, bool) else math.nan
    if isinstance(given, str):
        if (text := given.strip().lower()) == "auto":
            return "auto"
        with contextlib.suppress(ValueError):
            hertz = float(text.removesuffix("hz"))
    if not 0 < hertz < math.inf:
        raise UsageError(
            f"--filter takes a cutoff above zero in Hz, such as 6, or auto, not {quoted(str(given))}"
        )
    return hertz


def check_cutoff(cutoff: float, rate: float) -> None:
    if cutoff >= rate / 2 * (1 - 1e-9):
        raise UsageError(
            f"a cutoff of {cutoff:g} Hz is too high: at {rate:.6g} frames a second, "
            f"--filter must be below half that rate, {rate / 2:.6g} Hz"
        )
    if not cutoff >= _LOWEST * rate:
        raise UsageError(f"a cutoff of {cutoff:g} Hz is too low for {rate:.6g} frames a second")


def low_pass(values: Floats, cutoff: float, rate: float) -> Floats:
    """Second order, forward and back: SciPy's `sosfiltfilt`, on each run between gaps by itself."""
    from scipy.signal import butter, sosfiltfilt

    check_cutoff(cutoff, rate)
    sections = butter(2, cutoff, fs=rate, output="sos")
    table = _as_table(values).copy()
    for run, columns in _runs(table):
        seen = table[run, columns]
        if len(seen) > _PADDING:
            table[run, columns] = sosfiltfilt(sections, seen, axis=0)
        elif len(seen) > 2:  # too short for the filter to settle, so it must not see the slope
            line = np.linspace(seen[0], seen[-1], len(seen))
            table[run, columns] = line + sosfiltfilt(sections, seen - line, axis=0, padlen=len(seen) - 1)
    return table.reshape(values.shape)


def choose_cutoff(values: Floats, rate: float) -> float:
    """One cutoff for all columns, to two figures, by Winter's residual analysis.

    The residual is the RMS of what the filter removes. At high cutoffs it is noise, and falls along a line.
    That line's value at 0 Hz is the whole noise, and the cutoff is the one that removes just as much.
    """
    cutoffs = np.linspace(0, rate / 2, _CUTOFFS_TRIED + 1)[1:-1]
    is_noise = (cutoffs >= _NOISE_BAND[0] * rate / 2) & (cutoffs <= _NOISE_BAND[1] * rate / 2)
    residuals = _residuals(_as_table(values), cutoffs / rate)
    if not residuals.any():  # too short or too even to tell, so remove little
        return float(f"{cutoffs[is_noise][-1]:.2g}")
    noise = np.polyfit(cutoffs[is_noise], residuals[is_noise], 1)[1]
    return float(f"{np.interp(-noise, -residuals, cutoffs):.2g}")


def _residuals(table: Floats, cutoffs: Floats) -> Floats:
    """Up to a shared factor, for cutoffs in cycles a sample. One spectrum stands in for all the filtering."""
    from scipy.fft import dst

    squares = np.zeros(len(cutoffs))
    blocks = (
        table[start : min(start + _BLOCK + 1, run.stop), columns]
        for run, columns in _runs(table)
        for start in range(run.start, run.stop, _BLOCK)
    )
    for seen in blocks:
        if (count := len(seen)) > 2:
            # A sine series continues the run as the filter's padding does, and a line passes unchanged.
            bends = (seen - np.linspace(seen[0], seen[-1], count))[1:-1]
            power = np.square(dst(bends, type=1, axis=0, norm="ortho")).sum(axis=1)
            warped = np.tan(np.pi * np.arange(1, count - 1) / (2 * (count - 1))) ** 4
            squares += [power @ (warped / (warped + math.tan(math.pi * each) ** 4)) ** 2 for each in cutoffs]
    return np.sqrt(squares)


def _as_table(values: Floats) -> Floats:
    return np.asarray(values, np.float64).reshape(len(values), math.prod(values.shape[1:]))


def _runs(table: Floats) -> Iterator[tuple[slice, list[int]]]:
    """Each run of rows without a gap, and the columns that have just that run."""
    is_seen = np.isfinite(table)
    is_whole = is_seen.all(axis=0)
    shared = {(0, len(table)): np.flatnonzero(is_whole).tolist()} if is_whole.any() else {}
    for column in np.flatnonzero(~is_whole).tolist():
        for run in runs_of(is_seen[:, column]):
            shared.setdefault((run.start, run.stop), []).append(column)
    return ((slice(*ends), columns) for ends, columns in shared.items())
