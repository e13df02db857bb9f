import sys
from concurrent.futures import ThreadPoolExecutor

import ezc3d
import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio import Clip, MocapError, Skeleton
from mocapstudio.files.traces import export_traces
from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.interpolation.colours import colour_of, palette
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.markers import Marker
from mocapstudio.model.reshaping import turned_up
from mocapstudio.model.skeleton import Joint
from mocapstudio.model.traces import Traces
from mocapstudio.report.trace_plot import trace_figure
from mocapstudio.verbs.trace import choose_markers, choose_motions
from tests.support.bvh_text import HIERARCHY, written
from tests.support.clips import random_clip, reference_matrices, reference_positions, reference_transforms
from tests.support.readers import read_csv, read_trc

CLIP = random_clip(1, any_layout=True)
SLERP = palette(["quat-slerp"], on_white=True)["quat-slerp"]
EXPECTED = reference_positions(CLIP)
NAMES = CLIP.skeleton.names


def point_clip(path, frame_time=0.01):
    return Clip.from_coordinates(Skeleton((Joint(0, "p", -1, channels=POSITIONS),)), frame_time, path * 1.0)


@pytest.fixture
def trace(cli, tmp_path):
    def run(*flags, clip=CLIP, suffix=".csv", code=0):
        mocapstudio.save(clip, tmp_path / "in.bvh")
        done = cli("trace", tmp_path / "in.bvh", "-o", tmp_path / f"out{suffix}", *flags)
        assert (done.code, done.out) == (code, ""), done.err
        run.told = done.err
        return tmp_path / f"out{suffix}"

    return run


def test_all_gives_every_node_in_file_order_to_six_places(trace):
    header, rows = read_csv(trace("--joints", "all"))
    assert header == ["frame", "time", *(f"{name}.{axis}" for name in NAMES for axis in "xyz")]
    assert {len(cell.partition(".")[2]) for row in rows for cell in row[1:]} == {6}
    expected = np.column_stack([np.arange(40), np.arange(40) / 30, EXPECTED.reshape(40, -1)])
    np.testing.assert_allclose(np.array(rows, float), expected, atol=5.1e-7)


def test_the_default_is_the_end_sites_and_a_range_keeps_the_files_frame_numbers(trace):
    header, rows = read_csv(trace("--start", 7, "--end", 9, "--unit", "in"))
    ends = [node for node, name in enumerate(NAMES) if name.endswith("_End")]
    assert header[2::3] == [f"{NAMES[node]}.x" for node in ends]
    assert [row[:2] for row in rows] == [["7", "0.233333"], ["8", "0.266667"], ["9", "0.300000"]]
    np.testing.assert_allclose(
        np.array(rows, float)[:, 2:], 2.54 * EXPECTED[7:10, ends].reshape(3, -1), atol=1e-6
    )


@pytest.mark.parametrize(("frames", "frame_time"), [(3, 0.1), (30, 0.0083333), (601, 1 / 120), (50, 0.07)])
def test_the_time_column_has_the_files_rate_and_no_extra_row(trace, frames, frame_time):
    meant = 1 / 120 if frame_time == 0.0083333 else frame_time
    _, rows = read_csv(trace("--decimals", 1, clip=point_clip(np.zeros((frames, 3)), frame_time)))
    np.testing.assert_allclose(np.array(rows, float)[:, 1], np.arange(frames) * meant, atol=5.1e-7)
    assert rows[0][2:] == ["0.0"] * 3


def test_markers_ride_in_their_joints_frame_and_an_unknown_joint_is_skipped(trace, tmp_path):
    markers = written(tmp_path, "a joint2 1 -2 3\nb nowhere 0 0 0\nc JOINT0\n", "markers.txt")
    header, rows = read_csv(trace("--markers", markers))
    assert header[2::3] == ["a.x", "c.x"] and "warning:" in trace.told and "line 2" in trace.told
    world = reference_matrices(CLIP.skeleton, reference_transforms(CLIP.skeleton, CLIP.coordinates))
    expected = np.hstack([(world[:, NAMES.index("joint2")] @ [1, -2, 3, 1])[:, :3], EXPECTED[:, 0]])
    np.testing.assert_allclose(np.array(rows, float)[:, 2:], expected, atol=1e-6)


def test_several_methods_get_a_leading_column_and_keys_may_come_from_a_file(trace, tmp_path):
    keys, cubes = written(tmp_path, "frame\n2\n6\n", "keys.csv"), np.arange(9)[:, None] ** [1, 2, 3]
    header, rows = read_csv(
        trace("--methods", "original,euler-linear", "--keys", keys, clip=point_clip(cubes))
    )
    assert (
        header[:2] == ["method", "frame"] and [r[0] for r in rows] == ["original"] * 9 + ["euler-linear"] * 9
    )
    straight = cubes * 1.0
    straight[2:7] = np.linspace(cubes[2], cubes[6], 5)
    assert np.array(rows)[:, 3:].astype(float).tolist() == [*cubes.tolist(), *straight.tolist()]


@pytest.mark.parametrize("flags", [("--tolerance", 0.01), ("--count", 3)])
def test_a_tolerance_or_a_count_finds_the_corner_that_even_keys_would_cut(trace, flags):
    corner = np.abs(np.arange(30) - 13)[:, None] * [1, 2, 3]
    _, rows = read_csv(trace(*flags, clip=point_clip(corner)))
    assert np.array(rows, float)[:, 2:].tolist() == corner.tolist() and "quat-slerp" in trace.told


def test_rates_are_exact_for_a_thrown_ball_at_the_ends_and_across_chunks(trace, monkeypatch):
    monkeypatch.setattr("mocapstudio.model.traces.CHUNK_POSES", 2000)
    seconds = np.arange(10_003)[:, None] * 0.01
    speed, gravity = np.array([3, 20, -1]), np.array([0, -9.81, 0.5])
    path = speed * seconds + gravity * seconds**2 / 2
    path[0] = 1000  # outside the range, so it must not count
    header, rows = read_csv(trace("--velocities", "--accelerations", "--start", 1, clip=point_clip(path)))
    assert header[2:] == [f"p.{kind}{axis}" for kind in ("", "v", "a") for axis in "xyz"]
    expected = np.hstack([path, speed + gravity * seconds, gravity + 0 * seconds])[1:]
    np.testing.assert_allclose(np.array(rows, float)[:, 2:], expected, atol=2e-6)


def test_the_long_layout_and_decimal_commas_hold_the_same_numbers(trace):
    flags = "--joints", "all", "--methods", "original,euler-cardinal:tension=0.5", "--accelerations"
    _, wide = read_csv(trace(*flags))
    header, rows = read_csv(trace(*flags, "--long", "--decimal-comma"), ";")
    assert header == ["method", "frame", "time", "marker", "x", "y", "z", "ax", "ay", "az"]
    commas = [[method, *(cell.replace(".", ",") for cell in cells)] for method, *cells in wide]
    assert rows == [[*r[:3], name, *r[3 + 6 * n : 9 + 6 * n]] for r in commas for n, name in enumerate(NAMES)]


def test_names_stay_text_and_are_unique(trace, tmp_path):
    names = ["=1+1", "+a", "-a", "@a", "a", "a", "a_2", 'x,;"y', "左"]
    lines = "".join('"{}" joint0\n'.format(name.replace('"', '""')) for name in names)
    flags = "--markers", written(tmp_path, lines, "markers.txt")
    expected = ["'=1+1", "'+a", "'-a", "'@a", "a", "a_3", "a_2", 'x,;"y', "左"]
    assert read_csv(trace(*flags))[0][2::3] == [f"{name}.x" for name in expected]
    path = trace(*flags, "--long", "--decimal-comma")
    assert [row[2] for row in read_csv(path, ";")[1][:9]] == expected
    assert path.read_bytes().startswith("\ufeff".encode())


def test_trc_is_in_millimetres_and_counts_from_one(trace):
    facts, names, table = read_trc(trace("--joints", "all", "--unit", "in", "--start", 4, suffix=".trc"))
    assert facts == {
        **dict.fromkeys(["DataRate", "CameraRate", "OrigDataRate"], "30"),
        **{"NumFrames": "36", "NumMarkers": str(len(NAMES)), "Units": "mm"},
        **{"OrigDataStartFrame": "5", "OrigNumFrames": "40"},
    }
    expected = np.column_stack([np.arange(1, 37), np.arange(36) / 30, 25.4 * EXPECTED[4:].reshape(36, -1)])
    np.testing.assert_allclose(table, expected, atol=1e-6)
    assert tuple(names) == NAMES


@pytest.mark.parametrize("suffix", [".c3d", ".C3D"])
def test_c3d_is_in_millimetres_at_the_files_rate(trace, suffix):
    found = ezc3d.c3d(str(trace("--joints", "all", "--unit", "in", "--start", 4, suffix=suffix)))
    point = {name: found["parameters"]["POINT"][name]["value"] for name in ("LABELS", "UNITS", "RATE")}
    assert (tuple(point["LABELS"]), point["UNITS"], point["RATE"][0]) == (NAMES, ["mm"], 30)
    np.testing.assert_allclose(found["data"]["points"][:3].T, 25.4 * EXPECTED[4:], atol=1e-3)


def test_each_method_gets_its_own_trc_with_the_same_names_and_the_unit_is_guessed_once(trace, tmp_path):
    trace("--methods", "original,euler-cardinal:tension=0.5", suffix=".trc")
    assert trace.told.count("unit is taken to be") == 1
    (_, names, original), (_, same_names, keyed) = (
        read_trc(tmp_path / f"out_{method}.trc") for method in ("original", "euler-cardinal_tension=0.5")
    )
    assert names == same_names and not np.allclose(original, keyed)
    np.testing.assert_allclose(original[::10], keyed[::10], atol=2e-6)


def test_a_trc_that_would_lie_down_in_opensim_is_pointed_out(trace):
    walk = mocapstudio.load(mocapstudio.sample_path("walk"))
    trace(clip=walk, suffix=".trc")
    assert "--to-up" not in trace.told
    trace(clip=turned_up(walk, "Y", "Z"), suffix=".trc")
    assert "convert --to-up Y" in trace.told


def test_names_that_would_break_trc_or_c3d_are_mended_aloud(trace, tmp_path):
    markers = written(
        tmp_path, f'"a b" joint0\na_b joint0\n{"é" * 300} joint0\n{"é" * 301} joint0\n', "m.txt"
    )
    assert read_trc(trace("--markers", markers, suffix=".trc"))[1][:2] == ["a_b", "a_b_2"]
    assert "'a b' is written as 'a_b'" in trace.told
    labels = ezc3d.c3d(str(trace("--markers", markers, suffix=".c3d")))["parameters"]["POINT"]["LABELS"][
        "value"
    ]
    assert labels == ["a b", "a_b", "é" * 32, "é" * 32 + "_2"]


def test_trc_names_hold_nothing_that_an_opensim_model_cannot(trace, tmp_path):
    markers = written(
        tmp_path, "".join(f"{name} joint0\n" for name in ("a+L", "a/L", "a\\L", "*12")), "m.txt"
    )
    assert read_trc(trace("--markers", markers, suffix=".trc"))[1] == ["a_L", "a_L_2", "a_L_3", "_12"]
    assert "'a+L' is written as 'a_L'" in trace.told and "3 more markers" in trace.told


def test_c3d_warns_past_255_markers_and_refuses_past_65535_frames(trace, tmp_path):
    markers = written(tmp_path, "".join(f"m{n} joint0\n" for n in range(256)), "m.txt")
    assert ezc3d.c3d(str(trace("--markers", markers, suffix=".c3d")))["data"]["points"].shape == (4, 256, 40)
    assert "warning: some programs" in trace.told
    long_clip = point_clip(np.zeros((65_536, 3)))
    trace(clip=long_clip, suffix=".c3d", code=1)
    assert "at most 65,535 frames" in trace.told
    points = ezc3d.c3d(str(trace("--start", 1, clip=long_clip, suffix=".c3d")))["data"]["points"]
    assert points.shape == (4, 1, 65_535) and not points[:3].any()


def test_without_ezc3d_the_install_command_is_given(trace, monkeypatch):
    monkeypatch.setitem(sys.modules, "ezc3d", None)
    assert not trace(suffix=".c3d", code=1).exists() and "pip install" in trace.told


def test_if_one_methods_file_fails_none_is_replaced(tmp_path):
    old = written(tmp_path, "old", "a_original.trc")
    (blocked := tmp_path / "a_quat-slerp.trc").mkdir()
    traces = Traces(choose_motions(CLIP, "original,quat-slerp"), (Marker("m", 0),), 0, 39)
    with pytest.raises(MocapError, match="a folder"):
        export_traces(traces, tmp_path / "a.trc", TraceOptions())
    assert old.read_text() == "old" and set(tmp_path.iterdir()) == {old, blocked}


def test_the_plot_draws_each_methods_positions_and_its_distance_from_the_original():
    motions = choose_motions(CLIP, "original,quat-slerp", every=8)
    panels = trace_figure(Traces(motions, choose_markers(CLIP, "joint0,joint3", None), 2, 39)).axes
    keyed = mocapstudio.interpolate(CLIP, every=8).positions()[2:, node := NAMES.index("joint3")]
    drawn = [{line.get_color(): line.get_xydata() for line in panel.lines} for panel in panels[4:]]
    for axis in range(3):
        np.testing.assert_allclose(
            drawn[axis][colour_of("original")].T, [range(2, 40), EXPECTED[2:, node, axis]]
        )
        np.testing.assert_allclose(drawn[axis][SLERP][:, 1], keyed[:, axis])
    distances = np.linalg.norm(keyed - EXPECTED[2:, node], axis=1)
    np.testing.assert_allclose(drawn[3][SLERP][:, 1], distances, atol=1e-9)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_worker_thread_can_plot_any_name(tmp_path):
    traces = Traces({"quat-slerp": CLIP}, (Marker(r"$\nonsense{$", 0), Marker("左" * 99, 1)), 0, 39)
    with ThreadPoolExecutor(1) as worker:
        (path,) = worker.submit(export_traces, traces, tmp_path / "a.png", TraceOptions()).result()
    pixels = np.array(Image.open(path).convert("RGB"), float)
    assert (np.abs(pixels - 255 * np.array(SLERP)).max(axis=-1) < 8).sum() > 500


def test_a_plot_needs_no_other_output(cli, tmp_path):
    mocapstudio.save(CLIP, source := tmp_path / "in.bvh")
    assert cli("trace", source, "--plot", tmp_path / "a.png", "--joints", "joint0", "--end", 0).code == 0
    assert Image.open(tmp_path / "a.png").format == "PNG"
    done = cli("trace", source)
    assert done.code == 2 and "-o OUT.csv or --plot" in done.err


@pytest.mark.parametrize(
    ("flags", "suffix", "code", "message"),
    [
        ([], ".xlsx", 2, ".csv, .trc, .c3d, .mot or .png"),
        (["--joints", "joint1,jiont2"], ".csv", 2, "did you mean 'joint2'"),
        (["--velocities"], ".trc", 2, "need a .csv output"),
        (["--velocities", "--end", 1], ".csv", 1, "too few frames"),
        (["--decimals", 40], ".csv", 2, "from 0 to 15"),
        (["--plot", "a.jpg"], ".csv", 2, "must end in .png"),
        (["--plot", "nowhere/a.png"], ".csv", 1, "does not exist"),
        (["--keys", "1,99"], ".csv", 2, "the key 99 is outside the clip"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(trace, tmp_path, flags, suffix, code, message):
    trace(*flags, suffix=suffix, code=code)
    assert message in trace.told and [file.name for file in tmp_path.iterdir()] == ["in.bvh"]


@pytest.mark.parametrize(("flag", "content"), [("--markers", "a joint0"), ("--keys", "1,5")])
def test_an_input_is_never_replaced(trace, tmp_path, flag, content):
    assert trace(flag, written(tmp_path, content, "out.csv"), code=1).read_text() == content


def test_a_skeleton_alone_has_too_few_frames(cli, tmp_path):
    done = cli("trace", written(tmp_path, HIERARCHY), "-o", tmp_path / "a.csv")
    assert done.code == 1 and "too few frames" in done.err


def test_a_glitch_leaves_no_whole_turn_in_a_limbs_angles():
    walk = mocapstudio.load(mocapstudio.sample_path("walk"))
    coordinates, node = walk.coordinates.copy(), walk.skeleton.index("LeftUpLeg")
    columns = [column for column, (own, _) in enumerate(walk.skeleton.columns) if own == node]
    coordinates[50:52, columns[2]] += [120, 240]  # once round, in three leaps
    spoilt = mocapstudio.Clip.from_coordinates(walk.skeleton, walk.frame_time, coordinates)
    angles = mocapstudio.trace(spoilt, angles=True, joints="LeftUpLeg").angles()[:, 0]
    np.testing.assert_allclose(angles[52:], coordinates[52:, columns], atol=1e-6)


def test_still_fingers_do_not_hide_an_added_t_pose():
    clip = random_clip(1, frames=60, joints=200, degrees=5.0)
    coordinates = clip.coordinates.copy()
    coordinates[1:, 3:60] += 15  # the body's 19 joints leave the T-pose
    clip = mocapstudio.Clip.from_coordinates(clip.skeleton, clip.frame_time, coordinates)
    assert mocapstudio.info(clip).to_dict()["t_pose"]
    whole, later = (mocapstudio.trace(clip, filter=6, start=start).positions() for start in (None, 1))
    np.testing.assert_allclose(whole[1:], later)
