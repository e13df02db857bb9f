import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from scipy.spatial import geometric_slerp
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation, RotationSpline, Slerp

import mocapstudio
from mocapstudio import Clip, MocapError, Skeleton
from mocapstudio.interpolation.choices import choose_all
from mocapstudio.interpolation.colours import colour_of
from mocapstudio.interpolation.methods import METHODS
from mocapstudio.maths.rational import RationalSpline
from mocapstudio.model.channels import rotation_channels
from mocapstudio.model.skeleton import Joint
from tests.support.clips import random_clip

seeds = st.integers(0, 10_000)
UNEVEN = [0, 3, 4, 15, 22, 39]
FRAMES = np.arange(40)


def degrees_apart(a, b):
    a, b = (Rotation.from_quat(np.array(q).reshape(-1, 4)) for q in (a, b))
    return np.degrees((a.inv() * b).magnitude())


def one_joint(angles, order="ZXY"):
    skeleton = Skeleton((Joint(0, "a", -1, channels=rotation_channels(order)),))
    return Clip.from_coordinates(skeleton, 0.1, np.array(angles, dtype=float))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("keys", [[7], [2, 30], UNEVEN])
def test_every_method_meets_the_keys_it_claims_to_and_keeps_the_original_outside(method, keys):
    clip = random_clip(5, any_layout=True, degrees=170)
    made = mocapstudio.interpolate(clip, method, keys=keys)
    met = keys if METHODS[method].passes_through_keys else [keys[0], keys[-1]]
    same = np.isin(FRAMES, met) | (keys[0] > FRAMES) | (keys[-1] < FRAMES)
    np.testing.assert_allclose(made.positions()[same], clip.positions()[same], atol=1e-9)
    if len(keys) > len(met):
        assert not np.allclose(made.positions()[keys], clip.positions()[keys], atol=1e-3)
    outside = (keys[0] >= FRAMES) | (keys[-1] < FRAMES)
    np.testing.assert_array_equal(made.coordinates[outside], clip.coordinates[outside])
    np.testing.assert_allclose(np.linalg.norm(made.rotations, axis=-1), 1, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_no_method_sees_the_frames_between_keys(method):
    clip = random_clip(6, degrees=300)
    spoilt = clip.coordinates + np.where(np.isin(FRAMES, UNEVEN), 0, 777.0)[:, None]
    other = Clip.from_coordinates(clip.skeleton, clip.frame_time, spoilt)
    made = [mocapstudio.interpolate(c, method, keys=UNEVEN, start=0).positions() for c in (clip, other)]
    np.testing.assert_array_equal(*made)


@pytest.mark.parametrize("method", [name for name in METHODS if not name.startswith("euler")])
def test_quaternion_signs_do_not_matter(method):
    clip = random_clip(7, degrees=170)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (*clip.rotations.shape[:2], 1))
    flipped = Clip(clip.skeleton, clip.frame_time, clip.rotations * signs, clip.translations)
    made = [mocapstudio.interpolate(c, method, keys=UNEVEN).positions() for c in (clip, flipped)]
    np.testing.assert_allclose(*made, atol=1e-9)


@given(seeds, st.sampled_from(["quat-slerp", "expmap-slerp"]))
def test_slerp_equals_scipys(seed, method):
    clip = random_clip(seed, joints=3, degrees=500)
    made = mocapstudio.interpolate(clip, method, keys=UNEVEN)
    for node in clip.skeleton.turning:
        expected = Slerp(UNEVEN, Rotation.from_quat(clip.rotations[UNEVEN, node]))(FRAMES)
        assert degrees_apart(made.rotations[:, node], expected.as_quat()).max() < 1e-9
    for axis in range(3):
        expected = np.interp(FRAMES, UNEVEN, clip.translations[UNEVEN, 0, axis])
        np.testing.assert_allclose(made.translations[:, 0, axis], expected, atol=1e-12)


@pytest.mark.parametrize("tension", [0, 0.5, 1])
def test_cardinal_equals_scipys_hermite_spline_on_uneven_keys(tension):
    clip = random_clip(8)
    values, times = clip.coordinates[UNEVEN], np.array(UNEVEN)[:, None]
    before, after = [0, 0, 1, 2, 3, 4], [1, 2, 3, 4, 5, 5]
    slopes = (1 - tension) * (values[after] - values[before]) / (times[after] - times[before])
    made = mocapstudio.interpolate(clip, f"euler-cardinal:tension={tension}", keys=UNEVEN)
    np.testing.assert_allclose(
        made.coordinates, CubicHermiteSpline(UNEVEN, values, slopes)(FRAMES), atol=1e-8
    )


def test_euler_keys_go_the_short_way_unless_told_not_to():
    clip = one_joint([[170, 0, 0], [180, 0, 0], [-170, 0, 0]])
    assert mocapstudio.interpolate(clip, "euler-linear", keys=[0, 2]).coordinates[1, 0] == 180
    assert mocapstudio.interpolate(clip, "euler-linear:unwrap=false", keys=[0, 2]).coordinates[1, 0] == 0


@pytest.mark.parametrize("every", [4, 9, 13])  # at 9 some keys are exactly whole turns, with no axis
def test_expmap_follows_a_steady_spin_through_whole_turns(every):
    axis = np.array([2.0, -1.0, 2.0]) / 3
    spin = Rotation.from_rotvec(np.arange(120)[:, None] * 10.0 * axis, degrees=True)
    clip = Clip(one_joint([[0, 0, 0]]).skeleton, 0.1, spin.as_quat()[:, None], np.zeros((120, 1, 3)))
    made = mocapstudio.interpolate(clip, "expmap-linear", every=every)
    assert degrees_apart(made.rotations, clip.rotations).max() < 1e-6


def test_expmap_is_linear_in_scipys_rotation_vectors():
    clip = one_joint([[40, 10, -70], [0, 0, 0], [-20, 80, 30]])
    middle = Rotation.from_rotvec(Rotation.from_quat(clip.rotations[[0, 2], 0]).as_rotvec().mean(axis=0))
    made = mocapstudio.interpolate(clip, "expmap-linear", keys=[0, 2])
    assert degrees_apart(made.rotations[1], middle.as_quat()) < 1e-9


def test_rational_equals_the_papers_construction_with_the_mean_opposite_the_pole():
    clip = random_clip(9, joints=1)
    keys = Rotation.from_quat(clip.rotations[UNEVEN, 0])
    centre = Rotation.from_quat(keys.as_quat().mean(axis=0))
    x, y, z, w = -(centre.inv() * keys).as_quat(canonical=True).T
    lifted = np.column_stack([x, y, z, 1 - w])
    lifted /= np.linalg.norm(lifted, axis=1, keepdims=True)
    p1, p2, p3, p4 = CubicSpline(UNEVEN, lifted, bc_type="natural")(FRAMES).T
    mapped = np.column_stack([2 * p1 * p4, 2 * p2 * p4, 2 * p3 * p4, p1**2 + p2**2 + p3**2 - p4**2])
    made = mocapstudio.interpolate(clip, "quat-rational", keys=UNEVEN)
    assert degrees_apart(made.rotations[:, 0], (centre * Rotation.from_quat(mapped)).as_quat()).max() < 1e-9
    path = CubicSpline(UNEVEN, clip.translations[UNEVEN, 0], bc_type="natural")(FRAMES)
    np.testing.assert_allclose(made.translations[:, 0], path, atol=1e-10)


def test_rational_finds_another_pole_for_a_spin_that_passes_the_first():
    clip = one_joint([[7.0 * frame, 5, 0] for frame in range(400)])
    score = mocapstudio.compare(clip, "quat-rational", every=6).methods["quat-rational"]
    assert score.rotation_max < 1


def test_rational_splits_a_tumble_that_leaves_no_pole_clear():
    def tumble(times):
        return Rotation.from_euler("ZXZ", times[:, None] * [0.173, 0.0271, 0.119]).as_quat()

    times, between = np.arange(4000.0), np.arange(3, 3996, 0.25)
    rng = np.random.default_rng(0)
    poles = Rotation.random(300, rng).as_quat() * rng.choice([-1, 1], (300, 1))
    assert (tumble(times) @ poles.T).max(axis=0).min() > np.cos(np.radians(30))
    made = RationalSpline(times, tumble(times)[:, None])(between)[:, 0]
    assert degrees_apart(made, tumble(between)).max() < 0.05


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("quat-slerp, Euler_Linear;quat-slerp", ["quat-slerp", "euler-linear"]),
        ("euler-cardinal:tension=0,5,quat-slerp", ["euler-cardinal:tension=0.5", "quat-slerp"]),
        ("euler-cardinal: tension = 1,unwrap=no", ["euler-cardinal:tension=1:unwrap=false"]),
        ("all", list(METHODS)),
    ],
)
def test_method_lists_read_alike_however_typed(typed, labels):
    assert [choice.label for choice in choose_all(typed)] == labels


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("quat-slrp", "did you mean 'quat-slerp'"),
        ("euler-cardinal:tensoin=1", "did you mean 'tension'"),
        ("euler-cardinal:tension=nan", "from -1 to 1"),
        ("quat-slerp:tension=1", "it has none"),
        ("euler-linear:unwrap=maybe", "true or false"),
        (",", "no method is named"),
    ],
)
def test_a_mistyped_method_is_explained(typed, cause):
    with pytest.raises(MocapError, match=cause):
        choose_all(typed)


def rotations_of(clip, frames=slice(None), node=0):
    return Rotation.from_quat(np.array(clip.rotations[frames, node]))


def aligned_keys(clip):
    keys = np.array(clip.rotations[UNEVEN, 0])
    for index in range(1, len(keys)):
        keys[index] *= np.sign(keys[index] @ keys[index - 1])
    return keys


def natural(values):
    return CubicSpline(UNEVEN, values, bc_type="natural")(FRAMES)


def direct_hold(clip):
    return rotations_of(clip, [max(key for key in UNEVEN if key <= frame) for frame in FRAMES])


def direct_nlerp(clip):
    return Rotation.from_quat(np.column_stack([np.interp(FRAMES, UNEVEN, c) for c in aligned_keys(clip).T]))


def direct_six_d(clip):
    first, second, _ = np.moveaxis(natural(rotations_of(clip, UNEVEN).as_matrix()), 2, 0)
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    second -= first * (first * second).sum(axis=1, keepdims=True)
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    return Rotation.from_matrix(np.stack([first, second, np.cross(first, second)], axis=2))


def direct_squad(clip):
    q, made = Rotation.from_quat(aligned_keys(clip)), []
    leaving, arriving = list(q), list(q)
    for i in range(1, len(q) - 1):
        h0, h1 = UNEVEN[i] - UNEVEN[i - 1], UNEVEN[i + 1] - UNEVEN[i]
        back, ahead = ((q[i].inv() * q[i + side]).as_rotvec() for side in (-1, 1))
        rate = (h0 * ahead / h1 - h1 * back / h0) / (h0 + h1)
        leaving[i] = q[i] * Rotation.from_rotvec((h1 * rate - ahead) / 2)
        arriving[i] = q[i] * Rotation.from_rotvec((-h0 * rate - back) / 2)

    def slerp(a, b, u):
        return Rotation.from_quat(geometric_slerp(a.as_quat(), b.as_quat(), u))

    for frame in FRAMES:
        i = min(np.searchsorted(UNEVEN, frame, "right") - 1, len(q) - 2)
        u = (frame - UNEVEN[i]) / (UNEVEN[i + 1] - UNEVEN[i])
        made.append(slerp(slerp(q[i], q[i + 1], u), slerp(leaving[i], arriving[i + 1], u), 2 * u * (1 - u)))
    return Rotation.concatenate(made)


DIRECT = {
    "hold": direct_hold,
    "quat-nlerp": direct_nlerp,
    "quat-squad": direct_squad,
    "quat-spline": lambda clip: RotationSpline(UNEVEN, rotations_of(clip, UNEVEN))(FRAMES),
    "quat-cubic": lambda clip: Rotation.from_quat(natural(aligned_keys(clip))),
    "expmap-cubic": lambda clip: Rotation.from_rotvec(natural(rotations_of(clip, UNEVEN).as_rotvec())),
    "rot6d-cubic": direct_six_d,
}


@pytest.mark.parametrize("method", DIRECT)
@pytest.mark.parametrize("degrees", [0.01, 3, 20, 70])
def test_each_method_equals_its_definition_in_scipy(method, degrees):
    for seed in range(4):
        clip = random_clip(seed, joints=1, degrees=degrees)
        made = mocapstudio.interpolate(clip, method, keys=UNEVEN)
        assert degrees_apart(made.rotations[:, 0], DIRECT[method](clip).as_quat()).max() < 1e-6


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("hold", "learned")])
def test_each_method_is_as_smooth_as_it_declares_and_no_smoother(method):
    animation = mocapstudio.key(random_clip(3, joints=1, degrees=90), method, keys=UNEVEN)
    jumps = np.zeros(2)
    for key in UNEVEN[1:-1]:
        sides = []
        for side in (-1, 1):
            offsets = side * np.linspace(0, 0.05, 7)
            turned = rotations_of(mocapstudio.sample(animation, key + offsets))
            sides.append(np.polynomial.polynomial.polyfit(offsets, (turned[0].inv() * turned).as_rotvec(), 4))
        jumps = np.maximum(jumps, np.abs(sides[0] - sides[1])[1:3].max(axis=1))
    assert METHODS[method].continuity == ("C0" if jumps[0] > 1e-5 else "C1" if jumps[1] > 1e-5 else "C2")


@pytest.mark.parametrize("method", METHODS)
def test_half_turns_and_wild_uneven_keys_give_rotations(method):
    rng = np.random.default_rng(2)
    wild = one_joint(rng.uniform(-180, 180, (600, 3)))
    flips = one_joint([[90 * frame, 0, 0] for frame in range(3)])
    for clip, keys in ((wild, np.sort(rng.choice(600, 60, replace=False))), (flips, [0, 2])):
        made = mocapstudio.interpolate(clip, method, keys=keys, start=0)
        np.testing.assert_allclose(np.linalg.norm(made.rotations, axis=-1), 1, atol=1e-9)


@pytest.mark.parametrize("method", ["hold", "euler-cardinal", "quat-squad"])
def test_translation_can_be_chosen_apart_from_rotation(method):
    clip = random_clip(12)
    path = clip.translations[:, 0]
    expected = {
        "linear": np.column_stack([np.interp(FRAMES, UNEVEN, axis) for axis in path[UNEVEN].T]),
        "cubic": natural(path[UNEVEN]),
        "original": path,
    }
    own = mocapstudio.interpolate(clip, method, keys=UNEVEN)
    for rule, translations in expected.items():
        made = mocapstudio.interpolate(clip, f"{method}:translation={rule}", keys=UNEVEN)
        np.testing.assert_allclose(made.translations[:, 0], translations, atol=1e-10)
        np.testing.assert_array_equal(made.rotations, own.rotations)


def test_no_two_methods_look_alike():
    colours = np.array([colour_of(name) for name in ("original", "reduced", *METHODS)])
    assert pdist(colours).min() > 0.15


@pytest.mark.parametrize("method", METHODS)
def test_whole_pose_curves_equal_the_methods_tracks(method):
    clip = random_clip(13, degrees=300)
    tracks = mocapstudio.sample(mocapstudio.key(clip, method, keys=UNEVEN))
    np.testing.assert_allclose(
        mocapstudio.interpolate(clip, method, keys=UNEVEN).positions(), tracks.positions(), atol=1e-12
    )
