"""Blender and three.js themselves play our files, and our models of them agree with them."""

import json
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio.files.reductions import write_reduction
from mocapstudio.model.units import guess_unit
from tests.support.clips import random_clip, reference_matrices, reference_transforms
from tests.support.gltf_player import BlenderModel, GltfPlayer
from tests.support.motions import closed_loop, spin, squat
from tests.support.needs import amount, real_clip, real_file
from tests.support.playback import transforms_between
from tests.support.real_players import REAL_PLAYERS, in_blender

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
KINDS = {
    "linear": {},
    "smooth": {"player": "blender"},
    "cubic": {"curve": "cubic"},
    "poses": {"mode": "poses"},
    "web": {"player": "web"},
}
SOURCES = {
    "samples": lambda: [mocapstudio.load(mocapstudio.sample_path(n)) for n in ("cartwheel", "spin", "walk")],
    "made": lambda: [closed_loop(), spin(), squat(), random_clip(3, 60, any_layout=True, degrees=150)],
    "cases": lambda: (
        [mocapstudio.load(path) for path in sorted(real_file("../cases").glob("[cqr]*.bvh"))]
        + [real_clip(f"../cases/{name}.bvh") for name in ("spin_360", "squat_planted")]
    ),
    "real": lambda: [real_clip(name) for name in ("cmu/90_02.bvh", "wild/mixamo_walk_6ch.bvh")],
}
every_player = pytest.mark.parametrize("player", REAL_PLAYERS)


def true_positions(clip):
    """By SciPy, on every frame and halfway between."""
    truth = list(reference_transforms(clip.skeleton, clip.coordinates))
    positions = np.empty((2 * clip.frame_count - 1, len(clip.skeleton), 3))
    positions[::2] = reference_matrices(clip.skeleton, truth)[..., :3, 3]
    positions[1::2] = reference_matrices(clip.skeleton, transforms_between(truth, 0.5))[..., :3, 3]
    return positions


@pytest.fixture(scope="module", params=SOURCES)
def reductions(request, tmp_path_factory):
    """For each file: its clip, kind, reduction, and true positions in centimetres."""
    folder, made = tmp_path_factory.mktemp(request.param), {}
    for number, clip in enumerate(SOURCES[request.param]()):
        unit = guess_unit(clip).centimetres
        truth = unit * true_positions(clip)
        for kind in amount(list(KINDS)[number % 2 :: 2], KINDS):
            path, reduction = (
                folder / f"{number}-{kind}.glb",
                mocapstudio.reduce(clip, "1cm", unit=unit, **KINDS[kind]),
            )
            made[path] = clip, kind, write_reduction(reduction, path), truth
    return made


@every_player
def test_reductions_hold_their_bounds_and_their_figures_are_true(reductions, player):
    files = {path: clip for path, (clip, kind, *_) in reductions.items() if player == "web" or kind != "web"}
    for path, shown in REAL_PLAYERS[player](files).items():
        clip, kind, result, truth = reductions[path]
        apart = np.linalg.norm(100 * shown.positions - truth, axis=-1)
        assert apart[::2].max() == pytest.approx(
            result.players[player]["position_max"], abs=2e-3, rel=1e-4
        ), path
        if kind != "cubic" or player == "web":
            assert apart[::2].max() <= 1 and apart.max() <= 2, path
        assert shown.name == (clip.origin.name or path.stem)
        if kind != "web":  # the models that the other tests use
            model = (BlenderModel if player == "blender" else GltfPlayer)(path)
            world = model.world_matrices(np.arange(len(apart)) / 2 * clip.frame_time)
            assert np.abs(world[:, : len(clip.skeleton), :3, 3] - shown.positions).max() < 5e-5, path


def test_cubic_keys_are_as_wrong_in_blender_as_we_say(cli, tmp_path):
    source, out = mocapstudio.sample_path("cartwheel"), tmp_path / "a.glb"
    done = cli(
        "reduce", source, "--tolerance", "1cm", "--unit", "cm", "--curve", "cubic", "-o", out, "--json"
    )
    said = json.loads(done.out)["players"]
    assert "hold their bounds in three.js, but not in Blender, Godot 4 and Unity" in done.err
    assert [said[name]["within_bounds"] for name in ("web", "blender", "godot", "unity")] == [
        True,
        *[False] * 3,
    ]
    clip = mocapstudio.load(source)
    apart = 100 * in_blender({out: clip})[out].positions[::2] - clip.positions()
    assert (
        10 < np.linalg.norm(apart, axis=-1).max() == pytest.approx(said["blender"]["position_max"], rel=1e-4)
    )


@pytest.mark.parametrize("curve", ["linear", "smooth"])
def test_keys_fall_on_whole_frames_and_hold_at_blenders_own_rate_too(tmp_path, curve):
    clip, out = mocapstudio.load(mocapstudio.sample_path("walk")), tmp_path / "a.glb"
    mocapstudio.save(mocapstudio.reduce(clip, "1cm", unit="cm", curve=curve), out)
    frames = np.array(in_blender({out: clip})[out].key_frames)
    assert np.abs(frames - frames.round()).max() < 1e-4
    apart = 100 * in_blender({out: clip}, scene_fps=24)[out].positions[::2] - clip.positions()
    assert np.linalg.norm(apart, axis=-1).max() <= 1


@every_player
def test_converted_clips_figures_and_props(cli, tmp_path, player):
    cartwheel = mocapstudio.sample_path("cartwheel")
    drawn = [EXAMPLES / name for name in ("arm.mocap.json", "wave.mocap.json", "solar.scene")]
    jobs = [
        (["convert", cartwheel], mocapstudio.load(cartwheel), 0.002),
        (
            ["convert", "--every", 30, cartwheel],
            mocapstudio.interpolate(mocapstudio.load(cartwheel), "quat-slerp", every=30),
            0.03,
        ),
        *((["convert", path], mocapstudio.load(path), 0.002) for path in drawn),
        *((["reduce", path, "--tolerance", "5mm", "-o"], mocapstudio.load(path), 0.5) for path in drawn),
        *(
            (["reduce", path, "--for", player, "--tolerance", "5mm", "-o"], mocapstudio.load(path), 0.5)
            for path in drawn
        ),
    ]
    files = {}
    for number, (command, clip, _) in enumerate(jobs):
        files[out := tmp_path / f"{number}{'.gltf' if number % 2 else '.glb'}"] = clip
        assert cli(*command, out, "--unit", "cm").code == 0
    for (command, clip, most), shown in zip(jobs, REAL_PLAYERS[player](files).values(), strict=True):
        assert np.linalg.norm(100 * shown.positions[::2] - clip.positions(), axis=-1).max() <= most, command
        assert shown.name in ("cartwheel", "arm", "wave", "solar")
