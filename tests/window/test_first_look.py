"""What a newcomer sees in a small window, and a drag that has to swing round."""

import time

import numpy as np

import mocapstudio
from mocapstudio.document.document import made_document
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.document.storage import save_document
from mocapstudio.gui.controls import theme
from mocapstudio.interpolation.colours import colour_of
from mocapstudio.interpolation.methods import BUILT_IN
from tests.rig.figures import planar_chain

WORDS = (
    "[dpg.get_item_configuration(i)['text'] for i in dpg.get_item_children(window.layout._blame._layer, 2)]"
)


def test_the_jobs_come_first_and_no_method_or_word_is_hidden(start):
    same = "quat-slerp", "expmap-slerp"  # one curve, worked out in two ways
    window = start(mocapstudio.sample_path("cartwheel"), "--every", 20, "--methods", ",".join(same))
    window.settle()
    for method in same:
        shown = (np.abs(window.pixels("plot") - theme.tint(colour_of(method))[:3]).max(axis=2) < 30).any(
            axis=0
        )
        assert shown.mean() > 0.3
    assert window.place("tab.markers", down=1)[1] < window.place("tab.clips", down=0)[1]
    assert max(window.place(f"method.{name}", down=1)[1] for name in BUILT_IN) < window.place("unit")[1] - 30

    def under_the_tabs():
        time.sleep(0.5)  # a tooltip's delay
        return window.screenshot()[110:150, 1000:]

    window.click("tab.compare")
    plain = under_the_tabs()
    window.move("tab.animate")
    assert (under_the_tabs() != plain).any()
    window.click("tab.animate")
    window.ask("setattr(app, 'side_tab', 'compare')", frames=2)
    np.testing.assert_array_equal(under_the_tabs(), plain)

    window.click("method.euler-linear")
    window.settle()
    window.click("ranking.euler-linear")
    window.resize(1140, 720)
    window.settle()
    assert (
        " ".join(window.ask(WORDS)) == " ".join(window.ask("app.verdict[:2]")) and len(window.ask(WORDS)) > 1
    )
    assert window.place("range.end", 1)[0] < window.place("view", 1)[0]


def test_a_caught_chain_swings_on_while_the_mouse_is_still(start, tmp_path):
    figure = planar_chain([(-120, 120), (-70, 70), (-70, 70)])
    save_document(made_document(DrawnFigure(figure)), tmp_path / "arm.mocap.json")
    window = start("arm.mocap.json")
    window.click("tab.model")
    window.click("plane.front")
    window.click("tab.animate")
    window.until("app.posing._is_ready")
    window.wheel("view", -8)
    window.draw(12)  # the notches may come out a frame at a time
    window.until("window.layout.viewport.is_sharp")

    def miss():
        return window.ask("np.linalg.norm(app.posing.figure.position('link2') - app.posing._target)")

    window.move(window.point((0, 29, 0)))
    window.xdotool("mousedown", 1)
    try:
        window.until("app.posing._grip", seconds=20)
        for angle in np.radians([*range(10, 171, 20), *range(174, 230, 4)]):
            window.move(window.point((25 * float(np.sin(angle)), 25 * float(np.cos(angle)), 0)))
            if miss() > 15:
                break
        assert miss() > 15
        window.until(
            "np.linalg.norm(app.posing.figure.position('link2') - app.posing._target) < 5", seconds=20
        )
    finally:
        window.xdotool("mouseup", 1)
