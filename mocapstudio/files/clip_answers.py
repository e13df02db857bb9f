"""One clip's predictions, of which any may be a model's answer to an exported task, or a folder of those."""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from mocapstudio.comparison.windows import Windows
from mocapstudio.document.capture import Reading
from mocapstudio.files.answers import read_answer
from mocapstudio.files.predictions import Prediction, Predictions, named_predictions, read_predictions
from mocapstudio.files.task_files import is_task, task_arrays
from mocapstudio.formats.arrays.archives import Archive
from mocapstudio.formats.files import located
from mocapstudio.formats.table import readable
from mocapstudio.interpolation.keying import Keying, choose_keys, every_nth, require_frames_to_score
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError, UsageError, notice, one_of, quoted, reporting_to, silent


def read_with_answers(
    given: Predictions | None, clip: Clip, keying: Keying, reading: Reading
) -> tuple[dict[str, Prediction], Keying]:
    """Also the keys that the answers were made from, which the methods must then be given.

    Those are `keying`'s, unless it is on a part of a clip whose task was of the whole.
    """
    found: dict[str, Prediction] = {}
    may_widen = True
    for name, made in named_predictions(given).items():
        if isinstance(made, Clip) or not (os.path.isdir(made) or _is_by_window(made)):  # noqa: PTH112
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


def _is_by_window(file: Path) -> bool:
    """Whether this holds arrays as only an answer to a task does."""
    with contextlib.suppress(MocapError):
        if file.suffix.lower() in (".npz", ".npy"):
            arrays = Archive(file)
            return "task_id" in arrays or ("rotations" in arrays and arrays["rotations"].ndim == 4)
    return False


def _spacing(keying: Keying) -> int:
    return int(keying.keys[1] - keying.keys[0])


def _is_even(keying: Keying) -> bool:
    return keying.keys.tolist() == list(every_nth(_spacing(keying), keying.start, keying.end))


def _of_whole_clip(clip: Clip, keying: Keying) -> Keying | None:
    """The same spacing over all of the clip, if `keying` is an even spacing over a part."""
    with reporting_to(silent):
        whole = choose_keys(clip, _spacing(keying))
    return whole if _is_even(keying) and whole.keys.tolist() != keying.keys.tolist() else None


def _answer(given: Path, clip: Clip, keying: Keying, reading: Reading) -> Prediction:
    keys, faults = keying.keys, []
    ends = int(keys[0]), int(keys[-1])
    windows = Windows.of_keying(Keying(keys, *ends))
    for file in _candidates(given, clip, keying, windows):
        try:
            (answer,) = read_answer(file, clip, windows, ends, reading.raw.with_rig(Reading()))
        except MocapError as error:
            faults.append(str(error) if str(error).startswith(str(file)) else located(file, None, str(error)))
        else:
            return Prediction(clip, answer.at(windows.frames), ends[0], file)
    raise MocapError(faults[0] if faults else located(given, None, _why_missing(given, clip, keying)))


def _candidates(given: Path, clip: Clip, keying: Keying, windows: Windows) -> Iterator[Path]:
    """The file of the clip's name; then any that has its task's id, since an export may change a name."""
    if not given.is_dir():
        yield given
        return
    folders = [given / f"every-{_spacing(keying)}"] if _is_even(keying) else sorted(given.glob("tolerance-*"))
    for files in filter(None, (_named_like(clip, folder) for folder in (*folders, given))):
        if len(files := [file for file in files if not is_task(file)] or files[:1]) > 1:
            names = one_of((quoted(file.name) for file in files), "and")
            raise MocapError(located(files[0].parent, None, f"{names} could each be the answer; keep one"))
        yield files[0]
    wanted = task_arrays(clip, windows)["task_id"]
    for file in sorted(given.rglob("*.npz")):
        with contextlib.suppress(MocapError):
            if "task_id" in (arrays := Archive(file)) and wanted in str(arrays["task_id"]):
                yield file


def _named_like(clip: Clip, folder: Path) -> list[Path]:
    """Of `run/a.npz` and `a.npz`, the first is the answer for `clips/run/a.bvh`."""
    if clip.origin.path is None:
        return []
    _, *parents, _ = (path := Path(os.path.abspath(clip.origin.path))).parts  # noqa: PTH100 - links keep their names
    suffixes = set(readable(clips_only=True)) - {".asf"}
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
    has_gaps = any(name.startswith("gap-") for name in others)
    return f"{cause}; those for gaps are scored by `evaluate` alone" if has_gaps else cause
