"""Controls that show a value from the studio and write changes back, so that panels hold no state."""

import math
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.theme import Colour, Item, Theme
from mocapstudio.problems import UsageError, quoted

Value = TypeVar("Value")
Action = Callable[[], object]
Binding = tuple[Callable[[], Any], Callable[[Any], object]]  # a control's `get` and `put`
Options = Mapping[Any, str] | Collection[str]  # each value's label, or values that are their own labels
_UNSET = object()


def attribute(owner: object, name: str) -> Binding:
    return lambda: getattr(owner, name), lambda value: setattr(owner, name, value)


def fields_of(get: Callable[[], object], change: Callable[..., object]) -> Callable[[str], Binding]:
    """Binds the fields of an immutable value by name. `change` takes the new one as a keyword."""
    return lambda name: (lambda: getattr(get(), name), lambda value: change(**{name: value}))


def literal(text: str) -> str:
    """A user's text as a label. ImGui would hide everything from a '##' on."""
    return theme.legible(text).replace("##", "#\u200b#")


def parse_number(text: str, what: str, whole: bool = False) -> float:
    try:
        value = float(text.strip().rstrip("°×").replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e15 or (whole and (not value.is_integer() or "," in text)):
        raise UsageError(f"{what} must be a {'whole ' if whole else ''}number, not {quoted(text)}")
    return value


class Widgets:
    """Makes controls in Dear PyGui's current container, and keeps them up to date with `refresh`.

    A control's `name` is how tests find it. Callbacks take one argument, the control's new value.
    """

    def __init__(self, look: Theme, guard: Callable[[], Any]) -> None:
        self.look, self.px, self._guard = look, look.px, guard
        self._refreshers: list[Action] = []
        self._fields: dict[Item, Action] = {}  # each with what puts its text, if it has just been left
        self._parts: list[Widgets] = []
        self.was_typing = False  # at the last refresh; the Enter or Escape that ends typing is no shortcut

    def refresh(self) -> None:
        pending = iter(self._refreshers)
        while operator.length_hint(pending):  # after an error, go on with the next control
            with self._guard():
                for refresher in pending:
                    refresher()
        self.was_typing = self.is_typing

    @property
    def is_typing(self) -> bool:
        return any(map(dpg.is_item_active, self._fields)) or any(part.is_typing for part in self._parts)

    def put_typed(self) -> None:
        """Call before a click takes effect, so that a field that it left changes what was typed for."""
        for put in self._fields.values():
            with self._guard():
                put()
        for part in self._parts:
            part.put_typed()

    def every_frame(self, action: Action) -> None:
        self._refreshers.append(action)

    def watch(self, get: Callable[[], Value], apply: Callable[[Value], object]) -> None:
        """Call `apply` with the value of `get` at first, and whenever that changes."""
        shown: Any = _UNSET

        def refresh() -> None:
            nonlocal shown
            if (value := get()) is not shown and value != shown:
                shown = value
                apply(value)

        self.every_frame(refresh)

    def rebuilt(self, get: Callable[[], Value | None], build: Callable[["Widgets", Value], object]) -> None:
        """A group that `build` fills anew whenever the value of `get` changes. For None it is empty."""
        group, part = dpg.add_group(), Widgets(self.look, self._guard)

        def rebuild(value: Value | None) -> None:
            for made in (part._refreshers, part._fields, part._parts):
                made.clear()
            dpg.delete_item(group, children_only=True)
            if value is not None:
                with inside(group):
                    build(part, value)

        self.watch(get, rebuild)
        self.adopt(part)

    def resting_unless(self, get: Callable[[], bool]) -> "Widgets":
        """For controls that are kept up to date only while they show, and once more as they are hidden."""
        part, was_shown = Widgets(self.look, self._guard), True

        def refresh() -> None:
            nonlocal was_shown
            if (is_shown := get()) or was_shown:
                part.refresh()
            was_shown = is_shown

        self._parts.append(part)
        self.every_frame(refresh)
        return part

    def adopt(self, part: "Widgets") -> None:
        self._parts.append(part)
        self.every_frame(part.refresh)

    @contextmanager
    def shown_while(self, get: Callable[[], object], horizontal: bool = False) -> Iterator[Item]:
        with dpg.group(horizontal=horizontal) as group:
            self.watch(lambda: bool(get()), lambda show: dpg.configure_item(group, show=show))
            yield group

    @contextmanager
    def pane(self, look: Item, **options: Any) -> Iterator[Item]:
        with dpg.child_window(border=False, always_use_window_padding=True, **options) as pane:
            dpg.bind_item_theme(pane, look)
            yield pane

    def lit_while(self, button: Item, get: Callable[[], bool]) -> None:
        self.watch(get, lambda on: dpg.bind_item_theme(button, self.look.chosen if on else 0))

    def _width(self, width: float) -> int:
        return -1 if width < 0 else self.px(width)

    def width_of(self, text: str) -> float:
        return self.look.width_of(theme.legible(text))

    def fitted(self, text: str, width: float) -> str:
        """With its middle left out if it is too wide: names of clips and joints differ at either end."""
        kept, fitted = len(text), text
        while kept > 2 and (over := self.width_of(fitted) / max(width, 1)) > 1:
            kept = max(min(kept - 1, int(kept / over)), 2)
            fitted = f"{text[: kept // 2]}…{text[kept // 2 - kept :]}"
        return fitted

    def explain(self, item: Item, tip: str) -> None:
        with dpg.tooltip(item, delay=0.45, hide_on_activity=True):
            dpg.bind_item_theme(dpg.last_container(), self.look.tip)
            dpg.add_text(theme.legible(tip), wrap=self.px(320), color=theme.TEXT)

    def _finish(self, item: Item, name: str, tip: str, enabled: Callable[[], object] | None = None) -> Item:
        if name:
            dpg.set_item_user_data(item, name)
        if tip:
            self.explain(item, tip)
        if enabled:
            self.watch(lambda: bool(enabled()), lambda on: dpg.configure_item(item, enabled=on))
        return item

    def _bind(self, item: Item, get: Callable[[], Any]) -> None:
        """Compared with what the control holds, so that a change that was refused is put back."""

        def refresh() -> None:
            if (value := get()) != dpg.get_value(item) and not dpg.is_item_active(item):
                dpg.set_value(item, value)

        self.every_frame(refresh)

    def text(
        self, text: str | Callable[[], str], colour: Colour = theme.TEXT, tip: str = "", **options: Any
    ) -> Item:
        item = dpg.add_text(theme.legible(text) if isinstance(text, str) else "", color=colour, **options)
        if not isinstance(text, str):
            self.watch(text, lambda value: dpg.set_value(item, theme.legible(value)))
        return self._finish(item, "", tip)

    def hint(self, text: str | Callable[[], str]) -> None:
        """Small, quiet text that wraps."""
        dpg.bind_item_font(self.text(text, theme.DIM, wrap=0), self.look.small)

    def unit(self, unit: str | Callable[[], str]) -> None:
        if unit:
            dpg.bind_item_font(self.text(unit, theme.DIM), self.look.small)

    @contextmanager
    def slot(self, rows: float) -> Iterator[None]:
        """Room that is kept whatever is in it, so that the controls below hold still."""
        with self.pane(self.look.flush, height=self.px(rows * (theme.ROW + 6) - 6), no_scrollbar=True):
            yield

    def heading(self, text: str | Callable[[], str], first: bool = False) -> None:
        if not first:
            dpg.add_spacer(height=self.px(1))
            dpg.add_separator()
        dpg.bind_item_font(self.text(text), self.look.bold)

    @contextmanager
    def row(self, label: str = "", width: float = 0, unit: str | Callable[[], str] = "") -> Iterator[None]:
        """Controls on one line, after a label in a column `width` wide."""
        with dpg.group(horizontal=True, xoffset=self.px(width)):
            if label:
                with dpg.group(horizontal=True, horizontal_spacing=self.px(4)):
                    self.text(label, theme.DIM)
                    self.unit(unit)
            with dpg.group(horizontal=True):
                yield

    def button(
        self,
        label: str | Callable[[], str],
        action: Action,
        tip: str = "",
        name: str = "",
        enabled: Callable[[], object] | None = None,
        width: float = 0,
        primary: bool = False,
    ) -> Item:
        item = dpg.add_button(callback=lambda _: action(), width=self._width(width))
        self.watch(
            lambda: label if isinstance(label, str) else label(),
            lambda text: dpg.set_item_label(item, literal(text)),
        )
        if primary:
            dpg.bind_item_theme(item, self.look.chosen)
        return self._finish(item, name, tip, enabled)

    def command(self, command: Command, label: str | Callable[[], str] = "", **options: Any) -> Item:
        """A button that has the command's label, tip, name and enabling, unless it is given others."""
        own: dict[str, Any] = {"tip": command.tip, "name": command.name, "enabled": command.enabled}
        return self.button(label or command.label, command.run, **own | options)

    def checkbox(
        self,
        label: str,
        get: Callable[[], bool],
        put: Callable[[bool], object],
        tip: str = "",
        name: str = "",
        enabled: Callable[[], object] | None = None,
    ) -> Item:
        item = dpg.add_checkbox(label=literal(label), callback=put)
        self._bind(item, get)
        return self._finish(item, name, tip, enabled)

    def selectable(
        self, label: str, get: Callable[[], bool], action: Action, name: str = "", **options: Any
    ) -> Item:
        item = dpg.add_selectable(
            label=literal(label), callback=lambda _: action(), disable_popup_close=True, **options
        )
        self._bind(item, get)
        return self._finish(item, name, "")

    def choice(
        self,
        options: Mapping[Value, tuple[str, str]],
        get: Callable[[], Value],
        put: Callable[[Value], object],
        name: str,
        tabs: bool = False,
        width: float = 0,
    ) -> None:
        """A row of buttons of which one is lit. `options` gives each value's label and tooltip."""
        lit, unlit = (self.look.chosen_tab, self.look.tab) if tabs else (self.look.chosen, 0)
        with dpg.group(horizontal=True, horizontal_spacing=self.px(2)):
            buttons = {
                value: self.button(label, lambda value=value: put(value), tip, f"{name}.{value}", width=width)  # type: ignore[misc]
                for value, (label, tip) in options.items()
            }
        self.watch(
            get, lambda now: [dpg.bind_item_theme(b, lit if v == now else unlit) for v, b in buttons.items()]
        )

    def combo(
        self,
        options: Options | Callable[[], Options],
        get: Callable[[], Value],
        put: Callable[[Value], object],
        tip: str = "",
        name: str = "",
        width: float = -1,
    ) -> Item:
        def labels() -> Mapping[Any, str]:
            listed = options() if callable(options) else options
            return listed if isinstance(listed, Mapping) else {name: name for name in listed}

        def chosen(label: str) -> None:
            for value in [value for value, text in labels().items() if literal(text) == label][:1]:
                put(value)  # unless background work has just taken it off the list

        item = dpg.add_combo(callback=chosen, width=self._width(width), height_mode=dpg.mvComboHeight_Large)
        self.watch(
            lambda: list(labels().values()),
            lambda texts: dpg.configure_item(item, items=list(map(literal, texts))),
        )
        self._bind(item, lambda: literal(labels().get(get(), str(get()))))
        return self._finish(item, name, tip)

    def slider(
        self,
        get: Callable[[], float],
        put: Callable[[float], object],
        limits: tuple[float, float],
        show: Callable[[float], str] | None,
        tip: str = "",
        name: str = "",
        logarithmic: bool = False,
        on_release: bool = False,
        width: float = -1,
    ) -> Item:
        """`put` is called throughout a drag, or with `on_release` only at its end."""
        to_track, from_track = (math.log, math.exp) if logarithmic else (float, float)
        item = dpg.add_slider_double(
            min_value=to_track(limits[0]),
            max_value=to_track(limits[1]),
            width=self._width(width),
            no_input=True,
            callback=None if on_release else lambda value: put(from_track(value)),
        )
        if on_release:
            self.every_frame(
                lambda: dpg.is_item_deactivated_after_edit(item) and put(from_track(dpg.get_value(item)))
            )
        self._bind(item, lambda: to_track(max(get(), limits[0]) if logarithmic else get()))

        def shown() -> str:
            is_held = on_release and dpg.is_item_active(item)
            return show(from_track(dpg.get_value(item)) if is_held else get()) if show else ""

        self.watch(shown, lambda text: dpg.configure_item(item, format=text.replace("%", "%%")))
        return self._finish(item, name, tip)

    def field(
        self,
        get: Callable[[], str],
        put: Callable[[str], object],
        tip: str = "",
        name: str = "",
        width: float = -1,
        **options: Any,
    ) -> Item:
        """A line of text that is put when the user presses Enter or leaves it."""
        item = dpg.add_input_text(width=self._width(width), auto_select_all=True, **options)
        put_on = -1

        def put_once() -> None:
            nonlocal put_on
            if dpg.is_item_deactivated_after_edit(item) and put_on != dpg.get_frame_count():
                put_on = dpg.get_frame_count()
                put(dpg.get_value(item))

        self._fields[item] = put_once
        self.watch(lambda: dpg.get_value(item), theme.legible)
        self.every_frame(put_once)
        self._bind(item, get)
        return self._finish(item, name, tip)

    def number(
        self,
        what: str,
        get: Callable[[], float],
        put: Callable[[Any], object],
        tip: str = "",
        name: str = "",
        width: float = 64,
        whole: bool = False,
    ) -> Item:
        def typed(text: str) -> None:
            value = parse_number(text, what, whole)
            put(int(value) if whole else value)

        return self.field(
            lambda: f"{get():.0f}" if whole else f"{round(get(), 9):z.5g}", typed, tip, name, width
        )

    def chip(self, colour: Colour) -> None:
        """A small square of colour, to stand before a line of text."""
        dpg.add_text("■", color=colour)


@contextmanager
def inside(container: Item) -> Iterator[None]:
    dpg.push_container_stack(container)
    try:
        yield
    finally:
        dpg.pop_container_stack()
