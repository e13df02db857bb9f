"""The curves that a document offers for editing, and putting an edited one back."""

from dataclasses import replace
from typing import Literal, NamedTuple

from mocapstudio.document.document import Document
from mocapstudio.document.layers import Reduced, Reducing
from mocapstudio.interpolation import key_edits
from mocapstudio.interpolation.curve_editing import with_track
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import Channel
from mocapstudio.problems import notice
from mocapstudio.props.editing import set_track
from mocapstudio.props.motion import props_animation
from mocapstudio.props.scene import CHANNEL_NAMES

Kind = Literal["figure", "prop", "reduced"]


class Owner(NamedTuple):
    """A link, a prop, or a joint with reduced keys or its file's own."""

    kind: Kind
    joint: int


class Plot(NamedTuple):
    """One component of one track, and where its frames fall on the timeline."""

    owner: Owner
    animation: Animation
    track: Track
    component: int
    first_frame: float = 0.0
    pace: float = 1.0  # the timeline's frames for each of its own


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
    first_frame, pace = 0.0, 1.0
    if owner.kind == "prop":
        animation, tracks = props_animation(document.scene), document.scene.prop(owner.joint).tracks
        pace = animation.frame_time / (document.original.frame_time or animation.frame_time)
    elif owner.kind == "reduced":
        reduced = _editable(document)
        assert reduced
        animation, first_frame = reduced.animation, reduced.start
        tracks, pace = animation.tracks, reduced.pace(document.original)
    else:
        assert document.drawn
        performance = document.drawn.performance
        tracks = performance.tracks
        animation = Animation(
            document.drawn.figure.skeleton, 1 / performance.fps, performance.frame_count, tracks
        )
    return {
        name: Plot(owner, animation, track, component, first_frame, pace)
        for track in tracks
        if track.joint == owner.joint
        for component, name in enumerate(_names(track.target))
    }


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
