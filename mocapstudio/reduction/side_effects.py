"""What a reduction does that its bounds do not show: sliding feet, and the cost of a lower rate."""

import numpy as np

from mocapstudio.maths.arrays import Floats, in_chunks, runs_of
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.t_pose import has_reference_pose
from mocapstudio.reduction.bounds import Bounds, Judge, Playback, Resampled
from mocapstudio.reduction.task import Task

# The widest pair of points is sought among those farthest along these, which leave no way 20° uncovered.
_DIRECTIONS = np.array([step for step in np.ndindex(5, 5, 5) if step != (2, 2, 2)]) - 2.0


def worst_slide(task: Task, playback: Playback) -> tuple[float, int, int] | None:
    """The farthest that a foot wanders from the source's within one contact, with its node and frame."""
    source = task.source
    planted = planted_frames(source) if task.promised.planted is None else task.promised.planted
    if not len(nodes := np.flatnonzero(planted.any(axis=0))):
        return None
    runs = in_chunks(np.arange(source.frame_count), len(source.skeleton) // 4)
    errors = np.concatenate(
        [(playback.at(run.astype(float)).positions() - source.at(run).positions())[:, nodes] for run in runs]
    )
    return max(
        (_width(errors[contact, column]), node, contact.start)
        for column, node in enumerate(nodes.tolist())
        for contact in runs_of(planted[:, node])
    )


def _width(points: Floats) -> float:
    outer = points[np.unique((points @ _DIRECTIONS.T).argmax(axis=0))]
    return float(np.linalg.norm(outer[:, None] - outer, axis=-1).max())


class _Retimed:
    def __init__(self, playback: Playback, step: float, last: int) -> None:
        self._playback, self._step, self._last = playback, step, last

    def at(self, frames: Floats) -> Clip:
        return self._playback.at(np.minimum(frames / self._step, self._last))


def resampling_errors(task: Task, playback: Playback) -> list[float]:
    """The worst distance on the clip's own frames: of the new rate alone, and of `playback`."""
    cut = task.clip.at(slice(task.start, task.end + 1))
    frames = np.arange(cut.frame_count)
    if task.start == 0 and has_reference_pose(cut):  # the jump from it is no motion
        frames = frames[(frames == 0) | (frames >= task.step)]
    retimed = [
        _Retimed(each, task.step, task.source.frame_count - 1) for each in (Resampled(task.source), playback)
    ]
    judge = Judge(cut, Bounds(np.ones(len(cut.skeleton)), np.pi))
    return [float(found.distances.max()) for found in judge.measure_each(retimed, only=2 * frames)]
