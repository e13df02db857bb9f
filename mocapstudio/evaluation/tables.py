"""An evaluation's CSV files. Numbers have every digit, and an empty cell means nothing to measure.

Columns for labels, groups and a baseline come last, and only where those were given.
"""

import contextlib
import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from mocapstudio.comparison.findings import Findings, Group
from mocapstudio.comparison.metrics import METRICS, OF_THE_ORIGINAL, PER_JOINT
from mocapstudio.comparison.protocols import Trial
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.presentation import Presentation
from mocapstudio.evaluation.tasks import Facts
from mocapstudio.formats.files import replacing
from mocapstudio.formats.names import as_text
from mocapstudio.interpolation.choices import ORIGINAL

Row = Iterable[object]

_PLAIN = Presentation()


@contextlib.contextmanager
def writing(path: Path, header: Row) -> Iterator[Callable[[Iterable[Row]], None]]:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(header)
        yield writer.writerows


def _label(labels: Mapping[str, str], method: str) -> list[str]:
    return [as_text(labels.get(method, method))] if labels else []


def result_header(options: Options, presentation: Presentation = _PLAIN) -> Row:
    originals = (f"{name}_original" for name in OF_THE_ORIGINAL)
    rest = "worst_joint", "worst_frame", "scored_frames", "windows", "npss_weight", "fps", "unit"
    added = ["label"] * bool(presentation.labels) + ["group"] * bool(presentation.groups)
    return "clip", options.spacing_name, "method", *METRICS, *originals, *rest, *added


def result_rows(
    clip: str, facts: Facts, trials: Mapping[int | str, Trial], presentation: Presentation = _PLAIN
) -> Iterator[Row]:
    group = [as_text(presentation.group_of(clip))] if presentation.groups else []
    for spacing, trial in trials.items():
        for label, scores in trial.scores.items():
            if label != ORIGINAL:
                yield (
                    *(as_text(clip), spacing, as_text(label)),
                    *(scores.metrics[name] for name in METRICS),
                    *(trial.scores[ORIGINAL].metrics[name] for name in OF_THE_ORIGINAL),
                    *(as_text(scores.worst_joint), scores.worst_frame, trial.scored_frames, trial.windows),
                    *(scores.npss_weight, round(facts.fps, 6), facts.unit),
                    *(*_label(presentation.labels, label), *group),
                )


def write_joints(
    path: Path,
    options: Options,
    rows: Iterable[tuple[int, str, str, list[float | None]]],
    presentation: Presentation = _PLAIN,
) -> None:
    header = options.spacing_name, "method", "joint", *PER_JOINT, *["label"] * bool(presentation.labels)
    with writing(path, header) as write:
        write(
            (
                options.shown(spacing),
                as_text(method),
                as_text(joint),
                *values,
                *_label(presentation.labels, method),
            )
            for spacing, method, joint, values in rows
        )


def write_ranking(path: Path, findings: Findings) -> None:
    with writing(path, _ranking_header(findings)) as write:
        write(_ranking_rows(findings, findings))


def write_groups(path: Path, findings: Findings) -> None:
    with writing(path, ("group", "clips", *_ranking_header(findings))) as write:
        for name, group in findings.groups.items():
            write((as_text(name), group.clips, *row) for row in _ranking_rows(findings, group))


def _ranking_header(findings: Findings) -> Row:
    numbers = "mean", "low", "high", "behind", "behind_low", "behind_high", "wins"
    paired = "baseline", "difference", "difference_low", "difference_high", "p_value", "p_holm"
    added = *["label"] * bool(findings.labels), *paired * bool(findings.baseline)
    return findings.spacing, "rank", "method", "metric", *numbers, *added


def _ranking_rows(findings: Findings, among: Findings | Group) -> Iterator[Row]:
    spacings = ((findings.shown(spacing), standings) for spacing, standings in among.by_spacing.items())
    for spacing, standings in [*spacings, ("all", among.ranking)]:
        for place, s in enumerate(standings, 1):
            paired = s.difference, *(s.difference_interval or (None, None)), s.p_value, s.p_holm
            yield (
                *(spacing, place, as_text(s.method), findings.metric, s.mean, *(s.interval or (None, None))),
                *(s.behind, *(s.behind_interval or (None, None)), s.wins),
                *_label(findings.labels, s.method),
                *((as_text(findings.baseline), *paired) if findings.baseline else ()),
            )
