import time

import numpy as np
from PIL import ImageGrab

import mocapstudio
from tests.support.needs import slow


@slow
def test_a_still_picture_shows_at_once_and_moving_ones_never_flash(start):
    window = start(mocapstudio.sample_path("walk"))

    def on_screen():
        x, y, width, height = window.ask("rectangle('view')")
        left, top = x + window.origin[0], y + window.origin[1]
        time.sleep(0.3)  # which also lets the view come to rest
        return np.asarray(ImageGrab.grab((left, top, left + width, top + height), xdisplay=window.display))

    def go_to(frame):
        window.ask(f"studio.playback.pause_at(document, {frame})")

    def distance(a, b):
        return np.abs(a.astype(int) - b).mean()

    settled = {}
    for frame in (40, 200):
        go_to(frame)
        window.ask("show_pixels(True), window.screenshot(Path('settled.png'))")
        settled[frame] = on_screen()
    apart = distance(settled[40], settled[200])

    go_to(40)
    window.draw(1)
    assert distance(on_screen(), settled[40]) == 0 < apart

    # From here on every picture counts as moving, however slow the machine is.
    window.ask("setattr(__import__('sys').modules['mocapstudio.gui.viewport'], '_SETTLE_SECONDS', 1e9)")
    go_to(200)
    for _ in range(4):
        window.draw(1)
        seen = on_screen()
        assert min(distance(seen, picture) for picture in settled.values()) < apart / 3
    assert distance(seen, settled[200]) < apart / 3
