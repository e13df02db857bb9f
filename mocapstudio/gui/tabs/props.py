"""The Props tab: the list of props, and the selected one's keys and looks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.gui.controls import forms, theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row
from mocapstudio.gui.controls.widgets import Binding, Widgets, attribute, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation.curve_editing import CURVE_TYPES
from mocapstudio.interpolation.key_edits import key_times
from mocapstudio.problems import counted, warn
from mocapstudio.props import editing
from mocapstudio.props.keys import unused_by_wrap
from mocapstudio.props.scene import CHANNEL_NAMES, CHANNELS, SHAPES, Prop, Scene, tension_of
from mocapstudio.studio import floors
from mocapstudio.studio.curves import Owner
from mocapstudio.studio.prop_editor import Mode

_IMAGES = dict.fromkeys((".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tga", ".tif", ".tiff", ".webp"), "Image")
# For each of a prop's fields: what Undo calls a change to it, and the edit that makes one.
_EDITS: dict[str, tuple[str, Callable[..., Scene]]] = {
    "name": ("Rename a prop", editing.rename_prop),
    "shape": ("Set a shape", editing.set_shape),
    "size": ("Set a size", editing.set_size),
    "colour": ("Set a colour", editing.set_colour),
    "glow": ("Set the glow", editing.set_glow),
    "axis": ("Set an axis", editing.set_axis),
}
_KEY_ROWS = {
    "translate": ("Translate", "From its parent"),
    "rotate": ("Rotate", "In degrees, about X, then Y, then Z. 720 is two turns."),
    "scale": ("Scale", "Children inherit it"),
}
_MODES: dict[Mode, tuple[str, str]] = {
    "move": ("Move", "Drag the prop in the view, or one of its arrows"),
    "turn": ("Turn", "Drag a ring in the view to change one of its angles"),
}


def build_props_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def add(shape: str) -> None:
        app.props.add(shape)
        app.props.keep_in_view()

    def rows() -> dict[int, Row]:
        return {prop.id: Row(prop.name, prop.shape) for prop in app.document.scene.props}

    def build(ui: Widgets, is_shown: bool) -> None:
        if not is_shown:
            return
        ui.heading("Add a prop", first=True)
        for shapes in (SHAPES[:3], SHAPES[3:]):
            with ui.row():
                for shape in shapes:
                    tip = "Has no shape, and carries its children" if shape == "group" else ""
                    ui.button(shape.capitalize(), partial(add, shape), tip, f"add.{shape}", width=98)
        forms.choice_list(ui, rows, *attribute(app.props, "selected_id"), "prop", 4)
        ui.rebuilt(lambda: app.prop.id if app.prop else None, partial(_inspector, app, commands))
        ui.heading("Scene")
        with ui.shown_while(lambda: app.document.scene.props):
            _timing(ui, app)
        with ui.row():
            ui.command(commands["save_props"], "Save props…")
            ui.command(commands["load_props"], "Load props…")
            tip = "The floor holds still as you edit. This puts it under everything, with tiles to suit."
            fit = partial(app.edit, "Fit the floor", floors.fitted)
            ui.button("Fit floor", fit, tip, "scene.floor", lambda: not app.document.capture)

    ui.rebuilt(lambda: app.side_tab == "props", build)


def _timing(ui: Widgets, app: WindowState) -> None:
    def retime(**changes: Any) -> None:
        app.edit("Set the timing", lambda d: replace(d, scene=replace(d.scene, **changes)))
        scene = app.document.scene
        if late := sum(at > scene.frame_count - 1 for prop in scene.props for at in key_times(prop.tracks)):
            warn(f"the scene now ends before {counted(late, 'key')}; lengthen it again to reach them")

    scene = fields_of(lambda: app.document.scene, retime)
    forms.number_row(
        ui,
        "Frames",
        *scene("frame_count"),
        "Its length, and so the period of a wrap",
        "scene.frames",
        whole=True,
    )
    forms.number_row(ui, "Rate", *scene("fps"), "Frames a second", "scene.fps", unit="fps")


def _prop(app: WindowState, prop_id: int) -> Prop:
    return app.document.scene.prop(prop_id)


def _change(app: WindowState, prop_id: int, name: str, edit: Callable[..., Scene], *arguments: Any) -> None:
    app.edit(name, replace, scene=edit(app.document.scene, prop_id, *arguments))


def _field(app: WindowState, prop_id: int, name: str) -> Binding:
    return lambda: getattr(_prop(app, prop_id), name), partial(_change, app, prop_id, *_EDITS[name])


def _inspector(app: WindowState, commands: dict[str, Command], ui: Widgets, prop_id: int) -> None:
    prop, change = partial(_prop, app, prop_id), partial(_change, app, prop_id)
    field = partial(_field, app, prop_id)

    def parents() -> dict[int | str | None, str]:
        document = app.document
        found: dict[int | str | None, str] = {None: "the world"}
        found |= {other.id: other.name for other in document.scene.props if other.id != prop_id}
        return found | {
            name: f"{name} (joint)" for name in document.original.skeleton.names * document.has_figure
        }

    def choose_texture() -> None:
        then = partial(change, "Set a texture", editing.set_texture)
        app.files.ask("Choose a texture", _IMAGES, then, verb="Use")

    with ui.row("Name", forms.LABELS):
        ui.field(*field("name"), name="prop.name", width=136)
        delete = partial(change, "Delete a prop", editing.delete_prop)
        ui.button("Delete", delete, "Its children pass to its parent", "prop.delete", width=65)
    with ui.row("Parent", forms.LABELS):
        tip = "It inherits the whole of its parent's transform"
        ui.combo(parents, lambda: prop().parent, app.props.set_parent, tip, "prop.parent", 207)
    _keys(ui, app, commands, prop_id)
    ui.heading("Looks")
    with ui.row("Shape", forms.LABELS):
        ui.combo(SHAPES, *field("shape"), name="prop.shape", width=207)
    forms.vector_row(ui, "Size", *field("size"), "Children do not inherit it", "prop.size", app.length_unit)
    with ui.row("Colour", forms.LABELS):
        forms.colour_button(ui, *field("colour"), "prop.colour")
        ui.button(
            lambda: Path(prop().texture or "").name[-14:] or "Texture…",
            choose_texture,
            "An image, in place of the colour",
            "prop.texture",
        )
        with ui.shown_while(lambda: prop().texture):
            remove = partial(change, "Remove a texture", editing.set_texture, None)
            ui.button("×", remove, "Remove the texture", "prop.plain")
    forms.number_row(ui, "Glow", *field("glow"), "At 1 it is lit from within", "prop.glow", (0, 1))


def _keys(ui: Widgets, app: WindowState, commands: dict[str, Command], prop_id: int) -> None:
    prop, change, editor = partial(_prop, app, prop_id), partial(_change, app, prop_id), app.props

    def is_key() -> bool:
        return editor.keys.here is not None

    def put(**changes: Any) -> None:
        before = editor.key
        editor.set_values(**changes)
        if len(changed := np.flatnonzero(np.not_equal(before.values, editor.key.values))):
            app.graph.show_key(Owner("prop", prop_id), CHANNEL_NAMES[CHANNELS[changed[0]]], before.frame)
        editor.keep_in_view()

    def frame() -> float:
        return editor.keys.shown_frame(editor.key.frame) if is_key() else app.studio.playback.frame

    def move(to: float) -> None:
        if is_key():
            editor.keys.move(frame(), to)
        app.go_to(to)

    def curve_name() -> str:
        return curve.name if (curve := editing.curve_of(prop())) else "mixed"

    def set_curve(name: str, tension: float = 0.0) -> None:
        change("Set the curve", editing.set_curve, name, tension)

    ui.heading(lambda: f"Keys ({len(editor.keys.frames)})")
    with ui.row():
        tip = "On this frame, as a copy of the key before it (K)"
        ui.button("Create key", commands["key"].run, tip, "prop.key", lambda: not is_key(), primary=True)
        ui.button("Delete key", app.erase_key, "The key on this frame (Delete)", "prop.unkey", is_key)
        ui.choice(_MODES, *attribute(editor, "mode"), "prop.mode", width=52)
    with ui.row("On frame", forms.LABELS):
        ui.number("the frame", frame, move, "Type another frame to move this key", "prop.frame", 65)
        ui.text(lambda: "a key" if is_key() else "an edit keys it", theme.DIM)

    def short_unit() -> str:
        """Only a real unit has room beside this label."""
        return app.length_unit() if app.document.unit else ""

    keyed = fields_of(lambda: editor.key, put)
    for part, (label, tip) in _KEY_ROWS.items():
        unit: forms.Unit = {"rotate": "°", "scale": "×"}.get(part) or short_unit
        forms.vector_row(ui, label, *keyed(part), tip, f"prop.{part}", unit)
    forms.number_row(ui, "Spin", *keyed("angle"), "Degrees about the axis below", "prop.angle", unit="°")
    forms.vector_row(
        ui, "Spin axis", *_field(app, prop_id, "axis"), "Only its direction matters", "prop.axis"
    )
    with ui.row("Curve", forms.LABELS):
        tip = "For all its channels; Curves sets them one by one"
        ui.combo(CURVE_TYPES, curve_name, set_curve, tip, "prop.curve", 128)
        tip = "Join the end to the start, so that a loop does not pop"
        ui.checkbox("Wrap", lambda: editing.wraps(prop()), editor.set_wrap, tip, "prop.wrap")
    with ui.shown_while(lambda: curve_name() == "catmull-rom"):
        tension: Binding = (
            lambda: tension_of(editing.curve_of(prop()) or prop().curve),
            partial(set_curve, "catmull-rom"),
        )
        forms.number_row(ui, "Tension", *tension, "1 stops at every key", "prop.tension", (-1, 1))
    ui.rebuilt(lambda: unused_by_wrap(app.document.scene, prop()), lambda ui, note: ui.hint(f"{note}."))
