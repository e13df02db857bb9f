"""Marker paths to export, worked out a few frames at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths.arrays import CHUNK_POSES, Floats, Ints, in_chunks
from mocapstudio.model.clip import Motion
from mocapstudio.model.markers import Marker, marker_positions
from mocapstudio.model.units import Unit
from mocapstudio.problems import MocapError, UsageError, counted


@dataclass(frozen=True)
class Traces:
    """Markers on one or more named motions of the same skeleton, from frame `start` to `end` inclusive.

    Lengths come out in centimetres if the file's `unit` is known, and otherwise in file units.
    """

    motions: Mapping[str, Motion]
    markers: tuple[Marker, ...]
    start: int
    end: int
    unit: Unit | None = None
    progress: Callable[[float], None] | None = None  # told how far each run of frames is through all motions

    def __post_init__(self) -> None:
        if not self.motions or not self.markers:
            raise UsageError(f"there is no {'marker' if self.motions else 'motion'} to trace")
        if not 0 <= self.start <= self.end < self.first_motion.frame_count:
            raise UsageError(f"the clip has too few frames to trace frames {self.start} to {self.end}")

    @property
    def first_motion(self) -> Motion:
        return next(iter(self.motions.values()))

    @property
    def frame_time(self) -> float:
        return self.first_motion.frame_time

    @property
    def frame_count(self) -> int:
        return self.end - self.start + 1

    def chunks(self, label: str) -> Iterator[tuple[Ints, Floats]]:
        """Runs of frames, each with its world positions `(frames, markers, 3)`."""
        for frames in self._runs():
            yield frames, self._positions(label, frames)

    def positions(self, label: str) -> Floats:
        """World positions on every frame, `(frames, markers, 3)`."""
        return np.concatenate([positions for _, positions in self.chunks(label)])

    def chunks_with_rates(self, label: str) -> Iterator[tuple[Ints, Floats, Floats, Floats]]:
        """Runs of frames with positions, velocities and accelerations, per second.

        The rates are those of the parabola through a frame and its two neighbours, or at either end of
        the range, through the nearest three frames. Nothing outside the range is used.
        """
        if self.frame_count < 3:
            raise MocapError(
                f"too few frames for velocities or accelerations ({counted(self.frame_count, 'frame')}); "
                "they take three"
            )
        for frames in self._runs():
            middles = np.clip(frames, self.start + 1, self.end - 1)
            first = middles[0] - 1
            around = self._positions(label, np.arange(first, middles[-1] + 2))
            before, middle, after = (around[middles + step - first] for step in (-1, 0, 1))
            with np.errstate(all="ignore"):
                bend = before - 2 * middle + after
                slope = (after - before) / 2 + bend * (frames - middles)[:, None, None]
                velocities, accelerations = slope / self.frame_time, bend / self.frame_time**2
            yield frames, around[frames - first], self._finite(velocities), self._finite(accelerations)

    def _runs(self) -> Iterator[Ints]:
        width = len(self.first_motion.skeleton) + len(self.markers)
        # Only positions are kept, so more fit than where whole transforms are.
        return in_chunks(np.arange(self.start, self.end + 1), width, 3 * CHUNK_POSES)

    def _positions(self, label: str, frames: Ints) -> Floats:
        if self.progress:
            within = float(frames[0] - self.start) / self.frame_count
            self.progress((list(self.motions).index(label) + within) / len(self.motions))
        with np.errstate(all="ignore"):
            positions = marker_positions(self.motions[label].at(frames), self.markers)
            return self._finite(positions * (self.unit.centimetres if self.unit else 1.0))

    def _finite(self, values: Floats) -> Floats:
        """But for NaN in a marker's gaps."""
        if (
            np.isinf(values).any()
            if self.first_motion.skeleton.is_marker_set
            else not np.isfinite(values).all()
        ):
            raise MocapError("the clip's lengths are too large to compute with")
        return values
