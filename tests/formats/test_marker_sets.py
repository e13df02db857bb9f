"""C3D and TRC files, and what every verb makes of gaps."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import mocapstudio
from mocapstudio import MocapError, MocapWarning
from mocapstudio.model.marker_sets import marker_clip
from tests.support.marker_files import NAMES, c3d_bytes, points, trc_text


@pytest.fixture
def trial(tmp_path):
    (file := tmp_path / "trial.trc").write_text(trc_text())
    return file


@pytest.mark.parametrize("is_float", [True, False])
@pytest.mark.parametrize("processor", [84, 85, 86])
def test_c3d_in_every_number_format(processor, is_float, tmp_path):
    (file := tmp_path / "trial.c3d").write_bytes(c3d_bytes(processor, is_float))
    clip = mocapstudio.load(file)
    np.testing.assert_allclose(clip.positions(), points() / 10, atol=1e-4 if is_float else 0.006)
    assert (list(clip.skeleton.names), clip.frame_time) == (NAMES, 1 / 50)


def test_a_c3d_cut_short_keeps_its_whole_frames_and_trusts_no_count(tmp_path):
    (file := tmp_path / "trial.c3d").write_bytes(c3d_bytes(84, True, last_frame=30_000)[:-5])
    with pytest.warns(MocapWarning, match="kept 40 of its 30,000 frames"):
        assert mocapstudio.load(file).frame_count == 40
    file.write_bytes(c3d_bytes(84, True)[:300])
    with pytest.raises(MocapError, match="cut short"):
        mocapstudio.load(file)


@pytest.mark.parametrize(
    "text",
    [
        trc_text(),
        trc_text(gap="   NaN").replace("\n", "\t\t\r\n"),
        trc_text(separator=","),
        trc_text(separator=";").replace(".", ","),
        trc_text().replace(".", ",").rstrip("\n"),
        "\ufeff" + trc_text(gap="#N/A").replace("\n\n", "\n"),
    ],
)
def test_trc_as_people_save_it(trial, text):
    trial.write_bytes(text.encode())
    clip = mocapstudio.load(trial)
    np.testing.assert_allclose(clip.positions(), points() / 10)
    assert (list(clip.skeleton.names), clip.frame_time) == (NAMES, 1 / 50)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a\t\t\t\t\t\tc\t\t\td", ["a", "#1", "c", "d"]),
        ("a\t\t\tb", ["a", "b", "#2", "#3"]),
        ("a b c d", list("abcd")),
        ("a\tb\tc\td", list("abcd")),
        ("\t".join(f"{name}_{axis}" for name in "abcd" for axis in "xyz"), list("abcd")),
    ],
)
@pytest.mark.filterwarnings("ignore:.*a name is missing")
def test_a_name_stays_with_its_columns(trial, names, expected):
    lines = trc_text().splitlines()
    trial.write_text("\n".join([*lines[:3], f"Frame#\tTime\t{names}", *lines[4:], ""]))
    clip = mocapstudio.load(trial)
    assert list(clip.skeleton.names) == expected
    np.testing.assert_allclose(clip.positions(), points() / 10)


def test_shifted_columns_are_refused(trial):
    trial.write_text(re.sub(r"(?m)^(\d+\t[\d.]+\t)(?!\d+\t4\t)", "\\1\t", trc_text()))
    with pytest.raises(MocapError, match="shifted"):
        mocapstudio.load(trial)


@pytest.mark.parametrize(
    "header",
    [
        "Trajectories\n50\n,,S:A,,,Knee_R,,,c,,,d,,,\nFrame,Sub Frame" + ",X,Y,Z" * 4 + "\n," + ",mm" * 12,
        "Format Version,1.23,Length Units,Millimeters\n\n"
        ",Name,S:A,S:A,S:A,Knee_R,Knee_R,Knee_R,c,c,c,d,d,d\n,ID"
        + ",1" * 12
        + "\n,"
        + ",Position" * 12
        + "\nFrame,Time (Seconds)"
        + ",X,Y,Z" * 4,
    ],
)
def test_the_tables_of_nexus_and_motive(header, tmp_path):
    rows = [row.replace("\t", ",") for row in trc_text().splitlines()[6:]]
    (tmp_path / "a.csv").write_text("\n".join([header, *rows]))
    np.testing.assert_allclose((clip := mocapstudio.load(tmp_path / "a.csv")).positions(), points() / 10)
    assert (clip.skeleton.names[:2], clip.frame_time) == (("S:A", "Knee_R"), 1 / 50)


def test_a_c3d_longer_than_its_header_can_count(tmp_path):
    content = bytearray(c3d_bytes(84, False, points()[:10]))
    content[8:10] = b"\xff\xff"
    (tmp_path / "a.c3d").write_bytes(content[:1024] + content[1024:] * 7000 + bytes(300))
    assert mocapstudio.load(tmp_path / "a.c3d").frame_count == 70_000


def test_a_stated_up_axis_lasts_and_gives_way_only_to_a_format_with_y_up(trial, tmp_path):
    clip = marker_clip(NAMES, 1 / 50, points()[23:], "Z")
    mocapstudio.save(clip, source := tmp_path / "a.c3d", unit="mm")
    assert mocapstudio.load(source).skeleton.up == "Z"
    mocapstudio.convert(source, tmp_path / "a.glb")
    mocapstudio.reduce(source, "0.1mm", output=tmp_path / "b.glb")
    for name in ("a.glb", "b.glb"):
        turned = mocapstudio.load(tmp_path / name).positions()
        np.testing.assert_allclose(turned, points()[23:, :, [0, 2, 1]] * [0.1, 0.1, -0.1], atol=0.011)
    with pytest.warns(mocapstudio.MocapWarning, match="seen the hidden frames"):
        scores = mocapstudio.compare(source, "quat-slerp", every=5, predictions=tmp_path / "a.glb").methods
    assert scores["a"].position_max < 1e-3


def test_rows_that_a_trc_lacks_are_a_gap(trial):
    lines, expected = trc_text().splitlines(keepends=True), points() / 10
    trial.write_text("".join(lines[:16] + lines[18:]))
    expected[10:12] = np.nan
    with pytest.warns(MocapWarning, match="line 17: frames are missing"):
        np.testing.assert_allclose(mocapstudio.load(trial).positions(), expected)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\n9\t0.16\t", "\n9\t0.16\tx", "line 15: 'x.*' is not a number, for marker 'Top head'"),
        ("\n9\t0.16\t", "\n9\t", "line 15: this row has 13 values"),
        ("\n9\t0.16\t", "\n7\t0.16\t", "line 15: frame 7 follows frame 8"),
        ("Frame#", "Bild", "not a TRC file"),
    ],
)
def test_a_bad_trc_is_named(trial, old, new, cause):
    trial.write_text(trc_text().replace(old, new))
    with pytest.raises(MocapError, match=cause):
        mocapstudio.load(trial)


def test_info_reports_each_gap_and_finds_up(trial, cli):
    facts = mocapstudio.info(trial).to_dict()
    assert [tuple(gap.values()) for gap in facts["gaps"]] == [
        ("LTOE", 18, 22),
        ("Top head", 3, 5),
        ("RTOE", 0, 1),
    ]
    assert (facts["missing"], facts["guessed_up_axis"], facts["glitches"]) == (10, "Z", [])
    assert "LTOE on frames 18 to 22" in cli("info", trial).out


def test_scores_are_over_the_positions_that_were_seen_between_keys_that_were(trial):
    true, keys, frames = points() / 10, np.arange(0, 41, 10), np.arange(41)
    has_keys = ~np.isnan(true[keys[frames[:-1] // 10]] + true[keys[frames[:-1] // 10 + 1]])
    line = np.stack([np.interp(frames, keys, column) for column in true[keys].reshape(5, -1).T], 1).reshape(
        true.shape
    )
    errors = np.where(has_keys, (line - true)[:-1], np.nan)[frames[:-1] % 10 > 0]
    errors = np.linalg.norm(errors, axis=-1)
    score = mocapstudio.compare(trial, "quat-slerp", every=10).methods["quat-slerp"]
    assert score.position_mean == pytest.approx(np.nanmean(errors))
    assert score.position_rms == pytest.approx(np.sqrt(np.nanmean(errors**2)))
    assert score.position_max == pytest.approx(np.nanmax(errors))
    assert [score.joints[name]["position_mean"] for name in NAMES] == pytest.approx(
        np.nanmean(errors, axis=0)
    )
    assert score.velocity_mean > 0 and score.jerk > 0 and score.l2q is None


def test_a_gap_on_a_key_gives_no_hidden_frame_away(trial):
    true, keys = points() / 10, np.arange(0, 41, 10)
    given = true[keys, 1]
    given[2] = (given[1] + given[3]) / 2
    made = mocapstudio.interpolate(mocapstudio.load(trial), "quat-cubic", every=10).positions()[:, 1]
    np.testing.assert_allclose(made[:11], CubicSpline(keys, given, bc_type="natural")(np.arange(11)))
    assert np.isnan(made[11:30]).all()


def test_with_nothing_to_score_that_is_said(trial):
    values = points()
    values[::10] = np.nan
    trial.write_text(trc_text(values))
    with pytest.raises(MocapError, match="nothing can be scored"):
        mocapstudio.compare(trial, every=10)


@pytest.mark.parametrize("options", [{}, {"long": True}, {"decimal_comma": True, "velocities": True}])
def test_gaps_stay_gaps_in_csv(trial, tmp_path, options):
    mocapstudio.trace(trial, out := tmp_path / "out.csv", **options)
    np.testing.assert_allclose((again := mocapstudio.load(out)).positions(), points() / 10)
    assert (list(again.skeleton.names), again.frame_time) == (NAMES, 1 / 50)
    if not options:
        assert pd.read_csv(out)["LTOE.x"].isna().sum() == 5


@pytest.mark.parametrize("suffix", [".trc", ".c3d", ".npz"])
def test_gaps_stay_gaps_in_other_files(trial, tmp_path, suffix):
    (mocapstudio.convert if suffix == ".npz" else mocapstudio.trace)(trial, out := tmp_path / f"out{suffix}")
    np.testing.assert_allclose(mocapstudio.load(out).positions(), points() / 10, atol=1e-4)
    if suffix == ".c3d":
        import ezc3d

        np.testing.assert_allclose(ezc3d.c3d(str(out))["data"]["points"][:3].T, points(), atol=1e-3)


@pytest.mark.parametrize("suffix", [".bvh", ".glb"])
def test_a_format_without_gaps_says_what_it_made_up(trial, tmp_path, suffix):
    with pytest.warns(MocapWarning, match="10 missing positions are made up"):
        mocapstudio.convert(trial, out := tmp_path / f"out{suffix}")
    if suffix == ".bvh":
        seen = ~np.isnan(points())
        np.testing.assert_allclose(mocapstudio.load(out).positions()[:, 1:][seen], points()[seen] / 10)


def test_a_c3d_becomes_a_trc_with_y_up(cli, tmp_path):
    (tmp_path / "a.c3d").write_bytes(c3d_bytes(84, True))
    outcome = cli("convert", tmp_path / "a.c3d", tmp_path / "a.trc", "--to-up", "Y", "--start", 2)
    assert outcome.code == 0 and "OpenSim expects" not in outcome.err
    rows = pd.read_csv(tmp_path / "a.trc", sep="\t", skiprows=6, header=None).to_numpy()[:, 2:14]
    np.testing.assert_allclose(rows.reshape(-1, 4, 3), points()[2:, :, [0, 2, 1]] * [1, 1, -1], atol=1e-3)
    assert "`trace` writes" in cli("convert", mocapstudio.sample_path("walk"), tmp_path / "b.trc").err


def test_changes_keep_the_gaps(trial, tmp_path):
    mocapstudio.convert(trial, out := tmp_path / "out.npz", from_up="Z", to_unit="m", resample=25)
    np.testing.assert_allclose(
        mocapstudio.load(out).positions(), points()[::2, :, [0, 2, 1]] * [1, 1, -1] / 1000
    )


def test_reduce_and_evaluate_take_markers(trial, tmp_path):
    with pytest.warns(MocapWarning, match="made up"):
        reduction = mocapstudio.reduce(trial, "5mm")
    errors = np.linalg.norm(mocapstudio.sample(reduction.animation).positions() - points() / 10, axis=-1)
    assert 0 < np.nanmax(errors) <= 0.5
    (row,) = mocapstudio.evaluate(trial.parent, methods="quat-slerp", every=[10], jobs=1)
    compared = mocapstudio.compare(trial, "quat-slerp", every=10).methods["quat-slerp"]
    assert row["mean"] == pytest.approx(compared.position_mean)
