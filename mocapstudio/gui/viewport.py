"""The 3D view: the rendered picture, its labels, and what the mouse does in it."""

import time
from typing import Any

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui import theme
from mocapstudio.gui.desk import Desk
from mocapstudio.gui.painting import Pen
from mocapstudio.gui.pointer import Surface
from mocapstudio.gui.theme import Item
from mocapstudio.gui.widgets import Widgets
from mocapstudio.maths.arrays import Bytes
from mocapstudio.render.shot import Shot
from mocapstudio.render.staging import stage
from mocapstudio.studio import edits, gestures

_PICK_RADIUS = 11
_DRAW_BUDGET_SECONDS = 0.014  # while things move, the resolution drops until a picture takes about this long
_LEAST_RESOLUTION = 0.6
_SETTLE_SECONDS = 0.15


class Texture:
    """A raw texture that only grows: Dear PyGui leaks a deleted one, and uploads all of it on every frame."""

    def __init__(self) -> None:
        self._registry = dpg.add_texture_registry()
        self._pixels = np.zeros((0, 0, 4), dtype=np.float32)
        self._retired: list[object] = []
        self.item: Item = 0

    def show(self, picture: Bytes) -> tuple[float, float]:
        """Copy `picture` in. Returns the share of the texture's width and height that it covers."""
        height, width = picture.shape[:2]
        if height > self._pixels.shape[0] or width > self._pixels.shape[1]:
            rows, columns = (
                max(-(-new // 128) * 128, old)
                for new, old in zip((height, width), self._pixels.shape, strict=False)
            )
            if self.item:
                dpg.delete_item(self.item)
            # The toolkit may read the old buffer until the next frame is drawn.
            self._retired, self._pixels = [self._pixels], np.zeros((rows, columns, 4), dtype=np.float32)
            self.item = dpg.add_raw_texture(
                columns, rows, self._pixels.reshape(-1), format=dpg.mvFormat_Float_rgba, parent=self._registry
            )
        np.multiply(picture, np.float32(1 / 255), out=self._pixels[:height, :width])
        return width / self._pixels.shape[1], height / self._pixels.shape[0]


class Viewport:
    def __init__(self, ui: Widgets, desk: Desk, texture: Texture) -> None:
        self._ui, self._desk, self._texture = ui, desk, texture
        with dpg.drawlist(1, 1, user_data="view") as self._canvas:
            self._picture, self._labels, self._cursor = (dpg.add_draw_layer() for _ in range(3))
        self._surface = Surface(self._canvas)
        self.shot: Shot | None = None
        self.size = (1, 1)
        self._drawn: Any = None
        self._drawn_at, self.resolution, self._moving_resolution = 0.0, 1.0, 1.0
        self._pointed: tuple[int, float, float] | None = None
        ui.watch(
            lambda: self.shot.overlay if self.shot else (),
            lambda items: Pen(self._labels, ui.look).overlay(items),
        )
        ui.watch(lambda: self._pointed, self._draw_cursor)

    def resize(self, width: int, height: int) -> None:
        self.size = width, height
        dpg.configure_item(self._canvas, width=width, height=height)

    def interact(self) -> None:
        desk, surface, pointer, studio = self._desk, self._surface, self._desk.pointer, self._desk.studio
        surface.follow(pointer)
        self._pointed = (
            self._joint_at_mouse() if surface.hovered and not (surface.held and surface.moved) else None
        )
        if self._pointed and surface.clicked:
            node = self._pointed[0]
            verb = "Remove" if node in edits.marked_nodes(desk.document) else "Add"
            desk.edit(f"{verb} a marker", lambda document: edits.toggle_marker(document, node))
        elif surface.held and surface.moved and (pointer.dx or pointer.dy):
            scale = self._ui.look.scale
            drag = gestures.Drag(
                pointer.dx / scale, pointer.dy / scale, surface.held, pointer.ctrl, pointer.shift
            )
            studio.camera = gestures.dragged(studio.placed_camera, drag, studio.prepared.cast.framing.size)
        if surface.hovered and pointer.wheel:
            studio.camera = gestures.wheeled(studio.placed_camera, pointer.wheel)
        if self._pointed:
            node = self._pointed[0]
            verb = (
                "remove the marker from" if node in edits.marked_nodes(desk.document) else "put a marker on"
            )
            desk.mouse_hint = f"Click: {verb} {desk.document.clip.skeleton.names[node]}"
        elif surface.hovered or surface.held:
            desk.mouse_hint = f"{gestures.HINTS[studio.camera.mode]} · Click a joint: marker"

    def _joint_at_mouse(self) -> tuple[int, float, float] | None:
        x, y, shot = self._surface.x, self._surface.y, self.shot
        pane = next((pane for pane in shot.panes if pane.area.contains(x, y)), None) if shot else None
        if shot is None or pane is None or len(pane.nodes) != len(self._desk.document.clip.skeleton):
            return None
        pixels = shot.view.project(pane.nodes, pane.area)
        distances = np.nan_to_num(np.hypot(pixels[:, 0] - x, pixels[:, 1] - y), nan=np.inf)
        node = int(distances.argmin())
        if distances[node] > self._ui.px(_PICK_RADIUS):
            return None
        return node, float(pixels[node, 0]), float(pixels[node, 1])

    def _draw_cursor(self, pointed: tuple[int, float, float] | None) -> None:
        pen, px = Pen(self._cursor, self._ui.look), self._ui.px
        if pointed:
            node, x, y = pointed
            name = self._desk.document.clip.skeleton.names[node]
            width = min(pen.width_of(name), px(260))
            left = x + px(16) if x + width + px(30) < self.size[0] else x - width - px(28)
            pen.ring(x, y, px(8), theme.TEXT)
            pen.box(left, y - px(11), left + width + px(12), y + px(11), (*theme.BACKGROUND, 220), px(4))
            pen.text(name, left + px(6), y - px(7), theme.TEXT, most_width=width + 1)

    @property
    def is_sharp(self) -> bool:
        return self.resolution == 1.0

    def draw(self, now: float) -> None:
        """Render again if anything shown has changed, or to sharpen a picture that has come to rest."""
        studio = self._desk.studio
        wanted = (studio.document, studio.prepared, studio.camera, studio.playback.frame, self.size)
        if wanted != self._drawn:
            is_moving = now - self._drawn_at < _SETTLE_SECONDS
            self._drawn, self._drawn_at = wanted, now
            studio.view_size = self.size
            self.shot = stage(
                studio.document,
                studio.prepared.cast,
                studio.camera,
                studio.playback.frame,
                self.size,
                self._ui.look.scale,
            )
            self._render(self.shot, self._moving_resolution if is_moving else 1.0)
        elif self.shot and not self.is_sharp and now - self._drawn_at > _SETTLE_SECONDS:
            self._render(self.shot, 1.0)

    def _render(self, shot: Shot, resolution: float) -> None:
        self.resolution, began = resolution, time.perf_counter()
        picture = self._desk.renderer.draw(shot, resolution)
        affordable = resolution * (_DRAW_BUDGET_SECONDS / (time.perf_counter() - began)) ** 0.5
        eased = self._moving_resolution + 0.15 * (min(affordable, 1.2) - self._moving_resolution)
        self._moving_resolution = min(max(eased, _LEAST_RESOLUTION), 1.0)
        dpg.delete_item(self._picture, children_only=True)
        u, v = self._texture.show(picture)
        if resolution < 1:  # stop half a texel short, or the last row blends with what an older picture left
            u, v = u * (1 - 0.5 / picture.shape[1]), v * (1 - 0.5 / picture.shape[0])
        dpg.draw_image(self._texture.item, (0, 0), shot.size, uv_max=(u, v), parent=self._picture)
