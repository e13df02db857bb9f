"""A chain that is caught on its limits swings round to another solution, and does not leap."""

import numpy as np
import pytest

from mocapstudio.rig.posing import settled
from tests.rig.figures import assert_within_limits, planar_chain


def on_circle(degrees, radius=15):
    return radius * np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), 0])


def dragged():
    """The shoulder stops at -30°, so the target's last places need the elbow on its other side."""
    figures = [planar_chain([(-30, 90), (-150, 150)]).set_values("link1", 60).reach("link1", on_circle(40))]
    for degrees in np.arange(39, -61, -1):
        figures.append(figures[-1].reach("link1", on_circle(degrees)))
    return figures


def test_the_elbow_changes_sides_in_small_steps_and_the_target_is_met():
    figures = dragged()
    elbow = 2 * np.degrees(np.arccos(15 / 20))
    assert figures[0].values("link1") + figures[-1].values("link1") == pytest.approx(
        (elbow, -elbow), abs=1e-3
    )
    assert figures[-1].position("link1") == pytest.approx(on_circle(-60), abs=1e-4)
    assert np.abs(np.diff([figure.pose for figure in figures], axis=0)).max() < 15
    for figure in figures:
        assert_within_limits(figure.clip)


def test_letting_go_half_way_round_ends_on_the_target():
    misses = [np.linalg.norm(f.position("link1") - on_circle(40 - n)) for n, f in enumerate(dragged())]
    worst = int(np.argmax(misses))
    assert misses[worst] > 1
    assert settled(dragged()[worst]).position("link1") == pytest.approx(on_circle(40 - worst), abs=1e-3)


def test_a_far_target_is_still_met_in_one_call():
    figure = dragged()[0].reach("link1", on_circle(-60))
    assert figure.position("link1") == pytest.approx(on_circle(-60), abs=1e-4)
