"""Flat, filled shapes, of which a drawing is made."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths.arrays import Floats

# As Matplotlib numbers them.
_MOVE, _LINE, _CURVE, _CLOSE = 1, 2, 4, 79
_CAPSULE = (_MOVE, *[_CURVE] * 6, _LINE, *[_CURVE] * 6, _CLOSE)


class Marks(NamedTuple):
    """Shapes of one build. A drawing paints the deepest first."""

    points: Floats  # (shapes, points, 2), in pixels
    codes: tuple[int, ...]  # what each point does
    colours: Floats  # RGBA
    depths: Floats
    seam: float = 0.0  # the width of an edge in the same colour, so that no paper shows between facets

    def merged(self) -> "Marks":
        """As one shape, so that a translucent colour is no darker where they overlap."""
        points = self.points.reshape(1, -1, 2)[: len(self.points)]
        return Marks(points, self.codes * len(self.points), self.colours[:1], self.depths[:1], self.seam)


def _marks(
    points: Floats, codes: tuple[int, ...], colours: ArrayLike, depths: ArrayLike, seam: float = 0.0
) -> Marks:
    """Less those that reach behind the camera, and so are NaN."""
    seen = np.isfinite(points).all(axis=(1, 2))
    colours, depths = np.broadcast_to(colours, (len(points), 4)), np.broadcast_to(depths, len(points))
    return Marks(points[seen], codes, colours[seen], depths[seen], seam)


def polygons(corners: Floats, colours: ArrayLike, depths: ArrayLike, seam: float = 0.0) -> Marks:
    codes = (_MOVE, *[_LINE] * (corners.shape[1] - 1), _CLOSE)
    return _marks(np.concatenate([corners, corners[:, :1]], axis=1), codes, colours, depths, seam)


def rounded(outlines: Floats, colours: ArrayLike, depths: ArrayLike) -> Marks:
    """`outlines` are from `around_circles`."""
    return _marks(outlines, _CAPSULE, colours, depths)


def around_circles(starts: Floats, ends: Floats, start_radii: Floats, end_radii: Floats) -> Floats:
    """The Bézier outline of each pair of circles and the tangents between them. All wind the same way."""
    along = ends - starts
    length, heading = np.hypot(*along.T), np.arctan2(along[:, 1], along[:, 0])
    is_nested = length <= np.abs(start_radii - end_radii) + 1e-9 * start_radii
    larger = np.where((start_radii >= end_radii)[:, None], starts, ends)
    starts, ends = (np.where(is_nested[:, None], larger, own) for own in (starts, ends))
    radii = [np.where(is_nested, np.maximum(start_radii, end_radii), own) for own in (start_radii, end_radii)]
    # Half of the angle that the end's arc spans.
    half = np.arccos(np.clip((radii[0] - radii[1]) / np.maximum(length, 1e-300), -1, 1))
    tip = _arcs(ends, radii[1], heading - half, half)
    return np.concatenate([tip, _arcs(starts, radii[0], heading + half, np.pi - half), tip[:, :1]], axis=1)


def _arcs(centres: Floats, radii: Floats, first: Floats, step: Floats) -> Floats:
    """Seven points each: two cubic curves that turn through `step` apiece."""
    turns = np.exp(1j * (first[:, None] + step[:, None] * [0, 0, 1, 1, 1, 2, 2]))
    handles = 4 / 3 * np.tan(step / 4)[:, None] * [0, 1, -1, 0, 1, -1, 0]
    points = radii[:, None] * turns * (1 + 1j * handles)
    return centres[:, None] + np.stack([points.real, points.imag], axis=-1)
