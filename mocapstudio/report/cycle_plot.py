"""A picture of the mean gait cycle and its band, laid out as a gait report is."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.colours import palette
from mocapstudio.model.gait.cycles import PERCENTS, Cycles
from mocapstudio.model.gait.feet import SIDES, split_side
from mocapstudio.problems import counted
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

_FOOT_COLOURS = ("#c8382f", "#1f6fb5", "#2a8c5a", "#b07a10")  # clinics draw the left in red


def cycle_figure(cycles: Cycles) -> Plot:
    """A left and a right marker share a row, each over its own foot's cycle."""
    rows = first_rows(_rows(cycles))
    drawn = sorted({number for _, numbers in rows for number in numbers.values()})
    whole = cycles.traces
    traces = replace(
        whole,
        markers=tuple(whole.markers[number] for number in drawn),
        orders=tuple(whole.orders[number] for number in drawn if whole.orders),
    )
    cycles, labels = replace(cycles, traces=traces), list(traces.motions)
    feet = [foot for foot in cycles.feet if any(foot in numbers for _, numbers in rows)]
    notes = ["mean ± 1 SD", "a dotted line is where the foot leaves the ground", *captions(traces)]
    if not traces.orders and not traces.reference:
        notes.append("measured from where each cycle's foot lands")
    figure, panels = grid(len(rows), 3, len(labels) * len(feet), notes)
    legend, colours = {}, palette(labels, on_white=True)
    for label, foot in itertools.product(labels, feet):
        mean, deviation = (by_axis(traces, values) for values in cycles.band(label, foot))
        place = SIDES.index(foot) if foot in SIDES else feet.index(foot)
        style: dict[str, Any] = {"color": _FOOT_COLOURS[place % len(_FOOT_COLOURS)], "linewidth": 1.5}
        if labels[1:]:
            style |= {"color": "0.25" if label == ORIGINAL else colours[label], "dashes": DASHES[place % 2]}
        name = f"{foot}, {counted(len(cycles.strides_of(foot)), 'cycle')}"
        legend[f"{label}: {name}" if labels != [ORIGINAL] else name] = Line2D([], [], **style)
        off = cycles.off_percent(foot) if label == labels[0] else None
        for (row, axis), panel in np.ndenumerate(panels):
            if foot in (numbers := rows[row][1]):
                middle, half = (each[:, drawn.index(numbers[foot]), axis] for each in (mean, deviation))
                panel.plot(PERCENTS, middle, zorder=3, **style)
                panel.fill_between(
                    PERCENTS, middle - half, middle + half, color=style["color"], alpha=0.2, lw=0
                )
                if off is not None:
                    panel.axvline(off, color=style["color"], linewidth=0.9, linestyle=":")
    dress(panels, axis_titles(traces), [name for name, _ in rows], "gait cycle (%)")
    for panel in panels.flat:
        panel.set_xlim(0, 100)
    add_legend(figure, legend)
    return figure


def _rows(cycles: Cycles) -> list[tuple[str, dict[str, int]]]:
    """Each row's name, and the marker that it shows for each foot."""
    names, feet = [marker.name for marker in cycles.traces.markers], cycles.feet
    halves = {split_side(name, loosely=True): number for number, name in enumerate(names)}
    rows = []
    for number, name in enumerate(names):
        rest = split_side(name, loosely=True)[1]
        pair = {side: halves.get((side, rest), -1) for side in SIDES}
        if -1 in pair.values() or number not in pair.values() or feet != list(SIDES):
            side = split_side(name)[0]
            rows.append((name, dict.fromkeys([side] if side and side in feet else feet, number)))
        elif number == min(pair.values()):
            rows.append((rest or name, pair))
    return rows
