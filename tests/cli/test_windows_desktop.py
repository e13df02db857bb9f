"""The toolkit on Windows itself, or under `tools/check-wine`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

PROBE = """
import ctypes, json, sys
import dearpygui.dearpygui as dpg
from mocapstudio.gui.desktop import TITLE, desktop

def draw():
    for _ in range(3):
        dpg.render_dearpygui_frame()

here, title = desktop(), ctypes.create_unicode_buffer(99)
dpg.create_context()
font = dpg.add_font(sys.argv[1], 40, parent=dpg.add_font_registry())
width, height = here.fitted((600, 400))
dpg.create_viewport(title=TITLE, width=width, height=height)
dpg.setup_dearpygui()
dpg.show_viewport()
draw()
here.set_title(sys.argv[1][-6:])
ctypes.windll.user32.InternalGetWindowText(here._window(), title, 99)
found = [title.value, dpg.get_text_size("M", font=font)[1], here.kept_size(), here.is_minimised()]
dpg.minimize_viewport()
draw()
with open(sys.argv[2], "w") as file:
    json.dump([*found, here.is_minimised(), ctypes.windll.user32.IsProcessDPIAware()], file)
"""


@pytest.mark.skipif(sys.platform != "win32", reason="it is about Windows")
def test_fonts_titles_sizes_and_minimising(tmp_path):
    font = shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), tmp_path / "é舞.ttf")
    # Not through a pipe, which Wine's desktop would inherit and keep open.
    subprocess.run([sys.executable, "-c", PROBE, font, found := tmp_path / "found.json"], check=True)
    assert json.loads(found.read_text()) == ["é舞.ttf", 40, [600, 400], False, True, 1]
