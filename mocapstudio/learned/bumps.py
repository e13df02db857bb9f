"""The shapes in time that a correction is made of. Each is zero at both keys of its gap."""

import numpy as np
from numpy.polynomial import Polynomial

from mocapstudio.maths.arrays import Floats

BUMPS = 5

_ARCH, _X = Polynomial([0, 4, -4]), Polynomial([-1, 2])
# Near to orthogonal. Fine detail is small, and so are its bumps.
_SHAPES = [
    _ARCH * shape
    for shape in (1, 1.5 * _X, (7 * _X**2 - 1) / 3, 3 * _X**3 - _X, (33 * _X**4 - 18 * _X**2 + 1) / 10)
]
END_SLOPES = np.array([shape.deriv()(np.array([0.0, 1.0])) for shape in _SHAPES]).T  # (2, BUMPS)


def bumps(u: Floats) -> Floats:
    """`(..., BUMPS)` at the fractions `u` of a gap."""
    return np.stack([shape(u) for shape in _SHAPES], axis=-1) * ((u > 0) & (u < 1))[..., None]


def seams(u: Floats) -> Floats:
    """`(..., 2)`: narrow bumps that have a slope of 1 at the start, or at the end, and none at the other."""
    return np.stack([u * (1 - u) ** 8, (u - 1) * u**8], axis=-1)
