"""The options of the methods that are shown, at the foot of the Compare tab's list."""

from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation.choices import Choice, typed_setting
from mocapstudio.interpolation.methods import BUILT_IN, METHODS, Method
from mocapstudio.interpolation.options import Option, Setting
from mocapstudio.interpolation.plugins import Plugin
from mocapstudio.problems import capitalised
from mocapstudio.studio import edits


def build_method_options(ui: Widgets, app: WindowState) -> None:
    def plugins() -> list[Choice]:
        return [c for c in app.document.choices if isinstance(c.method, Plugin) and c.method.takes_options]

    def has_options() -> bool:
        return bool(plugins()) or any(choice.method.options for choice in app.document.choices)

    with ui.shown_while(has_options) as group:
        dpg.bind_item_font(group, ui.look.small)
        ui.heading("Options", first=True)
        for name in BUILT_IN:
            if METHODS[name].options:
                _built_in_options(ui, app, METHODS[name])
        ui.rebuilt(plugins, partial(_plugin_options, app))


def _plugin_options(app: WindowState, ui: Widgets, choices: list[Choice]) -> None:
    """A line of options for each run of a plugin, and an empty one that adds a run."""
    for method in dict.fromkeys(choice.method for choice in choices):
        known = ", ".join(f"{o.name}={typed_setting(o.default) or '…'}" for o in method.options)
        tip = f"As on the command line: {known or 'name=value'}"
        runs = [choice.label for choice in choices if choice.method is method]
        ui.text(method.name)
        for number, label in enumerate([*runs, ""]):
            ui.field(
                partial(str, label.partition(":")[2]),
                partial(app.edit, "Set options", edits.set_options, method.name, label),
                tip,
                f"options.{method.name}.{number}",
                hint=known if label else "also with other options…",
            )


def _built_in_options(ui: Widgets, app: WindowState, method: Method) -> None:
    with ui.shown_while(lambda: edits.chosen(app.document, method.name)):
        for number, option in enumerate(method.options):
            with ui.row(" " if number else method.name, 154):
                _option(ui, app, method, option)


def _option(ui: Widgets, app: WindowState, method: Method, option: Option) -> None:
    def get() -> Setting:
        return (edits.chosen(app.document, method.name) or Choice(method)).settings[option.name]

    def shortened(text: str) -> str:
        return text if len(text) <= 12 else f"{text[:11].rstrip()}…"

    put = partial(app.edit, f"Set {option.name}", edits.set_option, method.name, option.name)
    name, tip = f"option.{method.name}.{option.name}", capitalised(option.summary)
    if isinstance(option.default, bool):
        ui.checkbox(option.name, lambda: bool(get()), put, tip, name)
    elif isinstance(option.default, str):
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(2)):
            ui.button(
                lambda: shortened(Path(str(get())).stem) or "Weights…",
                app.files.ask_to_load_weights,
                "Use weights that the train command made, in place of the shipped ones",
                name,
                width=116,
            )
            ui.button("×", partial(put, ""), "Use the shipped weights", f"{name}.clear", get)
    else:
        limits = option.low, option.high
        ui.slider(
            lambda: float(get()),
            lambda value: put(round(value * 20) / 20),
            limits,
            lambda v: f"{option.name} {v:g}",
            tip,
            name,
        )
