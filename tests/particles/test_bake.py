import threading

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from scipy.integrate import solve_ivp

from mocapstudio.formats.scene.reading import parse_scene
from mocapstudio.interpolation.sampling import Sampler, sample
from mocapstudio.particles.bake import Bake
from mocapstudio.particles.settings import Emitter, Forces, default_emitter, default_forces
from mocapstudio.problems import UsageError
from mocapstudio.props.motion import scene_animation


def hand(fps=24, turn=0):
    """For ten seconds, at height 100, it moves 30 a second along X."""
    lines = f"fps {fps};object hand group;key 0;translate 0 100 0;key {10 * fps};translate 300 100 0"
    return scene_animation(parse_scene([*lines.split(";"), f"rotate 0 0 {turn}"], "", "."))


MOTION = Sampler(hand())
ONE = Emitter("hand", rate=0.01, speed=0, speed_variation=0, spread=0, lifetime=9, inherited_velocity=0)


@pytest.mark.parametrize("mass", [0.002, 0.5, 40])
def test_a_fall_with_drag_follows_the_closed_form(mass):
    bake, k = Bake(MOTION, [replace(ONE, mass=mass)], Forces(gravity=981, drag=2, floor=None)), 2 / mass
    for t in (0, 0.013, 1, 7.7):
        fallen = 981 / k * t - 981 / k**2 * (1 - np.exp(-k * t))
        np.testing.assert_allclose(bake.extend_to(t).positions, [[0, 100 - fallen, 0]], atol=1e-7)


@pytest.mark.parametrize("up", ["-X", "-Y", "-Z"])
def test_with_a_negative_axis_up_particles_fall_the_other_way_to_a_floor_at_that_height(up):
    axis, emitter = "XYZ".index(up[1]), replace(ONE, node=None, offset=(-50, -50, -50))
    bake = Bake(MOTION, [emitter], Forces(gravity=10, drag=0, floor=30, bounce=0.5, up=up))
    assert default_emitter(None, 1, up=up).direction == tuple(-np.eye(3)[axis])
    # It falls 20 in two seconds, lands at 20 a second, and leaves at 10.
    for seconds, height, rise in ((1, 45, -10), (2.5, 33.75, 5), (8, 30, 0)):
        places, velocities = bake.extend_to(seconds)[:2]
        np.testing.assert_allclose(places[0], np.where(np.arange(3) == axis, -height, -50), atol=1e-6)
        np.testing.assert_allclose(velocities[0], -rise * np.eye(3)[axis], atol=1e-6)


def test_wind_offset_aim_and_inherited_velocity_agree_with_scipy():
    emitter = replace(ONE, offset=(1, 2, 3), speed=50, direction=(0, 3, 4), inherited_velocity=0.5, mass=2)
    bake = Bake(MOTION, [emitter], Forces(gravity=9, drag=3, wind=(5, -6, 7), floor=None, up="Z"))

    def slope(_, state):
        return [*state[3:], *(1.5 * ([5, -6, 7] - state[3:]) - [0, 0, 9])]

    expected = solve_ivp(slope, (0, 2), [1, 102, 3, 15, 30, 40], rtol=1e-10, atol=1e-10).y[:, -1]
    np.testing.assert_allclose(np.hstack(bake.extend_to(2)[:2])[0], expected, atol=1e-6)


def test_each_bounce_reaches_the_square_of_its_share_of_the_height():
    bake = Bake(MOTION, [ONE], Forces(gravity=160, drag=0, floor=20, bounce=0.5))
    heights = [bake.extend_to(t).positions[0, 1] for t in (1, 1.5, 2.25, 8)]
    assert heights == pytest.approx([20, 40, 25, 20], abs=1e-5)


@pytest.mark.parametrize("bounce", [0, 0.6, 1])
@pytest.mark.parametrize(("gravity", "floor"), [(981, 0), (981, 100), (0, 150), (-50, 99)])
def test_no_particle_is_lost_or_goes_through_the_floor(bounce, gravity, floor):
    emitter = Emitter("hand", rate=100, lifetime=2, spread=180)
    bake = Bake(MOTION, [emitter], Forces(gravity=gravity, floor=floor, bounce=bounce))
    for t in np.linspace(2.005, 4.005, 11):
        live = bake.extend_to(t)
        assert len(live.ages) == 200 and 0 <= live.ages.min() < live.ages.max() < 1
        assert live.positions[:, 1].min() >= floor


def test_spread_fills_its_cone_evenly():
    emitter = replace(ONE, rate=20_000, speed=1, spread=40, direction=(1, 0, 0))
    cosines = Bake(MOTION, [emitter], Forces(gravity=0, drag=0)).extend_to(0.5).velocities[:, 0]
    even = np.linspace(np.cos(np.radians(40)), 1, len(cosines))
    np.testing.assert_allclose(np.sort(cosines), even, atol=0.005)


@pytest.mark.parametrize("form", [Sampler, sample])
def test_an_instant_is_the_same_at_any_frame_rate(form):
    emitters = [Emitter("hand", (9, 0, 0)), Emitter(rate=7)]
    first, *others = (Bake(form(hand(fps, 900)), emitters, Forces()).extend_to(2.5) for fps in (24, 30, 120))
    assert set(first.emitters) == {0, 1}
    for other in others:
        np.testing.assert_allclose(other.positions, first.positions, atol=1e-4)
    reseeded = Bake(form(hand(24, 900)), emitters, Forces(seed=1)).extend_to(2.5)
    assert np.abs(reseeded.positions - first.positions).max() > 10


def test_scrubbing_simulates_nothing_and_any_change_of_input_is_noticed(monkeypatch):
    bake = Bake(MOTION, [ONE], Forces())
    assert bake.baked is None and bake.at(0) is None
    assert not bake.step_toward(1) and bake.baked == (0, 0.25)
    bake.extend_to(99)
    monkeypatch.setattr("mocapstudio.particles.bake.births", None)
    assert bake.baked == (0, 10) and len(bake.at(3).ages) == 1 and len(bake.at(10).ages) == 0
    assert bake.suits(MOTION, (replace(ONE),), Forces())
    assert not bake.suits(Sampler(hand()), [ONE], Forces())
    assert not bake.suits(MOTION, [replace(ONE, mass=2)], Forces())
    assert not bake.suits(MOTION, [ONE], Forces(seed=1))


def test_at_its_bound_the_bake_moves_along_and_gives_the_same_particles():
    inputs = MOTION, [Emitter("hand")], Forces()
    whole, small = Bake(*inputs), Bake(*inputs, most_bytes=900_000)
    for t in (9, 1, 6, 5.1, 0):
        np.testing.assert_array_equal(small.extend_to(t).positions, whole.extend_to(t).positions)
        assert small.size <= 900_000 < whole.size
        assert t < 9 or (small.baked[0] > 1 and small.at(1) is None)
    with pytest.raises(UsageError, match="lower the rate"):
        Bake(*inputs, most_bytes=50_000).extend_to(5)


def test_a_reader_sees_whole_results_while_a_worker_extends():
    bake = Bake(MOTION, [Emitter("hand", rate=100, lifetime=1)], Forces())
    bake.extend_to(1.1)
    worker = threading.Thread(target=bake.extend_to, args=(10,))
    worker.start()
    while worker.is_alive():
        assert len(bake.at(bake.baked[1] - 0.005).ages) == 100
    assert bake.baked == (0, 10)


def test_settings_save_as_they_stand_and_are_checked():
    settings = default_emitter("hand", 1.8), default_forces(100, "Z")
    assert settings[1].gravity == pytest.approx(9.81, abs=0.01)
    assert msgspec.json.decode(msgspec.json.encode(settings), type=tuple[Emitter, Forces]) == settings
    with pytest.raises(msgspec.ValidationError, match="spread is from 0 to 180"):
        msgspec.convert({"spread": 200}, Emitter)
    with pytest.raises(UsageError, match="mass is from"):
        Emitter(mass=0)
    with pytest.raises(UsageError, match="did you mean 'hand'"):
        Bake(MOTION, [Emitter("hands")], Forces())
