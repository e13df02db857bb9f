"""The error tables: a short ranking, the full scores, and the errors of each joint."""

from collections.abc import Sequence
from functools import partial

import dearpygui.dearpygui as dpg
import numpy as np

from mocapstudio.comparison.columns import length_format, length_unit
from mocapstudio.document.document import Document
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.rendering.preparing import Prepared

_FIGURE_SPACE = "\u2007"  # as wide as a digit
_MOST_JOINT_ROWS = 300
_ERROR_TINT = (214, 74, 104)  # one hue: a ramp of several turns muddy behind text


def why_no_scores(document: Document) -> str:
    if document.original.frame_count < 3:
        return "This clip has too few frames to compare."
    if not document.methods:
        return "Tick a method on the Compare tab to score it."
    if not document.keys:
        return "No keys yet. Press “Set keys” on the Compare tab, or K on any frame."
    return "Add keys: only the frames of the range that lie between two keys are scored."


def _short_unit(document: Document) -> str:
    return length_unit(document.unit)[1].removeprefix(" file")


def _aligned(values: Sequence[float], spec: str, suffix: str = "") -> list[str]:
    """Padded so that the decimal points line up."""
    texts = [format(value, spec) + suffix for value in values]
    return [text.rjust(max(map(len, texts)), _FIGURE_SPACE) for text in texts]


def build_scores(app: WindowState, full: bool, ui: Widgets, prepared: Prepared) -> None:
    """A click on a row goes to that method's worst frame."""
    if not prepared.scores:
        ui.hint(why_no_scores(prepared.document))
        return
    scores = list(prepared.scores.values())
    length = length_format(score.position_mean for score in scores)
    worst = length if full else length_format(score.position_max for score in scores)
    unit = _short_unit(prepared.document)
    columns = {
        "Mean": _aligned([score.position_mean for score in scores], length),
        "RMS": _aligned([score.position_rms for score in scores], length),
        "Worst": _aligned([score.position_max for score in scores], worst),
        "Mean angle": _aligned([score.rotation_mean for score in scores], ".3f" if full else ".2f", "°"),
        "Worst angle": _aligned([score.rotation_max for score in scores], ".1f", "°"),
        "Worst joint": [score.worst_joint for score in scores],
        "Frame": _aligned([score.worst_frame for score in scores], "d"),
    }
    layers = {layer.label: layer for layer in prepared.document.layers}
    missing = {label for label in prepared.scores if layers[label].source.meets_keys is False}
    if not full:
        columns = {"Mean": columns["Mean"], "Worst": columns["Worst"], "Angle": columns["Mean angle"]}
    if full or prepared.document.unit:  # the short table has no room for 'units', and a list above says so
        columns |= {h: [text + unit for text in columns[h]] for h in ("Mean", "RMS", "Worst") if h in columns}
    with dpg.table(header_row=False, row_background=True, policy=dpg.mvTable_SizingStretchProp) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        dpg.bind_item_font(table, 0 if full else ui.look.small)  # the side panel has no room for long names
        dpg.add_table_column(init_width_or_weight=2.0)
        for heading in columns:
            weight = {"Worst joint": 2.0, "Frame": 0.7}.get(heading, 1.2)
            dpg.add_table_column(width_fixed=not full, init_width_or_weight=weight if full else 0)
        with dpg.table_row():
            for heading in ("Method", *columns):
                ui.text(heading, theme.DIM)
        for row, label in enumerate(prepared.scores):
            with dpg.table_row():
                with dpg.group(horizontal=True):
                    ui.chip(theme.tint(layers[label].colour))
                    name = f"{'scores' if full else 'ranking'}.{label}"
                    go = partial(app.studio.go_to_worst, label)
                    item = ui.selectable(
                        label + "*" * (label in missing), lambda: False, go, name, span_columns=True
                    )
                ui.every_frame(partial(_hint_at_row, app, item, label))
                for cells in columns.values():
                    ui.text(cells[row])
    if missing:
        ui.hint("* does not pass through every key")
    for label, why in prepared.unscored.items():
        if why.warning:
            ui.hint(f"{label} is {why.caption}")


def _hint_at_row(app: WindowState, item: theme.Item, label: str) -> None:
    if dpg.is_item_hovered(item):
        app.mouse_hint = f"Click: go to the worst frame of {label}"


def build_joints(app: WindowState, ui: Widgets, shown: tuple[Prepared, bool]) -> None:
    """Each joint's mean or worst position error under each method, the largest first."""
    prepared, worst = shown
    if not prepared.errors:
        ui.hint(why_no_scores(prepared.document))
        return
    document, errors = prepared.document, prepared.errors.values()
    values = np.column_stack([e.node_maxima if worst else e.node_means for e in errors])
    is_scored = ~np.isnan(values.sum(axis=1))  # a marker may have been seen too seldom
    values = np.nan_to_num(values)
    strengths = np.rint(115 * values / max(values.max(), 1e-12)).astype(int)
    length = length_format([float(np.median(values))])
    cells = [_aligned(column.tolist(), length, _short_unit(document)) for column in values.T]
    with dpg.table(
        header_row=True,
        scrollY=True,
        freeze_rows=1,
        clipper=True,
        borders_innerH=True,
        policy=dpg.mvTable_SizingStretchSame,
    ) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        for heading in ("Joint", *prepared.errors):
            dpg.add_table_column(label=heading)
        order = np.argsort(-values.max(axis=1), kind="stable")
        for row, node in enumerate(order[is_scored[order]][:_MOST_JOINT_ROWS].tolist()):
            label, name = (
                max(prepared.errors, key=lambda x: prepared.errors[x].node_maxima[node]),
                document.skeleton.names[node],
            )
            go = partial(
                app.studio.go_to_error, label, name, int(prepared.errors[label].node_worst_frames[node])
            )
            with dpg.table_row():
                item = ui.selectable(name, lambda: False, go, f"joints.{name}", span_columns=True)
                ui.every_frame(partial(_hint_at_row, app, item, name))
                for column, texts in enumerate(cells):
                    ui.text(texts[node])
                    tint = (*_ERROR_TINT, int(strengths[node, column]))
                    dpg.highlight_table_cell(table, row, column + 1, tint)
