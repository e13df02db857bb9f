"""One pose that any body can be put in, whatever its rest pose: a T, facing +Z with Y up and flat feet.

Two bodies in that pose mean the same by it, so a turn away from it can be handed from one to the other.
"""

from collections.abc import Collection

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.quaternions import conjugate, multiply, rotate
from mocapstudio.maths.turns import about, around, best_fit, between, from_matrix, unit
from mocapstudio.model.skeleton import lineage
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.up_axis import DIRECTIONS, nearest_axis, turn_between
from mocapstudio.retargeting.anatomy import Anatomy
from mocapstudio.retargeting.limb_finding import LIMBS, limb_parts
from mocapstudio.retargeting.naming import FINGERS

LEFT, UP, AHEAD = np.eye(3)

_BENT = np.radians(20)  # enough for a knee or an elbow to show which way it bends
_CROUCHED = np.radians(45)
_SPLAYED = np.radians(12)  # legs further apart do not stand on flat feet
_PLUMB = np.radians(10)
_LOPSIDED = 0.08  # of a leg's length
_FOOT_SLOPE = np.radians(25)  # from the ankle down to the ball of the foot, where nothing shows it
_FLAT = 0.015  # of a leg's length: a foot with its ankle and toes this near their lowest is flat


def _angle(one: Floats, other: Floats) -> float:
    return float(np.arccos(np.clip(unit(one) @ unit(other), -1, 1)))


class Stance:
    """World `rotations` and `positions` of the nodes. Only the parts that are `used` are straightened.

    It starts from the rest pose if that stands evenly, and otherwise from the mean of the rig's own poses.
    """

    def __init__(self, body: Anatomy, used: Collection[str]) -> None:
        self.body, self._rig, self._parts, self._used = body, body.rig, body.parts, used
        self._below = {node: list[int]() for node in body.order}
        for node in body.order:
            for above in lineage(body.parents, node):
                self._below.get(above, []).append(node)
        self.rotations, self.positions = self._rig.rotations.copy(), self._rig.positions.copy()
        self.rests_standing = bool(body.limbs) and self._stands()
        if not body.limbs:  # there is no telling how it should stand
            self.turn(self._parts["hips"], from_matrix(turn_between(self._rig.up, "Y")))
            return
        is_standing = self.rests_standing or self._take_own_pose()
        self._face_ahead(is_standing)
        if not is_standing:
            self._straighten_trunk()
        elif "head" in self._parts and has_added_t_pose(self._rig.clip):
            self._calibrate_head()
        for side, limb in body.limbs:
            if limb_parts(side, limb)[0] in used:
                self._straighten_leg(side, is_standing) if limb == "leg" else self._straighten_arm(side)

    def line(self, start: int, end: int) -> Floats:
        return self.positions[end] - self.positions[start]

    def turn(self, node: int, turn: Floats) -> None:
        """A node, with all below it, about its own place."""
        nodes, pivot = self._below[node], self.positions[node].copy()
        self.rotations[nodes] = multiply(turn, self.rotations[nodes])
        self.positions[nodes] = pivot + rotate(turn, self.positions[nodes] - pivot)

    def _aim(self, node: int, end: int, direction: Floats) -> None:
        self.turn(node, between(self.line(node, end), direction))

    def _middle(self, *parts: str) -> Floats:
        """Of the first of these that there is."""
        found = ([self._parts[part]] if part in self._parts else self.body.both(part) for part in parts)
        return self.positions[next(filter(None, found))].mean(axis=0)

    def _across(self) -> Floats:
        for part in ("thigh", "upper arm", "shin", "forearm"):
            if len(pair := self.body.both(part)) == 2 and self.line(*pair).any():
                return -unit(self.line(*pair))
        return LEFT

    def _trunk(self) -> Floats:
        trunk = self._middle("upper arm", "head", "hips") - self._middle("thigh", "hips")
        return trunk if trunk.any() else self._middle("thigh", "hips") - self._middle("foot", "hips")

    def _stands(self) -> bool:
        """Whether the pose is the same on both sides, and has its legs under it."""
        body, across = self.body, self._across()
        for part in (*LIMBS["leg"], *LIMBS["arm"]):
            if len(pair := body.both(part)) == 2:
                line = self.line(*pair)
                off_centre = (self.positions[pair].mean(axis=0) - self._middle("thigh", "upper arm")) @ across
                if np.linalg.norm(np.cross(line, across)) + abs(off_centre) > _LOPSIDED * body.size:
                    return False
        legs = [[self._parts[p] for p in limb_parts(*limb)] for limb in body.limbs if limb[1] == "leg"]
        return all(
            _angle(self.line(hip, knee), self.line(knee, ankle)) < _CROUCHED
            and _angle(self.line(ankle, hip), self._trunk()) < _CROUCHED
            for hip, knee, ankle in legs
        )

    def _take_own_pose(self) -> bool:
        """The first frame if it stands, as a calibration pose does, and then True. Or else the mean pose."""
        parents, rotations = self.body.parents, self._rig.posed[0]
        bearing = {
            node for part in self._used if part in self._parts for node in lineage(parents, self._parts[part])
        }
        for frames in (rotations[:1], rotations):
            for node in (node for node in self.body.order[1:] if node in bearing):
                local = multiply(conjugate(frames[:, parents[node]]), frames[:, node])
                mean = np.linalg.eigh(local.T @ local)[1][:, -1]
                wanted = multiply(self.rotations[parents[node]], mean)
                self.turn(node, multiply(wanted, conjugate(self.rotations[node])))
            if frames is not rotations and self._stands():
                return True
        return False

    def _face_ahead(self, is_standing: bool) -> None:
        across, up = self._across(), self._trunk()
        if is_standing and self.body.both("foot"):
            up = self._middle("upper arm", "head", "thigh") - self._middle("foot")
        if is_standing and _angle(up, axis := DIRECTIONS[nearest_axis(up)]) < _PLUMB:
            up = axis
        up = unit(up - (up @ across) * across)
        self.turn(self._parts["hips"], best_fit(np.array([across, up]), np.array([LEFT, UP])))

    def _calibrate_head(self) -> None:
        """A T-pose that a converter added shows how the head is level, which CMU's rest pose does not."""
        hips, head, first = self._parts["hips"], self._parts["head"], self._rig.posed[0][0]
        wanted = multiply(self.rotations[hips], multiply(conjugate(first[hips]), first[head]))
        if quaternions.angle_between(wanted, self.rotations[head]) < _BENT:
            self.turn(head, multiply(wanted, conjugate(self.rotations[head])))

    def _straighten_trunk(self) -> None:
        spine, neck = self.body.run_to("chest"), self.body.run_to("head")
        for node, after in zip(spine + neck, (spine + neck)[1:], strict=False):
            self._aim(node, after, self.line(node, after) * [0, 1, 1])
        if spine and len(arms := self.body.both("upper arm")) == 2:
            twist = around(UP, self.line(*arms), -LEFT) / len(spine)
            for node in spine:
                self.turn(node, about(UP, twist))
            self._aim_line(spine[-1], self.line(*arms), -LEFT)
        if neck and self._rig.poses.frame_count > 1:
            self._level(neck[-1], np.ones(self._rig.poses.frame_count, dtype=bool))
        elif neck and (crown := self._rig.longest_child(neck[-1])) is not None and self._rig.is_tip(crown):
            self._aim(neck[-1], crown, UP)

    def _aim_line(self, node: int, line: Floats, direction: Floats) -> None:
        self.turn(node, between(line, direction))

    def _level(self, node: int, frames: np.ndarray) -> bool:
        """Tilts a head or a foot as it usually is on those of these frames that are upright, if any are."""
        rig, hips = self._rig, self._parts["hips"]
        ups = rotate(conjugate(rig.posed[0][:, [hips, node]]), rig.upward)
        frames = frames & (rotate(self.rotations[hips], ups[:, 0]) @ UP > np.cos(_CROUCHED))
        if frames.any():
            self._aim_line(node, rotate(self.rotations[node], np.median(ups[frames, 1], axis=0)), UP)
        return bool(frames.any())

    def _straighten(self, nodes: list[int], along: Floats, bends_to: Floats) -> None:
        self._aim(nodes[0], nodes[1], along)
        if len(nodes) == 3:
            if _angle(lower := self.line(nodes[1], nodes[2]), along) > _BENT:
                self.turn(nodes[0], about(along, around(along, lower, bends_to)))
            self._aim(nodes[1], nodes[2], along)

    def _straighten_leg(self, side: str, is_standing: bool) -> None:
        rig, (hip, _, ankle) = self._rig, (leg := [self._parts[part] for part in limb_parts(side, "leg")])
        splay = between(self.line(hip, ankle) * [1, 1, 0], -UP)
        is_splayed = quaternions.angle_between(splay, quaternions.IDENTITY) > _SPLAYED
        flat = multiply(splay, self.rotations[ankle]) if is_splayed else self.rotations[ankle].copy()
        self._straighten(leg, -UP, -AHEAD)
        toes = self.body.front_of_foot(side)
        if is_standing:
            self.turn(ankle, multiply(flat, conjugate(self.rotations[ankle])))
        else:
            heights = rig.posed[1][:, [ankle, ankle if toes is None else toes]].mean(axis=1) @ rig.upward
            is_flat = heights <= np.percentile(heights, 2) + _FLAT * self.body.size
            is_level = len(heights) > 1 and self._level(ankle, is_flat)
            if not is_level and toes is not None:
                self._aim(ankle, toes, rotate(about(LEFT, _FOOT_SLOPE), AHEAD))
        if toes is not None and (foot := unit(self.line(ankle, toes))) @ AHEAD > 0.3:
            self.turn(ankle, about(UP, around(UP, foot, AHEAD)))
        if not is_standing and toes is not None and (tip := rig.longest_child(toes)) is not None:
            self._aim(toes, tip, AHEAD)

    def _straighten_arm(self, side: str) -> None:
        parts, outward = self._parts, LEFT if side == "left" else -LEFT
        self._straighten(arm := [parts[p] for p in limb_parts(side, "arm") if p in parts], outward, AHEAD)
        fingers = {f: [parts[p] for n in (1, 2, 3) if (p := f"{side} {f} {n}") in parts] for f in FINGERS}
        thumb, *others = fingers.values()
        if len(arm) < 3:
            return
        hand, knuckles = arm[2], [run[0] for run in others if run]
        if ends := knuckles or ([] if thumb else self._rig.run_from(hand)[1:][-1:]):
            # A lone finger's knuckle is to one side of the hand's own line.
            reach = self.positions[ends].mean(axis=0) - self.positions[hand]
            if len(knuckles) != 1 or _angle(reach, outward) > _BENT:
                self._aim_line(hand, reach, outward)
        if len(knuckles) > 1:  # palms down
            self.turn(hand, about(outward, around(outward, self.line(knuckles[-1], knuckles[0]), AHEAD)))
        elif thumb:
            roll = around(outward, self.line(hand, self._rig.run_from(thumb[0])[-1]), AHEAD)
            self.turn(hand, about(outward, roll * (abs(roll) > 1.5 * _CROUCHED)))
        for finger, run in fingers.items():
            if finger != "thumb" and f"{side} {finger} 1" in self._used:
                for node in run:
                    if (end := self._rig.longest_child(node)) is not None:
                        self._aim(node, end, outward)
