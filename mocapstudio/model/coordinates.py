"""Between joint coordinates (a file's channel values) and local transforms, in both directions."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.series import half_angle, turned
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.skeleton import Skeleton

# Computed coordinates are rounded to this, so that they are written as 12.5 and not as 12.499999999999998.
DECIMALS = 9


class Transforms(NamedTuple):
    """Local transforms of every node on every frame."""

    rotations: Floats  # (frames, nodes, 4)
    translations: Floats  # (frames, nodes, 3)
    scales: Floats | None  # (frames, nodes, 3), or None when all are 1


class Layout(NamedTuple):
    """For each node, up to three columns that turn it and three that move it (-1 for none), with axes."""

    turn_columns: Ints
    turn_axes: Floats
    move_columns: Ints
    move_axes: Floats
    base: Floats  # the translation when all coordinates are zero
    scale_columns: list[tuple[int, int, int]]  # each with its node and axis


_TABLES = {channel: int(channel.moves) for channel in Channel}
_AXES = {channel: channel.axis for channel in Channel}


@lru_cache(maxsize=16)
def layout_of(skeleton: Skeleton) -> Layout:
    columns, axes = np.full((2, len(skeleton), 3), -1), np.zeros((2, len(skeleton), 3, 3))
    scale_columns, base = [], skeleton.offsets.copy()
    filled = [[0] * len(skeleton), [0] * len(skeleton)]
    for column, (node, channel) in enumerate(skeleton.columns):
        table, axis = _TABLES[channel], _AXES[channel]
        if channel in SCALES:
            scale_columns.append((column, node, axis))
            continue
        slot = filled[table][node]
        filled[table][node] += 1
        columns[table, node, slot] = column
        if axis >= 0:
            axes[table, node, slot, axis] = 1.0
            if table:
                base[node, axis] = 0.0
        else:
            own = np.array(skeleton.joints[node].axis)
            axes[table, node, slot] = quaternions.rotate(skeleton.rest_rotations[node], own) if table else own
    turns, moves = ((frozen_ints(columns[table]), frozen(axes[table])) for table in (0, 1))
    return Layout(*turns, *moves, frozen(base), scale_columns)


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
    layout = layout_of(skeleton)
    _compose(frozen(coordinates), skeleton.rest_rotations, *layout[:5], rotations, translations)
    if layout.scale_columns:
        scales = np.ones((*shape, 3))
        for column, node, axis in layout.scale_columns:
            scales[:, node, axis] = coordinates[:, column]
    return Transforms(rotations, translations, scales)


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
            sines[column], cosines[column] = half_angle(coordinates[frame, column])
        for node in range(len(rest)):
            x, y, z, w = rest[node, 0], rest[node, 1], rest[node, 2], rest[node, 3]
            for slot in range(3):
                column = turn_columns[node, slot]
                if column < 0:
                    break
                about = turn_axes[node, slot, 0], turn_axes[node, slot, 1], turn_axes[node, slot, 2]
                x, y, z, w = turned((x, y, z, w), about, sines[column], cosines[column])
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
    layout = layout_of(skeleton)
    for column, (node, channel) in enumerate(skeleton.columns):
        if channel in POSITIONS:
            out[:, column] = translations[:, node, channel.axis]
        elif channel in SCALES:
            out[:, column] = 1.0 if scales is None else scales[:, node, channel.axis]
        elif channel is Channel.SLIDE:
            out[:, column] = (translations[:, node] - layout.base[node]) @ layout.move_axes[node, 0]
    for node in skeleton.turning:
        columns = layout.turn_columns[node][layout.turn_columns[node] >= 0]
        own = quaternions.multiply(quaternions.conjugate(skeleton.rest_rotations[node]), rotations[:, node])
        channels = [skeleton.columns[column][1] for column in columns]
        if channels == [Channel.ANGLE]:  # the same problem as one angle about X
            along, zero = own[:, :3] @ layout.turn_axes[node, 0], np.zeros(len(out))
            own, channels = np.stack([along, zero, zero, own[:, 3]], axis=1), [Channel.X_ROTATION]
        order = [channel.axis for channel in (*channels, *(c for c in ROTATIONS if c not in channels))]
        wanted = np.zeros((len(out), 1, 3))  # axes that the joint lacks are guided to zero
        wanted[:, 0, : len(columns)] = guide[:, columns]
        out[:, columns] = euler.continuous_angles(own[:, None], np.array([order]), wanted)[
            :, 0, : len(columns)
        ]
    return np.where(np.abs(out - guide) < 1e-6, guide, tidied(out))


def tidied(coordinates: Floats) -> Floats:
    """Computed coordinates, rounded to `DECIMALS` places."""
    small = np.abs(coordinates) < 1e6  # larger ones have no such places, and rounding them could overflow
    return np.where(small, np.round(np.where(small, coordinates, 0.0), DECIMALS), coordinates) + 0.0
