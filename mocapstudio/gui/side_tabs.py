"""What the side panel can show: the three main jobs as tiles above it, and the tools along the top bar."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.animate import build_animate_tab
from mocapstudio.gui.tabs.clean import build_clean_tab
from mocapstudio.gui.tabs.clips import build_clips_tab, build_stepper
from mocapstudio.gui.tabs.compare import build_compare_tab
from mocapstudio.gui.tabs.inspect import build_inspect_tab
from mocapstudio.gui.tabs.layers import build_layers_tab
from mocapstudio.gui.tabs.markers import build_markers_tab
from mocapstudio.gui.tabs.model import build_model_tab
from mocapstudio.gui.tabs.particles import build_particles_tab
from mocapstudio.gui.tabs.props import build_props_tab
from mocapstudio.gui.tabs.reduce import build_reduce_tab
from mocapstudio.gui.tabs.view import build_view_tab

WIDTH, TILES_HEIGHT = 344, 62
_MARGIN, _GAP = 8, 4


class Tab(NamedTuple):
    label: str
    tip: str
    build: Callable[[Widgets, WindowState, dict[str, Command]], object]
    is_split: bool = False  # into panes that scroll by themselves


# A job's label is two lines: the verb, and what it works on.
_JOBS = {
    "compare": Tab("Compare\ninterpolators", "Keys, methods and their ranking", build_compare_tab, True),
    "reduce": Tab("Reduce\nto keyframes", "Few keys, within a distance that you choose", build_reduce_tab),
    "markers": Tab("Trace\nmarkers", "Points to trace, their trails, and export", build_markers_tab),
}
_CLIP_TOOLS = {
    "clips": Tab("Clips", "Walk through a folder, and evaluate it", build_clips_tab),
    "inspect": Tab("Inspect", "What in the clip would spoil an analysis, and its repair", build_inspect_tab),
    "clean": Tab("Clean", "Repair, filter, lock feet and loop the clip", build_clean_tab),
    "layers": Tab("Layers", "Other clips, beside this one or over it", build_layers_tab),
    "view": Tab("View", "Camera, stage and movies", build_view_tab),
}
_MAKING_TOOLS = {
    "model": Tab("Model", "Draw a figure", build_model_tab),
    "animate": Tab("Animate", "Pose the figure and key it", build_animate_tab),
    "props": Tab("Props", "Keyed shapes, alone or on the figure", build_props_tab),
    "particles": Tab("Particles", "Emitters, forces and the bake", build_particles_tab),
}
TABS = _JOBS | _CLIP_TOOLS | _MAKING_TOOLS


def build_job_tiles(ui: Widgets, app: WindowState) -> None:
    width = (WIDTH - 2 * _MARGIN - _GAP * (len(_JOBS) - 1)) / len(_JOBS)
    for column, (name, tab) in enumerate(_JOBS.items()):
        _tile(ui, app, name, tab, _MARGIN + column * (width + _GAP), width)


def _tile(ui: Widgets, app: WindowState, name: str, tab: Tab, left: float, width: float) -> None:
    verb, subject = tab.label.split("\n")
    button = ui.button(verb, partial(setattr, app, "side_tab", name), tab.tip, f"tab.{name}", width=width)
    dpg.configure_item(button, pos=[ui.px(left), ui.px(6)], height=ui.px(TILES_HEIGHT - 12))
    dpg.bind_item_font(button, ui.look.bold)
    caption = ui.text(subject, pos=[ui.px(left + 10), ui.px(32)])
    dpg.bind_item_font(caption, ui.look.small)

    def light(on: bool) -> None:
        dpg.bind_item_theme(button, ui.look.chosen_tile if on else ui.look.tile)
        dpg.configure_item(caption, color=theme.TEXT if on else theme.DIM)

    ui.watch(lambda: app.side_tab == name, light)


def build_tool_tabs(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    """At the right end of the menu bar, after the buttons that step from clip to clip."""
    build_stepper(ui, app, commands)
    with dpg.group(horizontal=True) as tabs:
        dpg.bind_item_font(tabs, ui.look.small)
        for tools in (_CLIP_TOOLS, _MAKING_TOOLS):
            if tools is not _CLIP_TOOLS:
                ui.text("·", theme.FAINT)
            labels = {name: (tab.label, tab.tip) for name, tab in tools.items()}
            ui.choice(labels, *attribute(app, "side_tab"), "tab", tabs=True)
    ui.watch(
        lambda: dpg.get_viewport_client_width() - dpg.get_item_rect_size(tabs)[0] - ui.px(_MARGIN),
        lambda left: dpg.set_item_pos(tabs, [left, 0]),
    )
