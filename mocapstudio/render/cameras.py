"""Placing each kind of camera, and dividing the picture into panes."""

import math

import numpy as np

from mocapstudio.document.viewing import Camera, Free, Omniscient
from mocapstudio.maths.arrays import Floats
from mocapstudio.render.framing import Framing
from mocapstudio.render.shot import Rectangle, View

_OMNISCIENT_TILT = 16.0
_FILL = 0.84  # of the pane that the whole motion takes up, leaving room for labels
_GAP = 2  # pixels between panes


def axes_of(yaw: float, pitch: float, roll: float = 0.0) -> Floats:
    """Rows right, up and back for a camera that looks along -Z when all three are zero."""
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles := np.radians([yaw, pitch, roll])), np.sin(angles)
    right, up, back = np.array([[cy, 0, -sy], [sy * sp, cp, cy * sp], [sy * cp, -sp, cy * cp]])
    return np.array([cr * right + sr * up, cr * up - sr * right, back])


class Rig:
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
        if self.camera.mode != "omniscient":
            return self.framing.aspect
        seen = self.framing.corners(*self._range) @ axes_of(self.framing.heading, -_OMNISCIENT_TILT).T
        return float(np.clip(np.ptp(seen[:, 0]) / max(np.ptp(seen[:, 1]), 1e-9 * self.framing.size), 0.3, 12))

    def _focal(self, fov: float, pane: Rectangle) -> float:
        return min(pane.height, pane.width / self.framing.aspect) / 2 / math.tan(math.radians(fov) / 2)

    def view(self, frame: float, pane: Rectangle) -> View:
        camera, framing = self.camera, self.framing
        if camera.mode == "follow":
            follow, target = camera.follow, framing.centre_at(frame)
            axes = axes_of(framing.heading + follow.turn, -follow.tilt)
            return View(
                target + axes[2] * follow.lag * framing.size, axes, self._focal(follow.fov, pane), target
            )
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
            fov=self.camera.follow.fov if self.camera.mode == "follow" else self.camera.omniscient.fov,
        )
