"""The `learned` method with its shipped weights. The tests of every method hold for it too."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import Clip, Skeleton
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.learned.motion import Inbetweens
from mocapstudio.learned.weights import SHIPPED, read_weights
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import Joint
from tests.support.clips import random_clip
from tests.support.needs import real_clip

WALK = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(161))
UNEVEN = [0, 1, 2, 20, 33, 60, 71, 100, 128, 160]


def filled(clip, method="learned", keys=range(0, 161, 20)):
    return mocapstudio.interpolate(clip, method, keys=keys, start=0)


def errors(clip, **keys):
    scores = mocapstudio.compare(clip, ["learned", "quat-cubic"], **keys).methods
    return scores["learned"], scores["quat-cubic"]


def ratio(clip, **keys):
    learned, cubic = errors(clip, **keys)
    return learned.position_mean / cubic.position_mean


def rebuilt(clip, joints=None, rotations=None, translations=None, scales=None):
    return Clip(
        Skeleton(tuple(joints or clip.skeleton.joints)),
        clip.frame_time,
        clip.rotations if rotations is None else rotations,
        clip.translations if translations is None else translations,
        scales,
    )


def under_a_node(clip, turn=(0, 0, 0, 1), place=(0, 0, 0), scale=(1, 1, 1)):
    """As glTF has it: the whole rig hangs from one node that turns and scales it."""
    scaling = (Channel.X_SCALE, Channel.Y_SCALE, Channel.Z_SCALE)
    top = Joint(999, "scene", -1, tuple(place), scaling, rest_rotation=tuple(turn))
    joints = [top, *(replace(joint, parent=joint.parent + 1) for joint in clip.skeleton.joints)]
    parts = (clip.rotations, clip.translations, np.ones_like(clip.translations))
    return rebuilt(
        clip, joints, *(np.insert(p, 0, v, axis=1) for p, v in zip(parts, (turn, place, scale), strict=True))
    )


def test_it_beats_the_cubic_on_a_synthetic_walk_that_it_never_saw():
    assert ratio(WALK, every=20) < 0.9


@pytest.mark.parametrize("name", ["02_02", "124_01"])
def test_it_beats_the_cubic_on_real_capture(name):
    learned, cubic = errors(real_clip(f"cmu/{name}.bvh"), every=16, unit="cmu")
    assert learned.position_mean < 0.9 * cubic.position_mean and learned.rotation_mean < cubic.rotation_mean


def test_it_beats_every_other_method_in_a_real_transition():
    clip = real_clip("cmu/02_02.bvh").at(slice(1, None, 4))
    clip = Clip(clip.skeleton, 1 / 30, *clip.transforms)
    assert next(iter(mocapstudio.compare(clip, keys=[*range(20, 30), 45]).methods)) == "learned"


@pytest.mark.parametrize(
    ("degrees", "scale"),
    [
        ((90, 0, 0), (0.01,) * 3),
        ((0, 37, 180), (1000,) * 3),
        ((0, 0, -90), (1,) * 3),
        ((0, 0, 0), (-1, 1, 1)),
    ],
    ids=["Z up in metres", "upside down", "X up", "mirrored"],
)
def test_the_motion_is_the_same_in_any_place_unit_and_up_axis(degrees, scale):
    turn, place = Rotation.from_euler("xyz", degrees, degrees=True), np.array([3e4, -20, 7])
    moved = filled(under_a_node(WALK, turn.as_quat(), place, scale)).positions()[:, 1:]
    back = (moved - place) @ turn.as_matrix() / scale
    plain = filled(WALK).positions()
    assert np.abs(back - plain).max() < 0.002 < np.abs(plain - filled(WALK, "quat-cubic").positions()).mean()


def test_the_joints_own_axes_names_and_spare_channels_do_not_matter():
    skeleton = WALK.skeleton
    axes = Rotation.random(len(skeleton), np.random.default_rng(0))
    joints, rotations, translations = [], [], []
    for node, joint in enumerate(skeleton.joints):
        back = axes[joint.parent].inv() if node else Rotation.identity()
        rest = tuple((back * axes[node]).as_quat())
        joints.append(
            Joint(node, f"n{node}", joint.parent, channels=POSITIONS + ROTATIONS, rest_rotation=rest)
        )
        rotations.append(
            (back * Rotation.from_quat(np.array(WALK.rotations[:, node])) * axes[node]).as_quat()
        )
        translations.append(back.apply(np.array(WALK.translations[:, node])))
    other = rebuilt(WALK, joints, np.stack(rotations, axis=1), np.stack(translations, axis=1))
    np.testing.assert_allclose(filled(other).positions(), filled(WALK).positions(), atol=0.002)


def test_the_rate_matters_only_through_the_keys_times():
    slow = WALK.at(slice(None, None, 4))
    slow = Clip(slow.skeleton, 4 * WALK.frame_time, *slow.transforms)
    made = filled(slow, keys=range(0, 41, 5)).positions()
    np.testing.assert_allclose(made, filled(WALK).positions()[::4], atol=0.002)


def test_two_figures_do_not_disturb_each_other():
    other, count = random_clip(1, frames=161), len(WALK.skeleton)
    added = [
        replace(j, id=j.id + 500, name=f"{j.name}!", parent=j.parent + count * (j.parent >= 0))
        for j in other.skeleton.joints
    ]
    parts = (
        np.concatenate(pair, axis=1) for pair in zip(WALK.transforms[:2], other.transforms[:2], strict=True)
    )
    both = filled(rebuilt(WALK, [*WALK.skeleton.joints, *added], *parts)).positions()
    np.testing.assert_allclose(both[:, :count], filled(WALK).positions(), atol=0.002)


@pytest.mark.parametrize("count", [1, 5, None])
def test_free_points_with_no_bones_or_rotations(count):
    places = WALK.positions()[:, :count]
    joints = tuple(Joint(n, f"m{n}", -1, channels=POSITIONS) for n in range(places.shape[1]))
    cloud = Clip.from_coordinates(Skeleton(joints), WALK.frame_time, places.reshape(len(places), -1))
    assert ratio(cloud, every=20) < (0.97 if count is None else 1.05)
    assert (filled(cloud).rotations == [0, 0, 0, 1]).all()


def test_bones_keep_their_length_and_joints_their_ways():
    made, clip = filled(WALK, keys=UNEVEN), WALK
    np.testing.assert_array_equal(made.translations[:, 1:], clip.translations[:, 1:])
    is_still = np.ptp(clip.coordinates, axis=0) == 0
    on_one_axis = [n for n in range(3, len(is_still), 3) if is_still[n : n + 3].sum() >= 2]
    assert len(on_one_axis) > 3
    for first in on_one_axis:
        assert (
            np.ptp(made.coordinates[:, first : first + 3][:, is_still[first : first + 3]], axis=0).max()
            < 1e-6
        )


@pytest.mark.parametrize("clip", [WALK, random_clip(2, frames=161, any_layout=True)], ids=["walk", "any"])
def test_no_point_jumps_in_place_or_speed_at_a_key(clip):
    times, step = np.array(UNEVEN, float), 1e-4
    motion = Inbetweens(read_weights(), times, clip.at(np.array(UNEVEN)))
    before, on, after = (motion.at(times[1:-1] + side * step).positions() for side in (-1, 0, 1))
    np.testing.assert_allclose(on, clip.positions()[UNEVEN[1:-1]], atol=1e-9)
    speed = np.abs(after - on).max() / step
    assert np.abs((after - on) - (on - before)).max() / step < 1e-3 * speed


def test_frames_are_the_same_however_they_are_asked_for():
    motions = [KeyedMotion(WALK, np.array(UNEVEN), choose("learned")) for _ in range(2)]
    order = np.random.default_rng(0).permutation(161)
    pieces = [motions[0].at(part).positions() for part in np.array_split(order, 9)]
    np.testing.assert_array_equal(np.concatenate(pieces), motions[1].at(np.arange(161)).positions()[order])


def machine(limited):
    hinge, slide, ball = (Range(-150, 150), Range(0, 2), Cone(25)) if limited else (None,) * 3
    return Skeleton(
        (
            Joint(0, "base", -1, channels=(Channel.ANGLE,), axis=(0, 0.6, 0.8), limits=hinge),
            Joint(1, "ram", 0, (0, 6, 0), (Channel.SLIDE,), axis=(1, 0, 0), limits=slide),
            Joint(2, "wrist", 1, (3, 0, 1), ROTATIONS, limits=ball),
            Joint(3, "tip", 2, (0, 3, 0), is_end_site=True),
        )
    )


@pytest.mark.parametrize("limited", [False, True])
def test_hinges_and_slides_keep_to_their_axes_and_limits(limited):
    waves = np.sin(np.arange(161)[:, None] * [0.05, 0.09, 0.07, 0.04, 0.11]).clip(-0.7, 0.7) / 0.7
    clip = Clip.from_coordinates(machine(limited), 1 / 60, waves * [150, 1, 17, 30, 17] + [0, 1, 0, 0, 0])
    made = filled(clip, keys=range(0, 161, 16))
    np.testing.assert_allclose(np.cross(made.rotations[:, 0, :3], (0, 0.6, 0.8)), 0, atol=1e-9)
    np.testing.assert_allclose(made.translations[:, 1, 1:] - (6, 0), 0, atol=1e-9)
    assert np.abs(made.coordinates[:, 0] - clip.coordinates[:, 0]).max() < 30
    swing = np.degrees(np.arccos(Rotation.from_quat(np.array(made.rotations[:, 2])).apply([0, 1, 0])[:, 1]))
    overshoots = np.abs(made.coordinates[:, :2] - [0, 1]).max(axis=0) - [150, 1]
    assert (max(*overshoots, swing.max() - 25) < 1e-6) == limited


def test_a_hinge_keyed_two_turns_on_makes_them():
    clip = Clip.from_coordinates(machine(False), 1 / 30, np.linspace([0, 0, 0, 0, 0], [720, 2, 9, 0, 0], 31))
    choice = replace(choose("learned"), given=(("unwrap", False),))  # as a drawn figure has it
    made = KeyedMotion(clip, np.array([0, 30]), choice).at(np.arange(31))
    np.testing.assert_allclose(made.coordinates[:, 0], clip.coordinates[:, 0], atol=1e-6)


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_lengths_beyond_single_precision_get_the_cubic(scale):
    clip = rebuilt(WALK, translations=WALK.translations * scale)
    np.testing.assert_allclose(filled(clip).rotations, filled(clip, "quat-cubic").rotations, atol=1e-12)


def test_a_tree_too_large_to_take_whole():
    assert ratio(random_clip(0, frames=30, joints=900, degrees=9), every=7) < 1.1


def test_a_still_pose_stays_still():
    still = WALK.at(np.full(161, 40))
    np.testing.assert_array_equal(filled(still).positions(), filled(still, "quat-cubic").positions())


@pytest.mark.parametrize("seed", range(4))
def test_on_smooth_motion_of_a_random_tree_it_is_hardly_worse_than_the_cubic(seed):
    assert ratio(random_clip(seed, frames=200, joints=4 + 5 * seed), every=4 + seed) < 1.1


def test_a_network_that_does_harm_is_found_out_from_the_keys_and_fades(tmp_path):
    arrays = dict(np.load(SHIPPED))
    np.savez(tmp_path / "contrary.npz", **arrays | {name: -arrays[name] for name in ("out", "out.bias")})
    clip = mocapstudio.load(mocapstudio.sample_path("walk"))
    contrary, shipped, cubic = (
        filled(clip, method, range(0, 331, 15)).positions()
        for method in (f"learned:weights={tmp_path / 'contrary.npz'}", "learned", "quat-cubic")
    )
    assert np.abs(contrary - cubic).mean() < 0.2 * np.abs(shipped - cubic).mean()


def test_it_needs_no_pytorch_and_its_weights_are_small_plain_arrays():
    code = "import mocapstudio as m, sys; m.compare(m.sample_path()); exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    assert SHIPPED.stat().st_size < 3e6 and dict(np.load(SHIPPED, allow_pickle=False))["format_version"] == 1
