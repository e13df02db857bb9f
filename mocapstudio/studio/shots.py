"""The picture that the studio shows now."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from msgspec import structs

from mocapstudio.rendering import figure_editing as workbench
from mocapstudio.rendering.shot import Shot
from mocapstudio.rendering.staging import Extras, stage
from mocapstudio.studio.modelling import PLANES, Modelling
from mocapstudio.studio.posing import Posing
from mocapstudio.studio.studio import Studio

Workshop = Modelling | Posing | None


def shot_inputs(studio: Studio, workshop: Workshop) -> tuple[object, ...]:
    """Equal for as long as the picture would be."""
    bake, frame = studio.simulation.bake, studio.playback.frame
    has_particles = bake and bake.covers(frame * bake.motion.frame_time)
    shared = studio.document, studio.prepared, studio.camera, frame, studio.view_size, has_particles
    if isinstance(workshop, Modelling):
        return *shared, workshop.editor.selected_id, workshop.plane, workshop.depth, workshop.grid
    return (*shared, workshop.editor.selected_id, workshop.onion_frames()) if workshop else shared


def playing_shot(studio: Studio, scale: float) -> Callable[[], Shot]:
    """With no workshop. What it returns holds all that it needs, so any thread may call that later."""
    document, cast, frame = studio.document, studio.prepared.cast, studio.playback.frame
    extras = Extras(studio.simulation.particles_at(document, frame))
    if studio.prepared.document.original is not document.original:  # its motions are not ready yet
        document, extras = studio.prepared.document, Extras()
    frame = min(frame, document.last_frame)
    return partial(stage, document, cast, studio.camera, frame, studio.view_size, scale, extras)


def studio_shot(studio: Studio, workshop: Workshop, scale: float) -> Shot:
    if workshop is None:
        return playing_shot(studio, scale)()
    document, cast, frame = studio.document, studio.prepared.cast, studio.playback.frame
    extras = Extras(studio.simulation.particles_at(document, frame))
    figure, is_modelling = workshop.figure, isinstance(workshop, Modelling)
    cast = workbench.posed_cast(cast, document.original, figure, None if is_modelling else frame)
    if figure.links:
        extras = replace(extras, colours=workbench.link_colours(figure, workshop.editor.selected))
    # The camera's range is that of the motion last framed, which may be a moment behind.
    document = replace(
        document,
        start=min(document.start, last := studio.prepared.document.last_frame),
        end=min(document.end, last),
    )
    if isinstance(workshop, Posing):
        drawn = workshop.editor.drawn
        state = "pose not keyed" if drawn.is_unkeyed(frame) else "a key" if frame in drawn.key_frames else ""
        ghosts = workbench.onion_skins(cast, document.original, workshop.onion_frames())
        extras = replace(extras, ghosts=ghosts, title=(f"frame {frame}", state))
        return stage(document, cast, studio.camera, frame, studio.view_size, scale, extras)

    document = replace(
        document, display=structs.replace(document.display, trail_frames=0, whole_trails=False)
    )
    if studio.camera.mode == "orbit" and studio.camera.orbit and studio.camera.orbit.flat:
        document = replace(document, stage=structs.replace(document.stage, floor=False))  # the grid shows it
    extras = replace(extras, particles=None, title=("the figure at rest", f"{workshop.plane} work plane"))
    shot = stage(document, cast, studio.camera, frame, studio.view_size, scale, extras)
    grid = workbench.work_plane(shot.view, PLANES[workshop.plane][0], workshop.depth, workshop.grid, scale)
    return replace(shot, panes=[replace(shot.panes[0], lines=[grid])])
