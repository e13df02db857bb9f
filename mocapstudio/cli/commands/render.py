"""`mocapstudio render`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mocapstudio.cli import documents, options
from mocapstudio.problems import notice


class CameraName(StrEnum):
    FOLLOW = "follow"
    OMNISCIENT = "omniscient"


def render(
    file: options.File,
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
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    plugins: options.Plugins = None,
    source: documents.Source = None,
) -> None:
    """Film a clip or a saved document, with labels and trails. No display is needed.

    With keys or methods, the methods are shown beside the original.
    """
    from mocapstudio.cli.progress import progress_bar
    from mocapstudio.files.changes import Changes
    from mocapstudio.formats.files import refuse_to_replace
    from mocapstudio.rendering.renderer import Renderer
    from mocapstudio.verbs import render as rendering

    refuse_to_replace(output, [file, markers, source])
    rendering.check_movie(output, fps)
    pixels = rendering.parse_size(size)
    changes = Changes(
        methods=methods,
        predictions=predictions,
        every=every,
        keys=options.key_frames(keys),
        start=start,
        end=end,
        unit=unit,
        markers=markers,
        camera=camera.value if camera else None,
    )
    document = rendering.open_to_film(
        file, documents.reading(file_fps, positions, encoding, repair), source, changes
    )
    with Renderer() as renderer, progress_bar(f"Rendering {output.name}") as progress:
        written = rendering.render(document, output, renderer, pixels, fps, progress=progress)
    notice(f"wrote {output}: {written}")
