import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError
from mocapstudio.document.capture import Reading
from mocapstudio.evaluation import evaluating
from mocapstudio.evaluation.worst_cases import Results, manifest_of
from mocapstudio.problems import reporting_to, silent
from mocapstudio.studio.browsing import Browser
from mocapstudio.studio.evaluating import Evaluator
from mocapstudio.studio.files import Files

METHODS = ["quat-slerp", "euler-cardinal:tension=0.5"]


@pytest.fixture(autouse=True)
def in_one_process_without_plots(monkeypatch):
    blank = {f"{name}.png": b"" for name in evaluating.PLOTS}
    monkeypatch.setattr(evaluating, "_pictures", lambda *_, **__: blank)
    monkeypatch.setattr(mocapstudio, "evaluate", partial(mocapstudio.evaluate, jobs=1))


@pytest.fixture
def clips(tmp_path):
    for name, frames in (("walk", slice(0, 150)), ("cartwheel", slice(40, 190))):
        (folder := tmp_path / "clips" / name).mkdir(parents=True)
        mocapstudio.save(mocapstudio.load(mocapstudio.sample_path(name)).at(frames), folder / "take.bvh")
    return tmp_path / "clips"


def evaluate(*arguments, **options):
    with reporting_to(silent):
        return mocapstudio.evaluate(*arguments, methods=METHODS, **options)


def answer(tasks, folder):
    """A model that holds every window's first key."""
    for task in tasks.rglob("*.npz"):
        arrays = dict(np.load(task))
        count = int(arrays["key_frames"][-1] - arrays["key_frames"][0] + 1)
        (place := folder / task.relative_to(tasks)).parent.mkdir(parents=True, exist_ok=True)
        np.savez(place, rotations=np.repeat(arrays["key_rotations"][:, :1], count, axis=1))


@pytest.mark.parametrize(
    "options",
    [
        {"every": [7, 16], "unit": "m", "start": 9, "end": 120, "filter": 6, "fps": 30},
        {"gaps": [5, 45], "translation": "linear"},
        {"tolerance": "3cm", "unit": "cm"},
    ],
)
def test_every_case_opens_with_the_error_that_the_run_found(studio, clips, tmp_path, options):
    evaluate(clips, export_tasks=tmp_path / "tasks", **options)
    answer(tmp_path / "tasks", tmp_path / "model")
    evaluate(clips, out := tmp_path / "out", predictions={"ours": tmp_path / "model"}, **options)
    files = Files(studio)
    reviewer = Browser(files).reviewer
    files.open(out)
    studio.settle()
    assert reviewer.case == reviewer.results.cases[0] and len(reviewer.cases) == 2
    assert {case.method for case in reviewer.results.cases} == {*METHODS, "ours"}
    for case in reviewer.results.cases:
        reviewer.show(case)
        studio.settle()
        score = studio.prepared.scores[studio.focus.label]
        assert score.position_max == pytest.approx(case.error, rel=1e-9)
        assert (score.worst_frame, score.worst_joint) == (studio.playback.frame, studio.focus.joint)
        assert len(studio.prepared.scores) == 3


def test_the_window_runs_the_verb_with_every_option(studio, clips, tmp_path):
    browser, refusals = Browser(Files(studio)), []
    browser.open(clips, Reading(fps=30))
    studio.settle()
    evaluator = Evaluator(studio, browser)
    evaluator.suggest()
    form = evaluator.form
    assert (form.methods, form.output) == ("euler-linear, quat-slerp, expmap-linear", "clips_results")

    def run():
        evaluator.start(lambda: refusals.append(evaluator.problem))
        studio.settle()

    form.every, form.methods, form.export_tasks, form.output = "8", ", ".join(METHODS), "tasks", ""
    run()
    answer(tmp_path / "tasks", tmp_path / "model")
    form.export_tasks, form.output, form.predictions, form.baseline = "", "out", "ours=model", "slurp"
    run()
    assert len(refusals) == 1 and "slurp" in refusals[0] and "--" not in refusals[0]
    form.baseline, form.labels, form.group = "quat-slerp", "ours=Ours; quat-slerp=Slerp", "folder"
    run()
    assert len(refusals) == 1 and browser.lists_cases and browser.reviewer.case.method == "ours"
    told = {"baseline": "quat-slerp", "labels": {"ours": "Ours", "quat-slerp": "Slerp"}, "group": "folder"}
    evaluate(clips, tmp_path / "own", every=8, fps=30, predictions={"ours": tmp_path / "model"}, **told)
    for table in ("results.csv", "ranking.csv", "by_group.csv"):
        assert (tmp_path / "out" / table).read_bytes() == (tmp_path / "own" / table).read_bytes()


def test_version_1_a_resaved_table_a_lost_clip_and_a_plugin(studio, tmp_path):
    shutil.copytree(mocapstudio.sample_path().parent, tmp_path / "data" / "bvh")
    (out := tmp_path / "a" / "b").mkdir(parents=True)
    record = json.loads((Path(__file__).parents[1] / "saved" / "manifest-1.json").read_text())
    record["options"]["methods"].append("net")
    (out / "manifest.json").write_text(json.dumps(record))
    with pytest.raises(MocapError, match=r"results\.csv is not beside it"):
        Results.read(manifest_of(out))
    rows = [
        "clip;every;method;position_max;worst_joint;worst_frame;unit",
        "cartwheel.bvh;8;quat-slerp;1,5;Head;12;cm",
        "walk.bvh;8;net;2,5;Head;20;cm",
    ]
    (out / "results.csv").write_text("\r\n".join(rows), "utf-8-sig")
    files = Files(studio)
    browser = Browser(files)
    files.open(out / "manifest.json")
    studio.settle()
    assert (studio.name, studio.playback.frame, studio.document.keys[:2]) == ("walk.bvh", 20, (0, 8))
    assert (
        set(studio.document.methods) == set(METHODS)
        and "'net' is not shown" in studio.messages.alerts[0].text
    )
    (tmp_path / "data" / "bvh" / "cartwheel.bvh").unlink()
    browser.walk.step(1)
    studio.settle()
    assert studio.name == "walk.bvh" and "not there any more" in studio.messages.alerts[0].text


def test_a_data_sets_own_manifest_is_no_result(clips):
    (clips / "manifest.json").write_text('{"takes": 2}')
    assert manifest_of(clips) is None
