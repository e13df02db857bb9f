"""Traces for OpenSim: markers as TRC, and joint angles as a motion file."""

import re
from pathlib import Path

import numpy as np

from mocapstudio.formats.names import tell_of_renaming, unique
from mocapstudio.formats.number_rows import fixed_rows
from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.model.traces import Traces
from mocapstudio.problems import printable


def opensim_labels(traces: Traces) -> list[str]:
    names = [marker.name for marker in traces.markers]
    labels = unique(re.sub(r"\s+|[*+/\\]", "_", printable(name).strip()) or "marker" for name in names)
    tell_of_renaming(names, labels, "names for OpenSim are unique and have no spaces, slashes, * or +")
    return labels


def fill_trc(
    file: Path, title: str, traces: Traces, method: str, labels: list[str], options: TraceOptions
) -> None:
    """Write one method's traces, which are in centimetres, into `file` in millimetres."""
    rate, source_rate = (
        np.format_float_positional(fps, precision=9, trim="-")
        for fps in (1 / traces.frame_time, traces.source_rate)
    )
    facts = {
        "DataRate": rate,
        "CameraRate": source_rate,
        "NumFrames": traces.frame_count,
        "NumMarkers": len(labels),
        "Units": "mm",
        "OrigDataRate": source_rate,
        "OrigDataStartFrame": traces.start + 1,
        "OrigNumFrames": traces.first_motion.frame_count,
    }
    header = [
        f"PathFileType\t4\t(X/Y/Z)\t{printable(title)}",
        "\t".join(facts),
        "\t".join(map(str, facts.values())),
        "Frame#\tTime\t" + "".join(f"{label}\t\t\t" for label in labels),
        "\t\t" + "\t".join(f"{axis}{number}" for number in range(1, len(labels) + 1) for axis in "XYZ"),
        "",
    ]
    decimals = [0, options.time_decimals] + [options.decimals] * 3 * len(labels)
    with file.open("wb") as stream:
        stream.write(("\n".join(header) + "\n").encode())
        for counts, positions in traces.chunks(method):
            table = np.column_stack(
                [counts + 1, counts * traces.frame_time, 10 * positions.reshape(len(counts), -1)]
            )
            # OpenSim refuses a row that ends in an empty cell, so the last marker's gaps are spelled out.
            stream.write(fixed_rows(table, decimals, "\t").replace(b"\t\t\t\n", b"\tNaN\tNaN\tNaN\n"))


def fill_mot(
    file: Path, title: str, traces: Traces, method: str, labels: list[str], options: TraceOptions
) -> None:
    """Write one method's angles. Time starts at 0, as in a TRC file of the same range."""
    columns = [
        f"{label}_r{axis}"
        for label, order in zip(labels, traces.orders, strict=True)
        for axis in order.lower()
    ]
    header = [
        re.sub(r"=|endheader", "_", printable(title), flags=re.I),  # or it would be read as a setting
        "version=1",
        f"nRows={traces.frame_count}",
        f"nColumns={1 + len(columns)}",
        "inDegrees=yes",
        "software=mocapstudio",
        f"processing={printable('; '.join(traces.steps) or 'none').replace('=', '_')}",
        "endheader",
        "\t".join(["time", *columns]),
    ]
    decimals = [options.time_decimals] + [options.decimals] * len(columns)
    with file.open("wb") as stream:
        stream.write(("\n".join(header) + "\n").encode())
        for rows, angles in traces.chunks(method):
            table = np.column_stack([rows * traces.frame_time, angles.reshape(len(rows), -1)])
            stream.write(fixed_rows(table, decimals, "\t"))
