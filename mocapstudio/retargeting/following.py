"""A character that turns each of its bones as a clip turns the matching one."""

import itertools

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.quaternions import conjugate, multiply, rotate
from mocapstudio.maths.turns import about, between, blended, twist_of
from mocapstudio.retargeting.limb_finding import limb_parts
from mocapstudio.retargeting.matching import Matching
from mocapstudio.retargeting.rigs import below
from mocapstudio.retargeting.stance import Stance


class Follower:
    """`turns` take the character's driven joints from its stance to each frame, in the world.

    The clip's `rotations` and `positions` are already in the character's world, and at its scale.
    """

    def __init__(
        self, matching: Matching, source_stance: Stance, rotations: Floats, positions: Floats
    ) -> None:
        source, body = self.source, self.body = matching.source, matching.character
        self.scale = matching.scale
        self.source_stance, self.stance = source_stance, Stance(body, matching.used)
        self.limbs = [
            limb for limb in body.limbs if limb in source.limbs and limb_parts(*limb)[0] in matching.used
        ]

        def turn_of(node: int) -> Floats:
            return multiply(rotations[:, node], conjugate(self.source_stance.rotations[node]))

        self.turns = {
            node: blended(turn_of(each.source), turn_of(each.other), each.share)
            if each.share
            else turn_of(each.source)
            for node, each in matching.drivers.items()
        }
        for limb in self.limbs:  # a joint inside a long bone may bend it
            parts = [part for part in limb_parts(*limb) if part in source.parts]
            for part, after in itertools.pairwise(parts):
                if (node := body.parts.get(part, -1)) in self.turns:
                    start, end = source.parts[part], source.parts[after]
                    aimed = rotate(self.turns[node], self.source_stance.line(start, end))
                    swing = between(aimed, positions[:, end] - positions[:, start])
                    self.turns[node] = multiply(swing, self.turns[node])
        # Rigs put the hips' own joint at all heights, so it is the hip sockets that travel alike.
        has_sockets = len(source.both("thigh")) == len(body.both("thigh")) == 2
        own, other = (b.both("thigh") if has_sockets else [b.parts["hips"]] for b in (body, source))
        hips = body.parts["hips"]
        to_hips = self.stance.positions[hips] - self.stance.positions[own].mean(axis=0)
        self.travel = positions[:, other].mean(axis=1) + rotate(self.turns[hips], to_hips)

    def turn_of(self, node: int) -> Floats:
        """A joint that nothing drives turns with its parent."""
        return self.turns[self._carrier(node)]

    def path_of(self, node: int) -> Floats:
        way = [hips := self.body.parts["hips"], *below(self.body.parents, hips, node)]
        bones = (rotate(self.turn_of(a), self.stance.line(a, b)) for a, b in itertools.pairwise(way))
        return sum(bones, self.travel)

    def poses(self) -> dict[int, tuple[Floats, Floats]]:
        """World rotations and positions, of the hips first and then of all below them."""
        turns, (hips, *others) = self.turns | self._twists(), self.body.order
        positions = {hips: self.travel}
        for node in others:
            parent = self.body.parents[node]
            turns.setdefault(node, turns[parent])
            positions[node] = positions[parent] + rotate(turns[parent], self.stance.line(parent, node))
        return {
            node: (multiply(turns[node], self.stance.rotations[node]), positions[node]) for node in positions
        }

    def _twists(self) -> dict[int, Floats]:
        """Twist joints spread a wrist's or an ankle's roll, and hold back a shoulder's or a hip's."""
        body, twists = self.body, {}
        for limb in self.limbs:
            nodes = [body.parts[part] for part in limb_parts(*limb) if part in body.parts]
            for start, end in itertools.pairwise(nodes):
                bone, own, is_upper = self.stance.line(start, end), self.turn_of(start), start == nodes[0]
                inside = below(body.parents, start, end)[:-1]
                beside = [
                    node
                    for node in body.order
                    if body.rig.names[node].is_twist and node not in inside and self._carrier(node) == start
                ]
                if not (helpers := [n for n in (*inside, *beside) if n not in self.turns]) or not bone.any():
                    continue
                other = self.turn_of(body.parents[start] if is_upper else end)
                roll = twist_of(multiply(conjugate(own), other), bone)
                for node in helpers:
                    share = np.clip(self.stance.line(start, node) @ bone / (bone @ bone), 0, 1)
                    if node in beside:
                        twists[node] = multiply(own, about(bone, roll * (1 - share if is_upper else share)))
                    elif not is_upper and self.stance.line(node, end).any():
                        twists[node] = multiply(own, about(self.stance.line(node, end), roll * share))
        return twists

    def _carrier(self, node: int) -> int:
        while node not in self.turns:
            node = self.body.parents[node]
        return node
