"""Running `evaluate` on the folder that is being browsed."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

import mocapstudio
from mocapstudio.document.capture import STEPS_OF_CLEAN, Reading
from mocapstudio.evaluation import manifest
from mocapstudio.evaluation.groups import table_in
from mocapstudio.files.samples import DATA
from mocapstudio.problems import MocapError, UsageError, notice, quoted, warn
from mocapstudio.studio.browsing import Browser
from mocapstudio.studio.carrying import carried_reading
from mocapstudio.studio.messages import for_the_window
from mocapstudio.studio.studio import Studio
from mocapstudio.studio.tasks import Progress
from mocapstudio.verbs.evaluate import require_all
from mocapstudio.verbs.evaluation_result import Evaluation
from mocapstudio.verbs.results import Written

Task = Literal["every", "gaps", "lafan1", "tolerance"]


@dataclass
class EvaluationForm:
    """As typed. Semicolons part the entries of a list."""

    task: Task = "every"
    every: str = "4, 8, 16, 32"
    gaps: str = "5, 15, 30, 45"
    lafan1: str = "5, 15, 30, 45"
    tolerance: str = "1cm"
    methods: str = ""
    plugins: str = ""
    predictions: str = ""
    export_tasks: str = ""
    labels: str = ""
    baseline: str = ""
    group: str = ""
    resamples_groups: bool = False
    rank_by: str = "position_mean"
    unit: str | None = None
    strict: bool = False
    output: str = ""


class Evaluator:
    def __init__(self, studio: Studio, browser: Browser) -> None:
        self._studio, self._browser = studio, browser
        self.form = EvaluationForm()
        self.problem = ""  # why the last try was refused
        self._suggested: dict[str, object] = {"methods": "", "unit": None, "output": ""}

    @property
    def base(self) -> Path:
        """What typed paths start from: the folder that holds the clips' folder."""
        assert self._browser.folder
        path = self._browser.folder.path
        return Path.cwd() if path.is_relative_to(DATA) else path.parent

    def suggest(self) -> None:
        """Fill in from what is on show, wherever the user has not typed something else."""
        assert self._browser.folder
        document = self._studio.document
        suggested: dict[str, object] = {
            "methods": ", ".join(document.methods) or "all",
            "unit": None if document.clip.origin.unit else document.unit,
            "output": f"{self._browser.folder.path.name}_results",
        }
        for name, value in suggested.items():
            if getattr(self.form, name) == self._suggested[name]:
                setattr(self.form, name, value)
        self._suggested, self.problem = suggested, ""

    def start(self, ask_again: Callable[[], object]) -> None:
        """`ask_again` is called if the verb refuses, which it may do only once it has looked at the files."""
        folder, tasks = self._browser.folder, self._studio.tasks
        assert folder
        if tasks.find("evaluate"):
            raise MocapError("an evaluation is still running")
        clips, arguments = [folder.path] if folder.is_chosen else list(folder.clips), self._arguments()
        is_strict = self.form.strict
        arguments |= _reading_arguments(carried_reading(self._studio.document, folder.reading))
        arguments["up"] = folder.reading.up

        def work(progress: Progress) -> Evaluation | Written | str:
            try:
                return mocapstudio.evaluate(clips, **arguments, progress=progress)
            except MocapError as error:
                return for_the_window(str(error))

        def finish(result: Evaluation | Written | str) -> None:
            if isinstance(result, str):
                self.problem = result
                ask_again()
                return
            if arguments["output"]:
                self._browser.open_results(arguments["output"] / manifest.NAME)
            else:
                notice(str(result))
            if is_strict:  # after the list is asked for, since what was scored is still worth seeing
                require_all(result)

        self.problem = ""
        self._studio.messages.dismiss()
        tasks.start("evaluate", f"Evaluating {folder.path.name}", work, finish)

    def _arguments(self) -> dict[str, Any]:
        form, group = self.form, self.form.group.strip()
        output, tasks = self._path(form.output), self._path(form.export_tasks)
        predictions = [self._prediction(entry) for entry in _entries(form.predictions)]
        if output is None and (tasks is None or predictions):
            raise UsageError("name a folder for the results")
        if table := table_in(group.strip("\"'")):
            group = f"{self.base / table[0]}{f':{table[1]}' if table[1] else ''}"
        task: dict[str, object] = {
            "gaps" if form.task == "lafan1" else form.task: getattr(form, form.task).strip() or None
        }
        return task | {
            "protocol": "lafan1" if form.task == "lafan1" else None,
            "output": output,
            "methods": form.methods.strip() or None,
            "plugins": [self._path(entry) for entry in _entries(form.plugins)],
            "predictions": predictions,
            "export_tasks": tasks,
            "labels": _entries(form.labels),
            "baseline": form.baseline.strip() or None,
            "group": group or None,
            "bootstrap": "groups" if form.resamples_groups and group else None,
            "rank_by": form.rank_by,
            "unit": form.unit,
        }

    def _path(self, typed: str) -> Path | None:
        text = typed.strip().strip("\"'")
        return self.base / os.path.expanduser(text) if text else None  # noqa: PTH111 - this never raises

    def _prediction(self, entry: str) -> str:
        name, equals, place = entry.partition("=")
        if (folder := self._path(place if equals else entry)) is None:
            raise UsageError(f"a prediction is given as NAME=FOLDER, not {quoted(entry)}")
        return f"{name.strip() if equals else folder.name}={folder}"


def _entries(text: str) -> list[str]:
    return [entry for part in re.split(r"[;\n]", text) if (entry := part.strip())]


def _reading_arguments(reading: Reading) -> dict[str, Any]:
    if left_out := [name.replace("_", " ") for name in reading.asked if name in STEPS_OF_CLEAN]:
        warn(f"an evaluation goes without these steps of the Clean tab: {', '.join(left_out)}")
    return {name: value for name, value in structs.asdict(reading).items() if name not in STEPS_OF_CLEAN}
