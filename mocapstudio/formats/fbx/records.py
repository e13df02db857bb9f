"""Binary FBX 7.4: a tree of named records, each with a few values."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.problems import MocapError

VERSION = 7400
# Autodesk's readers check these three against each other, so the time is not the real one.
FILE_ID = bytes.fromhex("28b32aebb624ccc2bfc8b02aa92bfcf1")
CREATION_TIME = "1970-01-01 10:00:00:000"
_FOOTER_ID = bytes.fromhex("fabcab09d0c8d466b176fb831cf7267e")
_MAGIC, _LAST_MAGIC = b"Kaydara FBX Binary  \0\x1a\0", bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
_END = bytes(13)  # of a list of records
_ARRAY_CODES = {"<i4": b"i", "<i8": b"l", "<f4": b"f", "<f8": b"d"}
_LEAST_PACKED = 128  # bytes

# A Python int is stored in 32 bits and a NumPy one in 64.
Value = bool | int | np.int64 | float | str | bytes | np.ndarray


class Record(NamedTuple):
    name: str
    values: Sequence[Value] = ()
    children: Sequence["Record"] | None = None  # None for a record that has no list, not even an empty one


def _value(value: Value) -> bytes:
    if isinstance(value, np.ndarray):
        data = value.tobytes()
        is_packed = len(data) >= _LEAST_PACKED
        data = zlib.compress(data, 1) if is_packed else data
        return _ARRAY_CODES[value.dtype.str] + struct.pack("<3I", len(value), is_packed, len(data)) + data
    if isinstance(value, str | bytes):
        code, data = (b"S", value.encode(errors="replace")) if isinstance(value, str) else (b"R", value)
        return code + struct.pack("<I", len(data)) + data
    if isinstance(value, bool):
        return struct.pack("<c?", b"C", value)
    if isinstance(value, float):
        return struct.pack("<cd", b"D", value)
    return struct.pack("<ci", b"I", value) if isinstance(value, int) else struct.pack("<cq", b"L", value)


def _append(out: bytearray, records: Sequence[Record]) -> None:
    for name, values, children in records:
        start, data = len(out), b"".join(map(_value, values))
        out += struct.pack("<3IB", 0, len(values), len(data), len(name)) + name.encode() + data
        if children is not None:
            _append(out, children)
        if len(out) >> 32:
            raise MocapError("the motion is too long for FBX 7.4, whose files end at 4 GiB")
        struct.pack_into("<I", out, start, len(out))
    out += _END


def encoded(records: Sequence[Record]) -> bytearray:
    out = bytearray(_MAGIC + struct.pack("<I", VERSION))
    _append(out, records)
    out += _FOOTER_ID + bytes(4)
    out += bytes(16 - len(out) % 16) + struct.pack("<I", VERSION) + bytes(120) + _LAST_MAGIC
    return out
