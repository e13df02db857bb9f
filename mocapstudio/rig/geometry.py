"""What a view needs to pick a figure's links and to draw their handles and limits, in world coordinates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import JointKind
from mocapstudio.rig.arguments import numbers
from mocapstudio.rig.editing import square_to
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import LinkRef, base_id

_DEGREES_A_STEP = 5.0


class Segments(NamedTuple):
    """Every bone that is drawn. The root, a slide or a link that branches has several."""

    links: Ints  # (bones,): the id of the link that each belongs to
    starts: Floats  # (bones, 3)
    ends: Floats


class JointFrame(NamedTuple):
    origin: Floats  # the pivot
    axes: Floats  # (3, 3): the link's X, Y and Z, one a row
    axis: Floats  # of its hinge, slide or twist


def segments(figure: Figure) -> Segments:
    if not figure.links:
        return Segments(np.empty(0, np.int64), np.empty((0, 3)), np.empty((0, 3)))
    skeleton, places = figure.skeleton, figure.matrices[:, :, 3]
    owners = {node_id: link.id for link in figure.links for node_id in (link.id, base_id(link))}
    ends = np.flatnonzero(skeleton.parents >= 0)
    starts = skeleton.parents[ends]
    links = np.array([owners[skeleton.joints[node].id] for node in starts], np.int64)
    return Segments(links, places[starts], places[ends])


def joint_frame(figure: Figure, link: LinkRef) -> JointFrame:
    found = figure.link(link)
    turned = quaternions.rotate(figure.orientation(link), np.vstack([np.eye(3), found.axis]))
    return JointFrame(figure.matrices[figure.structure.node(found), :, 3], turned[:3], turned[3])


def rest_point(figure: Figure, link: LinkRef, world: ArrayLike) -> Floats:
    """Where a point that rides on the posed link is in the rest figure. `Figure.position` goes back."""
    found = figure.link(link)
    matrix = figure.matrices[figure.structure.node(found)]
    local = np.linalg.pinv(matrix[:, :3]) @ (numbers(world, 3, "a point") - matrix[:, 3])
    return figure.structure.pivot(found) + local


def limit_lines(figure: Figure, link: LinkRef, radius: float) -> list[Floats]:
    """Polylines, each `(points, 3)`: a hinge's arc, a slide's travel, or a ball's cone and twist arc."""
    found, structure = figure.link(link), figure.structure
    limits, axis, tip = found.limits, np.array(found.axis), structure.tip(found)
    above = quaternions.IDENTITY if found.parent is None else figure.orientation(found.parent)
    origin, across = joint_frame(figure, link).origin, square_to(axis)
    lines = []
    if isinstance(limits, Cone):
        swing = np.radians(limits.swing)
        rim = _arc(axis, radius * (np.cos(swing) * axis + np.sin(swing) * across), Range(0, 360))
        lines = [rim, *(np.array([np.zeros(3), point]) for point in rim[: -1 : len(rim) // 8])]
        # The twist arc rides on the swung link, without the twist that it measures.
        rotation = figure.clip.rotations[0, structure.node(found)]
        untwisted = Cone(180, Range(0, 0)).clamp(rotation, axis)
        fan = _fan(axis, 0.4 * radius * across, limits.twist) + 0.5 * radius * axis
        lines.append(quaternions.rotate(untwisted, fan))
    elif limits and found.kind is JointKind.REVOLUTE:
        # Zero is where the link lies at rest, so that it is seen to move within the arc.
        flat = tip - axis * (tip @ axis)
        if np.linalg.norm(flat) > 1e-6 * np.linalg.norm(tip):
            across = flat / np.linalg.norm(flat)
        lines = [_fan(axis, radius * across, limits)]
    elif limits:
        stops = np.outer(np.array([limits.low, limits.high]) - figure.values(link)[0], axis)
        bars = 0.2 * radius * np.array([across, np.cross(axis, across)])
        lines = [stops, *(np.array([stop - bar, stop + bar]) for stop in stops for bar in bars)]
    return [origin + quaternions.rotate(above, line) for line in lines]


def _arc(axis: Floats, zero: Floats, angles: Range) -> Floats:
    span = min(angles.high - angles.low, 360.0)
    steps = np.radians(angles.low + np.linspace(0, span, int(np.ceil(span / _DEGREES_A_STEP)) + 1))
    return quaternions.rotate(quaternions.from_rotation_vectors(np.outer(steps, axis)), zero)


def _fan(axis: Floats, zero: Floats, angles: Range) -> Floats:
    return np.vstack([np.zeros(3), _arc(axis, zero, angles), np.zeros(3)])
