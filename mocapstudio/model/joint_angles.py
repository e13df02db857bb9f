"""A joint's turn away from its rest pose, as three intrinsic angles in degrees."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.channels import ROTATIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.roots import figure_roots
from mocapstudio.model.skeleton import Joint, Skeleton, lineage

_USUAL_ORDER = "ZXY"
_NEAR_LOCK = np.cos(np.radians(80))
_LEAST_JUMP = np.radians(30)
_NEAR_REST = np.cos(np.radians(80 / 2))  # within 80°, no order is at its gimbal lock
_SWING = np.radians(45)


def own_order(joint: Joint) -> str:
    """That of its rotation channels, and then any axes that it lacks."""
    own = [channel[0] for channel in joint.channels if channel in ROTATIONS]
    return "".join(dict.fromkeys([*own, *_USUAL_ORDER]))


def world_rotation(skeleton: Skeleton, rotations: Floats, node: int) -> Floats:
    """Of one node, from local rotations `(..., nodes, 4)`. Unlike its matrix, it holds no scale."""
    return reduce(quaternions.multiply, (rotations[..., each, :] for each in lineage(skeleton.parents, node)))


def _fresh_starts(turns: Floats, is_shaken: Bools) -> Bools:
    """After the first frame: where each joint is first near rest after a jump. `is_shaken` carries over."""
    steps = quaternions.angle_between(turns[1:], turns[:-1])
    jumps = steps > np.maximum(_LEAST_JUMP, 4 * np.median(steps, axis=0))
    is_near_rest, starts = np.abs(turns[1:, :, 3]) > _NEAR_REST, np.zeros_like(jumps)
    jumps[0] |= is_shaken
    for joint in np.flatnonzero(jumps.any(axis=0)):
        calm = np.flatnonzero(is_near_rest[:, joint])
        following = calm.searchsorted(np.flatnonzero(jumps[:, joint]))
        starts[calm[following[following < len(calm)]], joint] = True
        is_shaken[joint] = following[-1] == len(calm)
    return starts


@dataclass(frozen=True)
class JointAngles:
    """Each node turns from its parent, or from `reference`. Its angles come in the order of their turns."""

    nodes: Sequence[int]
    orders: Sequence[str]
    reference: int | None = None

    def along(self, clips: Iterable[Clip], opening: Clip) -> Iterator[Floats]:
        """`(frames, nodes, 3)` for consecutive clips, with no wrap or flip where the joint turns smoothly.

        A glitch can leave a limb's angles whole turns off, so after one they start afresh near its rest pose.
        They start from the channels of `opening` where those are the same angles, so a file's own come back.
        """
        known, before = self._first_guide(opening), None
        is_limb = figure_roots(opening.skeleton)[self.nodes] != self.nodes
        is_shaken = np.zeros(len(self.nodes), bool)
        for clip in clips:
            turns = self._turns(clip)
            guide = np.full((len(turns) + 1, len(self.nodes), 3), np.nan)
            guide[0] = known  # a row for the frame before, which the first then follows as any other does
            led = np.concatenate([turns[:1] if before is None else before, turns])
            guide[1:][_fresh_starts(led, is_shaken) & is_limb] = 0.0
            angles = euler.continuous_angles(led, self._axes, guide)[1:]
            known, before = angles[-1], turns[-1:]
            yield angles

    def near_gimbal_lock(self, clip: Clip) -> list[int]:
        """The nodes whose middle angle comes within 10° of a right angle, where the other two then swing."""
        angles = np.radians(next(self.along([clip], clip)))
        is_near = (np.abs(np.cos(angles[..., 1])) < _NEAR_LOCK).any(axis=0)
        swings = np.ptp(angles[..., 2], axis=0) > _SWING
        return np.array(self.nodes)[is_near & swings].tolist()

    @property
    def _axes(self) -> np.ndarray:
        return np.array([["XYZ".index(axis) for axis in order] for order in self.orders])

    def _turns(self, clip: Clip) -> Floats:
        rest, now = (self._seen(clip.skeleton, q) for q in (clip.skeleton.rest_rotations, clip.rotations))
        return quaternions.multiply(quaternions.conjugate(rest), now)

    def _seen(self, skeleton: Skeleton, rotations: Floats) -> Floats:
        if self.reference is None:
            return rotations[..., self.nodes, :]
        world = np.stack([world_rotation(skeleton, rotations, node) for node in self.nodes], axis=-2)
        back = quaternions.conjugate(world_rotation(skeleton, rotations, self.reference))
        return quaternions.multiply(back[..., None, :], world)

    def _first_guide(self, opening: Clip) -> Floats:
        guide = np.tile([np.nan, 0.0, np.nan], (len(self.nodes), 1))  # the middle one within ±90°
        if opening.is_from_coordinates and self.reference is None:
            skeleton = opening.skeleton
            for row, (node, order) in enumerate(zip(self.nodes, self.orders, strict=True)):
                columns = [skeleton.column_of.get((node, ROTATIONS["XYZ".index(axis)])) for axis in order]
                if order == own_order(skeleton.joints[node]) and columns[0] is not None:
                    guide[row] = [0.0 if c is None else opening.coordinates[0, c] for c in columns]
        return guide
