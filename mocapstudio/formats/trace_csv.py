"""Marker traces as CSV."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mocapstudio.formats.files import PathLike, replacing, write_pieces
from mocapstudio.formats.names import as_text, unique
from mocapstudio.formats.number_rows import fixed_rows
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.maths.threads import worked_ahead
from mocapstudio.model.traces import Traces
from mocapstudio.problems import UsageError

DECIMALS = 6
MOST_DECIMALS = 15


@dataclass(frozen=True, kw_only=True)
class TraceOptions:
    """How to lay out a CSV file. TRC uses only `decimals`, and the other formats none."""

    velocities: bool = False
    accelerations: bool = False
    long: bool = False  # a row for each marker on each frame
    decimal_comma: bool = False  # and semicolons between the cells
    decimals: int = DECIMALS

    def __post_init__(self) -> None:
        if not 0 <= self.decimals <= MOST_DECIMALS:
            raise UsageError(f"decimals is a number from 0 to {MOST_DECIMALS}, not {self.decimals}")

    @property
    def columns(self) -> list[str]:
        return [
            kind + axis for kind in ["", *"v" * self.velocities, *"a" * self.accelerations] for axis in "xyz"
        ]

    @property
    def time_decimals(self) -> int:
        """Never so few that two frames get the same time."""
        return max(self.decimals, DECIMALS)


def csv_line(cells: Sequence[str], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\r\n").writerow(cells)  # so that both get quoted
    return (text.getvalue()[:-2] + "\n").encode(errors="replace")


def write_trace_csv(traces: Traces, path: PathLike, options: TraceOptions | None = None) -> None:
    options = options or TraceOptions()
    separator, point = ";," if options.decimal_comma else ",."
    names = unique(as_text(marker.name) for marker in traces.markers)
    columns = options.columns
    header = ["marker", *columns] if options.long else [f"{name}.{c}" for name in names for c in columns]
    several = len(traces.motions) > 1

    def cell(text: str) -> bytes:
        return csv_line([text, ""], separator)[:-1]

    def lines(table: Floats, first_decimals: list[int]) -> bytes:
        decimals = first_decimals + [options.decimals] * (table.shape[1] - len(first_decimals))
        return fixed_rows(table, decimals, separator, point)

    name_cells = [separator.encode() + cell(name) for name in names]

    def body(method: bytes, chunk: tuple[Ints, Floats]) -> bytes:
        frames, values = chunk
        clock = np.column_stack([frames, frames * traces.frame_time])
        if options.long:
            rows = iter(lines(values.reshape(-1, len(columns)), []).splitlines(keepends=True))
            starts = lines(clock, [0, options.time_decimals]).splitlines()
            return b"".join(method + start + name + next(rows) for start in starts for name in name_cells)
        text = lines(np.hstack([clock, values.reshape(len(frames), -1)]), [0, options.time_decimals])
        return method + method.join(text.splitlines(keepends=True)) if method else text

    with replacing(path) as temporary, temporary.open("wb") as stream:
        # This dialect is for spreadsheets, and Excel reads UTF-8 only after the mark.
        if options.decimal_comma and not "".join(names).isascii():
            stream.write(codecs.BOM_UTF8)
        stream.write(csv_line(["method"] * several + ["frame", "time", *header], separator))
        for label in traces.motions:
            method = cell(as_text(label)) if several else b""
            write_pieces(stream, worked_ahead(partial(body, method), trace_values(traces, label, options)))


def trace_values(traces: Traces, label: str, options: TraceOptions) -> Iterator[tuple[Ints, Floats]]:
    """Runs of frames with their values, `(frames, markers, columns)`."""
    if not options.velocities and not options.accelerations:
        yield from traces.chunks(label)
        return
    for frames, positions, velocities, accelerations in traces.chunks_with_rates(label):
        parts = [positions] + [velocities] * options.velocities + [accelerations] * options.accelerations
        yield frames, np.concatenate(parts, axis=-1)
