"""The motion that the network corrects: the natural cubic, held back where it would overshoot."""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.channels import Channel
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.skeleton import Skeleton

_MEMORY = 0.2  # seconds for which a body keeps to the speed that it had
APART = 1e4  # gaps between runs of keys that share one spline and must not feel one another


class DampedCubic:
    """A natural cubic through `(keys, ...)` values, with its speed at each key unchanged.

    Close keys beside a long gap, as in a transition, give a slope that the cubic would follow much too far.
    There it is drawn toward the straight line. On even keys it is the natural cubic itself.
    """

    def __init__(self, times: Floats, values: Floats, frame_time: float) -> None:
        self._times, self._values = times, values
        self._slopes = splines.natural_slopes(times, values)
        gaps = np.pad(np.diff(times), 1, constant_values=np.inf)
        excess = gaps[1:-1] - 2 * np.minimum(gaps[:-2], gaps[2:])
        self._damping = np.append(np.maximum(excess, 0) * frame_time / _MEMORY, 0.0)

    def __call__(self, at: Floats, strength: float = 1.0) -> Floats:
        """`strength` goes from 0, for the plain cubic, to 1."""
        values = splines.hermite(self._times, self._values, self._slopes, self._slopes, at)
        gap, u = splines.locate(self._times, at)
        pull = -strength * np.expm1(-self._damping[gap] * u * (1 - u))
        if len(rows := np.flatnonzero(pull)):
            line = splines.linear(self._times, self._values, at[rows])
            values[rows] += (line - values[rows]) * pull[rows].reshape(-1, *[1] * (values.ndim - 1))
        return values


class Hinges(NamedTuple):
    """They follow their angles, which unlike quaternions can go the long way round."""

    nodes: Ints
    columns: Ints
    rests: Floats
    axes: Floats
    degrees: Floats  # (keys, hinges)


def hinges_of(skeleton: Skeleton, coordinates: Floats | None) -> Hinges | None:
    if coordinates is None:
        return None
    columns = np.flatnonzero([channel is Channel.ANGLE for _, channel in skeleton.columns])
    nodes = np.array([skeleton.columns[column][0] for column in columns])
    axes = np.array([skeleton.joints[node].axis for node in nodes])
    return Hinges(nodes, columns, skeleton.rest_rotations[nodes], axes, coordinates[:, columns])


class CubicPoses:
    """That curve through local transforms."""

    def __init__(
        self, times: Floats, keys: Transforms, frame_time: float, hinges: Hinges | None = None
    ) -> None:
        self._rotations = DampedCubic(times, quaternions.sign_aligned(keys.rotations), frame_time)
        self._translations = DampedCubic(times, keys.translations, frame_time)
        self._scales = None if keys.scales is None else DampedCubic(times, keys.scales, frame_time)
        self.hinges = hinges
        if hinges:
            self.degrees = DampedCubic(times, hinges.degrees, frame_time)

    def __call__(self, at: Floats, strength: float = 1.0) -> Transforms:
        rotations = quaternions.normalised(self._rotations(at, strength))
        if self.hinges:
            turns = np.radians(self.degrees(at, strength))[..., None] * self.hinges.axes
            turned = quaternions.multiply(self.hinges.rests, quaternions.from_rotation_vectors(turns))
            rotations[:, self.hinges.nodes] = turned
        return Transforms(
            rotations, self._translations(at, strength), self._scales(at, strength) if self._scales else None
        )
