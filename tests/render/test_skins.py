"""A character's skin: where its vertices go, and what is drawn of it."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio.document.capture import Reading
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.files.changes import keyed
from mocapstudio.files.opening import open_document
from mocapstudio.problems import reporting_to
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.staging import stage
from mocapstudio.studio import edits
from tests.support import gltf_files
from tests.support.gltf_scene import GltfScene
from tests.support.needs import require_opengl
from tests.support.real_skins import skinned_in

FRAMES = [0, 7, 20]


def character(path, change=lambda made: None, morph=1.0):
    """With its morph target held at one weight, and not animated."""
    made = gltf_files.character(frames=21, names=("Walk",))
    made.json["meshes"][0]["weights"] = [morph]
    del made.json["animations"][0]["channels"][0]
    change(made)
    return made.write(path)


def shot_of(document, frame):
    return stage(document, prepare(document).cast, document.camera, frame, (320, 240))


def drawn_vertices(document, pane=0):
    return np.array([shot_of(document, frame).panes[pane].skins[0].points for frame in FRAMES])


def test_the_drawn_vertices_are_those_of_three_js(tmp_path):
    path = character(tmp_path / "a.glb", morph=0.25)
    [(theirs, _)] = skinned_in("three", [(path, "Walk", np.array(FRAMES) / 30)], tmp_path)
    ours = drawn_vertices(open_document(path))
    # three.js lists the sword, which hangs on a joint, before the body.
    np.testing.assert_allclose(np.roll(ours, 3, axis=1), theirs, atol=1e-3)


@pytest.mark.parametrize("reading", [Reading(), Reading(rest_frame=9), Reading(rename=(("Bone2", "Spine"),))])
def test_the_skin_is_where_the_file_puts_it_however_the_rig_is_read(tmp_path, reading):
    path = character(tmp_path / "a.glb")
    expected = GltfScene(path).vertices(0, np.array(FRAMES) / 30)
    np.testing.assert_allclose(drawn_vertices(open_document(path, reading)), expected, atol=1e-3)


def test_motion_put_onto_a_character_is_drawn_as_its_export_plays(tmp_path):
    target = character(tmp_path / "a.glb")
    clip = gltf_files.character(seed=0, frames=61).write(tmp_path / "b.glb")
    mocapstudio.convert(clip, tmp_path / "onto.glb", onto=target, animation="Wave")
    expected = GltfScene(tmp_path / "onto.glb").vertices(0, np.array(FRAMES) / 30)
    document = open_document(clip, Reading(onto=target, animation="Wave"))
    np.testing.assert_allclose(drawn_vertices(document), expected, atol=1e-2)
    np.testing.assert_allclose(drawn_vertices(open_document(tmp_path / "onto.glb")), expected, atol=1e-2)


def test_every_layer_has_the_skin_in_its_own_pose_until_it_is_switched_off(tmp_path):
    document = keyed(open_document(character(tmp_path / "a.glb")), 20).with_methods(["hold"])
    original, held = (drawn_vertices(document, pane) for pane in (0, 1))
    np.testing.assert_allclose(held, original[[0, 0, 2]], atol=1e-6)
    assert not any(pane.solids for pane in shot_of(document, 7).panes)
    bones = shot_of(edits.set_display(document, skin=False), 7)
    assert all(pane.solids and not pane.skins for pane in bones.panes)


def test_a_second_clips_skin_is_scaled_with_its_bones(tmp_path):
    path = character(tmp_path / "a.glb")
    document = open_document(path)
    half = SecondClip(
        "half", path, Reading(), document.clip, placing="file", unit="0.5", up=document.stage.up
    )
    document = replace(document, layers=document.layers[:1]).with_sources(SecondClip, [half])
    np.testing.assert_allclose(drawn_vertices(document, 1), drawn_vertices(document) / 2, atol=1e-6)


def test_a_skin_is_painted_with_its_image_the_right_way_up(tmp_path):
    require_opengl()
    picture, made = io.BytesIO(), gltf_files.Builder([{"name": "Card", "mesh": 0}])
    rows = np.repeat(np.array([[(255, 0, 0, 255)], [(0, 0, 0, 0)], [(0, 255, 0, 255)]], np.uint8), 16, axis=0)
    Image.fromarray(rows).save(picture, "png")
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    attributes = {
        "POSITION": made.accessor(np.column_stack([corners[:, 0], 1 - corners[:, 1], np.zeros(4)])),
        "TEXCOORD_0": made.accessor(corners),
    }
    made.add("meshes", {"primitives": [{"attributes": attributes, "mode": 5, "material": 0}]})
    made.add("textures", {"source": made.add("images", {"bufferView": made.view(picture.getvalue())})})
    made.add("materials", {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "alphaMode": "MASK"})
    made.animate("Still", [(0, "translation", [0, 1], np.zeros((2, 3)))])
    document = open_document(made.write(tmp_path / "card.glb"))
    mocapstudio.render(tmp_path / "card.glb", tmp_path / "card.png", size=(320, 240))
    pixels, shot = (
        np.asarray(Image.open(tmp_path / "card.png")).astype(int),
        shot_of(replace(document, layers=document.layers[:1]), 0),
    )

    def colour_at(height):
        x, y, _ = shot.view.project(np.array([50.0, height, 0]), shot.panes[0].area)
        return pixels[round(y), round(x), :3]

    top, hole, bottom = map(colour_at, (85, 50, 15))
    assert top[0] > top[1] + 60 and bottom[1] > bottom[0] + 60
    assert np.ptp(hole) < 25 and hole.min() > 15  # the floor, and not black


def draco(made):
    made.json["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": {}}


def stray_corner(made):
    made.json["meshes"][1]["primitives"][0]["indices"] = made.accessor([0, 1, 3], "uint16")


def lost_image(made):
    made.json["images"][0] = {"uri": "gone.png"}


def bad_image(made):
    made.json["images"][0] = {"bufferView": made.view(b"not a picture")}


@pytest.mark.parametrize(
    ("damage", "words", "has_skin"),
    [
        (draco, "Draco", False),
        (stray_corner, "not among its mesh's 3 vertices", False),
        (lost_image, "'gone.png' is not in its folder", True),
        (bad_image, "1 texture that cannot be read", True),
    ],
)
def test_a_mesh_or_image_that_cannot_be_drawn_is_told_of_and_stops_nothing(tmp_path, damage, words, has_skin):
    told, document = [], open_document(character(tmp_path / "a.glb", damage))
    with reporting_to(lambda _, message: told.append(message)):
        pane = shot_of(document, 0).panes[0]
    assert sum(words in message for message in told) == 1
    assert (bool(pane.skins), bool(pane.solids)) == (has_skin, not has_skin)


def test_our_own_stand_in_mesh_is_drawn_as_bones(tmp_path):
    mocapstudio.convert(mocapstudio.load(character(tmp_path / "a.glb")), tmp_path / "bones.glb")
    assert not shot_of(open_document(tmp_path / "bones.glb"), 0).panes[0].skins
