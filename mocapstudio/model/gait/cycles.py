"""Traces over 0 to 100% of the gait cycle, which runs from one contact of a foot to its next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import streams
from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.model.gait.strides import Stride
from mocapstudio.model.traces import Traces

PERCENTS = frozen(np.arange(101))


class Band(NamedTuple):
    """`(percents, markers, values)`. A gap counts for nothing, and the deviation needs two cycles."""

    mean: Floats
    deviation: Floats


@dataclass(frozen=True)
class Cycles:
    """Every method is cut at the same `strides`."""

    traces: Traces
    strides: Sequence[Stride]

    @property
    def feet(self) -> list[str]:
        return sorted({stride.foot for stride in self.strides})

    def strides_of(self, foot: str) -> list[Stride]:
        return [stride for stride in self.strides if stride.foot == foot]

    def off_percent(self, foot: str) -> float | None:
        """Where the foot leaves the ground, on average."""
        shares = [(s.off - s.start) / (s.end - s.start) for s in self.strides_of(foot) if s.off is not None]
        return 100 * float(np.mean(shares)) if shares else None

    def each(self, label: str, foot: str, rates: tuple[int, ...] = ()) -> Iterator[tuple[Floats, Floats]]:
        """For each cycle, its times and its values `(percents, markers, values)`.

        So that cycles can be laid over each other, a world position is measured from the spot on which the
        cycle starts, and an angle loses the whole turns that it has gained since the first cycle.
        """
        traces, strides = self.traces, self.strides_of(foot)
        frames = np.array([np.linspace(stride.start, stride.end, len(PERCENTS)) for stride in strides])
        runs = streams.sampled(traces.on_source_frames(label, rates), frames.ravel() - traces.start)
        first = None
        for stride, own, values in zip(strides, frames, streams.regrouped(runs, len(PERCENTS)), strict=True):
            if traces.orders:
                first = values[..., :3].mean(axis=0) if first is None else first
                values[..., :3] -= 360 * np.rint((values[..., :3].mean(axis=0) - first) / 360)
            elif not traces.reference:
                values[..., :3] -= stride.place
            yield own * traces.first_motion.frame_time, values

    def band(self, label: str, foot: str, rates: tuple[int, ...] = ()) -> Band:
        """By Welford's running sums, so that one cycle is held at a time."""
        count, mean, squares = np.zeros((3, len(PERCENTS), len(self.traces.markers), 3 + 3 * len(rates)))
        for _, values in self.each(label, foot, rates):
            count += (seen := np.isfinite(values))
            step = np.where(seen, values - mean, 0)
            mean += step / np.maximum(count, 1)
            squares += step * np.where(seen, values - mean, 0)
        deviation = np.sqrt(squares / np.where(count > 1, count - 1, np.nan))
        return Band(np.where(count > 0, mean, np.nan), deviation)
