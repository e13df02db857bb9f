"""Poses of the SMPL family of body models, as AMASS and most pose estimators save them.

The models themselves are licensed, so their bone lengths come from the user's own copy or are a stand-in.
"""

import re
from collections.abc import Mapping

import numpy as np

from mocapstudio.formats.arrays.archives import ALONE
from mocapstudio.formats.arrays.layouts import Layout, layout_by_shape
from mocapstudio.formats.arrays.posing import numbers
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import spread_poses
from mocapstudio.problems import UsageError, quoted

Arrays = Mapping[str, np.ndarray]
_Bone = tuple[str, str, tuple[float, float, float]]  # name, parent, and offset in centimetres, facing +Z

_LEFT_AND_MIDDLE: tuple[_Bone, ...] = (
    ("pelvis", "", (0, -23, 2)),
    ("left_hip", "pelvis", (6.5, -9, -1)),
    ("spine1", "pelvis", (0, 11.5, -3)),
    ("left_knee", "left_hip", (4, -38, 0)),
    ("spine2", "spine1", (0, 13.5, 1)),
    ("left_ankle", "left_knee", (-1.5, -41, -4)),
    ("spine3", "spine2", (0, 5.5, 2)),
    ("left_foot", "left_ankle", (3, -6, 12)),
    ("neck", "spine3", (0, 21, -4)),
    ("left_collar", "spine3", (7.5, 12, -3)),
    ("head", "neck", (0, 7.5, 5)),
    ("left_shoulder", "left_collar", (10, 3.5, -1)),
    ("left_elbow", "left_shoulder", (26, -1.5, -2.5)),
    ("left_wrist", "left_elbow", (25.5, 1, 0)),
)
_FINGERS = {  # in the models' order: the knuckle from the wrist, and then each bone
    "index": ((9.5, -0.5, 2), (3.2, 0, 0.3)),
    "middle": ((10, -0.5, -0.3), (3.2, 0, -0.3)),
    "pinky": ((8, -1.3, -4.3), (1.7, 0, -1.1)),
    "ring": ((9, -0.8, -2.6), (2.8, 0, -0.5)),
    "thumb": ((3.6, -1.5, 2.5), (2.1, -0.2, 1.7)),
}
_FACE: tuple[_Bone, ...] = (
    ("jaw", "head", (0, -1, 0.5)),
    ("left_eye_smplhf", "head", (3, 5.5, 6.5)),
    ("right_eye_smplhf", "head", (-3, 5.5, 6.5)),
)
# The keys under which the parts of a pose are saved, in the order of the joints.
_PARTS = (
    ("global_orient", "root_orient"),
    ("body_pose", "pose_body"),
    ("jaw_pose", "pose_jaw"),
    ("leye_pose",),
    ("reye_pose", "pose_eye"),
    ("left_hand_pose", "lhand_pose"),
    ("right_hand_pose", "rhand_pose", "pose_hand"),
)
_WHOLE = ("poses", "smpl_poses", "fullpose", "pose")
_OTHER_SIGNS = {"trans", "transl", "smpl_trans", "betas", "gender", "mocap_framerate", "mocap_frame_rate"}
_UNREAD = "rh", "th"  # EasyMocap's orientation and place, which it keeps apart from the poses
_MODELS = (22, 24, 52, 55)  # joints: the body alone, SMPL, SMPL-H and SMPL-X


def _mirrored(bone: _Bone) -> _Bone:
    name, parent, (x, y, z) = bone
    return name.replace("left", "right"), parent.replace("left", "right"), (-x, y, z)


def _bones(count: int) -> list[_Bone]:
    bones = [
        b for bone in _LEFT_AND_MIDDLE for b in ([bone, _mirrored(bone)] if "left" in bone[0] else [bone])
    ]
    hand: list[_Bone] = [("left_hand", "left_wrist", (8.5, -1, -1))]
    if count > 24:
        hand = [
            (f"left_{finger}{n}", f"left_{finger}{n - 1}" if n > 1 else "left_wrist", offsets[n > 1])
            for finger, offsets in _FINGERS.items()
            for n in (1, 2, 3)
        ]
    return [*bones, *_FACE * (count == 55), *hand, *map(_mirrored, hand)][:count]


def joint_names(count: int) -> list[str]:
    return [name for name, _, _ in _bones(count)]


def smpl_skeleton(count: int, model: Arrays | None = None, betas: Floats | None = None) -> Skeleton:
    """In centimetres. From the arrays of a `model` file and the shape `betas`, or else of a generic adult."""
    bones, names = _bones(count), joint_names(count)
    parents = [names.index(parent) if parent else -1 for _, parent, _ in bones]
    offsets = np.array([offset for _, _, offset in bones], float)
    if model is not None:
        places = 100 * _model_joints(model, betas)
        if len(places) != count and not count == 22 < len(places):
            raise UsageError(f"the poses have {count} joints, and the body model has {len(places)}")
        offsets = places[:count] - np.where(np.array(parents)[:, None] < 0, 0.0, places[parents])
    turns = rotation_channels("ZXY")
    return Skeleton(
        tuple(
            Joint(
                node, name, parents[node], tuple(offsets[node].tolist()), (*POSITIONS * (node == 0), *turns)
            )
            for node, name in enumerate(names)
        )
    )


def is_body_model(arrays: Arrays) -> bool:
    return "J_regressor" in arrays and "v_template" in arrays


def _model_joints(model: Arrays, betas: Floats | None) -> Floats:
    vertices, regressor = (numbers(model[name], f"model's {name}") for name in ("v_template", "J_regressor"))
    try:
        if betas is not None and "shapedirs" in model:
            shapes = numbers(model["shapedirs"], "model's shapedirs")
            count = min(len(betas), shapes.shape[-1])
            vertices = vertices + shapes[..., :count] @ betas[:count]
        return (regressor @ vertices).reshape(len(regressor), 3)
    except (ValueError, IndexError, TypeError):
        raise UsageError("the body model's arrays do not fit each other") from None


def betas_of(arrays: Arrays) -> Floats | None:
    """An estimator gives them for each frame, and a skeleton takes their mean."""
    if "betas" not in arrays or not (betas := numbers(arrays["betas"], "betas")).size or not betas.ndim:
        return None
    return betas.reshape(-1, betas.shape[-1]).mean(axis=0)


def smpl_poses(
    arrays: Arrays, stated: Layout | None, may_be_bare: bool
) -> tuple[Floats, Layout, list[str]] | None:
    """Rotations `(frames, joints, width)`, and the keys left unused. None if these are not SMPL's.

    An array alone that has no other skeleton to go on `may_be_bare` poses, once its layout is `stated`.
    """
    if stated and stated.kind in ("positions", "channels"):
        return None
    spelled = {key.lower(): key for key in arrays}
    whole = next((spelled[key] for key in _WHOLE if key in spelled), None)
    is_signed = bool(_OTHER_SIGNS & spelled.keys()) or whole == "smpl_poses"
    if may_be_bare and stated and ALONE in arrays:
        whole, is_signed = ALONE, True
    if whole is not None and is_signed:
        poses = _by_joint(arrays, whole, stated)
        if poses is not None and poses.shape[1] in _MODELS:
            return poses, _layout_of(poses, stated), [spelled[key] for key in _UNREAD if key in spelled]
    keys = [next((spelled[key] for key in names if key in spelled), None) for names in _PARTS]
    if not (keys[0] and keys[1]):
        return None
    root, body, *further = (_by_joint(arrays, key, stated) if key else None for key in keys)
    if root is None or body is None or root.shape[::2] != body.shape[::2] or body.shape[1] not in (21, 23):
        shapes = f"{arrays[keys[0]].shape} and {arrays[keys[1]].shape}"
        raise UsageError(
            f"{quoted(keys[0])} and {quoted(keys[1])} have the shapes {shapes}, which are not SMPL's"
        )
    parts, unused = [root, body], [key for key in keys[2:] if key]
    fitting = [part if part is not None and part.shape[::2] == body.shape[::2] else None for part in further]
    face, hands = ([part for part in group if part is not None] for group in (fitting[:3], fitting[3:]))
    if body.shape[1] == 21 and sum(part.shape[1] for part in hands) == 30:
        has_face = sum(part.shape[1] for part in face) == 3
        parts, unused = [*parts, *face * has_face, *hands], [key for key in keys[2:5] if key and not has_face]
    return np.concatenate(parts, axis=1), _layout_of(body, stated), unused


def _layout_of(poses: Floats, stated: Layout | None) -> Layout:
    return stated or (Layout("axis-angle") if poses.shape[2] == 3 else layout_by_shape(poses.shape[2:]))


def _by_joint(arrays: Arrays, key: str, stated: Layout | None) -> Floats | None:
    values = numbers(arrays[key], f"values of {quoted(key)}")
    is_one_frame = values.shape[2:] in ((3,), (4,), (6,), (9,), (3, 3))
    values = values[0] if values.ndim > 2 and len(values) == 1 and not is_one_frame else values  # a batch
    values = values[None] if values.ndim == 1 else values
    if values.ndim > 2:
        width = int(np.prod(values.shape[2:]))
    else:
        size = values.shape[-1] if values.ndim else 0
        width = stated.width if stated else next((w for w in (3, 9, 6) if size / w in _MODELS), 3)
    size = int(np.prod(values.shape[1:]))
    is_rotations = values.ndim > 1 and width in (3, 4, 6, 9) and size % width == 0
    return values.reshape(len(values), size // width, width) if is_rotations else None


def has_z_up(arrays: Arrays, clip: Clip, pelvis: int) -> bool:
    """AMASS has. Other data sets borrow its keys, and their figures stand along Y."""
    if not {"mocap_framerate", "mocap_frame_rate"} & arrays.keys() or not clip.frame_count:
        return False
    spines = spread_poses(clip, 101).world_matrices()[:, pelvis, :, 1]
    return bool((spines[:, 1] > 0.7).mean() < 0.5)


def names_on(skeleton: Skeleton, count: int) -> list[str | None]:
    """The skeleton's name for each of the model's joints, if it has it. Those of the body it must have."""

    def plain(name: str) -> str:
        name = re.sub(r"^(.*:)?([mf]_avg_)?", "", name.lower())
        name = re.sub(r"^r(?=[_. ])", "right", re.sub(r"^l(?=[_. ])", "left", name))
        return re.sub(r"[\W_]", "", name)

    own, wanted = {plain(name): name for name in skeleton.names}, joint_names(count)
    found = [own.get(plain(name)) for name in wanted]
    if all(found[:22]):
        return found
    joints = [joint for joint in skeleton.joints if not joint.is_end_site]
    if in_order := _same_tree(skeleton, [joint.name for joint in joints], count):
        return in_order
    raise UsageError(
        f"the skeleton has no joint {quoted(wanted[found.index(None)])}, so it is not SMPL's; "
        "leave --skeleton out, or give SMPL's own"
    )


def _same_tree(skeleton: Skeleton, names: list[str], count: int) -> list[str | None]:
    """Joints match by place if the tree is the model's, with each joint's children in the same order."""
    model, matched = smpl_skeleton(count), dict[int, int]()
    if len(names) != count:
        return []
    matched[0] = skeleton.index(names[0])
    for node in range(count):
        theirs = [
            child for child in skeleton.children[matched[node]] if not skeleton.joints[child].is_end_site
        ]
        if len(theirs) != len(model.children[node]):
            return []
        matched |= dict(zip(model.children[node], theirs, strict=True))
    rest = skeleton.offsets[[matched[node] for node in range(1, 22)]]
    # Another order of the limbs would swap sides, or legs for the spine.
    is_alike = ((rest * model.offsets[1:22]).sum(axis=1) >= 0).all() and rest[0, 0] > rest[1, 0]
    return [skeleton.names[matched[node]] for node in range(count)] if is_alike else []
