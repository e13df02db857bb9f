"""A clip at another frame rate."""

import math
import numbers

import numpy as np

from mocapstudio.interpolation.sampling import between_frames
from mocapstudio.model.clip import Clip
from mocapstudio.model.sizes import check_resampled_size
from mocapstudio.problems import UsageError


def check_rate(fps: float) -> None:
    if not (isinstance(fps, numbers.Real) and 1e-6 <= float(fps) <= 1e6):
        raise UsageError(f"the new frame rate must be from 0.000001 to 1,000,000, not {fps!r}")


def resampled_count(frame_count: int, step: float) -> int:
    """How many frames it takes to reach the last, when each is `step` of the old ones on."""
    return max(math.ceil((frame_count - 1) / step - 1e-6), min(frame_count - 1, 1)) + 1


def resampled(clip: Clip, fps: float) -> Clip:
    """`clip` at `fps`, by slerp and straight lines between its frames.

    The first and last poses are kept. Where the end falls between two new frames, the later one shows it.
    """
    check_rate(fps)
    if not clip.frame_count:
        return clip
    step, last = 1 / (clip.frame_time * fps), clip.frame_count - 1
    count = resampled_count(clip.frame_count, step)
    check_resampled_size(fps, count, clip.frame_count, len(clip.skeleton))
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
