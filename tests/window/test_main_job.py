import csv
import json
import shutil
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio.interpolation.colours import colour_of
from tests.support.windows import environment

WALK = mocapstudio.sample_path("walk")


def count_hue(pixels, label):
    """How many bright pixels have a method's hue, however they are lit."""
    wanted, seen = np.array(colour_of(label)), pixels.reshape(-1, 3).astype(float)
    cosine = seen @ wanted / (np.linalg.norm(seen, axis=1) * np.linalg.norm(wanted) + 1e-9)
    return int(((cosine > 0.995) & (seen.max(axis=1) > 90)).sum())


def test_from_opening_a_file_to_exporting_its_csv(start, tmp_path, cli):
    shutil.copy(WALK, tmp_path / "my walk.BVH")
    window = start()
    assert window.ask("studio.playback.playing and len(document.keys) > 2")

    window.press("ctrl+o")
    window.pick_file(tmp_path / "my walk.BVH")
    assert window.ask("[studio.name, document.keys[:3], document.markers]") == [
        "my walk.BVH",
        [0, 10, 20],
        [],
    ]

    window.type("every", "12")
    window.click(window.frame_place(100))
    window.click("key")
    window.click("method.quat-rational")
    window.scroll_to("family.expmap")
    window.click("family.expmap")
    window.settle()
    labels = ["original", "euler-linear", "quat-slerp", "quat-rational"]
    assert window.ask("[actor.layer.label for actor in studio.prepared.cast.actors]") == labels
    for label, pane in list(zip(labels, np.array_split(window.pixels(), 4, axis=1), strict=True))[1:]:
        assert count_hue(pane[60:], label) > 300
        assert count_hue(pane[60:], "expmap-linear") == 0

    expected = json.loads(cli("compare", WALK, "--every", 12, "--keys", 100, "--json").out)
    assert window.ask("document.keys") == expected["keys"]
    row = "dpg.get_item_parent(dpg.get_item_parent(find('ranking.quat-slerp')))"
    shown = window.ask(f"dpg.get_value(dpg.get_item_children({row}, 1)[1])")
    assert float(shown) == pytest.approx(expected["methods"]["quat-slerp"]["position_mean"], abs=1e-3)

    window.menu("File", "export_traces")
    window.draw()
    window.click("dialog.figure.euler-linear")
    window.pick_file("traces")
    with (tmp_path / "traces.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert list(dict.fromkeys(row["method"] for row in rows)) == ["original", "quat-slerp", "quat-rational"]
    walk = mocapstudio.load(WALK)
    head = mocapstudio.interpolate(walk, every=12, keys=[100]).positions()[:, walk.skeleton.index("Head_End")]
    written = [[float(row[f"Head_End.{a}"]) for a in "xyz"] for row in rows if row["method"] == "quat-slerp"]
    np.testing.assert_allclose(written, head, atol=1e-6)


def test_keying_with_undo_and_the_transport(start):
    window = start(WALK)
    grid = window.ask("document.keys")
    window.type("frame", "33")
    window.press("k")
    assert window.ask("document.keys") == sorted([*grid, 33])
    window.press("period")
    assert window.ask("studio.playback.frame") == 40
    window.click("key")
    window.press("comma", "Left")
    assert window.ask("[studio.playback.frame, 40 in document.keys]") == [32, False]

    window.press("ctrl+z")
    assert window.ask("document.keys") == sorted([*grid, 33])
    window.menu("Edit", "undo")
    assert window.ask("[document.keys, studio.has_unsaved_work]") == [grid, False]
    window.press("ctrl+shift+z")
    window.click("every.more")
    assert window.ask("document.keys") == sorted({*range(0, 331, 11), 33})

    # A letter typed into a field is not a shortcut, and a bad number changes nothing.
    window.type("every", "k")
    assert "must be a whole number" in window.alerts()[0]
    assert window.ask("[32 in document.keys, dpg.get_value(find('every'))]") == [False, "11"]
    window.click("dismiss")

    x, y = window.frame_place(330)
    window.drag((x + 5, y), (window.frame_place(200)[0] - x, 0), steps=4)
    assert window.ask("document.end") == pytest.approx(200, abs=1)
    window.press("ctrl+z")
    assert window.ask("document.end") == 330  # the whole drag was one step

    window.click(window.frame_place(250, "plot"))
    assert window.ask("studio.playback.frame") == 250
    window.click("worst")
    worst = "max(studio.prepared.scores.values(), key=lambda score: score.position_max)"
    assert window.ask(f"studio.playback.frame == {worst}.worst_frame")
    window.click("stop")
    window.press("space")
    window.until("studio.playback.frame > 5")
    window.click("play")
    assert not window.ask("studio.playback.playing")

    window.click("list_keys")
    window.draw()
    window.type("keys.typed", "5, 50-70:10")
    window.click("keys.60")
    assert window.ask("[document.keys, studio.playback.frame]") == [[5, 50, 60, 70], 60]
    window.click("clear_keys")
    window.settle()
    assert window.ask("[document.keys, studio.prepared.scores]") == [[], {}]


def test_markers(start, tmp_path):
    (tmp_path / "m.txt").write_text("nose Head 0 8 10\nlost Tail\nknee leftleg\n")
    window = start(WALK, "--frame", 120)
    names = "[marker.name for marker in document.markers]"
    window.click("tab.markers")
    window.click("end_site.LeftToe_End")
    window.click("end_site.Head_End", "shift")
    assert window.ask(names) == ["LeftToe_End", "RightToe_End", "Head_End"]
    window.click("end_site.RightToe_End", "ctrl")
    window.click(window.joint("Chest", pane=2))
    assert window.ask(names) == ["LeftToe_End", "Head_End", "Chest"]
    window.click("save_markers")
    window.pick_file("set")
    assert "Chest" in (tmp_path / "set.txt").read_text()

    short = (window.pixels().max(axis=2) > 120).sum()
    window.click("trail.whole")
    assert (window.pixels().max(axis=2) > 120).sum() > short + 500
    window.choose("trail.method", 3)
    lines = "[len(pane.lines) for pane in window.layout.viewport.shot.panes]"
    assert window.ask(lines) == [0, 0, 1, 0]

    window.press("space", "ctrl+m")
    window.pick_file("m.txt")
    assert window.ask(names) == ["nose", "knee"]
    assert window.ask("studio.playback.playing")
    (warning,) = window.alerts()
    assert "line 2" in warning and "Tail" in warning
    assert window.ask("dpg.is_item_visible(find('dismiss'))")


def test_reducing_and_rendering_from_the_window(start, tmp_path):
    window = start(WALK, "--end", 60, "--unit", "cm", "--methods", "quat-slerp")
    window.click("tab.reduce")
    window.drag(window.place("tolerance", 0.5), (20, 0))
    window.settle()
    tolerance, worst = window.ask(
        "[document.reduced.asked.tolerance, studio.prepared.reduction.position_max]"
    )
    assert 1.2 < tolerance < 3 and 0.5 * tolerance < worst <= tolerance
    assert count_hue(window.pixels()[60:], "reduced") > 300
    assert count_hue(window.pixels("dope_sheet"), "reduced") > 100
    window.click("export_reduced")
    window.pick_file("few.bvh")
    apart = mocapstudio.load(tmp_path / "few.bvh").positions() - mocapstudio.load(WALK).positions()[:61]
    assert np.linalg.norm(apart, axis=-1).max() == pytest.approx(worst, rel=0.05)
    assert np.linalg.norm(apart, axis=-1).max() <= tolerance

    window.press("ctrl+r")
    window.draw(5)
    window.type("dialog.size", "320 by", enter=False)
    window.click("dialog.accept")
    assert window.ask("[studio.prompt.title, studio.tasks.find('export')]") == ["Render a movie", None]
    window.type("dialog.size", "320x180")
    window.pick_file("film")
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "film.mp4")[0] == 31
    assert window.alerts() == []


def test_reducing_for_a_program(start, tmp_path):
    window = start(WALK, "--end", 120, "--unit", "cm", "--methods", "quat-slerp")
    window.click("tab.reduce")
    window.choose("reduce.for", 1)
    window.type("reduce.planted", "2")
    window.type("reduce.resample", "30")
    window.settle()
    window.click("export_reduced")
    window.pick_file("few.glb")
    made = mocapstudio.reduce(
        mocapstudio.load(WALK), "1cm", end=120, unit="cm", player="blender", planted="2mm", resample=30
    )
    mocapstudio.save(made, tmp_path / "same.glb")
    assert (tmp_path / "few.glb").read_bytes() == (tmp_path / "same.glb").read_bytes()
    window.click("kind.cubic")
    window.settle()
    assert window.ask("[document.reduced.asked.kind, document.reduced.asked.player]") == ["cubic", None]


def test_a_screenshot_from_the_command_line(display, tmp_path):
    command = [sys.executable, "-m", "mocapstudio", WALK, "--screenshot", tmp_path / "shot.png"]
    subprocess.run(command, env=environment(display, tmp_path), check=True, timeout=300)
    with Image.open(tmp_path / "shot.png") as picture:
        pixels = np.asarray(picture)
    assert pixels.shape == (720, 1280, 3)
    assert all(count_hue(pixels[130:420, :930], label) > 300 for label in ("euler-linear", "quat-slerp"))
