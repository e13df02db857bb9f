"""One skinned mesh with an octahedron for each bone.

A bone's tip is bound to the child and the rest of it to the parent, so it stretches after a joint that moves.
"""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.kinematics import world_matrices
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import bone_ends

# Corner 0 is the base, 1 to 4 go round the waist, and 5 is the tip.
_TRIANGLES = np.array(
    [(0, 2, 1), (0, 3, 2), (0, 4, 3), (0, 1, 4), (5, 1, 2), (5, 2, 3), (5, 3, 4), (5, 4, 1)]
)
_WAIST = 0.2  # of the way from base to tip
_RADIUS = 0.14  # of the bone's length
_WIDEST = 0.025  # of the figure's size
_LONE_JOINT_METRES = 0.1


class BoneMesh(NamedTuple):
    positions: Floats  # (vertices, 3), in the bind pose
    nodes: Ints  # (vertices,): the node that each follows
    triangles: Ints  # (triangles, 3)
    inverse_binds: Floats  # (nodes, 4, 4)


def bone_mesh(skeleton: Skeleton, rotations: Floats, translations: Floats) -> BoneMesh:
    """The mesh for a bind pose of local rotations `(nodes, 4)` and translations in metres."""
    world = world_matrices(skeleton, Transforms(rotations[None], translations[None], None))[0]
    places = world[:, :, 3]
    size = float(np.linalg.norm(np.ptp(places, axis=0)))
    children = np.array([node for node in bone_ends(skeleton) if not skeleton.joints[node].shape], int)
    lengths = np.linalg.norm(translations[children], axis=1)
    moves = np.array([any(c.moves for c in skeleton.joints[child].channels) for child in children], bool)
    children = children[(lengths > 1e-4 * size) | moves]
    parents = skeleton.parents[children]
    bases, tips = places[parents], places[children]
    if not len(children):  # a viewer shows nothing without a mesh
        parents = children = np.arange(len(skeleton))
        bases, tips = (places + np.array([0, side * _LONE_JOINT_METRES / 2, 0]) for side in (-1, 1))
    corners = _octahedra(bases, tips, _WIDEST * (size or 1.0))
    inverse_binds = np.tile(np.eye(4), (len(skeleton), 1, 1))
    inverse_binds[:, :3, :3] = world[:, :, :3].transpose(0, 2, 1)
    inverse_binds[:, :3, 3] = -np.einsum("nji,nj->ni", world[:, :, :3], places)
    return BoneMesh(
        corners.reshape(-1, 3),
        np.column_stack([*[parents] * 5, children]).ravel(),
        (_TRIANGLES + 6 * np.arange(len(children))[:, None, None]).reshape(-1, 3),
        inverse_binds,
    )


def _octahedra(bases: Floats, tips: Floats, widest: float) -> Floats:
    along = tips - bases
    lengths = np.linalg.norm(along, axis=1, keepdims=True)
    direction = np.where(lengths > 0, along / np.where(lengths > 0, lengths, 1.0), [0.0, 1.0, 0.0])
    across = np.cross(direction, np.eye(3)[np.abs(direction).argmin(axis=1)])
    across *= np.clip(_RADIUS * lengths, widest / 20, widest) / np.linalg.norm(across, axis=1, keepdims=True)
    third, waist = np.cross(direction, across), bases + _WAIST * along
    return np.stack([bases, waist + across, waist + third, waist - across, waist - third, tips], axis=1)
