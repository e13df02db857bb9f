import numpy as np

from tests.support.gltf_files import character, keyed
from tests.support.gltf_scene import GltfScene, skin_error


def test_a_characters_keys_are_shown_and_it_is_exported_whole(start, tmp_path):
    rng, made, seconds = np.random.default_rng(0), character(names=()), np.array([0, 7, 20, 41, 60]) / 30
    made.animate("Nod", [keyed(rng, node, "rotation", seconds, "CUBICSPLINE") for node in (2, 5)])
    made.animate("Sway", [keyed(rng, node, "rotation", np.arange(61) / 30) for node in range(1, 7)])
    before = GltfScene(made.write(tmp_path / "hero.glb"))
    window = start("hero.glb")
    window.click("lower.curves")
    assert window.ask("list(app.graph.owners.values())") == ["Bone2", "Bone5"]
    assert window.ask("app.graph.points()[0]") == [0, 7, 20, 41, 60]
    window.type("frame", "30")
    window.click("curve.add")
    window.settle()
    assert window.ask("app.graph.points()[0]") == [0, 7, 20, 30, 41, 60] and window.ask(
        "document.reduced.edited"
    )

    window.click("tab.reduce")
    window.type("tolerance.typed", "0.5")
    window.press("Return")  # agrees to drop the edited keys
    window.settle()
    window.menu("File", "export_reduced")
    window.until("is_visible('dialog.every')", seconds=30)
    window.pick_file("small.glb")
    after = GltfScene(tmp_path / "small.glb")
    assert window.alerts() == [] and after.all_but_motion() == before.all_but_motion()
    assert 0 < skin_error(before, after, 1, np.arange(61) / 30) <= 0.5
