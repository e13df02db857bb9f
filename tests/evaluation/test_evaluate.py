import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.evaluation import manifest, tasks
from mocapstudio.model.reshaping import scaled
from tests.support import direct_metrics as direct
from tests.support.clips import random_clip
from tests.support.needs import slow

pytestmark = pytest.mark.usefixtures("no_plots")

TWO = ("--methods", "hold,quat-slerp")


@pytest.fixture
def evaluate(cli, tmp_path):
    def run(*arguments, output="out", code=0):
        outcome = cli("evaluate", *arguments, "-o", tmp_path / output, "--jobs", 1)
        assert outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture
def worked(monkeypatch):
    """Gives the clips, spacings and methods scored since it was last called."""
    seen, score = set(), tasks.score

    def spy(task, path):
        seen.update((path.stem, s, m) for s, labels in task.wanted.items() for m in labels)
        return score(task, path)

    def since():
        found = set(seen)
        seen.clear()
        return found

    monkeypatch.setattr(tasks, "score", spy)
    return since


def test_each_row_is_what_compare_gives_and_the_ranking_is_their_mean(evaluate, folder, rows, tmp_path):
    clips = folder(a=90, b=140, c=40)
    printed = json.loads(
        evaluate(clips, *TWO, "--every", "8,4", "--unit", "in", "--translation", "cubic", "--json").out
    )
    results = rows(tmp_path / "out" / "results.csv")
    assert list(results[0])[:4] == ["clip", "every", "method", "position_mean"] and len(results) == 12
    for row in results:
        clip = mocapstudio.load(clips / row["clip"])
        score = mocapstudio.compare(
            clip, row["method"], every=int(row["every"]), unit="in", translation="cubic"
        )
        assert {m: float(row[m]) if row[m] else None for m in METRICS} == {
            m: getattr(score.methods[row["method"]], m) for m in METRICS
        }
    mean = np.mean([float(row["position_mean"]) for row in results if row["method"] == "hold"])
    assert list(printed["methods"]) == ["quat-slerp", "hold"]
    assert printed["methods"]["hold"]["mean"] == pytest.approx(mean)
    assert float(rows(tmp_path / "out" / "ranking.csv")[-1]["mean"]) == pytest.approx(mean)
    joints = [row for row in rows(tmp_path / "out" / "joints.csv") if row["method"] == "hold"]
    assert np.mean([float(row["position_mean"]) for row in joints]) == pytest.approx(mean)


def test_lafan1_equals_the_benchmark_written_out(evaluate, folder, rows, tmp_path):
    clips = folder(a_subject1=131, b_subject4=70, c_subject5=146, d_subject5=105, other=80)
    loaded = [mocapstudio.load(file) for file in sorted(clips.iterdir())]
    for metric in ("l2q", "l2p", "npss"):
        outcome = evaluate(clips, "--protocol", "lafan1", *TWO, "--rank-by", metric)
        for row in rows(tmp_path / "out" / "ranking.csv")[:8]:
            expected = direct.transition_metrics(loaded[2:4], loaded[:2], row["method"], int(row["gap"]), 1)
            assert float(row["mean"]) == pytest.approx(expected[metric], rel=1e-9)
    results = rows(tmp_path / "out" / "results.csv")
    assert {(r["clip"], r["windows"]) for r in results} == {("c_subject5.bvh", "3"), ("d_subject5.bvh", "1")}
    assert [r["gap"] for r in results[:8:2]] == [
        "5",
        "15",
        "30",
        "45",
    ] and "other.bvh is skipped" in outcome.err
    shutil.copy(clips / "other.bvh", clips / "e_subject2.bvh")
    evaluate(clips, "--protocol", "lafan1", *TWO)
    expected = direct.transition_metrics(loaded[2:3], [*loaded[:2], loaded[4]], "hold", 5, 1)
    assert float(rows(tmp_path / "out" / "results.csv")[0]["l2p"]) == pytest.approx(expected["l2p"])


def test_a_transition_shows_a_method_only_the_context_and_the_target(
    evaluate, folder, plugin, rows, tmp_path
):
    clips = folder(a=150, short=65)
    file = plugin(
        """
        assert keys.key_frames.tolist() == [*range(10), 17] and len(keys.rotations) == 11
        translations[np.isin(keys.frames, keys.key_frames)] += 99
        """
    )
    outcome = evaluate(clips, "--gaps", 7, "--plugin", file, "--methods", "hold,mine", "--forward", "z")
    hold, mine = ({m: float(row[m] or 0) for m in METRICS} for row in rows(tmp_path / "out" / "results.csv"))
    clip = mocapstudio.load(clips / "a.bvh")
    played = [clip.positions()[[f + 7, f + 8, *[f + 9] * 8, f + 17]] for f in (0, 40, 80)]
    expected = direct.transition_metrics([clip], [clip], "hold", 7, 2)
    expected["jerk"] = np.mean([direct.jerk(places, 1 / clip.frame_time) for places in played])
    assert mine == pytest.approx(hold) and {m: hold[m] for m in expected} == pytest.approx(expected)
    assert "short.bvh is skipped: it has 65 frames to use, and the protocol needs 66" in outcome.err


def test_only_what_changed_is_worked_out_again(evaluate, folder, plugin, worked, tmp_path, monkeypatch):
    clips, file = folder(a=40, b=50), plugin("import helper_of_mine")
    (helper := file.with_name("helper_of_mine.py")).write_text("")
    file.write_text("import helper_of_mine\n" + file.read_text())

    def again(*flags, every=4):
        evaluate(clips, "--plugin", file, "--methods", "hold,mine", "--every", every, *flags)
        return worked()

    everything = again()
    first = (tmp_path / "out" / "results.csv").read_bytes()
    assert len(everything) == 4 and not again() and not again("--rank-by", "l2q")
    for cached in (tmp_path / "out" / ".cache").iterdir():
        cached.write_bytes(cached.read_bytes()[:-1] + b"?")
    assert again() == everything and (tmp_path / "out" / "results.csv").read_bytes() == first
    assert {spacing for _, spacing, _ in again(every="4,5")} == {5}
    for option in (("--unit", "m"), ("--translation", "linear"), ("--joints", "ends"), ("--fps", 9)):
        assert again(*option) == everything
    helper.write_text("changed = True")
    file.write_text(file.read_text() + "\n")
    assert again() == again("--seed", 1) == {("a", 4, "mine"), ("b", 4, "mine")}
    mocapstudio.save(random_clip(8), clips / "b.bvh")
    assert again() == {("b", 4, "hold"), ("b", 4, "mine")}
    monkeypatch.setattr(manifest, "version", lambda package: "99")
    assert again() == everything


def test_bad_clips_and_a_failing_plugin_are_listed_and_the_rest_go_on(
    evaluate, folder, plugin, rows, tmp_path
):
    clips, file = folder(a=40, b=60, tiny=2), plugin("assert len(keys.frames) < 50")
    (clips / "cut.bvh").write_text("HIERARCHY\nROOT a {")
    outcome = evaluate(
        clips, clips / "gone.bvh", "--plugin", file, "--methods", "mine,hold", "--every", 4, "--json"
    )
    assert list(json.loads(outcome.out)["methods"]) == ["hold"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for name in ("cut.bvh", "gone.bvh", "tiny.bvh", "failed on 1 clip, first on b.bvh: AssertionError"):
        assert name in outcome.err and name in page
    results = (tmp_path / "out" / "results.csv").read_bytes()
    assert [row["method"] for row in rows(tmp_path / "out" / "results.csv")] == ["mine", "hold", "hold"]
    assert "no clip could be scored" in evaluate(clips / "cut.bvh", code=1).err
    assert (tmp_path / "out" / "results.csv").read_bytes() == results


def test_mixed_rates_and_units_are_never_pooled_without_a_word(evaluate, folder, tmp_path):
    clips = folder(a=40, b=40)
    assert "different" not in evaluate(clips, *TWO).err
    other = scaled(mocapstudio.load(clips / "b.bvh", fps=120), 100)
    mocapstudio.save(other, clips / "b.bvh")
    said = [evaluate(clips, *TWO).err]
    said += [
        (tmp_path / "out" / name).read_text("utf-8") for name in ("report.html", "table.tex", "manifest.json")
    ]
    assert all("different frame rates" in text and "different units" in text for text in said)


def test_a_manifest_gives_the_same_numbers_again(evaluate, folder, plugin, tmp_path):
    clips, file = folder(a=90, b=70), plugin("translations += np.random.normal() + random.random()")
    evaluate(
        clips, "--plugin", file, "--gaps", "3,9", "--methods", "mine,quat-cubic", "--seed", 7, "--unit", "m"
    )
    record = tmp_path / "out" / "manifest.json"
    assert "byte for byte" in evaluate(record, "--plugin", file, output="again").err
    for name in ("results.csv", "ranking.csv", "table.tex", "report.html", "manifest.json"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()
    moved = clips.rename(tmp_path / "moved")
    assert "is missing" in evaluate(record, "--plugin", file, output="x", code=1).err
    assert "byte for byte" in evaluate(record, moved, "--plugin", file, output="x").err
    assert "has changed" in evaluate(record, moved, "--plugin", plugin(), output="x", code=1).err
    assert "sets every option" in evaluate(record, "--every", 4, code=2).err


def test_a_manifest_never_runs_a_file_and_version_1_stays_readable(evaluate, rows, tmp_path):
    saved = Path(__file__).parents[1] / "saved" / "manifest-1.json"
    evaluate(saved, mocapstudio.sample_path().parent)
    assert [(r["clip"], r["every"], r["method"]) for r in rows(tmp_path / "out" / "results.csv")[:2]] == [
        ("cartwheel.bvh", "8", "quat-slerp"),
        ("cartwheel.bvh", "8", "euler-cardinal:tension=0.5"),
    ]
    record = json.loads(saved.read_text())
    for change, cause in (
        ({"plugins": {"net": {"file": "net.py"}}}, "needs --plugin"),
        ({"version": 3}, "newer"),
    ):
        (tmp_path / "m.json").write_text(json.dumps(record | change))
        assert cause in evaluate(tmp_path / "m.json", code=1).err


@slow
def test_memory_hardly_grows_with_the_number_of_clips(evaluate, folder):
    def peak(count):
        clips = folder(**{f"c{number}": 70 for number in range(count)})
        tracemalloc.start()
        evaluate(clips, *TWO, "--gaps", 5, output=f"out{count}")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mocapstudio.comparison.ranking.RESAMPLES", 10)
        few, many = peak(17), peak(29)  # past the size of every cache
    assert many - few < 12 * 8000  # one clip's poses alone are 35,000 bytes


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--every", "4,x"], "whole numbers"),
        (["--every", "1"], "2 or more"),
        (["--gaps", "0"], "from 1"),
        (["--every", "4", "--gaps", "5"], "not both"),
        (["--rank-by", "l2x"], "there is no metric"),
        (["--methods", "quat-cubik"], "did you mean 'quat-cubic'"),
        (["--unit", "ell"], "ell"),
        (["--seed", "-1"], "seed"),
        (["--forward", "up"], "X, Y or Z"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(evaluate, tmp_path, flags, cause):
    assert cause in evaluate(mocapstudio.sample_path(), *flags, code=2).err
    assert not (tmp_path / "out").exists()
