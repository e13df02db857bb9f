"""The method and the joint in focus, with the cause of that joint's error at the playhead."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState

HEIGHT = theme.ROW + 10
_METHOD_WIDTH, _JOINT_WIDTH, _BUTTON_WIDTH = 130, 170, 86
_SIZES = (theme.SMALL_FONT, 13, 12)  # the largest at which the words fit is used


class BlameBar:
    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._ui, self._app, self._width, explainer = ui, app, 1, app.explainer
        with dpg.group(horizontal=True, indent=ui.px(10)) as bar:
            dpg.bind_item_font(bar, ui.look.small)
            dpg.bind_item_theme(bar, ui.look.padded)  # for the lists that drop down
            ui.combo(
                lambda: list(app.studio.prepared.errors) or ["no method"],
                lambda: explainer.label or "no method",
                explainer.choose,
                "The method to explain",
                "explain.method",
                _METHOD_WIDTH,
            )
            ui.combo(
                lambda: explainer.joints,
                lambda: explainer.joint,
                lambda joint: explainer.choose(joint=joint),
                "The joint to explain. A click on the error plot or the heat map chooses it too.",
                "explain.joint",
                _JOINT_WIDTH,
            )
            tip = "Show the channels of the joint whose own error moves this one most"
            ui.button(
                "Plot cause",
                self._plot_cause,
                tip,
                "explain.cause",
                lambda: app.verdict.cause,
                _BUTTON_WIDTH,
            )
            with dpg.drawlist(1, ui.px(HEIGHT), user_data="explain.words") as self._canvas:
                self._layer = dpg.add_draw_layer()
        ui.watch(lambda: (app.verdict, self._width), lambda _: self._paint())

    def resize(self, width: int) -> None:
        self._width = max(width - self._ui.px(_METHOD_WIDTH + _JOINT_WIDTH + _BUTTON_WIDTH + 34), 1)
        dpg.configure_item(self._canvas, width=self._width)

    def interact(self) -> None:
        if self._app.explains and dpg.is_item_hovered(self._canvas):  # a narrow window cuts the lines short
            self._app.mouse_hint = ". ".join(filter(None, self._app.verdict[:2]))

    def _plot_cause(self) -> None:
        if cause := self._app.verdict.cause:
            explainer = self._app.explainer
            explainer.choose(joint=cause.joint)
            if cause.part == "position":
                explainer.wanted_quantity = "position"
            elif explainer.wanted_quantity == "position":
                explainer.wanted_quantity = "euler"
            self._app.lower_tab = "channels"

    def _paint(self) -> None:
        pen, px, (what, why, _) = Pen(self._layer, self._ui.look), self._ui.px, self._app.verdict
        room, parts = self._width - px(4), ((what, theme.TEXT if why else theme.DIM), (why, theme.WARNING))
        for size in map(px, _SIZES):
            width_of = partial(pen.width_of, size=size)
            lines = [(line, colour) for text, colour in parts for line in _wrapped(text, room, width_of)]
            if len(lines) <= (most := max(px(HEIGHT + 1) // size, 1)):
                break
        else:
            lines = [*lines[: most - 1], (" ".join(line for line, _ in lines[most - 1 :]), lines[-1][1])]
        pitch = min(size + px(1), px(HEIGHT) / max(len(lines), 1))
        for row, (line, colour) in enumerate(lines):
            pen.text(line, px(4), row * pitch if lines[1:] else px(5), colour, size=size, most_width=room)


def _wrapped(text: str, room: float, width_of: Callable[[str], float]) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(longer := f"{lines[-1]} {word}") <= room:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines
