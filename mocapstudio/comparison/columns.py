"""How many digits a column of errors needs, for the tables that people read."""

import math
from collections.abc import Iterable


def length_format(lengths: Iterable[float]) -> str:
    """A format that gives the smallest of `lengths` three significant digits, in any unit."""
    smallest = min((length for length in lengths if length > 1e-9), default=1.0)
    return f".{min(max(2 - math.floor(math.log10(smallest)), 1), 9)}f"
