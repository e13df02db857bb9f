"""The arrows and rings that move and turn a link or a prop."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import turns
from mocapstudio.maths.arrays import Floats
from mocapstudio.rig.editing import square_to
from mocapstudio.studio.picking import AXIS_COLOURS, Colour, Dot, Mark, MouseRay, Stroke

_ARROW_PIXELS, _RING_PIXELS, _GRIP_PIXELS = 58, 50, 7
_HUB_PIXELS = 11  # this near their centre, a drag is for the thing itself
_LEAST_SLANT = 0.4  # the sine of an arrow's angle from the line of sight, below which it is seen end-on


class Handle(NamedTuple):
    """An arrow along `axis`, or a ring about it."""

    centre: Floats
    axis: Floats
    line: Floats
    colour: Colour


def arrows(mouse: MouseRay, centre: Floats) -> list[Handle]:
    """One seen end-on is left out: it would lie over its centre, and a pixel would move it far."""
    ends, sight = mouse.reach(centre, _ARROW_PIXELS) * np.array([[0.25], [1.0]]), centre - mouse.view.eye
    return [
        Handle(centre, axis, centre + ends * axis, colour)
        for axis, colour in zip(np.eye(3), AXIS_COLOURS, strict=True)
        if np.linalg.norm(np.cross(axis, sight)) >= _LEAST_SLANT * np.linalg.norm(sight)
    ]


def rings(mouse: MouseRay, centre: Floats, axes: Iterable[tuple[Floats, Colour]]) -> list[Handle]:
    steps, radius = np.linspace(0, 2 * np.pi, 49)[:, None], mouse.reach(centre, _RING_PIXELS)

    def circle(axis: Floats) -> Floats:
        across = square_to(axis)
        return centre + radius * (np.cos(steps) * across + np.sin(steps) * np.cross(axis, across))

    return [Handle(centre, axis, circle(axis), colour) for axis, colour in axes]


def handle_at(mouse: MouseRay, handles: Sequence[Handle]) -> tuple[Handle, Floats] | None:
    """The one under the mouse, and the point on it."""
    if not handles or mouse.nearest(hub := handles[0].centre[None], hub, _HUB_PIXELS):
        return None
    lines = np.array([handle.line for handle in handles])
    found = mouse.nearest(lines[:, :-1].reshape(-1, 3), lines[:, 1:].reshape(-1, 3), _GRIP_PIXELS)
    return found and (handles[found[0] // (lines.shape[1] - 1)], found[1])


def handle_marks(handles: Sequence[Handle], lit: Handle | None) -> list[Mark]:
    marks: list[Mark] = []
    for handle in handles:
        marks.append(Stroke(handle.line, handle.colour, 4 if lit and lit.colour == handle.colour else 2))
        if len(handle.line) == 2:
            marks.append(Dot(handle.line[-1], handle.colour, 5))
    return marks


def pulled(point: Floats, before: MouseRay, now: MouseRay) -> Floats:
    """`point`, moved with the mouse across the view, or with Shift in depth."""
    right, up, back = now.view.axes * now.reach(point, 1) / now.scale
    dx, dy = now.pixel - before.pixel
    return point + (dy * back if now.shift else dx * right - dy * up)


def swept(ring: Handle, grabbed: Floats, before: MouseRay, now: MouseRay) -> float:
    """The angle, in radians about the ring's axis, through which the mouse has just moved."""
    start, end = (mouse.on_plane(ring.centre, ring.axis) for mouse in (before, now))
    if abs(ring.axis @ now.view.axes[2]) > 0.3 and start is not None and end is not None:
        return turns.around(ring.axis, start - ring.centre, end - ring.centre)
    # Seen edge-on, a ring rolls under the mouse as its near side would.
    radius = float(np.linalg.norm(grabbed - ring.centre))
    rolling = np.cross(ring.axis, now.view.axes[2])
    return now.along(before, ring.centre, rolling / np.linalg.norm(rolling)) / radius
