import shutil

import mocapstudio
from mocapstudio.learned.weights import SHIPPED


def test_ticking_learned_and_choosing_its_weights(start, tmp_path):
    mine = shutil.copy(SHIPPED, tmp_path / "My weights, tuned for walking.npz")
    (tmp_path / "bad.npz").write_text("no weights")
    window = start(
        mocapstudio.sample_path("walk"), "--every", "20", "--methods", "quat-cubic", "--frame", "110"
    )

    def ranking():
        window.settle()
        return window.ask("list(studio.prepared.scores)")

    window.scroll_to("method.learned")
    window.click("method.learned")
    assert ranking() == ["learned", "quat-cubic"]
    window.scroll_to("option.learned.weights")
    window.click("option.learned.weights")
    window.pick_file(mine)
    assert ranking() == [f"learned:weights={mine}", "quat-cubic"]
    window.click("option.learned.weights.clear")
    assert ranking() == ["learned", "quat-cubic"]
    window.click("option.learned.weights")
    window.pick_file(tmp_path / "bad.npz")
    assert "not a whole .npz" in window.alerts()[0] and ranking() == ["learned", "quat-cubic"]
