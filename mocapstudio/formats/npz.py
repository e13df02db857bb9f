"""A clip as NumPy arrays, which `numpy.load` reads with no pickle and no other package."""

from typing import Any

import numpy as np

from mocapstudio.formats.files import PathLike, located, replacing
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import Unit
from mocapstudio.problems import MocapError

FORMAT_VERSION = 1  # goes up when an array is dropped or changes its meaning


def write_npz(clip: Clip, path: PathLike, unit: Unit | None = None, first_frame: int = 0) -> None:
    skeleton = clip.skeleton
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "unit": unit.name if unit else "file",
        "frame_time": clip.frame_time,
        "first_frame": first_frame,
        "names": skeleton.names,
        "parents": skeleton.parents,
        "offsets": skeleton.offsets,
        "end_sites": [joint.is_end_site for joint in skeleton.joints],
        "positions": clip.positions(),
        "rotations": clip.rotations,
        "translations": clip.translations,
        "channels": clip.coordinates,
        "channel_nodes": np.array([node for node, _ in skeleton.columns], np.int64),
        "channel_names": np.array([channel.value for _, channel in skeleton.columns], str),
    }
    if clip.scales is not None:
        arrays["scales"] = clip.scales
    if skeleton.rest_rotations[:, :3].any():
        arrays["rest_rotations"] = skeleton.rest_rotations
    if skeleton.up:
        arrays["up"] = skeleton.up
    if skeleton.is_marker_set:
        arrays["gaps"] = np.isnan(clip.translations[..., 0])
    elif not np.isfinite(arrays["positions"]).all():
        raise MocapError(located(path, None, "the clip's lengths are too large to compute with"))
    with replacing(path) as temporary, temporary.open("wb") as stream:
        np.savez(stream, **arrays)
