"""Finding the frames on which the whole figure was lost, such as a tracker's rows of zeros."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, runs_of
from mocapstudio.model.clip import Clip
from mocapstudio.model.faults import Faults
from mocapstudio.model.roots import figure_roots

_LONGEST_BLANK = 1.0  # seconds of zeros that are bridged
_AROUND = 5  # frames on either side
_STANDS_OUT = 4.0  # times a joint's usual step there


def dropouts(clip: Clip, faults: Faults) -> Bools:
    """A root's glitches and bursts in which most joints leap too, and rows of zeros between its jumps."""
    skeleton, is_lost = clip.skeleton, np.zeros(clip.frame_count, bool)
    if not len(skeleton.turning):
        return is_lost
    roots = {skeleton.names[node] for node in figure_roots(skeleton)}
    is_suspect = is_lost.copy()
    is_suspect[[it.frame for it in faults.glitches if it.joint in roots]] = True
    for burst in (it for it in faults.bursts if it.joint in roots):
        is_suspect[burst.start : burst.end + 1] = True
    for run in runs_of(is_suspect):
        is_lost[run] = _most_joints_leap(clip, run, is_suspect)
    leaps = {it.frame for it in faults.jumps if it.joint in roots}
    for run in runs_of(np.count_nonzero(clip.coordinates, axis=1) == 0):
        is_brief = (run.stop - run.start) * clip.frame_time <= _LONGEST_BLANK
        is_inside = run.start > faults.t_pose and run.stop < clip.frame_count
        if is_brief and is_inside and ({run.start, run.stop} <= leaps or is_suspect[run].all()):
            is_lost[run] = True
    return is_lost


def _most_joints_leap(clip: Clip, run: slice, is_suspect: Bools) -> bool:
    around = slice(first := max(run.start - 1 - _AROUND, 0), run.stop + 1 + _AROUND)
    rotations, is_good = clip.rotations[around][:, clip.skeleton.turning], ~is_suspect[around]
    steps = quaternions.angle_between(rotations[1:], rotations[:-1])
    if not len(usual := steps[is_good[1:] & is_good[:-1]]):
        return False
    moves = (rotations != rotations[0]).any(axis=(0, 2))
    leap = np.minimum(steps[run.start - 1 - first], steps[run.stop - 1 - first])
    return bool(2 * (leap > _STANDS_OUT * np.median(usual, axis=0))[moves].sum() > moves.sum())
