"""Tiny runs of the real training."""

import importlib.util
import json
import shutil

import numpy as np
import pytest

import mocapstudio
from mocapstudio.learned import network
from mocapstudio.learned.examples import Examples
from mocapstudio.learned.takes import Take
from mocapstudio.learned.weights import SHIPPED, read_weights
from tests.support.clips import random_clip
from tests.support.needs import require_pytorch, slow

WALK = mocapstudio.sample_path("walk")


@pytest.fixture
def pytorch():
    require_pytorch()


def error(method):
    return mocapstudio.compare(WALK, method, every=24).methods[method].position_mean


@slow
def test_training_from_scratch_learns_to_beat_the_cubic(pytorch, cli, tmp_path):
    done = cli("train", WALK, "-o", tmp_path / "w.npz", "--init", "scratch", "--steps", 14, "--json")
    assert done.code == 0 and "step 2 of 14" in done.err
    assert json.loads(done.out).items() >= {"clips": 1, "frames": 331, "steps": 14, "seed": 0}.items()
    assert error(f"learned:weights={tmp_path / 'w.npz'}") < 0.95 * error("quat-cubic")


def test_fine_tuning_reads_a_mixed_folder_and_repeats_with_its_seed(pytorch, cli, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    shutil.copy(WALK, folder)
    mocapstudio.convert(WALK, folder / "other.glb", unit="cm", end=40)
    for name, clip in {
        "odd": random_clip(1, any_layout=True),
        "short": random_clip(2, 3),
        "pair": random_clip(3, 2),
    }.items():
        mocapstudio.save(clip, folder / f"{name}.bvh")
    mocapstudio.save(random_clip(4).at(np.zeros(9, int)), folder / "still.bvh")
    (folder / "bad.bvh").write_text("HIERARCHY")
    files = [tmp_path / f"{name}.npz" for name in "abc"]
    done = cli("train", folder, "-o", files[0], "--steps", 2)
    assert done.code == 0 and "2 steps on 4 clips" in done.err and done.err.count("left out") == 3
    ticks = []
    with pytest.warns(mocapstudio.MocapWarning, match="left out"):
        mocapstudio.train(folder, files[1], steps=2, progress=ticks.append)
        mocapstudio.train(folder, files[2], steps=2, seed=1)
    assert files[0].read_bytes() == files[1].read_bytes() and ticks == [0.5, 1]
    shipped, tuned, reseeded = (read_weights(file)["in"] for file in (SHIPPED, files[0], files[2]))
    assert 0 < np.abs(tuned - shipped).max() < 0.01 and (tuned != reseeded).any()


def test_numpy_and_pytorch_give_one_answer(pytorch):
    import torch

    from mocapstudio.learned.training import answer_to

    clip, weights = mocapstudio.load(WALK), read_weights()
    take = Take(clip.skeleton.parents, clip.transforms, clip.frame_time, np.array([0, 1.0, 0]))
    batch = Examples([take], np.random.default_rng(0), 1).batch(8)
    ours = network.answer(weights, batch.told, batch.tree, network.Operations())
    theirs = answer_to({name: torch.tensor(array) for name, array in weights.items()}, batch, is_halved=False)
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a, b.numpy(), atol=1e-4 * np.abs(a).max())


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["-o", "w.bin"], 2, "must end in .npz"),
        (["-o", "gone/w.npz"], 1, "does not exist"),
        (["-o", "walk.npz"], 1, "its own input"),
        (["-o", "old.npz", "--init", "old.npz"], 1, "its own input"),
        (["-o", "w.npz", "--init", "walk.npz"], 1, "holds no weights"),
        (["-o", "w.npz", "--steps", 0], 2, "1 or more"),
        (["-o", "w.npz", "--seed", -1], 2, "0 or more"),
    ],
)
def test_a_job_that_cannot_succeed_stops_before_it_trains(cli, tmp_path, monkeypatch, flags, code, cause):
    monkeypatch.chdir(tmp_path)
    mocapstudio.convert(WALK, "walk.npz")
    shutil.copy(SHIPPED, "old.npz")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    done = cli("train", "walk.npz", *flags)
    assert done.code == code and cause in done.err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_without_pytorch_it_says_what_to_install(cli, tmp_path, monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "torch" else real(name))
    done = cli("train", WALK, "-o", tmp_path / "w.npz")
    assert done.code == 1 and ".[train]" in done.err
