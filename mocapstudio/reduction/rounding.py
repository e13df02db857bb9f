"""Room for rounding: to float32, in which glTF stores times, values and tangents, or to fewer bits."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, in_chunks
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import MocapError, Tick
from mocapstudio.reduction.bounds import Bounds, all_samples, allowance

_EPSILON = float(np.finfo(np.float32).eps)
# Where rounding would take more of a bound than this, the bound is left to formats that do not round.
_MOST_GIVEN_UP = 0.75
QUANTISED_SHARE = 0.03  # of the bounds, left for rounding keys to few bits
_INT16_NOISE = 4e-5  # of the skeleton's span, however many bits are kept


def rounded_frames(frames: Floats, frame_time: float) -> Floats:
    """Key frames as float32 seconds hold them, if those can tell them apart."""
    rounded = (frames * frame_time).astype(np.float32).astype(float) / frame_time
    return rounded if np.isfinite(rounded).all() and (np.diff(rounded) > 0).all() else frames


class Rounding:
    """How far rounding could move the poses of a clip, frame by frame."""

    def __init__(self, source: Clip, tick: Tick, quantised: bool = False) -> None:
        frames, skeleton = source.frame_count, source.skeleton
        moves, turns, size = np.zeros(frames + 1), np.zeros(frames + 1), 0.0
        with np.errstate(all="ignore"):
            for chunk in in_chunks(np.arange(frames), len(skeleton)):
                tick(chunk[0] / frames)
                part = source.at(slice(chunk[0], chunk[-1] + 2))
                positions, steps = part.positions(), slice(chunk[0] + 1, chunk[0] + part.frame_count)
                moved = np.diff(positions, axis=0)
                moves[steps] = np.sqrt(quaternions.dot(moved, moved).max(axis=1))
                turns[steps] = quaternions.angle_between(part.rotations[1:], part.rotations[:-1]).max(axis=1)
                size = max(size, float(np.abs(positions).max()))
        # A rounded key time shifts the curve. A fitted curve may be steeper than the frames around it.
        seconds = np.minimum(np.arange(1, frames + 1) * source.frame_time, 1e30).astype(np.float32)
        shift = 1.5 * np.spacing(seconds) / source.frame_time
        noise = _EPSILON * (2 + np.sqrt(skeleton.depths.max()))
        if not size < 1e100:
            raise MocapError("the clip's lengths are too large to compute with")
        self._reserve = QUANTISED_SHARE if quantised else 0.0
        self.size = size  # the largest coordinate
        self.turns = turns[1:-1]  # the largest turn of any joint from each frame to the next
        self._lengths = shift * np.maximum(moves[:-1], moves[1:]) + noise * size
        self._lengths += _INT16_NOISE * skeleton_span(source) if quantised else 0.0
        self._angles = shift * np.maximum(turns[:-1], turns[1:]) + 8 * _EPSILON

    def room(self, bounds: Bounds) -> Floats:
        """For each sample, the multiple of the bounds that a fit may use and still hold them once rounded."""
        tightest = bounds.tolerances_on(all_samples(len(self._lengths))[::2]).min(axis=1)
        lengths = (self._lengths + bounds.radii.max() * self._angles) / tightest
        lost = np.minimum(
            np.maximum(lengths, self._angles / bounds.max_angle) + self._reserve, _MOST_GIVEN_UP
        )
        samples = all_samples(len(lost))
        return allowance(samples) - np.maximum(lost[samples // 2], lost[(samples + 1) // 2])
