"""What dragging and the wheel do to each camera."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import structs

from mocapstudio.document.viewing import (
    DOLLY,
    FIELD_OF_VIEW,
    LAG,
    SPAN,
    Camera,
    CameraMode,
    Follow,
    Omniscient,
)
from mocapstudio.rendering.cameras import axes_of

_DEGREES_A_PIXEL = 0.35
_ZOOM_A_PIXEL = 0.004
_SIZES_A_PIXEL = 0.012
_PIXELS_A_NOTCH = 25

_LIMITS = {
    "fov": FIELD_OF_VIEW,
    "lag": LAG,
    "dolly": DOLLY,
    "span": SPAN,
    "tilt": (0.0, 90.0),
    "pitch": (-90.0, 90.0),
}

HINTS: dict[CameraMode, str] = {
    "follow": "Left drag: turn · Right drag: tilt · Wheel or Ctrl+drag: zoom",
    "omniscient": "Drag sideways: turn · Drag up and down: dolly · Wheel or Ctrl+drag: zoom",
    "free": "Drag: move · Shift+drag: rise · Ctrl+drag: look · Ctrl+Shift+drag: roll · Wheel: zoom",
    "orbit": "Left drag: orbit · Right drag: pan · Wheel or Ctrl+drag: zoom",
}


class Drag(NamedTuple):
    """One movement of the mouse, in pixels to the right and down."""

    dx: float
    dy: float
    button: Literal["left", "right"] = "left"
    ctrl: bool = False
    shift: bool = False


def adjusted(camera: Camera, **changes: Any) -> Camera:
    """`camera` with settings of its present mode changed, wrapped or held to their limits."""
    for name, value in changes.items():
        if name in _LIMITS:
            changes[name] = min(max(value, _LIMITS[name][0]), _LIMITS[name][1])
        elif name in ("position", "target"):
            changes[name] = tuple(np.clip(value, -1e15, 1e15).tolist())
        elif name != "flat":
            changes[name] = (value + 180.0) % 360 - 180
    return structs.replace(camera, **{camera.mode: structs.replace(getattr(camera, camera.mode), **changes)})


def reset(camera: Camera) -> Camera:
    fresh = {"follow": Follow(), "omniscient": Omniscient(), "free": None, "orbit": None}
    return structs.replace(camera, **{camera.mode: fresh[camera.mode]})


def wheeled(camera: Camera, notches: float) -> Camera:
    return _zoomed(camera, notches * _PIXELS_A_NOTCH)


def _zoomed(camera: Camera, pixels: float) -> Camera:
    setting = "span" if camera.mode == "orbit" else "fov"
    present = getattr(getattr(camera, camera.mode), setting)
    return adjusted(camera, **{setting: present * math.exp(-pixels * _ZOOM_A_PIXEL)})


def dragged(camera: Camera, drag: Drag, figure_size: float, view_height: float = 400) -> Camera:
    """A free or orbiting camera must have been placed first."""
    turn = drag.dx * _DEGREES_A_PIXEL
    if camera.mode == "free":
        return _flown(camera, drag, figure_size)
    if drag.ctrl:
        return _zoomed(camera, drag.dx)
    if camera.mode == "orbit" and (orbit := camera.orbit):
        if drag.button == "left":
            pitch = orbit.pitch - drag.dy * _DEGREES_A_PIXEL
            return adjusted(camera, yaw=orbit.yaw - turn, pitch=pitch, flat=False)
        right, up, _ = axes_of(orbit.yaw, orbit.pitch) * orbit.span / view_height
        return adjusted(camera, target=orbit.target + drag.dy * up - drag.dx * right)
    if camera.mode == "omniscient":
        dolly = camera.omniscient.dolly * math.exp(drag.dy * _ZOOM_A_PIXEL)
        return adjusted(camera, turn=camera.omniscient.turn - turn, dolly=dolly)
    if drag.button == "right":
        return adjusted(camera, tilt=camera.follow.tilt + drag.dy * _DEGREES_A_PIXEL)
    return adjusted(camera, turn=camera.follow.turn - turn)


def _flown(camera: Camera, drag: Drag, figure_size: float) -> Camera:
    free = camera.free
    assert free is not None
    if drag.ctrl and drag.shift:
        return adjusted(camera, roll=free.roll + drag.dx * _DEGREES_A_PIXEL)
    if drag.ctrl:
        rate = free.fov / 400  # finer when zoomed in
        return adjusted(camera, yaw=free.yaw - drag.dx * rate, pitch=free.pitch - drag.dy * rate)
    right, _, back = axes_of(free.yaw, free.pitch, free.roll)
    vertical = np.array([0.0, -0.4, 0.0]) if drag.shift else back
    step = (0.4 * drag.dx * right + drag.dy * vertical) * _SIZES_A_PIXEL * figure_size
    return adjusted(camera, position=np.add(free.position, step))
