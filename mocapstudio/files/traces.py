"""Writing traces, in any format that holds them."""

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mocapstudio.formats import c3d, trc
from mocapstudio.formats.files import PathLike, located, replacing
from mocapstudio.formats.names import unique
from mocapstudio.formats.table import output_format
from mocapstudio.formats.trace_csv import fill_events_csv, fill_trace_csv
from mocapstudio.formats.trace_tables import TraceOptions, TraceTable
from mocapstudio.model.gait.strides import Gait
from mocapstudio.model.traces import Traces
from mocapstudio.model.units import real_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import UsageError, notice


def check_trace_output(path: PathLike) -> str:
    """The extension of `path`, if traces can be written there."""
    suffix = output_format(path, "traces").suffix
    if suffix == ".c3d":
        c3d.c3d_library()
    return suffix


def trace_paths(labels: Collection[str], path: PathLike) -> list[Path]:
    """The files that `export_traces` writes.

    Programs match markers and angles to a model by name, so in their formats each method gets a file of its
    own, such as `walk_quat-slerp.trc`, in which the names are unchanged.
    """
    file = Path(path)
    if len(labels) == 1 or file.suffix.lower() not in (".trc", ".c3d", ".mot"):
        return [file]
    methods = unique(re.sub(r"[^\w.=-]", "_", label) for label in labels)
    return [file.with_name(f"{file.stem}_{method}{file.suffix}") for method in methods]


def export_traces(traces: Traces, path: PathLike, options: TraceOptions) -> list[Path]:
    return export_table(TraceTable(traces, options), [path])


def export_table(
    table: TraceTable, paths: Sequence[PathLike], events: Mapping[Path, Mapping[str, Gait]] | None = None
) -> list[Path]:
    """Write each of `paths`, and any file of `events`. Gives the files written. A failure replaces none."""
    written: list[Path] = []
    with contextlib.ExitStack() as outputs:
        for path in paths:
            suffix, targets = check_trace_output(path), trace_paths(table.traces.motions, path)
            written += targets
            if suffix == ".csv":
                fill_trace_csv(outputs.enter_context(replacing(path)), table)
            elif suffix == ".png":
                _plot(outputs.enter_context(replacing(path)), table)
            else:
                _export_each_method(table, suffix, targets, outputs)
        for path, gaits in (events or {}).items():
            fill_events_csv(
                outputs.enter_context(replacing(path)), gaits, table.traces.length_unit, table.options
            )
            written.append(path)
    return written


def _export_each_method(
    table: TraceTable, suffix: str, targets: list[Path], outputs: contextlib.ExitStack
) -> None:
    traces = table.traces
    if suffix == ".mot" and not traces.orders:
        raise UsageError(located(targets[0], None, "this format holds joint angles, and markers have none"))
    labels = c3d.c3d_labels(traces) if suffix == ".c3d" else trc.opensim_labels(traces)
    if suffix != ".mot":
        traces = replace(traces, unit=traces.unit or real_unit(traces.first_motion, None))
    if suffix == ".trc" and not traces.reference and (up := guess_up_axis(traces.first_motion)) != "Y":
        notice(f"the clip seems to have {up} up, and OpenSim expects Y (convert --to-up Y turns it)")
    for method, target in zip(traces.motions, targets, strict=True):
        file = outputs.enter_context(replacing(target))
        if suffix == ".c3d":
            c3d.fill_c3d(file, traces, method, labels)
        else:
            fill = trc.fill_trc if suffix == ".trc" else trc.fill_mot
            fill(file, target.name, traces, method, labels, table.options)


def _plot(file: Path, table: TraceTable) -> None:
    from mocapstudio.report import cycle_plot, trace_plot  # matplotlib is slow to import

    figure = cycle_plot.cycle_figure(table.cycles) if table.cycles else trace_plot.trace_figure(table.traces)
    figure.savefig(file, format="png", dpi=120)
