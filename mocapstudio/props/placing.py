"""Where props are in the world: what a ray hits, and where there is room for another."""

import numpy as np

from mocapstudio.maths.arrays import Floats

_STEPS = np.linspace(0, 1, 129)[:, None]  # of a ray's way through a shape's box
_SKIN = 1e-9  # so that a ray's first point, on the box, counts as inside


def ray_depth(shape: str, matrix: Floats, eye: Floats, ray: Floats) -> float | None:
    """In how many lengths of `ray` it enters a shape, which `matrix` maps from the cube of ±0.5."""
    if not abs(np.linalg.det(matrix[:, :3])) > 0:
        return None
    start, along = 2 * np.linalg.solve(matrix[:, :3], np.column_stack([eye - matrix[:, 3], ray])).T
    along = np.where(along == 0, 1e-300, along)
    with np.errstate(over="ignore"):
        sides = np.sort([(-1 - start) / along, (1 - start) / along], axis=0)
    near, far = sides[0].max(), sides[1].min()
    if not 0 < near <= far:  # from within a sky or a room, the mouse is for what is in it
        return None
    depths = near + _STEPS * (far - near)
    x, y, z = (start + depths * along).T
    reach = {"sphere": np.sqrt(x * x + y * y + z * z), "cone": np.hypot(x, z) + (1 + y) / 2, "box": 0 * x}
    inside = reach.get(shape, np.hypot(x, z)) <= 1 + _SKIN
    return float(depths[inside.argmax(), 0]) if inside.any() else None


def free_place(wanted: Floats, size: float, along: Floats, centres: Floats, sides: Floats) -> Floats:
    """The nearest place on a line through `wanted` where a cube of `size` is clear of all these boxes."""
    steps = (side * number for number in range(40) for side in (1, -1))
    places = wanted + 1.5 * size * np.fromiter(steps, float)[:, None] * along
    overlaps = (np.abs(places[:, None] - centres) < (sides + 1.2 * size) / 2).all(axis=2).sum(axis=1)
    return places[overlaps.argmin()]  # within a room or a sky, none is wholly free
