"""Filling the values that a file gives as NaN or infinity."""

from typing import Any

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats, runs_of
from mocapstudio.model.clip import Clip, Filled
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.t_pose import has_added_t_pose

_POSES_COMPARED = 10


def fill(skeleton: Skeleton, frames: Floats, finite: Bools) -> None:
    """In place. A gap that follows an added T-pose holds the first good value, so the two never blend."""
    if not finite[1:2].all():
        held = frames.copy()
        _along_lines(skeleton, held[1:], finite[1:])
        _along_lines(skeleton, held, np.isfinite(held))
        if _starts_with_t_pose(skeleton, held, finite):
            frames[:] = held
            return
    _along_lines(skeleton, frames, finite)


def _starts_with_t_pose(skeleton: Skeleton, held: Floats, finite: Bools) -> bool:
    """Motion goes on during a gap, so frame 0 must be mostly zeros, or stand out at the gap's stride."""
    resumes = 1 + int((2 * finite[1:].sum(axis=1) > finite.shape[1]).argmax())
    angles = held[:, [channel.turns for _, channel in skeleton.columns]]
    is_blank = 2 * np.count_nonzero(angles[0]) < np.count_nonzero(angles[resumes])
    poses = np.vstack([held[:1], held[resumes :: 1 if is_blank else resumes][:_POSES_COMPARED]])
    with np.errstate(all="ignore"):
        return has_added_t_pose(Clip.from_coordinates(skeleton, 1.0, poses))


def _along_lines(skeleton: Skeleton, frames: Floats, finite: Bools) -> None:
    """The short way round for angles."""
    for column in np.flatnonzero(finite.any(axis=0) & ~finite.all(axis=0)).tolist():
        known, missing = np.flatnonzero(finite[:, column]), np.flatnonzero(~finite[:, column])
        following = np.searchsorted(known, missing)
        before, after = known[np.maximum(following - 1, 0)], known[np.minimum(following, len(known) - 1)]
        half_step = frames[after, column] / 2 - frames[before, column] / 2  # halves cannot overflow
        if skeleton.columns[column][1].turns:
            half_step -= 180 * np.rint(half_step / 180)
        half_way = half_step * (missing - before) / np.maximum(after - before, 1)
        frames[missing, column] = frames[before, column] + half_way + half_way


def filled_runs(skeleton: Skeleton, finite: Bools) -> tuple[Filled, ...]:
    """By joint and part, the earliest first."""
    parts: dict[tuple[int, Any], Bools] = {}
    for column in np.flatnonzero(~finite.all(axis=0)).tolist():
        node, channel = skeleton.columns[column]
        key = node, "rotation" if channel.turns else "position" if channel.moves else "scale"
        parts[key] = ~finite[:, column] | parts.get(key, False)
    runs = (
        Filled(skeleton.names[node], part, run.start, run.stop - 1)
        for (node, part), is_missing in parts.items()
        for run in runs_of(is_missing)
    )
    return tuple(sorted(runs, key=lambda it: it.start))
