import numpy as np
import pybvh
import pytest
from hypothesis import given, strategies as st

from mocapstudio import Clip, MocapError, Skeleton, interpolate, load, save
from mocapstudio.formats.number_rows import exact_rows, fixed_rows
from mocapstudio.model.channels import Channel
from mocapstudio.model.skeleton import Joint
from tests.support.bvh_text import HIERARCHY, bvh_text, chain_text, written
from tests.support.clips import random_clip, reference_positions
from tests.support.readers import assimp_positions


@pytest.fixture
def again(tmp_path):
    def saved_and_loaded(clip):
        save(clip, tmp_path / "out.bvh")
        return load(tmp_path / "out.bvh")

    return saved_and_loaded


@pytest.mark.parametrize("seed", range(5))
def test_every_value_name_and_layout_is_kept(again, seed):
    clip = random_clip(seed, any_layout=True, degrees=2000)
    clip = Clip.from_coordinates(clip.skeleton, 1 / 120, clip.coordinates * np.pi)
    back = again(clip)
    assert back.skeleton.joints == clip.skeleton.joints and back.frame_time == clip.frame_time
    assert np.array_equal(back.coordinates, clip.coordinates)


def test_the_spelling_is_canonical(tmp_path):
    source = written(tmp_path, bvh_text().lower().replace("frame time", "frames time").replace("\n", "\r"))
    save(load(source), tmp_path / "out.bvh")
    expected = (
        bvh_text().replace("Hips", "hips").replace("Arm", "arm").replace("1.0", "1").replace("  ", "\t")
    )
    assert (tmp_path / "out.bvh").read_bytes() == expected.encode()


@pytest.mark.parametrize(
    "content", [HIERARCHY, bvh_text([]), chain_text(4096)], ids=["bare", "empty", "deep"]
)
def test_extreme_files_come_back(tmp_path, again, content):
    clip = load(written(tmp_path, content))
    back = again(clip)
    assert back.skeleton.joints == clip.skeleton.joints
    assert (back.frame_count, back.frame_time) == (clip.frame_count, clip.frame_time)


def test_pybvh_and_assimp_read_the_same_positions(tmp_path):
    clip = random_clip(3, joints=8)
    save(clip, path := tmp_path / "out.bvh")
    expected = reference_positions(clip)
    np.testing.assert_allclose(pybvh.read_bvh_file(path).node_positions(), expected, atol=1e-9)
    found = assimp_positions(path, key=17)
    names = [f"EndSite_{name[:-4]}" if name.endswith("_End") else name for name in clip.skeleton.names]
    np.testing.assert_allclose([found[name] for name in names], expected[17], atol=1e-3)


def test_angles_made_from_quaternions_stay_continuous_whatever_their_signs(again):
    source = random_clip(4, frames=300, degrees=400)
    signs = np.random.default_rng(0).choice([-1, 1], (*source.rotations.shape[:2], 1))
    back = again(Clip(source.skeleton, source.frame_time, source.rotations * signs, source.translations))
    np.testing.assert_allclose(back.positions(), source.positions(), atol=1e-7)
    assert np.abs(back.coordinates).max() > 360
    assert np.abs(np.diff(back.coordinates, axis=0)).max() <= 180


def test_motion_that_leaves_a_joints_channels_gets_more_of_them(again):
    joints = (
        Joint(0, "a", -1, channels=(Channel.X_ROTATION, Channel.Y_ROTATION)),
        Joint(1, "b", 0, (1, 2, 3)),
    )
    keyed = Clip.from_coordinates(Skeleton(joints), 0.1, np.linspace([0, 0], [80, 70], 9))
    smooth = interpolate(keyed, "quat-slerp", every=8)
    back = again(smooth)
    assert len(back.skeleton.columns) == 3
    np.testing.assert_allclose(back.positions(), smooth.positions(), atol=1e-8)


def test_nan_is_never_written_and_the_old_file_stays(tmp_path):
    clip, path = random_clip(0), written(tmp_path, "old")
    with pytest.raises(MocapError, match="NaN"):
        save(Clip.from_coordinates(clip.skeleton, 0.1, clip.coordinates * np.nan), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.integers(0, 15))
def test_numbers_are_written_exactly_or_to_the_places_asked(values, places):
    assert [float(word) for word in exact_rows(np.array([values])).split()] == values
    lines = fixed_rows(np.array([values]).T, [places], ";", ",").splitlines()
    for value, line in zip(values, lines, strict=True):
        assert len(line.strip().partition(b",")[2]) == places
        assert abs(float(line.replace(b",", b".")) - value) <= 0.5 * 10.0**-places + 4e-16 * abs(value)
