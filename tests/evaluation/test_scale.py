"""Real processes: several cores, kills, and a Dask cluster on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.needs import require, slow

pytestmark = [
    pytest.mark.usefixtures("no_plots"),
    pytest.mark.skipif(os.name == "nt", reason="these send POSIX signals"),
]

LENGTHS = {"a": 90, "b": 80, "c": 70, "d": 60, "e": 50}
# While the gate file exists, the first process to reach the clip of 70 frames leaves its id there and waits.
GATED = """
translations += np.random.normal()
gate = Path({gate!r})
if len(keys.frames) == 70 and gate.exists() and not gate.read_text():
    gate.write_text(str(os.getpid()))
    time.sleep(100)
"""


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.fixture
def start(tmp_path):
    started = []

    def run(module, *arguments):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        with (tmp_path / f"log{len(started)}").open("w") as log:
            started.append(subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True))
        return started[-1]

    yield run
    for process in reversed(started):
        process.kill()
        process.wait()


@pytest.fixture
def job(cli, folder, plugin, tmp_path):
    """The arguments of a run, its gate, and its results in one undisturbed process."""
    gate = tmp_path / "gate"
    file = plugin(GATED.format(gate=str(gate)))
    arguments = [
        "evaluate",
        folder(**LENGTHS),
        "--plugin",
        file,
        "--methods",
        "mine,quat-spline",
        "--every",
        4,
    ]
    assert cli(*arguments, "-o", tmp_path / "local", "--jobs", 1).code == 0
    gate.touch()
    return arguments, gate, results(tmp_path / "local")


def results(folder):
    return [(folder / name).read_bytes() for name in ("results.csv", "ranking.csv", "joints.csv")]


def test_two_cores_give_the_same_bytes_as_one(cli, folder, tmp_path):
    for jobs in (1, 2):
        assert cli("evaluate", folder(**LENGTHS), "-o", tmp_path / str(jobs), "--jobs", jobs).code == 0
    assert results(tmp_path / "1") == results(tmp_path / "2")


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
@slow
def test_a_stopped_run_leaves_no_process_and_resumes(cli, job, start, tmp_path, how):
    (arguments, gate, expected), out = job, tmp_path / "out"
    run = start("mocapstudio", *arguments, "-o", out, "--jobs", 2)
    worker = int(wait_for(gate.read_text))
    wait_for(lambda: len(list(out.glob(".cache/" + "[0-9a-f]" * 32))) >= 2)
    if how == "kill":
        assert "another evaluation" in cli(*arguments, "-o", out).err
        run.kill()
    else:
        os.killpg(run.pid, signal.SIGINT)
    assert run.wait(30) == (-9 if how == "kill" else 130)
    wait_for(lambda: not is_running(worker))
    assert "Traceback" not in (tmp_path / "log0").read_text() and not (out / "results.csv").exists()
    resumed = cli(*arguments, "-o", out, "--jobs", 1)
    assert "of 5 clips are unchanged" in resumed.err and results(out) == expected


@slow
def test_a_clip_that_crashes_its_process_is_listed_and_skipped(cli, folder, plugin, rows, tmp_path):
    flags = "--plugin", plugin("len(keys.frames) == 90 and os._exit(1)"), "--methods", "mine", "--every", 4
    outcome = cli("evaluate", folder(a=90, b=40), *flags, "-o", tmp_path / "out", "--jobs", 2)
    assert "a.bvh is skipped: the process that worked on it died" in outcome.err
    assert [row["clip"] for row in rows(tmp_path / "out" / "results.csv")] == ["b.bvh"]


@slow
def test_a_cluster_that_loses_a_worker_gives_the_local_results(cli, job, plugin, start, tmp_path):
    require(shutil.which("dask", path=os.path.dirname(sys.executable)), "distributed")  # noqa: PTH120
    (arguments, gate, expected), contact = job, tmp_path / "scheduler.json"
    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", contact)
    wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    flags = "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path
    workers = {(worker := start("dask", "worker", address, *loopback, *flags)).pid: worker for _ in range(2)}

    run = start("mocapstudio", *arguments, "-o", tmp_path / "out", "--scheduler", address)
    workers.pop(int(wait_for(gate.read_text))).kill()
    assert run.wait(90) == 0, (tmp_path / "log3").read_text()
    assert results(tmp_path / "out") == expected

    # A changed plugin reaches the worker that is left, though no file on its disk holds it.
    (file := arguments[3]).write_text(file.read_text().replace("np.random.normal()", "0"))
    (clips := arguments[1]).joinpath("cut.bvh").write_text("HIERARCHY")
    reduce = "reduce", clips, "--plugin", file, "--method", "mine", "--count", 9, "--json"
    local, remote = cli(*reduce, "-o", tmp_path / "r"), None
    made = {path.name: path.read_bytes() for path in (tmp_path / "r").iterdir()}
    shutil.rmtree(tmp_path / "r")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mocapstudio.parallel.batch.Cluster", removing(file))
        remote = cli(*reduce, "-o", tmp_path / "r", "--scheduler", address)
    assert len(made) == 5 and {path.name: path.read_bytes() for path in (tmp_path / "r").iterdir()} == made
    here, there = ([entry | {"seconds": 0} for entry in json.loads(o.out)["files"]] for o in (local, remote))
    assert there == here and remote.code == 1 and str(clips / "cut.bvh") in remote.err

    # So do an option's file, and new content under the same name.
    source = plugin("translations += float(Path(lift).read_text())", "lifted")
    source.write_text(source.read_text().replace("(keys):", "(keys, lift=None):"))
    lift = tmp_path / "lift.txt"
    lifted = "evaluate", clips / "e.bvh", "--plugin", source, "--methods", f"lifted:lift={lift}", "--every", 4
    for height in "12":
        lift.write_text(height)
        assert cli(*lifted, "-o", tmp_path / f"here{height}", "--jobs", 1).code == 0
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("mocapstudio.parallel.batch.Cluster", removing(lift))
            assert cli(*lifted, "-o", tmp_path / "there", "--scheduler", address).code == 0
        assert results(tmp_path / "there") == results(tmp_path / f"here{height}")
    assert results(tmp_path / "here1") != results(tmp_path / "here2")
    assert not list(tmp_path.rglob("lift.txt"))


def removing(file):
    from mocapstudio.parallel.cluster import Cluster

    class Removing(Cluster):
        def run(self, function, tasks):
            return super().run(function, after_removing(tasks))

    def after_removing(tasks):
        file.unlink(missing_ok=True)  # the workers run again, for the report's cases
        yield from tasks

    return Removing
