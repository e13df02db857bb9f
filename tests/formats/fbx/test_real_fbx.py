"""Real exporters' files, against positions that were worked out without this project."""

import numpy as np
import pytest

import mocapstudio
from tests.support.needs import FOREIGN, foreign_file

FILES = [name for name in FOREIGN if name.endswith(".fbx")]


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_its_expected_positions(name):
    expected = FOREIGN[name]
    clip = mocapstudio.load(foreign_file(name), animation=expected["animation"])
    assert list(clip.origin.animations) == expected["animations"]
    assert (clip.origin.unit, clip.skeleton.up) == ("cm", "Y")
    assert 1 / clip.frame_time == pytest.approx(expected["frame_rate"])
    assert (clip.frame_count - 1) * clip.frame_time == pytest.approx(expected["seconds"], abs=1e-5)
    positions = clip.positions()[expected["probe"]["frame"]]
    for joint, position in expected["probe"]["positions_cm"].items():
        assert np.linalg.norm(positions[clip.skeleton.index(joint)] - position) < 0.001
    assert not any("camera" in joint.lower() or "Cube" in joint for joint in clip.skeleton.names)
    assert clip.scales is None


@pytest.mark.parametrize("name", ["max_transformed_skin_7500_binary", "maya_dq_weights_7500_binary"])
def test_an_animators_keys_stay_keys(name):
    clip = mocapstudio.load(foreign_file(f"fbx/{name}.fbx"))
    keys = clip.origin.keys
    assert max(len(track.times) for track in keys.tracks) == 2
    assert np.abs(mocapstudio.sample(keys).positions() - clip.positions()).max() < 0.01
