"""A track as the two accessors of an animation sampler."""

from typing import NamedTuple

import numpy as np

from mocapstudio.formats.gltf.container import Buffer, Json
from mocapstudio.formats.gltf.packing import Packed, packed_rotations, packed_vectors
from mocapstudio.interpolation.baking import CUBIC, STEP
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.animation import Part, Track
from mocapstudio.problems import MocapError

_INT16 = 32767


class Keys(NamedTuple):
    """One channel, in the file's own numbers."""

    seconds: Floats
    rows: Floats  # (keys, 1, width); for a cubic, (keys, 3, width): in-tangent, value and out-tangent
    interpolation: str


class PackedKeys(NamedTuple):
    times: Packed
    rows: Packed
    interpolation: str

    def added_to(self, buffer: Buffer) -> Json:
        """Its sampler."""
        sampler: Json = {
            "input": buffer.add(self.times, bounded=True),
            "output": buffer.add(self.rows, normalised=self.rows.values.dtype == np.int16),
        }
        return sampler if self.interpolation == "LINEAR" else sampler | {"interpolation": self.interpolation}

    def read_back(self) -> Keys:
        seconds, rows = self.times.values.astype(float), self.rows.values
        rows = rows.astype(float) / (_INT16 if rows.dtype == np.int16 else 1)
        return Keys(seconds, rows.reshape(len(seconds), -1, rows.shape[1]), self.interpolation)


def single(values: Floats) -> np.ndarray:
    rounded = np.asarray(values).astype("<f4")
    if not np.isfinite(rounded).all():
        raise MocapError("the clip's lengths are too large for glTF")
    return rounded


def packed_times(seconds: Floats, error: float = 0.0, exact: Bools | None = None) -> Packed:
    times = Packed(single(seconds))
    if error:
        times = packed_vectors(times.values[:, None], error, exact)
        times = times._replace(values=times.values[:, 0])
    if (times.values[1:] <= times.values[:-1]).any():
        raise MocapError("the keys are too close in time for glTF, whose times have seven digits")
    return times


def packed_keys(
    track: Track,
    times: Packed,
    frame_time: float,
    scale: float,
    error: float = 0.0,
    exact: Bools | None = None,
    filtered: bool = True,
) -> PackedKeys:
    """A playable track, with its values times `scale`. Linear ones may be off by `error`, in its own units.

    Only `filtered` keys, which need meshopt, have a choice of bits. Without, a rotation may still be int16.
    """
    if track.curve == CUBIC and track.tangents is not None:
        arriving, leaving = np.moveaxis(track.tangents / frame_time, 1, 0)
        rows = single(np.stack([arriving, track.values, leaving], axis=1) * scale)
        return PackedKeys(times, Packed(rows.reshape(-1, rows.shape[2])), "CUBICSPLINE")
    turns = track.target is Part.ROTATION
    # Players should take the short arc anyway, but not all do.
    values = single((quaternions.sign_aligned(track.values) if turns else track.values) * scale)
    packed = Packed(values)
    if error and filtered:
        exact = np.zeros(len(values), bool) if exact is None else exact
        packed = (packed_rotations if turns else packed_vectors)(values, error * scale, exact)
    elif error > 1 / _INT16 and turns:
        packed = Packed(np.rint(values.astype(float) * _INT16).astype("<i2"))
    return PackedKeys(times, packed, "STEP" if track.curve == STEP else "LINEAR")
