"""An animation's keys as CSV, a row for each, with every digit."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mocapstudio.formats.files import PathLike, located, replacing
from mocapstudio.formats.names import as_text, from_text, unique
from mocapstudio.formats.number_tables import Row, numbers_of
from mocapstudio.formats.trace_csv import csv_line
from mocapstudio.interpolation import curves
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.channels import Channel
from mocapstudio.model.rates import standard_frame_time
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError

_AXES = "xyzw"
KEY_COLUMNS = (
    "joint",
    "track",
    "curve",
    "frame",
    "time",
    *(p + a for p in ("", "in_", "out_") for a in _AXES),
)


def write_key_csv(animation: Animation, path: PathLike, first_frame: int = 0, scale: float = 1.0) -> None:
    """Frames and times count on from `first_frame`, and lengths are multiplied by `scale`."""
    skeleton = animation.skeleton
    names = unique(map(as_text, skeleton.names))
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.write(csv_line(KEY_COLUMNS))
        for track in animation.tracks:
            curve = ":".join(
                [track.curve.name, *(f"{name}={value:g}" for name, value in track.curve.options)]
            )
            labels = [names[skeleton.index_of_id(track.joint)], track.target.value, curve]
            for numbers in _rows(track, animation.frame_time, first_frame, scale):
                stream.write(csv_line((labels + numbers + [""] * len(KEY_COLUMNS))[: len(KEY_COLUMNS)]))


def _rows(track: Track, frame_time: float, first_frame: int, scale: float) -> Iterator[list[str]]:
    is_length = track.target.moves if isinstance(track.target, Channel) else track.target is Part.TRANSLATION
    scale = scale if is_length else 1.0
    values, tangents = track.values, track.tangents
    if track.curve.name in ("linear", "slerp"):  # the slopes of the chords
        values = quaternions.sign_aligned(values) if track.target is Part.ROTATION else values
        tangents = np.zeros((len(values), 2, values.shape[1]))
        tangents[1:, 0] = tangents[:-1, 1] = np.diff(values, axis=0) / np.diff(track.times)[:, None]
    groups = values[:, None] * scale
    if tangents is not None:
        groups = np.concatenate([groups, tangents * scale / frame_time], axis=1)
    for frame, key in zip((track.times + first_frame).tolist(), groups, strict=True):
        yield [
            f"{frame:.15g}",
            f"{frame * frame_time:.15g}",
            *(cell for group in key for cell in _cells(group)),
        ]


def _cells(values: Floats) -> list[str]:
    return [repr(value + 0.0) for value in values.tolist()] + [""] * (len(_AXES) - len(values))


def keys_of_rows(path: PathLike, rows: list[Row], skeleton: Skeleton, fps: float | None) -> Animation:
    """The reverse of `write_key_csv`, with the first key on frame 0."""
    table, lines = numbers_of(path, ((line, cells[3:]) for line, cells in rows), KEY_COLUMNS[3:])
    if not np.abs(table[:, :2]).max() < 1e9:
        raise MocapError(located(path, None, "every key needs its frame and its time"))
    first, last = table[:, 0].min(), table[table[:, 0].argmax()]
    frame_time = float(last[1] / last[0]) if last[0] > 0 else 1 / 30  # a still pose shows no rate
    by_track, tracks = defaultdict(list), []
    for row, (_, cells) in enumerate(rows):
        by_track[tuple(cells[:3])].append(row)
    for (joint, name, typed), own in by_track.items():
        try:
            target = Part(name) if name in tuple(Part) else Channel(name)
            width = 1 if isinstance(target, Channel) else 4 if target is Part.ROTATION else 3
            curve, *options = typed.split(":")
            settings = tuple((key, float(value)) for key, value in (option.split("=") for option in options))
            keys = table[own, 2:].reshape(-1, 3, 4)[..., :width]
            tangents = keys[:, 1:] * frame_time if curve == "hermite" else None
            node = skeleton.joints[skeleton.index(from_text(joint))]
            track = Track(
                node.id, target, table[own, 0] - first, keys[:, 0], Curve(curve, settings), tangents
            )
            curves.of_track(track)
        except (ValueError, TypeError) as error:
            raise MocapError(located(path, lines[own[0]], f"these keys make no track: {error}")) from None
        tracks.append(track)
    frame_time = 1 / fps if fps else standard_frame_time(frame_time) if frame_time > 1e-9 else 0.0
    return Animation(skeleton, frame_time, math.ceil(last[0] - first) + 1, tuple(tracks))
