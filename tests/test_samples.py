import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio.files.samples import sample_names


def sample(name):
    return mocapstudio.load(mocapstudio.sample_path(name))


def test_the_samples_are_what_their_script_makes(tmp_path):
    script = Path(__file__).parent.parent / "tools" / "make_samples.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)
    assert sorted(file.stem for file in tmp_path.iterdir()) == sample_names()
    for name in sample_names():
        made = mocapstudio.load(tmp_path / f"{name}.bvh")
        np.testing.assert_allclose(made.positions(), sample(name).positions(), atol=0.02)


@pytest.mark.parametrize("side", ["Left", "Right"])
def test_the_walk_plants_its_feet(side):
    walk = sample("walk")
    positions = walk.positions()
    toe = positions[:, walk.skeleton.index(f"{side}Toe")]
    on_floor = (toe[1:, 1] < 2.01) & (toe[:-1, 1] < 2.01)
    assert 0.4 < on_floor.mean() < 0.6
    assert np.linalg.norm(np.diff(toe, axis=0)[on_floor], axis=1).max() < 0.02
    assert positions[..., 1].min() > 0


@pytest.mark.parametrize("name", ["cartwheel", "spin"])
def test_the_fast_samples_cross_gimbal_lock_and_the_wrap_so_that_methods_differ(name):
    clip = sample(name)
    root_angles = clip.coordinates[:, 3:6]
    assert np.abs(root_angles[:, 1]).max() > 85
    assert np.abs(np.diff(root_angles, axis=0)).max() > 300
    methods = mocapstudio.compare(clip, every=10).methods
    assert methods["euler-linear"].position_max > 1.5 * methods["quat-slerp"].position_max
