"""Many files at once, for the verbs that work on each by itself."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import mocapstudio

WALK = mocapstudio.sample_path("walk")


@pytest.fixture
def clips(tmp_path):
    walk = mocapstudio.load(WALK)
    (folder := tmp_path / "clips" / "more").mkdir(parents=True)
    mocapstudio.save(walk.at(slice(30)), folder.parent / "a.bvh")
    mocapstudio.save(walk.at(slice(40, 60)), folder / "=b.glb", unit="cm")
    return folder.parent


def test_info_gives_a_row_a_clip_and_one_bad_file_stops_no_other(cli, clips):
    (clips / "bad.trc").write_text("nonsense")
    outcome = cli("info", clips, "--json")
    files = json.loads(outcome.out)["files"]
    assert [file.get("frames") for file in files] == [30, None, 20]
    assert files[0] == {"file": str(clips / "a.bvh")} | mocapstudio.info(clips / "a.bvh").to_dict()
    assert outcome.code == 1 and "bad.trc: this is not a TRC" in outcome.err and "1 of 3 files" in outcome.err
    lines = cli("info", clips / "a.bvh", clips / "more").out.splitlines()
    assert [line.split()[1:3] for line in lines[2:]] == [["30", "60"], ["20", "60"]]
    assert mocapstudio.info([clips / "a.bvh", WALK]).to_pandas()["frames"].tolist() == [30, 331]


@pytest.mark.parametrize(
    ("verb", "flags", "names"),
    [
        ("convert", ["--format", "bvh", "--resample", 30], ["a.bvh", "more/=b.bvh"]),
        ("convert", ["--unit", "cm"], ["a.glb", "more/=b.glb"]),
        ("convert", ["--format", "npz"], ["a.npz", "more/=b.npz"]),
        ("convert", ["--format", "fbx"], ["a.fbx", "more/=b.fbx"]),
        ("clean", ["--filter", 6], ["a.bvh", "more/=b.glb"]),
        ("trace", ["--joints", "*Hand"], ["a.csv", "more/=b.csv"]),
        ("trace", ["--long", "--decimal-comma", "--header-units"], ["a.csv", "more/=b.csv"]),
        ("trace", ["--angles", "--methods", "original,quat-slerp", "--start", 3], ["a.csv", "more/=b.csv"]),
        ("trace", ["--format", "mot"], ["a.mot", "more/=b.mot"]),
    ],
)
def test_a_folder_gives_what_each_file_does_and_can_be_run_again(cli, clips, tmp_path, verb, flags, names):
    for _ in range(2):
        outcome = cli(verb, clips, "-o", out := clips / "out", *flags)
        assert outcome.code == 0, outcome.err
        assert sorted(file.relative_to(out).as_posix() for file in out.rglob("*.*")) == names
    alone = tmp_path / names[0]
    assert cli(verb, clips / "a.bvh", "-o", alone, *flags).code == 0
    if alone.suffix == ".bvh":
        assert np.array_equal(*(mocapstudio.load(file).coordinates for file in (alone, out / names[0])))
    elif alone.suffix != ".npz":  # a zip file holds the time
        assert alone.read_bytes() == (out / names[0]).read_bytes()


@pytest.mark.parametrize(("verb", "name"), [("convert", "a.glb"), ("clean", "a.bvh"), ("trace", "a.csv")])
def test_no_file_of_the_users_is_replaced(cli, clips, tmp_path, verb, name):
    (tmp_path / "out").mkdir()
    (theirs := tmp_path / "out" / name).write_text("mine")
    assert cli(verb, clips, "-o", theirs.parent).code == 1
    assert theirs.read_text() == "mine" and list(theirs.parent.iterdir()) == [theirs]
    assert cli(verb, clips, "-o", theirs.parent, "--force").code == 0


def test_a_glob_is_a_batch(clips, tmp_path):
    written = mocapstudio.convert(clips.rglob("*.*"), tmp_path / "out", format="npz", keys=iter([0, 9]))
    assert sorted(row["frames"] for row in written) == [20, 30]


def test_an_input_is_never_an_output(cli, clips):
    before = (clips / "a.bvh").read_bytes()
    assert "an input" in cli("clean", clips, "-o", clips, "--force").err
    assert "needs a folder" in cli("convert", WALK, WALK, clips / "a.bvh").err
    assert (clips / "a.bvh").read_bytes() == before


def test_one_long_table_for_all(cli, clips, tmp_path):
    table, events = tmp_path / "all.csv", tmp_path / "steps.csv"
    shutil.copy(WALK, clips / "=walk, long.bvh")
    flags = "--joints", "LeftHand,Hips", "--unit", "cm"
    assert "--long" in cli("trace", clips, "-o", table, *flags).err
    assert cli("trace", clips, "-o", table, "--long", "--plot", tmp_path / "plots", *flags).code == 0
    read = pd.read_csv(table)
    assert read.groupby("clip").size().to_dict() == {"'=walk, long": 662, "a": 60, "more/=b": 40}
    alone = mocapstudio.trace(clips / "a.bvh", joints="LeftHand,Hips").positions()
    np.testing.assert_allclose(read[read["clip"] == "a"][["x", "y", "z"]], alone.reshape(-1, 3), atol=1e-6)
    np.testing.assert_allclose(mocapstudio.load(table, animation="a").positions(), alone, atol=1e-6)
    assert len(list((tmp_path / "plots").rglob("*.png"))) == 3
    in_python = mocapstudio.trace([WALK, clips / "a.bvh"], joints="Hips", events=events).to_pandas()
    assert in_python["clip"].value_counts().to_dict() == {"walk": 331, "a": 30}
    assert (pd.read_csv(events)["clip"] == "walk").sum() == len(list(mocapstudio.trace(WALK).events))


def test_the_events_do_not_take_a_clips_own_file(cli, clips, tmp_path):
    outcome = cli("trace", clips, "-o", tmp_path / "out", "--events", tmp_path / "out" / "a.csv")
    assert outcome.code == 2 and not (tmp_path / "out").exists()


def test_a_batch_in_its_own_folder_passes_over_what_it_made_from_other_outputs(cli, clips):
    mocapstudio.convert(clips / "a.bvh", clips / "c.gltf", unit="cm")
    (clips / "more" / "=b.glb").unlink()
    for _ in range(2):
        assert cli("convert", clips, clips).code == 0
    assert sorted(file.name for file in clips.glob("*.*")) == ["a.bvh", "a.glb", "c.glb", "c.gltf"]


def test_clips_of_one_rig_print_their_match_once(cli, clips, tmp_path):
    outcome = cli(
        "convert", WALK, clips / "a.bvh", "-o", tmp_path / "out", "--onto", clips / "more" / "=b.glb"
    )
    assert outcome.code == 0 and outcome.out.count(" onto ") == 1 and "LeftUpLeg" in outcome.out
