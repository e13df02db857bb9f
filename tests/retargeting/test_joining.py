"""Many clips as the named animations of one character."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from tests.support.gltf_scene import GltfScene
from tests.support.humanoids import humanoid
from tests.support.readers import validator_complaints

WALK, WHEEL = (
    mocapstudio.load(mocapstudio.sample_path(name)).at(slice(24)) for name in ("walk", "cartwheel")
)
JOIN = "convert", "clips", "all.glb", "--onto", "hero.glb"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips/more").mkdir(parents=True)
    mocapstudio.save(WALK, "clips/walk.bvh")
    mocapstudio.convert(WHEEL, "clips/more/big wheel.glb", unit="cm", resample=30)
    mocapstudio.save(humanoid("unreal", "A").clip, "hero.glb", unit="cm")


def names(path):
    return [each["name"] for each in GltfScene(path).animations]


def test_each_clip_plays_under_its_name_at_its_own_rate(cli):
    said = json.loads(cli(*JOIN, "--json").out)
    assert names("all.glb") == [each["animation"] for each in said["files"]] == ["walk", "more/big wheel"]
    joined = GltfScene("all.glb")
    for number, each in enumerate(said["files"]):
        alone = mocapstudio.load(each["file"], onto="hero.glb")
        played = joined.positions(number, np.arange(alone.frame_count) * alone.frame_time)
        np.testing.assert_allclose(played[:, : len(alone.skeleton)], alone.positions(), atol=5e-3)
    looks = [GltfScene(path).all_but_motion() | {"animations": None} for path in ("all.glb", "hero.glb")]
    assert looks[0] == looks[1]
    assert not validator_complaints(Path("all.glb"))


def test_what_one_animation_moves_every_one_sets():
    mocapstudio.convert("clips/walk.bvh", "rig.glb", unit="cm")
    mocapstudio.save(mocapstudio.Clip.from_coordinates(WALK.skeleton, 0.1, 0 * WALK.coordinates), "still.bvh")
    mocapstudio.convert(["still.bvh", "clips/walk.bvh"], "all.glb", onto="rig.glb")
    still, walk = ({str(c["target"]) for c in each["channels"]} for each in GltfScene("all.glb").animations)
    assert still == walk and len(walk) > 10


@pytest.mark.parametrize(("start", "frames"), [(None, [24, 24]), (0, [25, 24]), (4, [21, 20])])
def test_only_a_clip_with_an_added_t_pose_loses_frame_0(start, frames):
    values = np.concatenate([0 * WALK.coordinates[:1], WALK.coordinates])
    mocapstudio.save(mocapstudio.Clip.from_coordinates(WALK.skeleton, WALK.frame_time, values), "posed.bvh")
    done = mocapstudio.convert(["posed.bvh", "clips/walk.bvh"], "all.glb", onto="hero.glb", start=start)
    assert [mocapstudio.load("all.glb", animation=row["animation"]).frame_count for row in done] == frames


def test_a_bad_clip_stops_no_other_and_with_no_good_one_nothing_is_replaced(cli):
    Path("clips/bad.bvh").write_text("HIERARCHY")
    mocapstudio.save(mocapstudio.Clip.at_rest(WALK.skeleton, 0.1).at(slice(0)), "clips/bare.bvh")
    outcome = cli(*JOIN)
    assert outcome.code == 1 and "bad.bvh" in outcome.err and "2 of 4" in outcome.err
    assert "unexpectedly" not in outcome.err and names("all.glb") == ["walk", "more/big wheel"]
    before = Path("all.glb").read_bytes()
    assert cli("convert", "clips/bad.bvh", "clips/bare.bvh", *JOIN[2:]).code == 1
    assert Path("all.glb").read_bytes() == before


def test_the_character_and_the_output_may_lie_among_the_clips(cli):
    shutil.move("hero.glb", "clips")
    for _ in range(2):
        assert cli("convert", "clips", "clips/all.glb", "--onto", "clips/hero.glb").code == 0
        assert names("clips/all.glb") == ["walk", "more/big wheel"]


def test_no_input_is_replaced_and_a_character_is_needed(cli):
    before = Path("hero.glb").read_bytes()
    assert cli("convert", "clips", "hero.glb", "--onto", "hero.glb").code
    assert Path("hero.glb").read_bytes() == before
    assert "--onto" in cli("convert", "clips", "all.glb").err
