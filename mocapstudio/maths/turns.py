"""Rotations that are made from directions."""

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths import quaternions, six_d
from mocapstudio.maths.arrays import Floats


def unit(vectors: Floats) -> Floats:
    """A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1.0)


def between(start: Floats, end: Floats) -> Floats:
    """The shortest turn from one direction to another, or none if either is zero."""
    start, end = np.broadcast_arrays(unit(start), unit(end))
    axis, cosine = np.cross(start, end), quaternions.dot(start, end)[..., None]
    if (opposite := cosine < 1e-12 - 1).any():
        axis = np.where(opposite, np.cross(start, np.eye(3)[np.abs(start).argmin(axis=-1)]), axis)
    return quaternions.normalised(np.concatenate([axis, 1 + cosine], axis=-1))


def about(axis: Floats, angles: ArrayLike) -> Floats:
    return quaternions.from_rotation_vectors(unit(axis) * np.asarray(angles)[..., None])


def around(axis: Floats, start: Floats, end: Floats) -> float:
    """The angle about `axis` that brings `start` nearest to `end`."""
    axis = unit(axis)
    return float(np.arctan2(np.cross(start, end) @ axis, start @ end - (start @ axis) * (end @ axis)))


def twist_of(turn: Floats, axis: Floats) -> Floats:
    """The angle by which each of a run of turns twists about `axis`, without jumps."""
    turn = turn * np.where(turn[..., 3:] < 0, -1.0, 1.0)
    angles = np.unwrap(2 * np.arctan2(turn[..., :3] @ unit(axis), turn[..., 3]))
    return angles - 2 * np.pi * np.round(np.median(angles) / (2 * np.pi))


def blended(one: Floats, other: Floats, share: float) -> Floats:
    step = quaternions.to_rotation_vectors(quaternions.multiply(other, quaternions.conjugate(one)))
    return quaternions.multiply(quaternions.from_rotation_vectors(share * step), one)


def from_matrix(matrix: Floats) -> Floats:
    return six_d.to_quaternions(np.concatenate([matrix[..., 0], matrix[..., 1]], axis=-1))


def best_fit(starts: Floats, ends: Floats) -> Floats:
    """The turn that takes some vectors nearest to others, by least squares (Kabsch)."""
    left, _, right = np.linalg.svd(ends.T @ starts)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    return from_matrix(left @ right)
