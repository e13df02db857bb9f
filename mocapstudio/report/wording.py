"""Numbers and notes, as the console and the report's page, table and plots all write them."""

import math
from collections.abc import Iterable

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.ranking import Interval
from mocapstudio.problems import capitalised, counted


def column_format(values: Iterable[float | None], digits: int = 3) -> str:
    """One format for a column, giving its smallest value this many significant digits."""
    smallest = min((abs(value) for value in values if value and abs(value) > 1e-9), default=1.0)
    return f",.{min(max(digits - 1 - math.floor(math.log10(smallest)), 0), 9)}f"


def written(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def written_interval(interval: Interval | None, form: str) -> str:
    return "" if interval is None else f"[{written(interval[0], form)}, {written(interval[1], form)}]"


def written_p(p_value: float | None) -> str:
    """Rounded up, so that it never claims more than was found."""
    if p_value is None:
        return ""
    return "<0.001" if p_value < 0.001 else f"{math.ceil(round(1000 * p_value, 6)) / 1000:.3f}"


def sentence(text: str) -> str:
    return f"{capitalised(text)}."


def about_intervals(findings: Findings) -> str:
    if not findings.has_intervals:
        return ""
    whole = ", each with all its clips" if findings.bootstrap == "groups" else ""
    return (
        f"Intervals are 95% percentile intervals from a bootstrap over the {findings.sample_size:,} "
        f"{findings.bootstrap}{whole}, paired for differences."
    )


def about_baseline(findings: Findings) -> str:
    if not findings.baseline:
        return ""
    name = findings.label(findings.baseline)
    note = f"A difference is a method's mean minus that of {name}, so a negative one is better."
    if findings.has_intervals:
        note += (
            f" Each p-value is from a two-sided sign-flip permutation test over the {findings.bootstrap}, "
            f"with Holm's correction for {counted(len(findings.ranking) - 1, 'comparison')}."
        )
    return note
