"""Finding the calibration pose that some converters put in front of a capture."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.model.clip import Clip

# The first step must turn the joints this far on average, and this many times further than the steps after.
_LEAST_JUMP_DEGREES = 4.0
_LEAST_RATIO = 4.0
_STEPS_COMPARED = 8


def has_added_t_pose(clip: Clip) -> bool:
    """Whether frame 0 is a pose from which the motion jumps away, as in the CMU conversions."""
    turning = clip.skeleton.turning
    if clip.frame_count < 3 or not len(turning):
        return False
    rotations = clip.at(slice(0, _STEPS_COMPARED + 2)).rotations[:, turning]
    steps = np.degrees(quaternions.angle_between(rotations[1:], rotations[:-1])).mean(axis=1)
    # A large second step means a glitch on frame 1, or a quick start, and not a pose apart from the rest.
    usual = max(steps[1], np.median(steps[1:]))
    return bool(steps[0] > max(_LEAST_JUMP_DEGREES, _LEAST_RATIO * usual))
