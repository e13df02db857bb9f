"""Going down a skeleton one track at a time, on all samples at once."""

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled
from mocapstudio.model.animation import Part

PARTS = (Part.TRANSLATION, Part.ROTATION, Part.SCALE)  # in the order they are applied down the tree
TRANSLATION, ROTATION, SCALE = range(3)  # their slots
ORIGIN = frozen(np.eye(3, 4)[None])


def followed_by(world: Floats, slot: int, values: Floats) -> Floats:
    """Transforms `(n or 1, 3, 4)` with one part `(n or 1, width)` of a local transform applied inside."""
    count = max(len(world), len(values))
    if not {len(world), len(values)} <= {1, count} or values.shape[1] != (4 if slot == ROTATION else 3):
        raise ValueError("the transforms and values disagree in shape")
    out = np.empty((count, 3, 4))
    _follow(frozen(world), slot, frozen(values), out)
    return out


@compiled
def _follow(world: Floats, slot: int, values: Floats, out: Floats) -> None:
    for sample in range(len(out)):
        i, j = sample if len(world) > 1 else 0, sample if len(values) > 1 else 0
        x, y, z, w = values[j, 0], values[j, 1], values[j, 2], values[j, -1]
        for row in range(3):
            a, b, c, d = world[i, row, 0], world[i, row, 1], world[i, row, 2], world[i, row, 3]
            if slot == TRANSLATION:
                d += a * x + b * y + c * z
            elif slot == SCALE:
                a, b, c = a * x, b * y, c * z
            else:  # a row times a rotation is that row, turned by the inverse
                p, q, r = 2 * (b * z - c * y), 2 * (c * x - a * z), 2 * (a * y - b * x)
                a, b, c = a + w * p + q * z - r * y, b + w * q + r * x - p * z, c + w * r + p * y - q * x
            out[sample, row, 0], out[sample, row, 1], out[sample, row, 2], out[sample, row, 3] = a, b, c, d
