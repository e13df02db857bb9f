"""Exported tasks, and a model's answers to them."""

import html
import importlib.util
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Clip
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.evaluation import tasks
from mocapstudio.model.marker_sets import marker_clip
from tests.evaluation.test_plugin_options import NET
from tests.support.clips import random_clip
from tests.support.needs import require

pytestmark = pytest.mark.usefixtures("no_plots")

ROOT = Path(__file__).parents[2]
answer_with_slerp = runpy.run_path(str(ROOT / "docs" / "slerp_model.py"))["main"]
EVERY, GAPS = ("--every", "4,9"), ("--gaps", "5,45")


class Bench:
    """The folders of one researcher, and the commands that fill them."""

    def __init__(self, cli, clips, rows):
        self._cli, self._rows, self.clips = cli, rows, clips
        self.tasks, self.answers, self.out = (clips.with_name(name) for name in ("tasks", "answers", "out"))

    def run(self, *flags, code=0):
        done = self._cli("evaluate", self.clips, *flags, "--jobs", 1)
        assert done.code == code, done.err
        return done

    def answer(self, *flags):
        self.run(*flags, "--export-tasks", self.tasks)
        answer_with_slerp(self.tasks, self.answers)

    def score(self, *flags, code=0):
        flags += ("--methods", "quat-slerp", "--prediction", f"net={self.answers}", "-o", self.out, "--json")
        done = self.run(*flags, code=code)
        self.err = done.err
        return json.loads(done.out)

    def rewrite(self, change, pattern="*.npz"):
        """`change(answer, task)` gives the new arrays."""
        for file in self.answers.rglob(pattern):
            with np.load(file) as made, np.load(self.tasks / file.relative_to(self.answers)) as task:
                arrays = change(dict(made), dict(task))
            np.savez_compressed(file, **arrays)

    def assert_as_slerp(self, count, tolerance=1e-9):
        rows = self._rows(self.out / "results.csv")
        slerp, net = (
            np.array([[row[m] or "nan" for m in METRICS] for row in rows if row["method"] == name], float)
            for name in ("quat-slerp", "net")
        )
        assert len(slerp) == len(net) == count and slerp[:, 0].min() > 1e-3
        np.testing.assert_allclose(net, slerp, rtol=tolerance, atol=tolerance)


@pytest.fixture
def bench(cli, folder, rows):
    return Bench(cli, folder(subject1=70, subject5=110), rows)


PROTOCOLS = [
    (EVERY, 4),
    (GAPS, 4),
    (("--protocol", "lafan1"), 4),
    (("--tolerance", "0,5"), 2),
    (("--every", 7, "--start", 3, "--end", 60, "--filter", 5, "--fps", 60, "--unit", "in"), 2),
    (("--gaps", 9, "--start", 2, "--translation", "original"), 2),
]
CLUSTER = """
import sys
from distributed import LocalCluster
loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(("flags", "count"), PROTOCOLS)
def test_the_manuals_script_scores_as_slerp_does(bench, flags, count):
    bench.answer(*flags)
    found = bench.score(*flags)
    bench.assert_as_slerp(count)
    assert set(found["methods"]) == {"net", "quat-slerp"} and not found["left_out"]
    assert not any("'net'" in caution for caution in found["cautions"])


def test_so_it_does_on_a_cluster_that_cannot_see_the_answers_or_weights(bench, cli, monkeypatch):
    require(importlib.util.find_spec("distributed"), "distributed")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as cluster:
        try:
            remote = "--scheduler", cluster.stdout.readline().strip()
            monkeypatch.chdir(bench.clips.parent)  # the worker stays where it was
            bench.answers = Path("answers")
            for flags, count in PROTOCOLS[:4]:
                bench.answer(*flags, *remote)
                assert not bench.score(*flags, *remote)["left_out"]
                bench.assert_as_slerp(count)
            (bench.answers / "tolerance-0.5" / "subject1.npz").write_text("cut")
            assert (
                "subject1.npz: this is not a whole"
                in bench.score(*flags, *remote)["left_out"]["method 'net'"]
            )
            Path("net.py").write_text(NET)
            Path("a.pt").write_text("0")
            reduce = (
                "reduce",
                bench.clips,
                "--count",
                40,
                "--plugin",
                "net.py",
                "--method",
                "net:checkpoint=a.pt",
            )
            for place, flags in (("here", ("--jobs", 1)), ("there", remote)):
                files = json.loads(cli(*reduce, "-o", place, "--format", "bvh", "--json", *flags).out)[
                    "files"
                ]
                assert [file.get("method") or file["error"] for file in files] == [reduce[-1]] * 2
            assert Path("there/subject1.bvh").read_bytes() == Path("here/subject1.bvh").read_bytes()
        finally:
            cluster.kill()


def test_the_script_imports_only_numpy_and_scipy():
    imported = re.findall(r"^(?:from|import) (\w+)", (ROOT / "docs" / "slerp_model.py").read_text(), re.M)
    assert set(imported) == {"sys", "pathlib", "numpy", "scipy"}


def test_the_readmes_model_is_hold(bench, monkeypatch):
    bench.run(*GAPS, "--export-tasks", bench.tasks)
    readme = (bench.tasks / "README.md").read_text("utf-8")
    monkeypatch.chdir(bench.tasks.parent)
    exec(*re.findall(r"```python\n(.*?)```", readme, re.S), {})
    found = bench.score(*GAPS, "--methods", "hold")["methods"]
    assert found["net"]["mean"] == pytest.approx(found["hold"]["mean"], 1e-12)
    assert [name for name in np.load(next(bench.tasks.rglob("*.npz"))) if f"`{name}`" not in readme] == []


@pytest.mark.parametrize("kind", ["skeleton", "markers"])
@pytest.mark.parametrize(
    ("protocol", "hidden"),
    [({"every": 8}, np.setdiff1d(range(109), range(0, 110, 8))), ({"gaps": 20}, np.r_[10:30, 50:70])],
)
def test_a_task_is_the_same_whatever_the_hidden_frames_hold(tmp_path, kind, protocol, hidden):
    clip, contents = random_clip(5, frames=110, degrees=400), []
    for shake in (0, 0.3):
        noise = np.zeros((110, 1))
        noise[hidden] = shake
        made = Clip.from_coordinates(clip.skeleton, 1 / 30, clip.coordinates + 900 * noise)
        if kind == "markers":
            points = clip.positions() + noise[..., None]
            points[: hidden[0], 1] = points[16, 2] = np.nan  # so the fullest frame is a hidden one
            made = marker_clip(clip.skeleton.names, 1 / 30, points, "Y")
        mocapstudio.evaluate({"a": made}, export_tasks=tmp_path, translation="original", **protocol)
        contents += [file.read_bytes() for file in tmp_path.rglob("*.npz")]
    assert len(contents) == 2 and contents[0] == contents[1]


def test_a_task_is_what_a_plugin_sees(bench):
    seen = []

    def spy(keys):
        seen.append(keys)
        return keys.rotations[[0] * len(keys.frames)], keys.translations[[0] * len(keys.frames)]

    with pytest.warns(mocapstudio.MocapWarning, match="misses its keys"):
        mocapstudio.evaluate(
            bench.clips / "subject5.bvh", bench.out, methods=spy, gaps=7, export_tasks=bench.tasks
        )
    task = np.load(bench.tasks / "gap-7" / "subject5.npz")
    assert task["first_frames"].tolist() == [0, 40] and len(seen) >= 2
    for window, keys in enumerate(seen[:2]):
        assert np.array_equal(task["key_rotations"][window], keys.rotations)
        assert np.array_equal(task["key_translations"][window], keys.translations)
        assert np.array_equal(task["frames"], keys.frames)


def between(made, task):
    return {
        k: made[k][:, ~np.isin(task["frames"], task["key_frames"])] for k in ("rotations", "translations")
    }


def as_networks_write(made, task):
    factors = np.random.default_rng(0).choice([-3, -0.5, 0.2, 7], (*made["rotations"].shape[:-1], 1))
    return {
        "rotations": (made["rotations"] * factors).astype("f4"),
        "translations": made["translations"].astype("f4"),
    }


SHAPES = {
    "float32, of any length and sign": as_networks_write,
    "rotations only": lambda made, task: {"rotations": made["rotations"]},
    "the root's translations": lambda made, task: made | {"translations": made["translations"][:, :, 0]},
    "no end sites": lambda made, task: {"rotations": made["rotations"][:, :, ~task["end_sites"]]},
    "no keys": between,
    "added to the task": lambda made, task: task | made,
    "in another order": lambda made, task: {
        "rotations": made["rotations"][:, :, ::-1],
        "names": task["names"][::-1],
    },
    "no axis for one window": lambda made, task: {
        k: v[0] if v.shape[:1] == (1,) else v for k, v in made.items()
    },
}


@pytest.mark.parametrize("flags", [EVERY, GAPS], ids=["every", "gaps"])
def test_what_models_really_write_is_accepted(bench, flags):
    bench.answer(*flags)
    shutil.copytree(bench.answers, plain := bench.answers.with_name("plain"))
    for name, change in SHAPES.items():
        shutil.copytree(plain, bench.answers, dirs_exist_ok=True)
        bench.rewrite(change)
        assert not bench.score(*flags)["left_out"] and "'net'" not in bench.err, name
        bench.assert_as_slerp(4, 1e-3 if change is as_networks_write else 1e-9)


def test_markers_need_only_translations(cli, rows, tmp_path):
    clip = random_clip(2, frames=70)
    (points := clip.positions())[7:9, 2] = np.nan
    (tmp_path / "clips").mkdir()
    mocapstudio.save(marker_clip(clip.skeleton.names, 1 / 30, points), tmp_path / "clips" / "a.npz")
    (bench := Bench(cli, tmp_path / "clips", rows)).answer(*EVERY)
    bench.rewrite(lambda made, task: {"translations": made["translations"]})
    assert not bench.score(*EVERY)["left_out"]
    bench.assert_as_slerp(2)


def test_a_whole_clip_answers_where_it_has_one_meaning(bench):
    bench.answers.mkdir()
    for name, suffix in (("subject1", ".bvh"), ("subject5", ".npz")):
        clip = mocapstudio.load(bench.clips / f"{name}.bvh")
        keys = np.setdiff1d(range(clip.frame_count), np.r_[10:15, 50:55])
        mocapstudio.save(mocapstudio.interpolate(clip, keys=keys), bench.answers / (name + suffix))
    assert not bench.score("--gaps", 5)["left_out"]
    bench.assert_as_slerp(2, 1e-3)
    bench.score("--gaps", 45)
    assert "subject5.npz: at this gap the windows overlap" in bench.err
    shutil.copy(bench.answers / "subject1.bvh", bench.answers / "subject5.bvh")
    assert "could each be the answer" in str(bench.score("--gaps", 5)["left_out"])


def with_value(name, value):
    def change(made, task):
        made[name][0, 11, 1] = value
        return made

    return change


FAULTS = {
    "(windows, frames, nodes, 4) is (1, 70,": lambda made, task: {"rotations": made["rotations"][:, 1:]},
    "its rotations have the shape ()": lambda made, task: {"rotations": 1.0},
    "its translations have the shape": lambda made, task: (
        made | {"translations": made["translations"][:, 1:]}
    ),
    "the prediction has 2 nodes": lambda made, task: {"rotations": made["rotations"][:, :, :2]},
    "'rotations' holds NaN": with_value("rotations", np.nan),
    "a zero quaternion": with_value("rotations", 0),
    "too large to compute with": with_value("translations", 1e200),
    "must be numbers": lambda made, task: {"rotations": made["rotations"].astype(str)},
    "is pickled": lambda made, task: {"rotations": made["rotations"].astype(object)},
    "it answers another task": lambda made, task: made | {"task_id": "0123"},
    "this is the task itself": lambda made, task: task,
    "there is no array 'rotations'": lambda made, task: {"guess": made["rotations"]},
}


def test_a_bad_answer_is_named_and_costs_only_its_own_model(bench):
    bench.answer(*EVERY)
    whole, file = bench.score(*EVERY), bench.answers / "every-9" / "subject1.npz"
    good = file.read_bytes()
    for cause, change in (FAULTS | {"not a whole .npz": good[:900], "the answer is missing": None}).items():
        file.write_bytes(change if isinstance(change, bytes) else good)
        if callable(change):
            bench.rewrite(change, "every-9/subject1.npz")
        elif change is None:
            file.unlink()
        found = bench.score(*EVERY)
        assert cause in bench.err and str(file) in bench.err and cause in found["left_out"]["method 'net'"]
        assert found["clips"] == 2 and list(found["methods"]) == ["quat-slerp"]
        assert found["methods"]["quat-slerp"]["mean"] == whole["methods"]["quat-slerp"]["mean"]


def test_every_missing_answer_is_named_and_strict_fails_after_writing(bench):
    bench.answer(*EVERY)
    bench.score(*EVERY, "--strict")
    shutil.rmtree(bench.out)
    for file in (gone := list(bench.answers.rglob("*.npz"))[:3]):
        file.unlink()
    found = bench.score(*EVERY, "--strict", code=1)
    for told in (
        bench.err,
        " ".join(found["left_out"].values()),
        (bench.out / "report.html").read_text("utf-8"),
    ):
        assert all(str(file) in told for file in gone)
    with pytest.warns(mocapstudio.MocapWarning), pytest.raises(mocapstudio.MocapError, match="strict"):
        mocapstudio.evaluate(bench.clips, methods="hold", every=4, end=80, strict=True, jobs=1)


def test_a_folder_that_cannot_be_read_is_left_out_too(bench, monkeypatch):
    def scandir(path, listed=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return listed(path)

    (bench.clips / "locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    told = bench.run("--export-tasks", bench.tasks, "--strict", code=1).err
    assert "locked is skipped: the folder cannot be read" in told and (bench.tasks / "README.md").exists()


@pytest.mark.parametrize(
    ("flags", "change"),
    [
        (("--every", 9, "--start", 4, "--end", 50), lambda made: made),
        (("--tolerance", 1, "--start", 4, "--end", 50), lambda made: made),
        (("--every", 9), lambda made: {"rotations": made["rotations"][0]}),
        (("--gaps", 45), lambda made: {"rotations": made["rotations"]}),
        (("--gaps", 5, "--start", 3), lambda made: made),
    ],
)
def test_the_worst_case_of_a_model_opens_with_its_answer(bench, cli, rows, flags, change):
    bench.answer(*flags)
    bench.rewrite(lambda made, _: change(made))
    bench.score(*flags)
    errors = [float(row["position_max"]) for row in rows(bench.out / "results.csv") if row["method"] == "net"]
    page = html.unescape((bench.out / "report.html").read_text("utf-8"))
    lines = re.findall(r"mocapstudio studio ([^<]*--prediction[^<]*)", page)
    assert len(lines) == len(errors) == 2
    for line, error in zip(lines, sorted(errors, reverse=True), strict=True):
        words = shlex.split(line)
        frame = int(words.pop(words.index("--frame") + 1))
        words.remove("--frame")
        found = json.loads(cli("compare", *words, "--methods", "hold", "--json").out)["methods"]["net"]
        assert (found["position_max"], found["worst_frame"]) == (pytest.approx(error, rel=1e-5), frame)


def test_any_window_of_a_gap_is_found_by_its_keys(bench):
    bench.answer("--gaps", 30)
    given = {"clip": bench.clips / "subject5.bvh", "predictions": {"net": bench.answers}}
    with pytest.raises(mocapstudio.MocapError, match="first gap of 30 frames has keys=0-9,40"):
        mocapstudio.compare(**given, every=30)
    for keys in ("0-9,40", "40-49,80"):
        found = mocapstudio.compare(**given, methods="quat-slerp", keys=keys).methods
        assert found["net"].position_mean == pytest.approx(found["quat-slerp"].position_mean)


def test_a_tolerances_tasks_do_not_depend_on_the_methods_compared(bench, rows):
    bench.answer("--tolerance", 1, "--methods", "quat-cubic")
    given = {"tolerance": 1, "predictions": {"net": bench.answers}}
    assert not mocapstudio.evaluate(bench.clips, bench.out, methods="hold", jobs=1, **given).to_dict()[
        "left_out"
    ]
    (row,) = (
        r for r in rows(bench.out / "results.csv") if (r["clip"], r["method"]) == ("subject1.bvh", "net")
    )
    clip = bench.clips / "subject1.bvh"
    slerp = mocapstudio.compare(clip, "quat-slerp", tolerance=1).methods["quat-slerp"].position_mean
    alone = mocapstudio.compare(clip, "hold", **given).methods["net"].position_mean
    assert [float(row["position_mean"]), alone] == pytest.approx([slerp, slerp], rel=1e-5)


def test_a_label_names_a_model_that_is_left_out_or_doubted(bench):
    bench.answer("--every", 9)
    (bench.answers / "every-9" / "subject1.npz").unlink()
    labels = "--label", "net=Ours", "--label", "leak=Copy"
    bench.score("--every", 9, "--prediction", f"leak={bench.clips}", *labels)
    page = html.unescape((bench.out / "report.html").read_text("utf-8"))
    assert all("method 'Ours'" in text and "'net'" not in text for text in (bench.err, page))
    assert "{`}Copy{'} has the original{'}s" in (bench.out / "table.tex").read_text()


def test_a_results_folder_is_told_from_one_of_clips(bench, cli):
    bench.run("--every", 9, "--methods", "hold", "-o", bench.out)
    assert "byte for byte" in cli("evaluate", bench.out, "-o", bench.out, "--jobs", 1).err
    for _ in range(2):  # the second time, a manifest lies among the clips
        assert "manifest's" not in bench.run("--every", 9, "--methods", "hold", "-o", bench.clips).err


def test_an_answer_for_another_range_is_said_to_be_one(bench):
    bench.answer("--every", 9)
    bench.rewrite(lambda made, _: {"rotations": made["rotations"]})
    assert "another range" in bench.score("--every", 9, "--end", 30)["left_out"]["method 'net'"]


def test_a_rotations_only_npy_answer_can_be_named(bench):
    bench.answer("--every", 9)
    with np.load(bench.answers / "every-9" / "subject1.npz") as made:
        np.save(file := bench.answers / "mine.npy", made["rotations"])
    found = mocapstudio.compare(
        bench.clips / "subject1.bvh", "quat-slerp", every=9, predictions={"net": file}
    )
    assert found.methods["net"].position_mean == pytest.approx(found.methods["quat-slerp"].position_mean)


def test_a_loaded_answer_may_state_its_unit(folder):
    mocapstudio.convert(folder(a=30) / "a.bvh", file := folder() / "a.glb", unit="cm")
    made = mocapstudio.interpolate(mocapstudio.load(file), every=9)
    found = mocapstudio.evaluate(file, methods="quat-slerp", every=9, predictions={"net": made})
    first, second = (row["mean"] for row in found)
    assert first == pytest.approx(second)


def test_loaded_clips_are_answers_too(bench):
    def made(name, every):
        return mocapstudio.interpolate(mocapstudio.load(bench.clips / f"{name}.bvh"), every=every)

    def score(answers, every):
        given = {"methods": "quat-slerp", "every": every, "predictions": {"net": answers}, "jobs": 1}
        return mocapstudio.evaluate(bench.clips, bench.out, **given).to_dict()["left_out"]

    assert not score({(name, n): made(name, n) for name in ("subject1", "subject5") for n in (4, 9)}, [4, 9])
    bench.assert_as_slerp(4)
    with pytest.warns(mocapstudio.MocapWarning, match="subject5.npz: the answer is missing"):
        assert "method 'net'" in score({"subject1.bvh": made("subject1", 9)}, 9)
    for answers, cause in [
        (made("subject1", 9), "an answer for each clip"),
        ({"subject1": made("subject1", 9)}, r"a key such as \('subject1', 4\)"),
        ({"subject2.bvh": made("subject1", 9)}, "which is no clip here"),
        ({"subject1": np.zeros(3)}, "ndarray"),
    ]:
        with pytest.raises(mocapstudio.MocapError, match=cause):
            score(answers, [4, 9])


def test_answers_to_a_cleaned_clip_are_stale_for_the_raw_one(bench):
    bench.answer(*EVERY, "--filter", 2)
    assert "it answers another task" in bench.score(*EVERY)["left_out"]["method 'net'"]
    bench.rewrite(lambda made, task: {"rotations": made["rotations"]})
    assert "'net' misses its keys" in bench.score(*EVERY)["cautions"][0]


def test_only_answers_with_new_content_are_scored_again(bench, monkeypatch):
    bench.answer(*EVERY)
    before, wanted, score = bench.score(*EVERY), [], tasks.score
    monkeypatch.setattr(tasks, "score", lambda task, path: wanted.append(task.wanted) or score(task, path))
    bench.answers = bench.answers.rename(bench.answers.with_name("moved"))
    assert bench.score(*EVERY) == before and wanted == []
    bench.rewrite(
        lambda made, task: made | {"translations": made["translations"] + 1}, "every-9/subject1.npz"
    )
    assert bench.score(*EVERY)["methods"]["net"]["mean"] > before["methods"]["net"]["mean"]
    assert wanted == [{9: ["net"]}]


def test_a_manifest_repeats_a_run_with_its_answers(bench, cli):
    flags = "--tolerance", 0.5, "--start", 2, "--end", 60
    bench.answer(*flags)
    bench.score(*flags)

    def again(*flags):
        return cli(
            "evaluate", bench.out / "manifest.json", "-o", bench.out / "again", "--jobs", 1, *flags
        ).err

    assert "byte for byte" in again() and "sets every option" in again("--start", 1)
    moved = bench.answers.rename(bench.answers.with_name("moved"))
    assert "--prediction says where" in again() and "byte for byte" in again("--prediction", f"net={moved}")
    assert "did you mean 'net'" in again("--prediction", f"nett={moved}")
    np.savez(moved / "tolerance-0.5" / "subject5.npz", rotations=0)
    assert "subject5.npz has changed" in again("--prediction", f"net={moved}")


@pytest.mark.parametrize(
    "options",
    [
        {"every": 6, "start": 5, "end": 61},
        {"tolerance": "4mm", "unit": "cm", "end": 50},
        {"tolerance": 0.3, "methods": "quat-cubic,hold"},
    ],
)
def test_range_and_tolerance_are_those_of_compare(bench, rows, options):
    options = {"methods": "hold,quat-slerp"} | options
    mocapstudio.evaluate(bench.clips, bench.out, jobs=1, **options)
    found = rows(bench.out / "results.csv")
    assert len(found) == 4
    for row in found:
        one = mocapstudio.compare(bench.clips / row["clip"], **options)
        assert int(row["scored_frames"]) == one.scored_frames and row.get("every", "6") == "6"
        assert row.get("tolerance", "None") == str(options.get("tolerance"))
        for metric in ("position_mean", "l2p"):
            assert float(row[metric]) == pytest.approx(getattr(one.methods[row["method"]], metric), 1e-12)


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (("--tolerance", 1, "--every", 4), 2, "not both"),
        (("--tolerance", "wide"), 2, "a length such as"),
        (("--start", 9, "--end", 3), 2, "after the end"),
        (("--start", -1), 2, "0 or more"),
        (("--end", 80), 0, "subject1.bvh is skipped: the end frame 80 is outside the clip"),
        (("--tolerance", 1e-9), 1, "makes every frame a key"),
        (("--prediction", "net=nowhere"), 1, "no such folder"),
        (("--prediction", "hold=."), 2, "is taken"),
    ],
)
def test_wrong_options_are_explained(bench, flags, code, cause):
    assert cause in bench.run("--methods", "hold", "-o", bench.out, *flags, code=code).err


def test_awkward_names_stay_apart_and_inside_the_folder(tmp_path):
    clip = random_clip(1, frames=200)
    names = [
        "../up",
        "/root",
        "a/b",
        "a/b.bvh",
        "A/B",
        "take.1",
        "take.2",
        "con",
        'é 歩く?*"',
        ".hid",
        "x" * 300,
    ]
    clips = {name: clip.at(slice(9 * n, 9 * n + 12)) for n, name in enumerate(names)}
    done = mocapstudio.evaluate(clips, every=5, export_tasks=tmp_path / "tasks", jobs=1).to_dict()
    files = [file.relative_to(tmp_path).as_posix() for file in tmp_path.rglob("*.npz")]
    assert done["tasks"] == len({file.casefold() for file in files}) == len(names)
    assert all(re.fullmatch(r'tasks/every-5(/[^./?*"][^/?*"]*)+', file) for file in files)
    answer_with_slerp(tmp_path / "tasks", tmp_path / "made")
    found = mocapstudio.evaluate(
        clips, methods="quat-slerp", every=5, predictions={"a=b": tmp_path / "made"}, jobs=1
    )
    means = [row["mean"] for row in found]
    assert means == pytest.approx([means[0]] * 2)


def test_exporting_replaces_only_its_own_tasks(bench):
    bench.tasks, bench.answers = bench.clips / "tasks", bench.clips / "answers"  # where no scan may take them
    bench.answer(*EVERY)
    assert bench.score(*EVERY)["clips"] == 2 and "skipped" not in bench.err
    shutil.rmtree(bench.answers)
    assert "left from an earlier export" in bench.run("--every", 4, "--export-tasks", bench.tasks).err
    bench.clips = bench.clips / "subject1.bvh"
    task = bench.tasks / "every-4" / "subject1.npz"
    for file in (task, bench.tasks / "README.md"):
        np.savez(task, **dict(np.load(task)), rotations=[1]) if file == task else file.write_text("My notes")
        mine = file.read_bytes()
        assert "not an earlier output" in bench.run(*EVERY, "--export-tasks", bench.tasks, code=1).err
        assert file.read_bytes() == mine
        bench.run(*EVERY, "--export-tasks", bench.tasks, "--force")


def test_the_saved_task_answer_and_manifest_still_hold(cli, tmp_path):
    saved = ROOT / "tests" / "saved"
    done = cli("evaluate", saved / "manifest-2.json", "-o", tmp_path, "--export-tasks", tmp_path, "--json")
    found = json.loads(done.out)["methods"]
    assert found["net"]["mean"] == pytest.approx(found["quat-slerp"]["mean"], 1e-4)
    then, now = np.load(saved / "task-v1.npz"), np.load(tmp_path / "every-4" / "walk.npz")
    for name, array in then.items():
        (np.testing.assert_allclose if array.dtype.kind == "f" else np.testing.assert_equal)(now[name], array)
