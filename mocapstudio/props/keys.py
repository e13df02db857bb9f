"""A prop's keys, as the inspector shows them: every frame on which any of its channels has a point."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation import curves, key_edits
from mocapstudio.model.animation import Track
from mocapstudio.model.skeleton import Vector
from mocapstudio.problems import UsageError, quoted
from mocapstudio.props.editing import with_prop
from mocapstudio.props.scene import CHANNELS, Prop, Scene


class Key(NamedTuple):
    frame: float
    translate: Vector = (0.0, 0.0, 0.0)
    rotate: Vector = (0.0, 0.0, 0.0)  # degrees
    scale: Vector = (1.0, 1.0, 1.0)
    angle: float = 0.0  # degrees about the prop's axis

    @property
    def values(self) -> tuple[float, ...]:
        """One for each of `CHANNELS`."""
        return *self.translate, *self.rotate, *self.scale, self.angle


def prop_keys(scene: Scene, prop_id: int) -> tuple[Key, ...]:
    """In order of time. A channel with no point on a key's frame shows its curve's value there."""
    tracks = scene.prop(prop_id).tracks
    if not tracks:
        return ()
    frames = np.array(key_edits.key_times(tracks))
    table = np.empty((len(frames), len(tracks)))
    for column, track in enumerate(tracks):
        period, turns = scene.frame_count - 1, CHANNELS[column].turns
        loop = curves.Loop(period, turns) if track.wrap and period else None
        keys = curves.Keys(track.times, track.values[:, None], None)
        table[:, column] = curves.fit(track.curve, keys, loop)(frames)[:, 0, 0]
        table[frames.searchsorted(track.times), column] = track.values[:, 0]
    return tuple(
        Key(frame, (x, y, z), (rx, ry, rz), (sx, sy, sz), angle)
        for frame, (x, y, z, rx, ry, rz, sx, sy, sz, angle) in zip(
            frames.tolist(), table.tolist(), strict=True
        )
    )


def create_key(scene: Scene, prop_id: int, frame: float) -> Scene:
    """A new key that is a copy of the one before it; of the first, if it comes before them all."""
    prop, keys = scene.prop(prop_id), prop_keys(scene, prop_id)
    _require_free(prop, frame)
    if keys:
        copied = next((key for key in reversed(keys) if key.frame < frame), keys[0])
        pairs = zip(prop.tracks, copied.values, strict=True)
        tracks = tuple(key_edits.with_key(track, frame, value) for track, value in pairs)
    else:
        tracks = tuple(
            Track(prop.id, channel, np.array([frame]), np.array([[value]]), prop.curve, wrap=prop.wrap)
            for channel, value in zip(CHANNELS, Key(frame).values, strict=True)
        )
    return with_prop(scene, replace(prop, tracks=tracks))


def set_key(scene: Scene, prop_id: int, key: Key) -> Scene:
    """New values for the key on `key.frame`, as in `key._replace(scale=...)`. Only changes touch a curve."""
    prop = scene.prop(prop_id)
    _require_key(prop, key.frame)
    shown = next(old for old in prop_keys(scene, prop_id) if old.frame == key.frame)
    tracks = tuple(
        track if new == old else key_edits.with_key(track, key.frame, new)
        for track, old, new in zip(prop.tracks, shown.values, key.values, strict=True)
    )
    return with_prop(scene, replace(prop, tracks=tracks))


def move_key(scene: Scene, prop_id: int, frame: float, to: float) -> Scene:
    prop = scene.prop(prop_id)
    _require_key(prop, frame)
    if to == frame:
        return scene
    _require_free(prop, to)
    tracks = tuple(key_edits.with_key_moved(track, frame, to) for track in prop.tracks)
    return with_prop(scene, replace(prop, tracks=tracks))


def delete_keys(scene: Scene, prop_id: int, frames: Iterable[float]) -> Scene:
    """A channel that would lose its every point keeps its first value. With no keys left, the prop rests."""
    prop, gone = scene.prop(prop_id), list(frames)
    for frame in gone:
        _require_key(prop, frame)
    left = [frame for frame in key_edits.key_times(prop.tracks) if frame not in gone]
    tracks = (
        key_edits.without_keys(track, gone)
        or replace(track, times=np.array(left[:1]), values=track.values[:1])
        for track in prop.tracks
    )
    return with_prop(scene, replace(prop, tracks=tuple(tracks) if left else ()))


def _require_key(prop: Prop, frame: float) -> None:
    if frame not in key_edits.key_times(prop.tracks):
        raise UsageError(f"{quoted(prop.name)} has no key on frame {frame:g}; create one first")


def _require_free(prop: Prop, frame: float) -> None:
    if frame in key_edits.key_times(prop.tracks):
        raise UsageError(f"{quoted(prop.name)} already has a key on frame {frame:g}; choose another frame")
