"""What `trace` gives: its traces, and the gait that it found in them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from mocapstudio.formats.trace_tables import Block, TraceTable
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.gait.strides import Event, Gait
from mocapstudio.model.rates import frame_rate
from mocapstudio.problems import UsageError, counted, one_of, printable, quoted
from mocapstudio.verbs.results import Result, Row, table_of
from mocapstudio.verbs.walking import Walking

_SUMMED_UP = ("stride_time", "stride_length", "speed", "cadence")


@dataclass(frozen=True, repr=False)
class Events(Result):
    """Its table has a row for each method and foot contact. Whatever was not seen is None."""

    _gaits: Mapping[str, Gait]
    _unit: str

    def __iter__(self) -> Iterator[Row]:
        for label, gait in self._gaits.items():
            yield from ({"method": label, **event._asdict()} for event in gait.events)

    def to_pandas(self) -> Any:
        import pandas

        table = pandas.DataFrame(list(self), columns=["method", *Event._fields])
        return table.astype(dict.fromkeys(Event._fields[1:], float))

    def to_dict(self) -> dict[str, Any]:
        """For each method, the counts, and the medians over its strides."""
        return {label: _summary(gait) for label, gait in self._gaits.items()}

    def _sentences(self) -> Iterator[str]:
        for label, found in self.to_dict().items():
            text = f"{counted(found['contacts'], 'contact')} and {counted(found['strides'], 'whole stride')}"
            if found["strides"]:
                text += (
                    f", typically {found['stride_time']:.2f} s and {found['stride_length']:.4g} {self._unit}"
                )
                text += f" at {found['cadence']:.0f} steps a minute"
            yield f"{printable(label)}: {text}" if len(self._gaits) > 1 else text

    def _shown(self) -> Iterator[str | Table]:
        table = table_of("method", *(name.replace("_", " ") for name in Event._fields), text=(0, 1))
        for row in self:
            cells = (
                f"{v:.3f}" if isinstance(v, float) else "" if v is None else str(v) for v in row.values()
            )
            table.add_row(*map(printable, cells))
        yield table
        yield from self._sentences()


def _summary(gait: Gait) -> dict[str, Any]:
    strides = [event for event in gait.events if event.stride_time]
    return {
        "feet": list(gait.feet),
        "contacts": len(gait.events),
        "strides": len(strides),
        **{n: float(np.median([getattr(e, n) for e in strides])) if strides else None for n in _SUMMED_UP},
        "belt_speed": gait.belt_speed,
    }


@dataclass(frozen=True, repr=False)
class Tracing(Result):
    """Its table has a row for each method, frame and marker, as a long CSV file has."""

    _table: TraceTable
    _walking: Walking
    outputs: tuple[Path, ...]
    _events_file: Path | None
    cleaning: Mapping[str, Any] | None  # what was done to the clip first

    def positions(self, method: str | None = None) -> Floats:
        """Positions `(frames, markers, 3)` under one method, by default the first."""
        return replace(self._table.traces, orders=()).values(self._label(method))

    def angles(self, method: str | None = None) -> Floats:
        """Degrees `(frames, joints, 3)` under one method, each joint's in the order of its turns."""
        if not self._table.traces.orders:
            raise UsageError("positions were traced (--angles traces angles)")
        return self._table.traces.values(self._label(method))

    @cached_property
    def events(self) -> Events:
        """The foot contacts, whether or not they were written."""
        return Events(self._walking.gaits, self._table.traces.length_unit)

    def _label(self, method: str | None) -> str:
        motions = self._table.traces.motions
        if method is not None and method not in motions:
            raise UsageError(f"{quoted(method)} was not traced; choose {one_of(motions)}")
        return method or next(iter(motions))

    def to_dict(self) -> dict[str, Any]:
        traces, cycles = self._table.traces, self._table.cycles
        return {
            "outputs": [str(file) for file in self.outputs],
            "methods": list(traces.motions),
            "markers": [marker.name for marker in traces.markers],
            "start": traces.start,
            "end": traces.end,
            "fps": frame_rate(traces.frame_time),
            "unit": "cm" if traces.unit else "file",
            "cleaning": self.cleaning,
            "filter": traces.cutoff,
            "relative_to": [traces.first_motion.skeleton.names[node] for node in traces.reference] or None,
            "orders": list(traces.orders) or None,
            "cycles": cycles and {foot: len(cycles.strides_of(foot)) for foot in cycles.feet},
            "events": self.events.to_dict() if self._events_file else None,
        }

    def _columns(self, block: Block) -> dict[str, np.ndarray]:
        table, (rows, markers, _) = self._table, block.values.shape
        clock = zip(table.clock, block.clock.T.repeat(markers, axis=1), strict=True)
        return {
            **{name: np.full(rows * markers, word, object) for name, word in block.words.items()},
            **{name: column if name == "time" else column.astype(np.int64) for name, column in clock},
            **{name: np.tile(np.array(each, object), rows) for name, each in table.subjects.items()},
            **dict(zip(table.columns(), block.values.reshape(rows * markers, -1).T, strict=True)),
        }

    def __iter__(self) -> Iterator[Row]:
        for columns in map(self._columns, self._table.blocks(long=True)):
            for row in zip(*(column.tolist() for column in columns.values()), strict=True):
                yield dict(zip(columns, row, strict=True))

    def to_pandas(self) -> Any:
        """Its table as a `pandas.DataFrame`."""
        import pandas

        parts = list(map(self._columns, self._table.blocks(long=True)))
        return pandas.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    @property
    def _summary(self) -> str:
        traces, cycles = self._table.traces, self._table.cycles
        what = counted(len(traces.markers), "joint" if traces.orders else "marker")
        span = counted(len(cycles.strides), "gait cycle") if cycles else counted(traces.frame_count, "frame")
        steps = traces.steps
        if self.cleaning:
            steps[0] += f" ({self.cleaning['summary']})"
        return printable(", ".join([f"{'the angles of ' * bool(traces.orders)}{what} on {span}", *steps]))

    def _shown(self) -> Iterator[str]:
        for file in self.outputs:
            said = "" if file.suffix.lower() == ".png" else f": {self._summary}"
            if file == self._events_file:
                said = f": {'; '.join(self.events._sentences())}"
            yield f"wrote {printable(str(file))}{said}"
        if not self.outputs:
            yield f"{self._summary}, for {printable(', '.join(self._table.traces.motions))}"
