"""What differs on macOS, as far as it can be staged here."""

import numpy as np
from PIL import Image

import mocapstudio


def test_a_retina_screen_gets_twice_the_pixels_and_a_screenshot_is_of_the_view(start, tmp_path):
    window = start(mocapstudio.sample_path("walk"), "--every", "20", "--frame", "40")
    window.settle()
    window.move(window.joint("LeftHand"))
    plain = window.pixels().astype(float)
    desktop = "__import__('mocapstudio.gui.desktop').gui.desktop.desktop()"
    window.ask(f"vars({desktop}).update(density=2.0)")
    window.press("Right", "Left")
    window.until("window.layout.viewport.is_sharp and window.layout.viewport.resolution == 2")
    assert np.abs(window.pixels() - plain).mean() < 2

    window.press("BackSpace")
    assert 40 not in window.ask("document.keys")
    window.ask(f"vars({desktop}).update(has_screenshots=False)")
    window.ask("window.screenshot(Path('view.png'))")
    picture = Image.open(tmp_path / "view.png")
    assert list(picture.size) == window.ask("window.layout.viewport.size") and np.asarray(picture).std() > 10
