"""A character's surface, and how its skeleton moves it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Material(NamedTuple):
    image: bytes | None = None  # an image file's content, which multiplies the vertices' colours
    cutoff: float = 0.0  # less opaque than this, the surface is not there
    repeats: tuple[str, str] = ("repeat", "repeat")  # beyond the image's sides; or "clamp" or "mirror"


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles of one material."""

    points: Floats  # (vertices, 3)
    normals: Floats  # zero where it is to be shaded flat
    texture_places: Floats  # (vertices, 2), from the image's top left
    colours: Floats  # (vertices, 4), as a screen shows them
    bones: Ints  # (vertices, influences)
    weights: Floats  # the same; each row adds up to 1
    triangles: Ints  # (triangles, 3)
    material: Material


@dataclass(frozen=True, eq=False)
class Skin:
    """A vertex goes to the weighted mean of where its bones would each put it. Vertices go by surface."""

    surfaces: tuple[Surface, ...]
    nodes: Ints  # (bones,): the skeleton's node that each follows
    binds: Floats  # (bones, 4, 4): from the vertices as they are stored to that node's frame

    def rebound(self, changes: Floats) -> "Skin":
        """For a skeleton with other frames. `changes`, `(nodes, 4, 4)` or just one, map old ones to new."""
        return replace(self, binds=(changes if changes.ndim == 2 else changes[self.nodes]) @ self.binds)

    @cached_property
    def _blends(self) -> tuple["csr_array", "csr_array"]:
        """From the columns of all the bones' matrices, to the points and to the normals."""
        from scipy import sparse  # slow to import, and most clips have no skin

        def blend(surface: Surface, vectors: Floats, fourth: float) -> "csr_array":
            vertices, slots = np.nonzero(surface.weights)
            whole = np.insert(vectors, 3, fourth, axis=1)[vertices] * surface.weights[vertices, slots, None]
            columns = 4 * surface.bones[vertices, slots, None] + np.arange(4)
            places = vertices.repeat(4), columns.ravel()
            return sparse.csr_array((whole.ravel(), places), shape=(len(vectors), 4 * len(self.nodes)))

        points = sparse.vstack([blend(each, each.points, 1.0) for each in self.surfaces], "csr")
        normals = sparse.vstack([blend(each, each.normals, 0.0) for each in self.surfaces], "csr")
        normals.eliminate_zeros()
        return points, normals

    def points(self, world: Floats) -> Floats:
        """Every vertex, for one pose's world matrices `(nodes, 3, 4)`."""
        return self._blends[0] @ (world[self.nodes] @ self.binds).transpose(0, 2, 1).reshape(-1, 3)

    def normals(self, world: Floats) -> Floats:
        """Of any length and either sign."""
        x, y, z = (world[self.nodes] @ self.binds)[..., :3].transpose(2, 0, 1)
        # Under uneven scale, normals go by the cofactors.
        columns = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y), 0 * x], axis=1)
        sizes = np.abs(columns).max(axis=(1, 2), keepdims=True)
        return self._blends[1] @ (columns / np.where(sizes > 0, sizes, 1)).reshape(-1, 3)
