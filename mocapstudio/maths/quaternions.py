"""Batched quaternion algebra. Quaternions are `xyzw` along the last axis; angles are radians."""

import math

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.series import product

IDENTITY = frozen([0.0, 0.0, 0.0, 1.0])


def multiply(a: Floats, b: Floats) -> Floats:
    """The rotation that applies `b`, then `a`."""
    return np.stack(product(np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0)), axis=-1)  # type: ignore[arg-type]


def conjugate(q: Floats) -> Floats:
    return q * np.array([-1.0, -1.0, -1.0, 1.0])


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def normalised(q: Floats) -> Floats:
    """Unit quaternions; a zero one becomes the identity."""
    length = np.sqrt(dot(q, q))[..., None]
    if (length > 0).all():
        return q / length
    return np.where(length > 0, q / np.where(length > 0, length, 1.0), IDENTITY)


def rotate(q: Floats, vectors: Floats) -> Floats:
    twice_cross = 2 * np.cross(q[..., :3], vectors)
    return vectors + q[..., 3:] * twice_cross + np.cross(q[..., :3], twice_cross)


def sign_aligned(q: Floats) -> Floats:
    """`q` with signs chosen so that each step along the first axis goes the short way."""
    signs = np.ones(q.shape[:-1])
    signs[1:] = np.cumprod(np.where(dot(q[1:], q[:-1]) < 0, -1.0, 1.0), axis=0)
    return q * signs[..., None]


def to_rotation_vectors(q: Floats) -> Floats:
    """Axis × angle, with the angle in [0, π]."""
    sine = np.sqrt(dot(q[..., :3], q[..., :3]))
    angle = 2 * np.arctan2(sine, np.abs(q[..., 3]))
    scale = np.where(q[..., 3] < 0, -angle, angle) / np.where(sine > 0, sine, 1.0)
    return q[..., :3] * scale[..., None]


def from_rotation_vectors(vectors: Floats) -> Floats:
    out = np.empty((*vectors.shape[:-1], 4))
    _exponentiate(frozen(vectors).reshape(-1, 3), out.reshape(-1, 4))
    return out


@compiled
def _exponentiate(vectors: Floats, out: Floats) -> None:
    for i in range(len(vectors)):
        x, y, z = vectors[i, 0], vectors[i, 1], vectors[i, 2]
        angle = math.sqrt(x * x + y * y + z * z)
        scale = math.sin(angle / 2) / angle if angle > 0 else 0.5
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = x * scale, y * scale, z * scale, math.cos(angle / 2)


def continuous_rotation_vectors(q: Floats) -> Floats:
    """Rotation vectors for `(keys, tracks, 4)`, each the 2π-equivalent nearest to the one before."""
    vectors = np.ascontiguousarray(to_rotation_vectors(q))
    _follow_winding(vectors)
    return vectors


@compiled
def _follow_winding(vectors: Floats) -> None:
    turn = 2 * math.pi
    for key in range(1, vectors.shape[0]):
        for track in range(vectors.shape[1]):
            v, before = vectors[key, track], vectors[key - 1, track]
            angle = math.sqrt(v[0] ** 2 + v[1] ** 2 + v[2] ** 2)
            # No rotation has no axis: whole turns about the last axis are its nearest equivalents.
            along = v if angle > 1e-12 else before
            length = math.sqrt(along[0] ** 2 + along[1] ** 2 + along[2] ** 2)
            if length <= 1e-12:
                continue
            x, y, z = along[0] / length, along[1] / length, along[2] / length
            turns = np.rint((x * before[0] + y * before[1] + z * before[2] - angle) / turn)
            if turns != 0:
                angle += turns * turn
                v[0], v[1], v[2] = x * angle, y * angle, z * angle


def angle_between(a: Floats, b: Floats) -> Floats:
    """The geodesic angle between unit quaternions, in [0, π]. Exact for tiny angles, where arccos is not."""
    a, b = np.broadcast_arrays(a, b)
    chords = np.empty(a.shape[:-1])
    _half_chords(frozen(a).reshape(-1, 4), frozen(b).reshape(-1, 4), chords.reshape(-1))
    return np.multiply(np.arcsin(chords, out=chords), 4, out=chords)


@compiled
def _half_chords(a: Floats, b: Floats, out: Floats) -> None:
    for i in range(len(out)):
        minus = plus = 0.0
        for c in range(4):
            minus += (a[i, c] - b[i, c]) ** 2
            plus += (a[i, c] + b[i, c]) ** 2
        out[i] = math.sqrt(min(minus, plus)) / 2
