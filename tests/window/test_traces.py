import numpy as np
import pandas
import pytest
from scipy.signal import butter, sosfiltfilt

import mocapstudio
from mocapstudio.formats.table import holding
from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.studio.trace_choices import TraceChoices

WALK = mocapstudio.sample_path("walk")


def test_the_dialog_exports_filtered_angles_with_contacts(start, tmp_path):
    window = start(WALK, "--methods", "original")
    window.press("ctrl+e")
    window.draw(5)
    window.choose("dialog.angles", 1)
    window.choose("dialog.order", 1)
    window.type("dialog.filter", "6", enter=False)
    window.click("dialog.events")
    window.click("dialog.header_units")
    window.pick_file("angles")
    plain = mocapstudio.trace(WALK, joints="LeftLeg", angles=True, order="XYZ").angles()[:, 0, 0]
    expected = sosfiltfilt(butter(2, 6, fs=60, output="sos"), plain)
    np.testing.assert_allclose(
        pandas.read_csv(tmp_path / "angles.csv")["LeftLeg.rx (deg)"], expected, atol=1e-6
    )
    assert set(pandas.read_csv(tmp_path / "angles_events.csv")["stride_time (s)"].dropna()) == {1.1}
    assert "filtered at 6 Hz" in window.ask("studio.messages.status")


@pytest.mark.parametrize("suffix", holding("traces"))
def test_choices_left_from_another_export_never_stop_one(tmp_path, suffix):
    layout = TraceOptions(velocities=True, mean=True)
    choices = TraceChoices(layout, angles=True, order="ZXY", relative_to="gone", resample=30, cycles=True)
    path = tmp_path / f"a{suffix}"
    arguments = choices.arguments(path, mocapstudio.load(WALK).skeleton)
    done = mocapstudio.trace(WALK, path, joints="LeftLeg", **arguments).to_dict()
    assert bool(done["orders"]) == (suffix not in (".trc", ".c3d"))
    assert (bool(done["cycles"]), done["fps"]) == ((True, 60) if suffix in (".csv", ".png") else (False, 30))


def test_the_dialog_exports_angles_between_markers(start, tmp_path):
    points = ["LeftUpLeg", "LeftLeg", "LeftFoot"]
    hip, knee, ankle = (
        mocapstudio.trace(WALK, tmp_path / "leg.trc", joints=points, unit="cm").positions().swapaxes(0, 1)
    )
    window = start(tmp_path / "leg.trc", "--methods", "original")
    window.press("ctrl+e")
    window.draw(5)
    window.choose("dialog.angles", 1)
    window.type("dialog.marker_angles", f"knee={','.join(points)}", enter=False)
    window.pick_file("knee")
    thigh, shin = (bone / np.linalg.norm(bone, axis=1, keepdims=True) for bone in (knee - hip, ankle - knee))
    bend = np.degrees(np.arccos((thigh * shin).sum(axis=1)))
    np.testing.assert_allclose(pandas.read_csv(tmp_path / "knee.csv")["knee.rz"], bend, atol=1e-3)
