"""Rotation vectors near the singular shell at 2π."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mocapstudio
from mocapstudio import Clip
from mocapstudio.maths.expmap import ExpmapCurve
from tests.support.clips import random_clip
from tests.support.needs import real_clip

SKELETON = random_clip(0, joints=1).skeleton
PEERS = [("expmap-linear", "quat-slerp"), ("expmap-cubic", "quat-cubic")]


def wobbling_spin(frames):
    """Several turns about Y, nodding and leaning by a few degrees."""
    angles = np.column_stack([3.1 * frames, 9 * np.sin(frames / 23), 7 * np.cos(frames / 31)])
    return Rotation.from_euler("YXZ", angles, degrees=True)


def worst(method):
    rotations = np.tile([0.0, 0, 0, 1], (500, 2, 1))
    rotations[:, 0] = wobbling_spin(np.arange(500.0)).as_quat()
    clip = Clip(SKELETON, 1 / 120, rotations, np.tile(SKELETON.offsets, (500, 1, 1)))
    return mocapstudio.compare(clip, method, every=12).methods[method].rotation_max


@pytest.mark.parametrize(("method", "peer"), PEERS)
def test_a_turning_body_goes_astray_only_without_reparameterising(method, peer):
    assert worst(method) < worst(peer) + 0.5
    assert worst(f"{method}:reparameterise=false") > 8 * worst(method)


@pytest.mark.parametrize("degrees", [10, 80, 150])
def test_a_span_is_straight_in_whichever_chart_keeps_it_nearer_the_middle(degrees):
    rng = np.random.default_rng(degrees)
    first = Rotation.random(200, rng)
    second = first * Rotation.from_rotvec(Rotation.random(200, rng).apply([degrees, 0, 0]), degrees=True)
    made = ExpmapCurve(np.array([0.0, 2]), np.stack([first.as_quat(), second.as_quat()]), False)(np.ones(1))[
        0
    ]
    a, b = first.as_rotvec(), second.as_rotvec()
    angles = np.linalg.norm([a, b], axis=2, keepdims=True)
    other_a, other_b = [a, b] * (1 - 2 * np.pi / angles)
    crosses = (first.as_quat(canonical=True) * second.as_quat(canonical=True)).sum(axis=1, keepdims=True) < 0
    middle = np.where(crosses, np.where(angles[0] > angles[1], other_a + b, a + other_b), a + b) / 2
    assert (
        crosses.any()
        and (Rotation.from_quat(made).inv() * Rotation.from_rotvec(middle)).magnitude().max() < 1e-9
    )


def test_the_cubic_keeps_its_speed_and_acceleration_where_the_chart_changes():
    times = np.cumsum(np.random.default_rng(0).uniform(8, 30, 25))
    keys = wobbling_spin(times)
    curve = ExpmapCurve(times, keys.as_quat()[:, None], True)
    for time, key in zip(times[1:-1], keys[1:-1], strict=True):
        sides = []
        for offsets in (np.linspace(0, -0.5, 7), np.linspace(0, 0.5, 7)):
            turned = key.inv() * Rotation.from_quat(curve(time + offsets)[:, 0])
            sides.append(np.polynomial.polynomial.polyfit(offsets, turned.as_rotvec(), 4)[:3])
        np.testing.assert_allclose(*sides, atol=1e-8)


@pytest.mark.parametrize(("method", "peer"), PEERS)
def test_a_dancers_root_stays_as_near_as_by_quaternions(method, peer):
    clip = real_clip("cmu/05_20.bvh")
    ours, theirs = (mocapstudio.compare(clip, m, every=30, joints="Hips").methods[m] for m in (method, peer))
    assert ours.rotation_max < theirs.rotation_max + 1
