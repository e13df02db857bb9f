"""The figures on the stage, ready to pose."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mocapstudio.interpolation.sampling import between_frames
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.render.figures import Mannequin
from mocapstudio.render.framing import Framing


@dataclass(frozen=True, eq=False)
class Cast:
    motions: Mapping[str, Motion]  # by label, the original first
    captions: Mapping[str, str]  # a line to show under a label
    framing: Framing
    mannequin: Mannequin
    error_scale: float  # the error, in file units, at the top of the colour scale


def pose_at(motion: Motion, frame: float) -> Clip:
    """One pose. Between two frames it lies between their poses."""
    before = min(math.floor(frame), motion.frame_count - 1)
    if frame - before < 1e-3 or before == motion.frame_count - 1:
        return motion.at(np.array([before]))
    blended = between_frames(motion.at(np.array([before, before + 1])), np.array([frame - before]))
    return Clip.from_transforms(motion.skeleton, motion.frame_time, blended)
