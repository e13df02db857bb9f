"""Finding the tightest tolerance that gives no more than a number of keys."""

import math
from collections.abc import Callable
from typing import TypeVar

from mocapstudio.problems import Tick, within

Result = TypeVar("Result")

_MOST_TRIES = 14
_NEAR_ENOUGH = 0.99  # of the count
_USUAL_SLOPE = 0.55  # keys go as the tolerance to the minus this


def tightest_within(
    count: int,
    attempt: Callable[[float, Tick], tuple[int, Result]],
    guess: float,
    limits: tuple[float, float],
    tick: Tick,
) -> tuple[int, Result]:
    """The keys and result of the tightest tolerance found to meet `count`, or else of the loosest."""
    low, high = map(math.log, limits)
    over: tuple[float, int] | None = None  # the loosest log-tolerance with too many keys, and how many
    under: tuple[float, int, Result] | None = None
    at, tries = math.log(guess), 0
    while True:
        keys, result = attempt(math.exp(at), within(tick, 1 - 0.75**tries, 1 - 0.75 ** (tries + 1)))
        tries += 1
        if keys <= count:
            under = at, keys, result
        elif at >= high:
            return keys, result
        else:
            over = at, keys
        if under is not None:
            is_narrow = over is not None and under[0] - over[0] < 0.003
            if under[1] >= _NEAR_ENOUGH * count or under[0] <= low or is_narrow or tries >= _MOST_TRIES:
                return under[1], under[2]
        wanted = max(count, 1) * (1 + _NEAR_ENOUGH) / 2
        if under is None or over is None:
            # Steps grow, since the count may hardly depend on the tolerance.
            step = math.log(max(keys, 1) / wanted) / _USUAL_SLOPE * 1.5 ** (tries - 1)
            at = min(max(at + math.copysign(max(abs(step), 0.01 * 2**tries), keys - count - 0.5), low), high)
        else:
            toward = math.log(over[1] / wanted) / math.log(over[1] / max(under[1], 0.5))
            at = over[0] + min(max(toward, 0.2), 0.8) * (under[0] - over[0])
