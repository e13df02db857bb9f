"""Marker traces as C3D, through ezc3d, which checks little: it writes files that it cannot read back."""

import errno
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.formats import c3d_child
from mocapstudio.formats.names import tell_of_renaming, unique
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.traces import Traces
from mocapstudio.problems import MocapError, counted, printable, warn

MAX_FRAMES = 65_535
_LABEL_BYTES = 64
_ALL_LABELS_BYTES = 100_000  # the parameters have 255 blocks of 512 bytes
_MARKERS_IN_LABELS = 255
_POINT_BYTES = 16
_BLOCK = 512


def c3d_library() -> Any:
    try:
        import ezc3d
    except ImportError:
        raise MocapError("writing C3D needs ezc3d; install it with: pip install ezc3d") from None
    return ezc3d


def c3d_labels(traces: Traces) -> list[str]:
    """The markers' labels. Refuses traces that C3D cannot hold."""
    if traces.frame_count > MAX_FRAMES:
        raise MocapError(
            f"C3D holds at most {counted(MAX_FRAMES, 'frame')}, not {traces.frame_count:,} "
            "(--start and --end choose a part, and TRC has no limit)"
        )
    names = [marker.name for marker in traces.markers]
    cut = (printable(name).encode()[:_LABEL_BYTES].decode(errors="ignore") for name in names)
    labels = unique(label.strip() or "marker" for label in cut)
    if len(labels) * (max(len(label.encode()) for label in labels) + 1) > _ALL_LABELS_BYTES:
        raise MocapError(f"C3D has no room for the names of {len(labels):,} markers (--joints chooses fewer)")
    tell_of_renaming(names, labels, f"C3D names are unique and at most {_LABEL_BYTES} bytes long")
    if len(labels) > _MARKERS_IN_LABELS:
        warn(
            f"some programs, OpenSim among them, refuse a C3D file of more than {_MARKERS_IN_LABELS} markers"
        )
    return labels


def fill_c3d(file: Path, traces: Traces, method: str, labels: list[str]) -> None:
    """Write one method's traces, which are in centimetres, into `file` in millimetres."""
    points = np.ones((4, len(labels), traces.frame_count))
    points[:3] = traces.values(method).T
    if (np.abs(points) > np.finfo(np.float32).max / 10).any():
        raise MocapError("the clip's lengths are too large for C3D")
    points[:3] *= 10
    c3d_library()
    values = {"RATE": [frame_rate(traces.frame_time)], "UNITS": ["mm"], "LABELS": labels}
    added: list[tuple[str, str, Any]] = [("MANUFACTURER", "SOFTWARE", "mocapstudio")]
    if (up := traces.first_motion.skeleton.up) and not traces.reference:
        added += [("POINT", "X_SCREEN", "+Y" if "X" in up else "+X"), ("POINT", "Y_SCREEN", up.rjust(2, "+"))]
    if traces.cutoff:
        added.append(("PROCESSING", "FILTER_CUTOFF_HZ", float(traces.cutoff)))
    try:
        if _can_open(file):
            c3d_child.write(str(file), values, added, points)
        else:  # a process that starts in the folder needs only the file's own name
            order = pickle.dumps((file.name, values, added, points))
            command = [sys.executable, "-P", c3d_child.__file__]
            done = subprocess.run(command, cwd=file.parent, input=order, capture_output=True)
            if done.returncode:
                raise RuntimeError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    except (RuntimeError, ValueError, TypeError) as error:
        raise OSError(errno.EIO, f"ezc3d failed ({error})") from None
    if not _is_whole(file, _POINT_BYTES * len(labels) * traces.frame_count):
        raise OSError(errno.EIO, "ezc3d wrote only part of it, so the disk may be full")


def _can_open(file: Path) -> bool:
    """ezc3d hands a path to the system as UTF-8 bytes, which Windows reads in its own code page."""
    return str(file).encode("ascii" if sys.platform == "win32" else "utf-8", "replace") == os.fsencode(file)


def _is_whole(file: Path, point_bytes: int) -> bool:
    """ezc3d ignores a write that fails. The header's ninth word is the block where the points start."""
    with file.open("rb") as stream:
        first_block = int.from_bytes(stream.read(18)[16:], "little")
    size = file.stat().st_size
    return first_block > 2 and size % _BLOCK == 0 and size >= (first_block - 1) * _BLOCK + point_bytes
