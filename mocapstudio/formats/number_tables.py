"""Long tables of numbers in text, with empty cells."""

import math
from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.mistaken import read_table_bytes
from mocapstudio.formats.tables import SPACES, cell_number, split_cells
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import MocapError, quoted, warn

MAX_BYTES = 1 << 30
_MISSING = {
    "",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "nan(ind)",
    "-nan(ind)",
    "1.#qnan",
    "-1.#qnan",
    "-1.#ind",
}

Row = tuple[int, list[str]]  # a line's number and its cells


def read_table_lines(path: PathLike, encoding: str | None) -> list[str]:
    content = read_table_bytes(path, MAX_BYTES)
    return text.decode(content, path, encoding).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def separator_of(line: str) -> str:
    """Commas come last, since they may be decimal."""
    return next((mark for mark in "\t;|" if mark in line), "," if "," in line else SPACES)


def rows_of(lines: Sequence[str], first: int, separator: str) -> Iterable[Row]:
    """The lines from index `first` on that are not blank."""
    for number in range(first, len(lines)):
        if (line := lines[number]).strip(' \t,;|"\x1a'):
            yield number + 1, split_cells(line, separator)


def number_in(cell: str) -> float | None:
    """NaN for a cell that is empty or says so, and None for one that is no number."""
    try:
        return float(cell)
    except ValueError:
        return math.nan if cell.strip().lower() in _MISSING else cell_number(cell)


def numbers_of(path: PathLike, rows: Iterable[Row], columns: Sequence[str]) -> tuple[Floats, list[int]]:
    """A table with these columns, and each row's line. Cells that a row lacks are NaN."""
    values, lines, width = array("d"), [], len(columns)
    for line, cells in rows:
        try:
            row = list(map(float, cells[:width]))
        except ValueError:
            found = list(map(number_in, cells[:width]))
            if None in found:
                at = found.index(None)
                cause = f"{quoted(cells[at])} is not a number, for {columns[at]}"
                raise MocapError(located(path, line, cause)) from None
            row = found  # type: ignore[assignment]
        values.extend(row)
        values.extend([math.nan] * (width - len(row)))
        lines.append(line)
    return np.array(values).reshape(-1, width), lines


def rate_of(path: PathLike, times: Floats, lines: Sequence[int]) -> float | None:
    """Frames a second, from a column of seconds that may be rounded. None if it has too few."""
    if len(times) < 2 or not np.abs(times).max() < 1e15 or times[-1] - times[0] < 1e-9:
        return None
    step = (times[-1] - times[0]) / (len(times) - 1)
    strays = np.abs(times - times[0] - step * np.arange(len(times)))
    if strays.max() > 0.75 * step:
        at = int(np.abs(np.diff(times) - step).argmax()) + 1
        warn(located(path, lines[at], "the times are uneven, and the rows are read as evenly spaced"))
    # The roundest rate that the times cannot tell from the measured one.
    slack = max(2 * strays.max(), 1e-6) / (times[-1] - times[0])
    rounded = (round(1 / step), round(1001 / step / 1000) / 1.001)
    return next((rate for rate in rounded if abs(rate * step - 1) <= min(slack, 0.01)), float(1 / step))
