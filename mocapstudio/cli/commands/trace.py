"""`mocapstudio trace`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mocapstudio.cli import documents, options, reduction_options
from mocapstudio.problems import UsageError, counted, notice

_CSV = "CSV"


def trace(
    file: options.File,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="A .csv, .trc or .c3d file to write.", readable=False),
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
    tolerance: reduction_options.KeyTolerance = None,
    count: reduction_options.KeyCount = None,
    max_angle: reduction_options.KeyMaxAngle = None,
    start: options.Start = None,
    end: options.End = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    plugins: options.Plugins = None,
    source: documents.Source = None,
) -> None:
    """Write or draw the world positions of joints or markers on every frame.

    They follow the original motion, or any methods; "original" may be one of those.
    A saved document brings its own keys, methods, markers and range.
    """
    from mocapstudio.files.changes import Changes
    from mocapstudio.files.opening import files_behind
    from mocapstudio.formats.files import output_suffix, refuse_to_replace
    from mocapstudio.interpolation.keying import frame_range
    from mocapstudio.model.t_pose import has_added_t_pose
    from mocapstudio.model.traces import Traces
    from mocapstudio.verbs import trace as tracing
    from mocapstudio.verbs.subjects import open_subject

    outputs = list(dict.fromkeys(path for path in (output, plot) if path is not None))
    if not outputs:
        raise UsageError("name a file to write, with -o OUT.csv or --plot OUT.png")
    if plot is not None:
        output_suffix(plot, [".png"])
    inputs = [*files_behind(file), source, markers, *(keys or ())]
    for path in outputs:
        refuse_to_replace(path, inputs)
    suffixes = [tracing.check_trace_output(path) for path in outputs]
    if (velocities or accelerations or long or decimal_comma) and ".csv" not in suffixes:
        raise UsageError("--velocities, --accelerations, --long and --decimal-comma need a .csv output")
    layout = tracing.TraceOptions(
        velocities=velocities,
        accelerations=accelerations,
        long=long,
        decimal_comma=decimal_comma,
        decimals=decimals,
    )
    flags = Changes(
        methods=methods, every=every, keys=options.key_frames(keys), start=start, end=end, unit=unit
    )
    reading = documents.reading(fps, positions, encoding, repair)
    subject = open_subject(file, reading, source, flags, with_original=True)
    clip = subject.clip
    first, last = frame_range(clip, subject.start, subject.end)
    if subject.start is None and has_added_t_pose(clip) and not (velocities or accelerations):
        notice("frame 0 is an added T-pose, and is written too (--start 1 leaves it out)")
    chosen = subject.document.markers if subject.document else ()
    if not chosen or joints is not None or markers is not None:
        chosen = tracing.choose_markers(subject.dressed(clip).skeleton, joints, markers, encoding)
    subject, motions = subject.keyed_by_error(flags, tolerance, count, max_angle), {}
    if subject.methods != []:
        motions = tracing.choose_motions(
            clip, subject.methods, subject.every, subject.keys, subject.start, subject.end
        )
    motions = {label: subject.dressed(motion) for label, motion in (motions | subject.others).items()}
    traces = Traces(motions, chosen, first, last, subject.file_unit)
    for path in outputs:
        for target in tracing.trace_paths(traces.motions, path):
            refuse_to_replace(target, inputs)
        size = f": {counted(len(chosen), 'marker')} on {counted(traces.frame_count, 'frame')}"
        for written in tracing.export_traces(traces, path, layout):
            notice(f"wrote {written}{'' if written.suffix.lower() == '.png' else size}")
