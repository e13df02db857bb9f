"""Drawing shots with OpenGL, on a thread of its own.

A second context made current on Dear PyGui's thread freezes it, so all GL calls stay on that thread.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TYPE_CHECKING, NamedTuple, Self

from mocapstudio.maths.arrays import Bytes
from mocapstudio.rendering.context import open_context, unavailable
from mocapstudio.rendering.shot import Shot

if TYPE_CHECKING:
    from mocapstudio.rendering.painter import Painter


class Drawn(NamedTuple):
    shot: Shot
    pixels: Bytes
    resolution: float
    is_draft: bool
    seconds: float


class Renderer:
    """Raises `MocapError` if there is no OpenGL. `draw` may be called from any thread."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="render")
        try:
            self._painter = self._thread.submit(self._start).result()
        except BaseException:
            self._thread.shutdown()
            raise
        self.is_software = self._painter.is_software

    def _start(self) -> "Painter":
        self._context = open_context()
        from mocapstudio.rendering.painter import Painter  # imports OpenGL, once the platform is chosen

        try:
            return Painter()
        except Exception as error:  # such as an older driver's refusal of a shader
            self._context.close()
            raise unavailable(error) from error

    def draw(self, shot: Shot, resolution: float = 1.0) -> Bytes:
        """RGBA pixels, `(height, width, 4)`, at `resolution` times the shot's size and with no overlay."""
        return self._thread.submit(self._painter.paint, shot, resolution, False).result()

    def begin_drawing(self, make: Callable[[], Shot], resolution: float, is_draft: bool) -> Future[Drawn]:
        """Make a shot and draw it, while the caller goes on."""

        def work() -> Drawn:
            shot, began = make(), time.perf_counter()
            pixels = self._painter.paint(shot, resolution, is_draft)
            return Drawn(shot, pixels, resolution, is_draft, time.perf_counter() - began)

        return self._thread.submit(copy_context().run, work)  # so that warnings reach the caller's listener

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.submit(self._context.close).result()
        self._thread.shutdown()
