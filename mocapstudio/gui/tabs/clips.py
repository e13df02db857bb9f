"""The Clips tab, and the buttons in the menu bar that step through it."""

from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from mocapstudio.evaluation.worst_cases import Results
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row, row_list
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.worst_cases import build_worst_cases
from mocapstudio.problems import counted
from mocapstudio.studio.folders import Folder

_NAME_WIDTH = 190
_LISTS = {False: ("Clips", "The folder's clips"), True: ("Results", "The evaluation's worst cases")}


def build_stepper(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    browser = app.browser

    def label() -> str:
        place = browser.walk.place
        where = "" if place is None else f"  {place + 1:,}/{browser.walk.count:,}"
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

    def title() -> str:
        results = browser.reviewer.results if browser.lists_cases else None
        path = results.path.parent if results else browser.folder and browser.folder.path
        return ui.fitted(path.name, ui.px(150)) if path else "No folder yet"

    def listed() -> Folder | Results | None:
        return (
            None
            if app.side_tab != "clips"
            else browser.reviewer.results
            if browser.lists_cases
            else browser.folder
        )

    def build(ui: Widgets, shown: Folder | Results) -> None:
        _clips(app, ui, shown) if isinstance(shown, Folder) else build_worst_cases(app, ui, shown)

    with ui.row():
        ui.command(commands["open_folder"], "Open folder…", width=156)
        tip = "Rank methods over all of these clips, and list the worst cases"
        ui.command(commands["evaluate"], "Evaluate…", tip=tip, width=-1, primary=True)
    with dpg.group(horizontal=True, xoffset=ui.px(162)):
        ui.heading(title, first=True)
        with ui.shown_while(lambda: browser.reviewer.results):
            ui.choice(_LISTS, *attribute(browser, "lists_cases"), "clips.list", width=77)
    ui.rebuilt(listed, build)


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
    ui.hint("Page Down and Page Up step through them, keeping the key spacing, methods, markers and camera.")
