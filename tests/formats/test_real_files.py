"""Real files from many exporters, against the outcomes and positions that come with them."""

import json
import warnings

import numpy as np
import pybvh
import pytest

import mocapstudio
from mocapstudio.verbs.info import describe
from tests.support.needs import EXPECTED, READABLE, real_clip, real_file, share
from tests.support.readers import assimp_positions, gltf_positions, read_csv, validator_complaints

Z_UP = {"wild/blender_truncated.bvh", "wild/makehuman_pose.bvh", "wild/pybvh_test3.bvh"}


def assert_matches_probe(name, positions, tolerance=2e-6):
    probe = EXPECTED[name]["probe"]
    np.testing.assert_allclose(positions[-1], probe["last_node"], atol=tolerance, rtol=0)
    np.testing.assert_allclose(positions.mean(axis=0), probe["mean_of_nodes"], atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_has_its_outcome_and_positions(name):
    entry = EXPECTED[name]
    if entry["outcome"] == "refused":
        with pytest.raises(mocapstudio.MocapError, match=r", line \d+: "):
            mocapstudio.load(real_file(name))
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", mocapstudio.MocapWarning)
        clip = mocapstudio.load(real_file(name))
    assert ("warns" if caught else "loads") == entry["outcome"]
    assert (len(clip.skeleton), clip.frame_count) == (entry["nodes"], entry["frames"])
    assert (clip.origin.frame_time, clip.frame_time) == (
        pytest.approx(entry["frame_time"]),
        pytest.approx(entry["frame_time"], rel=2e-4),
    )
    assert_matches_probe(name, clip.positions()[entry["probe"]["frame"]])


@pytest.mark.parametrize("name", share(READABLE, 3, 1))
def test_each_readable_file_goes_through_compare_trace_and_convert(cli, tmp_path, name):
    path, clip, frame = real_file(name), real_clip(name), EXPECTED[name]["probe"]["frame"]
    done = cli("compare", path, "--json", "--end", min(clip.frame_count - 1, 300))
    if clip.frame_count < 3:
        assert done.code == 1 and "too few frames" in done.err
    else:
        assert json.loads(done.out)["scored_frames"] > 0

    assert cli("trace", path, "-o", tmp_path / "a.csv", "--joints", "all").code == 0
    rows = read_csv(tmp_path / "a.csv")[1]
    assert len(rows) == clip.frame_count
    assert_matches_probe(name, np.array(rows[frame][2:], float).reshape(-1, 3))

    for suffix in (".bvh", ".glb", ".npz"):
        assert cli("convert", path, tmp_path / f"a{suffix}", "--unit", "cm").code == 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*positions='add'")
        again = mocapstudio.load(tmp_path / "a.bvh")
    assert again.skeleton.joints == clip.skeleton.joints and np.array_equal(
        again.coordinates, clip.coordinates
    )
    assert_matches_probe(name, np.load(tmp_path / "a.npz")["positions"][frame])
    played = 100 * gltf_positions(tmp_path / "a.glb", clip.skeleton.names, [frame * clip.frame_time])[0]
    assert_matches_probe(name, played, tolerance=1e-5 * np.abs(played).max())


def test_the_khronos_validator_accepts_every_file(tmp_path):
    real_file("expected.json")
    for number, name in enumerate(READABLE):
        mocapstudio.save(real_clip(name).at(slice(200)), tmp_path / f"{number}.glb")
    assert validator_complaints(*tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", READABLE)
def test_peers_read_the_written_bvh_where_they_can_read_its_layout(tmp_path, name):
    clip = real_clip(name).at(slice(6))
    mocapstudio.save(clip, path := tmp_path / "a.bvh")
    skeleton, positions = clip.skeleton, clip.positions()
    joints = [node for node, joint in enumerate(skeleton.joints) if not joint.is_end_site]
    found = assimp_positions(path, key=5)
    np.testing.assert_allclose(
        [found[skeleton.names[node]] for node in joints],
        positions[-1, joints],
        atol=1e-4 * np.abs(positions).max(),
    )
    if [len(skeleton.joints[node].channels) for node in joints] == [6] + [3] * (len(joints) - 1):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about its own guess of the up axis
            np.testing.assert_allclose(pybvh.read_bvh_file(path).node_positions(), positions, atol=1e-9)


@pytest.mark.parametrize("name", READABLE)
def test_the_guesses_are_right(name):
    facts = describe(real_clip(name).at(slice(600)))
    assert facts["guessed_up_axis"] == ("Z" if name in Z_UP else "Y")
    assert not name.startswith("cmu/") or (facts["guessed_unit"], facts["t_pose"]) == ("cmu", True)


def test_known_faults_are_found_and_clean_captures_pass():
    def places(name, check):
        return [(found["joint"], found["frame"]) for found in describe(real_clip(name))[check]]

    assert places("cmu/05_20.bvh", "glitches")[0] == ("LeftFoot", 636)
    assert places("cmu/05_20.bvh", "jumps")[0] == ("LeftUpLeg", 680)
    assert places("cmu/49_04.bvh", "glitches")[:2] == [("RThumb", 27), ("RThumb", 233)]
    assert describe(real_clip("cmu/49_04.bvh"))["duplicate_frames"] == list(range(246, 252))
    for fast_but_clean in ("cmu/124_01.bvh", "cmu/124_07.bvh", "wild/mocopi_jump.bvh", "wild/mova_8walk.bvh"):
        assert places(fast_but_clean, "glitches") == places(fast_but_clean, "jumps") == []
