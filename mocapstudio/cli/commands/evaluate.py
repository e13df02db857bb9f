"""`mocapstudio evaluate`."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from mocapstudio.cli import console, documents, options, scoring_options
from mocapstudio.cli.progress import progress_bar
from mocapstudio.problems import UsageError, notice, printable, warn

if TYPE_CHECKING:
    from mocapstudio.comparison.findings import Findings

_PROTOCOL = "Protocol"

_MOTION_FILES = (".mocap.json", ".figure.json")  # any other JSON file is taken for a manifest


class Published(StrEnum):
    LAFAN1 = "lafan1"


def evaluate(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH",
            help="BVH files or folders of them; or an earlier run's manifest.json, to repeat it.",
            show_default=False,
            readable=False,
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to write, or resume.", readable=False)
    ],
    methods: options.Methods = None,
    plugins: options.Plugins = None,
    translation: options.Translation = None,
    every: Annotated[
        list[str] | None,
        Option("--every", metavar="4,8,16,32", help="The spacings of the keys.", rich_help_panel=_PROTOCOL),
    ] = None,
    gaps: Annotated[
        list[str] | None,
        Option(
            "--gaps",
            metavar="5,15,30,45",
            help="In place of --every, transitions of these lengths from ten frames of context to a target.",
            rich_help_panel=_PROTOCOL,
        ),
    ] = None,
    protocol: Annotated[
        Published | None,
        Option("--protocol", help="A published setting.", case_sensitive=False, rich_help_panel=_PROTOCOL),
    ] = None,
    rank_by: Annotated[
        str | None,
        Option(
            "--rank-by",
            metavar="METRIC",
            help="A column of results.csv; position_mean by default.",
            rich_help_panel=scoring_options.PANEL,
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            "--seed",
            metavar="N",
            help="For the bootstrap and for plugins; 0 by default.",
            rich_help_panel=scoring_options.PANEL,
        ),
    ] = None,
    joints: scoring_options.Joints = None,
    feet: scoring_options.Feet = None,
    floor: scoring_options.Floor = None,
    forward: scoring_options.Forward = None,
    jobs: Annotated[
        int | None, Option("--jobs", metavar="N", min=1, help="Processes to use; by default, one a core.")
    ] = None,
    scheduler: options.Scheduler = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    as_json: options.Json = False,
) -> None:
    """Rank methods over many clips, and write tables, plots and a report.

    After an interruption, the same command resumes.
    """
    from mocapstudio.comparison.body import ScoreOptions
    from mocapstudio.comparison.metrics import metric_named
    from mocapstudio.evaluation import evaluating, inputs, manifest
    from mocapstudio.evaluation.options import Options, chosen_protocol
    from mocapstudio.interpolation.choices import choose_all

    scoring = scoring_options.scoring(unit, translation, joints, feet, floor, forward)
    reading, earlier = documents.reading(fps, positions, encoding, repair), None
    with contextlib.redirect_stdout(sys.stderr), _resumable():  # what a plugin prints is no result
        if paths[0].suffix.lower() == ".json" and not paths[0].name.lower().endswith(_MOTION_FILES):
            flags = (methods, every, gaps, protocol, rank_by, seed)
            if any(flag is not None for flag in flags) or (scoring, reading) != (
                ScoreOptions(),
                type(reading)(),
            ):
                raise UsageError("a manifest sets every option but --plugin, --jobs and --scheduler")
            earlier = manifest.read_manifest(paths[0])
            chosen, entries = earlier.options, manifest.recorded_entries(earlier, paths[0], paths[1:], output)
        else:
            kind, spacings = chosen_protocol(every, gaps, protocol)
            chosen = Options(
                protocol=kind,
                spacings=spacings,
                methods=tuple(choice.label for choice in choose_all(methods)),
                scoring=scoring,
                reading=reading,
                rank_by=metric_named(rank_by or "position_mean"),
                seed=seed or 0,
            )
            entries = inputs.find_entries(paths, output)
        with _bar_while_running() as tick:
            done = evaluating.evaluate(entries, output, chosen, jobs, scheduler, tick)
    if earlier and earlier.results_sha256 == done.manifest.results_sha256:
        notice("results.csv is the same as the manifest's, byte for byte")
    elif earlier:
        warn("results.csv is not the same as the manifest's; on another machine the last digits can differ")
    notice(f"wrote {output / 'report.html'}, with the tables, plots and manifest beside it")
    if as_json:
        console.show_json(_as_json(done.findings))
    else:
        _show_ranking(done.findings)


@contextlib.contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        notice("stopped; the same command resumes")
        raise Exit(130) from None


@contextlib.contextmanager
def _bar_while_running() -> Iterator[Callable[[float], None]]:
    """A bar from the first tick to the last, so that its thread is not there when processes are forked."""
    with contextlib.ExitStack() as stack:
        bars: list[Callable[[float], None]] = []

        def tick(done: float) -> None:
            if not bars:
                bars.append(stack.enter_context(progress_bar("Evaluating")))
            bars[0](done)
            if done >= 1:
                stack.close()

        yield tick


def _as_json(findings: "Findings") -> dict[str, object]:
    fields = ("mean", "interval", "behind", "behind_interval", "wins")
    return {
        "clips": findings.clips,
        "metric": findings.metric,
        "unit": findings.unit,
        "methods": {s.method: {name: getattr(s, name) for name in fields} for s in findings.ranking},
        "left_out": dict(findings.left_out),
        "cautions": findings.cautions,
    }


def _show_ranking(findings: "Findings") -> None:
    from mocapstudio.cli.comparison_display import table_of
    from mocapstudio.report.wording import column_format, written, written_interval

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
    console.show(f"{findings.title}: {findings.heading}\n", table)
    if findings.off_keys:
        console.show("\n* does not pass through every key")
