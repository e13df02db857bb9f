"""Real files of every format but BVH, against positions that other programs worked out."""

import functools

import numpy as np
import pytest

import mocapstudio
from tests.support.needs import FOREIGN, crossed, foreign_file, real_clip, share
from tests.support.real_players import in_blender

pytestmark = pytest.mark.filterwarnings("ignore::mocapstudio.MocapWarning")
PROBED = [name for name, entry in FOREIGN.items() if "probe" in entry]
MARKERS = [name for name in PROBED if "markers" in FOREIGN[name]]


@functools.cache
def loaded(name):
    return mocapstudio.load(foreign_file(name), animation=FOREIGN[name].get("animation"))


@pytest.mark.parametrize("name", [name for name in PROBED if name.endswith((".amc", ".c3d", ".trc"))])
def test_positions_rate_and_length(name):
    clip, expected = loaded(name), FOREIGN[name]
    assert clip.frame_count == expected["frames"]
    assert 1 / clip.frame_time == pytest.approx(expected["frame_rate"])
    positions = clip.positions()[expected["probe"]["frame"]]
    for joint, place in expected["probe"]["positions_cm"].items():
        assert positions[clip.skeleton.index(joint)] == pytest.approx(place, abs=1e-3)
    for bone, place in expected["probe"].get("bone_ends_cm", {}).items():
        end = clip.skeleton.children[clip.skeleton.index(bone)][0]
        assert positions[end] == pytest.approx(place, abs=1e-3)


@pytest.mark.parametrize("name", MARKERS)
def test_markers_and_their_gaps(name):
    facts, expected = mocapstudio.info(foreign_file(name)).to_dict(), FOREIGN[name]
    if name == "c3d/jogging.c3d":  # it lists 68 of its points as angles, forces, moments, powers or scalars
        expected = {"markers": 277 - 68, "missing": 14}
    assert (facts["markers"], facts["missing"]) == (expected["markers"], expected["missing"])


@pytest.mark.parametrize("name", [name for name in MARKERS if name.endswith(".c3d")])
def test_every_sample_is_what_ezc3d_reads(name):
    ezc3d = pytest.importorskip("ezc3d")
    theirs, clip = ezc3d.c3d(str(foreign_file(name))), loaded(name)
    point = theirs["parameters"]["POINT"]
    labels = point["LABELS"]["value"] + point.get("LABELS2", {"value": []})["value"]
    points = theirs["data"]["points"][:3, [labels.index(label) for label in clip.skeleton.names]].T
    centimetres = {"mm": 0.1, "m": 100}[point["UNITS"]["value"][0]]
    np.testing.assert_allclose(clip.positions(), points * centimetres, atol=1e-3)


def test_a_cmu_take_agrees_with_its_bvh_from_the_hips_down():
    amc, bvh = loaded("amc/02_02.amc"), real_clip("cmu/02_02.bvh")
    bones = {"femur": "UpLeg", "tibia": "Leg", "foot": "Foot", "toes": "ToeBase", "toes_End": "ToeBase_End"}
    pairs = {"root": "Hips"} | {s[0].lower() + a: s + b for s in ("Left", "Right") for a, b in bones.items()}
    ours = amc.positions()[:, [amc.skeleton.index(name) for name in pairs]]
    theirs = bvh.positions()[1:, [bvh.skeleton.index(name) for name in pairs.values()]] * 2.54 / 0.45
    assert np.abs(ours - theirs).max() < 0.01


@pytest.mark.parametrize(("name", "suffix"), crossed(PROBED, [".bvh", ".npz", ".glb", ".fbx"]))
def test_positions_survive_each_writer(name, suffix, tmp_path):
    clip = loaded(name)
    if suffix == ".glb":  # from its file, a character keeps its meshes
        mocapstudio.convert(foreign_file(name), tmp_path / "out.glb", animation=clip.origin.animation)
    else:
        mocapstudio.convert(clip, tmp_path / f"out{suffix}")
    again = mocapstudio.load(tmp_path / f"out{suffix}")
    positions = again.positions()[:, [again.skeleton.index(node) for node in clip.skeleton.names]]
    expected = clip.positions()
    if clip.skeleton.up == "Z" and again.skeleton.up == "Y":
        expected = expected[..., [0, 2, 1]] * [1, 1, -1]
    assert np.nanmax(np.abs(positions - expected)) < 0.01
    assert not np.isnan(positions[~np.isnan(expected)]).any()
    assert again.frame_time == pytest.approx(clip.frame_time)


@pytest.mark.parametrize("name", share(PROBED, 2))
def test_the_verbs_take_it(name, cli, tmp_path):
    chosen = ("--animation", FOREIGN[name]["animation"]) if FOREIGN[name].get("animation") else ()
    for verb, *more in (
        ("info", "--json"),
        ("compare", "--every", 2, "--methods", "quat-slerp,euler-cardinal", "--json"),
        ("trace", "-o", tmp_path / "traces.csv", "--velocities"),
    ):
        outcome = cli(verb, foreign_file(name), *more, *chosen)
        assert outcome.code == 0, outcome.err
        assert "file's unit is taken" not in outcome.err


def test_blender_plays_the_bvh_of_a_scaled_rig_a_turned_one_and_markers(tmp_path):
    names = "fbx/maya_kenney_character_7700_binary.fbx", "gltf/cesium_man.gltf", "trc/walk_free_01.trc"
    clips = {
        tmp_path / f"{n}.bvh": loaded(name).at(slice(12)) for n, name in enumerate((*names, "amc/49_04.amc"))
    }
    for path, clip in clips.items():
        mocapstudio.save(clip, path)
    joints = {
        path: [n for n, joint in enumerate(c.skeleton.joints) if not joint.is_end_site]
        for path, c in clips.items()
    }
    points = {
        path: mocapstudio.from_arrays(
            clip.positions()[:, joints[path]],
            fps=round(1 / clip.frame_time),
            layout="positions",
            names=[clip.skeleton.names[node] for node in joints[path]],
        )
        for path, clip in clips.items()
    }
    for path, shown in in_blender(points).items():
        assert np.abs(100 * shown.positions[::2] - points[path].positions()).max() < 0.01, path
