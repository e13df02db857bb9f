"""The figures on the stage, ready to pose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mocapstudio.interpolation.sampling import poses_at
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.rendering.figures import Mannequin
from mocapstudio.rendering.framing import Framing


@dataclass(frozen=True, eq=False)
class Cast:
    motions: Mapping[str, Motion]  # by label, the original first, with their props
    captions: Mapping[str, str]  # a line to show under a label
    framing: Framing
    mannequin: Mannequin | None  # None for props alone
    error_scale: float  # the error, in file units, at the top of the colour scale


def pose_at(motion: Motion, frame: float) -> Clip:
    """One pose, on a frame or between two."""
    if abs(frame - round(frame)) < 1e-3:
        return motion.at(np.array([min(round(frame), motion.frame_count - 1)]))
    return poses_at(motion, np.array([frame]))
