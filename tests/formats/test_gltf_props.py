"""Props' shapes in glTF, against closed forms, the validator, three.js and Blender."""

import json

import numpy as np
import pytest

import mocapstudio
from mocapstudio.files.samples import DATA
from tests.support.readers import gltf_triangles, validator_complaints
from tests.support.real_skins import skinned_in

VOLUMES = {"box": 1, "sphere": np.pi / 6, "cylinder": np.pi / 4, "cone": np.pi / 12}  # in a cube of side 1
SIZE = np.array([20.0, 40, 10])


def written(folder, shape, name="a.glb", more="", **options):
    (scene := folder / "a.scene").write_text(
        f"fps 24\nframes 25\nobject thing {shape}\nsize 20 40 10\ncolour #ff8000\n{more}\n"
        "key 0\ntranslate 0 0 0\nkey 24\ntranslate 100 0 0\nrotate 0 0 90\n"
    )
    mocapstudio.convert(scene, folder / name, unit="cm", **options)
    return folder / name


def sides(points):
    return np.ptp(np.reshape(points, (-1, 3)), axis=0)


@pytest.mark.parametrize("shape", VOLUMES)
def test_a_shape_is_closed_faces_outward_and_fills_its_box(tmp_path, shape):
    triangles = 100 * np.asarray(gltf_triangles(written(tmp_path, shape), 0.0))
    assert sides(triangles) == pytest.approx(SIZE, rel=1e-5)
    volume = np.linalg.det(triangles + 7).sum() / 6  # the same about any point only if it is closed
    assert volume == pytest.approx(VOLUMES[shape] * SIZE.prod(), rel=0.02)


def test_a_shape_turns_with_the_up_axis(tmp_path):
    triangles = gltf_triangles(written(tmp_path, "box", from_up="Z"), 0.0)
    assert 100 * sides(triangles) == pytest.approx(SIZE[[0, 2, 1]], rel=1e-5)


def test_colours_are_linear_and_a_glow_is_emitted(tmp_path):
    (material,) = json.loads(written(tmp_path, "box", "a.gltf", "glow 0.25").read_text())["materials"]
    orange = np.array([1, 0.21586, 0])  # sRGB's 128 of 255
    assert material["pbrMetallicRoughness"]["baseColorFactor"][:3] == pytest.approx(0.75 * orange, abs=1e-5)
    assert material["emissiveFactor"] == pytest.approx(0.25 * orange, abs=1e-5)


def test_the_validator_takes_images_compression_and_props_on_a_figure(tmp_path):
    files = [written(tmp_path, shape, f"{shape}.glb") for shape in (*VOLUMES, "disk", "group")]
    solar = DATA / "examples" / "solar.scene"
    mocapstudio.convert(solar, tmp_path / "solar.gltf", unit="cm")
    mocapstudio.reduce(solar, "1mm", unit="cm", player="web", output=tmp_path / "web.glb")
    mocapstudio.convert(DATA / "examples" / "sparks.mocap.json", tmp_path / "figure.glb")
    assert len(json.loads((tmp_path / "solar.gltf").read_text())["images"]) == 3
    assert b"image/jpeg" in (tmp_path / "web.glb").read_bytes()
    assert (
        validator_complaints(*files, *(tmp_path / n for n in ("solar.gltf", "web.glb", "figure.glb"))) == []
    )


@pytest.mark.parametrize("player", ["three", "blender"])
def test_real_programs_move_the_shape(tmp_path, player):
    ((vertices, _),) = skinned_in(player, [(written(tmp_path, "box"), None, [0, 1])], tmp_path)
    order = [0, 2, 1] if player == "blender" else [0, 1, 2]  # which has Z up
    assert sides(vertices[0])[order] == pytest.approx(SIZE, abs=1e-3)
    assert sides(vertices[1])[order] == pytest.approx(SIZE[[1, 0, 2]], abs=1e-3)
    assert vertices[1].mean(axis=0) == pytest.approx([100, 0, 0], abs=1e-3)
