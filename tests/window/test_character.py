import numpy as np

import mocapstudio
from tests.support.gltf_scene import GltfScene
from tests.support.humanoids import humanoid


def test_a_clip_is_put_onto_a_character_corrected_and_exported(start, tmp_path):
    mocapstudio.save(
        mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(0, 40)), tmp_path / "walk.bvh"
    )
    mocapstudio.save(humanoid("unreal", "A", long={"shin": 0.7}).clip, tmp_path / "hero.glb", unit="cm")
    window = start("walk.bvh")
    window.settle()
    window.menu("Figure", "character")
    window.draw(5)
    window.type("character.onto", "nobody.glb")
    window.settle()
    assert "no such file" in window.ask("app.rigger.problem")
    window.click("character.choose_onto")
    window.pick_file("hero.glb")
    window.draw(8)
    assert window.ask("document.skeleton.names[0]") == "pelvis"
    window.choose("character.pair.spine_02", 3)
    window.settle()
    ((chosen, joint, _),) = window.ask("document.capture.reading.map")
    assert joint == "spine_02" and chosen not in ("Spine", "Chest")
    window.click("dialog.close")
    window.menu("File", "export_motion")
    window.pick_file("out.glb")
    wanted = mocapstudio.load(
        tmp_path / "walk.bvh", onto=tmp_path / "hero.glb", map=[(chosen, joint, "spine")]
    )
    np.testing.assert_allclose(
        mocapstudio.load(tmp_path / "out.glb").positions(), wanted.positions(), atol=1e-3
    )
    assert GltfScene(tmp_path / "out.glb").nodes == GltfScene(tmp_path / "hero.glb").nodes
    window.press("ctrl+z", "ctrl+z")
    assert window.ask("document.skeleton.names[0]") == "Hips"
    assert not window.ask("len(studio.messages.faults)")
