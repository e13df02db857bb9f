"""The OpenGL calls that draw characters' skins. Import this only on the thread that has the context."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from OpenGL import GL

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.skins import Surface
from mocapstudio.rendering.programs import Program, Textures
from mocapstudio.rendering.shot import PosedSkin, Shot
from mocapstudio.rendering.textures import decoded_texture

_COLUMNS = (3, 3, 4, 2)  # a vertex's place, normal, colour and place in the image
_REPEATS = {"repeat": GL.GL_REPEAT, "clamp": GL.GL_CLAMP_TO_EDGE, "mirror": GL.GL_MIRRORED_REPEAT}


class _Part(NamedTuple):
    """Where one surface of a posed skin lies in the buffers."""

    skin: PosedSkin
    surface: Surface
    first_vertex: int
    first_index: int


class SkinPainter:
    def __init__(self, textures: Textures) -> None:
        self._textures, self._parts = textures, list[_Part]()
        self._surface, self._shadow = Program("skin"), Program("skin_shadow")
        self._others = int(GL.glGetIntegerv(GL.GL_VERTEX_ARRAY_BINDING))
        self._layout = GL.glGenVertexArrays(1)
        self._vertices, indices = GL.glGenBuffers(2)
        self._others_buffer = int(GL.glGetIntegerv(GL.GL_ARRAY_BUFFER_BINDING))
        self._indexed: list[Surface] = []
        GL.glBindVertexArray(self._layout)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._vertices)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, indices)
        for attribute, width in enumerate(_COLUMNS):
            GL.glEnableVertexAttribArray(attribute)
            start = ctypes.c_void_p(4 * sum(_COLUMNS[:attribute]))
            GL.glVertexAttribPointer(attribute, width, GL.GL_FLOAT, False, 4 * sum(_COLUMNS), start)
        self._leave()

    def _leave(self) -> None:
        GL.glBindVertexArray(self._others)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._others_buffer)

    def load(self, shot: Shot, skins: Sequence[PosedSkin], uniforms: dict[str, ArrayLike]) -> None:
        """One pane's, measured from the eye in figure sizes."""
        self._parts, vertex, index = [], 0, 0
        if not skins:
            return
        rows = np.empty((sum(len(skin.points) for skin in skins), sum(_COLUMNS)), np.float32)
        for skin in skins:
            own = rows[vertex : vertex + len(skin.points)]
            own[:, 0:3] = np.clip((skin.points - shot.view.eye) / shot.figure_size, -1e9, 1e9)
            own[:, 3:6] = skin.normals
            for surface in skin.surfaces:
                self._parts.append(_Part(skin, surface, vertex, index))
                mine = rows[vertex : (vertex := vertex + len(surface.points))]
                mine[:, 6:10], mine[:, 10:12] = surface.colours, surface.texture_places
                index += surface.triangles.size
            if skin.colours is not None:  # the surface's own opacity stays, for its cut-outs
                own[:, 6:9] = skin.colours[..., :3]
        GL.glBindVertexArray(self._layout)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._vertices)
        GL.glBufferData(GL.GL_ARRAY_BUFFER, rows, GL.GL_STREAM_DRAW)
        if self._indexed != (surfaces := [part.surface for part in self._parts]):
            corners = np.concatenate([surface.triangles for surface in surfaces]).astype(np.uint32)
            GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, corners, GL.GL_STATIC_DRAW)
            self._indexed = surfaces
        self._leave()
        for program in (self._surface, self._shadow):
            program.use(**uniforms)

    def paint_shadows(self, slant: Floats, darkness: float) -> None:
        for part in self._parts:
            if part.skin.opacity == 1:
                self._shadow.use(slant=slant, darkness=darkness)
                self._draw(part)

    def paint(self, ghosts: bool) -> None:
        for part in self._parts:
            if (part.skin.opacity < 1) == ghosts:
                image, cutoff, repeats = part.surface.material
                is_painted = part.skin.colours is None
                texture = decoded_texture(image) if image is not None and (is_painted or cutoff) else None
                if texture:
                    self._textures.bind(texture, *(_REPEATS[name] for name in repeats))
                image_use = bool(texture) * is_painted, bool(texture), cutoff
                self._surface.use(image_use=image_use, opacity=part.skin.opacity)
                self._draw(part)

    def _draw(self, part: _Part) -> None:
        count, start = part.surface.triangles.size, ctypes.c_void_p(4 * part.first_index)
        GL.glBindVertexArray(self._layout)
        GL.glDrawElementsBaseVertex(GL.GL_TRIANGLES, count, GL.GL_UNSIGNED_INT, start, part.first_vertex)
        GL.glBindVertexArray(self._others)
