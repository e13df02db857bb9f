"""The inspector's operations on props, which go by id. Each returns a new scene, or raises `UsageError`."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mocapstudio.interpolation.key_edits import with_track
from mocapstudio.model.animation import Curve, Track
from mocapstudio.model.skeleton import Vector
from mocapstudio.problems import UsageError, quoted
from mocapstudio.props.scene import Prop, Scene, named_curve


def with_prop(scene: Scene, prop: Prop) -> Scene:
    """`scene` with `prop` in place of the one with its id."""
    old = scene.prop(prop.id)
    return replace(scene, props=tuple(prop if other is old else other for other in scene.props))


def add_prop(
    scene: Scene, shape: str, name: str | None = None, parent: int | str | None = None, size: float = 1.0
) -> Scene:
    """The new prop comes last in `props`. Without a name it is called after its shape."""
    if name is None:
        taken = {prop.name for prop in scene.props}
        names = (f"{shape}_{number}" if number > 1 else shape for number in itertools.count(1))
        name = next(name for name in names if name not in taken)
    prop_id = max((prop.id for prop in scene.props), default=-1) + 1
    prop = Prop(prop_id, _free_name(scene, name, prop_id), shape, parent, _vector([size] * 3))
    return replace(scene, props=(*scene.props, prop))


def rename_prop(scene: Scene, prop_id: int, name: str) -> Scene:
    return with_prop(scene, replace(scene.prop(prop_id), name=_free_name(scene, name, prop_id)))


def delete_prop(scene: Scene, prop_id: int) -> Scene:
    """Its children pass to its own parent, with their keys as they are."""
    gone = scene.prop(prop_id)
    kept = (prop for prop in scene.props if prop is not gone)
    return replace(
        scene, props=tuple(replace(p, parent=gone.parent) if p.parent == prop_id else p for p in kept)
    )


def set_parent(scene: Scene, prop_id: int, parent: int | str | None) -> Scene:
    """`parent` is a prop's id, a joint's name, or None for the world. Keys now count from there."""
    return with_prop(scene, replace(scene.prop(prop_id), parent=parent))


def set_shape(scene: Scene, prop_id: int, shape: str) -> Scene:
    return with_prop(scene, replace(scene.prop(prop_id), shape=shape))


def set_size(scene: Scene, prop_id: int, size: Sequence[float]) -> Scene:
    return with_prop(scene, replace(scene.prop(prop_id), size=_vector(size)))


def set_colour(scene: Scene, prop_id: int, colour: Sequence[float]) -> Scene:
    return with_prop(scene, replace(scene.prop(prop_id), colour=_vector(colour)))


def set_glow(scene: Scene, prop_id: int, glow: float) -> Scene:
    return with_prop(scene, replace(scene.prop(prop_id), glow=float(glow)))


def set_texture(scene: Scene, prop_id: int, image: str | os.PathLike[str] | None) -> Scene:
    texture = None if image is None else os.path.normpath(Path(image).absolute())
    return with_prop(scene, replace(scene.prop(prop_id), texture=texture))


def set_axis(scene: Scene, prop_id: int, axis: Sequence[float]) -> Scene:
    return with_prop(scene, replace(scene.prop(prop_id), axis=_vector(axis)))


def set_curve(scene: Scene, prop_id: int, name: str, tension: float = 0.0) -> Scene:
    """The curve type of all the prop's channels."""
    prop, curve = scene.prop(prop_id), named_curve(name, tension)
    tracks = tuple(replace(track, curve=curve) for track in prop.tracks)
    return with_prop(scene, replace(prop, curve=curve, tracks=tracks))


def set_wrap(scene: Scene, prop_id: int, wrap: bool) -> Scene:
    """Whether all the prop's channels wrap."""
    prop = scene.prop(prop_id)
    tracks = tuple(replace(track, wrap=wrap) for track in prop.tracks)
    return with_prop(scene, replace(prop, wrap=wrap, tracks=tracks))


def curve_of(prop: Prop) -> Curve | None:
    """That of all its channels; None if the graph editor has given them different ones."""
    found = {track.curve for track in prop.tracks} or {prop.curve}
    return None if len(found) > 1 else found.pop()


def wraps(prop: Prop) -> bool:
    """Whether all its channels do."""
    return all(track.wrap for track in prop.tracks) if prop.tracks else prop.wrap


def set_track(scene: Scene, track: Track) -> Scene:
    """One of a prop's tracks, back from the graph editor. Its `joint` is the prop's id."""
    prop = scene.prop(track.joint)
    if track.target not in [old.target for old in prop.tracks]:
        raise UsageError(f"{quoted(prop.name)} has no {track.target} curve; create a key first")
    return with_prop(scene, replace(prop, tracks=with_track(prop.tracks, track)))


def set_timing(scene: Scene, fps: float, frame_count: int) -> Scene:
    """Keys stay on their frames."""
    return replace(scene, fps=float(fps), frame_count=frame_count)


def _free_name(scene: Scene, name: str, prop_id: int) -> str:
    if any(prop.name == name.strip() and prop.id != prop_id for prop in scene.props):
        raise UsageError(f"there is already a prop {quoted(name.strip())}; choose another name")
    return name.strip()


def _vector(numbers: Sequence[float]) -> Vector:
    if len(numbers) != 3:
        raise UsageError(f"give three numbers, not {len(numbers)}")
    return float(numbers[0]), float(numbers[1]), float(numbers[2])
