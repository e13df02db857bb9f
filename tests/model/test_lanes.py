"""Forward kinematics straight from channel values, in lanes and in threads."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mocapstudio import Clip, load, sample_path, save
from mocapstudio.maths import threads
from mocapstudio.model import kinematics
from tests.support.clips import random_clip, reference_positions


@pytest.fixture(autouse=True)
def many_threads(monkeypatch):
    monkeypatch.setattr(kinematics, "CHUNK_POSES", 0)
    monkeypatch.setattr(kinematics, "_POSES_A_THREAD", 1)
    monkeypatch.setattr(threads, "_cores", lambda: 3)


def fresh(clip):
    return Clip.from_coordinates(clip.skeleton, clip.frame_time, clip.coordinates)


@pytest.mark.parametrize("seed", range(12))
def test_positions_do_not_depend_on_what_was_asked_for_first(seed):
    clip = random_clip(seed, frames=32 + 17 * seed, any_layout=seed % 2, degrees=2000)
    direct = fresh(clip).positions()
    assert np.array_equal(direct, kinematics.world_positions(clip.skeleton, clip.transforms))
    np.testing.assert_allclose(direct, reference_positions(clip), atol=1e-9)


def test_callers_in_many_threads_get_the_same():
    clip = load(sample_path("walk"))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: fresh(clip).positions(), range(16)))
    assert all(np.array_equal(result, clip.world_matrices()[..., 3]) for result in results)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_worker_can_use_threads_after_its_parent_has(tmp_path):
    clip = load(sample_path("walk"))

    def export(name):
        save(clip, tmp_path / f"{name}.bvh")
        np.save(tmp_path / f"{name}.npy", fresh(clip).positions())

    export("parent")
    worker = multiprocessing.get_context("fork").Process(target=export, args=["child"], daemon=True)
    worker.start()
    worker.join(60)
    for suffix in ("bvh", "npy"):
        assert (tmp_path / f"child.{suffix}").read_bytes() == (tmp_path / f"parent.{suffix}").read_bytes()
