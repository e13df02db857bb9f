"""`mocapstudio studio`, which bare `mocapstudio` and `mocapstudio FILE` also mean."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mocapstudio.cli import options
from mocapstudio.cli.running import plain
from mocapstudio.formats.table import output_format
from mocapstudio.gui.display import missing_display, missing_toolkit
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
    plugins: options.Plugins = None,
    source: options.Source = None,
    **reading: Any,
) -> None:
    """Open the window."""
    if screenshot is not None:
        output_format(screenshot, "plot")
    if reason := missing_display():
        raise MocapError(f"the window cannot open: {reason}; `mocapstudio render` and `compare` need none")
    if reason := missing_toolkit():
        raise MocapError(f"the window cannot open: {reason}")

    from mocapstudio.document.capture import Reading
    from mocapstudio.files.changes import Changes
    from mocapstudio.gui.launch import launch
    from mocapstudio.verbs.arguments import key_frames, method_names

    with method_names(methods, plugins):
        changes = Changes(
            methods=methods,
            predictions=predictions,
            every=every,
            keys=key_frames(keys)[0],
            start=start,
            end=end,
            unit=unit,
        )
        launch(file, Reading(**plain(reading)), source, changes, frame, screenshot)
