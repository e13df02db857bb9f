"""One clip's predictions, of which any may be a model's answer to an exported task, or a folder of those."""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mocapstudio.comparison.normalising import CONTEXT
from mocapstudio.comparison.protocols import transition_windows, window_keys
from mocapstudio.comparison.windows import Windows
from mocapstudio.document.capture import Reading
from mocapstudio.files.answers import (
    answer_among,
    answer_suffixes,
    answers_reading,
    holds_arrays,
    shown_answer,
)
from mocapstudio.files.folders import is_folder
from mocapstudio.files.predictions import Prediction, Predictions, named_predictions, read_predictions
from mocapstudio.files.task_files import task_arrays
from mocapstudio.formats.arrays.archives import ALONE, Archive
from mocapstudio.formats.files import located
from mocapstudio.interpolation.keying import Keying, choose_keys, every_nth, require_frames_to_score
from mocapstudio.model.clip import Clip
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.problems import MocapError, UsageError, notice, one_of, quoted, reporting_to, silent


class _Task(NamedTuple):
    """One that may have had these keys in its window of that `number`."""

    folders: str  # a pattern for where its answer lies in a model's folder
    windows: Windows
    number: int
    scored: tuple[int, int]


def read_with_answers(
    given: Predictions | None, clip: Clip, keying: Keying, reading: Reading
) -> tuple[dict[str, Prediction], Keying]:
    """Also the keys that the answers were made from, which the methods must then be given.

    Those are `keying`'s, unless it is on a part of a clip whose task was of the whole.
    """
    found: dict[str, Prediction] = {}
    may_widen = True
    for name, made in named_predictions(given).items():
        if isinstance(made, Clip) or not is_answer(made):
            found |= read_predictions({name: made}, clip, keying.start, keying.end, reading)
            continue
        if len(keying.keys) < 2:
            raise UsageError(
                f"the answers of {quoted(name)} need the keys of their task (--every gives them)"
            )
        require_frames_to_score(clip, keying)
        try:
            found[name] = _answer(made, clip, keying, reading)
        except MocapError as error:
            if not (may_widen and (whole := _of_whole_clip(clip, keying))):
                raise
            try:
                found[name] = _answer(made, clip, whole, reading)
            except MocapError:
                raise error from None
            notice(f"the keys are those of the whole clip, from which {quoted(name)} was made")
            keying = Keying(whole.keys, keying.start, keying.end)
        may_widen = False
    return found, keying


def is_answer(path: Path) -> bool:
    """Whether this is a model's folder, or holds arrays as only an answer to a task does."""
    with contextlib.suppress(MocapError):
        if holds_arrays(path) and not is_folder(path):
            arrays = Archive(path)
            turns = (arrays[name] for name in ("rotations", ALONE) if name in arrays)
            return "task_id" in arrays or any(
                each.ndim == 4 and (ALONE not in arrays or each.shape[-1] == 4) for each in turns
            )
    return is_folder(path)


def _spacing(keying: Keying) -> int:
    return int(keying.keys[1] - keying.keys[0])


def _is_even(keying: Keying) -> bool:
    return keying.keys.tolist() == list(every_nth(_spacing(keying), keying.start, keying.end))


def _of_whole_clip(clip: Clip, keying: Keying) -> Keying | None:
    """The same spacing over all of the clip, if `keying` is an even spacing over a part."""
    with reporting_to(silent):
        whole = choose_keys(clip, _spacing(keying))
    return whole if _is_even(keying) and whole.keys.tolist() != keying.keys.tolist() else None


def _tasks(clip: Clip, keying: Keying) -> list[_Task]:
    """A gap's windows are counted from the start of the run's range: this one, or else the whole clip."""
    first, last = ends = int(keying.keys[0]), int(keying.keys[-1])
    if keying.keys.tolist() == window_keys(first, gap := last - first - CONTEXT) and gap:
        ranges = (keying.start, keying.end), (int(has_added_t_pose(clip)), clip.frame_count - 1)
        laid = {scored: transition_windows(*scored, gap) for scored in ranges}
        if found := [
            _Task(f"gap-{gap}", windows, windows.firsts.index(first), scored)
            for scored, windows in laid.items()
            if first in windows.firsts
        ]:
            return found
    folders = f"every-{_spacing(keying)}" if _is_even(keying) else "tolerance-*"
    return [_Task(folders, Windows.of_keying(Keying(keying.keys, *ends)), 0, ends)]


def _answer(given: Path, clip: Clip, keying: Keying, reading: Reading) -> Prediction:
    faults = []
    for task in _tasks(clip, keying):
        for file in _candidates(given, clip, task):
            try:
                return shown_answer(file, clip, *task[1:], answers_reading(reading))
            except MocapError as error:
                cause = str(error)
                faults.append(cause if cause.startswith(str(file)) else located(file, None, cause))
    raise MocapError(faults[0] if faults else located(given, None, _why_missing(given, clip, keying)))


def _candidates(given: Path, clip: Clip, task: _Task) -> Iterator[Path]:
    """The file of the clip's name; then any that has its task's id, since an export may change a name."""
    if not given.is_dir():
        yield given
        return
    folders = sorted(given.glob(task.folders))
    for files in filter(None, (_named_like(clip, folder) for folder in (*folders, given))):
        try:
            yield answer_among(files)
        except MocapError as error:
            raise MocapError(located(files[0].parent, None, str(error))) from None
    wanted = task_arrays(clip, task.windows)["task_id"]
    for file in sorted(given.rglob("*.npz")):
        with contextlib.suppress(MocapError):
            if "task_id" in (arrays := Archive(file)) and wanted in str(arrays["task_id"]):
                yield file


def _named_like(clip: Clip, folder: Path) -> list[Path]:
    """Of `run/a.npz` and `a.npz`, the first is the answer for `clips/run/a.bvh`."""
    if clip.origin.path is None:
        return []
    _, *parents, _ = (path := Path(os.path.abspath(clip.origin.path))).parts  # noqa: PTH100 - links keep their names
    suffixes = answer_suffixes()
    for skipped in range(len(parents) + 1):
        beside = sorted(folder.joinpath(*parents[skipped:]).glob(f"{glob.escape(path.stem)}.*"))
        beside = [file for file in beside if file.stem == path.stem and file.suffix.lower() in suffixes]
        if files := [file for file in beside if file.resolve() != path.resolve()]:
            return files
    return []


def _why_missing(folder: Path, clip: Clip, keying: Keying) -> str:
    others = [each.name for each in sorted(folder.glob("*-*")) if _named_like(clip, each)]
    spacings = [f"--every {name[6:]}" for name in others if name.startswith("every-")]
    keys = f"a key every {_spacing(keying)} frames" if _is_even(keying) else "these keys"
    cause = f"it has no answer for this clip with {keys}"
    if spacings:
        return f"{cause}, only for {one_of(spacings, 'and')}"
    if gaps := [int(name[4:]) for name in others if name.startswith("gap-") and name[4:].isdecimal()]:
        first, *_, last, target = window_keys(int(has_added_t_pose(clip)), gap := max(gaps))
        return f"{cause}; its first gap of {gap} frames has --keys {first}-{last},{target}"
    return cause
