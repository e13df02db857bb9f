"""The tutorial's five commands, as they are printed."""

import csv
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import require

ROOT = Path(__file__).parents[1]


def test_five_commands_give_a_compiled_table_and_figure(cli, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    commands = [shlex.split(line) for line in re.findall(r"```\n +(\w.*)\n +```", page)]
    assert [words[0] for words in commands] == ["mocapstudio", "python", *["mocapstudio"] * 2, "pdflatex"]
    require(shutil.which("pdflatex") and shutil.which("pdftotext"), "texlive-latex-recommended poppler-utils")
    shutil.copytree(ROOT / "data" / "bvh", tmp_path / "data" / "bvh")
    shutil.copytree(ROOT / "docs", tmp_path / "docs", ignore=shutil.ignore_patterns("images"))
    monkeypatch.chdir(tmp_path)

    def run(*words):
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", input="")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for program, *arguments in commands:
        if program == "mocapstudio":
            done = cli(*arguments, *["--jobs", 1] * (arguments[0] == "evaluate"))
            assert done.code == 0 and not re.search("warning: (?!3 clips are too few)", done.err), done.err
        else:
            assert "Overfull" not in run(sys.executable if program == "python" else program, *arguments)

    with Path("results/results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    ours, slerp = (
        [float(row["position_mean"]) for row in rows if row["method"] in names]
        for names in (("net", "Ours"), ("quat-slerp",))
    )
    assert len(ours) == 6 and ours == pytest.approx(slerp)
    table, figure = run("pdftotext", "-layout", "results/paper.pdf", "-").split("mean error", 1)
    assert "Table 1" in table and "Ours" in table and "Ours" in figure and "Figure 1" in figure
    assert run("pdfimages", "-list", "results/paper.pdf").splitlines()[2:] == []
