"""Writing an animation or a clip as glTF.

The file's first nodes are the skeleton's, in order. After them comes the mesh's node, and last, where there
are several roots, the common parent that a skin needs.
"""

from collections.abc import Sequence

import numpy as np

from mocapstudio.formats.files import PathLike, output_suffix
from mocapstudio.formats.gltf.bones import bone_mesh
from mocapstudio.formats.gltf.container import INDICES, VERTICES, Buffer, Json, write_container
from mocapstudio.formats.gltf.tracks import CUBIC, baked_tracks, playable_tracks
from mocapstudio.formats.names import unique
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError

GLTF_SUFFIXES = (".glb", ".gltf")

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


def write_gltf(animation: Animation | Clip, path: PathLike, metres_per_unit: float) -> None:
    """Write a .glb or a self-contained .gltf, with the animation's own keys wherever glTF can play them."""
    output_suffix(path, GLTF_SUFFIXES)
    skeleton, buffer = animation.skeleton, Buffer()
    with np.errstate(all="ignore"):  # overflow is reported once, by `_single`
        tracks = baked_tracks(animation) if isinstance(animation, Clip) else playable_tracks(animation)
        pose = _still_pose(skeleton, tracks, metres_per_unit)
        document: Json = {"asset": {"version": "2.0", "generator": "mocapstudio"}}
        document |= _scene(skeleton, pose) | _skinned_mesh(skeleton, pose, buffer)
        if animation.frame_count:
            document["animations"] = [_animation(animation, tracks, pose, metres_per_unit, buffer)]
    write_container(document, buffer, path)


def _single(values: Floats) -> np.ndarray:
    rounded = np.asarray(values).astype("<f4")
    if not np.isfinite(rounded).all():
        raise MocapError("the clip's lengths are too large for glTF")
    return rounded


def _still_pose(skeleton: Skeleton, tracks: Sequence[Track], metres_per_unit: float) -> _Pose:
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
    return pose


def _scene(skeleton: Skeleton, pose: _Pose) -> Json:
    nodes: list[Json] = []
    for node, name in enumerate(skeleton.names):
        nodes.append({"name": name})
        for part, values in pose.items():
            if ((value := _single(values[node])) != _DEFAULTS[part]).any():
                # By way of text, for the fewest digits that give the same float32.
                nodes[node][part.value] = [float(str(number)) + 0.0 for number in value]
        if skeleton.children[node]:
            nodes[node]["children"] = list(skeleton.children[node])
    mesh_name, parent_name = unique([*skeleton.names, "bones", "skeleton"])[-2:]
    nodes.append({"name": mesh_name, "mesh": 0, "skin": 0})
    roots = np.flatnonzero(skeleton.parents < 0).tolist()
    if len(roots) > 1:
        nodes.append({"name": parent_name, "children": roots})
        roots = [len(nodes) - 1]
    return {"scene": 0, "scenes": [{"nodes": [*roots, len(skeleton)]}], "nodes": nodes}


def _skinned_mesh(skeleton: Skeleton, pose: _Pose, buffer: Buffer) -> Json:
    mesh = bone_mesh(skeleton, pose[Part.ROTATION], pose[Part.TRANSLATION])
    joints = np.zeros((len(mesh.nodes), 4), "u1" if len(skeleton) <= 256 else "<u2")
    weights = np.zeros((len(mesh.nodes), 4), "u1")
    joints[:, 0], weights[:, 0] = mesh.nodes, 255
    attributes = {}
    for name, array in (("POSITION", _single(mesh.positions)), ("JOINTS_0", joints), ("WEIGHTS_0", weights)):
        buffer.begin_view(VERTICES)
        attributes[name] = buffer.add(array, bounded=name == "POSITION", normalised=name == "WEIGHTS_0")
    buffer.begin_view(INDICES)
    indices = buffer.add(mesh.triangles.ravel().astype("<u2" if len(mesh.nodes) < 0xFFFF else "<u4"))
    buffer.begin_view()
    inverse_binds = buffer.add(_single(mesh.inverse_binds.transpose(0, 2, 1)))
    return {
        "materials": [_MATERIAL],
        # With no normals, viewers shade each face flat.
        "meshes": [{"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}],
        "skins": [{"joints": list(range(len(skeleton))), "inverseBindMatrices": inverse_binds}],
    }


def _animation(
    motion: Animation | Clip, tracks: Sequence[Track], pose: _Pose, metres_per_unit: float, buffer: Buffer
) -> Json:
    samplers: list[Json] = []
    targets: list[tuple[int, Part]] = []

    def add(node: int, part: Part, frames: Floats, values: Floats, is_cubic: bool = False) -> None:
        seconds = _single(frames * motion.frame_time)
        if (seconds[1:] <= seconds[:-1]).any():
            raise MocapError("the keys are too close in time for glTF, whose times have seven digits")
        sampler: Json = {"input": buffer.add(seconds, bounded=True), "output": buffer.add(_single(values))}
        samplers.append(sampler | {"interpolation": "CUBICSPLINE"} if is_cubic else sampler)
        targets.append((node, part))

    buffer.begin_view()
    skeleton, last = motion.skeleton, motion.frame_count - 1
    moving = [track for track in tracks if len(track.times) > 1]
    for track in moving:
        values = _stored_values(track, motion.frame_time, metres_per_unit)
        add(skeleton.index_of_id(track.joint), Part(track.target), track.times, values, track.curve == CUBIC)
    # An animation lasts as long as its keys, so something that stays still is keyed at both ends.
    if not (any(t.times[0] == 0 for t in moving) and any(t.times[-1] == last for t in moving)):
        taken, ends = set(targets), np.unique([0.0, last])
        still = ((node, part) for node in range(len(skeleton)) for part in Part if (node, part) not in taken)
        node, part = next(still, (len(skeleton), Part.SCALE))
        value = pose[part][node] if node < len(skeleton) else np.ones(3)
        add(node, part, ends, np.tile(value, (len(ends), 1)))
    channels = [
        {"sampler": index, "target": {"node": node, "path": part.value}}
        for index, (node, part) in enumerate(targets)
    ]
    return {"name": "motion", "samplers": samplers, "channels": channels}


def _stored_values(track: Track, frame_time: float, metres_per_unit: float) -> Floats:
    scale = metres_per_unit if track.target is Part.TRANSLATION else 1.0
    if track.curve == CUBIC and track.tangents is not None:
        arriving, leaving = np.moveaxis(track.tangents * scale / frame_time, 1, 0)
        return np.stack([arriving, track.values * scale, leaving], axis=1).reshape(-1, track.values.shape[1])
    # Players should take the short arc anyway, but not all do.
    return quaternions.sign_aligned(track.values) if track.target is Part.ROTATION else track.values * scale
