"""The textures through which a rendered picture reaches the window."""

from typing import NamedTuple

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui.controls.theme import Item
from mocapstudio.maths.arrays import Bytes

_MOST_STILL_PIXELS = 1_000_000  # past this, making a static texture takes longer than waiting a frame


class Loaded(NamedTuple):
    item: Item
    corner: tuple[float, float]  # the share of the texture's width and height that the picture covers
    frames_late: int  # how many must be drawn before the one that shows it


class Texture:
    """A raw texture is cheap to fill but shows a frame late. A static one is dear, and shows at once.

    The raw one only grows: Dear PyGui leaks a deleted one, and uploads all of it on every frame.
    """

    def __init__(self) -> None:
        self._registry = dpg.add_texture_registry()
        self._pixels = np.zeros((0, 0, 4), dtype=np.float32)
        self._retired: list[tuple[Item, object]] = []
        self._dropped: list[object] = []
        self._raw: Item = 0
        self._static: Item = 0
        self._scratch = np.empty(4 * _MOST_STILL_PIXELS, dtype=np.float32)  # fresh memory is slow to fill

    def drop_retired(self) -> None:
        """Call once only the newest picture is drawn. Until then a raw texture's buffer must live too."""
        for item, _ in self._retired:
            if item:
                dpg.delete_item(item)
        # The toolkit lets go of a buffer only on its next frame.
        self._dropped = [pixels for _, pixels in self._retired if pixels is not None] or self._dropped
        self._retired = []

    def load(self, picture: Bytes, is_moving: bool) -> Loaded:
        height, width = picture.shape[:2]
        self._retired.append((self._static, None))
        self._static = 0
        if is_moving or height * width > _MOST_STILL_PIXELS:
            return self._stream(picture)
        values = np.multiply(picture.reshape(-1), np.float32(1 / 255), out=self._scratch[: picture.size])
        self._static = dpg.add_static_texture(width, height, values, parent=self._registry)
        return Loaded(self._static, (1.0, 1.0), frames_late=0)

    def _stream(self, picture: Bytes) -> Loaded:
        height, width = picture.shape[:2]
        if is_new := height > self._pixels.shape[0] or width > self._pixels.shape[1]:
            step = 128 if self._raw else 1  # most are never outgrown
            rows, columns = (
                max(-(-new // step) * step, old)
                for new, old in zip((height, width), self._pixels.shape, strict=False)
            )
            self._retired.append((self._raw, self._pixels))
            self._pixels = np.zeros((rows, columns, 4), dtype=np.float32)
            self._raw = dpg.add_raw_texture(
                columns, rows, self._pixels.reshape(-1), format=dpg.mvFormat_Float_rgba, parent=self._registry
            )
        np.multiply(picture, np.float32(1 / 255), out=self._pixels[:height, :width])
        corner = width / self._pixels.shape[1], height / self._pixels.shape[0]
        # A new raw texture is blank on its second frame.
        return Loaded(self._raw, corner, frames_late=2 if is_new else 1)
