"""Labelled rows and lists, for the inspectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.theme import Item
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.model.skeleton import Vector

Key = TypeVar("Key")
LABELS = 96  # the width of the column of labels
_LIST_ROW, _MOST_LISTED = 21, 400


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
                width=136,
            )
        ui.number(label.lower(), get, put, tip, name, 65, whole)


def vector_row(
    ui: Widgets,
    label: str,
    get: Callable[[], Sequence[float]],
    put: Callable[[Vector], object],
    tip: str,
    name: str,
) -> None:
    def change(axis: int, value: float) -> None:
        x, y, z = (value if other == axis else float(old) for other, old in enumerate(get()))
        put((x, y, z))

    with ui.row(label, LABELS):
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


@contextmanager
def list_box(ui: Widgets, rows: int, most_rows: int = 7) -> Iterator[Item]:
    with (
        ui.pane(ui.look.well, height=ui.px(min(rows, most_rows) * _LIST_ROW + 10)) as box,
        dpg.group() as group,
    ):
        dpg.bind_item_theme(group, ui.look.compact)
        yield box


def choice_list(
    ui: Widgets,
    rows: Callable[[], Mapping[Key, str]],
    get: Callable[[], Key | None],
    put: Callable[[Key], object],
    name: str,
    most_rows: int = 7,
) -> None:
    """A list in which one row is selected. It scrolls to a row that is selected from elsewhere."""

    def fill(ui: Widgets, shown: list[tuple[Key, str]]) -> None:
        with list_box(ui, len(shown), most_rows) as box:
            for key, label in shown[:_MOST_LISTED]:
                is_chosen = partial(lambda key: get() == key, key)
                ui.selectable(
                    label, is_chosen, partial(put, key), f"{name}.{label.strip(' │└─').split('  ')[0]}"
                )
        step = ui.px(_LIST_ROW)
        places = {key: row * step for row, (key, _) in enumerate(shown)}

        def reveal(key: Key | None) -> None:
            if key in places and not 0 <= places[key] - dpg.get_y_scroll(box) < (most_rows - 0.5) * step:
                dpg.set_y_scroll(box, max(places[key] - most_rows // 2 * step, 0))

        ui.watch(get, reveal)

    ui.rebuilt(lambda: list(rows().items()) or None, fill)
