"""The Model tab: drawing chains, the hierarchy, and the selected link's joint."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from mocapstudio.gui.controls import forms, theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row
from mocapstudio.gui.controls.widgets import Widgets, attribute, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import UsageError
from mocapstudio.rig.editing import move_start
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import Link, Structure
from mocapstudio.studio.modelling import Plane, Step

_STEPS: dict[Step, tuple[str, str]] = {
    "select": ("Select", "Click a link to select it, and drag its ends to move them"),
    "chain": ("New chain", "Click its points in the view. Start on a link, and it is attached there."),
    "root": ("Root link", "Click its two ends. It belongs to no chain, and turns about its middle."),
}
_PLANES: dict[Plane, tuple[str, str]] = {
    "front": ("Front", "Look at the front, and draw on the X-Y plane"),
    "side": ("Side", "Look at the side, and draw on the Z-Y plane"),
    "top": ("Top", "Look from above, and draw on the X-Z plane"),
}
_KINDS = {
    "ball": "ball and socket",
    "revolute": "revolute (a hinge)",
    "prismatic": "prismatic (a slide)",
    "fixed": "fixed",
}


def build_start(ui: Widgets, commands: dict[str, Command], tab: str) -> None:
    """What the figure tabs show while the document has no figure."""
    ui.heading("No figure yet", first=True)
    ui.hint("Draw chains of links, pose them by dragging, and key the poses. It exports as a clip does.")
    for name in ("new_figure", "figure_from_clip", "load_figure"):
        ui.command(commands[name], tip="", name=f"{tab}.{name}", width=-1, primary=name == "new_figure")


def build_model_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def build(ui: Widgets, has_figure: bool) -> None:
        if has_figure:
            _drawing(ui, app, commands)
            link_list(ui, app, "link", 5)
            ui.rebuilt(partial(_layout_of_link, app), partial(_inspector, app))
        else:
            build_start(ui, commands, "model")

    ui.rebuilt(lambda: app.side_tab == "model" and app.document.drawn is not None, build)


def _drawing(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    modelling = app.modelling

    def set_grid(step: float) -> None:
        if not 1e-6 <= step <= 1e9:
            raise UsageError("the grid's step must be above zero")
        modelling.grid = step

    with ui.row():
        ui.choice(_STEPS, lambda: modelling.step, modelling.begin, "step")
        with ui.shown_while(lambda: modelling.step == "chain"):
            ui.command(commands["finish"], "Done", enabled=lambda: len(modelling.points) > 1)
    with ui.row():
        ui.choice(_PLANES, lambda: modelling.plane, modelling.face, "plane")
        ui.text("at", theme.DIM)
        tip = "Where the work plane lies, along the direction that it faces"
        ui.number("the plane's place", *attribute(modelling, "depth"), tip, "plane.depth", 56)
        tip = "Look in perspective; the plane stays"
        ui.button("3D", lambda: app.editor.look_at(modelling.figure, 35, -20, False), tip, "plane.3d")
    with ui.row():
        tip = "Points go to the grid, and to the ends and middles of links"
        ui.checkbox("Snap to a grid of", *attribute(modelling, "snaps"), tip, "snap")
        ui.number("the grid's step", lambda: modelling.grid, set_grid, name="snap.grid", width=56)
        ui.unit(app.length_unit)


@lru_cache(maxsize=1)
def _tree(structure: Structure) -> dict[int, Row]:
    def line(link: Link, depth: int) -> Row:
        note = "root" if link.is_root else "" if link.kind is JointKind.BALL else str(link.kind)
        note = "not attached" if link.parent is None and not link.is_root and structure.root else note
        return Row(link.name, note, parent=link.parent, depth=depth)

    return {row.link.id: line(*row) for row in structure.rows()}


def link_list(ui: Widgets, app: WindowState, name: str, most_rows: int = 6) -> None:
    editor = app.editor
    selected = attribute(editor, "selected_id")
    forms.choice_list(ui, lambda: _tree(editor.drawn.figure.structure), *selected, name, most_rows)
    with ui.shown_while(lambda: not editor.drawn.figure.links):
        ui.hint("Nothing yet. On the Model tab, press “New chain” and click in the view.")


def _layout_of_link(app: WindowState) -> object:
    """What decides which controls the inspector has."""
    link = app.editor.selected
    return link and (link.id, link.channels, link.is_root, type(link.limits))


def _inspector(app: WindowState, ui: Widgets, layout: object) -> None:
    if (first := app.editor.selected) is None:
        return
    modelling, link_id = app.modelling, first.id

    def figure() -> Figure:
        return app.editor.drawn.figure

    def link() -> Link:
        return figure().link(link_id)

    def change(name: str, method: Callable[..., Figure]) -> Callable[..., None]:
        """An action that calls `method` on this link, with the arguments that it is given."""
        return lambda *arguments, **options: modelling.remodel(
            name, lambda old: method(old, link_id, *arguments, **options), bool(app.pointer.down)
        )

    def end_row(label: str, end: int, move: Callable[..., Figure], name: str) -> None:
        put = change("Move a joint", move)
        forms.vector_row(
            ui,
            label,
            lambda: figure().rest_ends(link_id)[end],
            put,
            "In the rest figure",
            name,
            app.length_unit,
        )

    with ui.row("Name", forms.LABELS):
        ui.field(lambda: link().name, change("Rename a link", Figure.rename), name="link.name", width=207)
    end_row("Start" if first.is_root else "Joint at", 0, move_start, "link.joint")
    end_row("End at", 1, Figure.move_tip, "link.end")
    tip, set_length = "All that lies beyond the link moves along", change("Set a length", Figure.set_length)
    forms.number_row(
        ui, "Length", lambda: figure().length(link_id), set_length, tip, "link.length", unit=app.length_unit
    )
    if not first.is_root:
        with ui.row():
            tip = "Then click a point on any other link; it becomes this chain's pivot"
            attach = ui.button("Attach chain…", partial(modelling.begin, "attach"), tip, "link.attach")
            ui.lit_while(attach, lambda: modelling.step == "attach")
            ui.button(
                "Detach",
                change("Detach a chain", Figure.detach),
                "Leave this chain fixed in the world",
                "link.detach",
                lambda: figure().chain(link_id)[0].parent is not None,
            )
            ui.button("Mirror", modelling.mirror, "Add this chain's image on the other side", "link.mirror")
    with ui.row():
        tip = "Its chain closes the gap"
        ui.button("Delete link", change("Delete a link", Figure.delete_link), tip, "link.delete")
        if not first.is_root:
            tip = "Chains attached to it come loose"
            ui.button("Delete chain", change("Delete a chain", Figure.delete_chain), tip, "link.delete_chain")
    if not first.is_root:  # last, since its rows come and go
        _joint(ui, app, link, change, figure().length(link_id))


def _joint(
    ui: Widgets, app: WindowState, link: Callable[[], Link], change: Callable[..., Any], length: float
) -> None:
    kind, set_limits = link().kind, change("Set limits", Figure.set_limits)

    def limit(on: bool) -> None:
        held = app.modelling.limits_switched_off
        if not on:
            held[link().id, kind] = link().limits
            set_limits()
        elif isinstance(old := held.get((link().id, kind)), Range):
            set_limits((old.low, old.high))
        elif isinstance(old, Cone):
            set_limits(swing=old.swing, twist=(old.twist.low, old.twist.high))
        elif kind in (JointKind.REVOLUTE, JointKind.PRISMATIC):
            set_limits((-90, 90) if kind is JointKind.REVOLUTE else (0, float(f"{length:.3g}")))
        else:
            set_limits(swing=60, twist=(-45, 45))

    with ui.row("Joint", forms.LABELS):
        set_kind = change("Set a joint", Figure.set_joint)
        ui.combo(_KINDS, lambda: str(link().kind), set_kind, name="link.kind", width=207)
    if kind is JointKind.FIXED:
        return
    if str(kind) in _KINDS:
        tip = "Of the hinge, the slide, or a ball's twist. Only its direction matters."
        # Scaled so that typing one part leaves the others as they were shown.
        forms.vector_row(
            ui,
            "Axis",
            lambda: np.array(link().axis) / np.abs(link().axis).max(),
            partial(change("Set an axis", Figure.set_joint), kind),
            tip,
            "link.axis",
        )
    with ui.row("Limits", forms.LABELS):
        tip = "They hold while posing and between keys"
        ui.checkbox("", lambda: link().limits is not None, limit, tip, "link.limited")
    if isinstance(link().limits, Range):
        is_hinge = kind is JointKind.REVOLUTE
        unit: forms.Unit = "°" if is_hinge else app.length_unit
        _range_rows(
            ui, "", "limit", lambda: link().limits, set_limits, 180.0 if is_hinge else 2 * length, unit
        )
    elif isinstance(link().limits, Cone):

        def cone() -> Any:
            return link().limits

        def set_cone(**changes: object) -> None:
            set_limits(**{"swing": cone().swing, "twist": (cone().twist.low, cone().twist.high)} | changes)

        field, tip = fields_of(cone, set_cone), "How far the link may lean from its axis, in degrees"
        forms.number_row(ui, "Swing", *field("swing"), tip, "limit.swing", (0, 180), unit="°")
        _range_rows(ui, "Twist ", "limit.twist", *field("twist"), 180.0, "°")


def _range_rows(
    ui: Widgets,
    title: str,
    name: str,
    get: Callable[[], Any],
    put: Callable[[tuple[float, float]], object],
    reach: float,
    unit: forms.Unit,
) -> None:
    """One end pushes the other, so that they never cross."""
    ends = {
        "low": ("from", lambda low: put((low, max(low, get().high)))),
        "high": ("to", lambda high: put((min(high, get().low), high))),
    }
    for end, (word, setter) in ends.items():
        getter = partial(lambda end: getattr(get(), end), end)
        label, tip = f"{title}{word}".capitalize(), "Measured from the rest pose"
        forms.number_row(ui, label, getter, setter, tip, f"{name}.{end}", (-reach, reach), unit=unit)
