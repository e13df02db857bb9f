"""A prop's keys, as the inspector shows them: every frame on which any of its channels has a point."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation import curve_editing, curves, key_edits
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Track
from mocapstudio.model.channels import Channel
from mocapstudio.model.skeleton import Vector
from mocapstudio.problems import UsageError, quoted
from mocapstudio.props.editing import with_prop
from mocapstudio.props.scene import CHANNEL_NAMES, CHANNELS, Prop, Scene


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


def _key(frame: float, values: Iterable[float]) -> Key:
    x, y, z, rx, ry, rz, sx, sy, sz, angle = map(float, values)
    return Key(frame, (x, y, z), (rx, ry, rz), (sx, sy, sz), angle)


def _loop(scene: Scene, track: Track) -> curves.Loop | None:
    period = scene.frame_count - 1
    return curves.Loop(period, Channel(track.target).turns) if track.wrap and period else None


def _played(scene: Scene, track: Track, frames: Floats) -> Floats:
    keys = curves.Keys(track.times, track.values[:, None], None)
    return curves.fit(track.curve, keys, _loop(scene, track))(frames)[:, 0, 0]


def prop_keys(scene: Scene, prop_id: int) -> tuple[Key, ...]:
    """In order of time. A channel with no point on a key's frame shows its curve's value there."""
    tracks = scene.prop(prop_id).tracks
    if not tracks:
        return ()
    frames = np.array(key_edits.key_times(tracks))
    table = np.empty((len(frames), len(tracks)))
    for column, track in enumerate(tracks):
        table[:, column] = _played(scene, track, frames)
        table[frames.searchsorted(track.times), column] = track.values[:, 0]
    return tuple(map(_key, frames.tolist(), table))


def played_key(scene: Scene, prop_id: int, frame: float) -> Key:
    """The curves' values on any frame. A Bézier or B-spline curve may miss a key that is there."""
    tracks, frames = scene.prop(prop_id).tracks, np.array([float(frame)])
    return _key(frame, (_played(scene, track, frames)[0] for track in tracks)) if tracks else Key(frame)


def shown_key(scene: Scene, prop_id: int, frame: float) -> Key:
    """The key on this frame, or else the curves' values."""
    if frame not in key_edits.key_times(scene.prop(prop_id).tracks):
        return played_key(scene, prop_id, frame)
    return next(key for key in prop_keys(scene, prop_id) if key.frame == frame)


def unused_by_wrap(scene: Scene, prop: Prop) -> str | None:
    """A sentence on the keys that wrapping leaves out, if there are any."""
    for track in prop.tracks:
        name = CHANNEL_NAMES[Channel(track.target)]
        if cause := curve_editing.unused_points(track, _loop(scene, track), name):
            return f"{quoted(prop.name)} wraps, so {cause}"
    return None


def create_key(scene: Scene, prop_id: int, frame: float, values: Key | None = None) -> Scene:
    """By default a copy of the key before it; of the first, if it comes before them all."""
    prop, keys = scene.prop(prop_id), prop_keys(scene, prop_id)
    _require_free(prop, frame)

    def with_point(track: Track, value: float) -> Track:
        added = key_edits.with_key(track, frame, value)
        if frame in added.times[[0, -1]] and curve_editing.closes(added, _loop(scene, track)):
            # The key at the other end is on this very instant.
            return key_edits.with_key(track, frame, _played(scene, track, np.array([float(frame)])))
        return added

    if keys:
        copied = values or next((key for key in reversed(keys) if key.frame < frame), keys[0])
        tracks = tuple(map(with_point, prop.tracks, copied.values))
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
    shown = shown_key(scene, prop_id, key.frame)
    tracks = tuple(
        track
        if new == old
        else curve_editing.with_ends_joined(
            track, key_edits.with_key(track, key.frame, new), _loop(scene, track)
        )
        for track, old, new in zip(prop.tracks, shown.values, key.values, strict=True)
    )
    return with_prop(scene, replace(prop, tracks=tracks))


def _keyed_on(scene: Scene, prop_id: int, frame: float) -> Scene:
    if frame in key_edits.key_times(scene.prop(prop_id).tracks):
        return scene
    return create_key(scene, prop_id, frame, played_key(scene, prop_id, frame))


def put_key(scene: Scene, prop_id: int, key: Key) -> Scene:
    """As `set_key`, on a frame that need not have a key yet."""
    return set_key(_keyed_on(scene, prop_id, key.frame), prop_id, key)


def key_to_play(scene: Scene, prop_id: int, wanted: Key) -> Scene:
    """Keyed so that the prop plays these values there, also on a curve that passes its keys by."""
    frame, was = wanted.frame, played_key(scene, prop_id, wanted.frame)
    scene = _keyed_on(scene, prop_id, frame)
    is_moved, held = np.not_equal(wanted.values, was.values), shown_key(scene, prop_id, frame).values

    def outcome(values: Floats) -> tuple[Scene, Floats]:
        tried = set_key(scene, prop_id, _key(frame, np.where(is_moved, values, held)))
        return tried, np.array(played_key(tried, prop_id, frame).values)

    keyed, played = outcome(values := np.array(wanted.values))
    if np.allclose(played[is_moved], values[is_moved], rtol=1e-12, atol=1e-12):
        return keyed
    pull = outcome(values + 1)[1] - played  # a curve is linear in its points
    return outcome(values + (values - played) / np.where(pull > 0.05, pull, np.inf))[0]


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
