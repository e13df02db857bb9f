import numpy as np
import pandas
from scipy.signal import butter, sosfiltfilt

import mocapstudio

WALK = mocapstudio.sample_path("walk")


def test_the_dialog_exports_filtered_angles_with_contacts_and_then_their_mean_cycle(start, tmp_path):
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

    window.press("ctrl+e")
    window.draw(5)
    window.click("dialog.cycles")
    window.click("dialog.mean")
    window.pick_file("cycle")
    table = pandas.read_csv(tmp_path / "cycle.csv")
    assert table.groupby(["foot", "statistic"]).size().tolist() == [101] * 4
