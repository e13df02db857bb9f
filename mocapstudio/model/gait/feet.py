"""The points of each foot, in a skeleton or among markers, and which is the left."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.model.body import Body
from mocapstudio.model.feet import foot_nodes
from mocapstudio.model.joint_names import own_name, split_namespace
from mocapstudio.model.limbs import Limbs
from mocapstudio.model.units import bone_lengths, skeleton_span, spread_poses
from mocapstudio.model.up_axis import DIRECTIONS
from mocapstudio.problems import MocapError

SIDES = ("left", "right")

_LONGEST_FOOT = 0.13  # of the skeleton's span; a shin is 0.18
# Left Foot, mixamorig:LeftFoot and b_LeftFoot01; R.Heel, r heel and RHEE; foot_l, HeelR and foot.L_End.
_SIDE_MARKS = (
    r"(?i:(?<![a-z])(left|right))|(Left|Right)",
    r"(?i:(?<![a-z0-9])([lr])(?![a-z0-9]))",
    r"(?<=[a-z0-9])([LR])$",
    r"^(?i:([lr]))",
)
# What labs call their markers, in lower case, without the side or any punctuation.
_HEELS = re.compile(r"heel.*|hee?l?\d?|f?cal.*|fcc|ca")
_ANKLES = re.compile(r"(lat|med)?ank(le)?(lat|med)?|[lm]?mall?(eolus)?|fal|tam|ajc|foot\d*")
_TOES = re.compile(
    r"(big|small)?toe.*|[dp]?mt[hp]?\d|\dmt[hp]?|meta?(tarsal)?\d?|fm\d|hallux|hlx|ball|foot(index|end)"
)


class Foot(NamedTuple):
    name: str  # "left" or "right" in a pair, and otherwise its first point's
    rear: tuple[int, ...]  # nodes: the heel, or else the ankle
    front: tuple[int, ...]


def split_side(name: str, loosely: bool = False) -> tuple[str | None, str]:
    """'left', 'right' or None, and the rest of the name. `loosely` takes any first L or R for the side."""
    name = own_name(name)
    for mark in _SIDE_MARKS[: None if loosely else -1]:
        if found := re.search(mark, name):
            rest = name[: found.start()].rstrip(" ._-") + name[found.end() :]
            return SIDES[found[0][0] in "rR"], rest.lstrip(" ._-")
    return None, name


def find_feet(body: Body, named: Sequence[int] = ()) -> list[Foot]:
    """The left comes first. `named` nodes replace the guess."""
    skeleton = body.skeleton
    feet = _of_markers(body, named) if skeleton.is_marker_set else _of_skeleton(body, named)
    if not feet:
        kind = (
            "marker is named like a heel, an ankle or a toe"
            if skeleton.is_marker_set
            else "joint is like a foot"
        )
        raise MocapError(f"there are no feet to follow: no {kind} (--feet names them)")
    return feet


def _of_markers(body: Body, named: Sequence[int]) -> list[Foot]:
    names = body.skeleton.names
    groups: dict[str, tuple[list[int], ...]] = defaultdict(lambda: ([], [], []))
    for node in named or range(len(names)):
        side, rest = split_side(names[node], loosely=True)
        part = re.sub(r"[\W_]", "", rest.lower())
        kind = next((n for n, kind in enumerate((_HEELS, _ANKLES, _TOES)) if kind.fullmatch(part)), None)
        if named:
            groups[side or names[node]][kind or 0].append(node)
        elif side and kind is not None:  # of two people's markers, the first's
            known = [each for group in groups.values() for nodes in group for each in nodes]
            if not known or split_namespace(names[known[0]])[0] == split_namespace(names[node])[0]:
                groups[side][kind].append(node)
    return [
        Foot(name, tuple(heels or ankles), tuple(toes))
        for name, (heels, ankles, toes) in sorted(groups.items())
    ]


@np.errstate(all="ignore")
def _of_skeleton(body: Body, named: Sequence[int]) -> list[Foot]:
    skeleton, poses = body.skeleton, spread_poses(body.motion, 25)
    positions, parents = poses.positions(), skeleton.parents.tolist()
    nodes = set(named or foot_nodes(body).tolist())
    if not named:  # where no name tells, a foot is known only by its tip
        lengths = bone_lengths(skeleton, positions) / skeleton_span(body.motion)
        for node in nodes.intersection(skeleton.tips.tolist()):
            length = lengths[node]
            while length < _LONGEST_FOOT and parents[node] >= 0 and not skeleton.children[parents[node]][1:]:
                nodes.add(node := parents[node])
                length += lengths[node]
    tops: dict[int, int] = {}
    for node, parent in enumerate(parents):
        if parent in tops or node in nodes:
            tops[node] = tops.get(parent, node)
    groups = [[node for node in tops if tops[node] == top] for top in dict.fromkeys(tops.values())]
    if not named and len(groups) > 2:  # helpers, or the feet of another figure
        limbs = Limbs(body.motion)
        on_limbs = {node for limb in limbs.standing for node in limb[1:]}
        groups = [group for group in groups if on_limbs.intersection(group)] or groups
    names = [skeleton.names[group[0]] for group in groups]
    if len(groups) == 2:
        sides = [split_side(name, loosely=True)[0] or "" for name in names]
        if sorted(sides) != list(SIDES):
            ahead = poses.world_matrices()[:, body.root, :, :3] @ DIRECTIONS[body.forward]
            apart = positions[:, groups[0][0]] - positions[:, groups[1][0]]
            sides = list(SIDES[:: 1 if (np.cross(DIRECTIONS[body.up], ahead) * apart).sum() > 0 else -1])
        names = sides
    return sorted(Foot(name, (top,), tuple(rest)) for name, (top, *rest) in zip(names, groups, strict=True))
