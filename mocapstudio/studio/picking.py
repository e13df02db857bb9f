"""The mouse as a ray into the world, and the marks that a tool draws over the view."""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.shot import Rectangle, View

Colour = tuple[int, int, int, int]
AXIS_COLOURS: tuple[Colour, ...] = ((240, 110, 100, 255), (130, 215, 120, 255), (110, 165, 255, 255))
BRIGHT: Colour = (240, 242, 248, 255)
LIMITS: Colour = (245, 196, 92, 230)


class Stroke(NamedTuple):
    points: Floats  # (points, 3), in the figure's own coordinates
    colour: Colour
    width: float = 2.0


class Dot(NamedTuple):
    point: Floats
    colour: Colour
    radius: float = 4.0
    note: str = ""  # written beside it


Mark = Stroke | Dot


class MouseRay(NamedTuple):
    """Where the mouse is, and the view that it is in, turned into the figure's own coordinates."""

    view: View
    area: Rectangle
    x: float
    y: float
    scale: float = 1.0  # of the interface
    shift: bool = False

    @property
    def pixel(self) -> Floats:
        return np.array([self.x, self.y])

    @property
    def ray(self) -> Floats:
        """From the eye through the mouse, one unit deep."""
        x, y = (self.pixel - self.area.centre) / self.view.focal
        return np.array([x, -y, -1.0]) @ self.view.axes

    def pixels(self, points: Floats) -> Floats:
        return self.view.project(points, self.area)[..., :2]

    def reach(self, point: Floats, pixels: float) -> float:
        """The length that looks this many pixels long at `point`."""
        return pixels * self.scale * abs(float((self.view.eye - point) @ self.view.axes[2])) / self.view.focal

    def on_plane(self, point: Floats, normal: Floats) -> Floats | None:
        """Where the ray meets a plane; None if it only grazes it or points away."""
        ray = self.ray
        slope = float(ray @ normal)
        if (
            abs(slope) < 0.05 * np.linalg.norm(ray)
            or (depth := (point - self.view.eye) @ normal / slope) <= 0
        ):
            return None
        return self.view.eye + depth * ray

    def nearest(self, starts: Floats, ends: Floats, within: float) -> tuple[int, Floats] | None:
        """The segment that looks nearest to the mouse, and the point on it, if `within` so many pixels."""
        if not len(starts):
            return None
        a, b = self.view.project(starts, self.area), self.view.project(ends, self.area)
        along = b[:, :2] - a[:, :2]
        shares = np.einsum("ij,ij->i", self.pixel - a[:, :2], along) / np.maximum(
            (along**2).sum(axis=1), 1e-9
        )
        shares = np.clip(shares, 0, 1)
        gaps = np.nan_to_num(
            np.linalg.norm(a[:, :2] + shares[:, None] * along - self.pixel, axis=1), nan=np.inf
        )
        best = int(gaps.argmin())
        if gaps[best] > within * self.scale:
            return None
        # A share of the way across the picture is not the same share of the way through the world.
        near, far, share = a[best, 2], b[best, 2], shares[best]
        share = share * near / (share * near + (1 - share) * far)
        return best, starts[best] + share * (ends[best] - starts[best])

    def along(self, start: "MouseRay", point: Floats, direction: Floats) -> float:
        """How far along a unit `direction` from `point` the mouse has moved since `start`."""
        step = self.reach(point, 10)
        seen = np.diff(self.pixels(np.array([point, point + step * direction])), axis=0)[0]
        return float(np.nan_to_num(step * (self.pixel - start.pixel) @ seen / max(float(seen @ seen), 1.0)))
