"""Joining the end of a curve to its start, by fitting it to keys that repeat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats

# From times (samples,) to values (samples, tracks, width).
Fitted = Callable[[Floats], Floats]


class Keys(NamedTuple):
    times: Floats  # (keys,)
    values: Floats  # (keys, tracks, width)
    tangents: Floats | None  # (keys, tracks, 2, width)


class Loop(NamedTuple):
    period: float  # in frames, above zero
    turns: bool = False  # whether the values are degrees that join modulo 360


def looped(fit: Callable[[Keys], Fitted], keys: Keys, loop: Loop, reach: int) -> Fitted:
    """The periodic curve. `reach` is how many keys beyond a span's own two have a say in its shape.

    Keys outside the animation play no part. A key one period after the first is that same instant, so it
    only tells how many whole turns an angle makes.
    """
    used = np.flatnonzero((keys.times >= 0) & (keys.times <= loop.period))
    if not len(used):
        used = np.flatnonzero(keys.times <= keys.times[0] + loop.period)
    first, last = used[0], used[-1]
    start = keys.times[first]
    closes = len(used) > 1 and keys.times[last] >= start + loop.period
    used = used[:-1] if closes else used

    # From one lap to the next an angle gains whole turns, and a quaternion may change its sign.
    gain, sign = np.zeros_like(keys.values[0]), np.ones_like(keys.values[0])
    if loop.turns:
        turns = (keys.values[last] - keys.values[first]) / 360
        gain = 360 * np.sign(turns) * np.ceil(np.abs(turns) - 0.5)
    if keys.values.shape[-1] == 4:
        sign[quaternions.dot(keys.values[last], keys.values[first]) < 0] = -1.0

    laps, places = np.divmod(np.arange(-reach, len(used) + reach + 1), len(used))
    repeated, signs = used[places], sign ** laps[:, None, None]
    tangents = None
    if keys.tangents is not None:
        tangents = keys.tangents.copy()
        if closes:
            tangents[first, :, 0] = tangents[last, :, 0] * sign
        tangents = tangents[repeated] * signs[:, :, None]
    values = keys.values[repeated] * signs + gain * laps[:, None, None]
    one_lap = fit(Keys(keys.times[repeated] + laps * loop.period, values, tangents))

    def fitted(at: Floats) -> Floats:
        lap = np.floor((at - start) / loop.period)
        return one_lap(at - lap * loop.period) * sign ** lap[:, None, None] + gain * lap[:, None, None]

    return fitted
