"""Marker paths or joint angles to export, worked out a few frames at a time."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from mocapstudio.maths import streams
from mocapstudio.maths.arrays import CHUNK_POSES, Floats, in_chunks
from mocapstudio.maths.filtering import check_cutoff, choose_cutoff
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.joint_angles import JointAngles
from mocapstudio.model.marker_angles import MarkerAngle, angles_along
from mocapstudio.model.markers import Marker, marker_positions, seen_from
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.sizes import check_resampled_size
from mocapstudio.model.units import Unit
from mocapstudio.problems import MocapError, UsageError, counted

# A long clip's noise is judged on this many stretches of it, of this many frames.
_STRETCHES, _STRETCH = 8, 1500


@dataclass(frozen=True)
class Traces:
    """Markers on one or more named motions of the same skeleton, from frame `start` to `end` inclusive.

    Lengths come out in centimetres if the file's `unit` is known, and otherwise in file units.
    The steps are: measure, filter, take rates, resample. Nothing outside the range is used.
    """

    motions: Mapping[str, Motion]
    markers: tuple[Marker, ...]
    start: int
    end: int
    unit: Unit | None = None
    progress: Callable[[float], None] | None = None  # told how far each run of frames is through all motions
    _: KW_ONLY
    source: Motion | None = None  # what the motions were made from, if not the first of them
    is_cleaned: bool = False  # whether that was, when it was opened
    reference: tuple[int, ...] = ()  # the nodes in whose frame to measure, as `seen_from` takes them
    orders: tuple[str, ...] = ()  # one for each marker, to trace its joint's angles in place of its position
    cutoff: float | None = None  # Hz
    fps: float | None = None  # to resample to
    has_t_pose: bool = False  # whether frame `start` is a still pose, which no step may mix with the motion

    def __post_init__(self) -> None:
        if not self.motions or not self.markers:
            raise UsageError(f"there is no {'marker' if self.motions else 'motion'} to trace")
        if not 0 <= self.start <= self.end < self.first_motion.frame_count:
            raise UsageError(f"the clip has too few frames to trace frames {self.start} to {self.end}")
        if self.cutoff is not None:
            check_cutoff(self.cutoff, self.source_rate)
        if self.fps:
            nodes = len(self.first_motion.skeleton)
            check_resampled_size(self.fps, self.frame_count, self.end - self.start + 1, nodes)

    @property
    def first_motion(self) -> Motion:
        return next(iter(self.motions.values()))

    @property
    def original(self) -> Motion:
        return self.source or self.first_motion

    @property
    def source_rate(self) -> float:
        return frame_rate(self.first_motion.frame_time)

    @property
    def moving(self) -> range:
        """The source's frames in the range, without a T-pose."""
        return range(self.start + self.has_t_pose, self.end + 1)

    @property
    def frame_time(self) -> float:
        """Of the output, as is `frame_count`."""
        return 1 / self.fps if self.fps else self.first_motion.frame_time

    @property
    def frame_count(self) -> int:
        return math.floor((self.end - self.start) / self._step + 1e-6) + 1

    @property
    def _step(self) -> float:
        return self.source_rate / self.fps if self.fps else 1.0

    @property
    def length_unit(self) -> str:
        return "cm" if self.unit else "file units"

    @property
    def value_unit(self) -> str:
        return "deg" if self.orders else self.length_unit

    @property
    def steps(self) -> list[str]:
        """In words, what was done to the plain values."""
        names = [self.first_motion.skeleton.names[node] for node in self.reference]
        return [
            *["cleaned first"] * self.is_cleaned,
            *([f"relative to {', '.join(names)}"] if names else []),
            *([f"filtered at {self.cutoff:g} Hz"] if self.cutoff else []),
            *([f"resampled to {self.fps:g} fps"] if self.fps else []),
        ]

    @property
    def marker_angles(self) -> list[MarkerAngle]:
        return [marker for marker in self.markers if isinstance(marker, MarkerAngle)]

    @cached_property
    def joint_angles(self) -> JointAngles:
        nodes = [self.first_motion.skeleton.index_of_id(marker.joint) for marker in self.markers]
        return JointAngles(nodes, self.orders, self.reference[0] if self.reference else None)

    def clock(self, rows: Floats) -> Floats:
        """The frame and the time of these rows. New frames count from 0, but time is the file's."""
        if self.fps:
            return np.column_stack([rows, self.start * self.first_motion.frame_time + rows / self.fps])
        return np.column_stack([self.start + rows, (self.start + rows) * self.frame_time])

    def chunks(self, label: str, rates: tuple[int, ...] = ()) -> Iterator[tuple[Floats, Floats]]:
        """Runs of row numbers, each with its values `(rows, markers, 3)`, and 3 more for each of `rates`.

        Rate 1 is velocity and 2 is acceleration.
        """
        runs, first = self.on_source_frames(label, rates), 0
        if self.fps:
            places = np.arange(self.frame_count) * self._step
            places = np.where(np.abs(places - places.round()) < 1e-6, places.round(), places)
            places[places < self.has_t_pose] = 0
            runs = streams.sampled(runs, places.clip(max=self.end - self.start))
        for run in runs:
            yield np.arange(first, first := first + len(run), dtype=np.float64), run

    def values(self, label: str) -> Floats:
        """On every frame, `(frames, markers, 3)`."""
        return np.concatenate([values for _, values in self.chunks(label)])

    def on_source_frames(self, label: str, rates: tuple[int, ...] = ()) -> Iterator[Floats]:
        """The values of `chunks` before any resampling."""
        self.require_frames_for(rates)
        motion, number = self.motions[label], list(self.motions).index(label)

        def tick(frame: int) -> None:
            if self.progress:
                self.progress(
                    (number + (frame - self.start) / (self.end + 1 - self.start)) / len(self.motions)
                )

        if self.has_t_pose:
            (pose,) = self._measured(motion, range(self.start, self.start + 1), tick)
            yield np.concatenate([pose, *[0 * pose] * len(rates)], axis=-1)
        runs = self._measured(motion, self.moving, tick)
        if self.cutoff:
            runs = streams.low_passed(runs, self.cutoff, self.source_rate)
        if rates:
            runs = streams.overlapped(runs, 2, lambda values: self._with_rates(values, rates))
        yield from runs

    def require_frames_for(self, rates: tuple[int, ...]) -> None:
        if rates and len(self.moving) < 3:
            raise MocapError(
                f"too few frames for velocities or accelerations ({counted(len(self.moving), 'frame')}); "
                "they take three"
            )

    def cutoff_by_residuals(self) -> float:
        """From the original, so that every method gets the same."""
        frames, stretches = self.moving or range(1), []
        if len(frames) > _STRETCHES * _STRETCH:
            firsts = np.linspace(0, len(frames) - _STRETCH, _STRETCHES, dtype=int).tolist()
            stretches = [frames[first : first + _STRETCH] for first in firsts]
        gap = np.full((1, len(self.markers), 3), np.nan)
        parts = ([*self._measured(self.original, each, int), gap] for each in stretches or [frames])
        return choose_cutoff(np.concatenate([*itertools.chain(*parts)][:-1]), self.source_rate)

    def _measured(self, motion: Motion, frames: range, tick: Callable[[int], object]) -> Iterator[Floats]:
        def clips() -> Iterator[Clip]:
            # Only three numbers a marker are kept, so more fit than where whole transforms are.
            width = len(motion.skeleton) + len(self.markers)
            for run in in_chunks(np.arange(frames.start, frames.stop), width, 3 * CHUNK_POSES):
                tick(int(run[0]))
                with np.errstate(all="ignore"):
                    clip = motion.at(run)
                yield clip

        if self.orders and self.marker_angles:
            return angles_along(clips(), self.marker_angles, self.orders)
        if self.orders and frames:
            return self.joint_angles.along(clips(), self.original.at(np.array(frames[:1])))
        return map(self._positions, clips())

    @np.errstate(all="ignore")
    def _positions(self, clip: Clip) -> Floats:
        positions = self._finite(marker_positions(clip, self.markers))
        if self.reference:
            positions = seen_from(clip, self.reference, positions)
            if not clip.skeleton.is_marker_set and np.isnan(positions).any():
                raise MocapError(
                    "the three joints of --relative-to come into one line, so they give no frame"
                )
        return self._finite(positions * (self.unit.centimetres if self.unit else 1.0))

    @np.errstate(all="ignore")
    def _with_rates(self, values: Floats, rates: tuple[int, ...]) -> Floats:
        """From the parabola through a frame and its neighbours, or at an end, the nearest three."""
        frames, seconds = np.arange(len(values)), self.first_motion.frame_time
        middles = np.clip(frames, 1, len(values) - 2)
        before, middle, after = (values[middles + step] for step in (-1, 0, 1))
        bend = before - 2 * middle + after
        slope = (after - before) / 2 + bend * (frames - middles)[:, None, None]
        found = [self._finite((slope, bend)[rate - 1] / seconds**rate) for rate in rates]
        return np.concatenate([values, *found], axis=-1)

    def _finite(self, values: Floats) -> Floats:
        """But for NaN in a marker's gaps."""
        if (
            np.isinf(values).any()
            if self.first_motion.skeleton.is_marker_set
            else not np.isfinite(values).all()
        ):
            raise MocapError("the clip's lengths are too large to compute with")
        return values
