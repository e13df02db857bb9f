"""Many files at once, for the verbs that work on each by itself."""

import json

import pytest

import mocapstudio

WALK = mocapstudio.sample_path("walk")


@pytest.fixture
def clips(tmp_path):
    walk = mocapstudio.load(WALK)
    (folder := tmp_path / "clips" / "more").mkdir(parents=True)
    mocapstudio.save(walk.at(slice(30)), folder.parent / "a.bvh")
    mocapstudio.save(walk.at(slice(40, 60)), folder / "=b.glb", unit="cm")
    return folder.parent


def test_info_gives_a_row_a_clip_and_one_bad_file_stops_no_other(cli, clips):
    (clips / "bad.trc").write_text("nonsense")
    outcome = cli("info", clips, "--json")
    files = json.loads(outcome.out)["files"]
    assert [file.get("frames") for file in files] == [30, None, 20]
    assert files[0] == {"file": str(clips / "a.bvh")} | mocapstudio.info(clips / "a.bvh").to_dict()
    assert outcome.code == 1 and "bad.trc: this is not a TRC" in outcome.err and "1 of 3 files" in outcome.err
    lines = cli("info", clips / "a.bvh", clips / "more").out.splitlines()
    assert [line.split()[1:3] for line in lines[2:]] == [["30", "60"], ["20", "60"]]
    assert mocapstudio.info([clips / "a.bvh", WALK]).to_pandas()["frames"].tolist() == [30, 331]
