"""Labelled rows and lists, for the inspectors."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row, row_list
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.model.skeleton import Vector

Key = TypeVar("Key")
Unit = str | Callable[[], str]
LABELS = 96  # the width of the column of labels


def number_row(
    ui: Widgets,
    label: str,
    get: Callable[[], float],
    put: Callable[[float], object],
    tip: str,
    name: str,
    limits: tuple[float, float] | None = None,
    logarithmic: bool = False,
    whole: bool = False,
    unit: Unit = "",
) -> None:
    """A field, after a slider if there are `limits`. Typing can go beyond the slider's ends."""
    with ui.row(label, LABELS):
        if limits:
            ui.slider(
                get,
                lambda v: put(float(f"{v:.3g}")),
                limits,
                None,
                tip,
                f"{name}.slider",
                logarithmic,
                width=104,
            )
        ui.number(label.lower(), get, put, tip, name, 65, whole)
        ui.unit(unit)


def vector_row(
    ui: Widgets,
    label: str,
    get: Callable[[], Sequence[float]],
    put: Callable[[Vector], object],
    tip: str,
    name: str,
    unit: Unit = "",
) -> None:
    def change(axis: int, value: float) -> None:
        x, y, z = (value if other == axis else float(old) for other, old in enumerate(get()))
        put((x, y, z))

    with ui.row(label, LABELS, unit):
        for axis, letter in enumerate("xyz"):
            part = partial(lambda axis: get()[axis], axis)
            ui.number(
                label.lower(), part, partial(change, axis), f"{letter.upper()}. {tip}", f"{name}.{letter}", 65
            )


def colour_button(ui: Widgets, get: Callable[[], Vector], put: Callable[[Vector], object], name: str) -> None:
    def picked(colour: Sequence[float]) -> None:
        red, green, blue = (round(255 * min(max(part, 0.0), 1.0)) / 255 for part in colour[:3])
        put((red, green, blue))

    item = dpg.add_color_edit(no_alpha=True, no_inputs=True, no_tooltip=True, callback=picked, user_data=name)
    ui.watch(get, lambda colour: dpg.set_value(item, [*(255 * part for part in colour), 255]))


def command_row(ui: Widgets, commands: Mapping[str, Command], **labels: str) -> None:
    with ui.row():
        for name, label in labels.items():
            ui.command(commands[name], label)


def choice_list(
    ui: Widgets,
    rows: Callable[[], Mapping[Key, Row]],
    get: Callable[[], Key | None],
    put: Callable[[Key], object],
    name: str,
    most_rows: int = 7,
) -> None:
    """A list in which one row is selected."""
    row_list(ui, rows, lambda: [get()], put, name, most_rows, spare_share=0.3, holds_still=True)
