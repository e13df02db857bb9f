import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio.model.channels import POSITIONS, ROTATIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from tests.support.clips import random_clip, reference_matrices, reference_positions, reference_transforms
from tests.support.gltf_player import GltfPlayer
from tests.support.needs import require
from tests.support.playback import assert_bounds_hold, transforms_between

WALK, CARTWHEEL = (mocapstudio.sample_path(name) for name in ("walk", "cartwheel"))
VALIDATOR = Path(__file__).parents[2] / ".venv" / "node_modules" / "gltf-validator"
KINDS = [["--curve", curve] for curve in ("linear", "smooth", "cubic")]
KINDS += [["--mode", "poses"], ["--method", "euler-cardinal"]]


@pytest.fixture
def reduce(cli):
    def run(*arguments):
        outcome = cli("reduce", *arguments, "--json")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return run


def saved(clip, path):
    mocapstudio.save(clip, path)
    return path


def with_t_pose(clip):
    return Clip.from_coordinates(
        clip.skeleton, clip.frame_time, np.vstack([0 * clip.coordinates[:1], clip.coordinates])
    )


@pytest.mark.parametrize("suffix", [".glb", ".GLTF"])
def test_gltf_holds_the_sparse_keys_of_the_range_from_time_zero(reduce, tmp_path, suffix):
    out = tmp_path / f"walk{suffix}"
    figures = reduce(WALK, "--tolerance", "0.5cm", "--unit", "mm", "--start", 20, "--end", 140, "-o", out)
    clip = mocapstudio.load(WALK).at(slice(20, 141))
    distances = assert_bounds_hold(out, clip, 5.0, metres_per_unit=0.001)
    assert figures["position_max"] == pytest.approx(distances.max() / 10, rel=1e-4)
    assert distances[figures["worst_frame"] - 20].max() == pytest.approx(distances.max(), rel=1e-4)
    player, tracks = GltfPlayer(out), len(clip.skeleton.columns) // 3
    assert {kind for kind, _, _ in player.samplers.values()} == {"LINEAR"}
    assert figures["keys"] == player.keys + tracks - len(player.samplers)
    assert figures["key_share"] == pytest.approx(figures["keys"] / (121 * tracks))
    assert (figures["bytes"], figures["unit"], figures["tolerance"]) == (out.stat().st_size, "cm", 0.5)


def test_khronos_finds_no_error(reduce, tmp_path):
    require(shutil.which("node") and VALIDATOR.is_dir(), "node and the npm package gltf-validator")
    sources = [
        CARTWHEEL,
        *(saved(random_clip(3, n, any_layout=True), tmp_path / f"{n}.bvh") for n in (1, 2, 50)),
    ]
    outputs = []
    for source in sources:
        for kind in [*KINDS, ["--for", "web"]]:
            outputs.append(tmp_path / f"{len(outputs)}.{'glb' if len(outputs) % 3 else 'gltf'}")
            reduce(source, "--tolerance", "1cm", *kind, "-o", outputs[-1])
    script = """
        const [validator, ...files] = process.argv.slice(1);
        const bytes = file => new Uint8Array(require("fs").readFileSync(file));
        const check = file => require(validator).validateBytes(bytes(file));
        Promise.all(files.map(check)).then(all => console.log(JSON.stringify(all.map(r => r.issues))));
    """
    printed = subprocess.run(
        ["node", "-e", script, VALIDATOR, *outputs], capture_output=True, check=True
    ).stdout
    reports = json.loads(printed)
    assert [report["numErrors"] for report in reports] == [0] * len(outputs), reports


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("any_layout", [False, True])
def test_bvh_holds_the_bounds_as_read_back(reduce, tmp_path, kind, any_layout):
    clip = with_t_pose(random_clip(11, 90, any_layout=any_layout, degrees=150))
    figures = reduce(saved(clip, tmp_path / "in.bvh"), "--tolerance", 0.2, *kind, "-o", tmp_path / "out.bvh")
    written = mocapstudio.load(tmp_path / "out.bvh")
    worst = np.linalg.norm(reference_positions(written) - reference_positions(clip), axis=-1).max()
    assert worst == pytest.approx(figures["position_max"]) and worst <= 0.2
    middles = [
        reference_matrices(
            c.skeleton, transforms_between(reference_transforms(c.skeleton, c.coordinates), 0.5)
        )
        for c in (written, clip)
    ]
    assert np.linalg.norm((middles[0] - middles[1])[..., :3, 3], axis=-1).max() <= 0.4
    assert (written.frame_count, written.frame_time) == (91, clip.frame_time)
    for old, new in zip(clip.skeleton.joints, written.skeleton.joints, strict=True):
        assert old == new or len(set(old.channels) & set(ROTATIONS)) == 2


@pytest.mark.parametrize("kind", [[], *KINDS[:2]])
def test_the_csv_alone_is_enough_to_play_the_motion(reduce, tmp_path, kind):
    clip, out = random_clip(5, 100), tmp_path / "keys.csv"
    figures = reduce(
        saved(clip, tmp_path / "in.bvh"), "--tolerance", "1cm", "--unit", "in", "--start", 9, *kind, "-o", out
    )
    with out.open() as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == figures["keys"] and {rows[0]["frame"], rows[-1]["frame"]} == {"9", "99"}
    seconds = np.arange(9, 100) * clip.frame_time

    def played(name, track, axes, rest):
        keys = [row for row in rows if (row["joint"], row["track"]) == (name, track)]
        times = np.array([float(key["time"]) for key in keys])
        values = np.tile(
            np.array([float(keys[0][axis]) for axis in axes]) if keys else rest, (len(seconds), 1)
        )
        for a, b, begin, end in zip(keys, keys[1:], times, times[1:], strict=False):
            ends = [[float(key[axis]) for axis in axes] for key in (a, b)]
            slopes = [[float(key[side + axis]) for axis in axes] for key, side in ((a, "out_"), (b, "in_"))]
            values[seconds >= begin] = CubicHermiteSpline([begin, end], ends, slopes)(
                seconds[seconds >= begin]
            )
        return values

    transforms = [
        (
            Rotation.from_quat(played(joint.name, "rotation", "xyzw", [0.0, 0, 0, 1])),
            played(joint.name, "translation", "xyz", 2.54 * np.array(joint.offset)),
            np.ones((len(seconds), 3)),
        )
        for joint in clip.skeleton.joints
    ]
    apart = reference_matrices(clip.skeleton, transforms)[..., :3, 3] - 2.54 * reference_positions(clip)[9:]
    assert np.linalg.norm(apart, axis=-1).max() == pytest.approx(
        figures["position_max"], abs=0.1 * ("linear" in kind) + 1e-6
    )
    assert np.linalg.norm(apart, axis=-1).max() <= 1  # chord slopes give nlerp
    assert (figures["method"], figures["players"]) == (kind[1] if kind else "cubic", {})


def test_names_stay_text_and_euler_keys_are_the_files_own(reduce, tmp_path):
    skeleton = Skeleton((Joint(0, '=SUM(1,"2")', -1, channels=ROTATIONS[:1]),))
    source = saved(Clip.from_coordinates(skeleton, 0.5, np.array([[10.0], [30], [50]])), tmp_path / "in.bvh")
    figures = reduce(source, "--count", 2, "--method", "euler-linear", "-o", tmp_path / "keys.csv")
    assert figures["key_frames"] == [0, 2]
    assert list(csv.reader((tmp_path / "keys.csv").read_text().splitlines()))[1:] == [
        [
            '\'=SUM(1,"2")',
            "Xrotation",
            "linear",
            frame,
            time,
            *(cell for number in numbers for cell in (number, "", "", "")),
        ]
        for frame, time, *numbers in (("0", "0", "10.0", "0.0", "40.0"), ("2", "1", "50.0", "40.0", "0.0"))
    ]


def test_a_bound_too_tight_for_gltf_says_so_and_keeps_the_old_file(cli, reduce, tmp_path):
    skeleton = Skeleton((Joint(0, "far", -1, channels=POSITIONS),))
    source = saved(
        Clip.from_coordinates(skeleton, 0.1, 1e9 + np.arange(30.0).reshape(10, 3) ** 2), tmp_path / "in.bvh"
    )
    (out := tmp_path / "out.glb").write_text("earlier")
    outcome = cli("reduce", source, "--tolerance", "1cm", "--unit", "cm", "-o", out)
    assert outcome.code == 1 and "too tight for glTF" in outcome.err and "'far'" in outcome.err
    assert out.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2
    assert (
        reduce(source, "--tolerance", "1cm", "--unit", "cm", "-o", tmp_path / "out.bvh")["position_max"] <= 1
    )
    assert (
        reduce(source, "--count", 5, "--unit", "cm", "-o", out)["position_max"] > 1
    )  # no bound was asked for


def test_an_added_t_pose_is_kept_with_a_hint(cli, tmp_path):
    clip = with_t_pose(mocapstudio.load(CARTWHEEL))
    source, out = saved(clip, tmp_path / "in.bvh"), tmp_path / "out.glb"
    outcome = cli("reduce", source, "--tolerance", "1cm", "-o", out)
    assert "--start 1" in outcome.err and outcome.err.count("taken to be cm") == 1
    for words in ("frames 0 to", "keys kept", "numbers stored", "worst position", "bytes", "time"):
        assert words in outcome.out
    assert_bounds_hold(out, clip, 1.0)
    assert "T-pose" not in cli("reduce", source, "--tolerance", "1cm", "--start", 0).err


def test_joint_tolerances_as_people_type_them(reduce):
    spellings = [
        ["LeftFoot,RightFoot=0.5mm"],
        ["LeftFoot=0,5mm,RightFoot=0,05 cm"],
        ["LeftFoot = 0.05", "rightfoot=0.5mm"],
    ]
    common = [WALK, "--tolerance", "1cm", "--unit", "cm"]
    counts = {
        reduce(*common, *(f"--joint-tolerance={text}" for text in texts))["keys"] for texts in spellings
    }
    assert len(counts) == 1 and counts.pop() > reduce(*common, "--joint-tolerance", "LeftFoot=0.5mm")["keys"]


def test_the_plot(reduce, tmp_path):
    from mocapstudio import reduce as reduce_clip
    from mocapstudio.reduction.sweep import sweep
    from mocapstudio.report.reduction_plot import sweep_figure

    clip = random_clip(1, 80)
    reduce(saved(clip, tmp_path / "$^$ 踊.bvh"), "--count", 30, "--plot", tmp_path / "plot.png")
    assert np.asarray(Image.open(tmp_path / "plot.png").convert("L")).std() > 10
    line = sweep_figure({"clip": sweep(reduce_clip(clip, "2mm", unit="in"))}).axes[0].lines[0]
    assert line.get_xdata() == pytest.approx(0.2 * 2.0 ** np.arange(-3, 4))
    assert line.get_ydata()[1] == pytest.approx(100 * reduce_clip(clip, "0.5mm", unit="in").key_share)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "say how far"),
        ("--tolerance 1cm --count 5", "not both"),
        ("--tolerance 0", "above zero"),
        ("--tolerance -1cm", "above zero"),
        ("--tolerance nan", "such as 1cm"),
        ("--tolerance 1parsec", "such as 1cm"),
        ("--tolerance 1e999", "above zero"),
        ("--count 0", "1 or more"),
        ("--count 3", "at least"),
        ("--ratio 5", "such as 5%"),
        ("--ratio 0.00001%", "at least"),
        ("--tolerance 1 --mode pose", "did you mean 'poses'"),
        ("--tolerance 1 --curve bezier", "linear, smooth or cubic"),
        ("--tolerance 1 --mode tracks --method quat-slerp", "--mode poses"),
        ("--tolerance 1 --method quat-slurp", "did you mean"),
        ("--tolerance 1 --method quat-slerp --curve cubic", "is not cubic"),
        ("--tolerance 1 --max-angle 0", "up to 180"),
        ("--tolerance 1 --max-angle nan", "up to 180"),
        ("--tolerance 1 --shell -1", "zero or more"),
        ("--tolerance 1 --pin 5 --start 10", "outside the range"),
        ("--tolerance 1 --start 9 --end 3", "after the end"),
        ("--tolerance 1 --joint-tolerance LeftFoot", "looks like"),
        ("--tolerance 1 --joint-tolerance LeftFot=1mm", "did you mean 'LeftFoot'"),
        ("--tolerance 1 --plot plot.jpg", ".png"),
        ("--tolerance 1 --format csv", "for a folder"),
        ("--tolerance 1 -o out.dae", ".bvh, .glb, .gltf, .fbx or .csv"),
    ],
)
def test_wrong_usage(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    outcome = cli("reduce", WALK, "-o", "out.glb", *arguments.split())
    assert (outcome.code, outcome.out) == (2, "") and words in outcome.err
    assert not list(tmp_path.iterdir())


def test_the_input_is_never_replaced(cli, tmp_path):
    source = Path(shutil.copy(WALK, tmp_path))
    for output in ([source], [tmp_path, "--format", "bvh"]):
        for given in (source, tmp_path):
            outcome = cli("reduce", given, "--tolerance", 1, "-o", *output)
            assert outcome.code and source.read_bytes() == WALK.read_bytes()


def test_a_batch_goes_on_past_bad_files_and_overwrites_nothing(cli, tmp_path):
    clips = {
        name: random_clip(seed)
        for seed, name in enumerate(["a/x.bvh", "a/sub/x.BVH", "b/X.bvh", "b/x_2.bvh"])
    }
    for name, clip in clips.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        saved(clip, tmp_path / name)
    for name in ("a/bad.bvh", "a/._x.bvh", "a/notes.txt"):
        (tmp_path / name).write_text("not a clip")
    inputs = [tmp_path / name for name in ("a", "b/X.bvh", "b/x_2.bvh", "missing.bvh", "a/x.bvh")]
    out = tmp_path / "new" / "out"
    outcome = cli(
        "reduce", *inputs, "--tolerance", 0.3, "--unit", "cm", "-o", out, "--plot", out / "all.png", "--json"
    )
    report = json.loads(outcome.out)
    assert (outcome.code, report["failed"], len(report["files"])) == (1, 2, 6)
    assert "bad.bvh" in outcome.err and "missing.bvh" in outcome.err and "2 of 6 files" in outcome.err
    written = {entry["file"]: entry["output"] for entry in report["files"] if "error" not in entry}
    assert sorted(Path(path).relative_to(out).as_posix() for path in written.values()) == [
        "X_3.glb",
        "sub/x.glb",
        "x.glb",
        "x_2.glb",
    ]
    for name, clip in clips.items():
        assert_bounds_hold(written[str(tmp_path / name)], clip, 0.3)
    assert (out / "all.png").is_file()


def test_a_batch_leaves_its_own_earlier_results_alone(cli, tmp_path):
    saved(random_clip(0), tmp_path / "x.bvh")
    for _ in range(2):
        outcome = cli("reduce", tmp_path, "--ratio", "20%", "--format", "bvh", "-o", tmp_path / "out")
        assert outcome.code == 0 and "x.bvh" in outcome.out
        assert [path.name for path in (tmp_path / "out").iterdir()] == ["x.bvh"]
    assert cli("reduce", tmp_path, "--count", 9, "-o", tmp_path / "one.glb").code == 2
    (tmp_path / "empty").mkdir()
    for others, code in (([], 1), ([tmp_path / "x.bvh"], 0)):
        outcome = cli("reduce", tmp_path / "empty", *others, "--count", 9, "-o", tmp_path / "out")
        assert outcome.code == code and "holds no .bvh" in outcome.err


def test_one_input_can_go_into_a_folder_as_when_a_pattern_matches_one_file(reduce, tmp_path):
    assert reduce(WALK, "--tolerance", 5, "-o", tmp_path / "out")["output"] == str(
        tmp_path / "out" / "walk.glb"
    )
    assert (tmp_path / "out" / "walk.glb").is_file()


def test_compare_takes_a_tolerance_or_a_count(cli, reduce, tmp_path):
    source = saved(with_t_pose(mocapstudio.load(CARTWHEEL)), tmp_path / "in.bvh")

    def compare(*arguments):
        outcome = cli("compare", source, "--unit", "cm", "--json", *arguments)
        assert outcome.err.count("T-pose") == 1
        return json.loads(outcome.out)

    result = compare("--tolerance", "2cm")
    assert result["keys"] == reduce(source, "--tolerance", 2, "--mode", "poses", "--start", 1)["key_frames"]
    assert 1.5 < result["methods"]["quat-slerp"]["position_max"] <= 2
    assert (
        compare("--tolerance", "2cm", "--methods", "euler-cardinal")["methods"]["euler-cardinal"][
            "position_max"
        ]
        <= 2
    )
    result = compare("--count", 20, "--keys", 77)
    assert len(result["keys"]) == 20 and 77 in result["keys"]
    for wrong in (["--every", 5, "--count", 9], ["--tolerance", 1, "--count", 9], ["--max-angle", 5]):
        assert cli("compare", source, *wrong).code == 2
