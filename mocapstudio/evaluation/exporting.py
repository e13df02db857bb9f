"""`--export-tasks`: a folder of all that a method may see, for a model that runs elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mocapstudio.evaluation import tasks
from mocapstudio.evaluation.inputs import Entry, split_by_subject
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.task_folders import task_folder, task_stems
from mocapstudio.files.outputs import check_outputs, file_identity, make_folder
from mocapstudio.files.task_files import is_task
from mocapstudio.formats.files import PathLike, located, write_file
from mocapstudio.interpolation.choices import choose
from mocapstudio.parallel.batch import run_each, workers_for
from mocapstudio.parallel.transfer import MethodBundle
from mocapstudio.problems import MocapError, Tick, warn

README = "README.md"
_README_TEXT = Path(__file__).with_name("tasks_readme.md")


@dataclass
class Exported:
    tasks: int = 0
    clips: int = 0
    left_out: dict[str, str] = field(default_factory=dict)  # why, by clip


def check_task_folder(
    folder: Path, entries: Sequence[Entry], options: Options, inputs: Iterable[PathLike | None], force: bool
) -> None:
    places = (place for of_a_clip in _places(folder, entries, options) for place in of_a_clip.values())
    check_outputs(inputs, derived=[folder / README, *places], force=force, may_replace=_is_ours)


def _is_ours(file: Path) -> bool:
    if file.name != README:
        return is_task(file)
    with file.open("rb") as stream:
        return stream.readline(200).strip() == _README_TEXT.read_bytes().splitlines()[0]


def _places(folder: Path, entries: Sequence[Entry], options: Options) -> list[dict[int, Path]]:
    return [
        {spacing: folder / task_folder(options, spacing) / f"{stem}.npz" for spacing in options.spacings}
        for stem in task_stems(entries)
    ]


def export_tasks(
    entries: Sequence[Entry],
    folder: Path,
    options: Options,
    jobs: int | None,
    scheduler: str | None,
    tick: Tick,
) -> Exported:
    is_split = options.protocol == "lafan1" and not split_by_subject(entries)
    bundle = MethodBundle.for_methods([choose(options.suited)] if options.tolerance else [])
    pending = [
        (tasks.Task(index, entry.sha256, options, bundle, is_split), entry.path)
        for index, entry in enumerate(entries)
        if entry.is_tested and not entry.error
    ]
    places, written = _places(folder, entries, options), list[Path]()
    causes, clips = {index: entry.error for index, entry in enumerate(entries) if entry.error}, 0
    with workers_for(len(pending), jobs, scheduler, bundle) as workers:
        make_folder(folder)
        for task, outcome in run_each(workers, tasks.export, pending, options.reading, tick):
            if outcome.result is None:
                causes[task.index] = str(outcome.error)
                continue
            facts, contents = outcome.result
            for spacing, content in contents.items():
                _write(places[task.index][spacing], content)
                written.append(places[task.index][spacing])
            clips += bool(contents)
            if short := [spacing for spacing in options.spacings if spacing not in contents]:
                causes[task.index] = tasks.why_too_short(facts, options, short[-1])
            for message in (message for level, message in outcome.messages if level == "warning"):
                warn(f"{entries[task.index].name}: {message}")
    left_out = {entries[index].name: causes[index] for index in sorted(causes)}
    for name, why in left_out.items():
        warn(f"{name} is skipped: {why}")
    if not written:
        raise MocapError("no clip gives a task")
    _write(folder / README, _README_TEXT.read_bytes())
    new = set(map(file_identity, written))  # not by name: a disk may spell a folder as it was first made
    if older := [f for f in folder.glob("*-*/**/*.npz") if file_identity(f) not in new and is_task(f)]:
        others = f" (as are {len(older) - 1:,} more)" * (len(older) > 1)
        warn(located(min(older), None, f"this task is left from an earlier export{others}"))
    return Exported(len(written), clips, left_out)


def _write(file: Path, content: bytes) -> None:
    make_folder(file.parent)
    write_file(file, content)
