"""Errors as people read them: how many digits they need, and their unit."""

import math
from collections.abc import Iterable

from mocapstudio.model.units import parse_unit


def length_format(lengths: Iterable[float]) -> str:
    """A format that gives the smallest of `lengths` three significant digits, in any unit."""
    smallest = min((length for length in lengths if length > 1e-9), default=1.0)
    return f".{min(max(2 - math.floor(math.log10(smallest)), 1), 9)}f"


def length_unit(unit: str | None) -> tuple[float, str]:
    """For a file of this `unit`: what its lengths are multiplied by to be shown, and what follows them."""
    return (1.0, " file units") if unit is None else (parse_unit(unit).centimetres, " cm")


def amount(value: float, unit: str) -> str:
    """To three significant digits. Rounding error reads as 0."""
    return f"{float(f'{round(value, 9):.3g}'):,g}{unit}"
