"""Numbers as the report's page, table and plots all write them."""

import math
from collections.abc import Iterable

from mocapstudio.comparison.ranking import Interval


def column_format(values: Iterable[float | None], digits: int = 3) -> str:
    """One format for a column, giving its smallest value this many significant digits."""
    smallest = min((abs(value) for value in values if value and abs(value) > 1e-9), default=1.0)
    return f",.{min(max(digits - 1 - math.floor(math.log10(smallest)), 0), 9)}f"


def written(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def written_interval(interval: Interval | None, form: str) -> str:
    return "" if interval is None else f"[{written(interval[0], form)}, {written(interval[1], form)}]"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
