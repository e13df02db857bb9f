import gc
import json
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError, MocapWarning
from mocapstudio.document.capture import Reading
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.document.storage import save_document
from mocapstudio.files.changes import Changes, changed, read_second_clip
from mocapstudio.files.opening import open_document
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.model.reshaping import scaled, turned_up
from mocapstudio.model.up_axis import AXES
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.shot import Text
from mocapstudio.rendering.staging import stage
from mocapstudio.studio import edits
from tests.support.clips import random_clip

SAVED = Path(__file__).parents[1] / "saved"


def second(clip, **options):
    return SecondClip("other", Path("other.bvh").absolute(), Reading(), clip, **options)


@pytest.mark.parametrize("placing", ["start", "together", "file"])
def test_the_same_motion_in_metres_with_z_up_at_half_the_rate_lands_on_the_original(document, placing):
    clip = document.clip
    half = mocapstudio.Clip(clip.skeleton, 2 * clip.frame_time, clip.rotations[::2], clip.translations[::2])
    shown = second(turned_up(scaled(half, 0.01), "Y", "Z"), placing=placing).motion(document)
    assert shown.frame_count == clip.frame_count
    # The floors are found from different samples of the frames.
    assert shown.positions()[:-1:2] == pytest.approx(clip.positions()[:-1:2], abs=0.1)


@pytest.mark.parametrize("up", AXES)
def test_any_up_axis_is_stood_upright(document, up):
    shown = second(turned_up(document.clip, "Y", up), up=up, unit="cm").motion(document)
    assert shown.positions() == pytest.approx(document.clip.positions(), abs=1e-6)


def test_a_clip_that_walks_elsewhere_sets_out_with_the_original(document):
    away = turned_up(document.clip, "X", "Z")  # a quarter turn about Y, of its rest pose too
    moved = away.translations.copy()
    moved[:, 0] += (500, 30, -200)
    away = mocapstudio.Clip(away.skeleton, away.frame_time, away.rotations, moved)
    shown = second(away, up="Y").motion(document)
    assert shown.positions() == pytest.approx(document.clip.positions(), abs=1e-6)


def test_an_offset_delays_it_and_it_holds_its_ends(document):
    clip = document.clip
    late = second(clip, offset=7 * clip.frame_time, placing="file")
    shown, wanted = late.motion(document).positions(), clip.positions()
    assert shown[7:] == pytest.approx(wanted[:-7], abs=1e-6)
    assert shown[3] == pytest.approx(wanted[0], abs=1e-6)
    moments = [late.moment(frame * clip.frame_time) for frame in (6, 9, clip.frame_count + 7)]
    assert moments == ["not begun", "frame 2", "ended"]


def test_other_skeletons_are_drawn_in_every_layout_and_never_scored_or_exported(document):
    points = document.clip.positions()[:40, ::3].copy()
    points[4:8, 2] = np.nan
    markers = marker_clip([f"m{n}" for n in range(points.shape[1])], 1 / 50, points)
    others = [replace(second(random_clip(1)), name="odd"), replace(second(markers), name="points")]
    document = edits.toggle_marker(document.with_methods(["hold"]).with_sources(SecondClip, others), 5)
    document = edits.add_prop(document, "box", 170)
    prepared = prepare(document)
    assert list(prepared.scores) == ["hold"] and document.exportable == ["original", "hold"]
    assert list(mocapstudio.compare(document).to_dict()["methods"]) == ["hold"]
    for layout, panes in (("side-by-side", 4), ("overlaid", 1)):
        seen = edits.set_display(document, layout=layout, colour_by_error=True, ghost=True)
        shot = stage(seen, prepared.cast, seen.camera, 6, (1280, 720))
        assert len(shot.panes) == panes
        assert {"odd", "points"} <= {item.text for item in shot.overlay if isinstance(item, Text)}


def test_the_follow_camera_keeps_a_distant_clip_in_its_pane(document):
    moved = document.clip.translations.copy()
    moved[:, 0, 0] += 5000
    far = mocapstudio.Clip(document.clip.skeleton, document.clip.frame_time, document.clip.rotations, moved)
    document = document.with_methods(()).with_sources(SecondClip, [second(far, placing="file")])
    shot = stage(document, prepare(document).cast, document.camera, 20, (1280, 720))
    pane = shot.panes[1]
    assert all(pane.area.contains(x, y) for x, y, _ in pane.view.project(far.positions()[20], pane.area))


def test_it_is_saved_moves_with_its_folder_and_is_never_written_over(document, tmp_path):
    file = shutil.copy(mocapstudio.sample_path("spin"), tmp_path / "hold.bvh")
    added = replace(
        read_second_clip(document, file, Reading(fps=25), -0.5), placing="together", up="Z", unit="m"
    )
    assert added.name == "hold_2"  # or a method would take its place
    save_document(document.with_sources(SecondClip, [added]), saved := tmp_path / "both.mocap.json")
    assert json.loads(saved.read_text())["second_clips"][0]["path"] == "hold.bvh"
    (back,) = open_document(saved).sources(SecondClip)
    assert back == replace(added, clip=back.clip) and back.clip.frame_time == 1 / 25
    with pytest.raises(MocapError, match="input"):
        mocapstudio.convert(saved, file, force=True)
    file.unlink()
    with pytest.warns(MocapWarning, match="second clip 'hold_2' is left out"):
        assert not open_document(saved).sources(SecondClip)


def test_a_giant_is_drawn_the_same_size_with_a_warning(document, tmp_path):
    giant = scaled(document.clip, 60)
    mocapstudio.convert(giant, file := tmp_path / "giant.glb", unit="cm")
    with pytest.warns(MocapWarning, match="60 times the original's size"):
        shown = read_second_clip(document, file, Reading()).motion(document)
    assert np.ptp(shown.positions()[9, :, 1]) == pytest.approx(
        np.ptp(document.clip.positions()[9, :, 1]), 1e-3
    )


def test_the_flag_takes_a_time_but_not_from_a_name_with_an_at_sign(document, tmp_path):
    file = shutil.copy(mocapstudio.sample_path("spin"), tmp_path / "hero@run.bvh")
    added = changed(document, Changes(beside=[str(file), f"{file}@-1,5"])).sources(SecondClip)
    assert [(each.name, each.offset) for each in added] == [("hero@run", 0), ("hero@run_2", -1.5)]


def test_a_saved_version_3_document_opens():
    (other,) = open_document(SAVED / "walk-v3.mocap.json").sources(SecondClip)
    assert (other.path.name, other.offset, other.placing) == ("walk-v1.bvh", 0.25, "together")


def test_clips_that_have_left_the_stage_are_not_kept_in_memory(document):
    shown = document.with_sources(SecondClip, [second(document.clip.at(slice(None)))])
    cast = prepare(shown).cast
    stage(shown, cast, shown.camera, 0, (320, 200))
    left = [weakref.ref(clip) for clip in (shown.layers[-1].source.clip, cast.actors[-1].motion)]
    del shown, cast
    gc.collect()
    assert [clip() for clip in left] == [None, None]


@pytest.mark.parametrize("verb", [mocapstudio.compare, mocapstudio.trace])
def test_a_second_clip_is_refused_as_a_method(document, verb):
    shown = document.with_sources(SecondClip, [second(random_clip(1))])
    with pytest.raises(MocapError, match="'other' is a second clip"):
        verb(shown, methods=["other"])
