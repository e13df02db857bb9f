"""A skeleton as retargeting sees it: its rest pose, its names, and some poses of its own."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.aligning import rest_pose, world_poses
from mocapstudio.model.clip import Clip
from mocapstudio.model.roots import figure_roots
from mocapstudio.model.skeleton import lineage
from mocapstudio.model.units import spread_poses
from mocapstudio.model.up_axis import AXES, DIRECTIONS, Axis, guess_up_axis
from mocapstudio.problems import MocapError
from mocapstudio.retargeting.naming import read_name

_POSES = 101
_STRETCH = 1e-4  # of the skeleton's size


class Rig:
    """`title` stands for it in messages. `rotations` and `positions` are the world's, at rest."""

    @np.errstate(all="ignore")
    def __init__(self, clip: Clip, title: str, up: Axis | None = None) -> None:
        self.clip, self.title, self.skeleton = clip, title, clip.skeleton
        skeleton, self.poses = clip.skeleton, spread_poses(clip, _POSES)
        if skeleton.is_marker_set:
            raise MocapError(f"{title} has markers and no skeleton, so it has no joints to match")
        self.up = up or guess_up_axis(clip)
        self.upward: Floats = DIRECTIONS[AXES.index(self.up)]
        self.parents: list[int] = skeleton.parents.tolist()
        self.rest = rest_pose(clip)
        self.is_bone = figure_roots(skeleton) != np.arange(len(skeleton))
        if not skeleton.up:  # position channels replace OFFSET, which some BVH files then fill with anything
            usual = np.median(self.poses.translations, axis=0)
            bones = np.where(self.is_bone[:, None], usual, self.rest.translations)
            self.rest = Clip.from_transforms(skeleton, 1.0, self.rest.transforms._replace(translations=bones))
        self.rotations, self.positions = (values[0] for values in world_poses(self.rest))
        self.bones = (self.positions - self.positions[skeleton.parents]) * (skeleton.parents >= 0)[:, None]
        self.lengths = np.linalg.norm(self.bones, axis=1)
        self.reach = self.lengths.copy()  # along its own bone and the longest run below it
        for node, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                self.reach[parent] = max(self.reach[parent], self.lengths[parent] + self.reach[node])
        if not np.isfinite(self.reach**2).all():
            raise MocapError(f"the lengths of {title} are too large to compute with")
        stated = {joint: name for name, joint in clip.origin.humanoid}
        self.names = [
            read_name(stated.get(joint.id, "") if stated else "" if joint.is_end_site else joint.name)
            for joint in skeleton.joints
        ]

    @cached_property
    def posed(self) -> tuple[Floats, Floats]:
        """World rotations and positions on frames from all over its own motion."""
        return world_poses(self.poses)

    @cached_property
    def is_loose(self) -> Bools:
        """For each node, whether no bone of a fixed length leads to it."""
        strays = np.abs(self.poses.translations - self.rest.translations).max(axis=(0, 2))
        return ~self.is_bone | (strays > _STRETCH * np.ptp(self.positions, axis=0).max())

    def distance(self, one: int, other: int) -> float:
        return float(np.linalg.norm(self.positions[one] - self.positions[other]))

    def is_tip(self, node: int) -> bool:
        """Whether it only marks where a bone ends."""
        joint = self.skeleton.joints[node]
        return joint.is_end_site or (not self.skeleton.children[node] and read_name(joint.name).is_tip)

    def longest_child(self, node: int) -> int | None:
        children = [
            child
            for child in self.skeleton.children[node]
            if self.reach[child] > 0
            and not (self.names[child].is_twist and not self.skeleton.children[child])
        ]
        return max(children, key=self.reach.__getitem__, default=None)

    def run_from(self, node: int) -> list[int]:
        """It, and the longest run of bones below it."""
        run = [node]
        while (child := self.longest_child(run[-1])) is not None:
            run.append(child)
        return run


def below(parents: Sequence[int], top: int, node: int) -> list[int]:
    """The way down to `node` from `top`, or from where their lines part, without that."""
    shared = set(lineage(parents, top))
    return [each for each in lineage(parents, node) if each not in shared]


def common_ancestor(parents: Sequence[int], nodes: Sequence[int]) -> int | None:
    lines = [lineage(parents, node) for node in nodes]
    shared = [level[0] for level in zip(*lines, strict=False) if len(set(level)) == 1]
    return shared[-1] if shared else None
