"""`convert` from many clips to one character, which gets each as a named animation."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.characters.retargeted import write_onto_character
from mocapstudio.files.characters.writing import is_character
from mocapstudio.files.folders import is_folder, name_outputs
from mocapstudio.files.opening import open_source
from mocapstudio.files.outputs import check_outputs
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.table import is_ours
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip
from mocapstudio.model.matches import Match
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.up_axis import Axis
from mocapstudio.problems import MocapError, Tick, UsageError, counted, notice, printable
from mocapstudio.verbs.arguments import listed
from mocapstudio.verbs.batches import Batch, batch_files, run_batch
from mocapstudio.verbs.results import Result
from mocapstudio.verbs.retargeted import Retargeted


@dataclass(frozen=True, repr=False)
class Joined(Batch):
    """Its table has a row for each clip, with the `animation` that it became."""

    output: Path | None  # None if every clip failed

    def to_dict(self) -> dict[str, Any]:
        output = self.output
        return super().to_dict() | {
            "output": output and str(output),
            "bytes": output and output.stat().st_size,
        }

    def _shown(self) -> Iterator[str]:
        if self.output:
            names = ", ".join(result.to_dict()["animation"] for result in self.results.values())
            yield printable(f"wrote {self.output}: {counted(len(self.results), 'animation')} ({names})")


def is_one_character(output: PathLike) -> bool:
    return is_character(output) and not is_folder(output) and not os.fspath(output).endswith(("/", os.sep))


def join_onto_character(
    given: object,
    output: Path,
    reading: Reading,
    up: Axis | None,
    start: int | None,
    changed: Callable[[Clip, int | None], Animation | Clip],
    other_inputs: Iterable[PathLike | None],
    jobs: int | None,
    progress: Tick | None,
) -> Joined:
    """`changed` makes an animation from a clip that is on the character, and the frame to start at."""
    if not (reading.onto and is_character(reading.onto)):
        raise UsageError(
            "a batch needs a folder as its output, or a glTF character whose animations the clips become "
            "(--onto names it)"
        )
    places = _clips_among(given, reading, Path(reading.onto), output)
    inputs: list[PathLike | None] = [*places, *reading.files.values(), *other_inputs]
    check_outputs(inputs, [output])
    names = {file: printable(path.as_posix()) for file, path in name_outputs(places, Path(), "").items()}
    made: dict[Path, tuple[Animation | Clip, Match]] = {}

    def work(file: Path) -> Result:
        opened = open_source(file, reading, up=up)
        inputs.extend(opened.files)
        clip, first, match = opened.whole, start, opened.clip.origin.match
        assert match
        if start is None and has_added_t_pose(clip):  # no one --start suits clips from several sources
            notice("frame 0 is an added T-pose, and is left out (--start 0 keeps it)")
            first = 1
        made[file] = (motion := changed(clip, first)), match
        figures = {"animation": names[file], "nodes": len(clip.skeleton), "frames": motion.frame_count}
        return Retargeted(output, figures, "", opened.name, match)

    done = run_batch(work, places, jobs, progress)
    if not made:
        return Joined(done._outcomes, None)
    check_outputs(inputs, [output])  # now with the files that the clips refer to
    motions = {names[file]: made[file][0] for file in done.results}
    if not write_onto_character(motions, next(iter(made.values()))[1], output):
        raise MocapError(located(output, None, "the clips cannot be joined in this character"))
    return Joined(done._outcomes, output)


def _clips_among(given: object, reading: Reading, character: Path, output: Path) -> dict[Path, Path]:
    """The character, and the output of an earlier run, may lie in the folder and are no clips."""
    places = batch_files(given, reading, None)
    passed_over = {os.path.realpath(file) for file in (character, *[output] * is_ours(output))}
    passed_over -= {os.path.realpath(file) for file in listed(given)}
    if not (clips := {f: place for f, place in places.items() if os.path.realpath(f) not in passed_over}):
        raise MocapError(located(listed(given)[0], None, "this folder holds no clip besides the character"))
    return clips
