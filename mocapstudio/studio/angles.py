"""A track of quaternions, seen and edited as its joint's own angles."""

from dataclasses import replace

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Track
from mocapstudio.model.coordinates import Transforms, from_transforms, to_transforms
from mocapstudio.model.skeleton import Joint, Skeleton

_INSTANT = 1e-3  # frames, over which a slope is taken


class Angles:
    """In degrees, in the order of the joint's channels. A `guide` chooses among a rotation's many angles."""

    def __init__(self, joint: Joint) -> None:
        self.channels = tuple(channel for channel in joint.channels if channel.turns)
        self._alone = Skeleton((replace(joint, parent=-1, channels=self.channels, limits=None),))

    def of(self, rotations: Floats, guide: Floats) -> Floats:
        """`(samples, channels)`, nearest to `guide`."""
        turns = quaternions.normalised(rotations)[:, None]
        return from_transforms(self._alone, Transforms(turns, np.zeros((len(turns), 1, 3)), None), guide)

    def _like(self, angles: Floats, keys: Floats) -> Floats:
        """As quaternions with the sign and length of `keys`, which shape the curve around them."""
        turns = to_transforms(self._alone, angles).rotations[:, 0]
        return turns * np.copysign(np.linalg.norm(keys, axis=1), quaternions.dot(turns, keys))[:, None]

    def with_angles(self, track: Track, points: Ints, angles: Floats) -> Track:
        """The tangents turn with their keys."""
        values, tangents = track.values.copy(), track.tangents
        values[points] = new = self._like(angles, old := track.values[points])
        if tangents is not None:
            turn = quaternions.normalised(quaternions.multiply(new, quaternions.conjugate(old)))
            tangents = tangents.copy()
            tangents[points] = quaternions.multiply(turn[:, None], tangents[points])
        return replace(track, values=values, tangents=tangents)

    def slopes(self, track: Track, angles: Floats) -> Floats:
        """Into and out of each key, whose `angles` these are: `(keys, 2, channels)`, a frame."""
        assert track.tangents is not None
        soon = (self.of(track.values + _INSTANT * track.tangents[:, side], angles) for side in (0, 1))
        return np.stack([(later - angles) / _INSTANT for later in soon], axis=1)

    def with_slopes(self, track: Track, point: int, angles: Floats, slopes: Floats) -> Track:
        """`angles` and `slopes`, `(2, channels)`, are those of one key."""
        assert track.tangents is not None
        key, tangents = track.values[[point, point]], track.tangents.copy()
        growth = quaternions.dot(tangents[point], key) / quaternions.dot(key, key)
        before, after = (self._like(angles + side * _INSTANT * slopes, key) for side in (-1, 1))
        tangents[point] = (after - before) / (2 * _INSTANT) + growth[:, None] * key
        return replace(track, tangents=tangents)
