import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import mocapstudio
from mocapstudio import MocapError, MocapWarning
from mocapstudio.document.capture import Reading
from mocapstudio.document.storage import load_document, save_document
from mocapstudio.files.opening import open_document
from mocapstudio.model.reshaping import turned_up
from tests.support.gltf_files import Builder
from tests.support.gltf_scene import GltfScene
from tests.support.humanoids import humanoid
from tests.support.needs import foreign_file, real_file
from tests.support.readers import validator_complaints
from tests.support.real_players import in_blender
from tests.support.rigs import with_joints

WALK = mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(0, 60))
LONG = {"shin": 0.8, "forearm": 1.2}
HERO = humanoid("unreal", "A", long=LONG, own_axes=True)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mocapstudio.save(WALK, "walk.bvh")
    mocapstudio.save(HERO.clip, "hero.glb", unit="cm")
    return tmp_path


def looks(path):
    return GltfScene(path).all_but_motion() | {"animations": None}


def pairs(result):
    return {row["character"]: row["clip"] for row in result}


def without(clip, names):
    """The skeleton without these joints, or any below them."""
    kept = {-1: -1}
    for node, joint in enumerate(clip.skeleton.joints):
        if joint.parent in kept and joint.name not in names:
            kept[node] = len(kept) - 1
    joints = (replace(j, parent=kept[j.parent]) for n, j in enumerate(clip.skeleton.joints) if n in kept)
    return mocapstudio.Clip.at_rest(mocapstudio.Skeleton(tuple(joints)), 1 / 30)


@pytest.mark.parametrize("onto", [".bvh", ".glb", ".gltf", ".fbx", ".npz"])
def test_any_format_is_a_character_and_any_takes_the_result(cli, onto):
    mocapstudio.save(mocapstudio.Clip.at_rest(HERO.clip.skeleton, 1 / 30), f"other{onto}", unit="cm")
    wanted = mocapstudio.load("walk.bvh", onto="hero.glb")
    for suffix in {".bvh", onto}:
        assert cli("convert", "walk.bvh", f"out{suffix}", "--onto", f"other{onto}").code == 0
        made = mocapstudio.load(f"out{suffix}")
        nodes = [made.skeleton.index(name) for name in wanted.skeleton.names]
        np.testing.assert_allclose(made.positions()[:, nodes], wanted.positions(), atol=0.02)


def test_a_gltf_character_keeps_all_but_its_motion(cli):
    outcome = cli("convert", "walk.bvh", "out.glb", "--onto", "hero.glb", "--unit", "cmu", "--start", "10")
    assert outcome.code == 0 and "--unit" not in outcome.err
    after = GltfScene("out.glb")
    assert looks("out.glb") == looks("hero.glb")
    assert [each["name"] for each in after.animations] == ["walk"]
    wanted = mocapstudio.load("walk.bvh", onto="hero.glb").positions()[10:]
    played = after.positions(0, np.arange(50) / 60)[:, : wanted.shape[1]]
    np.testing.assert_allclose(played, wanted, atol=1e-3)


def test_a_cmu_walk_on_a_real_character_plays_in_blender(folder):
    man, walk = foreign_file("gltf/cesium_man.gltf"), real_file("cmu/02_02.bvh")
    result = mocapstudio.convert(walk, "out.glb", onto=man, start=1, resample=30)
    assert pairs(result) | {"#7": "LeftUpLeg", "#14": "RightForeArm", "#20": "Head"} == pairs(result)
    scene, made = GltfScene("out.glb"), mocapstudio.load("out.glb")
    assert looks("out.glb") == looks(man)
    errors = [
        [c["code"] for c in validator_complaints(f) if not c["severity"]] for f in (folder / "out.glb", man)
    ]
    assert errors[0] == errors[1]
    soles = scene.vertices(0, np.arange(made.frame_count) / 30)[..., 1].min(axis=1)
    assert abs(soles).max() < 6 and abs(np.median(soles)) < 2  # the capture's own floor slopes
    bones = without(made, []).skeleton.joints[2:]
    named = tuple(replace(j, name=f"Node_{j.id}", parent=-1) for j in bones)
    asked = mocapstudio.Clip.at_rest(mocapstudio.Skeleton(named), 1 / 30).at(np.zeros(made.frame_count, int))
    (shown,) = in_blender({folder / "out.glb": asked}).values()
    np.testing.assert_allclose(100 * shown.positions[::2], made.positions()[:, 2:], atol=0.05)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_says_which_joint_is_which_and_stays_a_vrm(folder, version):
    rig = humanoid(None, long=LONG)
    joints, nodes = rig.clip.skeleton.joints, []
    for node, joint in enumerate(joints):
        # These names would put the left on the right.
        name = humanoid().clip.skeleton.names[node].replace("Left", "@").replace("Right", "Left")
        nodes.append({"name": name.replace("@", "Right"), "translation": [x / 100 for x in joint.offset]})
        nodes[-1] |= {"children": list(c)} if (c := rig.clip.skeleton.children[node]) else {}
    words = {"thigh": "UpperLeg", "shin": "LowerLeg", "foot": "Foot", "upper arm": "UpperArm"}
    words |= {"forearm": "LowerArm", "hand": "Hand", "clavicle": "Shoulder", "toes": "Toes"}
    bones = {side + word: f"{side} {part}" for part, word in words.items() for side in ("left", "right")}
    bones = {name: rig.node(part) for name, part in (bones | {"hips": "hips", "head": "head"}).items()}
    listed = {name: {"node": node} for name, node in bones.items()}
    listed = listed if version else [{"bone": name, "node": node} for name, node in bones.items()]
    made = Builder(nodes)
    made.json["extensions"] = {"VRMC_vrm" if version else "VRM": {"humanoid": {"humanBones": listed}}}
    made.write(folder / "avatar.vrm")
    result = mocapstudio.convert("walk.bvh", "out.vrm", onto="avatar.vrm")
    assert pairs(result)["mixamorig:RightForeArm"] == "LeftForeArm"
    assert GltfScene("out.vrm").json["extensions"] == made.json["extensions"]
    with pytest.raises(MocapError, match=r"\.vrm"):
        mocapstudio.convert("walk.bvh", "bare.vrm")


def test_the_printed_match_is_a_map_that_changes_nothing(cli, folder):
    odd = [replace(j, name=f'#{j.id} "a", b' if j.id % 2 else f"=n{j.id}") for j in HERO.clip.skeleton.joints]
    mocapstudio.save(with_joints(HERO.clip, odd), "odd.glb", unit="cm")
    first = cli("convert", "walk.bvh", "a.glb", "--onto", "odd.glb")
    (folder / "map.txt").write_text(first.out, "utf-8")
    second = cli("convert", "walk.bvh", "b.glb", "--onto", "odd.glb", "--map", "map.txt")
    assert second.out == first.out and "warning" not in second.err and "left forearm" in first.out
    assert (folder / "a.glb").read_bytes() == (folder / "b.glb").read_bytes()
    told = json.loads(cli("convert", "walk.bvh", "a.glb", "--onto", "odd.glb", "--json").out)
    assert {"clip": "Hips", "character": "=n0", "part": "hips"} in told["match"]
    assert told["matched_by"] == "names and shape" and told["frames"] == 60


def test_a_map_corrects_joints_that_were_taken_wrongly(folder):
    wrong = {"hand_l": "lowerarm_l", "lowerarm_l": "x", "head": "y", "neck_01": "head"}
    joints = [replace(j, name=wrong.get(j.name, j.name)) for j in HERO.clip.skeleton.joints]
    mocapstudio.save(with_joints(HERO.clip, joints), "wrong.glb", unit="cm")
    wanted = mocapstudio.load("walk.bvh", onto="hero.glb").positions()
    assert np.abs(mocapstudio.load("walk.bvh", onto="wrong.glb").positions() - wanted).max() > 0.3
    corrections = {"LeftArm": "upperarm_l", "LeftForeArm": "x", "LeftHand": "lowerarm_l", "Head": "y"}
    made = mocapstudio.load("walk.bvh", onto="wrong.glb", map=corrections)
    np.testing.assert_allclose(made.positions(), wanted, atol=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "Neck neck_01\nLeftHand -\nRightToe -",
        "\ufeffMy rig\r\n\r\nSource;Target\r\nlefthand;\r\nRightToe;none\r\n",
        '"Clip","Character","Part"\n"LeftHand","-",""\n-,ball_r,\n',
        "# by hand\nLeftHand -> -  # it shakes\n- → BALL_R\n",
        "Notes,Target bone,Source bone\nshakes,-,LeftHand\n,ball_r,-\n",
        "LeftHand=-\nRightToe: -\n",
        '{\n "LeftHand": null,\n "RightToe": "-"\n}',
    ],
)
def test_maps_as_people_save_them(folder, text):
    (folder / "map.csv").write_text(text, "utf-8", newline="")
    result = mocapstudio.convert("walk.bvh", "out.glb", onto="hero.glb", map="map.csv")
    still = set(mocapstudio.convert("walk.bvh", "out.glb", onto="hero.glb").to_dict()["undriven"])
    assert set(result.to_dict()["undriven"]) - still == {"hand_l", "ball_r"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hips pelvis\nLeftHnd hand_l", "line 2: in the clip, there is no joint 'LeftHnd' (did you mean"),
        ("LeftHand hnd_l", "line 1: in the character, there is no joint 'hnd_l' (did you mean 'hand_l'?)"),
        ("hand_l LeftHand", "put the clip's joint first"),
        ("LeftHand hand_l\nRightHand hand_l", "line 2: 'hand_l' is already paired with 'LeftHand'"),
        ("Hips pelvis\nHead", "line 2: 'Head' is not a pair"),
        ("LeftArm hand_l\nLeftHand upperarm_l", "cannot be the left forearm of hero.glb"),
        ("\n", "there are no pairs"),
    ],
)
def test_a_bad_map_is_refused_with_its_line(cli, folder, text, cause):
    (folder / "map.txt").write_text(text)
    outcome = cli("convert", "walk.bvh", "out.glb", "--onto", "hero.glb", "--map", "map.txt")
    assert outcome.code == 1 and cause in outcome.err and not (folder / "out.glb").exists()


def test_an_unmatched_limb_is_an_error_until_the_map_leaves_it_out(cli, folder):
    mocapstudio.save(without(HERO.clip, ["clavicle_l"]), "one-armed.glb", unit="cm")
    outcome = cli("convert", "walk.bvh", "out.glb", "--onto", "one-armed.glb")
    assert outcome.code == 1 and not (folder / "out.glb").exists()
    assert "the left arm of walk.bvh has no match in one-armed.glb (--map pairs 'LeftArm'," in outcome.err
    made, whole = (
        mocapstudio.load("walk.bvh", onto=name, map={"LeftArm": None})
        for name in ("one-armed.glb", "hero.glb")
    )
    nodes = [whole.skeleton.index(name) for name in made.skeleton.names]
    np.testing.assert_allclose(made.positions(), whole.positions()[:, nodes], atol=0.5)
    mocapstudio.save(made, "lame.bvh")
    with pytest.raises(MocapError, match=r"the left arm of hero\.glb has no match in lame\.bvh"):
        mocapstudio.load("lame.bvh", onto="hero.glb")


def test_its_own_skeleton_without_a_leg_is_an_error_too():
    mocapstudio.save(without(WALK, ["RightUpLeg"]), "hopping.bvh")
    with pytest.raises(MocapError, match=r"the right leg of walk\.bvh has no match in hopping\.bvh"):
        mocapstudio.load("walk.bvh", onto="hopping.bvh")


def test_a_limb_with_strange_names_is_found_by_its_likeness_to_the_other():
    joints = [replace(j, name=f"x{j.id}") if j.name.endswith("_r") else j for j in HERO.clip.skeleton.joints]
    mocapstudio.save(with_joints(HERO.clip, joints), "half.glb", unit="cm")
    made, wanted = (mocapstudio.load("walk.bvh", onto=name).positions() for name in ("half.glb", "hero.glb"))
    np.testing.assert_allclose(made, wanted, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["--map", "walk.bvh"], 2, "it needs --onto"),
        (["--onto", "nobody.glb"], 1, "nobody.glb: there is no such file"),
        (["--rest-frame", "60"], 2, "the clip has frames 0 to 59"),
        (["--rest-frame", "-1"], 2, "the clip has frames 0 to 59"),
        (["--onto", "markers.trc"], 1, "has markers and no skeleton"),
    ],
)
def test_wrong_arguments(cli, flags, code, cause):
    mocapstudio.trace("walk.bvh", "markers.trc", unit="cm")
    outcome = cli("convert", "walk.bvh", "out.glb", *flags)
    assert outcome.code == code and cause in outcome.err


def test_the_character_is_never_written_over(cli, folder):
    before = (folder / "hero.glb").read_bytes()
    assert cli("convert", "walk.bvh", "hero.glb", "--onto", "hero.glb").code != 0
    assert (folder / "hero.glb").read_bytes() == before


def test_from_up_describes_the_clip():
    mocapstudio.save(turned_up(WALK, "Y", "-Z"), "tipped.bvh")
    mocapstudio.convert("tipped.bvh", "out.npz", onto="hero.glb", from_up="-Z")
    wanted = mocapstudio.load("walk.bvh", onto="hero.glb").positions()
    np.testing.assert_allclose(mocapstudio.load("out.npz").positions(), wanted, atol=1e-3)


@pytest.mark.parametrize("suffix", [".bvh", ".glb", ".fbx"])
def test_a_rest_frame_is_the_new_rest_pose_and_moves_nothing(cli, suffix):
    assert cli("convert", "walk.bvh", f"out{suffix}", "--rest-frame", "25", "--unit", "cm").code == 0
    made, wanted = mocapstudio.load(f"out{suffix}"), WALK.positions()
    np.testing.assert_allclose(made.positions(), wanted, atol=1e-3)
    rest = mocapstudio.Clip.at_rest(made.skeleton).positions()[0]
    np.testing.assert_allclose(rest - rest[0], wanted[25] - wanted[25, 0], atol=1e-3)


def test_renaming_changes_names_alone(cli, folder):
    (folder / "names.csv").write_text(
        "Old name;New name\nhips;pelvis\nHead;Tête haute\nLeftArm;RightArm\nRightArm;LeftArm"
    )
    assert cli("convert", "walk.bvh", "out.bvh", "--rename", "names.csv").code == 0
    made = mocapstudio.load("out.bvh")
    changed = {
        old: new for old, new in zip(WALK.skeleton.names, made.skeleton.names, strict=True) if old != new
    }
    swapped = {"LeftArm": "RightArm", "RightArm": "LeftArm"}
    assert changed == {"Hips": "pelvis", "Head": "Tête haute", "Head_End": "Tête haute_End"} | swapped
    assert np.array_equal(made.coordinates, mocapstudio.load("walk.bvh").coordinates)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hips Spine", "line 1: 'Hips' and 'Spine' would both be named 'Spine'"),
        ("Hips a\nHips b", "line 2: 'Hips' is already renamed to 'a'"),
        ("Hips a\nHed b", "line 2: there is no joint 'Hed' (did you mean 'Head'?)"),
        ("old,new\nHipz,a\nHead,b", "line 2: there is no joint 'Hipz'"),
        ("Hips {", "cannot have braces"),
    ],
)
def test_a_bad_renaming_is_refused(cli, folder, text, cause):
    (folder / "names.txt").write_text(text)
    outcome = cli("convert", "walk.bvh", "out.bvh", "--rename", "names.txt")
    assert outcome.code == 1 and cause in outcome.err


def test_a_first_line_that_names_no_joint_is_not_passed_over_in_silence(folder):
    (folder / "names.txt").write_text("Hipz pelvis\nHead skull")
    with pytest.warns(MocapWarning, match="line 1: there is no joint 'Hipz'"):
        mocapstudio.load("walk.bvh", rename="names.txt")


def test_other_jobs_take_the_steps_too(cli):
    mocapstudio.save(WALK, "walk.glb", unit="cm")
    wanted = mocapstudio.load("walk.glb", onto="hero.glb")
    assert cli("reduce", "walk.glb", "--onto", "hero.glb", "--tolerance", "1cm", "-o", "few.glb").code == 0
    assert cli("clean", "walk.glb", "--onto", "hero.glb", "-o", "clean.glb").code == 0
    for name in ("few.glb", "clean.glb"):
        assert np.linalg.norm(mocapstudio.load(name).positions() - wanted.positions(), axis=-1).max() <= 1.001
    assert looks("clean.glb") == looks("hero.glb")


def test_a_document_keeps_its_steps_when_its_folder_moves(folder):
    (folder / "names.txt").write_text("Hips Root")
    reading = Reading(rest_frame=3, rename="names.txt", onto="hero.glb", map={"Head": None})
    source, document = (folder / "walk.bvh").read_bytes(), open_document(folder / "walk.bvh", reading)
    save_document(document, folder / "work.mocap.json")
    (moved := folder / "moved").mkdir()
    for name in ("walk.bvh", "hero.glb", "names.txt", "work.mocap.json"):
        shutil.move(name, moved)
    again = load_document(moved / "work.mocap.json")
    assert np.array_equal(again.clip.positions(), document.clip.positions())
    assert (moved / "walk.bvh").read_bytes() == source
    mocapstudio.convert(moved / "work.mocap.json", "out.glb")
    assert looks("out.glb") == looks(moved / "hero.glb")
