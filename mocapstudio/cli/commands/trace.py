"""`mocapstudio trace`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mocapstudio.cli import options
from mocapstudio.cli.running import run
from mocapstudio.formats.table import listed
from mocapstudio.problems import UsageError

_CSV = "CSV"


def trace(
    clip: options.File,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help=f"A {listed('traces')} file to write.", readable=False),
    ] = None,
    plot: Annotated[
        Path | None, Option("--plot", metavar="OUT.png", help="Draw the traces.", readable=False)
    ] = None,
    joints: Annotated[
        list[str] | None,
        Option("--joints", metavar="all|ends|NAME,…", help="Joints to trace; the end sites by default."),
    ] = None,
    markers: Annotated[
        Path | None,
        Option("--markers", metavar="FILE", help="Markers, one a line: name joint x y z.", readable=False),
    ] = None,
    methods: options.Methods = None,
    velocities: Annotated[
        bool, Option("--velocities", help="Add vx, vy and vz, per second.", rich_help_panel=_CSV)
    ] = False,
    accelerations: Annotated[
        bool, Option("--accelerations", help="Add ax, ay and az, per second².", rich_help_panel=_CSV)
    ] = False,
    long: Annotated[
        bool,
        Option("--long", help="A row for each marker and frame, for pandas and R.", rich_help_panel=_CSV),
    ] = False,
    decimal_comma: Annotated[
        bool,
        Option("--decimal-comma", help="Decimal commas, and semicolons between cells.", rich_help_panel=_CSV),
    ] = False,
    decimals: Annotated[
        int, Option("--decimals", metavar="N", help="Decimal places, also for TRC.", rich_help_panel=_CSV)
    ] = 6,
    every: options.Every = None,
    keys: options.Keys = None,
    tolerance: options.KeyTolerance = None,
    count: options.KeyCount = None,
    max_angle: options.KeyMaxAngle = None,
    start: options.Start = None,
    end: options.End = None,
    unit: options.Unit = None,
    plugins: options.Plugins = None,
    source: options.Source = None,
    force: options.Force = False,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Write or draw the world positions of joints or markers on every frame.

    They follow the original motion, or any methods; "original" may be one of those.
    A saved document brings its own keys, methods, markers and range.
    """
    if output is None and plot is None:
        raise UsageError("name a file to write, with -o OUT.csv or --plot OUT.png")
    run("trace", locals(), writes=True)
