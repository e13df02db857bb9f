from dataclasses import replace

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Clip, Skeleton
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.skeleton import Joint
from mocapstudio.retargeting.transfer import retargeted
from tests.support.humanoids import humanoid

WALK = mocapstudio.load(mocapstudio.sample_path("walk"))
HERO = humanoid(long={"shin": 0.8})
TOES = [HERO.node("left toes"), HERO.node("right toes")]


def with_offsets(skeleton, offsets, up=None):
    joints = (replace(j, offset=offsets.get(n, j.offset)) for n, j in enumerate(skeleton.joints))
    return Skeleton(tuple(joints), up)


def raised(by, up=None):
    skeleton = HERO.clip.skeleton
    return with_offsets(skeleton, {0: (0, skeleton.joints[0].offset[1] + by, 0)}, up)


def planted_toes(character):
    return np.median(retargeted(WALK, character).positions()[:, TOES, 1].min(axis=1))


@pytest.mark.parametrize("by", [-6, 9])
def test_a_root_offset_that_the_characters_own_motion_belies_is_not_its_height(by):
    walking = retargeted(WALK, HERO.clip)
    misplaced = Clip.from_transforms(raised(by), walking.frame_time, walking.transforms)
    assert planted_toes(misplaced) == pytest.approx(2, abs=0.5)  # the sole is that thick


@pytest.mark.parametrize("up", [None, "Y"])
def test_a_rest_pose_with_its_toes_under_the_floor_does_not_sink_the_character(up):
    assert planted_toes(Clip.at_rest(raised(-6, up), 1 / 30)) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize("name", ["ToeBase", "ForeFoot", "Sole"])
def test_a_joint_under_the_ankle_that_carries_the_sole_does_not_hinge(name):
    offsets = dict.fromkeys(TOES, (0, -6, 0)) | {node + 1: (0, 0, 19) for node in TOES}
    joints = with_offsets(HERO.clip.skeleton, offsets).joints
    skeleton = Skeleton(tuple(replace(j, name=j.name.replace("ToeBase", name)) for j in joints))
    made = retargeted(WALK, Clip.at_rest(skeleton, 1 / 30))
    assert not [pair for pair in made.origin.match.pairs if pair.part.endswith("toes")]
    np.testing.assert_allclose(made.rotations[:, TOES, :3], 0, atol=1e-9)
    assert np.median(made.positions()[:, TOES, 1].min(axis=1)) == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_controls_beside_the_body_follow_their_twins_under_an_added_root(tmp_path, is_reversed):
    joints, turns = list(WALK.skeleton.joints), rotation_channels("ZXY")
    for name in ("LeftFootCtrl", "RightFootCtrl"):
        at = len(joints)
        joints.append(Joint(id=at, name=name, parent=-1, offset=(0, 0, 0), channels=(*POSITIONS, *turns)))
        joints.append(Joint(id=at + 1, name=f"{name}Roll", parent=at, offset=(0, 3, 9), channels=turns))
        joints.append(Joint(id=at + 2, name=f"{name}IK", parent=at + 1, offset=(0, 7, 0), channels=turns))
    moves = np.linspace(*np.random.default_rng(0).uniform(-60, 60, (2, 24)), WALK.frame_count)
    rig = Clip.from_coordinates(
        Skeleton(tuple(joints)), WALK.frame_time, np.hstack([WALK.coordinates, moves])
    )
    mocapstudio.convert(rig, tmp_path / "own.bvh", rest_frame=10)
    export = mocapstudio.load(tmp_path / "own.bvh")
    assert len(export.skeleton.children[0]) == 3
    made = retargeted(export, rig) if is_reversed else retargeted(rig, export)
    assert made.origin.match.found_by == "same skeleton"
    nodes = [made.skeleton.index(name) for name in rig.skeleton.names]
    np.testing.assert_allclose(made.positions()[:, nodes], rig.positions(), atol=1e-2)
