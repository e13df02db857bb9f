"""A chain's mirror image."""

import re
from dataclasses import replace
from itertools import count

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, ROTATIONS
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import UsageError, quoted
from mocapstudio.rig.arguments import vector
from mocapstudio.rig.editing import lies_on
from mocapstudio.rig.linkage import AnyFigure
from mocapstudio.rig.links import End, Link, LinkRef, Structure, rest_values, unused_name

_SIDES = {"Left": "Right", "left": "right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_SIDES |= {right: left for left, right in _SIDES.items()}
# Whole words only, so that 'Upright' and 'Leg' have no side, while 'LHip', 'lShin' and 'arm.L' do.
_SIDE = re.compile(
    r"(?:Left|Right)(?![a-z])|(?<![A-Za-z])(?:left|right)(?![a-z])|(?<![A-Z])(?:LEFT|RIGHT)(?![A-Z])"
    r"|(?<![A-Za-z])[LRlr](?=[A-Z][a-z]|[^A-Za-z]|$)|(?<=[a-z])[LR]$"
)


def mirrored_name(name: str) -> str:
    """`name` with left and right exchanged."""
    return _SIDE.sub(lambda side: _SIDES[side[0]], name)


def mirror(figure: AnyFigure, chain: LinkRef, axis: str = "X") -> AnyFigure:
    """Add the mirror image, along `axis`, of a chain and all that hangs from it.

    The image hangs from the parent's opposite (RightHand for LeftHand), or else from the same parent. Its
    first link's id is the old figure's `structure.next_id`.
    """
    if str(axis).upper() not in ("X", "Y", "Z"):
        raise UsageError(f"a chain is mirrored along X, Y or Z, not {quoted(str(axis))}")
    structure, first = figure.structure, figure.chain(chain)[0]
    flip = np.where(np.arange(3) == "XYZ".index(axis.upper()), -1.0, 1.0)
    originals, ids = list(structure.below(first)), count(structure.next_id)
    new_id: dict[int | None, int] = {link.id: next(ids) for link in originals}
    taken = {link.name for link in figure.links}
    images, values = [], {}
    for link in originals:
        parent, offset = (
            _mirrored_pivot(structure, link, flip)
            if link is first
            else (new_id[link.parent], flip * link.offset)
        )
        limits, name = link.limits, mirrored_name(link.name)
        if isinstance(limits, Cone):
            limits = Cone(limits.swing, Range(0.0 - limits.twist.high, 0.0 - limits.twist.low))
        taken.add(name := unused_name(f"{name}_Mirror" if name == link.name else name, taken))
        image = replace(
            link,
            id=new_id[link.id],
            name=name,
            parent=parent,
            offset=vector(offset),
            # A mirror reverses rotation. Reversing a hinge's axis too lets it keep its angle and limits.
            axis=vector(flip * link.axis * (-1 if link.kind is JointKind.REVOLUTE else 1)),
            limits=limits,
            ends=tuple(End(next(ids), vector(flip * end.offset)) for end in link.ends),
        )
        signs = [
            flip[c.axis] if c in POSITIONS else -flip[c.axis] if c in ROTATIONS else 1 for c in link.channels
        ]
        moved = np.subtract(figure.values(link.id), rest_values(link))
        values[image.id] = (moved * signs + rest_values(image)).tolist()
        images.append(image)
    return figure.rebuilt([*figure.links, *images], values)


def _mirrored_pivot(structure: Structure, first: Link, flip: Floats) -> tuple[int | None, Floats]:
    offset = np.array(first.offset)
    if first.parent is None:
        centre = np.array(structure.root.offset if structure.root else (0.0, 0.0, 0.0))
        return None, centre + flip * (offset - centre)
    parent = structure.by_id[first.parent]
    opposite = next((k for k in structure.links if k.name == mirrored_name(parent.name)), parent)
    would_fall_off = lies_on(structure, parent, offset) and not lies_on(structure, opposite, flip * offset)
    return (parent.id, offset) if would_fall_off and opposite is parent else (opposite.id, flip * offset)
