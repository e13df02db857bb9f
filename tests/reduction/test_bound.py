"""The bound holds in a player that shares no code with the reducer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

import mocapstudio
from mocapstudio.model.channels import POSITIONS, ROTATIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import guess_unit
from mocapstudio.reduction.players import PLAYERS
from tests.support.clips import random_clip, reference_positions
from tests.support.gltf_player import BlenderModel, GltfPlayer
from tests.support.needs import READABLE, amount, real_clip, share, slow
from tests.support.playback import assert_bounds_hold, play

KINDS = {"linear": {}, "smooth": {"curve": "smooth"}, "cubic": {"curve": "cubic"}, "poses": {"mode": "poses"}}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def with_coordinates(clip, coordinates):
    return Clip.from_coordinates(clip.skeleton, clip.frame_time, coordinates)


def chain(joints, frames, channels):
    nodes = [Joint(i, f"link{i}", i - 1, (0.0, 0.05, 0.0), channels) for i in range(joints)]
    skeleton = Skeleton((*nodes, Joint(joints, "tip", joints - 1, (0.0, 0.05, 0.0), is_end_site=True)))
    phases = np.random.default_rng(0).uniform(0, 7, len(skeleton.columns))
    return Clip.from_coordinates(skeleton, 1 / 30, 2 * np.sin(np.arange(frames)[:, None] * 0.1 + phases))


@pytest.mark.parametrize("name", share(READABLE, 3))
def test_every_real_clip(reduced, name):
    clip = real_clip(name)
    unit = guess_unit(clip)
    kinds = list(KINDS.values()) if clip.frame_count < 800 else [{}]  # the long ones would double the time
    for kind in amount([kinds[READABLE.index(name) % len(kinds)]], kinds):
        result, path = reduced(clip, "1cm", unit=unit.name, **kind)
        distances = assert_bounds_hold(path, clip, 1 / unit.centimetres, unit.centimetres / 100)
        assert result.position_max == pytest.approx(distances.max() * unit.centimetres, abs=2e-4)


def test_the_share_of_keys_on_real_clips(reduced):
    clips = [real_clip(f"cmu/{name}.bvh") for name in ("02_02", "124_01", "02_09", "124_07", "01_01")]
    ceilings = (
        ({}, 0.033),
        ({"curve": "smooth"}, 0.027),
        ({"curve": "cubic"}, 0.017),
        ({"mode": "poses", "max_angle": 180}, 0.128),
    )
    for kind, most in amount(ceilings[:1], ceilings):
        shares = []
        for clip in clips:
            result, path = reduced(clip, "1cm", unit="cmu", start=1, **kind)
            shares.append(GltfPlayer(path).keys / ((clip.frame_count - 1) * 32))
            assert 0 <= result.key_share - shares[-1] < 0.001  # constant tracks count, though nodes hold them
        assert np.mean(shares) <= most


@every_kind
@pytest.mark.parametrize("name", ["cartwheel", "spin", "walk"])
def test_the_samples(reduced, name, kind):
    clip = mocapstudio.load(mocapstudio.sample_path(name))
    result, path = reduced(clip, "1cm", **kind)
    distances = assert_bounds_hold(path, clip, 1.0)
    assert distances[result.worst_frame, clip.skeleton.index(result.worst_joint)] == pytest.approx(
        distances.max(), abs=1e-4
    )
    assert distances.max() > 0.5  # the tolerance is used, not merely kept
    assert GltfPlayer(path).duration == pytest.approx((clip.frame_count - 1) * clip.frame_time)
    for part in (0.25, 0.75):
        assert play(path, clip, part=part).distances.max() < 2.5


@every_kind
@given(
    seed=st.integers(0, 10_000),
    frames=st.sampled_from([1, 2, 3, 7, 30, 90]),
    any_layout=st.booleans(),
    trouble=st.sampled_from(["none", "still", "glitch", "noise", "jump", "spin"]),
    tolerance=st.sampled_from([0.01, 0.3, 5.0]),
    max_angle=st.sampled_from([1.0, 10.0, 180.0]),
)
def test_random_rigs_and_motions(reduced, kind, seed, frames, any_layout, trouble, tolerance, max_angle):
    clip, rng = random_clip(seed, frames, 1 + seed % 8, any_layout), np.random.default_rng(seed)
    values = clip.coordinates.copy()
    sizes = np.array(
        [90.0 if c in ROTATIONS else 5.0 if c in POSITIONS else 0.2 for _, c in clip.skeleton.columns]
    )
    if trouble == "still":
        values[:] = values[0]
    elif trouble == "glitch":
        values[rng.integers(frames)] += sizes * rng.uniform(-1, 1, len(sizes))
    elif trouble == "noise":
        values += 0.1 * sizes * rng.normal(size=values.shape)
    elif trouble == "jump":
        values[frames // 2 :] += sizes * rng.uniform(-1, 1, len(sizes))
    elif trouble == "spin":
        values += np.arange(frames)[:, None] * (sizes == 90) * rng.uniform(-40, 40, len(sizes))
    clip = with_coordinates(clip, values)
    result, path = reduced(clip, tolerance, max_angle=max_angle, **kind)
    assert_bounds_hold(path, clip, tolerance, max_angle=max_angle)
    assert 0 < result.key_share <= 1
    for name, player in result.players.items():
        if result.mode == "poses" or result.method in PLAYERS[name].curves:
            assert player["within_bounds"] and player["position_max"] <= tolerance
    if result.method != "cubic":
        assert_bounds_hold(path, clip, tolerance, max_angle=max_angle, player=BlenderModel)
    if trouble == "still":
        assert {len(track.times) for track in result.animation.tracks} == {min(frames, 1 + ("mode" in kind))}


@every_kind
@pytest.mark.parametrize("any_layout", [False, True])
def test_a_shell_bounds_the_points_around_each_joint(reduced, kind, any_layout):
    clip = random_clip(5, 80, any_layout=any_layout)
    directions = np.random.default_rng(0).normal(size=(3, 200))
    points = np.vstack([30 * directions / np.linalg.norm(directions, axis=0), np.ones(200)])

    def worst(**settings):
        return np.linalg.norm(
            play(reduced(clip, 1.0, **kind, **settings)[1], clip).apart @ points, axis=2
        ).max()

    assert worst(shell="30cm") <= 1 < worst()


@every_kind
def test_chosen_joints_and_those_below_them_get_a_tighter_bound(reduced, kind):
    clip = mocapstudio.load(mocapstudio.sample_path("walk"))
    foot = clip.skeleton.index("LeftFoot")
    tolerances = np.full(len(clip.skeleton), 2.0)
    for node, parent in enumerate(clip.skeleton.parents):
        tolerances[node] = 0.1 if node == foot or (parent >= 0 and tolerances[parent] < 1) else 2.0
    _, path = reduced(clip, "2cm", joint_tolerances={"leftfoot": "1mm"}, **kind)
    distances = assert_bounds_hold(path, clip, tolerances)
    assert (tolerances < 1).sum() > 1
    assert "mode" in kind or distances.max() > 1


@every_kind
def test_pinned_frames_are_keys_and_exact(reduced, kind):
    clip = random_clip(3, 120)
    result, path = reduced(clip, 2.0, pin=[10, 50, 51, 119], start=10, **kind)
    assert all({0, 40, 41, 109} <= set(track.times) for track in result.animation.tracks)
    distances = assert_bounds_hold(path, clip.at(slice(10, None)), 2.0)
    assert distances[[0, 40, 41, 109]].max() < 1e-4 < 1 < distances.max()


@every_kind
def test_several_roots_in_any_order(reduced, kind):
    parents = [-1, -1, 0, 1, 2, 3]
    channels = [POSITIONS + ROTATIONS] * 2 + [ROTATIONS[:1], ROTATIONS[1:], (), ()]
    joints = (Joint(9 - i, f"j{i}", p, (1.0, 8.0, i), channels[i]) for i, p in enumerate(parents))
    skeleton = Skeleton(tuple(joints))
    waves = 40 * np.sin(np.arange(60)[:, None] * np.linspace(0.02, 0.1, len(skeleton.columns)))
    clip = Clip.from_coordinates(skeleton, 0.01, waves)
    assert_bounds_hold(reduced(clip, 0.5, **kind)[1], clip, 0.5)
    written = mocapstudio.load(reduced(clip, 0.5, suffix=".bvh", **kind)[1])
    order = [written.skeleton.index(name) for name in skeleton.names]
    assert (
        np.linalg.norm(reference_positions(written)[:, order] - reference_positions(clip), axis=-1).max()
        <= 0.5
    )


@pytest.mark.parametrize(
    ("joints", "channels"),
    [(amount(1100, 4096), rotation_channels("ZXY")), (300, ROTATIONS[:1])],
    ids=["balls", "hinges"],
)
@slow
def test_long_chains(reduced, joints, channels):
    clip = chain(joints, 12, channels)
    result, path = reduced(clip, 1.0)
    assert play(path, clip).distances.max() <= 1
    assert result.keys < 3 * joints


@pytest.mark.parametrize("kind", amount(["linear", "cubic"], KINDS))
@slow
def test_late_glitches_survive_the_rounding_of_times(reduced, kind):
    """After 25 minutes, float32 moves a key by nearly a hundredth of a frame."""
    skeleton = Skeleton((Joint(0, "point", -1, channels=POSITIONS),))
    frames = np.arange(180_000)
    path_cm = 300 * np.sin(frames[:, None] * [0.011, 0.007, 0.003])
    path_cm[170_001::997, 0] += 30
    clip = Clip.from_coordinates(skeleton, 1 / 120, path_cm)
    _, path = reduced(clip, 1.0, **KINDS[kind])
    for clock in (np.float64, np.float32):
        assert play(path, clip, clock=clock).distances.max() <= 1


@pytest.mark.parametrize(("size", "frame_time"), [(1e-6, 1e-3), (1e6, 2.0)])
def test_the_keys_do_not_depend_on_units(reduced, size, frame_time):
    clip = random_clip(8, 100)
    joints = tuple(replace(j, offset=tuple(size * x for x in j.offset)) for j in clip.skeleton.joints)
    factors = [size if channel in POSITIONS else 1 for _, channel in clip.skeleton.columns]
    scaled = Clip.from_coordinates(Skeleton(joints), frame_time, clip.coordinates * factors)
    result, path = reduced(scaled, 0.1 * size)
    assert_bounds_hold(path, scaled, 0.1 * size)
    assert result.keys == pytest.approx(reduced(clip, 0.1)[0].keys, rel=0.1)


@every_kind
def test_a_joint_that_flips_by_nearly_half_a_turn_costs_few_keys(reduced, kind):
    """The least error in the keys on either side of such a flip can send slerp the other way round."""
    clip = random_clip(3, 300)
    values = clip.coordinates.copy()
    for frame in range(20, 300, 40):
        values[frame:, -1] = values[frame:, -1] + 179.5 - (values[frame, -1] - values[frame - 1, -1])
    flipping = with_coordinates(clip, values)
    result, path = reduced(flipping, 1.0, **kind)
    assert_bounds_hold(path, flipping, 1.0)
    assert result.key_share < reduced(clip, 1.0, **kind)[0].key_share + 2 * 7 / 300


@every_kind
@pytest.mark.parametrize("seed", range(6))
def test_exactly_half_a_turn_has_no_one_midpoint_and_draws_no_warning(reduced, kind, seed):
    clip = random_clip(seed, 1)
    values = np.repeat(clip.coordinates, 8, axis=0)
    values[4:, 3] += 180
    clip = with_coordinates(clip, values)
    assert play(reduced(clip, 0.1, **kind)[1], clip).distances.max() <= 0.1


@pytest.mark.parametrize(("sample", "tolerance"), [("cartwheel", 0.02), ("cartwheel", 0.01), ("spin", 0.003)])
def test_smooth_keys_hold_a_bound_that_needs_them_on_most_frames(sample, tolerance):
    clip = mocapstudio.load(mocapstudio.sample_path(sample))
    played = mocapstudio.sample(mocapstudio.reduce(clip, tolerance, curve="smooth").animation)
    assert np.linalg.norm(played.positions() - clip.positions(), axis=-1).max() <= tolerance
