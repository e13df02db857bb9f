"""The View tab, with the camera's settings and the stage's switches, and the bar above the view."""

from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from mocapstudio.document.viewing import DOLLY, FIELD_OF_VIEW, LAG, CameraMode
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Binding, Widgets, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.strip import is_narrower
from mocapstudio.model.up_axis import AXES
from mocapstudio.studio import edits, gestures

_LABELS = 104  # the width of the column of labels
_CAMERAS: dict[CameraMode, tuple[str, str]] = {
    "follow": ("Follow", "Keeps the figure in the middle (1)"),
    "omniscient": ("Omniscient", "Sees the whole motion from the side of its path (2)"),
    "free": ("Free", "Fly anywhere (3)"),
    "orbit": ("Orbit", "Circles a fixed point (4)"),
}
_LAYOUTS = {
    "side-by-side": ("Side by side", "Each method in its own pane, all seen from the same place (O)"),
    "overlaid": ("Overlaid", "All methods in one place, on a ghost of the original (O)"),
}
_TURN = (-180, 179.9)
# For each camera: a setting's name, its label and limits, and a tooltip.
_ZOOM = ("fov", "Field of view", FIELD_OF_VIEW, "In degrees. The wheel changes it too.")
_SETTINGS: dict[CameraMode, list[tuple[str, str, tuple[float, float], str]]] = {
    "follow": [
        ("lag", "Lag distance", LAG, "How far the camera stays from the figure, in figure heights"),
        ("turn", "Horizontal", _TURN, "The angle round the figure; 0° is the side of its path"),
        ("tilt", "Vertical", (0, 90), "0° is level and 90° is from above"),
        _ZOOM,
    ],
    "omniscient": [
        ("turn", "Horizontal", _TURN, "The angle round the motion; 0° is the side of its path"),
        ("dolly", "Distance", DOLLY, "At 1 the whole motion just fits"),
        _ZOOM,
    ],
    "orbit": [
        ("yaw", "Yaw", _TURN, "0° looks along −Z"),
        ("pitch", "Pitch", (-90, 90), "Negative looks down"),
    ],
    "free": [
        ("yaw", "Yaw", _TURN, "0° looks along −Z, and positive turns left"),
        ("pitch", "Pitch", (-90, 90), "Positive looks up"),
        ("roll", "Roll", _TURN, "About the line of sight"),
        _ZOOM,
    ],
}
_SWITCHES = {
    "key_light": ("Key light", "The main, warm light"),
    "fill_light": ("Fill light", "The cool light from the other side"),
    "floor": ("Floor", "The chequered floor"),
    "shadows": ("Shadows", "Each light's shadow on the floor"),
}


def build_toolbar(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def display(name: str, setting: str) -> Binding:
        return fields_of(lambda: app.document.display, partial(app.edit, name, edits.set_display))(setting)

    def is_overlaid() -> bool:
        return app.document.display.layout == "overlaid"

    with dpg.group(horizontal=True) as row:
        ui.watch(
            lambda: is_narrower(ui, app, 876), lambda on: dpg.bind_item_font(row, ui.look.small if on else 0)
        )
        ui.text("Camera", theme.DIM)
        ui.choice(_CAMERAS, lambda: app.studio.camera.mode, app.studio.use_camera, "camera")
        with ui.shown_while(lambda: len(app.document.labels) > 1 and not app.workshop, horizontal=True):
            dpg.add_spacer(width=ui.px(4))
            ui.choice(_LAYOUTS, *display("Change the layout", "layout"), "layout")
            dpg.add_spacer(width=ui.px(4))
            ghost, show = display("Show the ghost", "ghost")
            tip = "Show the original, see-through, with each method"
            ui.checkbox(
                "Ghost", lambda: ghost() or is_overlaid(), show, tip, "ghost", lambda: not is_overlaid()
            )
            dpg.add_spacer(width=ui.px(4))
            colour = display("Colour by error", "colour_by_error")
            ui.checkbox("Colour by error", *colour, commands["colour"].tip, "colour")
        with ui.shown_while(lambda: any(x.skin for x in app.studio.prepared.cast.actors), horizontal=True):
            dpg.add_spacer(width=ui.px(4))
            tip = "Draw the character's meshes; without them, its bones"
            ui.checkbox("Skin", *display("Switch the skin", "skin"), tip, "skin")


def build_view_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    stage = fields_of(lambda: app.document.stage, partial(app.edit, "Change the stage", edits.set_stage))
    ui.heading("Stage", first=True)
    for pair in (("key_light", "fill_light"), ("floor", "shadows")):
        with dpg.group(horizontal=True, xoffset=ui.px(150)):
            for setting in pair:
                label, tip = _SWITCHES[setting]
                with dpg.group():  # or its tooltip would take a column of its own
                    ui.checkbox(label, *stage(setting), tip, f"stage.{setting}")
    with ui.row("File's up axis", _LABELS):
        axes = {
            axis: (label, f"Draw the file's {label} axis upright. Its numbers do not change.")
            for axis in AXES
            for label in [axis.replace("-", "−")]
        }
        ui.choice(axes, *stage("up"), "stage.up")
    ui.heading("Movie")
    ui.hint("Films the viewing range just as it is shown here, at true speed.")
    ui.command(commands["movie"], width=-1, primary=True)
    # Last, since each camera has rows of its own.
    ui.heading(lambda: f"{_CAMERAS[app.studio.camera.mode][0]} camera")
    ui.command(commands["reset_camera"])
    ui.rebuilt(lambda: app.studio.camera.mode, partial(_camera, app))


def _camera(app: WindowState, ui: Widgets, mode: CameraMode) -> None:
    studio = app.studio

    def get(setting: str) -> Any:
        return getattr(getattr(studio.placed_camera, mode), setting)

    def put(setting: str, value: object) -> None:
        studio.camera = gestures.adjusted(studio.placed_camera, **{setting: value})

    def move(axis: int, value: float) -> None:
        put("position", [value if other == axis else old for other, old in enumerate(get("position"))])

    if mode == "free":
        with ui.row("Position", _LABELS, app.length_unit):
            for axis, letter in enumerate("xyz"):
                where = partial(lambda axis: get("position")[axis], axis)
                tip = f"{letter.upper()}, in file units with Y up"
                ui.number("a position", where, partial(move, axis), tip, f"camera.{letter}", 65)
    for setting, label, limits, tip in _SETTINGS[mode]:
        getter, putter, name = partial(get, setting), partial(put, setting), f"camera.{setting}"
        with ui.row(label, _LABELS):
            is_ratio = setting in ("lag", "dolly")
            ui.slider(getter, putter, limits, None, tip, f"{name}.slider", logarithmic=is_ratio, width=104)
            ui.number(label.lower(), partial(lambda g: round(g(), 2), getter), putter, tip, name, 65)
            ui.unit("×" if is_ratio else "°")
