"""Exporting marker traces."""

import contextlib
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocapstudio.formats import c3d, trc
from mocapstudio.formats.files import PathLike, check_writable, output_suffix, replacing
from mocapstudio.formats.joint_lists import choose_nodes
from mocapstudio.formats.markers import read_markers
from mocapstudio.formats.names import unique
from mocapstudio.formats.trace_csv import TraceOptions, write_trace_csv
from mocapstudio.interpolation.choices import ORIGINAL, choose_all, split_methods
from mocapstudio.interpolation.keying import DEFAULT_EVERY, KeyedMotion, choose_keys
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.traces import Traces
from mocapstudio.model.units import real_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import notice

__all__ = [
    "TRACE_SUFFIXES",
    "TraceOptions",
    "check_trace_output",
    "choose_markers",
    "choose_motions",
    "choose_nodes",
    "export_traces",
    "trace_paths",
]

TRACE_SUFFIXES = (".csv", ".trc", ".c3d", ".png")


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


def check_trace_output(path: PathLike) -> str:
    """The extension of `path`, if traces can be written there."""
    suffix = output_suffix(path, TRACE_SUFFIXES)
    check_writable(path)
    if suffix == ".c3d":
        c3d.c3d_library()
    return suffix


def trace_paths(labels: Collection[str], path: PathLike) -> list[Path]:
    """The files that `export_traces` writes.

    Programs match a TRC or C3D file's markers to a model by name, so each method gets a file of its own,
    such as `walk_quat-slerp.trc`, in which the names are unchanged.
    """
    file = Path(path)
    if len(labels) == 1 or file.suffix.lower() not in (".trc", ".c3d"):
        return [file]
    methods = unique(re.sub(r"[^\w.=-]", "_", label) for label in labels)
    return [file.with_name(f"{file.stem}_{method}{file.suffix}") for method in methods]


def export_traces(traces: Traces, path: PathLike, options: TraceOptions | None = None) -> list[Path]:
    """Write a .csv, .trc, .c3d or .png file, and return the paths written. A failure replaces none."""
    suffix, paths, options = (
        check_trace_output(path),
        trace_paths(traces.motions, path),
        options or TraceOptions(),
    )
    if suffix == ".csv":
        write_trace_csv(traces, path, options)
        if (options.velocities or options.accelerations) and _starts_with_t_pose(traces):
            notice(
                "frame 0 is an added T-pose, which spoils the rates on frames 0 and 1 (--start 1 omits it)"
            )
    elif suffix == ".png":
        _plot(traces, path)
    else:
        labels = trc.trc_labels(traces) if suffix == ".trc" else c3d.c3d_labels(traces)
        traces = replace(traces, unit=traces.unit or real_unit(traces.first_motion, None))
        if suffix == ".trc" and (up := guess_up_axis(traces.first_motion)) != "Y":
            notice(f"the clip seems to have {up} up, and OpenSim expects Y (convert --to-up Y turns it)")
        with contextlib.ExitStack() as outputs:
            for method, target in zip(traces.motions, paths, strict=True):
                file = outputs.enter_context(replacing(target))
                if suffix == ".trc":
                    trc.fill_trc(file, target.name, traces, method, labels, options)
                else:
                    c3d.fill_c3d(file, traces, method, labels)
    return paths


def _starts_with_t_pose(traces: Traces) -> bool:
    motion = traces.first_motion
    return traces.start == 0 and has_added_t_pose(motion.at(np.arange(min(motion.frame_count, 30))))


def _plot(traces: Traces, path: PathLike) -> None:
    from mocapstudio.report.trace_plot import MOST_ROWS, fill_trace_plot  # matplotlib is slow to import

    if len(traces.markers) > MOST_ROWS:
        notice(f"the plot shows the first {MOST_ROWS} of {len(traces.markers):,} markers (--joints chooses)")
    with replacing(path) as file:
        fill_trace_plot(file, replace(traces, markers=traces.markers[:MOST_ROWS]))
