"""Cleaning from the command line, from Python and in the studio, and as a part of other jobs."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.document.storage import save_document
from mocapstudio.files.changes import keyed, with_predictions
from mocapstudio.files.opening import open_document
from mocapstudio.files.samples import DATA
from mocapstudio.model.clip import Clip
from mocapstudio.studio.cleaning import Cleaner
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.files import Files
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.studio import Studio
from tests.support import acclaim, marker_files
from tests.support.needs import foreign_file

WALK = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(100))
SAID = "glitches and gaps repaired, filtered at 6 Hz"


@pytest.fixture
def raw(tmp_path):
    values = WALK.coordinates.copy()
    values[45, 10] += 120
    mocapstudio.save(Clip.from_coordinates(WALK.skeleton, WALK.frame_time, values), tmp_path / "raw.bvh")
    return tmp_path / "raw.bvh"


def same(a, b, within=1e-6):
    a, b = (each if isinstance(each, Clip) else mocapstudio.load(each) for each in (a, b))
    return a.frame_count == b.frame_count and np.abs(a.positions() - b.positions()).max() < within


def test_the_command_tells_what_changed_and_rewrites_only_that_row(cli, raw, tmp_path):
    done = cli("clean", raw, "-o", tmp_path / "out.bvh")
    (change,) = mocapstudio.clean(raw)
    assert done.code == 0 and ["glitch", change["joint"], "45", "120°"] in map(
        str.split, done.out.splitlines()
    )
    lines = [file.read_text().splitlines() for file in (raw, tmp_path / "out.bvh")]
    assert sum(a != b for a, b in zip(*lines, strict=True)) == 1
    assert json.loads(cli("clean", raw, "--json").out) == mocapstudio.clean(raw).to_dict()
    assert mocapstudio.clean(raw).to_pandas().frame.tolist() == [45]


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".npz"])
def test_any_motion_format_is_written_and_can_be_cleaned_again(raw, tmp_path, suffix):
    made = mocapstudio.clean(raw, tmp_path / f"a{suffix}", filter=6, unit="cm").clip
    assert same(made, tmp_path / f"a{suffix}", 0.01)
    steps = {"lock_feet": True, "in_place": True, "floor": 5}
    mocapstudio.clean(tmp_path / f"a{suffix}", tmp_path / f"b{suffix}", **steps)
    assert same(mocapstudio.clean(made, **steps).clip, tmp_path / f"b{suffix}", 0.2)


def test_acclaim_joints_keep_their_axes(tmp_path):
    (tmp_path / "07.asf").write_text(acclaim.asf_text())
    (tmp_path / "07_01.amc").write_text(acclaim.amc_text(acclaim.motion(40)))
    made = mocapstudio.clean(tmp_path / "07_01.amc", tmp_path / "out.npz", filter=6, floor=0).clip
    assert made.skeleton.columns == mocapstudio.load(tmp_path / "07_01.amc").skeleton.columns
    assert same(made, tmp_path / "out.npz")


@pytest.mark.parametrize("suffix", [".trc", ".c3d", ".csv"])
def test_a_marker_set_is_written_with_its_gaps_filled(tmp_path, suffix):
    (file := tmp_path / "trial.trc").write_text(marker_files.trc_text())
    done = mocapstudio.clean(file, tmp_path / f"out{suffix}")
    back, before = mocapstudio.load(tmp_path / f"out{suffix}"), mocapstudio.load(file)
    assert back.skeleton.names[1:] == before.skeleton.names[1:] and {it["step"] for it in done} == {"gap"}
    np.testing.assert_allclose(back.positions(), done.clip.positions(), atol=1e-3)
    assert np.isnan(back.positions()).sum() < np.isnan(before.positions()).sum()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["--filter", "30"], 2, "below half that rate, 30 Hz"),
        (["--filter", "six"], 2, "such as 6, or auto"),
        (["--floor", "nan"], 2, "takes a height"),
        (["--up", "W"], 2, "X, Y or Z"),
        (["-o", "out.trc"], 2, "markers and no skeleton"),
        (["-o", "raw.bvh"], 1, "its own input"),
    ],
)
def test_a_wrong_argument_is_explained_and_nothing_is_written(cli, raw, monkeypatch, arguments, code, cause):
    monkeypatch.chdir(raw.parent)
    before, done = raw.read_bytes(), cli("clean", raw, "-o", "out.bvh", *arguments)
    assert (done.code, cause in done.err) == (code, True), done.err
    assert [file.name for file in raw.parent.iterdir()] == ["raw.bvh"] and raw.read_bytes() == before


@pytest.mark.parametrize(
    ("verb", "arguments"),
    [
        ("compare", ["--methods", "quat-slerp"]),
        ("reduce", ["--tolerance", "1"]),
        ("trace", ["-o", "out.csv"]),
    ],
)
def test_other_jobs_say_so(cli, raw, monkeypatch, verb, arguments):
    monkeypatch.chdir(raw.parent)
    flags, said = (["--clean"], "gaps repaired") if verb == "trace" else (["--clean", "--filter", 6], SAID)
    text = cli(verb, raw, *arguments, *flags)
    assert "cleaned first" in text.out + text.err
    assert said in json.loads(cli(verb, raw, *arguments, *flags, "--json").out)["cleaning"]["summary"]
    assert json.loads(cli(verb, raw, *arguments, "--json").out)["cleaning"] is None


@pytest.mark.filterwarnings("ignore:.*misses its keys")  # which are cleaned, as it is not
def test_a_file_a_loaded_clip_and_a_document_score_alike_and_predictions_stay_raw(raw, tmp_path):
    mocapstudio.save(mocapstudio.load(raw), tmp_path / "made.npz")
    document = with_predictions(keyed(open_document(raw), 10), [f"made={tmp_path / 'made.npz'}"])
    save_document(document, tmp_path / "work.mocap.json")
    options, made = {"methods": "quat-slerp", "clean": True, "filter": 6}, {"made": tmp_path / "made.npz"}
    expected = mocapstudio.compare(mocapstudio.clean(raw, filter=6).clip, "quat-slerp", predictions=made)
    assert expected.methods["made"].rotation_max > 100
    for result in (
        mocapstudio.compare(raw, predictions=made, **options),
        mocapstudio.compare(mocapstudio.load(raw), predictions=made, **options),
        mocapstudio.compare(tmp_path / "work.mocap.json", **options),
    ):
        assert result.to_dict()["methods"] == expected.to_dict()["methods"] and result.cleaning["cutoff"] == 6


@pytest.mark.parametrize(
    "file", [DATA / "examples" / "arm.mocap.json", Path(__file__).parents[1] / "saved" / "scene-1.scene"]
)
@pytest.mark.filterwarnings("ignore:there is no figure")
def test_a_figure_or_a_scene_can_be_filtered_too(file):
    assert same(
        mocapstudio.load(file, filter=2),
        mocapstudio.clean(mocapstudio.load(file), filter=2, keep_glitches=True).clip,
    )
    assert not same(mocapstudio.load(file, filter=2), file)
    assert mocapstudio.compare(file, "quat-slerp", filter=2).cleaning["cutoff"] == 2


@pytest.mark.usefixtures("no_plots")
def test_an_evaluation_cleans_once_and_its_manifest_repeats_it(cli, raw, tmp_path):
    options = {"methods": "quat-slerp", "every": 8, "jobs": 1}
    done = mocapstudio.evaluate({"raw": raw}, tmp_path / "run", clean=True, filter=6, **options)
    expected = mocapstudio.compare(raw, "quat-slerp", every=8, clean=True, filter=6).methods["quat-slerp"]
    assert done.to_dict()["methods"]["quat-slerp"]["mean"] == pytest.approx(expected.position_mean)
    assert SAID in str(done) and SAID in (page := (tmp_path / "run" / "report.html").read_text())
    assert shlex.join(["--clean", "--filter", "6.0"]) in page
    again = cli("evaluate", tmp_path / "run" / "manifest.json", "-o", tmp_path / "run", "--jobs", 1)
    assert SAID in again.out and "byte for byte" in again.err


def test_a_gltf_file_is_cleaned_before_it_is_reduced_in_place(raw, tmp_path):
    mocapstudio.convert(raw, file := tmp_path / "raw.glb", unit="cm")
    done = mocapstudio.reduce(file, "2mm", output=tmp_path / "small.glb", clean=True, filter=6)
    assert done.animations and SAID in str(done)
    assert same(tmp_path / "small.glb", mocapstudio.clean(file, filter=6).clip, 0.2)


def test_a_character_keeps_its_mesh_and_other_animations(tmp_path):
    fox = foreign_file("gltf/Fox.glb")
    made = mocapstudio.clean(fox, tmp_path / "fox.glb", animation="Walk", filter=4, floor=10).clip
    assert same(made, mocapstudio.load(tmp_path / "fox.glb", animation="Walk"), 0.05)
    assert same(*(mocapstudio.load(file, animation="Run") for file in (fox, tmp_path / "fox.glb")))
    assert b'"skins"' in (tmp_path / "fox.glb").read_bytes()


def test_the_studio_switches_steps_with_undo_and_saves_them(raw, tmp_path):
    before, studio = raw.read_bytes(), Studio(keyed(open_document(raw), 10), home=tmp_path)
    cleaner, original = Cleaner(studio), studio.document.clip
    for name in ("clean", "filter", "lock_feet", "loop", "floor"):
        cleaner.switch(name, True)
        studio.settle()
    expected = mocapstudio.clean(raw, filter=6, lock_feet=True, loop=True, floor=0).clip
    assert same(studio.document.clip, expected) and studio.prepared.scores
    assert studio.document.keys[-1] == studio.document.end == expected.frame_count - 1
    Reducer(studio).start(tolerance=1.0)
    studio.settle()
    save_document(studio.document, tmp_path / "work.mocap.json")
    reopened = open_document(tmp_path / "work.mocap.json")
    assert same(reopened.clip, expected) and reopened.reduced and raw.read_bytes() == before
    Exports(Files(studio)).motion(tmp_path / "out.bvh")
    studio.settle()
    assert same(tmp_path / "out.bvh", expected, 1e-4)
    cleaner.type_cutoff("99")
    studio.settle()
    assert "below half that rate" in studio.messages.log[-1].text and cleaner.cutoff == 6
    for _ in range(6):
        studio.undo()
    assert studio.document.clip is original and not cleaner.steps.asked


def test_the_studio_exports_a_gltf_file_as_it_was_cleaned(raw, tmp_path):
    mocapstudio.convert(raw, tmp_path / "raw.glb", unit="cm")
    studio = Studio(open_document(tmp_path / "raw.glb"), home=tmp_path)
    Cleaner(studio).change(clean=True, loop=True, in_place=True)
    studio.settle()
    Reducer(studio).start(tolerance=0.5)
    studio.settle()
    Exports(Files(studio)).reduced(tmp_path / "out.glb")
    studio.settle()
    assert same(tmp_path / "out.glb", studio.document.clip, 0.5)


def test_a_documents_own_steps_are_told_and_its_repair_can_be_left_out(raw, tmp_path):
    saved = tmp_path / "a.mocap.json"
    save_document(open_document(raw, Reading(clean=True, filter=6)), saved)
    assert f"cleaned first ({SAID}), filtered at 10 Hz" in str(mocapstudio.trace(saved, filter=10))
    kept = mocapstudio.clean(saved, keep_glitches=True)
    assert same(kept.clip, mocapstudio.clean(raw, keep_glitches=True, filter=6).clip)
    assert kept.to_dict()["cleaning"]["summary"] == "filtered at 6 Hz"
    found = mocapstudio.evaluate([saved, raw], tmp_path / "out", methods="quat-slerp", every=8, jobs=1)
    assert f"cleaned first: a.mocap.json: {SAID}" in str(found)
    assert list(found.to_dict()["cleaning"]["clips"]) == ["a.mocap.json"]


@pytest.mark.usefixtures("no_plots")
def test_the_manifest_has_the_cutoff_chosen_for_each_clip(raw, tmp_path):
    files = [raw, mocapstudio.sample_path("cartwheel")]
    mocapstudio.evaluate(files, tmp_path / "out", methods="quat-slerp", every=8, jobs=1, filter="auto")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["cleaning"]["filter"] == "auto"
    assert {clip["name"]: clip["cleaning"]["cutoff"] for clip in manifest["clips"]} == {
        file.name: mocapstudio.clean(file, keep_glitches=True, filter="auto").to_dict()["cleaning"]["cutoff"]
        for file in files
    }
