"""`mocapstudio render`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mocapstudio.cli import options
from mocapstudio.cli.running import run


class CameraName(StrEnum):
    FOLLOW = "follow"
    OMNISCIENT = "omniscient"


def render(
    clip: options.File,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .mp4, a .gif, a .png still, or a folder for PNGs.",
            readable=False,
        ),
    ],
    methods: options.Methods = None,
    predictions: options.Predictions = None,
    camera: Annotated[
        CameraName | None,
        Option("--camera", help="Follow the figure, or see the whole motion.", case_sensitive=False),
    ] = None,
    size: Annotated[str, Option("--size", metavar="WxH", help="In pixels.")] = "1280x720",
    fps: Annotated[
        float | None,
        Option("--fps", metavar="R", help="The movie's rate. It plays at true speed at any rate."),
    ] = None,
    frame: Annotated[int | None, Option("--frame", metavar="F", help="The frame that a still shows.")] = None,
    markers: Annotated[
        Path | None,
        Option(
            "--markers", metavar="FILE", help="Markers to trail, in place of the end sites.", readable=False
        ),
    ] = None,
    every: options.Every = None,
    keys: options.Keys = None,
    start: options.Start = None,
    end: options.End = None,
    unit: options.Unit = None,
    file_fps: Annotated[
        float | None,
        Option(
            "--file-fps",
            metavar="R",
            help="Override the file's wrong or missing rate.",
            rich_help_panel="Reading the file",
        ),
    ] = None,
    plugins: options.Plugins = None,
    source: options.Source = None,
    force: options.Force = False,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Film a clip or a saved document, with labels and trails. No display is needed.

    With keys or methods, the methods are shown beside the original.
    """
    run("render", locals(), "Rendering", writes=True)
