"""A glTF file's one buffer with its accessors, and the two containers: .glb and .gltf."""

import base64
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.formats.files import PathLike, replacing
from mocapstudio.problems import MocapError

Json = dict[str, Any]

VERTICES, INDICES = 34962, 34963  # buffer view targets
_COMPONENTS = {"|u1": 5121, "<u2": 5123, "<u4": 5125, "<f4": 5126}
_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_LARGEST_GLB = 2**32 - 1  # bytes


class Buffer:
    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[Json] = []
        self.accessors: list[Json] = []
        self._known: dict[tuple[bytes, tuple[int, ...], bool], int] = {}

    def begin_view(self, target: int | None = None) -> None:
        """Start the view that the next accessors share."""
        self.content += bytes(-len(self.content) % 4)
        self.views.append({"buffer": 0, "byteOffset": len(self.content)})
        if target:
            self.views[-1]["target"] = target
        self._known.clear()

    def add(self, array: np.ndarray, *, bounded: bool = False, normalised: bool = False) -> int:
        """The accessor of `array`. Equal arrays in a view share one."""
        content, view = array.tobytes(), self.views[-1]
        if (key := (content, array.shape, bounded)) not in self._known:
            accessor = {
                "bufferView": len(self.views) - 1,
                "byteOffset": len(self.content) - view["byteOffset"],
                "componentType": _COMPONENTS[array.dtype.str],
                "count": len(array),
                "type": _TYPES[array.shape[1:]],
            }
            if bounded:
                rows = array.reshape(len(array), -1)
                accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            if normalised:
                accessor["normalized"] = True
            self._known[key] = len(self.accessors)
            self.accessors.append(accessor)
            self.content += content
            view["byteLength"] = len(self.content) - view["byteOffset"]
        return self._known[key]


def write_container(document: Json, buffer: Buffer, path: PathLike) -> None:
    """A .gltf carries its buffer in a data URI, so either form is one file."""
    is_binary = Path(path).suffix.lower() == ".glb"
    described: Json = {"byteLength": len(buffer.content)}
    if not is_binary:
        described["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer.content).decode()
    document = document | {"accessors": buffer.accessors, "bufferViews": buffer.views, "buffers": [described]}
    text = json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    pieces: list[bytes | bytearray] = [text.encode(errors="replace")]
    if is_binary:
        pieces = [*_chunk(b"JSON", pieces[0], b" "), *_chunk(b"BIN\0", buffer.content, b"\0")]
        pieces.insert(0, b"glTF" + struct.pack("<I", 2) + _length(12 + sum(map(len, pieces))))
    with replacing(path) as temporary, temporary.open("wb") as stream:
        stream.writelines(pieces)


def _chunk(kind: bytes, content: bytes | bytearray, filler: bytes) -> list[bytes | bytearray]:
    padding = filler * (-len(content) % 4)
    return [_length(len(content) + len(padding)) + kind, content, padding]


def _length(size: int) -> bytes:
    if size > _LARGEST_GLB:
        raise MocapError("the motion is too long for a .glb file, which holds at most 4 GiB")
    return struct.pack("<I", size)
