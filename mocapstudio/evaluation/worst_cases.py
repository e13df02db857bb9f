"""Reading a finished evaluation back: its ranking, its cases, and each case as a document to look at."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mocapstudio.comparison.fitted_keys import fitted_keys
from mocapstudio.comparison.live import score_live
from mocapstudio.comparison.protocols import transition_windows
from mocapstudio.comparison.windows import Windows
from mocapstudio.document.capture import file_hash
from mocapstudio.document.document import Document
from mocapstudio.document.layers import Predicted
from mocapstudio.evaluation import manifest
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.task_folders import find_answer
from mocapstudio.files.answers import answers_reading, shown_answer
from mocapstudio.files.changes import Changes, changed
from mocapstudio.files.folders import is_folder
from mocapstudio.files.opening import open_upright
from mocapstudio.formats.files import located
from mocapstudio.formats.names import from_text
from mocapstudio.formats.number_tables import MAX_BYTES
from mocapstudio.formats.table import format_of, is_ours
from mocapstudio.formats.tables import cell_number, csv_rows, read_text
from mocapstudio.interpolation.choices import Choice, is_registered
from mocapstudio.problems import MocapError, quoted, warn


class WorstCase(NamedTuple):
    """A method's largest position error on one clip, at one spacing."""

    error: float
    unit: str  # "cm" or "file"
    method: str
    clip: str
    spacing: int
    joint: str
    frame: int


def manifest_of(path: Path) -> Path | None:
    """If `path` is an evaluation's folder or its manifest. A data set may have a manifest.json of its own."""
    file = path / manifest.NAME if is_folder(path) else path
    known = format_of(file)
    if not (known and known.suffix == ".json" and os.path.isfile(file)):  # noqa: PTH113 - this never raises
        return None
    is_finished = file.name == manifest.NAME and os.path.isfile(file.with_name("results.csv"))  # noqa: PTH113
    return file if is_finished or is_ours(file) else None


@dataclass(frozen=True, eq=False)
class Results:
    path: Path  # of the manifest
    record: manifest.Manifest
    cases: tuple[WorstCase, ...]  # the worst first
    ranking: dict[str, float]  # each method's mean, the best first

    @classmethod
    def read(cls, path: Path) -> "Results":
        record, table = manifest.read_manifest(path), path.with_name("results.csv")
        if not table.exists():
            cause = "results.csv is not beside it (`mocapstudio evaluate` with this manifest repeats the run)"
            raise MocapError(located(path, None, cause))
        options, clips = record.options, {clip.name for clip in record.clips}
        spacings = {str(options.shown(spacing)): spacing for spacing in options.spacings}
        cases = []
        columns = "clip", options.spacing_name, "method", "position_max", "worst_joint", "worst_frame", "unit"
        for line, (clip, spacing, method, error, joint, frame, unit) in _cells(table, columns):
            distance, at = cell_number(error), cell_number(frame)
            if clip not in clips or spacing not in spacings:
                raise MocapError(located(table, line, f"this row is not of the run in {path.name}"))
            if distance is not None and at is not None:
                cases.append(WorstCase(distance, unit, method, clip, spacings[spacing], joint, int(at)))
        if not cases:
            raise MocapError(located(table, None, "it has no position error to look at"))
        ranked = path.with_name("ranking.csv")
        rows = _cells(ranked, (options.spacing_name, "method", "mean")) if ranked.exists() else ()
        means = {method: cell_number(mean) or 0.0 for _, (spacing, method, mean) in rows if spacing == "all"}
        ranking = dict(sorted(means.items(), key=lambda pair: pair[1]))
        return cls(path.resolve(), record, tuple(sorted(cases, key=lambda case: -case.error)), ranking)

    @property
    def methods(self) -> list[str]:
        """And predictions, the best first."""
        options = self.record.options
        return list(dict.fromkeys([*self.ranking, *options.methods, *options.predictions]))

    def label(self, method: str) -> str:
        return self.record.presentation.labels.get(method, method)

    def layer_label(self, document: Document, method: str) -> str | None:
        """What one of its methods is called on the stage, if it is there."""
        if is_registered(method):
            with contextlib.suppress(MocapError):
                method = self._choice(method).translated(self.record.options.scoring.translation).label
        return method if method in document.labels else None

    def _place(self, relative: str) -> Path:
        return Path(os.path.normpath(self.path.parent / relative))

    def document(self, case: WorstCase, methods: Sequence[str]) -> Document:
        """The clip as the run read and keyed it, with these of its methods and predictions."""
        options = self.record.options
        clip = next(clip for clip in self.record.clips if clip.name == case.clip)
        if not (now := file_hash(file := self._place(clip.path))):
            raise MocapError(located(file, None, "this clip of the evaluation is not there any more"))
        if now != clip.sha256:
            warn(f"{file.name} has changed since it was evaluated, so its errors may differ from the list's")
        opened = open_upright(file, options.reading)
        whole = replace(opened.as_document(), unit=opened.unit_with(options.scoring.unit))
        whole = whole.without(*whole.labels[1:]).with_methods(self._choices(methods))
        end = whole.last_frame if clip.end is None else clip.end
        whole = changed(whole, Changes(start=clip.start or 0, end=end, keys=()))
        if options.protocol == "every":
            keyed = changed(whole, self._keying(whole, case.spacing))
            return self._with_answers(keyed, whole, case, methods, Windows.of_keying(keyed.keying), 0)

        windows, found = transition_windows(whole.start, whole.end, case.spacing), []
        for number, first in enumerate(windows.firsts):
            if case.frame - first in windows.hidden:
                keys = (first + windows.keys).tolist()
                keyed = changed(whole, Changes(keys=keys, start=keys[0], end=keys[-1]))
                found.append(self._with_answers(keyed, whole, case, methods, windows, number))
        if not found:
            raise MocapError(
                located(file, None, f"frame {case.frame} is in no gap of this clip as it is now")
            )
        # Long gaps overlap, and the results do not say which one the frame was in.
        label = self.layer_label(found[0], case.method) if found[1:] else None
        return max(found, key=lambda each: _largest_error(each, label))

    def _choice(self, label: str) -> Choice:
        return manifest.recorded_choice(self.record, self.path, label)

    def _choices(self, methods: Sequence[str]) -> Iterator[Choice]:
        """Only those already loaded, since a manifest may come from anyone."""
        options = self.record.options
        for label in (label for label in methods if label not in options.predictions):
            try:
                if not is_registered(label):
                    raise MocapError("if it is a plugin, load it with --plugin")
                yield self._choice(label).translated(options.scoring.translation)
            except MocapError as error:
                warn(f"the method {quoted(label)} is not shown: {error}")

    def _keying(self, document: Document, spacing: int) -> Changes:
        options = self.record.options
        if options.tolerance is None:
            return Changes(every=spacing)
        if not is_registered(method := options.suited):
            raise MocapError(f"the keys were chosen for {quoted(method)}; load it with --plugin")
        method = self._choice(method).label
        unit = document.file_unit.centimetres if document.file_unit else None
        frames = document.start, document.end
        return Changes(
            keys=list(
                fitted_keys(document.clip, *frames, tolerance=options.tolerance, method=method, unit=unit)
            )
        )

    def _with_answers(
        self,
        keyed: Document,
        whole: Document,
        case: WorstCase,
        methods: Sequence[str],
        windows: Windows,
        number: int,
    ) -> Document:
        options, clip, scored, shown = self.record.options, keyed.clip, (whole.start, whole.end), []
        entries = [Entry(each.name, self._place(each.path), each.sha256) for each in self.record.clips]
        for label in (label for label in methods if label in options.predictions):
            try:
                folder = self._place(options.predictions[label])
                file = find_answer(folder, entries, case.clip, options, case.spacing)
                motion = shown_answer(file, clip, windows, number, scored, answers_reading(options.reading))
            except MocapError as error:
                warn(f"the prediction {quoted(label)} is not shown: {error}")
                continue
            shown.append(Predicted(label, file, scored, motion))
        return keyed.with_sources(Predicted, shown)


def _largest_error(document: Document, label: str | None) -> float:
    if label is None:
        return 0.0
    scored = score_live(document.clip, {label: document.motion(label)}, document.scored_frames)
    return scored[label].score.position_max


def _cells(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Also once a spreadsheet has saved the table again."""
    content = read_text(path, MAX_BYTES)
    rows = csv_rows(content, path, delimiter=max(",;\t", key=content.partition("\n")[0].count))
    names = [name.strip().lower() for name in next(rows, (1, []))[1]]
    if missing := [column for column in columns if column not in names]:
        raise MocapError(located(path, 1, f"there is no column {quoted(missing[0])}"))
    places = [names.index(column) for column in columns]
    for line, cells in rows:
        if len(cells) <= max(places):
            raise MocapError(located(path, line, "this row is cut short"))
        yield line, [from_text(cells[place]) for place in places]
