"""A table of clips and their groups, as spreadsheets and scripts save one."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mocapstudio.formats.files import located
from mocapstudio.formats.names import from_text
from mocapstudio.formats.tables import csv_rows, is_error, read_text
from mocapstudio.problems import MocapError, near_match, one_of, quoted

_LIMIT = 64 << 20
_SEPARATORS = ",;\t|"
_CLIP_HEADING = re.compile(r"(?i)(clip|file|take|trial|motion|sequence|name|path|id)s?[ _-]?(name|path|id)?")
_GROUP_HEADINGS = ("group", "label")
_ASIDE = re.compile(r"(note|remark|comment|description)s?")

Rows = dict[int, list[str]]  # by line


class Label(NamedTuple):
    clip: str
    group: str
    line: int | None


def read_group_table(path: Path, column: str | None, is_clip: Callable[[str], bool]) -> list[Label]:
    """The clips are the column that names most of them. Their groups are in `column`, or in the other one."""
    text = read_text(path, _LIMIT)

    def clips_by_column(rows: Rows) -> Counter[int]:
        named = {(at, cell) for row in rows.values() for at, cell in enumerate(row) if cell and is_clip(cell)}
        return Counter(sorted(at for at, _ in named))

    tables = [(rows, clips_by_column(rows)) for rows in (_rows(text, mark, path) for mark in _SEPARATORS)]
    rows, counts = max(tables, key=lambda table: max(table[1].values(), default=0))
    if not counts:
        raise MocapError(
            located(path, None, "no cell names one of the clips; each row is a clip and its group")
        )
    for row in rows.values() if text.count('"') % 2 else ():
        if "\n" in "".join(row):
            raise MocapError(located(path, None, f"a quote in {quoted(' '.join(row), 30)} is never closed"))
    clips = counts.most_common(1)[0][0]
    header, rows = _header_and_body(rows, clips, is_clip)
    # A spreadsheet turns the name 007 into 7, which a column of row numbers can outdo.
    clips = next(
        (at for at, name in enumerate(header) if counts[at] and _CLIP_HEADING.fullmatch(name)), clips
    )
    groups = _group_column(path, column, header, rows, clips)
    for line, row in rows.items():
        if cell := next(filter(is_error, (row[clips], row[groups])), None):
            cause = f"the cell {quoted(cell)} is a spreadsheet's error, not a name"
            raise MocapError(located(path, line, cause))
        if header and any(row[max(at for at, name in enumerate(header) if name) + 1 :]):
            cause = (
                "this row has more cells than the headings; put quotes round a name that holds the separator"
            )
            raise MocapError(located(path, line, cause))
    return [
        Label(row[clips], row[groups], line) for line, row in rows.items() if row[clips] and row != header
    ]


def _rows(text: str, separator: str, path: Path) -> Rows:
    rows = list(csv_rows(text, path, delimiter=separator, skipinitialspace=True))
    width = max((len(row) for _, row in rows), default=0)
    return {line: [from_text(cell.strip()) for cell in row] + [""] * (width - len(row)) for line, row in rows}


def _header_and_body(rows: Rows, clips: int, is_clip: Callable[[str], bool]) -> tuple[list[str], Rows]:
    """Above the first clip there may be a title, then headings, and then clips that are not in this run."""
    above = list(itertools.takewhile(lambda line: not is_clip(rows[line][clips]), rows))
    wide = [line for line in above if rows[line][clips] and sum(map(bool, rows[line])) > 1]
    known = [line for line in wide if any(map(_CLIP_HEADING.fullmatch, rows[line]))]
    unlike_clips = [line for line in wide if not re.search(r"\d|\.\w", rows[line][clips])]
    if headings := known or unlike_clips:
        return rows[headings[0]], {line: row for line, row in rows.items() if line > headings[0]}
    return [], {line: row for line, row in rows.items() if line in wide or line not in above}


def _group_column(path: Path, wanted: str | None, header: list[str], rows: Rows, clips: int) -> int:
    others = sorted({at for row in rows.values() for at, cell in enumerate(row) if cell and at != clips})
    if not others:
        raise MocapError(located(path, None, "there is no column of groups beside the clips"))
    headed = {header[at].casefold(): at for at in reversed(others) if header and header[at]}
    names = [header[at] for at in sorted(headed.values())]
    if wanted:
        if (found := headed.get(wanted.strip().casefold())) is None:
            known = f" (it has {one_of(map(quoted, names), 'and')})" if names else " (it has no headings)"
            cause = f"there is no column {quoted(wanted)}{near_match(wanted, names) or known}"
            raise MocapError(located(path, None, cause))
        return found
    called_groups = [headed[name] for name in _GROUP_HEADINGS if name in headed]
    fitting = called_groups[:1] or [at for name, at in headed.items() if not _ASIDE.fullmatch(name)] or others
    if fitting[1:]:
        cause = "several columns could hold the groups; put the heading 'group' above one"
        if names:
            cause = (
                f"the groups could be {one_of(map(quoted, names))}; name one, as in {path.name}:{names[0]}"
            )
        raise MocapError(located(path, None, cause))
    return fitting[0]
