import threading
from dataclasses import replace

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError
from mocapstudio.document.layers import Reducing
from mocapstudio.files.changes import keyed
from mocapstudio.studio import edits
from mocapstudio.studio.files import Files
from mocapstudio.studio.playback import Playback
from mocapstudio.studio.prompts import FileRequest
from mocapstudio.studio.reducing import Reducer

SHOWN = ("position_", "rotation_", "worst_")


def test_live_scores_equal_a_fresh_comparison_after_any_edits(studio):
    rng = np.random.default_rng(4)
    changes = [
        lambda d: edits.toggle_key(d, int(rng.integers(331))),
        lambda d: keyed(d, int(rng.integers(3, 30))),
        lambda d: edits.set_range(d, int(rng.integers(100)), int(rng.integers(200, 331))),
        lambda d: edits.show_method(d, "euler-cardinal", bool(rng.integers(2))),
        lambda d: edits.set_option(d, "euler-cardinal", "tension", float(rng.integers(3)) / 2),
        lambda d: replace(d, unit=[None, "in"][rng.integers(2)]),
        lambda d: edits.toggle_marker(d, int(rng.integers(10))),
    ]
    first = studio.document
    for _ in range(60):
        studio.edit("Change", changes[rng.integers(len(changes))](studio.document))
        studio.settle()
        d = studio.document
        fresh = mocapstudio.compare(d.clip, d.methods, keys=d.keys, start=d.start, end=d.end, unit=d.unit)
        assert list(studio.prepared.scores) == list(fresh.methods)
        for label, live in studio.prepared.scores.items():
            shown = {name: value for name, value in vars(live).items() if name.startswith(SHOWN)}
            assert len(shown) == 7 and shown == pytest.approx(
                {n: getattr(fresh.methods[label], n) for n in shown}
            )
    for _ in range(60):
        studio.undo()
    assert studio.document is first and not studio.has_unsaved_work


def test_a_drag_is_one_step_of_undo_and_a_new_edit_ends_redo(studio):
    for end in (300, 280, 250):
        studio.edit("Range", edits.set_range(studio.document, end=end), is_gesture=True)
    studio.history.end_gesture()
    studio.edit("Range", edits.set_range(studio.document, end=100), is_gesture=True)
    studio.undo()
    assert studio.document.end == 250
    studio.undo()
    assert (studio.document.end, studio.history.undo_name, studio.history.redo_name) == (330, "", "Range")
    studio.edit("Key", edits.toggle_key(studio.document, 3))
    assert studio.history.redo_name == ""


def test_keys_set_by_hand_outlast_a_change_of_spacing(document):
    document = keyed(edits.toggle_key(edits.toggle_key(document, 7), 10), 100)
    assert document.keys == (0, 7, 100, 200, 300, 330)


def test_an_uninterpolated_family_shows_the_capture(studio):
    for family in ("euler", "quaternion", "expmap"):
        studio.edit("Show", edits.show_uninterpolated(studio.document, family, True))
    studio.settle()
    frames, motions = np.array([5, 6, 155]), {a.layer.label: a.motion for a in studio.prepared.cast.actors}
    for name in ("euler", "quat", "expmap"):
        shown = motions[f"{name}-uninterpolated"].at(frames).positions()
        np.testing.assert_allclose(shown, studio.document.clip.positions()[frames], atol=1e-9)
    assert not any("uninterpolated" in label for label in studio.prepared.scores)


@pytest.mark.parametrize("ticks", [7, 500])
def test_playback_keeps_real_time_at_any_frame_rate(document, ticks):
    playback = Playback(speed=0.5)
    playback.toggle(document)
    for now in np.linspace(100, 104.01, ticks):
        playback.advance(document, now)
    assert playback.frame == 120  # 60 fps, at half speed


def test_playback_loops_in_the_range_or_stops_at_its_end(document):
    document = edits.set_range(document, 100, 159)
    for looping, outcome in ((True, (130, True)), (False, (159, False))):
        playback = Playback(looping=looping)
        playback.toggle(document)
        playback.advance(document, 0.0)
        playback.advance(document, 1.51)
        assert (playback.frame, playback.playing) == outcome


def test_background_errors_become_messages_and_cancelled_work_is_dropped(studio):
    results, go = [], threading.Event()

    def slow(progress):
        go.wait()
        progress(0.5)
        results.append("went on")

    studio.tasks.start("a", "Slow", slow, results.append)
    studio.tasks.start("b", "Failing", lambda _: 1 / 0, results.append)
    studio.tasks.cancel("a")
    go.set()
    studio.settle()
    assert results == []
    assert isinstance(studio.messages.faults.pop(), ZeroDivisionError)
    assert ["ZeroDivisionError" in message.text for message in studio.messages.alerts] == [True]


def test_only_the_latest_reduction_is_kept_and_it_can_be_undone(studio):
    studio.edit("Range", edits.set_range(studio.document, 20, 80))
    reducer = Reducer(studio)
    reducer.start(tolerance=0.2)
    reducer.start(tolerance=2.0, kind="smooth")
    studio.settle()
    assert reducer.settings == Reducing(2.0, "smooth")
    frames = np.arange(331)
    shown = studio.prepared.cast.actors[-1].motion.at(frames).positions()
    errors = np.linalg.norm(shown - studio.document.clip.positions(), axis=-1).max(axis=1)
    assert 1 < errors[20:81].max() <= 2
    assert errors[:20].max() == errors[81:].max() == 0
    studio.undo()
    assert studio.document.reduced is None


def autosave(studio):
    studio.tick(0.0)
    studio.tick(5.0)
    studio.settle()


def test_a_running_studios_autosave_is_not_offered_to_another(new_studio):
    first, second = new_studio(), new_studio()
    first.edit("Key", edits.toggle_key(first.document, 3))
    autosave(first)
    Files(second).offer_recovery()
    assert second.prompt is None
    first.close()  # as after Ctrl-C
    Files(second).offer_recovery()
    second.answer(second.prompt.answers["Recover"])
    second.settle()
    assert 3 in second.document.keys and second.has_unsaved_work


def test_undoing_back_to_the_saved_state_or_quitting_removes_the_autosave(studio):
    def copies():
        return len(list(studio.autosave_folder.glob("*.json")))

    studio.edit("Key", edits.toggle_key(studio.document, 3))
    autosave(studio)
    assert copies() == 1
    studio.undo()
    autosave(studio)
    assert copies() == 0
    studio.redo()
    autosave(studio)
    Files(studio).quit()
    studio.answer(studio.prompt.answers["Don't save"])
    studio.close()
    assert studio.has_quit and copies() == 0


def test_a_failed_save_does_not_go_on_to_lose_the_work(studio, tmp_path):
    studio.edit("Key", edits.toggle_key(studio.document, 3))
    studio.path = tmp_path / "gone" / "work.mocap.json"
    Files(studio).quit()
    with studio.messages.guard():
        studio.answer(studio.prompt.answers["Save"])
    assert not studio.has_quit and studio.has_unsaved_work
    assert "does not exist" in studio.messages.alerts[0].text


def test_recent_files_outlast_the_run(new_studio, tmp_path):
    Files(new_studio()).save_to(tmp_path / "work.mocap.json")
    assert new_studio().settings.recent == (str(tmp_path.resolve() / "work.mocap.json"),)


def test_replacing_a_file_is_confirmed(studio, tmp_path):
    (target := tmp_path / "other.mocap.json").write_text("mine")
    Files(studio).ask_to_save()
    studio.prompt.then(target)
    assert target.read_text() == "mine"
    studio.answer(studio.prompt.answers["Replace"])
    assert "mocapstudio document" in target.read_text()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("work", "work.mocap.json"),
        ("work.json", "work.mocap.json"),
        ("v1.2", "v1.2.mocap.json"),
        ("  'sub/шаг 1.MOCAP.JSON' ", "sub/шаг 1.MOCAP.JSON"),
        ("{folder}/sub/../a", "a.mocap.json"),
        ("{uri}/a%20b", "a b.mocap.json"),
    ],
)
def test_typed_paths(tmp_path, typed, name):
    (tmp_path / "sub").mkdir()
    request = FileRequest("", "", {".mocap.json": ""}, tmp_path, print, "x")
    assert (
        request.resolve(typed.format(folder=tmp_path, uri=tmp_path.as_uri()), ".mocap.json")
        == tmp_path / name
    )


def test_the_picker_lists_folders_then_matching_files_in_number_order(tmp_path):
    for name in ("b10.BVH", "b9.bvh", "notes.txt", ".hidden.bvh"):
        (tmp_path / name).touch()
    (tmp_path / "z").mkdir()
    request = FileRequest("", "", {".bvh": ""}, tmp_path, print)
    assert [entry.name for entry in request.entries()] == ["z", "b9.bvh", "b10.BVH"]
    with pytest.raises(MocapError, match=r"did you mean 'b9\.bvh'"):
        request.resolve("b9.bhv", "")
    assert request.resolve("z", "") is None and request.folder == tmp_path / "z"
