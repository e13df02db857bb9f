"""The texture through which a rendered picture reaches the window."""

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.gui.theme import Item
from mocapstudio.maths.arrays import Bytes


class Texture:
    """A raw texture that only grows: Dear PyGui leaks a deleted one, and uploads all of it on every frame."""

    def __init__(self) -> None:
        self._registry = dpg.add_texture_registry()
        self._pixels = np.zeros((0, 0, 4), dtype=np.float32)
        self._retired: list[tuple[Item, object]] = []
        self._dropped = self._retired.copy()
        self.item: Item = 0

    def drop_retired(self) -> None:
        """Call once nothing draws an outgrown texture any more. Until then its buffer must live too."""
        for item, _ in self._retired:
            if item:
                dpg.delete_item(item)
        self._dropped, self._retired = self._retired, []  # the toolkit lets go of them on its next frame

    def show(self, picture: Bytes) -> tuple[float, float]:
        """Copy `picture` in. Returns the share of the texture's width and height that it covers."""
        height, width = picture.shape[:2]
        if height > self._pixels.shape[0] or width > self._pixels.shape[1]:
            rows, columns = (
                max(-(-new // 128) * 128, old)
                for new, old in zip((height, width), self._pixels.shape, strict=False)
            )
            self._retired.append((self.item, self._pixels))
            self._pixels = np.zeros((rows, columns, 4), dtype=np.float32)
            self.item = dpg.add_raw_texture(
                columns, rows, self._pixels.reshape(-1), format=dpg.mvFormat_Float_rgba, parent=self._registry
            )
        np.multiply(picture, np.float32(1 / 255), out=self._pixels[:height, :width])
        return width / self._pixels.shape[1], height / self._pixels.shape[0]
