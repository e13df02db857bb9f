"""Reading a CSV table of motion: rotations or positions in columns, or our own traces and keys."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mocapstudio.formats import text
from mocapstudio.formats.animations import animation_names, chosen_animation
from mocapstudio.formats.arrays.archives import ALONE
from mocapstudio.formats.arrays.columns import arrays_by_heading
from mocapstudio.formats.arrays.layouts import parse_layout
from mocapstudio.formats.arrays.reading import named_arrays_clip, naming, read_rig, with_origin
from mocapstudio.formats.files import PathLike, companion, located
from mocapstudio.formats.key_csv import KEY_COLUMNS, keys_of_rows
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.names import from_text
from mocapstudio.formats.number_tables import (
    Row,
    number_in,
    numbers_of,
    rate_of,
    read_table_lines,
    rows_of,
    separator_of,
)
from mocapstudio.formats.tables import heading
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError, counted, quoted, warn

_LONGEST_HEADER = 30  # lines
_CLOCKS = {
    **dict.fromkeys(
        ("frame", "frames", "frame number", "frame id", "frame index", "index", "", "unnamed 0"), "frame"
    ),
    **dict.fromkeys(("time", "t", "seconds", "timestamp", "time s"), "time"),
}


def read_table(
    path: PathLike,
    *,
    fps: float | None = None,
    skeleton: str | None = None,
    layout: str | None = None,
    animation: str | None = None,
    encoding: str | None = None,
) -> Clip:
    """`animation` chooses among the methods of a table of traces."""
    stated = parse_layout(layout) if layout else None
    header, rows = _header_and_rows(path, read_table_lines(path, encoding))
    rig = read_rig(companion(path, skeleton)) if skeleton else None
    headings, methods, chosen = list(map(heading, header or ())), tuple[str, ...](), None
    with naming(path):
        if headings[:5] == list(KEY_COLUMNS[:5]):
            return _keyed_clip(path, rows, rig, fps)
        if header and headings[0] == "method":
            by_method = defaultdict(list)
            for line, cells in rows:
                by_method[from_text(cells[0])].append((line, cells[1:]))
            methods, header = animation_names(list(by_method)), header[1:]
    if methods:
        chosen = chosen_animation(path, methods, animation) or 0
        rows = list(by_method.values())[chosen]
    with naming(path):
        if header and [heading(cell) for cell in header[:6]] == ["frame", "time", "marker", "x", "y", "z"]:
            header, table, lines = _widened(path, rows)
        else:
            columns = (
                [f"column {quoted(c)}" for c in header]
                if header
                else [f"column {n + 1}" for n in range(len(rows[0][1]))]
            )
            table, lines = numbers_of(path, _whole(path, rows, len(columns)), columns)
        clocks = {_CLOCKS[name]: n for n, name in enumerate(map(heading, header or ())) if name in _CLOCKS}
        if not fps and "time" in clocks and header:
            fps = rate_of(
                path,
                table[:, clocks["time"]]
                / (1000 if "ms" in header[clocks["time"]].lower().replace("stamp", "") else 1),
                lines,
            )
        kept = [n for n in range(table.shape[1]) if not header or heading(header[n]) not in _CLOCKS]
        arrays, stated = (
            arrays_by_heading([header[n] for n in kept], table[:, kept], rig, stated)
            if header
            else ({ALONE: table}, stated)
        )
        if "positions" not in arrays and not (stated and stated.kind == "positions"):
            _refuse_gaps(path, table[:, kept], lines, [header[n] for n in kept] if header else None)
        clip = named_arrays_clip(path, arrays, fps, rig, stated)
    if chosen is not None:
        clip.origin = clip.origin._replace(animations=methods, animation=methods[chosen])
    return clip


def _header_and_rows(path: PathLike, lines: list[str]) -> tuple[list[str] | None, list[Row]]:
    """The header is the last line above the numbers. Titles may stand above it."""
    filled = [
        n for n, line in enumerate(lines) if line.strip(' \t,;|"\x1a') and not line.lstrip().startswith("#")
    ]
    for place, at in enumerate(filled[:_LONGEST_HEADER]):
        separator = separator_of(lines[at])
        ((_, cells),) = rows_of([lines[at]], 0, separator)
        numeric = [number_in(cell) is not None for cell in cells if cell]
        if len(cells) < 3 or 2 * sum(numeric) < len(numeric) or not numeric or not numeric[-1]:
            continue
        above = (
            filled[place - 1] if place else at - 1 if at and lines[at - 1].lstrip().startswith("#") else None
        )
        header = None
        if above is not None:
            header = next((cells for _, cells in rows_of([lines[above].lstrip("# ")], 0, separator)), [])
            while header and not header[-1]:
                header.pop()
        rows = [row for row in rows_of(lines, at, separator) if not row[1][0].startswith("#")]
        while not header and rows[0][1] and not rows[0][1][-1]:
            rows[0][1].pop()
        # pandas numbers the columns of an array, and perhaps its rows.
        if (
            not header
            and rows[1:]
            and [c for c in cells if c] == list(map(str, range(len(cells) - (not cells[0]))))
        ):
            return cells, rows[1:]
        is_title = len(header or ()) <= min(len(cells) // 2, 4)
        return None if is_title else header, rows
    cause = text.not_what_it_seems("\n".join(lines[:20]), "a table of motion: it has no row of numbers")
    raise MocapError(located(path, None, cause))


def _whole(path: PathLike, rows: list[Row], width: int) -> Iterable[Row]:
    for row in rows:
        line, cells = row
        if len(cells) < width and row is rows[-1] and rows[1:]:
            warn(located(path, line, "the last row is cut short and is left out"))
        elif len(cells) < width or any(cells[width:]):
            raise MocapError(
                located(
                    path,
                    line,
                    f"this row has {counted(len(cells), 'cell')}, and the table has {width} columns",
                )
            )
        else:
            yield row


def _refuse_gaps(path: PathLike, table: Floats, lines: list[int], header: list[str] | None) -> None:
    if len(bad := np.argwhere(~np.isfinite(table))):
        row, column = bad[0].tolist()
        name = quoted(header[column]) if header else column + 1
        raise MocapError(
            located(path, lines[row], f"column {name} has no number, and only markers can have gaps")
        )


def _widened(path: PathLike, rows: list[Row]) -> tuple[list[str], Floats, list[int]]:
    """A row for each frame, from a row for each frame and marker."""
    rows = list(_whole(path, rows, max(len(rows[0][1]), 6)))
    markers = {name: n for n, name in enumerate(dict.fromkeys(cells[2] for _, cells in rows))}
    columns = ["the frame", "the time", "the marker", *"xyz"]
    long, lines = numbers_of(
        path, ((line, [*c[:2], str(markers[c[2]]), *c[3:]]) for line, c in rows), columns
    )
    _refuse_gaps(path, long[:, :2], lines, ["frame", "time"])
    _, firsts, frames = np.unique(long[:, 0], return_index=True, return_inverse=True)
    check_size(path, len(firsts), len(markers))
    points = np.full((len(firsts), len(markers), 3), np.nan)
    points[frames, long[:, 2].astype(np.int64)] = long[:, 3:]
    header = ["frame", "time", *(f"{name}.{axis}" for name in markers for axis in "xyz")]
    return header, np.hstack([long[firsts, :2], points.reshape(len(firsts), -1)]), [lines[n] for n in firsts]


def _keyed_clip(path: PathLike, rows: list[Row], rig: Clip | None, fps: float | None) -> Clip:
    if rig is None:
        raise MocapError(
            located(path, None, "keys have no skeleton of their own (--skeleton names their clip)")
        )
    keys = keys_of_rows(path, rows, rig.skeleton, fps)
    check_size(path, keys.frame_count, len(keys.skeleton))
    if not rig.origin.unit:
        name = Path(str(rig.origin.path)).name
        warn(
            located(
                path, None, f"its lengths are taken in the unit of {name}; keys made with --unit are in cm"
            )
        )
    clip = with_origin(sample(keys), path, rig)
    clip.origin = clip.origin._replace(keys=keys)
    return clip
