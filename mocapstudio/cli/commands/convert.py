"""`mocapstudio convert`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mocapstudio.cli import documents, options
from mocapstudio.problems import counted, notice

_CHANGES = "Changes"


def convert(
    file: Annotated[Path, Argument(metavar="IN", help="A BVH file.", readable=False)],
    output: Annotated[
        Path, Argument(metavar="OUT", help="A .bvh, .glb, .gltf or .npz file.", readable=False)
    ],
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
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    plugins: options.Plugins = None,
) -> None:
    """Write a clip as BVH, glTF or NumPy arrays.

    With no options, BVH to BVH keeps every value, name and channel layout.
    """
    from mocapstudio.files.opening import clip_of, files_behind, is_bvh, open_document, require_motion
    from mocapstudio.formats.files import refuse_to_replace
    from mocapstudio.verbs.convert import ConvertOptions, check_conversion, export_clip

    refuse_to_replace(output, [*files_behind(file), *(keys or ())])
    key_frames = options.key_frames(keys)
    wanted = ConvertOptions(
        method=method,
        every=every,
        keys=None if key_frames is None else tuple(key_frames),
        start=start,
        end=end,
        resample=resample,
        from_up=from_up,
        to_up=to_up,
        order=order,
        unit=unit,
        to_unit=to_unit,
    )
    check_conversion(output, wanted)
    if is_bvh(file):
        clip = options.load_clip(file, fps, positions, encoding, repair)
    else:
        document = require_motion(
            open_document(file, documents.reading(fps, positions, encoding, repair)), file
        )
        clip = clip_of(document, file)
        if output.suffix.lower() in (".glb", ".gltf"):  # the document knows what would otherwise be guessed
            if any(prop.shape != "group" for prop in document.scene.props):
                notice("props are written as moving nodes, without their shapes")
            wanted = replace(wanted, unit=unit or document.unit, from_up=from_up or document.stage.up)
    written = export_clip(clip, output, wanted)
    notice(
        f"wrote {output}: {counted(len(written.skeleton), 'node')}, {counted(written.frame_count, 'frame')}"
    )
