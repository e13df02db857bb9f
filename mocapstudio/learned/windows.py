"""The keys around each gap, and the differences of their positions."""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints

SIDE = 4  # keys on each side of a gap, its own among them
THIRDS = np.array([1 / 3, 2 / 3])

# Past the nearest neighbour, keys closer together than this share of the gap are skipped.
_LEAST_STEP = 0.12
_CHANGES = 2 * SIDE - 2
# Central differences of orders 2 to 7, from the changes of speed, with gains that make their sizes alike.
_ORDERS = np.array(
    [
        [0, 0, 1, 1, 0, 0],
        [0, 0, -1, 1, 0, 0],
        [0, 1, -1, -1, 1, 0],
        [0, -1, 3, -3, 1, 0],
        [1, -3, 2, 2, -3, 1],
        [-1, 5, -10, 10, -5, 1],
    ]
) / np.array([[4], [2], [4], [6], [12], [20]])


class Windows(NamedTuple):
    """For each gap, `2 × SIDE` keys in order. Where the keys run out, the last one repeats."""

    keys: Ints  # (gaps, 2 × SIDE)
    times: Floats  # the same shape, in frames

    @property
    def lengths(self) -> Floats:
        return self.times[:, SIDE] - self.times[:, SIDE - 1]

    @property
    def steps(self) -> Floats:
        """The time from each key to the next, as a share of the gap."""
        return np.diff(self.times, axis=1) / self.lengths[:, None]

    def within(self, fractions: Floats) -> Floats:
        """The times `(gaps, fractions)` that lie these parts of the way through each gap."""
        return self.times[:, SIDE - 1, None] + self.lengths[:, None] * fractions


def windows_of(times: Floats, gaps: Ints, first: Ints | int, last: Ints | int) -> Windows:
    """The windows of the gaps that follow the keys `gaps`, which reach no further than `first` and `last`."""
    keys = np.empty((len(gaps), 2 * SIDE), np.int64)
    keys[:, SIDE - 1], keys[:, SIDE] = gaps, gaps + 1
    keys[:, SIDE - 2], keys[:, SIDE + 1] = np.maximum(gaps - 1, first), np.minimum(gaps + 2, last)
    step = _LEAST_STEP * (times[gaps + 1] - times[gaps])
    for slot in range(SIDE + 2, 2 * SIDE):
        keys[:, slot] = np.minimum(times.searchsorted(times[keys[:, slot - 1]] + step), last)
        keys[:, -1 - slot] = np.maximum(times.searchsorted(times[keys[:, -slot]] - step, "right") - 1, first)
    return Windows(keys, times[keys])


def stencils(steps: Floats) -> Floats:
    """Weights `(gaps, 11, keys)` on a window's positions.

    They give the travel in one gap's time before, in and after the gap; the differences of orders 2 to 7; and
    the world-space natural cubic at the gap's thirds.
    """
    count, is_there = len(steps), steps > 0
    rates = np.divide(1, steps, out=np.zeros_like(steps), where=is_there)
    speeds = rates[:, :, None] * np.diff(np.eye(2 * SIDE), axis=0)
    spans, is_inner = (steps[:, :-1] + steps[:, 1:]) / 2, is_there[:, :-1] & is_there[:, 1:]
    changes = np.diff(speeds, axis=1) * is_inner[:, :, None]
    # Divided by the whole span, as an acceleration is, the noise of close keys would drown the rest.
    differences = _ORDERS @ (changes / np.sqrt(np.where(is_inner, spans, 1))[:, :, None])

    system, inner = np.zeros((count, _CHANGES, _CHANGES)), np.arange(_CHANGES)
    system[:, inner, inner] = np.where(is_inner, 4 * spans, 1)
    coupling = steps[:, 1:-1] * (is_inner[:, :-1] & is_inner[:, 1:])
    system[:, inner[1:], inner[:-1]] = system[:, inner[:-1], inner[1:]] = coupling
    curvatures = np.linalg.solve(system, changes)[:, SIDE - 2 : SIDE]
    blend = np.stack([1 - THIRDS, THIRDS], axis=1)
    cubic = blend @ np.eye(2 * SIDE)[SIDE - 1 : SIDE + 1] + (blend**3 - blend) @ curvatures
    return np.concatenate([speeds[:, SIDE - 2 : SIDE + 1], differences, cubic], axis=1)
