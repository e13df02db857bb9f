"""The menu bar."""

from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from mocapstudio.files.opening import example_paths
from mocapstudio.files.samples import sample_names
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Action, Widgets, literal
from mocapstudio.gui.state import WindowState

# Command names; "" is a separator.
MENUS = {
    "File": "new_figure new_scene  open open_folder recent samples animations download  "
    "previous_clip next_clip evaluate  save save_as  "
    "add_clip load_prediction load_markers save_markers  export_report export_traces "
    "export_motion export_reduced picture movie  quit",
    "Edit": "undo redo  key delete previous_key next_key list_keys clear_keys  clear_markers",
    "Figure": "character figure_from_clip  save_figure load_figure remove_figure  "
    "save_animation load_animation  save_props load_props",
    "Play": "play stop end back forward loop worst  range_start range_end range_all",
    "View": "follow omniscient free orbit reset_camera  overlay colour  larger smaller normal_size",
    "Help": "manual help messages  about",
}


def build_menus(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    for title, names in MENUS.items():
        with dpg.menu(label=title, user_data=f"menu.{title}") as menu:
            dpg.bind_item_theme(menu, ui.look.padded)
            for name in names.split(" "):
                if name in commands:
                    _command_item(ui, app, name, commands[name])
                elif name == "recent":
                    with dpg.menu(label="Open recent", user_data="menu.recent"):
                        ui.rebuilt(lambda: app.studio.settings.recent, partial(_recent_items, app))
                elif name == "samples":
                    with dpg.menu(label="Open an example", user_data="menu.samples"):
                        _example_items(app)
                elif name == "animations":
                    _animation_menu(ui, app)
                else:
                    dpg.add_separator()


def _item(label: str, action: Action, name: str, shortcut: str = "") -> int | str:
    return dpg.add_menu_item(
        label=literal(label), callback=lambda _: action(), user_data=name, shortcut=shortcut
    )


def _command_item(ui: Widgets, app: WindowState, name: str, command: Command) -> None:
    item = _item(
        command.label, command.run, f"menu.{name}", command.shortcuts[0] if command.shortcuts else ""
    )
    ui.watch(lambda: bool(command.enabled()), lambda on: dpg.configure_item(item, enabled=on))
    if name in ("undo", "redo"):
        ui.watch(
            lambda: getattr(app.studio.history, f"{name}_name"),
            lambda step: dpg.set_item_label(
                item, literal(f"{command.label}: {step}" if step else command.label)
            ),
        )


def _example_items(app: WindowState) -> None:
    for path in example_paths():
        _item(path.name, partial(app.files.open_example, path), f"menu.example.{path.name}")
    dpg.add_separator()
    for name in sample_names():
        _item(f"{name}.bvh (synthetic)", partial(app.files.open_sample, name), f"menu.sample.{name}")


def _animation_menu(ui: Widgets, app: WindowState) -> None:
    def animations() -> tuple[tuple[str, ...], str | None]:
        capture = app.document.capture
        return (capture.clip.origin.animations, capture.clip.origin.animation) if capture else ((), None)

    def items(ui: Widgets, listed: tuple[tuple[str, ...], str | None]) -> None:
        for number, name in enumerate(listed[0]):
            action = partial(app.files.open_animation, name)
            _item(theme.legible(name), action, f"menu.animation.{number}", "open" * (name == listed[1]))

    with dpg.menu(label="Choose an animation", user_data="menu.animations") as menu:
        ui.rebuilt(animations, items)
    ui.watch(lambda: len(animations()[0]) > 1, lambda on: dpg.configure_item(menu, enabled=on))


def _recent_items(app: WindowState, ui: Widgets, paths: tuple[str, ...]) -> None:
    for number, path in enumerate(map(Path, paths)):
        folder = str(path.parent)
        folder = folder if len(folder) <= 40 else "…" + folder[-39:]
        _item(path.name, partial(app.files.open, path), f"menu.recent.{number}", literal(folder))
    if not paths:
        dpg.add_menu_item(label="Nothing yet", enabled=False)
