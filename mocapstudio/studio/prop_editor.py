"""The selected prop: adding one, keying it where the playhead is, and giving it a parent."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from mocapstudio.document.document import Document
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Vector
from mocapstudio.problems import warn
from mocapstudio.props import editing, keys
from mocapstudio.props.keys import Key
from mocapstudio.props.motion import prop_nodes
from mocapstudio.props.placing import free_place
from mocapstudio.props.scene import Prop, Scene
from mocapstudio.rendering.cast import pose_at
from mocapstudio.rendering.props import prop_meshes
from mocapstudio.studio import edits
from mocapstudio.studio.keysets import PropKeys
from mocapstudio.studio.studio import Studio

Mode = Literal["move", "turn"]
_SHARE_OF_FIGURE = 0.15  # a first prop's size
_HELD_WITHIN = 1.5  # of its own size: a prop this near its new joint was put there on purpose


def rounded(values: Floats, step: float) -> Vector:
    """With no digits much finer than `step`."""
    x, y, z = (np.round(values, -math.floor(math.log10(step))) + 0.0).tolist()
    return x, y, z


class PropEditor:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.selected_id: int | None = None
        self.mode: Mode = "move"
        self._shown: tuple[object, Key] = (None, Key(0))

    @property
    def selected(self) -> Prop | None:
        return next((prop for prop in self.studio.document.scene.props if prop.id == self.selected_id), None)

    @property
    def keys(self) -> PropKeys:
        assert self.selected
        return PropKeys(self.studio, self.selected)

    @property
    def key(self) -> Key:
        """The selected prop's key under the playhead, or between keys, the values that it plays there."""
        document, prop = self.studio.document, self.selected
        assert prop
        if self._shown[0] != (asked := (document.scene, prop, document.original, self.studio.playback.frame)):
            self._shown = asked, keys.shown_key(document.scene, prop.id, self.keys.playhead)
        return self._shown[1]

    def _change(self, name: str, edit: Callable[..., Scene], *arguments: Any) -> None:
        self.keys.edit(name, edit(self.studio.document.scene, self.selected_id, *arguments))

    def set_values(self, **changes: Any) -> None:
        """On this frame, which is keyed if it was not."""
        self.studio.playback.playing = False
        self._change("Edit a key", keys.put_key, self.key._replace(**changes))

    def set_wrap(self, wrap: bool) -> None:
        self._change("Set wrap", editing.set_wrap, wrap)
        if self.selected and (note := keys.unused_by_wrap(self.studio.document.scene, self.selected)):
            warn(note)

    def _pose(self, document: Document) -> Clip:
        return pose_at(document.dressed(document.original), self.studio.playback.frame)

    def frames(self, scene: Scene | None = None) -> tuple[Floats, Floats]:
        """The world matrices `(3, 4)` of the selected prop and of its parent, on this frame."""
        document = replace(self.studio.document, scene=scene) if scene else self.studio.document
        pose, prop = self._pose(document), self.selected
        assert prop
        matrices, node = pose.world_matrices()[0], prop_nodes(document.scene, pose.skeleton)[prop.id]
        parent = pose.skeleton.parents[node]
        return matrices[node], matrices[parent] if parent >= 0 else np.eye(3, 4)

    def add(self, shape: str) -> None:
        """As large as the others, and keyed on a clear part of the floor near where the camera looks."""
        studio, document, framing = self.studio, self.studio.document, self.studio.prepared.cast.framing
        studio.playback.playing = False
        sizes = [max(prop.size) for prop in document.scene.props if prop.shape != "group"]
        size = float(f"{np.median(sizes) if sizes else _SHARE_OF_FIGURE * framing.size:.2g}")
        after = edits.add_prop(document, shape, size)
        prop = after.scene.props[-1]
        if shape != "group":
            key = Key(PropKeys(studio, prop, after).playhead, self._room_for(shape, size))
            after = replace(after, scene=keys.put_key(after.scene, prop.id, key))
        studio.edit(f"Add a {shape}", after)
        self.selected_id = prop.id

    def _room_for(self, shape: str, size: float) -> Vector:
        studio, document, framing = self.studio, self.studio.document, self.studio.prepared.cast.framing
        boxes = np.empty((0, 3, 4))
        if not document.is_empty:
            pose = self._pose(document)
            joints = np.zeros((len(document.original.skeleton) * document.has_figure, 3, 4))
            joints[..., 3] = pose.positions()[0, : len(joints)] @ framing.upright.T
            shapes = [mesh.matrix[None] for mesh in prop_meshes(document.scene, pose, framing.upright)]
            boxes = np.concatenate([joints, *shapes])
        view = studio.view
        along = np.eye(3)[np.abs(view.axes[0]).argmax()] * np.sign(view.axes[0])
        wanted = np.round(view.target / (size / 2)) * (size / 2)
        wanted[1] = framing.floor(document.stage).height + size * (0.01 if shape == "disk" else 0.5)
        place = free_place(wanted, size, along, boxes[..., 3], np.abs(boxes[..., :3]).sum(axis=2))
        return rounded(place @ framing.upright, size / 100)

    def set_parent(self, parent: int | str | None) -> None:
        """A still prop stays where it is, or goes to its new joint. Other keys count from the parent."""
        prop = self.selected
        assert prop
        scene = editing.set_parent(self.studio.document.scene, prop.id, parent)
        if len(own := keys.prop_keys(scene, prop.id)) == 1 and parent != prop.parent:
            above, size = self.frames(scene)[1], max(prop.size)
            away = self.frames()[0][:, 3] - above[:, 3]
            is_far = isinstance(parent, str) and np.linalg.norm(away) > _HELD_WITHIN * size
            place = rounded(np.linalg.pinv(above[:, :3]) @ away * (not is_far), size / 1e4)
            scene = keys.set_key(scene, prop.id, own[0]._replace(translate=place))
        self.keys.edit("Set a parent", scene)

    def keep_in_view(self) -> None:
        """Stand back, if the selected prop has been put where the orbiting camera does not see it."""
        studio, orbit = self.studio, self.studio.camera.orbit
        if self.selected and orbit and studio.camera.mode == "orbit" and not studio.document.has_figure:
            studio.wait_for_picture()
            pane, centre = studio.pane, studio.prepared.cast.framing.upright @ self.frames()[0][:, 3]
            if not pane.contains(*studio.view.project(centre, pane)[:2]):
                studio.look_from(orbit.yaw, orbit.pitch, orbit.flat)
