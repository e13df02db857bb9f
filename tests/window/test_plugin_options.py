import mocapstudio

PLUGIN = """
import numpy as np, mocapstudio

@mocapstudio.method
def lifted(keys, by: float = 1, checkpoint=None):
    index = np.searchsorted(keys.key_frames, keys.frames, "right") - 1
    return keys.rotations[index], keys.translations[index] + by
"""


def test_a_plugin_is_run_under_several_options(start, tmp_path):
    (plugin := tmp_path / "lifted.py").write_text(PLUGIN)
    window = start(mocapstudio.sample_path("walk"), "--plugin", plugin, "--methods", "lifted")

    def typed(line, text):
        window.scroll_to(f"options.lifted.{line}")
        window.type(f"options.lifted.{line}", text)
        window.settle()
        return window.ask("sorted(studio.prepared.scores)")

    assert typed(0, "by=2") == ["lifted:by=2"]
    assert typed(1, "by=3") == ["lifted:by=2", "lifted:by=3"]
    assert typed(0, "by=high") == ["lifted:by=2", "lifted:by=3"] and "is a number" in window.alerts()[0]
    assert typed(0, " ") == ["lifted:by=3"]
