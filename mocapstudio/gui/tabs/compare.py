"""The Compare tab: keys, methods and their ranking."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.document.document import Document
from mocapstudio.document.layers import Layer, Predicted, RoundTrip
from mocapstudio.files.changes import keyed
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.method_options import build_method_options
from mocapstudio.gui.timeline_panel.score_tables import build_scores
from mocapstudio.interpolation.colours import colour_of
from mocapstudio.interpolation.methods import FAMILIES, METHODS, Family, Method
from mocapstudio.problems import counted
from mocapstudio.studio import edits

_RANKING_HEIGHT = 168  # at least; it takes whatever a taller window has beyond the controls
_ALL_CONTROLS = 640
_ASIDE = 180  # where what stands beside a heading starts
_INDENT, _COLUMN, _SHORT_NAME = 14, 104, 11  # a longer name has a row to itself
UNITS = {
    "mm": "millimetres",
    "cm": "centimetres",
    "dm": "decimetres",
    "m": "metres",
    "in": "inches",
    "cmu": "CMU units",
}


def build_compare_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    # The ranking has a pane of its own, so that it stays in sight and its growth moves no control.
    with ui.pane(ui.look.padded) as controls:
        _keys(ui, app, commands)
        _methods(ui, app, commands)
    ui.watch(
        lambda: max(dpg.get_viewport_client_height() - ui.px(_ALL_CONTROLS), ui.px(_RANKING_HEIGHT)),
        lambda ranking: dpg.configure_item(controls, height=-ranking),
    )
    with ui.pane(ui.look.bar):
        dpg.add_separator()
        with ui.row():
            ui.heading("Errors", first=True)
            unit_row(ui, app, "unit", label="  Unit", width=132)
            tip = "Tables and figures, as a web page"
            ui.command(commands["export_report"], "Report…", tip=tip, width=-1)
        ui.rebuilt(lambda: app.studio.prepared, partial(build_scores, app, False))


def _methods(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def choose(labels: Iterable[str]) -> None:
        app.edit("Choose methods", lambda d: d.with_methods(labels).with_sources(RoundTrip, ()))

    dpg.add_separator()
    with ui.row():
        ui.heading("Methods", first=True)
        ui.button("All", lambda: choose(METHODS), "Show and rank every method", "methods.all")
        ui.button("None", partial(choose, ()), "Show the original alone", "methods.none")
    with dpg.group() as methods:
        dpg.bind_item_theme(methods, ui.look.compact)
        for family in FAMILIES:
            _family(ui, app, family)
        with dpg.group(horizontal=True, xoffset=ui.px(_ASIDE)):
            ui.text("Others")
            tip = "Motion made elsewhere, as BVH or NumPy arrays, to score on the same frames"
            dpg.bind_item_font(ui.command(commands["load_prediction"], tip=tip), ui.look.small)
        _in_columns(ui, app, [m for m in METHODS.values() if m.family not in FAMILIES])
        ui.rebuilt(
            lambda: [x for x in app.document.layers if isinstance(x.source, Predicted)],
            partial(_predictions, app),
        )
        build_method_options(ui, app)


def _keys(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def key_every(every: int) -> None:
        app.edit(f"Key every {counted(every, 'frame')}", keyed, every)

    def step(by: int) -> None:
        key_every(max(app.document.every + by, 1))

    def summary() -> str:
        document = app.document
        by_hand = f" ({len(document.hand_keys):,} by hand)" if document.hand_keys else ""
        return f"{counted(len(document.keys), 'key')}{by_hand}"

    with ui.row():
        ui.heading("Keys", first=True)
        ui.command(commands["list_keys"], "List…")
        ui.command(commands["clear_keys"], "Clear")
        ui.text(summary, theme.DIM)
    with ui.row("Every"):
        tip = "Key every nth frame of the range, and its last. Keys that you set by hand stay."
        with dpg.group(horizontal=True, horizontal_spacing=ui.px(2)):
            ui.button("−", partial(step, -1), "Keys closer together", "every.less", width=28)
            ui.number("the key spacing", lambda: app.document.every, key_every, tip, "every", 54, whole=True)
            ui.button("+", partial(step, 1), "Keys further apart", "every.more", width=28)
        ui.text("frames", theme.DIM)
        button = ui.button("Set keys", partial(step, 0), tip, "every.set", width=-1)
        ui.lit_while(button, lambda: not app.document.keys)


def unit_row(
    ui: Widgets,
    app: WindowState,
    name: str,
    label_width: float = 0,
    label: str = "Unit of the file",
    width: float = -1,
) -> None:
    def options() -> dict[str | None, str]:
        guess = app.reducer.guessed_unit.name
        units: dict[str | None, str] = {None: "file units"}
        units |= {
            unit: f"{label}{' (likely)' if unit == guess != app.document.unit else ''}"
            for unit, label in UNITS.items()
        }
        return units if app.document.unit in units else units | {app.document.unit: f"{app.document.unit} cm"}

    document = fields_of(lambda: app.document, partial(app.edit, "Set the unit", replace))
    with ui.row(label, label_width):
        tip = "BVH does not say what its lengths are in. Set this, and errors and traces are in centimetres."
        ui.combo(options, *document("unit"), tip, name, width)


def _family(ui: Widgets, app: WindowState, family: Family) -> None:
    title = FAMILIES[family][0]
    with dpg.group(horizontal=True, xoffset=ui.px(_ASIDE)):
        with dpg.group():
            ui.checkbox(
                title,
                lambda: edits.shows_family(app.document, family),
                lambda on: app.edit(
                    f"{'Show' if on else 'Hide'} {title.lower()}", edits.show_family, family, on
                ),
                "Show or hide this whole family of methods",
                f"family.{family}",
            )
        with dpg.group() as aside:
            dpg.bind_item_font(aside, ui.look.small)
            _uninterpolated(ui, app, family)
    _in_columns(ui, app, [m for m in METHODS.values() if m.family == family])
    dpg.add_spacer(height=0)


def _in_columns(ui: Widgets, app: WindowState, methods: Sequence[Method]) -> None:
    short = [method for method in methods if len(_short_name(method)) <= _SHORT_NAME]
    rows = [short[first : first + 3] for first in range(0, len(short), 3)]
    for row in [*rows, *([method] for method in methods if method not in short)]:
        with dpg.group(indent=ui.px(_INDENT)), dpg.group(horizontal=True, xoffset=ui.px(_COLUMN)) as boxes:
            dpg.bind_item_font(boxes, ui.look.small)
            for method in row:
                with dpg.group():  # or a tooltip would take a column of its own
                    _method(ui, app, method)


def _uninterpolated(ui: Widgets, app: WindowState, family: Family) -> None:
    ui.checkbox(
        "uninterpolated",
        lambda: RoundTrip(family) in app.document.sources(RoundTrip),
        partial(app.edit, "Choose methods", edits.show_uninterpolated, family),
        "Every captured frame, passed through this representation with nothing made up",
        f"method.{RoundTrip(family).label}",
    )


def _method(ui: Widgets, app: WindowState, method: Method) -> None:
    misses = "" if method.passes_through_keys else " It does not pass through every key."
    box = ui.checkbox(
        _short_name(method),
        lambda: edits.chosen(app.document, method.name) is not None,
        partial(app.edit, "Choose methods", edits.show_method, method.name),
        f"{method.name}: {method.summary}.{misses}",
        f"method.{method.name}",
    )
    dpg.bind_item_theme(box, ui.look.swatch(theme.tint(colour_of(method.name))))


def _short_name(method: Method) -> str:
    return method.name.partition("-")[2] if method.family in FAMILIES else method.name


def _predictions(app: WindowState, ui: Widgets, layers: list[Layer]) -> None:
    for (label, colour, _), made in zip(layers, app.document.predictions, strict=True):
        with dpg.group(horizontal=True, indent=ui.px(16)):
            remove = partial(app.edit, "Remove a prediction", Document.without, label)
            ui.button("×", remove, "Remove this prediction", f"prediction.{label}")
            ui.text(label, tip=str(made.path or ""))
            ui.chip(theme.tint(colour))
