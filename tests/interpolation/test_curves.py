from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import BPoly, BSpline, CubicSpline
from scipy.spatial.transform import Rotation

from mocapstudio.document.tracks import restored_animation, saved_tracks
from mocapstudio.interpolation import curve_editing as editing
from mocapstudio.interpolation.curves import ROTATION_CURVES, VALUE_CURVES
from mocapstudio.interpolation.sampling import sample
from mocapstudio.interpolation.wrapping import Loop
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel
from mocapstudio.model.limits import Range
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import UsageError

SKELETON = Skeleton((Joint(0, "a", -1, channels=POSITIONS + ROTATIONS),))
EMPTY = Animation(SKELETON, 1 / 24, 49, ())
DENSE = np.linspace(-5, 53, 700)


def channel(times, values, curve="linear", target=Channel.X_POSITION, wrap=False):
    plain = Track(0, target, np.array(times, float), np.array(values, float)[:, None], Curve("linear"))
    return editing.set_wrap(editing.set_curve(plain, curve), wrap)


def turning(curve, wrap=False, times=(4, 13, 30, 41)):
    angles = np.array([[0, 10, 20], [100, 0, 5], [200, -20, 0], [290, 5, 30]])
    keys = Rotation.from_euler("YXZ", angles, degrees=True).as_quat()
    plain = Track(0, Part.ROTATION, np.array(times, float), keys, Curve("slerp"), wrap=wrap)
    return editing.set_curve(plain, curve)


def played(track, frames):
    return editing.sample_track(EMPTY, track, frames)


def uneven(count):
    rng = np.random.default_rng(count)
    return np.cumsum(10 ** rng.uniform(-3, 2, count)), rng.normal(size=count)


@pytest.mark.parametrize("count", range(1, 12))
def test_bezier_is_bernstein_segments_then_lines(count):
    times, values = uneven(count)
    track, points = channel(times, values, "bezier"), np.column_stack([times, values])
    whole = (count - 1) // 3 * 3
    for first in range(0, whole, 3):
        t, v = BPoly(points[first : first + 4, None], [0, 1])(np.linspace(0, 1, 50)).T
        np.testing.assert_allclose(played(track, t)[:, 0], v, atol=1e-8)
    rest = np.linspace(times[whole], times[-1] + 5, 200)
    np.testing.assert_allclose(played(track, rest)[:, 0], np.interp(rest, times, values), atol=1e-9)
    assert played(track, times[0] - 1) == values[0]


@pytest.mark.parametrize("count", range(1, 9))
def test_bspline_equals_scipys_with_tripled_ends(count):
    times, values = uneven(count)
    points = np.pad(np.column_stack([times, values]), ((2, 2), (0, 0)), "edge")
    t, v = BSpline(np.arange(count + 8), points, 3)(np.linspace(3, count + 4, 300)).T
    track = channel(times, values, "bspline")
    np.testing.assert_allclose(played(track, t)[:, 0], v, atol=1e-8)
    np.testing.assert_allclose(played(track, [-1, times[-1] + 1])[:, 0], values[[0, -1]], atol=1e-14)


@pytest.mark.parametrize("tension", [0, 0.4])
def test_catmull_rom_has_the_textbook_midpoint(tension):
    track = editing.set_curve(channel([0, 10, 20, 30], [1, 5, 2, 9]), "catmull-rom", tension)
    assert played(track, 15) == pytest.approx(3.5 + (1 - tension) * (5 + 2 - 1 - 9) / 16)


@pytest.mark.parametrize("curve", VALUE_CURVES)
@pytest.mark.parametrize("times", [[9], [5, 30], [0, 7, 48], [3, 4, 20, 41, 47], [-9, 2, 30, 70], [60, 70]])
def test_a_wrapped_curve_repeats_and_never_jumps(curve, times):
    track = channel(times, np.random.default_rng(1).normal(size=len(times)), curve, wrap=True)
    np.testing.assert_allclose(played(track, DENSE), played(track, DENSE + 96), atol=1e-9)
    seams = np.array([0.0, 48.0, *times])
    np.testing.assert_allclose(played(track, seams - 1e-7), played(track, seams + 1e-7), atol=1e-5)


def test_a_wrapped_natural_spline_is_scipys_periodic_one():
    expected = CubicSpline([3, 10, 30, 51], [1, 4, -2, 1], bc_type="periodic")(DENSE)
    made = played(channel([3, 10, 30], [1, 4, -2], "natural", wrap=True), DENSE)
    np.testing.assert_allclose(made[:, 0], expected, atol=1e-9)


@pytest.mark.parametrize("curve", ["linear", "bezier", "bspline", "catmull-rom"])
@pytest.mark.parametrize(("times", "speed"), [([0, 48], 7.5), ([0, 48], -15), ([0, 16, 32], 7.5)])
def test_a_spin_loops_with_no_pop_and_no_stall(curve, times, speed):
    track = channel(times, np.array(times) * speed, curve, Channel.Y_ROTATION, wrap=True)
    clip = sample(editing.with_track(EMPTY, track), DENSE)
    np.testing.assert_allclose(clip.coordinates[:, 4], DENSE * speed, atol=1e-8)


def test_a_limited_hinge_wraps_back_the_way_it_went():
    hinge = Skeleton((Joint(0, "a", -1, channels=(Channel.ANGLE,), limits=Range(-170, 170)),))
    track = channel([0, 24], [-150, 150], target=Channel.ANGLE, wrap=True)
    assert sample(Animation(hinge, 1, 49, (track,)), [36, 48]).coordinates[:, 0] == pytest.approx([0, -150])


@pytest.mark.parametrize("curve", ROTATION_CURVES)
@pytest.mark.parametrize("times", [(4, 13, 30, 41), (0, 13, 30, 48)])
def test_wrapped_rotations_never_jump(curve, times):
    animation = editing.with_track(EMPTY, turning(curve, True, times))
    rotations = Rotation.from_quat(np.array(sample(animation, np.arange(-48, 96, 1 / 32)).rotations[:, 0]))
    assert np.degrees((rotations[:-1].inv() * rotations[1:]).magnitude()).max() < 1.2
    assert (rotations[:1536].inv() * rotations[1536:3072]).magnitude().max() < 1e-9


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("frame", [1, 8.5, 29, 46])
def test_a_point_added_to_a_hermite_track_keeps_its_shape(wrap, frame):
    for track in (turning("hermite", wrap), channel([4, 13, 41], [0, 5, 2], "hermite", wrap=wrap)):
        added = editing.add_point(EMPTY, track, frame)
        assert frame in added.times
        np.testing.assert_allclose(abs(played(added, DENSE)), abs(played(track, DENSE)), atol=1e-9)


def test_points_come_and_go_between_the_joined_ends_of_a_wrapped_channel():
    ends = channel([0, 48], [2, 2], wrap=True)
    loop = Loop(48, False)
    added = editing.with_ends_joined(ends, channel([0, 20, 48], [2, 9, 2], wrap=True), loop)
    assert added.values[:, 0].tolist() == [2, 9, 2]
    assert editing.with_ends_joined(added, ends, loop).values[:, 0].tolist() == [2, 2]


def test_dragged_points_stop_short_of_their_neighbours():
    track = channel([0, 10, 20, 24], [0, 1, 2, 3])
    moved = editing.move_points(track, [0, 2], 99, 0.5)
    np.testing.assert_allclose(moved.times, [3.99, 10, 23.99, 24])
    np.testing.assert_allclose(moved.values[:, 0], [0.5, 1, 2.5, 3])
    np.testing.assert_allclose(editing.move_points(track, [1, 2], -99, 0).times, [0, 0.01, 10.01, 24])


def test_typed_points_stay_sorted_and_tangents_follow_their_points():
    track = editing.set_tangent(channel([0, 10, 20], [0, 1, 2], "hermite"), 0, arriving=3, leaving=4)
    typed = editing.set_point(track, 0, 15, 7)
    assert typed.times.tolist() == [10, 15, 20] and typed.values[:, 0].tolist() == [1, 7, 2]
    assert editing.delete_points(typed, [0, 2]).tangents.ravel().tolist() == [3, 4]


@pytest.mark.parametrize("component", range(4))
@pytest.mark.parametrize("value", [-1, 0.3, 1])
def test_an_edited_quaternion_stays_unit(component, value):
    track = editing.set_point(turning("slerp"), 1, 13, value, component)
    assert played(track, 13)[0, component] == pytest.approx(value)
    for step in (-0.5, 9):
        moved = editing.move_points(track, [1, 2], 0, step, component)
        np.testing.assert_allclose(np.linalg.norm(moved.values, axis=1), 1)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda t: editing.add_point(EMPTY, t, 10), "already a point"),
        (lambda t: editing.set_point(t, 0, 10, 1), "already a point"),
        (lambda t: editing.set_point(t, 0, 1, np.nan), "must be numbers"),
        (lambda t: editing.delete_points(t, [0, 1]), "at least one point"),
        (lambda t: editing.move_points(t, [2], 1, 1), "only 2 points"),
        (lambda t: editing.set_tangent(t, 0, leaving=1), "no tangents"),
        (lambda t: editing.set_curve(t, "bezeir"), "did you mean 'bezier'"),
        (lambda t: editing.set_curve(t, "bezier", 0.5), "no option 'tension'"),
        (lambda t: editing.set_curve(t, "catmull-rom", 2), "from -1 to 1"),
    ],
)
def test_an_impossible_edit_is_explained(edit, cause):
    with pytest.raises(UsageError, match=cause):
        edit(channel([0, 10], [0, 1]))


def test_the_saved_form_keeps_wrap():
    animation = replace(EMPTY, tracks=(turning("hermite", True), channel([3, 9], [0, 1])))
    restored = restored_animation(saved_tracks(animation), SKELETON, 1 / 24, 49)
    np.testing.assert_array_equal(sample(restored).world_matrices(), sample(animation).world_matrices())
    assert [track.wrap for track in restored.tracks] == [True, False]
