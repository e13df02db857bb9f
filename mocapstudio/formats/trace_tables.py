"""Traces as a table, the same for a CSV file and for a data frame."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.gait.cycles import PERCENTS, Cycles
from mocapstudio.model.traces import Traces
from mocapstudio.problems import Tick, UsageError

DECIMALS = 6
MOST_DECIMALS = 15


@dataclass(frozen=True, kw_only=True)
class TraceOptions:
    """How to lay out a CSV file. OpenSim's files use only `decimals`, and the other formats none."""

    velocities: bool = False
    accelerations: bool = False
    long: bool = False  # a row for each marker on each frame
    decimal_comma: bool = False  # and semicolons between the cells
    header_units: bool = False
    mean: bool = False  # of the cycles, and their deviation, in place of each
    decimals: int = DECIMALS

    def __post_init__(self) -> None:
        if not 0 <= self.decimals <= MOST_DECIMALS:
            raise UsageError(f"decimals is a number from 0 to {MOST_DECIMALS}, not {self.decimals}")

    @property
    def rates(self) -> tuple[int, ...]:
        return (1,) * self.velocities + (2,) * self.accelerations

    @property
    def time_decimals(self) -> int:
        """Never so few that two frames get the same time."""
        return max(self.decimals, DECIMALS)


class Block(NamedTuple):
    """Rows that share their words."""

    words: dict[str, str]  # the method, and for cycles the foot
    clock: Floats  # (rows, columns of `TraceTable.clock`)
    values: Floats  # (rows, markers, columns)


@dataclass(frozen=True)
class TraceTable:
    """The wide layout has each joint's angles in the order of their turns, and the long one by their axes."""

    traces: Traces
    options: TraceOptions
    cycles: Cycles | None = None

    def watched_by(self, progress: Tick | None) -> "TraceTable":
        traces = replace(self.traces, progress=progress)
        return replace(self, traces=traces, cycles=self.cycles and replace(self.cycles, traces=traces))

    @property
    def words(self) -> list[str]:
        return ["method", *(["foot", *["statistic"] * self.options.mean] if self.cycles else [])]

    @property
    def clock(self) -> list[str]:
        """All are whole numbers, but the time."""
        if not self.cycles:
            return ["frame", "time"]
        return ["percent"] if self.options.mean else ["cycle", "percent", "time"]

    @property
    def subjects(self) -> dict[str, list[str]]:
        """The columns that tell one marker's rows from another's, in the long layout."""
        names = [marker.name for marker in self.traces.markers]
        return (
            {"joint": names, "order": list(self.traces.orders)} if self.traces.orders else {"marker": names}
        )

    def columns(self, order: str = "XYZ") -> dict[str, str]:
        """One marker's, each with its unit."""
        turn, unit = "r" * bool(self.traces.orders), self.traces.value_unit
        return {
            ("", "v", "a")[rate] + turn + axis: unit + ("", "/s", "/s^2")[rate]
            for rate in (0, *self.options.rates)
            for axis in order.lower()
        }

    def blocks(self, long: bool) -> Iterator[Block]:
        for label in self.traces.motions:
            for block in self._of_cycles(label, self.cycles) if self.cycles else self._of_frames(label):
                yield block._replace(values=self._by_axis(block.values)) if long else block

    def _of_frames(self, label: str) -> Iterator[Block]:
        for rows, values in self.traces.chunks(label, self.options.rates):
            yield Block({"method": label}, self.traces.clock(rows), values)

    def _of_cycles(self, label: str, cycles: Cycles) -> Iterator[Block]:
        for foot in cycles.feet:
            words = {"method": label, "foot": foot}
            if self.options.mean:
                for name, values in zip(
                    ("mean", "sd"), cycles.band(label, foot, self.options.rates), strict=True
                ):
                    yield Block(words | {"statistic": name}, PERCENTS[:, None], values)
                continue
            for number, (times, values) in enumerate(cycles.each(label, foot, self.options.rates), 1):
                yield Block(words, np.column_stack([np.full(len(times), number), PERCENTS, times]), values)

    def _by_axis(self, values: Floats) -> Floats:
        if not self.traces.orders:
            return values
        places = [
            [list(self.columns(order)).index(c) for c in self.columns()] for order in self.traces.orders
        ]
        return np.take_along_axis(values, np.array([places]), axis=2)
