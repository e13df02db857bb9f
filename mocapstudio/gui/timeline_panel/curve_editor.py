"""The graph editor's canvas."""

import time
from typing import Literal

import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.curve_notes import curve_note
from mocapstudio.gui.timeline_panel.strip import Strip
from mocapstudio.maths.arrays import Floats, runs_of
from mocapstudio.model.animation import Part, Track
from mocapstudio.rendering.preparing import round_up
from mocapstudio.studio.curves import Plot
from mocapstudio.studio.picking import AXIS_COLOURS

_PICK, _HANDLE, _MARGIN = 8, 26, 6  # pixels
_DOUBLE_CLICK_SECONDS = 0.4
_MOST_POINTS_DRAWN = 400
_COLOURS = dict(zip("xyz", AXIS_COLOURS, strict=True))
_SOURCE = (150, 154, 166, 150)


def _colour(channel: str) -> tuple[int, ...]:
    return _COLOURS.get(channel.partition(".")[2], theme.ACCENT_LIGHT)[:3]


class CurveEditor(Strip):
    hint = "Drag: box select · Double click: add a point · Wheel, Shift+wheel: zoom · Right drag: pan"
    wheel_zooms = False

    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self.graph = app.graph
        self.low, self.high = 0.0, 1.0  # the values at the bottom and the top
        self._grip: Literal["points", "tangent", "box"] | None = None
        self._began: tuple[Plot, Floats, tuple[int, int]] | None = None  # the curve, the mouse, a tangent
        self._last_click = (0.0, np.zeros(2))
        ui.watch(
            lambda: app.lower_tab == "curves" and (self.graph.owner, self.graph.channel, app.studio.openings),
            lambda _: self.fit(),
        )
        ui.watch(
            lambda: app.lower_tab == "curves" and self.graph.plot and self.graph.plot.track,
            self._keep_in_view,
        )
        super().__init__(ui, app, "curves", lambda: app.shown_lower_tab == "curves")

    def fit(self) -> None:
        """Show all of the curve's values."""
        if self.app.lower_tab == "curves" and (plot := self.graph.plot):
            frames = np.linspace(plot.first_frame, plot.last_frame, 400)
            source = plot.source_curve(frames) if plot.source else np.empty(0)
            values = np.concatenate([plot.curve(frames), plot.values, source[~np.isnan(source)]])
            margin = 0.18 * float(np.ptp(values)) if np.ptp(values) > 1e-6 else max(abs(values[0]), 1.0)
            self.low, self.high = float(values.min() - margin), float(values.max() + margin)

    def _keep_in_view(self, track: object) -> None:
        """Fit again when a key that is set elsewhere takes the curve out of sight."""
        if track and not self.surface.hovered and not self.surface.held:
            values = self.graph.points()[1]
            if values.min() < self.low or values.max() > self.high:
                self.fit()

    @property
    def _pixels_a_unit(self) -> float:
        return max(self.height - 2 * self.px(_MARGIN), 1) / (self.high - self.low)

    def place(self, frames: Floats, values: Floats) -> Floats:
        y = self.px(_MARGIN) + (self.high - values) * self._pixels_a_unit
        return np.stack([self.axis.x(frames), np.clip(y, -1e4, 1e4)], axis=-1)

    def _value_at(self, y: float) -> float:
        return self.high - (y - self.px(_MARGIN)) / self._pixels_a_unit

    @property
    def _mouse(self) -> Floats:
        return np.array([self.surface.x, self.surface.y])

    def _handles(self, plot: Plot) -> Floats | None:
        """The ends of each point's two tangents, `(points, 2, 2)`."""
        if (slopes := plot.slopes) is None:
            return None
        along = np.stack(
            [np.full_like(slopes, self.axis.pixels_a_frame), -slopes * self._pixels_a_unit], axis=-1
        )
        along *= np.array([[-1.0], [1.0]]) * self.px(_HANDLE) / np.linalg.norm(along, axis=-1, keepdims=True)
        return self.place(*self.graph.points())[:, None] + along

    def inputs(self) -> object:
        box = self._grip == "box" and self.surface.moved and tuple(self._mouse.tolist())
        graph = self.graph
        shown = self.app.document, self.app.studio.prepared, graph.owner, graph.channel, graph.selected
        return *shown, self.low, self.high, box

    def paint(self, pen: Pen) -> None:
        if (plot := self.graph.plot) is None:
            self.paint_note(
                pen, "Key a figure or a prop, or reduce a clip, and its curves can be edited here."
            )
            return
        self._paint_grid(pen, "°" * plot.is_angle)
        axis, channel, target = self.axis, self.graph.channel, plot.track.target
        if target is Part.TRANSLATION or (
            not isinstance(target, Part) and target.moves
        ):  # as the file has it
            pen.text("cm" if self.app.document.unit == "cm" else "file units", self.px(10), self.height / 2)
        first, last = axis.first, axis.last
        if plot.source:  # beyond its range, the source plays
            first, last = np.clip([first, last], plot.first_frame, plot.last_frame)
        frames = np.linspace(first, last, max(int(axis.right - axis.left) // 2, 2))
        for name, other in self.graph.plots.items():
            if other is not plot and name.partition(".")[0] == channel.partition(".")[0]:
                self._paint_curve(pen, frames, other.curve(frames), (*_colour(name), 60), 1)
        if plot.source and self.app.document.reduced:
            whole = np.unique(np.rint(frames))
            self._paint_curve(pen, whole, plot.source_curve(whole), _SOURCE, 4)
        shown = plot.frames[(plot.frames > first) & (plot.frames < last)][:_MOST_POINTS_DRAWN]
        frames = np.union1d(frames, shown)  # so that it has its corners
        self._paint_curve(pen, frames, plot.curve(frames), (*_colour(channel), 255), 2)
        self._paint_points(pen, plot)
        if note := curve_note(self.app, plot, channel):
            room, right, px = axis.right - axis.left - self.px(16), axis.right - self.px(8), self.px
            width = min(pen.width_of(note.text), room)
            pen.box(right - width - px(5), px(1), right + px(5), px(19), (*theme.BACKGROUND, 215), px(3))
            colour = theme.WARNING if note.is_warning else theme.DIM
            pen.text(note.text, right, px(3), colour, align="right", most_width=room)
        if self._grip == "box" and self._began and self.surface.moved:
            (left, top), (right, bottom) = np.sort([self._began[1], self._mouse], axis=0).tolist()
            pen.box(left, top, right, bottom, (*theme.ACCENT_LIGHT, 50))

    def _paint_curve(
        self, pen: Pen, frames: Floats, values: Floats, colour: theme.Colour, width: float
    ) -> None:
        for run in runs_of(~np.isnan(values)):  # a marker's source has gaps
            pen.line(self.place(frames[run], values[run]).tolist(), colour, width)

    def _paint_grid(self, pen: Pen, unit: str) -> None:
        axis, px = self.axis, self.px
        self.paint_axes(pen, 0, self.height)
        step = round_up(px(24) / self._pixels_a_unit)
        for level in (step * np.arange(np.ceil(self.low / step), self.high / step)).tolist():
            y = round(px(_MARGIN) + (self.high - level) * self._pixels_a_unit)
            pen.box(axis.left, y, axis.right, y + 1, theme.LINE if abs(level) < step / 2 else theme.GRID)
            pen.text(f"{level:z.6g}{unit}", axis.left - px(8), y - px(7), align="right")

    def _paint_points(self, pen: Pen, plot: Plot) -> None:
        points, handles, selected = self.place(*self.graph.points()), self._handles(plot), self.graph.selected
        shown = np.flatnonzero((points[:, 0] >= self.axis.left - 1) & (points[:, 0] <= self.axis.right + 1))
        if plot.track.curve.name in ("bezier", "bspline") and 1 < len(shown) <= _MOST_POINTS_DRAWN:
            pen.line(points[shown].tolist(), (*theme.FAINT, 160))
        is_roomy = len(shown) * self.px(14) < self.axis.right - self.axis.left
        for point in shown[:: len(shown) // _MOST_POINTS_DRAWN + 1].tolist():
            (x, y), is_selected = points[point].tolist(), point in selected
            if handles is not None and (is_selected or is_roomy):
                ends = handles[point].tolist()
                pen.line([ends[0], [x, y], ends[1]], theme.WARNING if is_selected else theme.DIM)
                for end in ends if is_selected else ():
                    pen.dot(end[0], end[1], self.px(3), theme.WARNING)
            pen.diamond(
                x, y, self.px(6 if is_selected else 4.5), theme.WARNING if is_selected else theme.TEXT
            )

    def has_content(self) -> bool:
        return self.graph.owner is not None

    def _nearest(self, places: Floats) -> int | None:
        gaps = np.linalg.norm(places - self._mouse, axis=-1)
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= self.px(_PICK) else None

    def interact(self) -> None:
        super().interact()
        surface, pointer = self.surface, self.app.pointer
        if self.app.shown_lower_tab != "curves" or self.graph.plot is None:
            return
        if surface.hovered and pointer.wheel and pointer.shift:
            pivot, factor = self._value_at(surface.y), 0.8**pointer.wheel
            if 1e-6 * max(abs(pivot), 1e-3) < (self.high - self.low) * factor < 1e15:
                self.low, self.high = (pivot + (end - pivot) * factor for end in (self.low, self.high))
        elif surface.hovered and pointer.wheel and not pointer.ctrl:
            self.axis.zoom(surface.x, pointer.wheel)
        if surface.held == "right" and not surface.began:
            shift = pointer.dy / self._pixels_a_unit
            self.low, self.high = self.low + shift, self.high + shift
        if surface.hovered and self._nearest(self.place(*self.graph.points())) is not None:
            self.app.mouse_hint = (
                "Drag: move, by whole frames unless Ctrl is held · Shift+click: select more · Delete: remove"
            )
        if self._grip and not surface.held:
            grip, self._grip = self._grip, None
            if grip == "box" and surface.clicked:
                self._click_on_nothing()

    def _click_on_nothing(self) -> None:
        (when, where), now = self._last_click, time.monotonic()
        self._last_click, frame = (now, self._mouse), round(self.axis.frame(self.surface.x))
        if self.app.pointer.ctrl or (
            now - when < _DOUBLE_CLICK_SECONDS and np.abs(where - self._mouse).max() < 4
        ):
            self.graph.add(frame, float(f"{self._value_at(self.surface.y):.4g}"))
        else:
            self.graph.select([])
        self.app.go_to(frame)

    def drag(self) -> None:
        if (plot := self.graph.plot) is None:
            return
        if self.surface.began:
            self._take_hold(plot)
        elif self.surface.moved and self._began:
            first, start, (point, side) = self._began
            if self._grip == "box":
                (left, top), (right, bottom) = np.sort([start, self._mouse], axis=0)
                x, y = self.place(*self.graph.points()).T
                self.graph.select(
                    np.flatnonzero((x >= left) & (x <= right) & (y >= top) & (y <= bottom)).tolist()
                )
            elif self.app.pointer.dx or self.app.pointer.dy:
                if self._grip == "points":
                    self._move_points(first, self._mouse - start)
                else:
                    self._turn_tangent(plot, point, side)

    def _take_hold(self, plot: Plot) -> None:
        graph, handles, selected = self.graph, self._handles(plot), sorted(self.graph.selected)
        handle = None if handles is None else self._nearest(handles[selected].reshape(-1, 2))
        point = self._nearest(self.place(*graph.points()))
        self._began = plot, self._mouse, (0, 0) if handle is None else (selected[handle // 2], handle % 2)
        self._grip = "points" if point is not None else "box" if handle is None else "tangent"
        if point is not None and self.app.pointer.shift:
            graph.select(graph.selected ^ {point})
        elif point is not None and point not in graph.selected:
            graph.select([point])
        if point is not None:
            graph.go_to_selected()

    def _move_points(self, first: Plot, by: Floats) -> None:
        if not (chosen := sorted(self.graph.selected)):
            return
        frames, times = by[0] / self.axis.pixels_a_frame / first.pace, first.track.times
        last = first.animation.frame_count - 1
        frames = min(max(frames, min(-times[chosen[0]], 0)), max(last - times[chosen[-1]], 0))

        def shifted(distance: float) -> Track:
            return first.moved(chosen, distance, -by[1] / self._pixels_a_unit)

        moved = shifted(frames)
        if not self.app.pointer.ctrl:  # as many whole frames as there is room for
            room = moved.times[chosen[0]] - times[chosen[0]]
            is_free = abs(round(frames) - room) <= 0.5 and np.isclose(room, frames)
            moved = shifted(whole := round(frames) if is_free else int(room))
            if not np.isclose(moved.times[chosen[0]] - times[chosen[0]], whole):
                moved = shifted(int(room))
        self.graph.put("Move points", moved, is_gesture=True, was=first)
        self.graph.go_to_selected()

    def _turn_tangent(self, plot: Plot, point: int, side: int) -> None:
        """Both sides turn together, unless Shift breaks them apart."""
        dx, dy = (self._mouse - self.place(*self.graph.points())[point]) * (1 if side else -1)
        slope = -dy / self._pixels_a_unit / (max(dx, 2.0) / self.axis.pixels_a_frame)
        track = plot.with_slope(point, [side] if self.app.pointer.shift else [0, 1], slope)
        self.graph.put("Turn a tangent", track, is_gesture=True)
