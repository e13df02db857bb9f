"""The pages of the Help menu: shortcuts, and About."""

import platform

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.menus import MENUS
from mocapstudio.studio import gestures
from mocapstudio.studio.manual import program_version

_COLUMNS = (("File", "Help"), ("Edit", "Play"), ("View", "Other"))


def build_shortcuts(ui: Widgets, commands: dict[str, Command]) -> None:
    """Grouped as the menus are."""
    groups = {title: names.split() for title, names in MENUS.items()}
    placed = {name for column in _COLUMNS for title in column for name in groups.get(title, ())}
    groups["Other"] = [name for name in commands if name not in placed]
    with dpg.group(horizontal=True, horizontal_spacing=ui.px(22)) as columns:
        dpg.bind_item_font(columns, ui.look.small)
        for titles in _COLUMNS:
            with dpg.group() as column:
                dpg.bind_item_theme(column, ui.look.dense)
                for title in titles:
                    ui.heading(title, first=True)
                    for command in (commands[name] for name in groups[title] if name in commands):
                        if command.shortcuts:
                            _line(ui, command.shortcuts[0], command.label.rstrip("…"))
                    dpg.add_spacer(height=ui.px(4))
    with dpg.group() as mouse:
        dpg.bind_item_theme(mouse, ui.look.dense)
        dpg.bind_item_font(mouse, ui.look.small)
        ui.heading("The mouse in the view, by camera", first=True)
        for mode, hint in gestures.HINTS.items():
            _line(ui, mode.capitalize(), hint)
    dpg.add_spacer(height=ui.px(6))


def _line(ui: Widgets, keys: str, meaning: str) -> None:
    with dpg.group(horizontal=True, xoffset=ui.px(96)):
        ui.text(keys, theme.ACCENT_LIGHT)
        ui.text(meaning)


def build_about(ui: Widgets) -> None:
    dpg.set_item_user_data(ui.text(f"Version {program_version()}"), "about.version")
    ui.text("Compares interpolators, reduces motion to keyframes, and traces markers.", theme.DIM, wrap=0)
    system = f"{platform.system()} {platform.machine()}"
    ui.hint(f"Python {platform.python_version()} and Dear PyGui {dpg.get_dearpygui_version()}, on {system}")
    dpg.add_spacer(height=ui.px(4))
