"""Filtering, resampling, angles, frames of reference, wildcards and units."""

import json
from dataclasses import replace

import ezc3d
import numpy as np
import pandas
import pytest
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import Clip, MocapError, Skeleton
from mocapstudio.model.joint_angles import own_order
from mocapstudio.model.marker_sets import marker_clip
from tests.support.bvh_text import written
from tests.support.clips import ORDERS, random_clip, reference_matrices, reference_transforms
from tests.support.needs import real_clip
from tests.support.readers import read_trc

WALK = mocapstudio.sample_path("walk")
CLIP = random_clip(3, frames=900, degrees=400.0)
SMALL = random_clip(4, frames=60)


def scipy_filtered(values, cutoff, rate):
    return sosfiltfilt(butter(2, cutoff, fs=rate, output="sos"), values, axis=0)


def noisy(clip, size=0.5):
    noise = np.random.default_rng(0).normal(0, size, clip.coordinates.shape)
    return Clip.from_coordinates(clip.skeleton, clip.frame_time, clip.coordinates + noise)


def after_t_pose(clip):
    rows = np.vstack([0 * clip.coordinates[:1], clip.coordinates])
    return Clip.from_coordinates(clip.skeleton, clip.frame_time, rows)


def numbers(tracing, *columns):
    return tracing.to_pandas()[list(columns)].to_numpy()


@pytest.fixture
def small_runs(monkeypatch):
    """So that every step has seams to get wrong."""
    monkeypatch.setattr("mocapstudio.model.traces.CHUNK_POSES", 100)


@pytest.mark.parametrize("cutoff", [1.5, 6, 14.5])
def test_the_filter_is_scipys_on_the_range_alone_and_comes_before_the_rates(small_runs, cutoff):
    clip = noisy(CLIP)
    traced = mocapstudio.trace(clip, joints="all", filter=cutoff, velocities=True, start=5, end=880)
    expected = scipy_filtered(clip.positions()[5:881], cutoff, 30)
    np.testing.assert_allclose(traced.positions(), expected, atol=1e-10)
    velocities = numbers(traced, "vx", "vy", "vz").reshape(expected.shape)
    np.testing.assert_allclose(velocities, np.gradient(expected, 1 / 30, axis=0, edge_order=2), atol=1e-8)


def test_gaps_stay_gaps_and_each_stretch_is_filtered_by_itself(small_runs):
    points = noisy(CLIP).positions()[:, :2].copy()
    points[400:407, 0] = np.nan
    found = mocapstudio.trace(marker_clip(["a", "b"], 0.01, points), filter=20).positions()
    assert (np.isnan(found) == np.isnan(points)).all()
    for frames, marker in ((slice(400), 0), (slice(407, None), 0), (slice(None), 1)):
        np.testing.assert_allclose(found[frames, marker], scipy_filtered(points[frames, marker], 20, 100))


@pytest.mark.parametrize("frames", [2000, 13_000])
def test_auto_takes_most_of_the_noise_and_gives_every_method_one_cutoff(frames):
    times = np.arange(frames)[:, None, None] / 100
    true = 10 * np.sin(2 * np.pi * times * [[0.7, 1.3, 2.1]])
    clip = marker_clip(["a"], 0.01, true + np.random.default_rng(1).normal(0, 0.1, true.shape))
    traced = mocapstudio.trace(clip, filter="auto", methods="euler-linear,original", every=9)
    assert (traced.positions("original") - true).std() < 0.06
    assert traced.to_dict()["filter"] == mocapstudio.trace(clip, filter="auto").to_dict()["filter"]


def test_the_filter_is_said_in_the_outputs_and_rates_without_one_get_a_hint(cli, tmp_path):
    assert "--filter" in cli("trace", WALK, "-o", tmp_path / "a.csv", "--velocities").err
    told = cli("trace", WALK, "-o", tmp_path / "a.csv", "--velocities", "--filter", "6Hz").err
    assert "--filter" not in told and "filtered at 6 Hz" in told
    assert (
        json.loads(cli("trace", WALK, "-o", tmp_path / "a.c3d", "--filter", 6, "--json").out)["filter"] == 6
    )
    stated = ezc3d.c3d(str(tmp_path / "a.c3d"))["parameters"]["PROCESSING"]["FILTER_CUTOFF_HZ"]
    assert stated["value"].tolist() == [6]


def test_clean_mends_the_clip_first_and_is_said_too():
    walk = mocapstudio.load(WALK)
    rows = walk.coordinates.copy()
    rows[100, 8] += 90
    traced = mocapstudio.trace(Clip.from_coordinates(walk.skeleton, 1 / 60, rows), clean=True, filter=6)
    np.testing.assert_allclose(traced.positions(), mocapstudio.trace(walk, filter=6).positions(), atol=0.2)
    assert (
        "cleaned first (glitches and gaps repaired), filtered at 6 Hz" in str(traced)
        and traced.to_dict()["cleaning"]["summary"]
    )


@pytest.mark.parametrize("options", [{}, {"filter": 6}, {"filter": "auto"}, {"filter": 6, "angles": True}])
def test_a_t_pose_is_written_as_it_is_and_touches_nothing_after_it(options):
    walk, options = (
        noisy(mocapstudio.load(WALK), 0.1),
        options | {"joints": "LeftHand", "accelerations": True},
    )
    posed, plain = (mocapstudio.trace(clip, **options).to_pandas() for clip in (after_t_pose(walk), walk))
    np.testing.assert_allclose(posed.iloc[1:, -6:], plain.iloc[:, -6:], atol=1e-9)
    pose = [0, 0, 0] if "angles" in options else [72, 47, -1]
    np.testing.assert_allclose(posed.iloc[0, -6:].to_numpy(float), [*pose, 0, 0, 0], atol=1e-9)


def test_a_t_pose_is_kept_apart_in_markers_too_and_is_not_blended_by_resampling():
    points = after_t_pose(mocapstudio.load(WALK)).positions()
    markers = marker_clip([f"m{n}" for n in range(points.shape[1])], 1 / 60, points)
    found = mocapstudio.trace(markers, filter=6, resample=180).positions()
    np.testing.assert_allclose(found[:3], points[[0, 0, 0]])
    np.testing.assert_allclose(found[3::3], scipy_filtered(points[1:], 6, 60), atol=1e-9)


def test_a_real_walks_hip_acceleration_falls_to_a_plausible_size():
    walk = real_clip("cmu/12_01.bvh")
    raw, filtered = (
        numbers(mocapstudio.trace(walk, joints="Hips", accelerations=True, unit="cmu", filter=hz), "ay")
        for hz in (None, 6)
    )
    assert np.abs(filtered).max() < 250 < 1000 < np.abs(raw).max()


@pytest.mark.parametrize("fps", [10, 25, 29.97, 30, 100])
def test_resampling_keeps_the_files_clock_and_invents_nothing_past_the_end(small_runs, fps):
    table = mocapstudio.trace(CLIP, joints="joint3", resample=fps, start=3, end=303).to_pandas()
    assert table.frame.tolist() == list(range(int(10 * fps) + 1))
    np.testing.assert_allclose(table.time, 0.1 + table.frame / fps)
    heights = CLIP.positions()[:, CLIP.skeleton.index("joint3"), 1]
    np.testing.assert_allclose(table.y, np.interp(table.time * 30, np.arange(900), heights), atol=1e-9)


def test_trc_and_c3d_state_the_new_rate(tmp_path):
    for name in ("a.trc", "a.c3d"):
        expected = mocapstudio.trace(WALK, tmp_path / name, resample=100, unit="cm").positions()
        again = mocapstudio.load(tmp_path / name)
        assert again.frame_time == 0.01
        np.testing.assert_allclose(again.positions(), expected, atol=1e-4)
    facts = read_trc(tmp_path / "a.trc")[0]
    assert (facts["DataRate"], facts["OrigDataRate"], facts["NumFrames"]) == ("100", "60", "551")


@pytest.mark.parametrize("order", ORDERS)
def test_angles_in_any_order_are_the_same_rotations_and_never_leap(small_runs, order):
    angles = mocapstudio.trace(CLIP, angles=True, order=order.lower()).angles()
    turns = Rotation.from_quat(CLIP.rotations[:, CLIP.skeleton.turning].reshape(-1, 4).copy())
    assert (
        Rotation.from_euler(order, angles.reshape(-1, 3), degrees=True).inv() * turns
    ).magnitude().max() < 1e-9
    assert np.abs(np.diff(angles, axis=0)).max() < 180 < np.abs(angles).max()
    is_new = [own_order(CLIP.skeleton.joints[node]) != order for node in CLIP.skeleton.turning]
    np.testing.assert_allclose(angles[0, is_new], turns[:6].as_euler(order, degrees=True)[is_new], atol=1e-9)


def test_by_default_a_files_own_angles_come_back_unwrapped(small_runs, tmp_path):
    true = SMALL.coordinates + np.r_[0, 0, 0, 30, [0] * 17] * np.arange(60)[:, None]
    wrapped = np.hstack([true[:, :3], (true[:, 3:] + 180) % 360 - 180])
    mocapstudio.trace(Clip.from_coordinates(SMALL.skeleton, 0.1, wrapped), tmp_path / "a.csv", angles=True)
    table, skeleton = pandas.read_csv(tmp_path / "a.csv"), SMALL.skeleton
    assert list(table)[2:] == [f"{skeleton.names[n]}.r{c[0].lower()}" for n, c in skeleton.columns[3:]]
    np.testing.assert_allclose(table.iloc[:, 2:], true[:, 3:], atol=1e-6)


def test_angles_are_measured_from_the_rest_pose():
    rests = Rotation.random(len(SMALL.skeleton), 0).as_quat().tolist()
    joints = (replace(j, rest_rotation=tuple(q)) for j, q in zip(SMALL.skeleton.joints, rests, strict=True))
    turned = Clip.from_coordinates(Skeleton(tuple(joints)), 0.1, SMALL.coordinates)
    as_quaternions = Clip(turned.skeleton, 0.1, turned.rotations, turned.translations)
    found = mocapstudio.trace(as_quaternions, angles=True).angles()
    np.testing.assert_allclose(found.reshape(60, -1), SMALL.coordinates[:, 3:], atol=1e-9)


def test_the_long_layout_names_each_angle_by_its_axis(tmp_path):
    options = {"angles": True, "velocities": True}
    mocapstudio.trace(SMALL, tmp_path / "wide.csv", **options)
    frame = mocapstudio.trace(SMALL, tmp_path / "long.csv", long=True, **options).to_pandas()
    wide, long = (pandas.read_csv(tmp_path / f"{name}.csv") for name in ("wide", "long"))
    assert list(long) == ["frame", "time", "joint", "order", "rx", "ry", "rz", "vrx", "vry", "vrz"]
    pandas.testing.assert_frame_equal(frame.drop(columns="method"), long, atol=1e-6, check_dtype=False)
    for joint, rows in long.groupby("joint"):
        assert (
            rows.iloc[:, 4:].to_numpy().tolist()
            == wide[[f"{joint}.{c}" for c in list(long)[4:]]].to_numpy().tolist()
        )
    again = mocapstudio.trace(WALK, tmp_path / "walk.csv", order="YXZ", **options).positions()
    read = mocapstudio.load(tmp_path / "walk.csv", skeleton=WALK, layout="euler-YXZ")
    turning = read.positions()[:, read.skeleton.turning]
    np.testing.assert_allclose(turning - turning[:, :1], again - again[:, :1], atol=1e-4)


def test_gimbal_lock_is_pointed_out_and_another_order_avoids_it(cli, tmp_path):
    flags = mocapstudio.sample_path("cartwheel"), "-o", tmp_path / "a.csv", "--angles", "--joints", "Hips"
    assert "'Hips' pass near gimbal lock" in cli("trace", *flags).err
    assert "gimbal lock" not in cli("trace", *flags, "--order", "YXZ").err


def test_a_mot_file_has_opensims_header_and_a_file_for_each_method(tmp_path):
    traced = mocapstudio.trace(SMALL, tmp_path / "a.mot", methods="original,quat-slerp", start=4, filter=5)
    head, body = (tmp_path / "a_quat-slerp.mot").read_text().split("endheader\n")
    facts = dict(line.split("=") for line in head.splitlines()[1:])
    labels, *rows = (line.split("\t") for line in body.splitlines())
    assert (facts["inDegrees"], facts["nRows"], facts["nColumns"]) == (
        "yes",
        str(len(rows)),
        str(len(labels)),
    )
    assert facts["processing"] == "filtered at 5 Hz" and labels[0] == "time"
    expected = np.column_stack([np.arange(56) / 30, traced.angles("quat-slerp").reshape(56, -1)])
    np.testing.assert_allclose(np.array(rows, float), expected, atol=1e-6)
    mocapstudio.trace(SMALL, tmp_path / "a.mot", methods="original,quat-slerp")  # it knows them for its own


def test_relative_to_gives_positions_and_angles_in_that_joints_frame():
    world = reference_matrices(SMALL.skeleton, reference_transforms(SMALL.skeleton, SMALL.coordinates))
    seen = np.linalg.inv(world[:, [SMALL.skeleton.index("joint2")]]) @ world
    found = mocapstudio.trace(SMALL, joints="all", relative_to="joint2", unit="in").positions()
    np.testing.assert_allclose(found, 2.54 * seen[..., :3, 3], atol=1e-9)
    angles = mocapstudio.trace(
        SMALL, joints="joint5", relative_to="joint2", angles=True, order="ZXY"
    ).angles()
    turns = Rotation.from_euler("ZXY", angles[:, 0], degrees=True).as_matrix()
    np.testing.assert_allclose(turns, seen[:, SMALL.skeleton.index("joint5"), :3, :3], atol=1e-9)


def test_three_markers_span_a_frame_and_a_gap_in_one_is_a_gap_in_all():
    shape = np.array([[0, 0, 0], [5, 0, 0], [2, 3, 0], [1, -2, 7.0]])
    points = shape @ Rotation.random(20, 0).as_matrix() + np.arange(20)[:, None, None]
    points[7, 1] = np.nan
    markers = marker_clip(list("abcd"), 0.01, points)
    found = mocapstudio.trace(markers, relative_to="a,b,c").positions()
    assert np.isnan(found[7]).all()
    np.testing.assert_allclose(np.delete(found, 7, 0), [shape] * 19, atol=1e-9)
    np.testing.assert_allclose(
        mocapstudio.trace(markers, relative_to="a").positions(), points - points[:, :1]
    )


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("decimal_comma", [False, True])
def test_a_header_with_units_reads_back_and_then_the_unit_is_known(tmp_path, long, decimal_comma):
    path, layout = tmp_path / "a.csv", {"long": long, "decimal_comma": decimal_comma, "header_units": True}
    traced = mocapstudio.trace(SMALL, path, unit="in", velocities=True, accelerations=True, **layout)
    header = path.read_text().splitlines()[0]
    assert all(word in header for word in ("time (s)", "x (cm)", "vy (cm/s)", "az (cm/s^2)"))
    again = mocapstudio.load(path)
    assert (again.origin.unit, again.frame_time) == ("cm", 1 / 30)
    np.testing.assert_allclose(again.positions(), traced.positions(), atol=1e-6)
    mocapstudio.trace(SMALL, path, **layout)
    assert "x (file units)" in path.read_text() and mocapstudio.load(path).origin.unit is None


def test_anothers_table_in_millimetres_is_read_in_centimetres(tmp_path):
    clip = mocapstudio.load(
        written(tmp_path, "time,a.x [mm],a.y [mm],a.z (m)\n0,10,20,3\n1,0,0,0\n", "a.csv")
    )
    assert clip.origin.unit == "cm" and clip.positions()[0].tolist() == [[1, 2, 300]]


@pytest.mark.parametrize("suffix", [".bvh", ".glb"])
def test_an_offset_with_a_unit_is_that_long_whatever_the_clips_unit_or_scale(tmp_path, suffix):
    clip = random_clip(1, any_layout=True).at(slice(1))
    assert np.ptp(clip.scales) > 0.1
    mocapstudio.convert(clip, tmp_path / f"a{suffix}", unit="in")
    lines = "".join(f"m{n} joint{n} 0 80mm 0\n" for n in range(6))
    options = {"joints": "joint?", "markers": written(tmp_path, lines, "m.txt"), "unit": "in"}
    (found,) = mocapstudio.trace(tmp_path / f"a{suffix}", **options).positions()
    np.testing.assert_allclose(np.linalg.norm(found[6:] - found[:6], axis=1), 8)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.csv", {"filter": 30}, "below half that rate, 30 Hz"),
        ("a.csv", {"filter": "six"}, "a cutoff above zero"),
        ("a.csv", {"resample": 0}, "the new frame rate"),
        ("a.csv", {"order": "ZXY"}, "needs angles"),
        ("a.csv", {"angles": True, "order": "ZXZ"}, "once each"),
        ("a.csv", {"angles": True, "joints": "ends"}, "does not turn"),
        ("a.trc", {"angles": True}, "TRC and C3D hold positions"),
        ("a.csv", {"relative_to": "Hpis"}, "did you mean 'Hips'"),
        ("a.csv", {"relative_to": "*Hand"}, "three points that span a frame, not 2"),
        ("a.csv", {"relative_to": "LeftForeArm,LeftHand,Left*Arm,Hips"}, "not 4"),
        ("a.csv", {"joints": "Wing*"}, "no joint matches 'Wing"),
        ("a.csv", {"mean": True}, "needs cycles"),
        ("a.mot", {"cycles": True}, "a .csv file or a plot"),
        ("a.csv", {"cycles": True, "end": 60}, "no whole gait cycle"),
        ("a.csv", {"events": "a.csv"}, "a file of its own"),
        ("a.csv", {"events": "b.trc"}, "must end in .csv"),
        ("a.csv", {"events": "b.csv", "feet": "Hoof"}, "no joint 'Hoof'"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(tmp_path, monkeypatch, name, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MocapError, match=message):
        mocapstudio.trace(WALK, name, **options)
    assert not list(tmp_path.iterdir())


def test_three_joints_in_one_line_span_no_frame():
    straight = Clip.from_coordinates(
        (walk := mocapstudio.load(WALK)).skeleton, 1, np.zeros_like(walk.coordinates)
    )
    with pytest.raises(MocapError, match="come into one line"):
        mocapstudio.trace(straight, relative_to="LeftUpLeg,LeftLeg,LeftFoot").positions()


def test_a_gap_in_a_trc_files_last_marker_is_spelled_out_as_opensim_needs(tmp_path):
    points = np.ones((3, 2, 3))
    points[1, 1] = np.nan
    mocapstudio.trace(marker_clip(["a", "b"], 0.01, points), tmp_path / "a.trc", unit="cm")
    rows = (tmp_path / "a.trc").read_text().splitlines()[6:]
    assert [row.split("\t")[7:] for row in rows] == [["10.000000"], ["NaN"], ["10.000000"]]
    np.testing.assert_array_equal(mocapstudio.load(tmp_path / "a.trc").positions(), points)


def test_markers_have_no_angles():
    with pytest.raises(MocapError, match="a marker set has no joints"):
        mocapstudio.trace(marker_clip(["a"], 0.01, np.zeros((5, 1, 3))), angles=True)
