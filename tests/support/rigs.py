"""One synthetic motion, rigged in the ways that exporters do."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstudio.model.channels import POSITIONS, ROTATIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton


def tipped(clip, rotation_vector, shift=(0, 0, 0)):
    """The whole figure turned about the origin, with its rest pose as it was."""
    turn = Rotation.from_rotvec(rotation_vector, True)
    rotations, moves = clip.rotations.copy(), clip.translations.copy()
    rotations[:, 0] = (turn * Rotation.from_quat(rotations[:, 0])).as_quat()
    moves[:, 0] = turn.apply(moves[:, 0]) + shift
    return Clip(clip.skeleton, clip.frame_time, rotations, moves)


def with_joints(clip, joints):
    return Clip(Skeleton(tuple(joints)), clip.frame_time, clip.rotations, clip.translations, clip.scales)


def nameless(clip):
    return with_joints(clip, (replace(joint, name=f"n{joint.id}") for joint in clip.skeleton.joints))


def below_references(clip, hips_offset, scale=None):
    """Under two still nodes, beside a still stub on the floor. `scale` is undone by the top node's."""
    size = 1 / (scale or 1)
    above = [
        Joint(1000, "World", -1, channels=POSITIONS + ROTATIONS),
        Joint(1001, "Footsteps", 0, (300.0, 0.0, 0.0), ROTATIONS),
        Joint(1002, "Footsteps_End", 1, (0.0, 0.0, 400.0), is_end_site=True),
        Joint(1003, "Reference", 0, channels=ROTATIONS),
    ]
    joints = [
        replace(
            j, parent=j.parent + 4, offset=tuple(size * np.array(j.offset if j.parent >= 0 else hips_offset))
        )
        for j in clip.skeleton.joints
    ]
    frames = (clip.frame_count, 1, 1)
    rotations = np.hstack([np.tile([[0.0, 0, 0, 1]] * 4, frames), clip.rotations])
    moves = np.hstack([np.tile([joint.offset for joint in above], frames), size * clip.translations])
    scales = np.ones_like(moves)
    scales[:, 0] = scale or 1
    return Clip(Skeleton((*above, *joints)), clip.frame_time, rotations, moves, scales if scale else None)


def with_bones_along_x(clip, keeps_rest_pose=False):
    """Each joint's X runs along its bone, and the root's Y points ahead. BVH loses the rest pose then."""
    skeleton, axes = clip.skeleton, [Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])]
    for node, children in list(enumerate(skeleton.children))[1:]:
        bone = skeleton.offsets[children[0] if children else node]
        axes.append(Rotation.align_vectors([bone], [[1, 0, 0]])[0])
    joints, rotations, moves = [], clip.rotations.copy(), clip.translations.copy()
    for node, joint in enumerate(skeleton.joints):
        back = axes[joint.parent].inv() if node else Rotation.identity()
        rotations[:, node] = (back * Rotation.from_quat(rotations[:, node]) * axes[node]).as_quat()
        moves[:, node] = back.apply(moves[:, node])
        rest = (back * axes[node]).as_quat() if keeps_rest_pose else joint.rest_rotation
        joints.append(replace(joint, offset=tuple(back.apply(joint.offset)), rest_rotation=tuple(rest)))
    return Clip(Skeleton(tuple(joints)), clip.frame_time, rotations, moves)


def quadruped():
    """It stands on Y = 0 and faces +Z, with a person's names for its limbs."""
    joints = [Joint(0, "Hips", -1, (0.0, 51.0, 0.0), POSITIONS + ROTATIONS)]

    def chain(parent, side, **offsets):
        for name, offset in offsets.items():
            is_end = name.endswith("_End")
            joints.append(
                Joint(len(joints), side + name, parent, offset, () if is_end else ROTATIONS, is_end)
            )
            parent = len(joints) - 1
        return parent

    down, paw = (0, -22, 0), (0, -3, 6)
    for side, x in (("Left", 6), ("Right", -6)):
        chain(0, side, UpLeg=(x, -4, 0), Leg=down, Foot=down, Foot_End=paw)
    chain(0, "", Tail=(0, 2, -8), Tail_End=(0, 6, -24))
    chest = chain(0, "", Spine=(0, 0, 24), Chest=(0, 0, 24))
    chain(chest, "", Head=(0, 14, 14), Head_End=(0, 0, 18))
    for side, x in (("Left", 6), ("Right", -6)):
        chain(chest, side, Arm=(x, -4, 0), ForeArm=down, Hand=down, Hand_End=paw)
    return Clip.at_rest(Skeleton(tuple(joints))).at(np.zeros(3, int))
