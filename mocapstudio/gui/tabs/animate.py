"""The Animate tab: posing the figure, its keys and its timing."""

from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import forms, theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.model import build_start, link_list
from mocapstudio.interpolation.methods import METHODS
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.problems import counted
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.performance import Performance
from mocapstudio.studio.posing import Mode

_MODES: dict[Mode, tuple[str, str]] = {
    "move": ("Move", "Drag a link, or one of its arrows, and its chain follows"),
    "turn": ("Turn", "Drag a ring to turn the link about its own joint"),
    "aim": ("Aim", "Drag a ring to turn the link while its end stays; its chain follows"),
}
_GROUPS = {
    "Position": POSITIONS,
    "Angles": ROTATIONS,
    "Scale": SCALES,
    "Angle": (Channel.ANGLE,),
    "Slide": (Channel.SLIDE,),
}


def build_animate_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def build(ui: Widgets, has_figure: bool) -> None:
        if has_figure:
            app.posing.get_ready()
            _keys(ui, app, commands)
            _pose(ui, app)
            _timing(ui, app)
            forms.command_row(ui, commands, save_animation="Save animation…", load_animation="Load…")
            ui.heading("Hierarchy")
            link_list(ui, app, "posed", 5)
        else:
            build_start(ui, commands, "animate")

    ui.rebuilt(lambda: app.side_tab == "animate" and app.document.drawn is not None, build)


def _keys(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    posing, editor = app.posing, app.editor

    def elsewhere() -> list[int]:
        return sorted(frame for frame in editor.drawn.drafts if frame != posing.frame)

    def is_key() -> bool:
        return posing.frame in editor.drawn.key_frames

    def is_unkeyed() -> bool:
        return editor.drawn.is_unkeyed(posing.frame)

    def title() -> str:
        drafts = f", and {counted(len(editor.drawn.drafts), 'unkeyed pose')}" if elsewhere() else ""
        return f"Keys ({len(editor.drawn.key_frames)}){drafts}"

    ui.heading(title, first=True)
    with ui.row():
        tip = "Key the whole figure as it is shown (K)"
        ui.command(
            commands["key"],
            lambda: f"{app.keyset.action} key",
            tip=tip,
            name="record",
            width=112,
            primary=True,
        )
        ui.button("Erase", app.erase_key, "Erase the key on this frame (Delete)", "erase", is_key)
        ui.command(commands["clear_keys"], "Clear all", tip="Erase every key", name="animate.clear")
    with ui.slot(1):  # the most pressing of these three
        with ui.shown_while(is_unkeyed, horizontal=True):
            ui.text("This pose is not keyed.", theme.WARNING)
            with ui.shown_while(lambda: editor.drawn.key_frames):
                tip = "Go back to the animation's own pose here"
                ui.button("Discard", posing.discard_pose, tip, "discard")
        with ui.shown_while(lambda: not is_unkeyed() and is_key()):
            tip = "Type another frame to move this key, or drag it on the timeline"
            move = partial(_move_key, app)
            forms.number_row(ui, "On frame", lambda: posing.frame, move, tip, "key.frame", whole=True)
        with ui.shown_while(lambda: elsewhere() and not (is_unkeyed() or is_key()), horizontal=True):
            ui.text(lambda: f"{counted(len(elsewhere()), 'unkeyed pose')} elsewhere.", theme.WARNING)
            ui.button("Show", lambda: app.go_to(elsewhere()[0]), name="show_draft")


def _move_key(app: WindowState, to: float) -> None:
    app.keyset.move(app.posing.frame, int(to))
    app.go_to(to)


def _pose(ui: Widgets, app: WindowState) -> None:
    posing = app.posing
    ui.heading(
        lambda: ui.fitted(f"Pose of {link.name}", ui.px(270)) if (link := app.editor.selected) else "Pose"
    )
    with ui.row():
        ui.choice(_MODES, *attribute(posing, "mode"), "mode")
        ui.button(
            "Rest pose", lambda: posing.pose("Go to the rest pose", Figure.at_rest), "As it was drawn", "rest"
        )
    with ui.slot(3):
        ui.rebuilt(
            lambda: (link := app.editor.selected) is not None and (link.id, link.channels),
            partial(_values, app),
        )


def _values(app: WindowState, ui: Widgets, _: object) -> None:
    if (link := app.editor.selected) is None:
        ui.hint("Drag any link in the view. Click one to get its handles and type its values.")
        return
    posing = app.posing

    def put(slot: int, value: float) -> None:
        values = [value if other == slot else old for other, old in enumerate(posing.figure.values(link.id))]
        posing.pose("Type a value", lambda figure: figure.set_values(link.id, values))

    for label, channels in _GROUPS.items():
        if slots := [link.channels.index(channel) for channel in channels if channel in link.channels]:
            unit: forms.Unit = "°" if channels[0].turns else "×" if channels is SCALES else app.length_unit
            with ui.row(label, forms.LABELS, unit):
                for slot in slots:
                    get = partial(lambda slot: round(posing.figure.values(link.id)[slot], 3), slot)
                    channel = link.channels[slot]
                    tip = f"{channel}{', in degrees' if channel.turns else ''}"
                    ui.number(str(channel), get, partial(put, slot), tip, f"value.{channel}", 65)


def _timing(ui: Widgets, app: WindowState) -> None:
    posing = app.posing

    def performance() -> Performance:
        return app.editor.drawn.performance

    def methods() -> dict[str | None, str]:
        present = performance().method
        return {None: "each channel's own"} | {name: name for name in (*METHODS, *filter(None, [present]))}

    def set_length(frames: int) -> None:
        posing.perform("Set the length", lambda old: old.set_length(frames, stretch=posing.stretches_keys))

    def set_rate(fps: float) -> None:
        posing.perform("Set the rate", lambda old: old.set_rate(fps))

    def set_method(method: str | None) -> None:
        posing.perform("Set the method", lambda old: old.set_method(method))

    ui.heading("Timing")
    with ui.row("Length", forms.LABELS):
        ui.number(
            "the length", lambda: performance().frame_count, set_length, "In frames", "length", 58, True
        )
        ui.unit("frames at")
        ui.number("the rate", lambda: performance().fps, set_rate, "Keys stay on their frames", "rate", 50)
        ui.unit("fps")
    with ui.row(" ", forms.LABELS):
        tip = "When the length changes, spread the keys over it. Otherwise they stay on their frames."
        ui.checkbox("Stretch keys to fit", *attribute(posing, "stretches_keys"), tip, "stretch")
    with ui.row("Method", forms.LABELS):
        tip = "What makes the poses between keys"
        ui.combo(methods, lambda: performance().method, set_method, tip, "inbetweens")
    tip = "Ghosts of the key before, in orange, and the key after, in green"
    ui.checkbox("Onion skins", *attribute(posing, "onion_skins"), tip, "onion")
    dpg.add_spacer(height=ui.px(1))
