"""`mocapstudio trace`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mocapstudio.cli import options
from mocapstudio.problems import counted, notice


def trace(
    file: options.File,
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT.csv", help="The file to write.", readable=False)
    ],
    joints: Annotated[
        str | None,
        Option("--joints", metavar="all|ends|NAME,…", help="Joints to trace; the end sites by default."),
    ] = None,
    markers: Annotated[
        Path | None,
        Option("--markers", metavar="FILE", help="Markers, one a line: name joint x y z.", readable=False),
    ] = None,
    methods: options.Methods = None,
    every: options.Every = None,
    keys: options.Keys = None,
    start: options.Start = None,
    end: options.End = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
) -> None:
    """Write the world positions of joints or markers on every frame.

    They follow the original motion, or any methods; "original" may be one of those.
    """
    from mocapstudio.formats.files import output_suffix, refuse_to_replace
    from mocapstudio.interpolation.keying import frame_range
    from mocapstudio.jobs import tracing
    from mocapstudio.model.traces import Traces
    from mocapstudio.model.units import parse_unit

    refuse_to_replace(output, [file, markers])
    output_suffix(output, tracing.TRACE_SUFFIXES)
    scale = 1.0 if unit is None else parse_unit(unit).centimetres
    clip = options.load_clip(file, fps, positions, encoding, repair)
    first, last = frame_range(clip, start, end)
    chosen = tracing.choose_markers(clip.skeleton, joints, markers, encoding)
    motions = tracing.choose_motions(clip, methods, every, options.key_frames(keys), start, end)
    tracing.export_traces(Traces(motions, chosen, first, last, scale), output)
    notice(f"wrote {output}: {counted(len(chosen), 'marker')} on {counted(last - first + 1, 'frame')}")
