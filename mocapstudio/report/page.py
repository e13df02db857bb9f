"""The report: one HTML file that needs nothing else. These are its template's tables."""

import base64
from collections.abc import Iterable, Mapping, Sequence

from mocapstudio.comparison.findings import Findings, Means
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.comparison.ranking import Standing
from mocapstudio.comparison.significance import LEVEL
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.colours import palette
from mocapstudio.interpolation.labels import relabelled
from mocapstudio.problems import one_of, printable
from mocapstudio.report.columns import Column, differences, group_columns, reference_name, side_by_side
from mocapstudio.report.player import Replays, player
from mocapstudio.report.wording import (
    about_baseline,
    about_intervals,
    column_format,
    sentence,
    written,
    written_interval,
)

_LETTERS_ACROSS = 110


def _of_metric(findings: Findings, name: str, cells: Sequence[str], best: str | None = None) -> Column:
    return Column(METRICS[name].title, cells, unit=METRICS[name].unit_in(findings.unit), best=best)


def _ranking(findings: Findings, standings: Sequence[Standing]) -> list[Column]:
    form, rest = column_format(s.mean for s in standings), standings[1:]
    columns = [
        Column("#", range(1, len(standings) + 1)),
        Column("method", [s.method for s in standings], "text method"),
        _of_metric(findings, findings.metric, [written(s.mean, form) for s in standings]),
    ]
    if standings[0].interval:
        columns.append(
            Column("95% interval", [written_interval(s.interval, form) for s in standings], "faint")
        )
    if rest:
        paired = dict(differences(standings, findings.baseline))
        paired["difference"] = paired["difference"]._replace(unit=f"from {reference_name(findings)}")
        if interval := paired.get("interval"):
            paired["interval"] = interval._replace(kind="faint", unit="of the difference")
        columns += paired.values()
    if rest and standings[0].interval and not findings.baseline:
        steps = ("yes" if s.step_interval and s.step_interval[0] > 0 else "no" for s in rest)
        columns += [
            Column("behind the best?", ["", *("yes" if s.is_behind else "no" for s in rest)], "narrow"),
            Column("behind the one above?", ["", *steps], "narrow"),
        ]
    if rest and findings.clips > 1:
        columns.append(Column("clips won", [f"{s.wins:,}" for s in standings], "narrow"))
    return columns


def _groups(findings: Findings) -> list[list[Column]]:
    methods = Column("method", findings.methods, "text method")
    return [[methods, *run] for run in side_by_side(group_columns(findings), _LETTERS_ACROSS) if run]


def _against_baseline(findings: Findings) -> tuple[str, str]:
    """The labels of the methods that the tests find better, and of those that they find worse."""
    found = [s for s in findings.ranking if s.p_holm is not None and s.p_holm <= LEVEL]
    better = [findings.label(s.method) for s in found if (s.difference or 0) < 0]
    worse = [findings.label(s.method) for s in found if (s.difference or 0) > 0]
    return one_of(better or [""], "and"), one_of(worse or [""], "and")


def _metrics(findings: Findings, means: Means) -> list[Column]:
    def column(metric: str) -> Column:
        values = [means[name][metric] for name in findings.methods]
        form = column_format(values)
        cells = [written(value, form) for value in values]
        if METRICS[metric].of_the_original:
            return _of_metric(findings, metric, [*cells, written(means[ORIGINAL][metric], form)])
        best = written(min((value for value in values if value is not None), default=None), form)
        return _of_metric(findings, metric, [*cells, ""], best)

    return [Column("method", [*findings.methods, ORIGINAL], "text method"), *map(column, METRICS)]


def _cases(findings: Findings) -> list[Column]:
    errors, methods, clips, spacings, joints, frames, commands = zip(*findings.cases, strict=True)
    return [
        Column("method", methods, "text method"),
        _of_metric(findings, "position_max", [written(error, column_format(errors)) for error in errors]),
        *([Column("clip", clips, "text"), Column(findings.spacing, spacings)] if spacings[0] else []),
        Column("joint", joints, "text"),
        Column("frame", frames),
        Column("to see it", commands, "long command"),
    ]


def _causes(findings: Findings) -> list[Column]:
    return [
        Column("method", list(findings.causes), "text method"),
        Column("what makes its worst error", list(map(sentence, findings.causes.values())), "long"),
    ]


def _pairs(pairs: Iterable[tuple[str, str]]) -> list[Column]:
    names, values = zip(*pairs, strict=True)
    return [Column("", names, "text"), Column("", values, "long")]


def report_page(findings: Findings, pictures: Mapping[str, bytes], replays: Replays) -> str:
    """`pictures` are the PNG files of the plots 'ranking', 'joints' and, if there is one, 'spacing'."""
    import jinja2  # only a job that writes a report waits for it

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mocapstudio.report", ""),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,  # macros give Markup
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    best, metric = findings.ranking[0].mean, METRICS[findings.metric]
    colours = palette([ORIGINAL, *findings.methods], on_white=True)

    def colour(method: str) -> str:
        return bytes(round(255 * part) for part in colours[method]).hex()

    view = player(findings, replays, colour)
    return templates.get_template("page.html.jinja").render(
        findings=findings,
        metric=metric,
        amount=f"{written(best, column_format([best]))} {metric.unit_in(findings.unit)}".strip().replace(
            " °", "°"
        ),
        cases=[*([Column("", view["numbers"], "replay")] if view else []), *_cases(findings)],
        metrics={spacing: _metrics(findings, means) for spacing, means in findings.means.items()},
        pictures={name: base64.b64encode(png).decode() for name, png in pictures.items()},
        colour=colour,
        player=view,
        ranking=_ranking,
        groups=_groups(findings),
        against_baseline=_against_baseline(findings),
        notes=f"{about_intervals(findings)} {about_baseline(findings)}".strip(),
        causes=_causes(findings),
        pairs=_pairs,
        left_out=[(relabelled(name, findings.labels), why) for name, why in findings.left_out],
        sentence=sentence,
    )
