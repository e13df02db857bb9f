"""A day's work in one window: a folder, a second clip, an evaluation and its worst cases."""

import csv

import numpy as np
from PIL import Image

import mocapstudio


def test_from_a_folder_to_its_worst_case(start, tmp_path):
    (day := tmp_path / "day").mkdir()
    for name, sample in (("a1", "walk"), ("a3", "spin"), ("a10", "cartwheel")):
        clip = mocapstudio.load(mocapstudio.sample_path(sample))
        mocapstudio.save(clip.at(slice(40, 90)), day / f"{name}.bvh")
    (day / "a2.bvh").write_text("HIERARCHY")
    window = start(day, "--every", 8, "--methods", "quat-slerp,hold")
    assert window.ask("[studio.name, app.side_tab]") == ["a1.bvh", "clips"]

    window.press("2", "Next")
    window.settle()
    shown = "[studio.name, document.keys[:2], document.methods, studio.camera.mode]"
    assert window.ask(shown) == ["a3.bvh", [0, 8], ["quat-slerp", "hold"], "omniscient"]
    assert "a2.bvh" in window.alerts()[0]
    window.press("Home", "Right", "k")
    window.click("clip.a10.bvh")
    window.settle()
    window.click("answer.Cancel")
    assert window.ask("[studio.name, sorted(document.hand_keys)]") == ["a3.bvh", [1]]

    window.menu("File", "add_clip")
    window.pick_file("a1")
    window.type("layer.a1.offset", "0.25")
    window.settle()
    assert window.ask("[x.text for x in window.layout.viewport.shot.overlay if hasattr(x, 'text')]")[-2:] == [
        "a1",
        "not begun",
    ]
    window.press("ctrl+s")
    window.pick_file("both")
    mocapstudio.render(day / "both.mocap.json", tmp_path / "both.png", size=(480, 160), camera="follow")
    with Image.open(tmp_path / "both.png") as picture:
        last_pane = np.asarray(picture.convert("RGB"))[50:, 360:].astype(int)
    assert (np.ptp(last_pane, axis=2) > 50).sum() > 100  # a coloured figure

    window.click("tab.clips")
    window.click("evaluate")
    window.draw()
    window.type("evaluate.every", "12", enter=False)
    window.type("evaluate.labels", "hold=Frozen", enter=False)
    window.click("dialog.accept")
    window.settle()
    with (tmp_path / "day_results" / "results.csv").open() as table:
        rows = sorted(csv.DictReader(table), key=lambda row: -float(row["position_max"]))

    def place(row):
        return [row["clip"], int(row["worst_frame"]), 12]

    shown = "[studio.name, studio.playback.frame, document.keys[1]]"
    assert window.ask(shown) == place(rows[0]) and window.ask("is_visible('cases.method.Frozen')")
    window.click("cases.method.quat-slerp")
    slerp = [row for row in rows if row["method"] == "quat-slerp"]
    window.click(f"case.{slerp[1]['clip']}")
    window.settle()
    assert window.ask(shown) == place(slerp[1])
    window.press("Next")
    window.settle()
    assert window.ask(shown) == place(slerp[2])

    window.press("ctrl+shift+o")
    window.pick_file(day)
    assert window.ask("[studio.name, app.browser.lists_cases]") == ["a1.bvh", False]
