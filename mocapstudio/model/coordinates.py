"""Between joint coordinates (a file's channel values) and local transforms, in both directions."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled, inlined
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.skeleton import Skeleton

# Computed coordinates are rounded to this, so that they are written as 12.5 and not as 12.499999999999998.
DECIMALS = 9


class Transforms(NamedTuple):
    """Local transforms of every node on every frame."""

    rotations: Floats  # (frames, nodes, 4)
    translations: Floats  # (frames, nodes, 3)
    scales: Floats | None  # (frames, nodes, 3), or None when all are 1


class _Layout(NamedTuple):
    """For each node, up to three columns that turn it and three that move it (-1 for none), with axes."""

    turn_columns: Ints
    turn_axes: Floats
    move_columns: Ints
    move_axes: Floats
    base: Floats  # the translation when all coordinates are zero


@lru_cache(maxsize=16)
def _layout(skeleton: Skeleton) -> _Layout:
    columns = np.full((2, len(skeleton), 3), -1)
    axes = np.zeros((2, len(skeleton), 3, 3))
    base = skeleton.offsets.copy()
    for column, (node, channel) in enumerate(skeleton.columns):
        if channel in SCALES:
            continue
        axis = np.eye(3)[channel.axis] if channel.axis >= 0 else np.array(skeleton.joints[node].axis)
        if channel is Channel.SLIDE:
            axis = quaternions.rotate(skeleton.rest_rotations[node], axis)
        elif channel in POSITIONS:
            base[node, channel.axis] = 0.0
        table = int(channel.moves)
        slot = int((columns[table, node] >= 0).sum())
        columns[table, node, slot], axes[table, node, slot] = column, axis
    return _Layout(
        frozen_ints(columns[0]), frozen(axes[0]), frozen_ints(columns[1]), frozen(axes[1]), frozen(base)
    )


@lru_cache(maxsize=16)
def _scale_columns(skeleton: Skeleton) -> list[tuple[int, int, int]]:
    return [
        (i, node, channel.axis) for i, (node, channel) in enumerate(skeleton.columns) if channel in SCALES
    ]


def rest_coordinates(skeleton: Skeleton) -> Floats:
    """The coordinates `(channels,)` of the rest pose."""
    return frozen(
        [
            skeleton.offsets[node, channel.axis] if channel in POSITIONS else float(channel in SCALES)
            for node, channel in skeleton.columns
        ]
    )


def to_transforms(skeleton: Skeleton, coordinates: Floats) -> Transforms:
    """Fresh, writable transforms for coordinates `(frames, channels)`."""
    if coordinates.shape[1:] != (len(skeleton.columns),):
        raise ValueError("coordinates must have one column for each channel")
    shape = (len(coordinates), len(skeleton))
    rotations, translations, scales = np.empty((*shape, 4)), np.empty((*shape, 3)), None
    _compose(frozen(coordinates), skeleton.rest_rotations, *_layout(skeleton), rotations, translations)
    if _scale_columns(skeleton):
        scales = np.ones((*shape, 3))
        for column, node, axis in _scale_columns(skeleton):
            scales[:, node, axis] = coordinates[:, column]
    return Transforms(rotations, translations, scales)


_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, -1, -1))
_COSINE_SERIES = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))


@inlined
def _half_angle(degrees: float) -> tuple[float, float]:
    """The sine and cosine of half an angle, up to a shared sign. Unlike libm's, this loop vectorises."""
    half_turns = np.rint(degrees / 180.0)
    # The clamp matters only past 1e17°, where a float no longer resolves one turn.
    x = min(max(degrees - 180.0 * half_turns, -90.1), 90.1) * (math.pi / 360.0)
    sine = cosine = 0.0
    for term in _SINE_SERIES:
        sine = sine * (x * x) + term
    for term in _COSINE_SERIES:
        cosine = cosine * (x * x) + term
    odd = half_turns - 2.0 * np.floor(half_turns / 2.0) == 1.0
    return (cosine if odd else sine * x), (-sine * x if odd else cosine)


@compiled
def _compose(
    coordinates: Floats,
    rest: Floats,
    turn_columns: Ints,
    turn_axes: Floats,
    move_columns: Ints,
    move_axes: Floats,
    base: Floats,
    rotations: Floats,
    translations: Floats,
) -> None:
    width = coordinates.shape[1]
    sines, cosines = np.empty(width), np.empty(width)
    for frame in range(len(coordinates)):
        for column in range(width):
            sines[column], cosines[column] = _half_angle(coordinates[frame, column])
        for node in range(len(rest)):
            x, y, z, w = rest[node, 0], rest[node, 1], rest[node, 2], rest[node, 3]
            for slot in range(3):
                column = turn_columns[node, slot]
                if column < 0:
                    break
                s, c = sines[column], cosines[column]
                a, b, d = (
                    turn_axes[node, slot, 0] * s,
                    turn_axes[node, slot, 1] * s,
                    turn_axes[node, slot, 2] * s,
                )
                x, y, z, w = (
                    w * a + x * c + y * d - z * b,
                    w * b - x * d + y * c + z * a,
                    w * d + x * b - y * a + z * c,
                    w * c - x * a - y * b - z * d,
                )
            sign = -1.0 if w < 0 else 1.0
            rotations[frame, node, 0], rotations[frame, node, 1] = sign * x, sign * y
            rotations[frame, node, 2], rotations[frame, node, 3] = sign * z, sign * w
            for axis in range(3):
                translations[frame, node, axis] = base[node, axis]
            for slot in range(3):
                column = move_columns[node, slot]
                if column < 0:
                    break
                for axis in range(3):
                    translations[frame, node, axis] += (
                        coordinates[frame, column] * move_axes[node, slot, axis]
                    )


def from_transforms(skeleton: Skeleton, transforms: Transforms, guide: Floats | None = None) -> Floats:
    """The coordinates `(frames, channels)` nearest to `transforms`, with angles continuous in time.

    Quaternions lose winding, so `guide` may give coordinates that are already known, with NaN elsewhere.
    Known ones are kept exactly if they fit, and the frames after them follow on from them.
    """
    rotations, translations, scales = transforms
    out = np.empty((len(rotations), len(skeleton.columns)))
    if guide is None:
        guide = np.broadcast_to(np.nan, out.shape)
    layout = _layout(skeleton)
    for column, (node, channel) in enumerate(skeleton.columns):
        if channel in POSITIONS:
            out[:, column] = translations[:, node, channel.axis]
        elif channel in SCALES:
            out[:, column] = 1.0 if scales is None else scales[:, node, channel.axis]
        elif channel is Channel.SLIDE:
            out[:, column] = (translations[:, node] - layout.base[node]) @ layout.move_axes[node, 0]
    for node in skeleton.turning:
        columns = layout.turn_columns[node][layout.turn_columns[node] >= 0]
        turned = quaternions.multiply(
            quaternions.conjugate(skeleton.rest_rotations[node]), rotations[:, node]
        )
        channels = [skeleton.columns[column][1] for column in columns]
        if channels == [Channel.ANGLE]:  # the same problem as one angle about X
            along, zero = turned[:, :3] @ layout.turn_axes[node, 0], np.zeros(len(out))
            turned, channels = np.stack([along, zero, zero, turned[:, 3]], axis=1), [Channel.X_ROTATION]
        order = [channel.axis for channel in (*channels, *(c for c in ROTATIONS if c not in channels))]
        wanted = np.zeros((len(out), 1, 3))  # axes that the joint lacks are guided to zero
        wanted[:, 0, : len(columns)] = guide[:, columns]
        out[:, columns] = euler.continuous_angles(turned[:, None], np.array([order]), wanted)[
            :, 0, : len(columns)
        ]
    return np.where(np.abs(out - guide) < 1e-6, guide, tidied(out))


def tidied(coordinates: Floats) -> Floats:
    """Computed coordinates, rounded to `DECIMALS` places."""
    small = np.abs(coordinates) < 1e6  # larger ones have no such places, and rounding them could overflow
    return np.where(small, np.round(np.where(small, coordinates, 0.0), DECIMALS), coordinates) + 0.0
