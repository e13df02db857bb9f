"""`learned:weights=FILE`, through every door."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError
from mocapstudio.document.storage import save_document
from mocapstudio.files.opening import open_document, open_sample
from mocapstudio.interpolation.choices import choose, choose_all
from mocapstudio.learned.bodies import find_bodies
from mocapstudio.learned.cubic import CubicPoses
from mocapstudio.learned.predicting import Keys, predict
from mocapstudio.learned.weights import SHIPPED, read_weights
from mocapstudio.learned.windows import windows_of

SAVED = Path(__file__).parents[1] / "saved"
WALK = mocapstudio.sample_path("walk")


def weakened(path, share):
    """The shipped weights with a part of their correction. None of it leaves the cubic."""
    arrays = dict(np.load(SHIPPED))
    np.savez(path, **arrays | {name: arrays[name] * share for name in ("out", "out.bias")})
    return f"learned:weights={path}"


@pytest.mark.parametrize(
    "name", ["Mine.npz", "My runs/lr=0,5; b.NPZ", r"C:\Users\Zoë\a:b.npz", "~/w.npz", "a.npz.d/w.npz"]
)
def test_a_files_name_survives_in_a_list_of_methods(name, monkeypatch):
    monkeypatch.setattr("mocapstudio.learned.weights.content_of", lambda _: SHIPPED.read_bytes())
    for typed in (name, f' "{name}"'):
        choices = choose_all(f"Quat-Cubic, LEARNED:Weights={typed}:translation=Linear;hold")
        assert [c.label for c in choices] == [
            "quat-cubic",
            f"learned:weights={name}:translation=linear",
            "hold",
        ]
        assert choose(choices[1].label) == choices[1] and choices[1].files == {
            "weights": Path(name).expanduser()
        }


def correction(path):
    """What these weights make of one saved clip."""
    frames = np.array([0, 3, 9, 14, 20, 27, 31, 40])
    times, poses = frames.astype(float), mocapstudio.load(SAVED / "walk-v1.bvh").at(frames)
    keys = Keys(times, poses, poses.positions(), CubicPoses(times, poses.transforms, poses.frame_time))
    (body,) = find_bodies(poses.skeleton.parents, keys.positions)
    return predict(
        read_weights(path), body, keys, windows_of(times, np.array([0, 3]), 0, 7), np.eye(3)[1]
    ).bumps


def test_weights_of_format_version_1_mean_what_they_meant():
    then = np.load(SAVED / "weights-v1.npz")["correction"]
    np.testing.assert_allclose(correction(SAVED / "weights-v1.npz"), then, atol=1e-3 * np.abs(then).max())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path, arrays: None, "cannot be read: no such file"),
        (lambda path, arrays: path.write_bytes(SHIPPED.read_bytes()[:9000]), "not a whole .npz"),
        (lambda path, arrays: mocapstudio.convert(WALK, path), "holds no weights"),
        (lambda path, arrays: np.savez(path, **arrays | {"format_version": 2}), "need a later mocapstudio"),
        (lambda path, arrays: np.savez(path, **arrays | {"out": arrays["out"][1:]}), "damaged: 'out'"),
        (lambda path, arrays: np.savez(path, **arrays | {"in": arrays["in"] * np.nan}), "damaged: 'in'"),
        (lambda path, arrays: np.savez(path, **arrays | {"in": np.array([print])}), "of plain arrays"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(cli, tmp_path, change, cause):
    change(path := tmp_path / "w.npz", dict(np.load(SHIPPED)))
    done = cli("compare", WALK, "--methods", f"quat-cubic,learned:weights={path}")
    assert done.code == 1 and cause in done.err and str(path) in done.err and not done.out
    with pytest.raises(MocapError, match=cause):
        mocapstudio.interpolate(mocapstudio.load(WALK), f"learned:weights={path}")


@pytest.mark.usefixtures("no_plots")
def test_new_weights_under_an_old_name_are_not_answered_from_the_cache(cli, tmp_path):
    def scores(share):
        method = weakened(tmp_path / "w.npz", share)
        done = cli(
            "evaluate", WALK, "-o", tmp_path / "out", "--every", 24, "--methods", f"quat-cubic,{method}"
        )
        assert done.code == 0, done.err
        with (tmp_path / "out" / "results.csv").open(newline="") as stream:
            return [float(row["position_mean"]) for row in csv.DictReader(stream)]

    cubic, unchanged = scores(0)
    assert unchanged == pytest.approx(cubic) and scores(1)[1] < 0.95 * cubic
    repeat = "evaluate", tmp_path / "out" / "manifest.json", "-o", tmp_path / "again"
    assert "byte for byte" in cli(*repeat).err
    weakened(tmp_path / "w.npz", 0.5)
    assert (done := cli(*repeat)).code == 1 and "have changed since" in done.err


def test_a_document_opens_when_its_weights_have_gone(cli, tmp_path):
    label = weakened(path := tmp_path / "w.npz", 1)
    save_document(open_sample().with_methods([label, "hold"]), saved := tmp_path / "a.mocap.json")
    assert label in json.loads(cli("compare", saved, "--json").out)["methods"]
    path.unlink()
    assert [choice.label for choice in open_document(saved).choices] == [label, "hold"]


def test_no_output_replaces_the_weights(cli, tmp_path):
    path = shutil.copy(SHIPPED, tmp_path / "w.npz")
    done = cli("convert", WALK, path, "--every", 8, "--method", f"learned:weights={path}")
    assert done.code == 1 and "its own input" in done.err and path.read_bytes() == SHIPPED.read_bytes()
