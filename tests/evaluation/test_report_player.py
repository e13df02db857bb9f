"""The report's 3D view, in a real browser."""

import base64
import json
import re

import numpy as np
import pytest

import mocapstudio
from tests.support.browser import chromium

pytestmark = pytest.mark.usefixtures("no_plots")

LEFT, PICTURE = "\ue012", "document.querySelector('canvas').toDataURL()"
LEGEND = (
    "[...document.querySelectorAll('.legend label')]"
    ".map(row => [row.children[2].textContent, row.children[3].textContent])"
)


def played(report):
    return json.loads(re.search(r'application/json">(.*?)</script>', report.read_text(encoding="utf-8"))[1])


def test_the_view_plays_turns_and_scrubs_and_its_errors_are_the_scores(tmp_path):
    file, methods = mocapstudio.sample_path("cartwheel"), ["euler-linear", "quat-cubic"]
    label = "</script><b>Ours"
    mocapstudio.evaluate(file, tmp_path, methods=methods, every=20, unit="cm", labels={"quat-cubic": label})
    clip, scores = (
        mocapstudio.load(file),
        mocapstudio.compare(file, methods=methods, every=20, unit="cm").methods,
    )
    errors = np.linalg.norm(
        mocapstudio.interpolate(clip, "euler-linear", every=20).positions() - clip.positions(), axis=-1
    ).max(axis=1)
    with chromium(tmp_path / "profile") as browser:
        browser.open(tmp_path / "report.html")

        def shown():
            frame = int(browser.ask("document.querySelector('.scrub').value"))
            return frame, {name: float(error or 0) for name, error in browser.ask(LEGEND)}

        assert shown()[0] == scores["quat-cubic"].worst_frame
        assert shown()[1][label] == pytest.approx(scores["quat-cubic"].position_max, abs=0.06)
        browser.click("button[data-case='1']")
        worst = scores["euler-linear"].worst_frame
        assert shown()[0] == worst and set(shown()[1]) == {"original", "euler-linear", label}
        pictures = [browser.ask(PICTURE)]
        browser.drag("canvas", 90, 20)
        pictures.append(browser.ask(PICTURE))
        browser.press(".scrub", LEFT * 3)
        assert shown()[0] == worst - 3 and shown()[1]["euler-linear"] == pytest.approx(
            errors[worst - 3], abs=0.06
        )
        pictures.append(browser.ask(PICTURE))
        browser.click(".legend label:last-child")
        assert len({*pictures, browser.ask(PICTURE)}) == 4
        browser.click(".play")
        assert any(shown()[0] != worst - 3 for _ in range(500))
        assert browser.complaints() == [] and browser.ask("performance.getEntriesByType('resource')") == []


@pytest.mark.parametrize(
    "protocol", [{"gaps": 9}, {"every": 7, "start": 3}, {"every": 7, "translation": "cubic"}]
)
def test_what_is_played_is_what_was_scored_even_if_it_is_random(folder, rows, tmp_path, protocol):
    @mocapstudio.method(batch=2)
    def noisy(windows):
        shapes = ((len(keys.frames), len(keys.skeleton)) for keys in windows)
        return [(np.random.normal(size=(*shape, 4)), np.zeros((*shape, 3))) for shape in shapes]  # noqa: NPY002

    clips = folder(a=230, b=150)
    with pytest.warns(mocapstudio.MocapWarning, match="keys"):
        mocapstudio.evaluate(clips, tmp_path / "out", methods="noisy,hold", **protocol)
    data, found = played(tmp_path / "out" / "report.html"), []
    for case in data["cases"]:
        replay = data["replays"][case["replay"]]
        truth, made = (
            np.frombuffer(base64.b64decode(m["steps"]), "<i2").reshape(-1, len(replay["parents"]), 3)
            * m["step"]
            for m in (replay["motions"][0], replay["motions"][replay["methods"].index(case["method"])])
        )
        found.append(np.linalg.norm((made - truth)[case["frame"] - replay["first"], case["node"]]))
    scored = [float(row["position_max"]) for row in rows(tmp_path / "out" / "results.csv")]
    assert sorted(found) == pytest.approx(sorted(scored), rel=1e-3)


def test_one_clips_report_plays_a_prediction_with_y_up(tmp_path, monkeypatch):
    monkeypatch.setattr("mocapstudio.evaluation.clip_report.pictures", lambda *_: {"png": b""})
    mocapstudio.convert(mocapstudio.sample_path("walk"), file := tmp_path / "z.bvh", to_up="Z")
    made = mocapstudio.interpolate(mocapstudio.load(file), "hold", every=10)
    mocapstudio.compare(
        file, methods="quat-slerp", every=10, predictions={"mine": made}, report=tmp_path / "r.html"
    )
    data = played(tmp_path / "r.html")
    assert [method["label"] for method in data["methods"]] == ["original", "quat-slerp", "mine"]
    replay = data["replays"][0]
    steps = np.frombuffer(base64.b64decode(replay["motions"][0]["steps"]), "<i2").reshape(
        -1, len(replay["parents"]), 3
    )
    heights = steps[..., 1] * replay["motions"][0]["step"] - replay["floor"]
    assert -3 < heights.min() < 3 and heights[0].max() > 150
