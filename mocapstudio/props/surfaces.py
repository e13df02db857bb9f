"""The props' shapes as grids of points, and where an image lies on each. The stage's shaders agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats


class Face(NamedTuple):
    """Rows and columns in the cube from -1 to 1. Seen from outside, they run down and to the right."""

    points: Floats
    normals: Floats
    in_image: Floats


def faces(kind: str, around: int, along: int, across: int) -> Iterator[Face]:
    """With so many facets `around` a round shape, `along` its side, and `across` a lid or a box's face."""
    steps = np.linspace(0, 1, across + 1)
    if kind == "box":
        x, y, z = np.eye(3)
        in_image = np.stack(np.meshgrid(steps, steps), axis=-1)
        for normal, down in ((x, -y), (-x, -y), (z, -y), (-z, -y), (y, z), (-y, -z)):
            points = normal + (2 * in_image - 1) @ [np.cross(normal, down), down]
            yield Face(points, np.broadcast_to(normal, points.shape), in_image)
    elif kind == "sphere":
        down = np.linspace(0, 1, around // 2 + 1)
        yield _turned(np.stack([np.sin(np.pi * down), np.cos(np.pi * down)] * 2, axis=1), around, down)
    else:
        down, slope = np.linspace(0, 1, along + 1), float(kind == "cone")
        yield _turned(np.array([[1 - slope * (1 - v), 1 - 2 * v, 1, slope / 2] for v in down]), around, down)
        for end in (-1,) if kind == "cone" else (-1, 1):
            yield _turned(np.array([[radius, end, 0, end] for radius in steps[::end]]), around)


def _turned(outline: Floats, around: int, down: Floats | None = None) -> Face:
    """Rows of a radius, a height and their normal, about Y. With no places `down` the image, it is a lid."""
    across = np.linspace(0, 1, around + 1)
    angles = 2 * np.pi * (across - 0.5)
    ring = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)
    points, normals = (
        outline[:, at, None, None] * ring + outline[:, at + 1, None, None] * np.eye(3)[1] for at in (0, 2)
    )
    if down is None:
        return Face(points, normals, 0.5 + 0.5 * points[..., ::2] * [1, outline[0, 3]])
    return Face(points, normals, np.stack(np.meshgrid(across, down), axis=-1))


def facet_corners(grid: np.ndarray) -> np.ndarray:
    """`(facets, 4, ...)` from `(rows, columns, ...)`, anticlockwise from outside."""
    corners = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
    return corners.reshape(-1, *corners.shape[2:])
