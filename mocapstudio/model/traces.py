"""Marker paths to export, worked out a few frames at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.model.clip import Motion
from mocapstudio.model.markers import Marker, marker_positions
from mocapstudio.problems import MocapError


@dataclass(frozen=True)
class Traces:
    """Markers on one or more named motions of the same skeleton, from frame `start` to `end` inclusive."""

    motions: Mapping[str, Motion]
    markers: tuple[Marker, ...]
    start: int
    end: int
    scale: float = 1.0  # from file units to those of the output

    @property
    def frame_time(self) -> float:
        return next(iter(self.motions.values())).frame_time

    def chunks(self, label: str) -> Iterator[tuple[Ints, Floats]]:
        """Runs of frames, each with its world positions `(frames, markers, 3)`."""
        motion = self.motions[label]
        for frames in in_chunks(
            np.arange(self.start, self.end + 1), len(motion.skeleton) + len(self.markers)
        ):
            with np.errstate(all="ignore"):
                positions = marker_positions(motion.at(frames), self.markers) * self.scale
            if not np.isfinite(positions).all():
                raise MocapError("the clip's lengths are too large to compute with")
            yield frames, positions
