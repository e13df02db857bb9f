"""The plots of a comparison, sized for a paper's page. Lines are named in place, to read in grey."""

import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullLocator
from rich.cells import cell_len

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.interpolation.colours import palette
from mocapstudio.maths.arrays import Floats
from mocapstudio.report.columns import TINY, reference_name
from mocapstudio.report.plotting import Plot, drawable, log_ticks
from mocapstudio.report.wording import written_p

_WIDTH, _COLUMN = 7.0, 3.4  # inches: two columns, and one
_ROW = 0.21
_LETTER = 0.068  # at this font size, on the generous side
_MOST_JOINTS = 60
_MOST_BANDS = 6  # more would hide one another
_LINE = 0.155  # inches from one line's name to the next
# Eleven and five, so that no pair recurs. Methods can coincide, and one must show through another.
_MARKERS = "osD^vPX<>p*"
_DASHES = ((), (5, 2), (1.2, 1.4), (6, 1.5, 1.2, 1.5), (2.5, 2.5))
# TrueType and not Type 3, which publishers refuse.
_STYLE = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}


def pictures(findings: Findings, name: str, kinds: Iterable[str] = ("png",)) -> dict[str, bytes]:
    """The plot 'ranking', 'spacing' or 'joints', as 'png' or 'pdf'. The same findings give the same bytes."""
    files = {}
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = {"ranking": _ranking, "spacing": _spacing, "joints": _joints}[name](findings)
        # From Matplotlib 3.11, a ligature embeds the font a second time.
        if hasattr(Text, "set_fontfeatures"):
            for text in figure.findobj(Text):
                text.set_fontfeatures(["-liga"])
        for kind in kinds:
            figure.savefig(stream := io.BytesIO(), format=kind, dpi=200)
            files[kind] = stream.getvalue()
    return files


def _labels(findings: Findings) -> list[str]:
    return [drawable(findings.label(name)) + "*" * (name in findings.off_keys) for name in findings.methods]


def _looks(findings: Findings) -> dict[str, dict[str, Any]]:
    """Each method's colour and marker, the same in every plot."""
    colours = palette(findings.methods, on_white=True)
    return {
        name: {"color": colours[name], "marker": _MARKERS[place % len(_MARKERS)], "markersize": 4.5}
        for place, name in enumerate(findings.methods)
    }


def _room(labels: list[str]) -> float:
    return 0.25 + _LETTER * max(cell_len(label) + 0.2 * sum(map(str.isupper, label)) for label in labels)


def _panel(figure: Plot, left: float, bottom: float, width: float, height: float) -> Axes:
    """Placed in inches, which is several times faster than a layout engine."""
    across, up = figure.get_size_inches()
    panel = figure.add_axes((left / across, bottom / up, width / across, height / up))
    panel.spines[["top", "right"]].set_visible(False)
    panel.set_axisbelow(True)
    return panel


def _log_ticks(axis: Axis, low: float, high: float) -> None:
    decades = math.log10(high / low)
    log_ticks(axis, (1,) if decades > 3 else (1, 2, 5) if decades > 0.8 else tuple(range(1, 10)))


def _is_wide(values: list[float]) -> bool:
    return min(values) > TINY and max(values) > 4 * min(values)


def _ranking(findings: Findings) -> Plot:
    labels, ranking, looks = _labels(findings), findings.ranking, _looks(findings)
    reference = next(s for s in ranking if findings.baseline in (None, s.method))
    is_paired = (
        bool(findings.baseline or findings.has_intervals) and len(ranking) > 1 and reference.mean > TINY
    )
    has_tests = is_paired and bool(findings.baseline) and findings.has_intervals
    left, right, height = _room(labels), 0.65 if has_tests else 0.2, _ROW * (len(labels) + 0.6)
    figure = Plot((_WIDTH, height + (0.8 if has_tests else 0.65)))
    width = (_WIDTH - left - right - 0.3) / 2 if is_paired else _WIDTH - left - right
    means = _panel(figure, left, 0.55, width, height)
    panels = [means, *([_panel(figure, left + width + 0.3, 0.55, width, height)] if is_paired else [])]
    paired = []
    for row, s in enumerate(ranking):
        amount, interval = (
            (s.difference, s.difference_interval) if findings.baseline else (s.behind, s.behind_interval)
        )
        paired.append(100 / max(reference.mean, TINY) * np.array([amount or 0.0, *(interval or ())]))
        for panel, (middle, *ends) in zip(panels, [(s.mean, *(s.interval or ())), paired[-1]], strict=False):
            panel.plot(
                ends, [row] * len(ends), "|-", color=looks[s.method]["color"], linewidth=1.3, markersize=4
            )
            panel.plot(middle, row, markeredgecolor="0.15", markeredgewidth=0.4, **looks[s.method])
    for panel in panels:
        panel.set_ylim(len(labels) - 0.3, -0.7)
        panel.set_yticks([])
        panel.grid(axis="x", color="0.9")
    means.set_yticks(range(len(labels)), labels)
    means.tick_params(axis="y", length=0)
    means.set_xlabel(findings.heading + "\nwith its 95% interval" * findings.has_intervals)
    if _is_wide(values := [end for s in ranking for end in s.interval or [s.mean]]):
        means.set_xscale("log")
        _log_ticks(means.xaxis, min(values), max(values))
    if is_paired:
        _dress_differences(panels[1], findings, np.concatenate(paired))
    if has_tests:
        for row, text in enumerate(["p (Holm)", *(written_p(s.p_holm) for s in ranking)], -1):
            place = panels[1].get_yaxis_transform()
            panels[1].text(1 + (right - 0.06) / width, row, text, ha="right", va="center", transform=place)
    return figure


def _dress_differences(panel: Axes, findings: Findings, percents: Floats) -> None:
    panel.axvline(0, color="0.3", linewidth=0.8, zorder=1)
    name = reference_name(findings)
    title = f"difference from {drawable(name) if cell_len(name) <= 16 else 'the baseline'} (%)"
    panel.set_xlabel(title + "\nwith its paired 95% interval" * findings.has_intervals)
    if percents.max() > 150:
        panel.set_xscale("symlog", linthresh=10, linscale=0.7)
        panel.set_xlim(1.3 * percents.min() - 1.5, 1.4 * percents.max())
        panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}".replace("-", "−")))


def _spacing(findings: Findings) -> Plot:
    spacings, looks = list(findings.by_spacing), _looks(findings)
    curves: dict[str, list[tuple[float, ...]]] = {}  # a prediction may exist at one spacing only
    for spacing, standings in findings.by_spacing.items():
        for s in standings:
            curves.setdefault(s.method, []).append((spacing, s.mean, *(s.interval or (s.mean, s.mean))))
    labels = {n: text for n, text in zip(findings.methods, _labels(findings), strict=True) if n in curves}
    banded, room = _banded(findings), _room(list(labels.values()))
    across, sample = (_COLUMN, 0.0) if len(labels) <= _MOST_BANDS and room < 1.15 else (_WIDTH, 0.32)
    right = room + sample + 0.1
    is_column = across == _COLUMN
    if len(spacings) == 1 and not is_column:  # long hairlines to the names would pass for data
        across = min(across, 0.6 + 1.8 + right)
    width, height = across - 0.6 - right, max(2.1 if is_column else 3.2, _LINE * (len(labels) + 1))
    figure = Plot((across, height + (0.7 if banded else 0.55)))
    panel, values = _panel(figure, 0.6, 0.6 if banded else 0.45, width, height), []
    for place, name in enumerate(labels):
        at, means, lows, highs = np.array(curves[name]).T
        looks[name] |= {"dashes": _DASHES[place % len(_DASHES)], "markerfacecolor": "none", "linewidth": 1.1}
        panel.plot(at, means, zorder=3 - place / len(labels), **looks[name])
        values += [*means, *([*lows, *highs] if name in banded else [])]
        if name in banded and len(at) > 1:
            panel.fill_between(at, lows, highs, color=looks[name]["color"], alpha=0.17, linewidth=0)
        elif name in banded:
            panel.vlines(at, lows, highs, color=looks[name]["color"], alpha=0.17, linewidth=14)
    if max(spacings) > 4 * min(spacings) and findings.spacing == "every":
        panel.set_xscale("log")
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set_xticks(spacings, map(findings.shown, spacings))
    if _is_wide(values):
        panel.set_yscale("log")
        _log_ticks(panel.yaxis, min(values), max(values))
    note = "\nbands: 95% intervals" if banded else ""
    if banded and len(banded) < len(labels):
        note += " of the methods in bold"
    panel.set(xlabel=findings.spacing_title + note, ylabel=findings.heading)
    panel.grid(color="0.92")
    bold = banded if len(banded) < len(labels) else []
    ends = [(curves[name][-1][:2], label, looks[name], name in bold) for name, label in labels.items()]
    _name_lines(panel, ends, sample)
    return figure


def _banded(findings: Findings) -> list[str]:
    """Every method, or of many, the baseline, the best, those with labels, and the worst."""
    methods = findings.methods if findings.has_intervals else []
    if len(methods) <= _MOST_BANDS:
        return methods
    chief = findings.baseline, methods[0], *(name for name in methods if name in findings.labels), methods[-1]
    return list(dict.fromkeys(filter(None, chief)))[:_MOST_BANDS]


def _name_lines(
    panel: Axes, ends: Sequence[tuple[Sequence[float], str, dict[str, Any], bool]], sample: float
) -> None:
    """Beside the panel, each name with `sample` inches of its line, and a hairline to that line's end."""
    panel.autoscale_view()
    inches = panel.figure.dpi_scale_trans
    box = panel.get_window_extent().transformed(inches.inverted())
    points = (panel.transData - inches).transform([point for point, *_ in ends])
    order = np.argsort(points[:, 1], kind="stable")
    heights = spread_out(points[order, 1], _LINE, box.y0, box.y1 - _LINE / 2)
    free: dict[str, Any] = {"transform": inches, "clip_on": False, "scalex": False, "scaley": False}
    for index, up in zip(order, heights, strict=True):
        (x, y), (_, label, look, is_bold) = points[index], ends[index]
        panel.plot([x + 0.04, box.x1 + 0.14], [y, up], color="0.6", linewidth=0.4, zorder=1, **free)
        panel.plot(box.x1 + np.linspace(0.19, 0.19 + sample, 3), [up] * 3, markevery=[1], **look, **free)
        panel.text(
            box.x1 + 0.27 + sample,
            up,
            label,
            va="center",
            weight="bold" if is_bold else None,
            transform=inches,
        )


def spread_out(places: Floats, apart: float, low: float, high: float) -> Floats:
    """The nearest that increasing `places` can be to where they are, at least `apart` and within bounds."""
    steps = apart * np.arange(len(places))
    crowds: list[list[float]] = []  # pooling adjacent violators; SciPy's takes most of a second to import
    for place in places - steps:
        crowds.append([place])
        while crowds[1:] and np.mean(crowds[-2]) > np.mean(crowds[-1]):
            crowds[-2:] = [crowds[-2] + crowds[-1]]
    return np.clip([np.mean(crowd) for crowd in crowds for _ in crowd], low, high - steps[-1]) + steps


def _joints(findings: Findings) -> Plot:
    worst = sorted(findings.joints, key=lambda name: -sum(findings.joints[name].values()))[:_MOST_JOINTS]
    joints = [name for name in findings.joints if name in worst]
    values = np.array([[findings.joints[joint][name] for name in findings.methods] for joint in joints])
    names, labels = list(map(drawable, joints)), _labels(findings)
    left, top, height = _room(names), 0.75 * _room(labels), 0.145 * len(joints)
    width = min(_WIDTH - left - 1.2, 0.6 * len(labels))
    figure = Plot((left + width + 1.2, max(height, 2.0) + top + 0.15))
    panel = _panel(figure, left, 0.15 + max(2.0 - height, 0), width, height)
    seen = values[values > 1e-9]
    norm = LogNorm(seen.min(), seen.max(), clip=True) if len(seen) and _is_wide(seen.tolist()) else None
    mesh = panel.pcolormesh(values.clip(seen.min() if norm else 0), cmap="viridis_r", norm=norm)
    panel.set_ylim(len(joints), 0)
    panel.set_yticks(np.arange(len(joints)) + 0.5, names, fontsize=7)
    panel.xaxis.tick_top()
    panel.set_xticks(np.arange(len(labels)) + 0.5, labels, rotation=45, ha="left", rotation_mode="anchor")
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    bar = figure.colorbar(mesh, _panel(figure, left + width + 0.2, 0.15, 0.13, max(min(height, 3.0), 2.0)))
    cut = f", worst {_MOST_JOINTS} joints" if len(joints) < len(findings.joints) else ""
    bar.set_label(METRICS["position_mean"].heading(findings.unit) + cut)
    if norm:
        _log_ticks(bar.ax.yaxis, seen.min(), seen.max())
    return figure
