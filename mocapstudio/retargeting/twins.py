"""One skeleton under two guises: with other names, at another size, or in another rest pose.

Nothing about such a pair need be guessed, so the motion comes over exactly, whatever the creature.
"""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.maths.quaternions import IDENTITY, conjugate, multiply, rotate
from mocapstudio.maths.turns import best_fit, between, unit
from mocapstudio.model.roots import main_root
from mocapstudio.model.skeleton import lineage
from mocapstudio.retargeting.rigs import Rig

_Pair = tuple[int, int]  # a node of the character, and one of the source

_ALIKE = 5e-4  # of the skeleton's size: the rounding that a file may leave on a bone
_MOSTLY = 0.7  # of the bones; the rest may slide
_WIDEST_FORK = 32
_WORLD = -1  # as the parent of all roots


class Twins(NamedTuple):
    sources: dict[int, int]  # for the character's nodes, parents first
    scale: float
    corrections: dict[int, Floats]  # a node's world rotation is its source's, times this
    is_whole: bool  # or else one of them has more joints


def find_twins(source: Rig, character: Rig, likely: Mapping[int, int], scale: float) -> Twins | None:
    """`likely` sources for some of the character's nodes tell left from right. `scale` may be unknown: 0."""
    tops = [main_root(rig.skeleton) for rig in (source, character)]
    sizes = [rig.reach[top] - rig.lengths[top] for rig, top in zip((source, character), tops, strict=True)]
    if not all(sizes):
        return None
    factors = [scale, sizes[1] / sizes[0]]
    if source.parents == character.parents and (fixed := ~source.is_loose & (source.lengths > 0)).any():
        factors.insert(0, np.median(character.lengths[fixed] / source.lengths[fixed]))
    near = _ALIKE * sizes[1]
    starts = [(_WORLD, _WORLD), (tops[1], tops[0]), *list(likely.items())[:1]]
    if (forks := (_first_fork(character), _first_fork(source))).count(_WORLD) == 1:
        starts.insert(1, forks)  # a format with one root gathers several, such as IK controls, under its own
    for factor in filter(None, factors):
        for start in starts:
            sources = _paired(source, character, start, likely, factor, near)
            if sources and (turns := _corrections(source, character, sources, factor, near)):
                pairs = (character, sources.keys()), (source, sources.values())
                spare = [
                    n
                    for rig, own in pairs
                    for n in {*range(len(rig.parents))} - {*own}
                    if rig.is_bone[n] and not rig.is_tip(n)
                ]
                return Twins(sources, float(factor), turns, not spare)
    return None


def _children(rig: Rig, node: int) -> list[int]:
    return np.flatnonzero(rig.skeleton.parents == node).tolist()


def _first_fork(rig: Rig) -> int:
    node = _WORLD
    while len(children := _children(rig, node)) == 1:
        node = children[0]
    return node


def _shapes(rig: Rig) -> list[tuple[Floats, set[int]]]:
    """Each node's reach and number of children, with tips and without, since some exporters drop those."""
    reaches, counts = np.zeros((len(rig.parents), 2)), np.zeros((len(rig.parents), 2), int)
    for node, parent in reversed(list(enumerate(rig.parents))):
        if parent >= 0:
            counted = np.array([1, not rig.is_tip(node)])
            reaches[parent] = np.maximum(reaches[parent], counted * (reaches[node] + rig.lengths[node]))
            counts[parent] += counted
    return [(reach, set(count)) for reach, count in zip(reaches, counts.tolist(), strict=True)]


def _paired(
    source: Rig, character: Rig, start: tuple[int, int], likely: Mapping[int, int], scale: float, near: float
) -> dict[int, int]:
    """Empty, unless every joint of one of them has a twin, and most bones are seen to be of one length."""
    leads_to: dict[int, set[int]] = {}
    for node, other in likely.items():
        for above in lineage(character.parents, node):
            leads_to.setdefault(above, set()).update(lineage(source.parents, other))

    shapes = _shapes(character), _shapes(source)

    def is_alike(node: int, other: int) -> bool:
        return bool(abs(character.lengths[node] - scale * source.lengths[other]) <= near)

    def rank(pair: tuple[int, int]) -> tuple[bool, bool, bool, bool, int]:
        node, other = pair
        is_likely = likely[node] == other if node in likely else other in leads_to.get(node, ())
        is_loose = source.is_loose[other]
        (own, own_forks), (others, other_forks) = shapes[0][node], shapes[1][other]
        unlike = 0 if is_loose else round(np.abs(own[:, None] - scale * others).min() / (4 * near))
        forks = not own_forks & other_forks
        return unlike > 0, forks, not is_likely, character.names[node] != source.names[other], unlike

    sources, pending, spare = dict[int, int](), [start], [False, False]
    while pending:
        node, other = pending.pop()
        sources |= {node: other} if _WORLD not in (node, other) else {}
        own, others = _children(character, node), _children(source, other)
        pairs = [
            (a, b)
            for a in own
            for b in others
            if is_alike(a, b) or source.is_loose[b] or not character.is_bone[a]
        ]
        chosen = []
        for a, b in sorted(pairs, key=rank):
            if a in own and b in others:
                own.remove(a)
                others.remove(b)
                chosen.append((a, b))
        alike = {pair for pair in pairs if not any(rank(pair)[:2])}
        pending += _unmirrored(source, character, chosen, alike, scale, near)
        spare[0] |= not all(map(character.is_tip, own))
        spare[1] |= not all(map(source.is_tip, others))
    is_whole = not any(spare) or (
        _WORLD not in start and not all(spare) and bool(likely) and set(likely) <= set(sources)
    )
    bones = [
        is_alike(*pair)
        for pair in sources.items()
        if character.is_bone[pair[0]] and character.lengths[pair[0]]
    ]
    return dict(sorted(sources.items())) if is_whole and bones and np.mean(bones) > _MOSTLY else {}


def _unmirrored(
    source: Rig, character: Rig, pairs: list[_Pair], alike: set[_Pair], scale: float, near: float
) -> list[_Pair]:
    """Branches that are alike, such as two eyes, are swapped while that makes the fork's two shapes agree."""

    def misfit(pairs: list[_Pair]) -> float:
        own, others = np.array([pair for pair in pairs if not source.is_loose[pair[1]]], int).reshape(-1, 2).T
        starts, ends = character.bones[own], scale * source.bones[others]
        return float(np.linalg.norm(rotate(best_fit(starts, ends), starts) - ends))

    for one, other in [*itertools.combinations(range(min(len(pairs), _WIDEST_FORK)), 2)] * 2:
        swapped = list(pairs)
        swapped[one], swapped[other] = (pairs[one][0], pairs[other][1]), (pairs[other][0], pairs[one][1])
        if {swapped[one], swapped[other]} <= alike and misfit(swapped) < misfit(pairs) - near:
            pairs = swapped
    return pairs


def _corrections(
    source: Rig, character: Rig, sources: dict[int, int], scale: float, near: float
) -> dict[int, Floats]:
    """Empty if some fork, such as a pelvis, has another shape."""
    tops = dict[int, int]()
    for node in sources:
        tops[node] = tops.get(character.parents[node], node)
    fixed = [n for n in sources if n != tops[n] and character.is_bone[n] and not source.is_loose[sources[n]]]
    strays = (
        character.rest.translations[0, fixed]
        - scale * source.rest.translations[0, [sources[n] for n in fixed]]
    )
    if fixed and np.abs(strays).max() <= near:
        return dict.fromkeys(sources, IDENTITY)  # their joints have the same axes too

    def bones(node: int, through_joined: bool = False) -> list[int]:
        children = [c for c in character.skeleton.children[node] if c in sources and character.is_bone[c]]
        long = [child for child in children if character.lengths[child] > near]
        joined = [end for child in children if child not in long for end in bones(child, True)]
        return long + joined if through_joined else long

    turns: dict[int, Floats] = {}  # from the character's rest pose to the source's
    for node, top in tops.items():
        turn = turns.get(character.parents[node], IDENTITY)
        if (own := bones(node)) and top in turns:  # a foot may have stayed flat while its leg was moved
            wanted = scale * source.bones[[sources[end] for end in own]]
            misses = [np.abs(rotate(t, character.bones[own]) - wanted).max() for t in (turn, turns[top])]
            turn = turns[top] if misses[1] < near < misses[0] else turn
        # Where joints lie on one another, their bones are what shows how the first of them is turned.
        for ends in (
            bones(node, True) if node == top or not (character.is_bone[node] and bones(node)) else [],
            bones(node),
        ):
            starts = rotate(turn, character.bones[ends])
            wanted = scale * source.bones[[sources[end] for end in ends]]
            if len(ends) > 1 and np.linalg.svd(starts, compute_uv=False)[1] > 2 * near:
                turn = multiply(best_fit(unit(starts), unit(wanted)), turn)
            elif ends:
                longest = character.lengths[ends].argmax()
                turn = multiply(between(starts[longest], wanted[longest]), turn)
        is_rigid = ends and not source.is_loose[[sources[end] for end in ends]].any()
        if is_rigid and np.abs(rotate(turn, character.bones[ends]) - wanted).max() > 4 * near:
            return {}
        turns[node] = turn
    return {
        node: multiply(conjugate(source.rotations[sources[node]]), multiply(turn, character.rotations[node]))
        for node, turn in turns.items()
    }
