"""Reduced keys of a motion that was put onto a character go into that character."""

import numpy as np
import pytest

import mocapstudio
from mocapstudio.studio.curves import Owner
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.files import Files
from mocapstudio.studio.graph import Graph
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.rigging import Rigger
from tests.support.gltf_files import character
from tests.support.gltf_scene import GltfScene, skin_error


@pytest.fixture
def exports(studio, tmp_path):
    hero = character(frames=31).write(tmp_path / "hero.glb")
    mocapstudio.convert(hero, take := tmp_path / "take.npz")
    Files(studio).open(take)
    studio.settle()
    Rigger(Files(studio)).change(onto=hero)
    studio.settle()
    Reducer(studio).start(tolerance=0.5)
    studio.settle()
    return Exports(Files(studio))


def written(studio, export, path):
    studio.messages.dismiss()
    export(path)
    studio.settle()
    return " ".join(alert.text for alert in studio.messages.alerts)


def looks(scene):
    return scene.all_but_motion() | {"animations": None}


def test_the_meshes_are_kept_and_the_skin_is_within_the_tolerance(studio, exports, tmp_path):
    written(studio, exports.motion, tmp_path / "whole.glb")
    written(studio, exports.reduced, tmp_path / "small.glb")
    hero, whole, small = (GltfScene(tmp_path / f"{name}.glb") for name in ("hero", "whole", "small"))
    assert looks(small) == looks(hero) and len(small.animations) == 1
    assert 0 < skin_error(whole, small, 0, np.arange(31) / 30) <= 0.5

    graph, skeleton = Graph(studio), studio.document.clip.skeleton
    graph.show(Owner("reduced", skeleton.joints[skeleton.index("Bone2")].id), "rotate.x")
    graph.select([0])
    graph.set_point(value=graph.plot.values[0] + 40)
    studio.settle()
    written(studio, exports.reduced, tmp_path / "edited.glb")
    edited = GltfScene(tmp_path / "edited.glb")
    assert looks(edited) == looks(hero) and skin_error(whole, edited, 0, np.zeros(1)) > 2


def test_a_format_without_meshes_says_so_and_the_character_is_not_replaced(studio, exports, tmp_path):
    assert "without the character's meshes" in written(studio, exports.reduced, tmp_path / "small.bvh")
    before = (hero := tmp_path / "hero.glb").read_bytes()
    assert "hero.glb" in written(studio, exports.reduced, hero) and hero.read_bytes() == before
