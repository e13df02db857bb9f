import pytest

import mocapstudio
from tests.support.needs import EXPECTED, real_file


@pytest.mark.skipif(not EXPECTED, reason="MOCAPSTUDIO_CORPUS does not name a folder of real clips")
def test_every_real_file_has_its_outcome_in_the_window(start):
    window = start(mocapstudio.sample_path())
    for name, expected in EXPECTED.items():
        window.ask(f"app.files.open(Path({str(real_file(name))!r})) or studio.settle()")
        alerts = window.ask("studio.messages.alerts", frames=1)
        if expected["outcome"] == "refused":
            assert [level for level, _ in alerts] == ["error"], name
            continue
        assert window.ask("[len(document.skeleton), document.clip.frame_count]") == [
            expected["nodes"],
            expected["frames"],
        ]
        too_few = [text for _, text in alerts if "too few frames" in text]
        assert len(too_few) == (expected["frames"] < 3), name
        assert (len(alerts) > len(too_few)) == (expected["outcome"] == "warns"), name
        window.ask("""dpg.get_item_callback(find("every.set"))(None) or studio.settle()""")
        assert window.ask("len(studio.prepared.scores)", frames=1) == 3 * (expected["frames"] >= 3), name
        window.ask("studio.undo()")


def test_a_skeleton_with_no_motion_can_be_looked_at(start, tmp_path):
    text = mocapstudio.sample_path().read_text()
    (tmp_path / "still.bvh").write_text(text[: text.index("MOTION")])
    window = start("still.bvh")
    assert "too few frames" in window.alerts()[0]
    window.press("Escape", "space", "k", "Right", "w", "ctrl+e")
    assert "no motion" in window.alerts()[-1]
    window.press("Escape")
    assert (window.pixels()[60:].min(axis=2) > 130).sum() > 500
