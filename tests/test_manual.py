"""The manual's commands and examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer

import mocapstudio
from mocapstudio.cli.app import COMMANDS, app
from mocapstudio.interpolation.methods import METHODS
from tests.support.gltf_files import character
from tests.support.humanoids import humanoid
from tests.support.needs import amount, require_opengl, require_pytorch, share

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_COMMAND = re.compile(r"^(?:mocapstudio|tools/run) (\w+ [^#\n]+)|^\|.*\| `mocapstudio (\w+[^`]*)` \|$", re.M)
# The window has tests of its own, as has `download`, which must never reach the real site from here;
# the LaFAN1 data set is not ours to ship.
EXAMPLES = [
    shlex.split(line)
    for page in PAGES
    for found in _COMMAND.findall(page.read_text("utf-8"))
    if (line := "".join(found)).split()[0] in set(COMMANDS) - {"studio", "download"} and "lafan1" not in line
]
NET = """
import mocapstudio

@mocapstudio.method
def net(keys, checkpoint, steps=1):
    before = keys.key_frames.searchsorted(keys.frames, "right") - 1
    return keys.rotations[before], keys.translations[before]
"""


def python_blocks(name):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / name).read_text("utf-8"), re.S)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The files that the examples name."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (tmp_path / "clips").mkdir()
    walk = mocapstudio.load(shutil.copy(mocapstudio.sample_path("walk"), tmp_path))
    for name, frames in {"a": slice(0, 70), "b": slice(100, 170)}.items():
        mocapstudio.save(walk.at(frames), tmp_path / "clips" / f"{name}.bvh")
    for name in ("hero", "moves"):
        character(frames=31).write(tmp_path / f"{name}.glb")
    mocapstudio.save(humanoid("unreal", "A").clip, tmp_path / "knight.glb", unit="cm")
    (tmp_path / "map.txt").write_text("LeftHand -\n")
    (tmp_path / "names.txt").write_text("Hips pelvis\n")
    mocapstudio.save(mocapstudio.interpolate(walk), tmp_path / "made.npz")
    mocapstudio.convert(shutil.copy(tmp_path / "clips" / "a.bvh", tmp_path / "dance"), tmp_path / "dance.fbx")
    np.save(tmp_path / "output.npy", walk.rotations[..., [3, 0, 1, 2]])
    (tmp_path / "markers.txt").write_text("nose Head 0 8 10\n")
    (tmp_path / "akima.py").write_text(next(code for code in python_blocks("plugins.md") if "akima" in code))
    (tmp_path / "net.py").write_text(NET)
    for name in ("a.pt", "b.pt"):
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)
    known = dict(METHODS)
    yield tmp_path
    METHODS.clear()
    METHODS.update(known)


def test_every_command_has_an_example():
    assert {example[0] for example in EXAMPLES} == set(COMMANDS) - {"studio", "download"}


@pytest.mark.parametrize("arguments", share(EXAMPLES, 3), ids=" ".join)
@pytest.mark.usefixtures("no_plots")
def test_a_command_runs(cli, folder, arguments):
    if arguments[0] == "train":
        require_pytorch()
        arguments = [*arguments, *amount(["--steps", "1"], [])]
    if arguments[0] == "render":
        require_opengl()
    if "ours=answers" in arguments:  # the steps before it
        cli(*arguments[: arguments.index("--prediction")], "--export-tasks", "tasks")
        runpy.run_path(str(ROOT / "docs" / "slerp_model.py"))["main"]("tasks", "answers")
        arguments = [*arguments, "--strict"]
    before = set(folder.iterdir())
    outcome = cli(*arguments)
    assert outcome.code == 0, outcome.err
    assert outcome.out or set(folder.iterdir()) > before


@pytest.mark.parametrize(("page", "written"), [("python.md", "smooth.bvh"), ("reduction.md", None)])
@pytest.mark.usefixtures("no_plots")
def test_the_python_examples_run(folder, page, written):
    names = {"mocapstudio": mocapstudio}
    for code in python_blocks(page):
        exec(code, names)
    assert 0 < names["reduction"].key_share < 0.25
    assert written is None or mocapstudio.load(written).frame_count == 331


def test_the_python_example_of_blame_runs():
    names = {}
    exec(*python_blocks("explaining.md"), names)
    assert names["blame"].why in (ROOT / "docs" / "explaining.md").read_text("utf-8")


def test_the_python_example_of_traces_runs(folder):
    names = {"mocapstudio": mocapstudio}
    exec(*python_blocks("traces.md"), names)
    assert names["steps"].cadence.round().max() == 109 and len(names["cycle"]) == 2 * 2 * 101 * 4


def test_the_python_page_names_the_whole_public_api():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [
        name for name in mocapstudio.__all__ if f"`{name}`" not in page or not getattr(mocapstudio, name)
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    contents = PAGES[0].read_text("utf-8").rpartition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in contents] == []


def test_every_flag_is_in_the_manual():
    named = set(re.findall(r"--?\w[\w-]*", "".join(page.read_text("utf-8") for page in PAGES)))
    options = [
        option for command in typer.main.get_command(app).commands.values() for option in command.params
    ]
    assert [each.opts for each in options if each.opts[0][0] == "-" and named.isdisjoint(each.opts)] == []
