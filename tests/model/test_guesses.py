"""A guess belongs to the rig: no take, and no way of placing it in the world, may change one."""

import json
from dataclasses import replace

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Clip, MocapWarning
from mocapstudio.document.storage import load_document, save_document
from mocapstudio.files.opening import open_document
from mocapstudio.model.body import Body
from mocapstudio.model.channels import POSITIONS, ROTATIONS
from mocapstudio.model.clip import Origin
from mocapstudio.model.feet import foot_nodes
from mocapstudio.model.reshaping import reordered, scaled, turned_up
from mocapstudio.model.units import guess_unit, real_unit
from mocapstudio.model.up_axis import AXES, guess_up_axis
from mocapstudio.problems import reporting_to
from mocapstudio.rendering.framing import drawn_nodes
from tests.support.bvh_text import chain_text, written
from tests.support.rigs import below_references, nameless, quadruped, tipped, with_bones_along_x, with_joints

WALK, CARTWHEEL = (
    mocapstudio.load(mocapstudio.sample_path(name)).at(slice(0, None, 5)) for name in ("walk", "cartwheel")
)
STANDING = WALK.at(slice(0, 1))


def on_the_floor(clip, lift=0.0):
    return tipped(clip, [0, 0, 0], [0, lift - clip.positions()[..., 1].min(), 0])


TAKES = {
    "walk": WALK,
    "cartwheel": CARTWHEEL,
    "supine": on_the_floor(tipped(STANDING, [-90, 0, 0], [0, 0, 60]), 2),
    "prone": on_the_floor(tipped(STANDING, [90, 0, 0], [0, 0, -60]), 2),
    "on its side": on_the_floor(tipped(STANDING, [0, 0, 90], [70, 0, 0])),
    "headstand": on_the_floor(tipped(STANDING, [180, 0, 0])),
    "up a ladder": on_the_floor(STANDING, 120),
}
PERSON = {"file_unit": "cm", "root": "Hips", "up": "Y", "forward": "Z", "feet": ["LeftToe", "RightToe"]}


def guesses(clip):
    return {trait: value for trait, value in Body(clip).described().items() if trait != "floor"}


@pytest.mark.parametrize("take", TAKES.values(), ids=list(TAKES))
class TestEveryTake:
    @pytest.mark.parametrize(
        ("up", "forward"), list(zip(AXES, ["Z", "Z", "-Y", "Z", "-Z", "Y"], strict=True))
    )
    def test_with_any_axis_up(self, take, up, forward):
        turned = turned_up(take, "Y", up)
        assert guesses(turned) == PERSON | {"up": up, "forward": forward}
        assert Body(turned).floor == pytest.approx(Body(take).floor, abs=1e-9)

    @pytest.mark.parametrize("offset", [(0, 0, 0), (310, 96, -420), (0, 96, 900), (900, 3, 0)])
    def test_below_reference_nodes(self, take, offset):
        assert guesses(below_references(take, offset)) == PERSON
        assert guesses(below_references(with_bones_along_x(take), offset)) == PERSON | {"forward": "Y"}

    def test_with_rest_rotations_below_a_scaled_node(self, take):
        rig = below_references(with_bones_along_x(take, keeps_rest_pose=True), (5, 96, 80), scale=0.01)
        assert guesses(rig) == PERSON | {"forward": "Y"}

    def test_with_its_bones_in_position_channels_alone(self, take):
        joints = (
            j if j.is_end_site else replace(j, offset=(0, 0, 0), channels=POSITIONS + ROTATIONS)
            for j in take.skeleton.joints
        )
        assert guesses(with_joints(take, joints)) == PERSON

    def test_without_names(self, take):
        toes = [f"n{take.skeleton.index(f'{side}Toe_End')}" for side in ("Left", "Right")]
        assert guesses(nameless(below_references(take, (310, 96, -420)))) == PERSON | {
            "root": "n0",
            "feet": toes,
        }


@pytest.mark.parametrize(("up", "forward"), [("Y", "Z"), ("-Y", "-Z")])
def test_toes_tell_the_front_though_the_rest_pose_kneels_and_has_no_names(up, forward):
    knee = (0.6, 0.0, 0.0, 0.8)  # 74° about X
    joints = (
        replace(j, rest_rotation=knee) if j.name in ("LeftLeg", "RightLeg") else j
        for j in WALK.skeleton.joints
    )
    assert guesses(nameless(turned_up(with_joints(WALK, joints), "Y", up)))["forward"] == forward


def test_still_nodes_are_no_third_leg_and_are_not_drawn():
    body, plain = Body(below_references(WALK, (0, 0, 0))), Body(WALK)
    assert (foot_nodes(body) - 4).tolist() == foot_nodes(plain).tolist()
    assert (drawn_nodes(body) - 4).tolist() == drawn_nodes(plain).tolist()


def test_a_chain_whose_joints_all_have_position_channels_keeps_its_root(tmp_path):
    chain = mocapstudio.load(written(tmp_path, chain_text(5)))
    joints = (
        j if j.is_end_site else replace(j, channels=POSITIONS + ROTATIONS) for j in chain.skeleton.joints
    )
    assert Body(with_joints(chain, joints)).root == 0


@pytest.mark.parametrize("turn", [[90, 0, 0], [-90, 0, 0], [0, 0, 90]])
def test_lying_with_the_feet_at_the_origin_is_not_standing_on_a_wall(turn):
    assert guess_up_axis(on_the_floor(tipped(STANDING, turn), 2)) == "Y"


@pytest.mark.parametrize(("built", "back"), [("Z", [-90, 0, 0]), ("X", [0, 0, 90])])
def test_standing_beside_the_zero_of_the_rest_poses_axis_is_not_lying_on_it(built, back):
    upright = tipped(turned_up(STANDING, "Y", built), back)
    shift = (2 - upright.positions()[0].min(axis=0)) * [1, 0, 1]
    assert guess_up_axis(tipped(upright, [0, 0, 0], shift)) == "Y"


def test_climbing_in_a_world_that_is_not_the_rest_poses():
    moves = WALK.translations.copy()
    moves[:, 0, 1] += np.linspace(0, 150, WALK.frame_count)
    assert guess_up_axis(tipped(Clip(WALK.skeleton, 1, WALK.rotations, moves), [90, 0, 0])) == "Z"


@pytest.mark.parametrize("turn", [[0, 0, 0], [0, 0, 90], [-70, 0, 0]], ids=["standing", "lying", "rearing"])
def test_a_quadruped_has_four_feet_and_faces_along_its_spine(turn):
    animal = on_the_floor(tipped(quadruped(), turn))
    feet = ["LeftFoot_End", "RightFoot_End", "LeftHand_End", "RightHand_End"]
    assert guesses(animal) == PERSON | {"feet": feet}
    assert guesses(turned_up(animal, "Y", "Z")) == PERSON | {"feet": feet, "up": "Z", "forward": "-Y"}
    assert guesses(with_bones_along_x(animal)) == PERSON | {"feet": feet, "forward": "Y"}
    assert Body(nameless(animal)).feet.tolist() == [animal.skeleton.index(name) for name in feet]


def test_hundredths_of_an_inch_are_known_and_a_size_that_fits_nothing_is_warned_of():
    assert real_unit(scaled(WALK, 1 / 0.0254), None).centimetres == 0.0254
    assert "0.0254 cm" in str(mocapstudio.info(scaled(WALK, 1 / 0.0254)))
    with pytest.warns(MocapWarning, match="no known unit fits"):
        real_unit(scaled(WALK, 1 / 30.48), None)


def test_what_a_file_states_is_never_guessed_or_announced(tmp_path):
    child = scaled(WALK, 0.4)  # which would be taken for an adult in inches, with Y up
    stated = Clip(replace(child.skeleton, up="Z"), 1, child.rotations, child.translations)
    stated.origin, told = Origin(unit="cm"), []
    with reporting_to(lambda *message: told.append(message)):
        reshaped = reordered(turned_up(scaled(mocapstudio.interpolate(stated), 10), "Z", "-X"), "XYZ")
        assert (guess_unit(stated).name, guess_up_axis(stated)) == ("cm", "Z")
        assert (real_unit(reshaped, None).name, guess_up_axis(reshaped)) == ("mm", "-X")
        mocapstudio.convert(stated, tmp_path / "out.bvh", to_up="Y", to_unit="m")
    assert [text for _, text in told if "compiling" not in text] == [
        "BVH cannot hold the unit (lengths are in m)"
    ]
    expected = child.positions()[..., [0, 2, 1]] * [0.01, 0.01, -0.01]
    np.testing.assert_allclose(mocapstudio.load(tmp_path / "out.bvh").positions(), expected, atol=1e-6)


@pytest.mark.parametrize("up", ["-X", "-Y", "-Z"])
def test_scores_are_the_same_with_a_negative_axis_up(up):
    def scores(clip, **options):
        return mocapstudio.compare(clip, "quat-slerp", every=4, unit="cm", floor=1.0, **options).methods[
            "quat-slerp"
        ]

    plain, turned = scores(WALK), scores(turned_up(WALK, "Y", up))
    assert plain.foot_skate > 0
    for metric in ("position_mean", "foot_skate", "l2p", "l2q"):
        assert getattr(turned, metric) == pytest.approx(getattr(plain, metric), rel=1e-6)


def test_an_upside_down_file_through_the_commands_and_a_document(cli, tmp_path):
    mocapstudio.save(turned_up(WALK, "Y", "-Y"), path := tmp_path / "down.bvh")
    assert json.loads(cli("info", path, "--json").out)["guessed_up_axis"] == "-Y"
    compared = cli("compare", path, "--methods", "quat-slerp", "--forward", "-x", "--json")
    assert json.loads(compared.out)["body"]["forward"] == "-X"
    assert "-Y up" in cli("trace", path, "-o", tmp_path / "down.trc").err
    assert "-Y up" in cli("reduce", path, "--tolerance", 5, "--end", 9, "-o", tmp_path / "down.glb").err
    assert "taken to be -Y" in cli("convert", path, tmp_path / "up.bvh", "--to-up", "Y").err
    np.testing.assert_allclose(mocapstudio.load(tmp_path / "up.bvh").positions(), WALK.positions(), atol=1e-6)
    refused = cli("convert", path, tmp_path / "up.bvh", "--to-up", "--Y")
    assert refused.code == 2 and "with or without a minus" in refused.err
    save_document(open_document(path), tmp_path / "down.mocap.json")
    assert load_document(tmp_path / "down.mocap.json").stage.up == "-Y"


@pytest.mark.parametrize("hips", ["pelvis", "body"])
def test_a_second_root_and_targets_named_after_feet_count_in_no_guess(hips):
    placed = below_references(WALK, (0, 96, 0))
    names = {"Hips": hips, "Footsteps": "ik_foot", "Footsteps_End": "ik_toe"}
    joints = [replace(j, name=names.get(j.name, j.name)) for j in placed.skeleton.joints]
    for parent in (0, -1):
        joints[1] = replace(joints[1], parent=parent)
        assert guesses(with_joints(placed, joints)) == PERSON | {"root": hips}
