"""The error of the method in focus, as a colour for each joint and frame."""

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.comparison.columns import amount
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.texture import Texture
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.score_tables import why_no_scores
from mocapstudio.gui.timeline_panel.strip import Strip
from mocapstudio.maths.arrays import Bytes, Ints
from mocapstudio.rendering.overlay import heat
from mocapstudio.rendering.preparing import round_up
from mocapstudio.studio.explaining import Heat

_LEGEND, _NAME = 20, 13  # heights
_TOP_PERCENTILE = 99.5  # the largest error would let one glitch darken all the rest


def _palette() -> Bytes:
    """The view's error colours, fading into the background at no error."""
    shares = np.linspace(0, 1, 256)
    strength = np.minimum(shares / 0.12, 1)[:, None]
    return np.rint(255 * heat(shares) * strength + np.array([*theme.WELL, 255]) * (1 - strength)).astype(
        np.uint8
    )


class HeatMap(Strip):
    hint = "Click: go to that joint and frame · Wheel: zoom in time · Right drag: pan"

    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._texture, self._palette = Texture(), _palette()
        super().__init__(ui, app, "heat_map", lambda: app.shown_lower_tab == "heat")
        self._names = dpg.add_draw_layer(parent=self.canvas)
        ui.watch(
            lambda: (
                app.shown_lower_tab == "heat"
                and (app.explainer.heat, app.explainer.joint, self.axis.state, self.height)
            ),
            lambda on: self._paint_names(Pen(self._names, ui.look)) if on else None,
        )

    def inputs(self) -> object:
        return self.app.explainer.heat, self.app.explainer.label is None and self.app.studio.prepared

    def has_content(self) -> bool:
        return self.app.explainer.heat is not None

    @property
    def _map_height(self) -> int:
        return max(self.height - self.px(_LEGEND), 1)

    def row_middle(self, node: int) -> float:
        return (node + 0.5) * self._map_height / len(self.app.explainer.joints)

    def _edges(self, shown: Heat) -> tuple[Ints, Ints]:
        """The table's first row for each column of pixels and one more, and its first joint for each row."""
        axis = self.axis
        frames = axis.first + np.arange(round(axis.right - axis.left) + 1) / axis.pixels_a_frame
        joints = np.arange(self._map_height + 1) * len(shown.joints) // self._map_height
        return np.floor(frames + 0.5).astype(np.int64) - shown.frames.start, joints

    def paint(self, pen: Pen) -> None:
        if (shown := self.app.explainer.heat) is None:
            self.paint_note(
                pen, "" if self.app.explainer.label else why_no_scores(self.app.studio.prepared.document)
            )
            return
        rows, joints = self._edges(shown)
        first, stop = max(int(rows[0]), 0), max(int(rows[-1]) + 1, 0)
        in_view, cells = np.nan_to_num(shown.errors[first:stop]), np.zeros((len(joints) - 1, len(rows) - 1))
        top = round_up(max(float(np.percentile(in_view, _TOP_PERCENTILE)) if in_view.size else 0.0, 1e-4))
        # A pixel that covers several frames or joints shows the worst of them.
        if (is_scored := (rows[1:] >= 0) & (rows[:-1] < len(shown.frames))).any() and in_view.size:
            by_column = np.maximum.reduceat(in_view, np.maximum(rows[:-1][is_scored], 0) - first, axis=0)
            cells[:, is_scored] = np.maximum.reduceat(by_column, joints[:-1], axis=1).T
        picture = self._palette[np.minimum(cells * (255 / top), 255).astype(np.uint8)]
        item, corner, _ = self._texture.load(picture, is_moving=False)
        left = self.axis.left
        dpg.draw_image(item, (left, 0), (left + cells.shape[1], len(cells)), uv_max=corner, parent=pen.layer)
        self._texture.drop_retired()
        self._paint_legend(pen, f"{top:g}{shown.unit} or more")

    def _paint_legend(self, pen: Pen, top: str) -> None:
        px, y, steps = self.px, self._map_height + self.px(3), 32
        pen.text(top, self.axis.right, y, align="right")
        left = self.axis.right - pen.width_of(top) - px(6) - steps * px(4)
        for step, colour in enumerate(self._palette[np.linspace(0, 255, steps).astype(int)].tolist()):
            pen.box(left + step * px(4), y + px(3), left + (step + 1) * px(4), y + px(12), colour)
        pen.text("0", left - px(6), y, align="right")

    def _paint_names(self, pen: Pen) -> None:
        """As many as have room: the joint in focus, then those that err most."""
        explainer, px = self.app.explainer, self.px
        if (shown := explainer.heat) is None or shown.joints != explainer.joints:
            return
        chosen, taken = shown.joints.index(explainer.joint), list[float]()
        for node in (chosen, *np.argsort(-np.nansum(shown.errors, axis=0), kind="stable").tolist()):
            middle = self.row_middle(node)
            y = max(middle, px(7))
            if all(abs(y - other) >= px(_NAME) for other in taken):
                taken.append(y)
                colour, right = theme.TEXT if node == chosen else theme.DIM, self.axis.left - px(8)
                pen.text(shown.joints[node], right, y - px(7), colour, "right", px(_NAME), right - px(4))
                pen.box(self.axis.left - px(5), round(middle), self.axis.left - 1, round(middle) + 1, colour)
        half = max(self.row_middle(0), 1.0) + 0.5
        for y in (self.row_middle(chosen) - half, self.row_middle(chosen) + half):
            pen.box(self.axis.left, round(y - 0.5), self.axis.right, round(y - 0.5) + 1, (*theme.TEXT, 130))

    def paint_playhead(self, pen: Pen, frame: int, height: int | None = None) -> None:
        super().paint_playhead(pen, frame, self._map_height)

    def _cell_at_mouse(self) -> tuple[Heat, int, int] | None:
        """The frame and the joint that the pixel under the mouse shows."""
        if (shown := self.app.explainer.heat) is None or not (
            self.surface.held or self.surface.y < self._map_height
        ):
            return None
        rows, joints = self._edges(shown)

        def covered(edges: Ints, pixel: float) -> slice:
            first, stop = edges[int(min(max(pixel, 0), len(edges) - 2)) :][:2].tolist()
            return slice(first, max(stop, first + 1))

        down, across = covered(rows, self.surface.x - self.axis.left), covered(joints, self.surface.y)
        cell = np.nan_to_num(shown.errors[down, across]) if down.start >= 0 else np.empty(0)
        row, joint = divmod(int(cell.argmax()), cell.shape[1]) if cell.size else (0, 0)
        return shown, shown.frames.start + down.start + row, across.start + joint

    def interact(self) -> None:
        super().interact()
        if self.app.shown_lower_tab == "heat" and self.surface.hovered and (cell := self._cell_at_mouse()):
            shown, frame, node = cell
            if self.surface.x < self.axis.left:
                self.app.mouse_hint = f"Click: choose {shown.joints[node]}"
            elif frame in shown.frames and (error := shown.errors[frame - shown.frames.start, node]) >= 0:
                self.app.mouse_hint = (
                    f"{shown.joints[node]}, frame {frame}: {amount(float(error), shown.unit)} · {self.hint}"
                )

    def drag(self) -> None:
        if cell := self._cell_at_mouse():
            shown, frame, node = cell
            self.app.explainer.choose(joint=shown.joints[node])
            if self.surface.x >= self.axis.left:
                self.app.go_to(frame)
