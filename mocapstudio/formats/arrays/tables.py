"""Reading a CSV table of motion: rotations or positions in columns, or our own traces and keys."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from mocapstudio.formats.animations import animation_names, chosen_animation
from mocapstudio.formats.arrays.archives import ALONE
from mocapstudio.formats.arrays.columns import arrays_by_heading
from mocapstudio.formats.arrays.layouts import parse_layout
from mocapstudio.formats.arrays.reading import named_arrays_clip, naming, read_rig, with_origin
from mocapstudio.formats.arrays.sheets import Sheet, read_sheet
from mocapstudio.formats.files import PathLike, companion, located
from mocapstudio.formats.key_csv import KEY_COLUMNS, keys_of_rows
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.names import from_text
from mocapstudio.formats.number_tables import (
    Row,
    rate_of,
)
from mocapstudio.formats.tables import heading
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError, quoted, warn

_TIME = re.compile(r"(time( ?stamp)?|t|seconds)( (s|secs?|seconds|ms|millis(econds)?))?")
_FRAME = re.compile(r"frames?( (number|id|index))?")
_CLOCK = re.compile(rf"{_TIME.pattern}|{_FRAME.pattern}|sub frame|index|unnamed 0|")
_SLOWEST = 0.5  # frames a second; times that give fewer are in some other unit


def read_table(
    path: PathLike,
    *,
    fps: float | None = None,
    skeleton: str | None = None,
    layout: str | None = None,
    animation: str | None = None,
    encoding: str | None = None,
) -> Clip:
    """`animation` chooses among the methods or clips of a table of traces."""
    stated = parse_layout(layout) if layout else None
    sheet, methods, chosen = read_sheet(path, encoding), tuple[str, ...](), None
    rig = read_rig(companion(path, skeleton)) if skeleton else None
    if _headings(sheet)[:1] in (["method"], ["clip"]):
        sheet, methods, chosen = _one_method(sheet, animation)
    with naming(path):
        if _headings(sheet)[:5] == list(KEY_COLUMNS[:5]):
            return _keyed_clip(path, sheet.rows, rig, fps)
        is_long = _headings(sheet)[:6] == ["frame", "time", "marker", "x", "y", "z"]
        sheet = _widened(sheet) if is_long else sheet.without_notes()
        table, headings = sheet.numbers(), _headings(sheet)
        kept = [
            column for column in range(sheet.width) if not headings or not _CLOCK.fullmatch(headings[column])
        ]
        _check_frames(sheet, table)
        arrays = {ALONE: table[:, kept]}
        if sheet.header:
            arrays, stated = arrays_by_heading([sheet.header[n] for n in kept], table[:, kept], rig, stated)
        if not (stated and stated.kind == "positions"):
            sheet.refuse_gaps(table, kept)
        clip = named_arrays_clip(path, arrays, fps or _rate(sheet, table), rig, stated)
    unit = str(arrays["unit"]) if "unit" in arrays else clip.origin.unit
    clip.origin = clip.origin._replace(animations=methods, animation=chosen, unit=unit)
    return clip


def _headings(sheet: Sheet) -> list[str]:
    return list(map(heading, sheet.header or ()))


def _one_method(sheet: Sheet, wanted: str | None) -> tuple[Sheet, tuple[str, ...], str]:
    by_method, labels = defaultdict(list), 1 + (_headings(sheet)[:2] == ["clip", "method"])
    for row in sheet.rows:
        by_method[" ".join(map(from_text, row[1][:labels]))].append(row)
    methods = animation_names(list(by_method))
    chosen = chosen_animation(sheet.path, methods, wanted) or 0
    own = sheet._replace(rows=list(by_method.values())[chosen])
    return own.only(list(range(labels, sheet.width))), methods, methods[chosen]


def _column(sheet: Sheet, kind: re.Pattern[str]) -> int | None:
    return next((column for column, name in enumerate(_headings(sheet)) if kind.fullmatch(name)), None)


def _check_frames(sheet: Sheet, table: Floats) -> None:
    if (column := _column(sheet, _FRAME)) is not None and len(table) > 2:
        sheet.refuse_gaps(table, [column])
        frames = table[:, column]
        steps = np.diff(frames)
        if len(odd := np.flatnonzero((steps <= 0) | (np.abs(steps - np.median(steps)) > 0.5))):
            at = odd[0] + 1
            cause = f"frame {frames[at]:g} follows frame {frames[at - 1]:g}, and is read as the next one"
            warn(located(sheet.path, sheet.rows[at][0], cause))


def _rate(sheet: Sheet, table: Floats) -> float | None:
    if (column := _column(sheet, _TIME)) is None:
        return sheet.rate
    sheet.refuse_gaps(table, [column])
    is_in_milliseconds = sheet.header and re.search(r"(?<![a-z])(ms|milli)", sheet.header[column], re.I)
    times = table[:, column] / (1000 if is_in_milliseconds else 1)
    if (rate := rate_of(sheet.path, times, [line for line, _ in sheet.rows])) and rate < _SLOWEST:
        cause = f"as seconds, its times give {rate:.3g} frames a second (--fps gives the rate)"
        raise MocapError(located(sheet.path, None, cause))
    return rate


def _widened(sheet: Sheet) -> Sheet:
    """A row for each frame, from a row for each frame and marker."""
    markers = {name: place for place, name in enumerate(dict.fromkeys(cells[2] for _, cells in sheet.rows))}
    check_size(sheet.path, len({cells[0] for _, cells in sheet.rows}), len(markers))
    frames = dict[str, Row]()
    for line, cells in sheet.rows:
        if cells[0] not in frames:
            frames[cells[0]] = line, cells[:2] + [""] * 3 * len(markers)
        row, at = frames[cells[0]][1], 2 + 3 * markers[cells[2]]
        if any(row[at : at + 3]):
            raise MocapError(located(sheet.path, line, f"marker {quoted(cells[2])} comes twice in one frame"))
        row[at : at + 3] = cells[3:6]
    assert sheet.header
    header = sheet.header[:2] + [f"{name}.{axis}" for name in markers for axis in sheet.header[3:6]]
    return Sheet(sheet.path, header, list(frames.values()))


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
