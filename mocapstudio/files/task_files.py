"""What a method may see of a clip, as a `.npz` file for a model that runs elsewhere."""

import contextlib
import hashlib
import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.comparison.windows import Windows
from mocapstudio.maths import quaternions
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import bridged

FORMAT_VERSION = 1  # goes up when an array is dropped or changes its meaning
VERSION_NAME = "task_format_version"

_ID_DECIMALS = 4  # so that machines whose last digits differ agree on a task's id
_NAMES = {
    *(VERSION_NAME, "task_id", "up", "centimetres", "frame_time", "names", "parents", "offsets", "end_sites"),
    *("key_frames", "frames", "first_frames", "key_rotations", "key_translations"),
}


def task_arrays(clip: Clip, windows: Windows) -> dict[str, Any]:
    """Those of a plugin's `KeyPoses`, for each window. All come from the skeleton and the keys alone."""
    skeleton, keys = clip.skeleton, windows.keys
    poses = [bridged(window.at(keys), keys) for window in windows.cut(clip)]
    arrays: dict[str, Any] = {
        "key_frames": keys,
        "frames": windows.frames,
        "first_frames": np.array(windows.firsts),
        "key_rotations": np.stack([quaternions.sign_aligned(each.rotations) for each in poses]),
        "key_translations": np.stack([each.translations for each in poses]),
        "frame_time": clip.frame_time,
        "names": skeleton.names,
        "parents": skeleton.parents,
        # A marker set's rest pose is one of its frames, which may be hidden.
        "offsets": np.zeros_like(skeleton.offsets) if skeleton.is_marker_set else skeleton.offsets,
        "end_sites": [joint.is_end_site for joint in skeleton.joints],
    }
    digest = hashlib.sha256()
    for name in ("key_frames", "first_frames", "key_rotations", "key_translations"):
        digest.update((np.round(arrays[name], _ID_DECIMALS) + 0.0).astype("<f8").tobytes())  # no −0
    return arrays | {"task_id": digest.hexdigest()[:16]}


def task_content(clip: Clip, windows: Windows, up: str, centimetres: float | None) -> bytes:
    """`centimetres` is the length of the clip's unit, if that is known."""
    about: dict[str, Any] = {VERSION_NAME: FORMAT_VERSION, "up": up, "centimetres": centimetres or np.nan}
    np.savez(stream := io.BytesIO(), **about, **task_arrays(clip, windows))
    return stream.getvalue()


def is_task(path: Path) -> bool:
    """Whether this is a task as we wrote it. One that a model has added its answer to is not."""
    if path.suffix.lower() == ".npz":
        with contextlib.suppress(OSError, ValueError, zipfile.BadZipFile):
            if path.is_file():  # opening a pipe would wait
                with zipfile.ZipFile(path) as archive:
                    names = {name.removesuffix(".npy") for name in archive.namelist()}
                return VERSION_NAME in names and names <= _NAMES
    return False
