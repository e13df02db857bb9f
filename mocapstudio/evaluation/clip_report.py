"""`compare --report`: the evaluation's report, for one clip."""

import contextlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from mocapstudio.comparison.compare import ScoreTable, compare_keyed
from mocapstudio.comparison.findings import Case, Findings, Means
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.comparison.options import ScoreOptions, find_body
from mocapstudio.comparison.protocols import Scorer
from mocapstudio.comparison.ranking import Standing, rank
from mocapstudio.comparison.replays import MOST_NODES, moments, replayed
from mocapstudio.comparison.windows import Windows
from mocapstudio.document.capture import file_hash
from mocapstudio.evaluation.cases import method_flags, studio_command
from mocapstudio.evaluation.options import DEFAULT_EVERY
from mocapstudio.files.opening import Opened
from mocapstudio.formats.files import write_file
from mocapstudio.interpolation.choices import ORIGINAL, Choice
from mocapstudio.interpolation.keying import Keying, choose_keys, every_nth
from mocapstudio.maths.arrays import frozen_ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.up_axis import parse_axis
from mocapstudio.problems import MocapError, counted, reporting_to, silent
from mocapstudio.report.bench_plots import pictures
from mocapstudio.report.page import report_page
from mocapstudio.report.player import Replays


def write_report(
    path: Path,
    result: ScoreTable,
    opened: Opened,
    clip: Clip,
    *,
    scoring: ScoreOptions,
    choices: Sequence[Choice],
    others: Mapping[str, Motion],
    predictions: Mapping[str, Path | None],
    labels: Mapping[str, str],
) -> None:
    """`result` compares `choices` and `others`, of which `predictions` have files."""
    file, reading, cleaned = opened.path or Path(opened.name), opened.reading, opened.cleaned
    chosen = {choice.label: choice.translated(scoring.translation) for choice in choices}

    def case(label: str) -> Case:
        score, flags = result.methods[label], _key_flags(result)
        if label in chosen:
            flags |= method_flags(chosen[label])
        elif made := predictions.get(label):
            flags["prediction"] = f"{label}={made.absolute()}"
        command = studio_command(file, reading, flags | {"frame": score.worst_frame, "unit": scoring.unit})
        return Case(score.position_max, label, file.name, None, score.worst_joint, score.worst_frame, command)

    means: Means = {label: {m: getattr(s, m) for m in METRICS} for label, s in result.methods.items()}
    means[ORIGINAL] = dict.fromkeys(METRICS) | dict(result.original)
    joints = next(iter(result.methods.values())).joints
    body = {name.replace("_", " "): value for name, value in result.body.items()}
    findings = Findings(
        title=f"{counted(len(result.methods), 'method')} on {file.name}",
        summary=f"Frames {result.start} to {result.end}: {counted(len(result.keys), 'key')}, and "
        f"{counted(result.scored_frames, 'frame')} scored."
        + (f" The clip was cleaned first: {cleaned.in_words()}." if cleaned else ""),
        spacing="every",
        unit=result.unit,
        clips=1,
        metric="position_mean",
        ranking=_standings(result),
        by_spacing=_sweep(clip, [c for c in choices if c.label in result.methods], scoring, result),
        means={None: means},
        joints={
            joint: {label: s.joints[joint]["position_mean"] or 0.0 for label, s in result.methods.items()}
            for joint in joints
        },
        cases=list(map(case, result.methods)),
        causes={label: s.blame.explanation for label, s in result.methods.items() if s.blame},
        off_keys=frozenset(label for label, s in result.methods.items() if not s.passes_through_keys),
        cautions=result.cautions,
        left_out=[(f"method {label}", cause) for label, cause in result.failed.items()],
        labels=dict(labels),
        settings={
            "file": f"{file.name}, SHA-256 {file_hash(file)}",
            "frame rate": f"{1 / clip.frame_time:.5g} fps",
            **({"cleaning": cleaned.in_words()} if cleaned else {}),
            "translation": scoring.translation or "each method's own",
            **{
                name: ", ".join(v) or "none found" if isinstance(v, list) else str(v)
                for name, v in body.items()
            },
            "software": f"mocapstudio {version('mocapstudio')}",
        },
    )
    plots = ["ranking", "joints", *(["spacing"] if findings.by_spacing else [])]
    entrants: dict[str, Choice | Sequence[Motion]] = {
        **chosen,
        **{k: [motion] for k, motion in others.items()},
    }
    played = (
        _replays(clip, entrants, scoring, result, findings.cases) if len(clip.skeleton) <= MOST_NODES else {}
    )
    page = report_page(findings, {name: pictures(findings, name)["png"] for name in plots}, played)
    write_file(path, page.encode())


def _replays(
    clip: Clip,
    entrants: Mapping[str, Choice | Sequence[Motion]],
    scoring: ScoreOptions,
    result: ScoreTable,
    cases: Sequence[Case],
) -> Replays:
    start, end = result.start, result.end
    body = find_body(clip, start, end, scoring, parse_axis(str(result.body["up"])))
    scorer = Scorer(clip, start, end, body, translation=scoring.translation)
    windows = Windows.of_keying(Keying(frozen_ints(result.keys), start, end))
    means = {label: score.position_mean for label, score in result.methods.items()}
    chosen = moments({case.method: (case.frame, 0) for case in cases}, means)
    made = {moment: replayed(scorer, windows, moment, entrants) for moment in set(chosen.values())}
    return {case: (chosen[case.method], made[chosen[case.method]]) for case in cases}


def _standings(result: ScoreTable) -> list[Standing]:
    means = [score.position_mean for score in result.methods.values()]
    return rank(list(result.methods), np.array([[means]]), np.ones((1, 1)), seed=0)[-1]


def _spacing(result: ScoreTable) -> int | None:
    """The n of keys that are every nth frame of the range."""
    step = result.keys[1] - result.keys[0]
    return step if list(result.keys) == every_nth(step, result.start, result.end) else None


def _key_flags(result: ScoreTable) -> dict[str, object]:
    every = _spacing(result)
    keys = None if every else ",".join(map(str, result.keys))
    return {"every": every, "keys": keys, "start": result.start, "end": result.end}


def _sweep(
    clip: Clip, choices: Sequence[Choice], scoring: ScoreOptions, result: ScoreTable
) -> dict[int, list[Standing]]:
    standings = {}
    for every in sorted({*DEFAULT_EVERY, _spacing(result) or DEFAULT_EVERY[0]}):
        if choices and every <= result.end - result.start:
            keying = choose_keys(clip, every, start=result.start, end=result.end)
            # A plugin that suits only some spacings is just missing from the others.
            with reporting_to(silent), contextlib.suppress(MocapError):
                standings[every] = _standings(compare_keyed(clip, keying, choices, scoring))
    return standings
