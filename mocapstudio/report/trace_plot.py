"""A picture of marker traces."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.colours import colour_of
from mocapstudio.model.traces import Traces
from mocapstudio.problems import MocapError, printable
from mocapstudio.report.plotting import Plot, drawable

MOST_ROWS = 12

_PANEL = (3.3, 1.55)  # inches
_GAP = (0.6, 0.3)
_LEFT, _RIGHT, _BOTTOM, _TITLES, _LEGEND_ROW = 0.95, 0.2, 0.55, 0.45, 0.3
_LEGEND_COLUMNS = 4
# Methods can coincide, so each has its own dashes, through which the others show.
_DASHES = ((), (5, 2), (1.2, 1.2), (6, 1.5, 1.2, 1.5), (3, 3), (9, 3))


def trace_figure(traces: Traces) -> Plot:
    """A row for each marker: X, Y and Z, then each method's distance from the original if both are there."""
    paths = {label: traces.positions(label) for label in traces.motions}
    if max(np.abs(path).max() for path in paths.values()) > 1e100:
        raise MocapError("the clip's lengths are too large to draw")
    unit = "cm" if traces.unit else "file units"
    titles = [f"{axis} ({unit})" for axis in "XYZ"]
    if ORIGINAL in paths and len(paths) > 1:
        titles.append(f"distance from the original ({unit})")
    figure, panels = _grid(len(traces.markers), len(titles), len(paths))
    frames = np.arange(traces.start, traces.end + 1)
    lines: dict[str, Line2D] = {}
    for number, label in enumerate(sorted(paths, key=lambda label: label == ORIGINAL)):
        values, is_backdrop = paths[label], label == ORIGINAL and len(paths) > 1
        if len(titles) > 3 and not is_backdrop:
            values = np.dstack([values, np.linalg.norm(values - paths[ORIGINAL], axis=-1)])
        for row, column in np.ndindex(values.shape[1:]):
            (lines[label],) = panels.item(row, column).plot(
                frames,
                values[:, row, column],
                color=colour_of(label) if len(paths) > 1 or label != ORIGINAL else "0.25",
                linewidth=3.2 if is_backdrop else 1.2,
                dashes=() if is_backdrop else _DASHES[number % len(_DASHES)],
                marker="o" if len(frames) == 1 else "",
                zorder=2 if is_backdrop else 3,
            )
    for (row, column), panel in np.ndenumerate(panels):
        _dress(panel, is_lowest=row == len(panels) - 1)
        if column == 3:
            panel.set_ylim(bottom=0)
    for panel, title in zip(panels[0], titles, strict=True):
        panel.set_title(title, fontsize=10)
    names = [_drawable(marker.name, number) for number, marker in enumerate(traces.markers, 1)]
    font_size = min(10, 190 / max(1, *map(len, names)))  # so that the longest fits beside its row
    for row, name in enumerate(names):
        panels[row, 0].set_ylabel(name, parse_math=False, fontsize=font_size)
        panels[row, 0].yaxis.set_label_coords(-0.19, 0.5)
    labels = list(paths)
    legend = figure.legend(
        [lines[label] for label in labels],
        map(printable, labels),
        loc="upper center",
        ncols=_LEGEND_COLUMNS,
        frameon=False,
        handlelength=3.5,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def fill_trace_plot(file: Path, traces: Traces) -> None:
    trace_figure(traces).savefig(file, format="png", dpi=120)


def _grid(rows: int, columns: int, methods: int) -> tuple[Plot, np.ndarray]:
    """Margins are fixed, since matplotlib's own layout takes longer than the drawing."""
    top = _TITLES + _LEGEND_ROW * -(-methods // _LEGEND_COLUMNS)
    width = _LEFT + columns * (_PANEL[0] + _GAP[0]) - _GAP[0] + _RIGHT
    height = top + rows * (_PANEL[1] + _GAP[1]) - _GAP[1] + _BOTTOM
    figure = Plot((width, height))
    margins = {
        "left": _LEFT / width,
        "right": 1 - _RIGHT / width,
        "bottom": _BOTTOM / height,
        "top": 1 - top / height,
        "wspace": _GAP[0] / _PANEL[0],
        "hspace": _GAP[1] / _PANEL[1],
    }
    return figure, figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins)


def _dress(panel: Axes, is_lowest: bool) -> None:
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(color="0.92")
    panel.margins(x=0)
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    panel.ticklabel_format(useOffset=False)
    panel.tick_params(labelsize=8, labelbottom=is_lowest)
    if is_lowest:
        panel.set_xlabel("frame", fontsize=9)


def _drawable(name: str, number: int) -> str:
    """`name`, short enough for a row. One with letters that the font lacks gets its number too."""
    name = printable(name if len(name) <= 30 else f"{name[:12]}…{name[-17:]}")
    return name if drawable(name) == name else f"marker {number} ({drawable(name)})"
