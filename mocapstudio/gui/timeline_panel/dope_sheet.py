"""The reduced keys, a row for each track."""

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.strip import Strip
from mocapstudio.interpolation.colours import colour_of
from mocapstudio.model.animation import Part

_ROW = 17
_SUFFIXES = {Part.ROTATION: "", Part.TRANSLATION: " (position)", Part.SCALE: " (scale)"}


class DopeSheet(Strip):
    hint = "Click or drag: go to that frame · Wheel: scroll · Ctrl+wheel: zoom in time · Right drag: pan"
    wheel_zooms = False

    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._scroller = dpg.top_container_stack()
        self._room = (1, 1)
        ui.watch(lambda: (self._room, app.document.reduced), lambda _: self._fit())
        super().__init__(ui, app, "dope_sheet", lambda: app.shown_lower_tab == "keys")

    def resize(self, width: int, height: int) -> None:
        self._room = width, height

    def _fit(self) -> None:
        reduced = self.app.document.reduced
        rows = len(reduced.animation.tracks) if reduced else 0
        super().resize(self._room[0] - self.px(12), max(rows * self.px(_ROW), self._room[1] - self.px(8)))

    def _rows_in_view(self) -> range:
        first = int(dpg.get_y_scroll(self._scroller)) // self.px(_ROW)
        return range(max(first - 8, 0), first + self._room[1] // self.px(_ROW) + 10)

    def inputs(self) -> object:
        return self.app.document.reduced, self.app.studio.prepared.reduction, self._rows_in_view()

    def paint(self, pen: Pen) -> None:
        if (reduced := self.app.document.reduced) is None:
            self.paint_note(pen, "Reduce the clip on the Reduce tab to see each joint's keys here.")
            return
        px, axis, skeleton, rows = self.px, self.axis, reduced.animation.skeleton, self._rows_in_view()
        for row, track in zip(rows, reduced.animation.tracks[rows.start :], strict=False):
            top = row * px(_ROW)
            name = skeleton.names[skeleton.index_of_id(track.joint)]
            name += _SUFFIXES[track.target] if isinstance(track.target, Part) else ""
            pen.box(axis.left, top, axis.right, top + px(_ROW) - 1, theme.WELL)
            pen.text(name, px(10), top + px(1), most_width=axis.left - px(16))
            frames = track.times * reduced.pace(self.app.document.original) + reduced.start
            self.paint_ticks(
                pen, frames, top + px(4), top + px(_ROW - 5), theme.tint(colour_of(reduced.label))
            )
        if reduction := self.app.studio.prepared.reduction:
            self.paint_ticks(pen, np.array([reduction.worst_frame]), 0, self.height, (*theme.TEXT, 110))

    def has_content(self) -> bool:
        return self.app.document.reduced is not None
