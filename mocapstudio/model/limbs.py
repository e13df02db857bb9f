"""A figure's legs, arms and trunk, and so which way it is built to stand and to face.

They come from its bones and its rest pose, so a take that lies, climbs or cartwheels changes nothing.
"""

import itertools
from functools import cached_property

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.turns import unit
from mocapstudio.model import kinematics
from mocapstudio.model.clip import Motion
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.roots import figure_roots, main_root, words
from mocapstudio.model.units import bone_lengths, spread_poses

Limb = list[int]  # from the node that it leaves, along its longest run of bones, to a tip
Pair = tuple[Limb, Limb]

_SHORTEST_LIMB = 0.25  # of the longest run of bones from the root; ears and fingers are shorter
_UNLIKE = 0.15  # the most by which the lengths of a pair differ
_APART = 0.03  # of that longest run: far enough to give a direction
_LEVEL = 0.25  # of a leg's height: how far above the hind feet another foot may rest
_MOST_PAIRS = 16
_ARM = {"arm", "forearm", "hand", "wrist", "shoulder", "elbow"}
_LEG = {"leg", "thigh", "knee", "foot", "ankle", "toe", "toes"}


class Limbs:
    """Of the skeleton's largest figure. Directions are along its root's own axes, unless said otherwise."""

    @np.errstate(all="ignore")
    def __init__(self, motion: Motion) -> None:
        skeleton = self._skeleton = motion.skeleton
        self.root, self._poses = main_root(skeleton), spread_poses(motion, 25)
        self.nodes = np.flatnonzero(figure_roots(skeleton) == self.root)
        # Position channels replace OFFSET, which some files then leave at zero or fill with anything.
        _, translations, scales = self._poses.transforms
        usual = [a if a is None else np.median(a, axis=0, keepdims=True) for a in (translations, scales)]
        assert usual[0] is not None
        rest = Transforms(skeleton.rest_rotations[None], usual[0], usual[1])
        matrices = kinematics.world_matrices(skeleton, rest)
        self._rest, self.to_world = self._seen_from_root(matrices)[0], matrices[0, self.root, :, :3]
        self._lengths = bone_lengths(skeleton, self._poses.positions())
        self._reach = self._lengths.copy()
        for node in self.nodes[:0:-1].tolist():
            parent = skeleton.parents[node]
            self._reach[parent] = max(self._reach[parent], self._lengths[parent] + self._reach[node])
        self._size = self._reach[self.root]
        self.pairs = self._find_pairs() if np.isfinite([self._size, self._rest.sum()]).all() else []
        self.legs = next((pair for pair in self.pairs if not self._is_named_as_arm(pair[0])), None)
        self.arms = next((p for p in self.pairs if not self.legs or p[0][0] != self.legs[0][0]), None)

    def _seen_from_root(self, matrices: Floats) -> Floats:
        axes, place = matrices[:, self.root, :, :3], matrices[:, self.root, None, :, 3]
        return (matrices[..., 3] - place) @ (axes / np.linalg.norm(axes, axis=1, keepdims=True))

    def _names(self, nodes: Limb) -> set[str]:
        return {word for node in nodes for word in words(self._skeleton.names[node])}

    def _is_named_as_arm(self, limb: Limb) -> bool:
        return bool((names := self._names(limb)) & _ARM) and not names & _LEG

    def _limb(self, first: int) -> Limb:
        limb = [int(self._skeleton.parents[first]), first]
        while children := self._skeleton.children[limb[-1]]:
            limb.append(max(children, key=self._reach.__getitem__))
        return limb

    def _find_pairs(self) -> list[Pair]:
        """Long limbs of one length that leave one node. Those nearest to the root come first."""
        reach, distances, found = self._reach, {-1: 0.0}, []
        for fork in self.nodes.tolist():
            distances[fork] = distances.get(self._skeleton.parents[fork], 0.0) + self._lengths[fork]
            long = [n for n in self._skeleton.children[fork] if reach[n] > _SHORTEST_LIMB * self._size]
            alike = itertools.pairwise(sorted(long, key=lambda n: round(reach[n] / self._size, 4)))
            taken: set[int] = set()
            for a, b in sorted(alike, key=lambda two: round(1 - reach[two[0]] / reach[two[1]], 4)):
                if reach[a] > (1 - _UNLIKE) * reach[b] and not taken & {a, b}:
                    taken |= {a, b}
                    found.append((distances[fork], -reach[a], min(a, b), max(a, b)))
        pairs = [(self._limb(a), self._limb(b)) for *_, a, b in sorted(found)[:_MOST_PAIRS]]
        pairs = [pair for pair in pairs if self._have_like_bones(pair)]
        # A spine and a pelvis may be of one length too, but then they carry the true pairs.
        forks = {one[0] for one, _ in pairs}
        return [pair for pair in pairs if not all(forks & set(limb[1:]) for limb in pair)]

    def _have_like_bones(self, pair: Pair) -> bool:
        """Whether the two longest of each, such as a thigh and a shin, match."""
        one, other = (np.sort(self._lengths[limb[1:]])[-2:] for limb in pair)
        return len(one) == len(other) and bool((abs(one - other) <= _UNLIKE * np.maximum(one, other)).all())

    def _run(self, pair: Pair) -> Floats:
        """From where a pair leaves the trunk to between its tips, at rest."""
        return (self._rest[pair[0][-1]] + self._rest[pair[1][-1]]) / 2 - self._rest[pair[0][0]]

    @property
    def is_a_body(self) -> bool:
        """One pair of like limbs may be chance, unless their names say what they are."""
        pairs = [pair for pair in (self.legs, self.arms) if pair]
        return len(pairs) == 2 or any(self._names(one) & (_ARM | _LEG) for one, _ in pairs)

    @cached_property
    def _spine(self) -> Limb:
        """From the legs' fork to the arms', or as much of that as there is."""
        spine = [self.arms[0][0] if self.arms else self.root]
        while spine[-1] not in (self.root, self.legs and self.legs[0][0]):
            spine.append(int(self._skeleton.parents[spine[-1]]))
        return spine[::-1]

    @cached_property
    def _trunk(self) -> Floats:
        return unit(self._rest[self._spine[-1]] - self._rest[self._spine[0]])

    @cached_property
    def _is_level_at_rest(self) -> bool:
        """Whether the rest pose stands on all fours, with its trunk across its legs."""
        if not (self.legs and self.arms):
            return False
        hind, fore = unit(self._run(self.legs)), unit(self._run(self.arms))
        return bool(hind @ fore > 0.7 and abs(unit(hind + fore) @ self._trunk) < 0.6 and self._is_posed)

    @cached_property
    def _is_posed(self) -> bool:
        """Whether the rest pose is a pose. Some rigs lay every bone along one axis instead."""
        if self.legs is None:
            return self.arms is not None
        one, other = (unit(self._rest[leg[-1]] - self._rest[leg[0]]) for leg in self.legs)
        return bool(one @ other > 0.3 and unit(one + other) @ self._trunk < 0.7)

    @cached_property
    def is_on_all_fours(self) -> bool:
        if self._is_posed or not (self.legs and self.arms):
            return self._is_level_at_rest
        return "tail" in self._names(
            [*self._skeleton.children[self.legs[0][0]], *self._skeleton.children[self.root]]
        )

    @cached_property
    def standing(self) -> list[Limb]:
        """The limbs that the figure is built to stand on."""
        if self.legs is None:
            return []
        pairs = [self.legs, *([self.arms] if self.arms and self.is_on_all_fours else [])]
        if self._is_level_at_rest:
            down = self._run(self.legs)
            floor = self._rest[self.legs[0][-1]] @ down - _LEVEL * down @ down
            pairs += [p for p in self.pairs if p not in pairs and self._rest[p[0][-1]] @ down > floor]
        return [limb for pair in pairs for limb in pair]

    def rising(self, positions: Floats) -> Floats:
        """The line from the figure's underside to its top, for positions `(..., nodes, 3)`."""
        top = [limb[0] for limb in self.standing] if self.is_on_all_fours else self._spine[-1:]
        under = [node for limb in self.standing for node in limb[1:]] or [self.root]
        return positions[..., top, :].mean(axis=-2) - positions[..., under, :].mean(axis=-2)

    @cached_property
    def upward(self) -> Floats | None:
        """Of the rest pose, if that stands in any way."""
        stands = self._is_level_at_rest or (self.legs and self._trunk @ unit(self._run(self.legs)) < -0.5)
        is_half_a_body = self.is_a_body and not (self.legs and self.arms)
        rising = self.rising(self._rest)
        return rising if self._is_posed and (stands or is_half_a_body) and rising.any() else None

    @cached_property
    @np.errstate(all="ignore")
    def ahead(self) -> Floats:
        """Along the trunk on all fours, and otherwise square to the trunk and to the line across the hips."""
        pair = (self.legs or self.arms) if self.is_a_body else None
        pose, upward = self._rest, self.upward
        if upward is None and pair:  # the pelvis is nearly rigid, so any take shows it alike
            pose = np.median(self._seen_from_root(self._poses.world_matrices()), axis=0)
            fork = pose[self._spine[0]]
            sockets = sum(self._first_long(pose[limb] - fork) for limb in pair) / 2
            upward = self._first_long(pose[self._spine] - fork) - (sockets if self.legs else 0)
        if pair and upward is not None:
            if self.is_on_all_fours:
                return self._trunk if self._is_posed else upward
            across = self._first_long(np.array([pose[a] - pose[b] for a, b in zip(*pair, strict=False)]))
            if (ahead := np.cross(across, upward)).any():
                axis = np.eye(3)[np.abs(ahead).argmax()]
                return axis * self._front(axis, pair, np.sign(ahead @ axis))
        return np.eye(3)[2 - np.ptp(pose[self.nodes], axis=0)[::-1].argmin()]  # where it is thinnest

    def _first_long(self, lines: Floats) -> Floats:
        return lines[(np.linalg.norm(lines, axis=1) > _APART * self._size).argmax()]

    def _front(self, axis: Floats, pair: Pair, if_first_is_left: float) -> float:
        """-1 if the toes at rest, or the names of left and right, say so and the other does not object."""
        is_left = [bool(self._names(limb[1:]) & {"l", "left"}) for limb in pair]
        votes = if_first_is_left * (is_left[0] - is_left[1])
        if self.legs and self.upward is not None:
            forward_bend = np.cross(axis, unit(self.upward))
            toes = sum(self._bend_at_ankle(leg) @ forward_bend for leg in self.legs) / 2
            votes += np.sign(toes) * (abs(toes) > _APART * self._size)
        return -1.0 if votes < 0 else 1.0

    def _bend_at_ankle(self, leg: Limb) -> Floats:
        """The axis about which the foot leaves the shin's line, as long as the toes are far from that."""
        ankle = 1 + int(self._lengths[leg[1:]].argsort()[-2:].max())
        knee, heel, toe = self._rest[[leg[ankle - 1], leg[ankle], leg[-1]]]
        return np.cross(unit(heel - knee), toe - heel)
