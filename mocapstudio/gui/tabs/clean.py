"""The Clean tab."""

from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.cleaning.steps import Change, Cleaned
from mocapstudio.cleaning.wording import change_cells, step_lines
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState

_LABEL_WIDTH = 190
_MOST_ROWS = 200
_STEPS = {
    "clean": ("Repair glitches and gaps", "Only the spoilt frames change; all other values stay as they are"),
    "filter": ("Filter", "A zero-lag Butterworth, of second order"),
    "lock_feet": ("Lock feet", "Planted feet stop skating; only the legs turn"),
    "in_place": ("In place", "Remove the travel along the floor"),
    "loop": ("Loop the best cycle", "Keep the stretch that repeats best, and close it smoothly"),
    "floor": ("Stand on a floor at", "Raise or lower the whole clip"),
}


def build_clean_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    cleaner = app.cleaner

    def is_on(name: str) -> bool:
        return name in cleaner.steps.asked

    def is_offered(name: str) -> bool:
        return name != "lock_feet" or not app.document.original.skeleton.is_marker_set

    ui.heading("Steps", first=True)
    with ui.shown_while(lambda: not app.document.capture):
        ui.hint("Cleaning is for captured motion. Open a clip to repair, filter or loop it.")
    with ui.shown_while(lambda: app.document.capture):
        ui.hint("Taken in this order. The clip's file never changes.")
        for name, (label, tip) in _STEPS.items():
            with dpg.group(horizontal=True, xoffset=ui.px(_LABEL_WIDTH)):
                get, put = partial(is_on, name), partial(cleaner.switch, name)
                with dpg.group():  # or its tooltip would take a column
                    ui.checkbox(label, get, put, tip, f"clean.{name}", partial(is_offered, name))
                if name == "filter":
                    with dpg.group(horizontal=True):
                        ui.field(
                            lambda: "auto" if cleaner.cutoff == "auto" else f"{cleaner.cutoff:g}",
                            cleaner.type_cutoff,
                            "The cutoff, or auto to choose it by residual analysis",
                            "clean.cutoff",
                            76,
                        )
                        ui.unit("Hz")
                elif name == "floor":
                    with dpg.group(horizontal=True):
                        ui.number(
                            "the floor's height",
                            lambda: cleaner.height,
                            lambda height: cleaner.change(floor=height),
                            "In the file's unit",
                            "clean.height",
                            76,
                        )
                        ui.unit(app.length_unit)
    ui.rebuilt(
        lambda: app.document.cleaned and (app.document.cleaned, app.document.unit), partial(_report, app)
    )


def _report(app: WindowState, ui: Widgets, shown: tuple[Cleaned, str | None]) -> None:
    done, centimetres = shown[0], unit.centimetres if (unit := app.document.file_unit) else None
    ui.heading("What changed")
    with dpg.table(header_row=False, policy=dpg.mvTable_SizingFixedFit) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        dpg.add_table_column()
        dpg.add_table_column(width_stretch=True)
        for step, line in step_lines(done, centimetres).items():
            with dpg.table_row():
                ui.text(step.capitalize(), theme.DIM)
                ui.text(line, theme.WARNING if step.endswith("left") else theme.TEXT, wrap=0)
    if not (changes := done.changes):
        return
    ui.hint("Click a row to go to its frame." + " Frames are the file's." * bool(done.cycle))
    with dpg.table(policy=dpg.mvTable_SizingFixedFit, row_background=True) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        for heading in ("Step", "Joint", "Frames", "By"):
            dpg.add_table_column(label=heading, width_stretch=heading == "Joint", no_sort=True)
        for row, change in enumerate(changes[:_MOST_ROWS]):
            step, joint, frames, size = change_cells(change, centimetres)
            with dpg.table_row():
                go = partial(_go_to, app, done, change)
                ui.text(step, theme.DIM)
                ui.selectable(joint, lambda: False, go, f"clean.change.{row}", span_columns=True)
                ui.text(frames.replace(" to ", "–"))
                ui.text(size)
    if more := len(changes[_MOST_ROWS:]):
        ui.hint(f"And {more:,} more.")


def _go_to(app: WindowState, done: Cleaned, change: Change) -> None:
    app.go_to(change.frame - done.first_frame)
