"""A picture of keys kept against tolerance."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from mocapstudio.problems import counted
from mocapstudio.reduction.sweep import Sweep
from mocapstudio.report.plotting import Plot, drawable, log_ticks

# Okabe and Ito's hues. Past that many clips the lines are drawn alike, as a crowd.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX"


def sweep_figure(sweeps: Mapping[str, Sweep]) -> Plot:
    """A line for each named clip, with the result that was asked for ringed."""
    figure = Plot((7.2, 4.5), layout="constrained")
    panel, is_crowd = figure.subplots(), len(sweeps) > len(_COLOURS)
    lines = []
    for number, sweep in enumerate(sweeps.values()):
        style = 0 if is_crowd else number
        tolerances, shares = zip(*((p.tolerance, 100 * p.key_share) for p in sweep.points), strict=True)
        look = {"color": _COLOURS[style], "alpha": 0.4 if is_crowd else 1.0}
        lines += panel.plot(tolerances, shares, f"{_MARKERS[style]}-", markersize=4.5, **look)  # type: ignore[arg-type]
        chosen = sweep.chosen.tolerance, 100 * sweep.chosen.key_share
        panel.plot(*chosen, "o", markersize=12, fillstyle="none", **look)  # type: ignore[arg-type]
    name, first = next(iter(sweeps.items()))
    if len(sweeps) == 1:
        kept = counted(first.chosen.keys, "key")
        label = f"{kept} ({chosen[1]:.3g}%) within {chosen[0]:.3g} {first.unit}"
        panel.annotate(label, chosen, xytext=(11, 9), textcoords="offset points")
    elif not is_crowd:
        names = [drawable(name) for name in sweeps]
        for text in figure.legend(lines, names, frameon=False, loc="outside right center").get_texts():
            text.set_parse_math(False)
    title = drawable(name) if len(sweeps) == 1 else counted(len(sweeps), "clip")
    panel.set_title(f"{title}: {first.label}", loc="left", parse_math=False)
    panel.set(xlabel=f"tolerance ({first.unit})", ylabel="keys kept")
    _dress(panel, [100 * point.key_share for sweep in sweeps.values() for point in sweep.points])
    return figure


def _dress(panel: Axes, shares: list[float]) -> None:
    panel.spines[["top", "right"]].set_visible(False)
    panel.set_xscale("log")
    log_ticks(panel.xaxis)
    if min(shares) > 0:  # a skeleton with no channels has no keys
        panel.set_yscale("log")
        panel.set_ylim(min(shares) / 1.6, max(shares) * 1.6)
        log_ticks(panel.yaxis, unit="%")
    panel.grid(color="0.92")
