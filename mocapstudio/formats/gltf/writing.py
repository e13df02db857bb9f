"""Writing an animation or a clip as glTF.

The file's first nodes are the skeleton's, in order. After them comes the mesh's node, and last, where there
are several roots, the common parent that a skin needs. A prop's mesh is on its own node.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mocapstudio.formats.files import PathLike, output_suffix
from mocapstudio.formats.gltf.bones import bone_mesh
from mocapstudio.formats.gltf.container import INDICES, VERTICES, Buffer, Json, shortest, write_container
from mocapstudio.formats.gltf.packing import Packed, packed_vectors
from mocapstudio.formats.gltf.samplers import packed_keys, packed_times, single
from mocapstudio.formats.gltf.shapes import add_shapes
from mocapstudio.formats.names import unique
from mocapstudio.interpolation.baking import LINEAR, baked_tracks, playable_tracks
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.clip import Clip
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import Unit

_DEFAULTS = {Part.ROTATION: (0, 0, 0, 1), Part.TRANSLATION: (0, 0, 0), Part.SCALE: (1, 1, 1)}
_MATERIAL = {
    "name": "bone",
    "pbrMetallicRoughness": {
        "baseColorFactor": [0.8, 0.55, 0.3, 1],
        "metallicFactor": 0,
        "roughnessFactor": 0.7,
    },
}

# For each part, every node's value when nothing plays, with translations in metres.
_Pose = dict[Part, Floats]


class Precision(NamedTuple):
    """How much of its numbers a compressed file must keep."""

    errors: Mapping[Part, Floats]  # for each node, in radians or file units; zero keeps a float32
    time_error: float  # in frames
    exact_frames: Bools


def write_motion(
    motion: Animation | Clip, path: PathLike, unit: Unit, first_frame: int, name: str = ""
) -> None:
    write_gltf(motion, path, unit.centimetres / 100, name)


def _tracks(motion: Animation | Clip) -> tuple[Track, ...]:
    """A clip that is still what its file's keys give keeps those keys."""
    if isinstance(motion, Animation):
        return playable_tracks(motion)
    keys = motion.origin.keys
    if keys and keys.skeleton is motion.skeleton and keys.frame_count == motion.frame_count:
        pairs = zip(sample(keys).transforms, motion.transforms, strict=True)
        if all(a is b or (a is not None and b is not None and np.array_equal(a, b)) for a, b in pairs):
            return playable_tracks(keys, with_steps=True)
    return baked_tracks(motion)


def write_gltf(
    motion: Animation | Clip,
    path: PathLike,
    metres_per_unit: float,
    name: str = "",
    precision: Precision | None = None,
) -> Animation | None:
    """Write a .glb or a self-contained .gltf, with the animation's own keys wherever glTF can play them.

    With a `precision` the file is compressed. Returns any motion as stored, still in frames and file units.
    """
    output_suffix(path, (".glb", ".gltf"))
    skeleton, buffer, stored = motion.skeleton, Buffer(), None
    with np.errstate(all="ignore"):  # overflow is reported once, by `single`
        tracks = _tracks(motion)
        pose = _still_pose(skeleton, tracks, metres_per_unit, precision)
        document: Json = {"asset": {"version": "2.0", "generator": "mocapstudio"}}
        document |= _scene(skeleton, pose)
        if _has_bones(skeleton):
            document |= _skinned_mesh(skeleton, pose, buffer, precision is not None)
        add_shapes(document, skeleton, metres_per_unit, buffer)
        if motion.frame_count:
            animation = _Animation(motion, metres_per_unit, buffer, precision)
            stored = animation.store(tracks, pose)
            if any(channel["target"]["node"] == len(document["nodes"]) for channel in animation.channels):
                document["scenes"][0]["nodes"].append(len(skeleton))  # it only holds the animation's length
                document["nodes"].append({})
            title = name or Path(path).stem
            described = {"name": title, "samplers": animation.samplers, "channels": animation.channels}
            # Sparse keys need not show the rate.
            document["animations"] = [described | {"extras": {"fps": frame_rate(motion.frame_time)}}]
    write_container(document, buffer, path, precision is not None)
    return stored


def _still_pose(
    skeleton: Skeleton, tracks: Sequence[Track], metres_per_unit: float, precision: Precision | None
) -> _Pose:
    """The rest pose, but with each constant track's value, and moving joints at their usual place."""
    pose = {
        Part.ROTATION: skeleton.rest_rotations.copy(),
        Part.TRANSLATION: skeleton.offsets.copy(),
        Part.SCALE: np.ones((len(skeleton), 3)),
    }
    for track in tracks:
        node, part = skeleton.index_of_id(track.joint), Part(track.target)
        if len(track.times) == 1 or (part is Part.TRANSLATION and skeleton.parents[node] < 0):
            pose[part][node] = track.values[0]
        elif part is Part.TRANSLATION:
            pose[part][node] = np.median(track.values, axis=0)
    pose[Part.ROTATION] = quaternions.normalised(pose[Part.ROTATION])
    pose[Part.TRANSLATION] *= metres_per_unit
    for part, errors in precision.errors.items() if precision else ():
        # A node's numbers are text, so digits cost bytes. These never change, so they are kept more finely.
        steps = np.minimum(errors * (metres_per_unit if part is Part.TRANSLATION else 1.0) / 20, 1e-5)
        scales = 10 ** np.ceil(-np.log10(np.maximum(steps, 1e-12)))[:, None]
        pose[part] = np.rint(pose[part] * scales) / scales
    return {part: single(values).astype(float) for part, values in pose.items()}


def _has_bones(skeleton: Skeleton) -> bool:
    """Props alone are plain objects, with no skin."""
    shapes = [joint.shape for joint in skeleton.joints]
    return not (all(shapes) and any(shape and shape.kind != "group" for shape in shapes))


def _scene(skeleton: Skeleton, pose: _Pose) -> Json:
    nodes: list[Json] = []
    for node, name in enumerate(skeleton.names):
        nodes.append({"name": name})
        for part, values in pose.items():
            if ((value := single(values[node])) != _DEFAULTS[part]).any():
                nodes[node][part.value] = shortest(value)
        if skeleton.children[node]:
            nodes[node]["children"] = list(skeleton.children[node])
    mesh_name, parent_name = unique([*skeleton.names, "bones", "skeleton"])[-2:]
    roots = np.flatnonzero(skeleton.parents < 0).tolist()
    if not _has_bones(skeleton):
        return {"scene": 0, "scenes": [{"nodes": roots}], "nodes": nodes}
    nodes.append({"name": mesh_name, "mesh": 0, "skin": 0})
    if len(roots) > 1:
        nodes.append({"name": parent_name, "children": roots})
        roots = [len(nodes) - 1]
    return {"scene": 0, "scenes": [{"nodes": [*roots, len(skeleton)]}], "nodes": nodes}


def _skinned_mesh(skeleton: Skeleton, pose: _Pose, buffer: Buffer, is_packed: bool) -> Json:
    mesh = bone_mesh(skeleton, pose[Part.ROTATION], pose[Part.TRANSLATION])
    joints = np.zeros((len(mesh.nodes), 4), "u1" if len(skeleton) <= 256 else "<u2")
    weights = np.zeros((len(mesh.nodes), 4), "u1")
    joints[:, 0], weights[:, 0] = mesh.nodes, 255
    corners = Packed(single(mesh.positions))
    corners = (
        packed_vectors(mesh.positions, 5e-4 * np.ptp(mesh.positions, axis=0).max()) if is_packed else corners
    )
    attributes = {
        "POSITION": buffer.add(corners, VERTICES, bounded=True),
        "JOINTS_0": buffer.add(joints, VERTICES),
        "WEIGHTS_0": buffer.add(weights, VERTICES, normalised=True),
    }
    indices = buffer.add(mesh.triangles.ravel().astype("<u2" if len(mesh.nodes) < 0xFFFF else "<u4"), INDICES)
    inverse_binds = buffer.add(single(mesh.inverse_binds.transpose(0, 2, 1)))
    return {
        "materials": [_MATERIAL],
        # With no normals, viewers shade each face flat.
        "meshes": [{"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}],
        "skins": [{"joints": list(range(len(skeleton))), "inverseBindMatrices": inverse_binds}],
    }


class _Animation:
    def __init__(
        self, motion: Animation | Clip, metres_per_unit: float, buffer: Buffer, precision: Precision | None
    ) -> None:
        self._motion, self._buffer, self._precision = motion, buffer, precision
        self._scales = {part: metres_per_unit if part is Part.TRANSLATION else 1.0 for part in Part}
        self.samplers: list[Json] = []
        self.channels: list[Json] = []

    def store(self, tracks: Sequence[Track], pose: _Pose) -> Animation:
        """Adds the tracks that move. Returns all that a player will have, the nodes' own values included."""
        motion, skeleton, last = self._motion, self._motion.skeleton, self._motion.frame_count - 1
        moving = {(skeleton.index_of_id(t.joint), Part(t.target)): t for t in tracks if len(t.times) > 1}
        stored = [self._add(node, part, track) for (node, part), track in moving.items()]
        still = {
            (node, part): Track(
                joint.id, part, np.zeros(1), pose[part][[node]] / self._scales[part], LINEAR[part]
            )
            for node, joint in enumerate(skeleton.joints)
            for part in Part
            if (node, part) not in moving
        }
        # An animation lasts as long as its keys, so something that stays still is keyed at both ends.
        if not (
            any(t.times[0] == 0 for t in moving.values())
            and any(t.times[-1] == last for t in moving.values())
        ):
            mesh_scale = Track(-1, Part.SCALE, np.zeros(1), np.ones((1, 3)), LINEAR[Part.SCALE])
            (node, part), track = next(iter(still.items()), ((len(skeleton), Part.SCALE), mesh_scale))
            ends = np.unique([0.0, last])
            held = self._add(
                node, part, replace(track, times=ends, values=np.tile(track.values, (len(ends), 1)))
            )
            still |= {(node, part): held} if still else {}
        stored += [
            track for (_, part), track in still.items() if part is not Part.SCALE or (track.values != 1).any()
        ]
        free = Skeleton(tuple(replace(joint, limits=None) for joint in skeleton.joints))
        return Animation(free, motion.frame_time, motion.frame_count, tuple(stored))

    def _add(self, node: int, part: Part, track: Track) -> Track:
        frame_time, scale, precision = self._motion.frame_time, self._scales[part], self._precision
        times = packed_times(
            track.times * frame_time, precision.time_error * frame_time if precision else 0.0
        )
        error, exact = 0.0, None
        if precision:
            error, exact = (
                precision.errors[part][node],
                precision.exact_frames[track.times.round().astype(int)],
            )
        packed = packed_keys(track, times, frame_time, scale, error, exact)
        self.channels.append({"sampler": len(self.samplers), "target": {"node": node, "path": part.value}})
        self.samplers.append(packed.added_to(self._buffer))
        seconds, rows, _ = packed.read_back()
        tangents = rows[:, ::2] * frame_time / scale if rows.shape[1] == 3 else None
        values = rows[:, rows.shape[1] // 2] / scale
        return replace(track, times=seconds / frame_time, values=values, tangents=tangents)
