"""A small input or a flag that asks for too much is refused at once, under caps on memory and time."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from tests.support.gltf_files import Builder, keyed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps use Linux's own calls")

# Each command may add 400 MB to what the imports took, and has 20 s of processor time.
CAPPED = """
import contextlib, io, json, resource, sys
import mocapstudio
from mocapstudio.cli.app import main
[getattr(mocapstudio, name) for name in mocapstudio.__all__]
mocapstudio.info(mocapstudio.sample_path())
for line in sys.stdin:
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (400 << 20), -1))
    resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 20, -1))
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            main(line.split())
        except SystemExit as stop:
            code = stop.code
    print(json.dumps([code, said.getvalue()]), flush=True)
"""


def moving_at(seconds):
    keys = [keyed(np.random.default_rng(0), 0, "rotation", np.sort(seconds))]
    return Builder([{"name": "a", "children": [1]}, {"name": "b"}]).animate("Swing", keys)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sizes")
    mocapstudio.save(mocapstudio.load(mocapstudio.sample_path("walk")), folder / "walk.bvh")
    boxes = [f"object b{number} box\n" for number in range(50_000)]
    (folder / "long.scene").write_text("frames 100000\n" + "".join(boxes[:1000]))
    (folder / "late.scene").write_text("".join(boxes[:5]) + "key 9e6\ntranslate 1 0 0\n")
    (folder / "wide.scene").write_text("".join(boxes))
    moving_at([0, 1 / 30, 2 / 30, 250_000]).write(folder / "late.glb")

    arm = mocapstudio.Figure().add_chain([(0, 0, 0), (0, 1, 0)])
    mocapstudio.save_figure(arm, file := folder / "wide.figure.json")
    saved = json.loads(file.read_text())
    links = [{**saved["links"][0], "name": f"L{number}"} for number in range(50_000)]
    file.write_text(json.dumps(saved | {"links": links}))
    saved = json.loads((mocapstudio.sample_path().parents[1] / "examples/wave.mocap.json").read_text())
    saved["figure"]["animation"]["frames"] = 1_000_000
    (folder / "long.mocap.json").write_text(json.dumps(saved))

    program = f"import sys; sys.path.insert(0, {str(Path(mocapstudio.__file__).parents[1])!r}){CAPPED}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder, **pipes) as server:

        def capped(line):
            print(line, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield capped


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info long.scene", "line 1: 100,000 frames of 1,000 nodes exceed the limit of 5,000,000"),
        ("info late.scene", "9,000,001 frames of 5 nodes exceed"),
        ("info wide.scene", "line 10001: the scene has more objects than the limit of 10,000"),
        ("info wide.figure.json", "100,000 nodes, and the limit is 10,000"),
        ("info long.mocap.json", "1,000,000 frames of .* exceed"),
        ("info late.glb", "of 2 nodes exceed the limit of 5,000,000"),
        ("convert walk.bvh a.bvh --resample 1000000", "too many frames"),
        ("convert walk.bvh a.bvh --fps 0.000001 --resample 30", "too many frames"),
        ("reduce walk.bvh --tolerance 1 --resample 1000000", "too many frames"),
        ("trace walk.bvh -o a.csv --resample 1000000", "too many frames"),
        ("compare walk.bvh --keys 0-999999999999", "more than 1,000,000 keys"),
        ("reduce walk.bvh --tolerance 1 --pin 0-999999999999", "more than 1,000,000 keys"),
    ],
)
def test_too_much_is_refused(run, line, cause):
    code, said = run(line)
    assert code in (1, 2) and re.search(cause, said), said


def test_python_is_held_to_the_same():
    animation = mocapstudio.key(mocapstudio.sample_path("walk"))
    with pytest.raises(mocapstudio.MocapError, match="exceed the limit"):
        mocapstudio.sample(animation, np.broadcast_to(0.0, 3_000_000))
    with pytest.raises(mocapstudio.MocapError, match="the limit is 10,000"):
        mocapstudio.Figure().add_chain(np.arange(150_000).reshape(-1, 3))


@pytest.mark.parametrize("stray", [0.5 + 1 / 240, 0.5 + 1 / 1920, 1 + 1 / 120])
def test_one_stray_key_does_not_multiply_the_rate(tmp_path, stray):
    moving_at([*np.arange(61) / 30, stray]).write(tmp_path / "a.glb")
    clip = mocapstudio.load(tmp_path / "a.glb")
    assert (1 / clip.frame_time, clip.frame_count) == (pytest.approx(30), 61)
