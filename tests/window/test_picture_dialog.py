"""Figures for a paper, and names in other scripts, from the window."""

import shutil
from xml.etree import ElementTree

import numpy as np
from PIL import Image

import mocapstudio
from mocapstudio.formats import fonts
from tests.support.needs import require

WALK = mocapstudio.sample_path("walk")
KEYED = {"every": 20, "end": 100, "methods": "quat-slerp"}


def test_the_dialogs_write_what_the_command_does(start, tmp_path):
    window = start(WALK, *(word for name, value in KEYED.items() for word in (f"--{name}", value)))

    def is_as_rendered(name, **options):
        mocapstudio.render(WALK, again := tmp_path / f"again_{name}", **KEYED, size="300x200", **options)
        return again.read_bytes() == (tmp_path / name).read_bytes()

    window.menu("File", "picture")
    window.draw(5)
    assert not window.ask("is_visible('dialog.style.studio') or is_visible('dialog.fps')")
    window.click("dialog.moment.strobe")
    window.type("dialog.poses", "0", enter=False)
    window.click("dialog.accept")
    assert window.ask("studio.prompt.title") == "Export a picture"
    window.type("dialog.poses", "3")
    window.click("dialog.overlay")
    window.type("dialog.label", "Ours")
    window.type("dialog.size", "300x200")
    window.pick_file("strobe.svg")
    assert "Ours" in ElementTree.parse(tmp_path / "strobe.svg").getroot().itertext()
    assert is_as_rendered("strobe.svg", strobe=3, overlay=True, labels="quat-slerp=Ours")

    window.menu("File", "picture")
    window.draw(5)
    window.choose("dialog.format", 2)
    for control in ("style.paper", "moment.worst", "overlay", "labels"):
        window.click(f"dialog.{control}")
    window.click("dialog.accept")
    window.settle()
    assert is_as_rendered("walk.png", style="paper", frame="worst", no_labels=True)

    window.ask("studio.edit('Range', __import__('dataclasses').replace(document, start=55, end=56))")
    window.press("ctrl+r")
    window.draw(5)
    window.choose("dialog.format", 5)
    window.click("dialog.numbers")
    window.pick_file("shots")
    assert sorted(file.name for file in (tmp_path / "shots").iterdir()) == [
        "frame_00055.png",
        "frame_00056.png",
    ]
    with Image.open(tmp_path / "shots" / "frame_00055.png") as picture:
        assert picture.getpixel((0, 0)) == (255, 255, 255)
    assert window.alerts() == []

    # Without their own letters, these names would be the same row of boxes.
    require(fonts.is_drawable("歩走"), "fonts-noto-cjk")
    for name in ("歩歩歩", "走走走"):
        shutil.copy(WALK, tmp_path / f"{name}.bvh")
    window.press("ctrl+o")
    window.draw(5)
    window.type("dialog.name", str(tmp_path))
    window.draw(5)
    rows = [window.pixels(f"dialog.entry.{name}.bvh")[:, :120] for name in ("歩歩歩", "走走走")]
    assert (np.abs(rows[0] - rows[1]).max(axis=2) > 60).sum() > 60
