from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import Clip
from mocapstudio.model.aligning import world_aligned
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.reshaping import scaled
from mocapstudio.retargeting.transfer import retargeted
from tests.support.clips import random_clip, reference_positions
from tests.support.humanoids import POSES, SCHEMES, SIDED, flailing, humanoid
from tests.support.needs import crossed, foreign_file, real_clip
from tests.support.rigs import below_references, nameless, quadruped, with_bones_along_x, with_joints

SOURCE = humanoid("rokoko", fingers=True, motion=flailing())
WALK = mocapstudio.load(mocapstudio.sample_path("walk"))
STOCKY = {"shin": 0.7, "foot": 0.9, "thigh": 1.5, "forearm": 1.2, "hand": 1.1, "toes": 1.3}
LIMBS = [f"{side} {part}" for side in ("left", "right") for part in SIDED]
BODY = ["hips", "chest", "head", *LIMBS]
FINGERS = ["left index 1", "left index 3", "right little 2", "right thumb 2"]


def degrees_off(character, made, parts, source=SOURCE, world=None):
    world = world or Rotation.identity()
    offs = {
        part: (character.turns(made, part).inv() * world * source.turns(source.clip, part)).magnitude().max()
        for part in parts
    }
    return {part: round(np.degrees(off), 2) for part, off in offs.items() if off > 1e-4}


@pytest.mark.parametrize("scheme", [*SCHEMES, None])
def test_every_scheme_is_matched_and_every_part_turns_as_the_clips_does(scheme):
    character = humanoid(scheme, "A", fingers=True, long=STOCKY, size=0.01, own_axes=True)
    made = retargeted(SOURCE.clip, character.clip)
    pairs = {pair.character: pair.source for pair in made.origin.match.pairs}
    assert pairs == {character.name(p): SOURCE.name(p) for p in character.parts if not p.endswith("end")}
    assert made.origin.match.found_by == ("names" if scheme else "names and shape")
    assert degrees_off(character, made, BODY + FINGERS) == {}


@pytest.mark.parametrize("scheme", ["unreal", None])
@pytest.mark.parametrize(("pose", "turn"), crossed(POSES, [(0, 0, 0), (0, 180, 0), (0, 57, 0), (90, 0, 0)]))
def test_rest_poses_facings_and_up_axes_are_reconciled(scheme, pose, turn):
    placed = Rotation.from_rotvec(turn, degrees=True)
    character = humanoid(scheme, pose, fingers=True, long=STOCKY, placed=placed)
    source = humanoid("smpl", "A" if pose == "T" else "relaxed", fingers=True, motion=flailing(1))
    made = retargeted(source.clip, character.clip)
    to_up = Rotation.from_euler("x", turn[0], degrees=True)
    assert degrees_off(character, made, BODY + FINGERS, source, to_up) == {}


@pytest.mark.parametrize("scheme", ["mixamo", None])
def test_a_character_that_rests_in_mid_stride_moves_like_one_in_a_t_pose(scheme):
    character = humanoid(scheme, long=STOCKY).clip
    walking = retargeted(WALK, character)
    striding = world_aligned(walking, walking.at(slice(100, 101)))
    for frames, centimetres in ((slice(0, None), 3), (slice(0, 0), 6)):
        made = retargeted(WALK, striding.at(frames))
        assert np.linalg.norm(made.positions() - walking.positions(), axis=-1).max() < centimetres


def test_a_character_that_was_saved_running_walks_on_flat_feet():
    made = retargeted(WALK, mocapstudio.load(foreign_file("fbx/maya_kenney_character_7700_binary.fbx")))
    is_flat = planted_frames(WALK)[:, [WALK.skeleton.index("LeftFoot"), WALK.skeleton.index("LeftToe")]].all(
        1
    )
    ankle, toes = (made.positions()[is_flat, made.skeleton.index(name)] for name in ("LeftFoot", "LeftToes"))
    slopes = np.degrees(np.arcsin((ankle - toes)[:, 1] / np.linalg.norm(ankle - toes, axis=1)))
    assert np.median(slopes) == pytest.approx(37, abs=2)  # as in its bind pose, which Blender shows


def test_sides_that_are_named_as_in_a_mirror_are_swapped():
    swapped = [name.replace("Left", "@").replace("Right", "Left") for name in WALK.skeleton.names]
    joints = (
        replace(j, name=n.replace("@", "Right")) for j, n in zip(WALK.skeleton.joints, swapped, strict=True)
    )
    character = humanoid(long=STOCKY).clip
    made, wanted = (retargeted(clip, character).positions() for clip in (with_joints(WALK, joints), WALK))
    np.testing.assert_allclose(made, wanted, atol=1e-9)


def test_travel_is_scaled_by_leg_length():
    character = humanoid(long=STOCKY, size=2)
    made = retargeted(SOURCE.clip, character.clip)
    scale = 2 * (43 * 0.7 + 42 * 0.9) / 85
    own, other = (
        reference_positions(clip)[:, [body.node("left thigh"), body.node("right thigh")]].mean(axis=1)
        for clip, body in ((made, character), (SOURCE.clip, SOURCE))
    )
    assert made.origin.match.scale == pytest.approx(scale)
    np.testing.assert_allclose(np.diff(own, axis=0), scale * np.diff(other, axis=0), atol=1e-6)


@pytest.mark.parametrize(("spine", "neck"), [(1, 1), (2, 3), (6, 2)])
def test_a_spine_and_a_neck_of_other_lengths_share_the_bend(spine, neck):
    bend = Rotation.from_rotvec([[15, 0, 0]] * 3, degrees=True)
    source = humanoid(motion=dict.fromkeys(["spine 1", "spine 2", "chest", "neck 1", "head"], bend))
    character = humanoid("unreal", spine=spine, neck=neck, long=STOCKY)
    made = retargeted(source.clip, character.clip)
    run = list(character.parts[: spine + neck + 2])
    leans = [character.turns(made, part).as_rotvec(degrees=True)[0, 0] for part in run]
    assert leans[spine] == pytest.approx(45) and leans[-1] == pytest.approx(75)
    assert (np.diff(leans) > 1).all()
    assert np.diff(leans)[:spine].max() < 1.5 * 45 / spine


@pytest.mark.parametrize(("scheme", "twist"), [("unreal", "beside"), ("daz", "inside"), (None, "inside")])
def test_a_twist_joint_takes_its_share_of_the_roll(scheme, twist):
    angles = np.array([0, 40, 80, 120.0])
    roll = Rotation.from_rotvec(angles[:, None] * [1, 0, 0], degrees=True)
    source = humanoid(motion={"left hand": roll, "right upper arm": roll})
    character = humanoid(scheme, "A", twist=twist, long={"shin": 0.8}, own_axes=True)
    made = retargeted(source.clip, character.clip)
    assert degrees_off(character, made, BODY, source) == {}
    rolls = character.turns(made, "left forearm twist").as_rotvec(degrees=True)
    np.testing.assert_allclose(rolls, angles[:, None] * [0.5, 0, 0], atol=1e-3)
    if twist == "beside":
        np.testing.assert_allclose(character.turns(made, "right upper arm twist").magnitude(), 0, atol=1e-5)


def test_fingers_that_the_clip_lacks_keep_their_rest_pose():
    character = humanoid("unreal", "relaxed", fingers=True, long=STOCKY)
    made = retargeted(WALK, character.clip)
    assert character.name("left index 1") in made.origin.match.still
    np.testing.assert_allclose(abs(made.rotations[:, character.node("left index 1"), 3]), 1)


def test_feet_that_hang_from_the_root_follow_their_shins():
    character = humanoid("unreal", "A", long=STOCKY)
    rest = Clip.at_rest(character.clip.skeleton).positions()[0]
    feet = [character.node(f"{side} foot") for side in ("left", "right")]
    joints = [
        replace(joint, parent=-1, offset=tuple(rest[node])) if node in feet else joint
        for node, joint in enumerate(character.clip.skeleton.joints)
    ]
    apart = Clip.at_rest(replace(character.clip.skeleton, joints=tuple(joints)))
    np.testing.assert_allclose(
        retargeted(WALK, apart).positions(), retargeted(WALK, character.clip).positions(), atol=1e-6
    )


def test_a_mirrored_or_scaled_node_above_the_character_changes_nothing():
    plain = humanoid(None, "A", long=STOCKY, own_axes=True).clip
    wanted = retargeted(WALK, plain).positions()
    rest = Clip.at_rest(plain.skeleton)
    scales = np.ones_like(rest.translations)
    scales[:, 0] = -2
    joints = [
        replace(j, offset=tuple(np.divide(j.offset, -2))) if j.parent >= 0 else j
        for j in plain.skeleton.joints
    ]
    skeleton = replace(plain.skeleton, joints=tuple(joints))
    mirrored = Clip(skeleton, 1, rest.rotations, skeleton.offsets[None], scales)
    np.testing.assert_allclose(retargeted(WALK, mirrored).positions(), wanted, atol=1e-6)


def test_a_clip_whose_bones_all_lie_along_x_gives_the_same_limbs():
    character = humanoid(long=STOCKY)
    wanted, made = (retargeted(clip, character.clip).positions() for clip in (WALK, with_bones_along_x(WALK)))
    assert np.linalg.norm(made - wanted, axis=-1).max() < 4


def _steps(clip, nodes):
    return np.diff(clip.positions()[:, nodes], axis=0)


@pytest.mark.parametrize("long", [STOCKY, {"shin": 1.3, "foot": 0.8, "thigh": 0.6, "toes": 0.6}])
@pytest.mark.parametrize("name", [None, "cmu/12_01.bvh", "cmu/13_12.bvh"])
def test_planted_feet_stay_planted_and_on_the_floor(name, long, monkeypatch):
    clip = real_clip(name).at(slice(1, 500)) if name else WALK
    character = humanoid(None, "A", long=long)
    ankles = [clip.skeleton.index(f"{side}Foot") for side in ("Left", "Right")]
    own = [character.node(f"{side} foot") for side in ("left", "right")]
    planted = planted_frames(clip)[:, ankles]
    planted = planted[1:] & planted[:-1]
    made = retargeted(clip, character.clip)
    wanted = made.origin.match.scale * _steps(clip, ankles)
    assert np.linalg.norm(_steps(made, own) - wanted, axis=-1)[planted].sum() < 0.01
    assert np.percentile(made.positions()[1:, own, 1][planted], 10) == pytest.approx(8, abs=2)
    lengths = np.linalg.norm(made.translations[:, 1:], axis=-1)
    np.testing.assert_allclose(lengths - np.linalg.norm(made.skeleton.offsets[1:], axis=-1), 0, atol=1e-9)
    monkeypatch.setattr("mocapstudio.retargeting.transfer.keep_planted", lambda *_: None)
    assert np.linalg.norm(_steps(retargeted(clip, character.clip), own) - wanted, axis=-1)[planted].sum() > 3


def test_a_rest_pose_with_the_toes_too_low_does_not_leave_the_character_on_its_heels():
    tilt = Rotation.from_rotvec([20, 0, 0], degrees=True)
    rest = Clip.at_rest(WALK.skeleton)
    rotations = rest.rotations.copy()
    rotations[:, [WALK.skeleton.index(f"{side}Foot") for side in ("Left", "Right")]] = tilt.as_quat()
    askew = world_aligned(WALK, Clip(WALK.skeleton, 1, rotations, rest.translations))
    character = humanoid(long=STOCKY).clip
    np.testing.assert_allclose(
        retargeted(askew, character).positions(), retargeted(WALK, character).positions(), atol=0.3
    )


def test_toes_that_curl_down_stay_out_of_the_floor():
    rotations, toes = WALK.rotations.copy(), WALK.skeleton.index("LeftToe")
    rotations[:, toes] = Rotation.from_rotvec([50, 0, 0], degrees=True).as_quat()
    character = humanoid(long=STOCKY | {"toes": 1, "toes end": 2})
    made = retargeted(Clip(WALK.skeleton, WALK.frame_time, rotations, WALK.translations), character.clip)
    assert made.positions()[:, character.node("left toes end"), 1].min() == pytest.approx(2, abs=0.5)
    curl = character.turns(made, "left foot").inv() * character.turns(made, "left toes")
    assert np.degrees(curl.magnitude().max()) > 40  # in the air


def _in_disguise(clip, frame, factor):
    posed = world_aligned(clip, clip.at(slice(frame, frame + 1)))
    other = scaled(nameless(posed), factor).at(slice(0, 0))
    return Clip.from_transforms(replace(other.skeleton, up="Y"), other.frame_time, other.transforms)


OWN = {
    "walk": lambda: WALK,
    "cartwheel": lambda: mocapstudio.load(mocapstudio.sample_path("cartwheel")),
    "references": lambda: below_references(WALK, (0, 90, 0)),
    "quadruped": quadruped,
    "fingers": lambda: humanoid(None, "relaxed", fingers=True, own_axes=True, motion=flailing(2)).clip,
    "no body": lambda: random_clip(3, joints=9),
    "cmu": lambda: real_clip("cmu/05_20.bvh"),
    "sliding joints": lambda: real_clip("wild/mixamo_walk_6ch.bvh"),
    "amc": lambda: mocapstudio.load(foreign_file("amc/02_02.amc")),
    "biped": lambda: mocapstudio.load(foreign_file("fbx/pab_walk.fbx")),
    "fox": lambda: mocapstudio.load(foreign_file("gltf/Fox.glb")),
}


@pytest.mark.parametrize("name", OWN)
def test_a_clip_comes_back_from_its_own_skeleton_renamed_rescaled_and_in_another_rest_pose(name):
    clip = OWN[name]()
    made = retargeted(clip, _in_disguise(clip, clip.frame_count * 2 // 5, 0.37), up="Y")
    assert made.origin.match.found_by == "same skeleton"
    size = np.ptp(clip.positions()[0], axis=0).max()
    assert np.abs(reference_positions(made) / 0.37 - clip.positions()).max() < 1e-5 * size


@pytest.mark.parametrize("name", ["walk", "cmu"])
def test_its_own_skeleton_is_known_without_its_end_sites(name):
    clip = OWN[name]()
    joints = _in_disguise(clip, 100, 2).skeleton.joints
    kept = [node for node, joint in enumerate(joints) if not joint.is_end_site]
    bare = (replace(joints[node], parent=[-1, *kept].index(joints[node].parent) - 1) for node in kept)
    made = retargeted(clip, Clip.at_rest(mocapstudio.Skeleton(tuple(bare), "Y")))
    np.testing.assert_allclose(made.positions() / 2, clip.positions()[:, kept], atol=1e-4)


def test_like_branches_in_another_order_are_told_apart_by_their_handedness():
    def with_eyes(*sides):
        head, joints = WALK.skeleton.index("Head"), list(WALK.skeleton.joints)
        for x in sides:
            eye = {
                "id": len(joints) + 100,
                "name": f"e{len(joints)}",
                "parent": head,
                "offset": (x, 5.0, 8.0),
            }
            joints.append(replace(joints[head], **eye))
        skeleton = mocapstudio.Skeleton(tuple(joints))
        return Clip.from_coordinates(skeleton, WALK.frame_time, np.pad(WALK.coordinates, ((0, 0), (0, 6))))

    other = with_eyes(-3.0, 3.0)
    made = retargeted(with_eyes(3.0, -3.0), _in_disguise(other, 100, 1))
    np.testing.assert_allclose(made.positions(), other.positions(), atol=1e-5)


def test_its_own_skeleton_in_an_a_pose_takes_the_twist_of_every_joint_too():
    character = humanoid("unreal", "A", fingers=True, size=3, own_axes=True)
    made = retargeted(SOURCE.clip, character.clip)
    assert made.origin.match.found_by == "same skeleton"
    assert degrees_off(character, made, BODY + FINGERS) == {}


def test_creatures_with_no_limbs_are_matched_by_name():
    clip = random_clip(3, joints=5)
    joints = [
        replace(j, offset=tuple(np.multiply(j.offset, 1 + n))) for n, j in enumerate(clip.skeleton.joints)
    ]
    made = retargeted(clip, with_joints(clip, joints).at(slice(0, 0)))
    turning = clip.skeleton.turning
    np.testing.assert_allclose(abs((made.rotations * clip.rotations).sum(axis=-1))[:, turning], 1, atol=1e-9)


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_a_few_frames_are_enough(frames):
    character = humanoid(long=STOCKY)
    made = retargeted(WALK.at(slice(0, frames)), character.clip)
    assert made.frame_count == frames
    assert made.positions()[:, character.node("head"), 1] == pytest.approx(135, abs=8)
