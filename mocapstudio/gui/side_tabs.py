"""What the side panel can show: the three main jobs as tiles, and under them the tools as smaller tabs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.animate import build_animate_tab
from mocapstudio.gui.tabs.clean import build_clean_tab
from mocapstudio.gui.tabs.clips import build_clips_tab
from mocapstudio.gui.tabs.compare import build_compare_tab
from mocapstudio.gui.tabs.inspect import build_inspect_tab
from mocapstudio.gui.tabs.layers import build_layers_tab
from mocapstudio.gui.tabs.markers import build_markers_tab
from mocapstudio.gui.tabs.model import build_model_tab
from mocapstudio.gui.tabs.particles import build_particles_tab
from mocapstudio.gui.tabs.props import build_props_tab
from mocapstudio.gui.tabs.reduce import build_reduce_tab
from mocapstudio.gui.tabs.view import build_view_tab
from mocapstudio.rendering.shot import Rectangle

WIDTH = 344
_MARGIN, _GAP, _TILE, _TOOL = 8, 3, 44, 20
HEIGHT = 6 + _TILE + 2 * (_GAP + _TOOL) + 4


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


def build_tabs(ui: Widgets, app: WindowState) -> None:
    top = 6
    for tabs, height in ((_JOBS, _TILE), (_CLIP_TOOLS, _TOOL), (_MAKING_TOOLS, _TOOL)):
        pitch = (WIDTH - 2 * _MARGIN + _GAP) / len(tabs)
        for column, name in enumerate(tabs):
            _tab(ui, app, name, Rectangle(_MARGIN + column * pitch, top, pitch - _GAP, height))
        top += height + _GAP


def _tab(ui: Widgets, app: WindowState, name: str, area: Rectangle) -> None:
    (verb, _, subject), look = TABS[name].label.partition("\n"), ui.look
    choose = partial(setattr, app, "side_tab", name)
    with dpg.group(pos=[ui.px(area.x), ui.px(area.y)]):  # a button with a place of its own shows no tooltip
        button = ui.button(verb, choose, TABS[name].tip, f"tab.{name}", width=area.width)
    dpg.configure_item(button, height=ui.px(area.height))
    dpg.bind_item_font(button, look.bold if subject else look.small)
    lit, unlit = (look.chosen_tile, look.tile) if subject else (look.chosen_tool, look.tool)
    ui.watch(lambda: app.side_tab == name, lambda on: dpg.bind_item_theme(button, lit if on else unlit))
    if subject:
        caption = ui.text(subject, pos=[ui.px(area.x + 10), ui.px(area.y + 19)])
        dpg.bind_item_font(caption, look.small)
        ui.watch(
            lambda: theme.TEXT if app.side_tab == name else theme.DIM,
            lambda colour: dpg.configure_item(caption, color=colour),
        )
