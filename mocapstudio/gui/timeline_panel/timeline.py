"""The transport buttons, and the timeline with its keys and viewing range."""

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets, attribute, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.strip import Strip, is_narrower
from mocapstudio.interpolation.keying import frame_range
from mocapstudio.problems import counted
from mocapstudio.studio import edits
from mocapstudio.studio.playback import SPEEDS

HEIGHT = 46
_RULER = 20  # the height of the part with the frame numbers


def build_transport(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    playback = app.studio.playback

    def button(name: str, symbol: str) -> None:
        dpg.bind_item_theme(ui.command(commands[name], symbol, width=36), ui.look.symbol)

    def set_range(**ends: int) -> None:
        frame_range(app.document.original, **ends)  # refuses a frame outside the clip
        app.edit("Set the range", edits.set_range, **ends)

    def end_of_range(which: str, word: str) -> None:
        end = fields_of(lambda: app.document, set_range)(which)
        tip = f"The {word} frame that is played, scored, reduced and exported"
        ui.number(f"the range's {word} frame", *end, tip, f"range.{which}", whole=True)

    with dpg.group(horizontal=True):
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(2)):
            button("stop", "■")
            button("back", "❙◀")
            ui.command(commands["play"], lambda: "❚❚" if playback.playing else "▶", width=44, primary=True)
            button("forward", "▶❙")
        with ui.shown_while(lambda: not is_narrower(ui, app, 850)):
            ui.text("Frame", theme.DIM)
        tip = "The frame shown, counted from 0"
        ui.number("the frame", lambda: playback.frame, app.go_to, tip, "frame", whole=True)
        tip = "Speed of playback; 1× is real time"
        ui.combo({s: f"{s:g}×" for s in SPEEDS}, *attribute(playback, "speed"), tip, "speed", 84)
        ui.checkbox("Loop", *attribute(playback, "looping"), commands["loop"].tip, "loop")
        dpg.add_spacer(width=ui.px(4))
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(2)):
            button("previous_key", "◀◆")
            ui.command(commands["key"], lambda: app.keyset.action, width=78)
            button("next_key", "◆▶")
        dpg.add_spacer(width=ui.px(4))
        ui.text(lambda: "Range" if is_narrower(ui, app, 905) else "Range: frames", theme.DIM)
        end_of_range("start", "first")
        ui.text("to", theme.DIM)
        end_of_range("end", "last")


class Timeline(Strip):
    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._grip: str | None = None  # the end of the range that is being dragged
        self._key: float | None = None  # or the key
        self._opening: int | None = None  # the document whose range was last fitted
        super().__init__(ui, app, "timeline")
        ui.watch(
            lambda: (
                app.studio.openings,
                app.document.original.frame_count,
                app.document.start,
                app.document.end,
            ),
            lambda _: self._fit_range(),
        )
        ui.watch(
            lambda: app.studio.playback.frame,
            lambda frame: None if self.surface.held else self.axis.reveal(frame),
        )

    def _fit_range(self) -> None:
        """However the range was changed, show it, and bring the playhead into it."""
        studio, document = self.app.studio, self.app.document
        if not (self.surface.held and self._grip):  # or the end would run from the mouse that drags it
            self.axis.fit(document.start, document.end, document.original.frame_count)
        if self._opening == studio.openings:  # a document may be opened on any frame
            studio.playback.position = min(max(studio.playback.position, document.start), document.end)
        self._opening = studio.openings

    def inputs(self) -> object:
        document, keys = self.app.document, self.app.keyset
        baked = self.app.studio.simulation.baked_frames(document)
        return keys.frames, keys.large, document.start, document.end, self._drafts(), baked

    def _drafts(self) -> list[int]:
        return sorted(drawn.drafts) if (drawn := self.app.document.drawn) else []

    def paint(self, pen: Pen) -> None:
        axis, px, document = self.axis, self.px, self.app.document
        top, bottom = px(_RULER), self.height - px(4)
        middle = (top + bottom) / 2
        count = counted(len(self.app.keyset.frames), "key")
        pen.text(count, px(10), middle - px(7), most_width=axis.left - px(24))
        pen.box(axis.left, top, axis.right, bottom, theme.WELL)
        start, end = (
            min(max(axis.x(float(f)), axis.left), axis.right) for f in (document.start, document.end)
        )
        pen.box(start, top, end, bottom, theme.CONTROL)
        for frame in axis.ticks(px(64)):
            x = round(axis.x(float(frame)))
            pen.box(x, top - px(4), x + 1, top, theme.FAINT)
        for frame, side in ((document.start, -1), (document.end, 1)):
            if axis.first <= frame <= axis.last:
                left = axis.x(float(frame)) + min(side, 0) * px(8)
                pen.box(left, top, left + px(8), bottom, theme.ACCENT, px(2))
        if baked := self.app.studio.simulation.baked_frames(document):
            left, right = (min(max(axis.x(frame), axis.left), axis.right) for frame in baked)
            pen.box(left, bottom - px(4), right, bottom, theme.BAKED)
        keys = np.array(self.app.keyset.frames, dtype=np.float64)
        columns = self.columns(keys)
        if len(columns) > 1 and np.median(np.diff(columns)) < px(7):
            self.paint_ticks(pen, keys, middle - px(4), middle + px(4), theme.DIM)
        else:
            for x in columns.tolist():
                pen.diamond(x, middle, px(4), theme.TEXT)
        for x in self.columns(np.array(sorted(self.app.keyset.large))).tolist():
            pen.diamond(x, middle, px(7), theme.ACCENT_LIGHT)
        for x in self.columns(np.array(self._drafts())).tolist():
            pen.dot(x, middle, px(5), theme.WARNING)

    def paint_playhead(self, pen: Pen, frame: int, height: int | None = None) -> None:
        """With the ruler's numbers, which make way for its badge."""
        px, axis, clip = self.px, self.axis, self.app.document.original
        half = pen.width_of(str(frame)) / 2 + px(6)
        badge = min(axis.x(float(frame)), self.width - half) if axis.first <= frame <= axis.last else -np.inf
        pen.text(f"{frame * clip.frame_time:.2f} s", px(10), px(1), theme.TEXT)
        for tick in axis.ticks(px(64)):
            if abs((x := round(axis.x(float(tick)))) - badge) > half + pen.width_of(str(tick)) / 2 + px(3):
                pen.text(str(tick), x, px(1), align="centre")
        if badge > 0:
            super().paint_playhead(pen, frame)
            pen.box(badge - half, 0, badge + half, px(16), theme.PLAYHEAD, px(4))
            pen.text(str(frame), badge, px(1), theme.BACKGROUND, "centre")

    def _grip_at_mouse(self) -> str | None:
        document, x = self.app.document, self.surface.x
        for which, frame, side in (("start", document.start, -1), ("end", document.end, 1)):
            beyond = (x - self.axis.x(float(frame))) * side
            if self.surface.y >= self.px(_RULER) and 0 < beyond <= self.px(10):
                return which
        return None

    def _key_at_mouse(self) -> float | None:
        gaps = {key: abs(self.axis.x(float(key)) - self.surface.x) for key in self.app.keyset.large}
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        is_on_it = nearest is not None and gaps[nearest] <= self.px(6) and self.surface.y >= self.px(_RULER)
        return nearest if is_on_it else None

    def interact(self) -> None:
        super().interact()
        is_held, is_hovered = self.surface.held, self.surface.hovered
        if (self._key if is_held else self._key_at_mouse() if is_hovered else None) is not None:
            self.app.mouse_hint = "Click: go to this key · Drag: move it"
        elif self._grip if is_held else is_hovered and self._grip_at_mouse():
            self.app.mouse_hint = "Drag: move this end of the viewing range"

    def drag(self) -> None:
        if self.surface.began:
            self._key, self._grip = self._key_at_mouse(), self._grip_at_mouse()
        if self._key is not None:
            to, keys = round(self.axis.frame(self.surface.x)), self.app.keyset
            if (
                self.surface.moved
                and to not in map(round, keys.frames)
                and to <= self.app.document.last_frame
            ):
                keys.move(self._key, to)
                self._key = min(self.app.keyset.frames, key=lambda frame: abs(frame - to))
            self.app.go_to(self._key)
        elif self._grip is None:
            super().drag()
        elif self.surface.moved:
            x = self.surface.x + self.px(4 if self._grip == "start" else -4)
            self.app.edit("Set the range", edits.set_range, **{self._grip: round(self.axis.frame(x))})
