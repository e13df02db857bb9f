"""No job destroys a file of the user's, and running a command again still works."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

import mocapstudio
from mocapstudio.document.storage import save_document
from mocapstudio.files.opening import open_document
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.formats.scene.writing import write_scene
from mocapstudio.props.editing import set_texture
from tests.support.marker_files import trc_text
from tests.support.needs import require_opengl

REDUCE = "reduce", "--tolerance", "1cm", "--unit", "cm"
EVALUATE = "evaluate", "--methods", "quat-slerp,hold", "--every", 8, "--jobs", 1
RENDER = "render", "caps/take1.bvh", "--size", "64x48", "--fps", 60, "-o", "shots"
TRACE = "trace", "caps/take1.bvh", "--methods", "original,hold", "--unit", "cm", "-o"


@pytest.fixture(autouse=True)
def caps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "caps" / "day2").mkdir(parents=True)
    for name, sample in (("take1", "walk"), ("day2/take1", "spin")):
        mocapstudio.save(mocapstudio.load(mocapstudio.sample_path(sample)).at(slice(30)), f"caps/{name}.bvh")


@pytest.fixture
def refused(cli, tmp_path):
    def run(*arguments):
        def everything():
            return {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}

        before, done = everything(), cli(*arguments)
        assert done.code == 1 and everything() == before
        return done.err

    return run


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_no_input_is_ever_replaced(refused, tmp_path, force):
    assert "replace an input" in refused(*REDUCE, "caps", "--format", "bvh", "-o", "caps/day2", *force)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "take1.csv").write_text("3\n9\n")
    for given in ("caps", "caps/take1.bvh"):
        assert "replace an input" in refused(
            *REDUCE, given, "--pin", "out/take1.csv", "--format", "csv", "-o", "out", *force
        )
    save_document(open_document(tmp_path / "caps/take1.bvh"), tmp_path / "take1.json")
    assert "replace an input" in refused(*REDUCE, "take1.json", "--format", "bvh", "-o", "caps", *force)
    os.link("caps/take1.bvh", "same.bvh")
    assert "its own input" in refused(*REDUCE, "caps/take1.bvh", "-o", "same.bvh", *force)
    with pytest.raises(mocapstudio.MocapError, match="its own input"):
        mocapstudio.convert(mocapstudio.load("caps/take1.bvh"), "caps/take1.bvh", start=3)


def test_save_still_writes_a_clip_over_its_own_file():
    mocapstudio.save(mocapstudio.load("caps/take1.bvh").at(slice(5)), "caps/take1.bvh")
    assert mocapstudio.load("caps/take1.bvh").frame_count == 5


def test_a_capture_in_the_way_stops_a_reduction(cli, refused):
    command = *REDUCE, "caps/take1.bvh", "--format", "bvh", "-o", "caps/day2"
    assert "--force" in refused(*command)
    assert cli(*command, "--force").code == cli(*command).code == 0


@pytest.mark.parametrize("kind", ["bvh", "glb", "gltf", "csv"])
def test_a_batch_runs_again_into_its_own_folder(cli, kind):
    for _ in range(2):
        done = cli(*REDUCE, "caps", "--format", kind, "-o", "caps/few", "--json")
        assert done.code == 0 and len(json.loads(done.out)["files"]) == 2


@pytest.mark.parametrize(
    "name", ["table.tex", "results.csv", "ranking.png", "joints.pdf", "report.html", "manifest.json"]
)
def test_evaluate_leaves_a_papers_own_files(refused, tmp_path, name):
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / name).write_text("a,b\n1,2\n")
    assert name in refused(*EVALUATE, "caps", "-o", "paper")


@pytest.mark.usefixtures("no_plots")
def test_evaluate_runs_again_and_reads_the_clips_in_its_own_folder(cli, refused, tmp_path):
    command = *EVALUATE, "caps", "-o", "caps/day2", "--json"
    assert [json.loads(cli(*command).out)["clips"] for _ in range(2)] == [2, 2]
    (tmp_path / "caps/day2/table.tex").write_text("mine now")
    assert "table.tex" in refused(*command)
    assert cli(*command, "--force").code == 0


@pytest.mark.usefixtures("no_plots")
def test_evaluate_notices_that_a_documents_clip_has_changed(cli, tmp_path):
    save_document(open_document(tmp_path / "caps/take1.bvh"), tmp_path / "a.mocap.json")
    command = *EVALUATE, "a.mocap.json", "-o", "out"
    assert cli(*command).code == 0 and "reused" in cli(*command).err
    shutil.copy("caps/day2/take1.bvh", "caps/take1.bvh")
    done = cli(*command)
    assert done.code == 1 and "has changed" in done.err and "reused" not in done.err


def test_render_deletes_only_its_own_pictures(cli, refused, tmp_path):
    require_opengl()
    assert cli(*RENDER, "--end", 4).code == 0
    Image.new("RGB", (4, 4)).save(theirs := tmp_path / "shots" / "frame_00007.png")
    assert cli(*RENDER, "--end", 2).code == 0
    assert sorted(os.listdir("shots")) == [f"frame_0000{n}.png" for n in (0, 1, 2, 7)]  # noqa: PTH208
    assert theirs.name in refused(*RENDER, "--end", 8)
    assert cli(*RENDER, "--end", 8, "--force").code == 0 and Image.open(theirs).size == (64, 48)


@pytest.mark.parametrize("suffix", [".trc", ".c3d"])
def test_trace_leaves_a_file_that_the_user_never_named(cli, refused, tmp_path, suffix):
    (tmp_path / f"w_original{suffix}").write_text("PathFileType\t4\t(X/Y/Z)\tw_original.trc\nfrom the lab")
    assert f"w_original{suffix}" in refused(*TRACE, f"w{suffix}")
    assert cli(*TRACE, f"w{suffix}", "--force").code == cli(*TRACE, f"w{suffix}").code == 0


def test_a_file_that_the_user_named_is_replaced(cli, tmp_path):
    (tmp_path / "mine.csv").write_text("old")
    assert cli(*TRACE, "mine.csv").code == 0 and (tmp_path / "mine.csv").read_text().startswith("method,")


@pytest.mark.parametrize("decimals", [16, 20, 40])
def test_a_frame_time_padded_with_zeros_marks_no_capture_as_ours(refused, tmp_path, decimals):
    raw = tmp_path / "caps/day2/take1.bvh"
    raw.write_text(
        re.sub(r"Frame Time: .*", "Frame Time: " + "0.04".ljust(decimals + 2, "0"), raw.read_text())
    )
    assert "replace an input" in refused(*REDUCE, "caps", "--format", "bvh", "-o", "caps/day2")


@pytest.mark.parametrize("fps", [1, 25, 29.97, 120, 7000])
def test_the_mark_leaves_the_frame_time_as_it_is(tmp_path, fps):
    mocapstudio.reduce("caps/take1.bvh", 1, fps=fps, output="few.bvh")
    mocapstudio.convert("caps/take1.bvh", "all.bvh", fps=fps)
    few, whole = (
        re.search(r"Frame Time: (.*)", (tmp_path / f).read_text())[1] for f in ("few.bvh", "all.bvh")
    )
    assert few != whole and float(few) == float(whole)


def test_a_batch_keeps_the_clip_behind_another_of_its_inputs(refused, tmp_path):
    save_document(open_document(tmp_path / "caps/day2/take1.bvh"), tmp_path / "a.mocap.json")
    command = *REDUCE, "caps/take1.bvh", "a.mocap.json", "--format", "bvh", "-o", "caps/day2", "--force"
    assert "replace an input" in refused(*command)


def test_a_texture_is_an_input(refused, tmp_path):
    Image.new("RGB", (4, 4)).save("earth.png")
    scene = read_scene(Path(__file__).parents[1] / "saved" / "scene-1.scene")
    write_scene(set_texture(scene, scene.props[-1].id, "earth.png"), "a.scene")
    assert "its own input" in refused("render", "a.scene", "-o", "earth.png")
    assert "its own input" in refused("trace", "a.scene", "--plot", "earth.png")


@pytest.mark.usefixtures("no_plots")
def test_an_unsigned_folder_is_run_again_but_for_what_its_user_put_there(cli, refused, tmp_path):
    command, table = (*EVALUATE, "caps", "-o", "out"), tmp_path / "out/table.tex"
    assert cli(*command).code == 0
    page, unsigned = tmp_path / "out/report.html", table.read_text().partition("\n")[2]
    page.write_text(re.sub(r'<meta name="generator".*', "", page.read_text()))
    os.utime(page, (1, 1))
    table.write_text(r"\begin{table} my own \end{table}")
    os.utime(table, (1, 1))
    assert "table.tex" in refused(*command)
    table.write_text(unsigned, newline="")
    os.utime(table, (1, 1))
    assert cli(*command).code == 0


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("m.txt", ["info"], "this is a TRC file of marker positions (its name must end in .trc)"),
        ("m.glb", ["info"], "this is a TRC file"),
        ("m.trc", ["compare", mocapstudio.sample_path("walk"), "--keys"], "marker positions, not a list"),
        ("m.trc", ["trace", mocapstudio.sample_path("walk"), "-o", "o.csv", "--markers"], "not a list"),
    ],
)
def test_a_trc_given_by_mistake_is_called_what_it_is(cli, tmp_path, monkeypatch, name, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(trc_text())
    outcome = cli(*arguments, name)
    assert outcome.code == 1 and outcome.err.count("\n") == 1 and cause in outcome.err


def test_a_folder_given_for_one_clip_points_to_the_verb_for_many(cli, tmp_path):
    assert "a folder, not a file (`evaluate`" in cli("compare", tmp_path).err
