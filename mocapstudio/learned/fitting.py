"""Posing a skeleton so that its points come near where they are wanted.

A joint may move only in the ways that it moves between the keys, and as freely. So bones keep their length,
a knee stays a hinge, and a joint that never turns is left alone. Each Gauss-Newton step is solved exactly, by
one sweep up the tree and one down, as in Featherstone's articulated-body algorithm.
"""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled, inlined
from mocapstudio.maths.series import product, quaternion_at
from mocapstudio.maths.triples import cross, dot
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.kinematics import world_matrices
from mocapstudio.model.skeleton import Skeleton

Vector = tuple[float, float, float]

_STEPS = 2  # always as many, or the motion would jump where their number changed
_STILL = 1e-5  # radians, or parts of the body: less than this between keys is rounding
_LOCAL = 0.7  # the share of a joint's play that comes from the keys nearby, and not from all


class Freedoms(NamedTuple):
    """The axes about or along which joints move, in their parents' frames and in the order of the nodes."""

    nodes: Ints
    turns: Bools
    axes: Floats
    play: Floats  # (gaps, freedoms): the log of how far the cubic may be off, in radians or lengths


def freedoms_of(times: Floats, keys: Transforms, size: float) -> Freedoms:
    """The principal axes of each joint's movement from key to key."""
    rotations, translations, _ = keys
    turns = quaternions.to_rotation_vectors(
        quaternions.multiply(rotations[1:], quaternions.conjugate(rotations[:-1]))
    )
    steps = np.stack([np.diff(translations, axis=0), turns], axis=2).transpose(1, 2, 0, 3)
    axes = np.linalg.eigh(steps.swapaxes(2, 3) @ steps)[1]
    steps = (steps @ axes).swapaxes(2, 3)  # (nodes, moves or turns, axes, gaps)
    nodes, kinds, numbers = np.nonzero(np.abs(steps).max(axis=3) > _STILL * np.array([[size], [1.0]]))
    gaps = np.diff(times)[:, None]
    rates = steps[nodes, kinds, numbers].T / gaps
    padded = np.pad(rates, ((2, 2), (0, 0)), mode="edge")
    unrest = 0.03 * rates**2
    for shift, share in ((0, 0.1), (1, 0.4), (3, 0.4), (4, 0.1)):
        unrest += share * (padded[shift : shift + len(rates)] - rates) ** 2
    play = np.log(gaps**2 * (_LOCAL * unrest + (1 - _LOCAL) * unrest.mean(axis=0))) / 2
    return Freedoms(frozen_ints(nodes), kinds == 1, frozen(axes[nodes, kinds, :, numbers]), play)


def fitted(
    skeleton: Skeleton, poses: Transforms, freedoms: Freedoms, play: Floats, shifts: Floats, pulls: Floats
) -> Transforms:
    """`poses` with each node shifted by `shifts` `(frames, nodes, 3)`, as far as that is worth it.

    This minimises the sum of squares of each node's miss times its `pulls` `(frames, nodes)`, and of each
    freedom's change over its `play` `(frames, freedoms)`.
    """
    frames, nodes = len(poses.rotations), len(skeleton)
    if (play.shape, shifts.shape, pulls.shape) != (
        (frames, len(freedoms.nodes)),
        (frames, nodes, 3),
        (frames, nodes),
    ):
        raise ValueError("the poses, shifts and weights disagree in shape")
    made = Transforms(poses.rotations.copy(), poses.translations.copy(), poses.scales)
    firsts = frozen_ints(freedoms.nodes.searchsorted(np.arange(nodes + 1)))
    tables = (skeleton.parents, firsts, freedoms.turns, freedoms.axes, frozen(play), frozen(pulls))
    changes, world = np.zeros(play.shape), world_matrices(skeleton, made)
    targets = world[..., 3] + shifts
    for step in range(_STEPS):
        world = world_matrices(skeleton, made) if step else world
        _step(*tables, world, targets, changes, made.rotations, made.translations)
    return made


@inlined
def _row(table: Floats, row: int) -> Vector:
    return table[row, 0], table[row, 1], table[row, 2]


@inlined
def _twist(world: Floats, parent: int, axis: Vector, turns: bool, place: Vector) -> tuple[float, ...]:
    """The turn and the move at the origin that one unit of a freedom gives to all that hangs from it."""
    scale = 1.0
    if parent >= 0:
        x, y, z = _row(world[parent], 0), _row(world[parent], 1), _row(world[parent], 2)
        axis = dot(x, axis), dot(y, axis), dot(z, axis)
        # A scaled parent turns no further, and a mirrored one turns the other way.
        scale = np.sign(dot(x, cross(y, z))) / math.sqrt(dot(axis, axis) + 1e-300)
    if not turns:
        return 0.0, 0.0, 0.0, axis[0], axis[1], axis[2]
    axis = scale * axis[0], scale * axis[1], scale * axis[2]
    move = cross(place, axis)
    return axis[0], axis[1], axis[2], move[0], move[1], move[2]


@compiled
def _step(
    parents: Ints,
    firsts: Ints,
    turns: Bools,
    axes: Floats,
    play: Floats,
    pulls: Floats,
    world: Floats,
    targets: Floats,
    changes: Floats,
    rotations: Floats,
    translations: Floats,
) -> None:
    """All twists are about one origin, so a child's simply adds to its parent's.

    The last of the nodes' rows is the world's, where a root's parent of -1 finds it.
    """
    count, freedoms = len(parents), len(turns)
    stiffness, loads, twists = np.empty((count + 1, 6, 6)), np.empty((count + 1, 6)), np.zeros((count + 1, 6))
    motions, reactions, own = np.empty((freedoms, 6)), np.empty((freedoms, 6)), np.empty(freedoms)
    row = np.empty(6)
    for frame in range(len(world)):
        stiffness.fill(0.0)
        loads.fill(0.0)
        posed = world[frame]
        for node in range(count - 1, -1, -1):
            parent, weight = parents[node], pulls[frame, node] ** 2
            here, origin = posed[node, :, 3], posed[count - 1, :, 3]
            place = here[0] - origin[0], here[1] - origin[1], here[2] - origin[2]
            for i in range(3 if weight > 0 else 0):  # a spring along each axis
                j, k = (i + 1) % 3, (i + 2) % 3
                row[i], row[j], row[k] = 0.0, place[k], -place[j]
                row[3 + i], row[3 + j], row[3 + k] = 1.0, 0.0, 0.0
                for a in range(6):
                    loads[node, a] += weight * row[a] * (targets[frame, node, i] - here[i])
                    for b in range(6):
                        stiffness[node, a, b] += weight * row[a] * row[b]
            # Each freedom gives way as far as it will, and the parent feels what is left.
            for free in range(firsts[node + 1] - 1, firsts[node] - 1, -1):
                twist = _twist(posed, parent, _row(axes, free), turns[free], place)
                for a in range(6):
                    motions[free, a] = play[frame, free] * twist[a]
                inertia, push = 1.0, -changes[frame, free]
                for a in range(6):
                    force = 0.0
                    for b in range(6):
                        force += stiffness[node, a, b] * motions[free, b]
                    row[a] = force
                    inertia += force * motions[free, a]
                    push += loads[node, a] * motions[free, a]
                ease = 1 / max(inertia, 1.0)
                own[free] = push * ease
                for a in range(6):
                    reactions[free, a] = reaction = row[a] * ease
                    loads[node, a] -= push * reaction
                    for b in range(6):
                        stiffness[node, a, b] -= reaction * row[b]
            for a in range(6):
                loads[parent, a] += loads[node, a]
                for b in range(6):
                    stiffness[parent, a, b] += stiffness[node, a, b]

        for node in range(count):
            for a in range(6):
                twists[node, a], row[a] = twists[parents[node], a], 0.0
            for free in range(firsts[node], firsts[node + 1]):
                change = own[free]
                for a in range(6):
                    change -= reactions[free, a] * twists[node, a]
                for a in range(6):
                    twists[node, a] += motions[free, a] * change
                changes[frame, free] += change
                for i in range(3):
                    row[i if turns[free] else 3 + i] += change * play[frame, free] * axes[free, i]
            # By the tangent of half the angle: right for small steps, and never past half a turn.
            w = 1 / math.sqrt(4 + row[0] ** 2 + row[1] ** 2 + row[2] ** 2)
            turn = row[0] * w, row[1] * w, row[2] * w, 2 * w
            turned = product(turn, quaternion_at(rotations[frame], node))
            for i in range(4):
                rotations[frame, node, i] = turned[i]
            for i in range(3):
                translations[frame, node, i] += row[3 + i]
