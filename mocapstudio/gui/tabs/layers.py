"""The Layers tab: other clips on the stage."""

from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from mocapstudio.document.document import Document
from mocapstudio.document.second_clips import Placing, SecondClip
from mocapstudio.gui.controls import forms, theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.compare import UNITS
from mocapstudio.model.up_axis import AXES
from mocapstudio.problems import counted
from mocapstudio.studio import second_clips

_PLACINGS: dict[Placing, str] = {
    "start": "sets out with the original",
    "together": "stays with the original",
    "file": "where its file has it",
}


def build_layers_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def sections(ui: Widgets, names: list[str]) -> None:
        for name in names:
            _section(ui, app, name)

    ui.heading("Other clips", first=True)
    ui.hint("Any clip can stand beside this one or over it, whatever its skeleton, unit, rate and up axis.")
    ui.command(commands["add_clip"], width=-1, primary=True)
    ui.rebuilt(lambda: [second.name for second in app.document.sources(SecondClip)], sections)


def _section(ui: Widgets, app: WindowState, name: str) -> None:
    def second() -> SecondClip:
        return next(each for each in app.document.sources(SecondClip) if each.name == name)

    def nudge(frames: int) -> None:
        set_offset(round(offset() + frames * app.document.original.frame_time, 9))

    def units() -> dict[Any, str]:
        own = "as the file says" if clip.origin.unit else "guessed"
        return {None: f"{second().guessed_unit.spoken} ({own})"} | UNITS

    clip, key = second().clip, f"layer.{name}"
    field = fields_of(second, partial(app.edit, "Change a second clip", second_clips.change, name))
    offset, set_offset = field("offset")
    dpg.add_spacer(height=ui.px(1))
    dpg.add_separator()
    with ui.row():
        remove = partial(app.edit, "Remove a second clip", Document.without, name)
        ui.button("×", remove, "Take this clip off the stage", f"{key}.remove")
        ui.chip(theme.tint(next(layer.colour for layer in app.document.layers if layer.label == name)))
        dpg.bind_item_font(ui.text(name, tip=str(second().path), wrap=0), ui.look.bold)
    ui.hint(
        f"{counted(clip.frame_count, 'frame')} at {1 / clip.frame_time:.4g} fps, "
        f"{counted(len(clip.skeleton), 'node')}"
    )
    with ui.row("Begins at", forms.LABELS):
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(2)):
            ui.button("−", partial(nudge, -1), "A frame sooner", f"{key}.sooner", width=28)
            tip = "The original's time at which this clip's frame 0 shows. Negative skips its beginning."
            ui.number("the time offset", offset, set_offset, tip, f"{key}.offset", 76)
            ui.button("+", partial(nudge, 1), "A frame later", f"{key}.later", width=28)
        ui.text("s", theme.DIM)
        tip = "Begin it at the playhead"
        now = lambda: set_offset(app.studio.playback.frame * app.document.original.frame_time)  # noqa: E731
        ui.button("Now", now, tip, f"{key}.now", width=-1)
    with ui.row("Place", forms.LABELS):
        tip = "With the original, it is also put on the same floor and turned to face the same way"
        ui.combo(_PLACINGS, *field("placing"), tip, f"{key}.placing")
    with ui.row("Its unit", forms.LABELS):
        ui.combo(units, *field("unit"), "Sets its size beside the original", f"{key}.unit")
    with ui.row("Its up axis", forms.LABELS):
        own = "as the file says" if clip.skeleton.up else "guessed"
        axes: dict[Any, str] = {None: f"{second().guessed_up} ({own})"} | {axis: axis for axis in AXES}
        ui.combo(axes, *field("up"), name=f"{key}.up")
    with ui.row(" ", forms.LABELS):
        tip = "Scale it to the original, in place of its real size"
        ui.checkbox("Same size", *field("same_size"), tip, f"{key}.same_size")
