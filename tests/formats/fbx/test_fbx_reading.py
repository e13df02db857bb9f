"""Reading FBX, against the format's rules worked out by SciPy, and against Blender's own poses."""

import json
import random
import runpy
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError, MocapWarning
from mocapstudio.formats.fbx import reading
from mocapstudio.formats.fbx.records import Record, encoded
from tests.support.fbx_text import (
    BY_AXIS,
    ORDERS,
    UNSCALED,
    WHOLE,
    Curve,
    Model,
    R,
    S,
    T,
    Take,
    fbx_text,
    world_positions,
)
from tests.support.needs import slow
from tests.support.real_players import exported_by_blender

PIVOTS = ("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")
SECONDS = np.arange(31) / 30
ARM = [
    Model("shoulder", vectors={T: (0, 140, 0), "PreRotation": (10, 20, 30)}, order="ZXY"),
    Model("elbow", "shoulder", vectors={T: (30, 0, 0), R: (0, 15, 0)}),
    Model("hand", "elbow", vectors={T: (25, 0, 0)}),
]
SWING = {("shoulder", R, 2): Curve([0, 1], [0, 90])}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.fbx"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def off(clip, expected):
    positions = clip.positions()
    return max(
        np.abs(positions[:, clip.skeleton.index(name)] - path).max() for name, path in expected.items()
    )


def chain(rng, inherits, vectors=(), scales=None):
    """A joint for each way of inheriting, with curves on all that it can do."""
    models, curves = [], {}
    for n, inherit in enumerate(inherits):
        own = {name: rng.uniform(-40, 40, 3).round(3).tolist() for name in (T, R, *vectors)}
        models.append(
            Model(f"j{n}", f"j{n - 1}" if n else None, vectors=own, order=ORDERS[n % 6], inherit=inherit)
        )
        even = rng.uniform(0.6, 1.5, 3)
        for axis in range(3):
            for target, size in ((T, 30), (R, 170)):
                curves[f"j{n}", target, axis] = Curve([0, 0.4, 1], rng.uniform(-size, size, 3))
            if scales:
                curves[f"j{n}", S, axis] = Curve(
                    [0, 0.4, 1], even if scales == "even" else rng.uniform(0.6, 1.5, 3)
                )
    return models, Take("take", (0, 1), curves)


@pytest.mark.parametrize(
    ("inherits", "vectors", "scales"),
    [
        ([WHOLE] * 7, ("PreRotation",), None),
        ([WHOLE] * 7, ("PreRotation", "PostRotation", *PIVOTS), "uneven"),
        ([UNSCALED] * 5, ("PreRotation",), "uneven"),
        ([BY_AXIS] * 5, PIVOTS, "uneven"),
        ([BY_AXIS, BY_AXIS, UNSCALED, UNSCALED, BY_AXIS, WHOLE, WHOLE], (), "even"),
    ],
)
def test_orders_pivots_and_inheritance(saved, inherits, vectors, scales):
    models, take = chain(np.random.default_rng(1), inherits, vectors, scales)
    clip = mocapstudio.load(saved(fbx_text(models, [take])))
    assert clip.skeleton.names == tuple(model.name for model in models)
    assert off(clip, world_positions(models, take, SECONDS)) < 1e-3


def test_children_that_take_an_uneven_scale_in_different_ways(saved):
    models, take = chain(np.random.default_rng(2), [WHOLE, UNSCALED, UNSCALED], scales="uneven")
    models += [
        Model("whole", "j0", vectors={T: (5, 6, 7), R: (20, 30, 40)}),
        Model("tip", "whole", vectors={T: (9, 0, 3)}),
    ]
    assert (
        off(mocapstudio.load(saved(fbx_text(models, [take]))), world_positions(models, take, SECONDS)) < 1e-3
    )


@pytest.mark.parametrize(
    ("unit", "axes"), [(100, ("+X", "+Z", "-Y")), (2.54, ("+X", "+Y", "-Z")), (0.1, ("-Z", "-X", "-Y"))]
)
def test_units_and_axes_of_either_hand_are_turned_keys_and_all(saved, unit, axes):
    models, take = chain(np.random.default_rng(3), [WHOLE] * 3, ("PreRotation",))
    clip = mocapstudio.load(saved(fbx_text(models, [take], unit=unit, axes=axes)))
    expected = world_positions(models, take, SECONDS, unit=unit, axes=axes)
    assert off(clip, expected) < 1e-4 * unit and clip.scales is None
    assert {len(track.times) for track in clip.origin.keys.tracks} == {3}
    assert off(mocapstudio.sample(clip.origin.keys), expected) < 1e-4 * unit


def test_sparse_keys_are_the_same_curves_between_frames_and_end_with_the_take(saved):
    curves = {
        ("shoulder", R, 0): Curve([0, 0.5, 0.9, 3], [0, 400, -30, 10], "cubic", [50, -80, 20, 0]),
        ("shoulder", T, 1): Curve([0.45, 0.8], [140, 150], "hold"),
        ("elbow", R, 2): Curve([0.3, 0.71], [0, 80]),
    }
    clip = mocapstudio.load(saved(fbx_text(ARM, [take := Take("t", (0.2, 1.2), curves)])))
    keys, frames = clip.origin.keys, np.arange(0, 30.1, 0.25)
    assert off(mocapstudio.sample(keys, frames), world_positions(ARM, take, 0.2 + frames / 30)) < 2e-3
    moving = {
        track.curve.name: track.times.round(6).tolist() for track in keys.tracks if len(track.times) > 1
    }
    assert moving == {"hermite": [0, 9, 21, 30], "hold": [7.5, 18], "linear": [3, 15.3]}
    assert clip.coordinates.max() > 399  # the winding too


def test_a_curve_that_no_track_follows_is_baked_beside_those_that_stay(saved):
    curves = {("shoulder", R, axis): Curve([0, 1], [0, 50]) for axis in range(3)}
    curves["shoulder", T, 0] = Curve([0, 1], [0, 50], "weighted", [0, 0])
    clip = mocapstudio.load(saved(fbx_text(ARM, [Take("t", (0, 1), curves)])))
    assert [len(track.times) for track in clip.origin.keys.tracks] == [31, 2, 2, 2]
    u = np.linspace(0, 1, 4001)  # the Bézier, with handles 0.6 of the span long
    time, value = 3 * u * (1 - u) * (0.6 * (1 - u) + 0.4 * u) + u**3, 50 * (3 * u * u * (1 - u) + u**3)
    assert (
        np.abs(
            mocapstudio.sample(clip.origin.keys).positions()[:, 0, 0] - np.interp(SECONDS, time, value)
        ).max()
        < 0.02
    )


def test_layers_add_up(saved):
    take = Take("t", (0, 1), SWING, {("shoulder", R, 2): Curve([0, 0.5, 1], [0, 25, 0])})
    assert off(mocapstudio.load(saved(fbx_text(ARM, [take]))), world_positions(ARM, take, SECONDS)) < 1e-3


def test_takes_their_spans_and_the_rate(saved, cli):
    later = {("elbow", R, 2): Curve([2, 2.5], [0, 60])}
    takes = [Take("Take 001", (0, 9), {}), Take("swing", (0, 1), SWING), Take("bend", None, later)]
    path = saved(fbx_text(ARM, takes, rate=29.97))
    first, second = mocapstudio.load(path), mocapstudio.load(path, animation="BEND", fps=60)
    assert (first.origin.animations, first.origin.animation) == (("swing", "bend"), "swing")
    assert (first.frame_count, first.frame_time) == (31, pytest.approx(1001 / 30000, rel=1e-12))
    assert off(second, world_positions(ARM, takes[2], 2 + np.arange(31) / 60)) < 1e-4
    refused = cli("info", path, "--animation", "swng")
    assert refused.code == 2 and "did you mean 'swing'" in refused.err


def test_keys_finer_than_the_stated_rate_are_a_warning(saved):
    curves = {("elbow", R, 0): Curve(np.arange(121) / 120, np.sin(np.arange(121)))}
    with pytest.warns(MocapWarning, match="states 24 frames a second, but has 120 keys.*fps=120"):
        assert mocapstudio.load(saved(fbx_text(ARM, [Take("t", (0, 1), curves)], rate=24))).frame_count == 25


def test_only_what_carries_a_joint_is_in_the_skeleton_and_nothing_else_is_read(saved):
    models = [
        Model("rig", kind="Null", vectors={T: (1, 2, 3), R: (-90, 0, 0), S: (100, 100, 100)}),
        Model("cart", "rig", "Mesh"),
        Model("hips", "cart", vectors={T: (0, 0, 1)}),
        Model("hips_end", "hips", "Null", {T: (0, 0.2, 0)}),
        *(Model(kind, "hips", kind) for kind in ("Camera", "Light", "Mesh")),
        Model("target", kind="Null"),
    ]
    curves = {(name, T, 0): Curve([0, 1], [0, 2]) for name in ("cart", "Camera", "target")}
    texture = ' Video: 7, "Video::a", "Clip" {\n  RelativeFilename: "../lost.png"\n }\n'
    clip = mocapstudio.load(saved(fbx_text(models, [take := Take("t", (0, 1), curves)], objects=texture)))
    assert clip.skeleton.names == ("cart", "hips", "hips_end") and clip.skeleton.joints[2].is_end_site
    expected = world_positions(models, take, SECONDS)
    assert off(clip, {name: expected[name] for name in clip.skeleton.names}) < 1e-4
    assert clip.scales is None and clip.skeleton.offsets[1] == pytest.approx([0, 0, 100])


def test_plain_objects_that_move_and_a_skeleton_alone(saved):
    models = [Model("floor", kind="Mesh"), Model("ball", kind="Mesh")]
    clip = mocapstudio.load(
        saved(fbx_text(models, [Take("t", (0, 1), {("ball", T, 1): Curve([0, 1], [9, 0])})]))
    )
    assert clip.skeleton.names == ("ball",) and clip.positions()[15, 0] == pytest.approx([0, 4.5, 0])
    alone = mocapstudio.load(saved(fbx_text(ARM)))
    assert (alone.frame_count, alone.origin.animations) == (0, ())
    assert off(mocapstudio.Clip.at_rest(alone.skeleton), world_positions(ARM, Take("", None, {}), [0])) < 1e-6


def test_repeated_names_are_told_apart(saved):
    with pytest.warns(MocapWarning, match="a second joint is named 'elbow'"):
        clip = mocapstudio.load(saved(fbx_text(ARM).replace("::hand", "::elbow")))
    assert clip.skeleton.names == ("shoulder", "elbow", "elbow_2")


GOOD = fbx_text(ARM, [Take("t", (0, 1), SWING)])
BAD = {
    "the file is empty": "",
    "this is not an FBX file": "Some notes\n" * 20,
    "this is a BVH file": "HIERARCHY\nROOT Hips\n{\n" * 20,
    "cut short": GOOD[: GOOD.index('C: "OP"')],
    "no skeleton, and nothing in it is animated": fbx_text([Model("cube", kind="Mesh")]),
    "exceed the limit": fbx_text(ARM, [Take("t", (0, 1e8), SWING)]),
    "frame rate is 0": fbx_text(ARM, [Take("t", (0, 1), SWING)], rate=0),
    "unit is -1 cm": fbx_text(ARM, unit=-1),
    "axes are not three": fbx_text(ARM, axes=("+X", "+X", "+Z")),
    "'elbow' is NaN, or too large": GOOD.replace("30,0,0", "1e300,0,0"),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_with_its_cause(saved, cli, cause):
    done = cli("info", path := saved(BAD[cause]))
    assert done.code == 1 and f"{path}: " in done.err and cause in done.err


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("import os; os.abort()", "crashed"), ("while True: pass", "did not finish"), ("1 / 0", "ZeroDivision")],
)
def test_a_fault_in_ufbx_is_only_an_error(saved, tmp_path, monkeypatch, fault, cause):
    saved(f"from enum import Enum\nFileFormat = Enum('F', 'FBX UNKNOWN')\nUfbxError = KeyError\n"
          f"def load_memory(*given, **options):\n    {fault}\n", "ufbx.py")  # fmt: skip
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(reading, "PATIENCE", 0.3 if "True" in fault else 30)
    with pytest.raises(MocapError, match=cause):
        mocapstudio.load(saved(GOOD))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the child's memory")
def test_a_small_file_may_not_unpack_to_a_huge_one(saved):
    keys = [
        Record(name, [np.zeros(20_000_000, kind)])
        for name, kind in (("KeyTime", "<i8"), ("KeyValueFloat", "<f4"))
    ]
    curves = [Record("AnimationCurve", [np.int64(1), "\0\x01AnimCurve", ""], keys)]
    with pytest.raises(MocapError, match="unpacks past the limit"):
        mocapstudio.load(saved(encoded([Record("Objects", (), curves)])))


@slow
def test_damaged_files_raise_only_the_projects_error(tmp_path):
    case, outcomes = runpy.run_path(Path(__file__).parents[3] / "tools/fuzzing/fbx.py")["case"], Counter()
    for seed in range(30):
        path, options = case(random.Random(seed), tmp_path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MocapWarning)
            try:
                outcomes[bool(np.isfinite(mocapstudio.load(path, **options).positions()).all())] += 1
            except MocapError:
                outcomes["refused"] += 1
    assert set(outcomes) == {True, "refused"}


@pytest.mark.usefixtures("no_plots")
def test_a_folder_is_read_by_worker_processes(saved, cli, tmp_path):
    saved(GOOD), saved("\ufeff" + GOOD.replace("\n", "\r\n"), "b.FBX"), saved(GOOD[:900], "c.fbx")
    done = cli("reduce", tmp_path, "--tolerance", "1mm", "--jobs", 2, "--json")
    assert ["error" in row for row in json.loads(done.out)["files"]] == [False, False, True]
    done = cli("evaluate", tmp_path, "-o", tmp_path / "out", "--every", 4, "--methods", "hold", "--jobs", 2)
    assert "c.fbx" in done.err and "hold" in done.out


def test_what_blender_exports_is_what_blender_shows(tmp_path):
    exports = {
        "plain": {},
        "metres": {"apply_scale_options": "FBX_SCALE_ALL", "axis_forward": "Y", "axis_up": "Z", "fps": 29.97},
        "x_up": {"axis_forward": "-Y", "axis_up": "X", "primary_bone_axis": "X", "secondary_bone_axis": "Z"},
        "limb": {"armature_nodetype": "LIMBNODE", "add_leaf_bones": False, "bake_anim_use_all_bones": False},
        "stretched": {"stretch": 0.3, "armature_nodetype": "ROOT"},
    }
    for name, (path, places) in exported_by_blender(tmp_path, exports).items():
        clip = mocapstudio.load(path)
        assert clip.frame_count == 25 and (clip.scales is None) == (name != "stretched")
        assert 1 / clip.frame_time == pytest.approx(exports[name].get("fps", 30), rel=1e-5)
        # Blender says that its forward is FBX's front, whichever axes it exports to.
        expected = {bone: np.array(path)[:, [0, 2, 1]] * [1, 1, -1] for bone, path in places.items()}
        assert off(clip, expected) < 0.005, name
