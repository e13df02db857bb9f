"""Synthetic humanoids in many guises, posed by SciPy, so that what each part should do is known."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton

SIDED = ["clavicle", "upper arm", "forearm", "hand", "thigh", "shin", "foot", "toes"]
FINGERS = ["thumb", "index", "middle", "ring", "little"]
# A pattern for sided names; the hips, spine, neck and head; `SIDED`; and a pattern for fingers.
SCHEMES = {
    "mixamo": (
        "mixamorig:{Side}{}",
        "mixamorig:Hips mixamorig:Spine{n} mixamorig:Neck{n} mixamorig:Head",
        "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase",
        "Hand{Finger}{n}",
    ),
    "unreal": (
        "{}_{s}",
        "pelvis spine_0{n} neck_0{n} head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        "{finger}_0{n}",
    ),
    "vroid": (
        "J_Bip_{S}_{}",
        "J_Bip_C_Hips J_Bip_C_Spine{n} J_Bip_C_Neck{n} J_Bip_C_Head",
        "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase",
        "{Finger}{n}",
    ),
    "smpl": (
        "{side}_{}",
        "pelvis spine{n} neck{n} head",
        "collar shoulder elbow wrist hip knee ankle foot",
        "{finger}{n}",
    ),
    "smpl-fbx": (
        "m_avg_{S}_{}",
        "m_avg_Pelvis m_avg_Spine{n} m_avg_Neck{n} m_avg_Head",
        "Collar Shoulder Elbow Wrist Hip Knee Ankle Foot",
        "{Finger}{n}",
    ),
    "rokoko": (
        "{Side}{}",
        "Hips Spine{n} Neck{n} Head",
        "Shoulder Arm ForeArm Hand Thigh Shin Foot Toe",
        "Finger{number}Joint{n}",
    ),
    "asf": (
        "{s}{}",
        "root back{n} neck{n} head",
        "clavicle humerus radius wrist femur tibia foot toes",
        "finger{number}{n}",
    ),
    "biped": (
        "Bip01 {S} {}",
        "Bip01_Pelvis Bip01_Spine{n} Bip01_Neck{n} Bip01_Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        "Finger{number}{n}",
    ),
    "rigify": (
        "DEF-{}.{S}",
        "DEF-spine DEF-spine.00{n} DEF-spine.01{n} DEF-spine.020",
        "shoulder upper_arm forearm hand thigh shin foot toe",
        "f_{finger}.0{n}",
    ),
    "daz": (
        "{s}{}",
        "hip abdomen{n} neck{n} head",
        "Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe",
        "{Finger}{n}",
    ),
    "creator": (
        "CC_Base_{S}_{}",
        "CC_Base_Hip CC_Base_Spine0{n} CC_Base_NeckTwist0{n} CC_Base_Head",
        "Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
        "{Finger}{n}",
    ),
    "mmd": (
        "{kanji}{}",
        "センター 上半身{n} 首{n} 頭",
        "肩 腕 ひじ 手首 足 ひざ 足首 つま先",
        "指{number}{n}",
    ),
}
# Turns of the left side, as rotation vectors in degrees. Facing is +Z, and the left is +X.
POSES = {
    "T": {},
    "A": {"upper arm": (0, 0, -45), "thigh": (0, 0, 5), "foot": (0, 0, -5)},
    "arms down": {"upper arm": (0, 0, -88)},
    "relaxed": {
        "upper arm": (20, 10, -50),
        "forearm": (0, -35, 0),
        "hand": (25, 0, -10),
        "index 1": (0, 0, -30),
        "index 2": (0, 0, -40),
        "thigh": (-12, 0, 0),
        "shin": (26, 0, 0),
        "foot": (-14, 0, 0),
    },
}
AS_BUILT = Rotation.identity()


@dataclass
class Humanoid:
    clip: Clip
    parts: list[str]  # of each node
    axes: Rotation  # of each node, in its part's own frame

    def node(self, part):
        return self.parts.index(part)

    def name(self, part):
        return self.clip.skeleton.names[self.node(part)]

    def turns(self, clip, part):
        """How a part is turned from the T-pose, on each frame of a clip on this skeleton."""
        node, turn = self.node(part), self.axes[self.node(part)].inv()
        while node >= 0:
            node, turn = (
                clip.skeleton.parents[node],
                Rotation.from_quat(clip.rotations[:, node].copy()) * turn,
            )
        return turn


def _bones(spine, neck, has_fingers, twist, long):
    """Each part, its parent and its offset in the T-pose. `long` multiplies the bones that end in some."""
    spines = [*(f"spine {n}" for n in range(1, spine)), "chest"]
    necks = [*(f"neck {n}" for n in range(1, neck + 1)), "head"]
    run = ["hips", *spines, *necks]
    rises = [*[50 / (spine + 1)] * (spine + 1), *[10 / neck] * neck]
    bones = [(part, above, (0, rise, 0)) for part, above, rise in zip(run[1:], run, rises, strict=False)]
    bones.append(("head end", "head", (0, 18, 0)))
    left = [
        ("clavicle", "chest", (3, 50 / (spine + 1) - 4, 0)),
        ("upper arm", "clavicle", (15, 0, 0)),
        ("forearm", "upper arm", (29, 0, 0)),
        ("hand", "forearm", (25, 0, 0)),
        ("thigh", "hips", (9, -5, 0)),
        ("shin", "thigh", (0, -43, 0)),
        ("foot", "shin", (0, -42, 0)),
        ("toes", "foot", (0, -6, 13)),
        ("toes end", "toes", (0, 0, 6)),
    ]
    if twist == "beside":
        left += [("forearm twist", "forearm", (12.5, 0, 0)), ("upper arm twist", "upper arm", (0, 0, 0))]
    if twist == "inside":
        left[3:4] = [("forearm twist", "forearm", (12.5, 0, 0)), ("hand", "forearm twist", (12.5, 0, 0))]
    left += [("hand end", "hand", (17, 0, 0))] * (not has_fingers)
    for number, finger in enumerate(FINGERS * has_fingers):
        knuckle, bone = ((9, 0, 5 - 2 * number), (3, 0, 0)) if number else ((3, -1, 3), (2, 0, 2))
        run = ["hand", *(f"{finger} {n}" for n in (1, 2, 3)), f"{finger} 3 end"]
        left += [(b, a, knuckle if a == "hand" else bone) for a, b in itertools.pairwise(run)]
    for side, sign in (("left", 1), ("right", -1)):
        for part, above, offset in left:
            above = above if above in ("hips", "chest") else f"{side} {above}"
            bones.append((f"{side} {part}", above, np.multiply(offset, [sign, 1, 1]) * long.get(part, 1)))
    return [
        (
            "hips",
            None,
            (0, 5 * long.get("thigh", 1) + 43 * long.get("shin", 1) + 42 * long.get("foot", 1) + 8, 0),
        ),
        *bones,
    ]


def _name(scheme, part, index):
    if scheme is None:
        return f"n{index}"
    if part.endswith(" end"):
        return _name(scheme, part.removesuffix(" end"), index) + "_End"
    pattern, middle, sided, finger_pattern = SCHEMES[scheme]
    hips, spine, neck, head = middle.split()
    side, _, rest = part.partition(" ")
    if side not in ("left", "right"):
        return {"hips": hips, "spine": spine, "chest": spine, "neck": neck, "head": head}[side].format(
            n=rest or 9
        )
    if (base := rest.removesuffix(" twist")) in SIDED:
        word = sided.split()[SIDED.index(base)] + "_twist" * (base != rest)
    else:
        finger, n = rest.split()
        spelled = "pinky" if finger == "little" and scheme != "vroid" else finger
        word = finger_pattern.format(
            finger=spelled, Finger=spelled.title(), n=n, number=FINGERS.index(finger)
        )
    kanji = "左右"[side == "right"]
    return pattern.format(word, side=side, Side=side.title(), s=side[0], S=side[0].upper(), kanji=kanji)


def _posed(bones, turns, whole):
    """World turns `(frames,)` and positions of each part, given local turns and the hips' own."""
    world, places = {}, {}
    for part, above, offset in bones:
        world[part] = (world[above] if above else whole) * turns.get(part, AS_BUILT)
        places[part] = places[above] + world[above].apply(offset) if above else whole.apply(offset)
    return world, places


def humanoid(
    scheme="mixamo",
    pose="T",
    *,
    spine=3,
    neck=1,
    fingers=False,
    twist=None,
    long=None,
    size=1.0,
    placed=AS_BUILT,
    own_axes=False,
    motion=None,
):
    """`placed` turns the rest pose in the world. `motion` has local turns for some parts, frame by frame."""
    bones = [(p, a, np.multiply(o, size)) for p, a, o in _bones(spine, neck, fingers, twist, long or {})]
    parts = [part for part, *_ in bones]
    rest = {
        f"{side} {part}": Rotation.from_rotvec(np.multiply(turn, mirror), degrees=True)
        for part, turn in POSES[pose].items()
        for side, mirror in (("left", 1), ("right", [1, -1, -1]))
    }
    world, places = _posed(bones, rest, placed)
    # With no axes of their own, joints have the world's at rest, as in BVH.
    axes = Rotation.concatenate([world[part].inv() for part in parts])
    axes = Rotation.random(len(parts), np.random.default_rng(3)) if own_axes else axes

    def local(turns, node):
        above = bones[node][1]
        own = turns[parts[node]] * axes[node]
        return (turns[above] * axes[parts.index(above)]).inv() * own if above else own

    joints = []
    for node, (part, above, offset) in enumerate(bones):
        is_end = part.endswith(" end") and not own_axes
        offset = axes[parts.index(above)].inv().apply(offset) if above else places[part]
        channels = () if is_end else (*POSITIONS * (not above), *rotation_channels("ZXY"))
        parent, turn = parts.index(above) if above else -1, tuple(local(world, node).as_quat())
        turn = turn if own_axes else (0.0, 0.0, 0.0, 1.0)
        joints.append(Joint(node, _name(scheme, part, node), parent, tuple(offset), channels, is_end, turn))
    skeleton = Skeleton(tuple(joints))
    if motion is None:
        return Humanoid(Clip.at_rest(skeleton, 1 / 30).at(slice(0, 0)), parts, axes)
    frames = len(next(iter(motion.values())))
    world, _ = _posed(bones, motion, Rotation.identity(frames))
    rotations = np.stack([local(world, node).as_quat() for node in range(len(parts))], axis=1)
    translations = np.tile(skeleton.offsets, (frames, 1, 1))
    # It flies, so that no foot is planted.
    translations[:, 0] = np.multiply(size, [0, 98, 0]) + np.arange(frames)[:, None] * [0, 0, 40 * size]
    return Humanoid(Clip(skeleton, 1 / 30, rotations, translations), parts, axes)


def flailing(seed=0, frames=6, parts=None):
    """Random turns, with knees and elbows as hinges."""
    rng = np.random.default_rng(seed)
    free = ["hips", "chest", "spine 1", "spine 2", "neck 1", "head"]
    free += [f"{side} {part}" for side in ("left", "right") for part in [*SIDED, "index 1", "thumb 2"]]
    turns = {part: rng.normal(0, 20, (frames, 3)) for part in parts or free}
    for part, hinge in {"shin": [1, 0, 0], "left forearm": [0, -1, 0], "right forearm": [0, 1, 0]}.items():
        turns |= {name: (20 + abs(turns[name])) * hinge for name in turns if name.endswith(part)}
    return {part: Rotation.from_rotvec(vectors, degrees=True) for part, vectors in turns.items()}
