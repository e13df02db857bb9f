"""The rest of a body, once its limbs are known: hips, spine, neck, head, clavicles, toes and fingers."""

import itertools
from functools import cached_property

import numpy as np

from mocapstudio.model.skeleton import lineage
from mocapstudio.problems import MocapError, quoted
from mocapstudio.retargeting.limb_finding import LIMBS, Parts, limb_parts, named_node
from mocapstudio.retargeting.naming import FINGERS, SIDES, TERMS
from mocapstudio.retargeting.rigs import Rig, below, common_ancestor

_NEAR = 0.3  # of a leg's length
_FINGER_JOINTS = 3
_LONGEST_TOES = 2  # times the way to them from the ankle

# What each part hangs from, in the order of a printed match. A part that is missing passes its own on.
HANGS_FROM: dict[str, str] = {"hips": "", "chest": "hips", "head": "chest"}
for _side in SIDES:
    _runs = [("chest", *(f"{_side} {part}" for part in ("clavicle", *LIMBS["arm"])))]
    _runs += [(f"{_side} hand", *(f"{_side} {finger} {n}" for n in (1, 2, 3))) for finger in FINGERS]
    HANGS_FROM |= {part: above for run in _runs for above, part in itertools.pairwise(run)}
for _side in SIDES:
    _run = ("hips", *limb_parts(_side, "leg"), f"{_side} toes")
    HANGS_FROM |= {part: above for above, part in itertools.pairwise(_run)}


class Anatomy:
    """`parts` are those given, and all that follow from them."""

    def __init__(self, rig: Rig, given: Parts) -> None:
        self.rig, self.parts = rig, dict(given)
        self.limbs = [
            (side, limb)
            for limb, side in itertools.product(LIMBS, SIDES)
            if all(part in given for part in limb_parts(side, limb)[: 3 if limb == "leg" else 2])
        ]
        if not self.limbs:
            return
        self._add("hips", self._hips())
        self._add("chest", self._chest())
        self._add("head", self._head())
        for side, limb in self.limbs:
            if limb == "leg":
                self._add(f"{side} toes", self._toes(side))
                continue
            self._add(f"{side} clavicle", self._clavicle(side))
            for finger, nodes in self._fingers(side).items():
                for number, node in enumerate(nodes, 1):
                    self._add(f"{side} {finger} {number}", node)

    def _add(self, part: str, node: int | None) -> None:
        if node is not None and node not in self.parts.values():
            self.parts.setdefault(part, node)

    def both(self, part: str) -> list[int]:
        """Its nodes on the left and right, as far as there are any."""
        return [self.parts[f"{side} {part}"] for side in SIDES if f"{side} {part}" in self.parts]

    def length_of(self, limb: str) -> float:
        """The mean, of its two long bones together; zero if there is no such limb."""
        runs = [
            [self.parts.get(p) for p in limb_parts(side, limb)] for side, kind in self.limbs if kind == limb
        ]
        lengths = [
            sum(self.rig.distance(a, b) for a, b in itertools.pairwise(n for n in run if n is not None))
            for run in runs
        ]
        return float(np.mean(lengths)) if lengths else 0.0

    @cached_property
    def size(self) -> float:
        return self.length_of("leg") or self.length_of("arm")

    def _hips(self) -> int | None:
        rig, thighs = self.rig, self.both("thigh")
        fork = common_ancestor(rig.parents, thighs + self.both("upper arm"))
        if fork is None:
            return named_node(rig, "hips")
        line = lineage(rig.parents, fork)
        if not thighs:
            return next((node for node in line[::-1] if not rig.is_bone[node]), fork)
        for node in line[::-1]:  # a Biped's thighs hang from its spine
            name = rig.names[node]
            if name.term in TERMS["hips"] and not name.side and rig.distance(node, fork) < _NEAR * self.size:
                return node
        named = named_node(rig, "hips")
        is_far = rig.distance(fork, thighs[0]) > 2 * _NEAR * self.size
        return named if is_far and named is not None else fork

    def _chest(self) -> int | None:
        rig, arms = self.rig, self.both("upper arm")
        if len(arms) == 1 and (head := named_node(rig, "head")) is not None:
            arms.append(head)
        if len(arms) < 2 or (fork := common_ancestor(rig.parents, arms)) is None:
            return None
        while rig.names[fork].term in TERMS["neck"] and rig.parents[fork] >= 0:  # as a Biped's clavicles do
            fork = rig.parents[fork]
        return None if "hips" in self.parts and fork in lineage(rig.parents, self.parts["hips"]) else fork

    def _head(self) -> int | None:
        rig, arms = self.rig, self.both("upper arm")
        if (named := named_node(rig, "head")) is not None or rig.clip.origin.humanoid:
            return named
        if len(arms) < 2 or (fork := common_ancestor(rig.parents, arms)) is None:
            return None
        taken = {node for part in self.parts.values() for node in lineage(rig.parents, part)}
        necks = [n for n in rig.skeleton.children[fork] if n not in taken and not rig.is_tip(n)]
        if not necks:
            return None

        def offside(neck: int) -> float:
            """Breasts, wings and scabbards are to one side, or lead back towards the hips."""
            end, hips = rig.run_from(neck)[-1], self.parts.get("hips", fork)
            return 2 * abs(rig.distance(end, arms[0]) - rig.distance(end, arms[1])) - rig.distance(end, hips)

        run = [node for node in rig.run_from(min(necks, key=offside)) if not rig.is_tip(node)]
        face = [n for n in run if sum(rig.reach[c] > 0 for c in rig.skeleton.children[n]) > 1]
        has_crown = len(run) > 2 and not rig.skeleton.children[run[-1]]
        has_crown = has_crown and rig.lengths[run[-1]] > 1.3 * rig.lengths[run[-2]]
        return face[0] if face else run[-1 - has_crown]

    def _clavicle(self, side: str) -> int | None:
        rig, arm = self.rig, self.parts[f"{side} upper arm"]
        others = [node for part, node in self.parts.items() if not part.startswith(side)]
        shared = {node for other in others for node in lineage(rig.parents, other)}
        way = [node for node in lineage(rig.parents, arm)[:-1] if node not in shared]
        named = [node for node in way if rig.names[node].term in TERMS["clavicle"]]
        long = [node for node in way if rig.distance(node, arm) > 0.01 * self.size]
        return named[0] if named else long[-1] if long else None

    def _toes(self, side: str) -> int | None:
        rig, foot = self.rig, self.parts[f"{side} foot"]
        named = named_node(rig, "toes", side, foot)
        if named is not None and foot in lineage(rig.parents, named) and self._is_past_heel(foot, named):
            return named
        return next(
            (n for n in rig.run_from(foot) if self._is_past_heel(foot, n) and not rig.is_tip(n)), None
        )

    def _is_past_heel(self, foot: int, node: int) -> bool:
        """A joint in or under the ankle carries the whole sole, whatever it is called."""
        rig = self.rig
        return _LONGEST_TOES * rig.distance(foot, node) > rig.reach[node] - rig.lengths[node]

    def front_of_foot(self, side: str) -> int | None:
        """The toes, or else the foot's tip."""
        foot = self.parts[f"{side} foot"]
        ahead = (node for node in self.rig.run_from(foot)[1:] if self._is_past_heel(foot, node))
        return self.parts.get(f"{side} toes", next(ahead, None))

    def _fingers(self, side: str) -> dict[str, list[int]]:
        rig, hand = self.rig, self.parts.get(f"{side} hand")
        if hand is None:
            return {}
        lines = [lineage(rig.parents, tip) for tip in rig.skeleton.tips.tolist()]
        runs = [
            [n for n in line[line.index(hand) + 1 :] if not rig.is_tip(n)] for line in lines if hand in line
        ]
        found: dict[str, list[int]] = {}
        for run in sorted(runs, key=len):
            if finger := next((rig.names[n].finger for n in run[::-1] if rig.names[n].finger), ""):
                found[finger] = [node for node in run if rig.names[node].finger == finger]
        if not set(found) - {"thumb"}:
            found |= self._fingers_by_shape(hand, runs)
        return {finger: self._past_palm(hand, run, finger)[:_FINGER_JOINTS] for finger, run in found.items()}

    def _past_palm(self, hand: int, run: list[int], finger: str = "") -> list[int]:
        """Without a metacarpal, which only a thumb counts among its three."""
        rig = self.rig
        while len(run) > 1:
            name, is_long = rig.names[run[0]], rig.distance(*run[:2]) > rig.distance(hand, run[0])
            is_palm = name.is_palm or (len(run) > _FINGER_JOINTS and is_long)
            if not (name.is_control or (is_palm and finger != "thumb")):
                break
            run = run[1:]
        return run

    def _fingers_by_shape(self, hand: int, runs: list[list[int]]) -> dict[str, list[int]]:
        """The thumb is the one that reaches least far, and the others are in order from it."""
        rig = self.rig
        runs = [
            [n for n in run if sum(n in other for other in runs) == 1 and rig.distance(hand, n)]
            for run in runs
        ]
        runs = [run for run in runs if len(run) > 1]
        if not 2 <= len(runs) <= len(FINGERS):
            return {}

        def reach(run: list[int]) -> tuple[bool, float]:
            is_named = any(rig.names[node].finger for node in run)
            return not is_named, rig.distance(hand, run[0]) + rig.reach[run[0]] - rig.lengths[run[0]]

        thumb = min(runs, key=reach)
        others = [run for run in runs if run is not thumb]
        others.sort(key=lambda run: rig.distance(self._past_palm(hand, run)[0], thumb[-1]))
        return dict(zip(FINGERS, [thumb, *others], strict=False))

    def above(self, part: str) -> str:
        """The nearest part that it hangs from."""
        while (part := HANGS_FROM[part]) and part not in self.parts:
            pass
        return part

    @cached_property
    def parents(self) -> list[int]:
        """The skeleton's, but with parts that hang elsewhere, as feet that IK led do, put in their place."""
        rig, parents = self.rig, list(self.rig.parents)
        for part in (part for part in HANGS_FROM if part in self.parts and self.above(part)):
            node, upper = self.parts[part], self.parts[self.above(part)]
            if node in lineage(parents, upper):
                names = [quoted(rig.skeleton.names[each]) for each in (node, upper)]
                raise MocapError(
                    f"{names[0]} cannot be the {part} of {rig.title}: "
                    f"its {self.above(part)}, {names[1]}, is not above it (--map corrects the match)"
                )
            if upper not in lineage(parents, node):
                parents[below(parents, upper, node)[0] if part == "chest" else node] = upper
        return parents

    @cached_property
    def order(self) -> list[int]:
        """The hips and all below them, parents first."""
        lines = [lineage(self.parents, node) for node in range(len(self.parents))]
        return [line[-1] for line in sorted(lines, key=len) if self.parts["hips"] in line]

    def run_to(self, part: str) -> list[int]:
        """The spine up to the chest, or the neck up to the head, without joints that bear legs."""
        if part not in self.parts:
            return []
        bearing = {node for thigh in self.both("thigh") for node in lineage(self.parents, thigh)}
        run = below(self.parents, self.parts[self.above(part)], self.parts[part])
        return [node for node in run if node not in bearing or node == run[-1]]
