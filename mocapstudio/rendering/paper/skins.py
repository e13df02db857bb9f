"""A character's skin as flat triangles, in its layer's colour like a clay model."""

from collections.abc import Iterator

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.maths.turns import unit
from mocapstudio.rendering.paper.facets import LIGHT, lit
from mocapstudio.rendering.paper.marks import Marks, polygons
from mocapstudio.rendering.shot import PosedSkin, Rectangle, View


def triangles_of(skin: PosedSkin) -> Ints:
    firsts = np.cumsum([0, *(len(surface.points) for surface in skin.surfaces)])
    return np.concatenate([s.triangles + first for s, first in zip(skin.surfaces, firsts, strict=False)])


def silhouette(corners: Floats, colour: tuple[float, ...], depth: float, edge: float = 0.0) -> Marks:
    """One shape of many triangles. They are made to wind one way, or they would cut holes in each other."""
    (ax, ay), (bx, by) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
    wound = np.where((ax * by > ay * bx)[:, None, None], corners, corners[:, ::-1])
    return polygons(wound, colour, depth, edge).merged()


def skin_marks(skin: PosedSkin, view: View, area: Rectangle, edge: float) -> Iterator[Marks]:
    """Both sides of every triangle, since a file need not wind them all one way."""
    assert skin.colours is not None
    triangles, points = triangles_of(skin), view.project(skin.points, area)
    corners, depths = points[triangles, :2], points[triangles, 2].mean(axis=1)
    paint = np.broadcast_to(skin.colours, (len(points), 4))[triangles, :3].mean(axis=1)
    sides = skin.points[triangles[:, 1:]] - skin.points[triangles[:, :1]]
    smooth = unit(skin.normals)[triangles].sum(axis=1)
    normals = unit(np.where(smooth.any(axis=1, keepdims=True), smooth, np.cross(sides[:, 0], sides[:, 1])))
    normals = normals @ view.axes.T
    normals *= np.where(normals[:, 2:] < 0, -1, 1)
    behind = np.nanmax([0.0, *depths]) * 1.000001
    yield silhouette(corners, (*0.42 * paint.mean(axis=0), 1.0), behind, 2 * edge + 1)
    gleam = 0.3 * np.maximum(normals @ LIGHT, 0)[:, None] ** 3  # or a dark colour would show no form
    paint = (paint + gleam * (1 - paint)) * (0.7 + 0.35 * normals[:, 2:])
    yield polygons(corners, lit(paint, normals), depths, seam=1.0)
