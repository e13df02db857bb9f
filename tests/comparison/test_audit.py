"""Predictions and plugins that know the hidden frames, or miss their keys."""

import json
import warnings

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Clip
from mocapstudio.model.marker_sets import marker_clip
from tests.support.clips import random_clip

CLIP = random_clip(4, frames=81, degrees=120)
SLERP = mocapstudio.interpolate(CLIP, every=8)


def cautions(made, clip=CLIP, **options):
    with warnings.catch_warnings(record=True, action="always") as told:
        found = mocapstudio.compare(clip, "hold", predictions={"net": made}, **{"every": 8} | options)
    assert [str(each.message) for each in told] == found.to_dict()["cautions"]
    return " ".join(found.cautions)


def posed(rotations, translations):
    return Clip(CLIP.skeleton, CLIP.frame_time, rotations, translations)


def of_channels(coordinates):
    return Clip.from_coordinates(CLIP.skeleton, CLIP.frame_time, coordinates)


@pytest.mark.parametrize(
    "made",
    [
        CLIP,
        posed(-CLIP.rotations.astype("f4"), CLIP.translations.astype("f4")),
        posed(CLIP.rotations.round(4), CLIP.translations.round(4)),
        of_channels(CLIP.coordinates.round(2)),
    ],
    ids=["exact", "float32", "four decimals", "degrees in two decimals"],
)
def test_the_original_is_a_leak(made):
    assert "'net' has the original's rotations" in (told := cautions(made)) and "70 of 70 hidden" in told


def test_a_leak_of_one_part_or_of_some_frames():
    assert "original's rotations on" in cautions(posed(CLIP.rotations, SLERP.translations))
    assert "original's translations on" in cautions(posed(SLERP.rotations, CLIP.translations))
    assert not cautions(posed(SLERP.rotations, CLIP.translations), translation="original")
    assert "on 10 of 70 hidden" in cautions(mocapstudio.interpolate(CLIP, every=4))
    markers = marker_clip(CLIP.skeleton.names, 1 / 30, CLIP.positions())
    assert "original's translations on 70" in cautions(markers, markers)


@pytest.mark.parametrize(
    "clip",
    [
        of_channels(CLIP.coordinates[[0] * 81]),
        of_channels(np.linspace(CLIP.coordinates[0], CLIP.coordinates[30], 81)),
        of_channels(np.linspace(CLIP.coordinates[0], CLIP.coordinates[30], 81).round(4)),
        SLERP,
        mocapstudio.interpolate(CLIP, "quat-squad", every=8),
    ],
    ids=["still", "linear in its angles", "the same in text", "slerp", "squad"],
)
def test_being_exact_is_no_leak_where_a_method_is_too(clip):
    assert not cautions(clip, clip)


@pytest.mark.parametrize("seed", range(6))
def test_honest_work_is_no_leak(seed):
    clip = random_clip(seed, frames=60, joints=1 + seed, degrees=10.0 ** (seed % 3))
    for every, method in ((2, "quat-cubic"), (5, "euler-cardinal:tension=0.1"), (3, "learned")):
        assert not cautions(mocapstudio.interpolate(clip, method, every=every), clip, every=every)


def test_missing_the_keys_is_told_with_the_distance():
    moved = SLERP.translations + np.eye(len(CLIP.skeleton))[0, :, None] * [3, 0, 4]
    assert "'net' misses its keys by up to 0.5 cm" in cautions(posed(SLERP.rotations, moved), unit="mm")
    assert not cautions(posed(SLERP.rotations.astype("f4"), SLERP.translations.astype("f4")))


@pytest.mark.parametrize(
    "flags", [("compare", "--every", 8), ("evaluate", "--every", 8), ("evaluate", "--gaps", 9)]
)
def test_both_are_on_stderr_in_the_json_and_in_the_report(cli, tmp_path, monkeypatch, flags):
    monkeypatch.setattr("mocapstudio.report.bench_plots.pictures", lambda *_, **__: {"png": b"", "pdf": b""})
    monkeypatch.setattr("mocapstudio.evaluation.clip_report.pictures", lambda *_, **__: {"png": b""})
    mocapstudio.save(CLIP, file := tmp_path / "a.bvh")
    mocapstudio.save(posed(CLIP.rotations, CLIP.translations + 1), wrong := tmp_path / "wrong.npz")
    verb, *flags = *flags, "--prediction", f"copy={file}", "--prediction", f"off={wrong}"
    flags += ("--report", tmp_path / "report.html") if verb == "compare" else ("-o", tmp_path, "--jobs", 1)
    done = cli(verb, file, *flags, "--methods", "euler-bezier", "--json")
    page = (tmp_path / "report.html").read_text("utf-8").replace("&#39;", "'")
    for told in (done.err, str(json.loads(done.out)["cautions"]), page):
        assert "'copy' has the original's rotations and translations" in told
        assert "'off' misses its keys" in told and "'euler-bezier' misses" not in told


def test_a_plugin_that_looks_at_the_clip_is_a_leak():
    def peek(keys):
        return CLIP.rotations[keys.frames], CLIP.translations[keys.frames]

    with pytest.warns(mocapstudio.MocapWarning, match="'peek' has the original's"):
        mocapstudio.compare(CLIP, peek, every=8)
