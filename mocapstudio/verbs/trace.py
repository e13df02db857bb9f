"""`trace`: the paths of joints or markers, joint angles, and gait."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.cleaning.wording import frames_in_words
from mocapstudio.document.capture import Reading
from mocapstudio.files.changes import Changes
from mocapstudio.files.opening import Source, open_upright
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.traces import check_trace_output, export_table, trace_paths
from mocapstudio.formats.files import PathLike, check_writable, output_suffix
from mocapstudio.formats.joint_lists import choose_marker_angles, choose_nodes
from mocapstudio.formats.markers import read_markers
from mocapstudio.formats.table import holding, output_format
from mocapstudio.formats.trace_tables import DECIMALS, TraceOptions, TraceTable
from mocapstudio.interpolation.choices import ORIGINAL, choose, choose_all, split_methods
from mocapstudio.interpolation.keying import (
    DEFAULT_KEYS,
    KeyedMotion,
    choose_keys,
    frame_range,
)
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.interpolation.resampling import check_rate
from mocapstudio.maths.filtering import Cutoff, parse_cutoff
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.joint_angles import own_order
from mocapstudio.model.marker_angles import USUAL_ORDER
from mocapstudio.model.marker_sets import Gap
from mocapstudio.model.markers import Marker, markers_on, starts_apart
from mocapstudio.model.reshaping import parse_order
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.t_pose import first_moving_frame
from mocapstudio.model.traces import Traces
from mocapstudio.problems import MocapError, Tick, UsageError, counted, notice, quoted, warn
from mocapstudio.verbs.arguments import (
    Frames,
    Methods,
    Names,
    Paths,
    key_frames,
    listed,
    method_files,
    method_names,
    reads_clips,
    unit_text,
)
from mocapstudio.verbs.batches import destination, is_batch
from mocapstudio.verbs.subjects import subject_of
from mocapstudio.verbs.trace_batch import trace_each
from mocapstudio.verbs.tracing import Tracing
from mocapstudio.verbs.walking import Walking

_FRAMES_SAMPLED = 3000  # in looking for gimbal lock


@reads_clips
def trace(
    clip: Source | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    plot: PathLike | None = None,
    events: PathLike | None = None,
    joints: Names | None = None,
    markers: PathLike | None = None,
    methods: Methods | None = None,
    angles: bool = False,
    marker_angles: Mapping[str, Names] | Names | None = None,
    order: str | None = None,
    relative_to: Names | None = None,
    filter: float | str | None = None,
    resample: float | None = None,
    cycles: bool = False,
    mean: bool = False,
    feet: Names | None = None,
    velocities: bool = False,
    accelerations: bool = False,
    long: bool = False,
    header_units: bool = False,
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
    up: str | None = None,
    plugins: Paths | None = None,
    source: PathLike | None = None,
    format: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Any:  # a `Tracing` for one clip, which a type checker cannot tell from a folder's path
    """The world positions of `joints`, or of the markers in the file `markers`; by default, of the end sites.

    They follow the original motion, or any `methods`, of which "original" may be one. Keys are chosen as in
    `compare`. A saved document brings its own keys, methods, markers and range. `output` is a .csv, .trc,
    .c3d or .mot file to write, `plot` a .png, and `events` a .csv for the foot contacts.

    `angles` traces joint angles in degrees instead, in `order` or else each joint's own. `filter` is a cutoff
    in Hz, or "auto", for the traced values. `cycles` gives them over 0 to 100% of each gait cycle, or with
    `mean`, the cycles' mean and standard deviation. `up` is the up axis for gait, in place of a guess.

    `marker_angles` traces angles between points, by name: three points give the bend at the second, and six
    the turn from the frame that the first three span to that of the others.

    Several files, or a folder, go into the folder `output` as `format`, by default csv; or with `long`, into
    one .csv table with a `clip` column. `events` is one such table, and `plot` is a folder.

    >>> mocapstudio.trace("walk.bvh", joints="*Hand", filter=6, velocities=True, unit="cm").to_pandas()
    >>> mocapstudio.trace("walk.bvh", unit="cm").events.to_pandas()
    """
    if is_batch(clip, format, output):
        return trace_each(trace, locals())
    destination(output, format, holding("traces"), ".csv", False)
    named = list(dict.fromkeys(map(Path, (path for path in (output, plot) if path))))
    frames, key_files = key_frames(keys)
    layout = TraceOptions(
        velocities=velocities,
        accelerations=accelerations,
        long=long,
        decimal_comma=decimal_comma,
        header_units=header_units,
        mean=mean,
        decimals=decimals,
    )
    if plot is not None:
        output_format(plot, "plot")
    suffixes, events_file = {check_trace_output(path) for path in named}, _events_file(events, named)
    angles = angles or ".mot" in suffixes or marker_angles is not None
    cutoff = None if filter is None else parse_cutoff(filter)
    if marker_angles is not None and not (joints is markers is relative_to is None):
        raise UsageError(
            "--marker-angles name their own points; leave out --joints, --markers and --relative-to"
        )
    _check_choices(suffixes, layout, bool(events), angles, order, cycles, resample)
    with method_names(methods, plugins) as names:
        opened = open_upright(listed(clip)[0], Reading(up=up, **reading), source)
        flags = Changes(methods=names, every=every, keys=frames, start=start, end=end, unit=unit_text(unit))
        subject = subject_of(opened, flags, with_original=True)
        first, last = frame_range(subject.clip, subject.start, subject.end)
        original = subject.dressed(subject.clip)
        chosen = subject.document.markers if subject.document else ()
        is_named = joints is not None or markers is not None
        if is_named or not chosen:
            chosen = choose_markers(original, joints, markers, opened.reading.encoding, subject.unit)
        subject, motions = subject.keyed_by_error(flags, tolerance, count, max_angle), {}
        if subject.methods != [] or not opened.document:
            motions = choose_motions(
                subject.clip, subject.methods, subject.every, subject.keys, subject.start, subject.end
            )
        choices = [choose(label) for label in motions if label != ORIGINAL]
    motions = {label: subject.dressed(motion) for label, motion in {**motions, **subject.others}.items()}
    skeleton, orders = original.skeleton, list[str]()
    reference = _reference(skeleton, relative_to, angles)
    if marker_angles is not None:
        chosen = choose_marker_angles(skeleton, marker_angles)
        orders = [order.strip().upper() if order else USUAL_ORDER] * len(chosen)
    elif angles:
        nodes = _turning(skeleton, chosen if is_named or subject.document else (), is_named)
        chosen = markers_on(skeleton, nodes)
        orders = [order.strip().upper() if order else own_order(skeleton.joints[node]) for node in nodes]
    traces = Traces(
        motions,
        chosen,
        first,
        last,
        subject.file_unit,
        source=motions.get(ORIGINAL, original),
        is_cleaned=opened.cleaned is not None,
        reference=reference,
        orders=tuple(orders),
        fps=resample,
        has_t_pose=first == 0 and (first_moving_frame(subject.clip) > 0 or starts_apart(subject.clip)),
    )
    traces.require_frames_for(layout.rates)
    traces = _filtered(traces, cutoff)
    derived = [file for path in named for file in trace_paths(motions, path) if file != path]
    check_outputs(
        [*opened.files, *key_files, markers, *method_files(choices, plugins)],
        [*named, events_file],
        derived,
        force,
    )
    walking = Walking(traces, feet, opened.up or (subject.document.stage.up if subject.document else None))
    table = TraceTable(traces, layout, walking.cycles() if cycles else None)
    if named or not events:
        _advise(table, is_range_given=subject.start is not None, is_smoothed=bool(opened.reading.filter))
    _tell_of_gaps(traces, opened.cleaned.gaps_left if opened.cleaned else ())
    gaits = {events_file: walking.gaits} if events_file else {}
    written = export_table(table.watched_by(progress), named, gaits)
    return Tracing(table, walking, tuple(written), events_file, opened.cleaning)


def _events_file(events: PathLike | None, named: list[Path]) -> Path | None:
    if events is None:
        return None
    output_suffix(events, [".csv"])
    check_writable(events)
    if Path(events).resolve() in [path.resolve() for path in named]:
        raise UsageError("--events needs a file of its own, apart from the traces'")
    return Path(events)


def _check_choices(
    suffixes: set[str],
    layout: TraceOptions,
    has_events: bool,
    angles: bool,
    order: str | None,
    cycles: bool,
    resample: float | None,
) -> None:
    has_dialect = (layout.decimal_comma or layout.header_units) and not has_events
    if (layout.rates or layout.long or has_dialect) and suffixes and ".csv" not in suffixes:
        raise UsageError(
            "--velocities, --accelerations, --long, --header-units and --decimal-comma need a .csv output"
        )
    if angles and suffixes & {".trc", ".c3d"}:
        raise UsageError("TRC and C3D hold positions; --angles go to a .csv or .mot file, or a plot")
    if cycles and suffixes - {".csv", ".png"}:
        raise UsageError("--cycles go to a .csv file or a plot")
    if layout.mean and not cycles:
        raise UsageError("--mean is the mean of the gait cycles, so it needs --cycles")
    if order is not None:
        parse_order(order)
        if not angles:
            raise UsageError("--order is the order of the joint angles, so it needs --angles")
    if resample is not None:
        check_rate(resample)
        if cycles:
            raise UsageError("--cycles have a row for each percent, so --resample does not apply")


def _reference(skeleton: Skeleton, relative_to: Names | None, angles: bool) -> tuple[int, ...]:
    if relative_to is None:
        return ()
    nodes = tuple(choose_nodes(skeleton, relative_to))
    if len(nodes) != 1 and (angles or len(nodes) != 3):
        wanted = "one joint for angles" if angles else "one joint, or three points that span a frame"
        raise UsageError(f"--relative-to takes {wanted}, not {len(nodes)}")
    if skeleton.is_marker_set and len(nodes) == 1:
        notice("one marker gives an origin but no axes, so the world's stay (--relative-to takes three too)")
    return nodes


def _turning(skeleton: Skeleton, markers: tuple[Marker, ...], is_named: bool) -> list[int]:
    """The markers' joints that turn. If none does and none was named, every joint that does."""
    if skeleton.is_marker_set or not len(skeleton.turning):
        what = "a marker set has no joints" if skeleton.is_marker_set else "no joint of this skeleton turns"
        raise MocapError(
            f"{what}, so there are no angles to trace (--marker-angles measures them between points)"
        )
    turning = skeleton.turning.tolist()
    nodes = list(dict.fromkeys(skeleton.index_of_id(marker.joint) for marker in markers))
    kept = [node for node in nodes if node in turning]
    fixed = [
        quoted(skeleton.names[n]) for n in nodes if n not in turning and not skeleton.joints[n].is_end_site
    ]
    if is_named and not kept:
        raise UsageError(f"{quoted(skeleton.names[nodes[0]])} does not turn, so it has no angles")
    if is_named and fixed:
        others = f" and {len(fixed) - 1} more" if fixed[1:] else ""
        notice(f"{fixed[0]}{others} cannot turn, and so got no angles")
    return kept or turning


def _filtered(traces: Traces, cutoff: Cutoff | None) -> Traces:
    if cutoff == "auto":
        cutoff = traces.cutoff_by_residuals()
        notice(f"residual analysis chose a cutoff of {cutoff:g} Hz")
    return replace(traces, cutoff=cutoff)


def _tell_of_gaps(traces: Traces, unfilled: Iterable[Gap]) -> None:
    skeleton = traces.original.skeleton
    used = {skeleton.index_of_id(marker.joint) for marker in traces.markers}
    used |= {*traces.reference, *(node for angle in traces.marker_angles for node in angle.points)}
    names = {skeleton.names[node] for node in used}
    if left := [g for g in unfilled if g.marker in names and g.start <= traces.end and g.end >= traces.start]:
        notice(
            f"cleaning cannot fill {counted(len(left), 'gap')} at the clip's ends, "
            f"such as {quoted(left[0].marker)} on {frames_in_words(left[0].start, left[0].end)}"
        )


def _advise(table: TraceTable, is_range_given: bool, is_smoothed: bool) -> None:
    traces, options = table.traces, table.options
    if traces.has_t_pose and not is_range_given and not table.cycles:
        how = ", apart from the motion and with rates of zero" if options.rates else ""
        how = how or ", unfiltered" * bool(traces.cutoff)
        notice(f"frame 0 is an added T-pose, and is written too{how} (--start 1 leaves it out)")
    if options.rates and not (traces.cutoff or is_smoothed):
        notice(
            "rates magnify a capture's noise, so filter first (--filter takes a cutoff, such as 6, or auto)"
        )
    if traces.cutoff and traces.fps and traces.source_rate > traces.fps <= 2 * traces.cutoff:
        warn(f"{traces.fps:g} fps is too few for motion of up to {traces.cutoff:g} Hz, which will alias")
    if options.header_units and not traces.unit and not traces.orders:
        notice("the file's unit is not known, so the header says 'file units' (--unit sets it)")
    if traces.orders and not traces.marker_angles and (frames := traces.moving):
        sample = traces.original.at(np.array(frames[:: -(-len(frames) // _FRAMES_SAMPLED)]))
        if locked := traces.joint_angles.near_gimbal_lock(sample):
            others = f" and {counted(len(locked) - 1, 'other joint')}" if locked[1:] else ""
            notice(
                f"the angles of {quoted(sample.skeleton.names[locked[0]])}{others} pass near gimbal lock, "
                "where the first and last swing widely (--order chooses another order)"
            )


def choose_markers(
    motion: Motion,
    joints: str | Iterable[str] | None,
    marker_file: PathLike | None,
    encoding: str | None = None,
    unit: str | None = None,
) -> tuple[Marker, ...]:
    """The joints named and then the file's markers; with neither, the end sites."""
    skeleton = motion.skeleton
    from_file = () if marker_file is None else read_markers(marker_file, motion, encoding, unit)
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
                notice(DEFAULT_KEYS)
            keying = keying or choose_keys(clip, every, keys, start, end)
            motions[choice.label] = KeyedMotion(clip, keying.keys, choice)
    return motions
