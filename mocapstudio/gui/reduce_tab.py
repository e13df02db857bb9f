"""The Reduce tab."""

from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.document.document import ReductionKind
from mocapstudio.gui import theme
from mocapstudio.gui.commands import Command
from mocapstudio.gui.compare_tab import unit_row
from mocapstudio.gui.desk import Desk
from mocapstudio.gui.widgets import Widgets
from mocapstudio.problems import UsageError
from mocapstudio.reduction.result import Reduction
from mocapstudio.studio.reducing import TOLERANCES

_KINDS: dict[ReductionKind, tuple[str, str]] = {
    "cubic": ("Cubic", "Each joint gets its own cubic keys: the fewest"),
    "linear": ("Linear", "Each joint gets its own linear keys, for players without cubic curves"),
    "poses": ("Whole poses", "Poses taken from the capture and joined by slerp, for animators"),
}


def build_reduce_tab(ui: Widgets, desk: Desk, commands: dict[str, Command]) -> None:
    reducer, tasks = desk.reducer, desk.studio.tasks

    def start(centimetres: float | None = None, kind: ReductionKind | None = None) -> None:
        if centimetres is not None and centimetres <= 0:
            raise UsageError("the tolerance must be above zero")
        reducer.start(centimetres, kind)
        desk.lower_tab = "keys"

    ui.heading("Tolerance", first=True)
    ui.hint("Finds few keys that keep every joint this close to the capture, on every frame of the range.")
    with ui.row():
        ui.slider(
            lambda: reducer.settings[0],
            lambda centimetres: start(float(f"{centimetres:.2g}")),
            TOLERANCES,
            lambda centimetres: f"{float(f'{centimetres:.2g}'):g} cm",
            "Let go to reduce",
            "tolerance",
            logarithmic=True,
            on_release=True,
            width=210,
        )
        ui.number(
            "the tolerance", lambda: reducer.settings[0], start, "In centimetres", "tolerance.typed", -1
        )
    ui.choice(_KINDS, lambda: reducer.settings[1], lambda kind: start(kind=kind), "kind")
    unit_row(ui, desk, "reduce.unit")
    with ui.shown_while(lambda: desk.document.unit is None):
        ui.hint(
            lambda: (
                f"Until you set it, the unit is taken to be {reducer.unit.spoken}, by the skeleton's size."
            )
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
    with ui.shown_while(lambda: desk.studio.prepared.reduction):
        ui.heading("Result")
        ui.rebuilt(lambda: desk.studio.prepared.reduction, partial(_summary, desk))
        with ui.row():
            export = commands["export_reduced"]
            ui.button(
                "Export…", export.run, "As glTF with these very keys, as BVH, or as a table", "export_reduced"
            )
            ui.button("Remove", reducer.remove, "Take the reduction out of the document", "reduce.remove")


def _summary(desk: Desk, ui: Widgets, result: Reduction | None) -> None:
    if result is None:
        return
    centimetres = result.position_max * (1.0 if result.unit == "cm" else desk.reducer.unit.centimetres)
    facts = {
        "Key poses" if result.mode == "poses" else "Keys": f"{result.keys:,} ({result.key_share:.2%} kept)",
        "Numbers stored": f"{result.numbers:,}",
        "Frames": f"{result.start} to {result.end}",
        "Worst distance": f"{centimetres:.3g} cm",
        "    at joint": result.worst_joint,
        "    on frame": str(result.worst_frame),
        "Worst angle": f"{result.rotation_max:.2f}°",
    }
    with dpg.table(header_row=False, policy=dpg.mvTable_SizingFixedFit, row_background=True) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        dpg.add_table_column()
        dpg.add_table_column(width_stretch=True)
        for name, value in facts.items():
            with dpg.table_row():
                ui.text(name, theme.DIM)
                ui.text(value, wrap=0)
