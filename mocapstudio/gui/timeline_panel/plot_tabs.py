"""The row of tabs over the plots, with the choices that the open one offers."""

import dearpygui.dearpygui as dpg

from mocapstudio.comparison.columns import amount, length_unit
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.timeline_panel.strip import is_narrower
from mocapstudio.studio.explaining import QUANTITIES

_TABS = {
    "plot": ("Error", "Each method's distance from the original on every frame"),
    "heat": ("Heat map", "One method's error, for every joint on every frame"),
    "channels": ("Channels", "One joint's motion, in the original and in every method"),
    "scores": ("Scores", "Every figure of the comparison"),
    "joints": ("Per joint", "Each joint's distance from the original, the largest first"),
    "keys": ("Reduced keys", "The keys that the reduction keeps for each joint"),
    "curves": ("Curves", "Edit any channel of a figure, a prop, a reduction or a keyed file"),
}
_STATISTICS = {
    False: ("Mean", "Over time, the mean of the joints; per joint, the mean of the frames"),
    True: ("Worst", "Over time, the worst joint; per joint, the worst frame"),
}
_HEATS = {
    False: ("Position", "Each joint's distance from the original: where an error shows"),
    True: ("Rotation", "The error of each joint's own rotation: where an error is made"),
}


def build_plot_tabs(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    explainer = app.explainer

    def worst_of_reduction() -> str:
        if not (reduction := (prepared := app.studio.prepared).reduction):
            return ""
        unit = length_unit(prepared.document.unit)[1]
        return f"{amount(reduction.position_max, unit)} on frame {reduction.worst_frame}"

    with dpg.group(horizontal=True) as row:
        ui.watch(
            lambda: is_narrower(ui, app, 845), lambda on: dpg.bind_item_font(row, ui.look.small if on else 0)
        )
        ui.choice(_TABS, *attribute(app, "lower_tab"), "lower", tabs=True)
        dpg.add_spacer(width=ui.px(6))
        ui.command(commands["worst"], "Worst frame")
        dpg.add_spacer(width=ui.px(6))
        with ui.shown_while(lambda: app.lower_tab in ("plot", "joints")):
            ui.choice(_STATISTICS, *attribute(app, "plots_worst"), "statistic")
        with ui.shown_while(lambda: app.lower_tab == "heat"):
            ui.choice(_HEATS, *attribute(explainer, "heats_rotation"), "heat")
        with ui.shown_while(lambda: app.lower_tab == "channels"):
            ui.combo(
                lambda: {quantity: QUANTITIES[quantity] for quantity in explainer.quantities},
                lambda: explainer.quantity,
                attribute(explainer, "wanted_quantity")[1],
                "Rotations are the joint's own, from its parent. An end site has only a position.",
                "channels.quantity",
                156,
            )
        with ui.shown_while(lambda: app.lower_tab == "keys"):
            ui.text(worst_of_reduction, theme.DIM)
