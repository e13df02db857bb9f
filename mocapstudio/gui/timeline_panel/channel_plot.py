"""The joint in focus over time, a row for each channel, in the original and in every method."""

import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.strip import Strip
from mocapstudio.maths.arrays import Floats, Ints, runs_of, thinned
from mocapstudio.rendering.preparing import round_up
from mocapstudio.studio.explaining import Channels

_LEAST_SPAN = {"": 0.01, "°": 1.0, "°/s": 1.0}  # so that rounding is not blown up into motion


class ChannelPlot(Strip):
    def __init__(self, ui: Widgets, app: WindowState) -> None:
        super().__init__(ui, app, "channels", lambda: app.shown_lower_tab == "channels")

    def inputs(self) -> object:
        document, explainer = self.app.document, self.app.explainer
        return explainer.channels, explainer.label, document.keys, document.start, document.end

    def has_content(self) -> bool:
        return self.app.explainer.channels is not None

    def paint(self, pen: Pen) -> None:
        if (shown := self.app.explainer.channels) is None:
            self.paint_note(pen, "" if self.app.document.original.frame_count else "This clip has no frames.")
            return
        axis, document, frame_count = self.axis, self.app.document, len(next(iter(shown.curves.values())))
        first, last = max(document.start, np.ceil(axis.first)), min(document.end, axis.last, frame_count - 1)
        frames, pitch = np.arange(int(first), int(last) + 1), (self.height - self.px(2)) / len(shown.names)
        for row in range(len(shown.names)):
            self._paint_row(
                pen, shown, row, frames, round(row * pitch), round((row + 1) * pitch) - self.px(4)
            )

    def _paint_row(self, pen: Pen, shown: Channels, row: int, frames: Ints, top: int, bottom: int) -> None:
        px, axis, middle = self.px, self.axis, (top + bottom) / 2
        # A long unit stands once under the name, and a short one after each number.
        long_unit, short_unit = (shown.unit.strip(), "") if shown.unit.startswith(" ") else ("", shown.unit)
        self.paint_axes(pen, top, bottom)
        pen.text(shown.names[row], px(10), middle - px(14 if long_unit else 7), theme.TEXT)
        pen.text(long_unit, px(10), middle)
        values = np.stack([curve[frames, row] for curve in shown.curves.values()])
        if np.isnan(values).all():
            return
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        least = _LEAST_SPAN.get(shown.unit, 1e-4 * self.app.studio.prepared.cast.framing.size)
        per_unit = max(bottom - top - px(10), 1) / max(high - low, least)
        zero = middle + per_unit * (low + high) / 2
        for level in _levels(low, high, px(18) / per_unit):
            y = round(zero - level * per_unit)
            pen.box(axis.left, y, axis.right, y + 1, theme.GRID)
            pen.text(f"{level:z.6g}{short_unit}", axis.left - px(8), y - px(7), align="right", size=px(13))
        (_, original), *others = zip(shown.curves, zero - values * per_unit, strict=True)
        self._paint_curve(pen, frames, original, theme.TEXT, 3.2 if axis.pixels_a_frame > 1 else 1.8)
        label = self.app.explainer.label
        for layer, ys in sorted(others, key=lambda it: it[0].label == label):  # the one in focus on top
            alpha, width = (255, 1.8) if layer.label == label else (170, 1.2)
            self._paint_curve(pen, frames, ys, theme.tint(layer.colour, alpha), width)
        is_key = np.isin(frames, self.app.document.keying.keys)
        self._paint_keys(pen, frames[is_key], original[is_key], bottom)

    def _paint_curve(self, pen: Pen, frames: Ints, ys: Floats, colour: theme.Colour, width: float) -> None:
        for run in runs_of(~np.isnan(ys)):
            columns, rows = (
                int((run.stop - run.start) * self.axis.pixels_a_frame) // 3,
                np.arange(run.start, run.stop),
            )
            peaks = [thinned(rows, sign * ys[run], columns)[0] for sign in (1, -1)]
            kept = np.unique(np.concatenate([*peaks, rows[[0, -1]]]))
            self.paint_curve(pen, self.axis.x(frames[kept].astype(np.float64)), ys[kept], colour, width)

    def _paint_keys(self, pen: Pen, keys: Ints, ys: Floats, bottom: float) -> None:
        """On the original's curve, or below it where they are too close together to leave that in sight."""
        if len(keys) * self.px(10) > self.axis.right - self.axis.left:
            self.paint_ticks(pen, keys, bottom - self.px(3), bottom, theme.FAINT)
            return
        for x, y in zip(self.axis.x(keys.astype(np.float64)).tolist(), ys.tolist(), strict=True):
            if y == y:
                pen.diamond(x, y, self.px(5), theme.PANEL)
                pen.diamond(x, y, self.px(3.5), theme.TEXT)


def _levels(low: float, high: float, least_step: float) -> list[float]:
    """Round values to mark. A row too low for two of those gets its lowest and highest."""
    step = round_up(least_step)
    if len(levels := step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)) > 1:
        return [float(level) for level in levels]
    ends = [low, high] if high - low > 0.7 * least_step else [(low + high) / 2]
    return [round(end, 1 - int(np.floor(np.log10(step)))) for end in ends]
