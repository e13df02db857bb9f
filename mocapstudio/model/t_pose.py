"""Finding the calibration pose that some converters put in front of a capture."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.clip import Clip

# The first step must turn the joints this far on average, and this many times further than the steps after.
_LEAST_JUMP_DEGREES = 4.0
_LEAST_RATIO = 4.0
_STEPS_COMPARED = 8
_JOINTS_OF_A_BODY = 32
_APART = 4.0  # times the second step


def has_added_t_pose(clip: Clip) -> bool:
    """Whether frame 0 is a pose from which the motion jumps away, as in the CMU conversions."""
    if not _can_jump(clip):
        return False
    steps = _first_steps(clip)
    # Fingers and a face may far outnumber the joints of the body, and hardly move.
    busiest = np.argsort(steps.max(axis=0))[-_JOINTS_OF_A_BODY:]
    return bool(_jumps(steps.mean(axis=1)) or _jumps(steps[:, busiest].mean(axis=1)))


def first_moving_frame(clip: Clip) -> int:
    """1 if frame 0 is a pose put in front of the motion, which nothing may blend with it."""
    if not has_reference_pose(clip):
        return 0
    rotations = clip.at(slice(0, 3)).rotations
    first, second = quaternions.angle_between(rotations[1:], rotations[:-1]).max(axis=1)
    return int(has_added_t_pose(clip) or first > _APART * second)


def has_reference_pose(clip: Clip) -> bool:
    """Whether frame 0 stands apart from the motion, if only in a few joints, as Second Life's does."""
    if not _can_jump(clip):
        return False
    turns = [column for column, (_, channel) in enumerate(clip.skeleton.columns) if channel.turns]
    is_at_rest = not clip.at(slice(0, 1)).coordinates[0, turns].any()
    return is_at_rest or has_added_t_pose(clip) or bool(_jumps(_first_steps(clip)).any())


def _can_jump(clip: Clip) -> bool:
    return clip.frame_count >= 3 and len(clip.skeleton.turning) > 0


def _first_steps(clip: Clip) -> Floats:
    """In degrees, `(steps, joints)`."""
    rotations = clip.at(slice(0, _STEPS_COMPARED + 2)).rotations[:, clip.skeleton.turning]
    return np.degrees(quaternions.angle_between(rotations[1:], rotations[:-1]))


def _jumps(steps: Floats) -> Bools:
    # A large second step means a glitch on frame 1, or a quick start, and not a pose apart from the rest.
    usual = np.maximum(steps[1], np.median(steps[1:], axis=0))
    return steps[0] > np.maximum(_LEAST_JUMP_DEGREES, _LEAST_RATIO * usual)
