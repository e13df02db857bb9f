from pathlib import Path

import numpy as np
import pybvh
import pytest
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation, Slerp

import mocapstudio
from mocapstudio import Clip, load
from tests.support.bvh_text import HIERARCHY, POSITIONS, bvh_text, chain_text, written
from tests.support.clips import (
    ORDERS,
    random_clip,
    reference_matrices,
    reference_positions,
    reference_transforms,
)
from tests.support.gltf_player import GltfPlayer
from tests.support.needs import slow
from tests.support.readers import gltf_positions

PLAIN = random_clip(5, frames=41, degrees=150)
MIXED = random_clip(1, frames=41, any_layout=True, degrees=150)
NPZ_SAMPLE = Path(__file__).parents[1] / "formats" / "samples" / "version-1.npz"


@pytest.fixture
def convert(cli, tmp_path):
    def run(clip, *flags, suffix=".bvh"):
        mocapstudio.save(clip, tmp_path / "in.bvh")
        done = cli("convert", tmp_path / "in.bvh", tmp_path / f"out{suffix}", *flags)
        assert (done.code, done.out) == (0, ""), done.err
        run.told = done.err
        return tmp_path / f"out{suffix}"

    return run


def slerped(clip, key_frames, frames):
    """Positions at `frames`, by SciPy, between the poses on `key_frames`."""
    transforms = [
        (
            Slerp(key_frames, rotation)(frames),
            *(np.stack([np.interp(frames, key_frames, axis) for axis in part.T], axis=1) for part in parts),
        )
        for rotation, *parts in reference_transforms(clip.skeleton, clip.coordinates[key_frames])
    ]
    return reference_matrices(clip.skeleton, transforms)[..., :3, 3]


def test_a_range_keeps_its_values_and_both_its_ends(convert):
    out = load(convert(MIXED, "--start", 5, "--end", 12))
    assert out.skeleton.joints == MIXED.skeleton.joints and out.frame_time == MIXED.frame_time
    assert np.array_equal(out.coordinates, MIXED.coordinates[5:13])


@pytest.mark.parametrize("order", ORDERS)
def test_a_new_order_keeps_the_motion_and_does_not_just_swap_columns(convert, order):
    peer = pybvh.read_bvh_file(convert(PLAIN, "--order", order.lower()))
    assert set(peer.euler_orders) == {order}
    np.testing.assert_allclose(peer.node_positions(), reference_positions(PLAIN), atol=1e-7)
    mixed = load(convert(MIXED, "--order", order))
    np.testing.assert_allclose(reference_positions(mixed), reference_positions(MIXED), atol=1e-7)


def test_joints_already_in_the_order_keep_their_values(convert):
    order = "".join(channel[0] for channel in PLAIN.skeleton.joints[0].channels[3:])
    assert np.array_equal(load(convert(PLAIN, "--order", order)).coordinates[:, :6], PLAIN.coordinates[:, :6])


@pytest.mark.parametrize(("fps", "count"), [(60, 81), (24, 33), (25, 35), (7, 11), (0.1, 2)])
def test_resampling_agrees_with_scipy_and_keeps_the_last_frame(convert, fps, count):
    out = load(convert(MIXED, "--resample", fps))
    assert (out.frame_count, out.frame_time) == (count, 1 / fps)
    frames = np.minimum(np.arange(count) * 30 / fps, 40)
    assert frames[-1] == 40
    np.testing.assert_allclose(reference_positions(out), slerped(MIXED, np.arange(41), frames), atol=1e-6)


@pytest.mark.parametrize("frame_time", [0.0083333, 0.008333, 0.00833334, 1 / 120])
def test_a_rounded_frame_time_still_gives_exactly_every_fourth_frame(convert, frame_time):
    out = load(
        convert(Clip.from_coordinates(MIXED.skeleton, frame_time, MIXED.coordinates), "--resample", 30)
    )
    assert np.array_equal(out.coordinates, MIXED.coordinates[::4])


@pytest.mark.parametrize("frame_time", [0.033367, 0.0334])
def test_29_97_frames_a_second_is_not_taken_for_30(convert, frame_time):
    clip = Clip.from_coordinates(PLAIN.skeleton, frame_time, PLAIN.coordinates)
    assert load(convert(clip, "--resample", 30)).frame_count == 42


def test_a_new_unit_scales_offsets_and_positions_and_nothing_else(convert):
    out = load(convert(MIXED, "--unit", "in", "--to-unit", "mm"))
    np.testing.assert_allclose(reference_positions(out), 25.4 * reference_positions(MIXED), atol=1e-7)
    others = [not channel.moves for _, channel in MIXED.skeleton.columns]
    assert np.array_equal(out.coordinates[:, others], MIXED.coordinates[:, others])
    assert np.array_equal(load(convert(MIXED, "--unit", "in")).coordinates, MIXED.coordinates)
    assert "--to-unit" in convert.told


@pytest.mark.parametrize(
    ("flags", "turn"),
    [
        (["--from-up", "z"], [-90, 0, 0]),
        (["--from-up", "Y", "--to-up", "Z"], [90, 0, 0]),
        (["--from-up", "x", "--to-up", "y"], [0, 0, 90]),
        (["--from-up", "-Y"], [180, 0, 0]),
        (["--from-up", "−z"], [90, 0, 0]),
        (["--from-up", "+X", "--to-up", "-X"], [0, 0, 180]),
        (["--from-up=-X", "--to-up=-Z"], [0, -90, 0]),
    ],
)
@pytest.mark.parametrize("clip", [PLAIN, MIXED], ids=["plain", "mixed"])
def test_a_new_up_axis_turns_the_motion_and_the_rest_pose(convert, clip, flags, turn):
    out, matrix = load(convert(clip, *flags)), Rotation.from_rotvec(turn, degrees=True).as_matrix()
    np.testing.assert_allclose(reference_positions(out), reference_positions(clip) @ matrix.T, atol=1e-7)
    np.testing.assert_allclose(out.skeleton.offsets, clip.skeleton.offsets @ matrix.T, atol=1e-12)
    assert len(out.skeleton.columns) == len(clip.skeleton.columns)


def test_unit_and_up_axis_are_guessed_aloud(convert):
    walk = load(mocapstudio.sample_path("walk")).at(slice(30))
    lying = load(convert(walk, "--to-up", "z", "--to-unit", "mm"))
    assert "up axis is taken to be Y" in convert.told and "unit is taken to be cm" in convert.told
    convert(lying, suffix=".glb")
    assert "--to-up Y" in convert.told
    found = gltf_positions(convert(lying, "--to-up", "y", suffix=".glb"), walk.skeleton.names, [0])
    np.testing.assert_allclose(found[0], walk.positions()[0] / 100, atol=1e-5)


@pytest.mark.parametrize("suffix", [".bvh", ".npz", ".glb"])
def test_an_interpolated_clip_agrees_with_scipy(convert, suffix):
    path = convert(
        MIXED,
        "--every",
        8,
        "--method",
        "quat-slerp",
        "--start",
        3,
        "--end",
        30,
        "--unit",
        "cm",
        suffix=suffix,
    )
    if suffix == ".glb":
        found = 100 * gltf_positions(path, MIXED.skeleton.names, np.arange(28) / 30)
        for (_, part), (_, times, _) in GltfPlayer(path).samplers.items():
            frames = set((30 * times).round())
            assert frames >= {0, 8, 16, 24, 27} and (part == "rotation" or len(frames) == 5)
    else:
        found = np.load(path)["positions"] if suffix == ".npz" else reference_positions(load(path))
    np.testing.assert_allclose(found, slerped(MIXED, [3, 11, 19, 27, 30], np.arange(3, 31)), atol=1e-4)


@pytest.mark.parametrize("translation", ["cubic", "original"])
def test_a_gltf_file_keeps_a_methods_translation_option(convert, translation):
    flags = "--every", 8, "--method", f"quat-slerp:translation={translation}", "--unit", "m"
    found = gltf_positions(convert(PLAIN, *flags, suffix=".glb"), PLAIN.skeleton.names, np.arange(41) / 30)
    root = reference_positions(PLAIN)[:, 0]
    if translation == "cubic":
        root = CubicSpline(np.arange(0, 41, 8), root[::8], bc_type="natural")(np.arange(41))
    np.testing.assert_allclose(found[:, 0], root, atol=1e-4)


@pytest.mark.parametrize("method", ["quat-slerp", "euler-cardinal"])
def test_frames_outside_the_keys_keep_the_original(convert, method):
    flags = "--keys", "10,20,25", "--method", method, "--unit", "m"
    out = load(convert(PLAIN, *flags))
    outside = [*range(10), *range(26, 41)]
    assert np.array_equal(out.coordinates[outside], PLAIN.coordinates[outside])
    assert np.abs(out.coordinates[15] - PLAIN.coordinates[15]).max() > 1
    found = gltf_positions(convert(PLAIN, *flags, suffix=".gltf"), PLAIN.skeleton.names, np.arange(41) / 30)
    np.testing.assert_allclose(found, reference_positions(out), atol=1e-4)


def test_npz_holds_plain_arrays_in_centimetres_when_the_unit_is_known(convert):
    arrays = np.load(convert(MIXED, "--unit", "m", "--start", 4, suffix=".npz"), allow_pickle=False)
    assert (arrays["unit"], arrays["first_frame"], arrays["frame_time"]) == ("cm", 4, 1 / 30)
    assert tuple(arrays["names"]) == MIXED.skeleton.names
    np.testing.assert_allclose(arrays["positions"], 100 * reference_positions(MIXED)[4:], atol=1e-7)
    parts = (arrays[name].swapaxes(0, 1) for name in ("rotations", "translations", "scales"))
    local = [(Rotation.from_quat(turn), move, scale) for turn, move, scale in zip(*parts, strict=True)]
    np.testing.assert_allclose(
        reference_matrices(MIXED.skeleton, local)[..., :3, 3], arrays["positions"], atol=1e-7
    )


def test_npz_still_has_all_that_version_1_promised(tmp_path):
    mocapstudio.save(load(written(tmp_path, bvh_text())), tmp_path / "now.npz")
    now, kept = np.load(tmp_path / "now.npz"), np.load(NPZ_SAMPLE)
    np.testing.assert_allclose(kept["positions"], POSITIONS, atol=1e-12)
    for name, array in kept.items():
        assert (now[name].shape, now[name].dtype.kind) == (array.shape, array.dtype.kind)
        assert np.allclose(now[name], array) if array.dtype.kind == "f" else np.array_equal(now[name], array)


@pytest.mark.parametrize("suffix", [".bvh", ".glb", ".gltf", ".npz"])
@pytest.mark.parametrize("content", [HIERARCHY, bvh_text(["0 " * 9])], ids=["no frames", "one frame"])
def test_the_shortest_clips_take_every_change(cli, tmp_path, content, suffix):
    flags = "--resample", 50, "--order", "XYZ", "--from-up", "z", "--to-unit", "m"
    source, out = written(tmp_path, content), tmp_path / f"out{suffix}"
    assert cli("convert", source, out, *flags).code == 0 and out.stat().st_size
    mocapstudio.save(load(source), out := tmp_path / f"saved{suffix}")
    assert out.stat().st_size


@slow
def test_the_deepest_skeleton_goes_through_every_command(cli, tmp_path):
    source = written(tmp_path, chain_text(4096))
    assert cli("convert", source, tmp_path / "a.glb", "--unit", "m").code == 0
    np.testing.assert_allclose(gltf_positions(tmp_path / "a.glb", ["j4095_End"], [0]), [[[0, 4097, 0]]])
    assert cli("info", source).code == cli("compare", source, "--methods", "quat-slerp").code == 0
    assert cli("trace", source, "-o", tmp_path / "a.trc", "--joints", "all").code == 0


@pytest.mark.parametrize(
    ("output", "flags", "code", "message"),
    [
        ("out.dae", [], 2, ".bvh, .glb, .gltf, .fbx"),
        ("clip.bvh", [], 1, "would replace its own input"),
        ("nowhere/out.bvh", [], 1, "does not exist"),
        ("out.bvh", ["--order", "XXY"], 2, "X, Y and Z once each"),
        ("out.bvh", ["--resample", "0"], 2, "frame rate"),
        ("out.bvh", ["--resample", "nan"], 2, "frame rate"),
        ("out.bvh", ["--to-up", "w"], 2, "X, Y or Z"),
        ("out.bvh", ["--to-unit", "furlong"], 2, "the unit is one of"),
        ("out.bvh", ["--end", "3"], 2, "frames are 0 to 2"),
        ("out.bvh", ["--method", "quat-slurp"], 2, "did you mean 'quat-slerp'"),
        ("out.glb", ["--to-up", "z"], 2, "always in metres with Y up"),
        ("out.glb", ["--to-unit", "cm"], 2, "always in metres with Y up"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_no_file(cli, tmp_path, output, flags, code, message):
    source, old = written(tmp_path, bvh_text()), written(tmp_path, "old", "out.bvh")
    done = cli("convert", source, tmp_path / output, *flags)
    assert done.code == code and message in done.err
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {source: bvh_text(), old: "old"}


def test_the_reading_options_reach_the_reader(cli, tmp_path):
    content = bvh_text(frame_time="0").replace("1.5", "nan").replace("Arm", "腕").encode("shift_jis")
    flags = "--fps", 50, "--repair", "--encoding", "shift_jis", "--positions", "add"
    done = cli("convert", written(tmp_path, content), tmp_path / "out.bvh", *flags)
    out = load(tmp_path / "out.bvh")
    assert "warning:" in done.err and (out.frame_time, out.skeleton.names[1]) == (0.02, "腕")
    np.testing.assert_allclose(out.positions(), np.add(POSITIONS, [0, 5, 0]), atol=1e-12)
