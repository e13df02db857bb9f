"""`mocapstudio studio`, which bare `mocapstudio` and `mocapstudio FILE` also mean."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mocapstudio.cli import documents, options
from mocapstudio.problems import MocapError


def studio(
    file: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]", help="A BVH file or a saved document; a sample by default.", readable=False
        ),
    ] = None,
    screenshot: Annotated[
        Path | None,
        Option(
            "--screenshot",
            metavar="OUT.png",
            help="Save a picture of the window, and close it.",
            readable=False,
        ),
    ] = None,
    methods: options.Methods = None,
    predictions: options.Predictions = None,
    every: options.Every = None,
    keys: options.Keys = None,
    start: options.Start = None,
    end: options.End = None,
    frame: Annotated[int | None, Option("--frame", metavar="F", help="Open paused on this frame.")] = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    plugins: options.Plugins = None,
    source: documents.Source = None,
) -> None:
    """Open the window."""
    from mocapstudio.formats.files import check_writable, output_suffix
    from mocapstudio.gui.display import missing_display, missing_toolkit

    if screenshot is not None:
        output_suffix(screenshot, [".png"])
        check_writable(screenshot)
    if reason := missing_display():
        raise MocapError(f"the window cannot open: {reason}; `mocapstudio render` and `compare` need none")
    if reason := missing_toolkit():
        raise MocapError(f"the window cannot open: {reason}")

    from mocapstudio.files.changes import Changes
    from mocapstudio.gui.launch import launch

    changes = Changes(
        methods=methods,
        predictions=predictions,
        every=every,
        keys=options.key_frames(keys),
        start=start,
        end=end,
        unit=unit,
    )
    launch(file, documents.reading(fps, positions, encoding, repair), source, changes, frame, screenshot)
