"""A clip at another frame rate."""

import math

import numpy as np

from mocapstudio.interpolation.sampling import between_frames
from mocapstudio.model.clip import Clip
from mocapstudio.problems import UsageError

_MOST_POSES = 200_000_000  # frames × nodes; about 11 GB


def nominal_rate(frame_time: float) -> float:
    """Frames a second. A frame time such as 0.008333 is 1/120 cut short, and means exactly 120."""
    digits, _, exponent = np.format_float_scientific(frame_time, trim="-").partition("e")
    places = len(digits.replace(".", ""))
    last_place, whole = 10.0 ** (int(exponent) - places + 1), round(1 / frame_time)
    # Exporters round, cut, or carry an error into the last place. Of three places, 0.0334 is NTSC's 29.97.
    most_above = last_place if places > 3 else last_place / 2
    if places >= 3 and whole and -last_place < frame_time - 1 / whole < most_above:
        return float(whole)
    return 1 / frame_time


def resampled(clip: Clip, fps: float) -> Clip:
    """`clip` at `fps`, by slerp and straight lines between its frames.

    The first and last poses are kept. Where the end falls between two new frames, the later one shows it.
    """
    if not 1e-6 <= fps <= 1e6:
        raise UsageError(f"the new frame rate must be from 0.000001 to 1,000,000, not {fps:g}")
    if not clip.frame_count:
        return clip
    step, last = nominal_rate(clip.frame_time) / fps, clip.frame_count - 1
    count = max(math.ceil(last / step - 1e-6), min(last, 1)) + 1
    if count * len(clip.skeleton) > _MOST_POSES:
        raise UsageError(f"at {fps:g} fps the clip would have {count:,} frames, which is too many to hold")
    frames = np.arange(count, dtype=np.float64) * step
    frames[-1] = last
    nearest = np.rint(frames).astype(np.int64)
    if (np.abs(frames - nearest) < 1e-9).all():
        kept = clip.at(nearest)
        if kept.is_from_coordinates:
            return Clip.from_coordinates(clip.skeleton, 1 / fps, kept.coordinates)
    guide = np.full((count, len(clip.skeleton.columns)), np.nan)
    guide[0] = clip.coordinates[0]
    return Clip.from_transforms(clip.skeleton, 1 / fps, between_frames(clip, frames), guide)
