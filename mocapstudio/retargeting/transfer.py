"""A clip's motion on a character's skeleton."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.quaternions import IDENTITY, conjugate, multiply, normalised, rotate
from mocapstudio.maths.turns import from_matrix
from mocapstudio.model.aligning import world_poses
from mocapstudio.model.channels import POSITIONS, ROTATIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.matches import Pair
from mocapstudio.model.roots import figure_roots
from mocapstudio.model.skeleton import Joint, lineage
from mocapstudio.model.up_axis import Axis, turn_between
from mocapstudio.problems import MocapError
from mocapstudio.retargeting.following import Follower
from mocapstudio.retargeting.matching import Matching
from mocapstudio.retargeting.planting import flatten_feet, keep_planted, planted_feet
from mocapstudio.retargeting.rigs import Rig
from mocapstudio.retargeting.stance import Stance

Poses = dict[int, tuple[Floats, Floats]]  # world rotations and positions on every frame, by node

_STILL = 1e-5  # of the skeleton's size: a joint that strays less from its place needs no position channels
_NEAR_HIPS = 0.1  # of that size


def retargeted(
    clip: Clip,
    character: Clip,
    corrections: Sequence[Pair] = (),
    titles: tuple[str, str] = ("the clip", "the character"),
    up: Axis | None = None,
) -> Clip:
    """`clip` on the skeleton of `character`, in its unit and with its axis up. `up` is the clip's."""
    if not clip.frame_count:
        raise MocapError(f"{titles[0]} is a skeleton with no motion to put on {titles[1]}")
    source, target = Rig(clip, titles[0], up), Rig(character, titles[1])
    matching = Matching(source, target, corrections)
    turn = turn_between(source.up, target.up)
    rotations, positions = world_poses(clip)
    if source.up != target.up:
        rotations = multiply(from_matrix(turn), rotations)
    positions = positions @ (matching.scale * turn.T)
    if twins := matching.twins:
        poses = {
            node: (multiply(rotations[:, other], twins.corrections[node]), positions[:, other])
            for node, other in twins.sources.items()
        }
    else:
        stance = Stance(matching.source, matching.used)
        planted = planted_feet(stance)
        flatten_feet(stance, planted, rotations, target.upward)
        follower = Follower(matching, stance, rotations, positions)
        keep_planted(follower, planted, positions)
        poses = follower.poses()
    is_one_tree = not twins or sum(target.parents[node] not in poses for node in poses) == 1
    made = _as_clip(target, _with_carriers(target, poses) if is_one_tree else poses, clip)
    made.origin = clip.origin._replace(
        unit=character.origin.unit,
        keys=None,
        humanoid=character.origin.humanoid,
        match=matching.described(),
    )
    return made


def _with_carriers(rig: Rig, poses: Poses) -> Poses:
    """A figure's root that lies in its pelvis, as a Biped's does, travels with that."""
    hips = next(iter(poses))
    line = lineage(rig.parents, hips)
    root = int(figure_roots(rig.skeleton)[hips])
    if root not in line or rig.distance(root, hips) > _NEAR_HIPS * (rig.reach[hips] - rig.lengths[hips]):
        return poses
    turn = multiply(poses[hips][0], conjugate(rig.rotations[hips]))
    return poses | {
        node: (
            multiply(turn, rig.rotations[node]),
            poses[hips][1] + rotate(turn, rig.positions[node] - rig.positions[hips]),
        )
        for node in line[line.index(root) : -1]
    }


@np.errstate(all="ignore")
def _as_clip(rig: Rig, poses: Poses, timing: Clip) -> Clip:
    """Nodes with no pose keep their place on their parent. Scales stay as they rest, even if mirrored."""
    rest, frames = rig.rest.transforms, timing.frame_count
    rotations, translations = (np.repeat(values, frames, axis=0) for values in rest[:2])
    axes = rig.rest.world_matrices()[0, :, :, :3]
    near = _STILL * np.ptp(rig.positions, axis=0).max()
    world: Poses = {-1: (IDENTITY, np.zeros(3))}
    joints = []
    for node, (parent, joint) in enumerate(zip(rig.parents, rig.skeleton.joints, strict=True)):
        above, origin = world[parent]
        at_rest = rig.rotations[parent] if parent >= 0 else IDENTITY
        bone = rotate(conjugate(at_rest), rig.positions[node] - (rig.positions[parent] if parent >= 0 else 0))
        relative = multiply(conjugate(at_rest), rig.rotations[node])
        world[node] = poses.get(node) or (multiply(above, relative), origin + rotate(above, bone))
        if node in poses and not joint.is_end_site:
            # What is left of a rest rotation besides `relative` is a mirror's.
            turned = multiply(conjugate(above), world[node][0])
            rotations[:, node] = normalised(multiply(turned, multiply(conjugate(relative), rest[0][0, node])))
        if node in poses:
            shift = rotate(conjugate(above), world[node][1] - origin) - bone
            if np.abs(shift).max() > near:
                unscaled = np.linalg.pinv(axes[parent]) if parent >= 0 else np.eye(3)
                translations[:, node] += rotate(at_rest, shift) @ unscaled.T
        joints.append(_with_channels_for(joint, rotations[:, node], translations[:, node]))
    if not (np.isfinite(rotations).all() and np.isfinite(translations).all()):
        raise MocapError(f"the motion's lengths on {rig.title} are too large to compute with")
    scales = None if rest.scales is None else np.repeat(rest.scales, frames, axis=0)
    skeleton = replace(rig.skeleton, joints=tuple(joints))
    return Clip.from_transforms(skeleton, timing.frame_time, Transforms(rotations, translations, scales))


def _with_channels_for(joint: Joint, rotations: Floats, translations: Floats) -> Joint:
    """It keeps its channels if they can hold its motion."""
    channels = joint.channels
    turns = np.abs(np.abs(rotations @ joint.rest_rotation) - 1).max() > 1e-12
    if turns and not set(ROTATIONS) <= set(channels):
        channels = (*(c for c in channels if not c.turns and c.axis >= 0), *rotation_channels("ZXY"))
    if (translations != joint.offset).any() and not set(POSITIONS) <= set(channels):
        own = [c for c in channels if not c.moves]
        channels = (*POSITIONS, *(own if all(c.axis >= 0 for c in own) else rotation_channels("ZXY")))
    return replace(joint, channels=channels, is_end_site=joint.is_end_site and not channels, limits=None)
