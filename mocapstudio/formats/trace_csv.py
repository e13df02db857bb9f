"""Marker traces as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np

from mocapstudio.formats.files import PathLike, replacing
from mocapstudio.formats.number_rows import fixed_rows
from mocapstudio.model.traces import Traces

DECIMALS = 6


def as_text(name: str) -> str:
    """`name`, kept from being run as a formula by a spreadsheet."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def unique(names: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = f"{name}_{number}"
        taken[candidate] = None
    return list(taken)


def csv_line(cells: Sequence[str], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


def write_trace_csv(traces: Traces, path: PathLike) -> None:
    names = unique(as_text(marker.name) for marker in traces.markers)
    header = ["frame", "time", *(f"{name}.{axis}" for name in names for axis in "xyz")]
    several = len(traces.motions) > 1
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.write(csv_line(["method", *header] if several else header))
        for label in traces.motions:
            prefix = csv_line([as_text(label), ""]).rstrip(b"\n") if several else b""
            for frames, positions in traces.chunks(label):
                table = np.column_stack(
                    [frames, frames * traces.frame_time, positions.reshape(len(frames), -1)]
                )
                lines = fixed_rows(table, [0] + [DECIMALS] * (table.shape[1] - 1))
                stream.write(prefix + prefix.join(lines))
