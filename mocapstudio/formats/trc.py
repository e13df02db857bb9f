"""Marker traces as TRC, for OpenSim."""

import re
from pathlib import Path

import numpy as np

from mocapstudio.formats.names import tell_of_renaming, unique
from mocapstudio.formats.number_rows import fixed_rows
from mocapstudio.formats.trace_csv import TraceOptions
from mocapstudio.model.traces import Traces
from mocapstudio.problems import printable


def trc_labels(traces: Traces) -> list[str]:
    names = [marker.name for marker in traces.markers]
    labels = unique(re.sub(r"\s+|[*+/\\]", "_", printable(name).strip()) or "marker" for name in names)
    tell_of_renaming(names, labels, "names for OpenSim are unique and have no spaces, slashes, * or +")
    return labels


def fill_trc(
    file: Path, title: str, traces: Traces, method: str, labels: list[str], options: TraceOptions
) -> None:
    """Write one method's traces, which are in centimetres, into `file` in millimetres."""
    rate = np.format_float_positional(1 / traces.frame_time, precision=9, trim="-")
    facts = {
        "DataRate": rate,
        "CameraRate": rate,
        "NumFrames": traces.frame_count,
        "NumMarkers": len(labels),
        "Units": "mm",
        "OrigDataRate": rate,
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
        for frames, positions in traces.chunks(method):
            counts = frames - traces.start
            table = np.column_stack(
                [counts + 1, counts * traces.frame_time, 10 * positions.reshape(len(frames), -1)]
            )
            stream.write(fixed_rows(table, decimals, "\t"))
