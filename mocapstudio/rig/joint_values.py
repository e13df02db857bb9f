"""Reading and writing the rotations in a pose, and holding a pose to its limits."""

from collections.abc import Sequence

import numpy as np

from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.coordinates import to_transforms
from mocapstudio.model.limits import Cone, Range
from mocapstudio.rig.links import Link, Structure

_SLACK = 1e-9  # radians; within this of its cone, a ball keeps the very angles that it has


def write_rotations(structure: Structure, pose: Floats, balls: Sequence[Link], rotations: Floats) -> None:
    """Put local `rotations` into `pose`, as the Euler angles nearest to those that it holds."""
    if balls:
        columns = np.array([structure.turn_columns[link.id] for link in balls])
        orders = np.array([[c.axis for c in link.channels if c.turns] for link in balls])
        pose[columns] = euler.continuous_angles(rotations[None], orders, pose[columns][None])[0]


def within_limits(structure: Structure, pose: Floats, links: Sequence[Link]) -> Floats:
    """A copy of `pose` in which `links` obey their limits. Values that already do are left untouched."""
    pose = pose.copy()
    rotations = to_transforms(structure.skeleton, pose[None]).rotations[0] if links else np.empty((0, 4))
    for link in links:
        if isinstance(link.limits, Range):
            pose[structure.columns[link.id]] = link.limits.clamp(pose[structure.columns[link.id]])
        elif isinstance(link.limits, Cone):
            rotation = rotations[structure.node(link)][None]
            allowed = link.limits.clamp(rotation, np.array(link.axis))
            if quaternions.angle_between(rotation, allowed)[0] > _SLACK:
                write_rotations(structure, pose, [link], allowed)
    return pose


def wound_like(structure: Structure, pose: Floats, guide: Floats, links: Sequence[Link]) -> Floats:
    """The same pose, with the Euler angles of `links` that are nearest to those in `guide`."""
    wound = pose.copy()
    balls = [link for link in links if link.turns_freely]
    for link in links:
        if link.channels and link.channels[0].axis >= 0:
            columns = structure.turn_columns[link.id]
            turns = np.rint((guide[columns] - pose[columns]) / 360)
            wound[columns] = guide[columns] if link.turns_freely else pose[columns] + 360 * turns
    rotations = to_transforms(structure.skeleton, pose[None]).rotations[0]
    write_rotations(structure, wound, balls, rotations[[structure.node(link) for link in balls]])
    return np.where(np.abs(wound - pose) < 1e-7, pose, wound)
