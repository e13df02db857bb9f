"""FBX as we write it, read back by ufbx and played by Blender's two importers, three.js and assimp."""

import functools
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio.files.reductions import write_reduction
from mocapstudio.formats.table import is_ours
from mocapstudio.model.channels import POSITIONS, ROTATIONS, Channel, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.reduction.bounds import Resampled
from mocapstudio.reduction.reduce import reassess
from mocapstudio.reduction.settings import Settings
from tests.support.clips import random_clip, reference_positions
from tests.support.gltf_player import GltfPlayer
from tests.support.motions import after_reference_pose, spin, squat
from tests.support.needs import require
from tests.support.real_players import in_blender, in_three

EXAMPLES = Path(__file__).parents[3] / "data" / "examples"
WALK = mocapstudio.sample_path("walk")


def machine():
    """A slide along its parent's bone, a hinge on an odd axis, rest rotations, and a second root alone."""
    tilt = (0.5, -0.5, 0.5, 0.5)
    joints = (
        Joint(7, "base", -1, (1.0, 2.0, 3.0), POSITIONS + rotation_channels("YXZ")),
        Joint(3, "piston: «ü»", 0, (0.0, 20.0, 0.0), (Channel.SLIDE,)),
        Joint(9, "Armature", 1, (0.0, 10.0, 0.0), (Channel.ANGLE,), rest_rotation=tilt, axis=(0.6, 0.0, 0.8)),
        Joint(1, "the tip", 2, (5.0, 30.0, 0.0), is_end_site=True, rest_rotation=tilt),
        Joint(4, "ball::1", -1, channels=POSITIONS + ROTATIONS),
    )
    waves = 40 * np.sin(np.arange(50)[:, None] / np.linspace(5, 12, 14) + np.arange(14))
    return Clip.from_coordinates(Skeleton(joints), 1 / 25, waves)


def tumble():
    """Every joint turns over and over about all its axes, so that every order meets gimbal lock."""
    clip = random_clip(5, 90, joints=3)
    speeds = np.random.default_rng(5).uniform(-7, 7, len(clip.skeleton.columns))
    return Clip.from_coordinates(clip.skeleton, 1 / 50, np.arange(90)[:, None] * speeds)


def half_turns():
    return Clip.from_coordinates(
        spin().skeleton, 1 / 24, np.array([0, 180, 180, 0, -180.0])[:, None] * [0, 1, 0]
    )


CLIPS = {
    "machine": machine,
    "tumble": tumble,
    "spin": spin,
    "scaled": lambda: random_clip(3, 40, any_layout=True, degrees=150),
    "reference pose": lambda: after_reference_pose(squat()),
    "limited": lambda: mocapstudio.load(EXAMPLES / "arm.mocap.json"),
    "still": lambda: random_clip(1).at(np.zeros(9, int)),
}


def apart(positions, clip, step=1):
    truth = Resampled(clip).at(np.arange(0, 2 * clip.frame_count - 1, step) / 2).positions()
    return np.linalg.norm(positions - truth, axis=-1)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """For each path, its clip and its reduction as written, if it is one."""
    folder, files = tmp_path_factory.mktemp("fbx"), {}
    for name, make in (CLIPS | {"half turns": half_turns}).items():
        mocapstudio.save(clip := make(), path := folder / f"{name}.fbx", unit="cm")
        files[path] = clip, None
        for mode in ("tracks", "poses") if name in CLIPS else ():
            path = folder / f"{name} {mode}.fbx"
            files[path] = clip, write_reduction(mocapstudio.reduce(clip, "2mm", unit="cm", mode=mode), path)
    return files


@pytest.mark.parametrize(
    ("play", "model"),
    [(in_blender, "blender"), (functools.partial(in_blender, legacy=True), "blender"), (in_three, "web")],
    ids=["Blender", "Blender's older importer", "three.js"],
)
def test_real_programs_play_the_motion_and_our_figures_are_theirs(written, play, model):
    for path, shown in play({path: clip for path, (clip, _) in written.items()}).items():
        clip, reduction = written[path]
        distances = apart(100 * shown.positions, clip)
        assert shown.seconds == pytest.approx((clip.frame_count - 1) * clip.frame_time), path
        assert model == "web" or shown.fps == pytest.approx(1 / clip.frame_time)
        if reduction is None:
            assert distances[::2].max() < 0.005, path
        else:
            assert distances[::2].max() <= 0.2 and distances.max() <= 0.4, path
            assert distances[::2].max() == pytest.approx(
                reduction.players[model]["position_max"], abs=1e-3
            ), path


def test_ufbx_plays_straight_angles_and_gives_the_skeleton_back(written):
    for path, (clip, reduction) in written.items():
        back = mocapstudio.load(path, fps=2 / clip.frame_time if reduction else None)
        order = [back.skeleton.index(name) for name in clip.skeleton.names]
        assert len(back.skeleton) == len(order) and is_ours(path)
        distances = apart(back.positions()[:, order], clip, 1 if reduction else 2)
        if reduction:
            assert (
                distances[::2].max() <= reduction.position_max + 1e-3 <= 0.201 and distances.max() <= 0.4
            ), path
            assert distances[::2].max() == pytest.approx(reduction.players["unity"]["position_max"], abs=1e-3)
            continue
        assert distances.max() < 0.005 and back.frame_time == pytest.approx(clip.frame_time, rel=1e-12), path
        for joint, read in zip(clip.skeleton.joints, (back.skeleton.joints[n] for n in order), strict=True):
            assert read.parent == (order[joint.parent] if joint.parent >= 0 else -1)
            assert read.is_end_site == joint.is_end_site
            assert abs(np.dot(read.rest_rotation, joint.rest_rotation)) == pytest.approx(1)


@pytest.mark.parametrize("name", ["machine", "tumble", "tumble tracks", "scaled"])
def test_assimp_reads_it(written, tmp_path, name):
    require(shutil.which("assimp"), "assimp-utils")
    ((path, (clip, reduction)),) = (entry for entry in written.items() if entry[0].stem == name)
    subprocess.run(["assimp", "export", path, tmp_path / "a.glb", "-fglb2"], check=True, capture_output=True)
    player = GltfPlayer(tmp_path / "a.glb")
    world = player.world_matrices(np.arange(clip.frame_count) * clip.frame_time)
    positions = world[..., :3, 3][:, [player.names.index(name) for name in clip.skeleton.names]]
    assert apart(positions, clip, 2).max() < (0.201 if reduction else 0.005)


def test_a_bvh_comes_back_with_its_channels_and_their_winding(cli, tmp_path):
    clip = tumble()
    mocapstudio.save(clip, tmp_path / "a.bvh")
    assert cli("convert", tmp_path / "a.bvh", tmp_path / "a.fbx", "--unit", "in").code == 0
    back = mocapstudio.load(tmp_path / "a.fbx")
    assert back.skeleton.columns == clip.skeleton.columns and back.origin.animations == ("a",)
    assert np.abs(back.coordinates[:, 3:] - clip.coordinates[:, 3:]).max() < 1e-4
    assert np.abs(back.positions() - 2.54 * reference_positions(clip)).max() < 1e-3


def test_convert_takes_an_order_and_refuses_other_units(cli, tmp_path):
    assert cli("convert", WALK, out := tmp_path / "a.FBX", "--unit", "cm", "--order", "yzx").code == 0
    assert mocapstudio.load(out).skeleton.joints[1].channels == rotation_channels("YZX")
    refused = cli("convert", WALK, tmp_path / "b.fbx", "--to-unit", "m")
    assert refused.code == 2 and "FBX is written in cm with Y up" in refused.err


@pytest.mark.parametrize(("frames", "rate"), [(0, 30), (1, 30), (7, 30000 / 1001), (7, 1 / 0.03), (7, 0.5)])
def test_any_length_and_rate_come_back(tmp_path, frames, rate):
    made = random_clip(2, frames)
    mocapstudio.save(
        Clip.from_coordinates(made.skeleton, 1 / rate, made.coordinates), tmp_path / "a.fbx", unit=1
    )
    back = mocapstudio.load(tmp_path / "a.fbx")
    assert back.frame_count == frames and back.frame_time == pytest.approx(bool(frames) / rate, rel=1e-12)
    assert np.allclose(back.skeleton.offsets, made.skeleton.offsets)
    assert np.allclose(back.positions(), made.positions(), atol=1e-4)


def test_a_flattened_joint_is_written_with_a_warning(tmp_path):
    clip = random_clip(1, 5)
    scales = np.ones_like(clip.translations)
    scales[2, 1, 0] = 0
    flat = Clip(clip.skeleton, 1 / 30, clip.rotations, clip.translations, scales)
    with pytest.warns(mocapstudio.MocapWarning, match="'joint1' passes through zero"):
        mocapstudio.save(flat, tmp_path / "a.fbx", unit=1)
    assert apart(mocapstudio.load(tmp_path / "a.fbx").positions(), flat, 2).max() < 1e-4


def test_a_reduction_is_sparse_and_opens_with_its_keys(cli, tmp_path):
    arguments = "reduce", WALK, "--tolerance", "1cm", "--unit", "cm", "--json", "-o"
    in_gltf = json.loads(cli(*arguments, tmp_path / "a.glb").out)
    done = cli(*arguments, tmp_path, "--format", "fbx", "--for", "blender")
    said, keys = json.loads(done.out), mocapstudio.load(tmp_path / "walk.fbx").origin.keys
    assert in_gltf["keys"] <= said["keys"] < 1.2 * in_gltf["keys"] and said["method"] == "linear"
    assert max(len(track.times) for track in keys.tracks) < keys.frame_count / 2
    assert "straight" not in done.err and "Frame Rate to 60" in said["players"]["blender"]["advice"]
    assert "Resample Curves" in cli(*arguments, tmp_path / "b.fbx", "--for", "unity").out
    refused = cli(*arguments, tmp_path / "c.fbx", "--for", "web")
    assert refused.code == 2 and not (tmp_path / "c.fbx").exists()


@pytest.mark.parametrize("settings", [{"curve": "smooth"}, {"method": "euler-cardinal"}])
def test_curved_keys_are_fitted_again_as_straight_ones(cli, tmp_path, settings):
    ((flag, value),) = settings.items()
    done = cli(
        "reduce", WALK, "--tolerance", "1cm", "--unit", "cm", f"--{flag}", value, "-o", tmp_path / "a.fbx"
    )
    assert f"and not {value} ones" in done.err
    back = mocapstudio.load(tmp_path / "a.fbx")
    assert apart(back.positions(), mocapstudio.load(WALK), 2).max() <= 1 and back.origin.keys


@pytest.mark.parametrize(("mode", "count"), [("tracks", 80), ("poses", 20)])
def test_a_count_is_kept(tmp_path, mode, count):
    made = mocapstudio.reduce(clip := tumble(), count=count, mode=mode, unit="cm", output=tmp_path / "a.fbx")
    assert 0.8 * count <= made.keys <= count
    assert apart(mocapstudio.load(tmp_path / "a.fbx").positions(), clip, 2).max() <= made.position_max + 1e-3


def test_whole_poses_are_counted_though_the_root_stays_put(tmp_path):
    clip = random_clip(2, degrees=150)
    clip = Clip.from_coordinates(clip.skeleton, 1 / 30, clip.coordinates * (np.arange(21) >= 3))
    made = mocapstudio.reduce(clip, "3mm", mode="poses", unit="cm", output=tmp_path / "a.fbx")
    frames = list(made.key_frames)
    assert 2 < made.keys == len(set(frames)) < clip.frame_count
    assert np.abs(mocapstudio.load(tmp_path / "a.fbx").positions() - clip.positions())[frames].max() < 1e-4


def test_a_bound_given_with_a_count_comes_first(tmp_path):
    clip, out = tumble(), tmp_path / "a.fbx"
    made = mocapstudio.reduce(clip, count=170, joint_tolerances={"joint1": "3mm"}, unit="cm", output=out)
    distances = apart(mocapstudio.load(out).positions(), clip, 2)
    assert made.keys <= 170 and distances[:, clip.skeleton.index("joint1")].max() <= 0.3


@pytest.mark.parametrize("kind", [{"curve": "smooth"}, {"method": "quat-rational"}])
def test_keys_edited_by_hand_are_what_is_written(tmp_path, kind):
    made = mocapstudio.reduce(clip := squat(), "1cm", unit="cm", **kind)
    raised = (
        replace(track, values=track.values + 25) if track.target == "translation" else track
        for track in made.animation.tracks
    )
    edited = replace(made.animation, tracks=tuple(raised))
    settings = replace(made._task.settings, tolerance=None, count=1)
    mocapstudio.save(reassess(edited, clip, settings), tmp_path / "a.fbx")
    back = mocapstudio.load(tmp_path / "a.fbx")
    assert apart(back.positions(), mocapstudio.sample(edited), 2).max() < 0.15


def test_a_files_own_keys_stay_sparse_once_edited(tmp_path):
    mocapstudio.reduce(squat(), "1cm", unit="cm", output=tmp_path / "a.fbx")
    clip = mocapstudio.load(tmp_path / "a.fbx")
    keys = replace(
        clip.origin.keys, tracks=tuple(replace(t, values=t.values * 1.1) for t in clip.origin.keys.tracks)
    )
    mocapstudio.save(reassess(keys, clip, Settings(count=1, unit="cm")), tmp_path / "b.fbx")
    back = mocapstudio.load(tmp_path / "b.fbx")
    assert apart(back.positions(), mocapstudio.sample(keys), 2).max() < 0.15
    assert max(len(track.times) for track in back.origin.keys.tracks) < clip.frame_count / 2


def test_a_bound_that_float32_cannot_hold_writes_nothing(tmp_path):
    far = squat().coordinates.copy()
    far[:, 0] = 1e6 + 0.013 * np.arange(len(far)) ** 1.5
    (out := tmp_path / "a.fbx").write_bytes(b"mine")
    with pytest.raises(mocapstudio.MocapError, match="too tight for FBX"):
        mocapstudio.reduce(Clip.from_coordinates(squat().skeleton, 1 / 60, far), 0.001, unit="cm", output=out)
    assert out.read_bytes() == b"mine" and not is_ours(out) and len(list(tmp_path.iterdir())) == 1
