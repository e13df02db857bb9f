"""A reduction's keys as FBX is to hold them: straight, and within the bounds or the count once split."""

import math
from dataclasses import replace

import numpy as np

from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths.arrays import frozen
from mocapstudio.model.animation import Animation
from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import Tick, UsageError, counted, within
from mocapstudio.reduction.bounds import Bounds
from mocapstudio.reduction.fbx_splitting import Splitter
from mocapstudio.reduction.poses import is_slerp
from mocapstudio.reduction.reduce import reduce_task
from mocapstudio.reduction.result import FittedKeys, possible_keys
from mocapstudio.reduction.settings import parse_ratio
from mocapstudio.reduction.task import Task

_SHARES_OF_A_COUNT = (0.85, 0.93, 0.7, 0.5, 1.0)  # for the fit, tried in turn; splits take the rest
_EDITS_KEPT_TO = 5e-4  # of the skeleton's span: about a millimetre for an adult


def fbx_keys(reduction: FittedKeys, centimetres: float, tick: Tick) -> tuple[Task, Animation]:
    """The task with the settings that FBX can meet, and keys as `euler_keys` makes them."""
    task, settings, animation = reduction._task, reduction._task.settings, reduction.animation
    is_straight = is_slerp(settings.choice) if settings.whole_poses else settings.track_curve == "linear"
    if not is_straight:
        mode = "poses" if settings.whole_poses else None
        task = replace(task, settings=replace(settings, mode=mode, curve="linear", method=None))
    source, bounds = task.source, task.promised
    if task.tolerance is None:
        most = settings.count or math.floor(parse_ratio(settings.ratio or 1) * possible_keys(task) + 1e-9)
        if reduction.keys <= most:
            return task, _within_count(task, most, centimetres, tick)
        # More keys than were asked for have been edited by hand, and are themselves what must be played.
        source = sample(animation)
        tolerances = np.full(len(source.skeleton), _EDITS_KEPT_TO * (skeleton_span(source) or 1.0))
        bounds = Bounds(frozen(tolerances), math.radians(1))
    elif not is_straight:
        animation, tick = reduce_task(task, within(tick, 0, 0.6)).animation, within(tick, 0.6, 1)
    splitter = Splitter(
        source, animation, settings.whole_poses, centimetres, is_edited=task.tolerance is None
    )
    return task, splitter.split(bounds, tick)


def _within_count(task: Task, most: int, centimetres: float, tick: Tick) -> Animation:
    """Bounds that were promised come first. Spare keys then bring every player to the fit's own error."""
    for share in _SHARES_OF_A_COUNT:
        settings = replace(task.settings, count=max(int(most * share), 1), ratio=None)
        try:
            fitted = reduce_task(replace(task, settings=settings), within(tick, 0, 0.9))
        except UsageError:  # the clip needs more than that
            continue
        reached = max(fitted.position_max / task.report_scale, 1e-7 * (skeleton_span(task.source) or 1.0))
        wanted = replace(task.promised, tolerances=frozen(np.minimum(task.promised.tolerances, reached)))
        splitter, last = (
            Splitter(task.source, fitted.animation, settings.whole_poses, centimetres),
            within(tick, 0.9, 1),
        )
        splitter.split(task.promised, last)
        splitter.split(wanted, last, most)
        keys = splitter.split(task.promised, last)
        if splitter.count <= most:
            return keys
    what = counted(most, "key pose" if task.settings.whole_poses else "key")
    raise UsageError(f"in FBX, {what} cannot hold this clip with the pins and bounds given")
