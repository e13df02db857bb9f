"""A picture of traces."""

from dataclasses import replace

import numpy as np
from matplotlib.lines import Line2D

from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.colours import colour_of, palette
from mocapstudio.model.traces import Traces
from mocapstudio.problems import MocapError
from mocapstudio.report.panels import (
    DASHES,
    add_legend,
    axis_titles,
    by_axis,
    captions,
    dress,
    first_rows,
    grid,
)
from mocapstudio.report.plotting import Plot


def trace_figure(traces: Traces) -> Plot:
    """A row for each marker: X, Y and Z, then each method's distance from the original if both are there."""
    markers = tuple(first_rows(traces.markers))
    traces = replace(traces, markers=markers, orders=traces.orders[: len(markers)])
    paths = {label: by_axis(traces, traces.values(label)) for label in traces.motions}
    if any((np.abs(path) > 1e100).any() for path in paths.values()):
        raise MocapError("the clip's lengths are too large to draw")
    titles = axis_titles(traces)
    if ORIGINAL in paths and len(paths) > 1 and not traces.orders:
        titles.append(f"distance from the original ({traces.value_unit})")
    figure, panels = grid(len(markers), len(titles), len(paths), captions(traces))
    across = traces.clock(np.arange(traces.frame_count, dtype=np.float64))[:, int(bool(traces.fps))]
    lines: dict[str, Line2D] = {}
    colours = palette(paths, on_white=True) | {ORIGINAL: colour_of(ORIGINAL)}  # pale, as it is a backdrop
    for number, label in enumerate(sorted(paths, key=lambda label: label == ORIGINAL)):
        values, is_backdrop = paths[label], label == ORIGINAL and len(paths) > 1
        if len(titles) > 3 and not is_backdrop:
            values = np.dstack([values, np.linalg.norm(values - paths[ORIGINAL], axis=-1)])
        for row, column in np.ndindex(values.shape[1:]):
            (lines[label],) = panels.item(row, column).plot(
                across,
                values[:, row, column],
                color=colours[label] if len(paths) > 1 or label != ORIGINAL else "0.25",
                linewidth=3.2 if is_backdrop else 1.2,
                dashes=() if is_backdrop else DASHES[number % len(DASHES)],
                marker="o" if len(across) == 1 else "",
                zorder=2 if is_backdrop else 3,
            )
    dress(panels, titles, [marker.name for marker in markers], "time (s)" if traces.fps else "frame")
    for panel in panels.flat if len(across) > 1 else ():
        panel.set_xlim(across[0], across[-1])  # or each row would stretch its own seen frames over the width
    for panel in panels[:, 3:].flat:
        panel.set_ylim(bottom=0)
    add_legend(figure, {label: lines[label] for label in paths})
    return figure
