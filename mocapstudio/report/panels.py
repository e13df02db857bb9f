"""The grid in which traces are drawn: a row for each marker, and a column for each axis."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from mocapstudio.formats.fonts import is_drawable
from mocapstudio.model.traces import Traces
from mocapstudio.problems import notice, printable
from mocapstudio.report.plotting import Plot

Row = TypeVar("Row")

# Methods can coincide, so each has its own dashes, through which the others show.
DASHES = ((), (5, 2), (1.2, 1.2), (6, 1.5, 1.2, 1.5), (3, 3), (9, 3))

_MOST_ROWS = 12
_PANEL = (3.3, 1.55)  # inches
_GAP = (0.6, 0.3)
_LEFT, _RIGHT, _BOTTOM, _TITLES, _LEGEND_ROW, _CAPTION = 0.95, 0.2, 0.55, 0.45, 0.3, 0.3
_LEGEND_COLUMNS = 4


def first_rows(rows: Sequence[Row]) -> Sequence[Row]:
    if len(rows) > _MOST_ROWS:
        notice(f"the plot shows the first {_MOST_ROWS} of {len(rows):,} markers (--joints chooses)")
    return rows[:_MOST_ROWS]


def axis_titles(traces: Traces) -> list[str]:
    return [f"{'about ' * bool(traces.orders)}{axis} ({traces.value_unit})" for axis in "XYZ"]


def by_axis(traces: Traces, values: np.ndarray) -> np.ndarray:
    """Angles `(..., markers, 3)` come in the order of their turns, and a column of panels is one axis."""
    places = [[order.index(axis) for axis in "XYZ"] for order in traces.orders]
    return values[..., np.arange(len(places))[:, None], places] if places else values


def grid(rows: int, columns: int, entries: int, notes: Sequence[str]) -> tuple[Plot, np.ndarray]:
    """With room for a legend of so many `entries`, and with `notes` as a caption.

    Margins are fixed, since matplotlib's own layout takes longer than the drawing.
    """
    top, bottom = _TITLES + _LEGEND_ROW * -(-entries // _LEGEND_COLUMNS), _BOTTOM + _CAPTION * bool(notes)
    width = _LEFT + columns * (_PANEL[0] + _GAP[0]) - _GAP[0] + _RIGHT
    height = top + rows * (_PANEL[1] + _GAP[1]) - _GAP[1] + bottom
    figure = Plot((width, height))
    margins = {
        "left": _LEFT / width,
        "right": 1 - _RIGHT / width,
        "bottom": bottom / height,
        "top": 1 - top / height,
        "wspace": _GAP[0] / _PANEL[0],
        "hspace": _GAP[1] / _PANEL[1],
    }
    if caption := "; ".join(notes):
        text = printable(f"{caption[0].upper()}{caption[1:]}.")
        figure.text(_LEFT / width, 0.12 / height, text, fontsize=8.5, color="0.35", parse_math=False)
    return figure, figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins)


def captions(traces: Traces) -> list[str]:
    bends = [len(angle.points) == 3 for angle in traces.marker_angles] or [False] * len(traces.orders)
    orders = sorted({order for order, is_bend in zip(traces.orders, bends, strict=True) if not is_bend})
    turns = [f"turns in the order {' or '.join(orders)}"] if orders else []
    return [*["a bend between three points is about Z"] * any(bends), *turns, *traces.steps]


def dress(panels: np.ndarray, titles: Sequence[str], names: Sequence[str], across: str) -> None:
    for (row, _), panel in np.ndenumerate(panels):
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="0.92")
        panel.set_axisbelow(True)
        panel.margins(x=0)
        whole = across != "time (s)"
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1))
        panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.ticklabel_format(useOffset=False)
        panel.tick_params(labelsize=8, labelbottom=row == len(panels) - 1)
    for row in panels:  # or a still axis would be scaled up until its rounding looked like motion
        least = 0.02 * max(np.ptp(panel.get_ylim()) for panel in row)
        for panel in row[:3]:
            if np.ptp(limits := panel.get_ylim()) < least:
                panel.set_ylim(np.mean(limits) - least / 2, np.mean(limits) + least / 2)
    for top, lowest, title in zip(panels[0], panels[-1], titles, strict=True):
        top.set_title(title, fontsize=10)
        lowest.set_xlabel(across, fontsize=9)
    names = [_drawable(name, number) for number, name in enumerate(names, 1)]
    font_size = min(10, 190 / max(1, *map(cell_len, names)))  # so that the longest fits beside its row
    for panel, name in zip(panels[:, 0], names, strict=True):
        panel.set_ylabel(name, parse_math=False, fontsize=font_size)
        panel.yaxis.set_label_coords(-0.19, 0.5)


def add_legend(figure: Plot, entries: Mapping[str, Artist]) -> None:
    legend = figure.legend(
        list(entries.values()),
        map(printable, entries),
        loc="upper center",
        ncols=_LEGEND_COLUMNS,
        frameon=False,
        handlelength=3.5,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def _drawable(name: str, number: int) -> str:
    """`name`, short enough for a row. One with letters that no font has gets its number too."""
    name = printable(name if len(name) <= 30 else f"{name[:12]}…{name[-17:]}")
    return name if is_drawable(name) else f"marker {number} ({name})"
