"""Euler angles from quaternions. Orders are intrinsic, read left to right, and angles are in degrees."""

import math

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled, inlined


def to_quaternions(radians: Floats, axes: Ints) -> Floats:
    """The rotations of intrinsic angles `(..., 3)` about `axes` (X is 0), which broadcast against them."""
    turns = quaternions.from_rotation_vectors(radians[..., None] * np.eye(3)[axes])
    return quaternions.multiply(quaternions.multiply(turns[..., 0, :], turns[..., 1, :]), turns[..., 2, :])


def continuous_angles(rotations: Floats, axes: Ints, guide: Floats) -> Floats:
    """Angles `(frames, joints, 3)` for rotations `(frames, joints, 4)` about each joint's `axes` (X is 0).

    Of a rotation's many angle triples this takes the one nearest to `guide`, or, where the guide is NaN,
    to the frame before.
    """
    frames, joints = rotations.shape[:2]
    if rotations.shape[2] != 4 or guide.shape != (frames, joints, 3) or axes.shape != (joints, 3):
        raise ValueError("rotations, axes and guide disagree in shape")
    if not (np.sort(axes, axis=1) == [0, 1, 2]).all():
        raise ValueError("each order must name X, Y and Z once")
    angles = np.empty((frames, joints, 3))
    _decompose(frozen(rotations), frozen_ints(axes), frozen(guide), angles)
    return angles


@inlined
def _nearest_turn(angle: float, target: float) -> float:
    return angle + 360.0 * np.rint((target - angle) / 360.0)


@compiled
def _decompose(rotations: Floats, axes: Ints, guide: Floats, out: Floats) -> None:
    near = np.zeros(3)
    for joint in range(rotations.shape[1]):
        i, j, k = axes[joint, 0], axes[joint, 1], axes[joint, 2]
        parity = 1.0 if (j - i) % 3 == 1 else -1.0
        for frame in range(rotations.shape[0]):
            for n in range(3):
                wanted = guide[frame, joint, n]
                near[n] = wanted if wanted == wanted else out[frame - 1, joint, n] if frame else 0.0
            # With angles (a, b, c), these pairs are the sine and cosine of (a ± parity × c) / 2, scaled.
            q = rotations[frame, joint]
            sum_sin, sum_cos = q[i] + parity * q[k], q[3] + q[j]
            diff_sin, diff_cos = q[i] - parity * q[k], q[3] - q[j]
            sum_scale, diff_scale = math.hypot(sum_sin, sum_cos), math.hypot(diff_sin, diff_cos)
            half_sum = math.degrees(math.atan2(sum_sin, sum_cos))
            half_diff = math.degrees(math.atan2(diff_sin, diff_cos))
            # In gimbal lock only one of the two is defined: leave c where it was.
            if diff_scale < 1e-10:
                half_diff = half_sum - parity * near[2]
            elif sum_scale < 1e-10:
                half_sum = half_diff + parity * near[2]
            a, c = half_sum + half_diff, parity * (half_sum - half_diff)
            b = 2 * math.degrees(math.atan2(sum_scale, diff_scale)) - 90.0

            best = np.inf
            for flip in (0.0, 180.0):
                first = _nearest_turn(a + flip, near[0])
                second = _nearest_turn(flip - b if flip else b, near[1])
                third = _nearest_turn(c + flip, near[2])
                distance = 0.0
                for n, angle in enumerate((first, second, third)):
                    # A guided angle outweighs those that merely follow the frame before.
                    weight = 1.0 if math.isnan(guide[frame, joint, n]) else 1e3
                    distance += weight * abs(angle - near[n])
                if flip == 0.0 or distance < best:
                    best = distance
                    out[frame, joint, 0], out[frame, joint, 1], out[frame, joint, 2] = first, second, third
