"""The same world positions on a plainer skeleton: no scale, and every joint's axes the world's at rest."""

from dataclasses import replace

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, in_chunks
from mocapstudio.maths.turns import from_matrix
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms, tidied
from mocapstudio.model.skeleton import Skeleton

_STILL = 1e-7  # of the skeleton's size; float32 keys of a bone that keeps its length vary by this much


@np.errstate(all="ignore")
def world_poses(clip: Clip) -> tuple[Floats, Floats]:
    """World rotations and positions. Of a sheared or mirrored node, a rotation near it."""
    matrices = clip.world_matrices()
    linear = matrices[..., :3] * np.where(np.linalg.det(matrices[..., :3]) < 0, -1.0, 1.0)[..., None, None]
    rotations = from_matrix(linear)
    return np.where(np.isnan(rotations), [0.0, 0, 0, 1], rotations), matrices[..., 3]


def local_transforms(skeleton: Skeleton, rotations: Floats, positions: Floats) -> Transforms:
    """The reverse of `world_poses`, with no scale."""
    parents, is_root = skeleton.parents, (skeleton.parents < 0)[:, None]
    undone = np.where(is_root, [0.0, 0, 0, 1], quaternions.conjugate(rotations[:, parents]))
    bones = positions - np.where(is_root, 0.0, positions[:, parents])
    return Transforms(quaternions.multiply(undone, rotations), quaternions.rotate(undone, bones), None)


def rest_pose(clip: Clip) -> Clip:
    """One frame. A skeleton does not hold its nodes' scales, so those are the first frame's."""
    rest = Clip.at_rest(clip.skeleton)
    if not clip.frame_count or (scales := clip.at(slice(0, 1)).scales) is None:
        return rest
    transforms = rest.transforms._replace(scales=np.where(scales == 0, 1.0, scales))
    return Clip.from_transforms(clip.skeleton, 1.0, transforms)


def world_aligned(clip: Clip, rest: Clip | None = None) -> Clip:
    """`clip` on a skeleton whose zero pose is `rest`, one frame; by default, its own rest pose.

    Every joint has three rotation channels, and position channels only if it needs them.
    """
    old = clip.skeleton
    rest_rotations, rest_positions = world_poses(rest or rest_pose(clip))
    undone = quaternions.conjugate(rest_rotations)
    offsets = local_transforms(old, quaternions.multiply(rest_rotations, undone), rest_positions)[1][0]
    rotations, translations = (np.empty((clip.frame_count, len(old), width)) for width in (4, 3))
    for run in in_chunks(np.arange(clip.frame_count), len(old)):
        turned, positions = world_poses(clip.at(run))
        rotations[run], translations[run], _ = local_transforms(
            old, quaternions.multiply(turned, undone), positions
        )
    near = _STILL * np.ptp(rest_positions[0], axis=0).max()
    is_still = np.abs(translations - translations[:1]).max(axis=(0, 2), initial=0) <= near
    joints = []
    for node, joint in enumerate(old.joints):
        stays = bool(is_still[node]) and (joint.parent >= 0 or not clip.frame_count)
        if stays and clip.frame_count:
            offsets[node] = translations[:, node] = tidied(translations[0, node])
        is_end_site = joint.is_end_site and stays
        turns = [channel for channel in joint.channels if channel.turns]
        turns = turns if len(turns) == 3 else list(rotation_channels("ZXY"))
        joints.append(
            replace(
                joint,
                offset=tuple((tidied(offsets[node])).tolist()),
                channels=() if is_end_site else (*POSITIONS * (not stays or joint.parent < 0), *turns),
                is_end_site=is_end_site,
                rest_rotation=(0.0, 0.0, 0.0, 1.0),
                limits=None,
            )
        )
        if is_end_site:
            rotations[:, node] = 0, 0, 0, 1
    skeleton = Skeleton(tuple(joints), old.up)
    made = Clip.from_transforms(skeleton, clip.frame_time, Transforms(rotations, translations, None))
    made.origin = clip.origin._replace(keys=None)
    return made
