"""An animation's keys as CSV, a row for each, with every digit."""

from collections.abc import Iterator

import numpy as np

from mocapstudio.formats.files import PathLike, replacing
from mocapstudio.formats.names import as_text, unique
from mocapstudio.formats.trace_csv import csv_line
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import Channel

_AXES = "xyzw"


def write_key_csv(animation: Animation, path: PathLike, first_frame: int = 0, scale: float = 1.0) -> None:
    """Frames and times count on from `first_frame`, and lengths are multiplied by `scale`."""
    skeleton = animation.skeleton
    names = unique(map(as_text, skeleton.names))
    header = [
        "joint",
        "track",
        "curve",
        "frame",
        "time",
        *(p + a for p in ("", "in_", "out_") for a in _AXES),
    ]
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.write(csv_line(header))
        for track in animation.tracks:
            curve = ":".join(
                [track.curve.name, *(f"{name}={value:g}" for name, value in track.curve.options)]
            )
            labels = [names[skeleton.index_of_id(track.joint)], track.target.value, curve]
            for numbers in _rows(track, animation.frame_time, first_frame, scale):
                stream.write(csv_line((labels + numbers + [""] * len(header))[: len(header)]))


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
