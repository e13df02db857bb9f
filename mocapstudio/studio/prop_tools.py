"""Picking props with the mouse, and moving and turning them."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.document.document import Document
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.props import keys
from mocapstudio.props.keys import Key
from mocapstudio.props.motion import prop_nodes
from mocapstudio.props.placing import ray_depth
from mocapstudio.props.scene import Prop, Scene
from mocapstudio.rendering.shot import Mesh, Pane
from mocapstudio.studio import handles
from mocapstudio.studio.handles import Handle
from mocapstudio.studio.marking import Marking
from mocapstudio.studio.picking import AXIS_COLOURS, BRIGHT, Dot, Mark, MouseRay
from mocapstudio.studio.prop_editor import PropEditor, rounded

_PICK_PIXELS = 7  # around a prop's centre, so that a speck or a group can be picked


class DrawnProps(NamedTuple):
    """The props as one pane shows them, in the document's own coordinates."""

    scene: Scene
    centres: dict[int, Floats]  # by id; empty while the picture is a moment behind the document
    meshes: Sequence[tuple[int, Mesh]]  # each with its prop's id

    def at(self, mouse: MouseRay, groups: bool = True) -> tuple[Prop, float] | None:
        """The nearest one under the mouse, and its depth."""
        eye = mouse.view.eye
        hits = [(ray_depth(mesh.shape, mesh.matrix, eye, mouse.ray), prop) for prop, mesh in self.meshes]
        found = [(depth, prop) for depth, prop in hits if depth is not None]
        # A group is often at the middle of a shape, which is then what the mouse means.
        ids = [prop for prop in self.centres if groups or self.scene.prop(prop).shape != "group"]
        points = np.array([self.centres[prop] for prop in ids])
        if not found and (near := mouse.nearest(points, points, _PICK_PIXELS)):
            found = [(float((eye - near[1]) @ mouse.view.axes[2]), ids[near[0]])]
        return (self.scene.prop(min(found)[1]), min(found)[0]) if found else None


def drawn_props(document: Document, pane: Pane, upright: Floats) -> DrawnProps:
    if len(pane.nodes) != len(document.skeleton):
        return DrawnProps(Scene(), {}, ())
    scene, nodes = document.scene, pane.nodes @ upright
    shaped = itertools.cycle(prop.id for prop in scene.props if prop.shape != "group")  # once for each figure
    return DrawnProps(
        scene,
        {prop: nodes[node] for prop, node in prop_nodes(scene, document.skeleton).items()},
        [
            (prop, m._replace(matrix=upright.T @ m.matrix))
            for prop, m in zip(shaped, pane.meshes, strict=False)
        ],
    )


class PropPicking(Marking):
    """A click on a prop is given to `choose`, and one on a joint in front of it sets a marker."""

    def __init__(
        self, editor: PropEditor, nodes: Floats, props: DrawnProps, choose: Callable[[Prop], None]
    ) -> None:
        super().__init__(editor.studio, nodes)
        self._nodes = self._nodes[: len(self._nodes) - len(props.scene.props)]
        self._props, self._choose = props, choose

    def _prop(self, mouse: MouseRay) -> Prop | None:
        if (found := self._props.at(mouse, groups=False)) is None:
            return None
        node = self._pointed(mouse)
        is_behind = node is not None and mouse.view.project(self._nodes[node], mouse.area)[2] < found[1]
        return None if is_behind else found[0]

    def hint(self, mouse: MouseRay) -> str:
        prop = self._prop(mouse)
        return f"Click: select {prop.name}, to move and key it" if prop else super().hint(mouse)

    def click(self, mouse: MouseRay) -> None:
        if prop := self._prop(mouse):
            self._choose(prop)
        else:
            super().click(mouse)

    def marks(self, mouse: MouseRay, hovered: bool) -> list[Mark]:
        if hovered and (prop := self._prop(mouse)):
            return [Dot(self._props.centres[prop.id], BRIGHT, 3, prop.name)]
        return super().marks(mouse, hovered)


class _Grip(NamedTuple):
    """A drag, as it began."""

    scene: Scene
    key: Key  # the values that the prop played
    mouse: MouseRay
    point: Floats
    handle: Handle | None
    to_parent: Floats  # (3, 3), from the world


class PropMoving:
    """Drags the selected prop, or one of its handles, and keys it on this frame. One drag is one edit."""

    def __init__(self, editor: PropEditor) -> None:
        self._editor = editor
        self.props = DrawnProps(Scene(), {}, ())  # those under the mouse, set by the view
        self._grip: _Grip | None = None
        self._last: MouseRay | None = None
        self._target, self._angle = np.zeros(3), 0.0

    def handles(self, mouse: MouseRay) -> list[Handle]:
        editor = self._editor
        if editor.selected is None or (centre := self.props.centres.get(editor.selected.id)) is None:
            return []
        if editor.mode == "move":
            return handles.arrows(mouse, centre)
        # Each ring is the axis of one of the key's angles, so a drag changes that number alone.
        _, y, z = quaternions.from_rotation_vectors(np.diag(np.radians(editor.key.rotate)))
        turns = np.array([quaternions.multiply(z, y), z, (0.0, 0.0, 0.0, 1.0)])
        axes = quaternions.rotate(turns, np.eye(3)) @ editor.frames()[1][:, :3].T
        lengths = np.linalg.norm(axes, axis=1, keepdims=True)
        return (
            handles.rings(mouse, centre, zip(axes / lengths, AXIS_COLOURS, strict=True))
            if lengths.all()
            else []
        )

    def hint(self, mouse: MouseRay) -> str:
        prop, grip = self._editor.selected, self._grip
        if prop and (grip.handle if grip else handles.handle_at(mouse, self.handles(mouse))):
            return f"Drag: {self._editor.mode} {prop.name} on this axis, and key it on this frame"
        if prop := prop if grip else (found := self.props.at(mouse)) and found[0]:
            return f"Drag: move {prop.name}, and key it on this frame · Shift+drag up and down: in depth"
        return ""

    def press(self, mouse: MouseRay) -> bool:
        editor, shown = self._editor, self.handles(mouse)
        held = handles.handle_at(mouse, shown)
        is_on_hub = bool(shown and mouse.nearest(hub := shown[0].centre[None], hub, _PICK_PIXELS))
        if held or is_on_hub:
            point = held[1] if held and editor.mode == "turn" else shown[0].centre
        elif found := self.props.at(mouse):
            editor.selected_id, point = found[0].id, mouse.view.eye + found[1] * mouse.ray
        else:
            return False
        assert editor.selected
        editor.studio.playback.playing, scene = False, editor.studio.document.scene
        key = keys.played_key(scene, editor.selected.id, editor.keys.playhead)
        to_parent = np.linalg.pinv(editor.frames()[1][:, :3]).astype(np.float64)
        self._grip = _Grip(scene, key, mouse, point, held[0] if held else None, to_parent)
        self._last, self._target, self._angle = mouse, point, 0.0
        return True

    def drag(self, mouse: MouseRay) -> None:
        editor = self._editor
        if (grip := self._grip) is None or (last := self._last) is None or (prop := editor.selected) is None:
            return
        # A camera that follows the props would otherwise run away with this one.
        self._last = mouse = mouse._replace(view=grip.mouse.view, area=grip.mouse.area)
        if grip.handle and editor.mode == "turn":
            self._angle += math.degrees(handles.swept(grip.handle, grip.point, last, mouse))
            mirrored = -1 if np.linalg.det(grip.to_parent) < 0 else 1
            turned = np.eye(3)[AXIS_COLOURS.index(grip.handle.colour)] * round(mirrored * self._angle, 1)
            name, key = "Turn a prop", grip.key._replace(rotate=rounded(grip.key.rotate + turned, 1e-9))
        else:
            if grip.handle:
                axis = grip.handle.axis
                self._target = grip.point + axis * mouse.along(grip.mouse, grip.point, axis)
            else:
                self._target = handles.pulled(self._target, last, mouse)
            pixel = mouse.reach(grip.point, 1) * np.abs(grip.to_parent).max() or 1.0
            by = np.array(rounded(grip.to_parent @ (self._target - grip.point), pixel))
            place = rounded(grip.key.translate + by, 1e-6 * pixel)
            place = tuple(np.where(by, place, grip.key.translate).tolist())
            name, key = "Move a prop", grip.key._replace(translate=place)
        scene = grip.scene if key == grip.key else keys.key_to_play(grip.scene, prop.id, key)
        editor.keys.edit(name, scene, is_gesture=True)

    def release(self) -> None:
        self._grip = None

    def click(self, mouse: MouseRay) -> None:
        """The press has selected it."""

    def marks(self, mouse: MouseRay, hovered: bool) -> list[Mark]:
        grip, shown, (scene, centres, _) = self._grip, self.handles(mouse), self.props
        lit = (
            grip.handle
            if grip
            else found[0]
            if hovered and (found := handles.handle_at(mouse, shown))
            else None
        )
        marks: list[Mark] = [
            Dot(centres[p], (*BRIGHT[:3], 130), 3) for p in centres if scene.prop(p).shape == "group"
        ]
        marks += handles.handle_marks(shown, lit) + [Dot(handle.centre, BRIGHT, 4) for handle in shown[:1]]
        if hovered and not (grip or lit) and (under := self.props.at(mouse)):
            marks += [Dot(centres[under[0].id], BRIGHT, 3, under[0].name)] * (
                under[0] is not self._editor.selected
            )
        return marks
