"""Forward kinematics over all frames at once.

It works on affine matrices and not on quaternions, because uneven scale shears a turned child.
"""

import numpy as np

from mocapstudio.maths.arrays import CHUNK_POSES, Bools, Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled, inlined
from mocapstudio.maths.series import Quaternion, half_angle, turned
from mocapstudio.maths.threads import shares, side_by_side
from mocapstudio.model.coordinates import Transforms, layout_of, to_transforms
from mocapstudio.model.skeleton import Skeleton

_NO_SCALES = frozen(np.empty((0, 0, 3)))
_LANES = 32  # frames that are posed side by side
_POSES_A_THREAD = 40_000  # several times the cost of starting one
# Rows of the lane kernel's scratch: a node's quaternion, translation, one angle and 3×4 world
# matrix, and then the matrices kept for children, starting with that of the world itself.
_TRANSLATION, _ANGLE, _MATRIX, _KEPT = 4, 7, 8, 20


def world_positions(skeleton: Skeleton, transforms: Transforms) -> Floats:
    """`(frames, nodes, 3)`."""
    return _run(skeleton, transforms, kept_frames=1)[0]


def world_matrices(skeleton: Skeleton, transforms: Transforms) -> Floats:
    """`(frames, nodes, 3, 4)`: each node's linear map, then its position."""
    positions, linear = _run(skeleton, transforms, kept_frames=len(transforms.rotations))
    return np.concatenate([linear, positions[..., None]], axis=-1)


def _run(skeleton: Skeleton, transforms: Transforms, kept_frames: int) -> tuple[Floats, Floats]:
    rotations, translations, scales = transforms
    shape = (len(rotations), len(skeleton))
    if rotations.shape != (*shape, 4) or any(
        a is not None and a.shape != (*shape, 3) for a in transforms[1:]
    ):
        raise ValueError("transforms do not match the skeleton")
    positions, linear = np.empty((*shape, 3)), np.empty((kept_frames, len(skeleton), 3, 3))
    scales = _NO_SCALES if scales is None else frozen(scales)
    _forward(skeleton.parents, frozen(rotations), frozen(translations), scales, positions, linear)
    return positions, linear


@inlined
def _matrix(x: float, y: float, z: float, w: float) -> tuple[float, ...]:
    m00, m01, m02 = 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)
    m10, m11, m12 = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
    m20, m21, m22 = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)
    return m00, m01, m02, m10, m11, m12, m20, m21, m22


@compiled
def _forward(
    parents: Ints, rotations: Floats, translations: Floats, scales: Floats, positions: Floats, linear: Floats
) -> None:
    """`linear` has a slot for every frame, or a single one that each frame reuses."""
    for frame in range(len(rotations)):
        slot = min(frame, len(linear) - 1)
        for node in range(len(parents)):
            x, y = rotations[frame, node, 0], rotations[frame, node, 1]
            z, w = rotations[frame, node, 2], rotations[frame, node, 3]
            m00, m01, m02, m10, m11, m12, m20, m21, m22 = _matrix(x, y, z, w)
            if len(scales):
                sx, sy, sz = scales[frame, node, 0], scales[frame, node, 1], scales[frame, node, 2]
                m00, m10, m20 = m00 * sx, m10 * sx, m20 * sx
                m01, m11, m21 = m01 * sy, m11 * sy, m21 * sy
                m02, m12, m22 = m02 * sz, m12 * sz, m22 * sz
            tx = translations[frame, node, 0]
            ty = translations[frame, node, 1]
            tz = translations[frame, node, 2]
            parent = parents[node]
            for row in range(3):
                if parent < 0:
                    a, b, c, origin = 1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2), 0.0
                else:
                    a, b = linear[slot, parent, row, 0], linear[slot, parent, row, 1]
                    c, origin = linear[slot, parent, row, 2], positions[frame, parent, row]
                positions[frame, node, row] = origin + a * tx + b * ty + c * tz
                linear[slot, node, row, 0] = a * m00 + b * m10 + c * m20
                linear[slot, node, row, 1] = a * m01 + b * m11 + c * m21
                linear[slot, node, row, 2] = a * m02 + b * m12 + c * m22


def positions_from_coordinates(skeleton: Skeleton, coordinates: Floats) -> Floats:
    """The very numbers that `world_positions` gives, without the transforms ever being stored."""
    layout = layout_of(skeleton)
    # A chunk, even with a margin, gains too little to be worth compiling one more kernel on a first run.
    if layout.scale_columns or len(coordinates) * len(skeleton) <= 1.25 * CHUNK_POSES:
        return world_positions(skeleton, to_transforms(skeleton, coordinates))
    if coordinates.shape[1:] != (len(skeleton.columns),):
        raise ValueError("coordinates must have one column for each channel")
    coordinates, positions = frozen(coordinates), np.empty((len(coordinates), len(skeleton), 3))
    parents, is_kept = skeleton.parents, np.zeros(len(skeleton), dtype=np.bool_)
    is_kept[parents[parents != np.arange(len(parents)) - 1]] = (
        True  # a first child finds its parent's at hand
    )
    tables = (parents, is_kept, skeleton.rest_rotations, *layout[:5])

    def pose(frames: slice) -> None:
        scratch = np.empty((_KEPT + 12 * (len(skeleton) + 1)) * _LANES)
        _forward_in_lanes(coordinates[frames], *tables, scratch, positions[frames])

    side_by_side(pose, shares(len(coordinates), _POSES_A_THREAD // len(skeleton)), slice(0))
    return positions


@inlined
def _cell(row: int, lane: int) -> np.uint64:
    """Unsigned, or the test for a negative index would keep the loops from vectorising."""
    return np.uint64(row * _LANES + lane)


@compiled
def _forward_in_lanes(
    coordinates: Floats,
    parents: Ints,
    is_kept: Bools,
    rest: Floats,
    turn_columns: Ints,
    turn_axes: Floats,
    move_columns: Ints,
    move_axes: Floats,
    base: Floats,
    scratch: Floats,
    positions: Floats,
) -> None:
    """Each innermost loop runs over frames, and so on several at once."""
    for row in range(12):
        for lane in range(_LANES):
            scratch[_cell(_KEPT + row, lane)] = row % 5 == 0
    for first in range(0, len(coordinates), _LANES):
        lanes = min(_LANES, len(coordinates) - first)
        for node in range(len(parents)):
            for row in range(7):
                value = rest[node, row] if row < _TRANSLATION else base[node, row - _TRANSLATION]
                for lane in range(_LANES):
                    scratch[_cell(row, lane)] = value
            for slot in range(3):
                column = turn_columns[node, slot]
                if column >= 0:
                    for lane in range(lanes):
                        scratch[_cell(_ANGLE, lane)] = coordinates[np.uint64(first + lane), np.uint64(column)]
                    axis = turn_axes[node, slot, 0], turn_axes[node, slot, 1], turn_axes[node, slot, 2]
                    _turn(scratch, axis, lanes)
                column = move_columns[node, slot]
                for row in range(3 if column >= 0 else 0):
                    for lane in range(lanes):
                        step = coordinates[first + lane, column] * move_axes[node, slot, row]
                        scratch[_cell(_TRANSLATION + row, lane)] += step
            if node == 0 or parents[node] != node - 1:
                _copy_matrix(scratch, _KEPT + 12 * (parents[node] + 1), _MATRIX)
            _hang(scratch, lanes)
            if is_kept[node]:
                _copy_matrix(scratch, _MATRIX, _KEPT + 12 * (node + 1))
            for lane in range(lanes):
                frame = np.uint64(first + lane)
                positions[frame, node, 0] = scratch[_cell(_MATRIX + 3, lane)]
                positions[frame, node, 1] = scratch[_cell(_MATRIX + 7, lane)]
                positions[frame, node, 2] = scratch[_cell(_MATRIX + 11, lane)]


@inlined
def _copy_matrix(scratch: Floats, source: int, target: int) -> None:
    for cell in range(12 * _LANES):
        scratch[_cell(target, cell)] = scratch[_cell(source, cell)]


@inlined
def _quaternion(scratch: Floats, lane: int) -> Quaternion:
    return scratch[_cell(0, lane)], scratch[_cell(1, lane)], scratch[_cell(2, lane)], scratch[_cell(3, lane)]


@inlined
def _turn(scratch: Floats, axis: tuple[float, float, float], lanes: int) -> None:
    for lane in range(lanes):
        sine, cosine = half_angle(scratch[_cell(_ANGLE, lane)])
        x, y, z, w = turned(_quaternion(scratch, lane), axis, sine, cosine)
        scratch[_cell(0, lane)], scratch[_cell(1, lane)] = x, y
        scratch[_cell(2, lane)], scratch[_cell(3, lane)] = z, w


@inlined
def _hang(scratch: Floats, lanes: int) -> None:
    """Turn the parent's world matrix into the node's, in place."""
    for lane in range(lanes):
        x, y, z, w = _quaternion(scratch, lane)
        local = _matrix(x, y, z, w)
        tx, ty = scratch[_cell(_TRANSLATION, lane)], scratch[_cell(_TRANSLATION + 1, lane)]
        translation = tx, ty, scratch[_cell(_TRANSLATION + 2, lane)]
        _hang_row(scratch, _MATRIX, lane, local, translation)
        _hang_row(scratch, _MATRIX + 4, lane, local, translation)
        _hang_row(scratch, _MATRIX + 8, lane, local, translation)


@inlined
def _hang_row(scratch: Floats, row: int, lane: int, m: tuple[float, ...], t: tuple[float, ...]) -> None:
    a, b, c = scratch[_cell(row, lane)], scratch[_cell(row + 1, lane)], scratch[_cell(row + 2, lane)]
    scratch[_cell(row, lane)] = a * m[0] + b * m[3] + c * m[6]
    scratch[_cell(row + 1, lane)] = a * m[1] + b * m[4] + c * m[7]
    scratch[_cell(row + 2, lane)] = a * m[2] + b * m[5] + c * m[8]
    scratch[_cell(row + 3, lane)] = scratch[_cell(row + 3, lane)] + a * t[0] + b * t[1] + c * t[2]
