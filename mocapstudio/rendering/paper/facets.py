"""Props as small flat faces, each of one colour, so that even an image on one needs no pixels."""

import functools
from collections.abc import Iterator

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.props.surfaces import faces, facet_corners
from mocapstudio.rendering.paper.marks import Marks, polygons
from mocapstudio.rendering.shot import Mesh, Rectangle, View
from mocapstudio.rendering.textures import Texture

LIGHT = np.array([-0.45, 0.62, 0.64])  # toward it, in view axes
_FACET_PIXELS, _MOST_AROUND = 5, 96
_LARGEST_FACET = 0.15  # figure sizes: a larger one would sort wrongly against a limb


def lit(colours: Floats, normals: Floats) -> Floats:
    """RGBA of faces whose unit normals are in view axes."""
    light = 0.78 + 0.26 * (normals @ LIGHT)[:, None]
    return np.column_stack([np.minimum(colours * light, 1.0), np.ones(len(normals))])


def prop_marks(mesh: Mesh, view: View, area: Rectangle, figure_size: float, edge: float) -> Iterator[Marks]:
    """`edge` is the width of its outline, in pixels."""
    linear, centre = mesh.matrix[:, :3] / 2, mesh.matrix[:, 3]
    longest = 2 * float(np.linalg.norm(linear, axis=0).max())
    pixels = view.focal * longest / max(float(np.linalg.norm(centre - view.eye)), longest, 1e-300)
    around = int(np.clip(8 * np.ceil(3 * pixels / _FACET_PIXELS / 8), 16, _MOST_AROUND))
    across = around // 3 if mesh.texture else int(np.clip(longest / figure_size / _LARGEST_FACET, 1, 12))
    corners, places = _facets(mesh.shape, around, across)
    world = corners @ linear.T + centre
    normals = np.cross(world[:, 2] - world[:, 0], world[:, 3] - world[:, 1])
    middles, areas = world.mean(axis=1), np.linalg.norm(normals, axis=1, keepdims=True)
    normals *= np.sign(np.sum(normals * (middles - centre), axis=1))[:, None] / np.maximum(areas, 1e-300)
    front = (np.sum(normals * (view.eye - middles), axis=1) >= 0) & (areas[:, 0] > 0)
    seen = view.project(world[front], area)
    paint = np.array([mesh.colour]) if mesh.texture is None else _sampled(mesh.texture, places[front], around)
    colours = lit(paint, normals[front] @ view.axes.T)
    colours[:, :3] += mesh.glow * (paint - colours[:, :3])
    if len(seen) and np.isfinite(seen).all():
        rim = polygons(_hull(seen[..., :2])[None], [*0.5 * paint.mean(axis=0), 1.0], seen[..., 2].max())
        yield rim._replace(seam=2 * edge + 1)
    yield polygons(seen[..., :2], colours, seen[..., 2].mean(axis=1), seam=1.0)


def prop_shadow(mesh: Mesh, floor_height: float, slant: Floats) -> Floats:
    """Its outline on the floor."""
    points = _facets(mesh.shape, 32, 1)[0] / 2 @ mesh.matrix[:, :3].T + mesh.matrix[:, 3]
    return _hull(points[..., ::2] + slant * np.maximum(points[..., 1:2] - floor_height, 0))


def _hull(points: Floats) -> Floats:
    from scipy.spatial import ConvexHull

    points = points.reshape(-1, 2)
    evened = (points - points[0]) / (np.ptp(points) or 1.0)
    # It may be seen edge on, or have no size, and a hull needs some area.
    evened += 1e-7 * np.random.default_rng(0).random(points.shape)
    return points[ConvexHull(evened).vertices]


def _sampled(texture: Texture, places: Floats, around: int) -> Floats:
    image = _blurred(texture, around)
    columns, rows = np.minimum(places * around, around - 1).astype(int).T
    return image[rows, columns]


@functools.lru_cache(maxsize=16)
def _blurred(texture: Texture, side: int) -> Floats:
    from PIL import Image

    image = Image.fromarray(texture.pixels).convert("RGB")
    return np.asarray(image.resize((side, side), Image.Resampling.BOX)) / 255


@functools.lru_cache(maxsize=64)
def _facets(shape: str, around: int, across: int) -> tuple[Floats, Floats]:
    """Quadrilaterals on a shape in the cube from -1 to 1, and their places in its image."""
    made = list(faces(shape, around, across, across))
    places = np.concatenate([facet_corners(face.in_image).mean(axis=1) for face in made])
    return np.concatenate([facet_corners(face.points) for face in made]), places
