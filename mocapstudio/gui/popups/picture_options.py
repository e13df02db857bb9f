"""The settings of a movie or a figure, below its file's name. Each format shows those that it has."""

from collections.abc import Callable
from types import SimpleNamespace

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.rates import rate_field
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation.labels import read_labels
from mocapstudio.studio.picture_choices import PictureChoices
from mocapstudio.verbs.render_plan import DRAWINGS, FOLDER, STILLS, check_strobe, parse_size

_LABELS = 64
_STYLES = {
    "studio": ("Studio", "As in the window"),
    "paper": ("Paper", "Print colours on white. A PNG, PDF or SVG has a clear background"),
}
_MOMENTS = {
    "playhead": ("This frame", "The frame under the playhead"),
    "worst": ("Worst frame", "Where a joint of any method is furthest from the original's"),
    "strobe": ("Strobe", "Several poses along the motion in one picture, with a row for each method"),
}


def build_picture_options(ui: Widgets, app: WindowState, suffix: Callable[[], str]) -> None:
    choices, has_others = app.exports.choices.picture, len(app.document.layers) > 1
    with ui.row("Style", _LABELS):
        with ui.shown_while(lambda: suffix() not in DRAWINGS):
            ui.choice(_STYLES, *attribute(choices, "style"), "dialog.style", width=80)
        with ui.shown_while(lambda: suffix() in DRAWINGS):
            ui.text("Paper, as a vector drawing")
        if has_others:
            ui.text(" ")
            tip = "Lay the methods over a ghost of the original"
            ui.checkbox("Overlay", *attribute(choices, "overlay"), tip, "dialog.overlay")
    with ui.shown_while(lambda: suffix() in STILLS):
        _moment(ui, choices, has_others)
    _labels(ui, choices, app.document.labels)
    _size_and_rate(ui, app, suffix)


def _moment(ui: Widgets, choices: PictureChoices, has_others: bool) -> None:
    if choices.moment == "worst" and not has_others:
        choices.moment = "playhead"
    with ui.row("Show", _LABELS):
        moments = {name: texts for name, texts in _MOMENTS.items() if has_others or name != "worst"}
        ui.choice(moments, *attribute(choices, "moment"), "dialog.moment")
        with ui.shown_while(lambda: choices.moment == "strobe", horizontal=True):
            ui.number(
                "the number of poses",
                lambda: choices.poses,
                lambda poses: setattr(choices, "poses", check_strobe(poses)),
                name="dialog.poses",
                width=44,
                whole=True,
            )
            ui.text("poses ", theme.DIM)
            if has_others:
                tip = "Make the worst frame one of the poses"
                ui.checkbox("Worst too", *attribute(choices, "includes_worst"), tip, "dialog.worst")


def _labels(ui: Widgets, choices: PictureChoices, names: list[str]) -> None:
    chosen = SimpleNamespace(name=names[-1])

    def rename(text: str) -> None:
        labels = choices.labels | {chosen.name: text.strip()}
        choices.labels = read_labels({name: labels[name] for name in names if labels.get(name)}, names)

    with ui.row("Labels", _LABELS):
        ui.checkbox(
            "", *attribute(choices, "is_labelled"), "Names, errors and frame numbers", "dialog.labels"
        )
        with ui.shown_while(lambda: choices.is_labelled, horizontal=True):
            ui.text(" Call", theme.DIM)
            ui.combo(names, *attribute(chosen, "name"), name="dialog.labelled", width=170)
            tip = "What the picture calls it, such as Ours"
            ui.field(
                lambda: choices.labels.get(chosen.name, ""), rename, tip, "dialog.label", hint="by its name"
            )


def _size_and_rate(ui: Widgets, app: WindowState, suffix: Callable[[], str]) -> None:
    choices = app.exports.choices
    with ui.row("Size", _LABELS):
        ui.field(
            lambda: "{}x{}".format(*choices.size) if choices.size else "",
            lambda text: setattr(choices, "size", parse_size(text) if text.strip() else None),
            "Width and height in pixels, 300 to the inch on paper. Left empty, it is 1280x720, "
            "but a figure on paper fits its content",
            "dialog.size",
            110,
            hint="automatic",
        )
        ui.unit("pixels")
        with ui.shown_while(lambda: suffix() == FOLDER, horizontal=True):
            ui.text(" ")
            tip = "One picture of each frame, named by that frame and not counted from 0"
            ui.checkbox("Clip's numbers", *attribute(choices.picture, "keep_numbers"), tip, "dialog.numbers")
        with ui.shown_while(lambda: app.exports.has_rate(suffix()), horizontal=True):
            ui.text("  Rate", theme.DIM)
            tip = "Frames a second. The movie plays at true speed whatever this is"
            rate_field(ui, "the movie's rate", attribute(choices, "fps"), tip, "automatic")
