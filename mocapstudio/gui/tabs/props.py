"""The Props tab: the list of props, and the selected one's keys and looks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mocapstudio.gui.controls import forms
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation.curve_editing import CURVE_TYPES
from mocapstudio.props import editing
from mocapstudio.props.keys import Key, prop_keys, set_key
from mocapstudio.props.scene import SHAPES, Prop, Scene, tension_of
from mocapstudio.studio import edits
from mocapstudio.studio.keysets import PropKeys
from mocapstudio.studio.prompts import FileRequest

_IMAGES = dict.fromkeys((".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tga", ".tif", ".tiff", ".webp"), "Image")
_KEY_TIPS = {
    "translate": "From its parent",
    "rotate": "In degrees, about X, then Y, then Z. 720 is two turns.",
    "scale": "Children inherit it",
}


def build_props_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def add(shape: str) -> None:
        app.edit(f"Add a {shape}", lambda d: edits.add_prop(d, shape, app.studio.prepared.cast.framing.size))
        app.prop_id = app.document.scene.props[-1].id

    def rows() -> dict[int, str]:
        return {prop.id: f"{prop.name}  ({prop.shape})" for prop in app.document.scene.props}

    def build(ui: Widgets, is_shown: bool) -> None:
        if not is_shown:
            return
        ui.heading("Add a prop", first=True)
        for shapes in (SHAPES[:3], SHAPES[3:]):
            with ui.row():
                for shape in shapes:
                    tip = "Has no shape, and carries its children" if shape == "group" else ""
                    ui.button(shape.capitalize(), partial(add, shape), tip, f"add.{shape}", width=98)
        forms.choice_list(ui, rows, lambda: app.prop_id, partial(setattr, app, "prop_id"), "prop", 4)
        ui.rebuilt(lambda: app.prop and app.prop.id, partial(_inspector, app, commands))
        ui.heading("Scene")
        with ui.shown_while(lambda: not app.document.has_figure and app.document.scene.props):
            _timing(ui, app)
        forms.command_row(ui, commands, save_props="Save props…", load_props="Load props…")

    ui.rebuilt(lambda: app.side_tab == "props", build)


def _timing(ui: Widgets, app: WindowState) -> None:
    def retime(**changes: Any) -> None:
        app.edit("Set the timing", lambda d: replace(d, scene=replace(d.scene, **changes)))

    forms.number_row(
        ui,
        "Length",
        lambda: app.document.scene.frame_count,
        lambda n: retime(frame_count=n),
        "In frames",
        "scene.frames",
        whole=True,
    )
    forms.number_row(
        ui,
        "Rate",
        lambda: app.document.scene.fps,
        lambda fps: retime(fps=fps),
        "Frames a second",
        "scene.fps",
    )


def _inspector(app: WindowState, commands: dict[str, Command], ui: Widgets, prop_id: int | None) -> None:
    if prop_id is None:
        return

    def prop() -> Prop:
        return app.document.scene.prop(prop_id)

    def change(name: str, edit: Callable[..., Scene], *arguments: object) -> None:
        app.edit(name, lambda document: replace(document, scene=edit(document.scene, prop_id, *arguments)))

    def parents() -> dict[int | str | None, str]:
        document = app.document
        found: dict[int | str | None, str] = {None: "the world"}
        found |= {other.id: other.name for other in document.scene.props if other.id != prop_id}
        return found | {
            name: f"{name} (joint)" for name in document.original.skeleton.names * document.has_figure
        }

    def choose_texture() -> None:
        then = partial(change, "Set a texture", editing.set_texture)
        app.files.ask(FileRequest("Choose a texture", "Use", _IMAGES, app.files.folder, then))

    with ui.row("Name", forms.LABELS):
        ui.field(
            lambda: prop().name,
            partial(change, "Rename a prop", editing.rename_prop),
            name="prop.name",
            width=136,
        )
        ui.button(
            "Delete",
            partial(change, "Delete a prop", editing.delete_prop),
            "Its children pass to its parent",
            "prop.delete",
            width=65,
        )
    with ui.row("Parent", forms.LABELS):
        tip = "It inherits the whole of its parent's transform"
        ui.combo(
            parents,
            lambda: prop().parent,
            partial(change, "Set a parent", editing.set_parent),
            tip,
            "prop.parent",
            207,
        )
    _keys(ui, app, commands, prop, change)
    ui.heading("Looks")
    with ui.row("Shape", forms.LABELS):
        shapes = dict(zip(SHAPES, SHAPES, strict=True))
        ui.combo(
            lambda: shapes,
            lambda: prop().shape,
            partial(change, "Set a shape", editing.set_shape),
            name="prop.shape",
            width=207,
        )
    forms.vector_row(
        ui,
        "Size",
        lambda: prop().size,
        partial(change, "Set a size", editing.set_size),
        "Children do not inherit it",
        "prop.size",
    )
    with ui.row("Colour", forms.LABELS):
        forms.colour_button(
            ui, lambda: prop().colour, partial(change, "Set a colour", editing.set_colour), "prop.colour"
        )
        ui.button(
            lambda: Path(prop().texture or "").name[-14:] or "Texture…",
            choose_texture,
            "An image, in place of the colour",
            "prop.texture",
        )
        with ui.shown_while(lambda: prop().texture):
            ui.button(
                "×",
                partial(change, "Remove a texture", editing.set_texture, None),
                "Remove the texture",
                "prop.plain",
            )
    forms.number_row(
        ui,
        "Glow",
        lambda: prop().glow,
        partial(change, "Set the glow", editing.set_glow),
        "At 1 it is lit from within",
        "prop.glow",
        (0, 1),
    )


def _keys(
    ui: Widgets,
    app: WindowState,
    commands: dict[str, Command],
    prop: Callable[[], Prop],
    change: Callable[..., None],
) -> None:
    playback, known = app.studio.playback, dict[tuple[Prop, int], Key | None]()

    def key() -> Key | None:
        """The key under the playhead."""
        if (asked := (prop(), playback.frame)) not in known:
            here = PropKeys(app.studio, prop()).here
            keys = () if here is None else prop_keys(app.document.scene, prop().id)
            known.clear()
            known[asked] = next((key for key in keys if key.frame == here), None)
        return known[asked]

    def put(field: str, value: object) -> None:
        if present := key():
            change("Edit a key", set_key, present._replace(**{field: value}))  # type: ignore[arg-type]

    def move(to: float) -> None:
        keys = app.keyset
        keys.move(next(frame for frame in keys.frames if round(frame) == playback.frame), int(to))
        playback.pause_at(app.document, to)

    def set_curve(name: str, tension: float = 0.0) -> None:
        change("Set the curve", editing.set_curve, name, tension)

    ui.heading(lambda: f"Keys ({len(app.keyset.frames)})")
    with ui.row():
        tip = "On this frame, as a copy of the key before it (K)"
        ui.button("Create key", commands["key"].run, tip, "prop.key", lambda: not key(), primary=True)
        ui.button("Delete key", app.erase_key, "The key on this frame (Delete)", "prop.unkey", key)
    with ui.shown_while(lambda: not key()):
        ui.hint("Create a key here to place the prop, or go to one with the , and . keys.")
    with ui.shown_while(key):
        forms.number_row(
            ui,
            "On frame",
            lambda: playback.frame,
            move,
            "Type another frame to move this key",
            "prop.frame",
            whole=True,
        )
        for field, tip in _KEY_TIPS.items():
            get = partial(lambda field: getattr(key() or Key(0), field), field)
            forms.vector_row(ui, field.capitalize(), get, partial(put, field), tip, f"prop.{field}")
        forms.number_row(
            ui,
            "Spin",
            lambda: (key() or Key(0)).angle,
            partial(put, "angle"),
            "Degrees about the axis below",
            "prop.angle",
        )
    forms.vector_row(
        ui,
        "Spin axis",
        lambda: prop().axis,
        partial(change, "Set an axis", editing.set_axis),
        "Only its direction matters",
        "prop.axis",
    )
    with ui.row("Curve", forms.LABELS):
        types = dict(zip(CURVE_TYPES, CURVE_TYPES, strict=True))
        ui.combo(
            lambda: types,
            lambda: prop().curve.name,
            set_curve,
            "For all its channels; Curves sets them one by one",
            "prop.curve",
            128,
        )
        tip = "Join the end to the start, so that a loop does not pop"
        ui.checkbox(
            "Wrap", lambda: prop().wrap, partial(change, "Set wrap", editing.set_wrap), tip, "prop.wrap"
        )
    with ui.shown_while(lambda: prop().curve.name == "catmull-rom"):
        forms.number_row(
            ui,
            "Tension",
            lambda: tension_of(prop().curve),
            partial(set_curve, "catmull-rom"),
            "1 stops at every key",
            "prop.tension",
            (-1, 1),
        )
