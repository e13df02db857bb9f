"""The mouse and modifier keys, read once a frame, and drags on things that we draw ourselves."""

import sys
from dataclasses import dataclass
from typing import Literal

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls.theme import Item

Button = Literal["left", "right"]
_CLICK_SLACK = 4  # pixels that the mouse may move in a click


class Pointer:
    def __init__(self) -> None:
        self.x = self.y = self.dx = self.dy = self.wheel = 0.0
        self.down: frozenset[Button] = frozenset()
        self.pressed: frozenset[Button] = frozenset()
        self.ctrl = self.shift = False
        with dpg.handler_registry():
            dpg.add_mouse_wheel_handler(callback=self._on_wheel)

    def _on_wheel(self, notches: float) -> None:
        self.wheel += notches

    def read(self) -> None:
        x, y = dpg.get_mouse_pos(local=False)
        self.x, self.y, self.dx, self.dy = x, y, x - self.x, y - self.y
        buttons: dict[Button, int] = {"left": dpg.mvMouseButton_Left, "right": dpg.mvMouseButton_Right}
        down = frozenset(name for name, button in buttons.items() if dpg.is_mouse_button_down(button))
        self.down, self.pressed = down, down - self.down
        self.wheel = 0.0  # until this frame's callbacks have run
        self.ctrl = dpg.is_key_down(dpg.mvKey_ModCtrl) or (
            sys.platform == "darwin" and dpg.is_key_down(dpg.mvKey_ModSuper)
        )
        self.shift = dpg.is_key_down(dpg.mvKey_ModShift)

    @property
    def is_active(self) -> bool:
        return bool(self.dx or self.dy or self.down or self.wheel)


@dataclass
class Surface:
    """The mouse as one drawing sees it. ImGui cannot say whether a drawing is being dragged, so this does."""

    item: Item
    x: float = 0.0  # from the drawing's top left
    y: float = 0.0
    hovered: bool = False
    held: Button | None = None  # a button that went down here and is still down
    began: bool = False  # whether it went down on this frame
    moved: bool = False  # whether it has since moved too far for a click
    clicked: bool = False  # whether the left button came up on this frame without having moved
    _travel: float = 0.0

    def follow(self, pointer: Pointer) -> None:
        left, top = dpg.get_item_rect_min(self.item)
        self.x, self.y = pointer.x - left, pointer.y - top
        self.hovered = dpg.is_item_hovered(self.item)
        self.began = self.clicked = False
        if self.held and self.held not in pointer.down:
            self.clicked, self.held = self.held == "left" and not self.moved, None
        elif self.held:
            self._travel += abs(pointer.dx) + abs(pointer.dy)
            self.moved = self._travel > _CLICK_SLACK
        elif self.hovered and pointer.pressed:
            self.held, self.began, self.moved, self._travel = min(pointer.pressed), True, False, 0.0
