"""Loops, reference poses, planted feet, rates, digits and the choices made for a program."""

import json
import re

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

import mocapstudio
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from tests.support.bvh_text import bvh_text
from tests.support.clips import random_clip, reference_positions
from tests.support.gltf_player import GltfPlayer
from tests.support.motions import after_reference_pose, closed_loop, squat
from tests.support.needs import real_clip, real_file, slow
from tests.support.playback import assert_bounds_hold, play

WALK = mocapstudio.sample_path("walk")
every_curve = pytest.mark.parametrize("curve", ["linear", "smooth", "cubic"])


@pytest.fixture
def figures(cli):
    def run(*arguments):
        done = cli("reduce", *arguments, "--json")
        assert done.code == 0, done.err
        return json.loads(done.out)

    return run


@every_curve
def test_a_loop_stays_closed(reduced, curve):
    clip = closed_loop()
    assert play(reduced(clip, 1.0, curve=curve)[1], clip).degrees[[0, -1]].max() < 1e-4
    posed = after_reference_pose(clip)
    assert play(reduced(posed, 1.0, curve=curve)[1], posed).degrees[[0, 1, -1]].max() < 1e-4
    opened = clip.at(slice(0, 70))
    assert play(reduced(opened, 1.0, curve=curve)[1], opened).degrees[-1].max() > 0.1


@every_curve
def test_a_real_loop_and_real_reference_poses(reduced, curve):
    for name, frames in (
        ("wild/mixamo_walk_6ch", [-1]),
        ("wild/secondlife_walk_cr_only", []),
        ("cmu/02_02", []),
    ):
        clip = real_clip(f"{name}.bvh")
        assert play(reduced(clip, 0.5, curve=curve)[1], clip).degrees[[0, *frames]].max() < 1e-4


@every_curve
@pytest.mark.parametrize("columns", [slice(None), slice(-3, None)], ids=["whole", "one joint"])
def test_a_reference_pose_stays_exact(reduced, curve, columns):
    clip = random_clip(2, 60, joints=12)
    clip = after_reference_pose(
        Clip.from_coordinates(clip.skeleton, 0.01, clip.coordinates / 4 + 30), columns
    )
    _, path = reduced(clip, 1.0, curve=curve)
    assert assert_bounds_hold(path, clip, 1.0)[0].max() < 1e-4 and play(path, clip).degrees[0].max() < 1e-4
    written = mocapstudio.load(reduced(clip, 1.0, curve=curve, suffix=".bvh")[1])
    np.testing.assert_allclose(written.coordinates[0], clip.coordinates[0], atol=1e-6)


def test_a_count_outranks_a_seam():
    assert mocapstudio.reduce(closed_loop(), count=8).keys == 8


@pytest.mark.parametrize("kind", [{}, {"curve": "smooth"}, {"curve": "cubic"}, {"mode": "poses"}])
def test_the_slide_of_a_planted_foot_is_reported_and_can_be_bounded(reduced, kind):
    clip = squat()
    feet = [node for node, name in enumerate(clip.skeleton.names) if name.endswith(("Foot", "Toe"))]
    assert np.ptp(reference_positions(clip)[:60, feet], axis=0).max() < 1e-9

    def slide(**settings):
        result, path = reduced(clip, "1cm", **kind, **settings)
        assert_bounds_hold(path, clip, 1.0)
        apart = play(path, clip).apart[..., 3][:, feet]
        worst = max(pdist(apart[:60, foot]).max() for foot in range(4))
        assert result.foot_slide["distance"] == pytest.approx(worst, rel=0.02)
        return worst, np.linalg.norm(apart, axis=-1)

    assert slide()[0] > 0.6
    worst, off = slide(planted="2mm")
    assert worst <= 0.4 and off[:60].max() <= 0.2 < off[60:].max()


def test_a_figure_without_feet_says_so():
    with pytest.warns(mocapstudio.MocapWarning, match="no foot"):
        assert mocapstudio.reduce(random_clip(1, 30, joints=2), 1, planted=0.1).foot_slide is None


@pytest.mark.parametrize(
    ("stated", "rate"),
    [
        ("0.004167", 240),
        (".0083333", 120),
        ("0.033", 30),
        ("0.016666668", 60),
        ("0.016683", 60000 / 1001),
        ("0.008342", 120000 / 1001),
        ("0.0334", 30000 / 1001),
        ("0.018752", 1 / 0.018752),
        ("0.03", 1 / 0.03),
        ("0.008", 125),
    ],
)
def test_a_rounded_frame_time_means_its_standard_rate_in_every_output(cli, tmp_path, stated, rate):
    import ezc3d

    (source := tmp_path / "in.bvh").write_text(bvh_text(frame_time=stated))
    for command, suffixes in (("convert", "glb npz bvh"), ("trace", "trc c3d csv")):
        for suffix in suffixes.split():
            assert cli(command, source, *["-o"] * (command == "trace"), tmp_path / f"a.{suffix}").code == 0
    rates = [
        json.loads(cli("info", source, "--json").out)["fps"],
        2 / GltfPlayer(tmp_path / "a.glb").duration,
        1 / np.load(tmp_path / "a.npz")["frame_time"],
        float((tmp_path / "a.trc").read_text().splitlines()[2].split()[0]),
        ezc3d.c3d(str(tmp_path / "a.c3d"))["parameters"]["POINT"]["RATE"]["value"][0],
    ]
    assert rates == pytest.approx([rate] * 5, rel=2e-7)
    assert np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)[2, 1] == pytest.approx(
        2 / rate, abs=6e-7
    )
    assert float(re.search(r"Time: (\S+)", (tmp_path / "a.bvh").read_text())[1]) == float(stated)


def test_a_reduced_bvh_has_only_the_digits_that_its_bound_needs(figures, tmp_path):
    sizes = []
    for tolerance in (1, 0.01):
        said = figures(WALK, "--tolerance", tolerance, "-o", out := tmp_path / "a.bvh")
        apart = reference_positions(mocapstudio.load(out)) - reference_positions(mocapstudio.load(WALK))
        assert tolerance >= np.linalg.norm(apart, axis=-1).max() == pytest.approx(said["position_max"])
        assert said["method"] == "cubic"
        sizes.append(said["bytes"])
    assert sizes[0] < 0.9 * min(sizes[1], WALK.stat().st_size)


def test_resampling_reduces_on_the_new_grid_and_says_what_that_costs(figures, tmp_path):
    clip = mocapstudio.load(WALK)
    step = round(1 / clip.frame_time / 20)
    end = 2 + 50 * step
    said = figures(
        WALK,
        "--tolerance",
        "5mm",
        "--unit",
        "cm",
        "--resample",
        20,
        "--start",
        2,
        "--end",
        end,
        "-o",
        out := tmp_path / "a.glb",
    )
    cut = clip.at(slice(2, end + 1))
    assert_bounds_hold(out, Clip.from_coordinates(clip.skeleton, 0.05, cut.coordinates[::step]), 0.5)
    for _, times, _ in GltfPlayer(out).samplers.values():
        assert np.abs(20 * times - (20 * times).round()).max() < 1e-4
    every_key = mocapstudio.interpolate(cut, "quat-slerp", every=step)
    assert said["resampling"] == {
        "rate_alone": pytest.approx(np.linalg.norm(every_key.positions() - cut.positions(), axis=-1).max()),
        "total": pytest.approx(play(out, cut).distances.max(), abs=1e-3),
    }
    assert (said["start"], said["end"], said["fps"], said["worst_frame"] % step) == (2, end, 20, 2 % step)


def test_each_program_gets_its_curve_and_its_advice(cli, figures, tmp_path):
    common = WALK, "--tolerance", "1cm", "--unit", "cm", "-o", tmp_path / "a.glb"
    sizes = {}
    for name, curve, words in (
        ("blender", "smooth", "Frame Rate"),
        ("web", "linear", "setMeshoptDecoder"),
        ("godot", "linear", "FPS"),
        ("unity", "linear", "glTFast"),
    ):
        said = figures(*common, "--for", name)
        assert (said["method"], said["player"]) == (curve, name) and said["players"][name][
            "position_max"
        ] <= 1
        assert words in cli("reduce", *common, "--for", name).out
        assert (said["players"]["blender"]["position_max"] is None) == (name == "web")
        sizes[name] = said["bytes"]
    assert sizes["web"] < 0.7 * sizes["unity"]
    assert {name: player["evidence"] for name, player in said["players"].items()} == {
        "blender": "run", "web": "run", "godot": "modelled", "unity": "modelled"
    }  # fmt: skip


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--for godot --curve smooth", "Godot 4 does not play smooth keys"),
        ("--for blendr", "did you mean 'blender'"),
        ("--for web -o a.csv", "written as .glb or .gltf"),
        ("--mode poses --curve smooth", "cannot be whole poses"),
        ("--resample 0", "frame rate"),
        ("--planted 0", "above zero"),
    ],
)
def test_wrong_usage(cli, arguments, words):
    done = cli("reduce", WALK, "--tolerance", 1, *arguments.split())
    assert done.code == 2 and words in done.err


def test_godot_gets_a_rate_that_it_can_keep(reduced):
    clip = random_clip(1, 100)
    result, _ = reduced(Clip.from_coordinates(clip.skeleton, 1 / 240, clip.coordinates), 0.1, player="godot")
    assert result.fps == 120 and result.players["godot"]["within_bounds"]


def test_unitys_model_is_a_bezier_with_handles_half_a_span_long():
    t = np.arange(41.0)
    point = Skeleton((Joint(0, "point", -1, channels=POSITIONS),))
    result = mocapstudio.reduce(
        Clip.from_coordinates(point, 0.01, (t * t)[:, None] * [1, 0, 0]), 0.2, curve="cubic"
    )

    def bezier(s, a, b, c, d):
        return (1 - s) ** 3 * a + 3 * s * (1 - s) ** 2 * b + 3 * s * s * (1 - s) * c + s**3 * d

    along = np.array([brentq(lambda s, at=at: bezier(s, 0, 20, 20, 40) - at, 0, 1) for at in t])
    expected = np.abs(bezier(along, 0, 0, 1600 - 80 * 20, 1600) - t * t).max()
    assert result.players["unity"]["position_max"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("tolerance", [0.005, 0.1, 3.0])
@pytest.mark.parametrize("goal", ["tolerance", "count"])
def test_the_web_file_holds_tight_bounds_and_counts_too(reduced, tolerance, goal):
    clip = after_reference_pose(random_clip(4, 80, any_layout=True))
    settings = {"tolerance": tolerance} if goal == "tolerance" else {"count": round(100 / tolerance**0.3)}
    before = mocapstudio.reduce(clip, unit="cm", player="web", **settings)
    after = reduced(clip, player="web", **settings)[0]
    assert after.players["web"]["position_max"] <= (
        tolerance if goal == "tolerance" else 1.1 * before.position_max
    )


@slow
def test_real_files_are_small(figures, tmp_path):
    files = [real_file(f"cmu/{name}.bvh") for name in ("02_02", "124_01", "02_09", "124_07", "01_01")]
    said = figures(
        *files, "--tolerance", "1cm", "--unit", "cmu", "--start", 1, "--for", "web", "-o", tmp_path
    )
    assert sum(file["bytes"] for file in said["files"]) < 118_000
    assert (
        figures(files[0], "--tolerance", "1cm", "-o", tmp_path / "a.bvh")["bytes"]
        < 0.7 * files[0].stat().st_size
    )
