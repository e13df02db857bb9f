import json
import shutil

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError
from mocapstudio.document.capture import Reading
from mocapstudio.document.storage import load_document, save_document
from mocapstudio.files.changes import Changes, changed
from mocapstudio.files.opening import open_document
from mocapstudio.model.reshaping import scaled
from mocapstudio.model.units import parse_unit
from mocapstudio.parallel.transfer import InputFile
from tests.support.gltf_scene import GltfScene
from tests.support.humanoids import humanoid

WALK = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(0, 60))
HERO = humanoid("unreal", "A", long={"shin": 0.8}).clip
CMU = parse_unit("cmu").centimetres


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mocapstudio.save(scaled(WALK, 1 / CMU), "walk.bvh")
    mocapstudio.save(HERO, "hero.bvh")
    mocapstudio.save(HERO, "hero.glb", unit="cm")
    (tmp_path / "names.txt").write_text("pelvis Hips")
    return tmp_path


@pytest.mark.parametrize("character", ["hero.bvh", "hero.glb", "small.bvh"])
def test_the_unit_describes_the_clip_in_every_job(folder, character):
    mocapstudio.save(scaled(HERO, 1 / CMU), "small.bvh")
    wanted = mocapstudio.load("walk.bvh", onto="hero.glb").positions()[:, 0]
    options = {"onto": character, "unit": "cmu"}
    mocapstudio.convert("walk.bvh", "converted.glb", **options)
    mocapstudio.clean("walk.bvh", "cleaned.glb", **options)
    mocapstudio.reduce("walk.bvh", "1mm", output="reduced.glb", **options)
    for name in ("converted.glb", "cleaned.glb", "reduced.glb"):
        np.testing.assert_allclose(mocapstudio.load(name).positions()[:, 0], wanted, atol=0.11)
    mocapstudio.trace("walk.bvh", "traced.trc", joints="pelvis", **options)
    np.testing.assert_allclose(mocapstudio.load("traced.trc").positions()[:, -1], wanted, atol=0.01)
    shown = changed(open_document(folder / "walk.bvh", Reading(onto=character)), Changes(unit="cmu"))
    np.testing.assert_allclose(shown.clip.positions()[:, 0] * shown.file_unit.centimetres, wanted, atol=0.01)


def test_a_unit_given_with_a_loaded_clip_is_that_clips():
    made = mocapstudio.load("walk.bvh", onto="hero.bvh")
    mocapstudio.save(made, "out.glb", unit="mm")
    np.testing.assert_allclose(mocapstudio.load("out.glb").positions(), made.positions() / 10, atol=1e-3)


@pytest.fixture
def dressed(folder):
    """A character with a material and two animations."""
    mocapstudio.save(mocapstudio.load("walk.bvh", onto="hero.bvh"), "dressed.gltf", unit="cm")
    content = json.loads((folder / "dressed.gltf").read_text())
    content["materials"] = [{"name": "tweed"}]
    content["animations"].append(content["animations"][0] | {"name": "again"})
    (folder / "dressed.gltf").write_text(json.dumps(content))
    return GltfScene("dressed.gltf")


@pytest.mark.parametrize(
    ("command", "first"),
    [("convert {} out.gltf", 0), ("convert {} out.gltf --start 10", 10), ("clean {} -o out.gltf", 0)],
)
def test_a_renamed_character_keeps_all_else(cli, dressed, command, first):
    outcome = cli(*command.format("dressed.gltf").split(), "--rename", "names.txt")
    assert outcome.code == 0 and "meshes" not in outcome.err
    after = GltfScene("out.gltf")
    assert dressed.json["meshes"] and after.json["materials"] == [{"name": "tweed"}]
    old, new = (repr(scene.all_but_motion() | {"animations": None}) for scene in (dressed, after))
    is_same = new == old.replace("'pelvis'", "'Hips'")  # pytest would take long over their difference
    assert is_same
    assert mocapstudio.load("out.gltf", animation="again").skeleton.names[0] == "Hips"
    times = np.arange(50) / 60
    np.testing.assert_allclose(after.positions(0, times), dressed.positions(0, times + first / 60), atol=1e-3)
    np.testing.assert_array_equal(after.positions(1, times), dressed.positions(1, times))


def test_a_character_without_motion_is_renamed_too(folder, dressed):
    content = json.loads((folder / "dressed.gltf").read_text())
    del content["animations"]
    (folder / "still.gltf").write_text(json.dumps(content))
    mocapstudio.convert("still.gltf", "out.glb", rename="names.txt")
    assert GltfScene("out.glb").json["materials"] == [{"name": "tweed"}]
    assert mocapstudio.load("out.glb").skeleton.names[0] == "Hips"


@pytest.mark.parametrize("verb", ["convert {} {}", "clean {} -o {}", "reduce {} -o {} --tolerance 1cm"])
@pytest.mark.parametrize(
    ("source", "output", "flags"),
    [
        ("dressed.gltf", "out.glb", "--rest-frame 3"),
        ("dressed.gltf", "out.bvh", "--rename names.txt"),
        ("walk.bvh", "out.bvh", "--onto dressed.gltf"),
    ],
)
def test_every_verb_tells_of_meshes_that_it_leaves_out(cli, dressed, verb, source, output, flags):
    outcome = cli(*verb.format(source, output).split(), *flags.split())
    assert outcome.code == 0 and outcome.err.count("meshes") == 1


def test_a_document_saves_no_absolute_path(folder, monkeypatch):
    (folder / "map.txt").write_text("Head -")
    (folder / "names.txt").write_text("Hips Root")
    (folder / "work").mkdir()
    reading = Reading(skeleton="hero.bvh", rename="names.txt", onto="hero.glb", map="map.txt")
    save_document(open_document(folder / "walk.bvh", reading), saved := folder / "work/a.mocap.json")
    assert folder.name not in saved.read_text()
    assert json.loads(saved.read_text())["source"]["reading"]["onto"] == "../hero.glb"
    monkeypatch.chdir(folder.anchor)
    assert load_document(saved).capture.reading == reading


def test_a_character_travels_to_a_worker_that_shares_no_files(folder):
    for name in ("clips", "cast"):
        (folder / name).mkdir()
    shutil.copy("walk.bvh", "clips")
    shutil.copy("hero.bvh", "cast/walk.bvh")  # of the clip's own name
    mocapstudio.convert("walk.bvh", "cast/hero.gltf", onto="hero.glb")  # with a buffer beside it
    (folder / "cast/map.txt").write_text("Head -")
    (folder / "cast/bad.txt").write_text("Hed -")
    (folder / "cast/names.txt").write_text("Hips Root")
    clip, tables = folder / "clips/walk.bvh", {"map": "cast/map.txt", "rename": "cast/names.txt"}
    readings = [Reading(onto=f"cast/{name}", **tables) for name in ("walk.bvh", "hero.gltf")]
    sent = [(reading, InputFile.packed(clip, reading), reading.clip(clip)) for reading in readings]
    refused = InputFile.packed(clip, wrong := Reading(onto="cast/hero.gltf", map="cast/bad.txt"))
    for name in ("clips", "cast"):
        shutil.rmtree(name)
    for reading, packed, wanted in sent:
        with packed.opened() as copy:
            np.testing.assert_array_equal(reading.clip(copy).positions(), wanted.positions())
    with refused.opened() as copy, pytest.raises(MocapError, match="no joint 'Hed'"):
        wrong.clip(copy)
