"""The Clips tab, and the buttons in the menu bar that step through it."""

from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row, row_list
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import counted
from mocapstudio.studio.browsing import Folder

_NAME_WIDTH = 190


def build_stepper(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    browser = app.browser

    def label() -> str:
        place, folder = browser.place, browser.folder
        where = f"  {place + 1:,}/{len(folder.clips):,}" if folder and place is not None else ""
        return ui.fitted(app.studio.name, ui.px(_NAME_WIDTH) - ui.width_of(where)) + where

    dpg.add_spacer(width=ui.px(10))
    with dpg.group(horizontal=True, horizontal_spacing=ui.px(2)) as stepper:
        dpg.bind_item_font(stepper, ui.look.small)
        show = partial(setattr, app, "side_tab", "clips")
        for button in (
            ui.command(commands["previous_clip"], "◀"),
            ui.button(label, show, "The clips in this folder", "stepper", width=_NAME_WIDTH),
            ui.command(commands["next_clip"], "▶"),
        ):
            dpg.bind_item_theme(button, ui.look.tab)


def build_clips_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    browser = app.browser
    ui.heading(lambda: ui.fitted(browser.folder.path.name, ui.px(310)) if browser.folder else "Clips", True)
    with ui.row():
        ui.command(commands["open_folder"], "Open folder…", width=157)
    ui.rebuilt(lambda: browser.folder if app.side_tab == "clips" else None, partial(_clips, app))
    ui.hint(
        "Page Down and Page Up go to the next and previous clip, keeping the key spacing, methods, markers "
        "and camera."
    )


def _clips(app: WindowState, ui: Widgets, folder: Folder) -> None:
    browser, wanted = app.browser, ""
    listed: dict[Path, Row] = {}

    def narrow(text: str) -> None:
        nonlocal wanted
        wanted = text.strip().casefold()

    def relist(_: object) -> None:
        nonlocal listed
        listed = {
            clip: Row(name, "unreadable" * (clip in folder.broken), theme.WARNING)
            for clip, name in folder.clips.items()
            if wanted in name.casefold()
        }

    hint = f"Find among {counted(len(folder.clips), 'clip')}"
    dpg.set_item_callback(ui.field(lambda: wanted, narrow, name="clips.find", hint=hint), narrow)
    ui.watch(lambda: (wanted, set(folder.broken)), relist)
    row_list(ui, lambda: listed, lambda: [browser.clip], browser.show, "clip", 19, 1.0)
    with ui.shown_while(lambda: not listed):
        ui.hint("No clip has that in its name.")
