"""What `evaluate` gives: its findings as JSON, as rows, and as tables for the console."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.ranking import Standing
from mocapstudio.problems import printable
from mocapstudio.report.columns import (
    Column,
    differences,
    group_columns,
    lowest_marked,
    reference_name,
    side_by_side,
    spacing_columns,
)
from mocapstudio.report.wording import about_baseline, about_intervals
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table

_STANDING = ("mean", "interval", "behind", "behind_interval", "wins")
_AGAINST_BASELINE = ("difference", "difference_interval", "p_value", "p_holm")
_LETTERS_ACROSS, _BESIDE_NAMES = 100, 76


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """What `evaluate` gives. Its table has a row for each method, the best first."""

    _findings: Findings

    def to_dict(self) -> dict[str, Any]:
        found = self._findings
        groups = {n: {"clips": g.clips, "methods": self._methods(g.ranking)} for n, g in found.groups.items()}
        return {
            "clips": found.clips,
            "metric": found.metric,
            "unit": found.unit,
            "methods": self._methods(found.ranking),
            "baseline": found.baseline,
            "bootstrap": found.bootstrap,
            "groups": groups or None,
            "left_out": dict(found.left_out),
            "cautions": found.cautions,
            "cleaning": found.cleaning,
        }

    def _methods(self, standings: Iterable[Standing]) -> dict[str, Row]:
        found = self._findings
        names = _STANDING + _AGAINST_BASELINE * bool(found.baseline)
        return {
            s.method: ({"label": found.label(s.method)} if found.labels else {})
            | {name: list(v) if isinstance(v := getattr(s, name), tuple) else v for name in names}
            for s in standings
        }

    def __iter__(self) -> Iterator[Row]:
        found = self._findings
        for method, standing in self._methods(found.ranking).items():
            means = {
                f"{found.spacing}_{found.shown(spacing)}": s.mean
                for spacing, standings in found.by_spacing.items()
                for s in standings
                if s.method == method
            }
            yield {"method": method, **means, **standing}

    def _shown(self) -> Iterator["str | Table"]:
        found = self._findings
        parting = "\n" if found.baseline else " "  # to leave room for its columns
        columns = [
            each._replace(heading=f"{found.spacing}{parting}{each.heading}")
            for each in spacing_columns(found)
        ]
        columns.append(lowest_marked("mean", [standing.mean for standing in found.ranking]))
        if found.ranking[1:] and (found.baseline or found.has_intervals):
            paired = {k: v for k, v in differences(found.ranking, found.baseline).items() if k != "percent"}
            heading = f"difference from\n{printable(reference_name(found))}"
            columns += (paired | {"difference": paired["difference"]._replace(heading=heading)}).values()
        yield f"{found.title}: {found.heading}"
        yield f"cleaned first: {found.cleaning['summary']}\n" if found.cleaning else ""
        yield self._table(columns, first_in_bold=True)
        if found.groups:
            yield "\nin each group of n clips"
            for run in side_by_side(group_columns(found), _BESIDE_NAMES):
                yield from ("", self._table([c._replace(heading=f"{c.heading}\n{c.unit}") for c in run]))
        if found.off_keys:
            yield "\n* does not pass through every key"
        if found.baseline or found.groups:
            notes = printable(f"{about_intervals(found)} {about_baseline(found)}".strip())
            yield from ["", *textwrap.wrap(notes, _LETTERS_ACROSS)] if notes else ()

    def _table(self, columns: Sequence[Column], first_in_bold: bool = False) -> "Table":
        found = self._findings
        table = table_of("#", "method", *(column.heading for column in columns), text=[1])
        for row, method in enumerate(found.methods):
            name = printable(found.label(method)) + "*" * (method in found.off_keys)
            style = "bold" if first_in_bold and not row else None
            table.add_row(str(row + 1), name, *(str(column.cells[row]) for column in columns), style=style)
        return table
