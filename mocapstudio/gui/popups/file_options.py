"""The settings that a file dialog shows below the file's name."""

from collections.abc import Callable
from itertools import permutations
from typing import Any

import dearpygui.dearpygui as dpg
from msgspec import structs

from mocapstudio.formats.arrays.layouts import LAYOUTS
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.rates import rate_field
from mocapstudio.gui.controls.widgets import Widgets, attribute, fields_of
from mocapstudio.gui.popups.picture_options import build_picture_options
from mocapstudio.gui.popups.trace_options import build_trace_options
from mocapstudio.gui.state import WindowState
from mocapstudio.studio.prompts import FileRequest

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
        build_trace_options(ui, app, suffix)
    elif request.options == "motion":
        with ui.row("Figure", _LABELS):
            figure = attribute(app.exports.choices, "figure")
            ui.combo(app.document.exportable, *figure, name="dialog.figure", width=260)
        origin = app.document.clip.origin
        if origin.animations or origin.match:
            ui.hint(
                lambda: (
                    "The whole character is written, with this motion."
                    if app.exports.keeps_meshes(suffix())
                    else "The skeleton and its motion are written, without any meshes."
                )
            )
    elif request.options == "movie":
        build_picture_options(ui, app, suffix)
    elif request.options == "reduced":
        is_whole = app.exports.keeps_meshes if app.document.clip.origin.match else app.exports.is_in_place
        if app.document.clip.origin.animations or app.document.clip.origin.match:
            with ui.shown_while(lambda: not is_whole(suffix())):
                ui.hint("The skeleton and its keys are written, without any meshes.")
        with ui.shown_while(lambda: is_whole(suffix())):
            is_edited = app.document.reduced and app.document.reduced.edited
            keys = "the edited keys" if is_edited else "keys that keep its skin within the tolerance too"
            ui.hint(f"The whole character is written, with {keys}.")
            if app.exports.can_reduce_others:
                label = f"Reduce all of its {len(app.document.clip.origin.animations)} animations"
                tip = "Otherwise only the one on show is reduced, and the rest are copied"
                ui.checkbox(label, *attribute(app.exports.choices, "every_animation"), tip, "dialog.every")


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
            rate_field(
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
