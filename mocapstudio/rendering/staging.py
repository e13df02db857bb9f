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
from mocapstudio.rendering.shot import Pane, Patch, PosedSkin, Rectangle, Shot, Text
from mocapstudio.rendering.sparks import spark_rows

_GHOST = np.array([0.86, 0.89, 0.95, 0.3])
_WIRE = 0.9  # pixels, its radius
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
    lettering += error_legend(document, cast, size, scale)
    panes = [scene.pane(area, actors) for area, actors in zip(areas, groups, strict=True)]
    for index, (actor, *_) in enumerate(groups):
        if actor.layer.source.has_own_skeleton and camera.mode == "follow":
            follower = FilmCamera(camera, cast.framing_of(actor), document.start, document.end)
            panes[index] = replace(panes[index], view=follower.view(frame, areas[0]))
    floor = cast.framing.floor(document.stage)
    return Shot(
        size=size,
        view=rig.view(frame, areas[0]),
        panes=panes,
        overlay=lettering,
        stage=document.stage,
        figure_size=cast.framing.size,
        floor_height=floor.height,
        floor_size=floor.size,
        heading=cast.framing.heading,
    )


def _scored(actors: Sequence[Actor], cast: Cast) -> list[Actor]:
    return [x for x in actors if x is not cast.actors[0] and not x.layer.source.has_own_skeleton]


def error_legend(document: Document, cast: Cast, size: tuple[int, int], scale: float) -> list[Text | Patch]:
    """The scale of the error colours, if they are shown."""
    display, unit, count = document.display, document.file_unit, len(_scored(cast.actors, cast))
    if not (display.colour_by_error and count):
        return []
    what = f"Worst of {count} errors" if display.layout == "overlaid" and count > 1 else "Position error"
    top = cast.error_scale * (unit.centimetres if unit else 1.0)
    return list(overlay.legend(size, top, "cm" if unit else "file units", scale, cast.error_middle, what))


class _Scene:
    """Every figure's pose on one frame."""

    def __init__(self, document: Document, cast: Cast, frame: float, scale: float, extras: Extras) -> None:
        self.document, self.cast, self.frame, self.scale = document, cast, frame, scale
        self.markers, self.to_upright = document.traced, cast.framing.upright.T
        self.extras, self.original = extras, cast.actors[0]
        self.guests = [actor for actor in cast.actors if actor.layer.source.has_own_skeleton]
        self.motions = {x: x.motion if x in self.guests else document.dressed(x.motion) for x in cast.actors}
        self.poses = {actor: pose_at(motion, frame) for actor, motion in self.motions.items()}
        self.worlds = {x: cast.framing.upright @ pose.world_matrices()[0] for x, pose in self.poses.items()}
        self.nodes = {actor: world[..., 3] for actor, world in self.worlds.items()}
        self.skins = {x: x.skin for x in cast.actors if x.skin and document.display.skin}
        self.vertices = {actor: skin.points(self.worlds[actor]) for actor, skin in self.skins.items()}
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
        display, extras, original = self.document.display, self.extras, self.original
        upright, scored = self.cast.framing.upright, _scored(actors, self.cast)
        solid = actors[1:] or actors  # overlaid, the original is the ghost
        # Figures that all had error colours could not be told apart. So the original shows the worst error,
        # and each method is a wire in its own colour, which comes out of that figure where it strays.
        wired = scored if display.colour_by_error and len(scored) > 1 else []
        solid = [actor for actor in actors if actor not in wired] if wired else solid
        solids, ghosts, lines, skins = [], [*extras.ghosts], [], []
        for actor in solid:
            colours = self._colours(actor, wired)
            if actor in self.skins:
                has_own_look = len(actors) == 1 and colours.ndim == 1  # together, they go by their colours
                skins.append(self._posed_skin(actor, None if has_own_look else colours))
            elif mannequin := self.cast.mannequin and self.cast.mannequin_of(actor):
                girth = 1.0 if len(solid) == 1 else 0.62
                solids.append(mannequin.capsules(self.nodes[actor], colours, girth, extras.colours is None))
        if mannequin := self.cast.mannequin:
            for actor in wired:
                colour = np.array([*actor.layer.colour, 1.0])
                lines.append(mannequin.wires(self.nodes[actor], colour, _WIRE * self.scale))
            if original not in solid and (display.ghost or len(actors) > 1):
                if original in self.skins:
                    skins.append(self._posed_skin(original, _GHOST))
                else:
                    ghosts.append(mannequin.capsules(self.nodes[original], _GHOST, 1.12))
        for actor in (actor for actor in actors if actor in self.trailed):
            colour, markers = np.array([*actor.layer.colour, 1.0]), self._markers_of(actor)
            here = marker_positions(self.poses[actor], markers) @ self.to_upright
            if self.document.markers and actor not in self.guests:
                solids.append(figures.marker_balls(here[0], colour, self.cast.framing.size))
            # Among wires, trails are drawn only where they were asked for.
            if len(self.trail_frames) > 1 and (not wired or self.document.markers or display.trail_method):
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
        nodes = self.nodes[hosts[0]] if hosts else np.empty((0, 3))
        return Pane(area, solids, ghosts, lines, nodes, meshes, sparks, skins=skins)

    def _posed_skin(self, actor: Actor, colours: Floats | None) -> PosedSkin:
        skin = self.skins[actor]
        return PosedSkin(skin.surfaces, self.vertices[actor], skin.normals(self.worlds[actor]), colours)

    def _colours(self, actor: Actor, wired: Sequence[Actor]) -> Floats:
        """One for all, or one for each node; on a skin, for each vertex."""
        if actor is self.original and self.extras.colours is not None:
            return self.extras.colours
        measured = wired if actor is self.original else _scored([actor], self.cast)
        if not (measured and self.document.display.colour_by_error):
            return np.array([*actor.layer.colour, 1.0])
        places = self.vertices if actor in self.skins else self.nodes
        errors = np.nan_to_num([np.linalg.norm(places[x] - places[self.original], axis=1) for x in measured])
        return overlay.heat(
            overlay.along_scale(errors.max(axis=0) / self.cast.error_scale, self.cast.error_middle)
        )
