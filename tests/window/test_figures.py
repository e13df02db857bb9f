import json
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio.files.samples import DATA
from tests.support.needs import slow

SHOWN = "app.workshop.figure"


def tip(window, link):
    return np.array(window.ask(f"{SHOWN}.position({link!r})"))


@slow
def test_from_drawing_a_figure_to_images_of_its_animation(start, tmp_path):
    window = start()
    window.press("ctrl+n")
    window.menu("Figure", "save_figure")
    assert "nothing was written" in window.alerts()[0]
    window.press("Escape")

    window.click("step.chain")
    for point in [(30, 120, 0), (61, 119, 0), (90, 110, 0), (99, 40, 0)]:
        window.click(window.point(point))
    window.press("BackSpace", "Return")
    window.click("step.chain")
    for point in [(-30, 70, 0), (-35, 35, 0), (-30, 0, 0)]:
        window.click(window.point(point))
    window.click("finish")
    window.click("step.root")
    window.click(window.point((0, 70, 0)))
    window.click(window.point((0, 140, 0)))
    assert window.ask(f"{SHOWN}.rest_ends('Link1')") == [[30, 120, 0], [60, 120, 0]]  # snapped

    def attach(link, point):
        window.scroll_to(f"link.{link}")
        window.click(f"link.{link}")
        window.scroll_to("link.attach")
        window.click("link.attach")
        window.click(window.point(point))

    attach("Link1", (0, 140, 0))
    attach("Link3", (0, 70, 0))
    assert window.ask(f"[link.parent is not None for link in {SHOWN}.links]") == [False] + [True] * 4
    np.testing.assert_allclose(
        [tip(window, "Link2"), tip(window, "Link4")], [[60, 130, 0], [0, 0, 0]], atol=1e-9
    )
    attach("Link1", (45, 135, 0))
    assert "cycle" in window.alerts()[0]
    window.press("Escape", "Escape")

    window.click(window.point((15, 140, 0)))
    assert window.ask("app.editor.selected.name") == "Link1"
    window.scroll_to("link.limited")
    plain = window.pixels()
    window.click("link.limited")
    window.scroll_to("limit.swing")
    window.type("limit.swing", "20")
    assert (window.pixels() != plain).any(axis=2).sum() > 200  # the cone is drawn

    window.click("tab.animate")
    window.settle()
    window.click("record")
    window.type("frame", "24")
    leg, (x, y) = tip(window, "Link4"), window.point((57, 131, 0))
    goal_x, goal_y = window.point((35, 175, 0))
    window.drag((x, y), (goal_x - x, goal_y - y), steps=5)
    upper, hand = tip(window, "Link1") - [0, 140, 0], tip(window, "Link2")
    assert np.degrees(np.arccos(upper[0] / 30)) <= 20 + 1e-6
    assert hand[1] > 170
    np.testing.assert_array_equal(tip(window, "Link4"), leg)

    window.click(window.frame_place(60))
    assert window.ask("list(document.drawn.drafts)") == [24]  # the unkeyed pose is kept
    window.click("show_draft")
    window.press("k")
    assert window.ask("[document.drawn.key_frames, document.drawn.drafts]") == [[0, 24], {}]
    window.type("length", "25")
    window.menu("Figure", "save_figure")
    window.pick_file("doll")
    window.menu("Figure", "save_animation")
    window.pick_file("lift")
    window.kill()

    assert (
        json.loads((tmp_path / "lift.mocap.json").read_text())["figure"]["file"]["path"] == "doll.figure.json"
    )
    window = start("lift.mocap.json", "--frame", 24)
    np.testing.assert_allclose(tip(window, "Link2"), hand, atol=1e-6)
    window.press("ctrl+r")
    window.draw(5)
    window.type("dialog.size", "160x120")
    window.choose("dialog.format", 5)
    window.click("dialog.accept")
    window.settle()
    pictures = sorted((tmp_path / "lift").iterdir())
    assert len(pictures) == 25 and pictures[0].read_bytes() != pictures[-1].read_bytes()
    clip = mocapstudio.load(tmp_path / "lift.mocap.json")
    np.testing.assert_allclose(clip.positions()[24, clip.skeleton.index("Link2_End")], hand, atol=1e-6)


def test_gizmos_typed_values_and_keys_on_a_captured_skeleton(start):
    window = start(mocapstudio.sample_path("walk"), "--frame", 40)
    window.menu("Figure", "figure_from_clip")
    assert window.ask("app.side_tab") == "animate"
    window.click("tab.model")
    window.click("plane.side")
    assert (window.pixels()[60:].min(axis=2) > 130).sum() > 200  # the rest figure is far from the pose
    window.click("tab.animate")
    window.settle()
    window.press("k")
    window.type("frame", "10")
    window.ask("setattr(app.editor, 'selected_id', app.posing.figure.link('LeftForeArm').id)", frames=0)
    window.draw()

    def handle(number, along):
        return window.point(
            window.ask(
                f"app.posing.handles(window.layout.viewport.tool_and_sight()[1])[{number}].line[{along}]"
            )
        )

    def turned():
        return Rotation.from_quat(window.ask(f"{SHOWN}.orientation('LeftForeArm')"))

    wrist = tip(window, "LeftForeArm")
    # Along the Y arrow, however the mouse strays. It is the first, since X is seen end-on from the side.
    window.drag(handle(0, -1), (25, -14), steps=3)
    moved = tip(window, "LeftForeArm") - wrist
    assert moved[1] > 5 and np.abs(moved[::2]).max() < 0.01

    window.click("mode.turn")
    elbow, before = tip(window, "LeftArm"), turned()
    (x, y), (to_x, to_y) = handle(1, 6), handle(1, 10)
    window.drag((x, y), (to_x - x, to_y - y), steps=4)
    assert np.degrees((turned() * before.inv()).magnitude()) == pytest.approx(30, abs=8)
    np.testing.assert_array_equal(tip(window, "LeftArm"), elbow)

    window.click("mode.aim")
    wrist, before = tip(window, "LeftForeArm"), turned()
    (x, y), (to_x, to_y) = handle(1, 6), handle(1, 7)
    window.drag((x, y), (to_x - x, to_y - y), steps=2)
    assert np.degrees((turned() * before.inv()).magnitude()) > 3
    assert np.linalg.norm(tip(window, "LeftArm") - elbow) > 1  # the chain follows
    assert np.linalg.norm(tip(window, "LeftForeArm") - wrist) < 2

    window.type("value.Yrotation", "-33")
    window.press("k")
    window.drag(window.frame_place(10), (window.frame_place(30)[0] - window.frame_place(10)[0], 0), steps=3)
    assert window.ask("document.drawn.key_frames") == [0, 30]
    assert window.ask(f"{SHOWN}.values('LeftForeArm')")[1] == pytest.approx(-33)
    window.press("Delete")
    assert window.ask("document.drawn.key_frames") == [0]
    window.press("ctrl+z", "ctrl+z")
    assert window.ask("document.drawn.key_frames") == [0, 10]

    window.menu("Figure", "remove_figure")
    window.draw()
    assert "2 keys" in window.ask("studio.prompt.text")
    window.click("answer.Remove")
    assert window.ask("[document.drawn.key_frames, document.is_empty]") == [[], True]


def test_editing_a_curve_and_baking_particles(start, tmp_path):
    (tmp_path / "a.scene").write_text(
        "frames 49\nobject ball sphere\n key 0\n  translate 0 1 0\n key 48\n  translate 4 1 0\n"
    )
    window = start("a.scene")
    track = "app.graph.plot.track"

    def on_graph(frame, value):
        x, y = window.ask(
            f"window.layout.curve_editor.place(np.array({frame}, float), np.array({value}, float))"
        )
        left, top = window.place("curves", 0, 0)
        return left + x, top + y

    def ball_x():
        return window.ask("window.layout.viewport.shot.panes[0].meshes[0].matrix[0, 3]")

    window.click(on_graph(12, 3), "ctrl")
    assert window.ask(f"{track}.times") == [0, 12, 48]
    assert ball_x() == pytest.approx(3, abs=0.1)  # the view follows
    (x, y), (to_x, to_y) = on_graph(12, 3), on_graph(20, 1)
    window.drag((x, y), (to_x - x, to_y - y), steps=3)
    assert window.ask(f"{track}.times[1]") == 20
    assert window.ask(f"{track}.values[1, 0]") == pytest.approx(1, abs=0.15)
    window.type("point.value", "-0,5")
    window.type("frame", "20")
    assert ball_x() == -0.5
    window.choose("curve.type", 2)
    assert window.ask(f"{track}.curve.name") == "bspline" and ball_x() > 0  # it does not pass through

    window.click("curve.fit")
    (x, y), (to_x, to_y) = on_graph(10, 4.5), on_graph(30, -0.9)
    window.drag((x, y), (to_x - x, to_y - y))
    window.press("Delete")
    assert window.ask(f"{track}.times") == [0, 48]
    window.press("ctrl+z")
    window.click("curve.wrap")
    assert window.ask(f"[len({track}.times), {track}.wrap]") == [3, True]

    window.click("tab.particles")
    window.click("add_emitter")
    window.type("frame", "0")
    window.click("simulate")
    window.until("(baked := studio.simulation.baked_frames(document)) and baked[1] > 20")
    window.click("simulate")
    window.settle()
    bake = window.ask("[id(studio.simulation.bake), studio.simulation.bake.baked]")
    assert (window.pixels("timeline") == (255, 150, 60)).all(axis=2).sum() > 500
    window.click(window.frame_place(15))
    assert window.ask("len(window.layout.viewport.shot.panes[0].sparks[0])") == pytest.approx(
        600 * 15 / 24, abs=2
    )
    sparkling = window.pixels()
    assert window.ask("[id(studio.simulation.bake), studio.simulation.bake.baked]") == bake

    window.type("emitter.spread", "20")
    assert window.ask("studio.simulation.bake") is None
    assert (window.pixels() != sparkling).any(axis=2).sum() > 300
    assert (window.pixels("timeline") == (255, 150, 60)).all(axis=2).sum() == 0


def test_a_prop_is_keyed_in_its_inspector_and_saved_as_a_scene(start, tmp_path):
    shutil.copy(DATA / "examples" / "arm.mocap.json", tmp_path)
    window = start("arm.mocap.json", "--frame", 10)
    window.click("tab.props")
    window.click("add.cone")
    window.choose("prop.parent", 1)
    window.click("prop.key")
    window.type("prop.translate.y", "30")
    window.type("frame", "50")
    window.click("prop.key")
    assert window.ask("dpg.get_value(find('prop.translate.y'))") == "30"  # a copy of the key before
    window.type("prop.rotate.y", "720")
    window.menu("Figure", "save_props")
    window.pick_file("hat")
    words = (tmp_path / "hat.scene").read_text().split()
    assert words[words.index("parent") + 1 : words.index("parent") + 3] == ["joint", "Base"]
    assert "720" in words
    assert window.alerts() == []
