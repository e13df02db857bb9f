"""`--up` in place of the guess, on a figure that gives the guess nothing to go by."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.evaluation.worst_cases import Results
from mocapstudio.files.changes import Changes, changed
from mocapstudio.files.opening import open_document
from mocapstudio.model.reshaping import turned_up
from mocapstudio.model.units import parse_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.studio import edits
from tests.support.gltf_player import GltfPlayer

WALK = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(0, 40))


@pytest.fixture(autouse=True)
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mocapstudio.save(WALK, "y.bvh")
    mocapstudio.save(turned_up(WALK, "Y", "Z"), "z.bvh")


def test_compare_scores_on_the_floor_that_it_is_given():
    guessed, given = (mocapstudio.compare("y.bvh", "quat-slerp", every=8, up=up) for up in (None, "-x"))
    assert (guessed.body["up"], given.body["up"]) == ("Y", "-X")
    assert guessed.methods["quat-slerp"].foot_skate != given.methods["quat-slerp"].foot_skate


def test_evaluate_scores_as_compare_does_and_its_worst_cases_open_that_way_up(cli):
    flags = "--methods", "quat-slerp", "--every", 8, "--up", "-x"
    assert cli("evaluate", "y.bvh", *flags, "-o", "results", "--export-tasks", "tasks").code == 0
    (row,) = csv.DictReader(Path("results/results.csv").read_text().splitlines())
    wanted = mocapstudio.compare("y.bvh", "quat-slerp", every=8, up="-x").methods["quat-slerp"]
    assert float(row["foot_skate"]) == pytest.approx(wanted.foot_skate)
    assert np.load("tasks/every-8/y.npz")["up"] == "-X"
    assert "--up -X" in Path("results/report.html").read_text()
    results = Results.read(Path("results/manifest.json"))
    assert results.document(results.cases[0], ["quat-slerp"]).stage.up == "-X"
    assert "byte for byte" in cli("evaluate", "results", "-o", "again").err


def test_render_and_the_window_stand_the_clip_on_it(cli):
    def extent(up):
        flags = "--style", "paper", "--size", "160x160", "--frame", 0, "--no-labels"
        assert cli("render", "y.bvh", "-o", "a.png", *flags, "--up", up).code == 0
        return np.asarray(Image.open("a.png"))

    assert not np.array_equal(extent("Y"), extent("Z"))
    assert open_document(mocapstudio.sample_path("walk"), Reading(up="-Z")).stage.up == "-Z"


@pytest.mark.parametrize("output", ["out/z.glb", "out/"])
def test_reduce_turns_it_to_the_y_of_gltf(cli, tmp_path, output):
    (tmp_path / "out").mkdir()
    given = ["z.bvh", "y.bvh"] if output == "out/" else ["z.bvh"]
    assert cli("reduce", *given, "--tolerance", "1cm", "--unit", "cm", "--up", "Z", "-o", output).code == 0
    played = GltfPlayer("out/z.glb").world_matrices(np.arange(40) * WALK.frame_time)[..., :3, 3] * 100
    assert np.linalg.norm(played[:, : len(WALK.skeleton)] - WALK.positions(), axis=2).max() < 1.001


def test_with_a_character_it_describes_the_clip():
    wanted, made = (
        mocapstudio.clean(file, onto="y.bvh", floor=0, up=up).clip
        for file, up in (("y.bvh", None), ("z.bvh", "Z"))
    )
    assert guess_up_axis(made) == "Y"
    np.testing.assert_allclose(made.positions(), wanted.positions(), atol=1e-3)


def test_the_axis_that_a_documents_cleaning_saved_is_not_taken_for_the_flag():
    document = open_document(mocapstudio.sample_path("walk"), Reading(filter=6, up="X"))
    assert mocapstudio.compare(document, "quat-slerp", every=40).body["up"] == "Y"


def test_gravity_turns_with_the_stage():
    document = edits.add_emitter(open_document(Path("y.bvh")), 170.0, 0.0, parse_unit("cm"))
    turned = changed(document, Changes(up="Z"))
    assert (document.forces.up, turned.stage.up, turned.forces.up) == ("Y", "Z", "Z")
