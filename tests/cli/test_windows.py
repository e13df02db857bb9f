"""What differs on Windows' command line, staged here."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

import mocapstudio
from mocapstudio.cli.windows import SPELLED_OUT


def test_wildcards_and_the_home_folder_are_expanded_but_not_a_flags_pattern(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("mocapstudio.cli.help_text.sys", SimpleNamespace(platform="win32"))
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (takes := tmp_path / "takes[1]").mkdir()
    for name in "ba":
        shutil.copy(mocapstudio.sample_path("walk"), takes / f"{name}.bvh")
    (tmp_path / "NotAHand").touch()
    done = cli("trace", "~/takes[1]/*.bvh", "--joints", "*Hand", "-o", "~/out", "--json")
    assert done.code == 0, done.err
    assert [os.path.split(each["file"])[1] for each in json.loads(done.out)["files"]] == ["a.bvh", "b.bvh"]
    assert "RightHand" in (tmp_path / "out" / "a.csv").read_text()
    assert "*.fbx" in cli("info", "*.fbx").err


@pytest.mark.parametrize(("page", "kept"), [("cp1252", "-2 × é \\u821e"), ("ascii", "-2 x \\xe9 \\u821e")])
def test_a_narrow_encoding_loses_no_sign_and_no_letter(page, kept):
    assert "−2 × é 舞".encode(page, SPELLED_OUT).decode(page) == kept


def test_a_cp1252_pipe_gets_no_question_marks(tmp_path):
    file = shutil.copy(mocapstudio.sample_path("walk"), tmp_path / "舞−.bvh")
    command = [sys.executable, "-m", "mocapstudio", "info", file]
    shown = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    ).stdout
    assert b"\\u821e-.bvh" in shown and b"?" not in shown
