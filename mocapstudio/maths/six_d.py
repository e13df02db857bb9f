"""The 6D form of a rotation (Zhou et al., 2019): the first two columns of its matrix."""

import math

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled


def from_quaternions(q: Floats) -> Floats:
    x, y, z, w = np.moveaxis(q, -1, 0)
    first = 1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)
    second = 2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)
    return np.stack([*first, *second], axis=-1)


def to_quaternions(columns: Floats) -> Floats:
    """Gram-Schmidt on `(..., 6)`. NaN where the columns vanish or are parallel, and so name no rotation."""
    out = np.empty((*columns.shape[:-1], 4))
    _orthonormalise(frozen(columns).reshape(-1, 6), out.reshape(-1, 4))
    return out


@compiled
def _orthonormalise(columns: Floats, out: Floats) -> None:
    for i in range(len(out)):
        ax, ay, az = columns[i, 0], columns[i, 1], columns[i, 2]
        bx, by, bz = columns[i, 3], columns[i, 4], columns[i, 5]
        cx, cy, cz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        area = math.sqrt(cx * cx + cy * cy + cz * cz)
        first, third = 1 / math.sqrt(ax * ax + ay * ay + az * az), 1 / area if area > 1e-9 else math.nan
        ax, ay, az, cx, cy, cz = ax * first, ay * first, az * first, cx * third, cy * third, cz * third
        bx, by, bz = cy * az - cz * ay, cz * ax - cx * az, cx * ay - cy * ax
        # Each branch is the quaternion times one of its own components, chosen to be far from zero.
        if ax + by + cz > 0:
            x, y, z, w = bz - cy, cx - az, ay - bx, 1 + ax + by + cz
        elif ax >= by and ax >= cz:
            x, y, z, w = 1 + ax - by - cz, ay + bx, az + cx, bz - cy
        elif by >= cz:
            x, y, z, w = ay + bx, 1 - ax + by - cz, bz + cy, cx - az
        else:
            x, y, z, w = az + cx, bz + cy, 1 - ax - by + cz, ay - bx
        scale = 1 / math.sqrt(x * x + y * y + z * z + w * w)
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = x * scale, y * scale, z * scale, w * scale
