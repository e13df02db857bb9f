import copy
import json
import re
import warnings
from pathlib import Path

import msgspec
import numpy as np
import pytest

import mocapstudio
from mocapstudio.document.figure_files import load_figure, save_figure
from mocapstudio.document.performances import SavedPerformance, restored_performance, saved_performance
from mocapstudio.problems import MocapError, MocapWarning
from mocapstudio.rig.figure import Figure
from tools.make_examples import robot_arm

TESTS = Path(__file__).parents[1]
KEPT = TESTS / "saved" / "version1.figure.json"
ODD_VALUES = [
    None,
    True,
    -1,
    1e300,
    "",
    "Slide",
    "ball",
    [],
    [0, 0, 0],
    [5, -5],
    [1e15] * 3,
    ["angle"],
    [[]],
    {},
]


def written(content, folder):
    (path := folder / "edited.figure.json").write_text(json.dumps(content))
    return path


def test_the_kept_file_still_loads_and_saves_the_same(tmp_path):
    figure = load_figure(KEPT)
    assert figure.position("Slide") == pytest.approx([-8, 5, 0])
    assert (figure.link("Hinge").limits.high, figure.link("Ball").limits.twist.low) == (120, -20)
    save_figure(figure, tmp_path / "again.figure.json")
    assert json.loads((tmp_path / "again.figure.json").read_text()) == json.loads(KEPT.read_text())


def test_an_empty_figure_is_not_written(tmp_path):
    with pytest.raises(MocapError, match="nothing to save"):
        save_figure(Figure(), tmp_path / "none.figure.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"parent": "Slide"}, "cycle"),
        ({"parent": "Rooot"}, "did you mean 'Root'"),
        ({"name": "Ball"}, "already a link 'Ball'|is no link"),
        ({"travel": [5, 1]}, "'Hinge', the lower limit"),
        ({"pose": [1, 2]}, "its pose must be a number"),
        ({"axis": [0, 0, 0]}, "all zeros"),
        ({"lenght": 3}, "unknown field"),
    ],
)
def test_mistakes_are_named(change, cause, tmp_path):
    content = json.loads(KEPT.read_text())
    content["links"][1] |= change
    with pytest.raises(MocapError, match=rf"edited\.figure\.json.*({cause})"):
        load_figure(written(content, tmp_path))


def test_a_pose_beyond_the_limits_is_held_with_a_warning(tmp_path):
    content = json.loads(KEPT.read_text())
    content["links"][1]["pose"] = [500]
    with pytest.warns(MocapWarning, match="outside its limits"):
        assert load_figure(written(content, tmp_path)).values("Hinge") == (120,)


def test_any_edit_gives_a_clear_error_or_a_figure_that_works(tmp_path):
    kept, outcomes = json.loads(KEPT.read_text()), set()
    keys = sorted({key for link in kept["links"] for key in link} | {"channels"})
    for index, key, value in ((i, k, v) for i in range(4) for k in keys for v in ODD_VALUES):
        content = copy.deepcopy(kept)
        content["links"][index][key] = value
        try:
            with warnings.catch_warnings(action="ignore", category=MocapWarning):
                figure = load_figure(written(content, tmp_path))
        except MocapError as error:
            outcomes.add("refused")
            assert "edited.figure.json" in str(error)
        else:
            outcomes.add("loaded")
            assert np.isfinite(figure.reach(figure.links[index].id, (1, 2, 3)).matrices).all()
    assert outcomes == {"refused", "loaded"}


def test_keys_are_saved_by_name():
    figure, keys = robot_arm()
    figure = figure.rename("Wrist", "Hand")
    content = msgspec.json.encode(saved_performance(keys, figure))
    restored = restored_performance(msgspec.json.decode(content, type=SavedPerformance), figure)
    assert np.array_equal(restored.pose_at(figure, 50).pose, keys.pose_at(figure, 50).pose)
    for old, new, cause in [
        (b'"Hand"', b'"Paw"', "no joint"),
        (b'"frames":145', b'"frames":9', "outside"),
        (b'"linear"', b'"linear","options":{"x":1}', "option"),
        (b"euler-cardinal", b"euler", "no method"),
    ]:
        with pytest.raises(MocapError, match=cause):
            restored_performance(
                msgspec.json.decode(content.replace(old, new), type=SavedPerformance), figure
            )


def test_the_manuals_example(tmp_path, monkeypatch):
    (code,) = re.findall(
        r"```python\n(.*?)```", (TESTS.parent / "docs" / "figures.md").read_text("utf-8"), re.S
    )
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    clip = mocapstudio.load("arm.bvh")
    assert clip.positions()[48, clip.skeleton.index("Hand_End")] == pytest.approx([25, 30, 10], abs=1e-3)
    assert load_figure("arm.figure.json").length("Upper") == 30
