"""Placing each kind of camera, and dividing the picture into panes."""

import math

import numpy as np

from mocapstudio.document.viewing import FIELD_OF_VIEW, Camera, Free, Omniscient, Orbit
from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.framing import Framing
from mocapstudio.rendering.shot import Rectangle, View

_OMNISCIENT_TILT = 16.0
_FILL = 0.8  # of the pane that the whole motion takes up, leaving room for labels
_HEADROOM = np.array([0, 0.09, 0])  # in figure heights: following looks a little high, to clear the labels
_GAP = 2  # pixels between panes


def axes_of(yaw: float, pitch: float, roll: float = 0.0) -> Floats:
    """Rows right, up and back for a camera that looks along -Z when all three are zero."""
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles := np.radians([yaw, pitch, roll])), np.sin(angles)
    right, up, back = np.array([[cy, 0, -sy], [sy * sp, cp, cy * sp], [sy * cp, -sp, cy * cp]])
    return np.array([cr * right + sr * up, cr * up - sr * right, back])


class FilmCamera:
    """A camera's settings together with the motion that it films."""

    def __init__(self, camera: Camera, framing: Framing, start: int, end: int) -> None:
        self.camera, self.framing = camera, framing
        self._range = start, end

    def panes(self, count: int, width: int, height: int) -> list[Rectangle]:
        """Equal panes, in the grid that shows the subject largest."""
        aspect = self._aspect()

        def subject_height(columns: int) -> tuple[float, int]:
            rows = math.ceil(count / columns)
            # One row is easiest to compare along, and empty cells look unfinished.
            bonus = 1.15 if rows == 1 else 1.0 if rows * columns == count else 0.9
            return bonus * min(width / columns / aspect, height / rows), -columns

        columns = max(range(1, count + 1), key=subject_height)
        rows = math.ceil(count / columns)
        step_x, step_y = (width + _GAP) / columns, (height + _GAP) / rows
        return [
            Rectangle(
                i % columns * step_x, i // columns * step_y, max(step_x - _GAP, 1), max(step_y - _GAP, 1)
            )
            for i in range(count)
        ]

    def _aspect(self) -> float:
        if self.camera.mode == "orbit":
            return max(self.framing.aspect, 0.8)
        if self.camera.mode != "omniscient":
            return self.framing.aspect
        seen = self.framing.corners(*self._range) @ axes_of(self.framing.heading, -_OMNISCIENT_TILT).T
        return float(np.clip(np.ptp(seen[:, 0]) / max(np.ptp(seen[:, 1]), 1e-9 * self.framing.size), 0.3, 12))

    def _focal(self, fov: float, pane: Rectangle) -> float:
        return min(pane.height, pane.width / self.framing.aspect) / 2 / math.tan(math.radians(fov) / 2)

    def view(self, frame: float, pane: Rectangle) -> View:
        camera, framing = self.camera, self.framing
        if camera.mode == "follow":
            follow, target = camera.follow, framing.centre_at(frame) + framing.size * _HEADROOM
            axes = axes_of(framing.heading + follow.turn, -follow.tilt)
            return View(
                target + axes[2] * follow.lag * framing.size, axes, self._focal(follow.fov, pane), target
            )
        if camera.mode == "orbit":
            orbit = camera.orbit or self.as_orbit(pane)
            axes, target = axes_of(orbit.yaw, orbit.pitch), np.array(orbit.target)
            slope = math.tan(math.radians(orbit.fov) / 2)
            focal = min(pane.height, pane.width / self._aspect()) / 2 / slope
            return View(target + axes[2] * orbit.span / 2 / slope, axes, focal, target)
        if camera.mode == "free" and camera.free is not None:
            free = camera.free
            axes = axes_of(free.yaw, free.pitch, free.roll)
            return View(np.array(free.position), axes, self._focal(free.fov, pane), framing.centre_at(frame))
        return self._omniscient(camera.omniscient, pane)

    def _omniscient(self, settings: Omniscient, pane: Rectangle) -> View:
        corners = self.framing.corners(*self._range)
        axes = axes_of(self.framing.heading + settings.turn, -_OMNISCIENT_TILT)
        seen = corners @ axes.T
        middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
        seen -= middle
        # Fitted at the standard field of view, so that zooming does not move the camera.
        slopes = _FILL * np.array([pane.width, pane.height]) / 2 / self._focal(Omniscient().fov, pane)
        distance = max((seen[:, 2:] + np.abs(seen[:, :2]) / slopes).max(), self.framing.size)
        target = middle @ axes
        return View(
            target + axes[2] * distance * settings.dolly, axes, self._focal(settings.fov, pane), target
        )

    def as_orbit(self, pane: Rectangle, yaw: float = 25.0, pitch: float = -14.0, flat: bool = False) -> Orbit:
        """An orbiting camera that sees the whole motion from there."""
        axes, corners = axes_of(yaw, pitch), self.framing.corners(*self._range)
        seen = corners @ axes.T
        width, height, depth = np.ptp(seen, axis=0)
        x, y, z = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ axes
        shown_height = min(pane.height, pane.width / self._aspect())
        span = shown_height * max(width / pane.width, height / pane.height) / _FILL + (
            0 if flat else 0.15 * depth
        )
        return Orbit((float(x), float(y), float(z)), max(float(span), self.framing.size), yaw, pitch, flat)

    def as_free(self, frame: float, pane: Rectangle) -> Free:
        """A free camera that sees just what this one does."""
        if self.camera.mode == "free" and self.camera.free is not None:
            return self.camera.free
        view = self.view(frame, pane)
        back, (x, y, z) = view.axes[2], view.eye.tolist()
        return Free(
            position=(x, y, z),
            yaw=math.degrees(math.atan2(-view.axes[0, 2], view.axes[0, 0])),
            pitch=-math.degrees(math.asin(min(back[1], 1.0))),
            fov=max((getattr(self.camera, self.camera.mode) or Omniscient()).fov, FIELD_OF_VIEW[0]),
        )
