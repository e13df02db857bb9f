"""What modelling and posing share: the figure, the selected link, and editing them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import UsageError
from mocapstudio.rendering.framing import Framing, for_drawing, frame_motion
from mocapstudio.rig import geometry
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import Link
from mocapstudio.studio.picking import LIMITS, Mark, MouseRay, Stroke
from mocapstudio.studio.studio import Studio

_PICK_PIXELS, _LIMIT_PIXELS = 10, 64


class Tool(Protocol):
    """What the left button does in the view. Where a tool does not take a press, the camera gets it."""

    def hint(self, mouse: MouseRay) -> str: ...
    def press(self, mouse: MouseRay) -> bool: ...
    def drag(self, mouse: MouseRay) -> None: ...
    def release(self) -> None: ...
    def click(self, mouse: MouseRay) -> None: ...
    def marks(self, mouse: MouseRay, hovered: bool) -> list[Mark]: ...


class FigureEditor:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.selected_id: int | None = None

    @property
    def drawn(self) -> DrawnFigure:
        if (drawn := self.studio.document.drawn) is None:
            raise UsageError("there is no figure yet; start one on the Model tab")
        return drawn

    @property
    def selected(self) -> Link | None:
        if (drawn := self.studio.document.drawn) is None or self.selected_id is None:
            return None
        return drawn.figure.structure.by_id.get(self.selected_id)

    def edit(self, name: str, change: Callable[[DrawnFigure], DrawnFigure], is_gesture: bool = False) -> None:
        self.studio.edit(name, replace(self.studio.document, drawn=change(self.drawn)), is_gesture)

    def look_at(self, figure: Figure, yaw: float, pitch: float, flat: bool) -> None:
        """Frame the figure as it is shown, which at rest may be far from where it performs."""
        self.studio.look_from(yaw, pitch, flat, self._framing(figure))

    def keep_in_view(self, figure: Figure) -> None:
        camera, framing = self.studio.camera, self._framing(figure)
        orbit = camera.orbit if camera.mode == "orbit" else None
        if orbit and framing and np.linalg.norm(framing.centres[0] - orbit.target) > 0.4 * orbit.span:
            self.look_at(figure, orbit.yaw, orbit.pitch, orbit.flat)

    def _framing(self, figure: Figure) -> Framing | None:
        if not figure.links:
            return None
        return for_drawing(frame_motion(figure.clip, self.studio.document.stage.up), False)

    def pick(self, figure: Figure, mouse: MouseRay) -> tuple[Link, Floats] | None:
        """The link under the mouse, and the point on it."""
        bones = geometry.segments(figure)
        found = mouse.nearest(bones.starts, bones.ends, _PICK_PIXELS)
        return found and (figure.link(int(bones.links[found[0]])), found[1])

    def limit_marks(self, figure: Figure, mouse: MouseRay) -> list[Mark]:
        if (link := self.selected) is None or link.limits is None:
            return []
        radius = mouse.reach(geometry.joint_frame(figure, link.id).origin, _LIMIT_PIXELS)
        return [Stroke(line, LIMITS, 1.5) for line in geometry.limit_lines(figure, link.id, radius)]
