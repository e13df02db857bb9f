"""Motion made elsewhere, laid on a clip's skeleton and frames so that it can be scored and shown."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from mocapstudio.document.capture import Reading
from mocapstudio.formats.arrays.archives import Archive
from mocapstudio.formats.arrays.ours import Poses, read_npz
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.table import input_format
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, is_registered
from mocapstudio.interpolation.keying import frame_range
from mocapstudio.interpolation.splicing import overlaid
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import bridged_for
from mocapstudio.model.reshaping import turned_up
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import (
    MocapError,
    UsageError,
    counted,
    near_match,
    notice,
    quoted,
    reporting_to,
    silent,
    warn,
)

_SAME = 1e-3  # files round their frame times and offsets


Predictions = str | os.PathLike[str] | Iterable[PathLike] | Mapping[str, PathLike | Clip]


class Prediction:
    """A `Motion`: the file's poses from frame `first` to `last` of `source`, and the source elsewhere."""

    is_prediction = True

    def __init__(self, source: Clip, poses: Clip, first: int, path: Path | None) -> None:
        self.source, self._poses, self.path = source, poses, path
        self.first, self.last = first, first + poses.frame_count - 1
        self.covers = self.first, self.last  # elsewhere it is the original, which must not be scored
        self.skeleton, self.frame_time = source.skeleton, source.frame_time
        self.frame_count = source.frame_count

    def beside(self, source: Clip) -> "Prediction":
        """The same poses, for a clip with the same frames."""
        return Prediction(source, self._poses, self.first, self.path)

    def at(self, frames: Ints) -> Clip:
        own = np.clip(frames, self.first, self.last)
        return overlaid(self._poses.at(own - self.first), self.source, frames, own != frames)


def read_predictions(
    given: Predictions | None,
    clip: Clip,
    start: int | None = None,
    end: int | None = None,
    reading: Reading | None = None,
) -> dict[str, Prediction]:
    """Clips or files by name, or texts like `NAME=OTHER.bvh`. `start` to `end` is being scored."""
    return {
        name: _read(name, made, clip, frame_range(clip, start, end), reading or Reading())
        for name, made in named_predictions(given).items()
    }


def named_predictions(given: Predictions | None) -> dict[str, Path | Clip]:
    found: dict[str, Path | Clip] = {}
    listed = [given] if isinstance(given, str | os.PathLike | Clip) else given or ()
    for name, made in listed.items() if isinstance(listed, Mapping) else map(_split, listed):
        if name in found:
            raise UsageError(f"two predictions are called {quoted(name)}")
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise UsageError(f"a prediction's name is a line of text, not {name!r}")
        if is_registered(name) or name.lower() in (ORIGINAL, REDUCED):
            raise UsageError(f"the name {quoted(name)} is taken; give the prediction another")
        if not isinstance(made, str | os.PathLike | Clip):
            raise UsageError(f"the prediction {quoted(name)} must be a file's path or a clip")
        found[name] = made if isinstance(made, Clip) else Path(made)
    return found


def _split(given: PathLike | Clip) -> tuple[str, Path]:
    if not isinstance(given, str | os.PathLike):
        raise UsageError("predictions that are clips need names, as in {'ours': clip}")
    name, equals, path = (text := os.fspath(given)).partition("=")
    name, path = (name.strip(), path) if equals and isinstance(given, str) else (Path(text).stem, text)
    if not name or not path or not name.isprintable():
        raise UsageError(f"a prediction is given as NAME=FILE, not {quoted(text)}")
    return name, Path(os.path.expanduser(path))  # noqa: PTH111 - no shell expands a ~ after an =


def _read(name: str, given: Path | Clip, clip: Clip, wanted: tuple[int, int], reading: Reading) -> Prediction:
    """A prediction of the whole clip, of all but its added T-pose, or of the `wanted` range."""
    path = None if isinstance(given, Clip) else given
    poses = _poses_of(given) if isinstance(given, Clip) else poses_in(given, clip, reading)
    label = path or quoted(name)
    try:
        made, first = on_skeleton(poses, clip, label), first_frame(poses, clip, *wanted)
    except MocapError as error:
        raise (MocapError if path else UsageError)(located(label, None, str(error))) from None
    if made.frame_count != clip.frame_count:
        last = first + made.frame_count - 1
        notice(located(label, None, f"the prediction is taken as frames {first} to {last}"))
    return Prediction(clip, made, first, path)


def poses_in(path: Path, clip: Clip, reading: Reading) -> Poses:
    """A model's arrays need no skeleton of their own, since they are on the clip's."""
    known = input_format(path)
    if known.suffix == ".npz" and "gaps" not in (arrays := Archive(path)):
        is_xyzw = {"rotations", "translations"} <= arrays.keys() and not reading.layout
        if is_xyzw or "format_version" in arrays:
            return read_npz(path, _without_window_axis(arrays))
    fitting = {name: getattr(reading, name) for name in known.takes if name != "animation"}
    if "layout" in known.takes and not reading.skeleton and not clip.skeleton.is_marker_set:
        fitting["skeleton"] = clip.origin.path
    if "animation" in known.takes and clip.origin.animation:
        with reporting_to(silent):
            own = Reading(fps=reading.fps, **fitting).clip(path).origin.animations
        fitting["animation"] = clip.origin.animation if clip.origin.animation in own else None
    made = Reading(fps=reading.fps, **fitting).clip(path)
    if made.skeleton.up and clip.skeleton.up:
        made = turned_up(made, guess_up_axis(made), guess_up_axis(clip))
    if made.skeleton.is_marker_set and not clip.skeleton.is_marker_set:
        raise MocapError(
            located(path, None, "it holds positions only, with no array 'rotations' for the clip's joints")
        )
    return _poses_of(made)


def _without_window_axis(arrays: Archive) -> Mapping[str, np.ndarray]:
    """An answer to an exported task has one in front, as has a model's batch of one."""
    if "rotations" not in arrays or arrays["rotations"].ndim != 4 or len(arrays["rotations"]) != 1:
        return arrays
    names = (name for name in ("rotations", "translations", "scales", "positions") if name in arrays)
    return {**arrays, **{name: arrays[name][0] for name in names if arrays[name].shape[:1] == (1,)}}


def _poses_of(other: Clip) -> Poses:
    other = bridged_for(other, "a prediction")
    return Poses(
        rotations=other.rotations,
        translations=other.translations,
        scales=other.scales,
        names=other.skeleton.names,
        parents=tuple(other.skeleton.parents.tolist()),
        offsets=other.skeleton.offsets,
        frame_time=other.frame_time or None,
        unit=other.origin.unit,
    )


def first_frame(poses: Poses, clip: Clip, start: int, end: int) -> int:
    count, t_pose = len(poses.rotations), int(has_added_t_pose(clip))
    if poses.first_frame:
        if not 0 < poses.first_frame <= clip.frame_count - count:
            raise MocapError(
                f"the prediction's {counted(count, 'frame')} from frame {poses.first_frame} do not fit "
                f"the clip, whose frames are 0 to {clip.frame_count - 1}"
            )
        return poses.first_frame
    ranges = [
        (0, clip.frame_count - 1),
        (start, end),
        (max(start, t_pose), end),
        (t_pose, clip.frame_count - 1),
    ]
    if start <= t_pose:
        ranges.append((0, end))
    for first, last in ranges:
        if count == last - first + 1:
            return first
    fitting = " or ".join(f"{b - a + 1:,} (frames {a} to {b})" for a, b in dict.fromkeys(ranges))
    raise MocapError(
        f"the prediction has {counted(count, 'frame')}, and needs {fitting}; --start and --end name a range"
    )


def _matching_nodes(poses: Poses, skeleton: Skeleton) -> dict[int, int]:
    """For each of the clip's nodes, the prediction's. End sites may be missing from it."""
    joints = [node for node, joint in enumerate(skeleton.joints) if not joint.is_end_site]
    count = poses.rotations.shape[1]
    if poses.names is None:
        if count not in (len(skeleton), len(joints)):
            raise MocapError(
                f"the prediction has {counted(count, 'node')}, and the clip has {len(skeleton)}, "
                f"or {len(joints)} without its end sites"
            )
        return {node: i for i, node in enumerate(joints if count == len(joints) else range(count))}
    theirs = {name: index for index, name in enumerate(poses.names)}
    for name in (skeleton.names[node] for node in joints):
        if name not in theirs:
            hint = near_match(name, set(theirs) - set(skeleton.names))
            raise MocapError(
                f"the prediction has no joint {quoted(name)}{hint}; it needs the clip's skeleton"
            )
    nodes = {node: theirs[name] for node, name in enumerate(skeleton.names) if name in theirs}
    for node, index in nodes.items() if poses.parents else ():
        if poses.parents and poses.parents[index] != nodes.get(skeleton.joints[node].parent, -1):
            raise MocapError(f"joint {quoted(skeleton.names[node])} has another parent than in the clip")
    return nodes


def _length_factor(poses: Poses, skeleton: Skeleton, nodes: dict[int, int]) -> float:
    """What brings the prediction's lengths to the clip's unit. Bones of other lengths are refused."""
    bones = [node for node in nodes if not any(channel.moves for channel in skeleton.joints[node].channels)]
    if poses.offsets is None or not bones:
        return 1.0
    ours, theirs = skeleton.offsets[bones], poses.offsets[[nodes[node] for node in bones]]
    size, their_size = np.abs(ours).max(), np.abs(theirs).max()
    factor = float(size / their_size) if size and their_size else 1.0
    if np.abs(ours - theirs * factor).max() <= _SAME * size:
        if poses.unit:
            return factor
        if not math.isclose(factor, 1, rel_tol=_SAME):
            raise MocapError(
                f"the prediction's bones are {1 / factor:.4g} times the clip's; use the same unit"
            )
        return 1.0
    worst = bones[np.abs(ours - theirs * (factor if poses.unit else 1)).max(axis=1).argmax()]
    raise MocapError(
        f"joint {quoted(skeleton.names[worst])} has another offset than in the clip; "
        "a prediction needs the clip's skeleton, with the same axes"
    )


def on_skeleton(poses: Poses, clip: Clip, path: PathLike) -> Clip:
    if poses.frame_time is not None and not math.isclose(poses.frame_time, clip.frame_time, rel_tol=5e-3):
        raise MocapError(
            f"the prediction has {poses.frame_time:.6g} s a frame, and the clip {clip.frame_time:.6g} s"
        )
    skeleton, nodes = clip.skeleton, _matching_nodes(poses, clip.skeleton)
    factor, ours, theirs = _length_factor(poses, skeleton, nodes), list(nodes), list(nodes.values())
    rotations = np.tile(skeleton.rest_rotations, (len(poses.rotations), 1, 1))
    translations = np.tile(skeleton.offsets, (len(rotations), 1, 1))
    rotations[:, ours], scales = poses.rotations[:, theirs], None
    if poses.translations.ndim == 2:
        translations[:, 0] = poses.translations * factor
    else:
        translations[:, ours] = poses.translations[:, theirs] * factor
    if poses.scales is not None or clip.at(slice(0, 1)).scales is not None:
        scales = np.ones_like(translations)
        scales[:, ours] = 1.0 if poses.scales is None else poses.scales[:, theirs]
    made = Clip(skeleton, clip.frame_time, rotations, translations, scales)
    if poses.positions is not None and made.frame_count:
        stated = poses.positions[:, theirs] * factor
        if np.abs(made.positions()[:, ours] - stated).max() > _SAME * np.abs(stated).max():
            cause = "'positions' disagree with 'rotations' and 'translations', and are ignored"
            warn(located(path, None, cause))
    return made
