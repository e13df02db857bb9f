"""From a document and a frame to a shot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocapstudio.document.document import Document
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.document.viewing import Camera
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.markers import Marker, marker_positions, markers_on
from mocapstudio.particles.bake import Particles
from mocapstudio.rendering import figures, overlay
from mocapstudio.rendering.cameras import FilmCamera
from mocapstudio.rendering.cast import Actor, Cast, pose_at
from mocapstudio.rendering.props import prop_meshes
from mocapstudio.rendering.shot import Pane, Patch, Rectangle, Shot, Text
from mocapstudio.rendering.sparks import spark_rows

_GHOST = np.array([0.86, 0.89, 0.95, 0.3])
_TRAIL_SEGMENTS = 20_000  # in one picture; longer trails skip frames


@dataclass(frozen=True)
class Extras:
    """What a picture shows besides the document itself."""

    particles: Particles | None = None
    title: tuple[str, str] | None = None  # in place of the original's label and caption
    colours: Floats | None = None  # RGBA for the bones that start at each of the original's nodes
    ghosts: Sequence[Floats] = ()


def stage(
    document: Document,
    cast: Cast,
    camera: Camera,
    frame: float,
    size: tuple[int, int],
    scale: float = 1.0,
    extras: Extras | None = None,
) -> Shot:
    """The picture of `frame`. `scale` sizes the lettering and the lines."""
    scene = _Scene(document, cast, frame, scale, extras or Extras())
    is_overlaid = document.display.layout == "overlaid" and len(cast.actors) > 1
    groups = [cast.actors] if is_overlaid else [(actor,) for actor in cast.actors]
    rig = FilmCamera(camera, cast.whole_framing, document.start, document.end)
    areas = rig.panes(len(groups), *size)
    lettering: list[Text | Patch] = []
    for area, actors in zip(areas, groups, strict=True):
        lettering += overlay.labels(
            area, [(actor.layer.colour, *scene.title(actor)) for actor in actors], scale
        )
    if document.display.colour_by_error and len(cast.actors) > 1:
        unit = document.file_unit
        top = cast.error_scale * (unit.centimetres if unit else 1.0)
        lettering += overlay.legend(size, top, "cm" if unit else "file units", scale)
    panes = [scene.pane(area, actors) for area, actors in zip(areas, groups, strict=True)]
    for index, (actor, *_) in enumerate(groups):
        if actor.layer.source.has_own_skeleton and camera.mode == "follow":
            follower = FilmCamera(camera, cast.framing_of(actor), document.start, document.end)
            panes[index] = replace(panes[index], view=follower.view(frame, areas[0]))
    return Shot(
        size=size,
        view=rig.view(frame, areas[0]),
        panes=panes,
        overlay=lettering,
        stage=document.stage,
        figure_size=cast.framing.size,
        floor_height=cast.framing.floor_height,
        heading=cast.framing.heading,
    )


class _Scene:
    """Every figure's pose on one frame."""

    def __init__(self, document: Document, cast: Cast, frame: float, scale: float, extras: Extras) -> None:
        self.document, self.cast, self.frame, self.scale = document, cast, frame, scale
        self.markers, self.to_upright = document.traced, cast.framing.upright.T
        self.extras, self.original = extras, cast.actors[0]
        self.guests = [actor for actor in cast.actors if actor.layer.source.has_own_skeleton]
        self.motions = {x: x.motion if x in self.guests else document.dressed(x.motion) for x in cast.actors}
        self.poses = {actor: pose_at(motion, frame) for actor, motion in self.motions.items()}
        self.nodes = {actor: pose.positions()[0] @ self.to_upright for actor, pose in self.poses.items()}
        chosen = [actor for actor in cast.actors if actor.layer.label == document.display.trail_method]
        self.trailed = chosen or cast.actors
        self.trail_frames = self._trail_frames()

    def title(self, actor: Actor) -> tuple[str, str]:
        """A figure's name and caption."""
        if isinstance(source := actor.layer.source, SecondClip):
            return actor.layer.label, source.moment(self.frame * actor.motion.frame_time)
        if actor is not self.original:
            return actor.layer.label, actor.caption
        document, frame = self.document, round(self.frame)
        is_alone = document.capture is None and len(self.motions) == 1
        name = ("animation" if document.has_figure else "scene") if is_alone else actor.layer.label
        return self.extras.title or (name, f"frame {frame}{', a key' if frame in document.keys else ''}")

    def _markers_of(self, actor: Actor) -> tuple[Marker, ...]:
        skeleton = actor.motion.skeleton
        return markers_on(skeleton, skeleton.tips) if actor in self.guests else self.markers

    def _trail_frames(self) -> Ints:
        display, now = self.document.display, math.floor(self.frame + 1e-3)
        first, last = max(now - display.trail_frames, min(self.document.start, now)), now
        if display.whole_trails:
            first, last = self.document.start, self.document.end
        most = max(_TRAIL_SEGMENTS // (len(self.markers) * len(self.trailed)), 2)
        step = (last - first) // min(most, 1500) + 1
        # Multiples of the step, so that a thinned trail does not crawl as it moves.
        return np.unique([first, *range(first + -first % step, last, step), last])

    def pane(self, area: Rectangle, actors: Sequence[Actor]) -> Pane:
        display, mannequin = self.document.display, self.cast.mannequin
        solid = actors[1:] or actors  # overlaid, the original is the ghost
        girth = 1.0 if len(solid) == 1 else 0.62
        extras, upright = self.extras, self.cast.framing.upright
        solids, ghosts, lines = [], [*extras.ghosts], []
        if mannequin:
            blend = extras.colours is None
            solids = [
                (self.cast.mannequin_of(x) or mannequin).capsules(
                    self.nodes[x], self._colours(x), girth, blend
                )
                for x in solid
            ]
            if self.original not in solid and (display.ghost or len(actors) > 1):
                ghosts.append(mannequin.capsules(self.nodes[self.original], _GHOST, 1.12))
        for actor in (actor for actor in actors if actor in self.trailed):
            colour, markers = np.array([*actor.layer.colour, 1.0]), self._markers_of(actor)
            here = marker_positions(self.poses[actor], markers) @ self.to_upright
            if self.document.markers and actor not in self.guests:
                solids.append(figures.marker_balls(here[0], colour, self.cast.framing.size))
            if len(self.trail_frames) > 1:
                poses = self.motions[actor].at(self.trail_frames)
                paths = marker_positions(poses, markers) @ self.to_upright
                paths = paths if display.whole_trails else np.concatenate([paths, here])
                lines.append(figures.trails(paths, colour, 1.25 * self.scale, not display.whole_trails))
        # Props, markers and picking belong to the original's skeleton.
        hosts = [x for x in solid if x not in self.guests] or [x for x in actors if x is self.original]
        meshes = [
            mesh for actor in hosts for mesh in prop_meshes(self.document.scene, self.poses[actor], upright)
        ]
        sparks = []
        if extras.particles is not None and self.original in actors:
            sparks.append(spark_rows(extras.particles, self.document.emitters, upright))
        return Pane(
            area, solids, ghosts, lines, self.nodes[hosts[0]] if hosts else np.empty((0, 3)), meshes, sparks
        )

    def _colours(self, actor: Actor) -> Floats:
        if actor is self.original and self.extras.colours is not None:
            return self.extras.colours
        if actor in (self.original, *self.guests) or not self.document.display.colour_by_error:
            return np.array([*actor.layer.colour, 1.0])
        errors = np.linalg.norm(self.nodes[actor] - self.nodes[self.original], axis=1)
        return overlay.heat(np.nan_to_num(errors) / self.cast.error_scale)
