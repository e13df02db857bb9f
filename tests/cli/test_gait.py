"""Foot contacts and gait cycles.

The synthetic walk is built with a stride of 128 cm in 66 frames at 60 fps. Its left heel lands on frame 0 and
its right on frame 33, and each toe leaves 60% of a stride later.
"""

import json
from dataclasses import replace

import numpy as np
import pandas
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import Clip, MocapError, MocapWarning, Skeleton
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.reshaping import turned_up
from mocapstudio.report.cycle_plot import cycle_figure
from tests.support.needs import foreign_file, real_clip

PATH = mocapstudio.sample_path("walk")
WALK = mocapstudio.load(PATH)
LANDINGS = np.arange(33, 298, 33)


def events_of(clip, **options):
    return mocapstudio.trace(clip, **options).events.to_pandas()


def with_root(shift):
    rows = WALK.coordinates.copy()
    rows[:, :3] += shift
    return Clip.from_coordinates(WALK.skeleton, WALK.frame_time, rows)


def on_a_belt():
    return with_root(np.arange(331)[:, None] * [0, 0, -128 / 66])


def foot_markers(clip=WALK, names=("LHEE", "LTOE", "RHEE", "RTOE"), noise=0.0):
    world, heel = clip.world_matrices(), [0, -7, -5, 1]
    nodes = [clip.skeleton.index(side + part) for side in ("Left", "Right") for part in ("Foot", "Toe")]
    points = np.stack([world[:, n] @ o for n, o in zip(nodes, [heel, [0, 0, 0, 1]] * 2, strict=True)], axis=1)
    points = np.hstack([points, clip.positions()[:, [0, clip.skeleton.index("Head_End")]]])
    points += np.random.default_rng(0).normal(0, noise, points.shape)
    return marker_clip([*names, "SACR", "HEAD"], clip.frame_time, points)


def unnamed():
    joints = tuple(replace(joint, name=f"n{joint.id}") for joint in WALK.skeleton.joints)
    return Clip.from_coordinates(Skeleton(joints), WALK.frame_time, WALK.coordinates)


def assert_is_the_walk(events, size=128.0, frames_off=1.0):
    landed = events.dropna(subset="contact_frame")
    assert landed.foot.tolist() == ["right", "left"] * 4 + ["right"]
    np.testing.assert_allclose(landed.contact_time * 60, LANDINGS, atol=1.001)
    np.testing.assert_allclose(events.off_time.dropna() * 60, 6.6 + 33 * np.arange(10), atol=frames_off)
    np.testing.assert_allclose(events.stride_length.dropna(), [size] * 7, rtol=0.01)
    np.testing.assert_allclose(events.step_length.dropna(), [size / 2] * 8, rtol=0.02)
    np.testing.assert_allclose(events.cadence.dropna(), [120 / 1.1] * 7, rtol=0.02)


FORMS = {
    "as it is": lambda: WALK,
    "Z up": lambda: turned_up(WALK, "Y", "Z"),
    "-X up": lambda: turned_up(WALK, "Y", "-X"),
    "on a high floor": lambda: with_root([500, 300, 0]),
    "on a treadmill": on_a_belt,
    "with no names": unnamed,
    "as markers": foot_markers,
    "as markers on a treadmill": lambda: foot_markers(on_a_belt()),
}


@pytest.mark.parametrize("form", FORMS)
def test_contacts_on_the_synthetic_walk_are_right_within_a_frame(form):
    assert_is_the_walk(events_of(FORMS[form]()))


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".npz"])
def test_and_in_other_formats(tmp_path, suffix):
    mocapstudio.convert(WALK, tmp_path / f"a{suffix}", unit="cm")
    assert_is_the_walk(events_of(tmp_path / f"a{suffix}"))


def test_a_belt_that_speeds_up_changes_no_contact_and_no_stride():
    belt = np.cumsum(np.linspace(0.85, 1.15, 331) * 128 / 66)
    events = events_of(with_root(belt[:, None] * [0, 0, -1]))
    np.testing.assert_allclose(events.contact_frame.dropna(), LANDINGS, atol=1)
    np.testing.assert_allclose(events.stride_length.dropna(), [128] * 7, rtol=0.04)


def test_the_unit_scales_the_lengths_and_nothing_else():
    assert_is_the_walk(events_of(WALK, unit="in"), 128 * 2.54)


@pytest.mark.parametrize(
    "names",
    [
        ("L.Heel", "L.Toe.Tip", "R.Heel", "R.Toe.Tip"),
        ("Anna:LCAL", "Anna:LMT2", "Anna:RCAL", "Anna:RMT2"),
        ("heel_l", "toe_l", "heel_r", "toe_r"),
        ("LeftHeel", "LeftBigToe", "RightHeel", "RightBigToe"),
        ("L_FCC", "L_FM1", "R_FCC", "R_FM1"),
    ],
)
def test_noisy_markers_are_found_under_the_labs_names(names):
    assert_is_the_walk(events_of(foot_markers(names=names, noise=0.05)), frames_off=3)


def test_feet_with_other_names_must_be_named():
    markers = foot_markers(names=("L1", "L2", "R1", "R2"))
    with pytest.raises(MocapError, match="no marker is named like a heel"):
        events_of(markers)
    assert_is_the_walk(events_of(markers, feet="L?,R?"))


def test_a_gap_hides_what_falls_in_it_and_makes_up_nothing():
    points = foot_markers().positions().copy()
    points[125:140, 0] = points[205:215, :2] = points[85:87, 2] = np.nan  # a landing, a stance, a swing
    events = events_of(marker_clip(foot_markers().skeleton.names, 1 / 60, points))
    whole = events_of(foot_markers())
    assert events.foot.tolist() == whole.foot.tolist()
    assert set(whole.contact_frame.dropna()) - set(events.contact_frame.dropna()) == {whole.contact_frame[5]}
    assert events.off_frame.equals(whole.off_frame)
    assert events.stride_time.dropna().round(6).tolist() == [1.1] * 5


def test_a_jumps_still_apex_is_no_contact_and_a_stair_is_one():
    seconds = np.arange(300) / 100
    flight = np.clip(490 * (seconds - 1) * (1.6 - seconds), 0, None)
    stand = np.tile(foot_markers().positions()[3], (300, 1, 1)) * [1, 1, 0]
    events = events_of(
        marker_clip(foot_markers().skeleton.names, 0.01, stand + flight[:, None, None] * [0, 1, 0])
    )
    np.testing.assert_allclose(
        events[["contact_time", "off_time"]], [[np.nan, 1]] * 2 + [[1.6, np.nan]] * 2, atol=0.031
    )
    climbing = foot_markers().positions() @ Rotation.from_euler("x", 15, degrees=True).as_matrix()
    assert_is_the_walk(events_of(marker_clip(foot_markers().skeleton.names, 1 / 60, climbing, "Y")))


def test_standing_has_no_events():
    with pytest.warns(MocapWarning, match="no foot is seen to land"):
        assert events_of(WALK.at(np.zeros(50, int))).empty


def test_the_file_holds_the_table_and_the_json_its_medians(cli, tmp_path):
    flags = "--methods", "original,quat-slerp", "--every", 2, "--unit", "cm", "--start", 10
    done = cli("trace", PATH, "--events", tmp_path / "e.csv", *flags, "--json")
    found = json.loads(done.out)["events"]["original"]
    assert [found[key] for key in ("stride_time", "stride_length", "strides")] == pytest.approx([1.1, 128, 7])
    expected = events_of(PATH, methods="original,quat-slerp", every=2, unit="cm", start=10)
    pandas.testing.assert_frame_equal(
        pandas.read_csv(tmp_path / "e.csv"), expected, atol=1e-6, check_dtype=False
    )
    assert abs(expected.contact_frame[1] - 33) <= 1 and expected.method.nunique() == 2


@pytest.mark.parametrize(
    ("name", "cadences"),
    [("cmu/02_02.bvh", (110, 130)), ("cmu/12_01.bvh", (85, 100)), ("wild/cgspeed-daz_02_03.bvh", (140, 170))],
)
def test_real_walks_and_a_run_alternate_at_a_plausible_cadence(name, cadences):
    events = events_of(real_clip(name))
    assert (events.foot != events.foot.shift()).all() and events.cadence.count() >= 2
    assert events.cadence.dropna().between(*cadences).all()
    stance = (events.stance_time / events.stride_time).dropna()
    assert stance.between(*((0.25, 0.45) if cadences[0] > 130 else (0.55, 0.68))).all()


@pytest.mark.parametrize(
    ("name", "landings", "lifts"),
    [("c3d/jogging.c3d", [111.4, 218.8], [193.6, 300.2]), ("c3d/walking5.c3d", [593.5], [619.5, 744.2])],
)
def test_real_contacts_are_near_those_of_the_files_force_plates(name, landings, lifts):
    """The frames are where a plate's vertical force crosses 20 N. One heel of the walk misses its plate."""
    clip = mocapstudio.load(foreign_file(name))
    events = events_of(clip)
    for found, true in ((events.contact_frame, landings), (events.off_frame, lifts)):
        assert np.abs(found.dropna().to_numpy()[:, None] - true).min(axis=0).max() * clip.frame_time < 0.03


def test_cycles_run_from_one_landing_to_the_next(monkeypatch):
    monkeypatch.setattr("mocapstudio.model.traces.CHUNK_POSES", 300)
    table = mocapstudio.trace(WALK, joints="LeftFoot", cycles=True, velocities=True).to_pandas()
    assert table.groupby("foot").cycle.max().to_dict() == {"left": 3, "right": 4}
    second, path = (
        table.query("foot == 'left' and cycle == 2"),
        WALK.positions()[:, WALK.skeleton.index("LeftFoot")],
    )
    frames = np.linspace(132, 198, 101)
    assert second.percent.tolist() == list(range(101))
    np.testing.assert_allclose(second.time, frames / 60)
    for column, series in {
        "y": path[:, 1],
        "z": path[:, 2] - path[132, 2],
        "vy": np.gradient(path[:, 1]) * 60,
    }.items():
        np.testing.assert_allclose(second[column], np.interp(frames, np.arange(331), series), atol=1e-9)


def test_the_mean_and_its_band_are_those_of_the_cycles_in_the_file_and_in_the_plot(tmp_path):
    points = foot_markers(noise=0.05).positions().copy()
    points[150:160, 4] = np.nan
    markers = marker_clip(foot_markers().skeleton.names, 1 / 60, points)
    traced = mocapstudio.trace(markers, tmp_path / "each.csv", joints="?HEE,SACR", cycles=True)
    mocapstudio.trace(markers, tmp_path / "mean.csv", joints="?HEE,SACR", cycles=True, mean=True)
    each = pandas.read_csv(tmp_path / "each.csv").drop(columns=["cycle", "time"]).groupby(["foot", "percent"])
    for name, rows in pandas.read_csv(tmp_path / "mean.csv").groupby("statistic"):
        np.testing.assert_allclose(rows.iloc[:, 3:], each.mean() if name == "mean" else each.std(), atol=2e-6)
    panels = cycle_figure(traced._table.cycles).axes
    assert [panel.get_ylabel() for panel in panels[::3]] == ["HEE", "SACR"]
    middle, half = (table.loc["right", "RHEE.y"] for table in (each.mean(), each.std()))
    np.testing.assert_allclose(panels[1].lines[2].get_ydata(), middle, atol=2e-6)
    edge = panels[1].collections[1].get_paths()[0].vertices[:, 1]
    np.testing.assert_allclose([edge.min(), edge.max()], [min(middle - half), max(middle + half)], atol=2e-6)


def test_a_stride_with_a_pause_is_listed_but_is_no_cycle():
    paused = WALK.at(np.r_[0:137, [136] * 120, 137:331])
    assert events_of(paused).stride_time.count() == 7
    assert mocapstudio.trace(paused, cycles=True).to_dict()["cycles"] == {"left": 2, "right": 3}
