import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Clip
from mocapstudio.interpolation.choices import choose, is_registered
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.interpolation.methods import METHODS, MethodError
from mocapstudio.interpolation.plugin_loading import load_plugin_file
from mocapstudio.interpolation.plugins import method
from mocapstudio.model.reshaping import reordered, scaled
from tests.support.clips import random_clip

WALK = mocapstudio.sample_path("walk")
ERRORS = ("position_mean", "rotation_mean", "velocity_mean", "l2q", "l2p", "npss")


def compared(cli, *arguments):
    outcome = cli("compare", *arguments, "--json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def assert_alike(methods, one, other, rel=1e-9):
    assert [methods[one][n] for n in ERRORS] == pytest.approx([methods[other][n] for n in ERRORS], rel=rel)


def test_the_manuals_plugin_runs_and_beats_straight_lines(cli, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
    (tmp_path / "akima.py").write_text(re.search(r"```python\n(# akima\.py\n.*?)```", manual, re.S)[1])
    flags = "--plugin", tmp_path / "akima.py"
    methods = compared(cli, WALK, *flags, "--methods", "akima,quat-nlerp", "--every", 8)["methods"]
    assert list(methods) == ["akima", "quat-nlerp"] and methods["akima"]["passes_through_keys"]
    assert "Akima" in cli("methods", *flags).out


def test_a_plugin_scores_as_the_method_that_it_copies_and_may_print(cli, plugin):
    methods = compared(cli, WALK, "--plugin", plugin("print('chatter'); rotations = -3 * rotations"))[
        "methods"
    ]
    assert_alike(methods, "mine", "hold")


def test_a_plugin_gets_copies_of_the_keys_and_nothing_else():
    clip, seen = random_clip(1, any_layout=True), []

    @method("Spy")
    def spy(keys):
        seen.append(keys)
        index = np.searchsorted(keys.key_frames, keys.frames, "right") - 1
        made = keys.rotations[index], keys.translations[index]
        keys.translations[:] = keys.frames[:] = 0
        return made

    before = clip.positions()
    made = mocapstudio.interpolate(clip, "spy", keys=[3, 9, 30])
    (keys,) = seen
    arrays = [value for value in vars(keys).values() if isinstance(value, np.ndarray)]
    assert [len(array) for array in arrays] == [3, 3, 3, 28] and all(array.base is None for array in arrays)
    np.testing.assert_array_equal(clip.positions(), before)
    np.testing.assert_allclose(made.positions()[[0, 3, 9, 30, 39]], before[[0, 3, 9, 30, 39]], atol=1e-9)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("rotations = rotations[1:]", r"rotations have the shape \(330, "),
        ("translations[7, 2, 1] = np.nan", "translations hold NaN or infinity, first at joint '.+', frame 7"),
        ("rotations[5] = 0", "zero quaternion"),
        ("translations *= 1e200", "too large"),
        ("rotations = None", "not an array of real numbers"),
        ("return rotations", "not \\(rotations, translations\\)"),
        ("1 / 0", r"ZeroDivisionError: division by zero \(mine.py, line 11\)"),
        ("sys.exit(3)", r"sys.exit\(3\)"),
    ],
)
def test_a_failing_plugin_is_named_and_the_others_go_on(cli, plugin, body, cause):
    outcome = cli("compare", WALK, "--plugin", plugin(body), "--methods", "mine,hold", "--json")
    result = json.loads(outcome.out)
    assert (outcome.code, list(result["methods"])) == (0, ["hold"])
    assert re.search(cause, result["failed"]["mine"]) and "method 'mine' failed" in outcome.err
    with pytest.raises(MethodError, match="'mine'"):
        KeyedMotion(mocapstudio.load(WALK), np.array([0, 20]), choose("mine"))
    assert cli("compare", WALK, "--methods", "mine").code == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ("def (", "SyntaxError"),
        ("x = 1", "no function in it is marked"),
        (
            "from mocapstudio.interpolation.plugins import method\nmethod('ok')(len)\nmethod('hold')(len)",
            "taken",
        ),
        ("from mocapstudio.interpolation.plugins import method\nmethod('a,b')(len)", "a method's name is"),
    ],
)
def test_a_plugin_file_that_cannot_load_is_explained_and_adds_nothing(cli, tmp_path, text, cause):
    if text:
        (tmp_path / "bad.py").write_text(text)
    outcome = cli("methods", "--plugin", tmp_path / "bad.py")
    assert outcome.code == 1 and "bad.py" in outcome.err and cause in outcome.err
    assert "ok" not in METHODS


def test_two_files_cannot_share_a_name(plugin, tmp_path):
    load_plugin_file(plugin())
    (tmp_path / "copy.py").write_text(plugin().read_text())
    with pytest.raises(mocapstudio.MocapError, match="has a method 'mine' too"):
        load_plugin_file(tmp_path / "copy.py")


def test_an_entry_point_loads_only_when_it_is_wanted(cli, plugin, monkeypatch):
    file = plugin(name="packaged")
    (info := file.parent / "lab-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[mocapstudio.methods]\nlab_net = packaged:packaged\nrotten = gone:f\n"
    )
    monkeypatch.syspath_prepend(file.parent)
    compared(cli, WALK, "--methods", "hold")
    assert not is_registered("lab-net") and "packaged" not in sys.modules
    assert_alike(compared(cli, WALK, "--methods", "hold,lab-net")["methods"], "lab-net", "hold")
    listed = cli("methods", "--json")
    assert "'rotten' failed" in listed.err
    assert list(json.loads(listed.out)["methods"])[-2:] == ["hold", "lab-net"]
    del sys.modules["packaged"]


@pytest.fixture
def captured(tmp_path):
    """A walk after an added T-pose, and slerp's version of it."""
    walk = mocapstudio.load(WALK)
    rows = np.vstack([np.zeros(walk.coordinates.shape[1]), walk.coordinates])
    clip = Clip.from_coordinates(walk.skeleton, walk.frame_time, rows)
    mocapstudio.save(clip, tmp_path / "walk.bvh")
    return tmp_path / "walk.bvh", mocapstudio.interpolate(clip, every=10)


@pytest.mark.parametrize("suffix", [".bvh", ".npz"])
@pytest.mark.parametrize(
    ("frames", "flags"),
    [(slice(None), []), (slice(1, None), []), (slice(21, 92), ["--start", 21, "--end", 91])],
)
def test_a_prediction_is_laid_on_the_right_frames(cli, captured, tmp_path, suffix, frames, flags):
    file, made = captured
    mocapstudio.save(reordered(made.at(frames), "XYZ"), tmp_path / f"made{suffix}")
    methods = compared(cli, file, *flags, "--prediction", f"My net={tmp_path}/made{suffix}")["methods"]
    assert_alike(methods, "My net", "quat-slerp", rel=1e-6)
    assert methods["My net"]["passes_through_keys"]


def test_converts_own_npz_and_a_models_bare_arrays_are_read(cli, captured, tmp_path):
    (file, made), span = captured, ["--start", 21, "--end", 91]
    assert cli("convert", file, tmp_path / "a.npz", "--every", 10, *span, "--unit", "in").code == 0
    joints = [node for node, joint in enumerate(made.skeleton.joints) if not joint.is_end_site]
    arrays = {"rotations": made.rotations[:, joints], "translations": made.translations[:, 0] + [0, 1, 0]}
    np.savez(tmp_path / "b.npz", **{name: array.astype(np.float32) for name, array in arrays.items()})
    flags = ["--prediction", tmp_path / "a.npz", "--prediction", tmp_path / "b.npz"]
    methods = compared(cli, file, *span, *flags)["methods"]
    assert_alike(methods, "a", "quat-slerp")
    assert not methods["b"]["passes_through_keys"]
    assert_alike(
        compared(cli, file, *span, *flags, "--translation", "cubic")["methods"], "b", "quat-slerp", 1e-4
    )
    assert "covers frames 21 to 91" in cli("compare", file, *flags).err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda made: made.at(slice(50)), "has 50 frames, and needs 332 (frames 0 to 331) or 331"),
        (lambda made: scaled(made, 10), "bones are 10 times the clip's"),
        (lambda made: Clip.from_coordinates(made.skeleton, 0.5, made.coordinates), "0.5 s a frame"),
        (
            lambda made: Clip.from_coordinates(
                random_clip(1).skeleton, made.frame_time, random_clip(1).coordinates
            ),
            "has no joint 'Hips'",
        ),
    ],
)
def test_a_prediction_that_does_not_match_is_refused(cli, captured, tmp_path, spoil, cause):
    mocapstudio.save(spoil(captured[1]), tmp_path / "made.bvh")
    outcome = cli("compare", captured[0], "--prediction", f"net={tmp_path}/made.bvh")
    assert outcome.code == 1 and "made.bvh" in outcome.err and cause in outcome.err


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (None, "not a whole .npz"),
        ({"positions": np.zeros((9, 3, 3))}, "no array 'rotations'"),
        ({"rotations": np.array([None]), "translations": 0}, "plain arrays"),
        ({"rotations": np.full((9, 3, 4), np.nan), "translations": np.zeros((9, 3))}, "NaN"),
        ({"rotations": np.ones((9, 3, 4)), "translations": np.zeros((9, 3))}, "has 3 nodes"),
        ({"format_version": 99}, "newer"),
    ],
)
def test_a_bad_npz_is_explained(cli, tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays) if arrays else (tmp_path / "a.npz").write_text("text")
    outcome = cli("compare", WALK, "--prediction", f"net={tmp_path}/a.npz")
    assert outcome.code == 1 and cause in outcome.err
