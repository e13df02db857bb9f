"""Writing marker traces, in any format that holds them."""

import contextlib
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocapstudio.formats import c3d, trc
from mocapstudio.formats.files import PathLike, replacing
from mocapstudio.formats.names import unique
from mocapstudio.formats.table import output_format
from mocapstudio.formats.trace_csv import TraceOptions, write_trace_csv
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.traces import Traces
from mocapstudio.model.units import real_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import notice


def check_trace_output(path: PathLike) -> str:
    """The extension of `path`, if traces can be written there."""
    suffix = output_format(path, "traces").suffix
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


def export_traces(traces: Traces, path: PathLike, options: TraceOptions) -> list[Path]:
    """Write a .csv, .trc, .c3d or .png file, and return the paths written. A failure replaces none."""
    suffix, paths = check_trace_output(path), trace_paths(traces.motions, path)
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
