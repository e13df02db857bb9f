"""A file picker that takes a typed path. Dear PyGui's own mangles those."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Widgets, attribute, literal
from mocapstudio.gui.popups.file_options import build_file_options
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import MocapError, capitalised, printable
from mocapstudio.studio.prompts import Entry, FileRequest

_DOUBLE_CLICK_SECONDS = 0.45


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{max(count / 1e3, 0.1):.1f} kB"


class FileDialog:
    def __init__(self, ui: Widgets, app: WindowState, request: FileRequest, list_height: int) -> None:
        self._app, self._request = app, request
        self._suffix = (request.suffix_of(request.name or "") or "") if request.saving else ""
        self._all_files, self._problem, self._is_held_back = False, "", False
        self._last_click: tuple[str, float] = ("", 0.0)
        self._focus_in = 2  # frames; a field can take the focus only once it has been drawn

        with ui.row():
            ui.button("▲ Up", lambda: self._enter(request.folder.parent), "The folder above", "dialog.up")
            ui.button("Home", lambda: self._enter(Path.home()), "Your home folder", "dialog.home")
            ui.text(
                lambda: folder if len(folder := str(request.folder)) < 58 else "…" + folder[-56:], theme.DIM
            )
        with ui.pane(ui.look.well, height=list_height) as self._box:
            ui.rebuilt(lambda: (request.folder, self._all_files), self._list)
        with ui.row("Name", 64):
            self._name = dpg.add_input_text(
                default_value=printable(request.name or ""),
                hint="a name in this folder, or any path",
                auto_select_all=True,
                width=-1,
                user_data="dialog.name",
            )
        if request.saving and len(request.formats) > 1:
            with ui.row("Format", 64):
                formats = {
                    suffix: f"{text} ({suffix})" if suffix else text
                    for suffix, text in request.formats.items()
                }
                ui.combo(formats, self._format, self._set_format, name="dialog.format", width=260)
        options = Widgets(ui.look, self._refusing)
        build_file_options(options, app, request, self._format)
        ui.adopt(options)
        ui.watch(lambda: options.is_typing, self._forget_problem)
        ui.text(lambda: self._problem or " ", theme.WARNING, wrap=0)
        with ui.row():
            self._accept = ui.button(request.verb, self.accept, name="dialog.accept", width=96, primary=True)
            ui.button("Cancel", self.cancel, name="dialog.cancel", width=96)
            if not request.saving:
                dpg.add_spacer(width=ui.px(8))
                ui.checkbox("Show all files", *attribute(self, "_all_files"), name="dialog.all")
        ui.every_frame(self._take_focus)
        ui.watch(lambda: dpg.get_value(self._name), theme.legible)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """A bad option is explained in the dialog, and holds back the click that left its field."""
        try:
            yield
        except MocapError as error:
            self._complain(error)
            self._is_held_back = dpg.is_item_hovered(self._accept)

    def _complain(self, error: MocapError) -> None:
        self._problem = capitalised(str(error))

    def _forget_problem(self, is_being_mended: bool) -> None:
        self._problem = "" if is_being_mended else self._problem

    def _take_focus(self) -> None:
        self._focus_in -= 1
        if self._focus_in == 0:
            dpg.focus_item(self._name)

    def _format(self) -> str:
        """A typed extension overrules the list."""
        return self._request.suffix_of(dpg.get_value(self._name).strip()) or self._suffix

    def _set_format(self, suffix: str) -> None:
        name = dpg.get_value(self._name).strip()
        stem = name[: len(name) - len(self._request.suffix_of(name) or "")]
        self._suffix = suffix
        dpg.set_value(self._name, stem + suffix)

    def _enter(self, folder: Path) -> None:
        self._request.folder, self._problem = folder, ""

    def _list(self, ui: Widgets, _: object) -> None:
        dpg.set_y_scroll(self._box, 0)
        try:
            entries = self._request.entries(self._all_files)
        except MocapError as error:
            ui.hint(str(error))
            return
        if not entries:
            ui.hint(f"No folders or {', '.join(filter(None, self._request.formats))} files here.")
        with dpg.table(header_row=False, clipper=True) as table:
            dpg.bind_item_theme(table, ui.look.compact)
            dpg.add_table_column(width_stretch=True)
            dpg.add_table_column(width_fixed=True, init_width_or_weight=ui.px(84))
            # Not bound controls: a folder can hold thousands of clips.
            for entry in entries:
                with dpg.table_row():
                    row = dpg.add_selectable(
                        label=literal(f"▸ {entry.name}/" if entry.is_folder else f"   {entry.name}"),
                        span_columns=True,
                        disable_popup_close=True,
                        user_data=f"dialog.entry.{printable(entry.name)}",
                    )
                    dpg.set_item_callback(row, partial(self._click, entry, row))
                    dpg.add_text("" if entry.is_folder else _size(entry.size), color=theme.DIM)

    def _click(self, entry: Entry, row: theme.Item, _: object) -> None:
        dpg.set_value(row, False)
        (name, when), self._last_click = self._last_click, (entry.name, time.monotonic())
        is_second = time.monotonic() - when < _DOUBLE_CLICK_SECONDS
        if name.endswith("/") and is_second:  # the second half of a double click on a folder
            return
        if entry.is_folder:
            self._last_click = entry.name + "/", time.monotonic()
            self._enter(self._request.folder / entry.name)
        elif name == entry.name and is_second:
            self._app.studio.answer(partial(self._request.then, self._request.folder / entry.name))
        else:
            dpg.set_value(self._name, printable(entry.name))

    def accept(self) -> None:
        if self._is_held_back:
            self._is_held_back = False
            return
        try:
            path = self._request.resolve(dpg.get_value(self._name), self._suffix)
        except MocapError as error:
            self._complain(error)
            self._focus_in = 2
            return
        if path is None:
            self._problem, self._focus_in = "", 2
            dpg.set_value(self._name, printable(self._request.name or ""))
        else:
            self._app.studio.answer(partial(self._request.then, path))

    def cancel(self) -> None:
        self._app.studio.answer(None)
