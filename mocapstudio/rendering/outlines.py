"""Where a mesh falls: in the picture, and as a shadow on the floor. Lengths are as in the shaders."""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats

Box = tuple[int, int, int, int]

NEAR = 0.01
_THINNEST = 1e-4  # of a shape's longest extent, so that one scaled flat can still be inverted
_TURNS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_WAYS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


def _rings(*heights_and_radii: tuple[float, float]) -> Floats:
    return np.concatenate([np.insert(_WAYS * radius, 1, y, axis=1) for y, radius in heights_and_radii])


CUBE = np.array([[x, y, z] for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])
_HULLS = {
    "sphere": _rings(*((math.cos(a), math.sin(a)) for a in np.linspace(0, np.pi, 25))),
    "box": CUBE,
    "cylinder": _rings((-1, 1), (1, 1)),
    "disk": _rings((-1, 1), (1, 1)),
    "cone": _rings((-1, 1), (1, 0)),
}


class Shadow(NamedTuple):
    sides: Floats  # (32, 3): each side's outward normal on the floor, and how far along that it lies
    blur: float
    corners: Floats  # (4, 3): around it all


def invertible(linear: Floats) -> Floats | None:
    """`linear`, thickened if it is flat. None if it is too small or too large to draw."""
    if not 1e-7 < np.abs(linear).max() < 1e7:
        return None
    left, extents, right = np.linalg.svd(linear)
    return left * np.maximum(extents, _THINNEST * extents[0]) @ right


def pixel_box(seen: Floats, focal: float, pane: Box) -> Box | None:
    """The part of the pane that holds these points, given in view axes; None if no part does."""
    x, y, width, height = pane
    depths = -seen[:, 2:]
    if depths.min() < NEAR:
        return pane if depths.max() > NEAR else None
    pixels = (x + width / 2, y + height / 2) + focal * seen[:, :2] * (1, -1) / depths
    ends = np.clip([pixels.min(axis=0) - 1, pixels.max(axis=0) + 2], (x, y), (x + width, y + height))
    left, top, right, bottom = ends.astype(int).ravel().tolist()
    return (left, top, right - left, bottom - top) if right > left and bottom > top else None


def shadow_of(shape: str, linear: Floats, centre: Floats, floor: float, slant: Floats) -> Shadow | None:
    """`slant` is how far a shadow moves along the floor for each unit of height."""
    points = _HULLS[shape] @ linear.T + centre
    heights = np.maximum(points[:, 1] - floor, 0.0)
    if not heights.any():
        return None
    fallen = points[:, ::2] + slant * heights[:, None]
    # The outline's corners are sought with the points spread evenly, so that a thin shadow loses none.
    evened = np.linalg.svd(fallen - fallen.mean(axis=0), full_matrices=False)[0]
    outline = fallen[(evened @ _WAYS.T).argmax(axis=0)]
    edges = np.roll(outline, -1, axis=0) - outline
    normals = edges[:, ::-1] * (1, -1)
    normals *= np.sign(np.sum(normals * (outline - fallen.mean(axis=0))))
    # A repeated corner has no edge; any direction will do, since each side is placed to touch the outline.
    normals = np.where(normals.any(axis=1, keepdims=True), normals, _WAYS)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    blur = 0.006 + 0.022 * min(float(heights.mean()), 2.0)
    low, high = fallen.min(axis=0) - 2 * blur, fallen.max(axis=0) + 2 * blur
    corners = np.array([[x, floor, z] for x in (low[0], high[0]) for z in (low[1], high[1])])
    return Shadow(np.column_stack([normals, (fallen @ normals.T).max(axis=0)]), blur, corners)
