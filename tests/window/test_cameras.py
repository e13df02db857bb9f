import numpy as np
import pytest

import mocapstudio
from tests.support.windows import Driver

VIEW = "window.layout.viewport.shot.view"


@pytest.fixture(scope="module")
def shared_window(display, tmp_path_factory):
    driver = Driver(
        display, tmp_path_factory.mktemp("cameras"), mocapstudio.sample_path("walk"), "--frame", 90
    )
    yield driver
    driver.kill()


@pytest.fixture
def use(shared_window):
    def run(mode):
        shared_window.click(f"camera.{mode}")
        shared_window.press("f")
        return shared_window

    return run


def view(window):
    """The eye, the axes (right, up, back), the focal length and the target."""
    return [np.array(part) for part in window.ask(f"list({VIEW})")]


def sky(window):
    return window.place("view", 0.45, 0.17)


def test_follow_turns_with_the_left_button_and_tilts_with_the_right(use):
    window = use("follow")
    eye, _, _, target = view(window)
    window.drag(sky(window), (100, 30))
    turned, _, _, same_target = view(window)
    np.testing.assert_allclose(same_target, target)
    assert turned[1] == pytest.approx(eye[1])
    assert np.linalg.norm(turned - target) == pytest.approx(np.linalg.norm(eye - target))
    assert np.linalg.norm(turned - eye) > 100

    window.drag(window.place("view", 0.95, 0.17), (-800, 0))
    assert window.ask("studio.camera.follow.turn") == pytest.approx(25 - 35 + 280 - 360)  # it wraps
    window.drag(sky(window), (0, 280), button="right")
    np.testing.assert_allclose(view(window)[1][2], [0, 1, 0], atol=1e-9)  # stops straight above
    window.drag(window.place("view", 0.45, 0.95), (0, -320), button="right")
    assert window.ask("studio.camera.follow.tilt") == 0

    window.click("tab.view")
    window.type("camera.lag", "5,5")
    eye, _, _, target = view(window)
    assert np.linalg.norm(eye - target) == pytest.approx(
        5.5 * window.ask("studio.prepared.cast.framing.size")
    )


def test_omniscient_turns_and_dollies(use):
    window = use("omniscient")
    eye, axes, focal, target = view(window)
    assert abs(axes[2, 2]) < 0.02  # the walk is along Z, and is seen from its side
    window.drag(sky(window), (0, 80))
    farther, same_axes, same_focal, _ = view(window)
    assert np.linalg.norm(farther - target) > 1.2 * np.linalg.norm(eye - target)
    np.testing.assert_allclose([*same_axes.ravel(), same_focal], [*axes.ravel(), focal])
    window.drag(sky(window), (120, 0))
    assert view(window)[1][0] @ axes[0] == pytest.approx(np.cos(np.radians(42)))


@pytest.mark.parametrize("mode", ["follow", "omniscient"])
def test_ctrl_drag_and_the_wheel_zoom_without_moving_the_camera(use, mode):
    window = use(mode)

    def orange():
        pixels = window.pixels()
        return ((pixels[..., 0] > 110) & (pixels[..., 2] < 50)).sum()

    window.type("frame", "165")
    (eye, _, focal, _), before = view(window), orange()
    window.drag(sky(window), (70, 0), "ctrl")
    same_eye, _, closer, _ = view(window)
    np.testing.assert_allclose(same_eye, eye)
    assert closer > 1.25 * focal
    assert orange() > 1.25 * before
    window.wheel(sky(window), -5)
    assert view(window)[2] < focal


def test_free_camera_gestures_and_typed_values(use):
    window = use("free")
    eye, axes, _, _ = view(window)
    window.drag(sky(window), (0, -40))
    ahead = view(window)[0]
    np.testing.assert_allclose((ahead - eye) / np.linalg.norm(ahead - eye), -axes[2], atol=1e-9)
    window.drag(sky(window), (0, -40), "shift")
    raised = view(window)[0]
    assert raised[1] > ahead[1] + 10
    np.testing.assert_allclose(raised[::2], ahead[::2])

    window.drag(sky(window), (60, -40), "ctrl")
    still, looked, _, _ = view(window)
    np.testing.assert_allclose(still, raised)
    assert -looked[2] @ axes[0] > 0.03 and -looked[2] @ axes[1] > 0.03  # to the right, and up
    window.drag(sky(window), (100, 0), "ctrl", "shift")
    rolled = view(window)[1]
    np.testing.assert_allclose(rolled[2], looked[2], atol=1e-12)
    assert rolled[0] @ looked[0] == pytest.approx(np.cos(np.radians(35)))

    window.click("tab.view")
    for name, value in {"x": 400, "y": 90, "z": 150, "yaw": 90, "pitch": 0, "roll": 0, "fov": 60}.items():
        window.type(f"camera.{name}", str(value))
    eye, axes, _, _ = view(window)
    np.testing.assert_allclose([eye, axes[1], axes[2]], [[400, 90, 150], [0, 1, 0], [1, 0, 0]], atol=1e-9)
    assert window.ask("studio.camera.free.fov") == 60


def test_each_stage_switch_changes_the_picture_and_back(use):
    window = use("follow")
    window.click("tab.view")
    lit = window.pixels()
    for switch, darkens in {"key_light": True, "fill_light": True, "floor": True, "shadows": False}.items():
        window.click(f"stage.{switch}")
        assert (window.pixels().sum() < lit.sum()) == darkens
        assert (window.pixels() != lit).any(axis=2).sum() > 500
        window.click(f"stage.{switch}")
    np.testing.assert_array_equal(window.pixels(), lit)


def test_resizing_and_the_ui_scale_keep_the_panels_in_the_window(use):
    window = use("follow")
    window.click("tab.compare")
    button_height = window.ask("rectangle('play')[3]")
    window.resize(1700, 1000)
    window.press("ctrl+equal", "ctrl+equal")
    assert window.ask("rectangle('play')[3]") == pytest.approx(1.25 * button_height, abs=1.5)
    x, _, width, _ = window.ask("rectangle('every.set')")
    assert 1600 < x + width < 1700
    assert window.ask("rectangle('view')[2]") > 1200
    window.resize(900, 600)  # too small for that scale
    x, _, width, _ = window.ask("rectangle('range.end')")
    assert x + width < window.ask("rectangle('view')[2]")
    window.press("ctrl+0")
    window.resize(1280, 720)
    assert window.ask("rectangle('play')[3]") == button_height
