"""The row of controls above the graph editor."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Binding, Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation import curve_editing
from mocapstudio.model.animation import Track
from mocapstudio.props.scene import tension_of
from mocapstudio.studio.curves import Owner


def build_curve_controls(ui: Widgets, app: WindowState, fit: Callable[[], None]) -> None:
    graph = app.graph

    def if_it_has_curves(selection: Callable[[], Owner | None]) -> Owner | None:
        return owner if (owner := selection()) in graph.owners else None

    def track() -> Track:
        assert graph.plot
        return graph.plot.track

    def selected_part(part: int, name: str) -> Binding:
        def get() -> float:
            return float(graph.points()[part][min(graph.selected)]) if graph.selected else 0.0

        return get, lambda value: graph.set_point(**{name: value})

    def show_owner(owner: Owner | None) -> None:
        graph.show(owner)
        if owner and owner.kind == "prop":
            app.props.selected_id = owner.joint
        elif owner and owner.kind == "figure":
            app.editor.selected_id = owner.joint

    show_channel = partial(graph.show, None)
    set_tension = partial(graph.change, "Set the tension", curve_editing.set_curve, "catmull-rom")
    set_wrap = partial(graph.change, "Set wrap", curve_editing.set_wrap)

    def build(ui: Widgets, has_curves: bool) -> None:
        if not has_curves:
            dpg.add_spacer(height=ui.px(theme.ROW))
            return
        with dpg.group(horizontal=True):
            tip = "Whose curves to show"
            ui.combo(lambda: graph.owners, lambda: graph.owner, show_owner, tip, "curve.owner", 150)
            tip = "Which channel to edit"
            ui.combo(
                lambda: list(graph.plots), lambda: graph.channel, show_channel, tip, "curve.channel", 128
            )
            ui.combo(
                lambda: curve_editing.curve_types(track()),
                lambda: track().curve.name,
                partial(graph.change, "Set the curve", curve_editing.set_curve),
                "The curve's type. Bézier and B-spline curves do not pass through every point.",
                "curve.type",
                124,
            )
            with ui.shown_while(lambda: track().curve.name == "catmull-rom"):
                tip = "Tension, from -1 to 1"
                ui.number(
                    "the tension", lambda: tension_of(track().curve), set_tension, tip, "curve.tension", 48
                )
            tip = "Join the end to the start, so that a loop does not pop"
            ui.checkbox("Wrap", lambda: track().wrap, set_wrap, tip, "curve.wrap")
            ui.button("Fit", fit, "Show all of the curve's values", "curve.fit")
            tip = "A point on the curve, on this frame"
            ui.button("Add", lambda: graph.add(app.studio.playback.frame, None), tip, "curve.add")
            with ui.shown_while(lambda: graph.selected):
                ui.button("Delete", graph.delete, "The selected points (Delete)", "curve.delete")
            with ui.shown_while(lambda: len(graph.selected) == 1, horizontal=True):
                ui.number("the frame", *selected_part(0, "frame"), "The point's frame", "point.frame", 56)
                ui.text("=", theme.DIM)
                ui.number("the value", *selected_part(1, "value"), "The point's value", "point.value", 76)

    # Selecting a link or a prop elsewhere shows its curves.
    for selection in (
        lambda: Owner("figure", app.editor.selected_id or 0) if app.editor.selected else None,
        lambda: Owner("prop", app.prop.id) if app.prop else None,
    ):
        ui.watch(partial(if_it_has_curves, selection), lambda owner: graph.show(owner) if owner else None)
    ui.rebuilt(lambda: app.lower_tab == "curves" and graph.plot is not None, build)
