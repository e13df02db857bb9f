"""Where each figure of a skeleton begins, below the nodes that only place it in the world.

Only the skeleton is read, so the answer is the same for every clip of a rig.
"""

import re
from functools import lru_cache

import numpy as np

from mocapstudio.maths.arrays import Bools, Ints, frozen_ints
from mocapstudio.model.joint_names import own_name
from mocapstudio.model.skeleton import Skeleton

_HIPS = {"hip", "hips", "pelvis"}
_NOT_THE_HIPS = {"l", "r", "left", "right", "ctrl", "control"}
_STUB = 2  # nodes: a joint and its end site


def words(name: str) -> set[str]:
    """'rig:LHipJoint' has l, hip and joint."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", own_name(name))}


@lru_cache(maxsize=16)
def figure_roots(skeleton: Skeleton) -> Ints:
    """For each node, its figure's root. A reference node is its own root, and so is each of its children."""
    parents, is_reference = skeleton.parents.tolist(), [False] * len(skeleton)
    sizes, tips = [1] * len(skeleton), [int(not children) for children in skeleton.children]
    for node in reversed(range(len(skeleton))):
        if parents[node] >= 0:
            sizes[parents[node]] += sizes[node]
            tips[parents[node]] += tips[node]
    for top in (node for node, parent in enumerate(parents) if parent < 0):
        named = _named_hips(skeleton, top, tips)
        is_whole = 3 * sum(sizes[node] for node in named) > 2 * sizes[top]
        for node in named if is_whole else [_placed_body(skeleton, top, sizes, tips)]:
            while (node := parents[node]) >= 0:
                is_reference[node] = True
    roots = list(range(len(skeleton)))
    for node, parent in enumerate(parents):
        if parent >= 0 and not is_reference[parent]:
            roots[node] = roots[parent]
    return frozen_ints(roots)


def main_root(skeleton: Skeleton) -> int:
    """The root of the figure with the most nodes."""
    return int(np.bincount(figure_roots(skeleton)).argmax())


def in_figures(skeleton: Skeleton) -> Bools:
    """For each node, whether it is part of a figure, and not a reference, a target or a prop beside one."""
    sizes = np.bincount(roots := figure_roots(skeleton))
    return 3 * sizes[roots] > sizes.max()


def _named_hips(skeleton: Skeleton, top: int, tips: list[int]) -> list[int]:
    found, pending = [], [top]
    while pending:
        if tips[node := pending.pop()] < 2:
            continue
        if (name := words(skeleton.names[node])) & _HIPS and not name & _NOT_THE_HIPS:
            found.append(node)
        else:
            pending += skeleton.children[node]
    return found


def _placed_body(skeleton: Skeleton, top: int, sizes: list[int], tips: list[int]) -> int:
    """The last node with position channels on the way to the first limbs, unless that way is a limb too."""

    def moves(node: int) -> bool:
        return any(channel.moves for channel in skeleton.joints[node].channels)

    way = [top]
    while children := sorted(skeleton.children[way[-1]], key=sizes.__getitem__):
        *others, trunk = children
        if others and not (sizes[others[-1]] <= _STUB and tips[trunk] >= 4):
            break
        way.append(trunk)
    if not children:
        return top
    # An arm ends in one fork, the hand's. A whole body has another, for its second pair of limbs.
    is_whole_body = tips[way[-1]] >= 4 and tips[way[-1]] > len(children)
    body = top
    for node in way[1:]:
        body, joint = node if moves(node) else body, skeleton.joints[node]
        if joint.channels and any(joint.offset) and not is_whole_body:
            break
    return body if is_whole_body or body == way[-1] else top
