"""Angles measured between points, for a capture that has markers and no joints."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths import euler, six_d
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.markers import Marker, spanned_axes

# With a third marker to the side of each segment, this is flexion, abduction, and then the twist.
USUAL_ORDER = "YZX"


@dataclass(frozen=True)
class MarkerAngle(Marker):
    """Three `points` give the bend at the second. Six give the turn between two triples' frames."""

    points: tuple[int, ...] = ()  # nodes


def angles_along(
    clips: Iterable[Clip], angles: Sequence[MarkerAngle], orders: Sequence[str]
) -> Iterator[Floats]:
    """Degrees `(frames, angles, 3)` for consecutive clips. They are NaN where a point is not seen."""
    last_seen = np.zeros((len(angles), 3))
    for clip in clips:
        found = np.full((clip.frame_count, len(angles), 3), np.nan)
        for number, (angle, order) in enumerate(zip(angles, orders, strict=True)):
            points = clip.positions()[:, angle.points]
            if len(angle.points) == 3:
                found[:, number] = _bend(points)[:, None] * [axis == "Z" for axis in order]
                continue
            turns = spanned_axes(points[:, :3]) @ spanned_axes(points[:, 3:]).transpose(0, 2, 1)
            if (seen := np.isfinite(turns).all(axis=(1, 2))).any():
                found[seen, number] = unwrapped = _following(turns[seen], order, last_seen[number])
                last_seen[number] = unwrapped[-1]
        yield found


def _bend(points: Floats) -> Floats:
    """From 0 for a straight line to 180."""
    upper, lower = np.moveaxis(np.diff(points, axis=1), 1, 0)
    sine, cosine = np.linalg.norm(np.cross(upper, lower), axis=1), (upper * lower).sum(axis=1)
    return np.where((sine == 0) & (cosine == 0), np.nan, np.degrees(np.arctan2(sine, cosine)))


def _following(turns: Floats, order: str, before: Floats) -> Floats:
    """The middle angle stays within ±90°, so a marker that leaps cannot swap the others for good."""
    axes, guide = np.array([["XYZ".index(axis) for axis in order]]), np.zeros((len(turns), 1, 3))
    angles = euler.continuous_angles(
        six_d.to_quaternions(turns.transpose(0, 2, 1)[:, :2].reshape(-1, 6))[:, None], axes, guide
    )[:, 0]
    is_over = np.abs(angles[:, 1]) > 90
    angles[is_over] = 180 + angles[is_over] * [1, -1, 1]
    return np.unwrap(np.vstack([before, angles]), period=360, axis=0)[1:]
