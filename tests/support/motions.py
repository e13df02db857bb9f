"""Synthetic motions, each with one thing about it that a reducer could spoil."""

import numpy as np

import mocapstudio
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from tests.support.clips import random_skeleton


def closed_loop(frames=80):
    """The root travels, and all else comes back to within a hundredth of a degree."""
    rng = np.random.default_rng(1)
    skeleton = random_skeleton(rng, 7)
    columns, phase = len(skeleton.columns), np.linspace(0, 2 * np.pi, frames)[:, None]
    values = 30 * np.sin(phase * rng.integers(1, 3, columns) + rng.uniform(0, 7, columns))
    values[:, :3], values[-1, 3:] = phase * [10, 0, 3], values[0, 3:] + 0.005
    return Clip.from_coordinates(skeleton, 1 / 60, values)


def spin():
    skeleton = Skeleton(
        (Joint(0, "hub", -1, channels=ROTATIONS), Joint(1, "rim", 0, (0.0, 0.0, 90.0), is_end_site=True))
    )
    return Clip.from_coordinates(skeleton, 1 / 60, np.arange(121.0)[:, None] * [0, 6, 0])


def squat():
    """For 60 frames both feet never move. Then the figure leaps away."""
    joints = [Joint(0, "Hips", -1, channels=POSITIONS + ROTATIONS)]
    for side, x in (("Left", 10.0), ("Right", -10.0)):
        bones = {"UpLeg": (x, 0, 0), "Leg": (0, -45, 0), "Foot": (0, -45, 0), "Toe": (0, -5, 15)}
        for bone, offset in bones.items():
            parent = 0 if bone == "UpLeg" else len(joints) - 1
            joints.append(Joint(len(joints), side + bone, parent, offset, () if bone == "Toe" else ROTATIONS))
    joints.append(Joint(len(joints), "Head", 0, (0.0, 70.0, 0.0), is_end_site=True))
    skeleton, frames = Skeleton(tuple(joints)), np.arange(100)
    bend, values = 30 - 25 * np.cos(frames / 9), np.zeros((100, len(skeleton.columns)))
    values[:, 1], values[:, 2] = 5 + 90 * np.cos(np.radians(bend)), np.maximum(frames - 59, 0) ** 1.5 * 2
    for side in ("Left", "Right"):
        for bone, factor in (("UpLeg", -1), ("Leg", 2), ("Foot", -1)):
            values[:, skeleton.column_of[skeleton.index(side + bone), Channel("Xrotation")]] = factor * bend
    return Clip.from_coordinates(skeleton, 1 / 60, values)


def after_reference_pose(clip, columns=slice(None)):
    """With a first frame in which those columns are at zero."""
    first = clip.coordinates[:1].copy()
    first[:, columns] = 0
    return mocapstudio.Clip.from_coordinates(
        clip.skeleton, clip.frame_time, np.vstack([first, clip.coordinates])
    )
