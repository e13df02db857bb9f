"""The dialog that puts the open clip onto a character, and shows and corrects the match."""

from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from mocapstudio.formats.joint_pairs import described
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Widgets, parse_number
from mocapstudio.gui.state import WindowState
from mocapstudio.model.matches import Match
from mocapstudio.problems import capitalised

_LABELS = 92
_FILES = {
    "onto": (
        "Character",
        "none: the clip's own skeleton",
        "Any file with a skeleton: glTF, VRM, FBX, BVH or ASF",
    ),
    "map": (
        "Map",
        "none: by names and shape",
        "Corrects the match: a joint of the clip and one of the character a line",
    ),
    "rename": ("New names", "none", "For the clip's joints: an old name and a new one a line"),
}


class CharacterDialog:
    def __init__(self, ui: Widgets, app: WindowState, list_height: int) -> None:
        self._app, rigger = app, app.rigger
        for name in _FILES:
            self._file_row(ui, name)
        with ui.row("Rest frame", _LABELS):
            ui.field(
                lambda: "" if (frame := rigger.reading.rest_frame) is None else str(frame),
                self._type_rest_frame,
                "The frame of the clip that becomes its rest pose. No joint moves",
                "character.rest_frame",
                110,
                hint="the file's",
            )
        ui.heading("The match")
        with ui.pane(ui.look.well, height=list_height):
            ui.rebuilt(lambda: rigger.match, self._table)
            with ui.shown_while(lambda: rigger.problem):
                ui.text(lambda: capitalised(rigger.problem), theme.WARNING, wrap=0)
            with ui.shown_while(lambda: not (rigger.match or rigger.problem)):
                ui.text("Choose a character, and its joints are listed here.", theme.DIM)
        ui.hint(lambda: f"{described(match)}. Export motion writes it." if (match := rigger.match) else " ")
        with ui.row():
            ui.button("Close", self.close, name="dialog.close", width=96, primary=True)
            tip = "As a map, to edit or to use again"
            ui.button(
                "  Save the match…  ", rigger.ask_to_save_match, tip, "character.save", lambda: rigger.match
            )

    def _file_row(self, ui: Widgets, name: str) -> None:
        rigger, (label, unset, tip) = self._app.rigger, _FILES[name]

        def shown() -> str:
            given = getattr(rigger.reading, name)
            return Path(given).name if isinstance(given, str) else "" if given is None else "as set below"

        def typed(text: str) -> None:
            if (text := text.strip("\"' ")) != shown():
                rigger.change(**{name: self._app.files.folder / text if text else None})

        def is_open() -> bool:
            return name != "map" or bool(rigger.reading.onto)

        with ui.row(label, _LABELS):
            ui.field(shown, typed, tip, f"character.{name}", 360, hint=unset)
            ui.button("Choose…", partial(rigger.ask_for, name), tip, f"character.choose_{name}", is_open, 88)
            ui.button("Clear", partial(typed, ""), "", f"character.clear_{name}", shown, 64)

    def _type_rest_frame(self, text: str) -> None:
        frame = int(parse_number(text, "the rest frame", True)) if text.strip() else None
        if frame != self._app.rigger.reading.rest_frame:
            self._app.rigger.change(rest_frame=frame)

    def _table(self, ui: Widgets, match: Match) -> None:
        sources = sorted({*filter(None, (pair.source for pair in match.pairs)), *match.unused})
        options = {None: "nothing"} | {name: name for name in sources}
        driven = {pair.character: pair for pair in match.pairs if pair.character and pair.source}
        with dpg.table(header_row=False, clipper=True):
            for _ in range(3):
                dpg.add_table_column()
            with dpg.table_row():
                for heading in ("The character's joint", "follows the clip's", "as its"):
                    ui.text(heading, theme.DIM)
            for name in (*driven, *match.still):
                source, _, part = driven.get(name, (None, name, ""))
                with dpg.table_row():
                    ui.text(name, theme.TEXT if source else theme.DIM)
                    put = partial(self._app.rigger.pair, name)
                    ui.combo(options, partial(lambda own: own, source), put, name=f"character.pair.{name}")
                    ui.text(part or " ", theme.DIM)

    def close(self) -> None:
        self._app.rigger.give_up()
        self._app.page = None
