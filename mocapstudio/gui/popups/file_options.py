"""The settings that a file dialog shows below the file's name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import dearpygui.dearpygui as dpg
from msgspec import structs

from mocapstudio.formats.arrays.layouts import LAYOUTS
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Binding, Widgets, attribute, fields_of, parse_number
from mocapstudio.gui.state import WindowState
from mocapstudio.studio.prompts import FileRequest
from mocapstudio.verbs.render import parse_size

_CSV_SWITCHES = {
    "velocities": ("Velocities", "Add vx, vy and vz, per second"),
    "accelerations": ("Accelerations", "Add ax, ay and az, per second²"),
    "long": ("Long layout", "A row for each marker on each frame, for pandas and R"),
    "decimal_comma": ("Decimal commas", "With semicolons between the cells"),
}
_LABELS, _READING_LABELS = 64, 96
_ORDERS = ["".join(order) for order in permutations("XYZ")]
_LAYOUTS: dict[Any, str] = {
    None: "what their names or shape say",
    **LAYOUTS,
    **{f"euler-{order}": f"Euler angles {order}, in degrees" for order in _ORDERS},
    **{f"euler-{order}-radians": f"Euler angles {order}, in radians" for order in _ORDERS},
}


def build_file_options(
    ui: Widgets, app: WindowState, request: FileRequest, suffix: Callable[[], str]
) -> None:
    if request.options == "reading":
        _reading(ui, app, request)
    elif request.options == "traces":
        _traces(ui, app, suffix)
    elif request.options == "motion":
        with ui.row("Figure", _LABELS):
            figure = attribute(app.exports.choices, "figure")
            ui.combo(app.document.exportable, *figure, name="dialog.figure", width=260)
    elif request.options == "movie":
        _movie(ui, app)
    elif request.options == "reduced":
        with ui.shown_while(lambda: app.exports.is_in_place(suffix())):
            is_edited = app.document.reduced and app.document.reduced.edited
            keys = "the edited keys" if is_edited else "keys that keep its skin within the tolerance too"
            ui.hint(f"The whole character is written, with {keys}.")
            if app.exports.can_reduce_others:
                label = f"Reduce all of its {len(app.document.clip.origin.animations)} animations"
                tip = "Otherwise only the one on show is reduced, and the rest are copied"
                ui.checkbox(label, *attribute(app.exports.choices, "every_animation"), tip, "dialog.every")


def _rate_field(ui: Widgets, what: str, rate: Binding, tip: str, unset: str) -> None:
    get, put = rate

    def typed(text: str) -> None:
        put(parse_number(text, what) if text.strip() else None)

    ui.field(lambda: f"{get():g}" if get() else "", typed, tip, "dialog.fps", 110, hint=unset)


def _reading(ui: Widgets, app: WindowState, request: FileRequest) -> None:
    files = app.files

    def change(**changes: object) -> None:
        files.reading = structs.replace(files.reading, **changes)

    reading = fields_of(lambda: files.reading, change)
    with dpg.tree_node(
        label="Reading options, for arrays, AMC or an awkward file", user_data="dialog.reading"
    ):
        with ui.row("Skeleton", _READING_LABELS):
            ui.field(
                lambda: files.reading.skeleton or "",
                lambda text: change(skeleton=request.folder / name if (name := text.strip("\"' ")) else None),
                "For AMC, its .asf. For arrays, any clip on their skeleton. A name here, or any path",
                "dialog.skeleton",
                -1,
                hint="a file; for AMC, the one beside it",
            )
        with ui.row("Arrays hold", _READING_LABELS):
            ui.combo(_LAYOUTS, *reading("layout"), "For .npz, .npy and .csv files", "dialog.layout", 330)
        with ui.row("Frame rate", _READING_LABELS):
            _rate_field(
                ui, "the frame rate", reading("fps"), "Overrides a wrong or missing rate", "the file's"
            )
            ui.text("  Encoding", theme.DIM)
            ui.field(
                lambda: files.reading.encoding or "",
                lambda text: change(encoding=text.strip() or None),
                "Of the joint names, such as shift_jis",
                "dialog.encoding",
                110,
                hint="UTF-8",
            )
        with ui.row():
            ui.checkbox(
                "Add positions to offsets",
                lambda: files.reading.positions == "add",
                lambda on: change(positions="add" if on else "replace"),
                "For files whose bones collapse when position channels replace OFFSET",
                "dialog.add",
            )
            tip = "Fill NaN and infinity from the neighbouring frames"
            ui.checkbox("Repair", *reading("repair"), tip, "dialog.repair")


def _traces(ui: Widgets, app: WindowState, suffix: Callable[[], str]) -> None:
    choices, labels = app.exports.choices, app.document.exportable

    def include(label: str, on: bool) -> None:
        choices.left_out = choices.left_out - {label} if on else choices.left_out | {label}

    def switch(**changes: Any) -> None:
        choices.traces = replace(choices.traces, **changes)

    with ui.row("Figures", _LABELS), dpg.group():
        dpg.bind_item_theme(dpg.last_container(), ui.look.compact)
        for first in range(0, len(labels), 2):
            with dpg.group(horizontal=True, xoffset=ui.px(270)):
                for label in labels[first : first + 2]:
                    get = partial(lambda label: label not in choices.left_out, label)
                    ui.checkbox(label, get, partial(include, label), name=f"dialog.figure.{label}")
    with ui.shown_while(lambda: suffix() in (".trc", ".c3d")):
        text = "With several figures, each gets a file of its own, named after it."
        if not app.document.unit:
            text += f" The file's unit is not set, and is taken to be {app.reducer.unit.spoken}."
        ui.hint(text)
    with ui.shown_while(lambda: suffix() == ".csv"), ui.row("With", _LABELS):
        for setting, (label, tip) in _CSV_SWITCHES.items():
            ui.checkbox(label, *fields_of(lambda: choices.traces, switch)(setting), tip, f"dialog.{setting}")


def _movie(ui: Widgets, app: WindowState) -> None:
    choices = app.exports.choices
    with ui.row("Size", _LABELS):
        ui.field(
            lambda: "{}x{}".format(*choices.size),
            lambda text: setattr(choices, "size", parse_size(text)),
            "Width and height in pixels",
            "dialog.size",
            110,
        )
        ui.text("  Frames a second", theme.DIM)
        tip = "The movie plays at true speed whatever this is"
        _rate_field(ui, "the movie's rate", attribute(choices, "fps"), tip, "automatic")
