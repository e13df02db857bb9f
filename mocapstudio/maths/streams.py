"""Work along a series that arrives in runs of rows, so that it is never held whole."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mocapstudio.maths.arrays import Floats, in_chunks
from mocapstudio.maths.filtering import low_pass

_FORGOTTEN = 1e-15  # of a disturbance
_VALUES_AT_ONCE = 200_000


def overlapped(runs: Iterable[Floats], reach: int, work: Callable[[Floats], Floats]) -> Iterator[Floats]:
    """What `work` would give for the whole series, if no row of that depends on any beyond `reach`."""
    held: list[Floats] = []
    count = done = 0
    for run in runs:
        held.append(run)
        count += len(run)
        if count > 10 * reach:
            window = np.concatenate(held)
            yield work(window)[done:-reach]
            held, count, done = [window[-2 * reach :]], 2 * reach, reach
    if count:
        yield work(np.concatenate(held))[done:]


def low_passed(runs: Iterable[Floats], cutoff: float, rate: float) -> Iterator[Floats]:
    """`low_pass` of the whole series, to the last digits."""
    warped = math.tan(math.pi * cutoff / rate)
    damping = math.sqrt(2) * warped / (1 + warped**2)
    decay = -math.atanh(damping)  # the logarithm of the poles' radius
    reach = math.ceil(math.log(_FORGOTTEN) / decay)
    return overlapped(runs, reach, lambda window: low_pass(window, cutoff, rate))


def sampled(runs: Iterable[Floats], places: Floats) -> Iterator[Floats]:
    """The series at rising row numbers, on straight lines between rows. A whole number is its row exactly."""
    first, taken, window = 0, 0, None
    for run in runs:
        window = run if window is None else np.concatenate([window[-1:], run])
        stop = int(places.searchsorted(first + len(window) - 1, "right"))
        for part in in_chunks(np.arange(taken, stop), window[0].size, _VALUES_AT_ONCE):
            here = places[part] - first
            before, after = window[np.floor(here).astype(int)], window[np.ceil(here).astype(int)]
            yield before + (after - before) * (here % 1).reshape(-1, *[1] * (window.ndim - 1))
        first, taken = first + len(window) - 1, stop
        if taken == len(places):
            return


def regrouped(runs: Iterable[Floats], size: int) -> Iterator[Floats]:
    """The same rows, `size` at a time."""
    left = None
    for run in runs:
        left = run if left is None else np.concatenate([left, run])
        while len(left) >= size:
            yield left[:size]
            left = left[size:]
