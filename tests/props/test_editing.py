import numpy as np
import pytest

import mocapstudio
from mocapstudio.interpolation import curve_editing
from mocapstudio.interpolation.sampling import poses_at
from mocapstudio.problems import MocapWarning, UsageError
from mocapstudio.props import editing, keys
from mocapstudio.props.keys import Key
from mocapstudio.props.motion import prop_nodes, props_animation, scene_animation, with_props
from mocapstudio.props.scene import Scene
from tests.support.clips import random_clip


def sliding(parent=None, name=None):
    """A box that moves 24 along X in its first second."""
    scene = keys.create_key(keys.create_key(editing.add_prop(Scene(), "box", name, parent), 0, 0), 0, 24)
    return keys.set_key(scene, 0, Key(24, translate=(24, 0, 0)))


def listed(scene):
    return [(key.frame, key.translate[0]) for key in keys.prop_keys(scene, 0)]


def test_a_new_key_copies_the_one_before_and_keys_stay_sorted():
    scene = keys.create_key(keys.create_key(sliding(), 0, 40), 0, 12)
    assert listed(scene) == [(0, 0), (12, 0), (24, 24), (40, 24)]
    scene = keys.move_key(scene, 0, 12, 30)
    assert listed(scene) == [(0, 0), (24, 24), (30, 0), (40, 24)]
    assert listed(keys.delete_keys(scene, 0, [0, 30])) == [(24, 24), (40, 24)]
    assert listed(keys.delete_keys(scene, 0, [0, 24, 30, 40])) == []


def test_a_point_on_one_channel_is_a_key_that_leaves_the_others_alone():
    scene = sliding()
    scene = editing.set_track(
        scene, curve_editing.add_point(props_animation(scene), scene.prop(0).tracks[1], 6, 5)
    )
    key = keys.prop_keys(scene, 0)[1]
    assert key == Key(6, (6, 5, 0))
    edited = keys.set_key(scene, 0, key._replace(angle=90))
    assert [len(track.times) for track in edited.prop(0).tracks] == [2, 3, 2, 2, 2, 2, 2, 2, 2, 3]
    assert keys.prop_keys(keys.delete_keys(edited, 0, [0, 24]), 0) == (Key(6, (0, 5, 0), angle=90),)


def test_ids_survive_and_orphans_pass_to_their_grandparent():
    scene = editing.add_prop(editing.add_prop(sliding(), "box", parent=0), "cone", parent=1)
    assert [prop.name for prop in scene.props] == ["box", "box_2", "cone"]
    scene = editing.rename_prop(editing.delete_prop(scene, 1), 0, "cart")
    assert scene.parent_of(scene.prop(2)).name == "cart"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda s: editing.set_parent(s, 0, 1), "own ancestor"),
        (lambda s: editing.set_parent(s, 0, 0), "own ancestor"),
        (lambda s: editing.rename_prop(s, 0, "cone "), "already a prop"),
        (lambda s: editing.rename_prop(s, 0, "a\nb"), "control characters"),
        (lambda s: editing.set_size(s, 0, (1, 0, 1)), "above zero"),
        (lambda s: editing.set_curve(s, 0, "hermite"), "the curves are"),
        (lambda s: keys.create_key(s, 0, 24), "already has a key"),
        (lambda s: keys.move_key(s, 0, 0, 24), "already has a key"),
        (lambda s: keys.set_key(s, 0, Key(5)), "no key on frame 5"),
        (lambda s: keys.set_key(s, 0, Key(0, angle=np.nan)), "NaN"),
    ],
)
def test_an_impossible_edit_is_explained(edit, cause):
    with pytest.raises(UsageError, match=cause):
        edit(editing.add_prop(sliding(), "cone", parent=0))


@pytest.mark.parametrize("angle", [0, 50])
def test_props_ride_on_a_joint_in_true_time(angle):
    host, scene = random_clip(1, any_layout=True), sliding("joint3", name="joint1")
    scene = keys.set_key(scene, 0, Key(0, angle=angle))
    motion, frames = with_props(host, scene), np.arange(31)
    assert motion.skeleton.joints[:-1] == host.skeleton.joints and motion.skeleton.names[-1] == "joint1_prop"
    clip, joint = motion.at(frames), host.world_matrices()[frames, host.skeleton.index("joint3")]
    np.testing.assert_array_equal(clip.coordinates[:, :-6], host.coordinates[frames])
    expected = joint[..., 3] + joint[..., 0] * frames[:, None] * 24 / 30
    np.testing.assert_allclose(
        clip.positions()[:, prop_nodes(scene, motion.skeleton)[0]], expected, atol=1e-9
    )
    assert poses_at(motion, np.array([2.5])).translations[0, -1, 0] == pytest.approx(2)


def test_a_prop_on_an_end_site_survives_bvh(tmp_path):
    host = random_clip(1)
    clip = with_props(host, sliding(host.skeleton.names[-1])).at(np.arange(9))
    mocapstudio.save(clip, tmp_path / "a.bvh")
    again = mocapstudio.load(tmp_path / "a.bvh")
    np.testing.assert_allclose(again.positions()[:, again.skeleton.index("box")], clip.positions()[:, -1])


def test_a_missing_joint_is_a_warning():
    with pytest.warns(MocapWarning, match="did you mean 'joint3'.*placed in the world"):
        assert with_props(random_clip(1), sliding("jiont3")).skeleton.parents[-1] == -1
    with pytest.warns(MocapWarning, match="no figure"):
        scene_animation(sliding("joint3"))
