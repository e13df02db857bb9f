"""From a clip and settings to reduced keys."""

import math
from dataclasses import replace

import numpy as np

from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths.arrays import frozen
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import bridged, bridged_for
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import MocapError, Tick, UsageError, counted, notice, silent, warn, within
from mocapstudio.reduction import poses
from mocapstudio.reduction.bounds import Bounds, Deviation, Judge
from mocapstudio.reduction.counting import tightest_within
from mocapstudio.reduction.players import PLAYERS, programs
from mocapstudio.reduction.result import (
    FittedKeys,
    count_keys,
    loose_midpoints,
    possible_keys,
    require_bounds,
    summarise,
)
from mocapstudio.reduction.rounding import Rounding
from mocapstudio.reduction.settings import DEFAULT_MAX_ANGLE, Settings, parse_ratio
from mocapstudio.reduction.source_tracks import SourceTracks
from mocapstudio.reduction.task import Task, make_task
from mocapstudio.reduction.tracks import reduce_tracks

# With a count, the default angle gives way once the tolerance passes this share of the skeleton's span.
_SPAN_SHARE_AT_DEFAULT_ANGLE = 0.01


def reduce_clip(clip: Clip, settings: Settings, progress: Tick | None = None) -> FittedKeys:
    task, tick = make_task(bridged_for(clip, "a reduction"), settings), progress or silent
    if settings.start is None and task.end > 0 and has_added_t_pose(clip):
        notice("frame 0 is an added T-pose; it is kept, at the cost of some keys (--start 1 leaves it out)")
    if task.promised.planted is not None and not task.promised.planted.any():
        warn("no foot was found that stays still, so the tolerance of planted feet bounds nothing")
    asked, rate = settings.resample or frame_rate(clip.frame_time), frame_rate(task.source.frame_time)
    if settings.player and not math.isclose(asked, rate):
        notice(
            f"the clip is reduced at {rate:g} fps, the nearest that {PLAYERS[settings.player].program} keeps"
        )
    reduction = reduce_task(task, tick)
    if settings.curve == "cubic" and settings.for_players and not settings.whole_poses:
        notice(
            f"in glTF, cubic keys hold their bounds in {programs('cubic')}, but not in "
            f"{programs('cubic', holding=False)}; smooth keys hold in {programs('smooth')}, "
            "and linear ones in all"
        )
    if halves := sum(int(np.count_nonzero(track.times % 1)) for track in reduction.animation.tracks):
        notice(f"to follow sudden moves, the curves have {counted(halves, 'key')} halfway between frames")
    if loose := loose_midpoints(task, reduction._deviation):
        others = f" (and after {counted(len(loose) - 1, 'other frame')})" if loose[1:] else ""
        warn(
            f"between frames {loose[0]} and {loose[0] + 1}{others}, {reduction.method} strays more than "
            "twice the tolerance even with both as keys; the bound holds on every frame"
        )
    return reduction


def reduce_task(task: Task, tick: Tick) -> FittedKeys:
    tick(0.0)
    reducer = _Reducer(task, within(tick, 0, 0.02))
    with np.errstate(all="ignore"):  # overflow is reported once, by the judge
        if task.tolerance is None:
            animation, deviation = reducer.to_count(within(tick, 0.02, 1))
        else:
            animation, deviation = reducer.to_bounds(task.promised, within(tick, 0.02, 1))[1]
    is_exact = not task.settings.whole_poses or task.settings.choice.method.passes_through_keys
    medium = "float64 numbers" if is_exact else f"{task.settings.choice.label}, which misses its own keys"
    require_bounds(task, deviation, medium, "loosen it")
    tick(1.0)
    return summarise(task, animation, deviation)


def reassess(animation: Animation, clip: Clip, settings: Settings) -> FittedKeys:
    """The result that holds an `animation` made earlier from `clip` with these settings, measured afresh."""
    task = make_task(bridged(clip), settings)
    if animation.frame_count != task.source.frame_count or len(animation.skeleton) != len(clip.skeleton):
        raise MocapError("the reduced keys were not made from this clip and range")
    return summarise(task, animation, Judge(task.source, task.promised).measure(Sampler(animation)))


class _Reducer:
    """What the attempts at one task share."""

    def __init__(self, task: Task, tick: Tick) -> None:
        self._task = task
        self._settings = task.settings
        self._rounding = Rounding(task.source, tick, task.settings.is_compressed)
        is_one_pass = task.tolerance is not None and poses.is_slerp(task.settings.choice)
        self._judge = Judge(task.source, task.promised, task.settings.whole_poses and not is_one_pass)
        self._rig = None if task.settings.whole_poses else SourceTracks(task.source, task.kept)

    def to_bounds(self, bounds: Bounds, tick: Tick) -> tuple[int, tuple[Animation, Deviation]]:
        task, judge, room = self._task, self._judge.with_bounds(bounds), self._rounding.room(bounds)
        if self._rig is None:
            keys, animation, deviation = poses.reduce_poses(
                judge, self._settings.choice, room, task.pinned, self._settings.for_players, tick
            )
            return len(keys), (animation, deviation)
        curve = self._settings.track_curve
        animation, deviation = reduce_tracks(self._rig, judge, self._rounding, task.pinned, curve, tick)
        return count_keys(animation), (animation, deviation)

    def to_count(self, tick: Tick) -> tuple[Animation, Deviation]:
        task, settings = self._task, self._settings
        count = settings.count or math.floor(parse_ratio(settings.ratio or 1) * possible_keys(task) + 1e-9)
        span = skeleton_span(task.source) or self._rounding.size or 1.0
        size = max(span, self._rounding.size, float(task.promised.radii.max()))

        def attempt(tolerance: float, tick: Tick) -> tuple[int, tuple[Animation, Deviation]]:
            degrees = DEFAULT_MAX_ANGLE * max(1.0, tolerance / (_SPAN_SHARE_AT_DEFAULT_ANGLE * span))
            angle = math.radians(settings.max_angle or min(degrees, 180.0))
            tolerances = frozen(np.minimum(task.promised.tolerances, tolerance))
            return self.to_bounds(replace(task.promised, tolerances=tolerances, max_angle=angle), tick)

        limits = (1e-7 * size, 1e4 * size)
        guess = max(0.004 * span, limits[0])
        keys, (animation, deviation) = tightest_within(count, attempt, guess, limits, within(tick, 0, 0.95))
        last = within(tick, 0.95, 1)
        if keys > count and not settings.pin and task.pinned.any():  # it outranks a seam or a first pose
            return _Reducer(replace(task, pinned=np.zeros_like(task.pinned)), silent).to_count(last)
        if keys > count:
            has_bounds = settings.max_angle or settings.joint_tolerances or settings.pin or settings.planted
            what = "key pose" if settings.whole_poses else "key"
            floor = "the first frame and the last" if settings.whole_poses else "one for each track"
            raise UsageError(
                f"{counted(count, what)} cannot hold this clip: it needs at least {keys:,} "
                f"({100 * keys / max(possible_keys(task), keys):.2g}%), "
                f"{'with the pins and bounds given' if has_bounds else floor}"
            )
        if settings.whole_poses and animation.tracks:
            found = poses.Posed(animation._pose_times.astype(np.int64), animation, deviation)
            judge = self._judge.with_bounds(
                replace(task.promised, tolerances=np.full(len(task.source.skeleton), span))
            )
            fuller = poses.with_more_keys(judge, settings.choice, found, count, lambda _: last(0)).animation
            if (measured := self._judge.measure(Sampler(fuller), last)).ratios[::2].max() <= 1:
                return fuller, measured
        return animation, self._judge.measure(Sampler(animation), last)
