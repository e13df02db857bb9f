"""What is read or used when nothing says otherwise."""

import json
from pathlib import Path

import pytest

import mocapstudio
from mocapstudio import MocapWarning
from tests.support.fbx_text import Curve, Model, Take, fbx_text


def test_fbx_opens_on_the_skeletons_take_and_not_a_cameras(tmp_path):
    models = [Model("Camera", kind="Camera"), Model("Hips"), Model("Spine", "Hips")]
    takes = [
        Take(name, (0, 1), {(name, "Lcl Translation", 0): Curve([0, 1], [0, 50])})
        for name in ("Camera", "Hips")
    ]
    (file := tmp_path / "a.fbx").write_text(fbx_text(models, takes))
    clip = mocapstudio.load(file)
    assert clip.origin.animation == "Hips"
    assert clip.positions()[-1, clip.skeleton.index("Hips"), 0] == pytest.approx(50)


def test_a_trc_cut_inside_its_last_number_loses_that_row(tmp_path):
    mocapstudio.trace(mocapstudio.sample_path("walk"), file := tmp_path / "a.trc", end=5, unit="cm")
    file.write_bytes(whole := file.read_bytes().rstrip())
    assert mocapstudio.load(file).frame_count == 6
    for cut in range(1, 9):
        file.write_bytes(whole[:-cut])
        with pytest.warns(MocapWarning) as told:
            assert mocapstudio.load(file).frame_count == 5
        assert "the last row is cut short" in str(told[0].message)


@pytest.mark.filterwarnings("ignore:the edited keys")
def test_reduce_takes_a_documents_range_and_curve(tmp_path):
    folder = Path(__file__).parents[1] / "saved"
    saved = json.loads((folder / "walk-v2.mocap.json").read_text())
    saved["source"]["path"] = str(folder / saved["source"]["path"])
    saved["range"], saved["reduction"]["kind"] = [3, 9], "poses"
    (file := tmp_path / "a.mocap.json").write_text(json.dumps(saved))
    own, asked = mocapstudio.reduce(file, 5), mocapstudio.reduce(file, 5, start=0, end=5, curve="linear")
    assert (own.start, own.end, own.mode) == (3, 9, "poses")
    assert (asked.start, asked.end, asked.mode) == (0, 5, "tracks")
