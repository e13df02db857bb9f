"""Reading a BVH file into a clip."""

import math
import re
from pathlib import Path
from typing import Literal

import numpy as np

from mocapstudio.formats.bvh.hierarchy import read_hierarchy
from mocapstudio.formats.bvh.rows import read_rows
from mocapstudio.formats.bvh.source import Source, to_number
from mocapstudio.formats.files import PathLike
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.coordinates import rest_coordinates
from mocapstudio.model.rates import standard_frame_time
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, counted, notice, quoted, warn

Positions = Literal["replace", "add"]

_VALUE = rb"[ \t]*[:=]?(?:[ \t]|\xc2\xa0)*((?:[^\s#/]|/(?!/)){0,80})"
_FRAME_TIME = re.compile(
    rb"FRAMES?(?:[ \t_]|\xc2\xa0)*TIME" + _VALUE + rb"(?:[ \t]+s(?:ec(?:ond)?s?)?\b)?", re.I
)
_FRAMES = re.compile(rb"FRAMES?(?![a-z])" + _VALUE, re.I)
_FRAME_TIMES = (1e-9, 1e9)  # seconds; outside these, rates and durations overflow or vanish
_SUSPECT_FRAME_TIME = 10.0


def read_bvh(
    path: PathLike,
    *,
    fps: float | None = None,
    positions: Positions = "replace",
    encoding: str | None = None,
    repair: bool = False,
) -> Clip:
    if positions not in ("replace", "add"):
        raise UsageError(f"positions is 'replace' or 'add', not {quoted(str(positions))}")
    source = Source(path, encoding)
    skeleton = read_hierarchy(source)
    declared, frame_time = _read_motion_header(source, fps)
    rest = None
    if repair:
        is_added = [positions == "add" and channel in POSITIONS for _, channel in skeleton.columns]
        rest = np.where(is_added, 0.0, rest_coordinates(skeleton))
    coordinates, filled = read_rows(source, skeleton, declared, rest)
    if positions == "add":
        _add_offsets(source, skeleton, coordinates)
    else:
        _warn_of_additive_positions(source, skeleton, coordinates)
    is_stated = frame_time and fps is None
    clip = Clip.from_coordinates(
        skeleton, standard_frame_time(frame_time) if is_stated else frame_time, coordinates
    )
    clip.origin = Origin(Path(path).stem, frame_time, Path(path), filled=filled)
    return clip


def _read_motion_header(source: Source, fps: float | None) -> tuple[int | None, float]:
    """The declared count of frames, if any, and the frame time."""
    declared = time_line = None
    while True:
        if time_line is None and (found := source.match(_FRAME_TIME)):
            time_line = found
        elif declared is None and (found := source.match(_FRAMES)):
            count = to_number(word := found[1].decode("utf-8", "replace"))
            # "1,000" is no count of one.
            if count is None or count < 0 or not count.is_integer() or re.search(r"[.,]\d{3}$", word):
                raise source.error_here(f"the count of frames must be a whole number, not {quoted(word)}")
            declared = int(count)
        else:
            break
    if fps is not None:
        return declared, 1 / fps
    if time_line is None:
        if not declared and not source.peek():
            return declared, 0.0  # a skeleton alone has no rate
        raise source.error_here("no Frame Time follows (--fps gives the rate)")
    frame_time = to_number(word := time_line[1].decode("utf-8", "replace")) or math.nan
    if not _FRAME_TIMES[0] <= frame_time <= _FRAME_TIMES[1]:
        cause = f"the frame time must be a number above zero, not {quoted(word)} (--fps gives the rate)"
        raise source.error(cause, time_line.start())
    if frame_time >= _SUSPECT_FRAME_TIME and declared != 1:
        cause = f"a frame lasts {frame_time:g} seconds; if that is the rate, use --fps {frame_time:g}"
        notice(source.message(cause, time_line.start()))
    return declared, frame_time


def _add_offsets(source: Source, skeleton: Skeleton, coordinates: Floats) -> None:
    with np.errstate(over="ignore"):
        for column, (node, channel) in enumerate(skeleton.columns):
            if channel in POSITIONS:
                coordinates[:, column] += skeleton.offsets[node, channel.axis]
    if not np.isfinite(coordinates).all():
        raise source.error("the lengths are too large to add to their offsets", None)


def _warn_of_additive_positions(source: Source, skeleton: Skeleton, coordinates: Floats) -> None:
    """Channels that stay near zero where OFFSET does not were probably meant to be added to it."""
    if not len(coordinates):
        return
    reach, length = np.zeros((2, len(skeleton)))
    for column, (node, channel) in enumerate(skeleton.columns):
        if channel in POSITIONS and skeleton.parents[node] >= 0:
            reach[node] = max(reach[node], np.abs(coordinates[:, column]).max())
            length[node] = max(length[node], abs(skeleton.offsets[node, channel.axis]))
    # An offset that is rounding error beside the other bones does not count.
    collapsed = np.flatnonzero(
        (reach < 0.05 * length) & (length > 1e-3 * np.abs(skeleton.offsets[1:]).max(initial=0))
    )
    if len(collapsed):
        others = f" and {counted(len(collapsed) - 1, 'other')}" if len(collapsed) > 1 else ""
        cause = (
            f"the position channels of joint {quoted(skeleton.names[collapsed[0]])}{others} are near zero "
            "where OFFSET is not; if the bones look collapsed, use --positions add"
        )
        warn(source.message(cause, None))
