from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mocapstudio.document.viewing import Stage
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.interpolation.sampling import sample
from mocapstudio.particles.bake import Particles
from mocapstudio.particles.settings import Emitter
from mocapstudio.problems import MocapWarning
from mocapstudio.props.motion import scene_animation
from mocapstudio.rendering.props import prop_meshes
from mocapstudio.rendering.shot import Mesh, Pane, Rectangle, Shot, View, capsules
from mocapstudio.rendering.sparks import spark_rows
from mocapstudio.rendering.textures import load_texture

RED = (1.0, 0.0, 0.0)
# From so far away that the picture is all but orthographic, at 100 pixels a unit.
FRONT = View(np.array([0.0, 0.0, 200.0]), np.eye(3), 20_000.0, np.zeros(3))
ABOVE = View(np.array([0.0, 20.0, 0.0]), np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]), 1000.0, np.zeros(3))


@pytest.fixture(scope="module")
def draw(renderer):
    def drawn(view=FRONT, floor=False, **content):
        pane = replace(Pane(Rectangle(0, 0, 240, 240), [], [], [], np.zeros((1, 3))), **content)
        shot = Shot((240, 240), view, [pane], [], Stage(floor=floor, fill_light=False), 1.0, 0.0, 0.0)
        return renderer.draw(shot)[..., :3].astype(float)

    return drawn


def placed(x=0.0, y=0.0, z=0.0, linear=((1, 0, 0), (0, 1, 0), (0, 0, 1))):
    return np.column_stack([linear, (x, y, z)])


@pytest.mark.parametrize(
    ("shape", "area"), [("sphere", np.pi / 4), ("box", 1), ("cylinder", 1), ("cone", 0.5)]
)
@pytest.mark.parametrize("linear", [np.eye(3), [[-1.2, 0.7, 0], [0.2, 0.9, 0], [0, 0, 3]]])
def test_a_shape_covers_its_true_area_under_shear_and_mirroring(draw, shape, area, linear):
    cover = (
        1 - draw(meshes=[Mesh(shape, placed(0.003, 0.004, 0, linear), RED, glow=1)])[..., 2] / draw()[..., 2]
    )
    assert cover.sum() == pytest.approx(1e4 * area * abs(np.linalg.det(np.array(linear)[:2, :2])), rel=0.02)
    assert ((cover > 0.2) & (cover < 0.8)).sum() > 50  # smooth edges


def test_a_prop_scaled_flat_shows_and_one_scaled_to_nothing_does_not(draw):
    flat, gone = (Mesh("box", placed(linear=np.diag(d)), RED) for d in ([1, 1, 0], [0, 0, 0]))
    assert draw(meshes=[flat])[120, 120, 0] > 100
    np.testing.assert_array_equal(draw(meshes=[gone]), draw())


@pytest.mark.parametrize(("depth", "strongest"), [(0.25, 0), (0.35, 2)])
def test_props_and_capsules_hide_each_other_by_depth(draw, depth, strongest):
    centre = np.array([[0.0, 0.0, depth]])
    ball = capsules(centre, centre, (0.2, 0.2), ((0, 0, 1, 1),) * 2)
    assert draw(meshes=[Mesh("box", placed(), RED)], solids=[ball])[120, 120].argmax() == strongest


@pytest.mark.parametrize("shape", ["sphere", "box", "cylinder", "cone"])
def test_an_image_is_the_right_way_round(draw, tmp_path, shape):
    quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 0, 0]]], np.uint8)
    Image.fromarray(quarters.repeat(32, 0).repeat(32, 1)).save(file := tmp_path / "a.png")
    assert load_texture(str(file)) is load_texture(str(file))
    picture = draw(meshes=[Mesh(shape, placed(), RED, load_texture(str(file)), 1)])
    assert picture[110:131:20, 110:131:20].argmax(axis=2).tolist() == [[0, 1], [2, 0]]


def test_a_bad_image_warns_once(tmp_path):
    (tmp_path / "text.png").write_text("not an image")
    for name, cause in (("text.png", "cannot be read"), ("gone.png", "no such image")):
        with pytest.warns(MocapWarning, match=cause):
            assert load_texture(str(tmp_path / name)) is None
        assert load_texture(str(tmp_path / name)) is None


def test_a_level_disk_casts_a_shadow_of_its_own_area(draw):
    disk = Mesh("disk", placed(-0.8, 2, 1.2, np.diag([1, 0.004, 1])), RED)
    picture, bare = draw(ABOVE, True, meshes=[disk]), draw(ABOVE, True)
    darker = (picture[..., 2] < 0.84 * bare[..., 2]) & (picture[..., 0] < bare[..., 0])
    assert darker.sum() == pytest.approx(np.pi / 4 * 50**2, rel=0.1)


def test_sparks_fade_with_age_and_hide_behind_props(draw):
    positions = np.array([[-0.9, 0, 0], [0.9, 0, 0], [0, 0, -2.0]])
    live = Particles(positions, np.zeros((3, 3)), np.array([0.1, 0.9, 0.1]), np.zeros(3, int))
    box = [Mesh("box", placed(), (0.0, 0.0, 1.0))]
    light = draw(meshes=box, sparks=[spark_rows(live, [Emitter(size=0.1)], np.eye(3))]) - draw(meshes=box)
    young, hidden, old = (third.sum() for third in np.split(light, 3, axis=1))
    assert young > 5 * old > 0 == hidden


def test_the_solar_example_loops_and_its_moon_ignores_the_earths_spin():
    scene = read_scene(Path(__file__).parents[2] / "data/examples/solar.scene")
    clip = sample(scene_animation(scene))
    sun, earth, moon = (clip.world_matrices()[:, clip.skeleton.index(n)] for n in ("sun", "earth", "moon"))
    np.testing.assert_allclose(clip.world_matrices()[0], clip.world_matrices()[-1], atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm((earth - sun)[..., 3], axis=1), 4.4)
    poles = earth[..., :3] @ next(p for p in scene.props if p.name == "earth").unit_axis
    assert np.ptp(poles, axis=0).max() < 1e-9 and np.degrees(np.arccos(poles[0, 1])) == pytest.approx(
        23.4, abs=0.1
    )
    np.testing.assert_allclose(earth[36, :, :3], earth[0, :, :3], atol=1e-9)  # a day later
    assert np.linalg.norm((moon - earth)[36, :, 3] - (moon - earth)[0, :, 3]) > 2
    meshes = prop_meshes(scene, clip.at(np.array([0])), np.eye(3))
    assert [mesh.texture is not None for mesh in meshes] == [True] * 3
    np.testing.assert_allclose(np.linalg.norm(meshes[0].matrix[:, :3], axis=0), 3)
