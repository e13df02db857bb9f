"""The findings as LaTeX tables that need no package, and use booktabs and graphicx if they are there."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.metrics import METRICS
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
from mocapstudio.report.wording import (
    about_baseline,
    about_intervals,
    column_format,
    sentence,
    written_interval,
)

# Each word is a letter, and then the command that prints it.
_TEXT_COMMANDS = "ßss øo ØO łl ŁL æae ÆAE œoe ŒOE ıi †dag ‡ddag"
_MATH_COMMANDS = "±pm ×times ≤leq ≥geq ≈approx →to ·cdot µmu λlambda ΛLambda ςvarsigma"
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
    "‘": "{`}",
    "’": "{'}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "…": r"\dots{}",
    "°": r"$^\circ$",
    "²": "$^2$",
    "³": "$^3$",
    "−": "$-$",
    "ο": "o",
    **{word[0]: f"\\{word[1:]}{{}}" for word in _TEXT_COMMANDS.split()},
    **{word[0]: f"$\\{word[1:]}$" for word in _MATH_COMMANDS.split()},
    **{a: f"$\\{unicodedata.name(a).split()[-1].lower()}$" for a in "αβγδεζηθικμνξπρστυφχψω"},
    **{a: f"$\\{unicodedata.name(a).split()[-1].title()}$" for a in "ΓΔΘΞΠΣΥΦΨΩ"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_BENCHMARK = ("l2q", "l2p", "npss")
_LETTERS_ACROSS = 62  # beside the methods' names, on a page of one column
_MOST_GROUP_TABLES = 8  # LaTeX stops with an error when too many floats wait for a page
# A document whose pdfLaTeX is set up for such letters can define this itself, as #1.
_UNICODE = r"\providecommand{\unicodeor}[2]{\ifdefined\Umathcode#1\else#2\fi}"
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\makebox[\linewidth]{\usebox0}"
)


def _in_ascii(letter: str) -> str | None:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in _SPECIAL or " " <= letter <= "~":
        return _SPECIAL.get(letter, letter)
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return None


def beyond_pdflatex(text: str) -> bool:
    return not all(map(_in_ascii, unicodedata.normalize("NFC", text)))


def escaped(text: str) -> str:
    """`text` as any engine prints it. Letters that need XeLaTeX or LuaLaTeX are code points in pdfLaTeX."""
    parts = []
    for is_beyond, run in itertools.groupby(unicodedata.normalize("NFC", printable(text)), beyond_pdflatex):
        letters = "".join(run)
        if is_beyond:
            codes = " ".join(f"U+{ord(letter):04X}" for letter in letters)
            parts.append(rf"\unicodeor{{{letters}}}{{({codes})}}")
        else:
            parts += [_in_ascii(letter) or "" for letter in letters]
    return re.sub("-(?=-)|,(?=,)", r"\g<0>{}", "".join(parts))


def latex_table(findings: Findings) -> str:
    """The ranking; and as they apply, the differences from a baseline, the groups, and LaFAN1's metrics."""
    tables = [_ranking(findings)]
    tables += [_baseline(findings)] if findings.baseline else []
    tables += _groups(findings) if findings.groups else []
    tables += [_benchmark(findings)] if findings.spacing == "gap" else []
    return "% Written by mocapstudio.\n" + "\n".join(tables)


def _with_cautions(caption: str, findings: Findings) -> str:
    """LaTeX would print a straight quote before a name as a closing one."""
    return " ".join([caption, *(re.sub(r"(?<!\S)'", "‘", sentence(each)) for each in findings.cautions)])


def _mean(findings: Findings) -> Column:
    return lowest_marked("Mean", [standing.mean for standing in findings.ranking])


def _ranking(findings: Findings) -> str:
    ranking = findings.ranking
    spans = [(findings.spacing_title.capitalize(), spacing_columns(findings)), ("", [_mean(findings)])]
    caption = f"{sentence(findings.heading)} {sentence(findings.title)} {findings.summary}"
    if findings.has_intervals:
        form = column_format(standing.mean for standing in ranking)
        spans.append(("", [Column("95% interval", [written_interval(s.interval, form) for s in ranking])]))
        caption += f" {about_intervals(findings)}"
        if ranking[1:] and not findings.baseline:
            paired = differences(ranking, None)["interval"]
            spans.append(("Difference from", [paired._replace(heading="the best (95%)")]))
    return _table(findings, "ranking", _with_cautions(caption, findings), spans)


def _baseline(findings: Findings) -> str:
    first, *others = differences(findings.ranking, findings.baseline).values()
    title = f"Difference from {reference_name(findings)}"
    spans = [("", [_mean(findings)]), (title, [first._replace(heading="amount"), *others])]
    caption = f"{title} in {findings.heading}. {about_baseline(findings)} {about_intervals(findings)}"
    return _table(findings, "baseline", _with_cautions(caption, findings), spans)


def _groups(findings: Findings) -> Iterator[str]:
    runs = list(side_by_side(group_columns(findings), _LETTERS_ACROSS))[:_MOST_GROUP_TABLES]
    caption = f"{sentence(f'{findings.heading} in each group of n clips')} {findings.summary}"
    if (shown := sum(map(len, runs))) < len(findings.groups):
        caption += f" The first {shown} of {len(findings.groups):,} groups are shown."
    yield _table(findings, "groups", caption, [("", runs[0])])
    for number, run in enumerate(runs[1:], 2):
        continued = sentence(f"{findings.heading} in each group, continued")
        yield _table(findings, f"groups-{number}", continued, [("", run)])


def _benchmark(findings: Findings) -> str:
    def column(metric: str, gap: int) -> Column:
        values = [findings.means[gap][name][metric] for name in findings.methods]
        return lowest_marked(findings.shown(gap), values, ".4f" if metric == "npss" else ".2f")

    spans = [(METRICS[m].title, [column(m, gap) for gap in findings.by_spacing]) for m in _BENCHMARK]
    caption = f"L2Q, L2P and NPSS by the frames in the gap. {findings.summary}"
    return _table(findings, "transitions", _with_cautions(caption, findings), spans)


def _cell(cell: object, column: Column) -> str:
    return rf"\textbf{{{escaped(str(cell))}}}" if cell == column.best else escaped(str(cell))


def _headings(spans: Sequence[tuple[str, list[Column]]]) -> Iterator[str]:
    columns = [column for _, run in spans for column in run]
    if any(column.unit for column in columns):
        yield " & ".join(["", *(escaped(column.heading) for column in columns)]) + r" \\"
    elif any(title for title, _ in spans):
        titles = (rf"\multicolumn{{{len(run)}}}{{{'rc'[len(run) > 1]}}}{{{escaped(t)}}}" for t, run in spans)
        yield " & ".join(["", *titles]) + r" \\"
        ends = itertools.pairwise(itertools.accumulate((len(run) for _, run in spans), initial=1))
        yield "".join(
            rf"\cmidrule(lr){{{a + 1}-{b}}}"
            for (a, b), (t, _) in zip(ends, spans, strict=True)
            if t and b > a + 1
        )
    yield " & ".join(["Method", *(escaped(column.unit or column.heading) for column in columns)]) + r" \\"


def _table(findings: Findings, label: str, caption: str, spans: Sequence[tuple[str, list[Column]]]) -> str:
    """Each of `spans` is a title, and the columns under it."""
    columns = [[_cell(cell, column) for cell in column.cells] for _, run in spans for column in run]
    names = [escaped(findings.label(m)) + "$^*$" * (m in findings.off_keys) for m in findings.methods]
    short, caption = escaped(sentence(findings.heading)), escaped(" ".join(caption.split()))
    caption += " The lowest error is in bold." + r" $^*$Does not pass through every key." * bool(
        findings.off_keys
    )
    body = [
        rf"  \caption[{{{short}}}]{{{caption}}}",
        rf"  \label{{tab:{label}}}",
        rf"  \sbox0{{\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"    \toprule",
        *(f"    {line}" for line in _headings(spans) if line),
        r"    \midrule",
        *(rf"    {' & '.join(row)} \\" for row in zip(names, *columns, strict=True)),
        r"    \bottomrule",
        r"  \end{tabular}}%",
        f"  {_FITTED}",
    ]
    gap = 4 if len(columns) < 10 else 3
    lines = [
        r"\begin{table*}",
        *(rf"  \providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")),
        r"  \ifdefined\cmidrule\else\def\cmidrule(lr){\cline}\def\arraystretch{1.15}\fi",
        *([f"  {_UNICODE}"] if any(r"\unicodeor" in line for line in body) else []),
        r"  \centering\footnotesize\setlength{\belowcaptionskip}{6pt}",
        rf"  \setlength{{\tabcolsep}}{{{gap}pt}}",
        *body,
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
