"""`trace`: the paths of joints or markers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.changes import Changes
from mocapstudio.files.opening import Source, open_source
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.traces import check_trace_output, export_traces, trace_paths
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.joint_lists import choose_nodes
from mocapstudio.formats.markers import read_markers
from mocapstudio.formats.table import output_format
from mocapstudio.formats.trace_csv import DECIMALS, TraceOptions, trace_values
from mocapstudio.interpolation.choices import ORIGINAL, choose_all, split_methods
from mocapstudio.interpolation.keying import DEFAULT_EVERY, KeyedMotion, choose_keys, frame_range
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.traces import Traces
from mocapstudio.problems import Tick, UsageError, counted, notice, one_of, printable, quoted
from mocapstudio.verbs.arguments import (
    Frames,
    Methods,
    Names,
    Paths,
    key_frames,
    listed,
    method_names,
    reads_clips,
    unit_text,
)
from mocapstudio.verbs.results import Result, Row
from mocapstudio.verbs.subjects import subject_of


@dataclass(frozen=True, repr=False)
class Tracing(Result):
    """What `trace` gives. Its table has a row for each method, frame and marker, as a long CSV file has."""

    _traces: Traces
    _options: TraceOptions
    outputs: tuple[Path, ...]

    def positions(self, method: str | None = None) -> Floats:
        """World positions `(frames, markers, 3)` under one method, by default the first."""
        if method is not None and method not in self._traces.motions:
            raise UsageError(f"{quoted(method)} was not traced; choose {one_of(self._traces.motions)}")
        return self._traces.positions(method or next(iter(self._traces.motions)))

    def to_dict(self) -> dict[str, Any]:
        traces = self._traces
        return {
            "outputs": [str(file) for file in self.outputs],
            "methods": list(traces.motions),
            "markers": [marker.name for marker in traces.markers],
            "start": traces.start,
            "end": traces.end,
            "fps": frame_rate(traces.frame_time),
            "unit": "cm" if traces.unit else "file",
        }

    def __iter__(self) -> Iterator[Row]:
        traces, columns = self._traces, self._options.columns
        for label in traces.motions:
            for frames, values in trace_values(traces, label, self._options):
                for frame, rows in zip(frames.tolist(), values.tolist(), strict=True):
                    clock = {"method": label, "frame": frame, "time": frame * traces.frame_time}
                    for marker, row in zip(traces.markers, rows, strict=True):
                        yield clock | {"marker": marker.name} | dict(zip(columns, row, strict=True))

    def _shown(self) -> Iterator[str]:
        size = (
            f"{counted(len(self._traces.markers), 'marker')} on {counted(self._traces.frame_count, 'frame')}"
        )
        for file in self.outputs:
            yield f"wrote {printable(str(file))}{'' if file.suffix.lower() == '.png' else f': {size}'}"
        if not self.outputs:
            yield f"{size}, for {printable(', '.join(self._traces.motions))}"


@reads_clips
def trace(
    clip: Source,
    output: PathLike | None = None,
    *,
    plot: PathLike | None = None,
    joints: Names | None = None,
    markers: PathLike | None = None,
    methods: Methods | None = None,
    velocities: bool = False,
    accelerations: bool = False,
    long: bool = False,
    decimal_comma: bool = False,
    decimals: int = DECIMALS,
    every: int | None = None,
    keys: Frames | None = None,
    tolerance: str | float | None = None,
    count: int | None = None,
    max_angle: float | None = None,
    start: int | None = None,
    end: int | None = None,
    unit: str | float | None = None,
    plugins: Paths | None = None,
    source: PathLike | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Tracing:
    """The world positions of `joints`, or of the markers in the file `markers`; by default, of the end sites.

    They follow the original motion, or any `methods`, of which "original" may be one. Keys are chosen as in
    `compare`. A saved document brings its own keys, methods, markers and range. `output` is a .csv, .trc or
    .c3d file to write, and `plot` a .png.

    >>> mocapstudio.trace("walk.bvh", joints="LeftHand,RightHand", unit="cm").to_pandas()
    """
    named = list(dict.fromkeys(map(Path, filter(None, (output, plot)))))
    frames, key_files = key_frames(keys)
    if plot is not None:
        output_format(plot, "plot")
    suffixes = [check_trace_output(path) for path in named]
    if (velocities or accelerations or long or decimal_comma) and named and ".csv" not in suffixes:
        raise UsageError("--velocities, --accelerations, --long and --decimal-comma need a .csv output")
    layout = TraceOptions(
        velocities=velocities,
        accelerations=accelerations,
        long=long,
        decimal_comma=decimal_comma,
        decimals=decimals,
    )
    with method_names(methods, plugins) as names:
        opened = open_source(clip, Reading(**reading), source)
        flags = Changes(methods=names, every=every, keys=frames, start=start, end=end, unit=unit_text(unit))
        subject = subject_of(opened, flags, with_original=True)
        first, last = frame_range(subject.clip, subject.start, subject.end)
        if subject.start is None and has_added_t_pose(subject.clip) and not (velocities or accelerations):
            notice("frame 0 is an added T-pose, and is written too (--start 1 leaves it out)")
        chosen = subject.document.markers if subject.document else ()
        if not chosen or joints is not None or markers is not None:
            chosen = choose_markers(
                subject.dressed(subject.clip).skeleton, joints, markers, opened.reading.encoding
            )
        subject, motions = subject.keyed_by_error(flags, tolerance, count, max_angle), {}
        if subject.methods != [] or not opened.document:
            motions = choose_motions(
                subject.clip, subject.methods, subject.every, subject.keys, subject.start, subject.end
            )
    motions = {label: subject.dressed(motion) for label, motion in {**motions, **subject.others}.items()}
    traces = Traces(motions, chosen, first, last, subject.file_unit)
    derived = [file for path in named for file in trace_paths(motions, path) if file != path]
    check_outputs([*opened.files, *key_files, markers, *listed(plugins)], named, derived, force)
    watched = replace(traces, progress=progress)
    return Tracing(
        traces, layout, tuple(file for path in named for file in export_traces(watched, path, layout))
    )


def choose_markers(
    skeleton: Skeleton,
    joints: str | Iterable[str] | None,
    marker_file: PathLike | None,
    encoding: str | None = None,
) -> tuple[Marker, ...]:
    """The joints named and then the file's markers; with neither, the end sites."""
    from_file = () if marker_file is None else read_markers(marker_file, skeleton, encoding)
    if joints is None and from_file:
        return from_file
    return markers_on(skeleton, choose_nodes(skeleton, "ends" if joints is None else joints)) + from_file


def choose_motions(
    clip: Clip,
    methods: str | Iterable[str] | None,
    every: int | None = None,
    keys: Iterable[int] | None = None,
    start: int | None = None,
    end: int | None = None,
) -> dict[str, Motion]:
    """The motion of each method listed, `original` among them. With no methods and no keys, the original."""
    has_keys = every is not None or keys is not None
    if methods is None and has_keys:
        notice(f"the keys are joined by {DEFAULT_METHOD} (--methods chooses others)")
    texts = [DEFAULT_METHOD if has_keys else ORIGINAL] if methods is None else split_methods(methods)
    motions: dict[str, Motion] = {}
    keying = None
    for text in texts:
        if text.lower() == ORIGINAL:
            motions[ORIGINAL] = clip
            continue
        for choice in choose_all([text]):
            if keying is None and not has_keys:
                notice(f"every {DEFAULT_EVERY}th frame is a key (--every or --keys chooses others)")
            keying = keying or choose_keys(clip, every, keys, start, end)
            motions[choice.label] = KeyedMotion(clip, keying.keys, choice)
    return motions
