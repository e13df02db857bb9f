import random
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocapstudio.document.scenes import restored_scene, saved_scene
from mocapstudio.formats.scene.reading import parse_scene, read_scene
from mocapstudio.formats.scene.writing import write_scene
from mocapstudio.interpolation import curve_editing
from mocapstudio.interpolation.sampling import sample
from mocapstudio.problems import MocapError, MocapWarning, reporting_to
from mocapstudio.props import editing, keys
from mocapstudio.props.motion import props_animation, scene_animation
from mocapstudio.props.scene import Scene
from tools.fuzz import SCENE, damaged

ROOT = Path(__file__).parents[2]
BALL = """fps 24
frames 49
object ball sphere
  key 0
    translate 0 0 0
  key 48
    translate 4 2 0
    rotate 0 90 0
    scale 2 2 2
object moon sphere parent ball
  key 0
    translate 1 0 0
"""


def parsed(text):
    return parse_scene(text.replace(";", "\n").split("\n"), "a.scene", ".")


def test_children_inherit_the_whole_transform():
    clip = sample(scene_animation(parsed(BALL)))
    assert clip.skeleton.names == ("ball", "moon") and (clip.frame_count, clip.frame_time) == (49, 1 / 24)
    np.testing.assert_allclose(clip.positions()[48, 1], [4, 2, -2], atol=1e-12)


def test_uneven_scale_shears_a_child_that_turns_about_a_tilted_axis():
    scene = parsed(
        "object c box parent p;axis 1 2 2;size 9;key 0;rotate 10 20 30;key 8;angle 720;"
        "object p group;scale 1 2 3"
    )
    spin = Rotation.from_rotvec(np.array([1, 2, 2]) / 3 * 270, degrees=True)
    expected = (
        np.diag([1, 2, 3]) @ (Rotation.from_euler("xyz", [10, 20, 30], degrees=True) * spin).as_matrix()
    )
    np.testing.assert_allclose(sample(scene_animation(scene), 3).world_matrices()[0, 1, :, :3], expected)


def test_keys_come_in_any_order_and_values_carry_over_in_time():
    scene = parsed("object a box;key 20;translate 6 - 0;key 0;translate 2 1 0;key 10;rotate 0 720 0")
    assert scene.frame_count == 21
    assert [key[:3] for key in keys.prop_keys(scene, 0)] == [
        (0, (2, 1, 0), (0, 0, 0)),
        (10, (2, 1, 0), (0, 720, 0)),
        (20, (6, 1, 0), (0, 720, 0)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "retyped",
    [
        ("\n", " # a note\r\n"),
        ("\n", "\r"),
        (" ", "\t\u00a0"),
        ("4 2 0", "4, 2, 0"),
        ("4 2 0", "4,2,0"),
        ("4 2 0", "4,0 +2. −0e0"),
        ("scale 2 2 2", "SCALE 2"),
        ("ball", "“ball”"),
    ],
)
def test_a_scene_reads_alike_however_typed(tmp_path, retyped, encoding):
    (tmp_path / "a.scene").write_bytes(BALL.replace(*retyped).encode(encoding))
    assert read_scene(tmp_path / "a.scene") == parsed(BALL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("object a spere", "line 1: .*did you mean 'sphere'"),
        ("object a box;key 0;translte 1 2 3", "line 3: .*did you mean 'translate'"),
        ("object ball box;;object b box parent bal", "line 3: .*did you mean 'ball'"),
        ("object a box parent Hips", "line 1: .*parent joint NAME"),
        ("object a box parent b;object b box parent a", "line 1: .*own ancestor"),
        ("object a box;object a cone", "line 2: .*on line 1"),
        ("object a box;key 1;key 1.0", "line 3: .*already has a key"),
        ("object a box;key 1;scale 2;scale 3", "line 4: .*already has a scale"),
        ("object a box;key 1;translate 1 2", "line 3: translate takes 3 numbers, not 2"),
        ("object a box;key 1;rotate 90 0 1 0", "line 3: .*axis X Y Z"),
        ("object a box;key nan", "line 2: 'nan' is not a number"),
        ("object a box;axis 0 0 0", "line 2: .*not all zero"),
        ("object a box;colour 255 0 0", "line 2: .*from 0 to 1"),
        ("object a box;curve bezier tension 1", "line 2: .*no tension"),
        ("object a box;angle 5;channel angle;point 0 1", "line 3: .*points of its own"),
        ('object "a box', "line 1: .*not closed"),
        ("key 0", "line 1: key belongs to an object"),
        ("frames 1,000", "line 1: .*thousands or a decimal"),
        ("fps 0", "line 1: the rate"),
        ("version 2", "line 1: .*newer mocapstudio"),
        ("# nothing", "the file is empty"),
    ],
)
def test_a_mistake_is_reported_with_its_line(text, message):
    with pytest.raises(MocapError, match=message):
        parsed(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("texture gone.png", "line 3: there is no image"),
        ("wrap;key 0;key 9;angle 360", "outside frames 0 to 8"),
        ("wrap;key 0;key 8;scale 2", "frame 8 is frame 0 again"),
    ],
)
def test_what_will_not_be_used_is_warned_of(text, message):
    with pytest.warns(MocapWarning, match=message):
        parsed(f"frames 9;object a box;{text}")


def test_a_quoted_name_keeps_its_spaces_quotes_and_joiners():
    assert parsed('object "a\u00a0b\u200d ""c"" #" box').props[0].name == 'a\u00a0b\u200d "c" #'


def test_version_1_still_reads_the_same():
    scene = read_scene(ROOT / "tests/saved/scene-1.scene")
    stand, hat, torch = scene.props
    assert (scene.fps, stand.size, stand.colour, stand.glow) == (30, (2, 0.5, 2), (0.2, 0.4, 0.6), 0.25)
    assert (hat.parent, torch.parent) == (stand.id, "Left Hand")
    np.testing.assert_allclose(sample(props_animation(scene), 15).positions()[0, 1], [1, 2, 3], atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_an_edited_scene_reads_back_the_same(tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "my map.png").touch()
    (tmp_path / "out").mkdir()
    scene = editing.delete_prop(editing.add_prop(parsed("object x box;" + BALL), "disk", parent="a b"), 0)
    scene = editing.rename_prop(scene, 1, rng.choice(['# "x"', "joint", "world", "“月”", "-", "//"]))
    scene = editing.set_colour(editing.set_texture(scene, 2, tmp_path / "my map.png"), 2, [rng.random()] * 3)
    for _ in range(3 * seed):
        track = rng.choice(scene.prop(1).tracks)
        track = curve_editing.add_point(props_animation(scene), track, rng.uniform(1, 47), rng.gauss(0, 9))
        track = curve_editing.set_curve(track, rng.choice(curve_editing.CURVE_TYPES))
        scene = editing.set_track(scene, curve_editing.set_wrap(track, rng.random() < 0.3))
    write_scene(scene, file := tmp_path / "out/a.scene")
    assert 'texture "../my map.png"' in file.read_text(encoding="utf-8")
    with reporting_to(lambda *_: None):
        assert read_scene(file) == scene == restored_scene(saved_scene(scene, file), file) != parsed(BALL)
    assert restored_scene(saved_scene(Scene(), file), file) == Scene()


def test_damaged_scenes_are_refused_or_survive_writing(tmp_path):
    rng, file, read = random.Random(0), tmp_path / "a.scene", 0
    with reporting_to(lambda *_: None):
        for _ in range(600):
            file.write_bytes(damaged(SCENE, rng))
            try:
                scene = read_scene(file)
            except MocapError:
                continue
            read += 1
            assert restored_scene(saved_scene(scene, file), file) == scene
    assert 50 < read < 550
