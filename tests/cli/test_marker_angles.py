"""Angles between markers, against a leg that SciPy turned by known angles."""

import numpy as np
import pytest
from scipy import signal
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import MocapError
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.markers import markers_on
from mocapstudio.model.traces import Traces
from mocapstudio.report.trace_plot import trace_figure
from mocapstudio.studio.trace_choices import TraceChoices

TIME = np.arange(90) / 60
# The first runs on past 180°.
KNEE = np.column_stack([10 + 170 * TIME, 25 * np.sin(5 * TIME), 30 * np.cos(3 * TIME)])
NAMES = ["hip", "knee", "thigh_side", "ankle", "shank_side"]
SIX = "hip,knee,thigh_side,knee,ankle,shank_side"


def leg(order="YZX", gap=slice(0)):
    thigh = Rotation.from_rotvec(np.outer(TIME, [0.4, -2.0, 0.7]))
    shank = thigh * Rotation.from_euler(order, KNEE, degrees=True)
    hip = np.outer(TIME, [100, 0, 20])
    knee = hip + thigh.apply([42, 0, 0])
    beside = hip + thigh.apply([20, 9, 0]), knee + shank.apply([15, 6, 0])
    points = np.stack([hip, knee, beside[0], knee + shank.apply([40, 0, 0]), beside[1]], axis=1)
    points[gap, 4] = np.nan
    return marker_clip(NAMES, 1 / 60, points)


@pytest.mark.parametrize("order", [None, "ZXY", "XYZ"])
def test_six_markers_give_the_turn_between_two_segments(order):
    found = mocapstudio.trace(leg(order or "YZX"), marker_angles={"knee": SIX}, order=order).angles()
    np.testing.assert_allclose(found[:, 0], KNEE, atol=1e-8)


def test_three_give_the_bend_and_a_gap_spoils_only_the_angles_that_need_it():
    typed = f"bend = hip, knee, ankle; knee={SIX}"
    table = mocapstudio.trace(leg(gap=slice(55, 66)), marker_angles=typed).to_pandas().set_index("joint")
    cosines = np.cos(np.radians(KNEE[:, 0])) * np.cos(np.radians(KNEE[:, 1]))
    np.testing.assert_allclose(table.loc["bend", "rz"], np.degrees(np.arccos(cosines)))
    assert not table.loc["bend", ["rx", "ry"]].to_numpy().any()
    wanted = KNEE.copy()
    wanted[55:66] = np.nan
    np.testing.assert_allclose(table.loc["knee", ["ry", "rz", "rx"]], wanted, atol=1e-8)


def test_the_command_filters_them_and_the_dialog_asks_for_the_same(cli, tmp_path):
    mocapstudio.trace(leg(), trc := tmp_path / "leg.trc", unit="cm")
    assert "--marker-angles" in cli("trace", trc, "--angles", "-o", tmp_path / "a.csv").err
    assert (
        cli("trace", trc, "--marker-angles", f"knee={SIX}", "--filter", 6, "-o", tmp_path / "a.csv").code == 0
    )
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True, deletechars="")
    wanted = signal.sosfiltfilt(signal.butter(2, 6, fs=60, output="sos"), KNEE, axis=0)
    np.testing.assert_allclose(np.transpose([table[f"knee.r{axis}"] for axis in "yzx"]), wanted, atol=1e-4)
    choices = TraceChoices(angles=True, filter=6, relative_to="hip", marker_angles=f"knee={SIX}")
    mocapstudio.trace(trc, tmp_path / "b.csv", **choices.arguments(tmp_path / "b.csv", leg().skeleton))
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "a.csv").read_text()


def test_a_skeletons_joints_serve_as_points_over_the_gait_cycle(tmp_path):
    knees = {
        f"{side} knee": [f"{side}{part}" for part in ("UpLeg", "Leg", "Foot")] for side in ("Left", "Right")
    }
    walk = mocapstudio.sample_path("walk")
    table = mocapstudio.trace(walk, marker_angles=knees, cycles=True, mean=True).to_pandas()
    left = table.query("foot == 'left' and statistic == 'mean' and joint == 'Left knee'").set_index("percent")
    assert 60 < left.rz.idxmax() < 90 and left.rz.max() > 40  # a knee bends most in the swing


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("hip,knee,ankle", "a name and its points"),
        ("", "a name and its points"),
        ("a=hip,knee", "three points or six, not 2"),
        ("a=hip,knee,hip", "same point twice"),
        ("a=hip,knee,toe", "no joint 'toe'"),
        (["a=hip,knee,ankle", "a=ankle,knee,hip"], "two angles"),
    ],
)
def test_a_wrong_angle_is_refused_by_its_cause(typed, said):
    with pytest.raises(MocapError, match=said):
        mocapstudio.trace(leg(), marker_angles=typed)


def test_every_row_of_a_plot_has_the_same_frames_whatever_its_gaps():
    clip = leg(gap=slice(50))
    figure = trace_figure(Traces({"original": clip}, markers_on(clip.skeleton, [0, 4]), 0, 89))
    assert {panel.get_xlim() for panel in figure.axes} == {(0, 89)}


@pytest.mark.parametrize(
    ("flags", "is_told"), [((), True), (("--start", 9), False), (("--joints", "hip"), False)]
)
def test_a_gap_that_cleaning_leaves_in_the_traces_is_told(cli, tmp_path, flags, is_told):
    points = leg().positions()[:, :2].copy()
    points[:9, 1] = np.nan
    mocapstudio.trace(marker_clip(NAMES[:2], 1 / 60, points), trc := tmp_path / "leg.trc", unit="cm")
    said = cli("trace", trc, "--clean", "-o", tmp_path / "a.csv", *flags).err
    assert ("cannot fill 1 gap at the clip's ends, such as 'knee' on frames 0 to 8" in said) == is_told
