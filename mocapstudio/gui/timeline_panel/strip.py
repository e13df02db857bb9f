"""A drawing along the time axis, with a playhead that a click moves."""

from collections.abc import Callable

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.pointer import Surface
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.maths.arrays import Floats, Ints

GUTTER, RIGHT_MARGIN = 128, 24  # beside the axis, for names and for a scroll bar


def is_narrower(ui: Widgets, app: WindowState, width: int) -> bool:
    """Whether the panel has less room than a row of controls needs."""
    return app.axis.right + ui.px(RIGHT_MARGIN) < ui.px(width)


class Strip:
    """Subclasses draw in `paint`, which is called again when `inputs` or the axis changes."""

    hint = "Click or drag: go to that frame · Wheel: zoom in time · Right drag: pan"
    wheel_zooms = True

    def __init__(
        self, ui: Widgets, app: WindowState, name: str, is_shown: Callable[[], bool] = lambda: True
    ) -> None:
        self.ui, self.app, self.axis, self.px, self._is_shown = ui, app, app.axis, ui.px, is_shown
        with dpg.drawlist(1, 1, user_data=name) as self.canvas:
            content, playhead = dpg.add_draw_layer(), dpg.add_draw_layer()
        self.surface = Surface(self.canvas)
        self.width = self.height = 1

        def where() -> object:
            return is_shown() and (self.axis.state, self.width, self.height)

        ui.watch(
            lambda: where() and (where(), self.inputs()),
            lambda on: self.paint(Pen(content, ui.look)) if on else None,
        )
        ui.watch(
            lambda: where() and (where(), app.studio.playback.frame, self.has_content()),
            lambda on: self.paint_playhead(Pen(playhead, ui.look), app.studio.playback.frame) if on else None,
        )

    def resize(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        dpg.configure_item(self.canvas, width=width, height=height)

    def inputs(self) -> object:
        raise NotImplementedError

    def paint(self, pen: Pen) -> None:
        raise NotImplementedError

    def has_content(self) -> bool:
        """With none, there is only a note, and no playhead."""
        return True

    def paint_playhead(self, pen: Pen, frame: int, height: int | None = None) -> None:
        if self.has_content() and self.axis.first <= frame <= self.axis.last:
            x = round(self.axis.x(float(frame)))
            pen.box(x - 1, 0, x + 1, height or self.height, theme.PLAYHEAD)

    def interact(self) -> None:
        if not self._is_shown():
            return
        surface, pointer = self.surface, self.app.pointer
        surface.follow(pointer)
        if surface.hovered or surface.held:
            self.app.mouse_hint = self.hint
        if surface.hovered and pointer.wheel and (self.wheel_zooms or pointer.ctrl):
            self.axis.zoom(surface.x, pointer.wheel)
        if surface.held == "right" and not surface.began:
            self.axis.pan(pointer.dx)
        elif surface.held == "left":
            self.drag()

    def drag(self) -> None:
        if self.surface.moved or self.surface.x >= self.axis.left - self.px(8):
            self.app.go_to(self.axis.frame(self.surface.x))

    def columns(self, frames: Floats | Ints) -> Floats:
        """The distinct pixel columns in which these frames fall."""
        shown = frames[(frames >= self.axis.first) & (frames <= self.axis.last)]
        return np.unique(np.round(self.axis.x(shown.astype(np.float64))))

    def paint_ticks(
        self, pen: Pen, frames: Floats | Ints, top: float, bottom: float, colour: theme.Colour
    ) -> None:
        """A thin mark for each frame. Marks that touch become one bar, which is cheaper to draw."""
        columns = self.columns(frames)
        apart = np.diff(columns, prepend=-np.inf, append=np.inf) > 3
        for left, right in zip(columns[apart[:-1]].tolist(), columns[apart[1:]].tolist(), strict=True):
            pen.box(left - 1, top, right + 1, bottom, colour)

    def paint_curve(self, pen: Pen, xs: Floats, ys: Floats, colour: theme.Colour, width: float) -> None:
        """ImGui thins a line to nothing where it turns sharply, so each peak is given a flat tip."""
        if len(xs) == 1:
            pen.diamond(xs[0], ys[0], self.px(4), colour)
        elif len(xs):
            rises = np.diff(ys)
            is_steep = np.maximum(abs(rises[:-1]), abs(rises[1:])) > self.px(4)
            peaks = np.flatnonzero((rises[:-1] * rises[1:] < 0) & is_steep) + 1
            points = np.column_stack([xs, ys])
            pen.line(np.insert(points, peaks, points[peaks] - [0.25, 0], axis=0).tolist(), colour, width)

    def paint_axes(self, pen: Pen, top: float, bottom: float) -> None:
        """With a line at each tick of time. A filled ground would cost a software renderer too much."""
        for frame in self.axis.ticks(self.px(64)):
            pen.box(x := round(self.axis.x(float(frame))), top, x + 1, bottom, theme.GRID)
        pen.box(self.axis.left - 1, top, self.axis.left, bottom, theme.LINE)
        pen.box(self.axis.left - 1, bottom - 1, self.axis.right, bottom, theme.LINE)

    def paint_note(self, pen: Pen, text: str) -> None:
        x, y = self.width / 2, self.height / 2 - self.px(9)
        pen.text(text, x, y, align="centre", size=self.px(theme.FONT), most_width=self.width - self.px(20))
