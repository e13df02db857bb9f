"""How far one track's values put what it carries from where it belongs."""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.maths.compiled import compiled, inlined
from mocapstudio.reduction.placing import ROTATION, SCALE


class Problem(NamedTuple):
    """One track's constraints, sample by sample. Values are padded to four columns."""

    slot: int
    axes: Floats  # (samples, 3, 3): those of the reduced parent, which scale the track; none if it is rigid
    truth: Floats  # (samples, 3, 4): the source's transform after the track, seen from the reduced parent
    source: Floats  # (samples, 4)
    balls: Floats  # (samples or 1, balls, 4): centre and radius of what the track carries
    strictness: Floats  # (samples or 1, balls): one over how far each may be off
    twist_strictness: Floats  # (samples or 1,): one over the chord by which the world orientation may be off
    norm_factor: float
    room: Floats  # (samples,): multiplies all of those distances
    sines: Floats  # (samples,): of half the angle that a local rotation may be off


def squared_errors(problem: Problem, values: Floats) -> Floats:
    """For values `(samples, 4)`, the square of each sample's worst ratio of error to bound."""
    errors = np.empty(len(problem.room))
    if values.shape != problem.source.shape:
        raise ValueError("there must be one value for each sample")
    _measure_all(problem, frozen(values), 1, errors)
    return errors


def fits_throughout(problem: Problem, value: Floats) -> bool:
    """Whether one value is within bounds on every sample. Most are not, which a few samples show."""
    last = len(problem.room) - 1
    values, errors = frozen(np.tile(value, (last + 1, 1))), np.empty(last + 1)
    return all(_measure_all(problem, values, stride, errors) <= 1 for stride in (last // 16 + 1, 1))


def seen_from(before: Floats, truth: Floats, is_rigid: bool) -> tuple[Floats, Floats]:
    """A problem's `axes` and `truth`, from the world transforms before the track and truly after it."""
    axes, truth = np.broadcast_to(before[..., :3], (len(truth), 3, 3)), truth.copy()
    truth[..., 3] -= before[..., 3]
    return (
        (frozen(axes[:0]), frozen(axes.swapaxes(1, 2) @ truth)) if is_rigid else (frozen(axes), frozen(truth))
    )


@compiled
def _measure_all(problem: Problem, values: Floats, stride: int, errors: Floats) -> float:
    worst = 0.0
    for sample in range(0, len(errors), stride):
        i = np.uint64(sample)  # unsigned, so that indexing need not allow for counting from the end
        errors[i] = squared_error(problem, i, values[i, 0], values[i, 1], values[i, 2], values[i, 3])
        worst = errors[i] if errors[i] > worst else worst
    return worst


@inlined
def squared_error(problem: Problem, i: np.uint64, x: float, y: float, z: float, w: float) -> float:
    """The square of one sample's worst ratio of error to bound."""
    slot, axes, truth, source, balls, strictness, twist_strictness, norm_factor, room, sines = problem
    m00 = m11 = m22 = 1.0
    m01 = m02 = m10 = m12 = m20 = m21 = tx = ty = tz = turned = 0.0
    if slot == ROTATION:
        s = 2 / (x * x + y * y + z * z + w * w)
        m00, m01, m02 = 1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)
        m10, m11, m12 = s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)
        m20, m21, m22 = s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)
        cosine = x * source[i, 0] + y * source[i, 1] + z * source[i, 2] + w * source[i, 3]
        # A curve that passes near zero spins wildly between samples once it is normalised.
        turned = (1 - cosine * cosine * s / 2) / (sines[i] * sines[i]) if s < 8 else 1e6
    elif slot == SCALE:
        m00, m11, m22 = x, y, z
    else:
        tx, ty, tz = x, y, z
    if len(axes):
        m00, m10, m20 = _along(axes, i, m00, m10, m20)
        m01, m11, m21 = _along(axes, i, m01, m11, m21)
        m02, m12, m22 = _along(axes, i, m02, m12, m22)
        tx, ty, tz = _along(axes, i, tx, ty, tz)
    d00, d01, d02, dx = m00 - truth[i, 0, 0], m01 - truth[i, 0, 1], m02 - truth[i, 0, 2], tx - truth[i, 0, 3]
    d10, d11, d12, dy = m10 - truth[i, 1, 0], m11 - truth[i, 1, 1], m12 - truth[i, 1, 2], ty - truth[i, 1, 3]
    d20, d21, d22, dz = m20 - truth[i, 2, 0], m21 - truth[i, 2, 1], m22 - truth[i, 2, 2], tz - truth[i, 2, 3]
    squares = (d00 * d00 + d01 * d01 + d02 * d02) + (d10 * d10 + d11 * d11 + d12 * d12)
    stretch = norm_factor * (squares + (d20 * d20 + d21 * d21 + d22 * d22))
    at, rule = i if len(balls) > 1 else np.uint64(0), i if len(strictness) > 1 else np.uint64(0)
    worst = stretch * twist_strictness[rule] * twist_strictness[rule]
    for ball in range(strictness.shape[1]):
        px, py, pz, radius = balls[at, ball, 0], balls[at, ball, 1], balls[at, ball, 2], balls[at, ball, 3]
        ex = d00 * px + d01 * py + (d02 * pz + dx)
        ey = d10 * px + d11 * py + (d12 * pz + dy)
        ez = d20 * px + d21 * py + (d22 * pz + dz)
        off = ex * ex + ey * ey + ez * ez
        if radius:
            off += radius * (2 * math.sqrt(off * stretch) + radius * stretch)
        off *= strictness[rule, ball] * strictness[rule, ball]
        worst = off if off > worst else worst
    error = worst / (room[i] * room[i])
    error = error if error > turned else turned
    return error if error < 1e12 and stretch == stretch else 1e12


@inlined
def _along(axes: Floats, i: np.uint64, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        axes[i, 0, 0] * x + axes[i, 0, 1] * y + axes[i, 0, 2] * z,
        axes[i, 1, 0] * x + axes[i, 1, 1] * y + axes[i, 1, 2] * z,
        axes[i, 2, 0] * x + axes[i, 2, 1] * y + axes[i, 2, 2] * z,
    )
