"""The same motion in another unit, with another axis up, or in another rotation order."""

from dataclasses import replace

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel, rotation_channels
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.coordinates import Transforms, tidied
from mocapstudio.model.limits import Range
from mocapstudio.model.skeleton import Joint, Vector
from mocapstudio.model.units import stated_unit, unit_of
from mocapstudio.model.up_axis import Axis, parse_axis, turn_between
from mocapstudio.problems import MocapError, UsageError, notice, quoted


def _vector(values: Floats) -> Vector:
    x, y, z = (values + 0.0).tolist()
    return x, y, z


def keeping_unit(made: Clip, source: Clip, factor: float = 1.0) -> Clip:
    """Of all that the source's file said, only the unit still holds."""
    if unit := stated_unit(source):
        made.origin = Origin(unit=unit.name if factor == 1 else unit_of(unit.centimetres / factor).name)
    return made


def scaled(clip: Clip, factor: float) -> Clip:
    """`clip` with every length multiplied by `factor`."""
    if factor == 1:
        return clip

    def times_factor(lengths: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            if np.isinf(product := lengths * factor).any():
                raise MocapError("the clip's lengths are too large to compute with")
        return tidied(product)

    def scaled_joint(joint: Joint) -> Joint:
        limits = joint.limits
        if isinstance(limits, Range) and Channel.SLIDE in joint.channels:
            limits = Range(limits.low * factor, limits.high * factor)
        shape = joint.shape and joint.shape.mapped(factor * np.eye(3))
        return replace(
            joint, offset=_vector(times_factor(np.array(joint.offset))), limits=limits, shape=shape
        )

    skeleton = replace(clip.skeleton, joints=tuple(map(scaled_joint, clip.skeleton.joints)))
    coordinates, moves = clip.coordinates.copy(), [i for i, (_, c) in enumerate(skeleton.columns) if c.moves]
    coordinates[:, moves] = times_factor(coordinates[:, moves])
    if clip.is_from_coordinates:
        return keeping_unit(Clip.from_coordinates(skeleton, clip.frame_time, coordinates), clip, factor)
    transforms = clip.transforms._replace(translations=times_factor(clip.translations))
    return keeping_unit(
        Clip.from_transforms(skeleton, clip.frame_time, transforms, coordinates), clip, factor
    )


def turned_up(clip: Clip, old: Axis, new: Axis) -> Clip:
    """`clip`, rest pose and all, given the turn that takes axis `old` to axis `new`."""
    if old == new:
        return clip
    turn = turn_between(old, new)
    turn_quaternion = np.eye(4)
    turn_quaternion[:3, :3] = turn
    swapped = np.abs(turn).argmax(axis=0).tolist()

    def turned_joint(joint: Joint) -> Joint:
        channels = list(joint.channels)
        # Three channels of a kind can hold anything, so they stay as they are. Fewer follow their axes.
        for kind in (POSITIONS, ROTATIONS, SCALES):
            if not set(kind) <= set(channels):
                channels = [kind[swapped[c.axis]] if c in kind else c for c in channels]
        return replace(
            joint,
            offset=_vector(turn @ joint.offset),
            axis=_vector(turn @ joint.axis),
            rest_rotation=(*_vector(turn @ joint.rest_rotation[:3]), joint.rest_rotation[3]),
            channels=tuple(channels),
            shape=joint.shape and joint.shape.mapped(turn),
        )

    rotations, translations, scales = clip.transforms
    transforms = Transforms(
        rotations @ turn_quaternion.T, translations @ turn.T, None if scales is None else scales @ abs(turn.T)
    )
    joints, up = tuple(map(turned_joint, clip.skeleton.joints)), clip.skeleton.up and new
    skeleton = replace(clip.skeleton, joints=joints, up=up)
    return keeping_unit(Clip.from_transforms(skeleton, clip.frame_time, transforms), clip)


def with_y_up(clip: Clip, given: Axis | None = None) -> Clip:
    """For a format that has Y up. Only a clip that is `given` another axis, or states one, is turned."""
    if (up := given or parse_axis(clip.skeleton.up or "Y")) == "Y":
        return clip
    notice(f"the file has {up} up, and is turned to the Y up that the output has")
    made = turned_up(clip, up, "Y")
    made.origin = clip.origin._replace(keys=None)
    return made


def parse_order(order: str) -> tuple[Channel, ...]:
    if sorted(order.strip().upper()) != list("XYZ"):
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
    old, new = clip.skeleton, replace(clip.skeleton, joints=joints)
    if joints == old.joints:
        return clip

    def turning(joint: Joint) -> object:
        return [channel for channel in joint.channels if channel.turns], joint.rest_rotation

    guide = np.full((clip.frame_count, len(new.columns)), np.nan)
    for column, (node, channel) in enumerate(new.columns):
        is_same = not channel.turns or turning(joints[node]) == turning(old.joints[node])
        if is_same and (node, channel) in old.column_of:
            guide[:, column] = clip.coordinates[:, old.column_of[node, channel]]
    return keeping_unit(Clip.from_transforms(new, clip.frame_time, clip.transforms, guide), clip)
