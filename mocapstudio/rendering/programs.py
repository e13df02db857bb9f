"""Shader programs and the framebuffer. Import this only on the thread that has the context."""

from collections.abc import Callable
from importlib import resources

import numpy as np
from numpy.typing import ArrayLike
from OpenGL import GL
from OpenGL.GL import shaders

from mocapstudio.maths.arrays import Bytes
from mocapstudio.problems import MocapError
from mocapstudio.rendering.textures import MOST_KEPT, Texture

_SETTERS: dict[int, Callable[..., None]] = {
    1: GL.glUniform1f,
    2: GL.glUniform2f,
    3: GL.glUniform3f,
    4: GL.glUniform4f,
}


class Program:
    def __init__(self, name: str, vertex: str | None = None, variant: str = "") -> None:
        """`vertex` names another program's vertex shader to use, and `variant` a macro to define."""
        folder = resources.files(__package__) / "shaders"
        common = (folder / "common.glsl").read_text() + (f"\n#define {variant}\n" if variant else "")
        vertex = vertex or name
        self._id = shaders.compileProgram(
            shaders.compileShader(common + (folder / f"{vertex}.vert").read_text(), GL.GL_VERTEX_SHADER),
            shaders.compileShader(common + (folder / f"{name}.frag").read_text(), GL.GL_FRAGMENT_SHADER),
            validate=False,
        )
        self._locations: dict[str, int] = {}

    def use(self, **uniforms: ArrayLike) -> None:
        GL.glUseProgram(self._id)
        for name, value in uniforms.items():
            if name not in self._locations:
                self._locations[name] = GL.glGetUniformLocation(self._id, name)
            if (location := self._locations[name]) < 0:
                continue
            numbers = np.asarray(value, dtype=np.float32)
            if numbers.shape == (3, 3):
                GL.glUniformMatrix3fv(location, 1, GL.GL_TRUE, numbers)
            elif numbers.ndim == 2:
                GL.glUniform3fv(location, len(numbers), numbers)
            else:
                _SETTERS[numbers.size](location, *numbers.ravel().tolist())


class Textures:
    """The images that have been sent to the driver."""

    def __init__(self) -> None:
        self._sent: dict[Texture, int] = {}  # the most recently used last

    def bind(
        self, texture: Texture, across: int = GL.GL_CLAMP_TO_EDGE, down: int = GL.GL_CLAMP_TO_EDGE
    ) -> int:
        """Returns its longer side."""
        height, width = texture.pixels.shape[:2]
        known = self._sent.pop(texture, None)
        self._sent[texture] = known or int(GL.glGenTextures(1))
        GL.glBindTexture(target := GL.GL_TEXTURE_2D, self._sent[texture])
        if known is None:
            layout = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE
            GL.glTexImage2D(target, 0, GL.GL_RGBA8, width, height, 0, *layout, texture.pixels)
            GL.glGenerateMipmap(target)
            GL.glTexParameteri(target, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
            if len(self._sent) > MOST_KEPT:
                GL.glDeleteTextures([self._sent.pop(next(iter(self._sent)))])
        GL.glTexParameteri(target, GL.GL_TEXTURE_WRAP_S, across)
        GL.glTexParameteri(target, GL.GL_TEXTURE_WRAP_T, down)
        return max(width, height)


class Framebuffer:
    """Colour and depth storage that only ever grows."""

    def __init__(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
        self._colour, self._depth = GL.glGenRenderbuffers(2)
        self._size = (0, 0)
        self.largest = int(GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE))

    def begin(self, width: int, height: int) -> None:
        if max(width, height) > self.largest:
            raise MocapError(f"this OpenGL driver draws at most {self.largest} pixels a side")
        if width > self._size[0] or height > self._size[1]:
            wanted = max(width, self._size[0]), max(height, self._size[1])
            self._size = (
                min(-(-wanted[0] // 128) * 128, self.largest),
                min(-(-wanted[1] // 128) * 128, self.largest),
            )
            for buffer, layout, attachment in (
                (self._colour, GL.GL_RGBA8, GL.GL_COLOR_ATTACHMENT0),
                (self._depth, GL.GL_DEPTH_COMPONENT24, GL.GL_DEPTH_ATTACHMENT),
            ):
                GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
                GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, layout, *self._size)
                GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, buffer)
        GL.glViewport(0, 0, width, height)

    def read(self, width: int, height: int) -> Bytes:
        pixels = np.empty((height, width, 4), dtype=np.uint8)
        GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
        return pixels
