"""The one dialog that is open, if any: a question, a file picker, a form, or a page of help."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.formats.key_lists import parse_keys
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Action, Widgets
from mocapstudio.gui.keyboard import Keyboard
from mocapstudio.gui.popups.character_dialog import CharacterDialog
from mocapstudio.gui.popups.download_dialog import DownloadDialog
from mocapstudio.gui.popups.evaluate_dialog import EvaluateDialog
from mocapstudio.gui.popups.file_dialog import FileDialog
from mocapstudio.gui.popups.help_pages import build_about, build_shortcuts
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import MocapError, counted
from mocapstudio.studio import edits
from mocapstudio.studio.prompts import FileRequest, Question

_PAGES = {
    "keys": "Keys",
    "help": "Shortcuts and mouse",
    "messages": "Messages",
    "about": "mocapstudio",
    "download": "Download CMU takes",
    "evaluate": "Evaluate the folder",
    "character": "Your own character",
}
_SETTLING_FRAMES = 2  # in which a new window finds its size
LEVEL_COLOURS = {"note": theme.DIM, "warning": theme.WARNING, "error": theme.ERROR}


class Dialogs:
    def __init__(
        self, app: WindowState, commands: dict[str, Command], new_widgets: Callable[[], Widgets]
    ) -> None:
        self._app, self._commands, self._new_widgets = app, commands, new_widgets
        self._shown: object = None
        self._ui: Widgets | None = None
        self._window: theme.Item = 0
        self._frames_placed, self._room = 0, (0, 0)
        self._accept: Action | None = None
        self._cancel: Action | None = None

    @property
    def _wanted(self) -> Question | FileRequest | str | None:
        return self._app.studio.prompt or self._app.page

    @property
    def is_open(self) -> bool:
        return self._wanted is not None

    def close(self) -> None:
        if self._ui:
            dpg.delete_item(self._window)
        self._ui = self._shown = None

    def refresh(self, keyboard: Keyboard) -> None:
        if self._ui and self._shown is self._wanted:
            was_typing = self._ui.was_typing
            self._ui.refresh()  # first, so that a field that Enter has just left is read
            pressed = set() if was_typing else keyboard.pressed
            if dpg.mvKey_Escape in pressed and self._cancel:
                self._cancel()
            elif pressed & {dpg.mvKey_Return, dpg.mvKey_NumPadEnter} and self._accept:
                self._accept()
            self._centre()
        elif self._ui:
            self.close()  # ImGui cannot open a modal window on the frame in which another closes
        elif self._wanted is not None:
            self._open(self._wanted)

    def _centre(self) -> None:
        """Once placed, its top holds still as rows come and go, unless they need the room."""
        width, height = dpg.get_item_rect_size(self._window)
        room = dpg.get_viewport_client_width(), dpg.get_viewport_client_height()
        self._frames_placed, self._room = self._frames_placed + 1 if room == self._room else 0, room
        x, y = max((room[0] - width) // 2, 0), max((room[1] - height) * 2 // 5, 0)
        if self._frames_placed > _SETTLING_FRAMES:
            y = max(min(int(dpg.get_item_pos(self._window)[1]), room[1] - height), 0)
        if dpg.get_item_pos(self._window) != [x, y]:
            dpg.set_item_pos(self._window, [x, y])

    def _open(self, wanted: Question | FileRequest | str) -> None:
        self._shown, self._ui, self._frames_placed = wanted, self._new_widgets(), 0
        ui, room = self._ui, dpg.get_viewport_client_height()
        width = ui.px(480 if isinstance(wanted, Question) else 900 if wanted == "help" else 660)
        width = min(width, dpg.get_viewport_client_width())
        fixed = {"no_title_bar": True, "no_move": True, "no_saved_settings": True, "autosize": True}
        with dpg.window(
            modal=True, min_size=(width, 10), max_size=(width, room), pos=(0, 0), **fixed
        ) as self._window:
            dpg.bind_item_theme(self._window, ui.look.dialog)
            ui.heading(_PAGES[wanted] if isinstance(wanted, str) else wanted.title, first=True)
            list_height = max(min(ui.px(280), room - ui.px(400)), ui.px(70))
            if isinstance(wanted, Question):
                self._question(ui, wanted, width)
            elif isinstance(wanted, FileRequest):
                if wanted.options == "traces":  # it has the most settings
                    list_height = max(min(ui.px(170), room - ui.px(510)), ui.px(70))
                picker = FileDialog(ui, self._app, wanted, list_height)
                self._accept, self._cancel = picker.accept, picker.cancel
            elif wanted == "character":
                self._accept = self._cancel = CharacterDialog(ui, self._app, list_height).close
            elif wanted in ("download", "evaluate"):
                form = (DownloadDialog if wanted == "download" else EvaluateDialog)(ui, self._app)
                self._accept, self._cancel = form.accept, form.cancel
            else:
                self._accept = self._cancel = partial(setattr, self._app, "page", None)
                getattr(self, f"_{wanted}_page")(ui, list_height)
                ui.button("Close", self._cancel, name="dialog.close", width=96, primary=True)
        ui.refresh()

    def _question(self, ui: Widgets, question: Question, width: int) -> None:
        ui.text(question.text, wrap=width - ui.px(32))
        dpg.add_spacer(height=ui.px(4))
        actions = [partial(self._app.studio.answer, action) for action in question.answers.values()]
        with ui.row():
            for label, action in zip(question.answers, actions, strict=True):
                ui.button(f"  {label}  ", action, name=f"answer.{label}", primary=action is actions[0])
        self._accept, self._cancel = actions[0], actions[-1]

    def _keys_page(self, ui: Widgets, list_height: int) -> None:
        app, problem = self._app, [""]

        def typed(text: str) -> None:
            try:
                app.edit("Type the keys", edits.set_keys, parse_keys(text) if text.strip() else [])
                problem[0] = ""
            except MocapError as error:
                problem[0] = str(error)

        def go(frame: int, _: object) -> None:
            app.go_to(frame)
            app.page = None

        def grid(ui: Widgets, keys: tuple[int, ...]) -> None:
            with dpg.table(header_row=False, clipper=True):
                for _ in range(10):
                    dpg.add_table_column()
                for first in range(0, len(keys), 10):
                    with dpg.table_row():
                        for key in keys[first : first + 10]:
                            label = f"{key}{'◆' if key in app.document.hand_keys else ''}"
                            dpg.add_selectable(
                                label=label, callback=partial(go, key), user_data=f"keys.{key}"
                            )

        ui.hint(lambda: f"{counted(len(app.document.keys), 'key')}. Click one to go there; ◆ is set by hand.")
        with ui.pane(ui.look.well, height=list_height):
            ui.rebuilt(lambda: app.document.keys, grid)
        with ui.row("As text"):
            tip = "Copy this for --keys, or type your own, such as 1, 10, 20-90:10"
            ui.field(lambda: ",".join(map(str, app.document.keys)), typed, tip, "keys.typed")
        ui.text(lambda: problem[0] or " ", theme.WARNING, wrap=0)

    def _help_page(self, ui: Widgets, _: int) -> None:
        build_shortcuts(ui, self._commands)

    def _about_page(self, ui: Widgets, _: int) -> None:
        build_about(ui)

    def _messages_page(self, ui: Widgets, list_height: int) -> None:
        with ui.pane(ui.look.well, height=list_height):
            for message in reversed(list(self._app.studio.messages.log)):
                ui.text(message.text, LEVEL_COLOURS[message.level], wrap=0)
            if not self._app.studio.messages.log:
                ui.hint("Nothing so far.")
