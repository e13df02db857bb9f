import json
import shutil

import pytest

import mocapstudio


@pytest.fixture
def clip(tmp_path):
    return shutil.copy(mocapstudio.sample_path("spin"), tmp_path / "dance.bvh")


def test_save_kill_and_recover(start, clip, tmp_path):
    window = start(clip, "--frame", 7)
    window.press("k", "ctrl+s")
    window.pick_file("work")
    saved = tmp_path / "work.mocap.json"
    assert 7 in json.loads(saved.read_text())["keys"]["frames"]

    window.press("Right", "k", "2")
    window.until("list(studio.autosave_folder.glob('*.origin')) and not studio.is_busy")
    window.kill()
    assert 8 not in json.loads(saved.read_text())["keys"]["frames"]

    window = start()
    window.click("answer.Recover")
    window.settle()
    assert window.ask("[sorted(document.hand_keys), studio.camera.mode]") == [[7, 8], "omniscient"]
    assert window.ask("dpg.get_viewport_title()") == "* work.mocap.json - mocapstudio"
    window.press("ctrl+s")
    assert 8 in json.loads(saved.read_text())["keys"]["frames"]
    assert window.ask("list(studio.autosave_folder.glob('*.json'))") == []


def test_unsaved_work_is_asked_about_before_opening_and_closing(start, clip):
    window = start(clip, "--frame", 7)
    window.press("k")
    window.click("method.euler-cardinal")
    window.click(window.joint("Head"))
    window.press("ctrl+o")
    window.pick_file("nowhere.bvh")
    assert window.ask("studio.prompt.title") == "Open"  # the dialog stays, to correct the name in
    window.pick_file("dance")
    window.press("Escape")
    assert window.ask("[studio.prompt, len(document.markers), len(document.methods)]") == [None, 1, 4]

    window.ask_to_close()
    window.click("answer.Cancel")
    assert not window.ask("studio.has_quit")

    window.press("ctrl+o")
    window.pick_file("dance.bvh")
    window.click("answer.Don't save")
    window.settle()
    assert window.ask("[len(document.hand_keys), document.markers, len(document.methods)]") == [0, [], 3]
    window.ask_to_close()
    assert window.exit_status() == 0


def test_a_moved_clip_is_located_and_a_bad_file_is_explained(start, clip, tmp_path):
    window = start(clip, "--keys", "3,90")
    window.press("ctrl+s")
    window.pick_file("work")
    (tmp_path / "moved").mkdir()
    clip.rename(tmp_path / "moved" / "renamed.bvh")
    window.kill()

    window = start("work.mocap.json")
    assert "dance.bvh is not there" in window.ask("studio.prompt.text")
    window.press("Return")
    window.pick_file("moved/renamed.bvh")
    assert window.ask("[document.keys, studio.has_unsaved_work]") == [[3, 90], True]
    window.press("ctrl+s")
    assert json.loads((tmp_path / "work.mocap.json").read_text())["source"]["path"] == "moved/renamed.bvh"

    lines = (tmp_path / "moved" / "renamed.bvh").read_text().splitlines()
    lines[-3] = "nan " + lines[-3].partition(" ")[2]
    (tmp_path / "bad.bvh").write_text("\n".join(lines))
    window.press("ctrl+o")
    window.pick_file("../bad.bvh")
    assert "“Repair” in the Open dialog" in window.alerts()[0]
    assert window.ask("document.keys") == [3, 90]
    window.press("ctrl+o")
    window.draw()
    window.click("dialog.reading")
    window.click("dialog.repair")
    window.pick_file("bad.bvh")
    assert window.ask("studio.name") == "bad.bvh"
    assert "repaired 1 value" in window.alerts()[0]
