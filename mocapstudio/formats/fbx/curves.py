"""FBX curves as our tracks, where those give the very same motion."""

from array import array

import numpy as np

from mocapstudio.formats.fbx.take import KEY_WIDTH, Interpolation, Take
from mocapstudio.interpolation.curves import of_track
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Curve, Track
from mocapstudio.model.channels import Channel

_ON_A_FRAME = 1e-4  # frames; FBX's clock does not divide every rate


def track_of(take: Take, keys: "array[float]") -> Track | None:
    """The nearest track to a curve, within the take's span. Its joint and channel are yet to be set."""
    rows = np.frombuffer(keys).reshape(-1, KEY_WIDTH)
    seconds, values, kinds = rows[:, :3].T
    times = (seconds - take.start) * take.rate
    times = np.where(np.abs(times - np.rint(times)) < _ON_A_FRAME, np.rint(times), times)
    if not np.isfinite(rows).all() or not np.isfinite(times).all() or (np.diff(times) <= 0).any():
        return None
    kinds, slopes, chords = kinds[:-1], rows[:, 3:] / take.rate, np.diff(values) / np.diff(times)
    is_cubic, is_held = kinds == Interpolation.CUBIC, kinds < Interpolation.LINEAR
    slopes[:-1, 1], slopes[1:, 0] = (np.where(is_cubic, s, chords) for s in (slopes[:-1, 1], slopes[1:, 0]))
    if not np.isfinite(slopes).all():
        return None
    if is_cubic.any():
        track = Track(0, Channel.ANGLE, times, values[:, None], Curve("hermite"), slopes[..., None])
    else:
        name = "hold" if chords[is_held].any() else "linear"
        track = Track(0, Channel.ANGLE, times, values[:, None], Curve(name))
    return _cut(track, take.frame_count - 1)


def _cut(track: Track, last: int) -> Track:
    """Keys before frame 0 or after the last give way to one there, on the same curve."""
    times, fitted = np.unique(np.clip(track.times, 0, last)), of_track(track)
    if np.array_equal(times, track.times):
        return track
    tangents = None
    if track.tangents is not None:
        step = 1e-5
        tangents = np.repeat(((fitted(times + step) - fitted(times - step)) / (2 * step))[:, None], 2, axis=1)
        tangents[np.isin(times, track.times)] = track.tangents[np.isin(track.times, times)]
    return Track(track.joint, track.target, times, fitted(times), track.curve, tangents)


def on_channel(track: Track, joint: int, channel: Channel, factor: float, shift: float = 0.0) -> Track:
    tangents = None if track.tangents is None else track.tangents * factor
    return Track(joint, channel, track.times, track.values * factor + shift, track.curve, tangents)


def on_frames(track: Track, frame_count: int) -> Floats:
    return of_track(track)(np.arange(float(frame_count)))[:, 0]


def baked(joint: int, channel: Channel, values: Floats) -> Track:
    """A key on every frame, or just one if they are all alike."""
    count = len(values) if np.ptp(values) else 1
    return Track(joint, channel, np.arange(float(count)), values[:count, None], Curve("linear"))
