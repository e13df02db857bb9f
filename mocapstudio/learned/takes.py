"""A clip, as much of it as training needs."""

from typing import NamedTuple

from mocapstudio.learned.bodies import Body, find_bodies
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.kinematics import world_positions
from mocapstudio.model.skeleton import Joint, Skeleton

_POSES = 50  # that tell bones from links that stretch


class Take(NamedTuple):
    parents: Ints
    transforms: Transforms  # may be in single precision
    frame_time: float
    up: Floats  # of unit length, or zero where nothing falls


def bare_skeleton(parents: Ints) -> Skeleton:
    return Skeleton(tuple(Joint(node, str(node), int(parent)) for node, parent in enumerate(parents)))


def bodies_of(take: Take) -> list[Body]:
    step = -(-len(take.transforms.rotations) // _POSES)
    some = Transforms._make(None if part is None else part[::step] for part in take.transforms)
    return find_bodies(take.parents, world_positions(bare_skeleton(take.parents), some))
