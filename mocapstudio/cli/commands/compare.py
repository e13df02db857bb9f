"""`mocapstudio compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mocapstudio.cli import options
from mocapstudio.cli.running import run


def compare(
    clip: options.File,
    methods: options.Methods = None,
    plugins: options.Plugins = None,
    predictions: options.Predictions = None,
    translation: options.Translation = None,
    report: Annotated[
        Path | None,
        Option("--report", metavar="OUT.html", help="Write a report with plots.", readable=False),
    ] = None,
    every: options.Every = None,
    keys: options.Keys = None,
    tolerance: options.KeyTolerance = None,
    count: options.KeyCount = None,
    max_angle: options.KeyMaxAngle = None,
    start: options.Start = None,
    end: options.End = None,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metrics",
            metavar="all|A,B",
            help="Also show root_relative, velocity, jerk, foot_skate, l2q, l2p or npss. The JSON has all.",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    per_joint: Annotated[
        bool,
        Option("--per-joint", help="Also give each joint's metrics.", rich_help_panel=options.SCORING),
    ] = False,
    joints: options.Joints = None,
    feet: options.Feet = None,
    floor: options.Floor = None,
    forward: options.Forward = None,
    unit: options.Unit = None,
    source: options.Source = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Rank interpolators by their error on the frames between keys.

    By default every method runs, with every 10th frame as a key. A saved document brings its own keys,
    methods and range.
    """
    run("compare", locals())
