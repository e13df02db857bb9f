"""Reading the markers of a TRC file."""

import re
from itertools import pairwise

import numpy as np

from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.marker_data import read_as_markers
from mocapstudio.formats.number_tables import numbers_of, rate_of, read_table_lines, rows_of, separator_of
from mocapstudio.formats.tables import SPACES, cell_number, split_cells
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError, counted, notice, quoted, warn

_LONGEST_HEADER = 50  # lines
_MOST_SKIPPED = 100  # frames without a row, for each that has one


def read_trc(path: PathLike, *, fps: float | None = None, encoding: str | None = None) -> Clip:
    lines = read_table_lines(path, encoding)
    head = lines[:_LONGEST_HEADER]
    top = next((at for at, line in enumerate(head) if re.match(r"\W*frame\s*#?\W+time\b", line, re.I)), None)
    if top is None:
        cause = "this is not a TRC file: no line starts with Frame# and Time"
        raise MocapError(located(path, None, cause))
    separator = separator_of(lines[top][:16])
    facts = _facts(head[:top], separator)
    first = top + 1
    while first < len(lines) and not re.match(r'[\s"]*[+-]?\d', lines[first]):
        if re.search(r"\d[.,]\d", lines[first].replace(separator, " ")):
            break
        first += 1
    axes = len(re.findall(r"X\d+", "".join(lines[top + 1 : first]), re.I))
    cells, declared = split_cells(lines[top], separator)[2:], cell_number(facts.get("nummarkers", ""))
    names = _names(path, top + 1, cells, declared, axes)
    columns = ["the frame", "the time", *(f"marker {quoted(name)}" for name in names for _ in "xyz")]
    check_size(path, len(lines) - first, len(names))
    ends_in_a_row = len(lines) > first + 1 and lines[-1].strip("\x1a\t ")
    if ends_in_a_row and _is_cut(
        split_cells(lines[-2], separator), split_cells(lines[-1], separator), len(columns)
    ):
        warn(located(path, len(lines), "the last row is cut short and is left out"))
        lines.pop()

    def whole(row: tuple[int, list[str]]) -> tuple[int, list[str]]:
        count = len(row[1])
        if count < len(columns) and (separator == SPACES or ((count - 2) % 3 and row[1][-1])):
            cause = f"this row has {counted(count, 'value')}, and the markers need {len(columns)}"
            raise MocapError(located(path, row[0], cause))
        return row

    table, numbers = numbers_of(path, map(whole, rows_of(lines, first, separator)), columns)
    frames = _frames(path, table[:, 0], numbers)
    count = int(frames[-1]) + 1 if len(frames) else 0
    check_size(path, count, len(names))
    positions = np.full((count, len(names), 3), np.nan)
    positions[frames] = table[:, 2:].reshape(len(table), len(names), 3)
    if len(partial := np.flatnonzero(np.isnan(table[:, 2:]).sum(axis=1) % 3)) > len(table) / 2:
        cause = "the empty cells of this row do not make whole markers, so its columns may be shifted"
        raise MocapError(located(path, numbers[partial[0]], cause))
    if (declared := cell_number(facts.get("numframes", ""))) not in (None, count):
        warn(located(path, None, f"the header says {declared:g} frames, but kept the {count:,} found"))
    rate = fps or _rate(path, cell_number(facts.get("datarate", "")), frames, table[:, 1], numbers)
    return read_as_markers(path, names, positions, rate, facts.get("units", ""))


def _is_cut(above: list[str], last: list[str], width: int) -> bool:
    """Whether a row with no line break after it lacks cells, or digits that every other number there has."""
    if len(last) != width or not last[-1]:
        return len(last) < width
    places = [len(re.split("[.,]", f"{cell}.")[1]) for cell in (*above[2:], *last[2:]) if cell]
    return len(set(places[:-1])) == 1 and places[-1] < places[0]


def _names(path: PathLike, line: int, cells: list[str], declared: float | None, axes: int) -> list[str]:
    """A name for each three columns. `axes` counts the X1, X2 and so on below them."""
    names, count = [cell for cell in cells if cell], axes or declared
    stems = [re.sub(r"[._ :-]+[xyz]$", "", name, flags=re.I) for name in names]
    if names and stems[::3] == stems[1::3] == stems[2::3] and len(names) != count:  # a name on every column
        names = stems[::3]
    elif len(names) != count and len(words := " ".join(names).split()) == count:
        names = words
    elif (
        not any(cells[1::3] + cells[2::3]) and len(names) != count
    ):  # each stands over its X, if it has a name
        names = cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0) : 3]
        if axes == declared:
            names += [""] * (axes - len(names))
    elif count and len(names) != count and len(names) != declared:
        raise MocapError(located(path, line, f"it names {len(names)} markers, and has columns for {count:g}"))
    # Cortex names markers that it works out, too, and fills their columns only now and then.
    if 0 < axes < len(names) and axes == declared:
        cause = f"it declares {counted(axes, 'marker')} and names {len(names)}"
        notice(located(path, line, f"{cause}; {quoted(names[axes])} and those after it are left out"))
        return names[:axes]
    if declared not in (None, len(names)):
        warn(located(path, line, f"the header says {declared:g} markers, but kept the {len(names)} named"))
    return names


def _facts(lines: list[str], separator: str) -> dict[str, str]:
    """The header's values by their keys, which need not stand above them."""
    rows = [" ".join(split_cells(line, separator)).split() for line in lines]
    rows = [row for row in rows if row]
    for keys, values in pairwise(rows):
        if "datarate" in map(str.lower, keys):
            return dict(zip(map(str.lower, keys), values, strict=False))
    return {}


def _frames(path: PathLike, stated: Floats, lines: list[int]) -> Ints:
    """Each row's frame, from 0. One that has no row is a gap."""
    if len(bad := np.flatnonzero(~(np.abs(stated) < 1e15) | (stated != np.rint(stated)))):
        raise MocapError(located(path, lines[bad[0]], "this row does not start with a frame's number"))
    frames = (stated - stated[:1]).astype(np.int64)
    steps = np.diff(frames)
    if len(bad := np.flatnonzero((steps < 1) | (frames[1:] > _MOST_SKIPPED * len(frames)))):
        at = bad[0] + 1
        raise MocapError(located(path, lines[at], f"frame {stated[at]:g} follows frame {stated[at - 1]:g}"))
    if len(steps) > 1 and (steps == steps[0]).all():  # thinned out, with the old numbers
        return np.arange(len(frames))
    if len(leaps := np.flatnonzero(steps > 1)):
        warn(located(path, lines[leaps[0] + 1], "frames are missing before this row, and are read as a gap"))
    return frames


def _rate(path: PathLike, stated: float | None, frames: Ints, times: Floats, lines: list[int]) -> float:
    is_even = len(frames) > 0 and frames[-1] == len(frames) - 1
    timed = rate_of(path, times, lines) if is_even else None
    if not stated or stated < 0:
        return timed or 0.0
    # Times may be rounded to a hundredth of a second.
    if timed and abs((len(frames) - 1) * (1 / timed - 1 / stated)) > max(0.02, 0.02 * len(frames) / stated):
        cause = f"the header says {stated:g} fps, but the times give {timed:.6g}, which is taken"
        warn(located(path, None, f"{cause} (--fps sets the rate)"))
        return timed
    return stated
