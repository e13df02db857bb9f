"""Labels, groups and a baseline, in every output."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import PolyCollection

import mocapstudio
from mocapstudio.report import bench_plots
from tests.evaluation.test_report import Page

pytestmark = pytest.mark.filterwarnings("ignore::mocapstudio.problems.MocapWarning")

TUNED, OURS, GROUP = "euler-cardinal:tension=0.5:unwrap=false", "=Ours <i>$x_1$ & 5%, λ=2 私", "=a&b_ #1"
FLAGS = "--every", "4,8", "--jobs", "1", "--unit", "cm"


@pytest.fixture
def takes(folder):
    clips = folder(s1_a=20, s1_b=22, s2_a=24, s2_b=21, s10_a=23, odd=25)
    rows = [f"s1_a;{GROUP}", f"s1_b;{GROUP}", "s2_a;s2", "s2_b;s2", "s10_a;s10", "s9_a;s9"]
    (clips / "who.csv").write_text("\r\n".join(["Clip;Performer", *rows]), encoding="utf-8-sig")
    return clips


def test_every_output_has_the_labels_the_groups_and_the_baseline(cli, takes, rows, tmp_path, no_plots):
    out = tmp_path / "out"
    command = "evaluate", takes, "-o", out, *FLAGS, "--methods", f"hold,quat-slerp,{TUNED}"
    command += "--label", f"euler-cardinal:tension=0.5,unwrap=false={OURS}", "--label", "quat-slerp=SLERP"
    command += "--baseline", "SLERP", "--group", takes / "who.csv", "--bootstrap", "groups"
    shown = cli(*command)
    assert shown.code == 0 and "no group for 1 clip, shown as (no group): odd.bvh" in shown.err
    assert "no clip for 1 label: s9_a" in shown.err and "4 groups are too few for a test" in shown.err
    found, results = json.loads(cli(*command, "--json").out), rows(out / "results.csv")
    assert (found["baseline"], found["methods"][TUNED]["label"]) == ("quat-slerp", OURS)
    counts = [(name, group["clips"]) for name, group in found["groups"].items()]
    assert counts == [(GROUP, 2), ("s2", 2), ("s10", 1), ("(no group)", 1)]

    def mean(method, start=""):
        chosen = (r for r in results if r["method"] == method and r["clip"].startswith(start))
        return np.mean([float(r["position_mean"]) for r in chosen])

    hold = found["methods"]["hold"]
    assert hold["difference"] == pytest.approx(mean("hold") - mean("quat-slerp"))
    assert (hold["p_value"], hold["p_holm"]) == (2 / 2**4, 4 / 2**4)  # it is worse in all four groups
    assert found["groups"]["s2"]["methods"][TUNED]["mean"] == pytest.approx(mean(TUNED, "s2_"))
    by_group = {(r["group"], r["every"], r["label"]): r for r in rows(out / "by_group.csv")}
    assert float(by_group[f"'{GROUP}", "all", f"'{OURS}"]["mean"]) == pytest.approx(mean(TUNED, "s1_"))
    assert {r["group"] for r in results if r["clip"] == "s10_a.bvh"} == {"s10"}
    last = rows(out / "ranking.csv")[-1]
    assert [float(last[n]) for n in ("difference_low", "difference_high")] == hold["difference_interval"]
    assert float(last["p_holm"]) == 0.25
    for name in ("results", "ranking", "joints", "by_group"):
        assert {r["label"] for r in rows(out / f"{name}.csv")} - {"original"} == {"hold", "SLERP", f"'{OURS}"}
    page, table = Page(out / "report.html"), (out / "table.tex").read_text(encoding="utf-8")
    assert {OURS, GROUP, "0.250"} <= set(page.texts) and "i" not in page.tags
    assert OURS in shown.out and GROUP in shown.out and "0.250" in shown.out and "0.250" in table
    assert r"\$x\_1\$ \& 5\%, $\lambda$=2" in table and "sign-flip" in table and "Holm" in table
    assert not re.search("quat-slerp|cardinal|ess the best|--[a-z]", table + shown.out)
    body = r"\begin{document}\input{table}\end{document}"
    for options, packages in (("", ""), ("twocolumn", r"\usepackage{booktabs,graphicx}")):
        if shutil.which("pdflatex"):
            document = rf"\documentclass[{options}]{{article}}{packages}" + body
            done = subprocess.run(
                ["pdflatex", "-halt-on-error", document], cwd=out, capture_output=True, input=b""
            )
            assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-600:]


def test_telling_it_another_way_calls_no_method(cli, takes, plugin, rows, tmp_path, no_plots):
    out, calls, counts = tmp_path / "out", tmp_path / "calls", []
    loading = "--plugin", plugin(f"open({str(calls)!r}, 'a').write('x')"), "-o", out, "--json"
    command, again = (
        ("evaluate", takes, *FLAGS, "--methods", "mine,quat-slerp"),
        ("evaluate", out / "manifest.json"),
    )

    def run(*words):
        outcome = cli(*words, *loading)
        assert outcome.code == 0 and "is not the same" not in outcome.err, outcome.err
        counts.append(len(calls.read_text()))
        assert counts[-1] == counts[0] >= 6 * 2  # the first run also replays its worst cases
        return json.loads(outcome.out)

    plain, first_results = run(*command), (out / "results.csv").read_bytes()
    told = run(*command, "--label", "mine=Ours", "--group", r"^s\d+", "--baseline", "quat-slerp")
    assert told["methods"]["mine"]["interval"] == plain["methods"]["mine"]["interval"]
    assert run(*again) == told and (out / "by_group.csv").exists()
    other = run(
        *again, "--label", "quat-slerp=B", "--baseline", "Ours", "--rank-by", "l2q", "--bootstrap", "groups"
    )
    assert (other["metric"], other["baseline"], other["bootstrap"]) == ("l2q", "mine", "groups")
    assert {m["label"] for m in other["methods"].values()} == {"Ours", "B"} and len(other["groups"]) == 4
    undone = "--group", "none", "--baseline", "none", "--rank-by", "position_mean"
    assert run(*again, *undone, "--label", "mine=mine", "--label", "quat-slerp=quat-slerp") == plain
    assert (out / "results.csv").read_bytes() == first_results and not (out / "by_group.csv").exists()


def test_a_saved_manifest_keeps_its_labels_baseline_and_groups(no_plots):
    found = mocapstudio.evaluate(Path(__file__).parents[1] / "saved" / "manifest-2.json", jobs=1).to_dict()
    assert (found["baseline"], found["bootstrap"]) == ("quat-slerp", "groups")
    assert found["groups"]["ann"]["methods"]["net"]["label"] == "Ours"
    assert any("all clips are in one group" in caution for caution in found["cautions"])


def test_a_baseline_that_fails_costs_only_its_comparisons(takes, plugin, no_plots):
    options = {"methods": "mine,hold,quat-slerp", "plugins": plugin("1 / 0"), "every": 8, "jobs": 1}
    found = mocapstudio.evaluate(takes, baseline="mine", **options).to_dict()
    assert found["baseline"] is None and len(found["methods"]) == 2
    assert any("nothing is set against the baseline" in caution for caution in found["cautions"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--baseline quat-slrp", "did you mean 'quat-slerp'"),
        ("--label net=Ours", "not among those compared"),
        ("--bootstrap groups", "needs --group"),
        ("--group *_a", "regular expression"),
        ("--group performer", "matches no clip's name"),
    ],
)
def test_a_wrong_flag_stops_the_run_before_it_starts(cli, takes, tmp_path, flags, cause):
    outcome = cli("evaluate", takes, "-o", tmp_path / "out", "--methods", "hold,quat-slerp", *flags.split())
    assert outcome.code == 2 and cause in outcome.err and not (tmp_path / "out").exists()


def test_a_table_of_labels_is_never_written_over(cli, takes):
    labels = (takes / "who.csv").rename(takes / "by_group.csv")
    before = labels.read_bytes()
    assert cli("evaluate", takes, "-o", takes, "--group", labels, "--force").code != 0
    assert labels.read_bytes() == before


def test_lines_are_told_apart_without_colour_and_bands_are_the_intervals(takes, no_plots):
    methods = "hold,quat-slerp,expmap-slerp,quat-nlerp"  # the last three all but coincide
    found = mocapstudio.evaluate(takes, methods=methods, every="4,8", jobs=1, labels={"hold": "$_"})._findings
    panel = bench_plots._spacing(found).axes[0]
    lines = panel.lines[:4]
    assert (
        len({line.get_marker() for line in lines})
        == len({line._unscaled_dash_pattern for line in lines})
        == 4
    )
    heights = {text.get_text(): text.get_position()[1] for text in panel.texts}
    assert max(heights, key=heights.get) == "$_" and np.diff(sorted(heights.values())).min() > 8 / 72
    bands = [each for each in panel.collections if isinstance(each, PolyCollection)]
    for method, band in zip(found.methods, bands, strict=True):
        ends = {
            (n, end)
            for n, all_ in found.by_spacing.items()
            for s in all_
            if s.method == method
            for end in s.interval
        }
        assert set(map(tuple, band.get_paths()[0].vertices)) == ends


def test_compare_takes_the_same_labels(cli, takes, tmp_path, no_plots, monkeypatch):
    monkeypatch.setattr("mocapstudio.evaluation.clip_report.pictures", bench_plots.pictures)
    clip = takes / "odd.bvh"
    command = "compare", clip, "--methods", "hold", "--prediction", f"net={clip}", "--label", f"net={OURS}"
    shown = cli(*command, "--per-joint", "--metrics", "jerk", "--report", tmp_path / "r.html")
    assert shown.out.count(OURS) == 3 and "net" not in shown.out and OURS in shown.err  # it leaks
    assert OURS in Page(tmp_path / "r.html").texts
    methods = json.loads(cli(*command, "--json").out)["methods"]
    assert {name: score["label"] for name, score in methods.items()} == {"net": OURS, "hold": "hold"}
