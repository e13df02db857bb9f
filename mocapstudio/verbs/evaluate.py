"""`evaluate`: rank methods over many clips."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.metrics import metric_named
from mocapstudio.comparison.options import ScoreOptions
from mocapstudio.document.capture import Reading
from mocapstudio.evaluation import evaluating, inputs, manifest, store
from mocapstudio.evaluation.options import Options, chosen_protocol
from mocapstudio.files.opening import Opened, files_read, open_source
from mocapstudio.files.outputs import make_folder
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.names import unique
from mocapstudio.formats.npz import write_npz
from mocapstudio.formats.table import format_of
from mocapstudio.interpolation.choices import choose_all
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import Tick, UsageError, notice, printable, silent, warn
from mocapstudio.report.wording import column_format, written, written_interval
from mocapstudio.verbs.arguments import Methods, Names, Paths, listed, method_names, reads_clips
from mocapstudio.verbs.compare import score_options
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table

_STANDING = ("mean", "interval", "behind", "behind_interval", "wins")


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """What `evaluate` gives. Its table has a row for each method, the best first."""

    _findings: Findings

    def to_dict(self) -> dict[str, Any]:
        found = self._findings
        return {
            "clips": found.clips,
            "metric": found.metric,
            "unit": found.unit,
            "methods": {
                s.method: {
                    name: list(v) if isinstance(v := getattr(s, name), tuple) else v for name in _STANDING
                }
                for s in found.ranking
            },
            "left_out": dict(found.left_out),
            "cautions": found.cautions,
            "cleaning": found.cleaning,
        }

    def __iter__(self) -> Iterator[Row]:
        found = self._findings
        for method, standing in self.to_dict()["methods"].items():
            by_spacing = found.by_spacing.items()
            means = {
                f"{found.spacing}_{n}": s.mean for n, group in by_spacing for s in group if s.method == method
            }
            yield {"method": method, **means, **standing}

    def _shown(self) -> Iterator["str | Table"]:
        findings = self._findings
        headings = [f"{findings.spacing} {spacing}" for spacing in findings.by_spacing] + ["mean"]
        headings += ["less the best, 95%"] * (findings.clips > 1)
        table = table_of("#", "method", *headings, text=[1])
        columns = [
            {s.method: s.mean for s in group} for group in (*findings.by_spacing.values(), findings.ranking)
        ]
        for place, s in enumerate(findings.ranking, 1):
            cells = [written(column[s.method], column_format(column.values())) for column in columns]
            cells.append(written_interval(s.behind_interval, column_format(columns[-1].values(), 4)))
            name = printable(s.method) + ("*" if s.method in findings.off_keys else "")
            table.add_row(str(place), name, *cells[: len(headings)], style="bold" if place == 1 else None)
        yield f"{findings.title}: {findings.heading}"
        yield from (f"cleaned first: {findings.cleaning['summary']}\n" if findings.cleaning else "", table)
        if findings.off_keys:
            yield "\n* does not pass through every key"


@reads_clips
def evaluate(
    clips: PathLike | Clip | Iterable[PathLike | Clip] | Mapping[str, PathLike | Clip],
    output: PathLike | None = None,
    *,
    methods: Methods | None = None,
    every: int | str | Iterable[int | str] | None = None,
    gaps: int | str | Iterable[int | str] | None = None,
    protocol: str | None = None,
    rank_by: str | None = None,
    seed: int | None = None,
    unit: str | float | None = None,
    translation: str | None = None,
    joints: Names | None = None,
    feet: Names | None = None,
    floor: float | None = None,
    forward: str | None = None,
    plugins: Paths | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Evaluation:
    """Rank `methods` over files, folders or loaded clips, at several key spacings or lengths of gap.

    Tables, plots, a report and a manifest go to the folder `output`, where an interrupted run resumes. Given
    an earlier run's manifest in place of clips, it repeats that run. The rest is as in `compare`.

    >>> mocapstudio.evaluate("clips/", "results/", every=[8, 16], unit="cmu").to_pandas()
    """
    scoring, read_as = score_options(unit, translation, joints, feet, floor, forward), Reading(**reading)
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
        folder = Path(scratch.enter_context(tempfile.TemporaryDirectory()) if output is None else output)
        if paths and (known := format_of(paths[0])) and known.suffix == ".json":
            flags = (methods, every, gaps, protocol, rank_by, seed)
            if any(flag is not None for flag in flags) or (scoring, read_as) != (ScoreOptions(), Reading()):
                raise UsageError("a manifest sets every option but --plugin, --jobs and --scheduler")
            earlier = manifest.read_manifest(paths[0])
            options, entries = earlier.options, manifest.recorded_entries(earlier, paths[0], paths[1:])
        else:
            kind, spacings = chosen_protocol([*map(str, listed(every))], [*map(str, listed(gaps))], protocol)
            options = Options(
                protocol=kind,
                spacings=spacings,
                methods=tuple(choice.label for choice in choose_all(names)),
                scoring=scoring,
                reading=read_as,
                rank_by=metric_named(rank_by or "position_mean"),
                seed=seed or 0,
            )
            entries = inputs.find_entries(paths, options.reading) if paths else []
        read = files_read((entry.path for entry in entries), options.reading)
        evaluating.check_folder(
            folder, [*read, *(file for _, each in loaded for file in each.files), *listed(plugins)], force
        )
        entries += _stored(loaded, [entry.name for entry in entries], folder)
        done = evaluating.evaluate(entries, folder, options, jobs, scheduler, progress or silent)
    if earlier and earlier.results_sha256 == done.manifest.results_sha256:
        notice("results.csv is the same as the manifest's, byte for byte")
    elif earlier:
        warn("results.csv is not the same as the manifest's; on another machine the last digits can differ")
    if output is not None:
        notice(f"wrote {folder / 'report.html'}, with the tables, plots and manifest beside it")
    return Evaluation(done.findings)


def _stored(loaded: list[tuple[str, Opened]], taken: list[str], folder: Path) -> list[inputs.Entry]:
    """Loaded clips become files, so that workers can have them and the manifest can repeat the run."""
    entries, names = [], unique([*taken, *(name for name, _ in loaded)])[len(taken) :]
    for number, (name, (_, opened)) in enumerate(zip(names, loaded, strict=True)):
        make_folder(folder / store.FOLDER)
        file = folder / store.FOLDER / f"clip-{number}.npz"
        write_npz(opened.whole, file, parse_unit(opened.unit) if opened.unit else None)
        entries.append(inputs.entry_for(printable(name), file))
    return sorted(entries, key=lambda entry: entry.name)
