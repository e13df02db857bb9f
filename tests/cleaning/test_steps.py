"""Each step, against what was spoilt on purpose, SciPy, or a property."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio.cleaning.foot_locking import lock_feet
from mocapstudio.cleaning.legs import find_legs, reaching
from mocapstudio.model.channels import Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.loops import is_loop
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.reshaping import reordered, scaled, turned_up, with_channels
from tests.support.needs import foreign_file, real_clip

WALK, CARTWHEEL, SPIN = (mocapstudio.load(mocapstudio.sample_path(n)) for n in ("walk", "cartwheel", "spin"))
TOES = [WALK.skeleton.index(name) for name in ("LeftToe", "RightToe")]


def only(clip, **steps):
    return mocapstudio.clean(clip, keep_glitches=True, **steps).clip


def with_values(clip, values):
    return Clip.from_coordinates(clip.skeleton, clip.frame_time, values)


def columns(clip, joint):
    return [n for n, (node, _) in enumerate(clip.skeleton.columns) if clip.skeleton.names[node] == joint]


def degrees_apart(a, b):
    a, b = (Rotation.from_quat(np.array(q).reshape(-1, 4)) for q in (a, b))
    return np.degrees((a.inv() * b).magnitude())


def skate(clip):
    return mocapstudio.compare(clip, "quat-slerp", start=1).original["foot_skate"]


def drifting(clip, share):
    """The hips go further than the legs take them."""
    values = clip.coordinates.copy()
    values[1:, [0, 2]] += share * (values[1:, [0, 2]] - values[1, [0, 2]])
    return with_values(clip, values)


@pytest.mark.parametrize("clip", [WALK, CARTWHEEL, SPIN], ids=["walk", "cartwheel", "spin"])
def test_a_sound_clip_is_left_alone(clip):
    done = mocapstudio.clean(clip)
    assert list(done) == [] and np.array_equal(done.clip.coordinates, clip.coordinates)


@pytest.mark.parametrize("as_transforms", [False, True])
def test_glitches_and_bursts_are_mended_and_nothing_else_changes(as_transforms):
    values = WALK.coordinates.copy()
    values[50, columns(WALK, "LeftArm")[0]] += 70
    values[120:123, columns(WALK, "Head")[1]] += 150
    values[200, 1] += 25
    spoilt = with_values(WALK, values)
    if as_transforms:
        spoilt = Clip(WALK.skeleton, WALK.frame_time, spoilt.rotations, spoilt.translations)
    done = mocapstudio.clean(spoilt)
    assert [(it["joint"], it["part"], it["start"], it["end"]) for it in done] == [
        ("LeftArm", "rotation", 50, 50),
        ("Head", "rotation", 120, 122),
        ("Hips", "position", 200, 200),
    ]
    assert np.abs(done.clip.coordinates - WALK.coordinates).max() < 0.3
    may_change = np.zeros(values.shape, bool)
    may_change[50, columns(WALK, "LeftArm")] = may_change[120:123, columns(WALK, "Head")] = True
    may_change[200, :3] = True
    assert np.array_equal(done.clip.coordinates[~may_change], spoilt.coordinates[~may_change])
    assert (done.clip.rotations != spoilt.rotations).any(axis=-1).sum() == 4


def test_a_jump_that_stays_is_told_and_left():
    values = WALK.coordinates.copy()
    values[100:, columns(WALK, "Head")[1]] += 60
    done = mocapstudio.clean(with_values(WALK, values))
    assert np.array_equal(done.clip.coordinates, values) and "Head on frame 100" in str(done)


def test_a_glitch_that_other_joints_made_up_for_leaves_no_jolt():
    values = WALK.coordinates.copy()
    for joint, degrees in (("LeftUpLeg", -9.5), ("LeftLeg", 19)):
        node = WALK.skeleton.index(joint)
        values[150, WALK.skeleton.column_of[node, Channel.X_ROTATION]] += degrees
    mended = mocapstudio.clean(with_values(WALK, values)).clip
    assert np.abs(mended.positions() - WALK.positions())[150].max() < 0.5


@pytest.mark.parametrize("name", ["12_01", "124_01", "124_07"])
def test_glitches_put_into_real_clips_are_mended_to_within_their_noise(name):
    clip, rng = real_clip(f"cmu/{name}.bvh"), np.random.default_rng(0)
    assert list(mocapstudio.clean(clip)) == []
    frames, values = np.arange(20, clip.frame_count - 20, 23), clip.coordinates.copy()
    joints = rng.choice(["LeftArm", "RightForeArm", "LeftLeg", "Head", "Spine", "RightUpLeg"], len(frames))
    for frame, joint in zip(frames, joints, strict=True):
        values[frame, rng.choice(columns(clip, joint))] += rng.uniform(40, 170)
    mended = mocapstudio.clean(with_values(clip, values)).clip
    assert np.flatnonzero((mended.coordinates != clip.coordinates).any(axis=1)).tolist() == frames.tolist()
    for frame, node in zip(frames, map(clip.skeleton.index, joints), strict=True):
        turns = Rotation.from_quat(np.array(clip.rotations[frame - 10 : frame + 11, node]))
        noise = np.linalg.norm(
            np.diff((turns[:-1].inv() * turns[1:]).as_rotvec(degrees=True), axis=0), axis=1
        )
        assert degrees_apart(mended.rotations[frame, node], clip.rotations[frame, node]) <= noise.max()


def test_the_dance_loses_its_worst_error_and_the_cartwheel_keeps_its_speed():
    dance = real_clip("cmu/05_20.bvh")
    before, after = (
        mocapstudio.compare(dance, "quat-slerp", start=661, end=701, clean=is_cleaned).methods["quat-slerp"]
        for is_cleaned in (False, True)
    )
    assert before.rotation_max > 170 and after.rotation_max < 35
    cartwheel = real_clip("cmu/90_02.bvh")
    mended = mocapstudio.clean(cartwheel).clip
    assert (mended.coordinates != cartwheel.coordinates).any(axis=1).sum() <= 2


def test_marker_gaps_are_filled_and_seen_positions_stay():
    arm = WALK.world_matrices()[:, WALK.skeleton.index("LeftForeArm")]
    cluster = np.array([[0, 0, 0, 1], [20, 0, 0, 1], [10, 8, 0, 1], [10, 0, 7, 1], [15, 4, 4, 1.0]])
    truth = np.concatenate([np.einsum("fij,mj->fmi", arm, cluster), WALK.positions()[:, :11]], axis=1)
    seen = np.concatenate([truth, np.full_like(truth[:, :1], np.nan)], axis=1)
    seen[100:160, 4] = seen[:20, 1] = seen[200:203, 5] = seen[-9:, 15] = np.nan
    done = mocapstudio.clean(marker_clip(list("abcdefghijklmnopq"), WALK.frame_time, seen))
    made, was_seen = done.clip.positions(), ~np.isnan(seen)
    assert np.array_equal(made[was_seen], seen[was_seen])
    np.testing.assert_allclose(made[:, :5], truth[:, :5], atol=1e-6)  # a rigid body carries its own
    np.testing.assert_allclose(made[:, 5], truth[:, 5], atol=0.05)
    assert [gap["marker"] for gap in done.to_dict()["gaps_left"]] == ["q", "p"]
    assert [(it["joint"], it["start"], it["end"]) for it in done] == [
        ("b", 0, 19),
        ("e", 100, 159),
        ("f", 200, 202),
    ]


def test_the_filter_is_scipys_on_positions_and_knows_nothing_of_euler_angles_or_signs():
    rng = np.random.default_rng(0)
    noisy = with_values(CARTWHEEL, CARTWHEEL.coordinates + rng.normal(0, 0.3, CARTWHEEL.coordinates.shape))
    smooth = only(noisy, filter="6Hz")
    expected = sosfiltfilt(butter(2, 6, fs=60, output="sos"), noisy.coordinates[:, :3], axis=0)
    np.testing.assert_allclose(smooth.coordinates[:, :3], expected, atol=1e-8)
    signs = rng.choice([-1, 1], (*noisy.rotations.shape[:2], 1))
    for same in (
        reordered(noisy, "XYZ"),
        with_values(noisy, np.hstack([noisy.coordinates[:, :3], noisy.coordinates[:, 3:] % 360])),
        Clip(noisy.skeleton, noisy.frame_time, noisy.rotations * signs, noisy.translations),
    ):
        np.testing.assert_allclose(only(same, filter=6).positions(), smooth.positions(), atol=1e-6)
    errors = [
        degrees_apart(clip.rotations, CARTWHEEL.rotations) for clip in (noisy, only(noisy, filter="auto"))
    ]
    assert np.median(errors[1]) < 0.7 * np.median(errors[0])


@pytest.mark.parametrize("step", [{"filter": 6}, {"lock_feet": True}, {"in_place": True}])
def test_an_added_t_pose_neither_leaks_nor_changes(step):
    rest = Clip.at_rest(WALK.skeleton).coordinates
    made = only(with_values(WALK, np.vstack([rest, WALK.coordinates])), **step)
    assert np.array_equal(made.coordinates[:1], rest)
    np.testing.assert_allclose(made.positions()[1:], only(WALK, **step).positions(), atol=0.05)


def test_a_joint_of_two_axes_is_filtered_through_a_right_angle():
    node = WALK.skeleton.index("Head")
    joints = list(WALK.skeleton.joints)
    joints[node] = replace(joints[node], channels=(Channel.X_ROTATION, Channel.Z_ROTATION))
    clip = with_channels(WALK, tuple(joints))
    truth, own = clip.coordinates.copy(), columns(clip, "Head")
    truth[:, own] = np.linspace([-30, 80], [30, 100], len(truth))
    noisy = truth.copy()
    noisy[:, own] += np.random.default_rng(0).normal(0, 2, (len(truth), 2))
    assert np.abs(only(with_values(clip, noisy), filter=3).coordinates - truth)[10:-10, own].max() < 2.5


@pytest.mark.parametrize("share", [-0.15, 0.2])
def test_locking_cuts_skate_and_turns_only_the_legs(share):
    sliding, planted = drifting(WALK, share), planted_frames(WALK)[:, TOES]
    locked = only(sliding, lock_feet=True)
    assert skate(locked) < 0.2 * skate(sliding)

    def slide(clip):
        steps = np.linalg.norm(np.diff(clip.positions()[:, TOES][..., [0, 2]], axis=0), axis=-1)
        return steps[planted[1:] & planted[:-1]].sum()

    assert slide(locked) < 0.1 * slide(sliding)
    moved = {
        WALK.skeleton.columns[n][0]
        for n in np.flatnonzero((locked.coordinates != sliding.coordinates).any(0))
    }
    assert all(WALK.skeleton.names[node].endswith(("Leg", "Foot", "Toe")) for node in moved)
    jolts = [np.abs(np.diff(clip.positions(), 2, axis=0)).max() for clip in (locked, sliding)]
    assert jolts[0] < 1.5 * jolts[1]
    assert slide(lock_feet(sliding, planted_frames(WALK))) < 0.1 * slide(sliding)


@pytest.mark.parametrize("name", ["cmu/12_01.bvh", "cmu/02_02.bvh", "amc/02_02.amc", "fbx/pab_walk.fbx"])
def test_locking_cuts_the_skate_of_real_walks(name):
    clip = real_clip(name) if name.startswith("cmu") else mocapstudio.load(foreign_file(name))
    locked = only(clip, lock_feet=True)
    assert skate(locked) < 0.2 * skate(clip) and locked.skeleton is clip.skeleton


def test_a_straight_leg_that_twists_suddenly_does_not_swing_its_knee_round():
    skeleton, values = WALK.skeleton, np.tile(Clip.at_rest(WALK.skeleton).coordinates, (60, 1))
    hip, knee = skeleton.index("LeftUpLeg"), skeleton.index("LeftLeg")
    values[:, skeleton.column_of[knee, Channel.X_ROTATION]] = 3
    values[:, skeleton.column_of[hip, Channel.Y_ROTATION]] = np.interp(np.arange(60), [30, 32], [0, 120])
    clip, up = with_values(WALK, values), np.array([0, 1.0, 0])
    (leg,) = (leg for leg in find_legs(WALK) if leg.knee == knee)
    rotations = clip.rotations.copy()
    for node, turn in reaching(clip, [leg], clip.positions()[None, :, leg.held] + up, up).items():
        rotations[:, node] = (Rotation.from_quat(rotations[:, node]) * Rotation.from_quat(turn)).as_quat()
    made = Clip(skeleton, clip.frame_time, rotations, clip.translations).positions()
    assert made[5, leg.ball, 1] - clip.positions()[5, leg.ball, 1] == pytest.approx(1, abs=0.2)
    assert np.linalg.norm(np.diff(made[:, knee], axis=0), axis=1).max() < 3


def test_a_walk_on_the_spot_is_not_locked():
    on_the_spot = only(WALK, in_place=True)
    with pytest.warns(mocapstudio.MocapWarning, match="treadmill"):
        assert np.array_equal(only(on_the_spot, lock_feet=True).coordinates, on_the_spot.coordinates)


def test_in_place_and_floor_move_the_hips_alone():
    made = only(WALK, in_place=True)
    assert np.abs(made.coordinates[:, [0, 2]] - WALK.coordinates[0, [0, 2]]).max() < 7
    assert np.array_equal(made.coordinates[:, [1, *range(3, 9)]], WALK.coordinates[:, [1, *range(3, 9)]])
    raised = only(WALK, floor=40)
    assert np.ptp(raised.coordinates - WALK.coordinates, axis=0).max() < 1e-8
    assert np.percentile(raised.positions()[..., 1].min(axis=1), 5) == pytest.approx(40)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_loop_is_a_stride_with_no_seam(in_place):
    rng = np.random.default_rng(0)
    wander = np.cumsum(rng.normal(0, 0.05, WALK.coordinates.shape), axis=0)
    standing = np.tile(WALK.coordinates[0], (60, 1))  # which would match itself perfectly
    done = mocapstudio.clean(
        with_values(WALK, np.vstack([standing, WALK.coordinates + wander])), loop=True, in_place=in_place
    )
    (start, end), positions = done.to_dict()["cleaning"]["cycle"], done.clip.positions()
    assert start >= 55 and min((end - start) % 66, -(end - start) % 66) <= 1 and is_loop(done.clip)
    travel = positions[-1] - positions[0]
    np.testing.assert_allclose(travel, travel[:1] * [1, 0, 1] * np.ones_like(travel), atol=1e-6)
    assert (np.abs(travel).max() < 1e-6) == in_place
    steps = np.diff(done.clip.coordinates, axis=0)
    np.testing.assert_allclose(steps[0], steps[-1], atol=0.05)


@pytest.mark.parametrize("up", ["Z", "-X"])
def test_the_steps_are_the_same_with_any_up_axis_and_unit(up):
    steps, clip = {"filter": 6, "lock_feet": True, "in_place": True, "floor": 0}, drifting(WALK, 0.1)
    other = only(scaled(turned_up(clip, "Y", up), 0.01), **steps)
    back = scaled(turned_up(other, up, "Y"), 100)
    np.testing.assert_allclose(back.positions(), only(clip, **steps).positions(), atol=0.02)
