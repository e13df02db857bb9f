"""Telling a caller how far a reduction has got. An exception from the caller's function cancels the work."""

from collections.abc import Callable

Tick = Callable[[float], None]  # given the part that is done, from 0 to 1


def silent(done: float) -> None:
    pass


def within(tick: Tick, begin: float, end: float) -> Tick:
    """Progress for a step that takes the whole from `begin` to `end`."""
    return lambda done: tick(float(begin + (end - begin) * done))
