"""An evaluation's CSV files. Numbers have every digit, and an empty cell means nothing to measure."""

import contextlib
import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.metrics import METRICS, OF_THE_ORIGINAL, PER_JOINT
from mocapstudio.comparison.protocols import Trial
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.tasks import Facts
from mocapstudio.formats.files import replacing
from mocapstudio.formats.names import as_text
from mocapstudio.interpolation.choices import ORIGINAL

Row = Iterable[object]


@contextlib.contextmanager
def writing(path: Path, header: Row) -> Iterator[Callable[[Iterable[Row]], None]]:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(header)
        yield writer.writerows


def result_header(options: Options) -> Row:
    originals = (f"{name}_original" for name in OF_THE_ORIGINAL)
    rest = "worst_joint", "worst_frame", "scored_frames", "windows", "npss_weight", "fps", "unit"
    return "clip", options.spacing_name, "method", *METRICS, *originals, *rest


def result_rows(clip: str, facts: Facts, trials: Mapping[int, Trial]) -> Iterator[Row]:
    for spacing, trial in trials.items():
        for label, scores in trial.scores.items():
            if label != ORIGINAL:
                yield (
                    *(as_text(clip), spacing, label),
                    *(scores.metrics[name] for name in METRICS),
                    *(trial.scores[ORIGINAL].metrics[name] for name in OF_THE_ORIGINAL),
                    *(as_text(scores.worst_joint), scores.worst_frame, trial.scored_frames, trial.windows),
                    *(scores.npss_weight, round(facts.fps, 6), facts.unit),
                )


def write_joints(
    path: Path, options: Options, rows: Iterable[tuple[int, str, str, list[float | None]]]
) -> None:
    with writing(path, (options.spacing_name, "method", "joint", *PER_JOINT)) as write:
        write((spacing, label, as_text(joint), *values) for spacing, label, joint, values in rows)


def write_ranking(path: Path, findings: Findings) -> None:
    numbers = "mean", "low", "high", "behind", "behind_low", "behind_high", "wins"
    with writing(path, (findings.spacing, "rank", "method", "metric", *numbers)) as write:
        for spacing, standings in [*findings.by_spacing.items(), ("all", findings.ranking)]:
            write(
                (
                    *(spacing, place, s.method, findings.metric, s.mean, *(s.interval or (None, None))),
                    *(s.behind, *(s.behind_interval or (None, None)), s.wins),
                )
                for place, s in enumerate(standings, 1)
            )
