"""The plots of a comparison, sized for a paper's page."""

import io
import math
from collections.abc import Iterable

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullLocator

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.interpolation.colours import colour_on_white
from mocapstudio.report.plotting import Plot, drawable, log_ticks

_WIDTH = 7.0  # inches: two columns
_ROW = 0.21
_LETTER = 0.068  # at this font size, on the generous side
_MOST_JOINTS = 60
_MARKERS = "osD^vPX<>ph*"
_DASHES = ("-", "--", "-.", ":")  # methods can coincide, and one must show through another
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
    return [drawable(name) + ("*" if name in findings.off_keys else "") for name in findings.methods]


def _room(labels: list[str]) -> float:
    return 0.25 + _LETTER * max(map(len, labels))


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
    return min(values) > 1e-9 and max(values) > 4 * min(values)


def _ranking(findings: Findings) -> Plot:
    labels, ranking = _labels(findings), findings.ranking
    left, height = _room(labels), _ROW * (len(labels) + 1)
    is_paired = findings.clips > 1 and len(ranking) > 1 and ranking[0].mean > 0
    figure = Plot((_WIDTH, height + 0.65))
    width = (_WIDTH - left - 0.5) / 2 if is_paired else _WIDTH - left - 0.2
    means = _panel(figure, left, 0.55, width, height)
    panels = [means, *([_panel(figure, left + width + 0.3, 0.55, width, height)] if is_paired else [])]
    percent = 100 / (ranking[0].mean or 1)
    for row, standing in enumerate(ranking):
        colour, (low, high) = colour_on_white(standing.method), standing.behind_interval or (0, 0)
        spans = [(standing.mean, *(standing.interval or (standing.mean,) * 2))]
        spans.append((percent * standing.behind, percent * low, percent * high))
        for panel, (middle, *ends) in zip(panels, spans, strict=False):
            panel.plot(
                [ends[0], middle, ends[1]], [row] * 3, "o-", markevery=[1], color=colour, markersize=4.5
            )
    for panel in panels:
        panel.set_ylim(len(labels) - 0.3, -0.7)
        panel.set_yticks([])
        panel.grid(axis="x", color="0.9")
    means.set_yticks(range(len(labels)), labels)
    means.tick_params(axis="y", length=0)
    means.set_xlabel(findings.heading + ("\nwith its 95% interval" if findings.clips > 1 else ""))
    if _is_wide(values := [end for s in ranking for end in s.interval or [s.mean]]):
        means.set_xscale("log")
        _log_ticks(means.xaxis, min(values), max(values))
    if is_paired:
        panels[1].axvline(0, color="0.3", linewidth=0.8, zorder=1)
        panels[1].set_xlabel("less the best, in % of the best\nwith the paired 95% interval")
        if percent * ranking[-1].behind > 50:
            panels[1].set_xscale("symlog", linthresh=10, linscale=1)
            ends = [percent * end for s in ranking for end in s.behind_interval or (0, 0)]
            panels[1].set_xlim(1.3 * min(ends) - 1.5, 1.4 * max(ends))
            panels[1].xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    return figure


def _spacing(findings: Findings) -> Plot:
    labels, spacings = _labels(findings), list(findings.by_spacing)
    height = max(3.2, 0.17 * len(labels))
    figure = Plot((_WIDTH, height + 0.6))
    panel = _panel(figure, 0.75, 0.48, _WIDTH - 1.3 - _room(labels), height)
    means = [{s.method: s.mean for s in standings} for standings in findings.by_spacing.values()]
    # A prediction exists at one spacing only.
    drawn = {
        name: label
        for name, label in zip(findings.methods, labels, strict=True)
        if any(name in m for m in means)
    }
    lines = []
    for place, name in enumerate(drawn):
        lines += panel.plot(
            spacings,
            [column.get(name, math.nan) for column in means],
            color=colour_on_white(name),
            marker=_MARKERS[place % len(_MARKERS)],
            linestyle=_DASHES[place % len(_DASHES)],
            markersize=4.5,
            markerfacecolor="none",
            linewidth=1.1,
            zorder=3 - place / len(labels),
        )
    if max(spacings) > 4 * min(spacings) and findings.spacing == "every":
        panel.set_xscale("log")
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set_xticks(spacings, map(str, spacings))
    if _is_wide(values := [mean for column in means for mean in column.values()]):
        panel.set_yscale("log")
        _log_ticks(panel.yaxis, min(values), max(values))
    panel.set(xlabel=findings.spacing_title, ylabel=findings.heading)
    panel.grid(color="0.92")
    panel.legend(
        lines, drawn.values(), frameon=False, loc="center left", bbox_to_anchor=(1.02, 0.5), handlelength=2.6
    )
    return figure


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
