"""Lists that show whole rows, grow with the window, and hold any number of them."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.controls.widgets import Widgets, literal

_ROW, _PADDING, _BRANCH = 22, 2, 11
_USUAL_HEIGHT = 720  # of the window; a list has more rows in a taller one
_WIDTH = 270  # for text, in the side panel


class Row(NamedTuple):
    label: str
    note: str = ""  # quiet, at the right
    colour: theme.Colour = theme.DIM  # the note's
    parent: Hashable | None = None  # the row that it hangs from, in a tree
    depth: int | None = None


def row_list(
    ui: Widgets,
    rows: Callable[[], Mapping[Any, Row]],
    chosen: Callable[[], Collection[Any]],
    click: Callable[[Any], object],
    name: str,
    most_rows: int = 7,
    spare_share: float = 0.5,
    holds_still: bool = False,
) -> None:
    """It takes `spare_share` of the height that a taller window adds, and scrolls to a row that is chosen.

    With `holds_still`, its height does not depend on its rows, so neither does the place of what follows.
    """

    def shown_rows(count: int) -> int:
        spare = dpg.get_viewport_client_height() / ui.look.scale - _USUAL_HEIGHT
        most = max(most_rows + int(spare * spare_share // _ROW), min(most_rows, 3))
        return most if holds_still else min(count, most)

    def fill(ui: Widgets, listed: Mapping[Any, Row]) -> None:
        step, places = ui.px(_ROW), {key: place for place, key in enumerate(listed)}
        with ui.pane(ui.look.listing) as box, dpg.group(horizontal=True):
            room = ui.px(_WIDTH) - _draw_tree(ui, list(listed.values()), places)
            items = _add_rows(ui, listed, name, room)
        ui.watch(
            lambda: shown_rows(len(listed)),
            lambda count: dpg.configure_item(box, height=count * step + 2 * ui.px(_PADDING)),
        )
        lit: list[Any] = []
        settling = 0  # frames; a pane can scroll only once it has been laid out

        def light(keys: Collection[Any]) -> None:
            nonlocal settling
            new = [key for key in keys if key in items and key not in lit]
            for key in lit:
                dpg.set_value(items[key], False)
            lit[:] = [*(key for key in lit if key in keys), *new]
            for key in lit:
                dpg.set_value(items[key], True)
            settling = 3 * (len(new) == 1)

        def reveal() -> None:
            nonlocal settling
            if settling:
                settling, place, count = settling - 1, places[lit[-1]], shown_rows(len(listed))
                if not -0.5 < place - dpg.get_y_scroll(box) / step < count - 0.5:
                    dpg.set_y_scroll(box, max(place - count // 2, 0) * step)

        for key, item in items.items():
            dpg.set_item_callback(item, partial(_clicked, item, key, lit, click))
        ui.watch(chosen, light)
        ui.every_frame(reveal)

    ui.rebuilt(rows if holds_still else lambda: rows() or None, fill)


def _clicked(item: theme.Item, key: Any, lit: list[Any], click: Callable[[Any], object], _: bool) -> None:
    dpg.set_value(item, key in lit)  # it is lit by what the click brings about, and not by the click
    click(key)


def _add_rows(ui: Widgets, rows: Mapping[Any, Row], name: str, room: int) -> dict[Any, theme.Item]:
    """Not bound controls, since there can be thousands."""
    items, step = {}, ui.px(_ROW)
    notes = max(ui.width_of(note) for note in {row.note for row in rows.values()} or {""})
    with dpg.table(header_row=False, clipper=True, policy=dpg.mvTable_SizingFixedFit):
        dpg.add_table_column(width_stretch=True, no_clip=True)  # a row with no note has its room too
        dpg.add_table_column(width_fixed=True, init_width_or_weight=notes + 1)
        for key, row in rows.items():
            label = ui.fitted(row.label, room - ui.width_of(row.note))
            with dpg.table_row(height=step):
                items[key] = dpg.add_selectable(
                    label=literal(label),
                    height=step,
                    span_columns=True,
                    disable_popup_close=True,
                    user_data=f"{name}.{row.label}",
                )
                if label != row.label:
                    ui.explain(items[key], row.label)
                if row.note:
                    dpg.add_text(
                        literal(row.note), color=row.colour, indent=round(notes - ui.width_of(row.note))
                    )
    return items


def _draw_tree(ui: Widgets, rows: Sequence[Row], places: Mapping[Any, int]) -> int:
    """A dot for each row, and a line from it to its parent's. Returns the width taken."""
    if not rows or rows[0].depth is None:
        return 0
    step, branch = ui.px(_ROW), ui.px(_BRANCH)
    dots = [((min(row.depth or 0, 8) + 0.5) * branch, (place + 0.5) * step) for place, row in enumerate(rows)]
    width = round(max(x for x, _ in dots) + branch / 2)
    with dpg.drawlist(width, step * len(rows)):
        pen = Pen(dpg.add_draw_layer(), ui.look)
    for row, (x, y) in zip(rows, dots, strict=True):
        if row.parent in places:
            left, top = dots[places[row.parent]]
            pen.line(list(dict.fromkeys([(left, top), (left, y), (x, y)])), theme.FAINT)
    for x, y in dots:
        pen.dot(x, y, ui.px(4), theme.DIM)
    return width
