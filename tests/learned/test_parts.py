"""The numerical parts of the in-betweener, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from mocapstudio.learned import fitting
from mocapstudio.learned.bodies import find_bodies
from mocapstudio.learned.cubic import DampedCubic
from mocapstudio.learned.windows import THIRDS, stencils, windows_of
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.kinematics import world_positions
from tests.support.clips import random_clip, reference_matrices


def test_the_damped_cubic_is_the_natural_one_but_beside_close_keys():
    at, even = np.linspace(0, 40, 81), np.arange(0.0, 41, 8)
    values = np.random.default_rng(0).normal(size=(6, 3))
    np.testing.assert_allclose(
        DampedCubic(even, values, 0.1)(at), CubicSpline(even, values, bc_type="natural")(at)
    )
    times, values = np.array([0.0, 1, 2, 40]), np.array([[0.0], [1], [2], [2]])
    curve, natural = DampedCubic(times, values, 1 / 30), CubicSpline(times, values, bc_type="natural")
    assert 0 < curve(at).max() - 2 < (natural(at).max() - 2) / 2
    np.testing.assert_allclose(curve(at, strength=0), natural(at))
    np.testing.assert_allclose(curve(np.array([2 + 1e-6])) - 2, [1e-6 * natural(2, 1)], rtol=1e-4)


@pytest.mark.parametrize("count", [2, 3, 8])
def test_stencils_give_scipys_natural_cubic_in_any_gap(count):
    rng = np.random.default_rng(count)
    times, values = np.cumsum(rng.uniform(3, 9, count)), rng.normal(size=count)
    windows = windows_of(times, np.arange(count - 1), 0, count - 1)
    for keys, at, weights in zip(windows.keys, windows.within(THIRDS), stencils(windows.steps), strict=True):
        spline = CubicSpline(times[np.unique(keys)], values[np.unique(keys)], bc_type="natural")
        np.testing.assert_allclose(weights[-2:] @ values[keys], spline(at))
        np.testing.assert_allclose(weights[3:-2] @ (2 * times[keys] + 1), 0, atol=1e-9)


def test_a_transitions_window_spreads_over_its_context():
    window = windows_of(np.array([*range(10), 40.0]), np.array([9]), 0, 10)
    assert window.times.tolist() == [[0, 4, 8, 9, 40, 40, 40, 40]]


def test_bodies_part_at_links_that_stretch_and_merge_nodes_that_coincide():
    parents = np.array([-1, 0, 1, 2, 3, -1, -1])
    pose = np.array([[0, 0, 0], [0, 9, 0], [0, 9, 0], [0, 5, 0], [0, 1, 1], [7, 7, 7], [8, 8, 8]], float)
    later = pose + np.outer(np.arange(7) > 0, [30, 0, 0])
    found = [
        (b.nodes.tolist(), b.tree.parents.tolist()) for b in find_bodies(parents, np.stack([pose, later]))
    ]
    assert found == [([1, 3, 4], [-1, 0, 1]), ([5, 6], [-1, -1])]


@pytest.mark.parametrize("scale", [1, 2.5, -0.7])
def test_the_fit_finds_the_least_squares_pose_that_scipy_finds(scale):
    clip, rng = random_clip(3, joints=7), np.random.default_rng(0)
    skeleton, keys = clip.skeleton, clip.at(slice(0, 40, 8))
    freedoms = fitting.freedoms_of(np.arange(0.0, 40, 8), keys.transforms, 10.0)
    scales = np.ones((1, len(skeleton), 3))
    scales[:, 1] = scale
    pose = clip.at(slice(12, 13)).transforms._replace(scales=scales)
    play, pulls = rng.uniform(0.01, 0.1, len(freedoms.nodes)), rng.uniform(0, 30, len(skeleton))
    shifts = rng.normal(size=(len(skeleton), 3)) * 0.02

    def positions(changes):
        turns, moves = np.zeros((2, len(skeleton), 3))
        for change, (node, is_turn, axis) in zip(
            changes * play, zip(*freedoms[:3], strict=True), strict=True
        ):
            (turns if is_turn else moves)[node] += change * axis
        rotations = Rotation.from_rotvec(turns) * Rotation.from_quat(np.array(pose.rotations[0]))
        local = [
            (rotations[[n]], pose.translations[:, n] + moves[n], scales[:, n]) for n in range(len(skeleton))
        ]
        return reference_matrices(skeleton, local)[0, :, :3, 3]

    start = positions(0 * play)
    best = least_squares(lambda x: np.append(x, (positions(x) - start - shifts) * pulls[:, None]), 0 * play)
    made = fitting.fitted(skeleton, Transforms(*pose), freedoms, play[None], shifts[None], pulls[None])
    assert np.abs(world_positions(skeleton, made)[0] - positions(best.x)).max() < 2e-4
    assert np.abs(positions(best.x) - start).max() > 0.01
