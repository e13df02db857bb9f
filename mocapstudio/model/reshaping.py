"""The same motion in another unit, with another axis up, or in another rotation order."""

from dataclasses import replace

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms, tidied
from mocapstudio.model.limits import Range
from mocapstudio.model.skeleton import Joint, Skeleton, Vector
from mocapstudio.model.up_axis import AXES, Axis
from mocapstudio.problems import MocapError, UsageError, quoted


def _vector(values: Floats) -> Vector:
    x, y, z = (values + 0.0).tolist()
    return x, y, z


def scaled(clip: Clip, factor: float) -> Clip:
    """`clip` with every length multiplied by `factor`."""
    if factor == 1:
        return clip

    def times_factor(lengths: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(product := lengths * factor).all():
                raise MocapError("the clip's lengths are too large to compute with")
        return tidied(product)

    def scaled_joint(joint: Joint) -> Joint:
        limits = joint.limits
        if isinstance(limits, Range) and Channel.SLIDE in joint.channels:
            limits = Range(limits.low * factor, limits.high * factor)
        return replace(joint, offset=_vector(times_factor(np.array(joint.offset))), limits=limits)

    skeleton = Skeleton(tuple(map(scaled_joint, clip.skeleton.joints)))
    coordinates, moves = clip.coordinates.copy(), [i for i, (_, c) in enumerate(skeleton.columns) if c.moves]
    coordinates[:, moves] = times_factor(coordinates[:, moves])
    if clip.is_from_coordinates:
        return Clip.from_coordinates(skeleton, clip.frame_time, coordinates)
    transforms = clip.transforms._replace(translations=times_factor(clip.translations))
    return Clip.from_transforms(skeleton, clip.frame_time, transforms, coordinates)


def turned_up(clip: Clip, old: Axis, new: Axis) -> Clip:
    """`clip`, rest pose and all, given the quarter turn that takes axis `old` to axis `new`."""
    if old == new:
        return clip
    i, j = AXES.index(old), AXES.index(new)
    turn = np.eye(3)
    turn[:, [i, j]] = turn[:, [j, i]] * [1, -1]
    turn_quaternion = np.eye(4)
    turn_quaternion[:3, :3] = turn
    swapped = {i: j, j: i}

    def turned_joint(joint: Joint) -> Joint:
        channels = list(joint.channels)
        # Three channels of a kind can hold anything, so they stay as they are. Fewer follow their axes.
        for kind in (POSITIONS, ROTATIONS, SCALES):
            if not set(kind) <= set(channels):
                channels = [kind[swapped.get(c.axis, c.axis)] if c in kind else c for c in channels]
        return replace(
            joint,
            offset=_vector(turn @ joint.offset),
            axis=_vector(turn @ joint.axis),
            rest_rotation=(*_vector(turn @ joint.rest_rotation[:3]), joint.rest_rotation[3]),
            channels=tuple(channels),
        )

    rotations, translations, scales = clip.transforms
    transforms = Transforms(
        rotations @ turn_quaternion.T, translations @ turn.T, None if scales is None else scales @ abs(turn.T)
    )
    skeleton = Skeleton(tuple(map(turned_joint, clip.skeleton.joints)))
    return Clip.from_transforms(skeleton, clip.frame_time, transforms)


def parse_order(order: str) -> tuple[Channel, ...]:
    if sorted(order.strip().upper()) != list(AXES):
        raise UsageError(f"a rotation order names X, Y and Z once each, such as ZXY, not {quoted(order)}")
    return rotation_channels(order.strip())


def reordered(clip: Clip, order: str) -> Clip:
    """`clip` with three rotation channels in this order on every joint that has any."""
    wanted = parse_order(order)

    def reordered_joint(joint: Joint) -> Joint:
        places = [place for place, channel in enumerate(joint.channels) if channel in ROTATIONS]
        if not places:
            return joint
        after = [channel for channel in joint.channels[places[0] :] if channel not in ROTATIONS]
        return replace(joint, channels=(*joint.channels[: places[0]], *wanted, *after))

    return with_channels(clip, tuple(map(reordered_joint, clip.skeleton.joints)))


def with_channels(clip: Clip, joints: tuple[Joint, ...]) -> Clip:
    """The same transforms on `joints`, which have other channels. What they leave alone keeps its values."""
    old, new = clip.skeleton, Skeleton(joints)
    if joints == old.joints:
        return clip

    def turning(joint: Joint) -> object:
        return [channel for channel in joint.channels if channel.turns], joint.rest_rotation

    guide = np.full((clip.frame_count, len(new.columns)), np.nan)
    for column, (node, channel) in enumerate(new.columns):
        is_same = not channel.turns or turning(joints[node]) == turning(old.joints[node])
        if is_same and (node, channel) in old.column_of:
            guide[:, column] = clip.coordinates[:, old.column_of[node, channel]]
    return Clip.from_transforms(new, clip.frame_time, clip.transforms, guide)
