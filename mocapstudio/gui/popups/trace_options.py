"""The settings of the dialog that exports traces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Binding, Widgets, attribute, fields_of, parse_number
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation.resampling import check_rate
from mocapstudio.maths.filtering import check_cutoff, parse_cutoff
from mocapstudio.model.marker_angles import USUAL_ORDER
from mocapstudio.problems import UsageError, reworded
from mocapstudio.studio.trace_choices import TraceChoices, takes_either

_LABELS, _COLUMN = 64, 170
_ORDERS: dict[str | None, str] = {None: "each joint's"} | {
    "".join(o): "".join(o) for o in permutations("XYZ")
}
_RATES = {
    "velocities": ("Velocities", "Add each value's change per second"),
    "accelerations": ("Accelerations", "Add each value's change per second²"),
}
_LAYOUT = {
    "long": ("Long rows", "A row for each marker on each frame, for pandas and R"),
    "header_units": ("Units in header", "As in Hips.x (cm)"),
    "decimal_comma": ("Decimal commas", "With semicolons between the cells"),
}


def build_trace_options(ui: Widgets, app: WindowState, suffix: Callable[[], str]) -> None:
    choices = app.exports.choices.traces
    _figures(ui, app)
    _what(ui, app, choices, suffix)
    _steps(ui, app, choices, suffix)
    _gait(ui, app, choices, suffix)
    with ui.shown_while(lambda: suffix() == ".csv"), _columns(ui, "Layout"):
        _switches(ui, choices, _LAYOUT)
    with ui.shown_while(lambda: suffix() in (".trc", ".c3d", ".mot")):
        text = "With several figures, each gets a file of its own, named after it."
        unit = f" The file's unit is not set, and is taken to be {app.reducer.unit.spoken}."
        ui.hint(lambda: text if app.document.unit or suffix() == ".mot" else text + unit)


@contextmanager
def _columns(ui: Widgets, label: str) -> Iterator[None]:
    with ui.row(label, _LABELS), dpg.group(horizontal=True, xoffset=ui.px(_COLUMN)):
        yield


def _layout(choices: TraceChoices, setting: str) -> Binding:
    def switch(**changes: Any) -> None:
        choices.layout = replace(choices.layout, **changes)

    return fields_of(lambda: choices.layout, switch)(setting)


def _switches(ui: Widgets, choices: TraceChoices, switches: dict[str, tuple[str, str]]) -> None:
    for setting, (label, tip) in switches.items():
        with dpg.group():  # or its tip would take a column too
            ui.checkbox(label, *_layout(choices, setting), tip, f"dialog.{setting}")


def _figures(ui: Widgets, app: WindowState) -> None:
    choices, labels = app.exports.choices, app.document.exportable

    def include(label: str, on: bool) -> None:
        choices.left_out = choices.left_out - {label} if on else choices.left_out | {label}

    with ui.row("Figures", _LABELS), dpg.group():
        dpg.bind_item_theme(dpg.last_container(), ui.look.compact)
        for first in range(0, len(labels), 2):
            with dpg.group(horizontal=True, xoffset=ui.px(2 * _COLUMN)):
                for label in labels[first : first + 2]:
                    get = partial(lambda label: label not in choices.left_out, label)
                    ui.checkbox(label, get, partial(include, label), name=f"dialog.figure.{label}")


def _what(ui: Widgets, app: WindowState, choices: TraceChoices, suffix: Callable[[], str]) -> None:
    skeleton = app.document.skeleton

    def has_angles() -> bool:
        return choices.has_angles(suffix(), skeleton)

    def is_between() -> bool:
        return choices.has_marker_angles(suffix(), skeleton)

    def kinds() -> dict[bool, str]:
        both = {False: "positions", True: "joint angles"}
        return both if takes_either(suffix()) else {has_angles(): both[has_angles()]}

    def references() -> dict[str | None, str]:
        return {None: "each parent" if has_angles() else "the world"} | {
            name: name for name in skeleton.names
        }

    with ui.row("Trace", _LABELS):
        tip = "Angles are of the marked joints, or with none marked, of all"
        ui.combo(kinds, has_angles, attribute(choices, "angles")[1], tip, "dialog.angles", 120)
        with ui.shown_while(lambda: not is_between(), horizontal=True):
            ui.text("relative to", theme.DIM)
            get, put = partial(choices.reference, skeleton), attribute(choices, "relative_to")[1]
            ui.combo(references, get, put, "Whose frame to measure in", "dialog.relative_to", 130)
        with ui.shown_while(has_angles, horizontal=True):
            ui.text("order", theme.DIM)
            ui.combo(
                _ORDERS | {None: USUAL_ORDER + " (usual)"} if skeleton.is_marker_set else _ORDERS,
                *attribute(choices, "order"),
                "The order of the three turns",
                "dialog.order",
                115,
            )
    with ui.shown_while(is_between), ui.row("Angles", _LABELS):
        tip = "Three markers give the bend at the second, and six the turn between two segments"
        hint = "knee=HIP,KNEE,ANKLE; ankle=KNEE,ANKLE,TOE"
        ui.field(*attribute(choices, "marker_angles"), tip, "dialog.marker_angles", -1, hint=hint)


def _steps(ui: Widgets, app: WindowState, choices: TraceChoices, suffix: Callable[[], str]) -> None:
    def cutoff_typed(text: str) -> None:
        try:
            cutoff = parse_cutoff(text.replace(",", ".")) if text.strip() else None
            if isinstance(cutoff, float):
                check_cutoff(cutoff, 1 / app.document.original.frame_time)
        except UsageError as error:
            raise UsageError(reworded(error.args[0], lambda flag, _: f"the {flag}")) from None
        choices.filter = cutoff

    def rate_typed(text: str) -> None:
        rate = parse_number(text, "the new frame rate") if text.strip() else None
        if rate is not None:
            check_rate(rate)
        choices.resample = rate

    def shown(value: str | float | None) -> str:
        return "" if value is None else value if isinstance(value, str) else f"{value:g}"

    with ui.row("Filter", _LABELS):
        tip = "A zero-lag Butterworth's cutoff, such as 6 for a walk; or auto"
        ui.field(lambda: shown(choices.filter), cutoff_typed, tip, "dialog.filter", 120, hint="none, or auto")
        ui.unit("Hz")
        with ui.shown_while(lambda: not choices.has_cycles(suffix()), horizontal=True):
            ui.text("   resample to", theme.DIM)
            tip = "Frames a second; the clip's own if empty"
            ui.field(lambda: shown(choices.resample), rate_typed, tip, "dialog.resample", 70, hint="no")
            ui.unit("fps")
    with ui.shown_while(lambda: suffix() == ".csv"), _columns(ui, "Rates"):
        _switches(ui, choices, _RATES)


def _gait(ui: Widgets, app: WindowState, choices: TraceChoices, suffix: Callable[[], str]) -> None:
    with _columns(ui, "Gait"):
        tip = "Also write a table of contacts, stride times, lengths and cadence, as NAME_events.csv"
        with dpg.group():
            ui.checkbox("Foot contacts", *attribute(choices, "events"), tip, "dialog.events")
        with ui.shown_while(lambda: takes_either(suffix()), horizontal=True):
            tip = "Trace over 0 to 100% of each gait cycle. A picture shows their mean and its band"
            ui.checkbox("Cycles", *attribute(choices, "cycles"), tip, "dialog.cycles")
        with ui.shown_while(lambda: choices.cycles and suffix() == ".csv", horizontal=True):
            _switches(ui, choices, {"mean": ("Mean and SD only", "In place of each cycle")})
    if app.document.skeleton.is_marker_set:
        with ui.shown_while(lambda: choices.events or choices.has_cycles(suffix())), ui.row("Feet", _LABELS):
            tip = "The markers on the feet, with commas between them"
            ui.field(
                *attribute(choices, "feet"), tip, "dialog.feet", -1, hint="those named like a heel or a toe"
            )
