"""How far a joint may move from its rest pose. Angles are in degrees."""

from dataclasses import dataclass

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import UsageError


@dataclass(frozen=True)
class Range:
    """The limits of a hinge's angle or a slide's travel, both ends included."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise UsageError(f"the lower limit {self.low:g} is above the upper limit {self.high:g}")

    def clamp(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Cone:
    """The limits of a ball joint: how far its axis may swing, and how far it may twist about that axis."""

    swing: float
    twist: Range = Range(-180.0, 180.0)

    def __post_init__(self) -> None:
        if not (0 <= self.swing <= 180 and self.twist.low >= -180 and self.twist.high <= 180):
            raise UsageError("a swing limit is from 0° to 180°, and twist limits are from -180° to 180°")

    def clamp(self, rotations: Floats, axis: Floats) -> Floats:
        """Rotations from the rest pose, `(..., 4)`, brought within the limits about the unit `axis`."""
        twist = 2 * np.degrees(np.arctan2(rotations[..., :3] @ axis, rotations[..., 3]))
        untwist = quaternions.from_rotation_vectors(-np.radians(twist)[..., None] * axis)
        swing = quaternions.to_rotation_vectors(quaternions.multiply(rotations, untwist))
        swing_angle = np.degrees(np.linalg.norm(swing, axis=-1, keepdims=True))
        swing *= np.minimum(1.0, self.swing / np.maximum(swing_angle, 1e-12))
        # Measured from the middle of the range, a twist outside it goes to the end that is nearer.
        middle = (self.twist.low + self.twist.high) / 2
        twist = self.twist.clamp(middle + (twist - middle + 180) % 360 - 180)
        return quaternions.multiply(
            quaternions.from_rotation_vectors(swing),
            quaternions.from_rotation_vectors(np.radians(twist)[..., None] * axis),
        )
