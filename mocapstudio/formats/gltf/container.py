"""A glTF file's one buffer with its accessors, and the two containers: .glb and .gltf."""

import base64
import json
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.formats.files import PathLike, replacing
from mocapstudio.formats.gltf.packing import Packed, compressed
from mocapstudio.problems import MocapError

Json = dict[str, Any]
Content = bytes | bytearray | memoryview

VERTICES, INDICES = 34962, 34963  # buffer view targets
_COMPONENTS = {"|u1": 5121, "<i2": 5122, "<u2": 5123, "<u4": 5125, "<f4": 5126}
_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
DATA_URI = "data:application/octet-stream;base64,"
_LARGEST_GLB = 2**32 - 1  # bytes
_FILE = "file"
_MESHOPT = "EXT_meshopt_compression"
_MESHOPT_OVERHEAD = 130  # bytes of JSON for each view


class Buffer:
    """Accessors with the same target, shape and filter share a view, unless they are vertex attributes."""

    def __init__(self) -> None:
        self.accessors: list[Json] = []
        self._views: dict[tuple[Any, ...], list[Packed]] = {}
        self._places: dict[tuple[Any, ...], tuple[int, int]] = {}  # each view's index and length
        self._known: dict[tuple[Any, ...], int] = {}

    def add(
        self,
        array: np.ndarray | Packed,
        target: int | None = None,
        *,
        bounded: bool = False,
        normalised: bool = False,
    ) -> int:
        """The accessor of `array`. Equal arrays share one."""
        packed = array if isinstance(array, Packed) else Packed(array)
        values, own = packed.values, len(self.accessors) if target else None
        view = (target, own, values.dtype.str, values.shape[1:], packed.filter)
        if (key := (view, values.tobytes(), bounded)) not in self._known:
            index, length = self._places.get(view, (len(self._places), 0))
            accessor: Json = {"bufferView": index} | ({"byteOffset": length} if length else {})
            accessor |= {
                "componentType": _COMPONENTS[values.dtype.str],
                "count": len(values),
                "type": _TYPES[values.shape[1:]],
            }
            if bounded:
                rows = values.reshape(len(values), -1)
                accessor |= {"min": shortest(rows.min(axis=0)), "max": shortest(rows.max(axis=0))}
            if normalised:
                accessor["normalized"] = True
            self._known[key], self._places[view] = len(self.accessors), (index, length + values.nbytes)
            self.accessors.append(accessor)
            self._views.setdefault(view, []).append(packed)
        return self._known[key]

    def add_file(self, content: bytes) -> int:
        """The view of an image's bytes."""
        view = (None, len(self._places), _FILE)
        self._places[view], self._views[view] = (view[1], 0), [Packed(np.frombuffer(content, "u1"))]
        return view[1]

    def laid_out(self, compress: bool) -> tuple[bytearray, list[Json], int]:
        """The content, its views, and the length of those that are compressed once they are expanded."""
        content, views, expanded = bytearray(), list[Json](), 0
        for (target, *_, name), arrays in self._views.items():
            rows = np.concatenate(
                [array.values if array.filtered is None else array.filtered for array in arrays]
            )
            content += bytes(-len(content) % 4)
            stored, mode = rows.tobytes(), "TRIANGLES" if target == INDICES else "ATTRIBUTES"
            view: Json = {"buffer": 0, "byteOffset": len(content), "byteLength": len(stored)}
            smaller = (
                compressed(rows if rows.ndim > 1 or target else rows[:, None], mode)
                if compress and name != _FILE
                else stored
            )
            if name not in ("NONE", _FILE) or len(smaller) + _MESHOPT_OVERHEAD < len(stored):
                described = view | {"byteLength": len(smaller), "byteStride": rows[:1].nbytes}
                described |= {"count": len(rows), "mode": mode} | ({} if name == "NONE" else {"filter": name})
                view |= {"buffer": 1, "byteOffset": expanded, "extensions": {_MESHOPT: described}}
                expanded, stored = expanded + len(stored) + -len(stored) % 4, smaller
            views.append(view | {"target": target} if target else view)
            content += stored
        return content, views, expanded


def shortest(values: np.ndarray) -> list[float]:
    """Float32 values, with the fewest digits that give them back."""
    return [
        int(number) if number.is_integer() and abs(number) < 1e7 else float(str(number)) for number in values
    ]


def write_container(document: Json, buffer: Buffer, path: PathLike, compress: bool) -> None:
    """A .gltf carries its buffer in a data URI, so either form is one file."""
    is_binary = Path(path).suffix.lower() == ".glb"
    content, views, expanded = buffer.laid_out(compress)
    buffers: list[Json] = [{"byteLength": len(content)}]
    if not is_binary:
        buffers[0]["uri"] = DATA_URI + base64.b64encode(content).decode()
    if expanded:
        buffers.append({"byteLength": expanded, "extensions": {_MESHOPT: {"fallback": True}}})
        document = document | {"extensionsUsed": [_MESHOPT], "extensionsRequired": [_MESHOPT]}
    document = document | {"accessors": buffer.accessors, "bufferViews": views, "buffers": buffers}
    text = json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    encoded = text.encode(errors="replace")
    pieces = glb_pieces(encoded, content) if is_binary else [encoded]
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.writelines(pieces)


def glb_pieces(text: bytes, content: Content, others: Iterable[tuple[bytes, Content]] = ()) -> list[Content]:
    pieces = _chunk(b"JSON", text, b" ")
    for kind, chunk in (*[(b"BIN\0", content)] * bool(content), *others):
        pieces += _chunk(kind, chunk, b"\0")
    return [b"glTF" + struct.pack("<I", 2) + _length(12 + sum(map(len, pieces))), *pieces]


def _chunk(kind: bytes, content: Content, filler: bytes) -> list[Content]:
    padding = filler * (-len(content) % 4)
    return [_length(len(content) + len(padding)) + kind, content, padding]


def _length(size: int) -> bytes:
    if size > _LARGEST_GLB:
        raise MocapError("the motion is too long for a .glb file, which holds at most 4 GiB")
    return struct.pack("<I", size)
