"""The ranking as a LaTeX table that needs no package, and uses booktabs' rules if they are there."""

import re
import unicodedata

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.report.wording import column_format, sentence, written, written_interval

_SPECIAL = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*`'"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "°": r"$^\circ$",
    "³": "$^3$",
    "−": "$-$",
    "–": r"\textendash{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_BENCHMARK = ("l2q", "l2p", "npss")


def escaped(text: str) -> str:
    """`text` in ASCII that any engine prints as text. A letter that pdfLaTeX lacks becomes its code point."""

    def letter(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in _SPECIAL or " " <= character <= "~":
            return _SPECIAL.get(character, character)
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
            return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
        return f"(U+{ord(character):04X})"

    return re.sub("-(?=-)", "-{}", "".join(map(letter, unicodedata.normalize("NFC", text))))


def latex_table(findings: Findings) -> str:
    """The ranked metric at each spacing and over all; for transitions, also the benchmark's three."""
    tables = [_ranking(findings)] + ([_benchmark(findings)] if findings.spacing == "gap" else [])
    return "% Written by mocapstudio.\n" + "\n".join(tables)


def _best_in_bold(values: list[float | None], form: str) -> list[str]:
    best = written(min((value for value in values if value is not None), default=None), form)
    cells = (written(value, form) for value in values)
    return [rf"\textbf{{{escaped(cell)}}}" if cell == best else escaped(cell) for cell in cells]


def _names(findings: Findings) -> list[str]:
    return [escaped(name) + (r"$^*$" if name in findings.off_keys else "") for name in findings.methods]


def _ranking(findings: Findings) -> str:
    ranking, columns = findings.ranking, [_names(findings)]
    for standings in findings.by_spacing.values():
        means: dict[str, float | None] = {standing.method: standing.mean for standing in standings}
        columns.append(
            _best_in_bold([means[name] for name in findings.methods], column_format(means.values()))
        )
    form = column_format(standing.mean for standing in ranking)
    columns.append(_best_in_bold([standing.mean for standing in ranking], form))
    headings = ["Method", *map(str, findings.by_spacing), "Mean"]
    caption = f"{sentence(findings.heading)} {sentence(findings.title)} {findings.summary}"
    if findings.clips > 1:
        fine = column_format((standing.mean for standing in ranking), 4)
        columns.append([escaped(written_interval(standing.interval, form)) for standing in ranking])
        columns.append([escaped(written_interval(standing.behind_interval, fine)) for standing in ranking])
        headings += [r"95\% CI", r"Less the best, 95\% CI"]
        caption += " Intervals are from a bootstrap over clips, paired for the differences."
    groups = rf" & \multicolumn{{{len(findings.by_spacing)}}}{{c}}{{{findings.spacing_title.capitalize()}}}"
    return _table(findings, caption, "ranking", groups, headings, columns)


def _benchmark(findings: Findings) -> str:
    columns, gaps = [_names(findings)], list(findings.by_spacing)
    for metric in _BENCHMARK:
        for gap in gaps:
            values = [findings.means[gap][name][metric] for name in findings.methods]
            columns.append(_best_in_bold(values, ".4f" if metric == "npss" else ".2f"))
    groups = "".join(rf" & \multicolumn{{{len(gaps)}}}{{c}}{{{METRICS[m].title}}}" for m in _BENCHMARK)
    caption = f"L2Q, L2P and NPSS by the frames in the gap. {findings.summary}"
    headings = ["Method", *[str(gap) for _ in _BENCHMARK for gap in gaps]]
    return _table(findings, caption, "transitions", groups, headings, columns)


def _table(
    findings: Findings, caption: str, label: str, groups: str, headings: list[str], columns: list[list[str]]
) -> str:
    caption = escaped(" ".join([caption, *map(sentence, findings.cautions)]))
    if findings.off_keys:
        caption += r" $^*$Does not pass through every key."
    lines = [
        r"\begin{table*}",
        *(rf"  \providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")),
        r"  \centering\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{6pt}",
        rf"  \caption{{{caption}}}",
        rf"  \label{{tab:{label}}}",
        rf"  \begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}",
        r"    \toprule",
        rf"   {groups} \\",
        rf"    {' & '.join(headings)} \\",
        r"    \midrule",
        *(rf"    {' & '.join(row)} \\" for row in zip(*columns, strict=True)),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
