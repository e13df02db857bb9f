"""The work on one clip, which is the same on whatever process or machine it runs."""

import contextlib
import hashlib
import random
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, structs

from mocapstudio.comparison.fitted_keys import fitted_keys
from mocapstudio.comparison.normalising import Spread, training_spread
from mocapstudio.comparison.options import find_body
from mocapstudio.comparison.protocols import Scorer, Trial, transition_windows, window_length
from mocapstudio.comparison.replays import MOST_NODES, Moment, Replay, replayed
from mocapstudio.comparison.windows import Windows
from mocapstudio.document.capture import file_hash
from mocapstudio.evaluation.cases import with_exact_names
from mocapstudio.evaluation.inputs import AnswerFile
from mocapstudio.evaluation.options import Options
from mocapstudio.files.answers import Answer, answers_reading, read_answer
from mocapstudio.files.opening import open_upright
from mocapstudio.files.task_files import task_content
from mocapstudio.interpolation.keying import Keying, choose_keys, frame_range
from mocapstudio.interpolation.plugins import Plugin
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import bridged
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import guess_unit
from mocapstudio.parallel.batch import Outcome, attempt
from mocapstudio.parallel.transfer import InputFile, MethodBundle
from mocapstudio.problems import MocapError, counted

_seeding = threading.Lock()  # a cluster's worker may run several tasks at once, and they share the generators


class Facts(Struct, frozen=True):
    """What is known of a clip's content. Nothing here names its file."""

    frames: int
    start: int  # of the range that is scored
    end: int
    t_pose: bool  # whether an added one was left out
    fps: float
    unit: str  # of its results: "cm", or "file" where the file's own is not known
    size_suggests: str  # a unit
    skeleton: str  # the same for clips whose L2P statistics can be pooled
    nodes: list[str]  # those scored
    body: dict[str, str | float | list[str]]
    warnings: list[str] = []
    cleaning: dict[str, Any] | None = None  # what was done to it first, by the options or as a document


@dataclass(frozen=True)
class Task:
    index: int
    sha256: str
    options: Options
    bundle: MethodBundle
    is_published_split: bool  # LaFAN1's own files have Y up, and a root that faces along its own Y
    wanted: dict[int, list[str]] = field(default_factory=dict)  # the methods to run, by spacing
    spread: Spread | None = None
    answers: Mapping[tuple[str, int], AnswerFile] = field(default_factory=dict)  # as its entry has them
    copies: Mapping[Path, InputFile] = field(default_factory=dict)  # of those, if they have to travel
    moments: Sequence[Moment] = ()  # to replay

    def packed(self) -> "Task":
        copies, reading = {}, answers_reading(self.options.reading)
        for (label, spacing), answer in self.answers.items():
            if label in self.wanted.get(spacing, ()):
                with contextlib.suppress(MocapError):  # the worker then finds it missing
                    copies[answer.path] = InputFile.packed(answer.path, reading)
        return replace(self, copies=copies)


@dataclass
class Done:
    facts: Facts
    trials: dict[int, Trial] = field(default_factory=dict)  # empty where the clip is too short
    spread: Spread | None = None


def survey(task: Task, path: Path) -> Done:
    """The clip's share of the statistics that L2P is scaled by."""
    clip, facts, body = _opened(task, path)
    with np.errstate(all="ignore"):
        spread = training_spread(bridged(clip), facts.start, facts.end, body, or_whole=False)
    if spread and not np.isfinite(spread.squares).all():
        raise MocapError("the clip's lengths are too large to compute with")
    return Done(facts, spread=spread)


def score(task: Task, path: Path) -> Done:
    clip, facts, body = _opened(task, path)
    options, trials = task.options, {}
    wanted = {label for labels in task.wanted.values() for label in labels}
    choices = task.bundle.installed(wanted - set(options.predictions))
    scorer = _scorer(task, clip, facts, body)
    for spacing, labels in task.wanted.items():
        trials[spacing], windows = Trial(), _windows(task, clip, facts, body, spacing)
        if not windows.scored_count:
            continue
        methods = {label: choices[label] for label in labels if label in choices}
        read = {
            k: _read(task, task.answers[k, spacing], clip, facts, windows) for k in labels if k not in choices
        }
        answers = {label: outcome.result for label, outcome in read.items() if outcome.result}
        if options.protocol == "every":
            keying = Keying(windows.keys, facts.start, facts.end)
            trial = scorer.between_keys(keying, {**methods, **{k: each[0] for k, each in answers.items()}})
        else:
            trial = scorer.transitions(spacing, {**methods, **answers})
        for label, outcome in read.items():
            if outcome.error:
                trial.failures[label] = outcome.error
            else:
                trial.scores[label].warnings.extend(
                    told for level, told in outcome.messages if level != "note"
                )
        trials[spacing] = replace(trial, keys=windows.keys.tolist() if options.tolerance else [])
    return Done(facts, trials)


def replay(task: Task, path: Path) -> dict[Moment, Replay]:
    clip, facts, body = _opened(task, path)
    if len(clip.skeleton) > MOST_NODES:
        return {}
    ((spacing, labels),) = task.wanted.items()
    windows = _windows(task, clip, facts, body, spacing)
    entrants: dict[str, Any] = task.bundle.installed(set(labels) - set(task.options.predictions))
    for label in set(labels) - set(entrants):
        if (read := _read(task, task.answers[label, spacing], clip, facts, windows)).error:
            raise MocapError(read.error)
        entrants[label] = read.result
    scorer = _scorer(task, clip, facts, body)
    return {moment: replayed(scorer, windows, moment, entrants) for moment in task.moments}


def _scorer(task: Task, clip: Clip, facts: Facts, body: Body) -> Scorer:
    seeded, translation = partial(_seeded, task), task.options.scoring.translation
    return Scorer(clip, facts.start, facts.end, body, task.spread, seeded, translation=translation)


def export(task: Task, path: Path) -> tuple[Facts, dict[int, bytes]]:
    """The content of each spacing's task file, unless the clip is too short for it."""
    clip, facts, body = _opened(task, path)
    centimetres = body.scale if facts.unit == "cm" else None
    return facts, {
        spacing: task_content(clip, windows, str(facts.body["up"]), centimetres)
        for spacing in task.options.spacings
        if (windows := _windows(task, clip, facts, body, spacing)).scored_count
    }


def _windows(task: Task, clip: Clip, facts: Facts, body: Body, spacing: int) -> Windows:
    options, start, end = task.options, facts.start, facts.end
    if options.protocol != "every":
        return transition_windows(start, end, spacing)
    if options.tolerance is None or end - start < 2:
        return Windows.of_keying(choose_keys(clip, spacing or 1, start=start, end=end))
    choice = task.bundle.installed([options.suited])[options.suited]
    with _seeded(task, start) if isinstance(choice.method, Plugin) else contextlib.nullcontext():
        unit = body.scale if facts.unit == "cm" else None
        keys = fitted_keys(clip, start, end, tolerance=options.tolerance, method=choice.label, unit=unit)
    return Windows.of_keying(choose_keys(clip, keys=keys, start=start, end=end))


def _read(
    task: Task, answer: AnswerFile, clip: Clip, facts: Facts, windows: Windows
) -> Outcome[list[Answer]]:
    """Whatever is wrong with an answer is its model's failure, and never the clip's."""

    def read(path: Path) -> list[Answer]:
        reading = answers_reading(task.options.reading)
        found = read_answer(path, clip, windows, (facts.start, facts.end), reading)
        if file_hash(path) != answer.sha256:
            raise MocapError("the file changed during the run")
        return found

    return attempt(read, task.copies.get(answer.path, InputFile(answer.path)))


def why_too_short(facts: Facts, options: Options, spacing: int) -> str:
    needed = 3 if options.protocol == "every" else window_length(spacing) + 1
    if (count := facts.end - facts.start + 1) >= needed:
        return "the tolerance makes every frame a key, so none is left to score"
    return f"it has {counted(count, 'frame')} to use, and the protocol needs {needed}"


@contextlib.contextmanager
def _seeded(task: Task, frame: int) -> Iterator[None]:
    """A plugin that draws random numbers draws the same ones, whatever ran before it."""
    seed = int.from_bytes(hashlib.sha256(f"{task.options.seed} {task.sha256} {frame}".encode()).digest()[:4])
    with _seeding:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002 - the global generator is the one that plugins may use
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        yield


def _opened(task: Task, path: Path) -> tuple[Clip, Facts, Body]:
    options = task.options
    opened = open_upright(path, options.reading)
    clip, scoring = (
        opened.whole,
        structs.replace(options.scoring, unit=opened.unit_with(options.scoring.unit)),
    )
    if file_hash(path) != task.sha256:
        raise MocapError("the file changed during the run")
    skeleton, (start, end) = clip.skeleton, frame_range(clip, options.start, options.end)
    t_pose = options.start is None and end > 0 and has_added_t_pose(clip)
    start, scoring, up = start + t_pose, with_exact_names(scoring, skeleton), opened.up
    if task.is_published_split:
        scoring, up = structs.replace(scoring, forward=scoring.forward or "Y"), up or "Y"
    body = find_body(clip, start, end, scoring, up)
    with np.errstate(all="ignore"):
        suggested = (
            "cm" if opened.unit and (clip.origin.unit or not options.scoring.unit) else guess_unit(clip).name
        )
    kind = repr((skeleton.parents.tolist(), suggested, body.up))
    facts = Facts(
        frames=clip.frame_count,
        start=start,
        end=end,
        t_pose=t_pose,
        fps=frame_rate(clip.frame_time),
        unit="cm" if scoring.unit else "file",
        size_suggests=suggested,
        skeleton=hashlib.sha256(kind.encode()).hexdigest()[:16],
        nodes=[skeleton.names[node] for node in body.nodes],
        body=body.described(),
        cleaning=opened.cleaning,
    )
    return clip, facts, body
