"""From key presses to commands, however slow the frames are."""

from collections.abc import Iterable

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.pointer import Pointer

_REPEAT_DELAY, _REPEAT_PERIOD = 0.4, 0.04  # seconds
# Dear PyGui has no working constant for some keys, so those go by their places in ImGui's list.
_KEY_CODES = {
    ",": dpg.mvKey_Comma,
    ".": dpg.mvKey_Period,
    "[": dpg.mvKey_Open_Brace,
    "]": dpg.mvKey_Close_Brace,
    "-": dpg.mvKey_Minus,
    "=": dpg.mvKey_Open_Brace - 1,
    "PageUp": dpg.mvKey_Home - 2,
    "PageDown": dpg.mvKey_Home - 1,
    "Space": dpg.mvKey_Spacebar,
    "Enter": dpg.mvKey_Return,
    "Backspace": dpg.mvKey_Back,
    "Esc": dpg.mvKey_Escape,
}
_KEYS = (*range(dpg.mvKey_Tab, dpg.mvKey_LControl), *range(dpg.mvKey_0, dpg.mvKey_NumPadEqual + 1))

Modifiers = frozenset[str]


def _modifiers(pointer: Pointer) -> Modifiers:
    return frozenset(name for name, is_down in (("Ctrl", pointer.ctrl), ("Shift", pointer.shift)) if is_down)


class Keyboard:
    """Keys are polled, since handlers also fire while the user types.

    ImGui queues input, and lets each key change once a frame, so no press goes unseen. But a slow frame can
    hold both a key's press and the release of the Ctrl that went with it, and hides their order.
    """

    def __init__(self, commands: dict[str, Command]) -> None:
        self._bindings: dict[tuple[int, Modifiers], list[Command]] = {}
        for command in commands.values():
            for shortcut in command.shortcuts:
                *held, key = shortcut.split("+")
                code = _KEY_CODES.get(key) or getattr(dpg, f"mvKey_{key}")
                self._bindings.setdefault((code, frozenset(held)), []).append(command)
        self._next_repeat: dict[int, float] = {}
        self.pressed: set[int] = set()
        self._repeated: set[int] = set()
        self._held: Modifiers = frozenset()
        self._unused: Modifiers = frozenset()  # held, with no key or click since they went down
        self._readings: tuple[Modifiers, ...] = ()  # what may have been held at a press, the likeliest first
        self.is_active = False

    def read(self, now: float, pointer: Pointer) -> None:
        down, held, before = set(filter(dpg.is_key_down, _KEYS)), _modifiers(pointer), self._held
        self.is_active = bool(down or self._next_repeat) or held != before
        self.pressed = down - self._next_repeat.keys()
        self._repeated = {code for code in down - self.pressed if now >= self._next_repeat[code]}
        self._next_repeat = {code: self._next_repeat.get(code, now + _REPEAT_DELAY) for code in down}
        self._next_repeat |= dict.fromkeys(self._repeated, now + _REPEAT_PERIOD)
        # A modifier that was pressed for nothing else was pressed for this key.
        self._readings = held | self._unused, held | before
        is_used = self.pressed or pointer.down or pointer.wheel
        self._held, self._unused = held, frozenset() if is_used else held & (self._unused | (held - before))

    def run(self) -> None:
        for code in self.pressed | self._repeated:
            command = self._command(code, self._readings)
            if command and (command.repeats or code in self.pressed):
                command.run()

    def _command(self, code: int, readings: Iterable[Modifiers]) -> Command | None:
        """Of those that share a shortcut, the first that can run."""
        sharing = next(filter(None, (self._bindings.get((code, held)) for held in readings)), [])
        return next((command for command in sharing if command.enabled()), None)

    def close_popup(self) -> None:
        """Escape closes an open menu, drop-down or colour picker, and then does nothing else."""
        if dpg.mvKey_Escape in self.pressed and (owner := _window_under_popup()):
            dpg.focus_item(owner)  # ImGui closes whatever lies over the window that takes the focus
            self.pressed.remove(dpg.mvKey_Escape)


def _window_under_popup() -> int | str | None:
    """The toolkit does not say that a popup is open, but its owner stays active while losing the focus."""
    item = dpg.get_active_window()
    if not item or not dpg.does_item_exist(item):
        return None
    if dpg.get_item_state(item).get("focused", True) and not dpg.get_item_type(item).endswith("mvMenu"):
        return None
    while parent := dpg.get_item_parent(item):
        item = parent
    return item
