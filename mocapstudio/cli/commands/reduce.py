"""`mocapstudio reduce`."""

import contextlib
import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mocapstudio.cli import console, documents, options, reduction_display
from mocapstudio.cli.progress import progress_bar
from mocapstudio.problems import MocapError, UsageError, counted, notice, quoted

if TYPE_CHECKING:
    from mocapstudio.verbs.reduce import FileReducer, Summary

_GOAL, _BOUNDS, _KEYS = "How far to reduce (give one)", "More bounds", "Keys and range"


class Format(StrEnum):
    GLB = "glb"
    GLTF = "gltf"
    BVH = "bvh"
    CSV = "csv"


def reduce(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="BVH files, or folders of them.", show_default=False, readable=False),
    ],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="A .glb, .gltf, .bvh or .csv file; for many, a folder."),
    ] = None,
    output_format: Annotated[
        Format | None,
        Option("--format", help="What to write into a folder; glb by default.", case_sensitive=False),
    ] = None,
    plot: Annotated[
        Path | None,
        Option("--plot", metavar="OUT.png", help="Draw keys kept against tolerance.", readable=False),
    ] = None,
    jobs: Annotated[
        int | None,
        Option("--jobs", metavar="N", min=1, help="Files to reduce at once; by default, one a core."),
    ] = None,
    scheduler: options.Scheduler = None,
    plugins: options.Plugins = None,
    tolerance: Annotated[
        str | None,
        Option(
            "--tolerance",
            metavar="1cm",
            help="How far any joint or end site may be off, on any frame. A bare number is in file units.",
            rich_help_panel=_GOAL,
        ),
    ] = None,
    count: Annotated[
        int | None, Option("--count", metavar="N", help="At most this many keys.", rich_help_panel=_GOAL)
    ] = None,
    ratio: Annotated[
        str | None, Option("--ratio", metavar="5%", help="At most this share of keys.", rich_help_panel=_GOAL)
    ] = None,
    max_angle: Annotated[
        float | None,
        Option(
            "--max-angle",
            metavar="DEG",
            help="How far a joint's local rotation may be off: 10 by default, 180 for no limit.",
            rich_help_panel=_BOUNDS,
        ),
    ] = None,
    shell: Annotated[
        str | None,
        Option(
            "--shell", metavar="3cm", help="Bound points this far around each joint.", rich_help_panel=_BOUNDS
        ),
    ] = None,
    joint_tolerance: Annotated[
        list[str] | None,
        Option(
            "--joint-tolerance",
            metavar="A,B=2mm",
            help="A tighter bound for these joints and all below them.",
            rich_help_panel=_BOUNDS,
        ),
    ] = None,
    planted: Annotated[
        str | None,
        Option(
            "--planted",
            metavar="2mm",
            help="A tighter bound for feet while they are planted.",
            rich_help_panel=_BOUNDS,
        ),
    ] = None,
    player: Annotated[
        str | None,
        Option(
            "--for",
            metavar="blender|web|godot|unity",
            help="Choose the curve and the file for this program, and say how to import it.",
            rich_help_panel=_KEYS,
        ),
    ] = None,
    resample: Annotated[
        float | None,
        Option(
            "--resample",
            metavar="FPS",
            help="Reduce at this rate, such as an engine's own.",
            rich_help_panel=_KEYS,
        ),
    ] = None,
    mode: Annotated[
        str | None,
        Option(
            "--mode",
            metavar="tracks|poses",
            help="Fitted keys for each joint (the default), or whole poses from the capture.",
            rich_help_panel=_KEYS,
        ),
    ] = None,
    curve: Annotated[
        str | None,
        Option(
            "--curve",
            metavar="linear|smooth|cubic",
            help="Linear holds in every player; smooth in Blender and three.js; cubic in three.js alone. "
            "By default linear, or cubic for .bvh and .csv.",
            rich_help_panel=_KEYS,
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            "--method", metavar="M", help="What joins poses; quat-slerp by default.", rich_help_panel=_KEYS
        ),
    ] = None,
    pin: Annotated[
        list[str] | None,
        Option("--pin", metavar="10,50", help="Frames to keep exactly, as keys.", rich_help_panel=_KEYS),
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    as_json: options.Json = False,
) -> None:
    """Reduce a clip to few keys that stay within a tolerance of it.

    The bound is checked on the output as it will be played.
    """
    from mocapstudio.formats.files import check_writable, output_suffix, refuse_to_replace
    from mocapstudio.reduction.settings import Settings
    from mocapstudio.verbs.reduce import FileReducer, plot_sweeps

    settings = Settings(
        tolerance=tolerance,
        count=count,
        ratio=ratio,
        mode=mode and mode.lower(),
        curve=curve and curve.lower(),
        method=method,
        max_angle=max_angle,
        shell=0.0 if shell is None else shell,
        joint_tolerances=_joint_tolerances(joint_tolerance or []),
        pin=tuple(options.key_frames(pin) or ()),
        start=start,
        end=end,
        unit=unit,
        player=player and player.lower(),
        planted=planted,
        resample=resample,
    )
    if plot is not None:
        output_suffix(plot, [".png"])
        refuse_to_replace(plot, files)
        if output is None or plot.parent != Path(output):  # a batch makes its own folder
            check_writable(plot)
    if output is not None:
        refuse_to_replace(output, pin or ())
    elif plot is None:
        notice("nothing is written without -o OUT")
    reducer = FileReducer(
        settings,
        documents.reading(fps, positions, encoding, repair),
        plot is not None,
        jobs,
        scheduler,
    )
    if len(files) > 1 or _is_folder(files[0]) or scheduler is not None:
        summaries, failed = _reduce_many(reducer, files, output, output_format, as_json)
    else:
        summaries, failed = [_reduce_one(reducer, files[0], output, output_format, as_json)], 0
    if plot is not None and summaries:
        names = [Path(summary.figures["file"]).name for summary in summaries]
        names = names if len(set(names)) == len(names) else [summary.figures["file"] for summary in summaries]
        plot_sweeps({name: s.sweep for name, s in zip(names, summaries, strict=True) if s.sweep}, plot)
        notice(f"wrote {plot}")
    if failed:
        raise MocapError(f"{failed:,} of {counted(failed + len(summaries), 'file')} could not be reduced")


def _joint_tolerances(typed: list[str]) -> dict[str, str]:
    """From texts such as 'LeftFoot,RightFoot=2mm' and 'Head=5mm,Hips=0,5cm'."""
    tolerances: dict[str, str] = {}
    for text in typed:
        groups = list(re.finditer(r"(.+?)=\s*([^=,;]+(?:,\d[^=,;]*(?=[,;]|$))?)(?:[,;]|$)", text))
        if not groups or groups[-1].end() != len(text):
            raise UsageError(f"--joint-tolerance looks like LeftFoot,RightFoot=2mm, not {quoted(text)}")
        tolerances |= {name.strip(): group[2] for group in groups for name in group[1].split(",")}
    return tolerances


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - unlike pathlib's, this never raises


def _names_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or not Path(output).suffix or _is_folder(Path(output))


def _reduce_one(
    reducer: "FileReducer", file: Path, output: str | None, output_format: Format | None, as_json: bool
) -> "Summary":
    from mocapstudio.parallel.batch import make_folder

    target = None if output is None else Path(output)
    if output and _names_folder(output):
        make_folder(Path(output))
        target = Path(output, f"{file.stem}.{output_format or Format.GLB}")
    elif target and output_format and target.suffix.lower() != f".{output_format}":
        raise UsageError(f"--format is for a folder; one output's own name must end in .{output_format}")
    with progress_bar("Reducing") as tick, contextlib.redirect_stdout(sys.stderr):
        summary = reducer.one(file, target, tick)
    if as_json:
        console.show_json(summary.figures)
    else:
        reduction_display.show_summary(file.name, summary)
    return summary


def _reduce_many(
    reducer: "FileReducer", files: list[Path], output: str | None, output_format: Format | None, as_json: bool
) -> tuple[list["Summary"], int]:
    folder = None if output is None else Path(output)
    if folder and folder.suffix.lower()[1:] in list(Format) and not _is_folder(folder):
        raise UsageError("a batch needs a folder as its output; --format says what to write there")
    outcomes = []
    with progress_bar("Reducing") as tick, contextlib.redirect_stdout(sys.stderr):
        for outcome in reducer.many(files, folder, f".{output_format or Format.GLB}", tick):
            outcomes.append(outcome)
            for level, message in [*outcome.messages, *([("error", outcome.error)] if outcome.error else [])]:
                console.tell(level, message)
    summaries = [outcome.result for outcome in outcomes if outcome.result]
    failed = len(outcomes) - len(summaries)
    if as_json:
        entries = [
            o.result.figures if o.result else {"file": str(o.file), "error": o.error} for o in outcomes
        ]
        console.show_json({"files": entries, "failed": failed})
    elif summaries:
        reduction_display.show_table(summaries)
    return summaries, failed
