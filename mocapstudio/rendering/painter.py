"""The OpenGL calls that draw a shot. Import this only on the thread that has the context."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from OpenGL import GL
from PIL import Image

from mocapstudio.maths.arrays import Bytes, Floats
from mocapstudio.rendering.outlines import Box
from mocapstudio.rendering.programs import Framebuffer, Program, Textures
from mocapstudio.rendering.prop_painter import PropPainter
from mocapstudio.rendering.shot import TILE, Pane, Rectangle, Shot
from mocapstudio.rendering.skin_painter import SkinPainter

_MOST_SAMPLES = 20_000_000  # in a picture that is drawn large and scaled down
_GAP_COLOUR = (0.045, 0.05, 0.062, 1.0)
# Each light's turn from the heading and its height, in degrees, and how dark its shadow is.
_KEY_LIGHT, _FILL_LIGHT = (-28.0, 52.0, 0.5), (95.0, 50.0, 0.2)


def _in_pixels(area: Rectangle, resolution: float) -> Box:
    x, y, width, height = (side * resolution for side in area)
    return round(x), round(y), max(round(width), 1), max(round(height), 1)


def _toward(light: tuple[float, float, float], heading: float) -> Floats:
    turn, height = math.radians(heading + light[0]), math.radians(light[1])
    return np.array([math.sin(turn) * math.cos(height), math.sin(height), math.cos(turn) * math.cos(height)])


class Painter:
    def __init__(self) -> None:
        GL.glBindVertexArray(GL.glGenVertexArrays(1))
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, GL.glGenBuffers(1))
        GL.glBufferData(GL.GL_ARRAY_BUFFER, 64, None, GL.GL_STREAM_DRAW)
        for attribute in range(4):
            GL.glEnableVertexAttribArray(attribute)
            GL.glVertexAttribPointer(attribute, 4, GL.GL_FLOAT, False, 64, ctypes.c_void_p(16 * attribute))
            GL.glVertexAttribDivisor(attribute, 1)
        self.is_software = b"llvmpipe" in GL.glGetString(GL.GL_RENDERER)
        self._framebuffer = Framebuffer()
        self._floor, self._shadow, self._capsule = Program("floor"), Program("shadow"), Program("capsule")
        self._textures = Textures()
        self._props = PropPainter(self._textures)
        self._shared: dict[str, ArrayLike] = {}
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)

    @cached_property
    def _skins(self) -> SkinPainter:
        return SkinPainter(self._textures)

    def paint(self, shot: Shot, resolution: float, is_draft: bool) -> Bytes:
        """A skin's edges are smoothed by four samples a pixel, but not in a draft."""
        width, height = (max(1, round(side * resolution)) for side in shot.size)
        has_room = 2 * max(width, height) <= self._framebuffer.largest and 4 * width * height <= _MOST_SAMPLES
        if is_draft or not has_room or not any(pane.skins for pane in shot.panes):
            return self._paint(shot, resolution, width, height)
        return np.array(Image.fromarray(self._paint(shot, 2 * resolution, 2 * width, 2 * height)).reduce(2))

    def _paint(self, shot: Shot, resolution: float, width: int, height: int) -> Bytes:
        self._framebuffer.begin(width, height)
        GL.glScissor(0, 0, width, height)
        GL.glClearColor(*_GAP_COLOUR)
        GL.glDepthMask(True)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        shared = [pane for pane in shot.panes if pane.view is None]
        for panes in filter(None, (shared, *([pane] for pane in shot.panes if pane.view))):
            part = replace(shot, view=panes[0].view or shot.view)
            lights = self._set_scene(part, (width, height), resolution)
            boxes = [_in_pixels(pane.area, resolution) for pane in panes]
            self._paint_floors(boxes)
            for pane, box in zip(panes, boxes, strict=True):
                self._paint_pane(part, pane, box, lights, resolution)
        return self._framebuffer.read(width, height)

    def _set_scene(
        self, shot: Shot, picture: tuple[int, int], resolution: float
    ) -> list[tuple[Floats, float]]:
        """Set what all panes share. Returns the direction and darkness of each shadow."""
        view, stage, size = shot.view, shot.stage, shot.figure_size
        key = _toward(_KEY_LIGHT, shot.heading) * stage.key_light
        fill = _toward(_FILL_LIGHT, shot.heading) * stage.fill_light
        target = (view.target - view.eye) / size
        floor_height = (shot.floor_height - view.eye[1]) / size
        scale = (shot.floor_size or size) / size
        has_floor = stage.floor and floor_height < 0
        shared: dict[str, ArrayLike] = {
            "picture": picture,
            "focal": view.focal * resolution,
            "to_view": view.axes,
            "floor_plane": (floor_height, *(view.eye[::2] / size % (2 * TILE * scale))),
            "tile": TILE * scale,
            "spot": (*target[::2], max(2.0 * scale, 0.75 * float(np.linalg.norm(target)))),
            "key_light": view.axes @ key,
            "fill_light": view.axes @ fill,
            "floor_light": 0.4 + 0.42 * stage.key_light + 0.18 * stage.fill_light if has_floor else -1.0,
        }
        for program in (self._floor, self._shadow, self._capsule):
            program.use(**shared)
        self._shared = shared
        self._props.begin(shot, resolution, shared)
        casting = [(key, _KEY_LIGHT[2]), (fill, _FILL_LIGHT[2])] if has_floor and stage.shadows else []
        return [(toward, darkness) for toward, darkness in casting if toward.any()]

    def _paint_floors(self, boxes: list[Box]) -> None:
        """These panes have the same size and camera, so the floor is drawn once and copied."""
        x, y, width, height = boxes[0]
        GL.glScissor(*boxes[0])
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glDisable(GL.GL_BLEND)
        self._floor.use(pane=(x + width / 2, y + height / 2, width, height))
        _draw_quads(1)
        GL.glDisable(GL.GL_SCISSOR_TEST)
        for left, top, _, _ in boxes[1:]:
            corners = (x, y, x + width, y + height, left, top, left + width, top + height)
            GL.glBlitFramebuffer(*corners, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glEnable(GL.GL_SCISSOR_TEST)

    def _paint_pane(
        self, shot: Shot, pane: Pane, box: Box, shadows: list[tuple[Floats, float]], resolution: float
    ) -> None:
        x, y, width, height = box
        GL.glScissor(*box)
        placed = (x + width / 2, y + height / 2, width, height)
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glEnable(GL.GL_BLEND)
        if skins := self._skins if pane.skins else None:
            skins.load(shot, pane.skins, self._shared | {"pane": placed})
        solids, props = _upload(shot, pane.solids), self._props.placed(pane.meshes)
        GL.glBlendEquation(GL.GL_MIN)
        for toward, darkness in shadows:
            self._shadow.use(pane=placed, slant=-toward[::2] / toward[1], darkness=darkness)
            _draw_quads(solids)
            self._props.paint_shadows(props, box, -toward[::2] / toward[1], darkness)
            if skins:
                skins.paint_shadows(-toward[::2] / toward[1], darkness)
        GL.glBlendEquation(GL.GL_FUNC_ADD)
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glDepthMask(True)
        self._props.paint_props(props, box, edges=False)
        if skins:
            skins.paint(ghosts=False)
        self._capsule.use(pane=placed, line_scale=0.0)
        _draw_quads(solids)

        GL.glDepthMask(False)
        self._props.paint_props(props, box, edges=True)
        self._capsule.use(line_scale=resolution)
        _draw_quads(_upload(shot, pane.lines, in_pixels=True))
        self._props.paint_sparks(pane.sparks, box)

        if (ghosts := _upload(shot, pane.ghosts)) or any(skin.opacity < 1 for skin in pane.skins):
            GL.glDepthMask(True)
            for is_shown in (False, True):  # depth first, so that only a ghost's nearest surface shows
                GL.glColorMask(*[is_shown] * 4)
                self._capsule.use(line_scale=0.0)
                _draw_quads(ghosts)
                if skins:
                    skins.paint(ghosts=True)


def _upload(shot: Shot, groups: Sequence[Floats], in_pixels: bool = False) -> int:
    """Send capsules, measured from the eye in figure sizes so that float32 holds them in any unit."""
    if not sum(map(len, groups)):
        return 0
    rows = np.concatenate(groups)
    ends = rows.reshape(-1, 4, 4)[:, :2]
    ends[..., :3] -= shot.view.eye
    ends[..., : 3 if in_pixels else 4] /= shot.figure_size
    if not in_pixels:  # far to near, so that soft edges blend with what is behind them
        rows = rows[np.argsort((rows[:, 0:3] + rows[:, 4:7]) @ shot.view.axes[2], kind="stable")]
    GL.glBufferData(GL.GL_ARRAY_BUFFER, np.clip(rows, -1e9, 1e9).astype(np.float32), GL.GL_STREAM_DRAW)
    return len(rows)


def _draw_quads(count: int) -> None:
    if count:
        GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, count)
