import numpy as np

import mocapstudio
from tests.support.clips import random_clip

SHOWN_TEXTS = "[str(dpg.get_value(i)) for i in dpg.get_all_items() if dpg.get_item_state(i).get('visible')]"


def test_an_fbx_is_opened_reduced_and_exported(start, tmp_path):
    mocapstudio.save(clip := random_clip(4, 60), tmp_path / "in.fbx", unit="dm")
    window = start("in.fbx")
    window.click("tab.reduce")
    window.click("reduce")
    window.settle()
    window.click("export_reduced")
    window.pick_file("few.fbx")
    window.menu("File", "export_motion")
    window.draw(5)
    window.type("dialog.name", "all.fbx", enter=False)
    assert any("without any meshes" in text for text in window.ask(SHOWN_TEXTS))
    window.press("Return")
    window.settle()
    few, every = (mocapstudio.load(tmp_path / name) for name in ("few.fbx", "all.fbx"))
    assert np.abs(every.positions() - 10 * clip.positions()).max() < 1e-3
    assert 0.5 < np.linalg.norm(few.positions() - 10 * clip.positions(), axis=-1).max() <= 1
    assert few.origin.keys and not window.alerts()
