"""Finding a rig's legs and arms: by their names where those are enough, and otherwise by their shape."""

import itertools
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.turns import unit
from mocapstudio.model.limbs import Limbs
from mocapstudio.model.roots import figure_roots, main_root
from mocapstudio.model.skeleton import lineage
from mocapstudio.retargeting.naming import SIDES, TERMS
from mocapstudio.retargeting.rigs import Rig

Parts = dict[str, int]  # the node of each part of the body, such as 'left forearm'
_Joints = tuple[list[int], list[int]]  # of a pair of limbs

LIMBS = {"leg": ("thigh", "shin", "foot"), "arm": ("upper arm", "forearm", "hand")}
_WORST_MISFIT = 40.0  # in squared spreads: a pair that fits worse is no pair of legs or arms
_LONGEST_RUN = 16  # nodes of a limb that are tried as its joints
_MOST_UNEVEN = 3.0  # times, between a limb's two long bones
_BENT, _SURELY_MIRRORED = 0.02, 0.25  # mean sines of the bends at knees and ankles


class _Build(NamedTuple):
    """The usual value and spread of three lengths, as shares of a limb's two long bones together."""

    aside: tuple[float, float]  # from the middle of the body
    upper: tuple[float, float]
    after: tuple[float, float]


_BUILDS = {
    "leg": _Build((0.13, 0.08), (0.5, 0.07), (0.22, 0.16)),
    "arm": _Build((0.36, 0.14), (0.53, 0.07), (0.2, 0.2)),
}


def limb_parts(side: str, limb: str) -> list[str]:
    return [f"{side} {part}" for part in LIMBS[limb]]


def find_limbs(rig: Rig) -> tuple[Parts, set[str]]:
    """The three joints of each limb that there is, and which of those were found by shape."""
    parts: Parts = {}
    for side, limb in itertools.product(SIDES, LIMBS):
        parts |= zip(limb_parts(side, limb), _named_limb(rig, side, limb), strict=False)
    missing = [limb for limb in LIMBS if not all(limb_parts(side, limb)[0] in parts for side in SIDES)]
    by_shape: Parts = {}
    if missing and not rig.clip.origin.humanoid:
        taken = {node for part, node in parts.items() if not any(part.endswith(LIMBS[m]) for m in missing)}
        for limb, pair in _shaped_pairs(rig, missing, taken).items():
            found = _with_sides(rig, limb, *pair, parts | by_shape)
            if all(
                found[part] == node
                for part, node in parts.items()
                if part.endswith(LIMBS[limb][1]) and part in found
            ):
                by_shape |= {part: node for part, node in found.items() if part not in parts}
    return parts | by_shape, set(by_shape)


def named_node(rig: Rig, part: str, side: str = "", after: int | None = None) -> int | None:
    """Of several, one below `after`, in the main figure, with the surest and plainest name, and highest."""
    terms, roots, main = TERMS[part], figure_roots(rig.skeleton), main_root(rig.skeleton)
    before = [] if after is None else lineage(rig.parents, after)

    def rank(node: int) -> tuple[bool, bool, int, int]:
        is_apart = after is not None and after not in lineage(rig.parents, node)
        return is_apart, roots[node] != main, terms.index(rig.names[node].term), len(rig.names[node].words)

    nodes = [n for n, name in enumerate(rig.names) if name.side == side and name.term in terms]
    return min((node for node in nodes if node not in before), key=rank, default=None)


def _named_limb(rig: Rig, side: str, limb: str) -> list[int]:
    top, middle, end = LIMBS[limb]
    first = named_node(rig, top, side)
    if first is None or (second := named_node(rig, middle, side, first)) is None:
        return []
    last = named_node(rig, end, side, second)
    if last is None and (child := rig.longest_child(second)) is not None and rig.is_tip(child):
        last = child
    if last is None:
        return [first, second] if limb == "arm" and not rig.skeleton.children[second] else []
    upper, lower = rig.distance(first, second), rig.distance(second, last)
    is_sound = upper < _MOST_UNEVEN * lower and lower < _MOST_UNEVEN * upper
    return [first, second, last] if is_sound else []


def _shaped_pairs(rig: Rig, limbs: list[str], taken: set[int]) -> dict[str, _Joints]:
    """Of all pairs of like limbs, those that are most like these. Arms hang below the hips."""
    pairs = [
        (one[:_LONGEST_RUN], other[:_LONGEST_RUN])
        for one, other in Limbs(rig.clip).pairs
        if not taken & {*one[1:], *other[1:]} and not rig.names[one[1]].finger
    ]
    fits = {
        (limb, n): _long_bones(rig, pair, _BUILDS[limb]) for limb in limbs for n, pair in enumerate(pairs)
    }
    best: tuple[float, dict[str, _Joints]] = np.inf, {}
    for chosen in itertools.permutations([*range(len(pairs)), *[None] * len(limbs)], len(limbs)):
        found = {limb: fits[limb, n] for limb, n in zip(limbs, chosen, strict=True) if n is not None}
        cost = sum(misfit for misfit, _ in found.values()) + _WORST_MISFIT * chosen.count(None)
        if len(found) == 2:
            hips, chest = (pairs[n][0][0] for n in chosen if n is not None)
            cost += _WORST_MISFIT / 2 * (hips not in lineage(rig.parents, chest))
        if cost < best[0]:
            best = cost, {limb: joints for limb, (_, joints) in found.items()}
    return best[1]


def _with_sides(rig: Rig, limb: str, one: list[int], other: list[int], known: Parts) -> Parts:
    sides = [{rig.names[node].side for node in nodes} - {""} for nodes in (one, other)]
    positions = rig.posed[1]
    across = positions[:, one[0]] - positions[:, other[0]]
    if sides[0] != sides[1] and max(map(len, sides)) == 1:
        is_left = "left" in sides[0] or "right" in sides[1]
    elif limb == "leg" and abs(vote := _bends_forward(rig, one, other)) > _BENT:
        is_left = vote > 0
    elif {"left thigh", "right thigh"} <= set(known):
        is_left = (
            across * (positions[:, known["left thigh"]] - positions[:, known["right thigh"]])
        ).sum() > 0
    else:  # most figures are built with their left along X
        is_left = (rig.positions[one[0]] - rig.positions[other[0]]) @ [1, 0.1, -0.1] > 0
    order = (one, other) if is_left else (other, one)
    return {
        part: node
        for side, nodes in zip(SIDES, order, strict=True)
        for part, node in zip(limb_parts(side, limb), nodes, strict=True)
    }


def _long_bones(rig: Rig, pair: _Joints, build: _Build) -> tuple[float, _Joints]:
    """A misfit, and the joints most like hips, knees and ankles, or shoulders, elbows and wrists."""
    (cost, one), (other_cost, other) = (_best_three(rig, *runs, build) for runs in (pair, pair[::-1]))
    return (cost + other_cost) / 2, (one, other)


def _best_three(rig: Rig, run: list[int], opposite: list[int], build: _Build) -> tuple[float, list[int]]:
    lengths, children = np.append(0.0, rig.lengths[run[1:]]), rig.skeleton.children
    along, whole = np.cumsum(lengths), rig.reach[run[1]]
    is_bone = lengths > 1e-3 * whole
    is_fork = [sum(bool(children[child]) for child in children[node]) > 1 for node in run]

    def misfit(top: int, middle: int, end: int) -> float:
        size = along[end] - along[top]
        aside = rig.distance(run[top], opposite[min(top, len(opposite) - 1)]) / 2
        shares = np.array([aside, along[middle] - along[top], whole - along[end]]) / size
        usual, spread = np.transpose(build)
        # A joint that is passed over is a twist joint, which lies on a straight bone and carries no fingers.
        chords = rig.distance(run[top], run[middle]) + rig.distance(run[middle], run[end])
        passed = sum(2 + 3 * is_fork[n] for n in range(top + 1, end) if n != middle and is_bone[n + 1])
        return float((((shares - usual) / spread) ** 2).sum() + passed + 200 * (1 - chords / size))

    starts = [place for place in range(1, len(run) - 1) if is_bone[place + 1]]
    choices = [
        (misfit(top, middle, end), [run[top], run[middle], run[end]])
        for top, middle in itertools.combinations(starts, 2)
        for end in range(middle + 1, len(run))
        if is_bone[end]
    ]
    return min(choices, default=(np.inf, []))


def _bends_forward(rig: Rig, left: list[int], right: list[int]) -> float:
    """Above zero if, with these as the left and right legs, the knees and toes point ahead."""
    positions, votes = rig.posed[1], []
    across = unit(positions[:, left[0]] - positions[:, right[0]])
    for hip, knee, ankle in (left, right):
        ends = [knee, ankle, rig.run_from(ankle)[-1]]
        thigh, shin, foot = np.moveaxis(unit(positions[:, ends] - positions[:, [hip, knee, ankle]]), 1, 0)
        votes.append(((np.cross(thigh, shin) - np.cross(shin, foot)) * across).sum(axis=1).mean())
    return float(np.mean(votes))


def is_mirrored(rig: Rig, parts: Parts) -> bool:
    """Whether the leg that is called the left is on the right, as a camera such as Kinect reports it."""
    legs = [[parts[part] for part in limb_parts(side, "leg") if part in parts] for side in SIDES]
    return all(len(leg) == 3 for leg in legs) and _bends_forward(rig, *legs) < -_SURELY_MIRRORED
