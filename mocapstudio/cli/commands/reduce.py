"""`mocapstudio reduce`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mocapstudio.cli import options
from mocapstudio.cli.running import run
from mocapstudio.formats.table import holding, listed
from mocapstudio.problems import MocapError, counted, notice

_GOAL, _BOUNDS, _KEYS = "How far to reduce (give one)", "More bounds", "Keys and range"


def reduce(
    clip: Annotated[
        list[Path],
        Argument(metavar="FILE", help="BVH files, or folders of them.", show_default=False, readable=False),
    ],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help=f"A {listed('keys')} file; for many, a folder."),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            "--format",
            metavar="|".join(suffix[1:] for suffix in holding("keys")),
            help="What to write into a folder; glb by default.",
        ),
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
    joint_tolerances: Annotated[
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
    as_json: options.Json = False,
    force: options.Force = False,
    **reading: Any,
) -> None:
    """Reduce a clip to few keys that stay within a tolerance of it.

    The bound is checked on the output as it will be played.
    """
    if output is None and plot is None:
        notice("nothing is written without -o OUT")
    result = run("reduce", locals(), "Reducing")
    if failed := getattr(result, "failed", 0):
        raise MocapError(f"{failed:,} of {counted(len(list(result)), 'file')} could not be reduced")
