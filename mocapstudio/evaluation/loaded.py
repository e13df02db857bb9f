"""Clips and answers that are handed over in memory.

They become files, so that workers can have them and the manifest can repeat the run.
"""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mocapstudio.evaluation import store
from mocapstudio.evaluation.inputs import Entry, entry_for
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.task_folders import task_folder, task_stems
from mocapstudio.files.opening import Opened
from mocapstudio.files.outputs import make_folder
from mocapstudio.files.predictions import named_predictions
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.names import unique
from mocapstudio.formats.npz import write_npz
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import UsageError, near_match, printable, quoted

# By the clip's name, or by its name and a spacing. One clip alone needs no name.
LoadedAnswers = Clip | Mapping[str, Clip] | Mapping[tuple[str, int], Clip]
Answers = PathLike | Iterable[PathLike] | Mapping[str, PathLike | LoadedAnswers]


def stored_clips(loaded: Sequence[tuple[str, Opened]], taken: Sequence[str], folder: Path) -> list[Entry]:
    entries, names = [], unique([*taken, *(name for name, _ in loaded)])[len(taken) :]
    for number, (name, (_, opened)) in enumerate(zip(names, loaded, strict=True)):
        make_folder(folder / store.FOLDER)
        file = folder / store.FOLDER / f"clip-{number}.npz"
        write_npz(opened.whole, file, parse_unit(opened.unit) if opened.unit else None)
        entries.append(entry_for(printable(name), file))
    return sorted(entries, key=lambda entry: entry.name)


def answer_folders(given: Answers | None, folder: Path) -> tuple[dict[str, str], dict[str, LoadedAnswers]]:
    """Each prediction's folder; and the loaded answers, which `store_answers` is yet to put in theirs."""
    loaded: dict[str, LoadedAnswers] = {}
    places: Any = given
    if isinstance(given, Mapping):
        loaded = {name: made for name, made in given.items() if isinstance(made, Clip | Mapping)}
        own = {name: folder / store.FOLDER / f"answers-{number}" for number, name in enumerate(loaded)}
        places = {**given, **own}
    found = named_predictions(places)
    return {name: os.fspath(path) for name, path in found.items() if isinstance(path, Path)}, loaded


def store_answers(loaded: Mapping[str, LoadedAnswers], entries: Sequence[Entry], options: Options) -> None:
    """Under their tasks' names, as a model would write them."""
    stems = dict(zip((entry.name for entry in entries), task_stems(entries), strict=True))
    placed = {label: _by_task(label, answers, stems, options) for label, answers in loaded.items()}
    for label, answers in placed.items():
        shutil.rmtree(folder := Path(options.predictions[label]), ignore_errors=True)  # an earlier run's
        make_folder(folder)
        for place, clip in answers.items():
            make_folder((folder / place).parent)
            write_npz(clip, folder / place, parse_unit(unit) if (unit := clip.origin.unit) else None)


def _by_task(label: str, given: LoadedAnswers, stems: Mapping[str, str], options: Options) -> dict[str, Clip]:
    about = f"the prediction {quoted(label)}"
    if isinstance(given, Clip) and len(stems) > 1:
        raise UsageError(f"{about} needs an answer for each clip, as in {{{quoted(min(stems))}: clip, …}}")
    known, found = {stem: stem for stem in stems.values()} | dict(stems), {}
    for key, clip in ({min(stems): given} if isinstance(given, Clip) else given).items():
        name, spacing = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
        if (name := printable(str(name))) not in known:
            raise UsageError(
                f"{about} answers {quoted(name)}, which is no clip here{near_match(name, stems)}"
            )
        if spacing is None and len(options.spacings) == 1:
            spacing = options.spacings[0]
        if spacing not in options.spacings:
            example = f"({quoted(name)}, {options.spacings[0]})"
            raise UsageError(f"{about} needs a key such as {example}, with one of the spacings or gaps")
        found[f"{task_folder(options, spacing)}/{known[name]}.npz"] = clip
    return found
