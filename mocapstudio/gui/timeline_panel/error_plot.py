"""Position error over time, a curve for each method."""

from itertools import pairwise

import numpy as np

from mocapstudio.comparison.columns import length_unit
from mocapstudio.comparison.live import LiveScore
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.score_tables import why_no_scores
from mocapstudio.gui.timeline_panel.strip import Strip
from mocapstudio.maths.arrays import Floats, Ints, runs_of, thinned
from mocapstudio.rendering.preparing import round_up

_STRIPE = 6
_SAME_PIXELS = 0.6


def _uncovered(xs: Floats, ys: Floats, above: list[tuple[Floats, Floats]]) -> list[slice]:
    """The runs of a curve's points that the curves `above` leave in sight, and so are worth drawing."""
    shows = np.ones(max(len(xs) - 1, 1), dtype=np.bool_)
    for other_xs, other_ys in above:
        if len(other_xs) == len(xs) > 1:
            is_apart = np.hypot(other_xs - xs, other_ys - ys) > _SAME_PIXELS
            shows &= is_apart[:-1] | is_apart[1:]
    return [slice(run.start, run.stop + 1) for run in runs_of(shows)]


class ErrorPlot(Strip):
    hint = "Click a peak: go to it, and see its cause · Wheel: zoom in time · Right drag: pan"

    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._drawn: dict[str, tuple[Floats, Floats]] = {}  # each curve's pixels
        super().__init__(ui, app, "plot", lambda: app.shown_lower_tab == "plot")

    def inputs(self) -> object:
        return self.app.studio.prepared, self.app.plots_worst

    def has_content(self) -> bool:
        return bool(self.app.studio.prepared.errors)

    def _curve(self, errors: LiveScore, meets_keys: bool) -> tuple[Ints, Floats]:
        """The frames in view from the first scored to the last, with any keys that it meets at zero."""
        frames = np.arange(
            max(errors.frames[0], int(self.axis.first)), min(errors.frames[-1], int(self.axis.last)) + 1
        )
        frames = frames[frames >= self.axis.first]
        at = np.minimum(np.searchsorted(errors.frames, frames), len(errors.frames) - 1)
        values = (errors.frame_maxima if self.app.plots_worst else errors.frame_means)[at]
        scored = errors.frames[at] == frames
        # Zoomed out, the dips to zero at the keys would only smear the curve.
        if self.axis.pixels_a_frame < 1.5 or not meets_keys:
            frames, values, scored = frames[scored], values[scored], scored[scored]
        columns, gaps = int(self.axis.right - self.axis.left) // 2, 1 + int((np.diff(frames) > 1).sum())
        # So would the arcs between keys that are only a few pixels apart: then each gap is one point.
        return thinned(
            frames, np.where(scored, values, 0.0), min(gaps, columns) if 2 * gaps > columns else columns
        )

    def paint(self, pen: Pen) -> None:
        prepared, axis, px = self.app.studio.prepared, self.axis, self.px
        if not prepared.errors:
            self.paint_note(pen, why_no_scores(prepared.document))
            return
        scale, unit = length_unit(prepared.document.unit)
        curves = {
            layer: self._curve(prepared.errors[layer.label], bool(layer.source.meets_keys))
            for layer in prepared.document.layers
            if layer.label in prepared.errors
        }
        highest = max(float(values.max(initial=0)) for _, values in curves.values())
        highest = max(highest, 1e-6 * prepared.cast.framing.size * scale) * 1.04
        top, bottom = px(4), self.height - px(10)
        step = round_up(highest / max((bottom - top) // px(24), 1))
        self.paint_axes(pen, top, bottom)
        for level in np.arange(0, highest, step).tolist():
            y = round(bottom - level / highest * (bottom - top))
            pen.box(axis.left, y, axis.right, y + 1, theme.GRID)
            pen.text(f"{level:.4g}", axis.left - px(8), max(y - px(7), 0), align="right")
        pen.text("Worst" if self.app.plots_worst else "Mean", px(10), (top + bottom) / 2 - px(14), theme.TEXT)
        pen.text(unit.strip(), px(10), (top + bottom) / 2)
        self._drawn, lines = {}, []
        for layer, (frames, values) in curves.items():
            xs, ys = axis.x(frames.astype(np.float64)), bottom - values / highest * (bottom - top)
            lines.append((xs, ys, theme.tint(layer.colour)))
            self._drawn[layer.label] = xs, ys
        self._paint_in_turns(pen, lines)

    def _paint_in_turns(self, pen: Pen, lines: list[tuple[Floats, Floats, theme.Colour]]) -> None:
        """Each is on top for a stretch in turn, so that curves that coincide show as one striped line."""
        for turn, (xs, ys, colour) in enumerate(lines):
            for run in _uncovered(xs, ys, [above[:2] for above in lines[turn + 1 :]]):
                self.paint_curve(pen, xs[run], ys[run], colour, 1.5)
        edges = np.arange(self.axis.left, self.axis.right, self.px(_STRIPE))
        for turn, (xs, ys, colour) in enumerate(lines[:-1]):  # the last is on top already
            if len(xs) > 1:
                cut = np.union1d(xs, np.clip(edges, xs[0], xs[-1]))
                points = np.column_stack([cut, np.interp(cut, xs, ys)]).tolist()
                for first, last in list(pairwise(np.searchsorted(cut, edges).tolist()))[turn :: len(lines)]:
                    if len(stripe := points[first : last + 1]) > 1:
                        pen.line(stripe, colour, 1.5)

    def drag(self) -> None:
        """Also turns to the method whose curve is clicked, and to its worst joint there."""
        super().drag()
        explainer, surface = self.app.explainer, self.surface
        if not (label := explainer.label) or surface.x < self.axis.left:
            return
        if surface.began:
            away = {
                other: float(np.abs(np.interp(surface.x + np.arange(-2, 3), xs, ys) - surface.y).min())
                for other, (xs, ys) in self._drawn.items()
                if len(xs) and other in self.app.studio.prepared.errors
            }
            # Where curves lie on each other, the one in focus stays.
            away[label] = away.get(label, np.inf) - self.px(2)
            label = min(away, key=away.__getitem__)
        explainer.choose_worst_joint(label, self.app.studio.playback.frame)
