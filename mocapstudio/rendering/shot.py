"""Everything in one picture, as plain data: what `staging` makes and `renderer` draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.document.viewing import Stage
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.skins import Surface
from mocapstudio.rendering.textures import Texture

Rgba = tuple[float, float, float, float]
TILE = 0.3  # the floor's, in figure sizes


class Rectangle(NamedTuple):
    """In pixels from the picture's top left."""

    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def contains(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


class View(NamedTuple):
    """A camera, placed. It is the same for every pane, so that the figures differ only by their motion."""

    eye: Floats
    axes: Floats  # rows: right, up, back
    focal: float  # pixels for one unit at unit depth
    target: Floats  # the middle of what it looks at

    def project(self, points: Floats, pane: Rectangle) -> Floats:
        """Pixel x, y and depth of world points; the pixels are NaN behind the camera."""
        seen = (points - self.eye) @ self.axes.T
        depth = -seen[..., 2:]
        pixels = pane.centre + self.focal * seen[..., :2] * [1, -1] / np.where(depth > 0, depth, np.nan)
        return np.concatenate([pixels, depth], axis=-1)


def capsules(
    starts: Floats, ends: Floats, radii: tuple[ArrayLike, ArrayLike], colours: tuple[ArrayLike, ArrayLike]
) -> Floats:
    """Rows of start, its radius, end, its radius, and the RGBA of each. A sphere starts where it ends."""
    rows = np.empty((*starts.shape[:-1], 16))
    rows[..., 0:3], rows[..., 4:7] = starts, ends
    rows[..., 3], rows[..., 7] = radii
    rows[..., 8:12], rows[..., 12:16] = colours
    rows = rows.reshape(-1, 16)
    is_unseen = np.isnan(rows[:, 0] + rows[:, 4])  # a marker in a gap
    return rows[~is_unseen] if is_unseen.any() else rows


class Mesh(NamedTuple):
    """A lit shape that fills the cube from -0.5 to 0.5, placed by any affine map."""

    shape: str  # sphere, box, cylinder, cone or disk
    matrix: Floats  # (3, 4)
    colour: tuple[float, float, float]
    texture: Texture | None = None
    glow: float = 0.0


class PosedSkin(NamedTuple):
    surfaces: Sequence[Surface]
    points: Floats  # of all their vertices, in turn
    normals: Floats
    colours: Floats | None = None  # RGBA for each vertex or for all, in place of the character's own look

    @property
    def opacity(self) -> float:
        return 1.0 if self.colours is None else float(self.colours.flat[3])


@dataclass(frozen=True)
class Pane:
    area: Rectangle
    solids: Sequence[Floats]  # lit capsules that cast shadows
    ghosts: Sequence[Floats]  # translucent capsules
    lines: Sequence[Floats]  # unlit capsules whose radii are in pixels
    nodes: Floats  # where the pane's first figure has its joints, for picking
    meshes: Sequence[Mesh] = ()
    sparks: Sequence[Floats] = ()  # rows of head, radius, tail, a spare, and RGBA
    view: View | None = None  # its own, where the camera follows a figure that is elsewhere
    skins: Sequence[PosedSkin] = ()


class Text(NamedTuple):
    text: str
    x: float
    y: float
    size: float
    colour: Rgba
    align: Literal["left", "centre", "right"] = "left"
    most_width: float = np.inf  # longer text is cut, with an ellipsis


class Patch(NamedTuple):
    area: Rectangle
    colour: Rgba
    rounding: float = 0.0


@dataclass(frozen=True)
class Shot:
    size: tuple[int, int]
    view: View
    panes: Sequence[Pane]
    overlay: Sequence[Text | Patch]  # drawn over the picture by whatever shows it
    stage: Stage
    figure_size: float
    floor_height: float
    heading: float  # degrees about Y of the side from which the motion is best seen; the lights follow it
    ground: Floats | None = None  # the corners of a strip that stands for the floor on paper
    floor_size: float | None = None  # the size of figure that the tiles suit, if not this one's
