"""The rotation that a joint should have, given that its parents have put it slightly out of place."""

import math

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled
from mocapstudio.maths.series import product, quaternion_at
from mocapstudio.reduction.track_errors import Problem, squared_errors


def aimed(problem: Problem, upright: Floats, max_angle: float) -> Floats:
    """For each sample, the rotation that brings the joint's load nearest to where it belongs.

    This is one Gauss-Newton step from `upright`, which restores the true orientation and which the budgets
    keep within bounds. Where the step is not within them, `upright` stands.
    """
    if upright.shape != problem.source.shape:
        raise ValueError("there must be one rotation for each sample")
    weights = problem.strictness**2
    to_true = frozen(np.square(problem.twist_strictness) + weights @ np.square(problem.balls[0, :, 3]))
    out = np.empty(upright.shape)
    arrays = problem.truth, problem.source, problem.balls, frozen(weights), frozen(upright)
    _step(*arrays, to_true, 1 / max_angle / max_angle, out)
    strays = squared_errors(problem, out) > 1
    out[strays] = upright[strays]
    return out


@compiled
def _step(
    truth: Floats,
    source: Floats,
    balls: Floats,
    weights: Floats,
    upright: Floats,
    to_true: Floats,
    to_source: float,
    out: Floats,
) -> None:
    """Finds the small turn ω with the least Σ weight |ω × centre + offset|², plus two springs.

    One spring pulls toward the true orientation and the other toward the source's local rotation.
    """
    for i in range(len(out)):
        ex = ey = ez = 0.0  # the joint's offset from its true place, in its true frame
        for row in range(3):
            off = -truth[i, row, 3]
            ex, ey, ez = ex + truth[i, row, 0] * off, ey + truth[i, row, 1] * off, ez + truth[i, row, 2] * off
        x, y, z, w = quaternion_at(upright, i)
        a, b, c, cosine = product((-x, -y, -z, w), quaternion_at(source, i))
        pull = math.copysign(2 * to_source, cosine)
        tx, ty, tz = pull * a, pull * b, pull * c
        at, rule = i if len(balls) > 1 else 0, i if len(weights) > 1 else 0
        xx = yy = zz = to_true[rule] + to_source
        xy = xz = yz = 0.0
        for ball in range(weights.shape[1]):
            px, py, pz, k = balls[at, ball, 0], balls[at, ball, 1], balls[at, ball, 2], weights[rule, ball]
            tx = tx + k * (ey * pz - ez * py)
            ty = ty + k * (ez * px - ex * pz)
            tz = tz + k * (ex * py - ey * px)
            size = (px * px + py * py + pz * pz) * (1 + 1e-9)  # so that a lone bone's twist stays defined
            xx, yy, zz = xx + k * (size - px * px), yy + k * (size - py * py), zz + k * (size - pz * pz)
            xy, xz, yz = xy - k * px * py, xz - k * px * pz, yz - k * py * pz
        c00, c01, c02 = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
        c11, c12, c22 = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
        half = 0.5 / (xx * c00 + xy * c01 + xz * c02)
        a = half * (c00 * tx + c01 * ty + c02 * tz)
        b = half * (c01 * tx + c11 * ty + c12 * tz)
        c = half * (c02 * tx + c12 * ty + c22 * tz)
        unit = 1 / math.sqrt(1 + a * a + b * b + c * c)
        x, y, z, w = product((x, y, z, w), (a, b, c, 1.0))
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = unit * x, unit * y, unit * z, unit * w
