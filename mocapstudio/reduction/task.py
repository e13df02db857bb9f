"""Settings applied to one clip: its range, its pins, and the bounds in its own units."""

import math
import numbers
from dataclasses import dataclass, replace

import numpy as np

from mocapstudio.interpolation.keying import frame_range
from mocapstudio.interpolation.resampling import resampled
from mocapstudio.maths.arrays import Bools, Floats, frozen
from mocapstudio.model.animation import Part
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.loops import is_loop
from mocapstudio.model.t_pose import has_reference_pose
from mocapstudio.model.units import Unit, parse_unit, real_unit
from mocapstudio.problems import UsageError, quoted, warn
from mocapstudio.reduction.bounds import Bounds
from mocapstudio.reduction.settings import DEFAULT_MAX_ANGLE, Length, Settings


@dataclass(frozen=True, eq=False)
class Task:
    settings: Settings
    clip: Clip
    source: Clip  # the range alone, at the rate asked for
    start: int
    end: int
    pinned: Bools
    tolerance: float | None  # in file units
    promised: Bounds  # with a count or a ratio, only what was asked for besides
    file_unit: Unit | None  # as given, or guessed because a length needed it
    kept: frozenset[tuple[int, Part]] = frozenset()  # by node: tracks that follow the source, unfitted

    @property
    def step(self) -> float:
        """How many of the clip's frames go to one of the reduction's."""
        return self.source.frame_time / self.clip.frame_time

    def frame_number(self, frame: float) -> int:
        """The clip's nearest frame to one of the reduction's."""
        return min(self.start + round(frame * self.step), self.end)

    @property
    def report_scale(self) -> float:
        """From file units to those of reports, which are centimetres only if the file's unit was given."""
        return 1.0 if self.settings.unit is None else parse_unit(self.settings.unit).centimetres


def make_task(clip: Clip, settings: Settings, skin: Floats | None = None) -> Task:
    """`skin` is a shell for each node."""
    first, last = frame_range(clip, settings.start, settings.end)
    cut = clip.at(slice(first, last + 1))
    source = resampled(cut, rate) if (rate := settings.new_rate(clip.frame_time)) else cut
    pins = [*settings.pin]
    for frame in pins:
        if not (isinstance(frame, numbers.Real) and frame % 1 == 0):
            raise UsageError(f"a pinned frame is a whole number, not {frame!r}")
        if not first <= frame <= last:
            raise UsageError(
                f"the pinned frame {frame} is outside the range, whose frames are {first} to {last}"
            )
    if has_reference := first == 0 and has_reference_pose(cut):
        pins.append(0)
    for begin in range(1 + has_reference):
        if is_loop(cut, begin):
            pins += [first + begin, last]
    pinned, step = np.zeros(source.frame_count, dtype=bool), source.frame_time / clip.frame_time
    pinned[[-1 if frame == last else round((frame - first) / step) for frame in pins]] = True

    overall, shell, planted, by_name = settings.lengths()
    needs_unit = any(length and length.is_real for length in (overall, shell, planted, *by_name.values()))
    unit = real_unit(clip, settings.unit) if needs_unit or settings.unit is not None else None

    def in_file_units(length: Length) -> float:
        return length.amount / unit.centimetres if unit and length.is_real else length.amount

    skeleton, tolerance = clip.skeleton, None if overall is None else in_file_units(overall)
    tolerances = np.full(len(skeleton), math.inf if tolerance is None else tolerance)
    for name, length in by_name.items():
        node = skeleton.index(name)
        if tolerance is not None and in_file_units(length) > tolerance:
            warn(f"the tolerance of {quoted(name)} is looser than the overall one, which holds there too")
        tolerances[node] = min(tolerances[node], in_file_units(length))
    for node, parent in enumerate(skeleton.parents):
        if parent >= 0:  # a foot's bound is meant for its toes too
            tolerances[node] = min(tolerances[node], tolerances[parent])
    degrees = settings.max_angle or (180.0 if tolerance is None else DEFAULT_MAX_ANGLE)
    shells = frozen(np.maximum(np.zeros(len(skeleton)) if skin is None else skin, in_file_units(shell)))
    promised = Bounds(
        frozen(tolerances), max(math.radians(degrees), 1e-300), shells if shells.any() else None
    )
    if planted is not None:
        promised = replace(promised, planted=planted_frames(source), planted_tolerance=in_file_units(planted))
    return Task(settings, clip, source, first, last, pinned, tolerance, promised, unit)
