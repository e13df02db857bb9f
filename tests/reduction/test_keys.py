"""Which keys are chosen, and how they are counted."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation, Slerp

import mocapstudio
from mocapstudio import reduce
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.methods import METHODS, Method
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import MocapError, MocapWarning, UsageError, reporting_to
from mocapstudio.reduction.reduce import reassess
from mocapstudio.reduction.settings import Settings
from tests.support.clips import random_clip, reference_matrices, reference_positions, reference_transforms
from tests.support.needs import real_clip
from tests.support.playback import transforms_between

POINT = Skeleton((Joint(0, "point", -1, channels=POSITIONS),))


def worst_distance(result, clip):
    positions = mocapstudio.sample(result.animation).positions()
    return np.linalg.norm(positions - reference_positions(clip)[result.start : result.end + 1], axis=-1).max()


def test_a_parabola_takes_two_cubic_keys():
    t = np.arange(500.0)
    result = reduce(
        Clip.from_coordinates(POINT, 0.01, np.stack([t, t * (499 - t) / 100, 0 * t + 7], 1)),
        0.01,
        curve="cubic",
    )
    (track,) = result.animation.tracks
    assert track.times.tolist() == [0, 499]
    assert track.tangents[0, 1] == pytest.approx([1, 4.99, 0], abs=1e-4)
    assert (track.values[:, 2] == 7).all()
    assert (result.keys, result.key_share, result.numbers) == (2, 2 / 500, 2 * (1 + 3 * 3))


def test_linear_keys_on_a_parabola_are_near_the_fewest_possible():
    """A line stays within ε of t² for at most √(8ε); with its ends on the curve, for only √(4ε)."""
    t = np.arange(2001.0)
    result = reduce(
        Clip.from_coordinates(POINT, 0.01, np.stack([t * t, 0 * t, 0 * t], 1)), 200, curve="linear"
    )
    assert 2000 / 40 <= result.keys - 1 <= 1.25 * 2000 / 40


def test_a_steady_spin_never_leaves_linear_keys_half_a_turn_apart():
    skeleton = Skeleton((Joint(0, "hub", -1, channels=ROTATIONS), Joint(1, "rim", 0, (0.0, 0.0, 50.0))))
    clip = Clip.from_coordinates(skeleton, 0.01, np.arange(361.0)[:, None] * [0, 3, 0])
    for settings in ({"curve": "linear"}, {"mode": "poses"}):
        result = reduce(clip, 0.1, **settings)
        assert 3 * np.diff(result.animation.tracks[0].times).max() < 180
        assert result.keys <= 50  # three turns, in arcs over which nlerp keeps close to slerp


def test_a_track_that_hardly_moves_takes_one_key():
    wobble = np.random.default_rng(0).uniform(-0.1, 0.1, (200, 3))
    result = reduce(Clip.from_coordinates(POINT, 0.01, 5 + wobble), 0.5)
    assert (result.keys, result.numbers) == (1, 3)


@pytest.mark.parametrize("curve", ["linear", "smooth", "cubic"])
def test_rotation_keys_are_unit_quaternions(curve):
    for track in reduce(random_clip(1, 200, degrees=200), 1.0, curve=curve).animation.tracks:
        if track.values.shape[1] == 4:
            assert curve == "cubic" or ((track.values[1:] * track.values[:-1]).sum(axis=1) > 0).all()
            assert np.linalg.norm(track.values, axis=1) == pytest.approx(1, abs=1e-12)


def test_smooth_keys_carry_the_slopes_of_scipys_clamped_spline():
    for track in reduce(random_clip(1, 200), 0.2, curve="smooth").animation.tracks:
        slopes = CubicSpline(track.times, track.values, bc_type="clamped")(track.times, 1)
        np.testing.assert_allclose(track.tangents, np.stack([slopes, slopes], axis=1), atol=1e-12)
        assert not (track.times % 1).any()


def test_a_spline_is_found_again_with_about_its_own_keys():
    times = np.array([0, 31, 47, 110, 135, 190, 260, 300])
    spline = CubicSpline(times, np.random.default_rng(0).normal(0, 50, (8, 3)), bc_type="clamped")
    assert reduce(Clip.from_coordinates(POINT, 0.01, spline(np.arange(301))), 1.0, curve="smooth").keys <= 10


def fewest_poses_by_brute_force(clip, tolerance, max_angle, pins):
    truth = list(reference_transforms(clip.skeleton, clip.coordinates))
    positions = np.empty((2 * clip.frame_count - 1, len(clip.skeleton), 3))
    positions[::2] = reference_matrices(clip.skeleton, truth)[..., :3, 3]
    positions[1::2] = reference_matrices(clip.skeleton, transforms_between(truth, 0.5))[..., :3, 3]

    def fits(a, b):
        u = np.linspace(0, 1, 2 * (b - a) + 1)
        span = [
            (
                Slerp([0, 1], Rotation.concatenate([r[a], r[b]]))(u),
                *(v[a] + u[:, None] * (v[b] - v[a]) for v in rest),
            )
            for r, *rest in truth
        ]
        off = np.linalg.norm(
            reference_matrices(clip.skeleton, span)[..., :3, 3] - positions[2 * a : 2 * b + 1], axis=-1
        )
        turned = max(
            (s[0][::2].inv() * t[0][a : b + 1]).magnitude().max() for s, t in zip(span, truth, strict=True)
        )
        return off[::2].max() <= tolerance and off.max() <= 2 * tolerance and np.degrees(turned) <= max_angle

    fewest = [1]
    for b in range(1, clip.frame_count):
        starts = range(max([0, *(pin for pin in pins if pin < b)]), b)
        fewest.append(next(fewest[a] + 1 for a in sorted(starts, key=fewest.__getitem__) if fits(a, b)))
    return fewest[-1]


@pytest.mark.parametrize(
    ("seed", "any_layout", "max_angle", "pins"), [(0, False, 180, []), (1, True, 180, [7]), (2, False, 2, [])]
)
def test_slerp_poses_are_the_fewest_possible(seed, any_layout, max_angle, pins):
    clip = random_clip(seed, 32, 3, any_layout)
    noisy = clip.coordinates + np.random.default_rng(seed).normal(0, 0.03, clip.coordinates.shape)
    clip = Clip.from_coordinates(clip.skeleton, clip.frame_time, noisy)
    result = reduce(clip, 0.6, mode="poses", max_angle=max_angle, pin=pins)
    assert 3 < result.keys == fewest_poses_by_brute_force(clip, 0.6, max_angle, pins) < 28


def test_a_long_pause_costs_few_poses():
    x = np.concatenate([np.arange(50.0) ** 2, np.full(5000, 2500.0), 2500 + np.arange(50.0) ** 2])
    result = reduce(Clip.from_coordinates(POINT, 0.01, x[:, None] * [1, 0, 0]), 1.0, mode="poses")
    assert sum(60 < frame < 5040 for frame in result.key_frames) <= 2


@pytest.mark.parametrize("method", [*METHODS, "euler-cardinal:tension=0.3"])
def test_poses_are_the_captures_own_and_hold_the_bound_with_any_method(method):
    clip = random_clip(4, 150)
    told = []
    with reporting_to(lambda level, message: told.append(level)):
        result = reduce(clip, 0.2, method=method, pin=[33], start=5, end=140)
    assert ("warning" in told) == (result.midpoint_max > 0.4)
    assert {5, 33, 140} <= set(result.key_frames)
    assert result.keys == len(result.key_frames) == round(result.key_share * 136)
    if choose(method).method.value_curve in ("linear", "cardinal", "natural"):
        assert result.keys < 60 and not told
    keyed = mocapstudio.interpolate(clip, method, keys=result.key_frames)
    worst = np.linalg.norm(keyed.positions() - reference_positions(clip), axis=-1).max()
    assert worst == pytest.approx(result.position_max) and worst <= 0.2


def test_a_method_that_misses_its_keys_is_named_when_it_cannot_hold_the_bound(monkeypatch):
    class Rounded(Method):
        def animate(self, keys, settings):
            poses = Clip.from_coordinates(POINT, 0.01, keys.poses.coordinates.round())
            return super().animate(keys._replace(poses=poses), settings)

    monkeypatch.setitem(
        METHODS, "rounded", Rounded("rounded", "euler", "", "linear", passes_through_keys=False)
    )
    with pytest.raises(MocapError, match="too tight for rounded, which misses its own keys: joint 'point'"):
        reduce(
            Clip.from_coordinates(POINT, 0.01, np.arange(30.0).reshape(10, 3) + 0.4), 0.1, method="rounded"
        )


def test_a_spline_needs_fewer_poses_than_slerp():
    for clip, unit in ((random_clip(4, 150), "dm"), (real_clip("cmu/124_01.bvh"), "cmu")):
        counts = [
            reduce(clip, "1cm", mode="poses", curve=c, unit=unit, start=1).keys for c in ("cubic", "linear")
        ]
        assert counts[0] < 0.9 * counts[1]


def test_a_spline_that_overshoots_at_a_jump_says_so():
    clip = Clip.from_coordinates(POINT, 0.01, (np.arange(40)[:, None] > 20) * [100.0, 0, 0])
    with pytest.warns(MocapWarning, match="between frames .* strays more than twice"):
        result = reduce(clip, 0.5, method="quat-rational")
    assert worst_distance(result, clip) <= 0.5 < 1 < result.midpoint_max
    assert result.keys < 30


@pytest.mark.parametrize(
    "settings", [{}, {"curve": "smooth"}, {"curve": "cubic"}, {"mode": "poses"}, {"method": "euler-cardinal"}]
)
def test_a_count_is_never_passed_and_more_keys_buy_less_error(settings):
    clip, errors = random_clip(6, 150), []
    for count in (7, 25, 60, 140):
        result = reduce(clip, count=count, **settings)
        assert result.keys == count if result.mode == "poses" else 0.8 * count <= result.keys <= count
        assert result.tolerance is None and result.position_max == pytest.approx(worst_distance(result, clip))
        errors.append(result.position_max)
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("mode", ["tracks", "poses"])
@pytest.mark.parametrize(("ratio", "share"), [("5%", 0.05), (0.29, 0.29), ("12,5 %", 0.125), ("100%", 1)])
def test_a_ratio_is_never_passed(mode, ratio, share):
    result = reduce(random_clip(7, 100), ratio=ratio, mode=mode)
    assert 0.75 * share <= result.key_share <= share or (share == 1 and result.position_max < 1e-4)


def test_a_count_that_cannot_be_met_gives_the_least():
    clip = random_clip(6, 60)
    with pytest.raises(UsageError, match="at least 7 "):
        reduce(clip, count=6)
    with pytest.raises(UsageError, match=r"at least 4 .* pins"):
        reduce(clip, count=3, mode="poses", pin=[10, 20])
    with pytest.raises(UsageError, match="bounds given"):
        reduce(clip, count=8, max_angle=1)
    assert reduce(clip, count=2, mode="poses").key_frames == (0, 59)
    assert reduce(clip, count=1000, mode="poses").keys == 60
    assert reduce(clip.at(slice(0, 1)), count=1, mode="poses").key_frames == (0,)


def test_bounds_given_with_a_count_still_hold():
    clip = random_clip(6, 150)
    with_angle, without = (reduce(clip, count=70, curve="cubic", max_angle=angle) for angle in (2, None))
    assert with_angle.rotation_max <= 2 < without.rotation_max


@pytest.mark.parametrize("settings", [{}, {"curve": "smooth"}, {"curve": "cubic"}, {"mode": "poses"}])
def test_hinges_slides_rest_rotations_and_limits(settings):
    tilt = tuple(Rotation.from_euler("x", 30, degrees=True).as_quat())
    joints = (
        Joint(0, "ball", -1, channels=ROTATIONS, limits=Cone(80)),
        Joint(
            1,
            "hinge",
            0,
            (0, 9, 0),
            (Channel.ANGLE,),
            rest_rotation=tilt,
            axis=(0.6, 0, 0.8),
            limits=Range(-30, 30),
        ),
        Joint(2, "slide", 1, (0, 9, 0), (Channel.SLIDE,), limits=Range(-30, 30)),
        Joint(3, "tip", 2, (0, 9, 0), is_end_site=True),
    )
    clip = Clip.from_coordinates(
        Skeleton(joints), 0.01, 30 * np.sin(np.arange(200)[:, None] * np.arange(2, 7) / 100)
    )
    result = reduce(clip, 0.5, **settings)
    assert (
        np.linalg.norm(mocapstudio.sample(result.animation).positions() - clip.positions(), axis=-1).max()
        <= 0.5
    )
    assert result.key_share < 0.3


def test_a_skeleton_without_channels():
    clip = Clip.from_coordinates(Skeleton((Joint(0, "rock", -1),)), 0.1, np.zeros((5, 0)))
    for settings in ({"tolerance": 1}, {"count": 3}, {"ratio": 0.5}, {"count": 3, "mode": "poses"}):
        result = reduce(clip, **settings)
        assert (result.keys, result.key_share, result.position_max) == (0, 0, 0)


def test_lengths_in_any_unit_mean_the_same():
    clip = random_clip(2, 80)
    results = [reduce(clip, length, unit="in") for length in ("2.54cm", "25,4 mm", "0.0254m", "1in", 1, "1")]
    assert len({result.keys for result in results}) == 1
    assert {(result.tolerance, result.unit) for result in results} == {(2.54, "cm")}
    plain = reduce(clip, 1)
    assert (plain.unit, plain.position_max * 2.54) == ("file", pytest.approx(results[-1].position_max))


@pytest.mark.parametrize(
    "settings",
    [
        {"tolerance": 0.1},
        {"tolerance": 0.1, "method": "quat-rational"},
        {"count": 40},
        {"count": 9, "mode": "poses"},
    ],
)
def test_progress_rises_to_one_and_can_cancel(settings):
    clip, seen = random_clip(2, 100), []
    reduce(clip, progress=seen.append, **settings)
    assert (seen[0], seen[-1]) == (0, 1) and len(seen) > 5 and np.diff(seen).min() > -1e-12

    def cancel(done):
        if done > 0.3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        reduce(clip, progress=cancel, **settings)


def test_an_animation_kept_from_earlier_is_measured_afresh():
    clip = random_clip(2, 60)
    made = reduce(clip, 0.5, start=10)
    assert (
        reassess(made.animation, clip, Settings(tolerance=0.5, start=10)).to_dict().items()
        <= made.to_dict().items()
    )
    with pytest.raises(MocapError, match="not made from this clip"):
        reassess(made.animation, clip, Settings(tolerance=0.5))


def test_bounds_and_lengths_beyond_float64_are_errors():
    clip = random_clip(2, 20)
    with pytest.raises(MocapError, match="too tight for float64"):
        reduce(clip, 1e-300)
    with pytest.raises(MocapError, match="too large"):
        reduce(Clip.from_coordinates(POINT, 0.1, np.arange(9.0).reshape(3, 3) * 1e200), 1)
    with pytest.raises(MocapError, match="angle is too tight"):
        reduce(clip, 1, max_angle=1e-320)
    assert reduce(clip, 1e300, max_angle=180).keys == 7
