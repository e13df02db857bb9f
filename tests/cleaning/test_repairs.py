"""Faults that come together: glitches side by side, lost frames, and NaN beside an added T-pose."""

import numpy as np
import pytest

import mocapstudio
from mocapstudio.model.channels import Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import marker_clip
from tests.cleaning.test_steps import WALK, columns, with_values

KNEE = columns(WALK, "LeftLeg")[1]
pytestmark = pytest.mark.filterwarnings("ignore:.*NaN or infinity")


def worst(clip, truth=WALK):
    return np.linalg.norm(clip.positions() - truth.positions(), axis=-1).max()


def written(path, values):
    mocapstudio.save(with_values(WALK, np.nan_to_num(values)), path)
    head = path.read_text().splitlines()[: -len(values)]
    path.write_text("\n".join([*head, *(" ".join(map(str, row)) for row in values)]) + "\n")
    return path


@pytest.mark.parametrize(
    "added",
    [
        [60, 0, 60],
        [60, 0, 0, 60],
        [20, 0, 0, -20],
        [120, 0, 0, 0, 120],
        [60, -70],
        [40, 100],
        [100, 40, -50],
        [60, 0, 60, 0, 60],
        [50, 0, 0] * 5,
        [60, -70, 0, 0, 80, 80],
    ],
    ids=str,
)
def test_glitches_close_together_are_all_found_and_mended(added):
    values = WALK.coordinates.copy()
    values[100 : 100 + len(added), KNEE] += added
    spoilt, frames = with_values(WALK, values), (100 + np.flatnonzero(added)).tolist()
    found = mocapstudio.info(spoilt).to_dict()
    in_bursts = [frame for it in found["bursts"] for frame in range(it["start"], it["end"] + 1)]
    assert sorted([it["frame"] for it in found["glitches"]] + in_bursts) == frames
    mended = mocapstudio.clean(spoilt).clip
    assert worst(mended) < 1
    assert np.flatnonzero((mended.coordinates != values).any(axis=1)).tolist() == frames


def test_a_fast_shake_is_no_row_of_glitches():
    for period in (2, 4, 5, 6, 8):
        values = WALK.coordinates.copy()
        values[:, KNEE] += 40 * np.cos(2 * np.pi * np.arange(len(values)) / period)
        assert list(mocapstudio.clean(with_values(WALK, values))) == []


@pytest.mark.parametrize(("count", "value", "within"), [(1, 0, 0.5), (5, 0, 3), (12, 0, 12), (2, 1, 1)])
def test_a_dropout_is_bridged_whole_and_told(count, value, within):
    values = WALK.coordinates.copy()
    values[100 : 100 + count] = value
    done = mocapstudio.clean(with_values(WALK, values))
    assert worst(done.clip) < within and "every joint bridged on frame" in str(done)
    assert done.to_dict()["dropouts"] == [{"start": 100, "end": 99 + count}]
    assert (done.clip.coordinates != values).any(axis=1).sum() == count


def test_a_glitch_of_the_root_alone_is_no_dropout():
    values = WALK.coordinates.copy()
    values[100, :6] = 0
    done = mocapstudio.clean(with_values(WALK, values))
    assert {it["joint"] for it in done} == {"Hips"} and done.to_dict()["dropouts"] == []


@pytest.mark.parametrize("count", [3, 30])
def test_nan_after_an_added_t_pose_holds_the_first_good_frame(tmp_path, count):
    values = np.vstack([Clip.at_rest(WALK.skeleton).coordinates, WALK.coordinates])
    values[1 : 1 + count] = np.nan
    made = mocapstudio.clean(written(tmp_path / "a.bvh", values)).clip.coordinates
    values[1 : 1 + count] = values[1 + count]
    np.testing.assert_allclose(made, values, atol=1e-9)


@pytest.mark.parametrize("count", [3, 30])
def test_nan_after_a_frame_of_the_motion_is_filled_along_a_line(tmp_path, count):
    values = WALK.coordinates.copy()
    values[1 : 1 + count] = np.nan
    made = mocapstudio.load(written(tmp_path / "a.bvh", values), repair=True).coordinates
    np.testing.assert_allclose(
        made[: count + 2], np.linspace(values[0], values[count + 1], count + 2), atol=1e-9
    )


def test_filled_nan_is_reported_by_joint_and_frame(tmp_path):
    values = WALK.coordinates.copy()
    values[20:23, KNEE] = values[50, 1] = np.nan
    done = mocapstudio.clean(written(tmp_path / "a.bvh", values))
    assert [(it["step"], it["joint"], it["part"], it["start"], it["end"]) for it in done] == [
        ("gap", "LeftLeg", "rotation", 20, 22),
        ("gap", "Hips", "position", 50, 50),
    ]
    assert "2 filled" in str(done) and list(mocapstudio.clean(done.clip)) == []


def test_rounding_in_a_still_joint_is_not_repaired():
    values, toe = WALK.coordinates.copy(), columns(WALK, "LeftToe")
    values[:, toe] = np.random.default_rng(0).normal(0, 1e-4, (len(values), len(toe)))
    for joint, degrees in (("LeftUpLeg", -9.5), ("LeftLeg", 19)):
        values[150, WALK.skeleton.column_of[WALK.skeleton.index(joint), Channel.X_ROTATION]] += degrees
    changed = {it["joint"] for it in mocapstudio.clean(with_values(WALK, values))}
    assert "LeftUpLeg" in changed and "LeftToe" not in changed


def test_a_marker_set_has_markers_changed():
    markers = marker_clip(list("abc"), WALK.frame_time, WALK.positions()[:, :3])
    assert "3 markers changed" in str(mocapstudio.clean(markers, filter=6))


def test_an_exact_loop_with_a_sharp_seam_is_left_alone():
    values = np.tile(WALK.coordinates[0], (18, 1))
    values[:, KNEE] += 80 * np.sin(np.linspace(0, np.pi, 18))
    done = mocapstudio.clean(Clip.from_coordinates(WALK.skeleton, 1 / 24, values), loop=True)
    assert list(done) == []
    np.testing.assert_allclose(done.clip.coordinates, values, atol=1e-9)


def test_a_clip_too_short_for_a_cycle_gets_a_warning():
    with pytest.warns(mocapstudio.MocapWarning, match="too short to hold a cycle"):
        mocapstudio.clean(WALK.at(slice(5)), loop=True)
