import shutil
from dataclasses import replace

import pytest
from msgspec import structs

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.document.viewing import Free
from mocapstudio.files.changes import keyed
from mocapstudio.model.reshaping import scaled, turned_up
from mocapstudio.studio import edits
from mocapstudio.studio.browsing import Browser
from mocapstudio.studio.files import Files
from tests.support.clips import random_clip


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder = tmp_path_factory.mktemp("day")
    walk = mocapstudio.load(mocapstudio.sample_path("walk"))
    (folder / "z").mkdir()
    clips = {
        "take_1": walk.at(slice(0, 30)),
        "take_2": walk.at(slice(30, 70)),
        "take_10": walk.at(slice(0, 25)),
        "take_11": turned_up(scaled(walk.at(slice(0, 25)), 0.01), "Y", "Z"),
        "z/odd": random_clip(0, 20),
    }
    for name, clip in clips.items():
        mocapstudio.save(clip, folder / f"{name}.bvh")
    (folder / "take_3.bvh").write_text("HIERARCHY\nROOT")
    return folder


@pytest.fixture
def browser(studio, day):
    made = Browser(Files(studio))
    made.open(day, Reading())
    studio.settle()
    return made


def step(browser, studio, direction=1):
    browser.follow()
    browser.step(direction)
    studio.settle()
    return studio.name


def test_the_walk_keeps_spacing_methods_markers_unit_and_camera_without_asking(browser, studio):
    document = replace(
        keyed(studio.document, 8).with_methods(["hold", "euler-cardinal:tension=0.25"]), unit="cm"
    )
    studio.edit("All", edits.toggle_marker(document, document.skeleton.index("Head")))
    studio.camera = camera = structs.replace(studio.camera, mode="free", free=Free((1, 2, 3)))
    assert step(browser, studio) == "take_2.bvh" and studio.prompt is None
    after = studio.document
    assert after.keys == (0, 8, 16, 24, 32, 39)
    assert (after.methods, after.unit, studio.camera) == (document.methods, "cm", camera)
    assert [marker.name for marker in after.markers] == ["Head"] and not studio.has_unsaved_work
    assert (
        studio.playback.frame
        == max(studio.prepared.scores.values(), key=lambda s: s.position_max).worst_frame
    )


def test_a_broken_clip_is_passed_over_both_ways_and_named(browser, studio):
    assert [step(browser, studio) for _ in range(2)] == ["take_2.bvh", "take_10.bvh"]
    assert "take_3.bvh" in studio.messages.alerts[0].text
    assert [clip.name for clip in browser.folder.broken] == ["take_3.bvh"]
    assert step(browser, studio, -1) == "take_2.bvh"


def test_a_clip_that_is_read_but_cannot_be_drawn_is_skipped_too(studio, tmp_path):
    clip = random_clip(0, 20)
    for name, each in {"a": scaled(clip, 1e15), "b": clip}.items():
        (tmp_path / "two").mkdir(exist_ok=True)
        mocapstudio.save(each, tmp_path / "two" / f"{name}.bvh")
    Browser(Files(studio)).open(tmp_path / "two", Reading())
    studio.settle()
    assert studio.name == "b.bvh" and "a.bvh" in studio.messages.alerts[0].text


def test_a_unit_and_an_up_axis_do_not_follow_to_a_clip_that_has_others(browser, studio, day):
    studio.edit("Unit", replace(studio.document, unit="cm"))
    browser.show(day / "take_11.bvh")
    studio.settle()
    assert (studio.name, studio.document.unit, studio.document.stage.up) == ("take_11.bvh", None, "Z")
    assert step(browser, studio) == "odd.bvh" and not browser.ahead(1)


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: edits.toggle_key(document, 3),
        lambda document: edits.toggle_key(document, 10),
        lambda document: edits.set_range(document, 5),
        lambda document: edits.add_prop(document, "box", 170),
    ],
)
def test_work_that_belongs_to_one_clip_is_asked_about(browser, studio, edit):
    studio.edit("Edit", edited := edit(studio.document))
    assert step(browser, studio) == "take_1.bvh" and studio.prompt.title == "Save your work?"
    studio.answer(studio.prompt.answers["Cancel"])
    assert studio.document == edited


def test_markers_that_the_next_skeleton_lacks_are_asked_about(browser, studio, day):
    studio.edit("Mark", edits.toggle_marker(studio.document, studio.document.skeleton.index("Head")))
    browser.show(day / "z" / "odd.bvh")
    studio.settle()
    studio.answer(studio.prompt.answers["Don't save"])
    assert (studio.name, studio.document.markers) == ("odd.bvh", ())


def test_an_edit_made_while_the_next_clip_is_read_is_not_lost(browser, studio):
    browser.step(1)
    studio.edit("Key", edits.toggle_key(studio.document, 3))
    studio.settle()
    assert studio.name == "take_1.bvh" and studio.prompt.title == "Save your work?"


def test_quick_steps_add_up(browser, studio):
    for _ in range(3):
        browser.step(1)
    studio.settle()
    assert studio.name == "take_10.bvh"


def test_a_clip_opened_alone_is_keyed_and_has_its_neighbours(studio, day, tmp_path):
    files = Files(studio)
    browser = Browser(files)
    files.open(day / "take_10.bvh", Reading(fps=7))
    studio.settle()
    assert studio.document.keys == (0, 10, 20, 24) and len(studio.prepared.scores) == 3
    browser.follow()
    studio.settle()
    assert step(browser, studio) == "take_11.bvh" and not browser.ahead(1)  # not the folders within
    assert studio.document.clip.frame_time == 1 / 60  # that rate was for the one file

    shutil.copy(day / "take_3.bvh", (lost := tmp_path / "lost").mkdir() or lost)
    files.open(lost)
    studio.settle()
    assert studio.name == "take_11.bvh" and "could not be opened" in studio.messages.status
