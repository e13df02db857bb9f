"""Putting an array of rotations on a skeleton."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.formats.arrays.layouts import WIDTHS, Layout, layout_by_shape, to_quaternions
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.joint_angles import own_order
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import skeleton_span, spread_poses
from mocapstudio.model.up_axis import AXES, guess_up_axis
from mocapstudio.problems import UsageError, counted, notice, one_of, quoted, warn

_STRETCH = 2.0  # times a bone's length: translations past this are positions in the world
_TINY_TRAVEL = 0.02  # of the skeleton's span: a root that stays this near the origin is in another unit


def numbers(given: ArrayLike, what: str, may_have_gaps: bool = False) -> Floats:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"the {what} make no array: {error}") from None
    if array.dtype.kind not in "fiu":
        raise UsageError(f"the {what} must be real numbers, not of type {array.dtype}")
    with np.errstate(all="ignore"):
        array = array.astype(np.float64)
    if len(bad := np.argwhere(~(np.abs(array) < 1e30) & ~(may_have_gaps & np.isnan(array)))):
        raise UsageError(f"the {what} hold NaN or infinity, first at index {tuple(bad[0].tolist())}")
    return array


def posed(
    rig: Clip,
    values: Floats,
    layout: Layout | None,
    frame_time: float,
    translations: Floats | None = None,
    names: Sequence[str] | None = None,
) -> Clip:
    """`values` are local rotations, by frame, of the joints `names`, or else of the skeleton's in order.

    `translations` are the root's, `(frames, 3)`, or those of the same joints. Any scale is that of `rig`.
    """
    if (skeleton := rig.skeleton).is_marker_set:
        raise UsageError("rotations need a skeleton of joints, and that one has only markers")
    if values.ndim > 2 and len(values) == 1 and _is_a_batch(values, skeleton, names):
        values = values[0]
        translations = (
            translations[0] if translations is not None and len(translations) == 1 else translations
        )
    if layout and layout.kind == "channels":
        if values.shape[1:] != (len(skeleton.columns),):
            wanted = f"(frames, {len(skeleton.columns)})"
            raise UsageError(f"the skeleton's channels need the shape {wanted}, not {values.shape}")
        return Clip.from_coordinates(skeleton, frame_time, values)
    if values.ndim == 2:
        values, translations, layout = _unflattened(values, translations, layout, skeleton, names)
    if values.ndim not in (3, 4):
        raise UsageError(f"rotations need the shape (frames, joints, numbers), not {values.shape}")
    nodes = _nodes(skeleton, values.shape[1], names)
    layout = layout or layout_by_shape(values.shape[2:])
    if np.prod(values.shape[2:]) != layout.width:
        raise UsageError(f"{layout.kind} has {layout.width} numbers a joint, and the shape is {values.shape}")
    frames, values = len(values), values.reshape(*values.shape[:2], layout.width)
    rotations = np.tile(skeleton.rest_rotations, (frames, 1, 1))
    own_axes = np.array([list(map("XYZ".index, own_order(skeleton.joints[node]))) for node in nodes]).reshape(
        -1, 3
    )
    given = to_quaternions(values, layout, own_axes)
    is_own_order = layout.kind == "euler" and not layout.order
    rotations[:, nodes] = quaternions.multiply(rotations[:, nodes], given) if is_own_order else given
    moved = _translations(rig, nodes, frames, translations)
    scales = rig.at(slice(0, 1)).scales if rig.frame_count else None
    transforms = Transforms(rotations, moved, None if scales is None else scales.repeat(frames, axis=0))
    return Clip.from_transforms(_with_room_for(skeleton, transforms), frame_time, transforms)


def _is_a_batch(values: Floats, skeleton: Skeleton, names: Sequence[str] | None) -> bool:
    """Whether a first axis of one is a model's batch, and not a single frame."""
    counts = _node_lists(skeleton, names)
    return values.shape[1] not in counts or (values.ndim > 3 and values.shape[2] in counts.keys() - {3})


def _node_lists(skeleton: Skeleton, names: Sequence[str] | None) -> dict[int, list[int]]:
    """The nodes that an array may be about, by how many they are."""
    if names is not None:
        return {len(names): list(map(skeleton.index, names))}
    joints = [node for node, joint in enumerate(skeleton.joints) if not joint.is_end_site]
    return {
        len(nodes): nodes
        for nodes in (skeleton.turning.tolist(), joints, list(range(len(skeleton))))
        if nodes
    }


def _nodes(skeleton: Skeleton, count: int, names: Sequence[str] | None) -> list[int]:
    if count not in (lists := _node_lists(skeleton, names)):
        fitting = one_of(map(str, lists))
        have = (
            f"{fitting} are named" if names else f"the skeleton has {fitting}, without or with its end sites"
        )
        raise UsageError(f"the array has {counted(count, 'joint')} on its second axis, and {have}")
    nodes = lists[count]
    if len(set(nodes)) < count:
        raise UsageError(f"joint {quoted(skeleton.names[max(nodes, key=nodes.count)])} is named twice")
    if resting := sorted(set(skeleton.turning.tolist()) - set(nodes)):
        others = f" and {counted(len(resting) - 1, 'other')}" if resting[1:] else ""
        notice(f"there is no rotation for joint {quoted(skeleton.names[resting[0]])}{others}, left at rest")
    return nodes


def _unflattened(
    rows: Floats, root: Floats | None, layout: Layout | None, skeleton: Skeleton, names: Sequence[str] | None
) -> tuple[Floats, Floats | None, Layout | None]:
    """A row is each joint's numbers in turn, perhaps after the root's position."""
    counts, length = _node_lists(skeleton, names), rows.shape[1]
    widths = [layout.width] if layout else sorted(set(WIDTHS.values()) - {1})
    fits = [
        (width, lead)
        for width in widths
        for lead in ((3, 0) if root is None else (0,))
        if (length - lead) % width == 0 and (length - lead) // width in counts
    ]
    if not fits:
        each = f"{layout.width} numbers" if layout else "3, 4, 6 or 9 numbers"
        hint = "; --layout channels reads rows as BVH has them" * (length == len(skeleton.columns))
        raise UsageError(
            f"a row has {counted(length, 'number')}, which is not {each} for each of "
            f"{one_of(map(str, counts))} joints, with or without the root's position first{hint}"
        )
    if len({width for width, _ in fits}) > 1:
        kinds = [kind for kind, width in WIDTHS.items() if width in dict(fits)]
        raise UsageError(f"these rows can be read in more than one way; --layout says which: {one_of(kinds)}")
    width, lead = fits[0]
    if lead and fits[1:]:
        warn("each row's first three numbers are taken as the root's position, and not as a rotation")
    return (
        rows[:, lead:].reshape(len(rows), (length - lead) // width, width),
        rows[:, :3] if lead else root,
        layout,
    )


def _translations(rig: Clip, nodes: list[int], frames: int, given: Floats | None) -> Floats:
    skeleton = rig.skeleton
    made = np.tile(skeleton.offsets, (frames, 1, 1))
    if given is None:
        notice("no position is given for the root, so the figure stays in one place")
    elif given.shape == (frames, len(nodes), 3) and len(nodes) > 1:
        bones = [at for at, node in enumerate(nodes) if skeleton.parents[node] >= 0]
        own, usual = (np.linalg.norm(a, axis=-1) for a in (given[:1, bones], skeleton.offsets[nodes][bones]))
        if frames and (own > _STRETCH * usual + 1e-9).sum() > len(bones) / 2:
            warn("the joints' translations are far longer than their bones, so only the root's is used")
            made[:, min(nodes)] = given[:, nodes.index(min(nodes))]
        else:
            made[:, nodes] = given
    elif given.shape in ((frames, 3), (frames, 1, 3)):
        root = _travelling_node(rig, nodes)
        made[:, root] = given.reshape(frames, 3)
        if frames and _is_in_another_unit(rig, root, made[:, root]):
            warn("the root's positions are tiny beside the bones; they must be in the skeleton's unit")
    else:
        wanted = f"({frames}, 3) for the root, or ({frames}, {len(nodes)}, 3)"
        raise UsageError(f"translations need the shape {wanted}, not {given.shape}")
    return made


def _is_in_another_unit(rig: Clip, root: int, path: Floats) -> bool:
    """A root in metres under bones in centimetres hardly leaves the origin, or the floor."""
    poses = spread_poses(rig, 9)
    if poses.scales is not None or not path.any():
        return False
    up, tiny = AXES.index(guess_up_axis(rig)) % 3, _TINY_TRAVEL * skeleton_span(rig)
    is_grounded = (
        0 < np.median(np.abs(path[:, up])) < tiny < np.abs(poses.translations[:, root, up]).min() / 5
    )
    return bool(is_grounded or np.abs(path).max() < tiny)


def _travelling_node(rig: Clip, nodes: list[int]) -> int:
    """The highest node that moves in the skeleton's own file, since still ones may stand above the hips."""
    if rig.frame_count > 1:
        some = spread_poses(rig, 9).translations
        if len(moving := np.flatnonzero(np.ptp(some, axis=0).max(axis=1) > 1e-4 * np.abs(some).max())):
            return int(moving[0])
    return min(nodes, default=0)


def _with_room_for(skeleton: Skeleton, transforms: Transforms) -> Skeleton:
    """Methods interpolate only what has channels, so whatever moves is given all three."""
    turns = np.sum(quaternions.angle_between(transforms.rotations, skeleton.rest_rotations) > 1e-9, axis=0)
    moves = np.count_nonzero(transforms.translations != skeleton.offsets, axis=(0, 2))

    def widened(node: int, joint: Joint) -> Joint:
        channels = list(joint.channels)
        if moves[node]:
            channels[:0] = [channel for channel in POSITIONS if channel not in channels]
        if turns[node]:
            channels += [channel for channel in rotation_channels("ZXY") if channel not in channels]
        return replace(joint, channels=tuple(channels), is_end_site=joint.is_end_site and not channels)

    return replace(skeleton, joints=tuple(widened(*pair) for pair in enumerate(skeleton.joints)))
