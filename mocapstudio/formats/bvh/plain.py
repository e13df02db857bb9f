"""Motion from a richer format, put in the plain form that programs play alike from BVH."""

from dataclasses import replace

import numpy as np

from mocapstudio.formats.names import unique
from mocapstudio.model.aligning import world_aligned
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.marker_sets import bridged_for
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import notice, one_of

_BRACES = str.maketrans("{}", "()")


def as_plain_bvh(clip: Clip) -> Clip:
    """`clip` with its world positions kept, and a notice of what is not. One from BVH stays as it is."""
    skeleton, origin = clip.skeleton, clip.origin
    has_axes = bool(skeleton.rest_rotations[:, :3].any())
    if not (has_axes or skeleton.is_marker_set or skeleton.up):
        return clip
    is_scaled = clip.scales is not None and not np.allclose(clip.scales, 1.0, atol=1e-4)
    roots = int((skeleton.parents < 0).sum())
    lost = {
        f"the unit (lengths are in {origin.unit})": origin.unit,
        "a joint's own axes (each gets the world's, at rest)": has_axes,
        "scale (it goes into the bones' lengths)": is_scaled,
        f"several roots (the {roots:,} get one above them)": roots > 1,
        "sparse keys": origin.keys,
        "any meshes": origin.animations,
        "the other animations": origin.animations[1:],
    }
    if told := [what for what, applies in lost.items() if applies]:
        notice(f"BVH cannot hold {one_of(told)}")
    clip = bridged_for(clip, "BVH")
    made = _offsets_left_to_channels(world_aligned(_under_one_root(clip) if roots > 1 else clip))
    made.origin = origin._replace(keys=None)
    return made


def _under_one_root(clip: Clip) -> Clip:
    old, count = clip.skeleton, clip.frame_count
    root = Joint(max(joint.id for joint in old.joints) + 1, unique([*old.names, "World"])[-1], -1)
    skeleton = Skeleton((root, *(replace(joint, parent=joint.parent + 1) for joint in old.joints)))
    rotations, translations, scales = clip.transforms

    def with_root(part: np.ndarray, value: list[float]) -> np.ndarray:
        return np.concatenate([np.tile(value, (count, 1, 1)), part], axis=1)

    transforms = Transforms(
        with_root(rotations, [0, 0, 0, 1.0]),
        with_root(translations, [0, 0, 0.0]),
        None if scales is None else with_root(scales, [1, 1, 1.0]),
    )
    return Clip.from_transforms(skeleton, clip.frame_time, transforms)


def _offsets_left_to_channels(clip: Clip) -> Clip:
    """Some programs add position channels to OFFSET and others replace it. With a zero OFFSET they agree.

    That suits a joint that travels in the world. Below it, OFFSET is a bone of the rest pose.
    """
    names = unique(name.translate(_BRACES).strip() or "Joint" for name in clip.skeleton.names)
    joints = [replace(joint, name=name) for joint, name in zip(clip.skeleton.joints, names, strict=True)]
    is_fixed = {-1: clip.frame_count > 0}
    for node, joint in enumerate(joints):
        if is_fixed[joint.parent] and POSITIONS[0] in joint.channels:
            joints[node] = replace(joint, offset=(0.0, 0.0, 0.0))
        parts = clip.rotations[:, node], clip.translations[:, node]
        is_fixed[node] = is_fixed[joint.parent] and all(np.allclose(part, part[:1]) for part in parts)
    return Clip.from_transforms(Skeleton(tuple(joints)), clip.frame_time, clip.transforms)
