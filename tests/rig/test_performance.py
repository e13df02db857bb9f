from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline, make_interp_spline

import mocapstudio
from mocapstudio import reduce
from mocapstudio.interpolation.methods import METHODS
from mocapstudio.model.animation import Curve
from mocapstudio.problems import UsageError
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.performance import Performance
from tests.rig.figures import assert_within_limits, random_figure, random_pose
from tests.support.gltf_player import GltfPlayer
from tools.make_examples import PICK, PLACE, robot_arm, waving_humanoid

BALL = Figure().add_chain([(0, 0, 0), (10, 0, 0)], ["Arm"])
HINGE = BALL.set_joint("Arm", "revolute")


def hinge_keys(angles, **settings):
    keys = Performance(**settings)
    for frame, angle in angles.items():
        keys = keys.record(HINGE.set_values("Arm", angle), frame)
    return keys


def angle_at(keys, frame):
    return keys.pose_at(HINGE, frame).values("Arm")[0]


@pytest.mark.parametrize("method", [None, *METHODS])
def test_every_method_shows_its_keys_and_keeps_limits_and_winding(method):
    figure, rng = random_figure(0), np.random.default_rng(0)
    poses, keys = (
        {frame: random_pose(figure, rng) for frame in (12, 0, 30, 15)},
        Performance(31, method=method),
    )
    for frame, pose in poses.items():
        keys = keys.record(pose, frame)
        assert not keys.is_unkeyed(pose, frame)
    clip = mocapstudio.sample(keys.animation(figure))
    assert_within_limits(clip)
    for frame, pose in poses.items():
        assert keys.key_pose(figure, frame).matrices == pytest.approx(pose.matrices, abs=1e-6)
        if method is None or METHODS[method].passes_through_keys:
            assert clip.positions()[frame] == pytest.approx(pose.matrices[:, :, 3], abs=1e-6)
    assert keys.is_unkeyed(poses[30], 7) and not keys.is_unkeyed(keys.pose_at(figure, 7), 7)
    assert keys.pose_at(figure, 7).matrices[:, :, 3] == pytest.approx(clip.positions()[7], abs=1e-6)

    spin = hinge_keys({0: 0, 48: 720}, method=method)
    assert [angle_at(spin, frame) for frame in (24, 48)] == pytest.approx(
        [0 if method == "hold" else 360, 720]
    )
    assert spin.is_unkeyed(HINGE, 48)


def test_dragged_euler_angles_stay_near_their_neighbours_and_typed_ones_stay_as_typed():
    keys = Performance(method="euler-linear").record(BALL.set_values("Arm", (170, 0, 0)), 0)
    dragged = BALL.turn("Arm", (0, 0, np.sin(np.radians(-85)), np.cos(np.radians(-85))))
    assert keys.record(dragged, 10).pose_at(BALL, 5).values("Arm") == pytest.approx((180, 0, 0))
    typed = BALL.set_values("Arm", (-170, 0, 0))
    assert keys.record(typed, 10).pose_at(BALL, 5).values("Arm") == pytest.approx((0, 0, 0))


def test_editing_keys():
    keys = hinge_keys({0: 0, 10: 50, 20: 100})
    assert angle_at(keys.record(HINGE.set_values("Arm", 7), 10), 10) == 7
    assert angle_at(keys.move_key(10, 30), 25) == 75
    assert angle_at(keys.move_key(0, 20, overwrite=True), 20) == 0
    assert keys.erase_key(10).key_frames == (0, 20) and keys.clear_keys().key_frames == ()
    assert keys.set_length(61, stretch=True).key_frames == (0, 5, 10)
    faster = keys.set_rate(48, keep_seconds=True)
    assert (faster.key_frames, faster.frame_count) == ((0, 20, 40), 241)
    for edit, cause in [
        (lambda: keys.move_key(0, 10), "already has a key"),
        (lambda: keys.erase_key(3), "no key"),
        (lambda: keys.set_length(20), "past the end"),
        (lambda: keys.set_length(3, stretch=True), "would meet"),
        (lambda: keys.record(HINGE, 121), "make it longer"),
        (lambda: keys.set_rate(0), "the rate"),
        (lambda: keys.record(Figure(), 0), "empty"),
    ]:
        with pytest.raises(UsageError, match=cause):
            edit()


def test_a_track_keeps_its_own_curve():
    keys = hinge_keys({0: 0, 8: 64}, method=None)
    eased = replace(keys.tracks[0], curve=Curve("hermite"), tangents=np.zeros((2, 2, 1)))
    keys = replace(keys, tracks=(eased,)).record(HINGE, 20).move_key(20, 30)
    assert angle_at(keys, 2) == pytest.approx(64 * (3 / 16 - 2 / 64))


def test_keys_follow_modelling():
    figure, rng = random_figure(1), np.random.default_rng(1)
    keys = Performance().record(figure, 0).record(random_pose(figure, rng), 10)
    edited = figure.delete_link("a0").mirror("d0").rename("c0", "Finger").set_joint("d1", "fixed")
    before, after = keys.pose_at(figure, 4), keys.pose_at(edited, 4)
    for name in ("Root", "a1", "b3", "c0", "d0"):
        assert after.values(figure.link(name).id) == pytest.approx(before.values(name))
    assert not any(after.values("d0_Mirror"))


@pytest.mark.parametrize("make", [robot_arm, waving_humanoid])
def test_an_animation_goes_through_exports_comparison_and_reduction(make, tmp_path):
    figure, keys = make()
    clip = mocapstudio.sample(keys.animation(figure))
    positions = clip.positions()
    assert_within_limits(clip)
    assert positions[..., 1].min() == pytest.approx(0, abs=1e-6)
    for name in ("a.bvh", "a.glb"):
        mocapstudio.save(clip, tmp_path / name, unit="cm")
    assert mocapstudio.load(tmp_path / "a.bvh").positions() == pytest.approx(positions, abs=1e-6)
    player = GltfPlayer(tmp_path / "a.glb")
    played = player.world_matrices(np.arange(clip.frame_count) / 24)[..., :3, 3]
    nodes = [player.names.index(name) for name in clip.skeleton.names]
    assert 100 * played[:, nodes] == pytest.approx(positions, abs=1e-2)
    coarse, fine = (mocapstudio.compare(clip, "quat-slerp", every=n).methods["quat-slerp"] for n in (12, 2))
    assert 0 < fine.position_mean < coarse.position_mean
    reduced = mocapstudio.sample(reduce(clip, 0.5).animation)
    assert np.linalg.norm(reduced.positions() - positions, axis=-1).max() <= 0.5


def test_the_robot_arm_picks_and_places():
    figure, keys = robot_arm()
    for frame, place in ((44, PICK), (100, PLACE)):
        posed = keys.pose_at(figure, frame)
        assert (posed.position("LeftJaw") + posed.position("RightJaw")) / 2 == pytest.approx(place, abs=1e-3)


@pytest.mark.parametrize("method", ["quat-slerp", "euler-linear", "euler-cardinal"])
@pytest.mark.parametrize("translation", ["cubic", "linear", "original"])
def test_a_methods_translation_option_moves_the_root_as_scipy_does(method, translation):
    figure, frames = Figure().set_root((0, -1, 0), (0, 1, 0)), np.array([0, 7, 12.5, 30])
    places, keys = np.random.default_rng(0).normal(size=(4, 3)) * 10, Performance(31)
    for frame, place in zip(frames, places, strict=True):
        keys = keys.record(figure.move_root(place), frame)
    # A figure's original is its tracks' own curves, which start as straight lines.
    curve = make_interp_spline(frames, places, k=1)
    if translation == "cubic":
        curve = CubicSpline(frames, places, bc_type="natural")
    clip = mocapstudio.sample(keys.set_method(f"{method}:translation={translation}").animation(figure))
    np.testing.assert_allclose(clip.translations[:, 0], curve(np.arange(31)), atol=1e-9)
