"""`mocapstudio convert`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mocapstudio.cli import options
from mocapstudio.cli.running import run
from mocapstudio.formats.table import listed

_CHANGES = "Changes"


def convert(
    clip: Annotated[Path, Argument(metavar="IN", help=f"A {listed()} file.", readable=False)],
    output: Annotated[Path, Argument(metavar="OUT", help=f"A {listed('motion')} file.", readable=False)],
    resample: Annotated[
        float | None, Option("--resample", metavar="FPS", help="A new frame rate.", rich_help_panel=_CHANGES)
    ] = None,
    order: Annotated[
        str | None, Option("--order", metavar="ZXY", help="A new rotation order.", rich_help_panel=_CHANGES)
    ] = None,
    to_unit: Annotated[
        str | None,
        Option("--to-unit", metavar="U", help="A new unit, spelled as for --unit.", rich_help_panel=_CHANGES),
    ] = None,
    to_up: Annotated[
        str | None, Option("--to-up", metavar="X|Y|Z", help="A new up axis.", rich_help_panel=_CHANGES)
    ] = None,
    from_up: Annotated[
        str | None,
        Option(
            "--from-up",
            metavar="X|Y|Z",
            help="The file's up axis, in place of a guess. Alone, it turns the clip to Y up.",
            rich_help_panel=_CHANGES,
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            "--method",
            metavar="M",
            help="Replace the frames between keys by this method's, such as quat-rational.",
            rich_help_panel=_CHANGES,
        ),
    ] = None,
    every: options.Every = None,
    keys: options.Keys = None,
    start: options.Start = None,
    end: options.End = None,
    unit: Annotated[
        str | None,
        Option(
            "--unit",
            metavar="U",
            help="The file's unit, in place of a guess: mm, cm, dm, m, in, cmu or a number of centimetres.",
            rich_help_panel=options.READING,
        ),
    ] = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Write a clip as BVH, glTF or NumPy arrays.

    With no options, BVH to BVH keeps every value, name and channel layout.
    """
    run("convert", locals(), writes=True)
