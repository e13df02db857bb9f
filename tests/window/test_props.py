"""Props, with the mouse in the view."""

import numpy as np
import pytest

POSE = "document.dressed(document.original).at(np.array([studio.playback.frame]))"


def centre(window, name):
    return np.array(window.ask(f"{POSE}.positions()[0, document.skeleton.index({name!r})]"))


def field(window, name):
    return float(window.ask(f"dpg.get_value(find({name!r}))"))


def handle(window, number, along):
    handles = "app.prop_moving.handles(window.layout.viewport.tool_and_sight()[1])"
    return np.array(window.point(window.ask(f"{handles}[{number}].line[{along}]")))


def test_props_are_added_apart_picked_dragged_and_keyed_over_a_floor_that_holds_still(start):
    window = start()
    window.menu("File", "new_scene")
    for shape in ("sphere", "box"):
        window.click(f"add.{shape}")
        window.settle()
    sizes = window.ask("[prop.size[0] for prop in document.scene.props]")
    ball, box = centre(window, "sphere"), centre(window, "box")
    assert sizes[0] == sizes[1] and np.linalg.norm(ball - box) > sizes[0] and ball[1] == sizes[0] / 2
    far_floor = window.pixels()[60:150, 150:330]

    # A drag on a later frame picks the prop, keys it there, and is one step to undo.
    window.click(window.frame_place(24))
    was = np.array(window.point(ball))
    window.drag(was, (-40, -30), steps=3)
    window.settle()
    assert window.ask("[app.prop.name, app.keyset.frames, document.markers]") == ["sphere", [0, 24], []]
    np.testing.assert_allclose(window.point(centre(window, "sphere")), was - np.array([40, 30]), atol=3)
    window.press("ctrl+z")
    assert window.ask("[app.keyset.frames, studio.history.undo_name]") == [[0], "Add a box"]

    window.drag(handle(window, 1, -1), (20, 70))  # along the Y arrow and through the floor
    window.settle()
    moved = centre(window, "sphere") - ball
    assert moved[1] < -sizes[0] / 2 and not moved[::2].any()
    window.click("prop.mode.turn")
    window.drag(handle(window, 2, 6), handle(window, 2, 12) - handle(window, 2, 6), steps=3)
    assert window.ask("app.props.key.rotate") == pytest.approx([0, 0, 45], abs=3)
    np.testing.assert_array_equal(window.pixels()[60:150, 150:330], far_floor)

    # What is typed goes to its own key, though the click that ends the typing goes to another.
    window.type("prop.translate.z", "12.5", enter=False)
    window.click(window.frame_place(0))
    assert window.ask("app.prop.tracks[2].values[:, 0]") == [ball[2], 12.5]

    # The panel and the curve editor show one key.
    window.type("prop.scale.y", "1.5")
    assert window.ask("app.graph.channel") == "scale.y" and field(window, "point.value") == 1.5
    window.type("point.frame", "6.5")
    window.type("point.value", "0.123456")
    assert field(window, "prop.frame") == 6.5 and field(window, "prop.scale.y") == field(
        window, "point.value"
    )
    window.choose("curve.type", 2)
    assert window.ask("dpg.get_value(find('prop.curve'))") == "mixed"

    # A key that is sent beyond the end can still be reached.
    window.click(window.frame_place(24))
    window.type("prop.frame", "96")
    assert window.ask("[document.end, studio.playback.frame, app.keyset.frames[-1]]") == [96, 96, 96]

    window.click("tab.compare")
    window.click(window.point(box))
    assert window.ask("[app.side_tab, app.prop.name, document.markers]") == ["props", "box", []]
    assert window.alerts() == []
