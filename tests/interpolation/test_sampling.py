import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import Animation, MocapError, Skeleton
from mocapstudio.model.animation import Curve, Part, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import Joint
from tests.support.clips import random_clip

LINEAR, SLERP = Curve("linear"), Curve("slerp")
BODY = Skeleton((Joint(5, "body", -1, channels=POSITIONS + ROTATIONS), Joint(9, "tip", 0, (0, 1, 0))))


def test_an_animation_with_no_tracks_is_at_rest():
    clip = mocapstudio.sample(Animation(BODY, 0.1, 3, ()))
    np.testing.assert_array_equal(clip.positions(), [[[0, 0, 0], [0, 1, 0]]] * 3)


def test_tracks_keep_their_own_times_and_hold_outside_them():
    tracks = (
        Track(5, Part.TRANSLATION, [2, 4], [[0, 0, 0], [4, 0, 0]], LINEAR),
        Track(5, Channel.Z_ROTATION, [0, 8], [[0], [720]], LINEAR),
    )
    clip = mocapstudio.sample(Animation(BODY, 0.1, 9, tracks), [1, 2.5, 8])
    np.testing.assert_allclose(clip.coordinates[:, [0, 5]], [[0, 90], [1, 225], [4, 720]])
    np.testing.assert_allclose(clip.positions()[0, 1], [-1, 0, 0], atol=1e-15)


def test_hermite_rotations_are_scipys_cubic_normalised():
    rng = np.random.default_rng(1)
    times, values, slopes = [0, 2, 9], Rotation.random(3, rng).as_quat(), rng.normal(0, 0.1, (3, 4))
    track = Track(5, Part.ROTATION, times, values, Curve("hermite"), np.stack([slopes, slopes], axis=1))
    at = np.linspace(0, 9, 37)
    expected = CubicHermiteSpline(times, values, slopes)(at)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    clip = mocapstudio.sample(Animation(BODY, 0.1, 10, (track,)), at)
    np.testing.assert_allclose(clip.rotations[:, 0], expected, atol=1e-12)


def test_sampling_keeps_a_hinge_within_its_range():
    skeleton = Skeleton((Joint(0, "hinge", -1, channels=(Channel.ANGLE,), limits=Range(-10, 400)),))
    track = Track(0, Channel.ANGLE, [0, 4], [[-100], [700]], LINEAR)
    clip = mocapstudio.sample(Animation(skeleton, 0.1, 5, (track,)))
    np.testing.assert_allclose(clip.coordinates[:, 0], [-10, 100, 300, 400, 400])


def test_sampling_keeps_a_ball_within_its_cone_and_leaves_allowed_poses_alone():
    cone = Cone(swing=40, twist=Range(-20, 30))
    skeleton = Skeleton((Joint(0, "ball", -1, channels=ROTATIONS, limits=cone),))
    keys = Rotation.from_rotvec(np.random.default_rng(2).normal(0, 40, (300, 3)), degrees=True)
    track = Track(0, Part.ROTATION, np.arange(300), keys.as_quat(), SLERP)
    made = Rotation.from_quat(
        mocapstudio.sample(Animation(skeleton, 0.1, 300, (track,))).rotations[:, 0].copy()
    )

    def within(rotations, slack):
        first, swing, last = rotations.as_euler("YXY", degrees=True).T
        twist = (first + last + 180) % 360 - 180
        return (swing <= 40 + slack) & (twist >= -20 - slack) & (twist <= 30 + slack)

    allowed = within(keys, 0)
    assert 20 < allowed.sum() < 280
    assert within(made, 1e-6).all()
    assert (made[allowed].inv() * keys[allowed]).magnitude().max() < 1e-9


def test_key_then_sample_equals_interpolate_between_the_keys():
    clip = random_clip(4)
    sampled = mocapstudio.sample(mocapstudio.key(clip, "euler-cardinal", every=7))
    made = mocapstudio.interpolate(clip, "euler-cardinal", every=7)
    np.testing.assert_allclose(sampled.positions(), made.positions(), atol=1e-12)


@pytest.mark.parametrize(
    ("times", "values", "cause"),
    [
        ([], np.empty((0, 3)), "at least one"),
        ([1, 1], np.zeros((2, 3)), "increasing"),
        ([1], [[0, 0]], "shape"),
    ],
)
def test_a_malformed_track_is_refused(times, values, cause):
    with pytest.raises(MocapError, match=cause):
        Track(5, Part.TRANSLATION, times, values, LINEAR)
