"""Keys as FBX holds them: a straight float32 curve for each axis, with rotations as Euler angles.

The angles include the rest rotation. As a pre-rotation, assimp 5.2 would apply it and the offset twice.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mocapstudio.maths import euler
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Curve, Part, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import MocapError

Order = tuple[Channel, ...]  # three rotation channels, intrinsic
_WIDEST_STEP = 179.999  # degrees between keys; three.js loses a key that is half a turn from the one before


def own_order(joint: Joint) -> Order:
    """The joint's order, completed. With none, it is FBX's default."""
    own = [channel for channel in joint.channels if channel in ROTATIONS]
    return (*own, *(channel for channel in reversed(ROTATIONS) if channel not in own))


def euler_skeleton(skeleton: Skeleton, tracks: Iterable[Track], orders: Mapping[int, Order]) -> Skeleton:
    """With three channels for each of these tracks, and none besides. `orders` go by joint id."""
    parts = {(track.joint, track.target) for track in tracks}

    def with_channels(joint: Joint) -> Joint:
        groups = zip(
            (Part.TRANSLATION, Part.ROTATION, Part.SCALE), (POSITIONS, orders[joint.id], SCALES), strict=True
        )
        channels = tuple(channel for part, group in groups if (joint.id, part) in parts for channel in group)
        if (joint.id, Part.ROTATION) in parts:
            joint = replace(joint, rest_rotation=(0.0, 0.0, 0.0, 1.0))
        return replace(joint, channels=channels, is_end_site=joint.is_end_site and not channels, limits=None)

    return Skeleton(tuple(map(with_channels, skeleton.joints)), skeleton.up)


def euler_angles(order: Order, rotations: Floats, first: Sequence[float] = ()) -> Floats:
    """Degrees `(keys, 3)`, each the nearest to the last, or to `first`."""
    guide = np.full((len(rotations), 1, 3), np.nan)
    guide[0, 0, : len(first)] = first
    angles = euler.continuous_angles(rotations[:, None], np.array([[c.axis for c in order]]), guide)[:, 0]
    steps = np.diff(angles, axis=0)
    angles[1:] -= np.cumsum(steps - np.clip(steps, -_WIDEST_STEP, _WIDEST_STEP), axis=0)
    return angles


def euler_tracks(order: Order, track: Track, centimetres: float, first: Sequence[float] = ()) -> list[Track]:
    """A track of a whole part as one for each axis, rounded as a file in centimetres holds them."""
    values, channels, unit = track.values, tuple[Channel, ...](SCALES), 1.0
    if track.target is Part.ROTATION:
        values, channels = np.round(euler_angles(order, values, first), 10), order
    elif track.target is Part.TRANSLATION:
        channels, unit = POSITIONS, centimetres
    with np.errstate(over="ignore"):
        values = (values * unit).astype(np.float32).astype(float) / unit
    if not np.isfinite(values).all():
        raise MocapError("the clip's lengths are too large for FBX")
    return [
        Track(track.joint, channel, track.times, values[:, place, None], Curve("linear"))
        for place, channel in enumerate(channels)
    ]
