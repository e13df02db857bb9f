"""Drawing a figure with the mouse."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import UsageError, counted, notice
from mocapstudio.rendering.framing import UPRIGHT
from mocapstudio.rig import geometry
from mocapstudio.rig.editing import move_start
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import Link
from mocapstudio.studio.figure_editor import FigureEditor
from mocapstudio.studio.picking import BRIGHT, Dot, Mark, MouseRay, Stroke

Step = Literal["select", "chain", "root", "attach"]
Plane = Literal["front", "side", "top"]

# Each plane's normal among the upright axes, and the yaw and pitch that face it.
PLANES: dict[Plane, tuple[int, float, float]] = {"front": (2, 0, 0), "side": (0, 90, 0), "top": (1, 0, -90)}
_HANDLE_PIXELS = 9
_SKETCH = (156, 166, 255, 255)


class Modelling:
    """The figure is shown at rest, so that where a point is clicked is where it is."""

    def __init__(self, editor: FigureEditor) -> None:
        self.editor, self._studio = editor, editor.studio
        self.step: Step = "select"
        self.plane: Plane = "front"
        self.depth = 0.0  # of the work plane, along its normal
        self.snaps, self.grid = True, 5.0
        self.points: list[Floats] = []  # of the chain or root link being drawn
        self._parent: int | None = None  # the link on which that chain began
        self._dragged: tuple[Link, bool, Floats] | None = None  # a link, whether by its tip, and from where
        self._at_rest = Figure()
        # By link and kind of joint, so that switching them on again brings them back.
        self.limits_switched_off: dict[tuple[int, JointKind], Range | Cone | None] = {}

    @property
    def figure(self) -> Figure:
        figure = self.editor.drawn.figure
        if self._at_rest.structure is not figure.structure:
            self._at_rest = figure.at_rest()
        return self._at_rest

    @property
    def normal(self) -> Floats:
        return UPRIGHT[self._studio.document.stage.up][PLANES[self.plane][0]]

    def remodel(self, name: str, change: Callable[[Figure], Figure], is_gesture: bool = False) -> None:
        self.editor.edit(name, lambda drawn: drawn.remodelled(change(drawn.figure)), is_gesture)

    def change_link(self, name: str, change: Callable[[Figure, int], Figure]) -> None:
        if (link := self.editor.selected) is None:
            raise UsageError("select a link first, in the view or in the list")
        self.remodel(name, lambda figure: change(figure, link.id))

    def face(self, plane: Plane) -> None:
        """Draw on this plane, looking straight at it."""
        self.plane = plane
        self.editor.look_at(self.figure, *PLANES[plane][1:], flat=True)

    def begin(self, step: Step) -> None:
        """A chain that is being drawn is finished first, and not thrown away."""
        if step == "attach":
            link = self.editor.selected
            if link is None or link.is_root:
                raise UsageError("select a link of the chain to attach first")
        if self.step == "chain" and len(self.points) > 1:
            self.finish()
        self.step, self.points, self._parent = step, [], None

    def cancel(self) -> None:
        self.step, self.points = "select", []

    def take_back_point(self) -> None:
        self.points = self.points[:-1]

    def finish(self) -> None:
        if self.step != "chain":
            return
        if len(self.points) < 2:
            raise UsageError("a chain needs at least two points; click in the view, or press Esc to stop")
        points, first = self.points, self.figure.structure.next_id
        parent = self._parent if self._parent in self.figure.structure.by_id else None
        self.remodel("Draw a chain", lambda figure: figure.add_chain(points, parent=parent))
        self.editor.selected_id = first
        self.cancel()
        notice(f"Drew a chain of {counted(len(points) - 1, 'link')}")

    def mirror(self) -> None:
        first = self.figure.structure.next_id
        axis = "XYZ"[int(np.abs(UPRIGHT[self._studio.document.stage.up][0]).argmax())]
        self.change_link("Mirror a chain", lambda figure, link: figure.mirror(link, axis))
        self.editor.selected_id = first

    def _snapped(self, point: Floats) -> Floats:
        """To the grid, within the work plane."""
        if not self.snaps:
            return point
        return np.where(self.normal != 0, point, np.rint(point / self.grid) * self.grid) + 0.0

    def _on_link(self, mouse: MouseRay) -> tuple[Link, Floats] | None:
        """The point of a link under the mouse, drawn to its ends and its middle."""
        if (found := self.editor.pick(self.figure, mouse)) is None:
            return None
        link, point = found
        start, end = (self.figure.position(link.id, place) for place in self.figure.rest_ends(link.id))
        stops = np.array([start, end, (start + end) / 2])
        near = mouse.nearest(stops, stops, _HANDLE_PIXELS) if self.snaps else None
        return link, near[1] if near else point

    def _place(self, mouse: MouseRay) -> tuple[Link | None, Floats | None]:
        """Where a click would put a point, and the link that it would be on."""
        starts_chain = self.step == "chain" and not self.points
        if (starts_chain or self.step == "attach") and (found := self._on_link(mouse)):
            return found
        if self.step == "attach":
            return None, None
        # A chain that began on a link stays level with that point.
        origin = self.points[0] if self.points and self._parent is not None else self.depth * self.normal
        point = mouse.on_plane(origin, self.normal)
        return None, None if point is None else self._snapped(point)

    def _handles(self) -> Floats:
        link = self.editor.selected
        if link is None or self.step != "select":
            return np.empty((0, 3))
        return np.array([self.figure.position(link.id, end) for end in self.figure.rest_ends(link.id)])

    def hint(self, mouse: MouseRay) -> str:
        if self.step == "select":
            if mouse.nearest(self._handles(), self._handles(), _HANDLE_PIXELS):
                return "Drag: move this joint, parallel to the work plane"
            found = self.editor.pick(self.figure, mouse)
            return f"Click: select {found[0].name}" if found else ""
        link, point = self._place(mouse)
        if self.step == "attach":
            return (
                f"Click: attach here, to {link.name}"
                if link
                else "Click the point on a link to attach to · Esc: stop"
            )
        if point is None:
            return "The work plane is edge-on from here: orbit, or choose Front, Side or Top"
        if self.step == "root":
            return f"Click: the root link's {'other' if self.points else 'first'} end · Esc: stop"
        if not self.points:
            return (
                f"Click: start a chain on {link.name}"
                if link
                else "Click: the chain's first point · Esc: stop"
            )
        return "Click: the next point · Enter or double click: finish · Backspace: take one back · Esc: stop"

    def press(self, mouse: MouseRay) -> bool:
        link, handles = self.editor.selected, self._handles()
        found = mouse.nearest(handles, handles, _HANDLE_PIXELS)
        self._dragged = (link, bool(found[0]), found[1]) if link and found else None
        return self._dragged is not None

    def drag(self, mouse: MouseRay) -> None:
        if self._dragged is None or (point := mouse.on_plane(self._dragged[2], self.normal)) is None:
            return
        (link, by_tip, _), place = self._dragged, self._snapped(point)
        if not np.allclose(place, self.figure.rest_ends(link.id)[int(not by_tip)]):
            move = Figure.move_tip if by_tip else move_start
            self.remodel("Move a joint", lambda figure: move(figure, link.id, place), is_gesture=True)

    def release(self) -> None:
        self._dragged = None

    def click(self, mouse: MouseRay) -> None:
        if self.step == "select":
            found = self.editor.pick(self.figure, mouse)
            if found or not mouse.nearest(self._handles(), self._handles(), _HANDLE_PIXELS):
                self.editor.selected_id = found[0].id if found else None
            return
        link, point = self._place(mouse)
        if point is None:
            return
        if self.step == "attach" and link:
            place = geometry.rest_point(self.figure, link.id, point)
            self.change_link("Attach a chain", lambda figure, chain: figure.attach(chain, link.id, place))
            self.cancel()
        elif self.points and self._is_last_point(mouse, point):
            if self.step == "chain" and len(self.points) > 1:
                self.finish()
        elif self.step == "root" and self.points:
            self.remodel("Define the root", lambda figure: figure.set_root(self.points[0], point))
            self.editor.selected_id = root.id if (root := self.figure.root) else None
            self.cancel()
        else:
            if not self.points:
                self._parent = link.id if link else None
            self.points = [*self.points, geometry.rest_point(self.figure, link.id, point) if link else point]

    def _is_last_point(self, mouse: MouseRay, point: Floats) -> bool:
        last = self.points[-1][None]
        return bool(np.allclose(point, last) or mouse.nearest(last, last, 4))

    def marks(self, mouse: MouseRay, hovered: bool) -> list[Mark]:
        marks = self.editor.limit_marks(self.figure, mouse)
        marks += [Dot(handle, BRIGHT, 5) for handle in self._handles()]
        point = self._place(mouse)[1] if hovered and self.step != "select" else None
        path = self.points if point is None else [*self.points, point]
        if len(path) > 1:
            marks.append(Stroke(np.array(path), _SKETCH, 3))
        marks += [Dot(placed, _SKETCH, 5) for placed in self.points]
        if point is not None:
            marks.append(Dot(point, BRIGHT, 4, ", ".join(f"{round(part, 9):z.4g}" for part in point)))
        return marks
