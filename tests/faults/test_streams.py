"""A command whose standard output or error cannot be written."""

import json
import os
import subprocess
import sys

import pytest

from mocapstudio import sample_path
from mocapstudio.cli.app import main
from mocapstudio.cli.commands import COMMANDS

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
WALK = str(sample_path("walk"))
PRINTING = [
    *([command, "--help"] for command in COMMANDS),
    ["--help"],
    ["--version"],
    ["methods"],
    ["info", WALK],
    ["info", WALK, "--json"],
    ["compare", WALK, "--methods", "hold", "--end", "20"],
    ["clean", WALK, "--json"],
]


def full():
    return open("/dev/full", "w")  # noqa: PTH123


def unread():
    reading, writing = os.pipe()
    os.close(reading)
    return os.fdopen(writing, "w")


def code_of(arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code


@pytest.mark.parametrize("arguments", PRINTING, ids=lambda words: " ".join(words).replace(WALK, "walk"))
def test_lost_results_fail_the_command(arguments, capsys, monkeypatch):
    with full() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert code_of(arguments) == 1
    assert "error: standard output cannot be written: no space left on device\n" in capsys.readouterr().err
    with unread() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert code_of(arguments) == 141
    assert "error" not in capsys.readouterr().err


@pytest.mark.parametrize("broken", [full, unread])
def test_lost_notices_change_nothing(broken, capsys, monkeypatch, tmp_path):
    with broken() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        assert code_of(["convert", WALK, str(tmp_path / "a.glb"), "--json"]) == 0
        assert code_of(["info", str(tmp_path / "none.bvh")]) == 1
        assert code_of(["info", "--no-such-flag"]) == 2
    assert json.loads(capsys.readouterr().out)["output"] == str(tmp_path / "a.glb")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("--version >/dev/full", 1, "error: standard output cannot be written: no space left on device\n"),
        ("--help >&-", 1, "error: standard output cannot be written: it is closed\n"),
        ("--help >/dev/full 2>&1", 1, ""),
        ("info --no-such-flag 2>&-", 2, ""),
    ],
)
def test_the_whole_process_ends_without_a_word_from_python(line, code, said):
    done = subprocess.run(["sh", "-c", f'"$0" -m mocapstudio {line}', sys.executable], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.decode()) == (code, b"", said)
