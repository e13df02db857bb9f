"""The report: one HTML file that needs nothing else, and has no script."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from mocapstudio.comparison.findings import Findings, Means
from mocapstudio.comparison.metrics import METRICS, OF_THE_ORIGINAL
from mocapstudio.comparison.ranking import Standing
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.colours import colour_on_white
from mocapstudio.problems import printable
from mocapstudio.report.wording import column_format, sentence, written, written_interval

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

# A heading, a class and the cells, all as HTML.
Column = tuple[str, str, Iterable[str]]


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _table(*columns: Column) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        classes = (f' class="{kind}"' if kind else "" for _, kind, _ in columns)
        marked = (f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(classes, cells, strict=True))
        return f"<tr>{''.join(marked)}</tr>\n"

    head = row("th", (column[0] for column in columns)) if any(column[0] for column in columns) else ""
    body = "".join(row("td", cells) for cells in zip(*(column[2] for column in columns), strict=True))
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>'


def _methods(findings: Findings, names: Iterable[str]) -> Column:
    def cell(name: str) -> str:
        colour = bytes(round(255 * part) for part in colour_on_white(name)).hex()
        mark = "*" if name in findings.off_keys else ""
        return f'<span class="dot" style="background:#{colour}"></span>{_text(name)}{mark}'

    return "method", "text", map(cell, names)


def _heading(findings: Findings, metric: str) -> str:
    return f"{METRICS[metric].title}<small>{METRICS[metric].unit_in(findings.unit)}</small>"


def _image(png: bytes, name: str, description: str) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img class="{name}" alt="{description}" src="{source}">'


def _verdict(findings: Findings) -> str:
    best, *rest = findings.ranking
    form, metric = column_format([best.mean]), METRICS[findings.metric]
    amount = f"{written(best.mean, form)} {metric.unit_in(findings.unit)}".strip().replace(" °", "°")
    if not rest:
        return f"<b>{_text(best.method)}</b> has a {metric.title} of {amount}."
    verdict = f"<b>{_text(best.method)}</b> has the lowest {metric.title}, {amount}."
    if findings.clips > 1:
        level = ", ".join(_text(standing.method) for standing in rest if not standing.is_behind)
        verdict += (
            f" These clips cannot tell it from {level}."
            if level
            else " Its lead over every other method is more than noise."
        )
    return verdict


def _ranking(findings: Findings, standings: Sequence[Standing]) -> str:
    form, fine = (column_format((s.mean for s in standings), digits) for digits in (3, 4))
    best, rest = standings[0].mean, standings[1:]
    columns: list[Column] = [
        ("#", "", map(str, range(1, len(standings) + 1))),
        _methods(findings, (s.method for s in standings)),
        (_heading(findings, findings.metric), "", (written(s.mean, form) for s in standings)),
        ("less the best", "", ["", *(written(s.behind, "+" + fine) for s in rest)]),
        ("in %", "", ["", *(written(s.behind / best if best > 1e-9 else None, "+,.1%") for s in rest)]),
    ]
    if findings.clips > 1:
        steps = ("yes" if s.step_interval and s.step_interval[0] > 0 else "no" for s in rest)
        columns.insert(3, ("95% interval", "faint", (written_interval(s.interval, form) for s in standings)))
        columns += [
            ("paired 95% interval", "faint", (written_interval(s.behind_interval, fine) for s in standings)),
            ("behind<br>the best?", "", ["", *("yes" if s.is_behind else "no" for s in rest)]),
            ("behind the<br>one above?", "", ["", *steps]),
            ("clips<br>won", "", (f"{s.wins:,}" for s in standings)),
        ]
    return _table(*columns)


def _metrics(findings: Findings, means: Means) -> str:
    def column(metric: str) -> Column:
        values = [means[name][metric] for name in findings.methods]
        form, is_error = column_format(values), metric not in OF_THE_ORIGINAL
        best = written(min((v for v in values if v is not None), default=None), form) if is_error else ""
        cells = [f"<b>{cell}</b>" if cell == best else cell for cell in (written(v, form) for v in values)]
        return (
            _heading(findings, metric),
            "",
            [*cells, "" if is_error else written(means[ORIGINAL][metric], form)],
        )

    return _table(_methods(findings, [*findings.methods, ORIGINAL]), *map(column, METRICS))


def _cases(findings: Findings) -> str:
    cases = findings.cases
    form = column_format(case.error for case in cases)
    places = [
        ("clip", "text", (_text(case.clip) for case in cases)),
        (findings.spacing, "", (str(case.spacing) for case in cases)),
    ]
    return _table(
        _methods(findings, (case.method for case in cases)),
        (_heading(findings, "position_max"), "", (written(case.error, form) for case in cases)),
        *(places if cases[0].spacing else []),
        ("joint", "text", (_text(case.joint) for case in cases)),
        ("frame", "", (str(case.frame) for case in cases)),
        ("to see it", "long", (f"<code>{_text(case.command)}</code>" for case in cases)),
    )


def _pairs(pairs: Iterable[tuple[str, str]]) -> str:
    names, values = zip(*pairs, strict=True)
    return _table(("", "text", map(_text, names)), ("", "long", map(_text, values)))


def _spacing_name(findings: Findings, spacing: int) -> str:
    return f"Keys every {spacing} frames" if findings.spacing == "every" else f"Gaps of {spacing} frames"


def report_page(findings: Findings, pictures: Mapping[str, bytes]) -> str:
    """`pictures` are the PNG files of the plots 'ranking', 'joints' and, if there is one, 'spacing'."""
    parts = [f"<h1>{_text(findings.title)}</h1>", f'<p class="faint">{_text(findings.summary)}</p>']
    parts.append(f'<p class="verdict">{_verdict(findings)}</p>')
    cautions = [_text(sentence(caution)) for caution in findings.cautions]
    if findings.left_out:
        cautions.append(
            f'Some clips or methods are <a href="#left-out">left out</a> ({len(findings.left_out):,}).'
        )
    if cautions:
        parts.append(f'<ul class="cautions">{"".join(f"<li>{caution}</li>" for caution in cautions)}</ul>')

    parts += ["<h2>Ranking</h2>", _ranking(findings, findings.ranking)]
    notes = ["* does not pass through every key."] if findings.off_keys else []
    if findings.clips > 1:
        notes.append(
            "Figures are means over the spacings. Intervals come from resampling clips, with every method "
            "given the same draw. A method is behind another if the interval of their difference lies above "
            "zero. No allowance is made for the number of comparisons."
        )
    parts += [
        f'<p class="faint">{" ".join(notes)}</p>',
        _image(pictures["ranking"], "ranking", "The ranking"),
    ]
    if "spacing" in pictures:
        parts += [
            "<h2>Error against spacing</h2>",
            _image(pictures["spacing"], "spacing", "Error by spacing"),
        ]
        for spacing, standings in findings.by_spacing.items():
            summary = f"{_spacing_name(findings, spacing)}: {_text(standings[0].method)} leads"
            parts.append(f"<details><summary>{summary}</summary>{_ranking(findings, standings)}</details>")
    parts += [
        "<h2>Error by joint</h2>",
        _image(pictures["joints"], "joints", "A heat map of joints by methods"),
    ]
    parts += ["<h2>Worst cases</h2>", '<p class="faint">Click a command to select it.</p>', _cases(findings)]
    parts.append("<h2>Every metric</h2>")
    for number, means in findings.means.items():
        parts += [f"<h3>{_spacing_name(findings, number)}</h3>" if number else "", _metrics(findings, means)]
    parts.append(
        '<p class="faint">The lowest error is in bold. Jerk and foot skate are best when near the original’s.'
        f"{' A worst error here is the mean of each clip’s worst.' if findings.clips > 1 else ''}</p>"
    )
    if findings.left_out:
        parts += ['<h2 id="left-out">Left out</h2>', _pairs(findings.left_out)]
    parts += ["<h2>Settings</h2>", _pairs(findings.settings.items())]
    style, body = Path(__file__).with_suffix(".css").read_text(encoding="utf-8"), "\n".join(parts)
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{_text(findings.title)}</title>\n<style>\n{style}</style>\n</head>\n<body>\n{body}\n</body>\n</html>\n"
    )
