"""The columns that the console, the report's page and LaTeX share, as plain text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.ranking import Standing
from mocapstudio.report.wording import column_format, written, written_interval, written_p

TINY = 1e-9  # a mean that is rounding error, of which a percentage means nothing


class Column(NamedTuple):
    heading: str
    cells: Sequence[object]
    kind: str = ""  # its CSS classes
    unit: str = ""  # the heading's second line
    best: str | None = None  # the cells that equal this are bold


def lowest_marked(heading: str, values: Sequence[float | None], form: str = "", unit: str = "") -> Column:
    form = form or column_format(values)
    best = min((value for value in values if value is not None), default=None)
    cells = [written(value, form) for value in values]
    return Column(heading, cells, unit=unit, best=None if best is None else written(best, form))


def _means(findings: Findings, standings: Iterable[Standing]) -> list[float | None]:
    means = {standing.method: standing.mean for standing in standings}
    return [means[name] for name in findings.methods]


def spacing_columns(findings: Findings) -> list[Column]:
    return [lowest_marked(findings.shown(n), _means(findings, s)) for n, s in findings.by_spacing.items()]


def group_columns(findings: Findings) -> list[Column]:
    """Each group's means, under its name and its number of clips."""
    means = {name: _means(findings, group.ranking) for name, group in findings.groups.items()}
    form = column_format(mean for column in means.values() for mean in column)
    return [lowest_marked(name, means[name], form, f"n = {g.clips:,}") for name, g in findings.groups.items()]


def side_by_side(columns: Iterable[Column], letters: int) -> Iterator[list[Column]]:
    """In runs that are at most so many letters wide."""
    run, used = list[Column](), 0
    for column in columns:
        width = 2 + max(len(str(cell)) for cell in (column.heading, column.unit, *column.cells))
        if run and used + width > letters:
            yield run
            run, used = [], 0
        run.append(column)
        used += width
    yield run


def differences(standings: Sequence[Standing], baseline: str | None) -> Mapping[str, Column]:
    """From the baseline, or else the best: 'difference', 'percent', and if known, 'interval' and 'p'."""
    reference = next(s for s in standings if baseline in (None, s.method))
    fine = column_format((s.mean for s in standings), 4)
    amounts = [s.difference if baseline else None if s is reference else s.behind for s in standings]
    share = 1 / reference.mean if reference.mean > TINY else None
    itself = "baseline" if baseline else ""
    columns = {
        "difference": Column(
            "difference", [itself if a is None else written(a, "+" + fine) for a in amounts]
        ),
        "percent": Column(
            "in %", ["" if a is None else written(share and a * share, "+,.1%") for a in amounts]
        ),
    }
    if reference.interval:
        intervals = (s.difference_interval if baseline else s.behind_interval for s in standings)
        columns["interval"] = Column("95% interval", [written_interval(each, fine) for each in intervals])
        if baseline:
            columns["p"] = Column("p (Holm)", [written_p(s.p_holm) for s in standings])
    return columns


def reference_name(findings: Findings) -> str:
    """What differences are taken from."""
    return findings.label(findings.baseline) if findings.baseline else "the best"
