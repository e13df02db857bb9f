"""`compare`: key a clip, run several methods on the same keys, and rank them."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.comparison.audit import WHY_KEYS_ARE_MISSED
from mocapstudio.comparison.columns import length_format
from mocapstudio.comparison.compare import ScoreTable, compare_keyed
from mocapstudio.comparison.metrics import METRICS, OF_THE_ORIGINAL, PER_JOINT, metrics_named
from mocapstudio.comparison.options import ScoreOptions
from mocapstudio.document.capture import Reading
from mocapstudio.evaluation.cases import with_exact_names
from mocapstudio.files.changes import Changes
from mocapstudio.files.clip_answers import is_answer, read_with_answers
from mocapstudio.files.opening import Source, open_upright
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.predictions import Predictions, named_predictions
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.table import output_format
from mocapstudio.interpolation.choices import ORIGINAL, choose_all
from mocapstudio.interpolation.keying import choose_keys
from mocapstudio.interpolation.labels import Labels, read_labels, relabelled
from mocapstudio.problems import counted, notice, printable, warn
from mocapstudio.report.wording import column_format, written
from mocapstudio.verbs.arguments import (
    Frames,
    Methods,
    Names,
    Paths,
    key_frames,
    listed,
    method_files,
    method_names,
    reads_clips,
    unit_text,
)
from mocapstudio.verbs.results import Result, Row, table_of
from mocapstudio.verbs.subjects import subject_of

if TYPE_CHECKING:
    from rich.table import Table


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(ScoreTable, Result):
    """What `compare` gives. `methods` maps each name to its score, the lowest mean position error first.

    Its table has a row for each method, or with `per_joint`, for each method and joint.
    """

    cleaning: Mapping[str, Any] | None = None  # what was done to the clip first
    _name: str = field(default="", compare=False)
    _metrics: tuple[str, ...] = field(default=(), compare=False)  # shown besides the usual ones
    _per_joint: bool = field(default=False, compare=False)
    _labels: Mapping[str, str] = field(default_factory=dict, compare=False)

    def _label(self, method: str) -> str:
        return printable(self._labels.get(method, method))

    def to_dict(self, per_joint: bool | None = None) -> dict[str, Any]:
        figures = super().to_dict(self._per_joint if per_joint is None else per_joint)
        if self._labels:
            figures["methods"] = {m: {"label": self._label(m)} | s for m, s in figures["methods"].items()}
        return {name: value for name, value in figures.items() if not name.startswith("_")}

    def __iter__(self) -> Iterator[Row]:
        for label, score in self.to_dict()["methods"].items():
            found = score.pop("blame") or {}
            score |= {f"blame_{name}": found.get(name) for name in ("joint", "part", "reason")}
            rows = (
                [{"joint": name, **row} for name, row in score["joints"].items()]
                if self._per_joint
                else [score]
            )
            shown = {"label": score["label"]} if self._labels else {}
            yield from ({"method": label, **shown, **row} for row in rows)

    def _shown(self) -> Iterator["str | Table"]:
        unit = "cm" if self.unit == "cm" else "file units"
        yield (
            f"{printable(self._name)}, frames {self.start} to {self.end}: {counted(len(self.keys), 'key')}, "
            f"{counted(self.scored_frames, 'frame')} scored, in {unit}"
        )
        yield f"cleaned first: {self.cleaning['summary']}\n" if self.cleaning else ""
        yield self._ranking()
        if not all(score.passes_through_keys for score in self.methods.values()):
            yield "\n* does not pass through every key"
        yield from self._causes()
        if metrics := self._metrics:
            rows = {label: {m: getattr(score, m) for m in metrics} for label, score in self.methods.items()}
            if set(metrics).intersection(OF_THE_ORIGINAL):
                rows[ORIGINAL] = dict(self.original)
            rows = {self._label(method): row for method, row in rows.items()}
            yield from ("", _numbers("method", rows, metrics, self.unit))
        shown = [m for m in PER_JOINT if m in ("position_mean", "position_max", "rotation_mean", *metrics)]
        for label, score in self.methods.items() if self._per_joint else ():
            yield from (f"\n{self._label(label)}\n", _numbers("joint", score.joints, shown, self.unit))

    def _causes(self) -> Iterator[str]:
        """Methods that fail in the same way are named together."""
        causes: dict[str, list[str]] = {}
        for label, score in self.methods.items():
            if found := score.blame:
                cause = f"the {found.part} of {found.joint}: {found.why}"
                causes.setdefault(cause, []).append(self._label(label))
        if causes:
            yield "\nWhat makes the worst errors"
        for cause, labels in causes.items():
            for indent, text in (("  ", ", ".join(labels)), ("      ", cause)):
                lines = textwrap.wrap(
                    printable(text), 110 - len(indent), break_on_hyphens=False, break_long_words=False
                )
                yield from (indent + line for line in lines)

    def _ranking(self) -> "Table":
        numbers = "position\nmean", "RMS", "worst", "rotation\nmean", "worst"
        table = table_of("#", "method", *numbers, "worst\njoint", "frame", "", text=(1, 7))
        length = length_format(score.position_mean for score in self.methods.values())
        for rank, (label, score) in enumerate(self.methods.items(), 1):
            table.add_row(
                str(rank),
                self._label(label),
                *(
                    format(value, length)
                    for value in (score.position_mean, score.position_rms, score.position_max)
                ),
                f"{score.rotation_mean:.3f}°",
                f"{score.rotation_max:.1f}°",
                printable(score.worst_joint),
                str(score.worst_frame),
                "" if score.passes_through_keys else "*",
                style="bold" if rank == 1 else None,
            )
        return table


def _numbers(
    heading: str, rows: Mapping[str, Mapping[str, float | None]], metrics: Sequence[str], unit: str
) -> "Table":
    table = table_of(heading, *(f"{m}\n{METRICS[m].unit_in(unit)}".strip() for m in metrics), text=[0])
    # Joints that barely move would otherwise set the number of digits.
    typical = {m: max((row.get(m) or 0.0 for row in rows.values()), default=0.0) / 30 for m in metrics}
    for name, row in rows.items():
        table.add_row(printable(name), *(written(row.get(m), column_format([typical[m]])) for m in metrics))
    return table


def score_options(
    unit: str | float | None,
    translation: str | None,
    joints: Names | None,
    feet: Names | None,
    floor: float | None,
    forward: str | None,
) -> ScoreOptions:
    return ScoreOptions(
        unit=unit_text(unit),
        translation=translation,
        joints=tuple(map(str, listed(joints))) or None,
        feet=tuple(map(str, listed(feet))) or None,
        floor=None if floor is None else float(floor),
        forward=forward,
    )


@reads_clips
def compare(
    clip: Source,
    methods: Methods | None = None,
    *,
    every: int | None = None,
    keys: Frames | None = None,
    tolerance: str | float | None = None,
    count: int | None = None,
    max_angle: float | None = None,
    start: int | None = None,
    end: int | None = None,
    unit: str | float | None = None,
    translation: str | None = None,
    joints: Names | None = None,
    feet: Names | None = None,
    floor: float | None = None,
    forward: str | None = None,
    up: str | None = None,
    predictions: Predictions | None = None,
    labels: Labels | None = None,
    metrics: Names | None = None,
    per_joint: bool = False,
    report: PathLike | None = None,
    plugins: Paths | None = None,
    source: PathLike | None = None,
    **reading: Any,
) -> Comparison:
    """Score `methods`, by default all, on the frames between keys. Keys are chosen as in `key`.

    A method is a name or a function. A saved document brings its own keys, methods and range.

    In place of `every`, a `tolerance` or a `count` chooses the best whole poses as `reduce` does, with `keys`
    among them. They suit slerp if it is among the methods or a task is answered, and otherwise the first.

    `unit` is the file's unit: 'mm', 'cm', 'dm', 'm', 'in', 'cmu' or a number of centimetres. With it, lengths
    are reported in centimetres. `up` is its up axis, in place of a guess.

    `translation` ('linear', 'cubic' or 'original') replaces every method's own. `joints` names the nodes to
    score. `predictions` are clips or files made elsewhere, by name, with the skeleton and rate of `clip`.
    A folder of answers to `evaluate`'s tasks gives this clip's. `report` is a web page to write.
    `labels` are the names to show for methods and predictions.

    `clean` repairs the clip's glitches and gaps first, and `filter` smooths it; predictions are left alone.

    A plugin that fails gets a `MocapWarning` and an entry in `failed`, and the others go on.

    >>> mocapstudio.compare("walk.bvh", every=8).methods["quat-slerp"].position_mean
    """
    shown, (frames, key_files) = tuple(metrics_named(listed(metrics))), key_frames(keys)
    if report is not None:
        output_format(report, "report")
    with method_names(methods, plugins) as names:
        opened = open_upright(clip, Reading(up=up, **reading), source)
        flags = Changes(methods=names, every=every, keys=frames, start=start, end=end, unit=unit_text(unit))
        subject = subject_of(opened, flags)
        choices = () if subject.methods == [] and opened.document else choose_all(subject.methods)
        has_tasks = any(isinstance(x, Path) and is_answer(x) for x in named_predictions(predictions).values())
        subject = subject.keyed_by_error(flags, tolerance, count, max_angle, has_tasks)
        options = score_options(subject.unit, translation, joints, feet, floor, forward)
        options = with_exact_names(options, subject.clip.skeleton)
        keying = choose_keys(subject.clip, subject.every, subject.keys, subject.start, subject.end)
        given, keying = read_with_answers(predictions, subject.clip, keying, opened.reading)
        files = {made.name: made.path for made in (opened.document.predictions if opened.document else ())}
        files |= {name: made.path for name, made in given.items()}
        check_outputs([*opened.files, *key_files, *files.values(), *method_files(choices, plugins)], [report])
        called = read_labels(labels, [*(choice.label for choice in choices), *subject.others, *given])
        others = {**subject.others, **given}
        result = compare_keyed(subject.clip, keying, choices, options, others, opened.up)
        result = replace(result, cautions=[relabelled(each, called) for each in result.cautions])
        for caution in result.cautions:
            warn(caution)
        off_keys = {label for label, score in result.methods.items() if not score.passes_through_keys}
        if result.cautions and off_keys - {c.label for c in choices if not c.method.passes_through_keys}:
            notice(WHY_KEYS_ARE_MISSED)
        if report is not None:
            from mocapstudio.evaluation.clip_report import write_report  # matplotlib is slow to import

            write_report(
                Path(report),
                result,
                opened,
                subject.clip,
                scoring=options,
                choices=choices,
                others=others,
                predictions=files,
                labels=called,
            )
            notice(f"wrote {report}")
    if options.unit is None and (report or "foot_skate" in shown):
        notice(f"foot skate takes the file's unit to be {result.body['file_unit']} (--unit sets it)")
    return Comparison(
        **vars(result),
        cleaning=opened.cleaning,
        _name=opened.name,
        _metrics=shown,
        _per_joint=per_joint,
        _labels=called,
    )
