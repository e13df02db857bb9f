"""Finding the header and the rows of a long table, as programs and spreadsheets save it."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.number_tables import (
    Row,
    number_in,
    numbers_of,
    read_table_lines,
    rows_of,
    separator_of,
)
from mocapstudio.formats.tables import cell_number, split_cells
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import MocapError, counted, notice, quoted, warn

_LONGEST_HEADER = 30  # lines
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but #REF! is a spreadsheet's broken cell
_MOST_UNITS = 4  # different ones in a row under the header
_NOTES_AT_MOST = 3  # words in a title, or columns of text


class Sheet(NamedTuple):
    path: PathLike
    header: list[str] | None
    rows: list[Row]  # each as long as the header
    rate: float | None = None  # if a line above the header states it

    @property
    def width(self) -> int:
        return len(self.header or self.rows[0][1])

    def column_name(self, column: int) -> str:
        return f"column {quoted(self.header[column]) if self.header else column + 1}"

    def only(self, columns: list[int]) -> "Sheet":
        rows = [(line, [cells[column] for column in columns]) for line, cells in self.rows]
        return self._replace(header=self.header and [self.header[column] for column in columns], rows=rows)

    def without_notes(self) -> "Sheet":
        """Less the few columns that hold words and never a number."""

        def is_words(column: int) -> bool:
            values = (number_in(cells[column]) for _, cells in self.rows if cells[column])
            return next(values, 0.0) is None and all(value is None or value != value for value in values)

        notes = [column for column in range(self.width) if is_words(column)] if self.header else []
        if not 0 < len(notes) <= _NOTES_AT_MOST:
            return self
        notice(located(self.path, None, f"{self.column_name(notes[0])} holds no numbers, and is left out"))
        return self.only([column for column in range(self.width) if column not in notes])

    def numbers(self) -> Floats:
        return numbers_of(self.path, self.rows, list(map(self.column_name, range(self.width))))[0]

    def refuse_gaps(self, table: Floats, columns: list[int]) -> None:
        if len(bad := np.argwhere(~np.isfinite(table[:, columns]))):
            cause = f"{self.column_name(columns[bad[0, 1]])} has no number, and only markers can have gaps"
            raise MocapError(located(self.path, self.rows[bad[0, 0]][0], cause))


def read_sheet(path: PathLike, encoding: str | None) -> Sheet:
    """The header is the last line above the numbers, or above a row of units. Titles may come before it."""
    lines = read_table_lines(path, encoding)
    filled = [at for at, line in enumerate(lines) if line.strip(' \t,;|"\x1a')]
    content = [at for at in filled if not _COMMENT.match(lines[at])]
    if (first := next((at for at in content[:_LONGEST_HEADER] if _is_numbers(lines[at])), None)) is None:
        cause = "this is not a table of motion: it has no row of numbers"
        raise MocapError(located(path, None, cause))
    separator = separator_of(lines[first])
    rows = [row for row in rows_of(lines, first, separator) if not _COMMENT.match(lines[row[0] - 1])]
    # NumPy writes its header as a comment.
    above = [at for at in content if at < first] or [at for at in filled if at < first]
    upper = [_trimmed(split_cells(lines[at].lstrip("# "), separator)) for at in above[-_LONGEST_HEADER:]]
    header = _stacked_header(upper) or _header(upper[-2:], rows)
    rate = cell_number(upper[1][0]) if upper[:1] == [["Trajectories"]] and upper[1:] and upper[1] else None
    rows = rows[1:] if header is rows[0][1] else rows
    width = len(header or _trimmed(rows[0][1]))
    if len(rows[-1][1]) < width and rows[1:]:
        warn(located(path, rows.pop()[0], "the last row is cut short and is left out"))
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            cause = f"this row has {counted(len(cells), 'cell')}, and the table has {width} columns"
            raise MocapError(located(path, line, cause))
        del cells[width:]
    return Sheet(path, header, rows, rate if rate and rate > 0 else None)


def _is_numbers(line: str) -> bool:
    cells = split_cells(line, separator_of(line))
    are_numbers = [number_in(cell) is not None for cell in cells if cell]
    is_labelled = len(cells) > 1 and not cells[0] and number_in(cells[1]) is None  # as Motive's row of IDs
    return len(cells) >= 3 and not is_labelled and 2 * sum(are_numbers) >= len(are_numbers) > 0


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]


def _stacked_header(upper: list[list[str]]) -> list[str] | None:
    """Nexus and Motive head the columns X, Y and Z, with each marker's name in a row above."""
    at = next(
        (at for at, cells in enumerate(upper) if at and [c.upper() for c in cells[2:5]] == [*"XYZ"]), None
    )
    if at is None:
        return None
    axes = upper[at]

    def padded(cells: list[str]) -> list[str]:
        return (cells + [""] * len(axes))[: len(axes)]

    names = padded(next((cells for cells in upper[:at] if cells[1:2] == ["Name"]), upper[at - 1]))
    kinds = padded(upper[at - 1] if "Position" in upper[at - 1] else [])
    unit = next((b for a, b in pairwise(upper[0]) if a == "Length Units"), "")
    units, header, name = padded(upper[at + 1] if upper[at + 1 :] else [unit] * len(axes)), axes[:2], ""
    for column in range(2, len(axes)):
        name, unit = names[column] or name, units[column] and f" ({units[column]})"
        header.append(
            ".".join(filter(None, (name, kinds[column], axes[column] or "error"))) + unit * bool(axes[column])
        )
    return header


def _header(above: list[list[str]], rows: list[Row]) -> list[str] | None:
    cells = rows[0][1]
    if not above:  # pandas numbers the columns of an array, and perhaps its rows
        named = cells if cells[0] else cells[1:]
        return cells if rows[1:] and named == list(map(str, range(len(named)))) else None
    header = above[-1]
    if above[1:] and len(set(header)) <= _MOST_UNITS and len(above[0]) >= max(len(header), _MOST_UNITS + 1):
        units = [unit.strip("()[] ") for unit in header] + [""] * len(above[0])
        return [f"{name} ({unit})" if unit else name for name, unit in zip(above[0], units, strict=False)]
    return header if len(header) > min(len(cells) // 2, _NOTES_AT_MOST + 1) else None
