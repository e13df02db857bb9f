import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.transform import Rotation

from mocapstudio import Clip, MocapError, Skeleton
from mocapstudio.model.channels import Channel, rotation_channels
from mocapstudio.model.markers import Marker, marker_positions
from mocapstudio.model.skeleton import Joint
from tests.support.clips import (
    ORDERS,
    random_clip,
    reference_matrices,
    reference_positions,
    reference_transforms,
)
from tests.support.needs import EXPECTED, real_clip

seeds = st.integers(0, 10_000)


@given(seeds)
def test_any_channel_layout_gives_scipys_world_matrices(seed):
    clip = random_clip(seed, frames=5, joints=8, any_layout=True, degrees=900)
    expected = reference_matrices(clip.skeleton, reference_transforms(clip.skeleton, clip.coordinates))
    np.testing.assert_allclose(clip.world_matrices(), expected[..., :3, :], atol=1e-11)
    np.testing.assert_allclose(clip.positions(), expected[..., :3, 3], atol=1e-11)


@given(seeds)
def test_coordinates_worked_out_from_transforms_give_the_same_motion(seed):
    clip = random_clip(seed, any_layout=True, degrees=400)
    rebuilt = Clip(clip.skeleton, clip.frame_time, clip.rotations, clip.translations, clip.scales)
    np.testing.assert_allclose(reference_positions(rebuilt), clip.positions(), atol=1e-6)


@pytest.mark.parametrize("order", ORDERS)
def test_angles_stay_continuous_through_gimbal_lock_and_whole_turns(order):
    skeleton = Skeleton((Joint(0, "a", -1, channels=rotation_channels(order)),))
    frames = np.arange(200.0)
    angles = np.column_stack([10 + 4 * frames, 5 * frames, np.full(200, 20.0)])  # exactly 90° on frame 18
    rotations = Rotation.from_euler(order, angles, degrees=True).as_quat()[:, None]
    clip = Clip(skeleton, 0.01, rotations, np.zeros((200, 1, 3)))
    np.testing.assert_allclose(clip.coordinates, angles, atol=1e-6)


def test_a_hinge_turns_about_its_axis_and_a_slide_follows_the_rest_rotation():
    quarter_about_z = tuple(Rotation.from_euler("z", 90, degrees=True).as_quat())
    diagonal = tuple(np.ones(3) / np.sqrt(3))
    skeleton = Skeleton(
        (
            Joint(7, "hinge", -1, channels=(Channel.ANGLE,), axis=diagonal),
            Joint(3, "slide", 0, (1, 0, 0), (Channel.SLIDE,), rest_rotation=quarter_about_z, axis=(1, 0, 0)),
        )
    )
    clip = Clip.from_coordinates(skeleton, 1.0, np.array([[0.0, 2.0], [120.0, 2.0], [240.0, 0.5]]))
    np.testing.assert_allclose(clip.positions()[:, 1], [[1, 2, 0], [0, 1, 2], [0.5, 0, 1]], atol=1e-12)
    assert [joint.kind for joint in skeleton.joints] == ["revolute", "prismatic"]
    rebuilt = Clip(skeleton, 1.0, clip.rotations, clip.translations)
    np.testing.assert_allclose(rebuilt.coordinates, clip.coordinates, atol=1e-8)


def test_a_marker_rides_in_its_joints_frame():
    clip = random_clip(3, any_layout=True)
    world = reference_matrices(clip.skeleton, reference_transforms(clip.skeleton, clip.coordinates))
    found = marker_positions(clip, [Marker("m", 2, (1.0, -2.0, 0.5))])
    np.testing.assert_allclose(found[:, 0], (world[:, 2] @ [1, -2, 0.5, 1])[:, :3], atol=1e-11)


def test_a_clip_cannot_be_changed_through_its_arrays_or_their_sources():
    source = random_clip(1)
    translations = source.translations.copy()
    clip = Clip(source.skeleton, 0.1, source.rotations, translations)
    translations += 1
    np.testing.assert_array_equal(clip.translations, source.translations)
    with pytest.raises(ValueError, match="read-only"):
        clip.rotations[0] = 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda q: q[:, 1:], "shape"), (lambda q: q * np.nan, "NaN"), (lambda q: q * 0, "zero quaternion")],
)
def test_bad_rotations_are_refused(spoil, cause):
    clip = random_clip(1)
    with pytest.raises(MocapError, match=cause):
        Clip(clip.skeleton, 0.1, spoil(clip.rotations), clip.translations)


def test_a_child_before_its_parent_is_refused():
    with pytest.raises(MocapError, match="after its parent"):
        Skeleton((Joint(0, "a", 1), Joint(1, "b", -1)))


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("cmu/")])
def test_real_clips_have_their_expected_positions(name):
    probe = EXPECTED[name]["probe"]
    positions = real_clip(name).positions()[probe["frame"]]
    np.testing.assert_allclose(positions[-1], probe["last_node"], atol=1e-6)
    np.testing.assert_allclose(positions.mean(axis=0), probe["mean_of_nodes"], atol=1e-6)
