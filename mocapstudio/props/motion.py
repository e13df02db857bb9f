"""A scene as motion: alone, or riding on a figure. Each prop is one node."""

from dataclasses import replace

import numpy as np

from mocapstudio.interpolation.sampling import Sampler, poses_at
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.channels import POSITIONS, SCALES, Channel, rotation_channels
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import UsageError, quoted, warn
from mocapstudio.props.scene import Prop, Scene


def scene_animation(scene: Scene) -> Animation:
    """The scene alone. Its nodes are `scene.parents_first`, with the props' names and ids."""
    for prop in scene.props:
        if isinstance(prop.parent, str):
            _warn_of_no_joint(prop, f"there is no figure with a joint {quoted(prop.parent)}")
    return props_animation(scene)


def props_animation(scene: Scene) -> Animation:
    """As `scene_animation`, but silent about joints: what the graph editor samples a prop's track in."""
    if not scene.props:
        raise UsageError("the scene has no objects; add one first")
    nodes = {prop.id: node for node, prop in enumerate(scene.parents_first)}
    joints = []
    for prop in scene.parents_first:
        # Scale channels only where they are used, since few programs read them in a BVH file.
        is_scaled = any(track.target in SCALES and (track.values != 1).any() for track in prop.tracks)
        channels = POSITIONS + rotation_channels("ZYX") + (SCALES if is_scaled else ())
        parent = nodes[prop.parent] if isinstance(prop.parent, int) else -1
        joints.append(
            Joint(prop.id, prop.name, parent, channels=channels, axis=prop.unit_axis, shape=prop.look)
        )
    tracks = (
        track
        for prop, joint in zip(scene.parents_first, joints, strict=True)
        for track in prop.tracks
        if track.target in joint.channels or (track.target is Channel.ANGLE and track.values.any())
    )
    return Animation(Skeleton(tuple(joints)), 1 / scene.fps, scene.frame_count, tuple(tracks))


def with_props(host: Motion, scene: Scene) -> Motion:
    """`host` with the scene's props on it; `host` itself if there are none."""
    return PropsOn(host, scene) if scene.props else host


def prop_nodes(scene: Scene, skeleton: Skeleton) -> dict[int, int]:
    """Each prop's node, by its id, in the skeleton of `scene_animation` or `with_props`."""
    return {p.id: node for node, p in enumerate(scene.parents_first, len(skeleton) - len(scene.props))}


class PropsOn:
    """The host's nodes, unchanged, then the props. It has the host's frames, and props keep true time.

    A prop that shares a joint's name gets `_prop` after its own.
    """

    def __init__(self, host: Motion, scene: Scene) -> None:
        self.host, self.scene = host, scene
        self.frame_time, self.frame_count = host.frame_time, host.frame_count
        self._props = Sampler(props_animation(scene))
        self._pace = host.frame_time / self._props.frame_time
        self.skeleton = _merged(host.skeleton, scene, self._props.skeleton)

    def at(self, frames: Ints) -> Clip:
        return self._joined(self.host.at(frames), np.asarray(frames, dtype=np.float64))

    def between(self, frames: Floats) -> Clip:
        return self._joined(poses_at(self.host, frames), frames)

    def _joined(self, host: Clip, frames: Floats) -> Clip:
        clips = host, self._props.at(frames * self._pace)
        if all(clip.is_from_coordinates for clip in clips):
            return Clip.from_coordinates(
                self.skeleton, self.frame_time, np.hstack([c.coordinates for c in clips])
            )
        scales = None
        if any(clip.scales is not None for clip in clips):
            scales = np.hstack(
                [np.ones_like(c.translations) if c.scales is None else c.scales for c in clips]
            )
        rotations = np.hstack([c.rotations for c in clips])
        translations = np.hstack([c.translations for c in clips])
        guide = None
        if host.is_from_coordinates:  # so that the figure keeps its own channel values
            guide = np.hstack(
                [host.coordinates, np.full((len(frames), len(clips[1].skeleton.columns)), np.nan)]
            )
        return Clip.from_transforms(
            self.skeleton, self.frame_time, Transforms(rotations, translations, scales), guide
        )


def _merged(host: Skeleton, scene: Scene, props: Skeleton) -> Skeleton:
    joints, first_id = list(host.joints), max(joint.id for joint in host.joints) + 1
    taken = {*host.names, *props.names}
    for prop, joint in zip(scene.parents_first, props.joints, strict=True):
        parent, name = joint.parent + len(host) if joint.parent >= 0 else -1, prop.name
        if isinstance(prop.parent, str):
            try:
                parent = host.index(prop.parent)
                joints[parent] = replace(joints[parent], is_end_site=False)  # BVH gives those no children
            except UsageError as error:
                _warn_of_no_joint(prop, str(error))
        if name in host.names:
            while name in taken:
                name += "_prop"
            taken.add(name)
        joints.append(replace(joint, id=first_id + prop.id, name=name, parent=parent))
    return replace(host, joints=tuple(joints))


def _warn_of_no_joint(prop: Prop, cause: str) -> None:
    warn(f"{cause}, so the prop {quoted(prop.name)} is placed in the world")
