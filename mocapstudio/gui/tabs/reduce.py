"""The Reduce tab."""

from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from mocapstudio.document.layers import ReductionKind
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets, fields_of, parse_number
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.compare import unit_row
from mocapstudio.model.animation import Part
from mocapstudio.reduction.players import PLAYERS
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.studio.curves import Owner
from mocapstudio.studio.reducing import TOLERANCES

_LABEL_WIDTH = 130
_KINDS: dict[ReductionKind, tuple[str, str]] = {
    "linear": ("Linear", "Each joint gets its own linear keys, which hold in every program"),
    "smooth": ("Smooth", "Curves that Blender and three.js play exactly, to go on editing there"),
    "cubic": ("Cubic", "The fewest keys, which hold in three.js but not in Blender, Godot or Unity"),
    "poses": ("Poses", "Whole poses taken from the capture and joined by slerp, for animators"),
}


def build_reduce_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    reducer, tasks = app.reducer, app.studio.tasks

    def start(**changes: Any) -> None:
        reducer.start(**changes)
        app.lower_tab = app.lower_tab if app.lower_tab == "curves" else "keys"

    def is_edited() -> bool:
        return bool((reduced := app.document.reduced) and reduced.edited)

    def edit_keys() -> None:
        """Those of the joint that has the most."""
        if (reduced := app.document.reduced) and (tracks := reduced.animation.tracks):
            busiest = max(tracks, key=lambda track: (track.target is Part.ROTATION, len(track.times)))
            if (owner := app.graph.owner) is None or owner.kind != "reduced" or not reduced.edited:
                app.graph.show(Owner("reduced", busiest.joint))
        app.lower_tab = "curves"

    def optional(label: str, name: str, unset: str, tip: str, scale: float = 1.0) -> None:
        def typed(text: str) -> None:
            start(**{name: parse_number(text, label.lower()) / scale if text.strip() else None})

        with ui.row(label, _LABEL_WIDTH):
            ui.field(
                lambda: f"{value * scale:.5g}" if (value := getattr(reducer.settings, name)) else "",
                typed,
                tip,
                f"reduce.{name}",
                hint=unset,
            )

    setting = fields_of(lambda: reducer.settings, start)
    ui.heading("Tolerance", first=True)
    ui.hint("Every joint stays this close, on every frame.")
    with ui.row():
        ui.slider(
            lambda: reducer.settings.tolerance,
            lambda centimetres: start(tolerance=float(f"{centimetres:.2g}")),
            TOLERANCES,
            lambda centimetres: f"{float(f'{centimetres:.2g}'):g} cm",
            "Let go to reduce",
            "tolerance",
            logarithmic=True,
            on_release=True,
            width=200,
        )
        ui.number("the tolerance", *setting("tolerance"), "In centimetres", "tolerance.typed", 68)
        ui.unit("cm")
    with ui.row("For", _LABEL_WIDTH):
        programs = {None: "any program"} | {name: player.program for name, player in PLAYERS.items()}
        tip = "Chooses the keys and the file that suit the program that will play them"
        ui.combo(programs, *setting("player"), tip, "reduce.for")
    ui.choice(_KINDS, *setting("kind"), "kind", width=75)
    optional(
        "Planted feet, mm", "planted", "as the rest", "A tighter bound for feet while they stay still", 10
    )
    optional("Frames a second", "resample", "the clip's own", "Reduce at another rate, such as an engine's")
    unit_row(ui, app, "reduce.unit", _LABEL_WIDTH)
    ui.hint(
        lambda: " " if app.document.unit else f"Taken to be {reducer.unit.spoken}, by the skeleton's size."
    )
    with ui.shown_while(lambda: not tasks.find("reduce")):
        ui.button("Reduce", start, "Reduce the viewing range", "reduce", width=-1, primary=True)
    with ui.shown_while(lambda: tasks.find("reduce"), horizontal=True):
        bar = dpg.add_progress_bar(width=ui.px(210))
        ui.watch(
            lambda: (task := tasks.find("reduce")) and task.progress,
            lambda done: dpg.set_value(bar, done or 0.0),
        )
        ui.button("Cancel", lambda: tasks.cancel("reduce"), name="reduce.cancel", width=-1)
    with ui.shown_while(lambda: app.studio.prepared.reduction):
        ui.heading(lambda: "Result, edited by hand" if is_edited() else "Result")
        with ui.row():
            tip = "As glTF with these very keys, as BVH, or as a table"
            ui.command(commands["export_reduced"], "Export…", tip=tip, enabled=None)
            tip = "Move its keys, as angles, over the source's own curves"
            ui.button("Edit keys", edit_keys, tip, "reduce.edit")
            ui.button("Remove", reducer.remove, "Take the reduction out of the document", "reduce.remove")
        ui.rebuilt(lambda: app.studio.prepared.reduction, partial(_summary, app))


def _summary(app: WindowState, ui: Widgets, result: FittedKeys) -> None:
    def length(value: float) -> str:
        return f"{app.reducer.in_centimetres(value, result):.3g} cm"

    facts = {
        "Key poses" if result.mode == "poses" else "Keys": f"{result.keys:,} ({result.key_share:.2%} kept)"
    }
    broken = {"Worst distance"} if app.reducer.broken_tolerance(result) else set()
    for player in result.players.values():
        label, worst = f"In {player['program']}", player["position_max"]
        evidence = "tested" if player["evidence"] == "run" else "modelled"
        facts[label] = "not for it" if worst is None else f"{length(worst)}, {evidence}"
        broken |= {label} if player["within_bounds"] is False else set()
    facts |= {
        "Numbers stored": f"{result.numbers:,}",
        "Frames": f"{result.start} to {result.end}",
        "Worst distance": f"{length(result.position_max)} on frame {result.worst_frame}",
        "    at joint": result.worst_joint,
        "Worst angle": f"{result.rotation_max:.2f}°",
    }
    if slide := result.foot_slide:
        facts["Foot slide"] = f"{length(slide['distance'])} at frame {slide['frame']}"
    if costs := result.resampling:
        facts[f"{result.fps:g} fps alone"] = length(costs["rate_alone"])
        facts["    with these keys"] = length(costs["total"])
    if result.player:
        ui.hint(result.players[result.player]["advice"])
    with dpg.table(header_row=False, policy=dpg.mvTable_SizingFixedFit, row_background=True) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        dpg.add_table_column()
        dpg.add_table_column(width_stretch=True)
        for name, value in facts.items():
            with dpg.table_row():
                ui.text(name, theme.DIM)
                ui.text(value, theme.WARNING if name in broken else theme.TEXT, wrap=0)
