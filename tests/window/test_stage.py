"""A character's skin, its reduced keys as angles, and the error colours, with the mouse."""

import numpy as np

from tests.support.gltf_files import character

SHOT = "window.layout.viewport.shot"


def test_a_character_is_skinned_and_its_reduced_keys_are_edited_as_angles_and_not_lost(start, tmp_path):
    character(frames=41, names=("Walk",)).write(tmp_path / "hero.glb")
    window = start("hero.glb", "--methods", "hold,quat-slerp", "--every", 20, "--frame", 10)
    drawn = f"[(len(pane.skins), len(pane.solids)) for pane in {SHOT}.panes]"
    window.settle()
    skinned = window.pixels()
    assert window.ask(drawn) == [[1, 0]] * 3
    window.click("skin")
    assert window.ask(drawn) == [[0, 1]] * 3 and (window.pixels() != skinned).any(axis=2).mean() > 0.02

    # Overlaid, one figure has the error colours, on a scale that reaches the worst error.
    window.click("layout.overlaid")
    window.click("colour")
    assert window.ask(f"[len({SHOT}.panes[0].solids), len({SHOT}.panes[0].lines)]") == [1, 2]
    worst = window.ask("max(score.position_max for score in studio.prepared.scores.values())")
    assert worst <= float(window.ask(f"{SHOT}.overlay[-1].text")) <= 1.34 * worst

    window.click("tab.reduce")
    window.click("reduce")
    window.settle()
    window.click("reduce.edit")
    assert window.ask("app.graph.channel") == "rotate.x"
    angles, error = window.ask("[app.graph.plot.values, studio.prepared.reduction.position_max]")
    point = window.ask("window.layout.curve_editor.place(*app.graph.points())[1]")
    window.drag(np.add(window.place("curves", 0, 0), point), (0, 40), steps=3)
    window.settle()
    change = np.subtract(window.ask("app.graph.plot.values"), angles)
    assert change[1] < -2 and np.abs(np.delete(change, 1)).max() < 1e-6
    assert window.ask("studio.prepared.reduction.position_max") > error

    window.click("reduce")
    assert window.ask("studio.prompt.title") == "Drop the edited keys?"
    window.press("Escape")
    assert window.ask("[studio.prompt, document.reduced.edited]") == [None, True]
    window.press("ctrl+z")  # the drag was one step
    assert not window.ask("document.reduced.edited") and window.alerts() == []
