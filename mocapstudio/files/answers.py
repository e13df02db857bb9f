"""A model's answer to an exported task: a prediction for each of the task's windows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from mocapstudio.comparison.windows import Windows
from mocapstudio.document.capture import Reading
from mocapstudio.files.predictions import Prediction, first_frame, on_skeleton, poses_in
from mocapstudio.files.task_files import is_task, task_arrays
from mocapstudio.formats.arrays.archives import ALONE, Archive
from mocapstudio.formats.arrays.ours import Poses, is_whole_clip, read_npz
from mocapstudio.formats.table import readable
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.maths.arrays import Ints
from mocapstudio.maths.quaternions import IDENTITY
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.sizes import MAX_NUMBER
from mocapstudio.problems import MocapError, one_of, quoted

Arrays = Mapping[str, np.ndarray]

_OF_EACH_FRAME = "rotations", "translations", "scales"
_OF_THE_SKELETON = "names", "parents", "offsets", "frame_time", "first_frame"


class Answer:
    """A `Motion` of one window: `poses` on the frames `held`. Slerp fills in whatever those leave out."""

    is_prediction = True

    def __init__(
        self, window: Clip, keys: Ints, poses: Clip, held: Ints, moves: slice, has_scales: bool
    ) -> None:
        """`moves` are the nodes whose translations the model gave."""
        self._window, self._keys, self._poses, self._held = window, keys, poses, held
        self._moves, self._has_scales = moves, has_scales
        self.skeleton, self.frame_time = window.skeleton, window.frame_time
        self.frame_count = window.frame_count

    @cached_property
    def _plain(self) -> KeyedMotion:
        return KeyedMotion(self._window, self._keys, choose(DEFAULT_METHOD))

    def at(self, frames: Ints) -> Clip:
        rows = np.minimum(self._held.searchsorted(frames), len(self._held) - 1)
        is_held = self._held[rows] == frames
        own, plain = self._poses.at(rows[is_held]), self._plain.at(frames)
        rotations, translations, scales = plain.rotations.copy(), plain.translations.copy(), plain.scales
        rotations[is_held] = own.rotations
        translations[is_held, self._moves] = own.translations[:, self._moves]
        if self._has_scales:
            scales = np.ones_like(translations) if scales is None else scales.copy()
            scales[is_held] = own.scales
        return Clip.from_transforms(
            self.skeleton, self.frame_time, Transforms(rotations, translations, scales)
        )


def answer_suffixes() -> set[str]:
    return set(readable(clips_only=True)) - {".asf"}


def holds_arrays(path: Path) -> bool:
    return path.suffix.lower() in (".npz", ".npy")


def answer_among(namesakes: Sequence[Path]) -> Path:
    """A model may write its answer beside the task."""
    files = [file for file in namesakes if not is_task(file)] if namesakes[1:] else []
    if files[1:]:
        names = one_of((quoted(file.name) for file in files), "and")
        raise MocapError(f"{names} could each be the answer; keep one")
    return (files or namesakes)[0]


def read_answer(
    path: Path, clip: Clip, windows: Windows, scored: tuple[int, int], reading: Reading
) -> list[Answer]:
    """Arrays in the task's own shape, or else a clip in any format. `scored` is the range of the clip."""
    if is_task(path):
        raise MocapError("this is the task itself, with no array 'rotations' added")
    archive = Archive(path) if holds_arrays(path) else None
    if archive is not None:
        _refuse_stale(archive, clip, windows)
    arrays = _model_arrays(archive, clip, reading)
    held = _frames_held(arrays["rotations"].shape, windows, clip) if arrays else None
    poses = _poses(path, arrays, held is not None) if arrays else poses_in(path, clip, reading)
    if max(np.abs(part).max(initial=0) for part in (poses.rotations, poses.translations)) > MAX_NUMBER:
        raise MocapError("it holds a number too large to compute with")
    if held is not None:
        made, count = on_skeleton(poses, clip, path), len(held)
        parts = [(made.at(slice(n * count, (n + 1) * count)), held) for n in range(len(windows.firsts))]
    else:
        frames = _frames_of_a_clip(
            poses, clip, windows, scored, arrays["rotations"].shape if arrays else None
        )
        made = on_skeleton(poses, clip, path)
        parts = [(made, frames - first) for first in windows.firsts]
    moves = slice(
        0 if arrays and "translations" not in arrays else 1 if poses.translations.ndim == 2 else None
    )
    return [
        Answer(window, windows.keys, *part, moves, poses.scales is not None)
        for window, part in zip(windows.cut(clip), parts, strict=True)
    ]


def shown_answer(
    path: Path, clip: Clip, windows: Windows, number: int, scored: tuple[int, int], reading: Reading
) -> Prediction:
    """The answer for the window of that `number`, at its place in the clip."""
    poses = read_answer(path, clip, windows, scored, reading)[number].at(windows.frames)
    return Prediction(clip, poses, windows.firsts[number] + int(windows.keys[0]), path)


def answers_reading(reading: Reading) -> Reading:
    """An answer is read as its clip was, but is already on the clip's skeleton, and is not cleaned."""
    return reading.raw.with_rig(Reading())


def _refuse_stale(arrays: Arrays, clip: Clip, windows: Windows) -> None:
    """By whatever the answer has kept of its task."""
    if kept := [name for name in ("key_frames", "first_frames", "task_id") if name in arrays]:
        task = task_arrays(clip, windows)
        for name in kept:
            if arrays[name].dtype.kind == "S":
                task[name] = str(task[name]).encode()
            if arrays[name].ravel().tolist() != np.ravel(task[name]).tolist():
                raise MocapError(
                    f"it answers another task, as its '{name}' shows; "
                    "the clip or an option differs from when the tasks were exported"
                )


def _model_arrays(archive: Archive | None, clip: Clip, reading: Reading) -> dict[str, np.ndarray]:
    """Those that the tasks' README asks for; or none, for a file that is to be read as any clip is."""
    if archive is None or is_whole_clip(archive):
        return {}
    arrays = {name: archive[name] for name in (*_OF_EACH_FRAME, *_OF_THE_SKELETON) if name in archive}
    if ALONE in archive:
        arrays["translations" if clip.skeleton.is_marker_set else "rotations"] = archive[ALONE]
    if clip.skeleton.is_marker_set and "translations" in arrays:
        arrays["rotations"] = np.broadcast_to(IDENTITY, (*arrays["translations"].shape[:-1], 4))
    is_quaternions = "rotations" in arrays and arrays["rotations"].shape[-1:] == (4,)
    return arrays if is_quaternions or ("rotations" in arrays and not reading.layout) else {}


def _frames_held(shape: tuple[int, ...], windows: Windows, clip: Clip) -> Ints | None:
    """The frames of each window that rotations of this shape are for, or None if they may be a clip's."""
    count = len(windows.firsts)
    if shape[-1:] == (4,):
        for frames in (windows.frames, windows.hidden):
            if shape[:-2] in ((count, len(frames)), (len(frames),) if count == 1 else None):
                return frames
        if len(shape) == 3:
            return None
    raise _misshapen(shape, windows, clip)


def _misshapen(shape: tuple[int, ...], windows: Windows, clip: Clip) -> MocapError:
    what: Literal["translations", "rotations"] = (
        "translations" if clip.skeleton.is_marker_set else "rotations"
    )
    if what == "translations":
        shape = (*shape[:-1], 3)
    wanted = len(windows.firsts), len(windows.frames), len(clip.skeleton), 4 if what == "rotations" else 3
    is_another_task = len(shape) == len(wanted) and shape[2:] == wanted[2:]
    return MocapError(
        f"its {what} have the shape {shape}, and (windows, frames, nodes, {wanted[-1]}) is {wanted}"
        + "; its task may have had another range or protocol" * is_another_task
    )


def _poses(path: Path, arrays: dict[str, np.ndarray], is_by_window: bool) -> Poses:
    """With the windows end to end."""
    lead = arrays["rotations"].shape[:-2]
    joined = {name: array for name, array in arrays.items() if not (is_by_window and name == "first_frame")}
    for name in _OF_EACH_FRAME:
        if (array := arrays.get(name)) is not None:
            if array.shape[: len(lead)] != lead or array.ndim == len(lead):
                shapes = f"{array.shape}, and its rotations {arrays['rotations'].shape}"
                raise MocapError(f"its {name} have the shape {shapes}")
            joined[name] = array.reshape(np.prod(lead), *array.shape[len(lead) :])
    if (translations := joined.get("translations")) is None:
        joined["translations"] = np.zeros((np.prod(lead), 3))
    elif translations.shape[1:] == (1, 3) and joined["rotations"].shape[1] > 1:
        joined["translations"] = translations[:, 0]
    return read_npz(path, joined)


def _frames_of_a_clip(
    poses: Poses, clip: Clip, windows: Windows, scored: tuple[int, int], bare_shape: tuple[int, ...] | None
) -> Ints:
    try:
        first = first_frame(poses, clip, *scored)
    except MocapError:
        if bare_shape is None:
            raise
        raise _misshapen(bare_shape, windows, clip) from None
    if windows.overlap:
        raise MocapError(
            "at this gap the windows overlap, so a whole clip is no answer; give arrays for each window"
        )
    last, needed = first + len(poses.rotations) - 1, np.add.outer(windows.firsts, windows.hidden[[0, -1]])
    if not first <= needed.min() <= needed.max() <= last:
        raise MocapError(
            f"it covers frames {first} to {last}, and {needed.min()} to {needed.max()} are scored"
        )
    return np.arange(first, last + 1)
