"""Whatever goes wrong while a file is written, the earlier file stays whole."""

import json
import re
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

from mocapstudio import sample_path
from mocapstudio.formats import movies
from tests.support.needs import require_opengl, share
from tests.support.writers import OTHER_WRITERS, WRITERS, pictures

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults use Linux's own calls")
every_writer = pytest.mark.parametrize("writer", WRITERS)
ODD = "мой танец 動作 50%d"


def contents(folder):
    return {str(f.relative_to(folder)): f.is_file() and f.read_bytes() for f in folder.rglob("*")}


def output(folder, writer, stem="out"):
    return folder / (stem + "".join(writer.partition(".")[1:]))


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    """Runs a writer in another process, and gives its exit code and what it printed."""
    walk = shutil.copy(sample_path("walk"), tmp_path_factory.mktemp("source") / "walk.bvh")
    command, root = [sys.executable, "-m", "tests.support.fault_process"], Path(__file__).parents[2]
    with subprocess.Popen(
        command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def run(writer, path, fault=None, detail=None, source=walk):
            print(json.dumps([writer, str(source), str(path), fault, detail]), file=server.stdin, flush=True)
            code, said = json.loads(server.stdout.readline())
            assert "Traceback" not in said and "Exception" not in said, said
            return code, said

        yield run


@pytest.fixture(scope="module")
def reference(write, tmp_path_factory):
    """The files that a writer makes when nothing goes wrong."""

    @cache
    def written(writer):
        folder = tmp_path_factory.mktemp("reference")
        code, said = write(writer, output(folder, writer))
        if "OpenGL" in said:
            require_opengl()
        assert code == 0, said
        return contents(folder)

    return written


@pytest.fixture
def earlier(writer, reference, tmp_path):
    """Files of the same names as the writer's, with other content."""
    for name, content in sorted(reference(writer).items()):
        if content:
            (tmp_path / name).write_text(f"the earlier {name}")
        else:
            (tmp_path / name).mkdir()
    return contents(tmp_path)


@every_writer
def test_a_full_disk(write, writer, reference, earlier, tmp_path):
    path, size = output(tmp_path, writer), max(len(content or b"") for content in reference(writer).values())
    is_slow = writer in ("render.mp4", "trace.png")
    # Writers that buffer, or that go back to patch a header, fail differently at the very end.
    for room in [size // 2] if is_slow else [0, size // 2, size - 1]:
        code, said = write(writer, path, "full", room)
        assert code == 1 and f"{path}: " in said and "cannot be written" in said, (room, said)
        assert contents(tmp_path) == earlier


@every_writer
def test_a_read_only_folder(write, writer, earlier, tmp_path):
    path = output(tmp_path, writer)
    folder = path if path.is_dir() else tmp_path
    folder.chmod(0o555)
    try:
        code, said = write(writer, path, "read-only")
    finally:
        folder.chmod(0o755)
    assert code == 1 and f"{path}: " in said and "cannot be written" in said, said
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("writer", share(WRITERS, 3, 0))
def test_ctrl_c(write, writer, earlier, tmp_path):
    code, said = write(writer, output(tmp_path, writer), "signal", signal.SIGINT)
    assert code == 130, said
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("writer", share(WRITERS, 3, 1))
def test_a_kill(write, writer, earlier, tmp_path):
    code, said = write(writer, output(tmp_path, writer), "signal", signal.SIGKILL)
    assert code == -signal.SIGKILL, said
    assert {name: kept for name, kept in contents(tmp_path).items() if ".mocapstudio-" not in name} == earlier


@pytest.mark.parametrize("writer", ["save.bvh", "reduction.glb", "traces.c3d", "movie.gif", "numbered"])
def test_the_next_write_sweeps_what_a_kill_left(write, writer, reference, tmp_path):
    expected, path = reference(writer), output(tmp_path, writer)
    assert write(writer, path, "signal", signal.SIGKILL)[0] == -signal.SIGKILL
    assert any(".mocapstudio-" in name for name in contents(tmp_path))
    assert write(writer, path)[0] == 0
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("writer", ["convert.bvh", "reduce.glb", "render.mp4"])
@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGHUP", None)])
def test_a_request_to_stop(write, writer, number, earlier, tmp_path):
    code, said = write(writer, output(tmp_path, writer), "signal", number)
    assert code == 128 + number, said
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("writer", OTHER_WRITERS)
def test_every_other_output_meets_each_fault(write, writer, reference, tmp_path):
    """Whatever is there afterwards is whole, and a last run leaves just what a run without faults does."""
    expected, path = reference(writer), output(tmp_path, writer)
    largest = max(len(content or b"") for content in expected.values())
    faults = [
        ("read-only", None, 1),
        ("full", largest // 2, 1),
        ("signal", signal.SIGTERM, 128 + signal.SIGTERM),
        ("signal", signal.SIGKILL, -signal.SIGKILL),
    ]
    for fault, detail, wanted in share(faults, 2, list(OTHER_WRITERS).index(writer) % 2):
        shutil.rmtree(path, ignore_errors=True)
        tmp_path.chmod(0o555 if fault == "read-only" else 0o755)
        code, said = write(writer, path, fault, detail)
        assert code == wanted and (wanted != 1 or re.search("cannot be (written|made)", said)), said
        for name, content in contents(tmp_path).items():
            is_left = detail == signal.SIGKILL and ".mocapstudio-" in name
            assert is_left or content == expected[name], (fault, name)
    assert write(writer, path)[0] == 0
    assert contents(tmp_path) == expected


@every_writer
def test_spaces_and_other_alphabets_in_paths(write, writer, reference, tmp_path):
    expected = reference(writer)
    (folder := tmp_path / ODD).mkdir()
    (tmp_path / "in" / ODD).mkdir(parents=True)
    name = "walk" if ".gl" in writer or ".fbx" in writer else ODD  # those hold their clip's name
    source = shutil.copy(sample_path("walk"), tmp_path / "in" / ODD / f"{name}.bvh")
    code, said = write(writer, output(folder, writer, ODD), source=source)
    assert code == 0, said
    found = {name.replace(ODD, "out"): content for name, content in contents(folder).items()}
    assert found.keys() == expected.keys()
    if writer.startswith("document"):
        assert write("save.bvh", tmp_path / "again.bvh", source=output(folder, writer, ODD))[0] == 0
        assert (tmp_path / "again.bvh").read_bytes() == reference("save.bvh")["out.bvh"]
    elif writer.endswith(".trc"):  # which holds its own name
        assert found["out.trc"].replace(ODD.encode(), b"out") == expected["out.trc"]
    else:
        assert found == expected


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """The environment of a locale with a decimal comma."""
    folder, name = tmp_path_factory.mktemp("locales"), "de_DE.UTF-8"
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / name], capture_output=True)
    if not (folder / name / "LC_NUMERIC").exists():
        pytest.skip("no decimal-comma locale can be built here; Debian's package is `locales`")
    return {"LOCPATH": str(folder), "LC_ALL": name}


@pytest.mark.parametrize("writer", share(WRITERS, 3, 2))
def test_a_decimal_comma_locale_changes_nothing(write, writer, reference, german, tmp_path):
    expected = reference(writer)
    code, said = write(writer, output(tmp_path, writer), "locale", german)
    assert code == 0, said
    assert contents(tmp_path) == expected


def test_ctrl_c_while_numbered_pictures_move_in_leaves_one_sequence(tmp_path, monkeypatch):
    movies.write_numbered([Image.new("RGB", (3, 3))] * 9, tmp_path)

    def interrupted_once(source, target):
        monkeypatch.undo()
        source.replace(target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        movies.write_numbered(pictures(), tmp_path)
    assert [Image.open(file).size for file in tmp_path.iterdir()] == [next(pictures()).size] * 4
