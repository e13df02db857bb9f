"""Reducing a glTF file in place, judged on skinned vertices by players that are not ours."""

import json
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError, MocapWarning, load, reduce
from mocapstudio.document.storage import save_document
from mocapstudio.files.opening import open_document
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import Hierarchy
from mocapstudio.formats.gltf.rewriting import new_animation, with_animations
from mocapstudio.formats.table import is_ours
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.files import Files
from mocapstudio.studio.graph import Graph
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.studio import Studio
from tests.support.gltf_files import MESHOPT, PIXEL, character, keyed, vrm_animation
from tests.support.gltf_scene import GltfScene, skin_error
from tests.support.needs import crossed, foreign_file
from tests.support.readers import validator_complaints
from tests.support.real_skins import skinned_in


def assert_no_new_complaints(*files):
    complaints = validator_complaints(*files)
    before, after = ({each["code"] for each in complaints if each["file"] == str(file)} for file in files)
    assert after <= before


def checked(path, output, centimetres, **options):
    """Reduces it, and holds the result to all that is promised."""
    result = reduce(path, f"{centimetres}cm", output=output, **options)
    before, after = GltfScene(path), GltfScene(output)
    worst = 0.0
    for index in range(len(before.animations)):
        clip, start = load(path, animation=f"#{index}"), before.key_times(index)[0]
        seconds = start + np.arange(2 * clip.frame_count - 1) * clip.frame_time / 2
        worst = max(worst, skin_error(before, after, index, seconds[::2]))
        assert skin_error(before, after, index, seconds) <= 2 * centimetres
        if options.get("player") != "blender":  # smooth keys may fall between frames
            assert load(output, animation=f"#{index}").frame_time == pytest.approx(clip.frame_time)
    assert result.skin_max <= centimetres and worst <= result.skin_max + 0.01 * centimetres
    rest = [scene.all_but_motion() for scene in (before, after)]
    for document in rest:
        for key in ("extensionsUsed", "extensionsRequired") if options.get("player") == "web" else ():
            document[key] = set(document.get(key, ())) - {MESHOPT}
        for old, animation in zip(before.animations, document["animations"], strict=True):
            if "extras" not in old and set(animation.get("extras", ())) == {"fps"}:
                del animation["extras"]
    assert rest[0] == rest[1]
    assert result.bytes <= result.source_bytes and is_ours(output)
    return result, worst


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("plain", {}),
        ("shared", {}),
        ("sparse", {"mode": "poses"}),
        ("strided", {"curve": "cubic"}),
        ("meshopt", {}),
        ("shared", {"player": "web"}),
        ("plain", {"player": "blender", "pin": [7], "joint_tolerances": {"Bone5": "1mm"}}),
    ],
    ids=str,
)
def test_the_skin_holds_the_bound_and_all_else_stays(tmp_path, layout, options):
    path = character(layout=layout).write(tmp_path / "a.glb")
    result, worst = checked(path, output := tmp_path / "b.glb", 0.5, **options)
    assert worst > 0.1, "the tolerance is there to be used"
    assert (result.bytes, result.source_bytes) == (output.stat().st_size, path.stat().st_size)
    saved = result.source_animation_bytes - result.animation_bytes
    assert (
        result.animation_bytes < result.source_animation_bytes / 2
        and result.source_bytes - result.bytes > 0.9 * saved
    )
    assert_no_new_complaints(path, output)


def test_bounding_the_joints_alone_would_not_hold_the_skin(tmp_path):
    path = character(names=["Walk"]).write(tmp_path / "a.glb")
    asset, keys = Asset(path), reduce(load(path), "5mm", unit="cm").animation
    (content,) = with_animations(asset, [new_animation(Hierarchy(asset), keys)], tmp_path / "b.glb").values()
    (tmp_path / "b.glb").write_bytes(content)
    before, after, seconds = GltfScene(path), GltfScene(tmp_path / "b.glb"), np.arange(91) / 30
    assert np.linalg.norm(before.positions(0, seconds) - after.positions(0, seconds), axis=-1).max() <= 0.5
    assert skin_error(before, after, 0, seconds) > 1


@pytest.mark.parametrize("player", [None, "web"])
def test_one_animation_is_reduced_and_the_others_keep_their_numbers(tmp_path, player):
    path = character(layout="shared").write(tmp_path / "a.glb")
    if player:  # so that the two share compressed views
        path = Path(reduce(path, "0.2mm", output=tmp_path / "packed.glb", player=player).output)
    result, _ = checked(path, tmp_path / "b.glb", 2, animation="Wave")
    assert [(each["name"], each["changed"]) for each in result.animations] == [("Wave", True)]
    assert result.source_bytes - result.bytes > 0.4 * (result.source_animation_bytes - result.animation_bytes)
    np.testing.assert_equal(GltfScene(tmp_path / "b.glb").channels(0), GltfScene(path).channels(0))


def test_steps_sparse_cubics_scales_and_keys_off_any_grid(tmp_path):
    rng, made = np.random.default_rng(1), character(names=())
    dense, sparse = 0.5 + np.arange(73) / 24, 0.5 + np.array([0, 1, 30, 72]) / 24
    turning = [keyed(rng, node, "rotation", dense) for node in (1, 4, 5)]
    made.animate(
        "Mixed",
        [
            *turning,
            keyed(rng, 2, "rotation", sparse, "STEP"),
            keyed(rng, 3, "rotation", sparse, "CUBICSPLINE"),
        ],
    )
    made.animate(
        "Scaled", [*turning, keyed(rng, 2, "scale", dense), keyed(rng, 6, "rotation", dense, "CUBICSPLINE")]
    )
    uneven = np.cumsum(rng.uniform(0.01, 0.02, 150))
    made.animate("Recorded", [keyed(rng, node, "rotation", uneven) for node in range(1, 7)])
    made.animate("Smile", [(7, "weights", dense, rng.random(73))])
    path, output = made.write(tmp_path / "a.glb"), tmp_path / "b.glb"
    result = reduce(path, "5mm", output=output)
    before, after = GltfScene(path), GltfScene(output)
    assert [each["changed"] for each in result.animations] == [True, True, True, False]
    for index, seconds in enumerate((dense, dense, uneven)):
        assert skin_error(before, after, index, seconds) <= (1.0 if seconds is uneven else 0.5)
        assert skin_error(before, after, index, np.linspace(0, 4, 700)) <= 1.0
        np.testing.assert_array_equal(*(scene.key_times(index)[[0, -1]] for scene in (before, after)))
    np.testing.assert_equal(after.channels(0)[2, "rotation"], before.channels(0)[2, "rotation"])


def test_a_still_part_keeps_a_key_only_if_another_animation_moves_it_or_the_length_needs_it(tmp_path):
    made, seconds = character(names=["Walk"]), np.arange(60) / 30
    rest = np.tile(made.json["nodes"][2]["rotation"], (60, 1))
    made.animate("Stand", [(2, "rotation", seconds, rest), (2, "scale", seconds, np.ones((60, 3)))])
    checked(made.write(tmp_path / "a.glb"), tmp_path / "b.glb", 0.5)
    channels = GltfScene(tmp_path / "b.glb").channels(1)
    assert {target: len(times) for target, (_, times, _) in channels.items()} == {(2, "rotation"): 2}


def test_what_an_unknown_extension_may_refer_to_keeps_its_index(tmp_path):
    made = character()
    used = {"table": made.accessor([[1, 2, 3]]), "blob": {"view": made.view(b"my bytes")}, "version": 1}
    made.json["extensions"] = {"ACME_things": used}
    made.uses("ACME_things")
    result, _ = checked(made.write(tmp_path / "a.glb"), tmp_path / "b.glb", 0.5)
    after = GltfScene(tmp_path / "b.glb")
    assert (
        after.numbers(used["table"]).tolist() == [[1, 2, 3]]
        and after.view(used["blob"]["view"]) == b"my bytes"
    )
    assert result.bytes < result.source_bytes / 2
    assert_no_new_complaints(tmp_path / "a.glb", tmp_path / "b.glb")


@pytest.mark.parametrize("tolerance", ["5mm", "1e-9mm"])
def test_the_result_is_never_larger(tmp_path, tolerance):
    path = character().write(tmp_path / "0.glb")
    for number, options in enumerate(({"player": "web"}, {}, {"curve": "smooth"}), 1):
        reduce(path, tolerance, output=(output := tmp_path / f"{number}.glb"), **options)
        assert output.stat().st_size <= path.stat().st_size
        path = output


def test_outside_files_go_with_it_and_none_of_the_users_is_replaced(tmp_path):
    for folder in ("in/maps", "out"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "in/maps/my skin.png").write_bytes(PIXEL)
    path = character(texture="maps/my skin.png").write(tmp_path / "in/a.gltf", outside="b.bin")
    for _ in range(2):
        result, _ = checked(path, tmp_path / "out/a b.gltf", 0.5)
    written = {
        file.relative_to(tmp_path / "out").as_posix(): file for file in (tmp_path / "out").rglob("*.*")
    }
    assert set(written) == {"a b.gltf", "a b.bin", "maps/my skin.png"}
    assert result.bytes == sum(file.stat().st_size for file in written.values()) - len(PIXEL)
    for output, force in ((path, True), (tmp_path / "in/b.gltf", True)):
        with pytest.raises(MocapError, match="would replace"):
            reduce(path, "1cm", output=output, force=force)
    for mine in (tmp_path / "out/c.bin", written["maps/my skin.png"]):
        mine.write_bytes(b"mine")
        with pytest.raises(MocapError, match="not an earlier output of ours"):
            reduce(path, "1cm", output=tmp_path / "out/c.gltf")
        assert mine.read_bytes() == b"mine" and not (tmp_path / "out/c.gltf").exists()
        mine.unlink()
    character(texture="../skin.png").write(path)
    with pytest.warns(MocapWarning, match="outside its folder, so it is not copied"):
        reduce(path, "1cm", output=tmp_path / "out/d.glb")


def test_a_folder_of_characters_vrm_animations_and_clips(cli, tmp_path):
    character(texture="gone.png").write(tmp_path / "a.gltf", outside="a.bin")
    vrm_animation().write(tmp_path / "b.vrma")
    mocapstudio.save(load(mocapstudio.sample_path("walk")).at(slice(30)), tmp_path / "c.bvh")
    for _ in range(2):
        done = cli("reduce", tmp_path, "--tolerance", "5mm", "-o", tmp_path / "out", "--json")
        assert done.code == 0, done.err
    files = json.loads(done.out)["files"]
    assert [Path(each["output"]).name for each in files] == ["a.glb", "b.vrma", "c.glb"]
    assert [len(each.get("animations", ())) for each in files] == [2, 1, 0]
    before, after, seconds = (
        GltfScene(tmp_path / "b.vrma"),
        GltfScene(tmp_path / "out/b.vrma"),
        np.arange(61) / 30,
    )
    assert (
        files[1]["bytes"] < files[1]["source_bytes"] and after.json["extensions"] == before.json["extensions"]
    )
    for target in ((2, "translation"), (3, "rotation")):
        np.testing.assert_equal(after.channels(0)[target], before.channels(0)[target])
    ahead = [100 * scene.world(0, seconds)[:, 1] @ [0, 0, 0.5, 1] for scene in (before, after)]
    assert np.linalg.norm(ahead[0] - ahead[1], axis=1).max() <= 0.5, "a bare head turns within the bound too"


def test_the_command_sums_up_and_python_can_save_later(cli, tmp_path):
    path = character().write(tmp_path / "a.glb")
    done, result = cli("reduce", path, "--tolerance", "5mm", "-o", tmp_path / "b.glb"), reduce(path, "5mm")
    assert done.code == 0 and done.err == "" and "a.glb, 2 animations" in done.out
    assert f"{result.animation_bytes:,}, from {result.source_animation_bytes:,}" in done.out
    mocapstudio.save(result, tmp_path / "c.glb")
    assert (tmp_path / "c.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
    after = GltfScene(tmp_path / "b.glb")
    keys = [sum(len(c[1]) for t, c in after.channels(i).items() if t[1] != "weights") for i in (0, 1)]
    assert [each["keys"] for each in result.animations] == keys and result.keys == sum(keys)
    assert all(player["within_bounds"] for player in result.players.values())
    assert reduce(path, count=60).keys <= 2 * 60
    with pytest.raises(MocapError, match="no animation in it"):
        reduce(character(names=()).write(path), "1cm")


def test_a_range_or_a_new_rate(tmp_path):
    made, output = character(names=["Walk"]), tmp_path / "b.glb"
    with pytest.raises(MocapError, match="morph weights or the like is reduced whole"):
        reduce(made.write(tmp_path / "a.glb"), "5mm", start=10)
    del made.json["animations"][0]["channels"][0]
    before, seconds = GltfScene(path := made.write(tmp_path / "a.glb")), np.arange(31) / 30
    reduce(path, "5mm", start=10, end=40, output=output)
    apart = GltfScene(output).vertices(0, seconds) - before.vertices(0, seconds + 10 / 30)
    assert np.linalg.norm(apart, axis=-1).max() <= 0.5 and load(output).frame_count == 31
    reduce(path, "5mm", resample=15, output=output)
    assert np.isin(np.rint(GltfScene(output).key_times(0) * 30), range(0, 91, 2)).all()
    assert skin_error(before, GltfScene(output), 0, np.arange(46) / 15) <= 0.5


def test_other_animations_can_take_the_place_of_its_own(tmp_path):
    made = character()
    made.json["nodes"][0] = {"children": [1], "matrix": np.diag([0.01, 0.01, 0.01, 1]).ravel().tolist()}
    asset, clip = Asset(made.write(tmp_path / "a.glb")), load(tmp_path / "a.glb", animation="Wave")
    moves = clip.translations + np.outer(np.arange(91), np.arange(8) == 0)[..., None]
    other = mocapstudio.Clip(clip.skeleton, 1 / 60, clip.rotations[::-1], moves)
    output = tmp_path / "b.glb"
    output.write_bytes(
        with_animations(asset, [new_animation(Hierarchy(asset), other, "New"), 0], output)[output]
    )
    after, nodes = GltfScene(output), [joint.id for joint in clip.skeleton.joints]
    assert [each["name"] for each in after.animations] == ["New", "Walk"]
    np.testing.assert_allclose(after.positions(0, np.arange(91) / 60)[:, nodes], other.positions(), atol=1e-3)
    assert_no_new_complaints(tmp_path / "a.glb", output)


def test_the_studio_exports_the_whole_character(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    path, output = character().write(tmp_path / "a.glb"), tmp_path / "b.glb"
    reduce(path, "5mm", output=tmp_path / "verb.glb")
    studio = Studio(open_document(path))
    exports = Exports(Files(studio))

    def exported():
        studio.settle()
        exports.reduced(output)
        studio.settle()
        assert not studio.messages.faults and not [m for m in studio.messages.log if m.level == "error"]
        return GltfScene(output)

    Reducer(studio).start(tolerance=0.5)
    exported()
    assert output.read_bytes() == (tmp_path / "verb.glb").read_bytes()
    exports.choices.every_animation = False
    np.testing.assert_equal(exported().channels(1), GltfScene(path).channels(1))
    Graph(studio).add(45.5, 80.0)
    after = exported()
    assert after.positions(0, np.array([45.5 / 30]))[0, 1, 0] == pytest.approx(80, abs=1e-3)
    assert after.all_but_motion() == GltfScene(path).all_but_motion()


@pytest.mark.parametrize("player", ["blender", "web"])
def test_real_players_skin_it_within_the_bound(tmp_path, player):
    # Blender misplaces a prop on a bone whose bind pose is scaled, in the source too.
    path, seconds = character(unit=1).write(tmp_path / "a.glb"), np.arange(91) / 30
    outputs = [reduce(path, "5mm", output=tmp_path / f"{p}.glb", player=p).output for p in (None, player)]
    (before, parts), *others = skinned_in(
        player, [(file, "Wave", seconds) for file in (path, *outputs)], tmp_path
    )
    assert before.shape == (91, 123, 3) and np.ptp(before, axis=0).max() > 30
    for after, their_parts in others:
        assert their_parts == parts and 0.1 < np.linalg.norm(after - before, axis=-1).max() <= 0.5


@pytest.mark.parametrize(
    ("job", "player"),
    crossed([("Fox.glb", 0.2), ("Fox.glb", 20), ("cesium_man.gltf", 0.2)], [None, "web"]),
    ids=str,
)
def test_real_characters(tmp_path, job, player):
    name, centimetres = job
    path, output = foreign_file(f"gltf/{name}"), tmp_path / name
    result, _ = checked(path, output, centimetres, player=player)
    assert result.bytes < result.source_bytes
    assert_no_new_complaints(path, output)


def test_a_mesh_that_is_not_decoded_is_bounded_by_its_box(tmp_path):
    made = character(frames=40, names=["Walk"])
    before = GltfScene(made.write(tmp_path / "a.glb"))
    primitive = made.json["meshes"][0]["primitives"][0]
    primitive["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": (view := made.view(b"DRACO"))}}
    for accessor in primitive["attributes"].values():
        del made.json["accessors"][accessor]["bufferView"]
    assert reduce(made.write(tmp_path / "a.glb"), "5mm", output=tmp_path / "b.glb").key_share < 0.5
    after, seconds = GltfScene(tmp_path / "b.glb"), np.arange(40) / 30
    apart = before.skinned(after.world(0, seconds)) - before.vertices(0, seconds)
    assert np.linalg.norm(apart, axis=-1).max() <= 0.5 and after.view(view) == b"DRACO"


def test_a_files_own_keys_can_be_edited_saved_and_exported(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    rng, seconds = np.random.default_rng(0), np.array([3, 10, 24]) / 30
    kinds = {(1, "translation"): "LINEAR", (2, "rotation"): "STEP", (3, "rotation"): "CUBICSPLINE"}
    made = character(names=()).animate("Nod", [keyed(rng, *at, seconds, kind) for at, kind in kinds.items()])
    studio = Studio(open_document(made.write(tmp_path / "a.glb")))
    Graph(studio).add(4, 25.0)
    save_document(studio.document, tmp_path / "a.mocap.json")
    studio = Studio(open_document(tmp_path / "a.mocap.json"))
    Exports(Files(studio)).reduced(tmp_path / "b.glb")
    studio.settle()
    before, after = (GltfScene(tmp_path / name).channels(0) for name in ("a.glb", "b.glb"))
    assert {at: kind for at, (kind, _, _) in after.items()} == kinds
    np.testing.assert_allclose(after[1, "translation"][1], np.array([3, 7, 10, 24]) / 30, atol=1e-6)
    assert after[1, "translation"][2][1, 0] == pytest.approx(25)  # the armature's unit is the centimetre
    np.testing.assert_allclose(after[3, "rotation"][2], before[3, "rotation"][2], atol=1e-6)
