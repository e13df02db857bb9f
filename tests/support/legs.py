"""Synthetic clips of a leg, in which one joint does something that is hard to interpolate."""

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton

FRAMES = np.arange(81)
TURNS = rotation_channels("ZYX")
LEG = Skeleton(
    (
        Joint(0, "Hips", -1, channels=POSITIONS + TURNS),
        Joint(1, "Thigh", 0, (10, -5, 0), TURNS),
        Joint(2, "Shin", 1, (3, -40, 5), TURNS),
        Joint(3, "Foot", 2, (0, -40, 0), TURNS),
        Joint(4, "Foot_End", 3, (0, -5, 15), is_end_site=True),
    )
)
COLUMNS = {"Hips": 3, "Thigh": 6, "Shin": 9}


def leg(joint, angles):
    """Every channel sways gently, and `joint` has these angles on top."""
    coordinates = 2 * np.sin(FRAMES[:, None] / 25 + np.arange(15))
    coordinates[:, COLUMNS[joint] : COLUMNS[joint] + 3] = angles
    return Clip.from_coordinates(LEG, 1 / 60, coordinates)


def about_z(degrees):
    return np.outer(degrees, [1, 0, 0])


def wrapping(joint):
    return leg(joint, about_z((110 + 2 * FRAMES + 180) % 360 - 180))


def past_the_pole(joint):
    """At a steady rate about one axis, which slerp follows exactly, passing 3° from gimbal lock."""
    turn = Rotation.from_euler("y", (20 + 2 * FRAMES)[:, None], degrees=True)
    angles = (Rotation.from_euler("x", 3, degrees=True) * turn).as_euler("ZYX", degrees=True)
    return leg(joint, np.unwrap(angles, period=360, axis=0))
