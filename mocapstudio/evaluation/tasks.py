"""The work on one clip, which is the same on whatever process or machine it runs."""

import contextlib
import hashlib
import random
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, structs

from mocapstudio.comparison.normalising import Spread, training_spread
from mocapstudio.comparison.options import find_body
from mocapstudio.comparison.protocols import Scorer, Trial, window_length, window_starts
from mocapstudio.document.capture import file_hash
from mocapstudio.evaluation.cases import with_exact_names
from mocapstudio.evaluation.options import Options
from mocapstudio.files.opening import open_source
from mocapstudio.interpolation.keying import choose_keys, frame_range
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import bridged
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import guess_unit
from mocapstudio.parallel.transfer import MethodBundle
from mocapstudio.problems import MocapError, counted

_seeding = threading.Lock()  # a cluster's worker may run several tasks at once, and they share the generators


class Facts(Struct, frozen=True):
    """What is known of a clip's content. Nothing here names its file."""

    frames: int
    start: int  # 1 after an added T-pose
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


@dataclass
class Done:
    facts: Facts
    trials: dict[int, Trial] = field(default_factory=dict)  # empty where the clip is too short
    spread: Spread | None = None


def survey(task: Task, path: Path) -> Done:
    """The clip's share of the statistics that L2P is scaled by."""
    clip, facts, body = _opened(task, path)
    with np.errstate(all="ignore"):
        spread = training_spread(bridged(clip), facts.start, facts.frames - 1, body, or_whole=False)
    if spread and not np.isfinite(spread.squares).all():
        raise MocapError("the clip's lengths are too large to compute with")
    return Done(facts, spread=spread)


def score(task: Task, path: Path) -> Done:
    clip, facts, body = _opened(task, path)
    choices = task.bundle.installed({label for labels in task.wanted.values() for label in labels})
    start, end, trials = facts.start, facts.frames - 1, {}
    scorer = Scorer(clip, start, end, body, task.spread, partial(_seeded, task))
    for spacing, labels in task.wanted.items():
        entrants = {label: choices[label].translated(task.options.scoring.translation) for label in labels}
        trials[spacing] = Trial()
        if task.options.protocol != "every":
            if window_starts(start, end, spacing):
                trials[spacing] = scorer.transitions(spacing, entrants)
        elif end - start >= 2:
            trials[spacing] = scorer.between_keys(choose_keys(clip, spacing, start=start), entrants)
    return Done(facts, trials)


def why_too_short(facts: Facts, options: Options, spacing: int) -> str:
    needed = 3 if options.protocol == "every" else window_length(spacing) + 1
    return f"it has {counted(facts.frames - facts.start, 'frame')} to use, and the protocol needs {needed}"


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
    opened = open_source(path, options.reading)
    clip, scoring = (
        opened.whole,
        structs.replace(options.scoring, unit=opened.unit_with(options.scoring.unit)),
    )
    if file_hash(path) != task.sha256:
        raise MocapError("the file changed during the run")
    skeleton, (_, end) = clip.skeleton, frame_range(clip)
    start, scoring = int(has_added_t_pose(clip)), with_exact_names(scoring, skeleton)
    if task.is_published_split:
        body = find_body(clip, start, end, structs.replace(scoring, forward=scoring.forward or "Y"), "Y")
    else:
        body = find_body(clip, start, end, scoring)
    with np.errstate(all="ignore"):
        suggested = (
            "cm" if opened.unit and (clip.origin.unit or not options.scoring.unit) else guess_unit(clip).name
        )
    kind = repr((skeleton.parents.tolist(), suggested, body.up))
    facts = Facts(
        frames=clip.frame_count,
        start=start,
        fps=frame_rate(clip.frame_time),
        unit="cm" if scoring.unit else "file",
        size_suggests=suggested,
        skeleton=hashlib.sha256(kind.encode()).hexdigest()[:16],
        nodes=[skeleton.names[node] for node in body.nodes],
        body=body.described(),
        cleaning=opened.cleaning,
    )
    return clip, facts, body
