"""The graph editor's operations on one track. Each returns a new track, or raises `UsageError`.

A point is a key's index, and a component is a column of its values: 0 for a channel, 0 to 2 for a
translation or scale, 0 to 3 for a quaternion. A track's components share their times. Editing one component
of a quaternion rescales the other three, so that it stays a rotation.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.interpolation import curves, key_edits, wrapping
from mocapstudio.interpolation.sampling import loop_of
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.problems import UsageError, counted

MIN_GAP = 0.01  # frames: how near a dragged point may come to its neighbour
CURVE_TYPES = ("linear", "bezier", "bspline", "catmull-rom")


def curve_types(track: Track) -> tuple[str, ...]:
    """The curves to offer for this track, its own among them."""
    plain = "slerp" if track.target is Part.ROTATION else "linear"
    with_tangents = ("hermite",) if isinstance(track.target, Part) else ()
    return tuple(dict.fromkeys((plain, *CURVE_TYPES[1:], *with_tangents, track.curve.name)))


def point_values(track: Track) -> Floats:
    """The points as they are plotted, `(points, components)`."""
    return quaternions.normalised(track.values) if track.target is Part.ROTATION else track.values


def sample_track(animation: Animation, track: Track, frames: ArrayLike) -> Floats:
    """The curve at any frames, `(frames, components)`, as `animation` plays it before joint limits."""
    at = np.atleast_1d(np.asarray(frames, dtype=np.float64))
    values = curves.fit(track.curve, _keys(track), loop_of(animation, track))(at)[:, 0]
    if track.target is Part.ROTATION:  # of a rotation's two quaternions, the one on the points' side
        values[quaternions.dot(values, splines.linear(track.times, track.values, at)) < 0] *= -1
    return values


def with_track(animation: Animation, track: Track) -> Animation:
    """`animation` with `track` in place of the one for the same joint and target, or added."""
    return replace(animation, tracks=key_edits.with_track(animation.tracks, track))


def add_point(
    animation: Animation, track: Track, frame: float, value: float | None = None, component: int = 0
) -> Track:
    """A new point on the curve, or at `value`. Its index is `track.times.searchsorted(frame)`.

    Without a `value`, a hermite track keeps its shape exactly.
    """
    _require_finite(frame)
    if np.abs(track.times - frame).min() < MIN_GAP / 2:
        raise UsageError(f"there is already a point at frame {frame:g}; move it, or choose another frame")
    point, loop = int(track.times.searchsorted(frame)), loop_of(animation, track)
    if track.tangents is None:
        added = key_edits.with_key(track, frame, sample_track(animation, track, frame)[0])
    else:
        if loop is None and point in (0, len(track.times)):
            tangents, end = track.tangents.copy(), -1 if point else 0
            tangents[end, end] = 0.0  # the curve was flat out there, whatever this unused tangent said
            track = replace(track, tangents=tangents)
        added = key_edits.with_key(track, frame, *_hermite_at(track, frame, loop))
    return added if value is None else set_point(added, point, frame, value, component)


def move_points(
    track: Track, points: Iterable[int], frames: float, value: float, component: int = 0
) -> Track:
    """The points moved together. They stop short of any other point, so every index stays as it was.

    During a drag, call this on the track as it was when the drag began, with the whole movement so far.
    """
    _require_finite(frames, value)
    chosen = _checked(track, points, component)
    moving = np.zeros(len(track.times), dtype=np.int64)
    moving[chosen] = 1
    gaps = np.diff(track.times)
    room = np.maximum(gaps - MIN_GAP, 0.0)
    earliest, latest = (room[np.diff(moving) == side].min(initial=math.inf) for side in (1, -1))
    times = track.times + moving * min(max(frames, -earliest), latest)
    wanted = point_values(track)[chosen, component] + value
    values = _with_component(track, chosen, component, wanted) if value else track.values
    return key_edits.retimed(replace(track, values=values), times)


def set_point(track: Track, point: int, frame: float, value: float, component: int = 0) -> Track:
    """One point at a typed time and value. It may pass other points, and then its index changes."""
    _require_finite(value)
    chosen = _checked(track, [point], component)
    if track.target is Part.ROTATION and abs(value) > 1:
        raise UsageError(f"a quaternion's component is a number from -1 to 1, not {value:g}")
    values = _with_component(track, chosen, component, np.array([value]))
    return with_point_at(replace(track, values=values), point, frame)


def with_point_at(track: Track, point: int, frame: float) -> Track:
    _require_finite(frame)
    if frame in np.delete(track.times, point):
        raise UsageError(f"there is already a point at frame {frame:g}; delete it, or choose another frame")
    return key_edits.with_key_moved(track, track.times[point], frame)


def delete_points(track: Track, points: Iterable[int]) -> Track:
    if not (left := key_edits.without_keys(track, track.times[_checked(track, points)])):
        raise UsageError("a curve needs at least one point; leave one out of the selection")
    return left


def set_tangent(
    track: Track,
    point: int,
    component: int = 0,
    *,
    arriving: float | None = None,
    leaving: float | None = None,
) -> Track:
    """New slopes, per frame, into or out of a point. Give both the same to keep the curve smooth."""
    _checked(track, [point], component)
    if track.tangents is None:
        raise UsageError(f"a {track.curve.name} curve has no tangents; make it a hermite curve first")
    tangents = track.tangents.copy()
    for side, slope in enumerate((arriving, leaving)):
        if slope is not None:
            tangents[point, side, component] = slope
    return replace(track, tangents=tangents)


def set_curve(track: Track, name: str, tension: float | None = None) -> Track:
    """The same points on another type of curve. Catmull-Rom keeps its tension unless one is given."""
    turns = track.target is Part.ROTATION
    name = "slerp" if turns and name == "linear" else name
    if name == track.curve.name and tension is None:
        return track
    curve = Curve(name, (("tension", float(tension)),) if tension else ())
    values, tangents = point_values(track), None
    if name == "hermite":
        values = quaternions.sign_aligned(values) if turns else values
        tangents = np.stack([splines.cardinal_slopes(track.times, values, 0.0)] * 2, axis=1)
    changed = replace(track, values=values, curve=curve, tangents=tangents)
    curves.fit(curve, _keys(changed))  # refuses an unknown name or option
    return changed


def set_wrap(track: Track, wrap: bool) -> Track:
    return replace(track, wrap=wrap)


def closes(track: Track, loop: curves.Loop | None) -> bool:
    """Whether it wraps with a point on both the first and the last frame, which are the same instant."""
    return loop is not None and track.times[0] == 0 and track.times[-1] == loop.period


def slip(track: Track, loop: curves.Loop) -> Floats:
    """By how much the last point misses the first, whole turns aside."""
    gap = track.values[-1] - track.values[0]
    return gap - 360 * np.round(gap / 360) * loop.turns


def with_ends_joined(before: Track, after: Track, loop: curves.Loop | None) -> Track:
    """`after`, in which an edit of either end of a closed channel is made at the other too."""
    if loop is None or isinstance(after.target, Part) or not (closes(before, loop) and closes(after, loop)):
        return after
    moved_first, moved_last = after.values[[0, -1], 0] - before.values[[0, -1], 0]
    values = after.values.copy()
    if moved_last and not moved_first:
        values[0] += slip(after, loop)
    elif moved_first and not moved_last and abs(slip(before, loop)[0]) < 1e-9:
        values[-1] = values[0] + np.round(before.values[-1] - before.values[0])
    return replace(after, values=values)


def unused_points(track: Track, loop: curves.Loop | None, channel: str) -> str | None:
    """Why wrapping leaves out some of a channel's points, if it does."""
    if loop is None or isinstance(track.target, Part) or not np.ptp(track.values):
        return None
    if track.times[0] < 0 or track.times[-1] > loop.period:
        return f"its keys outside frames 0 to {loop.period:.0f} are not used"
    if closes(track, loop) and abs(slip(track, loop)[0]) > 1e-9:
        return f"frame {loop.period:.0f} is frame 0 again, and its different {channel} there is not used"
    return None


def _keys(track: Track) -> curves.Keys:
    tangents = None if track.tangents is None else track.tangents[:, None]
    return curves.Keys(track.times, track.values[:, None], tangents)


def _hermite_at(track: Track, frame: float, loop: curves.Loop | None) -> tuple[Floats, Floats]:
    """The cubic's own value and slope. Normalising a quaternion here would change the shape around it."""
    cubic, keys, apart = curves.VALUE_CURVES["hermite"], _keys(track), np.abs(track.times - frame)
    if loop is not None:
        apart = np.minimum(apart % loop.period, -apart % loop.period)
    fitted = cubic(keys) if loop is None else wrapping.looped(cubic, keys, loop, reach=0)
    step = max(float(apart.min()), MIN_GAP / 2) / 2
    near = fitted(frame + step * np.arange(-2.0, 3.0))[:, 0]
    return near[2], (near[0] - near[4] + 8 * (near[3] - near[1])) / (12 * step)  # exact for a cubic


def _with_component(track: Track, points: Ints, component: int, wanted: Floats) -> Floats:
    values = track.values.copy()
    if track.target is not Part.ROTATION:
        values[points, component] = wanted
        return values
    wanted, others = np.clip(wanted, -1.0, 1.0), values[points]
    others[:, component] = 0.0
    others[~others.any(axis=1), 0 if component == 3 else 3] = 1.0
    rotations = quaternions.normalised(others) * np.sqrt(1 - wanted**2)[:, None]
    rotations[:, component] = wanted
    # A hermite key's length shapes the curve around it, so the length stays.
    values[points] = rotations * np.linalg.norm(values[points], axis=1, keepdims=True)
    return values


def _checked(track: Track, points: Iterable[int], component: int = 0) -> Ints:
    chosen = np.array(sorted(set(points)), dtype=np.int64)
    if ((chosen < 0) | (chosen >= len(track.times))).any():
        raise UsageError(f"this curve has only {counted(len(track.times), 'point')}; select among those")
    if not 0 <= component < track.values.shape[1]:
        raise UsageError(f"a {track.target} track has no component {component}")
    return chosen


def _require_finite(*numbers: float) -> None:
    if not all(abs(number) <= 1e15 for number in numbers):
        raise UsageError("a point's frame and value must be numbers no larger than 1e15")
