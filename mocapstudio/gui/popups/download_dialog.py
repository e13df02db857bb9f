"""The dialog that asks which CMU takes to download."""

import dearpygui.dearpygui as dpg

from mocapstudio.files import cmu
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import MocapError, capitalised, printable

_LABELS = 64


class DownloadDialog:
    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._app, self._problem = app, ""
        self._focus_in = 2  # frames; a field can take the focus only once it has been drawn
        hints = {
            "takes": "such as 02_02 13_12",
            "folder": str(app.downloads.usual_folder),
            "mirror": f"none: {cmu.SITE}",
        }
        ui.hint("Each take is fetched with its subject's skeleton, and the first is opened.")
        self._fields = {}
        for name, hint in hints.items():
            with ui.row(name.capitalize(), _LABELS):
                self._fields[name] = dpg.add_input_text(
                    default_value=getattr(app.downloads, name),
                    hint=printable(hint),
                    auto_select_all=True,
                    width=-1,
                    user_data=f"download.{name}",
                )
        ui.hint(f"The site asks for this credit: “{cmu.CREDIT}”")
        ui.text(lambda: self._problem or " ", theme.WARNING, wrap=0)
        with ui.row():
            ui.button("Download", self.accept, name="dialog.accept", width=96, primary=True)
            ui.button("Cancel", self.cancel, name="dialog.cancel", width=96)
        ui.every_frame(self._take_focus)

    def _take_focus(self) -> None:
        self._focus_in -= 1
        if self._focus_in == 0:
            dpg.focus_item(self._fields["takes"])

    def accept(self) -> None:
        for name, field in self._fields.items():
            setattr(self._app.downloads, name, dpg.get_value(field))
        try:
            self._app.downloads.start()
            self._app.page = None
        except MocapError as error:
            self._problem, self._focus_in = capitalised(str(error)), 2

    def cancel(self) -> None:
        self._app.page = None
