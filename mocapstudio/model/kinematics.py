"""Forward kinematics over all frames at once.

It works on affine matrices and not on quaternions, because uneven scale shears a turned child.
"""

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.maths.compiled import compiled
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.skeleton import Skeleton

_NO_SCALES = frozen(np.empty((0, 0, 3)))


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
            m00, m01, m02 = 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)
            m10, m11, m12 = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
            m20, m21, m22 = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)
            if len(scales):
                sx, sy, sz = scales[frame, node, 0], scales[frame, node, 1], scales[frame, node, 2]
                m00, m10, m20 = m00 * sx, m10 * sx, m20 * sx
                m01, m11, m21 = m01 * sy, m11 * sy, m21 * sy
                m02, m12, m22 = m02 * sz, m12 * sz, m22 * sz
            tx, ty, tz = (
                translations[frame, node, 0],
                translations[frame, node, 1],
                translations[frame, node, 2],
            )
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
