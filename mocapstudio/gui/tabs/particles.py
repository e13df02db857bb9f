"""The Particles tab: the simulation, its emitters and its forces."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mocapstudio.gui.controls import forms, theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row
from mocapstudio.gui.controls.widgets import Binding, Widgets, attribute, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.model.markers import Marker
from mocapstudio.particles.settings import Emitter
from mocapstudio.studio import edits

# For each setting: its label, a tooltip, any slider's ends, and whether the slider is logarithmic.
Rows = dict[str, tuple[str, str, tuple[float, float] | None, bool]]
_EMITTER: Rows = {
    "rate": ("Rate", "Particles a second", (1, 20_000), True),
    "speed": ("Speed", "In file units a second", None, False),
    "speed_variation": (
        "Variation",
        "The most by which one is slower, as a share of the speed",
        (0, 1),
        False,
    ),
    "spread": ("Spread", "The largest angle from the direction; 180° is every way", (0, 180), False),
    "lifetime": ("Lifetime", "In seconds", (0.05, 20), True),
    "mass": ("Mass", "Heavier particles feel less drag and wind", (0.05, 20), True),
    "inherited_velocity": ("Inherits", "The share of the emitter's own velocity", (0, 2), False),
    "size": ("Size", "A particle's width, in file units", None, False),
}
_FORCES: Rows = {
    "gravity": ("Gravity", "Downward, in file units a second squared", None, False),
    "drag": ("Drag", "How strongly the air slows a particle, or carries it along", (0, 10), False),
    "bounce": ("Bounce", "The share of its speed that a particle leaves the floor with", (0, 1), False),
    "friction": ("Friction", "The share of its speed along the floor that a bounce takes", (0, 1), False),
}
_LENGTHS = {"speed": "/s", "size": "", "gravity": "/s²"}
_UNITS = {"rate": "/s", "spread": "°", "lifetime": "s"} | dict.fromkeys(
    ("speed_variation", "inherited_velocity", "bounce", "friction"), "×"
)


def build_particles_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    studio, simulation = app.studio, app.studio.simulation

    def add() -> None:
        framing = studio.prepared.cast.framing
        floor = framing.floor(app.document.stage)
        app.edit("Add an emitter", edits.add_emitter, framing.size, floor.height, app.reducer.unit)
        app.emitter_index = len(app.document.emitters) - 1

    def start_or_stop() -> None:
        simulation.running = not simulation.running
        if simulation.running != studio.playback.playing:
            studio.playback.toggle(app.document)

    def baked() -> str:
        if not app.document.emitters:
            return "Add an emitter, then attach it to a joint, a marker or a prop."
        if not (frames := simulation.baked_frames(app.document)) or not simulation.bake:
            return "Nothing is baked. Start plays the clip and simulates as it goes."
        megabytes = simulation.bake.size / 1e6
        return (
            f"Frames {frames[0]:.0f} to {frames[1]:.0f} are baked ({megabytes:.1f} MB). A change clears them."
        )

    def rows() -> dict[int, Row]:
        return {
            index: Row(e.name, f"on {e.node or 'the world'}") for index, e in enumerate(app.document.emitters)
        }

    def build(ui: Widgets, is_shown: bool) -> None:
        if not is_shown:
            return
        ui.heading("Simulation", first=True)
        with ui.row():
            has_emitters = lambda: app.document.emitters  # noqa: E731
            ui.button(
                lambda: "Stop" if simulation.running else "Start",
                start_or_stop,
                name="simulate",
                enabled=has_emitters,
                width=80,
                primary=True,
            )
            tip = "Stop, and forget what is simulated"
            ui.button("Clear bake", simulation.reset, tip, "clear_bake", lambda: simulation.bake)
            ui.button("Add emitter", add, name="add_emitter")
        with ui.slot(1.3):
            ui.hint(baked)
        forms.choice_list(ui, rows, *attribute(app, "emitter_index"), "emitter", 3)
        ui.rebuilt(
            lambda: app.emitter_index if app.emitter_index < len(app.document.emitters) else None,
            partial(_emitter, app),
        )
        with ui.shown_while(has_emitters):
            _forces(ui, app)

    ui.rebuilt(lambda: app.side_tab == "particles", build)


def _rows(ui: Widgets, app: WindowState, rows: Rows, fields: Callable[[str], Binding], name: str) -> None:
    for field, (label, tip, limits, logarithmic) in rows.items():
        unit = partial(app.length_unit, _LENGTHS[field]) if field in _LENGTHS else _UNITS.get(field, "")
        forms.number_row(ui, label, *fields(field), tip, f"{name}.{field}", limits, logarithmic, unit=unit)


def _emitter(app: WindowState, ui: Widgets, index: int) -> None:
    def emitter() -> Emitter:
        return app.document.emitters[index]

    def places() -> dict[Marker | str | None, str]:
        document = app.document
        found: dict[Marker | str | None, str] = {None: "the world"}
        found |= {marker: f"{marker.name} (marker)" for marker in document.markers if any(marker.offset)}
        return found | {name: name for name in document.skeleton.names * (not document.is_empty)}

    def attach(place: Marker | str | None) -> None:
        skeleton, offset = app.document.skeleton, (0.0, 0.0, 0.0)
        if isinstance(place, Marker):
            offset, place = place.offset, skeleton.names[skeleton.index_of_id(place.joint)]
        app.edit("Attach an emitter", edits.set_emitter, index, node=place, offset=offset)

    def remove() -> None:
        app.edit(
            "Delete an emitter", lambda d: replace(d, emitters=d.emitters[:index] + d.emitters[index + 1 :])
        )
        app.emitter_index = max(index - 1, 0)

    fields = fields_of(emitter, partial(app.edit, "Change an emitter", edits.set_emitter, index))
    with ui.row("Name", forms.LABELS):
        ui.field(*fields("name"), name="emitter.name", width=104)
        forms.colour_button(ui, *fields("colour"), "emitter.colour")
        ui.button("Delete", remove, name="emitter.delete", width=65)
    with ui.row("Attached to", forms.LABELS):
        ui.combo(places, lambda: emitter().node, attach, name="emitter.node", width=207)
    tip = "In the frame of what it is attached to"
    forms.vector_row(ui, "Offset", *fields("offset"), tip, "emitter.offset", app.length_unit)
    forms.vector_row(ui, "Direction", *fields("direction"), tip, "emitter.direction")
    _rows(ui, app, _EMITTER, fields, "emitter")


def _forces(ui: Widgets, app: WindowState) -> None:
    fields = fields_of(lambda: app.document.forces, partial(app.edit, "Change the forces", edits.set_forces))
    floor, set_floor = fields("floor")

    def use_floor(on: bool) -> None:
        set_floor(round(app.studio.prepared.cast.framing.floor(app.document.stage).height, 4) if on else None)

    ui.heading("Forces")
    _rows(ui, app, _FORCES, fields, "forces")
    forms.vector_row(
        ui, "Wind", *fields("wind"), "The air's velocity", "forces.wind", partial(app.length_unit, "/s")
    )
    with ui.row("Floor", forms.LABELS):
        tip = "Whether particles bounce on the floor"
        ui.checkbox("", lambda: floor() is not None, use_floor, tip, "forces.has_floor")
        with ui.shown_while(lambda: floor() is not None, horizontal=True):
            ui.text("at height", theme.DIM)
            ui.number("the floor's height", lambda: floor() or 0.0, set_floor, name="forces.floor", width=65)
            ui.unit(app.length_unit)
    tip = "The same seed gives the same particles"
    forms.number_row(ui, "Seed", *fields("seed"), tip, "forces.seed", whole=True)
