"""The OpenGL calls that draw props and sparks. Import this only on the thread that has the context."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from OpenGL import GL

from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering import outlines
from mocapstudio.rendering.outlines import Box
from mocapstudio.rendering.programs import Program, Textures
from mocapstudio.rendering.shot import Mesh, Shot

_LONGEST_STREAK = 0.014  # of the pane's height


class Placed(NamedTuple):
    """A mesh as a map from the cube of -1 to 1, measured from the eye in figure sizes."""

    mesh: Mesh
    linear: Floats
    centre: Floats


class PropPainter:
    """Its shaders are compiled when first needed, so a picture with no props pays nothing."""

    def __init__(self, textures: Textures) -> None:
        self._programs: dict[tuple[str, str], Program] = {}
        self._textures = textures
        self._capsule_layout = int(GL.glGetIntegerv(GL.GL_VERTEX_ARRAY_BINDING))
        self._spark_layout = GL.glGenVertexArrays(1)
        GL.glBindVertexArray(self._spark_layout)
        for attribute in range(3):
            GL.glEnableVertexAttribArray(attribute)
            GL.glVertexAttribPointer(attribute, 4, GL.GL_FLOAT, False, 48, ctypes.c_void_p(16 * attribute))
        GL.glBindVertexArray(self._capsule_layout)
        GL.glEnable(GL.GL_PROGRAM_POINT_SIZE)

    def begin(self, shot: Shot, resolution: float, shared: dict[str, ArrayLike]) -> None:
        """`shared` holds the uniforms that every shader has for this shot."""
        self._shot, self._focal, self._shared = shot, shot.view.focal * resolution, shared

    def placed(self, meshes: Sequence[Mesh]) -> list[Placed]:
        """Those that can be drawn, from far to near."""
        view, size, found = self._shot.view, self._shot.figure_size, []
        for mesh in meshes:
            linear = outlines.invertible(mesh.matrix[:, :3] / (2 * size))
            centre = mesh.matrix[:, 3] - view.eye
            if linear is not None and np.abs(centre).max() < 1e9 * size:
                found.append(Placed(mesh, linear, centre / size))
        return sorted(found, key=lambda placed: float(placed.centre @ view.axes[2]))

    def paint_shadows(self, props: list[Placed], pane: Box, slant: Floats, darkness: float) -> None:
        view = self._shot.view
        floor = (self._shot.floor_height - view.eye[1]) / self._shot.figure_size
        for mesh, linear, centre in props:
            shadow = outlines.shadow_of(mesh.shape, linear, centre, floor, slant) if mesh.glow < 1 else None
            if shadow and (box := outlines.pixel_box(shadow.corners @ view.axes.T, self._focal, pane)):
                program = self._use("prop_shadow", pane, vertex="floor")
                program.use(sides=shadow.sides, blur=shadow.blur, darkness=darkness * (1 - mesh.glow))
                _fill(box, pane)

    def paint_props(self, props: list[Placed], pane: Box, edges: bool) -> None:
        """Their edges blend with what is behind, so they are drawn apart, after all that is solid."""
        axes = self._shot.view.axes
        for mesh, linear, centre in props:
            if box := outlines.pixel_box((outlines.CUBE @ linear.T + centre) @ axes.T, self._focal, pane):
                self._use("prop", pane, vertex="floor", variant=mesh.shape.upper()).use(
                    to_local=np.linalg.inv(axes @ linear),
                    centre=axes @ centre,
                    paint=(*mesh.colour, mesh.glow),
                    texels=0 if mesh.texture is None else self._textures.bind(mesh.texture),
                    edges=float(edges),
                )
                _fill(box, pane)

    def paint_sparks(self, groups: Sequence[Floats], pane: Box) -> None:
        if not sum(map(len, groups)):
            return
        rows = np.concatenate(groups)
        rows[:, 0:3] -= self._shot.view.eye
        rows[:, 4:7] -= self._shot.view.eye
        rows[:, 0:7] /= self._shot.figure_size
        GL.glBufferData(GL.GL_ARRAY_BUFFER, np.clip(rows, -1e9, 1e9).astype(np.float32), GL.GL_STREAM_DRAW)
        self._use("spark", pane).use(longest=_LONGEST_STREAK * pane[3])
        GL.glBindVertexArray(self._spark_layout)
        GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE, GL.GL_ZERO, GL.GL_ONE)  # light adds up
        GL.glDrawArrays(GL.GL_POINTS, 0, len(rows))
        GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)
        GL.glBindVertexArray(self._capsule_layout)

    def _use(self, name: str, pane: Box, vertex: str | None = None, variant: str = "") -> Program:
        if (name, variant) not in self._programs:
            self._programs[name, variant] = Program(name, vertex, variant)
        x, y, width, height = pane
        self._programs[name, variant].use(pane=(x + width / 2, y + height / 2, width, height), **self._shared)
        return self._programs[name, variant]


def _fill(box: Box, pane: Box) -> None:
    GL.glScissor(*box)
    GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
    GL.glScissor(*pane)
