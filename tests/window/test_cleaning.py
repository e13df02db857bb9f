import mocapstudio
from mocapstudio.model.clip import Clip


def test_steps_are_switched_shown_and_undone(start, tmp_path):
    walk = mocapstudio.load(mocapstudio.sample_path("walk"))
    values = walk.coordinates.copy()
    values[45, 10] += 120
    mocapstudio.save(Clip.from_coordinates(walk.skeleton, walk.frame_time, values), tmp_path / "raw.bvh")
    window = start("raw.bvh")
    window.click("tab.clean")
    window.click("clean.clean")
    window.settle()
    window.click("clean.change.0")
    assert window.ask("studio.playback.frame") == 45
    window.type("clean.cutoff", "8")
    window.settle()
    window.click("clean.loop")
    window.settle()
    assert window.ask("[document.cleaned.cutoff, document.end]") == [8, 66]
    window.press("ctrl+z")
    window.settle()
    assert window.ask("[document.end, dpg.get_value(find('clean.loop'))]") == [330, False]
    assert not window.alerts()
