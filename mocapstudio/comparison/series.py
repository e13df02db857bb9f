"""What the plots that explain a result draw: every node's error, and one node's motion, frame by frame."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.model.channels import ROTATIONS
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.joint_angles import own_order

Quantity = Literal["euler", "quaternion", "speed", "position"]


def node_errors(clip: Clip, motion: Motion, frames: Ints, of_rotation: bool) -> NDArray[np.float32]:
    """`(frames, nodes)`: world distances in file units, or degrees between local rotations."""

    def errors(run: Ints) -> Floats:
        true, made = clip.at(run), motion.at(run)
        if of_rotation:
            return np.degrees(quaternions.angle_between(true.rotations, made.rotations))
        return np.linalg.norm(true.positions() - made.positions(), axis=-1)

    return np.concatenate([errors(run).astype(np.float32) for run in in_chunks(frames, len(clip.skeleton))])


def node_poses(motion: Motion, frames: Ints, node: int) -> Floats:
    """`(frames, 7)`: its local rotation, and then its place in the world."""
    runs = map(motion.at, in_chunks(frames, len(motion.skeleton)))
    return np.concatenate(
        [np.hstack([poses.rotations[:, node], poses.positions()[:, node]]) for poses in runs]
    )


def channels(
    clip: Clip, node: int, quantity: Quantity, poses: list[Floats]
) -> tuple[list[str], list[Floats]]:
    """The channels' names, and `(frames, channels)` for each of the `node_poses`, the clip's first.

    Its Euler angles are the file's own, wraps and all. The others' angles and signs are those nearest to its.
    """
    if quantity == "position":
        return list("XYZ"), [each[:, 4:] for each in poses]
    turns = np.stack([each[:, :4] for each in poses], axis=1)
    if quantity == "speed":
        steps = np.degrees(quaternions.angle_between(turns[1:], turns[:-1])) / clip.frame_time
        names, values = (
            ["speed"],
            np.concatenate([steps[:1], steps] if len(steps) else [turns[..., 0] * 0])[..., None],
        )
    elif quantity == "quaternion":
        is_opposite = quaternions.dot(turns, quaternions.sign_aligned(turns[:, :1])) < 0
        names, values = list("xyzw"), np.where(is_opposite[..., None], -turns, turns)
    else:
        names = list(own_order(clip.skeleton.joints[node]))
        values = _angles(clip, node, turns, ["XYZ".index(axis) for axis in names])
    return names, list(values.swapaxes(0, 1))


def _angles(clip: Clip, node: int, turns: Floats, axes: list[int]) -> Floats:
    skeleton, guide = clip.skeleton, np.full((len(turns), 1, 3), np.nan)
    for slot, axis in enumerate(axes):
        if (column := skeleton.column_of.get((node, ROTATIONS[axis]))) is not None:
            guide[:, 0, slot] = clip.coordinates[:, column]
    own = quaternions.multiply(quaternions.conjugate(skeleton.rest_rotations[node]), turns)
    first = euler.continuous_angles(own[:, :1], np.array([axes]), guide)
    return euler.continuous_angles(own, np.tile(axes, (own.shape[1], 1)), first.repeat(own.shape[1], axis=1))
