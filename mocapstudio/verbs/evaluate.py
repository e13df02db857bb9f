"""`evaluate`: rank methods over many clips."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from msgspec import structs

from mocapstudio.comparison.metrics import metric_named
from mocapstudio.comparison.options import ScoreOptions
from mocapstudio.document.capture import Reading
from mocapstudio.evaluation import evaluating, exporting, inputs, manifest
from mocapstudio.evaluation.groups import Grouping, table_in
from mocapstudio.evaluation.loaded import Answers, answer_folders, store_answers, stored_clips
from mocapstudio.evaluation.options import Options, chosen_protocol
from mocapstudio.evaluation.presentation import Presentation
from mocapstudio.evaluation.task_folders import find_answers
from mocapstudio.files.folders import find_clips
from mocapstudio.files.opening import Opened, files_read, open_source
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.scratch import scratch_folder
from mocapstudio.formats.table import format_of, is_ours
from mocapstudio.interpolation.choices import choose_all
from mocapstudio.interpolation.labels import Labels
from mocapstudio.model.clip import Clip
from mocapstudio.problems import (
    MocapError,
    Tick,
    UsageError,
    counted,
    notice,
    reporting_to,
    silent,
    warn,
    within,
)
from mocapstudio.verbs.arguments import (
    Methods,
    Names,
    Paths,
    listed,
    method_files,
    method_names,
    reads_clips,
    unit_text,
)
from mocapstudio.verbs.compare import score_options
from mocapstudio.verbs.evaluation_result import Evaluation
from mocapstudio.verbs.results import Written

_EXPORT_SHARE = 0.2  # of the progress bar, if the clips are scored too


def require_all(result: Evaluation | Written) -> Evaluation | Written:
    """For `--strict`."""
    if left_out := list(result.to_dict()["left_out"]):
        others = f" and {len(left_out) - 1:,} more were" if left_out[1:] else " was"
        raise MocapError(f"{left_out[0]}{others} left out, which a strict run does not allow")
    return result


@reads_clips
def evaluate(
    clips: PathLike | Clip | Iterable[PathLike | Clip] | Mapping[str, PathLike | Clip],
    output: PathLike | None = None,
    *,
    methods: Methods | None = None,
    every: int | str | Iterable[int | str] | None = None,
    gaps: int | str | Iterable[int | str] | None = None,
    protocol: str | None = None,
    tolerance: str | float | None = None,
    start: int | None = None,
    end: int | None = None,
    predictions: Answers | None = None,
    export_tasks: PathLike | None = None,
    strict: bool = False,
    labels: Labels | None = None,
    baseline: str | None = None,
    group: Grouping | None = None,
    bootstrap: str | None = None,
    rank_by: str | None = None,
    seed: int | None = None,
    unit: str | float | None = None,
    translation: str | None = None,
    joints: Names | None = None,
    feet: Names | None = None,
    floor: float | None = None,
    forward: str | None = None,
    up: str | None = None,
    plugins: Paths | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Evaluation | Written:
    """Rank `methods` over files, folders or loaded clips, at several key spacings or lengths of gap.

    Tables, plots, a report and a manifest go to the folder `output`, where an interrupted run resumes. Given
    an earlier run's manifest in place of clips, it repeats that run. The rest is as in `compare`.

    `export_tasks` is a folder to write all that a method may see into. With no `output` or `predictions`,
    nothing is then scored. `predictions` are the folders in which models have answered those tasks, by name.
    In place of a folder, give whole clips by the names of those they answer, or by name and spacing.

    `labels` are the names to show, by method. Every other method is tested against `baseline`. `group` splits
    the results: it is 'folder', a regular expression, a CSV file, or each clip's group by its name. With
    `bootstrap='groups'`, intervals and tests take groups as their units. These and `rank_by` can change
    without scoring again, also beside a manifest.

    With `strict`, a clip or a method that is left out is an error, raised once all else is written.

    >>> mocapstudio.evaluate("clips/", "results/", every=[8, 16], unit="cmu").to_pandas()
    """
    scoring = score_options(unit, translation, joints, feet, floor, forward)
    read_as = Reading(up=up, **reading)
    given = [*clips.items()] if isinstance(clips, Mapping) else [(None, each) for each in listed(clips)]
    if not given:
        raise UsageError("there is no clip to evaluate")
    paths, loaded, earlier = list[Path](), list[tuple[str, Opened]](), None
    for label, each in given:
        if label is None and isinstance(each, str | os.PathLike):
            paths.append(Path(each))
        else:
            # Its task takes the steps.
            opened = open_source(each, Reading() if isinstance(each, Clip) else read_as.raw)
            loaded.append((str(opened.clip.origin.name or "clip" if label is None else label), opened))
    with method_names(methods, plugins) as names, contextlib.ExitStack() as scratch:
        folder = Path(scratch.enter_context(scratch_folder()) if output is None else output)
        answers, loaded_answers = answer_folders(predictions, folder)
        if record := _manifest_at(paths[0], read_as) if paths else None:
            flags = (methods, every, gaps, protocol, tolerance, start, end, seed)
            if any(flag is not None for flag in flags) or (scoring, read_as) != (ScoreOptions(), Reading()):
                raise UsageError(
                    "a manifest sets every option that has a say in a score, "
                    "but --label, --baseline, --group, --bootstrap and --rank-by can change"
                )
            earlier = manifest.read_manifest(record)
            options = manifest.recorded_options(earlier, record, answers)
            options = structs.replace(options, rank_by=metric_named(rank_by or options.rank_by))
            choices = manifest.recorded_choices(earlier, record)
            entries = manifest.recorded_entries(earlier, record, paths[1:])
        else:
            kind, spacings = chosen_protocol(
                [*map(str, listed(every))], [*map(str, listed(gaps))], protocol, tolerance
            )
            choices = {choice.label: choice for choice in choose_all(names)}
            options = Options(
                protocol=kind,
                spacings=spacings,
                methods=tuple(choices),
                scoring=scoring,
                reading=read_as,
                rank_by=metric_named(rank_by or "position_mean"),
                seed=seed or 0,
                start=start,
                end=end,
                tolerance=unit_text(tolerance),
                predictions=answers,
                has_tasks=bool(answers) or export_tasks is not None,
            )
            entries = inputs.find_entries(paths, read_as, answers.values()) if paths else []
        read = method_files(choices.values(), plugins)
        read += files_read((entry.path for entry in entries), options.reading)
        read += [file for _, each in loaded for file in each.files]
        read += [table[0]] if (table := table_in(group)) else []
        evaluating.check_folder(folder, read, force)
        entries += stored_clips(loaded, [entry.name for entry in entries], folder)
        before, compared = (
            earlier.presentation if earlier else Presentation(),
            [*options.methods, *options.predictions],
        )
        told = before.changed(compared, entries, labels, baseline, group, bootstrap)
        store_answers(loaded_answers, entries, options)
        find_answers(entries, options)
        if earlier and record:
            manifest.check_answers(earlier, record, entries[: len(earlier.clips)])
        tick, is_scored = progress or silent, export_tasks is None or output is not None or bool(answers)
        if export_tasks is not None:
            read += [answer.path for entry in entries for answer in entry.answers.values()]
            exporting.check_task_folder(Path(export_tasks), entries, options, read, force)
            share = _EXPORT_SHARE if is_scored else 1
            exported = _export(entries, Path(export_tasks), options, jobs, scheduler, within(tick, 0, share))
            if not is_scored:
                return require_all(exported) if strict else exported
            notice(str(exported))
            tick = within(tick, share, 1)
        done = evaluating.evaluate(entries, folder, options, choices, jobs, scheduler, tick, told)
    if earlier and earlier.results_sha256 == done.manifest.results_sha256:
        notice("results.csv is the same as the manifest's, byte for byte")
    elif earlier and (told.labels, told.groups) == (before.labels, before.groups):  # which are columns of it
        warn("results.csv is not the same as the manifest's; on another machine the last digits can differ")
    if output is not None:
        notice(f"wrote {folder / 'report.html'}, with the tables, plots and manifest beside it")
    return require_all(Evaluation(done.findings)) if strict else Evaluation(done.findings)


def _manifest_at(path: Path, reading: Reading) -> Path | None:
    """A folder of results stands for its manifest, unless it has clips too."""
    if not is_ours(path / manifest.NAME):
        return path if (known := format_of(path)) and known.suffix == ".json" else None
    with contextlib.suppress(MocapError), reporting_to(silent):
        if find_clips([path], reading):
            return None
    return path / manifest.NAME


def _export(
    entries: list[inputs.Entry],
    folder: Path,
    options: Options,
    jobs: int | None,
    scheduler: str | None,
    tick: Tick,
) -> Written:
    done = exporting.export_tasks(entries, folder, options, jobs, scheduler, tick)
    summary = f"{counted(done.tasks, 'task')} from {counted(done.clips, 'clip')}, and a README"
    return Written(folder, asdict(done), summary)
