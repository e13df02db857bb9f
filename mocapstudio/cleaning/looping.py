"""Finding the stretch of a clip that repeats best, and closing it."""

import numpy as np

from mocapstudio.cleaning.placing import carriers, centre_path, into_parent
from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.loops import is_loop
from mocapstudio.model.marker_sets import bridged, gathered
from mocapstudio.model.roots import in_figures
from mocapstudio.model.t_pose import first_moving_frame
from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import UsageError, counted

SHORTEST, _LONGEST = 0.4, 5.0  # seconds
_FEWEST_STEPS = 3
_SEARCH_RATE = 30  # poses a second, before the ends are refined
_LOOK_AHEAD = 0.1  # seconds, over which a difference in speed counts as one in position
_NEAR_ENOUGH = 1e-4  # of a cycle's own variance; among seams this good, the shortest cycle wins
_TWIST_REACH = 0.03  # of the skeleton's span: how far from a joint its own turning is seen
_EASING = 0.1  # seconds on either side of the seam, over which the speeds come to agree
_ROUNDING = 1e-7


def best_cycle(clip: Clip, up: Floats) -> tuple[int, int]:
    """The two frames that are most alike in pose and speed, for the amount of motion between them."""
    first, rate = first_moving_frame(clip), 1 / clip.frame_time
    if (count := clip.frame_count - first) <= _FEWEST_STEPS:
        raise UsageError(f"--loop needs {_FEWEST_STEPS + 1} frames or more, not {counted(count, 'frame')}")
    moving = clip.at(slice(first, None))
    stride = max(min(int(rate / _SEARCH_RATE), count // 20), 1)
    poses = _poses(moving, up)
    frames = np.arange(count)
    before, after = np.maximum(frames - stride, 0), np.minimum(frames + stride, count - 1)
    speeds = (poses[after] - poses[before]) / (after - before)[:, None]
    states = np.concatenate([poses, speeds * _LOOK_AHEAD * rate], axis=1, dtype=np.float32)
    sums, squares = (
        np.cumsum(np.insert(each, 0, 0, axis=0), axis=0) for each in (poses, quaternions.dot(poses, poses))
    )
    is_closed = np.square(poses[0] - poses[-1]).sum() <= _NEAR_ENOUGH * squares[-1] / count
    if not squares[-1] > 0 or (is_closed and count <= _LONGEST * rate):
        return first, clip.frame_count - 1

    def best(starts: range, lengths: range) -> tuple[int, int]:
        found = []
        for length in lengths:
            if len(fitting := range(starts.start, min(starts.stop, count - length), starts.step)):
                a, b = (slice(fitting.start + n, fitting.stop + n, fitting.step) for n in (0, length))
                seams, means = states[a] - states[b], (sums[b] - sums[a]) / length
                variances = (squares[b] - squares[a]) / length - quaternions.dot(means, means)
                # Standing still has no seam, and is no cycle.
                costs = (
                    np.einsum("ij,ij->i", seams, seams) + _NEAR_ENOUGH * squares[-1] / count
                ) / np.maximum(variances, 1e-12 * squares[-1] / count)
                found.append((costs.min() * length**0.5, fitting[costs.argmin()], length))
        return min(found)[1:]

    shortest = min(max(round(SHORTEST * rate), _FEWEST_STEPS), count - 1)
    longest = min(max(round(_LONGEST * rate), shortest), count - 1)
    start, length = best(range(0, count, stride), range(shortest, longest + 1, stride))
    start, length = best(
        range(max(start - stride, 0), start + stride + 1),
        range(max(length - stride, shortest), length + stride + 1),
    )
    return first + start, first + start + length


def _poses(clip: Clip, up: Floats) -> Floats:
    """A row a frame, of places around the figure's middle, less their means."""
    path = (centre_path(clip) * (up == 0))[:, None]
    if clip.skeleton.is_marker_set:
        # Not force plates or stray points, nor markers that would be made up for much of the time.
        seen = np.nan_to_num(clip.translations) == gathered(clip).translations
        counts = seen.all(axis=-1).sum(axis=0) * (np.abs(np.diff(clip.translations, axis=0)) > 0).any(
            axis=(0, 2)
        )
        poses = bridged(clip).translations[:, counts >= np.median(counts)] - path
    else:
        matrices = clip.world_matrices()[:, in_figures(clip.skeleton)]
        axes = matrices[..., :2] / np.maximum(
            np.linalg.norm(matrices[..., :2], axis=-2, keepdims=True), 1e-300
        )
        reach = _TWIST_REACH * (skeleton_span(clip) or 1.0)
        poses = np.concatenate([(matrices[..., 3] - path)[..., None], reach * axes], axis=-1)
    return (poses - poses.mean(axis=0)).reshape(len(poses), -1)


def closed(cycle: Clip, up: Floats, travels: bool) -> Clip:
    """With its last pose the same as its first, at the same speed; but further on, if it `travels`.

    A cycle that is a loop already keeps its speeds: a sharp turn at its seam is meant, as any other is.
    """
    transforms, (last, easing) = editable(cycle), _shares(cycle)
    easing *= not is_loop(cycle)
    path, onward = centre_path(cycle), np.zeros(cycle.translations.shape[1:])
    travel = np.tile((path[-1] - path[0]) * (up == 0) * travels, (cycle.frame_count, 1))
    for node in carriers(cycle):
        onward[node] = into_parent(cycle, node, travel)[-1]
    for values in transforms:
        if values is not None:
            nodes = (values != values[:1]).any(axis=(0, 2))
            moving, sign = values[:, nodes], np.ones((1, 1))
            if values.shape[-1] == 4:  # after a whole turn, a quaternion is its own negative
                moving = quaternions.sign_aligned(moving)
                sign = np.where(quaternions.dot(moving[0], moving[-1]) < 0, -1.0, 1.0)[:, None]
            seam = sign * moving[0] + (onward[nodes] if values is transforms.translations else 0) - moving[-1]
            moving += last * np.where(np.abs(seam) > _ROUNDING, seam, 0)
            kink = np.nan_to_num(sign * (moving[1] - moving[0]) - (moving[-1] - moving[-2])) / 2
            values[:, nodes] = moving - easing * sign * kink - easing[::-1] * kink
    return revised(cycle, transforms)


def _shares(cycle: Clip) -> tuple[Floats, Floats]:
    """For each frame: how far along it is, and a bump that leaves frame 0 by one a frame and dies away."""
    frames = np.arange(cycle.frame_count, dtype=float)[:, None, None]
    reach = max(min(_EASING / cycle.frame_time, (cycle.frame_count - 1) / 2), 1.5)
    bump = frames * np.maximum(1 - frames / reach, 0) ** 2
    return frames / (cycle.frame_count - 1), bump / bump[1]
