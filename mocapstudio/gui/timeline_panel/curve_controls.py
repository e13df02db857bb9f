"""The row of controls above the graph editor."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation import curve_editing
from mocapstudio.model.animation import Track
from mocapstudio.props.scene import tension_of
from mocapstudio.studio.curves import Owner


def build_curve_controls(ui: Widgets, app: WindowState, fit: Callable[[], None]) -> None:
    graph = app.graph

    def owners() -> dict[Owner | None, str]:
        return dict(graph.owners.items())

    def if_it_has_curves(selection: Callable[[], Owner | None]) -> Owner | None:
        return owner if (owner := selection()) in graph.owners else None

    def track() -> Track:
        assert graph.plot
        return graph.plot.track

    def selected_part(part: int) -> float:
        return round(float(graph.points()[part][min(graph.selected)]), 4) if graph.selected else 0.0

    def set_tension(tension: float) -> None:
        graph.change("Set the tension", lambda old: curve_editing.set_curve(old, "catmull-rom", tension))

    def build(ui: Widgets, has_curves: bool) -> None:
        if not has_curves:
            dpg.add_spacer(height=ui.px(theme.ROW))
            return
        with dpg.group(horizontal=True):
            ui.combo(
                owners,
                lambda: graph.owner,
                graph.show,
                "Whose curves to show",
                "curve.owner",
                150,
            )
            ui.combo(
                lambda: {name: name for name in graph.plots},
                lambda: graph.channel,
                lambda name: graph.show(channel=name),
                "Which channel to edit",
                "curve.channel",
                128,
            )
            ui.combo(
                lambda: {name: name for name in curve_editing.curve_types(track())},
                lambda: track().curve.name,
                lambda name: graph.change("Set the curve", lambda old: curve_editing.set_curve(old, name)),
                "The curve's type. Bézier and B-spline curves do not pass through every point.",
                "curve.type",
                124,
            )
            with ui.shown_while(lambda: track().curve.name == "catmull-rom"):
                ui.number(
                    "the tension",
                    lambda: tension_of(track().curve),
                    set_tension,
                    "Tension, from -1 to 1",
                    "curve.tension",
                    48,
                )
            ui.checkbox(
                "Wrap",
                lambda: track().wrap,
                lambda on: graph.change("Set wrap", lambda old: curve_editing.set_wrap(old, on)),
                "Join the end to the start, so that a loop does not pop",
                "curve.wrap",
            )
            ui.button("Fit", fit, "Show all of the curve's values", "curve.fit")
            ui.button(
                "Add",
                lambda: graph.add(app.studio.playback.frame, None),
                "A point on the curve, on this frame",
                "curve.add",
            )
            with ui.shown_while(lambda: graph.selected):
                ui.button("Delete", graph.delete, "The selected points (Delete)", "curve.delete")
            with ui.shown_while(lambda: len(graph.selected) == 1, horizontal=True):
                ui.number(
                    "the frame",
                    lambda: selected_part(0),
                    lambda f: graph.set_point(frame=f),
                    "The point's frame",
                    "point.frame",
                    56,
                )
                ui.text("=", theme.DIM)
                ui.number(
                    "the value",
                    lambda: selected_part(1),
                    lambda v: graph.set_point(value=v),
                    "The point's value",
                    "point.value",
                    76,
                )

    # Selecting a link or a prop elsewhere shows its curves.
    for selection in (
        lambda: Owner("figure", app.editor.selected_id or 0) if app.editor.selected else None,
        lambda: Owner("prop", app.prop.id) if app.prop else None,
    ):
        ui.watch(partial(if_it_has_curves, selection), lambda owner: graph.show(owner) if owner else None)
    ui.rebuilt(lambda: app.lower_tab == "curves" and graph.plot is not None, build)
