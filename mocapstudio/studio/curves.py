"""The curves that a document offers for editing, and putting an edited one back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from mocapstudio.document.document import Document
from mocapstudio.document.layers import Reduced, Reducing
from mocapstudio.interpolation import curve_editing, key_edits
from mocapstudio.interpolation.curve_editing import with_track
from mocapstudio.interpolation.curves import Loop
from mocapstudio.interpolation.sampling import loop_of
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import Channel
from mocapstudio.model.clip import Clip
from mocapstudio.problems import notice
from mocapstudio.props.editing import set_track
from mocapstudio.props.motion import props_animation
from mocapstudio.props.scene import CHANNEL_NAMES
from mocapstudio.studio.angles import Angles

Kind = Literal["figure", "prop", "reduced"]


class Owner(NamedTuple):
    """A link, a prop, or a joint with reduced keys or its file's own."""

    kind: Kind
    joint: int


@dataclass(frozen=True, eq=False)
class Plot:
    """One component of one track. Frames are the timeline's, and slopes are for each of those."""

    owner: Owner
    animation: Animation
    track: Track
    component: int
    first_frame: float = 0.0
    pace: float = 1.0  # the timeline's frames for each of its own
    source: Clip | None = None  # what reduced keys were fitted to

    @property
    def loop(self) -> Loop | None:
        return loop_of(self.animation, self.track)

    @property
    def last_frame(self) -> float:
        return self.first_frame + self.pace * (self.animation.frame_count - 1)

    @property
    def is_angle(self) -> bool:
        return isinstance(self.track.target, Channel) and self.track.target.turns

    def own(self, frame: float) -> float:
        return (frame - self.first_frame) / self.pace

    @property
    def frames(self) -> Floats:
        return self.first_frame + self.pace * self.track.times

    @property
    def values(self) -> Floats:
        return curve_editing.point_values(self.track)[:, self.component]

    @property
    def slopes(self) -> Floats | None:
        """Into and out of each point, `(points, 2)`."""
        return None if self.track.tangents is None else self.track.tangents[..., self.component] / self.pace

    def _sampled(self, frames: Floats) -> Floats:
        return curve_editing.sample_track(self.animation, self.track, (frames - self.first_frame) / self.pace)

    def curve(self, frames: Floats) -> Floats:
        return self._sampled(frames)[:, self.component]

    def _source_at(self, frames: Floats) -> tuple[Clip, Ints, int]:
        """The source, its frames nearest to these, and the joint's node in it."""
        assert self.source
        nearest = np.clip(np.rint(frames), 0, self.source.frame_count - 1).astype(np.int64)
        return self.source, nearest, self.source.skeleton.index_of_id(self.track.joint)

    def source_curve(self, frames: Floats) -> Floats:
        (source, rows, node), target = self._source_at(frames), self.track.target
        if isinstance(target, Channel):
            return source.coordinates[rows, source.skeleton.column_of[node, target]]
        rotations, translations, scales = source.transforms
        if target is Part.ROTATION:
            turns = rotations[rows, node]
            return turns[:, self.component] * np.copysign(1, quaternions.dot(turns, self._sampled(frames)))
        part = translations if target is Part.TRANSLATION else scales
        return np.ones(len(rows)) if part is None else part[rows, node, self.component]

    def moved(self, points: Sequence[int], own_frames: float, value: float) -> Track:
        return curve_editing.move_points(self.track, points, own_frames, value, self.component)

    def with_point(self, point: int, frame: float, value: float) -> Track:
        """`frame` is one of its own."""
        return curve_editing.set_point(self.track, point, frame, value, self.component)

    def with_slope(self, point: int, sides: Iterable[int], slope: float) -> Track:
        slopes = {("arriving", "leaving")[side]: slope * self.pace for side in sides}
        return curve_editing.set_tangent(self.track, point, self.component, **slopes)


@dataclass(frozen=True, eq=False, kw_only=True)
class AnglePlot(Plot):
    """One angle of a track of quaternions. Of the angles that give a rotation, those nearest the source's."""

    angles: Angles

    is_angle = True

    def _source_angles(self, frames: Floats) -> Floats:
        source, rows, node = self._source_at(frames)
        columns = [source.skeleton.column_of[node, channel] for channel in self.angles.channels]
        return source.coordinates[rows[:, None], np.array(columns)]

    @cached_property
    def _keys(self) -> Floats:
        return self.angles.of(self.track.values, self._source_angles(self.frames))

    @property
    def values(self) -> Floats:
        return self._keys[:, self.component]

    @property
    def slopes(self) -> Floats | None:
        if self.track.tangents is None:
            return None
        return self.angles.slopes(self.track, self._keys)[..., self.component] / self.pace

    def curve(self, frames: Floats) -> Floats:
        return self.angles.of(self._sampled(frames), self._source_angles(frames))[:, self.component]

    def source_curve(self, frames: Floats) -> Floats:
        return self._source_angles(frames)[:, self.component]

    def _turned(self, points: Sequence[int], by: float) -> Track:
        wanted = self._keys[list(points)] + by * np.eye(len(self.angles.channels))[self.component]
        return self.angles.with_angles(self.track, np.array(points), wanted) if by else self.track

    def moved(self, points: Sequence[int], own_frames: float, value: float) -> Track:
        return curve_editing.move_points(self._turned(points, value), points, own_frames, 0.0)

    def with_point(self, point: int, frame: float, value: float) -> Track:
        return curve_editing.with_point_at(self._turned([point], value - self.values[point]), point, frame)

    def with_slope(self, point: int, sides: Iterable[int], slope: float) -> Track:
        slopes = self.angles.slopes(self.track, self._keys)[point]
        slopes[list(sides), self.component] = slope * self.pace
        return self.angles.with_slopes(self.track, point, self._keys[point], slopes)


def _editable(document: Document) -> Reduced | None:
    """The reduction, or else the file's own sparse keys, which become one with the first edit."""
    if document.reduced or not document.capture or not (keys := document.capture.clip.origin.keys):
        return document.reduced
    return Reduced(keys, 0, keys.frame_count - 1, Reducing(1.0))


def owners(document: Document) -> dict[Owner, str]:
    found: dict[Owner, str] = {}
    if (drawn := document.drawn) and drawn.performance.tracks:
        found |= {Owner("figure", link.id): link.name for link in drawn.figure.links if link.channels}
    found |= {Owner("prop", prop.id): f"{prop.name} (prop)" for prop in document.scene.props if prop.tracks}
    if reduced := _editable(document):
        skeleton, ending = reduced.animation.skeleton, " (reduced)" if document.reduced else ""
        for track in reduced.animation.tracks:
            found[Owner("reduced", track.joint)] = skeleton.names[skeleton.index_of_id(track.joint)] + ending
    return found


def plots(document: Document, owner: Owner) -> dict[str, Plot]:
    """By the name of each channel. `owner` must be one of `owners`."""
    first_frame, pace, source = 0.0, 1.0, None
    if owner.kind == "prop":
        animation, tracks = props_animation(document.scene), document.scene.prop(owner.joint).tracks
        pace = animation.frame_time / (document.original.frame_time or animation.frame_time)
    elif owner.kind == "reduced":
        reduced = _editable(document)
        assert reduced
        animation, first_frame = reduced.animation, reduced.start
        tracks, pace, source = animation.tracks, reduced.pace(document.original), document.clip
    else:
        assert document.drawn
        performance = document.drawn.performance
        tracks = performance.tracks
        animation = Animation(
            document.drawn.figure.skeleton, 1 / performance.fps, performance.frame_count, tracks
        )
    found, components = dict[str, Plot](), dict[str, Plot]()
    for track in (track for track in tracks if track.joint == owner.joint):
        listed = found
        if source and track.target is Part.ROTATION:
            listed, angles = (
                components,
                Angles(source.skeleton.joints[source.skeleton.index_of_id(track.joint)]),
            )
            for channel in sorted(angles.channels, key=lambda channel: channel.axis):
                place = angles.channels.index(channel)
                found[CHANNEL_NAMES[channel]] = AnglePlot(
                    owner, animation, track, place, first_frame, pace, source, angles=angles
                )
        for component, name in enumerate(_names(track.target)):
            listed[name] = Plot(owner, animation, track, component, first_frame, pace, source)
    return found | components


def _names(target: Part | Channel) -> list[str]:
    if isinstance(target, Channel):
        return [CHANNEL_NAMES.get(target, str(target))]
    stem = {Part.ROTATION: "quaternion", Part.TRANSLATION: "translate", Part.SCALE: "scale"}[target]
    return [f"{stem}.{axis}" for axis in ("xyzw" if target is Part.ROTATION else "xyz")]


def with_curve(document: Document, owner: Owner, track: Track, frame: int) -> Document:
    if owner.kind == "prop":
        return replace(document, scene=set_track(document.scene, track))
    if owner.kind == "reduced":
        reduced = _editable(document)
        assert reduced
        animation = with_track(reduced.animation, track)
        return document.with_reduced(replace(reduced, animation=animation, edited=True))
    assert document.drawn
    performance = document.drawn.performance
    if performance.method is not None:
        notice(f"The in-betweens now follow each channel's own curve, in place of {performance.method}")
    tracks = key_edits.with_track(performance.tracks, track)
    return replace(
        document, drawn=document.drawn.performing(replace(performance, method=None, tracks=tracks), frame)
    )
