"""Synthetic markers with gaps, as TRC and as C3D."""

import struct

import numpy as np

NAMES = ["Top head", "LTOE", "RTOE", "Hip"]


def points(frames=41):
    """Millimetres, Z up, with gaps on and between every tenth frame."""
    time = np.arange(frames)[:, None, None] / 7
    places = np.array([[0, 0, 1700], [100, 50, 60], [-100, 0, 60], [0, 0, 950.0]])
    made = (places + 40 * np.sin(time + np.arange(12).reshape(4, 3))).round(3)
    made[3:6, 0] = made[18:23, 1] = made[:2, 2] = np.nan
    return made


def trc_text(values=None, gap="", separator="\t"):
    values = points() if values is None else values
    rows = [
        ["PathFileType", 4, "(X/Y/Z)", "synthetic.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [50, 50, len(values), 4, "mm"],
        ["Frame#", "Time", *(cell for name in NAMES for cell in (name, "", ""))],
        ["", "", *(f"{axis}{n}" for n in range(1, 5) for axis in "XYZ")],
        [],
        *([n + 1, n / 50, *(v if v == v else gap for v in row.ravel())] for n, row in enumerate(values)),
    ]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def c3d_bytes(processor, is_float, values=None, last_frame=None):
    """By the specification, with two analog samples after each frame's points."""
    values, order = points() if values is None else values, ">" if processor == 86 else "<"

    def floats(*numbers):
        if processor != 85:
            return struct.pack(f"{order}{len(numbers)}f", *numbers)
        return b"".join((raw := struct.pack("<f", 4 * number))[2:] + raw[:2] for number in numbers)

    def words(*numbers):
        return struct.pack(f"{order}{len(numbers)}h", *numbers)

    def record(group, name, body):
        return struct.pack("bb", len(name), group) + name + words(len(body) + 3) + body + b"\0"

    labels = b"".join(name.encode().ljust(8) for name in NAMES)
    parameters = bytes([1, 80, 1, processor]) + record(-1, b"POINT", b"")
    parameters += record(1, b"LABELS", bytes([255, 2, 8, 4]) + labels) + record(1, b"UNITS", b"\xff\1\2mm")
    header = bytes([2, 80]) + words(4, 2, 1, last_frame or len(values), 0)
    header += floats(-0.1 if is_float else 0.1) + words(3, 1) + floats(50)
    data = b""
    for frame in values:
        for point in frame:
            numbers = [0, 0, 0, -1] if np.isnan(point[0]) else [*point, 1]
            data += floats(*numbers) if is_float else words(*(round(10 * n) for n in numbers))
        data += floats(7, 7) if is_float else words(7, 7)
    return header.ljust(512, b"\0") + parameters.ljust(512, b"\0") + data
