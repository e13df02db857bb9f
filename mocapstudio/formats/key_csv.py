"""An animation's keys as CSV, a row for each, with every digit."""

from collections.abc import Iterator

import numpy as np

from mocapstudio.formats.files import PathLike, replacing
from mocapstudio.formats.names import as_text, unique
from mocapstudio.formats.trace_csv import csv_line
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import Channel

_AXES = "xyzw"


def write_key_csv(animation: Animation, path: PathLike, first_frame: int = 0, scale: float = 1.0) -> None:
    """Frames and times count on from `first_frame`, and lengths are multiplied by `scale`."""
    skeleton = animation.skeleton
    names = unique(map(as_text, skeleton.names))
    prefixes = ("", "in_", "out_") if any(track.tangents is not None for track in animation.tracks) else ("",)
    header = ["joint", "track", "curve", "frame", "time", *(p + axis for p in prefixes for axis in _AXES)]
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
    groups = track.values[:, None] * scale
    if track.tangents is not None:
        groups = np.concatenate([groups, track.tangents * scale / frame_time], axis=1)
    for frame, key in zip((track.times + first_frame).tolist(), groups, strict=True):
        yield [
            f"{frame:.15g}",
            f"{frame * frame_time:.15g}",
            *(cell for group in key for cell in _cells(group)),
        ]


def _cells(values: Floats) -> list[str]:
    return [repr(value + 0.0) for value in values.tolist()] + [""] * (len(_AXES) - len(values))
