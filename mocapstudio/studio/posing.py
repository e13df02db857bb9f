"""Posing a figure with the mouse, and keying the poses."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import UsageError, notice
from mocapstudio.rig import geometry
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import Link
from mocapstudio.rig.performance import Performance
from mocapstudio.rig.posing import is_swinging, settled
from mocapstudio.studio import handles
from mocapstudio.studio.figure_editor import FigureEditor
from mocapstudio.studio.handles import Handle
from mocapstudio.studio.picking import AXIS_COLOURS, BRIGHT, Dot, Mark, MouseRay, Stroke

Mode = Literal["move", "turn", "aim"]


class _Grip(NamedTuple):
    """A drag, as it began."""

    link: Link
    figure: Figure
    mouse: MouseRay
    point: Floats  # in the world
    handle: Handle | None


class Posing:
    def __init__(self, editor: FigureEditor) -> None:
        self.editor, self._studio = editor, editor.studio
        self.mode: Mode = "move"
        self.onion_skins, self.stretches_keys = True, False
        self._grip: _Grip | None = None
        self._last: MouseRay | None = None
        self._target = np.zeros(3)
        self._angle, self._is_ready = 0.0, False
        self._shown: tuple[object, Figure] = (None, Figure())

    @property
    def frame(self) -> int:
        return self._studio.playback.frame

    @property
    def figure(self) -> Figure:
        if self._shown[0] != (asked := (self.editor.drawn, self.frame)):
            self._shown = asked, asked[0].shown_at(self.frame)
        return self._shown[1]

    def get_ready(self) -> None:
        """Compile the solver in the background, so that the first drag does not freeze the window."""
        if not self._is_ready and not self._studio.tasks.find("solver"):
            chain = Figure().add_chain([(0, 0, 0), (0, 1, 0), (0, 2, 0)])
            work = lambda _: chain.reach(1, (1, 1, 0))  # noqa: E731
            self._studio.tasks.start("solver", "", work, lambda _: setattr(self, "_is_ready", True))

    def pose(self, name: str, change: Callable[[Figure], Figure], is_gesture: bool = False) -> None:
        self._studio.playback.playing = False
        if (posed := change(self.figure)) is not self.figure:
            self.editor.edit(name, lambda drawn: drawn.posed(self.frame, posed), is_gesture)

    def record(self) -> None:
        if not self.figure.links:
            raise UsageError("there is nothing to key yet; draw a figure on the Model tab")
        verb = "Replace" if self.frame in self.editor.drawn.key_frames else "Record"
        self.editor.edit(f"{verb} the key on frame {self.frame}", lambda drawn: drawn.recorded(self.frame))
        notice(f"Keyed frame {self.frame}")

    def discard_pose(self) -> None:
        self.editor.edit("Discard the pose", lambda drawn: drawn.without_draft(self.frame))

    def perform(
        self, name: str, change: Callable[[Performance], Performance], is_gesture: bool = False
    ) -> None:
        self.editor.edit(
            name, lambda drawn: drawn.performing(change(drawn.performance), self.frame), is_gesture
        )

    def onion_frames(self) -> tuple[float | None, float | None]:
        """The keys before and after this frame."""
        keys = self.editor.drawn.key_frames if self.onion_skins and not self._studio.playback.playing else ()
        return max((k for k in keys if k < self.frame), default=None), min(
            (k for k in keys if k > self.frame), default=None
        )

    def handles(self, mouse: MouseRay) -> list[Handle]:
        if (link := self.editor.selected) is None:
            return []
        figure, joint = self.figure, geometry.joint_frame(self.figure, link.id)
        centre = joint.origin if link.is_root or self.mode == "turn" else figure.position(link.id)
        if self.mode == "move":
            return handles.arrows(mouse, centre)
        axes = list(zip(joint.axes, AXIS_COLOURS, strict=True))
        if self.mode == "turn" and link.kind is JointKind.REVOLUTE:
            axes = [(joint.axis, BRIGHT)]
        elif self.mode == "turn" and not any(channel.turns for channel in link.channels):
            axes = []
        return handles.rings(mouse, centre, axes)

    def _handle_at(self, mouse: MouseRay) -> tuple[Handle, Floats] | None:
        return handles.handle_at(mouse, self.handles(mouse))

    def hint(self, mouse: MouseRay) -> str:
        link = self.editor.selected
        if not self._is_ready:
            return "Compiling the solver for this machine; dragging works in a moment"
        if link and (self._grip.handle if self._grip else self._handle_at(mouse)):
            how = {
                "move": "move {} along this axis",
                "turn": "turn {} about its joint",
                "aim": "turn {}; its chain follows",
            }
            return "Drag: " + how[self.mode].format(link.name)
        if self._grip or (found := self.editor.pick(self.figure, mouse)):
            name = (self._grip.link if self._grip else found[0]).name  # type: ignore[index]
            return f"Drag: pull {name}, and its chain follows · Shift+drag up and down: in depth"
        return ""

    def press(self, mouse: MouseRay) -> bool:
        self._grip, self._last, self._angle = None, mouse, 0.0
        if (link := self.editor.selected) and (held := self._handle_at(mouse)):
            point = held[0].centre if self.mode == "move" else held[1]
            self._grip = _Grip(link, self.figure, mouse, point, held[0])
        elif found := self.editor.pick(self.figure, mouse):
            self.editor.selected_id = found[0].id
            self._grip = _Grip(found[0], self.figure, mouse, found[1], None)
        if self._grip:
            self._studio.playback.playing, self._target = False, self._grip.point
        return self._grip is not None

    def drag(self, mouse: MouseRay) -> None:
        if (grip := self._grip) is None or (last := self._last) is None or not self._is_ready:
            return
        self._last, link = mouse, grip.link.id
        if grip.handle and self.mode != "move":
            swept = handles.swept(grip.handle, grip.point, last, mouse)
            self._angle += swept
            if self.mode == "turn":
                step = quaternions.from_rotation_vectors(swept * grip.handle.axis)
                self.pose("Turn a link", lambda figure: figure.turn(link, step), is_gesture=True)
            else:
                turn = quaternions.from_rotation_vectors(self._angle * grip.handle.axis)
                wanted, centre = quaternions.multiply(turn, grip.figure.orientation(link)), grip.handle.centre
                point = geometry.rest_point(grip.figure, link, centre)
                self.pose(
                    "Aim a link", lambda figure: figure.reach(link, centre, point, wanted), is_gesture=True
                )
            return
        if grip.handle:
            self._target = grip.point + grip.handle.axis * mouse.along(
                grip.mouse, grip.point, grip.handle.axis
            )
        else:
            self._target = handles.pulled(self._target, last, mouse)
        point = geometry.rest_point(grip.figure, link, grip.point)
        self.pose("Pull a link", lambda figure: figure.reach(link, self._target, point), is_gesture=True)

    def hold(self) -> None:
        """On each frame of a drag on which the mouse is still: a chain that is swinging round goes on."""
        if self._last and is_swinging(self.figure):
            self.drag(self._last)

    def release(self) -> None:
        if grip := self._grip:
            name = "Aim a link" if grip.handle and self.mode != "move" else "Pull a link"
            self.pose(name, settled, is_gesture=True)
        self._grip = None

    def click(self, mouse: MouseRay) -> None:
        if not self._handle_at(mouse) and not self.editor.pick(self.figure, mouse):
            self.editor.selected_id = None

    def marks(self, mouse: MouseRay, hovered: bool) -> list[Mark]:
        marks, grip = self.editor.limit_marks(self.figure, mouse), self._grip
        if grip and (grip.handle is None or self.mode == "move"):
            held = self.figure.position(
                grip.link.id, geometry.rest_point(grip.figure, grip.link.id, grip.point)
            )
            marks += [Stroke(np.array([held, self._target]), BRIGHT, 1), Dot(self._target, BRIGHT, 5)]
        if grip and grip.handle is None:
            return marks
        lit = grip.handle if grip else found[0] if hovered and (found := self._handle_at(mouse)) else None
        return marks + handles.handle_marks(self.handles(mouse), lit)
