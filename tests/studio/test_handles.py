"""What the mouse takes hold of in the view."""

import numpy as np
import pytest

from mocapstudio.document.document import made_document
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.props import editing, keys
from mocapstudio.props.placing import ray_depth
from mocapstudio.props.scene import Scene
from mocapstudio.rendering.cameras import axes_of
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.shot import Rectangle, View
from mocapstudio.rig.figure import Figure
from mocapstudio.studio.figure_editor import FigureEditor
from mocapstudio.studio.picking import MouseRay
from mocapstudio.studio.posing import Posing
from mocapstudio.studio.prop_editor import PropEditor


@pytest.mark.parametrize("yaw", [0, 4, 15, 40, 88, 90])
def test_a_drag_from_a_limbs_tip_pulls_it_from_whatever_side_it_is_seen(studio, yaw):
    figure = Figure().add_chain([(0, 0, 0), (10, 30, 0), (0, 60, 0)], ["Upper", "Fore"])
    studio.begin(prepare(made_document(DrawnFigure(figure))), None)
    posing, tip, axes = Posing(FigureEditor(studio)), np.array([0.0, 60, 0]), axes_of(yaw, 0)
    posing.editor.selected_id = figure.link("Fore").id
    for offset in (-5, 0, 5):
        mouse = MouseRay(
            View(tip + 300 * axes[2], axes, 800, tip), Rectangle(0, 0, 400, 400), 200 + offset, 200
        )
        assert posing.press(mouse) and posing._grip.handle is None
    assert len(posing.handles(mouse)) == (3 if yaw == 40 else 2)


@pytest.mark.parametrize(
    ("shape", "aside", "depth"),
    [
        ("box", (0.9, 0.9), 9),
        ("sphere", (0.6, 0), 9.2),
        ("sphere", (0.8, 0.8), None),
        ("cylinder", (0.6, 0.9), 9.2),
        ("cone", (0.3, 0), 9.6),
        ("cone", (0.6, 0), None),
    ],
)
def test_a_ray_enters_a_shape_where_its_equation_says(shape, aside, depth):
    found = ray_depth(shape, 2 * np.eye(3, 4), np.array([*aside, 10.0]), np.array([0, 0, -1.0]))
    assert found == (depth and pytest.approx(depth, abs=0.02))


def keyed_box(curve="linear", wrap=False):
    scene = editing.set_wrap(editing.set_curve(editing.add_prop(Scene(), "box"), 0, curve), 0, wrap)
    for frame, x in ((0, 0), (10, 8), (20, 3), (30, 9)):
        scene = keys.put_key(scene, 0, keys.Key(frame, (x, 0, 0)))
    return scene


@pytest.mark.parametrize("curve", ["linear", "bezier", "bspline", "catmull-rom"])
@pytest.mark.parametrize("frame", [10, 14])
def test_a_dragged_prop_plays_where_it_was_put_on_any_curve(curve, frame):
    wanted = keys.played_key(scene := keyed_box(curve), 0, frame)._replace(translate=(20, 0, 5))
    played = made_document(scene=keys.key_to_play(scene, 0, wanted)).original.at(np.array([frame]))
    np.testing.assert_allclose(played.positions()[0, 0], (20, 0, 5), atol=1e-9)


def test_the_keys_at_both_ends_of_a_wrapped_prop_show_what_plays():
    scene = keys.create_key(keyed_box(wrap=True), 0, 48)
    for frame, changes in ((48, {"angle": 360}), (48, {"translate": (2, 7, 0)}), (0, {"angle": 20})):
        scene = keys.set_key(scene, 0, keys.shown_key(scene, 0, frame)._replace(**changes))
        for end in (0, 48):
            assert keys.shown_key(scene, 0, end).values == pytest.approx(
                keys.played_key(scene, 0, end).values
            )
    assert keys.shown_key(scene, 0, 48) == keys.Key(48, (2, 7, 0), angle=380)


def test_a_new_prop_stands_by_the_figure_and_goes_to_the_joint_that_it_is_given(studio):
    props, clip = PropEditor(studio), studio.document.clip
    studio.playback.pause_at(studio.document, last := clip.frame_count - 1)
    props.add("box")
    joints, size = clip.positions()[last], props.selected.size[0]
    gaps = np.linalg.norm(joints - props.frames()[0][:, 3], axis=1)
    assert size / 2 < gaps.min() < 3 * size
    props.set_parent("Head")
    np.testing.assert_allclose(props.frames()[0][:, 3], joints[clip.skeleton.index("Head")], atol=1e-9)
