"""Text and shapes on Dear PyGui's drawing surfaces."""

from collections.abc import Sequence
from typing import Literal

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.theme import Colour, Item, Theme
from mocapstudio.rendering.lettering import shortened
from mocapstudio.rendering.shot import Patch, Text


class Pen:
    """Draws on one layer, which it first wipes."""

    def __init__(self, layer: Item, look: Theme) -> None:
        dpg.delete_item(layer, children_only=True)
        self.layer, self._look, self.px = layer, look, look.px

    def width_of(self, text: str, size: float | None = None) -> float:
        return self._look.width_of(text) * (size or self.px(theme.SMALL_FONT)) / self.px(theme.FONT)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        colour: Colour = theme.DIM,
        align: Literal["left", "centre", "right"] = "left",
        size: float | None = None,
        most_width: float = 1e9,
    ) -> None:
        size = round(size or self.px(theme.SMALL_FONT))
        text = shortened(theme.legible(text), most_width, lambda part: self.width_of(part, size))
        if align != "left":
            x -= self.width_of(text, size) / (2 if align == "centre" else 1)
        dpg.draw_text((round(x), round(y)), text, color=colour, size=size, parent=self.layer)

    def box(
        self, left: float, top: float, right: float, bottom: float, fill: Colour, rounding: float = 0
    ) -> None:
        dpg.draw_rectangle(
            (left, top), (right, bottom), fill=fill, color=theme.CLEAR, rounding=rounding, parent=self.layer
        )

    def line(self, points: Sequence[Sequence[float]], colour: Colour, thickness: float = 1.0) -> None:
        # ImGui draws a whole number of pixels with a third of the triangles.
        pixels = max(round(thickness * self._look.scale), 1)
        dpg.draw_polyline(points, color=colour, thickness=pixels, parent=self.layer)

    def diamond(self, x: float, y: float, radius: float, fill: Colour) -> None:
        corners = (x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y)
        dpg.draw_quad(*corners, fill=fill, color=theme.CLEAR, parent=self.layer)

    def dot(self, x: float, y: float, radius: float, colour: Colour) -> None:
        dpg.draw_circle((x, y), radius, color=theme.BACKGROUND, fill=colour, parent=self.layer)

    def overlay(self, items: Sequence[Text | Patch]) -> None:
        for item in items:
            colour = tuple(round(255 * part) for part in item.colour)
            if isinstance(item, Patch):
                x, y, width, height = item.area
                self.box(x, y, x + width, y + height, colour, item.rounding)
            else:
                self.text(item.text, item.x, item.y, colour, item.align, item.size, item.most_width)
