"""Finding out why a method fails, on a synthetic leg with faults planted in it."""

import numpy as np
import pytest

import mocapstudio
from mocapstudio.gui.controls import theme
from mocapstudio.interpolation.colours import colour_of
from mocapstudio.model.clip import Clip
from tests.support.legs import LEG, past_the_pole

WORDS = "app.verdict[:2]"


@pytest.fixture
def window(start, tmp_path):
    coordinates = past_the_pole("Thigh").coordinates.copy()  # on frame 35
    coordinates[64, 9] += 40  # a glitch of the shin
    coordinates[74:, 12] += 50  # and a jump of the foot
    mocapstudio.save(Clip.from_coordinates(LEG, 1 / 60, coordinates), tmp_path / "leg.bvh")
    return start("leg.bvh", "--every", 10, "--methods", "euler-linear,quat-slerp", "--unit", "cm")


def focus(window):
    window.settle()
    return window.ask("[app.explainer.label, app.explainer.joint, studio.playback.frame]")


def has(pixels, colour):
    return np.abs(pixels - colour[:3]).max(axis=-1) < 12


def test_from_a_peak_to_its_cause_and_from_a_finding_to_its_repair(window):
    # A peak of one curve.
    window.click(window.frame_place(35, "plot"))
    assert focus(window) == ["euler-linear", "Foot_End", 35]
    what, why = window.ask(WORDS)
    assert " cm off on frame 35: the rotation of Thigh is off by 7." in what
    assert why == "Gimbal lock, as its Yrotation comes within 3° of ±90° on frame 35"

    left, top = window.place("view", 0, 0)
    rings = np.argwhere(has(window.pixels("view"), theme.WARNING))[:, ::-1] + (left, top)
    for pane in (0, 1):
        assert (np.abs(np.linalg.norm(rings - window.joint("Thigh", pane), axis=1) - 11) < 2).sum() > 10

    # The channels of the joint at fault: the file's own angles, with the keys on them.
    window.click("explain.cause")
    window.move("view")  # so that no tooltip covers the plot
    assert focus(window) == ["euler-linear", "Thigh", 35]
    assert window.ask(WORDS) == [f"On frame 35, {what.partition(': ')[2]}", why]
    names, original = window.ask("[(c := app.explainer.channels).names, next(iter(c.curves.values()))]")
    assert names == list("ZYX")
    np.testing.assert_allclose(original, past_the_pole("Thigh").coordinates[:, 6:9], atol=1e-4)
    pixels, x = window.pixels("channels"), round(window.frame_place(35)[0])
    assert has(pixels, theme.tint(colour_of("euler-linear"))).sum() > 200
    assert has(pixels[:, x], theme.PLAYHEAD).mean() > 0.9
    on_key, off_key = (has(pixels[:, round(window.frame_place(f)[0])], theme.TEXT).sum() for f in (10, 15))
    assert on_key > off_key + 6
    for row, expected in ((1, list("xyzw")), (2, ["speed"]), (3, list("XYZ"))):
        window.choose("channels.quantity", row)
        window.settle()
        assert window.ask("app.explainer.channels.names") == expected
    window.click(window.frame_place(12, "channels"))
    assert focus(window)[2] == 12

    # The heat map is bright where the glitch shows, and for rotations, where it is made.
    window.click("lower.heat")
    window.choose("explain.method", 1)
    window.settle()
    x, top = window.frame_place(64)[0], window.place("heat_map", down=0)[1]
    rows = window.ask("[window.layout._plots[1].row_middle(node) for node in range(5)]")

    def lit():
        window.move("view")
        window.settle()
        return (window.pixels("heat_map")[np.array(rows, int), round(x)].max(axis=1) > 150).tolist()

    assert lit() == [False, False, False, True, True]
    window.click("heat.True")
    assert lit() == [False, False, True, False, False]
    window.click("heat.False")
    window.settle()
    window.click((x, top + rows[3]))
    assert focus(window) == ["quat-slerp", "Foot", 64]
    assert "the rotation of Shin" in window.ask(WORDS)[0]
    assert window.ask(WORDS)[1].startswith("A glitch in the capture")

    # The inspector.
    window.click("tab.inspect")
    window.settle()
    window.click("inspect.jumps.0")
    assert focus(window)[1:] == ["Foot", 74]
    window.click("inspect.jumps.0.repair")
    assert window.ask("sorted(document.hand_keys)") == [73, 74]
    window.click("inspect.glitches.0")
    assert focus(window)[1:] == ["Shin", 64]
    window.click("inspect.glitches.0.repair")
    window.settle()
    window.settle()
    assert abs(window.ask("document.clip.coordinates[64, 9]")) < 3
    assert not window.ask("is_visible('inspect.glitches.0')")
    window.press("ctrl+z")
    window.settle()
    assert window.ask("document.clip.coordinates[64, 9]") > 37
    assert window.ask("is_visible('inspect.glitches.0.repair')")
    assert not window.alerts()


def test_the_timeline_follows_the_range_and_the_worst_frame_follows_the_tab(window):
    def view():
        return window.ask("[app.axis.first, app.axis.last, studio.playback.frame]")

    window.type("range.start", "20")
    window.type("range.end", "50")
    assert view() == pytest.approx([20, 50, 20], abs=1)
    window.click(window.frame_place(45))
    window.press("bracketright")
    assert view() == pytest.approx([20, 45, 45], abs=1)
    window.press("ctrl+z")
    assert view() == pytest.approx([20, 50, 45], abs=1)
    x, y = window.frame_place(50)
    window.drag((x + 4, y), (window.frame_place(40)[0] - x, 0))  # the axis holds still under a drag
    assert (window.ask("document.end"), view()) == (40, pytest.approx([20, 50, 40], abs=1))

    # The ruler's number beside the playhead's badge is left out, and not half covered.
    numbers = "[dpg.get_item_configuration(i).get('text') for i in dpg.get_item_children({}, 2)]"
    numbers = numbers.format("dpg.get_item_children(find('timeline'), 2)[1]")
    window.type("range.start", "0")
    window.type("range.end", "80")
    window.click(window.frame_place(35))
    assert {"30", "35", "40"} <= set(window.ask(numbers))
    window.click(window.frame_place(39))
    assert {"30", "39", "40"} & set(window.ask(numbers)) == {"30", "39"}

    window.click("tab.reduce")
    window.click("reduce")
    window.settle()
    window.press("w")
    reduced = "studio.prepared.cast.actors[-1].motion.at(np.arange(81)).positions()"
    errors = np.linalg.norm(window.ask(f"{reduced} - document.clip.positions()"), axis=-1)
    frame, node = np.unravel_index(errors.argmax(), errors.shape)
    assert focus(window) == ["reduced", LEG.names[node], frame]


def test_curves_that_coincide_are_one_unbroken_line_with_the_colour_of_each(start, tmp_path):
    mocapstudio.save(past_the_pole("Thigh"), tmp_path / "leg.bvh")
    methods = "quat-slerp", "quat-nlerp", "expmap-slerp"
    window = start("leg.bvh", "--every", 10, "--methods", ",".join(methods), "--frame", 5)
    window.settle()
    pixels = window.pixels("plot")
    columns = [has(pixels, theme.tint(colour_of(method))).any(axis=0) for method in methods]
    assert min(column.sum() for column in columns) > 100
    drawn = np.flatnonzero((np.ptp(pixels, axis=-1) > 60).any(axis=0))
    assert len(drawn) > 600
    assert np.diff(drawn).max() == 1
