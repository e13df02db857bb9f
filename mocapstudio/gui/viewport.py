"""The 3D view: the rendered picture, what lies over it, and what the mouse does in it."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.pointer import Surface
from mocapstudio.gui.controls.texture import Texture
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.desktop import desktop
from mocapstudio.gui.focus_marks import paint_focus
from mocapstudio.gui.state import WindowState
from mocapstudio.maths.arrays import Floats
from mocapstudio.props.scene import Prop
from mocapstudio.rendering.renderer import Drawn
from mocapstudio.rendering.shot import Pane, Shot, View
from mocapstudio.studio import gestures
from mocapstudio.studio.figure_editor import Tool
from mocapstudio.studio.marking import Marking
from mocapstudio.studio.picking import Dot, Mark, MouseRay
from mocapstudio.studio.prop_tools import PropPicking, drawn_props
from mocapstudio.studio.shots import playing_shot, shot_inputs, studio_shot

_DRAW_BUDGET_SECONDS = 0.010  # while things move, the resolution drops until a picture takes about this long
_SOFTWARE_BUDGET_SECONDS = 0.006  # there the toolkit draws with the same cores
_LEAST_RESOLUTION = 0.6
_SETTLE_SECONDS = 0.15


class Viewport:
    def __init__(self, ui: Widgets, app: WindowState, texture: Texture) -> None:
        self._ui, self._app, self._texture = ui, app, texture
        with dpg.drawlist(1, 1, user_data="view") as self._canvas:
            self._picture, self._marks, self._labels = (dpg.add_draw_layer() for _ in range(3))
        self._surface = Surface(self._canvas)
        self.shot: Shot | None = None
        self.size = (1, 1)
        self._drawn: Any = None
        self._drawn_at, self.resolution, self._moving_resolution = 0.0, 1.0, _LEAST_RESOLUTION
        self._pending: tuple[Shot, theme.Item, tuple[float, float]] | None = None
        self._next: Callable[[], Shot] | None = None
        self._ahead: Future[Drawn] | None = None
        self._frames_late, self._is_draft = 0, False
        self._holder: Tool | None = None  # the tool that took the present drag
        ui.watch(
            lambda: self.shot.overlay if self.shot else (),
            lambda items: Pen(self._labels, ui.look).overlay(items),
        )
        ui.every_frame(self._draw_marks)
        if app.renderer.is_software:  # the controls' soft edges are most of their triangles
            ui.watch(lambda: not self._is_draft, lambda on: dpg.configure_app(anti_aliased_fill=on))

    def resize(self, width: int, height: int) -> None:
        self.size = width, height
        dpg.configure_item(self._canvas, width=width, height=height)

    def forget(self) -> None:
        """Drop the picture, whose texture another layout may outgrow."""
        self._drawn = self._pending = self._next = self._ahead = None
        dpg.delete_item(self._picture, children_only=True)

    def tool_and_sight(self) -> tuple[Tool, MouseRay] | None:
        if (shot := self.shot) is None:
            return None
        app, x, y = self._app, self._surface.x, self._surface.y
        pane = next((pane for pane in shot.panes if pane.area.contains(x, y)), shot.panes[0])
        upright, (eye, axes, focal, target) = app.studio.prepared.cast.framing.upright, pane.view or shot.view
        view = View(eye @ upright, axes @ upright, focal, target @ upright)
        mouse = MouseRay(view, pane.area, x, y, self._ui.look.scale, app.pointer.shift)
        return app.workshop or self._tool_on(pane, upright), mouse

    def _tool_on(self, pane: Pane, upright: Floats) -> Tool:
        app, document, nodes = self._app, self._app.document, pane.nodes @ upright
        if app.side_tab == "markers" or not document.scene.props:
            return Marking(app.studio, nodes)
        props = drawn_props(document, pane, upright)
        if app.side_tab != "props":
            return PropPicking(app.props, nodes, props, self._open_prop)
        app.prop_moving.props = props
        return app.prop_moving

    def _open_prop(self, prop: Prop) -> None:
        self._app.props.selected_id, self._app.side_tab = prop.id, "props"

    def interact(self) -> None:
        app, surface, pointer, studio = self._app, self._surface, self._app.pointer, self._app.studio
        surface.follow(pointer)
        if self._holder and not surface.held:
            self._holder.release()
            self._holder = None
        if not (surface.hovered or surface.held or surface.clicked) or not (found := self.tool_and_sight()):
            return
        tool, mouse = found
        is_dragging = surface.held and surface.moved and (pointer.dx or pointer.dy)
        if surface.began and surface.held == "left" and not pointer.ctrl and tool.press(mouse):
            self._holder = tool
        elif surface.clicked:
            tool.click(mouse)
        elif is_dragging and self._holder:
            self._holder.drag(mouse)
        elif self._holder is app.posing:
            app.posing.hold()
        elif is_dragging and surface.held:
            scale, size = self._ui.look.scale, studio.prepared.cast.framing.size
            drag = gestures.Drag(
                pointer.dx / scale, pointer.dy / scale, surface.held, pointer.ctrl, pointer.shift
            )
            studio.camera = gestures.dragged(studio.placed_camera, drag, size, mouse.area.height / scale)
        if surface.hovered and pointer.wheel:
            studio.camera = gestures.wheeled(studio.placed_camera, pointer.wheel)
        other = "Click a link: select" if app.workshop else "Click a joint: marker"
        other = "Click a prop: select" if tool is app.prop_moving else other
        app.mouse_hint = (
            self._is_pointing and tool.hint(mouse)
        ) or f"{gestures.HINTS[studio.camera.mode]} · {other}"

    @property
    def _is_pointing(self) -> bool:
        """Whether the mouse is the tool's, and not busy moving the camera."""
        surface = self._surface
        return bool(self._holder) or (surface.hovered and not (surface.held and surface.moved))

    def _draw_marks(self) -> None:
        pen = Pen(self._marks, self._ui.look)
        if self.shot:
            paint_focus(pen, self._app, self.shot)
        has_handles = self._app.workshop or self._app.side_tab == "props"
        if (has_handles or self._is_pointing) and (found := self.tool_and_sight()):
            for mark in found[0].marks(found[1], self._is_pointing):
                self._draw_mark(pen, mark, found[1])

    def _draw_mark(self, pen: Pen, mark: Mark, mouse: MouseRay) -> None:
        pixels, px = mouse.pixels(np.atleast_2d(mark[0])), self._ui.px
        if not np.abs(pixels).max() < 1e5:  # behind the camera
            return
        if not isinstance(mark, Dot):
            pen.line(pixels.tolist(), mark.colour, mark.width)
            return
        x, y = pixels[0].tolist()
        pen.dot(x, y, px(mark.radius), mark.colour)
        if mark.note:
            width = min(pen.width_of(mark.note), px(260))
            left = x + px(16) if x + width + px(30) < self.size[0] else x - width - px(28)
            pen.box(left, y - px(11), left + width + px(12), y + px(11), (*theme.BACKGROUND, 220), px(4))
            pen.text(mark.note, left + px(6), y - px(7), theme.TEXT, most_width=width + 1)

    @property
    def is_sharp(self) -> bool:
        return not self._is_draft and self._pending is None and not (self._next or self._ahead)

    def draw(self, now: float) -> None:
        """Render again if anything shown has changed, or to sharpen a picture that has come to rest."""
        studio, workshop = self._app.studio, self._app.workshop
        self._frames_late -= 1
        self._present()
        studio.view_size = self.size
        if workshop or self._app.side_tab == "props":  # the view must hold still while they are edited
            studio.camera = studio.placed_camera
        ahead, self._ahead = self._ahead, None
        if (wanted := shot_inputs(studio, workshop)) != self._drawn:
            is_moving = studio.playback.playing or now - self._drawn_at < _SETTLE_SECONDS
            self._drawn, self._drawn_at, scale = wanted, now, self._ui.look.scale
            if studio.playback.playing and not workshop and self.shot:
                self._next = playing_shot(studio, scale)
            else:
                shot = studio_shot(studio, workshop, scale)
                ahead = self._begin(lambda: shot, is_moving)
        elif not ahead and self.shot and self._is_draft and now - self._drawn_at > _SETTLE_SECONDS:
            rested = self._pending[0] if self._pending else self.shot
            ahead = self._begin(lambda: rested, False)
        if ahead:
            self._load(ahead.result())

    def draw_ahead(self) -> None:
        """In playback, the next picture is drawn while the toolkit draws the window, and shown a frame later.

        Call this last: until then, the two threads would only take turns at Python.
        """
        if self._next:
            self._ahead, self._next = self._begin(self._next, True), None

    def _begin(self, make: Callable[[], Shot], is_moving: bool) -> Future[Drawn]:
        return self._app.renderer.begin_drawing(
            make, self._moving_resolution if is_moving else desktop().density, is_moving
        )

    def _load(self, drawn: Drawn) -> None:
        shot, picture, resolution, is_moving, seconds = drawn
        self.resolution = resolution
        self._is_draft = is_moving and (
            resolution < desktop().density or any(pane.skins for pane in shot.panes)
        )
        budget = _SOFTWARE_BUDGET_SECONDS if self._app.renderer.is_software else _DRAW_BUDGET_SECONDS
        affordable = resolution * (budget / seconds) ** 0.5
        eased = self._moving_resolution + 0.15 * (min(affordable, 1.2) - self._moving_resolution)
        self._moving_resolution = min(max(eased, _LEAST_RESOLUTION), 1.0)
        item, (u, v), self._frames_late = self._texture.load(picture, is_moving)
        if resolution < 1:  # stop half a texel short, or the last row blends with what an older picture left
            u, v = u * (1 - 0.5 / picture.shape[1]), v * (1 - 0.5 / picture.shape[0])
        self._pending = shot, item, (u, v)
        self._present()

    def _present(self) -> None:
        """Crop and labels change on the very frame on which their picture shows."""
        if self._pending and self._frames_late <= 0:
            (self.shot, item, corner), self._pending = self._pending, None
            dpg.delete_item(self._picture, children_only=True)
            dpg.draw_image(item, (0, 0), self.shot.size, uv_max=corner, parent=self._picture)
            self._texture.drop_retired()
