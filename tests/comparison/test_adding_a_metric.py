"""One line in the table of metrics is all that a new metric needs."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio.comparison import metrics
from tests.support.clips import random_clip, reference_positions
from tests.support.needs import slow

ENTRIES = """
    "lift": Metric("height error", "{}", lambda true, made, body: _lift(true, made, body)),
    "lift_rms": Metric("RMS height error", "{}", lambda *given: _lift(*given), pooled="rms"),
    "top": Metric("top height error", "", lambda *a: _lift(*a).max(1)[:, None], "max", per_joint=False),
}
def _lift(true, made, body):
    return abs(made.positions() - true.positions())[..., body.up]
"""
# The edited file stands in for the real one, and the rest of the package is as it is.
JOB = """
import sys, mocapstudio.comparison.metrics as metrics
exec(open("metrics.py", encoding="utf-8").read(), vars(metrics))
if sys.argv[1] == "python":
    import mocapstudio
    clip = mocapstudio.load("a.bvh")
    sys.exit(print(mocapstudio.compare(clip, "hold", every=8, unit="in").methods["hold"].lift))
from mocapstudio.cli.app import main
main()
"""


@slow
def test_an_entry_in_the_table_reaches_every_output(tmp_path):
    source = Path(metrics.__file__).read_text(encoding="utf-8")
    (tmp_path / "metrics.py").write_text(source.replace("\n}\n", ENTRIES, 1), encoding="utf-8")
    mocapstudio.save(random_clip(4, frames=4001), tmp_path / "a.bvh")
    true = reference_positions(mocapstudio.load(tmp_path / "a.bvh"))
    frames = np.flatnonzero(np.arange(4001) % 8)

    def run(words):
        job = f"import sys; sys.path.insert(0, {str(Path(mocapstudio.__file__).parents[1])!r}){JOB}"
        done = subprocess.run(
            [sys.executable, "-c", job, *words.split()], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    flags = "a.bvh --methods hold --every 8 --unit in"
    result = json.loads(run(f"compare {flags} --per-joint --json"))
    score, up = result["methods"]["hold"], "XYZ".index(result["body"]["up"])
    table = abs(true[frames // 8 * 8] - true[frames])[..., up]
    expected = {
        "lift": 2.54 * table.mean(),
        "lift_rms": 2.54 * np.sqrt((table**2).mean()),
        "top": table.max(),
    }
    assert {name: score[name] for name in expected} == pytest.approx(expected)
    assert [row["lift"] for row in score["joints"].values()] == pytest.approx(2.54 * table.mean(axis=0))
    assert not any("top" in row for row in score["joints"].values())
    assert float(run("python")) == score["lift"]
    assert "lift_rms" in run(f"compare {flags} --metrics lift-rms")

    run(f"evaluate {flags} --rank-by lift -o out")
    for file, column in (("results.csv", "lift"), ("ranking.csv", "mean")):
        first = next(csv.DictReader((tmp_path / "out" / file).read_text(encoding="utf-8").splitlines()))
        assert float(first[column]) == pytest.approx(expected["lift"])
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "has a height error of" in page and "top height error" in page
