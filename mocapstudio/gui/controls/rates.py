"""A field for a rate that may be left to the program."""

from mocapstudio.gui.controls.widgets import Binding, Widgets, parse_number


def rate_field(ui: Widgets, what: str, rate: Binding, tip: str, unset: str) -> None:
    get, put = rate

    def typed(text: str) -> None:
        put(parse_number(text, what) if text.strip() else None)

    ui.field(lambda: f"{get():g}" if get() else "", typed, tip, "dialog.fps", 110, hint=unset)
    ui.unit("fps")
