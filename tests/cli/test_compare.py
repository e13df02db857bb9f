import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

import mocapstudio
from mocapstudio.interpolation.methods import METHODS
from tests.support.clips import random_clip, reference_matrices, reference_transforms
from tests.support.needs import EXPECTED, real_file

WALK = mocapstudio.sample_path("walk")


def compared(cli, *arguments):
    outcome = cli("compare", *arguments, "--json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def test_every_figure_equals_a_direct_calculation_with_scipy(cli, tmp_path):
    clip = random_clip(11, frames=3000)  # long enough to be scored in several chunks
    mocapstudio.save(clip, tmp_path / "clip.bvh")
    keys = sorted({*range(5, 2900, 12), 2900, 100})
    frames = np.setdiff1d(np.arange(5, 2901), keys)
    truth = list(reference_transforms(clip.skeleton, clip.coordinates[frames]))
    made = [
        (
            Slerp(keys, rotation)(frames),
            np.column_stack([np.interp(frames, keys, axis) for axis in translation.T]),
            np.ones((len(frames), 3)),
        )
        for rotation, translation, _ in reference_transforms(clip.skeleton, clip.coordinates[keys])
    ]
    apart = reference_matrices(clip.skeleton, made) - reference_matrices(clip.skeleton, truth)
    distances = np.linalg.norm(apart[..., :3, 3], axis=-1) * 2.54
    turned = [
        a[0].inv() * b[0] for a, b, j in zip(made, truth, clip.skeleton.joints, strict=True) if j.channels
    ]
    angles = np.degrees(Rotation.concatenate(turned).magnitude())
    row, node = np.unravel_index(distances.argmax(), distances.shape)

    flags = ["--every", 12, "--keys", 100, "--start", 5, "--end", 2900, "--unit", "in"]
    result = compared(cli, tmp_path / "clip.bvh", *flags)
    assert (result["keys"], result["scored_frames"], result["unit"]) == (keys, len(frames), "cm")
    expected = {
        "position_mean": distances.mean(),
        "position_rms": np.sqrt((distances**2).mean()),
        "position_max": distances.max(),
        "rotation_mean": angles.mean(),
        "rotation_max": angles.max(),
        "worst_joint": clip.skeleton.names[node],
        "worst_frame": frames[row],
    }
    assert {name: result["methods"]["quat-slerp"][name] for name in expected} == pytest.approx(expected)


def test_with_no_options_every_method_is_ranked(cli):
    result = compared(cli, WALK)
    means = [round(score["position_mean"], 9) for score in result["methods"].values()]
    assert set(result["methods"]) == set(METHODS)
    assert means == sorted(means)
    rows = [line.split() for line in cli("compare", WALK).out.splitlines() if line[:2].strip().isdigit()]
    assert [row[1] for row in rows] == list(result["methods"])
    assert [float(row[2]) for row in rows] == pytest.approx(means, rel=0.01)


def test_only_frames_between_listed_keys_are_scored(cli):
    result = compared(cli, WALK, "--keys", "25,1,10")
    assert (result["keys"], result["scored_frames"]) == ([1, 10, 25], 22)


def test_an_added_t_pose_is_left_out_unless_asked_for(cli, tmp_path):
    walk = mocapstudio.load(WALK)
    rows = np.vstack([np.zeros(walk.coordinates.shape[1]), walk.coordinates])
    mocapstudio.save(
        mocapstudio.Clip.from_coordinates(walk.skeleton, walk.frame_time, rows), tmp_path / "t.bvh"
    )
    assert "T-pose" in cli("compare", tmp_path / "t.bvh").err
    assert compared(cli, tmp_path / "t.bvh")["keys"][:2] == [1, 11]
    assert compared(cli, tmp_path / "t.bvh", "--start", 0)["keys"][:2] == [0, 10]
    assert "T-pose" not in cli("compare", WALK).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--every", 0], "1 or more"),
        (["--every", 1], "too few frames"),
        (["--keys", "5"], "too few frames"),
        (["--keys", "1,9999"], "0 to 330"),
        (["--start", 50, "--end", 10], "after the end"),
        (["--unit", "furlong"], "furlong"),
        (["--methods", "slerp"], "did you mean 'quat-slerp'"),
    ],
)
def test_wrong_usage_exits_2_with_its_cause(cli, flags, cause):
    outcome = cli("compare", WALK, *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_missing_file_exits_1_with_a_near_match(cli):
    outcome = cli("compare", WALK.with_name("wlak.bvh"))
    assert outcome.code == 1
    assert "did you mean 'walk.bvh'" in outcome.err


def test_the_dance_gives_the_figures_of_scipys_slerp(cli):
    result = compared(cli, real_file("cmu/05_20.bvh"), "--every", 8)
    assert (len(result["keys"]), result["scored_frames"]) == (138, 957)
    assert result["methods"]["quat-slerp"]["position_mean"] == pytest.approx(0.064522, abs=5e-7)
    assert result["methods"]["quat-slerp"]["position_max"] == pytest.approx(6.197011, abs=5e-7)


def test_the_rational_spline_beats_slerp_on_a_real_walk(cli):
    methods = compared(cli, real_file("cmu/12_01.bvh"), "--every", 10)["methods"]
    assert methods["quat-rational"]["rotation_mean"] < methods["quat-slerp"]["rotation_mean"]
    assert methods["quat-rational"]["rotation_max"] < methods["quat-slerp"]["rotation_max"]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("cmu/")])
def test_every_cmu_t_pose_is_found(cli, name):
    assert compared(cli, real_file(name), "--end", 30, "--methods", "quat-slerp")["keys"] == [1, 11, 21, 30]


def test_methods_that_miss_their_keys_are_marked(cli):
    missing = {
        name for name, score in compared(cli, WALK)["methods"].items() if not score["passes_through_keys"]
    }
    *lines, note = cli("compare", WALK).out.partition("\n\nWhat makes")[0].splitlines()
    assert missing == {line.split()[1] for line in lines if "*" in line} == {"euler-bezier", "euler-bspline"}
    assert note == "* does not pass through every key"


def test_more_metrics_and_each_joints_are_shown_when_asked_for(cli):
    flags = WALK, "--methods", "quat-slerp", "--joints", "head,hips", "--per-joint"
    result = compared(cli, *flags)
    score = result["methods"]["quat-slerp"]
    lines = [
        line.replace(",", "").split() for line in cli("compare", *flags, "--metrics", "jerk").out.splitlines()
    ]
    shown = {words[0]: float(words[-1]) for words in lines if words and words[0] in ("original", "Head")}
    assert list(score["joints"]) == ["Hips", "Head"]
    assert shown == pytest.approx(
        {"original": result["original"]["jerk"], "Head": score["joints"]["Head"]["jerk"]}, 0.01
    )


def test_with_the_original_translation_the_root_has_no_error(cli):
    methods = compared(cli, WALK, "--translation", "original", "--joints", "Hips")["methods"]
    assert set(methods) == set(METHODS) and max(s["position_max"] for s in methods.values()) < 1e-12
