"""Posing. These are methods of `Figure`.

A point of a link is given by where it is in the rest figure. Targets are in the world, and rotations are
`xyzw` quaternions about the world's axes.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import UsageError, quoted
from mocapstudio.rig import solver
from mocapstudio.rig.arguments import numbers, quaternion
from mocapstudio.rig.chain_table import ChainTable
from mocapstudio.rig.joint_values import within_limits, write_rotations
from mocapstudio.rig.linkage import AnyFigure, Drag, Linkage
from mocapstudio.rig.links import Link, LinkRef, rest_values

_GIVING_WAY = 0.02  # the weight of a position that cannot be had along with an orientation


def position(figure: Linkage, link: LinkRef, point: ArrayLike | None = None) -> Floats:
    """Where a point of the link is in this pose; by default, its tip."""
    found = figure.link(link)
    matrix = figure.matrices[figure.structure.node(found)]
    return matrix[:, :3] @ _from_pivot(figure, found, point) + matrix[:, 3]


def orientation(figure: Linkage, link: LinkRef) -> Floats:
    """How the link is turned from the rest figure."""
    node, turned = figure.structure.node(figure.link(link)), quaternions.IDENTITY
    while node >= 0:
        turned = quaternions.multiply(figure.clip.rotations[0, node], turned)
        node = int(figure.skeleton.parents[node])
    return turned


def reach(
    figure: AnyFigure,
    link: LinkRef,
    target: ArrayLike,
    point: ArrayLike | None = None,
    orientation: ArrayLike | None = None,
) -> AnyFigure:
    """Bring a point of the link, by default its tip, as near to `target` as its chain can.

    With an `orientation`, the link takes that too, and the position gives way if it must. The root link
    simply moves. In a drag, call this on the figure that the step before returned: a chain that is
    caught on its limits then swings round over several steps.
    """
    found, place = figure.link(link), numbers(target, 3, "a target")
    wanted = None if orientation is None else quaternion(orientation)
    if found.is_root:
        if wanted is not None:
            figure = _turned_to(figure, link, wanted)
        return move_root(figure, place - position(figure, link, point))
    return _solved(
        figure, figure.structure.chain_up_to(found), _from_pivot(figure, found, point), place, wanted
    )


def orient(
    figure: AnyFigure, link: LinkRef, orientation: ArrayLike, point: ArrayLike | None = None
) -> AnyFigure:
    """Give the link an orientation. Its chain follows, so that `point` stays in place if it can.

    By default that is the link's tip, or the root link's centroid.
    """
    if point is None and (found := figure.link(link)).is_root:
        point = found.offset
    return reach(figure, link, position(figure, link, point), point, orientation)


def turn(figure: AnyFigure, link: LinkRef, rotation: ArrayLike) -> AnyFigure:
    """Turn the link about its own joint, by as much of `rotation` as the joint allows."""
    structure, found, turning = figure.structure, figure.link(link), quaternion(rotation)
    if not structure.turn_columns[found.id]:
        raise UsageError(f"the joint of {quoted(found.name)} does not turn: make it revolute or ball first")
    above = _orientation_above(figure, found)
    local = np.append(quaternions.rotate(quaternions.conjugate(above), turning[:3]), turning[3])
    pose = figure.pose.copy()
    if found.turns_freely:
        turned = quaternions.multiply(local, figure.clip.rotations[0, structure.node(found)])
        write_rotations(structure, pose, [found], turned[None])
    elif found.kind is JointKind.REVOLUTE:
        angle = 2 * np.degrees(np.arctan2(local[:3] @ found.axis, local[3]))
        pose[structure.columns[found.id]] += (angle + 180) % 360 - 180
    else:
        wanted = quaternions.multiply(turning, orientation(figure, link))
        return _solved(figure, [found], np.zeros(3), None, wanted)
    return figure.with_pose(within_limits(structure, pose, [found]), figure.typed - {found.id})


def set_values(figure: AnyFigure, link: LinkRef, values: ArrayLike) -> AnyFigure:
    """Set the link's own values, one for each of its channels. Any beyond its limits stop at them."""
    found, pose = figure.link(link), figure.pose.copy()
    what = f"the values of {quoted(found.name)} ({', '.join(found.channels) or 'it has no channels'})"
    pose[figure.structure.columns[found.id]] = numbers(values, len(found.channels), what)
    return figure.with_pose(within_limits(figure.structure, pose, [found]), figure.typed | {found.id})


def move_root(figure: AnyFigure, shift: ArrayLike) -> AnyFigure:
    """Move the root link, and all that hangs from it, by `shift`."""
    if (root := figure.root) is None:
        raise UsageError("a figure without a root link stays in place, so define one first")
    pose, columns = figure.pose.copy(), figure.structure.columns[root.id]
    pose[[columns[root.channels.index(channel)] for channel in POSITIONS]] += numbers(shift, 3, "a shift")
    return figure.with_pose(pose, figure.typed)


def at_rest(figure: AnyFigure) -> AnyFigure:
    """The figure as it was drawn, or as near as its limits allow."""
    pose = np.array([value for link in figure.links for value in rest_values(link)])
    return figure.with_pose(within_limits(figure.structure, pose, figure.links))


def _turned_to(figure: AnyFigure, link: LinkRef, wanted: Floats) -> AnyFigure:
    return turn(figure, link, quaternions.multiply(wanted, quaternions.conjugate(orientation(figure, link))))


def _from_pivot(figure: Linkage, link: Link, point: ArrayLike | None) -> Floats:
    if point is None:
        return figure.structure.tip(link)
    return numbers(point, 3, "a point of a link") - figure.structure.pivot(link)


def _orientation_above(figure: Linkage, link: Link) -> Floats:
    return quaternions.IDENTITY if link.parent is None else orientation(figure, link.parent)


def _solved(
    figure: AnyFigure, links: Sequence[Link], point: Floats, target: Floats | None, wanted: Floats | None
) -> AnyFigure:
    structure, first = figure.structure, links[0]
    chain = ChainTable(structure, figure.clip, links, point)
    above = (
        np.eye(3, 4) if first.parent is None else figure.matrices[structure.node(figure.link(first.parent))]
    )
    aim = wanted
    if wanted is not None:
        wanted = quaternions.multiply(quaternions.conjugate(_orientation_above(figure, first)), wanted)
    goal = solver.Goal(
        above[:, :3],
        point / chain.length,
        np.zeros(3) if target is None else (target - above[:, 3]) / chain.length,
        quaternions.IDENTITY if wanted is None else wanted,
        float(target is not None),
        float(wanted is not None),
    )
    last, moved = figure._drag, np.inf
    if last and target is not None and last.link == links[-1].id:
        moved = (
            float(np.linalg.norm(target - last.target) + np.linalg.norm(point - last.point)) / chain.length
        )
        if aim is not None:
            last_aim = orientation(figure, links[-1].id) if last.aim is None else last.aim
            moved += float(quaternions.angle_between(last_aim, aim))
    is_dragged, ahead = moved < solver.NEAR, chain
    if is_dragged and last and last.heading is not None:
        ahead = ChainTable(structure, figure.with_pose(last.heading).clip, links, point)
    found = solver.solve(ahead.table, ahead.start, goal, is_dragged)
    is_apart = found.is_apart or ahead is not chain
    if found.miss > solver.MET and target is not None and wanted is not None:
        goal = goal._replace(position_weight=_GIVING_WAY)
        found = solver.solve(ahead.table, found.state, goal, is_dragged)
    if is_dragged and moved and found.miss <= solver.MET:
        found = found._replace(state=solver.eased(ahead.table, found.state, goal, moved))
    is_still = found.state is chain.start
    if is_still and (target is None or found.miss <= solver.MET or not moved):
        return figure
    pose, heading = figure.pose if is_still else ahead.pose(found.state), None
    if is_dragged and (is_apart or found.is_apart or solver.is_leap(chain.start, found.state, moved)):
        end = chain.state_of(ChainTable(structure, figure.with_pose(pose).clip, links, point))
        if (state := solver.stride(chain.table, chain.start, end, goal, moved)) is not end:
            pose, heading = chain.pose(state), pose
    drag = None if target is None else Drag(links[-1].id, point, target, aim, heading)
    return figure.with_pose(pose, figure.typed - {link.id for link in links if not is_still}, drag)


def is_swinging(figure: AnyFigure) -> bool:
    """Whether a dragged chain is on its way round to another pose."""
    return figure._drag is not None and figure._drag.heading is not None


def settled(figure: AnyFigure) -> AnyFigure:
    """At the end of a drag: in the pose that its chain was still swinging round to, if any."""
    drag = figure._drag
    return figure if drag is None or drag.heading is None else figure.with_pose(drag.heading, figure.typed)
